//! Simplification.

use eqsift_core::evolution::Rng;
use eqsift_core::formula::{Algebra, Formula, Node, Op, OpSet, tree};
use proptest::prelude::*;
use rand::{RngExt, SeedableRng};

use crate::trees::{formula, moderate_number, names};

const ROWS: [[f64; 3]; 3] = [[0.31, 0.83, 0.57], [1.7, -2.3, 1.2], [2.9, 1.4, -0.4]];
/// The first input is known to be positive, which allows more rules.
const LOWEST: [f64; 3] = [0.31, -2.3, -0.4];

/// The value on a row, with `noise` added at each operator. NaN if any part of the tree is not finite.
fn value(nodes: &[Node], row: &[f64; 3], noise: &mut impl FnMut() -> f64) -> f64 {
    let (root, first, second) = tree::split(nodes);
    if first.is_empty() {
        return if root.op == Op::Input { row[root.input as usize] } else { root.value };
    }
    let a = value(first, row, noise);
    let b = if second.is_empty() { a } else { value(second, row, noise) };
    let result = root.op.of(a, b);
    let is_finite = a.is_finite() && b.is_finite() && result.is_finite();
    if is_finite { result + noise() * (1.0 + result.abs()) } else { f64::NAN }
}

fn is_close(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-8 * (1.0 + a.abs())
}

proptest! {
    #![proptest_config(crate::seeded(5000))]

    #[test]
    fn simplifying_keeps_values(original in formula(moderate_number())) {
        let (algebra, nodes) = (Algebra { lowest: &LOWEST, operators: OpSet::ALL }, original.nodes());
        let rng = &mut Rng::seed_from_u64(0);
        for rewritten in [algebra.collect(nodes), algebra.expand(nodes), algebra.simplify(nodes)] {
            let rewritten = Formula::try_from(rewritten).unwrap();
            for row in &ROWS {
                let [before, after] = [nodes, rewritten.nodes()].map(|nodes| value(nodes, row, &mut || 0.0));
                // Where rounding alone changes the value, as in `sin(exp(50))` or `step(a - a)`, none is right.
                let is_stable = (0..8).all(|_| is_close(before, value(nodes, row, &mut || rng.random_range(-1e-13..1e-13))));
                prop_assert!(
                    !is_stable || is_close(before, after),
                    "{} is {before} but {} is {after} at {row:?}", original.text(&names()), rewritten.text(&names()),
                );
            }
        }
    }
}
