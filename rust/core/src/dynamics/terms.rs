//! A rate as a sum of terms, each with a coefficient of its own.

use crate::formula::{Algebra, Node, Op, tree};

/// A coefficient times a shape. The shape of a constant term is the number one.
#[derive(Debug, Clone)]
pub struct Term {
    pub coefficient: f64,
    pub shape: Vec<Node>,
}

/// The terms of a tree. Numbers inside them are set free, but for ones and exponents.
pub fn split(nodes: &[Node]) -> Vec<Term> {
    let times = |factor: f64, terms: Vec<Term>| {
        terms.into_iter().map(move |term| Term { coefficient: factor * term.coefficient, ..term })
    };
    match tree::split(nodes) {
        (Node { op: Op::Add, .. }, first, second) => [split(first), split(second)].concat(),
        (Node { op: Op::Sub, .. }, first, second) => {
            split(first).into_iter().chain(times(-1.0, split(second))).collect()
        }
        _ => {
            let (coefficient, mut shape) = factored(nodes);
            if matches!(tree::split(&shape).0.op, Op::Add | Op::Sub) {
                return times(coefficient, split(&shape)).collect();
            }
            for index in 0..shape.len() {
                let is_exponent = shape.get(index + 1).is_some_and(|next| next.op == Op::Pow);
                if shape[index].op == Op::Constant && shape[index].value.abs() != 1.0 && !is_exponent {
                    shape[index].op = Op::Parameter;
                }
            }
            vec![Term { coefficient, shape }]
        }
    }
}

/// The number that multiplies a product, and the rest of it.
fn factored(nodes: &[Node]) -> (f64, Vec<Node>) {
    let (root, first, second) = tree::split(nodes);
    match root.op {
        Op::Constant | Op::Parameter => (root.value, vec![Node::constant(1.0)]),
        Op::Neg => {
            let (factor, rest) = factored(first);
            (-factor, rest)
        }
        Op::Mul | Op::Div => {
            let ((left, first), (right, second)) = (factored(first), factored(second));
            let rest = match (is_one(&first), is_one(&second)) {
                (_, true) => first,
                (true, _) if root.op == Op::Mul => second,
                _ => [first, second, vec![root]].concat(),
            };
            (root.op.of(left, right), rest)
        }
        _ => (1.0, nodes.to_vec()),
    }
}

fn is_one(nodes: &[Node]) -> bool {
    nodes == [Node::constant(1.0)]
}

/// The tree of a sum. The order of the terms makes no difference to it.
pub fn join(mut terms: Vec<Term>) -> Vec<Node> {
    terms.sort_by_key(|term| (term.shape.len(), tree::shape_hash(&term.shape)));
    let mut nodes = Vec::new();
    for (index, Term { coefficient, shape }) in terms.into_iter().enumerate() {
        nodes.push(Node::parameter(coefficient));
        match tree::split(&shape) {
            _ if is_one(&shape) => {}
            (root, first, second) if root.op == Op::Div && is_one(first) => {
                nodes.extend(second.iter().chain([&root]))
            }
            _ => nodes.extend(shape.iter().copied().chain([Op::Mul.into()])),
        }
        nodes.extend((index > 0).then(|| Node::from(Op::Add)));
    }
    if nodes.is_empty() { vec![Node::constant(0.0)] } else { nodes }
}

/// A sum as it is shown: the terms that add come first, and no coefficient of one is written.
pub fn tidied(nodes: &[Node], algebra: Algebra) -> Vec<Node> {
    let mut terms = split(nodes);
    terms.sort_by_key(|term| term.coefficient < 0.0);
    let mut sum = Vec::new();
    for (index, Term { coefficient, shape }) in terms.into_iter().enumerate() {
        let factor = Node::number(if index == 0 { coefficient } else { coefficient.abs() });
        sum.extend(algebra.collect(&[&[factor], &shape[..], &[Op::Mul.into()]].concat()));
        sum.extend((index > 0).then(|| Node::from(if coefficient < 0.0 { Op::Sub } else { Op::Add })));
    }
    sum
}

#[test]
fn splitting_and_joining_keep_the_value() {
    use crate::formula::{Evaluator, Formula};
    let formula =
        Formula::parse("3 - x*2*y/(4*(x + 0.5)) + 0.7/y - x**3", &["x".into(), "y".into()]).unwrap();
    let terms = split(formula.nodes());
    assert_eq!(terms.iter().map(|term| term.coefficient).collect::<Vec<_>>(), [3.0, -0.5, 0.7, -1.0]);
    let value = |nodes: &[Node]| Evaluator::value_at(nodes, |input| [1.3, -0.4][input]);
    assert!((value(&join(terms)) - value(formula.nodes())).abs() < 1e-12);
}
