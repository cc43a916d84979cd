//! The nats that a system takes to write down: the engine's costs, with what is known of rate laws in particular.

use nalgebra::{DMatrix, DVector};

use super::mesh::Mesh;
use super::system::{Constants, System};
use super::terms::{self, Term};
use crate::formula::numbers::Simple;
use crate::formula::{Evaluator, Node, Op, tree};
use crate::regression::optimize::{Curvature, named_constant};
use crate::regression::select::description::Alphabet;

/// What a function, a divisor or a power that is not whole costs more in a rate. One run covers a thin curve among
/// the states, along which many functions mimic the products that most rate laws are made of.
const FUNCTION: f64 = 2.0;
/// A term that an earlier equation has too. What one variable loses, another often gains.
const SHARED_TERM: f64 = 2.1;
/// What it takes to give a fitted number's sign and size, before its digits.
const MAGNITUDE: f64 = 1.5;
/// A coefficient of one, as where one state is the rate of another.
const UNIT_COEFFICIENT: f64 = 1.5;
/// No constant is known more closely than this share, as the integration has errors of its own.
const LEAST_DOUBT: f64 = 1e-5;
/// One that is known less closely than this share is near some simple number by chance.
const MOST_DOUBT: f64 = 0.05;

/// An equation that would take a state below zero, though it was never there. Amounts cannot be negative, and so what
/// takes from one is in proportion to it.
const LEAVING: f64 = 3.0;

/// What a system costs for its states that are positive all along a path, and yet would fall if they were zero.
pub fn of_leaving(mesh: &Mesh, system: &System, path: &[f64]) -> f64 {
    let leaves = |&state: &usize| {
        let ((low, high), rate) = (mesh.ranges[state], &system[state]);
        let falls_at = |step: usize| {
            let input = |input: usize| match input.checked_sub(mesh.states) {
                Some(input) => mesh.input(input, step),
                None => {
                    if input == state {
                        0.0
                    } else {
                        path[step * mesh.states + input]
                    }
                }
            };
            Evaluator::value_at(rate, input) * mesh.spacing < -1e-4 * high
        };
        low > -0.02 * high && [0, mesh.steps() / 3, mesh.steps() - 1].into_iter().any(falls_at)
    };
    let amounts = 0..if mesh.states == mesh.variables() { mesh.states } else { 0 };
    LEAVING * amounts.filter(leaves).count() as f64
}

/// Prices the systems on one mesh.
#[derive(Debug, Clone, Copy)]
pub struct Costs(Alphabet);

/// The constants of a fitted system.
pub struct Priced {
    pub nats: f64,
    /// Those that are cheaper to give as simple numbers, with these. The cost takes them to be so.
    pub simple: Vec<(usize, f64)>,
}

impl Costs {
    pub fn on(mesh: &Mesh) -> Self {
        let dearest = |variable: usize| {
            let ((low, high), slots) =
                (mesh.ranges[variable], (variable..mesh.counts.len()).step_by(mesh.states));
            let precision: f64 = slots.map(|slot| mesh.counts[slot] / mesh.deviations[slot].powi(2)).sum();
            (precision * (high - low).powi(2)).ln_1p() / 2.0
        };
        let fitted_number = (0..mesh.variables()).map(dearest).fold(5.0, f64::max);
        Self(Alphabet { inputs: mesh.ranges.len(), fitted_number })
    }

    /// The cost of one tree but for its fitted numbers.
    pub fn tree(self, nodes: &[Node]) -> f64 {
        let is_function = |(index, node): &(usize, &Node)| {
            let last = || &nodes[tree::subtree(nodes, index - 1)];
            match node.op {
                Op::Add | Op::Sub | Op::Mul | Op::Neg | Op::Square => false,
                Op::Div => tree::has_input(last()),
                Op::Pow => {
                    !matches!(last(), [Node { op: Op::Constant, value, .. }] if value.fract() == 0.0 && *value > 0.0)
                }
                op => op.arity() > 0,
            }
        };
        self.0.structure(nodes) + FUNCTION * nodes.iter().enumerate().filter(is_function).count() as f64
    }

    /// What one more term of this shape adds to that.
    pub fn term(self, shape: &[Node]) -> f64 {
        let [first, added] =
            [&[Node::input(0)], shape].map(|shape| Term { coefficient: 1.0, shape: shape.to_vec() });
        self.tree(&terms::join(vec![first.clone(), added])) - self.tree(&terms::join(vec![first]))
    }

    /// What a term's shape costs less if another equation has it too.
    pub fn saved_by_sharing(self, shape: &[Node]) -> f64 {
        if tree::has_input(shape) { (self.term(shape) - SHARED_TERM).max(0.0) } else { 0.0 }
    }

    /// The cost of a whole system but for its fitted numbers.
    pub fn structure(self, system: &System) -> f64 {
        let (mut nats, mut earlier) = (0.0, Vec::new());
        for nodes in system {
            let terms = terms::split(nodes);
            let shared = terms.iter().filter(|term| earlier.contains(&tree::shape_hash(&term.shape)));
            nats += self.tree(nodes) - shared.map(|term| self.saved_by_sharing(&term.shape)).sum::<f64>();
            earlier.extend(terms.iter().map(|term| tree::shape_hash(&term.shape)));
        }
        nats
    }

    /// The cost of a fitted number that is so many times its standard error. A path sums up what a rate does,
    /// so its constants differ widely in how well they are known. None costs more than in a fit of a table.
    pub fn number(self, significance: f64) -> f64 {
        (MAGNITUDE + significance.ln_1p()).min(self.0.fitted_number)
    }

    pub fn constants(self, constants: &Constants, curvature: &Curvature) -> Priced {
        let mut values = DVector::from_fn(constants.count(), |slot, _| constants.node(slot).value);
        let Some(mut covariance) = curvature.covariance() else {
            return Priced { nats: constants.count() as f64 * self.0.fitted_number, simple: Vec::new() };
        };
        // A constant that others can stand in for might have had any value within its error, however small it is.
        let size = |slot: usize| values[slot].hypot(covariance[(slot, slot)].max(0.0).sqrt());
        let sharpnesses = sharpnesses(curvature.hessian()).into_iter().enumerate();
        let nats = sharpnesses.map(|(slot, sharpness)| self.number(size(slot) * sharpness)).sum();
        let mut priced = Priced { nats, simple: Vec::new() };
        let mut free: Vec<usize> =
            (0..values.len()).filter(|&slot| named_constant(constants.node(slot)).is_none()).collect();
        // Fixing one constant moves and sharpens the others.
        while let Some((gain, slot, simple)) = self.best_simple(constants, &free, &values, &covariance) {
            let along = covariance.column(slot) / covariance[(slot, slot)];
            values += &along * (simple - values[slot]);
            covariance -= &along * covariance.row(slot);
            free.retain(|&other| other != slot);
            priced.nats -= gain;
            priced.simple.push((slot, simple));
        }
        priced
    }

    /// Of the `free` constants, the one that gains most as a simple number: that gain, its slot, and the number.
    fn best_simple(
        self,
        constants: &Constants,
        free: &[usize],
        values: &DVector<f64>,
        covariance: &DMatrix<f64>,
    ) -> Option<(f64, usize, f64)> {
        let offers = |&slot: &usize| {
            let value = values[slot];
            let error = covariance[(slot, slot)].sqrt().max(LEAST_DOUBT * value.abs());
            let next = constants.nodes.get(constants.unknowns.positions[slot] + 1);
            let is_exponent = next.is_some_and(|next| next.op == Op::Pow);
            let near = Simple::near(value, 3.0 * error)
                .filter(move |simple| simple.value > 0.0 && error < MOST_DOUBT * value.abs());
            near.map(move |simple| {
                let is_unit = simple.value == 1.0 && !is_exponent;
                let cost =
                    if is_unit { UNIT_COEFFICIENT } else { self.0.simple_number(simple.value, !is_exponent) };
                let gain = self.number(value.abs() / error)
                    - cost
                    - ((value.abs() - simple.value) / error).powi(2) / 2.0;
                (gain, slot, simple.value.copysign(value))
            })
        };
        let doubtful = free.iter().filter(|&&slot| covariance[(slot, slot)] > 0.0);
        doubtful.flat_map(offers).filter(|offer| offer.0 > 0.0).max_by(|a, b| a.0.total_cmp(&b.0))
    }
}

/// How sharply each constant is fixed once the earlier ones are refitted and the later ones held: the roots of the
/// Hessian's pivots.
fn sharpnesses(hessian: &DMatrix<f64>) -> Vec<f64> {
    let mut damped = hessian.clone();
    damped.set_diagonal(&hessian.diagonal().map(|square| (square * (1.0 + 1e-13)).max(f64::MIN_POSITIVE)));
    let roots =
        damped.cholesky().map_or_else(|| hessian.diagonal().map(f64::sqrt), |factor| factor.l().diagonal());
    roots.as_slice().to_vec()
}
