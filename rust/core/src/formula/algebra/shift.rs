//! Inputs measured from an origin, as in `t - 57308.3`, which the algebra never multiplies out.
//!
//! Where an input lies far from zero, the parts of the opened bracket would be huge and nearly cancel.

use super::{Algebra, Atom, Node, Op, Sum, Term, add_numbers, is_fitted};

/// An input less an origin.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub(super) struct Shift {
    pub input: u32,
    pub origin: f64,
    /// Whether the origin is a choice, which fitting leaves alone.
    pub is_fixed: bool,
}

impl Shift {
    pub fn fitted(input: u32, origin: f64) -> Self {
        Self { input, origin, is_fixed: false }
    }

    pub fn fixed(input: u32, origin: f64) -> Self {
        Self { input, origin, is_fixed: true }
    }

    pub fn atom(self) -> Atom {
        if self.origin == 0.0 { Atom::Input(self.input) } else { Atom::Shifted(self) }
    }

    pub fn times(self, slope: f64) -> Term {
        Term::new(slope, [(self.atom(), 1.0)])
    }

    /// Writes `input - origin`, or `origin - input`.
    pub fn write(self, is_reversed: bool, out: &mut Vec<Node>) {
        let (input, number) =
            (Node::input(self.input as usize), if self.is_fixed { Node::constant } else { Node::number });
        out.extend(match (is_reversed, self.origin < 0.0) {
            (true, _) => [number(self.origin), input, Op::Sub.into()],
            (false, true) => [input, number(-self.origin), Op::Add.into()],
            (false, false) => [input, number(self.origin), Op::Sub.into()],
        });
    }
}

impl Atom {
    /// The input and its origin, which is zero for a bare input.
    pub(super) fn as_shift(&self) -> Option<Shift> {
        match *self {
            Self::Input(input) => Some(Shift::fixed(input, 0.0)),
            Self::Shifted(shift) => Some(shift),
            _ => None,
        }
    }
}

impl Term {
    /// The input and its origin, if the term is a number times that.
    pub(super) fn as_linear(&self) -> Option<Shift> {
        match self.factors.as_slice() {
            [(atom, 1.0)] => atom.as_shift(),
            _ => None,
        }
    }
}

impl Sum {
    /// The term that is a number, and the others.
    pub(super) fn split_number(&self) -> (f64, Self) {
        match self.0.split_first() {
            Some((first, others)) if first.factors.is_empty() => (first.coefficient, Self(others.to_vec())),
            _ => (0.0, self.clone()),
        }
    }

    /// `(t - origin) + c` as one shifted input, unless that would turn a simple `c` into a number to fit.
    pub(super) fn as_one_shift(&self) -> Option<Term> {
        let [number, line] = self.0.as_slice() else { return None };
        let shift = line.as_linear().filter(|shift| shift.origin != 0.0 && number.factors.is_empty())?;
        let origin = add_numbers(shift.origin, -number.coefficient / line.coefficient);
        (line.coefficient.abs() == 1.0 && (!shift.is_fixed || is_fitted(number.coefficient)))
            .then(|| Shift::fitted(shift.input, origin).times(line.coefficient))
    }

    /// The same sum with its linear terms in one input measured from another origin.
    pub(super) fn moved_to(&self, target: Shift) -> Self {
        Self::new(self.0.iter().flat_map(|term| match term.as_linear() {
            Some(own) if own.input == target.input => {
                let offset = term.coefficient * add_numbers(target.origin, -own.origin);
                vec![target.times(term.coefficient), Term::number(offset)]
            }
            _ => vec![term.clone()],
        }))
    }

    /// Collects the linear terms of each input that has several origins.
    pub(super) fn on_one_origin(self) -> Self {
        let linear = || self.0.iter().filter_map(Term::as_linear);
        let has_other = |own: &Shift| linear().any(|other| other.input == own.input && other != *own);
        match linear().filter(|own| own.origin != 0.0).find(has_other) {
            Some(first) => self.moved_to(first).on_one_origin(),
            None => self,
        }
    }

    /// The sum with the origins of its linear terms fixed, if any is fitted. A fitted offset makes them redundant.
    pub(super) fn with_fixed_origins(&self) -> Option<Self> {
        let free = |term: &Term| term.as_linear().filter(|shift| !shift.is_fixed);
        let fix = |term: &Term| {
            free(term).map_or_else(
                || term.clone(),
                |shift| Shift { is_fixed: true, ..shift }.times(term.coefficient),
            )
        };
        self.0.iter().any(|term| free(term).is_some()).then(|| Self(self.0.iter().map(fix).collect()))
    }
}

impl Algebra<'_> {
    /// `first + second` or `first - second` as one shifted input, if it is a bracket to keep closed.
    pub(super) fn shifted(&self, op: Op, first: &[Node], second: &[Node]) -> Option<Sum> {
        let (&[a], &[b]) = (first, second) else { return None };
        let (input, number) = if a.op == Op::Input { (a, b) } else { (b, a) };
        if input.op != Op::Input || !number.is_number() {
            return None;
        }
        let origin = if op == Op::Sub { number.value } else { -number.value };
        let is_fixed = number.op == Op::Constant && is_fitted(origin);
        // The lowest value is all that is known. Many small origins are near it by chance, as in `x - 1`.
        let reach = if origin.abs() > 20.0 { 0.15 } else { 0.01 * f64::from(is_fitted(origin)) };
        let is_far = (self.lowest_of(input.input) - origin).abs() < reach * origin.abs();
        let sign = if op == Op::Sub && a.is_number() { -1.0 } else { 1.0 };
        (is_fixed || is_far).then(|| Sum(vec![Shift { input: input.input, origin, is_fixed }.times(sign)]))
    }

    /// Makes an exponent's number the origin of an input, if outside it would dwarf the exponential's values.
    pub(super) fn with_number_as_origin(&self, exponent: Sum) -> Sum {
        const HARMLESS: f64 = 12.0;
        let number = exponent.0.first().filter(|term| term.factors.is_empty());
        let Some(number) = number.map(|term| term.coefficient).filter(|number| number.abs() > HARMLESS)
        else {
            return exponent;
        };
        for (index, term) in exponent.0.iter().enumerate() {
            let Some(Shift { input, origin, .. }) = term.as_linear() else { continue };
            let at_lowest = term.coefficient * (self.lowest_of(input) - origin);
            if (at_lowest + number).abs() < at_lowest.abs() {
                let shifted =
                    Shift::fitted(input, origin - number / term.coefficient).times(term.coefficient);
                return exponent.replacing(&[0, index], Sum(vec![shifted]));
            }
        }
        exponent
    }
}
