//! A [`Fit`] with prior knowledge. Its own table and front are working ones, and the user sees the guide's.

use std::time::Instant;

use super::{Fit, State};
use crate::evolution::{Search, all_samples};
use crate::regression::front::{Entry, Front};
use crate::regression::knowledge::{Account, Guide, GuideState};
use crate::regression::outcome::{self, Member};
use crate::regression::polish::Polisher;
use crate::regression::rows::Data;
use crate::regression::terms::{Batch, Space, Terms};

/// A round's search gets this many times the point evaluations of the review before it, whose own are dearer.
const SEARCH_PER_REVIEW: u64 = 16;
/// It also gets this share of all that were spent before it, so that late rounds can go deep.
const GROWTH: u64 = 10;
const SHORTEST_ROUND: u64 = 1_000_000;

/// What the search needs of one working table.
pub(super) struct Workbench {
    pub data: Data,
    pub space: Space,
    pub all: Batch,
    pub quick: Batch,
}

impl Fit {
    pub(super) fn guided(&self) -> Option<(&Guide, &GuideState)> {
        self.guide.as_deref().zip(self.state.guided.as_ref())
    }

    /// The working table of a round, and the point evaluations that it took.
    pub(super) fn workbench(&self, guided: Option<&GuideState>) -> Option<(Workbench, u64)> {
        let (data, evaluations) = self.guide.as_ref()?.working_data(guided?);
        let space = Space::new(&data, self.operators, self.options.max_complexity, &self.settings);
        let all = all_samples(&Terms::new(&data, &space, &Front::default()));
        let quick = Batch::new(&data, &data.quick_samples(), true);
        Some((Workbench { data, space, all, quick }, evaluations))
    }

    /// Switches to the working table of the present round.
    pub(super) fn set_table(&mut self) -> u64 {
        let Some((bench, evaluations)) = self.workbench(self.state.guided.as_ref()) else { return 0 };
        Workbench { data: self.data, space: self.space, all: self.all, quick: self.quick } = bench;
        evaluations
    }

    /// Adds the guide's seeds to the working front, after measuring that afresh if it `is_stale`.
    pub(super) fn seed_working_front(&mut self, is_stale: bool) -> u64 {
        let Some(seeds) = self.guided().map(|(guide, guided)| guide.seeds(guided)) else { return 0 };
        let mut polisher = Polisher::new(&self.data, self.operators, u32::MAX);
        let old = if is_stale { std::mem::take(&mut self.state.front) } else { Front::default() };
        let front = &mut self.state.front;
        let constant = front.entries().is_empty().then(|| outcome::constant_tree(&self.data));
        for nodes in
            constant.into_iter().chain(old.entries().iter().map(|entry| entry.formula.nodes().to_vec()))
        {
            polisher.entry(nodes, true, front).map(|entry| front.offer(entry));
        }
        for nodes in seeds {
            // A guess's numbers may be far off, and polishing drops a tree that starts far behind the front.
            polisher.polish(&nodes, &Front::default()).map(|entry| front.offer(entry));
        }
        if front.entries().is_empty() {
            *front = old;
        }
        polisher.fitter.evaluations
    }

    /// Runs a round of a curve fit, and says whether this is one.
    pub(super) fn advance_curve_fit(&mut self, halted: &(dyn Fn() -> bool + Sync)) -> bool {
        let guide = self.guide.as_ref().filter(|guide| guide.is_curve_fit());
        let Some((guide, guided)) = guide.zip(self.state.guided.as_mut()) else { return false };
        let (starts, evaluations) = guide.try_starts(guided, &self.threads, halted);
        self.state.search.islands[0].children += starts;
        self.state.search.islands[0].evaluations += evaluations;
        self.take_stock(true);
        true
    }

    /// Ends the round if it is spent or has found a new exact formula.
    pub(super) fn review(&mut self, found_exact: bool, halted: &(dyn Fn() -> bool + Sync)) {
        let State { search, front, guided: Some(guided), .. } = &mut self.state else { return };
        let Some(guide) = self.guide.clone() else { return };
        let spent = search.evaluations();
        if spent < guided.round_end && !found_exact {
            return;
        }
        let mut cost = guide.review(guided, front, &self.threads, halted);
        // A round that was cut short goes on, as its search may yet find a simpler exact formula.
        if (spent >= guided.round_end || guide.follows_anchor()) && !halted() {
            let old = guide.view_at(guided.round);
            guide.turn(guided);
            let (round, new) = (guided.round, guide.view_at(guided.round));
            if new != old {
                guided.waiting[old] = std::mem::replace(front, std::mem::take(&mut guided.waiting[new]));
            }
            if new != old || guide.follows_anchor() {
                cost += self.set_table();
                cost += self.seed_working_front(guide.follows_anchor());
            }
            if new != old {
                self.restart_populations(round);
            }
            let length = (SEARCH_PER_REVIEW * cost).max(spent / GROWTH).max(SHORTEST_ROUND);
            self.state.guided.iter_mut().for_each(|guided| guided.round_end = spent + cost + length);
        }
        self.state.search.islands[0].evaluations += cost;
        self.take_stock(true);
    }

    /// Models over one view's columns mean nothing over another's.
    fn restart_populations(&mut self, round: u64) {
        let seed = self.options.seed.wrapping_add(round << 32);
        let mut search = Search::new(self.data.searched_rows.len(), &self.settings, seed);
        (search.islands[0].evaluations, search.islands[0].children) =
            (self.state.evaluations(), self.candidates());
        self.state.search = search;
    }

    /// The pick as the user sees it.
    pub(super) fn shown_pick(&self) -> (&Entry, Member) {
        if let Some((guide, guided)) = self.guided() {
            let pick = guided.front.pick(guide.ranked_rows());
            return (&guided.front.entries()[pick], guided.members[pick].clone());
        }
        let entry = &self.state.front.entries()[self.state.front.pick(self.data.table.rows())];
        (entry, Member::new(entry, &self.data, self.spread))
    }

    /// The user's front after a last review: members, their accounts, and the position of the pick.
    pub(super) fn guided_results(
        &self,
        deadline: Option<Instant>,
    ) -> Option<(Vec<Member>, Vec<Account>, usize)> {
        let (guide, mut guided) = self.guided().map(|(guide, guided)| (guide, guided.clone()))?;
        if !guide.is_curve_fit() {
            let halfway =
                deadline.map(|end| Instant::now() + end.saturating_duration_since(Instant::now()) / 3);
            let halted = || halfway.is_some_and(|halfway| Instant::now() >= halfway);
            guide.review(&mut guided, &self.state.front, &self.threads, &halted);
        }
        Some(guide.finish(&guided, &self.threads, deadline))
    }
}
