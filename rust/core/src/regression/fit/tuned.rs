//! The default method: islands of least-squares models on one table, whose winners are polished for the front.

use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::method::{Epoch, News, Pick, Results, Searcher, Work};
use crate::Result;
use crate::evolution::{Island, Search, Settings, Stage, Threads, View, all_samples};
use crate::formula::OpSet;
use crate::regression::clock::{has_passed, part_way};
use crate::regression::constants::Fitter;
use crate::regression::front::{Entry, Front};
use crate::regression::options::scaled_work;
use crate::regression::polish::Polisher;
use crate::regression::rows::{Data, Weighting};
use crate::regression::terms::{self, Batch, Model, Space, Terms};
use crate::regression::{Member, Options, finish, knowledge, thinning};

/// Enough for the threads of a usual machine. It does not follow the machine, so that a seed repeats anywhere.
const DEFAULT_ISLANDS: usize = 8;
/// An exact formula of complexity 4 + n gets n³ times this many more point evaluations to find a simpler form.
const LINGERING: u64 = 2_000;
/// After this many epochs they lengthen with the work done, up to [`LONGEST_EPOCH`] times, so that a cluster's
/// round trips stay a small share of a long search.
const SHORT_EPOCHS: u64 = 128;
const LONGEST_EPOCH: u64 = 64;

/// Everything that changes as it runs.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct State {
    pub search: Search<Model>,
    pub front: Front,
}

/// A table, laid out for the search.
pub struct Workbench {
    pub data: Data,
    space: Space,
    all: Batch,
    quick: Batch,
    operators: OpSet,
    max_complexity: u32,
}

impl Workbench {
    fn new(data: Data, operators: OpSet, max_complexity: u32, settings: &Settings) -> Self {
        let space = Space::new(&data, operators, max_complexity, settings);
        let all = all_samples(&Terms::new(&data, &space, &Front::default()));
        let quick = Batch::new(&data, &data.quick_samples(), true);
        Self { data, space, all, quick, operators, max_complexity }
    }

    /// The same search on another table.
    pub fn with(&self, data: Data, settings: &Settings) -> Self {
        Self::new(data, self.operators, self.max_complexity, settings)
    }

    /// A polisher that takes a formula of any size, for what the search starts from.
    pub fn lenient_polisher(&self) -> Polisher<'_> {
        Polisher::new(&self.data, self.operators, u32::MAX)
    }

    fn polisher(&self) -> Polisher<'_> {
        Polisher::new(&self.data, self.operators, self.max_complexity)
    }

    /// Lays out an epoch in which the front stands still.
    pub fn staged<R>(
        &self,
        front: &Front,
        settings: &Settings,
        view: &View,
        run: impl FnOnce(&Stage<Terms>) -> R,
    ) -> R {
        run(&Stage::new(&Terms::new(&self.data, &self.space, front), &self.all, settings, view))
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
        let (mut polisher, mut front, mut found) = (self.polisher(), front.clone(), Vec::new());
        for model in models.iter().take_while(|_| !halted()) {
            let tree = stage.problem.tree_of(model, &self.quick, &mut polisher.fitter);
            let entry = tree.and_then(|tree| polisher.polish(&tree, &front));
            found.extend(entry.filter(|entry| front.offer(entry.clone())));
        }
        island.evaluations += polisher.fitter.evaluations;
        found
    }
}

pub struct Tuned {
    pub bench: Workbench,
    pub settings: Settings,
    pub state: State,
    known_errors: bool,
}

impl Tuned {
    /// `rows` are those of the user's table, of which `data` may hold only some.
    pub fn new(rows: usize, data: Data, options: &Options) -> Result<Self> {
        // A search against the clock does not repeat anyway, so it may as well use every thread.
        let spare = if options.evaluation_budget() == u64::MAX { 2 * options.thread_count() } else { 0 };
        let settings = terms::settings(options, rows, options.islands.unwrap_or(DEFAULT_ISLANDS.max(spare)));
        let bench = Workbench::new(data, options.operator_set()?, options.max_complexity, &settings);
        let front = Front::from_iter([bench.lenient_polisher().constant()?]);
        let search = Search::new(bench.data.searched_rows.len(), &settings, options.seed);
        Ok(Self { bench, settings, state: State { search, front }, known_errors: options.known_errors })
    }

    /// Goes on from another state, which may have other islands.
    pub fn restore(&mut self, state: &State) {
        (self.state, self.settings.islands) = (state.clone(), state.search.islands.len());
    }

    /// Counts work that was done outside the islands.
    pub fn charge(&mut self, work: Work) {
        let island = &mut self.state.search.islands[0];
        island.evaluations += work.evaluations;
        island.children += work.candidates;
    }

    /// Begins an epoch.
    pub fn next_view(&mut self, allowance: u64) -> View {
        let (search, usual) = (&mut self.state.search, self.settings.epoch_evaluations);
        let spent = search.evaluations();
        let grown = (spent / self.settings.islands as u64 / SHORT_EPOCHS).clamp(usual, LONGEST_EPOCH * usual);
        let settings = Settings { epoch_evaluations: grown, ..self.settings.clone() };
        // Early epochs are short, as many laws are found in them.
        search.next_view(self.bench.data.searched_rows.len(), &settings, allowance.min(spent + usual / 2))
    }

    /// Ends an epoch with what the islands found.
    pub fn absorb(&mut self, found: Vec<Entry>) -> News {
        let (data, State { search, front }, mut has_changed) = (&self.bench.data, &mut self.state, false);
        for mut entry in found {
            let is_simpler = |exact: &Entry| entry.complexity < exact.complexity;
            if entry.is_exact && data.is_sampled() && front.exact().is_none_or(is_simpler) {
                let loss = Fitter::default().loss(entry.formula.nodes(), data, Weighting::Relative);
                entry.is_exact = loss <= 4.0 * data.precision.relative.powi(2);
            }
            has_changed |= front.offer(entry);
        }
        let rows = search.predictor_samples().iter().map(|&sample| data.searched_rows[sample as usize]);
        News { has_changed, predictor_rows: rows.collect() }
    }

    /// The front with shorter versions of its pick, made in part of the time that is left.
    pub fn filled_front(&self, deadline: Option<Instant>) -> Front {
        let (mut front, until) = (self.state.front.clone(), part_way(deadline));
        let pick = self.state.front.picked(self.bench.data.table.rows()).formula.nodes();
        self.bench.polisher().thin_out(pick, &mut front, &|| has_passed(until));
        front
    }

    /// If a formula is exact, the point evaluations to spend on looking for a simpler form.
    pub fn lingering(&self, entry: &Entry) -> Option<u64> {
        let data = &self.bench.data;
        let doubt = if data.precision.is_rounded() { 4 } else { 1 };
        let cube = u64::from(entry.complexity.saturating_sub(4)).pow(3);
        entry.is_exact.then(|| doubt * cube * scaled_work(LINGERING, data.table.rows()))
    }
}

impl Searcher for Tuned {
    fn islands(&self) -> usize {
        self.settings.islands
    }

    fn advance(&mut self, &Epoch { allowance, threads, halted }: &Epoch) -> News {
        let view = self.next_view(allowance);
        let (bench, State { search, front }) = (&self.bench, &mut self.state);
        let found = bench.staged(front, &self.settings, &view, |stage| {
            search.advance(stage, threads, halted, |island| bench.harvest(island, stage, front, halted))
        });
        self.absorb(found.concat())
    }

    fn work(&self) -> Work {
        Work { evaluations: self.state.search.evaluations(), candidates: self.state.search.children() }
    }

    fn pick(&self) -> Pick {
        let entry = self.state.front.picked(self.bench.data.table.rows());
        Pick { member: finish::member(entry, &self.bench.data), lingering: self.lingering(entry) }
    }

    fn members(&self) -> (Vec<Member>, usize) {
        let (front, data) = (&self.state.front, &self.bench.data);
        finish::members(front.entries(), front.pick(data.table.rows()), data)
    }

    fn finishing_seconds(&self) -> f64 {
        let (front, data) = (&self.state.front, &self.bench.data);
        let pick = front.picked(data.table.rows()).formula.nodes();
        finish::seconds(front, data) + thinning::seconds(pick, data)
    }

    fn finish(&self, threads: &Threads, deadline: Option<Instant>) -> Results {
        let data = &self.bench.data;
        let (members, pick) =
            finish::finished(&self.filled_front(deadline), self.bench.polisher(), threads, deadline);
        let accounts = knowledge::plain_accounts(&members, pick, data, self.known_errors);
        (members, accounts, pick)
    }
}
