//! Levenberg-Marquardt with bounds and variable projection, for any loss.
//!
//! The libraries want a whole Jacobian in memory and a sum of squares. This one needs only normal equations.

use nalgebra::DVector;

use super::{Curvature, Effort, Objective, Optimizer, Order, Unknowns, norm};
use crate::formula::Node;
use crate::regression::noise::Smoothness;

/// Damping falls by this factor after a step that gains. It rises by it after one that fails, and faster after more.
const DAMPING_FACTOR: f64 = 12.0;
const LEAST_DAMPING: f64 = 1e-7;
const MOST_DAMPING: f64 = 1e9;
const MOST_DOUBLINGS: usize = 12;
/// The mean squared error that rounding alone leaves.
const ROUNDING: f64 = 1e-33;

/// Errors that square to this many times the target's size leave no digits for a step back from them.
const ASTRAY: f64 = 1e4;

/// How firmly steps are held back.
#[derive(Debug, Clone, Copy)]
pub struct Damping {
    pub value: f64,
    rise: f64,
}

impl Default for Damping {
    fn default() -> Self {
        Self { value: 0.0, rise: DAMPING_FACTOR }
    }
}

impl Damping {
    /// After a step that gains.
    pub fn relax(&mut self) {
        *self = Self { value: self.value / DAMPING_FACTOR, rise: DAMPING_FACTOR };
    }

    /// After one that fails. A problem with a weak direction may need as little as `least`.
    pub fn stiffen(&mut self, least: f64) {
        *self =
            Self { value: f64::max(self.value * self.rise, least.min(LEAST_DAMPING)), rise: 3.0 * self.rise };
    }

    pub fn is_spent(&self) -> bool {
        self.value > MOST_DAMPING
    }
}

impl Optimizer<'_> {
    /// Measures a tree after solving for the unknowns that are `linear`.
    pub fn project(
        &mut self,
        nodes: &mut [Node],
        unknowns: &Unknowns,
        linear: &[bool],
        objective: Objective,
    ) -> Curvature {
        let mut before = self.measure(nodes, unknowns, objective);
        if self.is_careful && before.loss > ASTRAY && objective.loss.is_squared() && linear.contains(&true) {
            self.set_within(nodes, unknowns, |slot, value| if linear[slot] { 0.0 } else { value });
            before = self.measure(nodes, unknowns, objective);
        }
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
        let mut damping = Damping::default();
        for _ in 0..effort.passes {
            if !current.loss.is_finite() || damping.is_spent() || self.is_late() {
                break;
            }
            let held = |slot: usize| Some(if linear.get(slot) == Some(&true) { 0.0 } else { damping.value });
            let least = current.factorisation.as_ref().map_or(LEAST_DAMPING, |factor| factor.least_damping());
            let Some(mut step) = self.bounded_step(nodes, &unknowns, &current, held) else {
                damping.stiffen(least);
                continue;
            };
            let promised = current.promise(&step);
            if promised <= effort.tolerance * current.loss + rounding {
                break;
            }
            let mut trial = self.moved(nodes, &unknowns, &step);
            let mut next = self.project(&mut trial, &unknowns, &linear, objective);
            if next.loss >= current.loss {
                // So near to rounding, a shorter step would fail too.
                if current.loss < 1e5 * rounding {
                    break;
                }
                damping.stiffen(least);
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
            current = next;
            damping.relax();
        }
        current
    }

    /// The share of the loss that one more full step promises to remove, or that is only the rounding of the numbers.
    pub fn remaining_share(&mut self, nodes: &[Node], objective: Objective) -> f64 {
        let unknowns = Unknowns::of(nodes);
        let current = self.measure(nodes, &unknowns, objective);
        let step = self.bounded_step(nodes, &unknowns, &current, |_| Some(0.0));
        let norms = current.factorisation.iter().flat_map(|factor| factor.norms());
        let rounding =
            f64::EPSILON * norm(norms.zip(&unknowns.positions).map(|(norm, &at)| norm * nodes[at].value));
        (step.map_or(0.0, |step| current.promise(&step)) + rounding * rounding / current.rows as f64)
            / current.loss
    }

    fn moved(&self, nodes: &[Node], unknowns: &Unknowns, step: &DVector<f64>) -> Vec<Node> {
        let mut moved = nodes.to_vec();
        self.set_within(&mut moved, unknowns, |slot, value| value + step[slot]);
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
        let held = |slot: usize| {
            let node = &nodes[unknowns.positions[slot]];
            let [low, high] = self.range(node);
            let is_stuck = if current.descent[slot] < 0.0 { node.value <= low } else { node.value >= high };
            damping(slot).filter(|_| !is_stuck)
        };
        let Some(factorisation) = &current.factorisation else { return current.step(held) };
        let value = |slot: usize| nodes[unknowns.positions[slot]].value;
        let order = |[lower, upper]: [usize; 2]| Order { lower, upper, gap: value(upper) - value(lower) };
        let orders: Vec<Order> = self.ordered(nodes, unknowns).into_iter().map(order).collect();
        factorisation.step(held, &orders).map(DVector::from)
    }
}
