//! Interval arithmetic.

use eqsift_core::formula::interval::{bounds, is_regular};
use eqsift_core::formula::{Evaluator, Formula, Interval};
use proptest::prelude::*;

use crate::trees::{formula, moderate_number, names};

fn range() -> impl Strategy<Value = Interval> {
    [moderate_number(), moderate_number()].prop_map(Interval::spanning)
}

/// Where a point lies along each side of a box.
fn shares() -> impl Strategy<Value = [f64; 3]> {
    prop::array::uniform3(prop_oneof![Just(0.0), Just(1.0), 0.0..1.0])
}

proptest! {
    #![proptest_config(crate::seeded(5000))]

    #[test]
    fn values_lie_within_the_bounds(
        tree in formula(moderate_number()),
        ranges in [range(), range(), range()],
        points in prop::collection::vec(shares(), 8),
    ) {
        let nodes = tree.nodes();
        let (enclosure, regular) = (bounds(nodes, &ranges), is_regular(nodes, &ranges, 64));
        prop_assert!(regular || enclosure.is_none());
        for point in points {
            let at = |input: usize| (ranges[input].low + point[input] * ranges[input].width()).min(ranges[input].high);
            let part = |root| Evaluator::value_at(&nodes[eqsift_core::formula::tree::subtree(nodes, root)], at);
            let parts: Vec<f64> = (0..nodes.len()).map(part).collect();
            // Past an overflow the evaluator's value is not the tree's, and near one rounding decides a wave.
            // It also decides a jump, or a power of a negative base, where a part is nearly whole.
            let is_nearly_whole = |part: &f64| part.fract() != 0.0 && (part - part.round()).abs() < 1e-12;
            if regular && !parts.iter().any(|part| part.abs() > 1e6 || is_nearly_whole(part)) {
                let (value, Interval { low, high }) = (parts[nodes.len() - 1], enclosure.unwrap_or(Interval::ALL));
                let slack = 1e-7 * (1.0 + value.abs());
                prop_assert!(low - slack <= value && value <= high + slack, "{} is {value}", tree.text(&names()));
            }
        }
    }
}

fn parsed(text: &str) -> Formula {
    Formula::parse(text, &["x", "y"].map(String::from)).unwrap()
}

#[test]
fn poles_and_gaps_are_told_from_false_alarms() {
    for (text, low, high, expected) in [
        ("1/(x**2 - x + 1)", -10.0, 10.0, true),
        ("1/(x**2 - x + 1) + 1/(y**2 - y + 1)", -10.0, 10.0, true),
        ("log(x**2 + x*y + y**2 + 3)", -2.0, 2.0, true),
        ("1/(1 + exp(900*x))", -5.0, 5.0, true),
        ("sqrt(3*x*x + y**4)", -1.0, 2.0, true),
        ("sqrt(1 - x**2)", -1.0, 1.0, true),
        ("x**0.3 + x**y", 0.0, 4.0, true),
        ("1/(x - log(x))", 1e-6, 1e6, true),
        ("tan(x)", -1.5, 1.5, true),
        ("tan(x)", 1.0, 2.0, false),
        ("1/(x**2 - x - 1)", -10.0, 10.0, false),
        ("1/(x**2 - 2*x + 1)", 0.0, 3.0, false),
        ("tanh(1/(x - y))", 1.0, 2.0, false),
        ("x**-0.3", 0.0, 4.0, false),
        ("x**0.3", -0.1, 4.0, false),
        ("log(1 + sin(x))", 0.0, 5.0, false),
        ("asin(x/2)", 0.0, 2.1, false),
    ] {
        assert_eq!(is_regular(parsed(text).nodes(), &[Interval { low, high }; 2], 100), expected, "{text}");
    }
}

#[test]
fn bounds_are_tight_where_each_input_occurs_once() {
    let ranges = [Interval { low: -1.0, high: 2.0 }, Interval { low: 1.0, high: 4.0 }];
    for (text, low, high) in [
        ("x*x", 0.0, 4.0),
        ("x**3/y", -1.0, 8.0),
        ("y**x", 0.25, 16.0),
        ("cos(x*pi/2)", -1.0, 1.0),
        ("abs(x - y)", 0.0, 5.0),
        ("1/(1 + exp(1000*x))", 0.0, 1.0),
    ] {
        assert_eq!(bounds(parsed(text).nodes(), &ranges), Some(Interval { low, high }), "{text}");
    }
}
