//! Which numbers of a tree are fitted, and which of them are one and the same.

use crate::formula::{Node, Op};

/// The index of the template's constant that a node holds. Its `input` field is that plus one.
pub fn named_constant(node: &Node) -> Option<usize> {
    (node.input as usize).checked_sub(1).filter(|_| node.op == Op::Parameter)
}

/// The numbers to fit in one tree.
#[derive(Debug, Clone, Default)]
pub struct Unknowns {
    /// The unknown that each parameter node holds.
    pub slots: Vec<usize>,
    /// The position of each unknown's first node.
    pub positions: Vec<usize>,
}

impl Unknowns {
    /// One for each constant of a template, however often it stands, and one for each other parameter.
    pub fn of(nodes: &[Node]) -> Self {
        let is_same = |node: &Node, other: &Node| named_constant(node).is_some() && node.input == other.input;
        let mut unknowns = Self::default();
        for (position, node) in nodes.iter().enumerate().filter(|(_, node)| node.op == Op::Parameter) {
            let earlier = unknowns.positions.iter().position(|&first| is_same(node, &nodes[first]));
            unknowns.slots.push(earlier.unwrap_or(unknowns.count()));
            unknowns.positions.extend(earlier.is_none().then_some(position));
        }
        unknowns
    }

    pub fn count(&self) -> usize {
        self.positions.len()
    }

    /// A largest set of unknowns, taken in order, in which the tree is linear all together.
    pub fn linear(&self, nodes: &[Node]) -> Vec<bool> {
        let mut linear = vec![false; self.count()];
        for slot in 0..linear.len() {
            linear[slot] = true;
            let (mut slots, mut degrees) = (self.slots.iter(), Vec::<u8>::new());
            for node in nodes {
                let arguments = degrees.split_off(degrees.len() - node.op.arity());
                degrees.push(match (node.op, &arguments[..]) {
                    (Op::Parameter, _) => slots.next().map_or(0, |&slot| linear[slot].into()),
                    (Op::Add | Op::Sub, &[a, b]) => a.max(b),
                    (Op::Mul, &[a, b]) => (a + b).min(2),
                    (Op::Div, &[a, 0]) | (Op::Neg, &[a]) => a,
                    _ => 2 * u8::from(arguments.iter().any(|&degree| degree > 0)),
                });
            }
            linear[slot] = degrees[0] < 2;
        }
        linear
    }

    /// Gives each unknown the value `change(unknown, its first node)`.
    pub fn set(&self, nodes: &mut [Node], change: impl Fn(usize, &Node) -> f64) {
        let values: Vec<f64> =
            (0..self.count()).map(|slot| change(slot, &nodes[self.positions[slot]])).collect();
        let parameters = nodes.iter_mut().filter(|node| node.op == Op::Parameter);
        parameters.zip(&self.slots).for_each(|(node, &slot)| node.value = values[slot]);
    }
}
