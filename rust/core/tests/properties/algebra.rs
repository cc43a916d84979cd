//! Simplification.

use eqsift_core::evolution::Rng;
use eqsift_core::formula::{Algebra, Evaluator, Formula, Interval, Node, Op, OpSet, tree};
use proptest::prelude::*;
use proptest::sample::select;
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

fn assert_same_values(original: &Formula, rewritten: Vec<Node>, rows: &[[f64; 3]], tolerance: f64) {
    let (nodes, rewritten) = (original.nodes(), Formula::try_from(rewritten).unwrap());
    let rng = &mut Rng::seed_from_u64(0);
    for row in rows {
        let before = value(nodes, row, &mut || 0.0);
        let after = Evaluator::value_at(rewritten.nodes(), |input| row[input]);
        let is_close =
            |other: f64, tolerance: f64| (before - other).abs() <= tolerance * (1.0 + before.abs());
        // Where rounding alone changes the value, as in `sin(exp(50))` or `step(a - a)`, none is right.
        let is_stable =
            (0..16).all(|_| is_close(value(nodes, row, &mut || rng.random_range(-1e-13..1e-13)), 1e-8));
        assert!(
            !is_stable || is_close(after, tolerance),
            "{} is {before} but {} is {after} at {row:?}",
            original.text(&names()),
            rewritten.text(&names()),
        );
    }
}

/// Sums and products of the shapes that the written form has rules for, with random numbers in place of `#`.
fn shapes() -> impl Strategy<Value = Formula> {
    let shape = select(vec![
        "#",
        "@",
        "(@ - #)",
        "(@ - 2003.7)",
        "@**#",
        "exp(#*@)",
        "exp(#*(@ - 2003.7))",
        "exp(#*@**2 + #*@)",
        "1/(# + exp(#*@ + #))",
        "exp(0.7*@)/(# + exp(0.7*@))",
        "tanh(#*@ + #)",
        "logistic(#*@ + #)",
        "1/(# + #/@)",
        "@**1.7/(# + @**1.7)",
        "(# + @)/(# + @)",
        "(# + #*@ + #*@**2)**#",
        "(# + #*@**#)**#",
        "@*(# + @*(@ + #))",
        "sin(1.3*@)",
        "cos(1.3*@ + #)",
        "sin(#*@ + #)",
        "cos(3*pi*@ + #)",
        "abs(#*@ + #)",
        "sqrt((@ + #)**2)",
        "max(#*@ + #, #)",
        "min(#*@, #*@ + #)",
        "asin(sin(#*@/5 + #))",
        "acos(cos(#*@/5 + #))",
        "1e-19*@**5.3",
    ]);
    let part = (shape, 0..3_usize, select(vec![" + #*", " + ", "*"]));
    (prop::collection::vec(part, 1..4), prop::collection::vec(moderate_number(), 16)).prop_map(
        |(parts, numbers)| {
            let parts = parts
                .iter()
                .map(|(shape, input, joint)| format!("{joint}{}", shape.replace('@', &names()[*input])));
            let text = numbers.iter().fold(format!("#{}", parts.collect::<String>()), |text, number| {
                text.replacen('#', &format!("({number})"), 1)
            });
            Formula::parse(&text, &names()).unwrap()
        },
    )
}

proptest! {
    #![proptest_config(crate::seeded(5000))]

    #[test]
    fn simplifying_keeps_values(original in formula(moderate_number())) {
        let (algebra, nodes) = (Algebra { lowest: &LOWEST, operators: OpSet::ALL }, original.nodes());
        for rewritten in [algebra.collect(nodes), algebra.expand(nodes), algebra.simplify(nodes)] {
            assert_same_values(&original, rewritten, &ROWS, 1e-8);
        }
    }

    /// The first input is positive, the second has either sign, and the third is far from zero and on a grid.
    #[test]
    fn the_written_form_keeps_values(original in prop_oneof![formula(moderate_number()), shapes()]) {
        let rows = [[0.31, 0.83, 2001.5], [1.7, -2.3, 2004.5], [2.9, 1.4, 2009.5]];
        let ranges = [0, 1, 2].map(|input| Interval::spanning(rows.map(|row| row[input])));
        let (algebra, nodes) = (Algebra { lowest: &ranges.map(|range| range.low), operators: OpSet::ALL }, original.nodes());
        assert_same_values(&original, algebra.present_on_grids(nodes, &ranges, &[0.0, 0.0, 1.0]), &rows, 1e-6);
    }
}
