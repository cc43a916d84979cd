//! Simplification. A tree is read into a sum of products of powers, rewritten while that shortens it, and
//! written back. Values are kept wherever the original is finite and the inputs are within their known bounds.

mod functions;
mod present;
mod rewrite;
mod shift;
mod write;

use std::cmp::Ordering;
use std::rc::Rc;

pub use present::grid_step;
use shift::Shift;

use super::numbers::{Simple, clean};
use super::tree::split;
use super::{Node, Op, OpSet};

/// What a power is taken of.
#[derive(Debug, Clone, PartialEq, PartialOrd)]
enum Atom {
    /// A number that is written before the other terms of its sum. Only the written form has these.
    Leading(f64),
    Input(u32),
    Shifted(Shift),
    Group(Rc<Sum>),
    Call(Op, Rc<[Sum]>),
    /// A part that is laid out already. Only the written form has these.
    Written(Rc<[Node]>),
}

type Factor = (Atom, f64);

/// A coefficient times powers of different atoms, in sorted order.
#[derive(Debug, Clone, PartialEq, PartialOrd)]
struct Term {
    factors: Vec<Factor>,
    coefficient: f64,
}

/// Terms with different factors, in sorted order, so that a number comes first. Zero has none.
#[derive(Debug, Clone, PartialEq, PartialOrd)]
struct Sum(Vec<Term>);

fn order<T: PartialOrd>(a: &T, b: &T) -> Ordering {
    a.partial_cmp(b).unwrap_or(Ordering::Equal)
}

fn is_whole(value: f64) -> bool {
    value.fract() == 0.0
}

/// Whether a number is written as a parameter.
fn is_fitted(value: f64) -> bool {
    Simple::exactly(value).is_none()
}

/// `a + b`, or zero if they differ only by rounding.
fn add_numbers(a: f64, b: f64) -> f64 {
    if (a + b).abs() < 4.0 * f64::EPSILON * a.abs() { 0.0 } else { clean(a + b) }
}

impl Term {
    fn number(value: f64) -> Self {
        Self { factors: Vec::new(), coefficient: clean(value) }
    }

    fn new(coefficient: f64, factors: impl IntoIterator<Item = Factor>) -> Self {
        let mut factors: Vec<Factor> = factors.into_iter().collect();
        factors.sort_by(|a, b| order(&a.0, &b.0));
        factors.dedup_by(|next, kept| next.0 == kept.0 && (kept.1 = add_numbers(kept.1, next.1), true).1);
        factors.retain(|factor| factor.1 != 0.0);
        Self { factors, coefficient: clean(coefficient) }
    }

    fn times(&self, other: &Self) -> Self {
        Self::new(self.coefficient * other.coefficient, self.factors.iter().chain(&other.factors).cloned())
    }

    /// Raises each part, which is right if the power is whole or no part is negative.
    fn raised(&self, power: f64) -> Self {
        let factors = self.factors.iter().map(|(atom, exponent)| (atom.clone(), clean(exponent * power)));
        Self { factors: factors.collect(), coefficient: clean(self.coefficient.powf(power)) }
    }

    fn without(&self, factor: usize) -> Self {
        let mut rest = self.clone();
        rest.factors.remove(factor);
        rest
    }

    /// The argument, if the term is a coefficient times one call of `op`.
    fn argument_of(&self, op: Op) -> Option<&Sum> {
        match self.factors.as_slice() {
            [(Atom::Call(called, arguments), 1.0)] if *called == op => Some(&arguments[0]),
            _ => None,
        }
    }
}

impl Sum {
    fn new(terms: impl IntoIterator<Item = Term>) -> Self {
        let mut terms: Vec<Term> = terms.into_iter().collect();
        terms.sort_by(|a, b| order(&a.factors, &b.factors));
        terms.dedup_by(|next, kept| {
            next.factors == kept.factors
                && (kept.coefficient = add_numbers(kept.coefficient, next.coefficient), true).1
        });
        terms.retain(|term| term.coefficient != 0.0);
        Self(terms)
    }

    fn number(value: f64) -> Self {
        Self::new([Term::number(value)])
    }

    fn atom(atom: Atom) -> Self {
        Self(vec![Term { factors: vec![(atom, 1.0)], coefficient: 1.0 }])
    }

    fn as_number(&self) -> Option<f64> {
        match self.0.as_slice() {
            [] => Some(0.0),
            [term] if term.factors.is_empty() => Some(term.coefficient),
            _ => None,
        }
    }

    /// The argument, if the sum is exactly one call of `op`.
    fn argument_of(&self, op: Op) -> Option<&Self> {
        match self.0.as_slice() {
            [term] if term.coefficient == 1.0 => term.argument_of(op),
            _ => None,
        }
    }

    fn times(&self, factor: &Term) -> Self {
        Self::new(self.0.iter().map(|term| term.times(factor)))
    }

    fn scaled(&self, factor: f64) -> Self {
        self.times(&Term::number(factor))
    }

    fn plus(self, other: Self) -> Self {
        Self::new(self.0.into_iter().chain(other.0))
    }

    fn replacing(&self, removed: &[usize], added: Self) -> Self {
        let kept = self.0.iter().enumerate().filter(|(index, _)| !removed.contains(index));
        Self::new(kept.map(|(_, term)| term.clone()).chain(added.0))
    }

    /// The sum as one term, exactly as it stands.
    fn grouped(mut self) -> Term {
        match self.0.len() {
            0 => Term::number(0.0),
            1 => self.0.remove(0),
            _ => self.as_one_shift().unwrap_or_else(|| Term {
                factors: vec![(Atom::Group(Rc::new(self)), 1.0)],
                coefficient: 1.0,
            }),
        }
    }

    /// The sum as one term, with a coefficient of one inside so that none is redundant.
    fn normalised(self) -> Term {
        if self.0.len() < 2 || self.0.iter().any(|term| term.coefficient.abs() == 1.0) {
            return self.grouped();
        }
        let scale = self.0[self.0.len() - 1].coefficient.abs();
        Term { coefficient: scale, ..self.scaled(1.0 / scale).grouped() }
    }
}

impl From<Term> for Sum {
    /// Opens the brackets of a term that is only a number times a group.
    fn from(term: Term) -> Self {
        match term.factors.as_slice() {
            [(Atom::Group(inner), 1.0)] => inner.scaled(term.coefficient),
            _ => Self::new([term]),
        }
    }
}

/// Simplifies trees, given what is known of the inputs.
#[derive(Debug, Clone, Copy)]
pub struct Algebra<'a> {
    /// The lowest value of each input. Inputs beyond its end may be anything.
    pub lowest: &'a [f64],
    /// The operators to write with, where there is a choice.
    pub operators: OpSet,
}

impl Algebra<'_> {
    /// Folds numbers, and collects like terms and powers.
    pub fn collect(&self, nodes: &[Node]) -> Vec<Node> {
        self.written_or(&self.read(nodes), nodes)
    }

    /// As [`Self::collect`], after multiplying out the outer brackets.
    pub fn expand(&self, nodes: &[Node]) -> Vec<Node> {
        self.written_or(&rewrite::expanded(&self.read(nodes), false), nodes)
    }

    /// The shortest form that factoring and regrouping reach.
    pub fn simplify(&self, nodes: &[Node]) -> Vec<Node> {
        self.written_or(&self.shortest(self.read(nodes)), nodes)
    }

    /// The bases and powers whose product is the tree, but for a number.
    pub fn factors(&self, nodes: &[Node]) -> Vec<(Vec<Node>, f64)> {
        let written = |(atom, power): Factor| (self.write(&Sum::atom(atom)), power);
        self.read(nodes).normalised().factors.into_iter().map(written).collect()
    }

    /// Folding can overflow where the original does not.
    fn written_or(&self, sum: &Sum, original: &[Node]) -> Vec<Node> {
        let nodes = self.write(sum);
        if nodes.iter().all(|node| node.value.is_finite()) { nodes } else { original.to_vec() }
    }

    fn read(&self, nodes: &[Node]) -> Sum {
        let (root, first, second) = split(nodes);
        let (a, b) = (|| self.read(first), || self.read(second));
        match root.op {
            Op::Input => Sum::atom(Atom::Input(root.input)),
            Op::Constant | Op::Parameter => Sum::number(root.value),
            Op::Add | Op::Sub => self.shifted(root.op, first, second).unwrap_or_else(|| {
                a().plus(if root.op == Op::Sub { b().scaled(-1.0) } else { b() }).on_one_origin()
            }),
            Op::Neg => a().scaled(-1.0),
            Op::Mul => self.multiply(a(), b()),
            Op::Div => self.multiply(a(), self.raise(b(), -1.0)),
            Op::Square => self.raise(a(), 2.0),
            Op::Sqrt => self.raise(a(), 0.5),
            op if op.arity() == 2 => self.binary(op, a(), b()),
            op => self.call(op, a()),
        }
    }

    fn multiply(&self, a: Sum, b: Sum) -> Sum {
        self.merge_exponentials(a.normalised().times(&b.normalised())).into()
    }

    fn raise(&self, base: Sum, power: f64) -> Sum {
        self.merge_exponentials(self.raise_term(base.normalised(), power)).into()
    }

    fn raise_term(&self, base: Term, power: f64) -> Term {
        if power == 0.0 {
            return Term::number(1.0);
        }
        if is_whole(power) || base.factors.is_empty() {
            return base.raised(power);
        }
        let (free, signed): (Vec<_>, Vec<_>) = base
            .factors
            .into_iter()
            .partition(|(atom, exponent)| !is_whole(*exponent) || self.is_at_least_zero(atom));
        let free = Term { factors: free, coefficient: base.coefficient.abs() }.raised(power);
        let signed = Term { factors: signed, coefficient: base.coefficient.signum() };
        let rest = match signed.factors.as_slice() {
            [] => signed.raised(power),
            [(_, 1.0 | -1.0)] if signed.coefficient > 0.0 => signed.raised(power),
            _ => Term::new(1.0, [(Atom::Group(Rc::new(signed.into())), power)]),
        };
        free.times(&rest)
    }

    fn is_at_least_zero(&self, atom: &Atom) -> bool {
        match atom {
            Atom::Input(input) => self.lowest_of(*input) >= 0.0,
            Atom::Shifted(shift) => self.lowest_of(shift.input) >= shift.origin,
            Atom::Call(Op::Max, arguments) => arguments.iter().any(|sum| self.is_never_negative(sum)),
            Atom::Call(Op::Min, arguments) => arguments.iter().all(|sum| self.is_never_negative(sum)),
            Atom::Call(op, _) => {
                matches!(op, Op::Exp | Op::Abs | Op::Acos | Op::Logistic | Op::Step | Op::Cosh)
            }
            Atom::Group(sum) => self.is_never_negative(sum),
            Atom::Leading(number) => *number >= 0.0,
            Atom::Written(_) => false,
        }
    }

    fn is_never_negative(&self, sum: &Sum) -> bool {
        sum.0.iter().all(|term| term.coefficient > 0.0 && self.has_no_sign(&term.factors))
    }

    fn lowest_of(&self, input: u32) -> f64 {
        self.lowest.get(input as usize).copied().unwrap_or(f64::NEG_INFINITY)
    }

    fn has_no_sign(&self, factors: &[Factor]) -> bool {
        factors.iter().all(|(atom, exponent)| (exponent % 2.0).abs() != 1.0 || self.is_at_least_zero(atom))
    }

    fn is_positive(&self, atom: &Atom) -> bool {
        matches!(atom, Atom::Input(input) if self.lowest_of(*input) > 0.0)
    }
}
