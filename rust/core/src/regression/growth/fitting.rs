//! Fitting and scoring on the grower's rows.

use super::trees::oddness;
use super::{Grower, Proposal, Step};
use crate::formula::{Node, Op, tree};
use crate::regression::noise::SQUARED;
use crate::regression::optimize::{Curvature, Effort, Objective, Unknowns};
use crate::regression::search::MAX_COLUMNS;

/// Enough to tell which proposal is best, and then to settle that one.
pub const GLANCE: Effort = Effort { passes: 4, tolerance: 1e-2, ..Effort::FROM_AFAR };
const SETTLE: Effort = Effort { passes: 16, tolerance: 1e-3, ..Effort::FROM_AFAR };
/// The proposals that one step fits.
const MOST_FITS: usize = 7;

/// A tree at its optimum on the grower's rows.
pub struct Grown {
    pub nodes: Vec<Node>,
    pub curvature: Curvature,
    /// The logarithm of its squared error, and the price of its complexity.
    pub score: f64,
}

impl Grower<'_> {
    /// The mean squared error under which all formulas are alike.
    pub(super) fn floor(&self) -> f64 {
        self.task.data.precision.relative.max(1e-11).powi(2) * 1e-2
    }

    pub(super) fn allows(&self, nodes: &[Node]) -> bool {
        let prior = &self.task.prior;
        let is_allowed = |op| prior.operators.has(op) || matches!(op, Op::Square | Op::Add | Op::Sub);
        nodes.iter().all(|node| is_allowed(node.op) && node.value.is_finite()) && prior.rules.allows(nodes)
    }

    fn score(&self, squares: f64, unknowns: usize, complexity: u32) -> f64 {
        let free = self.rows.count() as f64 - unknowns as f64;
        if free < 2.0 {
            f64::INFINITY
        } else {
            (squares.max(0.0) / free + self.floor()).ln() + self.plan.price * f64::from(complexity)
        }
    }

    pub(super) fn fitted(&mut self, mut nodes: Vec<Node>, effort: Effort) -> Grown {
        let before = self.optimizer.evaluations;
        let curvature = self.optimizer.descend(&mut nodes, Objective::squares(&self.rows), effort);
        let (passes, count) = ((self.optimizer.evaluations - before) as f64, tree::parameter_count(&nodes));
        self.work +=
            passes * (nodes.len() + count * count / 8) as f64 / 8.0 * (1.0 + 64.0 / self.rows.count() as f64);
        let score = self.score(
            curvature.loss * curvature.rows as f64,
            count,
            tree::complexity(&nodes) + oddness(&nodes),
        );
        Grown { nodes, curvature, score }
    }

    /// Loads the solver with a tree's residual and slopes, so that a column's gain allows for refitting all numbers.
    pub(super) fn linearise(&mut self, nodes: &[Node]) -> bool {
        let (count, stride) = (tree::parameter_count(nodes), self.rows.inputs.stride());
        let (total, matrix) = self.optimizer.linearise(nodes, count, SQUARED, &self.rows);
        self.solver.begin(&matrix[..stride]);
        self.solver.error = total;
        for slopes in matrix.chunks(stride).skip(1).take(MAX_COLUMNS - 3) {
            self.solver.next_column().copy_from_slice(slopes);
            self.solver.add_next();
        }
        total.is_finite()
    }

    /// The weight that the solver's next column would get, and the score that it promises for a part of this
    /// complexity, apart from the price of what is there already.
    #[inline]
    pub(super) fn try_column(&mut self, complexity: u32) -> Option<(f64, f64)> {
        self.tried += 1;
        self.work += (self.rows.count() * (6 + self.solver.count())) as f64 / 80.0 + 10.0;
        let trial = self.solver.try_next().filter(|trial| trial.novelty > 0.0)?;
        let left = (self.solver.error - trial.gain()).max(1e-12 * self.solver.error);
        Some((trial.weight, left.ln() + self.plan.price * f64::from(complexity)))
    }

    /// Fits the most promising, and then the best of those in full.
    pub(super) fn best_of(
        &mut self,
        mut proposals: Vec<Proposal>,
        halted: &dyn Fn() -> bool,
    ) -> Option<(Grown, Step)> {
        proposals.sort_by(|a, b| a.promise.total_cmp(&b.promise));
        proposals.truncate(MOST_FITS);
        let glanced = proposals
            .into_iter()
            .take_while(|_| !halted())
            .map(|proposal| (self.fitted(proposal.nodes, GLANCE), proposal.step));
        let (best, step) =
            glanced.min_by(|a, b| a.0.score.total_cmp(&b.0.score)).filter(|best| best.0.score.is_finite())?;
        let settled = self.fitted(best.nodes, SETTLE);
        let collected = self.fitted(self.task.algebra().collect(&settled.nodes), GLANCE);
        Some((
            if collected.curvature.loss < 1.01 * settled.curvature.loss + self.floor() {
                collected
            } else {
                settled
            },
            step,
        ))
    }

    /// Sets numbers to zero or one, and exponents to the nearest half, while that lowers the score.
    pub(super) fn pruned(&mut self, mut grown: Grown) -> Grown {
        'pruned: while let Some(covariance) = grown.curvature.covariance() {
            let squares = (grown.curvature.loss + self.floor()) * grown.curvature.rows as f64;
            let simpler = |(slot, position): (usize, usize)| {
                let (value, is_power) = (
                    grown.nodes[position].value,
                    grown.nodes.get(position + 1).is_some_and(|next| next.op == Op::Pow),
                );
                let is_near_one = (value.abs() - 1.0).abs() < 0.1;
                let simple = if is_power || is_near_one { (2.0 * value).round() / 2.0 } else { 0.0 };
                ((value - simple).powi(2) / covariance[(slot, slot)] / squares, position, simple, slot)
            };
            let mut trials: Vec<_> =
                Unknowns::of(&grown.nodes).positions.into_iter().enumerate().map(simpler).collect();
            trials.retain(|(rise, ..)| *rise < 8.0 * self.plan.price);
            trials.sort_by(|a, b| a.0.total_cmp(&b.0));
            for (_, position, simple, _) in trials.into_iter().take(2) {
                let mut nodes = grown.nodes.clone();
                nodes[position] = Node::constant(simple);
                let trial = self.fitted(self.task.algebra().collect(&nodes), GLANCE);
                if trial.score < grown.score
                    && tree::parameter_count(&trial.nodes) < tree::parameter_count(&grown.nodes)
                {
                    grown = trial;
                    continue 'pruned;
                }
            }
            break;
        }
        grown
    }
}
