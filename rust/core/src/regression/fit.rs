//! One search for formulas, from a table to an outcome.

mod faithful;
mod guided;
mod remote;
mod snapshot;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use self::faithful::Faithful;
pub use self::remote::Sent;
pub use self::snapshot::Snapshot;
use super::constants::Fitter;
use super::front::{Entry, Front};
use super::knowledge::{self, Guide, GuideState};
use super::options::scaled_work;
use super::outcome::{self, Milestone, Outcome, Progress};
use super::polish::Polisher;
use super::preset::Tree;
use super::rows::{Data, Weighting};
use super::terms::{self, Batch, Model, Space, Terms};
use super::{Options, Table};
use crate::Result;
use crate::evolution::{Island, Run, Search, Settings, Stage, StopReason, Threads, View, all_samples};
use crate::formula::OpSet;

/// Enough for the threads of a usual machine. It does not follow the machine, so that a seed repeats anywhere.
const DEFAULT_ISLANDS: usize = 8;
/// An exact formula of complexity 4 + n gets n³ times this many more point evaluations to find a simpler form.
const LINGERING: u64 = 2_000;
/// The most milestones kept. Beyond it every second one is dropped.
const MAX_HISTORY: usize = 2_000;
/// How long the results of an interrupted search may take.
const INTERRUPTED_FINISH: Duration = Duration::from_millis(60);

/// After this many epochs they lengthen with the work done, up to [`LONGEST_EPOCH`] times, so that a cluster's
/// round trips stay a small share of a long search.
const SHORT_EPOCHS: u64 = 128;
const LONGEST_EPOCH: u64 = 64;

/// Everything that changes as a search runs.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct State {
    search: Search<Model>,
    /// The preset's search, which runs in place of the other.
    trees: Option<Run<Tree>>,
    /// With prior knowledge this holds the user's front, and the one below is over a working table.
    guided: Option<GuideState>,
    front: Front,
    history: Vec<Milestone>,
    improvements: u64,
    /// The point evaluations at which to stop looking for a simpler form of an exact formula.
    exact_until: Option<u64>,
    predictor_rows: BTreeMap<u32, u32>,
}

impl State {
    fn evaluations(&self) -> u64 {
        self.trees.as_ref().map_or_else(|| self.search.evaluations(), Run::evaluations)
    }
}

/// A search for formulas.
///
/// ```
/// use eqsift_core::regression::{Fit, Options, Table};
///
/// let radius: Vec<f64> = (1..40).map(f64::from).collect();
/// let period = radius.iter().map(|a| 365.25 * a.powf(1.5)).collect();
/// let names = vec!["a".to_string()];
/// let table = Table::new(vec![radius], period, None, names.clone())?;
/// let outcome = Fit::new(table, Options::default())?.run();
/// assert_eq!(outcome.front[outcome.pick].formula.text(&names), "365.25*a**1.5");
/// # Ok::<(), eqsift_core::Error>(())
/// ```
pub struct Fit {
    data: Data,
    options: Options,
    operators: OpSet,
    settings: Settings,
    space: Space,
    all: Batch,
    quick: Batch,
    /// The loss of the best constant on all rows.
    spread: f64,
    threads: Threads,
    began: Instant,
    /// What went on the clock before `began`: the caller's set-up, and the runs that this one resumes.
    earlier_seconds: f64,
    fingerprint: u64,
    faithful: Option<Faithful>,
    guide: Option<Arc<Guide>>,
    state: State,
}

impl Fit {
    /// Sets up a search. The clock of `max_time` starts here.
    pub fn new(table: Table, options: Options) -> Result<Self> {
        let began = Instant::now();
        options.check()?;
        let (rows, options) = (table.rows(), options.with_budget_for(table.rows()));
        let operators = options.operator_set()?;
        let fingerprint = snapshot::fingerprint(&table);
        let faithful = Faithful::new(&table, &options)?;
        let (data, guide, guided) = if Guide::is_needed(&table, &options) {
            let (guide, guided) = Guide::new(table, &options)?;
            (guide.working_data(&guided).0, Some(Arc::new(guide)), Some(guided))
        } else {
            (Data::new(table, options.seed), None, None)
        };
        let threads = options.threads.unwrap_or_else(Threads::available);
        // A search against the clock does not repeat anyway, so it may as well use every thread.
        let spare = if options.evaluation_budget() == u64::MAX { 2 * threads } else { 0 };
        let settings = terms::settings(&options, rows, options.islands.unwrap_or(DEFAULT_ISLANDS.max(spare)));
        let space = Space::new(&data, operators, options.max_complexity, &settings);
        let mut front = Front::default();
        let all = all_samples(&Terms::new(&data, &space, &front));
        let quick = Batch::new(&data, &data.quick_samples(), true);
        let mut polisher = Polisher::new(&data, operators, u32::MAX);
        let constant = outcome::constant_tree(&data);
        let entry = polisher.entry(constant, true, &front).ok_or_else(|| {
            crate::Error::Data("the target's values are too large: their squares overflow float64".into())
        })?;
        front.offer(entry);
        let search = Search::new(data.searched_rows.len(), &settings, options.seed);
        let state = State {
            search,
            trees: faithful.as_ref().map(|faithful| faithful.start(options.seed)),
            guided,
            front,
            history: Vec::new(),
            improvements: 0,
            exact_until: None,
            predictor_rows: BTreeMap::new(),
        };
        let islands = faithful.as_ref().map_or(settings.islands, Faithful::islands);
        let (spread, threads) = (outcome::spread(&data), Threads::new(threads.min(islands + 1))?);
        let mut fit = Self {
            data,
            options,
            operators,
            settings,
            space,
            all,
            quick,
            spread,
            threads,
            began,
            earlier_seconds: 0.0,
            fingerprint,
            faithful,
            guide,
            state,
        };
        fit.seed_working_front(false);
        fit.take_stock(true);
        Ok(fit)
    }

    /// Searches to the end.
    pub fn run(mut self) -> Outcome {
        while self.advance().is_none() {}
        self.finish()
    }

    /// Runs one epoch, at first of a few milliseconds, unless the search is over. Says why once it is.
    pub fn advance(&mut self) -> Option<StopReason> {
        self.advance_unless(&|| false)
    }

    /// As [`Self::advance`], but the epoch ends early once `interrupted`. The seed then no longer fixes the rest.
    pub fn advance_unless(&mut self, interrupted: &(dyn Fn() -> bool + Sync)) -> Option<StopReason> {
        if let Some(reason) = self.stop_reason() {
            return Some(reason);
        }
        let deadline = self.search_deadline();
        let halted = || interrupted() || deadline.is_some_and(|deadline| Instant::now() >= deadline);
        if self.advance_preset(&halted) || self.advance_curve_fit(&halted) {
            return self.stop_reason();
        }
        let view = self.next_view();
        let State { search, front, .. } = &mut self.state;
        let problem = Terms::new(&self.data, &self.space, front);
        let stage = Stage::new(&problem, &self.all, &self.settings, &view);
        let polisher = || Polisher::new(&self.data, self.operators, self.options.max_complexity);
        let work =
            |island: &mut Island<Model>| harvest(island, &stage, &self.quick, polisher(), front, &halted);
        let found = search.advance(&stage, &self.threads, &halted, work);
        self.absorb(found.into_iter().flatten(), &halted);
        self.stop_reason()
    }

    /// Begins an epoch.
    fn next_view(&mut self) -> View {
        let (spent, usual) = (self.state.evaluations(), self.settings.epoch_evaluations);
        // Early epochs are short, as many laws are found in them.
        let allowance = self.options.evaluation_budget().saturating_sub(spent).min(spent + usual / 2);
        let grown = spent / self.settings.islands as u64 / SHORT_EPOCHS;
        let settings = Settings {
            epoch_evaluations: grown.clamp(usual, LONGEST_EPOCH * usual),
            ..self.settings.clone()
        };
        self.state.search.next_view(self.data.searched_rows.len(), &settings, allowance)
    }

    /// Ends an epoch with what the islands found.
    fn absorb(&mut self, found: impl Iterator<Item = Entry>, halted: &(dyn Fn() -> bool + Sync)) {
        let mut has_changed = false;
        for mut entry in found {
            let is_simpler = |exact: &Entry| entry.complexity < exact.complexity;
            if entry.is_exact && self.data.is_sampled() && self.state.front.exact().is_none_or(is_simpler) {
                let loss = Fitter::default().loss(entry.formula.nodes(), &self.data, Weighting::Relative);
                entry.is_exact = loss <= 4.0 * self.data.precision.relative.powi(2);
            }
            has_changed |= self.state.front.offer(entry);
        }
        if self.state.search.predictors.is_some() {
            for &sample in self.state.search.subset() {
                let row = self.data.searched_rows[sample as usize];
                let row = self.guide.as_ref().map_or(row, |guide| guide.users_row(row));
                *self.state.predictor_rows.entry(row).or_default() += 1;
            }
        }
        self.review(has_changed && self.state.front.exact().is_some(), halted);
        self.take_stock(has_changed);
    }

    /// Notes a new pick, and how long to look for a simpler form of an exact one.
    fn take_stock(&mut self, has_changed: bool) {
        let (entry, pick) = self.shown_pick();
        let (is_exact, complexity) = (entry.is_exact, entry.complexity);
        let (seconds, evaluations, state) = (self.seconds(), self.state.evaluations(), &mut self.state);
        if !has_changed || state.history.last().is_some_and(|last| last.pick.formula == pick.formula) {
            return;
        }
        if is_exact {
            let doubt = if self.data.precision.is_rounded() { 4 } else { 1 };
            let more = u64::from(complexity.saturating_sub(4)).pow(3)
                * scaled_work(LINGERING, self.data.table.rows());
            state.exact_until = Some(evaluations + doubt * more);
        }
        if state.history.len() == MAX_HISTORY {
            state.history = state.history.iter().step_by(2).cloned().collect();
        }

        state.history.push(Milestone { seconds, evaluations, pick });
        state.improvements += 1;
    }

    /// Counts time that the caller spent, on preparing the table say, against `max_time`.
    pub fn charge_time(&mut self, seconds: f64) {
        self.earlier_seconds += seconds;
    }

    fn seconds(&self) -> f64 {
        self.earlier_seconds + self.began.elapsed().as_secs_f64()
    }

    fn deadline(&self) -> Option<Instant> {
        let left = (self.options.max_time? - self.earlier_seconds).max(0.0);
        self.began.checked_add(Duration::try_from_secs_f64(left).ok()?)
    }

    /// The deadline, less what the front will need on all rows.
    fn search_deadline(&self) -> Option<Instant> {
        let nodes: usize =
            self.state.front.entries().iter().map(|entry| entry.formula.nodes().len() + 10).sum();
        let needed = (nodes * self.data.table.rows()) as f64 * 0.4e-9 + 1e-3;
        let needed = needed + self.guided().map_or(0.0, |(guide, guided)| guide.finishing_seconds(guided));
        Some(self.deadline()? - Duration::from_secs_f64(needed.min(self.options.max_time? / 4.0)))
    }

    /// Why the search is over, if it is.
    pub fn stop_reason(&self) -> Option<StopReason> {
        let evaluations = self.state.evaluations();
        let spent = if evaluations >= self.options.evaluation_budget() {
            Some(StopReason::MaxEvaluations)
        } else {
            self.search_deadline().filter(|&deadline| Instant::now() >= deadline).map(|_| StopReason::MaxTime)
        };
        match self.state.exact_until {
            Some(until) if evaluations >= until || spent.is_some() => Some(StopReason::Exact),
            _ if self.guided().is_some_and(|(guide, guided)| guide.has_converged(guided)) => {
                Some(StopReason::Converged)
            }
            _ => spent,
        }
    }

    fn candidates(&self) -> u64 {
        let trees = self.state.trees.iter().flat_map(|run| &run.search.islands).map(|island| island.children);
        self.state.search.islands.iter().map(|island| island.children).chain(trees).sum()
    }

    /// How many times the pick has changed.
    pub fn improvements(&self) -> u64 {
        self.state.improvements
    }

    /// Where the search stands.
    pub fn progress(&self) -> Progress {
        let (seconds, evaluations) = (self.seconds(), self.state.evaluations());
        let by_time = self.options.max_time.map_or(0.0, |limit| seconds / limit);
        let fraction = by_time.max(evaluations as f64 / self.options.evaluation_budget() as f64).min(1.0);
        let (front, pick) = match self.guided() {
            Some((guide, guided)) => (guided.members.clone(), guided.front.pick(guide.ranked_rows())),
            None => outcome::members(&self.state.front, &self.data, self.spread),
        };
        let (candidates, improvements) = (self.candidates(), self.state.improvements);
        Progress { seconds, evaluations, candidates, fraction, front, pick, improvements }
    }

    /// The result so far, fitted and measured on all rows. A search that is not over counts as interrupted.
    pub fn finish(&self) -> Outcome {
        let stop_reason = self.stop_reason().unwrap_or(StopReason::Interrupted);
        let is_interrupted = stop_reason == StopReason::Interrupted;
        let deadline =
            if is_interrupted { Some(Instant::now() + INTERRUPTED_FINISH) } else { self.deadline() };
        let (front, accounts, pick) = self.guided_results(deadline).unwrap_or_else(|| {
            let refitted = || outcome::on_all_rows(&self.state.front, &self.data, &self.threads, deadline);
            let finished = self.preset_front().unwrap_or_else(refitted);
            let (front, pick) = outcome::members(&finished, &self.data, self.spread);
            let fitted = if self.faithful.is_some() { &[] } else { &front[..] };
            let accounts = knowledge::plain_accounts(fitted, pick, &self.data, self.options.known_errors);
            (front, accounts, pick)
        });
        Outcome {
            front,
            accounts,
            pick,
            evaluations: self.state.evaluations(),
            candidates: self.candidates(),
            stop_reason,
            history: self.state.history.clone(),
            predictor_rows: self.state.predictor_rows.iter().map(|(&row, &epochs)| (row, epochs)).collect(),
        }
    }
}

/// One island's epoch: it evolves, then polishes its retired models and one that still lives.
/// Returns those that beat `front`.
fn harvest(
    island: &mut Island<Model>,
    stage: &Stage<Terms>,
    quick: &Batch,
    mut polisher: Polisher,
    front: &Front,
    halted: &dyn Fn() -> bool,
) -> Vec<Entry> {
    let mut models = island.advance(stage, halted);
    let living = island.candidates().count();
    models.extend(island.candidates().nth(stage.view.seed as usize % living).cloned());
    let (mut front, mut found) = (front.clone(), Vec::new());
    for model in models.iter().take_while(|_| !halted()) {
        let tree = stage.problem.tree_of(model, quick, &mut polisher.fitter);
        let entry = tree.and_then(|tree| polisher.polish(&tree, &front));
        found.extend(entry.filter(|entry| front.offer(entry.clone())));
    }
    island.evaluations += polisher.fitter.evaluations;
    found
}
