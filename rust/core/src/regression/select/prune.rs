//! Shorter versions of a formula.
//!
//! The search polishes only its local optima. So the simple formulas that it passed on the way to a good one,
//! which show what each part is worth, would be missing from the front.

use super::front::Front;
use super::polish::Polisher;
use crate::formula::{Node, Op, tree};
use crate::regression::data::Rows;
use crate::regression::data::statistics::quantile;
use crate::regression::optimize::{Effort, Objective};

/// Enough rows, and enough of a fit, to tell which part matters least.
const ROWS: usize = 128;
const GLANCE: Effort = Effort { passes: 3, tolerance: 1e-2, ..Effort::SEARCH };
/// So many of the pick's shorter versions are polished, since one of them may be the better pick.
const TRIED_FOR_PICK: usize = 4;
/// A value within this share of a jump is on its level.
const LEVEL: f64 = 0.01;

impl Polisher<'_> {
    /// About how many passes over the quick rows [`Self::prune`] takes.
    pub fn pruning_passes(&self, front: &Front) -> f64 {
        let (nodes, data) = (front.pick().formula.nodes().len() as f64, &self.task.data);
        let [glances, searched] =
            [ROWS, data.searched_rows.len()].map(|rows| rows as f64 / data.quick().count() as f64);
        nodes * (nodes * glances.min(1.0) + 10.0 + 3.0 * searched)
    }

    /// Takes from the pick, again and again, the part that it can best spare, and offers `front` each result.
    pub fn prune(&mut self, front: &mut Front, halted: &dyn Fn() -> bool) {
        let (pick, data) = (front.pick().clone(), &self.task.data);
        let (mut nodes, few) = (pick.formula.nodes().to_vec(), data.gather(&data.some_samples(ROWS)));
        let (loss, rows) =
            self.task.likelihood.objective(&pick.noise, &few, self.optimizer.values(&nodes, &few.inputs));
        while !halted() {
            let trials = self.shorter(&nodes, &rows).into_iter().take_while(|_| !halted());
            let glance = |mut trial: Vec<Node>| {
                (self.optimizer.fit(&mut trial, Objective { loss, rows: &rows }, GLANCE).loss, trial)
            };
            let mut trials: Vec<_> = trials.map(glance).collect();
            trials.sort_by(|a, b| a.0.total_cmp(&b.0));
            trials.dedup_by(|a, b| (a.0 / b.0 - 1.0).abs() < 1e-9);
            let is_pick = weight(&nodes) >= weight(front.pick().formula.nodes()) && !pick.is_exact;
            trials.truncate(if is_pick { TRIED_FOR_PICK } else { 1 });
            for (_, trial) in trials.iter().take_while(|_| !halted()) {
                let entries = self.polish(trial, front);
                self.admit(entries, front);
            }
            let Some((_, best)) = trials.into_iter().next() else { return };
            nodes = if weight(front.pick().formula.nodes()) < weight(&nodes) {
                front.pick().formula.nodes().to_vec()
            } else {
                best
            };
        }
    }

    /// The trees that have one part less, not yet refitted.
    fn shorter(&mut self, nodes: &[Node], rows: &Rows) -> Vec<Vec<Node>> {
        let (mut trees, algebra) = (Vec::new(), self.task.algebra());
        for part in (0..nodes.len()).map(|root| tree::subtree(nodes, root)) {
            for stand_in in self.stand_ins(&nodes[part.clone()], rows) {
                let trial = algebra.collect(&[&nodes[..part.start], &stand_in, &nodes[part.end..]].concat());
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
        let median = quantile(self.optimizer.values(part, &rows.inputs), 0.5);
        let usual = Node::parameter(if median.is_finite() { median } else { 1.0 });
        let ((root, argument, _), mut stand_ins) = (tree::split(part), vec![vec![usual]]);
        if root.op.arity() == 1 || root.op == Op::Pow {
            let line = [Node::parameter(1e-3 * usual.value), Op::Mul.into(), usual, Op::Add.into()];
            stand_ins.extend([argument.to_vec(), [argument, &line].concat()]);
        }
        stand_ins.extend(self.jump(part));
        stand_ins
    }

    /// A plain step in the place of a part that only jumps from one level to another along its one input.
    fn jump(&mut self, part: &[Node]) -> Option<Vec<Node>> {
        let (rows, input) = (self.task.data.quick(), *part.iter().find(|node| node.op == Op::Input)?);
        let places = self.optimizer.values(&[input], &rows.inputs).to_vec();
        let mut points: Vec<_> = places.into_iter().zip(self.optimizer.values(part, &rows.inputs)).collect();
        points.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let (low, high) = (*points.first()?.1, *points.last()?.1);
        let is_at =
            |level: f64| move |(_, value): &&(f64, &f64)| (*value - level).abs() < LEVEL * (high - low).abs();
        let before = points.iter().take_while(is_at(low)).count();
        let is_jump =
            before > 0 && before + points.iter().rev().take_while(is_at(high)).count() == points.len();
        is_jump.then(|| {
            let [low, rise, place] =
                [low, high - low, points[before - 1].0.midpoint(points[before].0)].map(Node::parameter);
            vec![rise, input, place, Op::Sub.into(), Op::Step.into(), Op::Mul.into(), low, Op::Add.into()]
        })
    }
}

/// What each step must lower. A number in an input's place costs more, but opens the way to the next step.
fn weight(nodes: &[Node]) -> (usize, u32) {
    (nodes.iter().filter(|node| node.op == Op::Input).count(), tree::complexity(nodes))
}
