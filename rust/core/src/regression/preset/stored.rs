//! Trees that come from a checkpoint or from an earlier front.

use super::{Tree, TreeProblem, TreeSettings};
use crate::formula::pattern::starts_with_number;
use crate::formula::variation::Parts;
use crate::formula::{Node, Op, tree};

impl Tree {
    /// A formula as a tree whose leaves share `count` constants. It may hold more, and then [`Self::is_sound`] fails.
    pub(crate) fn of(formula: &[Node], count: usize) -> Self {
        let mut nodes = formula.to_vec();
        // Text writes `a + -2*b` as `a - 2*b`, which would make two constants of one.
        for root in (0..nodes.len()).filter(|&root| matches!(formula[root].op, Op::Add | Op::Sub)) {
            let second = tree::subtree(formula, root - 1);
            let opposite = -nodes[second.start].value;
            if starts_with_number(&formula[second.clone()])
                && opposite < 0.0
                && formula.iter().any(|node| node.value == opposite)
            {
                nodes[second.start].value = opposite;
                nodes[root].op = if formula[root].op == Op::Add { Op::Sub } else { Op::Add };
            }
        }
        let mut tree = Self::default();
        for node in nodes {
            tree.nodes.pop_if(|last| node.op == Op::Log && last.op == Op::Abs);
            if node.is_number() && !tree.constants.contains(&node.value) {
                tree.constants.push(node.value);
            }
            let place = tree.constants.iter().position(|&value| node.is_number() && value == node.value);
            tree.nodes.push(place.map_or(node, |place| Node { input: place as u32, ..Op::Parameter.into() }));
        }
        tree.constants.resize(count.max(tree.constants.len()), 1.0);
        tree
    }

    /// Whether the search could have made it, on a table of `width` inputs.
    pub(crate) fn is_sound(&self, problem: &TreeProblem, settings: &TreeSettings, width: usize) -> bool {
        let is_known = |node: &Node| match node.op {
            Op::Input => (node.input as usize) < width,
            Op::Parameter => (node.input as usize) < settings.constants,
            op => problem.operators().contains(&op),
        };
        self.size() <= settings.max_nodes
            && tree::depth(&self.nodes).is_some()
            && self.nodes.iter().all(|node| is_known(node) && node.value == 0.0)
            && self.constants.len() == settings.constants
            && self.constants.iter().all(|value| value.is_finite())
    }
}
