//! The method with prior knowledge: the tuned search runs in rounds on working tables, and the user sees the
//! guide's front.

use std::time::Instant;

use super::method::{Epoch, News, Pick, Results, Searcher, Work};
use super::tuned::{Tuned, Workbench};
use crate::Result;
use crate::evolution::{Search, Threads};
use crate::regression::clock::{has_passed, part_way};
use crate::regression::front::Front;
use crate::regression::knowledge::{Guide, GuideState};
use crate::regression::{Member, Options, Table};

/// A round's search gets this many times the point evaluations of the review before it, whose own are dearer.
const SEARCH_PER_REVIEW: u64 = 16;
/// It also gets this share of all that were spent before it, so that late rounds can go deep.
const GROWTH: u64 = 10;
const SHORTEST_ROUND: u64 = 1_000_000;

pub struct Guided {
    pub guide: Guide,
    pub state: GuideState,
    /// The search on the present round's working table.
    pub inner: Tuned,
    seed: u64,
}

impl Guided {
    pub fn new(table: Table, options: &Options) -> Result<Self> {
        let (rows, (guide, state)) = (table.rows(), Guide::new(table, options)?);
        let inner = Tuned::new(rows, guide.working_data(&state).0, options)?;
        let mut guided = Self { guide, state, inner, seed: options.seed };
        guided.seed_working_front(false);
        Ok(guided)
    }

    /// The working table of a round, and the point evaluations that it took.
    pub fn workbench(&self, state: &GuideState) -> (Workbench, u64) {
        let (data, evaluations) = self.guide.working_data(state);
        (self.inner.bench.with(data, &self.inner.settings), evaluations)
    }

    /// Switches to the working table of the present round.
    pub fn set_table(&mut self) -> u64 {
        let (bench, evaluations) = self.workbench(&self.state);
        self.inner.bench = bench;
        evaluations
    }

    /// Adds the guide's seeds to the working front, after measuring that afresh if it `is_stale`.
    fn seed_working_front(&mut self, is_stale: bool) -> u64 {
        let (bench, front) = (&self.inner.bench, &mut self.inner.state.front);
        let mut polisher = bench.lenient_polisher();
        let old = if is_stale { std::mem::take(front) } else { Front::default() };
        if front.entries().is_empty() {
            *front = polisher.constant().into_iter().collect();
        }
        for entry in old.entries() {
            polisher.entry(entry.formula.nodes().to_vec(), true, front).map(|entry| front.offer(entry));
        }
        for nodes in self.guide.seeds(&self.state) {
            // A guess's numbers may be far off, and polishing drops a tree that starts far behind the front.
            polisher.polish(&nodes, &Front::default()).map(|entry| front.offer(entry));
        }
        if front.entries().is_empty() {
            *front = old;
        }
        polisher.fitter.evaluations
    }

    /// Runs a round of a curve fit.
    pub fn try_starts(&mut self, epoch: &Epoch) -> News {
        let (candidates, evaluations) = self.guide.try_starts(&mut self.state, epoch.threads, epoch.halted);
        self.inner.charge(Work { evaluations, candidates });
        News { has_changed: true, predictor_rows: Vec::new() }
    }

    /// Takes the inner search's news, and ends the round if it is spent or has found a new exact formula.
    pub fn review(&mut self, mut news: News, epoch: &Epoch) -> News {
        news.predictor_rows.iter_mut().for_each(|row| *row = self.guide.users_row(*row));
        let (spent, front) = (self.work().evaluations, &self.inner.state.front);
        let is_spent = spent >= self.state.round_end;
        if !(is_spent || news.has_changed && front.exact().is_some()) {
            return News { has_changed: false, ..news };
        }
        let mut evaluations = self.guide.review(&mut self.state, front, epoch.threads, epoch.halted);
        // A round that was cut short goes on, as its search may yet find a simpler exact formula.
        if (is_spent || self.guide.follows_anchor()) && !(epoch.halted)() {
            evaluations += self.begin_round();
            let length = (SEARCH_PER_REVIEW * evaluations).max(spent / GROWTH).max(SHORTEST_ROUND);
            self.state.round_end = spent + evaluations + length;
        }
        self.inner.charge(Work { evaluations, candidates: 0 });
        News { has_changed: true, ..news }
    }

    /// Returns the point evaluations that it took.
    fn begin_round(&mut self) -> u64 {
        let old = self.guide.view_at(self.state.round);
        self.guide.turn(&mut self.state);
        let (new, follows_anchor) = (self.guide.view_at(self.state.round), self.guide.follows_anchor());
        if new != old {
            let waiting = std::mem::take(&mut self.state.waiting[new]);
            self.state.waiting[old] = std::mem::replace(&mut self.inner.state.front, waiting);
            // Models over one view's columns mean nothing over another's.
            let (work, seed) = (self.work(), self.seed.wrapping_add(self.state.round << 32));
            let evaluations = self.set_table() + self.seed_working_front(follows_anchor);
            self.inner.state.search =
                Search::new(self.inner.bench.data.searched_rows.len(), &self.inner.settings, seed);
            self.inner.charge(work);
            return evaluations;
        }
        if follows_anchor { self.set_table() + self.seed_working_front(true) } else { 0 }
    }
}

impl Searcher for Guided {
    fn islands(&self) -> usize {
        self.inner.islands()
    }

    fn advance(&mut self, epoch: &Epoch) -> News {
        if self.guide.is_curve_fit() {
            return self.try_starts(epoch);
        }
        let news = self.inner.advance(epoch);
        self.review(news, epoch)
    }

    fn work(&self) -> Work {
        self.inner.work()
    }

    fn pick(&self) -> Pick {
        let pick = self.state.front.pick(self.guide.ranked_rows());
        let lingering = self.inner.lingering(&self.state.front.entries()[pick]);
        Pick { member: self.state.members[pick].clone(), lingering }
    }

    fn members(&self) -> (Vec<Member>, usize) {
        (self.state.members.clone(), self.state.front.pick(self.guide.ranked_rows()))
    }

    fn has_converged(&self) -> bool {
        self.guide.has_converged(&self.state)
    }

    fn finishing_seconds(&self) -> f64 {
        self.inner.finishing_seconds() + self.guide.finishing_seconds(&self.state)
    }

    fn finish(&self, threads: &Threads, deadline: Option<Instant>) -> Results {
        let mut state = self.state.clone();
        if !self.guide.is_curve_fit() {
            let (working, review_end) = (self.inner.filled_front(deadline), part_way(deadline));
            self.guide.review(&mut state, &working, threads, &|| has_passed(review_end));
        }
        self.guide.finish(&state, threads, deadline)
    }
}
