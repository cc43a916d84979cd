//! Polynomials and exponentials about an origin near the data, and squares about their vertex.

use super::super::{Shift, add_numbers, is_whole};
use super::{Atom, Op, Place, Presenter, Sum, Term, add_fitted};
use crate::formula::{Interval, tree};

/// An input is far from zero if so many widths of its range lie between.
const FAR: f64 = 5.0;
/// An exponential's amplitude about zero is out of proportion if it is `exp` of this off its values.
const OUT_OF_PROPORTION: f64 = 14.0;
const HIGHEST_POWER: f64 = 12.0;

/// The terms of a sum that are a polynomial in one input, and the others.
pub(super) struct Polynomial {
    pub variable: Shift,
    /// Of the powers of the variable, from the zeroth up. There are at least two.
    pub coefficients: Vec<f64>,
    /// The terms that it was read from, but for the number.
    pub terms: Vec<Term>,
    pub rest: Sum,
}

impl Polynomial {
    /// The whole sum again, with one term for each power.
    pub fn sum(&self) -> Sum {
        let term = |(power, &coefficient): (usize, &f64)| {
            Term::new(coefficient, [(self.variable.atom(), power as f64)])
        };
        Sum::new(self.coefficients.iter().enumerate().map(term)).plus(self.rest.clone())
    }
}

/// The coefficients of a term in the powers of `variable`, if it is a polynomial in that alone.
fn coefficients_of(term: &Term, variable: Shift) -> Option<Vec<f64>> {
    let mut product = vec![term.coefficient];
    for (atom, power) in &term.factors {
        let base = match (atom, atom.as_shift()) {
            _ if !is_whole(*power) || !(1.0..=HIGHEST_POWER).contains(power) => return None,
            (_, Some(own)) if own.input == variable.input => {
                vec![add_numbers(variable.origin, -own.origin), 1.0]
            }
            (Atom::Group(inner), _) => inner.0.iter().try_fold(Vec::new(), |mut total, term| {
                add_to(&mut total, 0, coefficients_of(term, variable)?);
                Some(total)
            })?,
            _ => return None,
        };
        for _ in 0..*power as usize {
            for (degree, factor) in std::mem::take(&mut product).into_iter().enumerate() {
                add_to(&mut product, degree, base.iter().map(|other| factor * other));
            }
            if product.len() > 1 + HIGHEST_POWER as usize {
                return None;
            }
        }
    }
    Some(product)
}

/// Adds coefficients, the first of them to that of the power `lowest`.
fn add_to(total: &mut Vec<f64>, lowest: usize, coefficients: impl IntoIterator<Item = f64>) {
    for (degree, coefficient) in (lowest..).zip(coefficients) {
        total.resize(total.len().max(degree + 1), 0.0);
        total[degree] = add_numbers(total[degree], coefficient);
    }
}

/// The number in `range` with the fewest digits, and of those the nearest to `wanted`.
pub(super) fn roundest(range: Interval, wanted: f64) -> f64 {
    let top = range.abs().high.log10().floor() as i32;
    let at_decade = |decade: i32| {
        let unit = 10_f64.powi(decade);
        let (first, last) = ((range.low / unit).ceil(), (range.high / unit).floor());
        let count = (first <= last).then(|| (wanted / unit).round().clamp(first, last))?;
        format!("{count}e{decade}").parse().ok()
    };
    (top.saturating_sub(15)..=top).rev().find_map(at_decade).unwrap_or(wanted)
}

impl Presenter<'_> {
    /// How many widths of its range an input lies from zero.
    pub(super) fn remoteness(&self, input: u32) -> f64 {
        let range = self.range(input);
        if range.width() > 0.0 { range.abs().low / range.width() } else { 0.0 }
    }

    /// A round number in the input's range, or just beyond an end of it.
    pub(super) fn round_origin(&self, input: u32) -> f64 {
        let range = self.range(input);
        let margin = 0.1 * range.width();
        roundest(Interval { low: range.low - margin, high: range.high + margin }, range.low)
    }

    /// The origin that polynomials in an input are written about.
    pub(super) fn origin(&self, input: u32) -> f64 {
        if self.remoteness(input) >= FAR { self.round_origin(input) } else { 0.0 }
    }

    pub(super) fn polynomial(&self, sum: &Sum, input: u32) -> Polynomial {
        let variable = Shift::fixed(input, self.origin(input));
        let mut found =
            Polynomial { variable, coefficients: vec![0.0; 2], terms: Vec::new(), rest: Sum::number(0.0) };
        for term in &sum.0 {
            if let Some(coefficients) = coefficients_of(term, variable) {
                add_to(&mut found.coefficients, 0, coefficients);
                found.terms.extend((!term.factors.is_empty()).then(|| term.clone()));
            } else {
                found.rest.0.push(term.clone());
            }
        }
        found
    }

    /// The polynomial of each input that has one in the sum.
    fn polynomials(&self, sum: &Sum) -> impl Iterator<Item = Polynomial> {
        let inputs = tree::renumber_inputs(&self.algebra.write(sum)).1;
        inputs
            .into_iter()
            .map(|input| self.polynomial(sum, input as u32))
            .filter(|found| !found.terms.is_empty())
    }

    /// The slope, and the input less the point where the sum is zero, if it is a line in one input.
    pub(super) fn line(&self, sum: &Sum) -> Option<(f64, Shift)> {
        let Polynomial { variable, coefficients, rest, .. } = self.polynomials(sum).next()?;
        let &[offset, slope] = coefficients.as_slice() else { return None };
        let zero = Shift::fitted(variable.input, add_numbers(variable.origin, -offset / slope));
        (rest.0.is_empty() && zero.origin.is_finite()).then_some((slope, zero))
    }
}

/// `a*x**2 + b*x + c` to `a*(x - x0)**2 + d`, where that is the shape of a peak or a dip near the data.
pub(super) fn complete_square(presenter: &Presenter, sum: &Sum, place: Place) -> Vec<Sum> {
    let is_exponent = place == Place::Argument(Op::Exp);
    let complete = |found: Polynomial| {
        let (&[c, b, a], Shift { input, origin, .. }) = (found.coefficients.as_slice(), found.variable)
        else {
            return None;
        };
        let (vertex, height) = (add_numbers(origin, -b / (2.0 * a)), add_fitted(c, -b * b / (4.0 * a)));
        let range = presenter.range(input);
        let is_near = (vertex - range.middle()).abs() <= range.width();
        let is_complete = matches!(found.terms.as_slice(), [term] if matches!(term.factors[..], [(_, 2.0)]));
        let square = Term::new(a, [(Shift::fitted(input, vertex).atom(), 2.0)]);
        (is_near && !is_complete && (is_exponent || height * a >= 0.0))
            .then(|| Sum::new([square, Term::number(height)]).plus(found.rest))
    };
    let shapes_peak = is_exponent || matches!(place, Place::Bracket(power) if power < 1.0);
    if shapes_peak { presenter.polynomials(sum).filter_map(complete).collect() } else { Vec::new() }
}

/// Horner's form, `a*x*(x + b) + c`, or a form with more numbers than coefficients, to one term for each power.
pub(super) fn open_nested(presenter: &Presenter, sum: &Sum, _: Place) -> Vec<Sum> {
    let is_redundant = |found: &Polynomial| {
        let own = Sum::new(found.terms.iter().cloned().chain([Term::number(sum.split_number().0)]));
        tree::parameter_count(&presenter.algebra.write(&own)) > found.coefficients.len()
    };
    let is_nested = |term: &Term| {
        let is_variable = |atom: &Atom| atom.as_shift().is_some_and(|shift| shift.is_fixed);
        let is_bracket = |atom: &Atom| !is_variable(atom);
        matches!(term.factors.as_slice(), [(a, _), (b, 1.0)] | [(b, 1.0), (a, _)] if is_variable(a) && is_bracket(b))
            && presenter.has_fitted(&Sum(vec![term.clone()]))
    };
    presenter
        .polynomials(sum)
        .filter(|found| found.terms.iter().any(is_nested) || is_redundant(found))
        .map(|found| found.sum())
        .collect()
}

/// `a*year + b` to `a*(year - 2000) + c`, and likewise any polynomial of several terms.
pub(super) fn about_origin(presenter: &Presenter, sum: &Sum, place: Place) -> Vec<Sum> {
    // A line that reaches zero near the data says where, and stays.
    let is_trend = |Shift { input, origin, .. }| {
        let range = presenter.range(input);
        place == Place::Root
            && (sum.split_number().0 != 0.0 || (origin - range.middle()).abs() > 1.5 * range.width())
    };
    let applies =
        |found: &Polynomial| found.terms.len() > 1 || found.terms[0].as_linear().is_some_and(is_trend);
    presenter.polynomials(sum).filter(applies).map(|found| found.sum()).collect()
}

/// `a*exp(k*t)` to `b*exp(k*(t - 57300))`, where `a` is the value at a time far from the data.
pub(super) fn exponential_about_origin(presenter: &Presenter, sum: &Sum, place: Place) -> Vec<Sum> {
    let moved = |term: &Term| {
        let Shift { input, origin, .. } = term.as_linear().filter(|_| place == Place::Argument(Op::Exp))?;
        let limit = if presenter.remoteness(input) >= FAR { 3.0 } else { OUT_OF_PROPORTION };
        if term.coefficient.abs() * presenter.range(input).abs().low > limit {
            return Some(sum.moved_to(Shift::fixed(input, presenter.round_origin(input))));
        }
        ((term.coefficient * origin).abs() <= limit).then(|| sum.moved_to(Shift::fixed(input, 0.0)))
    };
    sum.0.iter().filter_map(moved).collect()
}

/// Lays a polynomial out from its highest power down, ahead of the sum's other terms.
pub(super) fn in_falling_order(presenter: &Presenter, sum: &Sum, _: Place) -> Vec<Sum> {
    let power_of = |term: &Term| match term.factors.as_slice() {
        [(atom, power)] if is_whole(*power) && *power > 0.0 => Some((atom.as_shift()?.input, -*power as i32)),
        _ => None,
    };
    let powers: Vec<_> = sum.0.iter().filter_map(power_of).collect();
    let has_several =
        |(place, own): (usize, &(u32, i32))| powers[..place].iter().any(|other| other.0 == own.0);
    if !powers.iter().enumerate().any(has_several) {
        return Vec::new();
    }
    let (mut terms, mut nodes) = (sum.0.clone(), Vec::new());
    terms.sort_by_key(|term| (term.factors.is_empty(), power_of(term).is_none(), power_of(term)));
    presenter.algebra.write_terms(&terms[0], terms[1..].iter(), &mut nodes);
    vec![Sum::atom(Atom::Written(nodes.into()))]
}
