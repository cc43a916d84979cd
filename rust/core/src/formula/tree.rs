//! Nodes, and walks over trees of them in postfix order.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Op, numbers};

/// A leaf or an operator. An operator's arguments are the subtrees just before it.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd, Serialize, Deserialize)]
pub struct Node {
    /// What it is.
    pub op: Op,
    /// The column of an input, else zero.
    pub input: u32,
    /// The value of a number, else zero.
    pub value: f64,
}

impl Node {
    /// A column of the table.
    pub fn input(input: usize) -> Self {
        Self { op: Op::Input, input: input as u32, value: 0.0 }
    }

    /// A number that fitting leaves alone.
    pub fn constant(value: f64) -> Self {
        Self { op: Op::Constant, input: 0, value }
    }

    /// A number to fit.
    pub fn parameter(value: f64) -> Self {
        Self { op: Op::Parameter, input: 0, value }
    }

    /// A constant if the value is simple, else a parameter.
    pub fn number(value: f64) -> Self {
        if numbers::Simple::exactly(value).is_some() { Self::constant(value) } else { Self::parameter(value) }
    }

    /// Whether it is a constant or a parameter.
    #[inline]
    pub fn is_number(self) -> bool {
        matches!(self.op, Op::Constant | Op::Parameter)
    }
}

impl From<Op> for Node {
    fn from(op: Op) -> Self {
        Self { op, input: 0, value: 0.0 }
    }
}

/// The nodes of the subtree whose root is at `root`.
#[inline]
pub fn subtree(nodes: &[Node], root: usize) -> Range<usize> {
    let (mut start, mut missing) = (root, nodes[root].op.arity());
    while missing > 0 {
        start -= 1;
        missing = missing + nodes[start].op.arity() - 1;
    }
    start..root + 1
}

/// The root of a tree and its arguments. Those that it lacks are empty.
#[inline]
pub fn split(nodes: &[Node]) -> (Node, &[Node], &[Node]) {
    let (&root, arguments) = nodes.split_last().expect("a tree has a root");
    let middle = if root.op.arity() == 2 { subtree(nodes, nodes.len() - 2).start } else { arguments.len() };
    (root, &arguments[..middle], &arguments[middle..])
}

/// The sum of the costs of the nodes.
#[inline]
pub fn complexity(nodes: &[Node]) -> u32 {
    nodes.iter().map(|node| node.op.cost()).sum()
}

/// How many of the nodes are numbers to fit.
#[inline]
pub fn parameter_count(nodes: &[Node]) -> usize {
    nodes.iter().filter(|node| node.op == Op::Parameter).count()
}

/// The values of the numbers to fit, in order.
pub fn parameters_mut(nodes: &mut [Node]) -> impl Iterator<Item = &mut f64> {
    nodes.iter_mut().filter(|node| node.op == Op::Parameter).map(|node| &mut node.value)
}

/// Whether any node is an input.
#[inline]
pub fn has_input(nodes: &[Node]) -> bool {
    nodes.iter().any(|node| node.op == Op::Input)
}

/// The number of levels, or `None` if the nodes are not exactly one tree.
pub fn depth(nodes: &[Node]) -> Option<usize> {
    let mut depths: Vec<usize> = Vec::new();
    for node in nodes {
        let arguments = depths.len().checked_sub(node.op.arity())?;
        let below = depths.drain(arguments..).max().unwrap_or(0);
        depths.push(below + 1);
    }
    (depths.len() == 1).then(|| depths[0])
}

/// The same tree over inputs 0, 1, ..., and the input that each of those stands for.
pub fn renumber_inputs(nodes: &[Node]) -> (Vec<Node>, Vec<usize>) {
    let is_input = |node: &Node| node.op == Op::Input;
    let mut inputs: Vec<usize> =
        nodes.iter().copied().filter(is_input).map(|node| node.input as usize).collect();
    inputs.sort_unstable();
    inputs.dedup();
    let renumber = |node: &Node| Node::input(inputs.partition_point(|&input| input < node.input as usize));
    (nodes.iter().map(|node| if is_input(node) { renumber(node) } else { *node }).collect(), inputs)
}

/// The tree with each input replaced by the tree that `replacement` gives for it, if it gives one.
pub fn substitute<'a>(nodes: &[Node], replacement: impl Fn(usize) -> Option<&'a [Node]>) -> Vec<Node> {
    let mut out = Vec::with_capacity(nodes.len());
    for node in nodes {
        let tree = (node.op == Op::Input).then(|| replacement(node.input as usize)).flatten();
        out.extend_from_slice(tree.unwrap_or(std::slice::from_ref(node)));
    }
    out
}

/// A hash of everything but the values of the parameters. It is the same on every platform and Rust version.
pub fn shape_hash(nodes: &[Node]) -> u64 {
    nodes.iter().fold(0, |hash, node| {
        let detail = if node.op == Op::Constant { node.value.to_bits() } else { node.input.into() };
        xxh3_64_with_seed(&(u128::from(detail) << 64 | node.op as u128).to_le_bytes(), hash)
    })
}
