//! The form in which a formula is shown. Its constants are fitted, and get their standard errors, in that form.

use super::front::Entry;
use super::polish::Polisher;
use crate::formula::numbers::round_to_digits;
use crate::formula::{Node, Op, grid_step};
use crate::regression::prior::Numbers;

impl Polisher<'_> {
    /// An entry as it is best written, and whether its numbers are final, as those of an exact formula are.
    pub fn presented(&mut self, entry: &Entry) -> (Vec<Node>, bool) {
        let (task, mut nodes) = (self.task, self.written(entry.formula.nodes()));
        let quick = task.data.quick();
        let kept = entry.noise.weighted(quick, self.optimizer.values(&nodes, &quick.inputs));
        let exact = self.exact_fit(&mut nodes, if entry.noise.blunders > 0 { &kept } else { quick });
        let is_settled = exact.is_some_and(|exact| self.shorten_digits(&mut nodes, &exact));
        // A template's constants may be compared with certified least squares, so only round ones are final.
        let is_round = |node: &Node| round_to_digits(node.value, 9) == node.value;
        let is_final = is_settled
            && (task.prior.template.constants.is_empty()
                || nodes.iter().all(is_round)
                || entry.noise.blunders > 0);
        (nodes, is_final)
    }

    /// Of the equal forms that keep to the rules, the one whose numbers mean most.
    fn written(&mut self, nodes: &[Node]) -> Vec<Node> {
        let (prior, table, rows) = (&self.task.prior, &self.task.data.table, self.task.data.searched());
        let plain = table.uncentred(nodes);
        let has_wave = nodes.iter().any(|node| matches!(node.op, Op::Sin | Op::Cos));
        let step = |input: usize| match has_wave && plain.contains(&Node::input(input)) {
            true => grid_step(&rows.inputs.column(input)[..rows.count()]),
            false => 0.0,
        };
        let (ranges, steps) = (table.ranges(), (0..table.columns.len()).map(step).collect::<Vec<_>>());
        let shown =
            prior.rewritten(&plain, |filling| self.task.algebra().present_on_grids(filling, &ranges, &steps));
        let is_finite = self.optimizer.values(&shown, &rows.inputs).iter().all(|value| value.is_finite());
        if prior.numbers == Numbers::Real && prior.admits(&shown) && is_finite {
            shown
        } else {
            nodes.to_vec()
        }
    }
}
