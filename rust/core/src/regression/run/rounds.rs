//! The rounds of a search on working tables. Each ends with a review, in which what the islands found is written
//! over the user's columns and polished for the user's front. The next working table is then made from its best.

use std::collections::BTreeSet;
use std::sync::Arc;

use rand::RngExt;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::beginnings::{self, STARTS, stream};
use super::islands::{Islands, Workbench};
use super::method::{Epoch, News, Work};
use crate::evolution::{MAX_COUNT, Search, Threads};
use crate::formula::{Node, tree};
use crate::regression::search::Projection;
use crate::regression::select::{Entry, Front, Polisher};
use crate::regression::task::Task;

/// A round's search gets this many times the point evaluations of the review before it, whose own are slower.
const SEARCH_PER_REVIEW: u64 = 16;
/// It also gets this share of all that were spent before it, so that late rounds can go deep.
const GROWTH: u64 = 10;
const SHORTEST_ROUND: u64 = 1_000_000;
/// The most formulas that are remembered as reviewed.
const MOST_REMEMBERED: usize = 4_096;

/// What changes from round to round.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct State {
    /// The user's front.
    pub front: Front,
    /// The formula that the working table is linearised at.
    pub anchor: Entry,
    pub round: u64,
    /// The working fronts of the projections that are waiting for their turn.
    pub waiting: Vec<Front>,
    reviewed: BTreeSet<u64>,
    /// The point evaluations at which this round ends.
    round_end: u64,
    /// Starts of a curve fit since the last gain.
    pub idle_starts: usize,
}

pub struct Rounds {
    pub(super) task: Arc<Task>,
    pub(super) projections: Vec<Projection>,
    pub(super) seed: u64,
    pub state: State,
}

impl Rounds {
    pub fn new(task: Arc<Task>, projections: Vec<Projection>, front: Front, seed: u64) -> Self {
        let (anchor, waiting) = (front.pick().clone(), vec![Front::default(); projections.len()]);
        let state = State {
            front,
            anchor,
            round: 0,
            waiting,
            reviewed: BTreeSet::new(),
            round_end: 0,
            idle_starts: 0,
        };
        Self { task, projections, seed, state }
    }

    /// Which projection has its turn in a round. Equal ones share the first one's position.
    fn turn(&self, round: u64) -> usize {
        let projection = self.projections.get(round as usize % self.projections.len().max(1));
        self.projections.iter().position(|other| Some(other) == projection).unwrap_or(0)
    }

    /// Whether there is nothing to search for but values of constants.
    pub fn is_curve_fit(&self) -> bool {
        self.projections.iter().all(|projection| projection.columns.is_empty())
    }

    /// Whether a stored state can be of this search.
    pub fn accepts(&self, state: &State) -> bool {
        state.waiting.len() == self.projections.len() && state.round.max(state.idle_starts as u64) < MAX_COUNT
    }

    /// Begins a round at the pick, as a search would that has `spent` so many point evaluations.
    pub fn skip_to(&mut self, round: u64, spent: u64, islands: &mut Islands) {
        (self.state.round, self.state.anchor) = (round, self.state.front.pick().clone());
        // A first round is brief, but candidates that were carried over need time to pay.
        self.state.round_end = if spent > 0 { spent + (spent / GROWTH).max(SHORTEST_ROUND) } else { 0 };
        let working = self.working_task(&self.state).0;
        let front = self.working_front(&working, &Front::default(), true).0;
        if !front.entries().is_empty() {
            (islands.bench, islands.state.front) = (Workbench::new(working, &islands.settings), front);
        }
    }

    /// The working task of a state's round, and the point evaluations that it took.
    pub fn working_task(&self, state: &State) -> (Arc<Task>, u64) {
        let (projection, mut optimizer) =
            (self.projections.get(self.turn(state.round)), self.task.optimizer());
        let task = self.task.working_task(projection, &state.anchor, state.round, &mut optimizer);
        (task.into(), optimizer.evaluations)
    }

    /// A working front with the anchor's own filling and the first rounds' guesses added, and what that took.
    /// An `old` one that `is_stale` is measured afresh.
    pub fn working_front(&self, working: &Task, old: &Front, is_stale: bool) -> (Front, u64) {
        let mut polisher = Polisher::new(working);
        let mut front = if is_stale || old.entries().is_empty() {
            polisher.constant().into_iter().collect()
        } else {
            old.clone()
        };
        for entry in old.entries().iter().chain(old.contenders().first()).filter(|_| is_stale) {
            polisher.entry(entry.formula.nodes().to_vec()).inspect(|entry| _ = front.offer(entry));
        }
        if let Some(projection) = self.projections.get(self.turn(self.state.round)) {
            let own = self.task.prior.template.fillings(self.state.anchor.formula.nodes())[projection.hole];
            let guesses = self.task.prior.guesses.iter().filter(|_| self.state.round < 3).map(Vec::as_slice);
            for nodes in guesses.chain([own]).filter_map(|nodes| projection.lower(nodes)) {
                // A guess's numbers may be far off, and polishing drops a tree that starts far behind the front.
                polisher.polish(&nodes, &Front::default()).iter().for_each(|entry| _ = front.offer(entry));
            }
        }
        (if front.entries().is_empty() { old.clone() } else { front }, polisher.optimizer.evaluations)
    }

    /// Takes the islands' news, and ends the round if it is spent or has found a new exact formula.
    pub fn follow(&mut self, islands: &mut Islands, mut news: News, epoch: &Epoch) -> News {
        news.predictor_rows.iter_mut().for_each(|row| *row = self.task.data.searched_rows[*row as usize]);
        let (spent, working) = (islands.work().evaluations, &islands.state.front);
        let is_spent = spent >= self.state.round_end;
        if !(is_spent || news.has_changed && working.pick().is_exact) {
            return News { has_changed: false, ..news };
        }
        let mut state = self.state.clone();
        let mut evaluations = self.review(&mut state, working, epoch.threads, epoch.halted);
        self.state = state;
        // A round that was cut short goes on, as its search may yet find a simpler exact formula.
        if (is_spent || self.task.prior.template.has_form()) && !(epoch.halted)() {
            evaluations += self.begin_round(islands);
            let length = (SEARCH_PER_REVIEW * evaluations).max(spent / GROWTH).max(SHORTEST_ROUND);
            self.state.round_end = spent + evaluations + length;
        }
        islands.charge(Work { evaluations, candidates: 0 });
        News { has_changed: true, ..news }
    }

    /// Polishes the working front's new formulas for the user's, and returns the point evaluations that took.
    pub fn review(
        &self,
        state: &mut State,
        working: &Front,
        threads: &Threads,
        halted: &(dyn Fn() -> bool + Sync),
    ) -> u64 {
        let (task, template) = (&*self.task, &self.task.prior.template);
        let Some(projection) = self.projections.get(self.turn(state.round)) else { return 0 };
        if state.reviewed.len() > MOST_REMEMBERED {
            state.reviewed.clear();
        }
        let anchor = state.anchor.formula.nodes();
        let lifted = |entry: &Entry| {
            template.refilled(anchor, projection.hole, &projection.lift(entry.formula.nodes()))
        };
        let mut entries: Vec<&Entry> = working.all().collect();
        entries.sort_by_key(|entry| entry.complexity.abs_diff(working.pick().complexity));
        let mut found: Vec<Vec<Node>> = entries.into_iter().map(lifted).collect();
        found.retain(|nodes| state.reviewed.insert(rough_hash(nodes)));
        let restarts = if !template.has_form() {
            0
        } else if state.round == 0 {
            STARTS
        } else {
            4
        };
        let mut jobs: Vec<usize> = (0..found.len() + restarts).collect();
        let polished = threads.map(&mut jobs, |&mut job| {
            let mut polisher = Polisher::new(task);
            let nodes = match found.get(job) {
                _ if job > 0 && halted() => return (Vec::new(), 0),
                Some(nodes) => nodes.clone(),
                None => beginnings::fresh_start(
                    task,
                    state,
                    projection,
                    &mut polisher.optimizer,
                    &mut stream(self.seed, state.round, job + 1),
                ),
            };
            (polisher.polish(&nodes, &Front::default()), polisher.optimizer.evaluations)
        });
        let (entries, evaluations): (Vec<_>, Vec<u64>) = polished.into_iter().unzip();
        Polisher::new(task).admit(entries.concat(), &mut state.front);
        evaluations.iter().sum()
    }

    /// Returns the point evaluations that it took. A template's anchor is at times another member than the pick,
    /// which may be a dead end.
    fn begin_round(&mut self, islands: &mut Islands) -> u64 {
        let (old, new, state) =
            (self.turn(self.state.round), self.turn(self.state.round + 1), &mut self.state);
        state.round += 1;
        let (entries, mut rng) = (state.front.entries(), stream(self.seed, state.round, 0));
        let roams =
            self.task.prior.template.has_form() && !state.front.pick().is_exact && rng.random_ratio(1, 3);
        state.anchor =
            if roams { &entries[rng.random_range(0..entries.len())] } else { state.front.pick() }.clone();
        if new != old {
            let waiting = std::mem::take(&mut state.waiting[new]);
            state.waiting[old] = std::mem::replace(&mut islands.state.front, waiting);
            // Models over one projection's columns mean nothing over another's.
            let (work, seed) = (islands.work(), self.seed.wrapping_add(state.round << 32));
            islands.state.search = Search::new(self.task.data.searched_rows.len(), &islands.settings, seed);
            islands.charge(work);
        } else if !self.task.follows_anchor() {
            return 0;
        }
        let (working, making) = self.working_task(&self.state);
        let (front, measuring) =
            self.working_front(&working, &islands.state.front, self.task.follows_anchor());
        (islands.bench, islands.state.front) = (Workbench::new(working, &islands.settings), front);
        making + measuring
    }
}

/// A hash of a tree's shape and of the leading digits of its parameters.
fn rough_hash(nodes: &[Node]) -> u64 {
    let digits: Vec<u8> =
        nodes.iter().flat_map(|node| ((node.value.to_bits() >> 46) as u32).to_le_bytes()).collect();
    xxh3_64_with_seed(&digits, tree::shape_hash(nodes))
}
