//! Corners, written so that the point where they lie can be read.

use std::f64::consts::{FRAC_PI_2, PI};

use super::super::{Shift, is_whole};
use super::{Atom, Op, Place, Presenter, Sum, Term, add_fitted, factors, for_factors};
use crate::formula::interval;

/// `sqrt(u**2)` to `abs(u)`.
pub(super) fn root_of_square(presenter: &Presenter, sum: &Sum, _: Place) -> Vec<Sum> {
    for_factors(sum, |rest, atom, power| {
        let Atom::Group(inner) = atom else { return None };
        let [square] = inner.0.as_slice() else { return None };
        let is_square =
            square.coefficient > 0.0 && square.factors.iter().all(|factor| is_whole(factor.1 / 2.0));
        is_square.then(|| {
            let size = presenter.algebra.call(Op::Abs, square.raised(0.5).into());
            rest.times(&presenter.algebra.raise_term(size.grouped(), 2.0 * power))
        })
    })
}

/// `asin(sin(u))` and its like to an `abs`, where the zigzag turns only once in the data.
pub(super) fn folded_wave(presenter: &Presenter, sum: &Sum, _: Place) -> Vec<Sum> {
    let algebra = &presenter.algebra;
    let unfold = |(index, rest, atom, power): (usize, Term, &Atom, f64)| {
        let Atom::Call(outer @ (Op::Asin | Op::Acos), arguments) = atom else { return None };
        let [wave] = arguments[0].0.as_slice() else { return None };
        let (angle, lag) = match wave.argument_of(Op::Sin) {
            Some(angle) => (angle, FRAC_PI_2),
            None => (wave.argument_of(Op::Cos)?, 0.0),
        };
        // The wave is the cosine of this.
        let angle = angle.clone().plus(Sum::number(if wave.coefficient < 0.0 { PI - lag } else { -lag }));
        let range = interval::bounds(&algebra.write(&angle), presenter.ranges)?;
        let half_turns = (range.middle() / PI).round();
        let turn = half_turns * PI;
        if wave.coefficient.abs() != 1.0
            || !range.contains(turn)
            || range.low < turn - PI
            || range.high > turn + PI
        {
            return None;
        }
        let distance = algebra.call(Op::Abs, angle.plus(Sum::number(-turn)));
        let arc =
            if half_turns % 2.0 == 0.0 { distance } else { distance.scaled(-1.0).plus(Sum::number(PI)) };
        let value = if *outer == Op::Acos { arc } else { arc.scaled(-1.0).plus(Sum::number(FRAC_PI_2)) };
        Some(sum.replacing(&[index], algebra.multiply(Sum(vec![rest]), algebra.raise(value, power))))
    };
    factors(sum).filter_map(unfold).collect()
}

/// Two lines that meet, in the shortest of their forms, and as a line plus `c*max(x - x0, 0)` if none is shorter.
pub(super) fn hinge(presenter: &Presenter, sum: &Sum, _: Place) -> Vec<Sum> {
    let shortest = |(index, rest, atom, power): (usize, Term, &Atom, f64)| {
        let (Atom::Call(op, arguments), 1.0, []) = (atom, power, rest.factors.as_slice()) else {
            return None;
        };
        // Each is `mean + sign*abs(gap)`.
        let (mean, sign, gap) = match (op, &arguments[..]) {
            (Op::Abs, [a]) => (Sum::number(0.0), 1.0, a.clone()),
            (Op::Max | Op::Min, [a, b]) => {
                let half_plus = |share: f64| a.scaled(0.5).plus(b.scaled(share));
                (half_plus(0.5), if *op == Op::Max { 1.0 } else { -1.0 }, half_plus(-0.5))
            }
            _ => return None,
        };
        let (slope, corner) = presenter.line(&gap)?;
        let others = sum.replacing(&[index], mean.scaled(rest.coefficient));
        let forms = with_corner(presenter, &others, rest.coefficient * sign * slope.abs(), corner);
        forms.into_iter().min_by_key(|form| presenter.length(&presenter.algebra.write(form)))
    };
    factors(sum).filter_map(shortest).collect()
}

/// The forms of `others + size*abs(corner)`, the preferred one first.
fn with_corner(presenter: &Presenter, others: &Sum, size: f64, corner: Shift) -> [Sum; 5] {
    let (zero, at, x) = (Sum::number(0.0), Sum::number(corner.origin), Sum::atom(Atom::Input(corner.input)));
    let past = Sum::atom(corner.atom());
    // `abs(corner)` is `weight*call + slope*corner + offset`.
    [
        (Op::Max, vec![past.clone(), zero.clone()], 2.0, -1.0, 0.0),
        (Op::Abs, vec![past.clone()], 1.0, 0.0, 0.0),
        (Op::Min, vec![x.clone(), at.clone()], -2.0, 1.0, 2.0 * corner.origin),
        (Op::Max, vec![x, at], 2.0, -1.0, -2.0 * corner.origin),
        (Op::Max, vec![past.scaled(-1.0), zero], 2.0, 1.0, 0.0),
    ]
    .map(|(op, arguments, weight, slope, offset)| {
        let mut line = presenter.polynomial(others, corner.input);
        let at_origin = slope * (line.variable.origin - corner.origin) + offset;
        line.coefficients[0] = add_fitted(line.coefficients[0], size * at_origin);
        line.coefficients[1] = add_fitted(line.coefficients[1], size * slope);
        line.sum().plus(Sum::atom(Atom::Call(op, arguments.into())).scaled(size * weight))
    })
}
