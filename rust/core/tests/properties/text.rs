//! Printing and parsing.

use eqsift_core::formula::tree::{has_input, subtree};
use eqsift_core::formula::{Formula, Op};
use proptest::prelude::*;

use crate::trees::{formula, moderate_number, names, values};

fn any_number() -> impl Strategy<Value = f64> {
    prop_oneof![3 => moderate_number(), 1 => prop::num::f64::NORMAL | prop::num::f64::SUBNORMAL | prop::num::f64::NEGATIVE]
}

fn reread(formula: &Formula) -> Formula {
    Formula::parse(&formula.text(&names()), &names()).unwrap()
}

proptest! {
    #![proptest_config(crate::seeded(5000))]

    /// The parser folds `-(2)` and `x**2` into one node each, so the identity is on what it gives.
    #[test]
    fn print_then_parse_is_the_identity(tree in formula(any_number())) {
        let formula = reread(&tree);
        prop_assert_eq!(reread(&formula), formula, "{}", tree.text(&names()));
    }

    #[test]
    fn text_keeps_values(tree in formula(any_number())) {
        // An exponent that folds into one number, such as `-(-1)`, gets a more exact kernel.
        let folds = |root: usize| tree.nodes()[root].op.arity() > 0 && !has_input(&tree.nodes()[subtree(tree.nodes(), root)]);
        prop_assume!(!(1..tree.nodes().len()).any(|at| tree.nodes()[at].op == Op::Pow && folds(at - 1)));
        for (before, after) in values(&tree).into_iter().zip(values(&reread(&tree))) {
            prop_assert!(before == after || !before.is_finite(), "{}: {before} became {after}", tree.text(&names()));
        }
    }

    #[test]
    fn any_text_is_refused_or_read_back(text in r"([-+*/^(),. e0-9aθ]|\*\*|pi|sin\(|max\(|\PC){0,14}") {
        if let Ok((formula, names)) = Formula::parse_free(&text) {
            prop_assert_eq!(Formula::parse(&formula.text(&names), &names), Ok(formula));
        }
    }
}

#[test]
fn signs_remainders_and_factorials_are_read_as_in_python() {
    for (text, printed) in [
        ("a + -2.5*b - -3", "a - 2.5*b + 3"),
        ("-a % 3*b", "mod(-a, 3)*b"),
        ("factorial(a)", "gamma(a + 1)"),
        ("gamma*gamma(floor)", "gamma*gamma(floor)"),
    ] {
        let (formula, names) = Formula::parse_free(text).unwrap();
        assert_eq!(formula.text(&names), printed);
    }
}
