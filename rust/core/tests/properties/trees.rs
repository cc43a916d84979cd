//! Random formulas over three inputs.

use std::f64::consts::PI;

use eqsift_core::formula::{Formula, Node, OPERATORS};
use proptest::prelude::*;
use proptest::sample::select;

pub fn names() -> Vec<String> {
    ["a", "θ", "x_2"].map(String::from).to_vec()
}

/// Numbers that print as integers, fractions, multiples of π and decimals.
pub fn moderate_number() -> impl Strategy<Value = f64> + Clone {
    prop_oneof![
        (-4..5).prop_map(f64::from),
        (-9..10, 1..9, select(vec![1.0, PI]))
            .prop_map(|(top, bottom, unit)| f64::from(top) * unit / f64::from(bottom)),
        -10.0..10.0,
    ]
}

pub fn formula(number: impl Strategy<Value = f64> + 'static) -> impl Strategy<Value = Formula> {
    let leaf = prop_oneof![2 => (0..3_usize).prop_map(Node::input), 1 => number.prop_map(Node::number)];
    // Arithmetic, at the head of the table, is where brackets and rewriting rules are.
    let operator = prop_oneof![select(&OPERATORS[..8]), select(OPERATORS)];
    let tree = leaf.prop_map(|leaf| vec![leaf]).prop_recursive(5, 30, 2, move |argument| {
        (operator.clone(), [argument.clone(), argument]).prop_map(|(operator, arguments)| {
            [arguments[..operator.arity].concat(), vec![operator.op.into()]].concat()
        })
    });
    tree.prop_map(|nodes| Formula::try_from(nodes).unwrap())
}

/// Its values on rows of either sign.
pub fn values(formula: &Formula) -> [f64; 4] {
    let mut out = [0.0; 4];
    formula.evaluate(&[&[0.31, 1.7, -0.6, 2.9], &[0.83, 2.3, 1.4, -1.1], &[0.57, 1.2, -2.1, -0.4]], &mut out);
    out
}
