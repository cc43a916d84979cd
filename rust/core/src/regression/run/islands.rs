//! Islands of least-squares models on one task, whose winners are polished for its front.

use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};

use super::beginnings::stream;
use super::method::{Epoch, News, Work};
use crate::evolution::{Island, Search, Settings, Stage, View};
use crate::formula::Formula;
use crate::regression::Options;
use crate::regression::growth::{self, Growth};
use crate::regression::options::scaled_work;
use crate::regression::search::{self, Layout, Model, Space, Terms};
use crate::regression::select::{Entry, Front, Polisher};
use crate::regression::task::Task;

/// Enough for the threads of a usual machine. It does not follow the machine, so that a seed repeats anywhere.
const DEFAULT_ISLANDS: usize = 8;
/// After this many epochs they lengthen with the work done, up to [`LONGEST_EPOCH`] times, so that a cluster's
/// round trips stay a small share of a long search.
const SHORT_EPOCHS: u64 = 128;
const LONGEST_EPOCH: u64 = 64;
/// Sets the random numbers of growth apart from those of a round's jobs.
const GROWTH_STREAM: usize = 0xffff;

/// Everything that changes as they run.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct State {
    pub search: Search<Model>,
    pub front: Front,
    /// The seed of growth, its runs so far, and the point evaluations that they took.
    seed: u64,
    runs: u64,
    growth_evaluations: u64,
}

/// A task, laid out for the search.
pub struct Workbench {
    pub task: Arc<Task>,
    space: Space,
    /// The latest layout, and the pick that it was made for.
    layout: Mutex<Option<(Formula, Arc<Layout>)>>,
}

impl Workbench {
    pub fn new(task: Arc<Task>, settings: &Settings) -> Self {
        Self { space: Space::new(&task, settings), task, layout: Mutex::default() }
    }

    fn layout(&self, front: &Front) -> Arc<Layout> {
        let (mut latest, pick) =
            (self.layout.lock().expect("laying out does not panic"), &front.pick().formula);
        latest.take_if(|(formula, _)| formula != pick);
        latest.get_or_insert_with(|| (pick.clone(), Layout::new(&self.task, front).into())).1.clone()
    }

    /// Lays out an epoch in which the front stands still.
    pub fn staged<R>(
        &self,
        front: &Front,
        settings: &Settings,
        view: &View,
        run: impl FnOnce(&Stage<Terms>) -> R,
    ) -> R {
        let layout = self.layout(front);
        run(&Stage::new(&Terms::new(&self.task, &self.space, front, &layout), &layout.all, settings, view))
    }

    /// One island's epoch: it evolves, then polishes its retired models and one that still lives.
    /// Returns those that beat `front`.
    pub fn harvest(
        &self,
        island: &mut Island<Model>,
        stage: &Stage<Terms>,
        front: &Front,
        halted: &dyn Fn() -> bool,
    ) -> Vec<Entry> {
        let mut models = island.advance(stage, halted);
        let living = island.candidates().count();
        models.extend(island.candidates().nth(stage.view.seed as usize % living).cloned());
        let (mut polisher, mut front, mut found) = (Polisher::new(&self.task), front.clone(), Vec::new());
        for model in models.iter().take_while(|_| !halted()) {
            if let Some(tree) = stage.problem.tree_of(model, &mut polisher.optimizer) {
                found.extend(polisher.offer(&tree, &mut front));
            }
        }
        island.evaluations += polisher.optimizer.evaluations;
        found
    }
}

/// Evolution alone finds most short laws, and finds them sooner. It has this many point evaluations for each of up to
/// four inputs before growth begins.
const HEAD_START: u64 = 3_000_000;
/// The share of the work that goes to growth.
const GROWTH_SHARE: f64 = 0.4;

pub struct Islands {
    pub bench: Workbench,
    pub settings: Settings,
    pub state: State,
}

impl Islands {
    /// `rows` are those of the user's table, of which `task` may hold only some.
    pub fn new(rows: usize, task: Arc<Task>, front: Front, options: &Options) -> Self {
        // A search against the clock does not repeat anyway, so it may as well use every thread.
        let spare = if options.evaluation_budget() == u64::MAX { 2 * options.thread_count() } else { 0 };
        let settings = search::settings(options, rows, options.islands.unwrap_or(DEFAULT_ISLANDS.max(spare)));
        let search = Search::new(task.data.searched_rows.len(), &settings, options.seed);
        Self {
            bench: Workbench::new(task, &settings),
            settings,
            state: State { search, front, seed: options.seed, runs: 0, growth_evaluations: 0 },
        }
    }

    /// Goes on from another state, which may have other islands.
    pub fn restore(&mut self, state: &State) {
        (self.state, self.settings.islands) = (state.clone(), state.search.islands.len());
    }

    pub fn work(&self) -> Work {
        Work { evaluations: self.state.search.evaluations(), candidates: self.state.search.children() }
    }

    /// Counts work that was done outside the islands.
    pub fn charge(&mut self, work: Work) {
        let island = &mut self.state.search.islands[0];
        island.evaluations += work.evaluations;
        island.children += work.candidates;
    }

    /// Runs an epoch.
    pub fn advance(&mut self, &Epoch { allowance, threads, halted }: &Epoch) -> News {
        let view = self.next_view(allowance);
        let (bench, State { search, front, .. }) = (&self.bench, &mut self.state);
        let found = bench.staged(front, &self.settings, &view, |stage| {
            search.advance(stage, threads, halted, |island| bench.harvest(island, stage, front, halted))
        });
        self.absorb(found.concat())
    }

    /// Grows formulas until that has had its share of the work. Says whether the front has changed.
    pub fn grow(&mut self, &Epoch { allowance, threads, halted }: &Epoch) -> bool {
        let (start, mut has_changed) = (self.work().evaluations, false);
        loop {
            let (spent, State { front, runs, growth_evaluations, .. }) =
                (self.work().evaluations, &self.state);
            let head_start = scaled_work(
                HEAD_START * self.bench.task.prior.named.start.clamp(1, 4) as u64,
                self.bench.task.data.searched_rows.len(),
            );
            let owed = (GROWTH_SHARE * spent.saturating_sub(head_start) as f64) as u64;
            if owed <= *growth_evaluations || front.pick().is_exact || spent - start >= allowance || halted()
            {
                return has_changed;
            }
            // The first runs build on each other. Later ones can share the threads.
            let mut jobs: Vec<u64> =
                (*runs..).take((2 + *runs as usize / 16).min(self.settings.islands)).collect();
            let (task, layout) = (self.bench.task.clone(), self.bench.layout(front));
            let grown = threads.map(&mut jobs, |&mut run| {
                growth::grow(
                    &task,
                    front,
                    &layout.weights,
                    run,
                    stream(self.state.seed, run, GROWTH_STREAM),
                    halted,
                )
            });
            for Growth { entries, evaluations, candidates } in grown {
                has_changed |= Polisher::new(&task).admit(entries, &mut self.state.front);
                (self.state.runs, self.state.growth_evaluations) =
                    (self.state.runs + 1, self.state.growth_evaluations + evaluations);
                self.charge(Work { evaluations, candidates });
            }
        }
    }

    /// Begins an epoch.
    pub fn next_view(&mut self, allowance: u64) -> View {
        let (search, usual) = (&mut self.state.search, self.settings.epoch_evaluations);
        let spent = search.evaluations();
        let grown = (spent / self.settings.islands as u64 / SHORT_EPOCHS).clamp(usual, LONGEST_EPOCH * usual);
        let settings = Settings { epoch_evaluations: grown, ..self.settings.clone() };
        // Early epochs are short, as many laws are found in them.
        search.next_view(
            self.bench.task.data.searched_rows.len(),
            &settings,
            allowance.min(spent + usual / 2),
        )
    }

    /// Ends an epoch with what the islands found.
    pub fn absorb(&mut self, found: Vec<Entry>) -> News {
        let (task, State { search, front, .. }) = (&self.bench.task, &mut self.state);
        let has_changed = Polisher::new(task).admit(found, front);
        let rows = search.predictor_samples().iter().map(|&sample| task.data.searched_rows[sample as usize]);
        News { has_changed, predictor_rows: rows.collect() }
    }
}
