//! The nats that it takes to write a formula down: its structure, and then its constants.
//!
//! A cost is minus the logarithm of how often such a part stands in such a place in scientists' formulas. They are
//! estimates, and were not counted in any collection of equations.

use crate::formula::numbers::Simple;
use crate::formula::{Node, Op, tree};

/// A fitted factor or offset. Its value is paid for apart.
const NUMBER: f64 = 0.3;
/// One more term or factor that reads an input, and what dividing by it adds.
const JOINT: f64 = 1.3;
const DIVISOR: f64 = 0.4;
/// A term like an earlier one, with constants of its own: a second peak, decay or tone.
const REPEAT: f64 = 1.5;
/// What a function adds for each function that it stands in, and a wave for standing in a function or holding one.
const NESTING: f64 = 1.5;
const NESTED_WAVE: f64 = 2.0;
/// An input in an exponent whose base reads one too.
const TOWER: f64 = 6.0;
/// A power with a simple exponent, which is paid for apart.
const SIMPLE_POWER: f64 = 0.7;
/// Laws seldom have a higher power than this, and a steep one runs wild beyond the rows.
const USUAL_POWER: f64 = 3.0;
const ORIGIN: f64 = 1.0;
/// Exponents are often simple. Other numbers depend on the units, and are simple this many nats less often.
const COEFFICIENT_DOUBT: f64 = 3.0;
/// That the target depends on any input at all.
const ANY_INPUT: f64 = 1.5;
/// What a power adds for each factor of e by which it is higher than usual.
const STEEPNESS: f64 = 3.0;

/// What the costs depend on besides the formula.
#[derive(Debug, Clone, Copy)]
pub struct Alphabet {
    /// How many inputs there are to choose from. Centred ones come after them.
    pub inputs: usize,
    /// What a fitted number costs. It could have moved the predictions over the target's spread, and is known to the noise.
    pub fitted_number: f64,
}

/// Where a part stands.
#[derive(Clone, Copy, Default)]
struct Place {
    functions: u32,
    is_in_wave: bool,
    /// Whether it is a term of the outermost sum, which has the target's unit.
    is_outermost: bool,
}

fn function_cost(op: Op) -> f64 {
    match op {
        Op::Neg => 0.3,
        Op::Square => 1.5,
        Op::Exp => 1.8,
        Op::Sqrt | Op::Log | Op::Pow => 2.2,
        Op::Sin | Op::Cos | Op::Logistic | Op::Abs | Op::Min | Op::Max => 3.0,
        Op::Tanh | Op::Step => 4.0,
        _ if op.is_defined() => 2.0,
        _ => 5.0,
    }
}

impl Alphabet {
    /// The cost of everything but the values of the fitted numbers.
    pub fn structure(self, nodes: &[Node]) -> f64 {
        let any_input = if tree::has_input(nodes) { ANY_INPUT } else { 0.0 };
        any_input + self.sum(nodes, Place { is_outermost: true, ..Place::default() })
    }

    fn sum(self, nodes: &[Node], place: Place) -> f64 {
        let mut terms = Vec::new();
        tree_terms(nodes, &mut terms);
        let term = |(index, term): (usize, &&[Node])| {
            let cost = self.part(term, place)
                + if index == 0 {
                    0.0
                } else if tree::has_input(term) {
                    JOINT
                } else {
                    NUMBER
                };
            // A weight of exactly one depends on the units.
            let is_bare = place.is_outermost && tree::has_input(term) && !has_weight(term);
            let cost =
                cost + if is_bare { self.simple_number(1.0, true).min(self.fitted_number) } else { 0.0 };
            let has_own_shape = tree::parameter_count(term) > 1;
            let is_repeat =
                has_own_shape && terms[..index].iter().any(|other| outline(other).eq(outline(term)));
            if is_repeat { cost.min(REPEAT) } else { cost }
        };
        // So does a one that is added to an input.
        let is_one =
            |term: &&[Node]| term[0].op == Op::Constant && term.len() == 1 && term[0].value.abs() == 1.0;
        let has_unit = !place.is_outermost
            && terms.iter().any(is_one)
            && terms.iter().any(|term| is_power_of_input(term));
        terms.iter().enumerate().map(term).sum::<f64>()
            + if has_unit { self.simple_number(1.0, true) } else { 0.0 }
    }

    fn part(self, nodes: &[Node], place: Place) -> f64 {
        let ((root, first, second), inner) = (tree::split(nodes), Place { is_outermost: false, ..place });
        match root.op {
            Op::Input => {
                let origin = if root.input as usize >= self.inputs { ORIGIN } else { 0.0 };
                (self.inputs as f64).ln() + NUMBER + origin
            }
            Op::Parameter => 0.0,
            Op::Constant => self.simple_number(root.value, root.value.abs() != 1.0 || place.is_outermost),
            Op::Mul | Op::Div => {
                let joint = if tree::has_input(first) && tree::has_input(second) { JOINT } else { NUMBER };
                let divisor = if root.op == Op::Div && tree::has_input(second) { DIVISOR } else { 0.0 };
                joint + divisor + self.sum(first, inner) + self.sum(second, inner)
            }
            Op::Pow if !tree::has_input(second) => {
                let power = match second[0].op {
                    Op::Constant => SIMPLE_POWER + self.simple_number(second[0].value, false),
                    _ => function_cost(Op::Pow),
                } + STEEPNESS * (second[0].value.abs() / USUAL_POWER).ln().max(0.0);
                power + self.sum(first, inner)
            }
            Op::Neg | Op::Square | Op::Sqrt => function_cost(root.op) + self.sum(first, inner),
            op => {
                let is_wave = matches!(op, Op::Sin | Op::Cos | Op::Tan);
                let oddness = NESTING * f64::from(place.functions)
                    + if place.is_in_wave || (is_wave && place.functions > 0) { NESTED_WAVE } else { 0.0 }
                    + if op == Op::Pow && tree::has_input(first) { TOWER } else { 0.0 };
                let inner = Place { functions: place.functions + 1, is_in_wave: is_wave, ..inner };
                let arguments = [first, second].into_iter().filter(|argument| !argument.is_empty());
                function_cost(op) + oddness + arguments.map(|argument| self.sum(argument, inner)).sum::<f64>()
            }
        }
    }

    /// The cost of a number that is not fitted.
    pub fn simple_number(self, value: f64, has_unit: bool) -> f64 {
        let doubt = if has_unit && value != 0.0 { COEFFICIENT_DOUBT } else { 0.0 };
        Simple::exactly(value)
            .map_or(ORIGIN, |simple| (simple.surprise() + doubt).min(self.fitted_number + 1.0))
    }
}

/// The terms of a sum, those that read an input first.
fn tree_terms<'a>(nodes: &'a [Node], terms: &mut Vec<&'a [Node]>) {
    match tree::split(nodes) {
        (Node { op: Op::Add | Op::Sub, .. }, first, second) => {
            [first, second].into_iter().for_each(|part| tree_terms(part, terms))
        }
        _ if tree::has_input(nodes) => {
            terms.insert(terms.partition_point(|term| tree::has_input(term)), nodes)
        }
        _ => terms.push(nodes),
    }
}

fn is_power_of_input(nodes: &[Node]) -> bool {
    nodes[0].op == Op::Input
        && nodes[1..].iter().all(|node| matches!(node.op, Op::Square | Op::Sqrt | Op::Constant | Op::Pow))
}

/// Whether a number multiplies a term.
fn has_weight(nodes: &[Node]) -> bool {
    match tree::split(nodes) {
        (Node { op: Op::Mul | Op::Div | Op::Neg, .. }, first, second) => {
            has_weight(first) || (!second.is_empty() && has_weight(second))
        }
        (root, ..) => root.op == Op::Parameter || (root.op == Op::Constant && root.value.abs() != 1.0),
    }
}

/// A term's inputs and functions, without its numbers and their arithmetic.
fn outline(nodes: &[Node]) -> impl Iterator<Item = (Op, u32)> {
    let is_telling =
        |node: &&Node| !node.is_number() && !matches!(node.op, Op::Add | Op::Sub | Op::Mul | Op::Neg);
    nodes
        .iter()
        .filter(is_telling)
        .map(|node| (if node.op == Op::Cos { Op::Sin } else { node.op }, node.input))
}
