//! Finds a known form in a tree that has been through text, where signs have moved and numbers have been folded.

use super::{Definitions, Node, Op, tree};

/// Whether a tree is a number, or a product or quotient that starts with one. Text moves that number's sign out.
pub fn starts_with_number(nodes: &[Node]) -> bool {
    let (root, first, _) = tree::split(nodes);
    root.is_number() || (matches!(root.op, Op::Mul | Op::Div) && starts_with_number(first))
}

fn negated(nodes: &[Node]) -> Vec<Node> {
    let mut nodes = nodes.to_vec();
    if starts_with_number(&nodes) {
        nodes[0].value *= -1.0
    } else {
        nodes.push(Op::Neg.into())
    }
    nodes
}

/// The trees that make `pattern` equal to `nodes`, in place of its `count` inputs from `first` on.
pub fn bind(pattern: &[Node], nodes: &[Node], first: usize, count: usize) -> Option<Vec<Vec<Node>>> {
    let mut bound = vec![Vec::new(); count];
    (matches(pattern, nodes, first, &mut bound) && bound.iter().all(|tree| !tree.is_empty())).then_some(bound)
}

fn matches(pattern: &[Node], nodes: &[Node], first: usize, bound: &mut [Vec<Node>]) -> bool {
    if pattern.is_empty() {
        return nodes.is_empty();
    }
    let ((wanted, left, right), (root, a, b)) = (tree::split(pattern), tree::split(nodes));
    if let Some(slot) = (wanted.input as usize).checked_sub(first).filter(|_| wanted.op == Op::Input) {
        if bound[slot].is_empty() {
            bound[slot] = nodes.to_vec();
        }
        return matches(&bound[slot], nodes, usize::MAX, &mut []);
    }
    let mut both = |a: &[Node], b: &[Node]| matches(left, a, first, bound) && matches(right, b, first, bound);
    let number = |value: f64| [Node::number(value)];
    match (wanted.op, root.op) {
        (Op::Input, _) => wanted == root,
        _ if wanted.is_number() => {
            root.is_number() && (wanted.value - root.value).abs() <= 1e-12 * wanted.value.abs()
        }
        (wanted, found) if wanted == found => both(a, b),
        (Op::Add, Op::Sub) | (Op::Sub, Op::Add) => both(a, &negated(b)),
        (Op::Pow, Op::Square) => both(a, &number(2.0)),
        (Op::Neg, _) if root.is_number() => both(&negated(nodes), &[]),
        (op @ (Op::Mul | Op::Div), _) if root.is_number() => match (left, right) {
            ([known], _) if known.is_number() && known.value != 0.0 && root.value != 0.0 => {
                let ratio = root.value / known.value;
                both(left, &number(if op == Op::Mul { ratio } else { 1.0 / ratio }))
            }
            (_, [known]) if known.is_number() && known.value != 0.0 => {
                both(&number(root.value / op.of(1.0, known.value)), right)
            }
            _ => both(nodes, &number(1.0)),
        },
        _ => false,
    }
}

impl Definitions {
    /// The tree with a call wherever the body of one of the user's operators is written out.
    pub fn contract(&self, nodes: &[Node]) -> Vec<Node> {
        if nodes.len() < 2 || self.operators().next().is_none() {
            return nodes.to_vec();
        }
        let call = |op: Op| {
            let body = &self.of(op).filter(|known| known.body.len() > 1 && tree::has_input(nodes))?.body;
            Some((op.into(), bind(body, nodes, 0, op.arity())?))
        };
        let (root, a, b) = tree::split(nodes);
        let (root, arguments) = self.operators().find_map(call).unwrap_or((root, vec![a.into(), b.into()]));
        arguments.iter().flat_map(|argument| self.contract(argument)).chain([root]).collect()
    }
}

#[test]
fn a_form_is_found_although_text_has_moved_its_signs() {
    let names = ["t", "p", "q"].map(String::from);
    let read = |text: &str| Vec::from(super::Formula::parse(text, &names).unwrap());
    let found = |pattern: &str, text: &str| {
        let trees = bind(&read(pattern), &read(text), 1, 2)?;
        Some(trees.iter().map(|tree| super::print::print(tree, &names, None)).collect::<Vec<_>>().join("; "))
    };
    assert_eq!(found("exp(-p*t) + q", "exp(-0.7*t) - 3.1*sin(t)").unwrap(), "0.7; -3.1*sin(t)");
    assert_eq!(found("p/4*t**q", "0.75*t**2").unwrap(), "3; 2");
    assert_eq!(found("p*t + p*q", "1.3*t + 1.4*t"), None);
    let definitions = Definitions::new(["bell(u) = exp(-u**2)"]).unwrap();
    let called =
        definitions.parse("3*bell(t - bell(p))", &mut names.to_vec(), super::Unknown::Refused).unwrap();
    assert_eq!(definitions.contract(&read("3*exp(-(t - exp(-p**2))**2)")), called);
}
