//! Midpoints, widths and typical values in place of the coefficients that hide them.

use super::super::{Shift, is_whole};
use super::polynomials::roundest;
use super::sigmoids::binomial;
use super::{Atom, Node, Op, Place, Presenter, Sum, Term, for_factors, is_fitted};
use crate::formula::numbers::clean;

/// Under this power, the scale that stands for a coefficient would lie decades from the data.
const LOWEST_POWER: f64 = 0.2;
/// A coefficient is giant, or tiny, if it lies so many decades from one.
const GIANT: f64 = 6.0;
const HIGH_POWER: f64 = 4.0;

impl Presenter<'_> {
    /// `base/scale`, or `scale/base`, as one part.
    fn ratio(&self, base: &Atom, scale: Node, is_inverted: bool) -> Atom {
        let mut parts = [self.algebra.write(&Sum::atom(base.clone())), vec![scale], vec![Op::Div.into()]];
        parts.swap(0, usize::from(is_inverted));
        Atom::Written(parts.concat().into())
    }

    /// `c*u**n` as `(u/w)**n` or its negative, and `c/u**n` as `(w/u)**n`.
    fn over_width(&self, term: &Term) -> Option<Term> {
        let [(base, power)] = term.factors.as_slice() else { return None };
        let (size, sign) = (term.coefficient.abs(), term.coefficient.signum());
        let width = Node::number(clean(size.powf(-1.0 / power)));
        let is_hidden = size != 1.0 && (is_fitted(size) || is_fitted(*power));
        (is_hidden && power.abs() >= LOWEST_POWER && width.value.is_normal())
            .then(|| Term::new(sign, [(self.ratio(base, width, *power < 0.0), power.abs())]))
    }

    /// `c*exp(k*x)` as `exp(k*(x - x0))`. With a negative `c`, only if `x0` lies among the data.
    fn about_midpoint(&self, term: &Term) -> Option<Term> {
        let exponent = term.argument_of(Op::Exp)?.clone().plus(Sum::number(term.coefficient.abs().ln()));
        let (slope, midpoint) = self.line(&exponent)?;
        if term.coefficient < 0.0 && !self.range(midpoint.input).contains(midpoint.origin) {
            return None;
        }
        let call = Sum::atom(Atom::Call(Op::Exp, [Sum(vec![midpoint.times(slope)])].into()));
        Some(Term::new(term.coefficient.signum(), [(Atom::Written(self.algebra.write(&call).into()), 1.0)]))
    }
}

/// `number + term`, written in that order.
fn leading(number: f64, term: Term) -> Term {
    Sum::new([Term::new(1.0, [(Atom::Leading(number), 1.0)]), term]).grouped()
}

/// `a/(c + u)` to `A/(1 + v)`, where `v` is one at a midpoint or at a width. `a*x/(K + x)` keeps its `K`.
pub(super) fn bracket(presenter: &Presenter, sum: &Sum, place: Place) -> Vec<Sum> {
    for_factors(sum, |rest, atom, power| {
        let (number, term) =
            binomial(atom).filter(|(_, term)| power != 1.0 || is_fitted(term.factors[0].1))?;
        let ratio = term.times(&Term::number(1.0 / number));
        let is_real = is_whole(power) || number > 0.0;
        if !is_real || !ratio.coefficient.is_normal() || !presenter.has_fitted(&Sum::atom(atom.clone())) {
            return None;
        }
        let (outside, inside) = match term.factors.as_slice() {
            [(base @ Atom::Input(input), 1.0)] => {
                let range = presenter.range(*input);
                let levels_off = power == -1.0 && ratio.coefficient > 0.0 && range.low >= 0.0;
                if levels_off && rest.factors.contains(&(base.clone(), 1.0)) {
                    (term.coefficient, leading(1.0 / ratio.coefficient, Term { coefficient: 1.0, ..ratio }))
                } else if levels_off && place == Place::Root && range.low <= 0.1 * range.high {
                    (number, leading(1.0, presenter.over_width(&ratio)?))
                } else {
                    return None;
                }
            }
            [(Atom::Call(Op::Exp, _), _)] => (number, leading(1.0, presenter.about_midpoint(&ratio)?)),
            // `x**2/(x**2 - c)` is a resonance, and `c` says where.
            [(base, _)] if ratio.coefficient < 0.0 && rest.factors.iter().any(|other| other.0 == *base) => {
                return None;
            }
            [(_, own)] if own.abs() != 1.0 => {
                (number, leading(1.0, presenter.over_width(&ratio).unwrap_or(ratio)))
            }
            _ => return None,
        };
        let amplitude = rest.times(&Term::number(outside.powf(power)));
        amplitude.coefficient.is_normal().then(|| amplitude.times(&inside.raised(power)))
    })
}

/// `exp(-c*u**n)` to `exp(-(u/w)**n)`, and the line in a sigmoid such as `erf(a*x + b)` to `a*(x - x0)`.
pub(super) fn argument(presenter: &Presenter, sum: &Sum, place: Place) -> Vec<Sum> {
    match place {
        Place::Argument(Op::Exp) => for_factors(sum, |rest, atom, power| {
            let decays = rest.coefficient < 0.0 && power > 0.0 && power != 1.0;
            decays.then(|| presenter.over_width(&rest.times(&Term::new(1.0, [(atom.clone(), power)]))))?
        }),
        Place::Argument(Op::Tanh | Op::Erf | Op::Atan | Op::Logistic | Op::Sinh | Op::Cosh)
            if sum.0.len() > 1 =>
        {
            let line = presenter.line(sum).filter(|_| presenter.has_fitted(sum));
            line.map(|(slope, zero): (f64, Shift)| Sum(vec![zero.times(slope)])).into_iter().collect()
        }
        _ => Vec::new(),
    }
}

/// `1e28*x**15.05*y**29.7` to `a*(x/0.2)**15.05*(y/0.3)**29.7`, over round values that are typical of the inputs.
pub(super) fn typical_values(presenter: &Presenter, sum: &Sum, _: Place) -> Vec<Sum> {
    let rescale = |(index, term): (usize, &Term)| {
        let (mut decades, mut has_high_power) = (term.coefficient.abs().log10(), false);
        let mut factors = term.factors.clone();
        for (atom, power) in factors.iter_mut().filter(|factor| is_fitted(factor.1)) {
            let Atom::Input(input) = *atom else { continue };
            let range = presenter.range(input);
            let typical = roundest(range, range.middle());
            if range.low >= 0.0 && typical.is_normal() && typical != 1.0 {
                decades += *power * typical.log10();
                has_high_power |= power.abs() > HIGH_POWER;
                *atom = presenter.ratio(atom, Node::constant(typical), false);
            }
        }
        let is_giant = term.coefficient.abs().log10().abs() > GIANT.max(decades.abs());
        let coefficient = 10_f64.powf(decades).copysign(term.coefficient);
        (is_giant && has_high_power)
            .then(|| sum.replacing(&[index], Sum(vec![Term::new(coefficient, factors)])))
    };
    sum.0.iter().enumerate().filter_map(rescale).collect()
}
