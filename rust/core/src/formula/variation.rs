//! Random trees, the four mutations of Schmidt & Lipson (2008) and subtree crossover.

use std::ops::Range;

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::tree::{split, subtree};
use super::{Node, Op};

/// The parts that trees are made of.
pub trait Parts {
    /// The operators to draw from. One that stands twice is drawn twice as often.
    fn operators(&self) -> &[Op];

    /// Draws an input or a number.
    fn leaf(&self, rng: &mut impl rand::Rng) -> Node;
}

/// Appends a random tree of at most `depth` levels. Each node above the last level is a leaf with chance `stop`.
pub fn grow(nodes: &mut Vec<Node>, depth: usize, stop: f64, parts: &impl Parts, rng: &mut impl rand::Rng) {
    match parts.operators().choose(rng) {
        Some(&op) if depth > 1 && !rng.random_bool(stop) => {
            (0..op.arity()).for_each(|_| grow(nodes, depth - 1, stop, parts, rng));
            nodes.push(op.into());
        }
        _ => nodes.push(parts.leaf(rng)),
    }
}

/// One of the paper's four mutations.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mutation {
    /// `x + y` to `x - y`.
    ChangeOperator,
    /// `x + c` to `x + x`.
    ChangeArgument,
    /// `x + x` to `x`.
    DeleteOperator,
    /// `x + x` to `x + x*x`.
    AddOperator,
}

impl Mutation {
    /// All four.
    pub const ALL: [Self; 4] =
        [Self::ChangeOperator, Self::ChangeArgument, Self::DeleteOperator, Self::AddOperator];

    /// Applies it at a random place. A tree with no operator to change or delete gains one.
    pub fn apply(self, nodes: &mut Vec<Node>, parts: &impl Parts, rng: &mut impl rand::Rng) {
        match self {
            Self::ChangeArgument => {
                let leaf = place(nodes, rng, |node| node.op.arity() == 0);
                nodes[leaf] = parts.leaf(rng);
            }
            Self::DeleteOperator if nodes.len() > 1 => {
                let root = place(nodes, rng, |node| node.op.arity() > 0);
                keep_one_argument(nodes, root, rng);
            }
            _ => {
                let Some(&op) = parts.operators().choose(rng) else { return };
                if self == Self::AddOperator || nodes.len() == 1 {
                    let root = rng.random_range(0..nodes.len());
                    return wrap(nodes, root, op, parts, rng);
                }
                let root = place(nodes, rng, |node| node.op.arity() > 0);
                if nodes[root].op.arity() == op.arity() {
                    nodes[root] = op.into();
                } else {
                    let kept = keep_one_argument(nodes, root, rng);
                    wrap(nodes, kept, op, parts, rng);
                }
            }
        }
    }
}

/// A random position whose node is `wanted`. There must be one.
fn place(nodes: &[Node], rng: &mut impl rand::Rng, wanted: impl Fn(Node) -> bool) -> usize {
    loop {
        let index = rng.random_range(0..nodes.len());
        if wanted(nodes[index]) {
            return index;
        }
    }
}

/// Replaces an operator by one of its arguments, and returns where that now has its root.
fn keep_one_argument(nodes: &mut Vec<Node>, root: usize, rng: &mut impl rand::Rng) -> usize {
    let whole = subtree(nodes, root);
    let (_, first, second) = split(&nodes[whole.clone()]);
    let middle = whole.start + first.len();
    let kept = if second.is_empty() || rng.random() { whole.start..middle } else { middle..root };
    nodes.drain(kept.end..whole.end);
    nodes.drain(whole.start..kept.start);
    whole.start + kept.len() - 1
}

/// Makes a subtree an argument of `op`, with a new leaf on either side if it takes two.
fn wrap(nodes: &mut Vec<Node>, root: usize, op: Op, parts: &impl Parts, rng: &mut impl rand::Rng) {
    nodes.insert(root + 1, op.into());
    if op.arity() == 2 {
        let side = if rng.random() { root + 1 } else { subtree(nodes, root).start };
        nodes.insert(side, parts.leaf(rng));
    }
}

/// The nodes of a subtree with a random root.
pub fn random_subtree(nodes: &[Node], rng: &mut impl rand::Rng) -> Range<usize> {
    subtree(nodes, rng.random_range(0..nodes.len()))
}

/// Exchanges a random subtree of each tree, unless that would make one longer than `max_nodes`.
pub fn cross(first: &mut Vec<Node>, second: &mut Vec<Node>, max_nodes: usize, rng: &mut impl rand::Rng) {
    let (given, taken) = (random_subtree(first, rng), random_subtree(second, rng));
    if first.len() - given.len() + taken.len() > max_nodes
        || second.len() - taken.len() + given.len() > max_nodes
    {
        return;
    }
    let shared = given.len().min(taken.len());
    first[given.start..][..shared].swap_with_slice(&mut second[taken.start..][..shared]);
    if given.len() > shared {
        second.splice(taken.end..taken.end, first.drain(given.start + shared..given.end));
    } else {
        first.splice(given.end..given.end, second.drain(taken.start + shared..taken.end));
    }
}
