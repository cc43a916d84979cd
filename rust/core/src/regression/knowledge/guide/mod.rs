//! The rounds of a search with prior knowledge. Each ends with a review, in which what the search found on the
//! working table is judged on the user's, and the next working table is chosen.

mod beginnings;
mod curve_fit;

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::time::Instant;

use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};

use super::Knowledge;
use super::descent::Descent;
use super::results::Yardstick;
use super::views::View;
use crate::evolution::{Rng, Threads, draw_samples};
use crate::formula::{Formula, Node, tree};
use crate::regression::Account;

use crate::Result;
use crate::regression::front::{Entry, Front};
use crate::regression::rows::{Data, Rows};
use crate::regression::{Member, Options, Table};

/// The most rows on which starting values are compared.
const START_ROWS: usize = 600;
/// How many starts a curve fit makes in one round.
const STARTS: usize = 32;
/// The most formulas that are remembered as judged.
const MOST_REMEMBERED: usize = 4_096;

/// What changes from round to round.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct GuideState {
    /// The user's front.
    pub front: Front,
    /// Its formulas as the user sees them.
    pub members: Vec<Member>,
    /// The formula that the working table is linearised at.
    anchor: Formula,
    pub round: u64,
    /// The working fronts of the views that are waiting for their turn.
    pub waiting: Vec<Front>,
    judged: BTreeSet<u64>,
    /// The point evaluations at which this round ends.
    pub round_end: u64,
    /// Starts of a curve fit since the last gain.
    idle_starts: usize,
}

/// Everything about the prior knowledge that stays the same through a search.
#[derive(Debug)]
pub struct Guide {
    knowledge: Knowledge,
    views: Vec<View>,
    start_rows: Rows,
    yardstick: Yardstick,
    seed: u64,
}

impl Guide {
    /// Whether anything is asked for that the plain search does not do.
    pub fn is_needed(table: &Table, options: &Options) -> bool {
        table.loss.is_some() || table.held_out.is_some() || options.has_knowledge()
    }

    /// Checks what is known against the table, and finds a first formula that keeps to it.
    pub fn new(table: Table, options: &Options) -> Result<(Self, GuideState)> {
        let knowledge = Knowledge::new(table, options)?;
        let data = &knowledge.data;
        let samples = draw_samples(data.searched_rows.len(), START_ROWS, &mut Rng::seed_from_u64(0));
        let (views, start_rows, yardstick) =
            (knowledge.views()?, data.gather(&samples), knowledge.yardstick());
        let guide = Self { knowledge, views, start_rows, yardstick, seed: options.seed };
        let front = guide.first_front()?;
        let mut state = GuideState {
            anchor: front.picked(guide.ranked_rows()).formula.clone(),
            front,
            members: Vec::new(),
            round: 0,
            waiting: vec![Front::default(); guide.views.len()],
            judged: BTreeSet::new(),
            round_end: 0,
            idle_starts: 0,
        };
        guide.show(&mut state, &mut guide.descent());
        Ok((guide, state))
    }

    fn descent(&self) -> Descent<'_> {
        self.knowledge.descent(&self.knowledge.data)
    }

    fn rng(&self, round: u64, stream: usize) -> Rng {
        Rng::seed_from_u64(self.seed ^ round.wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ (stream as u64) << 48)
    }

    /// How many rows the user's front is ranked on.
    pub fn ranked_rows(&self) -> usize {
        self.knowledge.ranked_rows()
    }

    /// The user's row behind one of the working table's.
    pub fn users_row(&self, row: u32) -> u32 {
        let row = self.knowledge.data.searched_rows[row as usize];
        self.knowledge.kept_rows.as_ref().map_or(row, |kept| kept[row as usize])
    }

    /// Which view has its turn in a round. Equal views share the first one's position.
    pub fn view_at(&self, round: u64) -> usize {
        let view = self.views.get(round as usize % self.views.len().max(1));
        self.views.iter().position(|other| Some(other) == view).unwrap_or(0)
    }

    /// Whether the working table changes with the best formula, so that a working front must be measured again.
    pub fn follows_anchor(&self) -> bool {
        self.knowledge.follows_anchor()
    }

    /// Whether there is nothing to search for but values of constants.
    pub fn is_curve_fit(&self) -> bool {
        self.views.iter().all(|view| view.columns.is_empty())
    }

    /// Whether a stored state can be of this search.
    pub fn accepts(&self, state: &GuideState) -> bool {
        let width = self.knowledge.template.width;
        state.waiting.len() == self.views.len()
            && state.front.is_whole(width)
            && state.anchor.width() <= width
            && state.members.len() == state.front.entries().len()
    }

    /// The working table of the present round, and the point evaluations that it took.
    pub fn working_data(&self, state: &GuideState) -> (Data, u64) {
        let (view, mut descent) = (self.views.get(self.view_at(state.round)), self.descent());
        (
            self.knowledge.working_data(view, state.anchor.nodes(), state.round, &mut descent),
            descent.evaluations,
        )
    }

    /// Trees over the working columns to start from: the anchor's own filling and, at first, the guesses.
    pub fn seeds(&self, state: &GuideState) -> Vec<Vec<Node>> {
        let Some(view) = self.views.get(self.view_at(state.round)) else { return Vec::new() };
        let own = self.knowledge.template.fillings(state.anchor.nodes())[view.hole];
        let guesses = self.knowledge.guesses.iter().filter(|_| state.round < 3).map(Vec::as_slice);
        guesses.chain([own]).filter_map(|nodes| view.lower(nodes)).collect()
    }

    /// Judges the working front's new formulas, and returns the point evaluations that took.
    pub fn review(
        &self,
        state: &mut GuideState,
        working: &Front,
        threads: &Threads,
        halted: &(dyn Fn() -> bool + Sync),
    ) -> u64 {
        let (knowledge, anchor) = (&self.knowledge, state.anchor.nodes());
        let Some(view) = self.views.get(self.view_at(state.round)) else { return 0 };
        if state.judged.len() > MOST_REMEMBERED {
            state.judged.clear();
        }
        let pick = working.pick(self.ranked_rows());
        let mut found: Vec<_> =
            working.entries().iter().map(|entry| view.lift(entry.formula.nodes())).enumerate().collect();
        found.sort_by_key(|(index, _)| index.abs_diff(pick));
        found.retain(|(_, filling)| {
            state.judged.insert(rough_hash(&knowledge.template.refilled(anchor, view.hole, filling)))
        });
        let restarts =
            if knowledge.template.has_form() { if state.round == 0 { STARTS } else { 4 } } else { 0 };
        let mut jobs: Vec<usize> = (0..found.len() + restarts).collect();
        let judged = threads.map(&mut jobs, |&mut job| {
            let mut descent = self.descent();
            let nodes = match found.get(job) {
                _ if job > 0 && halted() => return (None, 0),
                Some((_, filling)) => knowledge.filled(anchor, view.hole, filling),
                None => self.fresh_start(state, view, &mut descent, &mut self.rng(state.round, job + 1)),
            };
            (knowledge.judge(nodes, &mut descent), descent.evaluations)
        });
        let (mut descent, mut has_changed) = (self.descent(), false);
        for (entry, evaluations) in judged {
            descent.evaluations += evaluations;
            has_changed |= entry.is_some_and(|entry| state.front.offer(entry));
        }
        if has_changed {
            self.show(state, &mut descent);
        }
        descent.evaluations
    }

    /// Begins the next round. A template's anchor is at times another member than the pick, which may be a dead end.
    pub fn turn(&self, state: &mut GuideState) {
        state.round += 1;
        let (entries, mut rng) = (state.front.entries(), self.rng(state.round, 0));
        let roams =
            self.knowledge.template.has_form() && state.front.exact().is_none() && rng.random_ratio(1, 3);
        let chosen =
            if roams { rng.random_range(0..entries.len()) } else { state.front.pick(self.ranked_rows()) };
        state.anchor = entries[chosen].formula.clone();
    }

    /// Measures the front as the user sees it while the search runs.
    fn show(&self, state: &mut GuideState, descent: &mut Descent) {
        let (knowledge, entries) = (&self.knowledge, state.front.entries());
        knowledge.set_reported_width(entries[state.front.pick(self.ranked_rows())].formula.nodes(), descent);
        let member = |entry: &Entry| {
            let member =
                knowledge.member(entry.formula.nodes(), knowledge.data.searched(), self.yardstick, descent);
            // Only a user's loss that has begun to fail can have no value here.
            member.unwrap_or(Member {
                formula: Formula::constant(0.0),
                complexity: entry.complexity,
                loss: f64::NAN,
                rmse: f64::NAN,
                r2: f64::NAN,
            })
        };
        state.members = entries.iter().map(member).collect();
    }

    /// About how long the last review and [`Self::finish`] take.
    pub fn finishing_seconds(&self, state: &GuideState) -> f64 {
        self.knowledge.finishing_seconds(&state.front)
    }

    /// The members with their accounts, fitted and measured on all rows, and the position of the pick.
    pub fn finish(
        &self,
        state: &GuideState,
        threads: &Threads,
        deadline: Option<Instant>,
    ) -> (Vec<Member>, Vec<Account>, usize) {
        let (finished, pick) = self.knowledge.finish(&state.front, self.yardstick, threads, deadline);
        if finished.is_empty() {
            return (state.members.clone(), Vec::new(), state.front.pick(self.ranked_rows()));
        }
        let (members, accounts) = finished.into_iter().unzip();
        (members, accounts, pick)
    }
}

/// A hash of a tree's shape and of the leading digits of its parameters.
fn rough_hash(nodes: &[Node]) -> u64 {
    let mut hasher = std::hash::DefaultHasher::new();
    tree::shape_hash(nodes).hash(&mut hasher);
    nodes.iter().for_each(|node| (node.value.to_bits() >> 46).hash(&mut hasher));
    hasher.finish()
}
