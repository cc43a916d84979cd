//! Shorter versions of a formula.
//!
//! The search polishes only its local optima. So the simple formulas that it passed on the way to a good one,
//! which show what each part is worth, would be missing from the front.

use super::constants::Effort;
use super::front::Front;
use super::polish::Polisher;
use super::rows::{Data, Rows, Weighting};
use super::statistics::quantile;
use crate::formula::{Node, Op, tree};

/// Enough rows, and enough of a fit, to tell which part matters least.
const ROWS: usize = 96;
const GLANCE: Effort = Effort { passes: 3, tolerance: 1e-2 };

/// About how long thinning out a tree takes.
pub fn seconds(nodes: &[Node], data: &Data) -> f64 {
    (nodes.len().pow(2) * (20 * ROWS + data.searched_rows.len())) as f64 * 3e-9
}

impl Polisher<'_> {
    /// Takes from a tree, again and again, the part that it can best spare, and offers `front` each result.
    pub fn thin_out(&mut self, nodes: &[Node], front: &mut Front, halted: &dyn Fn() -> bool) {
        let (rows, mut nodes) = (self.data.gather(&self.data.some_samples(ROWS)), nodes.to_vec());
        while !halted() {
            let trials = self.thinner(&nodes, &rows).into_iter();
            let fitted = trials
                .map(|mut trial| (self.fitter.fit(&mut trial, &rows, Weighting::Given, GLANCE).loss, trial));
            let Some((_, best)) = fitted.min_by(|a, b| a.0.total_cmp(&b.0)) else { return };
            nodes = best;
            self.polish(&nodes, front).map(|entry| front.offer(entry));
        }
    }

    /// The trees that have one part less, not yet refitted.
    pub fn thinner(&mut self, nodes: &[Node], rows: &Rows) -> Vec<Vec<Node>> {
        let mut trees = Vec::new();
        for part in (0..nodes.len()).map(|root| tree::subtree(nodes, root)) {
            for stand_in in self.stand_ins(&nodes[part.clone()], rows) {
                let trial =
                    self.algebra().collect(&[&nodes[..part.start], &stand_in, &nodes[part.end..]].concat());
                trees.extend((tree::has_input(&trial) && weight(&trial) < weight(nodes)).then_some(trial));
            }
        }
        trees
    }

    /// What may take a part's place: its median, and for a function or a power its argument, or a line in that.
    fn stand_ins(&mut self, part: &[Node], rows: &Rows) -> Vec<Vec<Node>> {
        if !tree::has_input(part) {
            return Vec::new();
        }
        let median = quantile(&self.fitter.values(part, rows)[..rows.count()], 0.5);
        let usual = Node::parameter(if median.is_finite() { median } else { 1.0 });
        let ((root, argument, _), mut stand_ins) = (tree::split(part), vec![vec![usual]]);
        if root.op.arity() == 1 || root.op == Op::Pow {
            let line = [Node::parameter(1e-3 * usual.value), Op::Mul.into(), usual, Op::Add.into()];
            stand_ins.extend([argument.to_vec(), [argument, &line].concat()]);
        }
        stand_ins
    }
}

/// What each step must lower. A number in an input's place costs more, but opens the way to the next step.
fn weight(nodes: &[Node]) -> (usize, u32) {
    (nodes.iter().filter(|node| node.op == Op::Input).count(), tree::complexity(nodes))
}
