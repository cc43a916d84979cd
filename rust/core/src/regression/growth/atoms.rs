//! Products of a few plain functions of the inputs, and the search among them for the best one to add.

use super::Grower;
use super::trees::fixed;
use crate::formula::{Node, Op, tree};
use crate::simd::{Buffer, vectors};

/// A function of an input without a fitted scale is offered only if the input stays under this size.
const MODERATE: f64 = 60.0;
/// So many of the best products of one length are extended by another factor.
const BEAM: usize = 4;
const MOST_FACTORS: usize = 5;

/// A tree without numbers to fit, and its values.
pub struct Factor {
    pub nodes: Vec<Node>,
    /// Whether a product divides by it.
    divides: bool,
    pub values: Buffer<f64>,
}

/// A product of factors, with the weight that it would get and the score that it promises.
#[derive(Clone)]
pub struct Product {
    factors: Vec<usize>,
    pub weight: f64,
    pub promise: f64,
}

pub struct Atoms {
    /// The inputs come first, then their reciprocals.
    pub factors: Vec<Factor>,
    pub inputs: usize,
    pub plain: usize,
    prefix: Buffer<f64>,
}

impl Atoms {
    pub fn new(grower: &mut Grower) -> Self {
        let has_functions = grower.plan.has_functions;
        let (table, inputs) = (&grower.task.data.table, grower.plan.inputs.clone());
        let mut atoms = Self { factors: Vec::new(), inputs: 0, plain: 0, prefix: Buffer::default() };
        inputs.iter().for_each(|&input| atoms.push(grower, vec![Node::input(input)], false));
        atoms.inputs = atoms.factors.len();
        inputs.iter().for_each(|&input| atoms.push(grower, vec![Node::input(input)], true));
        atoms.plain = atoms.factors.len();
        for input in inputs {
            let (x, is_moderate) =
                (Node::input(input), table.lowest[input].abs().max(table.highest[input].abs()) < MODERATE);
            let signed = if table.highest[input] <= 0.0 { vec![x, Op::Neg.into()] } else { vec![x] };
            for (op, divides) in [(Op::Sqrt, false), (Op::Sqrt, true), (Op::Log, false)] {
                atoms.push(grower, [&signed[..], &[op.into()]].concat(), divides);
            }
            let unscaled = [(Op::Sin, false), (Op::Cos, false), (Op::Exp, false), (Op::Exp, true)];
            for (op, divides) in
                unscaled.into_iter().filter(|_| is_moderate && has_functions).chain([(Op::Square, false)])
            {
                atoms.push(grower, vec![x, op.into()], divides);
            }
        }
        atoms
    }

    /// Adds a factor, if it is allowed and finite.
    fn push(&mut self, grower: &mut Grower, nodes: Vec<Node>, divides: bool) {
        if grower.allows(&nodes) && (!divides || grower.task.prior.operators.has(Op::Div)) {
            let values = grower.optimizer.values(&fixed(&nodes), &grower.rows.inputs);
            let values =
                Buffer::padded_from(values.iter().map(|&value| if divides { 1.0 / value } else { value }));
            grower.work += values.len() as f64;
            if values.iter().all(|value| value.is_finite()) {
                self.factors.push(Factor { nodes, divides, values });
            }
        }
    }

    /// The tree of a product of factors.
    pub fn tree(&self, factors: &[usize]) -> Vec<Node> {
        let mut nodes = Vec::new();
        for above in [true, false] {
            for factor in
                factors.iter().map(|&index| &self.factors[index]).filter(|factor| factor.divides != above)
            {
                nodes.extend((nodes.is_empty() && !above).then_some(Node::constant(1.0)));
                let joint = (!nodes.is_empty()).then_some(Node::from(if above { Op::Mul } else { Op::Div }));
                nodes.extend(factor.nodes.iter().copied().chain(joint));
            }
        }
        nodes
    }

    pub fn tree_of(&self, product: &Product) -> Vec<Node> {
        self.tree(&product.factors)
    }

    /// The products that would gain most in the grower's solver once multiplied by `scales`, the best first.
    /// All short ones are tried, since a product of inputs about zero owes nothing to either alone.
    pub fn best(&mut self, grower: &mut Grower, scales: &[f64]) -> Vec<Product> {
        let (count, mut best) = (self.factors.len(), Vec::new());
        self.extend(grower, scales, &[], 0..count, &mut best);
        for first in 0..self.plain {
            self.extend(grower, scales, &[first], first..count, &mut best);
        }
        let inputs = self.inputs;
        for (first, second) in
            (0..inputs).flat_map(|first| (first + 1..inputs).map(move |second| (first, second)))
        {
            self.extend(grower, scales, &[first, second], second + 1..self.plain, &mut best);
        }
        for length in 2..MOST_FACTORS {
            let beam: Vec<Product> =
                best.iter().filter(|product| product.factors.len() == length).take(BEAM).cloned().collect();
            for product in beam {
                self.extend(
                    grower,
                    scales,
                    &product.factors,
                    0..if length == 2 { count } else { self.plain },
                    &mut best,
                );
            }
        }
        best
    }

    /// Tries some factors times each of `next`, and keeps the best in order.
    fn extend(
        &mut self,
        grower: &mut Grower,
        scales: &[f64],
        factors: &[usize],
        next: std::ops::Range<usize>,
        best: &mut Vec<Product>,
    ) {
        const KEPT: usize = 16;
        self.prefix.set_len(scales.len());
        self.prefix.copy_from_slice(scales);
        factors
            .iter()
            .for_each(|&factor| vectors::scale_rows(&mut self.prefix, &self.factors[factor].values));
        let cost = |factor: &usize| {
            1 + tree::complexity(&self.factors[*factor].nodes) + u32::from(*factor >= self.plain)
        };
        let shared = 3 + factors.iter().map(cost).sum::<u32>();
        for last in next {
            let column = grower.solver.next_column();
            column.copy_from_slice(&self.factors[last].values);
            vectors::scale_rows(column, &self.prefix);
            let Some((weight, promise)) = grower.try_column(shared + cost(&last)) else { continue };
            let place = best.partition_point(|other| other.promise < promise - 1e-9);
            if place < KEPT && best.get(place).is_none_or(|other| other.promise > promise + 1e-9) {
                best.insert(place, Product { factors: [factors, &[last]].concat(), weight, promise });
                best.truncate(KEPT);
            }
        }
    }
}
