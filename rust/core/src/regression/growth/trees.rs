//! Small edits of trees that growth is made of.

use crate::formula::{Node, Op, tree};
use crate::regression::optimize::Unknowns;

/// The terms of a sum.
pub fn terms(nodes: &[Node]) -> Vec<&[Node]> {
    match tree::split(nodes) {
        (Node { op: Op::Add | Op::Sub, .. }, first, second) => [terms(first), terms(second)].concat(),
        _ => vec![nodes],
    }
}

/// `nodes + weight*part`.
pub fn plus(nodes: &[Node], weight: f64, part: &[Node]) -> Vec<Node> {
    [nodes, &[Node::parameter(weight)], part, &[Op::Mul.into(), Op::Add.into()]].concat()
}

/// What a tree costs beyond its complexity for functions inside functions, which are seldom right.
pub fn oddness(nodes: &[Node]) -> u32 {
    let is_call = |node: &Node| node.op.arity() > 0 && node.op.cost() > 1;
    let inside = |root: usize| {
        nodes[tree::subtree(nodes, root)].iter().filter(|node| is_call(node)).count() as u32 - 1
    };
    (0..nodes.len()).filter(|&root| is_call(&nodes[root])).map(|root| 1 + 4 * inside(root)).sum()
}

/// A term times a part that brings weights of its own. The term's own weight is held, so that those can be solved for.
pub fn times(term: &[Node], part: &[Node]) -> Vec<Node> {
    let mut nodes = [term, part, &[Op::Mul.into()]].concat();
    if terms(term).len() == 1
        && Unknowns::of(term).linear(term).first() == Some(&true)
        && term[0].op == Op::Parameter
    {
        nodes[0].op = Op::Constant;
    }
    nodes
}

/// A tree whose numbers stay as they are.
pub fn fixed(nodes: &[Node]) -> Vec<Node> {
    nodes.iter().map(|node| if node.is_number() { Node::constant(node.value) } else { *node }).collect()
}

/// The tree with `change` of the subtree at `root` in its place.
pub fn changed(nodes: &[Node], root: usize, change: impl FnOnce(&[Node]) -> Vec<Node>) -> Vec<Node> {
    let part = tree::subtree(nodes, root);
    [&nodes[..part.start], &change(&nodes[part.clone()]), &nodes[part.end..]].concat()
}

/// A tree with a fitted offset, which a new part may well need.
pub fn with_offset(nodes: Vec<Node>) -> Vec<Node> {
    let has_offset = terms(&nodes).iter().any(|term| matches!(term, [Node { op: Op::Parameter, .. }]));
    if has_offset { nodes } else { [&nodes[..], &[Node::parameter(0.0), Op::Add.into()]].concat() }
}
