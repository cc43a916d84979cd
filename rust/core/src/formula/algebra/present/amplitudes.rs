//! Each part of a sum gets an amplitude of its own, unless parts have the same.

use super::{Atom, Place, Presenter, Sum, Term, factors, is_close, is_fitted};

/// Amplitudes in a whole ratio up to this are one number.
const LARGEST_MULTIPLE: f64 = 4.0;

/// `a*(exp(b*t) + c)*exp(d*t)` to `a*exp((b + d)*t) + a*c*exp(d*t)`.
pub(super) fn multiply_out(presenter: &Presenter, sum: &Sum, _: Place) -> Vec<Sum> {
    let open = |(index, rest, atom, power): (usize, Term, &Atom, f64)| {
        let (Atom::Group(inner), 1.0) = (atom, power) else { return None };
        let terms = inner.0.iter().map(|term| presenter.algebra.merge_exponentials(term.times(&rest)));
        Some(sum.replacing(&[index], Sum::new(terms)))
    };
    factors(sum).filter_map(open).collect()
}

/// `x*(a/(x + b) + c/(x + d))` to two fractions, each of which then shows its own height.
pub(super) fn split_fractions(presenter: &Presenter, sum: &Sum, _: Place) -> Vec<Sum> {
    let is_fraction = |term: &Term| matches!(term.factors[..], [(Atom::Group(_), -1.0)]);
    let split = |(index, term): (usize, &Term)| {
        let [(Atom::Input(_), _), (Atom::Group(inner), 1.0)] = term.factors.as_slice() else { return None };
        (inner.0.iter().all(is_fraction) && presenter.has_fitted(inner))
            .then(|| sum.replacing(&[index], inner.times(&term.without(1))))
    };
    sum.0.iter().enumerate().filter_map(split).collect()
}

/// `a/(u + b*v + c)` to `1/(u/a + b/a*v + c/a)`, where no term of the bracket has a claim to the coefficient one.
pub(super) fn into_denominator(_: &Presenter, sum: &Sum, place: Place) -> Vec<Sum> {
    let ([term], Place::Root) = (sum.0.as_slice(), place) else { return Vec::new() };
    let [(Atom::Group(inner), -1.0)] = term.factors.as_slice() else { return Vec::new() };
    let is_general =
        inner.0.len() > 2 && inner.0.iter().filter(|term| !is_fitted(term.coefficient)).count() == 1;
    let form = || Sum(vec![inner.scaled(1.0 / term.coefficient).grouped().raised(-1.0)]);
    (is_general && is_fitted(term.coefficient) && inner.split_number().0 != 1.0)
        .then(form)
        .into_iter()
        .collect()
}

/// `a - a*exp(-k*t)` to `a*(1 - exp(-k*t))`, and `a*x + 2*a*y` to `a*(x + 2*y)`.
pub(super) fn share_equal(presenter: &Presenter, sum: &Sum, _: Place) -> Vec<Sum> {
    // Parts with fitted numbers of their own are separate effects, whose amplitudes are in a simple ratio by chance.
    let is_plain = |term: &Term| {
        !term.factors.is_empty()
            && !presenter.has_fitted(&Sum(vec![Term { coefficient: 1.0, ..term.clone() }]))
    };
    let share = |first: &Term| {
        let multiple = |term: &Term| {
            let ratio = term.coefficient / first.coefficient.abs();
            let most = if is_plain(first) && is_plain(term) { LARGEST_MULTIPLE } else { 1.0 };
            (is_close(ratio, ratio.round()) && ratio.abs().round() <= most)
                .then(|| Term { coefficient: ratio.round(), ..term.clone() })
        };
        let (indices, terms): (Vec<_>, Vec<_>) =
            sum.0.iter().enumerate().filter_map(|(index, term)| Some((index, multiple(term)?))).unzip();
        let sign = if terms.iter().all(|term| term.coefficient < 0.0) { -1.0 } else { 1.0 };
        let shared = Sum(terms).scaled(sign).grouped().times(&Term::number(sign * first.coefficient.abs()));
        (indices.len() > 1).then(|| sum.replacing(&indices, Sum(vec![shared])))
    };
    sum.0.iter().filter(|term| is_fitted(term.coefficient)).filter_map(share).collect()
}
