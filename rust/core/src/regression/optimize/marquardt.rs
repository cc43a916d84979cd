//! Levenberg-Marquardt with bounds and variable projection, for any loss.
//!
//! The libraries want a whole Jacobian in memory and a sum of squares. This one needs only normal equations.

use nalgebra::DVector;

use super::{Curvature, Effort, Objective, Optimizer, Unknowns};
use crate::formula::Node;
use crate::regression::noise::Smoothness;

/// Damping falls by this factor after a step that gains. It rises by it after one that fails, and faster after more.
const DAMPING_FACTOR: f64 = 12.0;
const LEAST_DAMPING: f64 = 1e-7;
const MOST_DAMPING: f64 = 1e9;
const MOST_DOUBLINGS: usize = 12;
/// The mean squared error that rounding alone leaves.
const ROUNDING: f64 = 1e-33;

impl Optimizer<'_> {
    /// Measures a tree after solving for the unknowns that are `linear`.
    pub fn project(
        &mut self,
        nodes: &mut [Node],
        unknowns: &Unknowns,
        linear: &[bool],
        objective: Objective,
    ) -> Curvature {
        let before = self.measure(nodes, unknowns, objective);
        if !linear.contains(&true) || !before.loss.is_finite() {
            return before;
        }
        let step = self.bounded_step(nodes, unknowns, &before, |slot| linear[slot].then_some(0.0));
        let Some(moved) = step.map(|step| self.moved(nodes, unknowns, &step)) else { return before };
        let after = self.measure(&moved, unknowns, objective);
        if after.loss >= before.loss {
            return before;
        }
        nodes.copy_from_slice(&moved);
        after
    }

    /// Moves the numbers to a nearby minimum of the loss at the present width.
    pub fn descend(&mut self, nodes: &mut [Node], objective: Objective, effort: Effort) -> Curvature {
        let unknowns = Unknowns::of(nodes);
        let linear = if effort.projects { unknowns.linear(nodes) } else { Vec::new() };
        let rounding = if objective.loss.is_squared() { ROUNDING } else { 0.0 };
        let mut current = self.project(nodes, &unknowns, &linear, objective);
        let (mut damping, mut rise) = (0.0, DAMPING_FACTOR);
        for _ in 0..effort.passes {
            if !current.loss.is_finite() || damping > MOST_DAMPING || self.is_late() {
                break;
            }
            let held = |slot: usize| Some(if linear.get(slot) == Some(&true) { 0.0 } else { damping });
            let firmer = (f64::max(damping * rise, LEAST_DAMPING), 3.0 * rise);
            let Some(mut step) = self.bounded_step(nodes, &unknowns, &current, held) else {
                (damping, rise) = firmer;
                continue;
            };
            let promised = step.dot(&current.descent) / current.rows as f64;
            if promised <= effort.tolerance * current.loss + rounding {
                break;
            }
            let mut trial = self.moved(nodes, &unknowns, &step);
            let mut next = self.project(&mut trial, &unknowns, &linear, objective);
            if next.loss >= current.loss {
                // So near to rounding, a shorter step would fail too.
                (damping, rise) = if current.loss < 1e5 * rounding { (f64::INFINITY, rise) } else { firmer };
                continue;
            }
            // The squares that stand in for a loss with a kink curve too much, so their steps fall short.
            let falls_short = objective.loss.smoothness != Smoothness::Quadratic
                && current.loss - next.loss >= 1.2 * promised;
            for _ in 0..if falls_short { MOST_DOUBLINGS } else { 0 } {
                step *= 2.0;
                let farther = self.moved(nodes, &unknowns, &step);
                let measured = (!self.is_late()).then(|| self.measure(&farther, &unknowns, objective));
                let Some(lower) = measured.filter(|measured| measured.loss < next.loss) else { break };
                (trial, next) = (farther, lower);
            }
            nodes.copy_from_slice(&trial);
            (current, damping, rise) = (next, damping / DAMPING_FACTOR, DAMPING_FACTOR);
        }
        current
    }

    fn moved(&self, nodes: &[Node], unknowns: &Unknowns, step: &DVector<f64>) -> Vec<Node> {
        let mut moved = nodes.to_vec();
        unknowns.set(&mut moved, |slot, node| {
            let [low, high] = self.range(node);
            (node.value + step[slot]).max(low).min(high)
        });
        moved
    }

    /// The damped step, without the unknowns that it would push against their bounds.
    fn bounded_step(
        &self,
        nodes: &[Node],
        unknowns: &Unknowns,
        current: &Curvature,
        damping: impl Fn(usize) -> Option<f64>,
    ) -> Option<DVector<f64>> {
        current.step(|slot| {
            let node = &nodes[unknowns.positions[slot]];
            let [low, high] = self.range(node);
            let is_stuck = if current.descent[slot] < 0.0 { node.value <= low } else { node.value >= high };
            damping(slot).filter(|_| !is_stuck)
        })
    }
}
