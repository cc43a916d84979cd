//! Levenberg-Marquardt with bounds and variable projection, for any loss.
//!
//! The libraries want a whole Jacobian in memory and a sum of squares. This one needs only normal equations.

use nalgebra::DVector;

use super::{Curvature, Unknowns};
use crate::formula::Node;
use crate::regression::rows::Source;

/// Damping rises by this factor after a step that fails, and falls by it after one that gains.
const DAMPING_FACTOR: f64 = 30.0;
const LEAST_DAMPING: f64 = 1e-7;
const MOST_DAMPING: f64 = 1e9;
const MOST_DOUBLINGS: usize = 12;

/// When a fit stops.
#[derive(Debug, Clone, Copy)]
pub struct Effort {
    /// The most passes over the rows after the first.
    pub passes: usize,
    /// The share of the loss that a step must promise to remove.
    pub tolerance: f64,
}

impl Effort {
    /// Only measures.
    pub const NONE: Self = Self { passes: 0, tolerance: 0.0 };
    /// Enough to compare formulas.
    pub const SEARCH: Self = Self { passes: 12, tolerance: 1e-5 };
    /// For the constants that the user gets.
    pub const FINAL: Self = Self { passes: 60, tolerance: 1e-13 };
}

/// A loss to be lowered by moving a tree's numbers.
pub trait Landscape: Sized {
    /// The numbers to move.
    fn unknowns(nodes: &[Node]) -> Unknowns;

    /// The loss, and its curvature in `unknowns`, which are all of the tree's or none.
    fn measure(&mut self, nodes: &[Node], unknowns: &Unknowns, source: &dyn Source) -> Curvature;

    /// The lowest and highest value that a parameter may have.
    fn range(&self, _parameter: &Node) -> [f64; 2] {
        [f64::MIN, f64::MAX]
    }

    /// Whether the loss is a sum of squares.
    fn is_quadratic(&self) -> bool {
        true
    }

    /// The loss that the rounding of the errors alone leaves.
    fn rounding(&self) -> f64 {
        0.0
    }

    /// Whether it is time to stop.
    fn is_late(&self) -> bool {
        false
    }

    /// The loss alone.
    fn loss(&mut self, nodes: &[Node], source: &dyn Source) -> f64 {
        self.measure(nodes, &Unknowns::default(), source).loss
    }

    /// Measures a tree after solving for the unknowns that are `linear`.
    fn project(
        &mut self,
        nodes: &mut [Node],
        unknowns: &Unknowns,
        linear: &[bool],
        source: &dyn Source,
    ) -> Curvature {
        let before = self.measure(nodes, unknowns, source);
        if !linear.contains(&true) || !before.loss.is_finite() {
            return before;
        }
        let step = bounded_step(self, nodes, unknowns, &before, |slot| linear[slot].then_some(0.0));
        let Some(moved) = step.map(|step| moved(self, nodes, unknowns, &step)) else { return before };
        let after = self.measure(&moved, unknowns, source);
        if after.loss >= before.loss {
            return before;
        }
        nodes.copy_from_slice(&moved);
        after
    }

    /// Moves the numbers to a nearby minimum. Unknowns marked in `linear`, which may be empty, are solved for
    /// after each step: that is variable projection, which follows curved valleys in far fewer steps.
    fn descend(
        &mut self,
        nodes: &mut [Node],
        linear: &[bool],
        source: &dyn Source,
        effort: Effort,
    ) -> Curvature {
        let (unknowns, mut damping) = (Self::unknowns(nodes), 0.0);
        let mut current = self.project(nodes, &unknowns, linear, source);
        for _ in 0..effort.passes {
            if !current.loss.is_finite() || damping > MOST_DAMPING || self.is_late() {
                break;
            }
            let held = |slot: usize| Some(if linear.get(slot) == Some(&true) { 0.0 } else { damping });
            let firmer = f64::max(damping * DAMPING_FACTOR, LEAST_DAMPING);
            let Some(mut step) = bounded_step(self, nodes, &unknowns, &current, held) else {
                damping = firmer;
                continue;
            };
            let promised = step.dot(&current.force) / current.rows as f64;
            if promised <= effort.tolerance * current.loss + self.rounding() {
                break;
            }
            let mut trial = moved(self, nodes, &unknowns, &step);
            let mut next = self.project(&mut trial, &unknowns, linear, source);
            if next.loss >= current.loss {
                // So near to rounding, a shorter step would fail too.
                damping = if current.loss < 1e5 * self.rounding() { f64::INFINITY } else { firmer };
                continue;
            }
            // The squares that stand in for a loss with a kink are too stiff, so their steps fall short.
            let falls_short = !self.is_quadratic() && current.loss - next.loss >= 1.2 * promised;
            for _ in 0..if falls_short { MOST_DOUBLINGS } else { 0 } {
                step *= 2.0;
                let farther = moved(self, nodes, &unknowns, &step);
                let measured = (!self.is_late()).then(|| self.measure(&farther, &unknowns, source));
                let Some(lower) = measured.filter(|measured| measured.loss < next.loss) else { break };
                (trial, next) = (farther, lower);
            }
            nodes.copy_from_slice(&trial);
            (current, damping) = (next, damping / DAMPING_FACTOR);
        }
        current
    }
}

fn moved(landscape: &impl Landscape, nodes: &[Node], unknowns: &Unknowns, step: &DVector<f64>) -> Vec<Node> {
    let mut moved = nodes.to_vec();
    unknowns.set(&mut moved, |slot, node| {
        let [low, high] = landscape.range(node);
        (node.value + step[slot]).max(low).min(high)
    });
    moved
}

/// The damped step, without the unknowns that it would push against their bounds.
fn bounded_step(
    landscape: &impl Landscape,
    nodes: &[Node],
    unknowns: &Unknowns,
    current: &Curvature,
    damping: impl Fn(usize) -> Option<f64>,
) -> Option<DVector<f64>> {
    current.step(|slot| {
        let node = &nodes[unknowns.positions[slot]];
        let [low, high] = landscape.range(node);
        let is_stuck = if current.force[slot] < 0.0 { node.value <= low } else { node.value >= high };
        damping(slot).filter(|_| !is_stuck)
    })
}
