//! The rounds of a search with prior knowledge. Each ends with a review, in which what the search found on the
//! working table is judged on the user's, and the next working table is chosen.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::time::Instant;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};

use super::account::Account;
use super::descent::Descent;
use super::results::Yardstick;
use super::views::View;
use super::{Knowledge, starts};
use crate::evolution::{Rng, Threads, draw_samples};
use crate::formula::{Formula, Node, Op, tree};
use crate::regression::constants::{Effort, Landscape, Unknowns};
use crate::regression::front::{Entry, Front};
use crate::regression::rows::{Data, Rows};
use crate::regression::{Member, Options, Table};
use crate::{Error, Result};

/// The most rows on which starting values are compared.
const START_ROWS: usize = 600;
/// How many starts a curve fit makes in one round.
const STARTS: usize = 32;
/// A curve fit ends after this many starts without gain for each pair of constants that enter nonlinearly.
const PATIENCE: usize = 40;
const MOST_PATIENCE: usize = 1_200;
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

    /// The guesses, and the simplest formulas of the right form: with a number in each hole or, where the rules
    /// forbid that, with columns.
    fn first_front(&self) -> Result<Front> {
        let (knowledge, mut descent, mut rng) = (&self.knowledge, self.descent(), self.rng(0, 0));
        let (template, mut front) = (&knowledge.template, Front::default());
        let mean = knowledge.data.mean();
        let is_plain = !template.has_form() && !knowledge.loss.is_odds;
        let mut is_finite = false;
        for attempt in 0..200_usize {
            let mut nodes = template.skeleton.clone();
            for view in &self.views[..template.holes.len()] {
                let rules = knowledge.working_rules(view);
                let mut filling = vec![Node::parameter(if is_plain { mean } else { 1.0 })];
                if attempt % 2 == 1 && !view.columns.is_empty() {
                    filling = vec![Node::input(rng.random_range(0..view.columns.len()))];
                    let missing: Vec<usize> = rules.missing(&filling).collect();
                    filling
                        .extend(missing.into_iter().flat_map(|column| [Node::input(column), Op::Mul.into()]));
                }
                rules.complete(&mut filling);
                nodes = template.refilled(&nodes, view.hole, &view.lift(&filling));
            }
            if template.has_form() {
                descent.width = 0.1 * knowledge.data.size;
                nodes = starts::restart(&nodes, false, &mut descent, &self.start_rows, &mut rng).0;
            }
            // Before simplifying, which would fix a start that happens to be a simple number.
            knowledge.refine(&mut nodes, &mut descent);
            for hole in 0..template.holes.len() {
                nodes = knowledge.filled(&nodes, hole, template.fillings(&nodes)[hole]);
            }
            descent.width = knowledge.data.size;
            if !descent.loss(&nodes, &knowledge.data).is_finite() {
                continue;
            }
            is_finite = true;
            if let Some(entry) = knowledge.judge(nodes.clone(), &mut descent) {
                front.offer(entry);
                let guesses = knowledge.guesses.iter().map(|guess| template.refilled(&nodes, 0, guess));
                for entry in guesses.filter_map(|nodes| knowledge.judge(nodes, &mut descent)) {
                    front.offer(entry);
                }
                return Ok(front);
            }
        }
        Err(Error::Option(if is_finite {
            "no formula keeps to the operators, max_complexity, structure, units and template together".into()
        } else {
            "no values of the constants were found for which the formula and its loss are finite on every row"
                .into()
        }))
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

    /// New values for the template's constants, beside a filling from the front or a very simple one. The search
    /// alone would keep to whatever the anchor's constants have left for the hole to explain.
    fn fresh_start(
        &self,
        state: &GuideState,
        view: &View,
        descent: &mut Descent,
        rng: &mut Rng,
    ) -> Vec<Node> {
        let (knowledge, anchor) = (&self.knowledge, state.anchor.nodes());
        descent.width = descent.huber_threshold(anchor, &self.start_rows);
        let member = state.front.entries().choose(rng).filter(|_| rng.random() || view.columns.is_empty());
        if let Some(entry) = member {
            return starts::restart(
                entry.formula.nodes(),
                rng.random_ratio(3, 4),
                descent,
                &self.start_rows,
                rng,
            )
            .0;
        }
        let mut filling = vec![Node::parameter(1.0), Node::input(rng.random_range(0..view.columns.len()))];
        let functions: Vec<Op> =
            knowledge.operators.iter().filter(|op| op.arity() == 1 && op.cost() < 3).collect();
        filling.extend(functions.choose(rng).filter(|_| rng.random_ratio(2, 3)).map(|&op| Node::from(op)));
        filling.push(if rng.random_ratio(3, 4) { Op::Mul } else { Op::Div }.into());
        filling.extend(
            rng.random_ratio(1, 3).then_some([Node::parameter(1.0), Op::Add.into()]).into_iter().flatten(),
        );
        let nodes = knowledge.template.refilled(anchor, view.hole, &view.lift(&filling));
        let nodes = starts::restart(&nodes, false, descent, &self.start_rows, rng).0;
        knowledge.filled(&nodes, view.hole, knowledge.template.fillings(&nodes)[view.hole])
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

    /// One round of a curve fit. Returns the starts that it made and the point evaluations that they took.
    pub fn try_starts(
        &self,
        state: &mut GuideState,
        threads: &Threads,
        halted: &(dyn Fn() -> bool + Sync),
    ) -> (u64, u64) {
        let (best, rows, mut descent) = (state.anchor.nodes(), &self.start_rows, self.descent());
        descent.width = descent.huber_threshold(best, rows);
        let mut fitted = best.to_vec();
        let bar = descent.descend(&mut fitted, &[], rows, Effort::SEARCH).loss;
        let mut jobs: Vec<usize> = (0..STARTS.min(self.patience(state))).collect();
        let mut tried = threads.map(&mut jobs, |&mut job| {
            let mut own = self.descent();
            own.width = descent.width;
            let rng = &mut self.rng(state.round, job + 1);
            let found = (!halted()).then(|| starts::restart(&fitted, job % 2 == 1, &mut own, rows, rng));
            (found.unwrap_or((Vec::new(), f64::INFINITY)), own.evaluations)
        });
        descent.evaluations += tried.iter().map(|(_, evaluations)| evaluations).sum::<u64>();
        // The first of the starts that reach the same minimum wins, so that rounding does not choose among them.
        let lowest = tried.iter().map(|((_, loss), _)| *loss).fold(bar, f64::min);
        tried.retain(|((_, loss), _)| *loss <= lowest * (1.0 + 1e-6) && *loss < bar * (1.0 - 1e-5));
        (state.round, state.idle_starts) = (state.round + 1, state.idle_starts + jobs.len());
        let mut standing =
            |nodes: &[Node]| self.knowledge.standing(nodes, &self.knowledge.data, &mut descent);
        let judge = |nodes: &Vec<Node>| self.knowledge.judge(nodes.clone(), &mut self.descent());
        if let Some(entry) = tried.first().and_then(|((nodes, _), _)| judge(nodes))
            && standing(entry.formula.nodes()) < standing(best) * (1.0 - 1e-5)
        {
            let is_news = !state.front.entries()[0].is_exact;
            state.idle_starts = if is_news { 0 } else { state.idle_starts };
            (state.anchor, state.front) = (entry.formula.clone(), Front::default());
            state.front.offer(entry);
            self.show(state, &mut descent);
        }
        (jobs.len() as u64, descent.evaluations)
    }

    fn patience(&self, state: &GuideState) -> usize {
        let nodes = state.anchor.nodes();
        let linear = starts::linear_unknowns(nodes, &Unknowns::of(nodes));
        (PATIENCE * linear.iter().filter(|&&is_linear| !is_linear).count().pow(2)).clamp(1, MOST_PATIENCE)
    }

    /// Whether a curve fit has stopped gaining.
    pub fn has_converged(&self, state: &GuideState) -> bool {
        self.is_curve_fit() && state.idle_starts >= self.patience(state)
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
        self.knowledge.finishing_seconds(state.front.entries().len())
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
