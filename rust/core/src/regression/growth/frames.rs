//! The residual as one over a sum, the root of a sum, or its logarithm.

use rand::RngExt;

use super::atoms::Atoms;
use super::trees::{fixed, plus, with_offset};
use super::{Grower, Proposal, Step};
use crate::formula::{Node, Op};
use crate::regression::data::statistics::quantile;
use crate::simd::{Buffer, vectors};

const MOST_INNER_TERMS: usize = 5;

impl Grower<'_> {
    /// The residual as `op` of a sum. Undoing `op` makes that sum linear, so its terms are chosen one by one.
    pub(super) fn frames(&mut self, nodes: &[Node], op: Op, atoms: &mut Atoms) -> Vec<Proposal> {
        // Weights that are nearly whole mostly are so, and the offset is partly the frame's.
        let rounded =
            |node: &Node| match node.op == Op::Parameter && (node.value - node.value.round()).abs() < 0.03 {
                true => Node::parameter(node.value.round()),
                false => *node,
            };
        let (mut base, keeps_offset): (Vec<Node>, bool) =
            (nodes.iter().map(rounded).collect(), self.rng.random_ratio(1, 3));
        if let [.., offset, Node { op: Op::Add | Op::Sub, .. }] | [offset] = &mut base[..]
            && offset.is_number()
            && !keeps_offset
        {
            *offset = Node::parameter(0.0);
        }
        let predictions = self.optimizer.values(&fixed(&base), &self.rows.inputs);
        let left: Vec<f64> = self.rows.targets().iter().zip(predictions).map(|(y, p)| y - p).collect();
        let usual = quantile(&left.iter().map(|r| r.abs()).collect::<Vec<_>>(), 0.5);
        let sign = if op == Op::Log && self.rng.random() {
            -1.0
        } else if op == Op::Sqrt {
            quantile(&left, 0.5).signum()
        } else {
            1.0
        };
        // What the sum must be on a row, and a scale that makes its error relative, except where it nears zero.
        let undone = |r: f64| match op {
            Op::Div => (1.0 / r, r.abs().min(usual)),
            Op::Sqrt => (r * r, 1.0 / (r * r + 0.1 * usual * usual)),
            _ => ((sign * r).exp(), (-sign * r).exp()),
        };
        let usable = |(&r, &scale): (&f64, &f64)| {
            Some(undone(r)).filter(|(t, w)| scale > 0.0 && (t * w).is_finite()).unwrap_or((0.0, 0.0))
        };
        let (targets, scales): (Vec<f64>, Vec<f64>) =
            left.iter().zip(self.rows.scales.iter()).map(usable).map(|(t, w)| (t * w, w)).unzip();
        let (targets, scales) =
            (Buffer::padded_from(targets.into_iter()), Buffer::padded_from(scales.into_iter()));
        self.solver.begin(&targets);
        self.solver.next_column().copy_from_slice(&scales);
        let (mut chosen, mut proposals) = (Vec::<Vec<Node>>::new(), Vec::new());
        while self.solver.add_next().is_some() {
            self.solver.settle();
            let mut sum = vec![Node::parameter(self.solver.weights[0])];
            chosen
                .iter()
                .zip(&self.solver.weights[1..])
                .for_each(|(atom, &weight)| sum = plus(&sum, weight, atom));
            let part = if op == Op::Div {
                [&[Node::constant(1.0)], &sum[..], &[op.into()]].concat()
            } else {
                [&sum[..], &[op.into()]].concat()
            };
            proposals.extend((!chosen.is_empty()).then(|| Proposal {
                nodes: with_offset(plus(&base, sign, &part)),
                promise: f64::MIN,
                step: Step::Part,
            }));
            let bar = self.solver.error.ln();
            let next = (chosen.len() < MOST_INNER_TERMS)
                .then(|| atoms.best(self, &scales).into_iter().next())
                .flatten();
            let Some(product) = next.filter(|product| product.promise < bar + 0.1) else { break };
            chosen.push(atoms.tree_of(&product));
            let column = self.solver.next_column();
            column[..left.len()]
                .copy_from_slice(self.optimizer.values(&chosen[chosen.len() - 1], &self.rows.inputs));
            vectors::scale_rows(column, &scales);
        }
        proposals
    }
}
