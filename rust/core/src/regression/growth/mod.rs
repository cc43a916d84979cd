//! Long formulas, grown a part at a time from what a shorter one leaves unexplained.
//!
//! Evolution finds a part only if a random tree starts near it, which is rare for a second peak or a sum under a
//! root. Here every way to add one part is tried against the residual for a few dot products (matching pursuit), and
//! the likeliest are fitted with all constants free.

mod atoms;
mod fitting;
mod frames;
mod plan;
mod shapes;
mod sites;
mod trees;
mod waves;

use rand::RngExt;

use self::atoms::Atoms;
use self::fitting::{GLANCE, Grown};
use self::plan::Plan;
use self::trees::{oddness, plus, terms};
use super::data::Rows;
use super::data::statistics::quantile;
use super::optimize::Optimizer;
use super::search::{LeastSquares, Weights};
use super::select::{Entry, Front, Polisher};
use super::task::Task;
use crate::evolution::{Rng, draw_samples};
use crate::formula::{Node, Op, tree};

/// A run adds so many parts, and then as many again for as long as the front takes what it has.
const PARTS_AT_A_TIME: usize = 3;
const MOST_LOOSENINGS: usize = 4;
/// A formula on its way may be over the limit on complexity by this much, as simplifying will shorten it.
const SLACK: u32 = 30;
/// A unit of growth's work takes about as long as this many of the search's point evaluations.
const EVALUATIONS_PER_WORK: f64 = 0.4;
/// So many of a run's last formulas are offered to the front.
const POLISHED: usize = 2;

/// A tree worth fitting, with the score that a linear step promises it.
struct Proposal {
    nodes: Vec<Node>,
    promise: f64,
    step: Step,
}

/// The ways to grow.
#[derive(Clone, Copy, PartialEq)]
enum Step {
    /// A peak, a wave or the like, with constants inside.
    Part,
    /// A product of inputs, in any sum.
    Insertion,
    /// One more number to fit.
    Loosening,
}

/// One run of growth from one start.
pub struct Grower<'a> {
    task: &'a Task,
    plan: Plan,
    rows: Rows,
    rng: Rng,
    optimizer: Optimizer<'a>,
    /// The present formula's residual and its slopes, against which new columns are tried.
    solver: LeastSquares,
    /// The work so far, in rows of a small tree, and the trees tried.
    work: f64,
    tried: u64,
}

/// What a run found, and what it spent.
pub struct Growth {
    pub entries: Vec<Entry>,
    pub evaluations: u64,
    pub candidates: u64,
}

/// Grows a formula from one of the front's, and polishes it.
pub fn grow(
    task: &Task,
    front: &Front,
    weights: &Weights,
    run: u64,
    mut rng: Rng,
    halted: &dyn Fn() -> bool,
) -> Growth {
    let (data, plan) = (&task.data, Plan::new(task, front, run, &mut rng));
    let samples = draw_samples(data.searched_rows.len(), plan.rows, &mut rng);
    let rows = weights.apply(plan.weighting, data, &data.gather(&samples), &samples);
    let (optimizer, solver, work) = (task.optimizer(), LeastSquares::default(), 20.0 * rows.count() as f64);
    let mut grower = Grower { task, plan, rows, rng, optimizer, solver, work, tried: 0 };
    let (mut polisher, mut front, mut entries) = (Polisher::new(task), front.clone(), Vec::new());
    let mut offer = |nodes: &[Node]| {
        let known = entries.len();
        entries.extend((!halted()).then(|| polisher.offer(nodes, &mut front)).into_iter().flatten());
        entries.len() > known
    };
    if let Some(start) = grower.begin().filter(|_| !grower.plan.inputs.is_empty()) {
        grower.run(start, &mut offer, halted);
    }
    let evaluations = (EVALUATIONS_PER_WORK * grower.work) as u64 + polisher.optimizer.evaluations;
    Growth { entries, evaluations, candidates: grower.tried }
}

impl Grower<'_> {
    /// Grows to a local optimum. `offer` is given the last formulas on the way, and says whether the front took one.
    fn run(&mut self, mut current: Grown, offer: &mut dyn FnMut(&[Node]) -> bool, halted: &dyn Fn() -> bool) {
        let (mut atoms, mut unoffered) = (Atoms::new(self), vec![current.nodes.clone()]);
        let (mut left, mut is_first) = ([PARTS_AT_A_TIME, self.plan.insertions, MOST_LOOSENINGS], true);
        while !halted() && current.curvature.loss > self.floor() {
            let mut proposals = if left[Step::Part as usize] > 0 {
                self.parts(&current.nodes, &mut atoms, is_first)
            } else {
                Vec::new()
            };
            let is_forced = is_first && self.plan.forces_part && !proposals.is_empty();
            if !is_forced && self.linearise(&current.nodes) {
                proposals.extend(
                    (left[Step::Loosening as usize] > 0)
                        .then(|| self.loosenings(&current.nodes))
                        .into_iter()
                        .flatten(),
                );
                proposals.extend(
                    (left[Step::Insertion as usize] > 0)
                        .then(|| self.insertions(&current.nodes, &mut atoms))
                        .into_iter()
                        .flatten(),
                );
            }
            let limit = self.task.prior.max_complexity + SLACK;
            proposals.retain(|proposal| {
                self.allows(&proposal.nodes) && tree::complexity(&proposal.nodes) <= limit
            });
            let is_gain = |(next, _): &(Grown, Step)| is_forced || next.score < current.score - 0.01;
            let Some((next, step)) = self.best_of(proposals, halted).filter(is_gain) else { break };
            (current, is_first) = (if next.score > current.score { next } else { self.pruned(next) }, false);
            left[step as usize] -= 1;
            unoffered.push(current.nodes.clone());
            if step == Step::Part
                && left[step as usize] == 0
                && (offer(&std::mem::take(&mut unoffered).pop().unwrap_or_default()) || self.plan.is_stubborn)
            {
                left[step as usize] = PARTS_AT_A_TIME;
            }
        }
        unoffered.iter().rev().take(POLISHED).for_each(|nodes| _ = offer(nodes));
    }

    /// Some of the start's terms, each with a weight of its own, and an offset. The others may only be imitating
    /// what is still to be found.
    fn begin(&mut self) -> Option<Grown> {
        let (algebra, Plan { start, dropping, .. }) = (self.task.algebra(), &self.plan);
        let opened = if self.rng.random_ratio(3, 4) { algebra.expand(start) } else { start.clone() };
        let mut nodes = vec![Node::parameter(0.0)];
        for term in terms(&opened).into_iter().filter(|term| tree::has_input(term)) {
            let is_plain =
                tree::parameter_count(term) <= usize::from(term[0].op == Op::Parameter) && term.len() <= 12;
            let chance = if oddness(term) > 4 {
                dropping.max(0.7)
            } else if is_plain {
                0.15 * dropping
            } else {
                *dropping
            };
            if !self.rng.random_bool(chance) {
                nodes = plus(&nodes, 1.0, term);
            }
        }
        let mut grown = self.fitted(nodes, GLANCE);
        let given = self.rows.clone();
        for _ in 0..if self.plan.is_relative { 6 } else { 0 } {
            let sizes: Vec<f64> =
                given.errors(self.optimizer.values(&grown.nodes, &given.inputs)).map(f64::abs).collect();
            let usual = quantile(&sizes, 0.4).max(1e-12);
            self.rows = given.scaled(sizes.iter().map(|size| usual / size.hypot(usual)));
            grown = self.fitted(grown.nodes, GLANCE);
        }
        let grown = self.fitted(algebra.collect(&grown.nodes), GLANCE);
        grown.score.is_finite().then(|| self.pruned(grown))
    }
}
