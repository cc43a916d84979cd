//! Curves that level off, brought to one form: an amplitude over one plus an exponential or a power.

use super::super::Factor;
use super::{Atom, Op, Place, Presenter, Sum, Term, add_fitted, factors, for_factors};

/// The number and the other term of a bracket that has just those two.
pub(super) fn binomial(atom: &Atom) -> Option<(f64, &Term)> {
    let Atom::Group(inner) = atom else { return None };
    let [number, term] = inner.0.as_slice() else { return None };
    number.factors.is_empty().then_some((number.coefficient, term))
}

fn one_plus(term: Term) -> Term {
    Sum::new([Term::number(1.0), term]).grouped()
}

impl Presenter<'_> {
    /// One over a term, if it is an exponential or a power that is nowhere zero.
    fn reciprocal(&self, term: &Term) -> Option<Term> {
        let [(atom, power)] = term.factors.as_slice() else { return None };
        let is_positive = matches!(atom, Atom::Call(Op::Exp, _)) || self.algebra.is_positive(atom);
        (is_positive && (power.abs() != 1.0 || atom.as_shift().is_none()))
            .then(|| self.algebra.merge_exponentials(term.raised(-1.0)))
    }
}

/// `logistic(u)`, and `tanh(u)` with an offset, as `1/(1 + exp(-u))`.
pub(super) fn as_logistic(presenter: &Presenter, sum: &Sum, _: Place) -> Vec<Sum> {
    let logistic = |argument: &Sum, rate: f64| {
        one_plus(presenter.algebra.call(Op::Exp, argument.scaled(-rate)).grouped()).raised(-1.0)
    };
    let offset = sum.split_number().0;
    let change = |(index, rest, atom, power): (usize, Term, &Atom, f64)| match atom {
        Atom::Call(Op::Logistic, arguments) => {
            Some(sum.replacing(&[index], Sum(vec![rest.times(&logistic(&arguments[0], 1.0).raised(power))])))
        }
        Atom::Call(Op::Tanh, arguments) if offset != 0.0 && power == 1.0 && rest.factors.is_empty() => {
            let rise = logistic(&arguments[0], 2.0).times(&Term::number(2.0 * rest.coefficient));
            Some(sum.replacing(
                &[0, index],
                Sum::new([rise, Term::number(add_fitted(offset, -rest.coefficient))]),
            ))
        }
        _ => None,
    };
    factors(sum).filter_map(change).collect()
}

/// `u/(c + u)` to `1/(1 + c/u)`, and `(a + u)/(c + u)` to `1 + (a - c)/(c + u)`, so that `u` occurs once.
pub(super) fn divide_through(presenter: &Presenter, sum: &Sum, _: Place) -> Vec<Sum> {
    let algebra = &presenter.algebra;
    for_factors(sum, |rest, atom, power| {
        let (number, term) = binomial(atom).filter(|_| power < 0.0)?;
        let [(base, exponent)] = term.factors.as_slice() else { return None };
        if !presenter.has_fitted(&Sum::atom(atom.clone())) {
            return None;
        }
        let is_alike =
            |factor: &Factor| binomial(&factor.0).is_some_and(|above| above.1.factors == term.factors);
        if power == -1.0
            && let Some(place) = rest.factors.iter().position(|factor| factor.1 == 1.0 && is_alike(factor))
        {
            let (above, its_term) = binomial(&rest.factors[place].0)?;
            let level = its_term.coefficient / term.coefficient;
            let remainder = Term::new(above - level * number, [(atom.clone(), -1.0)]);
            return Some(rest.without(place).times(&Sum::new([Term::number(level), remainder]).grouped()));
        }
        let outside = algebra.merge_exponentials(rest.times(&algebra.raise_term(term.clone(), power)));
        if outside.factors.len() >= rest.factors.len() || term.coefficient * number < 0.0 {
            return None;
        }
        if let Some(reciprocal) = presenter.reciprocal(term).filter(|_| number > 0.0 || power == -1.0) {
            return Some(outside.times(&one_plus(reciprocal.times(&Term::number(number))).raised(power)));
        }
        // Where `u` can be zero, it must not divide.
        let fall = one_plus(term.times(&Term::number(1.0 / number))).raised(-1.0).times(&Term::number(-1.0));
        (power == -1.0 && *exponent > 0.0 && *exponent != 1.0 && base.as_shift().is_some())
            .then(|| outside.times(&one_plus(fall)))
    })
}

/// Each term `a/(c + u)` of a sum: its index, `a/c` and `u/c`.
fn steps(sum: &Sum) -> impl Iterator<Item = (usize, f64, Term)> {
    factors(sum).filter_map(|(index, rest, atom, power)| {
        let (number, term) = binomial(atom).filter(|_| power == -1.0 && rest.factors.is_empty())?;
        let ratio = term.times(&Term::number(1.0 / number));
        (ratio.coefficient > 0.0).then_some((index, rest.coefficient / number, ratio))
    })
}

/// `top - a/(1 + u)` to `bottom + a/(1 + 1/u)`: a positive amplitude on a baseline.
pub(super) fn from_baseline(presenter: &Presenter, sum: &Sum, _: Place) -> Vec<Sum> {
    let offset = sum.split_number().0;
    let turn = |(index, amplitude, ratio): (usize, f64, Term)| {
        let baseline = add_fitted(offset, amplitude);
        let turned = one_plus(presenter.reciprocal(&ratio)?).raised(-1.0).times(&Term::number(-amplitude));
        (offset != 0.0 && (amplitude < 0.0 || baseline == 0.0))
            .then(|| sum.replacing(&[0, index], Sum::new([turned, Term::number(baseline)])))
    };
    steps(sum).filter_map(turn).collect()
}

/// `a/(1 + K/x)` and `a - a*K/(K + x)` to `a*x/(K + x)`.
pub(super) fn saturation(presenter: &Presenter, sum: &Sum, _: Place) -> Vec<Sum> {
    let curve = |input: &Atom, half: f64| {
        let x = Term::new(1.0, [(input.clone(), 1.0)]);
        x.times(&Sum::new([Term::number(half), x.clone()]).grouped().raised(-1.0))
    };
    let mut forms = for_factors(sum, |rest, atom, power| {
        let (number, term) = binomial(atom).filter(|_| power == -1.0)?;
        let [(input @ Atom::Input(_), -1.0)] = term.factors.as_slice() else { return None };
        let half = term.coefficient / number;
        (half > 0.0 && presenter.has_fitted(&Sum::atom(atom.clone())))
            .then(|| rest.times(&Term::number(1.0 / number)).times(&curve(input, half)))
    });
    let offset = sum.split_number().0;
    forms.extend(steps(sum).filter_map(|(index, amplitude, ratio)| {
        let [(input @ Atom::Input(_), 1.0)] = ratio.factors.as_slice() else { return None };
        let rise = curve(input, 1.0 / ratio.coefficient).times(&Term::number(offset));
        (add_fitted(offset, amplitude) == 0.0).then(|| sum.replacing(&[0, index], Sum(vec![rise])))
    }));
    forms
}
