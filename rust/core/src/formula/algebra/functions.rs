//! Identities of functions. One with no identity here is still folded on numbers.

use std::f64::consts::FRAC_PI_2;

use super::{Algebra, Atom, Op, Sum, Term, add_numbers, is_whole};

/// Beyond this, `exp` of a constant would overflow when moved outside.
const LARGEST_EXPONENT: f64 = 200.0;

fn plain_call(op: Op, argument: Sum) -> Sum {
    Sum::atom(Atom::Call(op, [argument].into()))
}

/// A call with a coefficient of one inside, so that none is redundant, where `f(k*a, k*b)` is `k*f(a, b)`.
fn scale_moved_out(op: Op, a: Sum, b: Sum) -> Sum {
    let has_unit = a.0.iter().chain(&b.0).any(|term| term.coefficient.abs() == 1.0);
    let scale = a.0.last().filter(|_| !has_unit).map_or(1.0, |term| term.coefficient.abs());
    Sum::atom(Atom::Call(op, [a.scaled(1.0 / scale), b.scaled(1.0 / scale)].into())).scaled(scale)
}

impl Algebra<'_> {
    pub(super) fn binary(&self, op: Op, a: Sum, b: Sum) -> Sum {
        match (op, a.as_number(), b.as_number()) {
            (Op::Pow, _, Some(power)) => self.raise(a, power),
            (_, Some(a), Some(b)) => Sum::number(op.of(a, b)),
            (Op::Pow, Some(base), _) if base > 0.0 && self.operators.has(Op::Exp) => {
                self.exp(b.scaled(base.ln()))
            }
            (Op::Pow, ..) if a.argument_of(Op::Exp).is_some() => self.exp(self.multiply(self.log(a), b)),
            (Op::Min | Op::Max, ..) => self.extreme(op, a, b),
            (Op::Mod, None, _) => scale_moved_out(op, a, b),
            _ => Sum::atom(Atom::Call(op, [a, b].into())),
        }
    }

    pub(super) fn call(&self, op: Op, argument: Sum) -> Sum {
        if let Some(number) = argument.as_number() {
            return Sum::number(op.of(number, number));
        }
        let undone = [(Op::Sin, Op::Asin), (Op::Cos, Op::Acos), (Op::Tan, Op::Atan)]
            .into_iter()
            .find(|pair| pair.0 == op);
        if let Some(inner) = undone.and_then(|(_, inverse)| argument.argument_of(inverse)) {
            return inner.clone();
        }
        let runs_backwards = argument.0.iter().all(|term| term.coefficient < 0.0 || term.factors.is_empty());
        match op {
            Op::Exp => self.exp(argument),
            Op::Log => self.log(argument),
            Op::Cos | Op::Cosh | Op::Abs if runs_backwards => self.call(op, argument.scaled(-1.0)),
            Op::Sin | Op::Tan | Op::Sinh | Op::Tanh | Op::Asin | Op::Atan | Op::Erf if runs_backwards => {
                self.call(op, argument.scaled(-1.0)).scaled(-1.0)
            }
            Op::Abs => self.abs(argument),
            Op::Step => self.step(argument),
            Op::Sin | Op::Cos => self.wave(op, argument),
            _ => plain_call(op, argument),
        }
    }

    /// Moves numbers and logarithms out of the exponent.
    fn exp(&self, exponent: Sum) -> Sum {
        let (mut outside, mut inside) = (Term::number(1.0), Vec::new());
        for term in self.with_number_as_origin(exponent.on_one_origin()).0 {
            if let Some(base) = term.argument_of(Op::Log) {
                outside = outside.times(&self.raise_term(base.clone().normalised(), term.coefficient));
            } else if term.factors.is_empty() && term.coefficient.abs() < LARGEST_EXPONENT {
                outside.coefficient *= term.coefficient.exp();
            } else {
                inside.push(term);
            }
        }
        let call = (!inside.is_empty()).then(|| (Atom::Call(Op::Exp, [Sum(inside)].into()), 1.0));
        outside.times(&Term::new(1.0, call)).into()
    }

    pub(super) fn merge_exponentials(&self, term: Term) -> Term {
        let exponent_of = |(atom, power): &(Atom, f64)| match atom {
            Atom::Call(Op::Exp, arguments) => Some(arguments[0].scaled(*power)),
            _ => None,
        };
        let is_exponential = |factor: &&(Atom, f64)| matches!(factor.0, Atom::Call(Op::Exp, _));
        if term
            .factors
            .iter()
            .filter(is_exponential)
            .enumerate()
            .all(|(index, factor)| index == 0 && factor.1 == 1.0)
        {
            return term;
        }
        let exponent = term.factors.iter().filter_map(exponent_of).fold(Sum::number(0.0), Sum::plus);
        let others = term.factors.iter().filter(|factor| !is_exponential(factor)).cloned();
        Term::new(term.coefficient, others).times(&self.exp(exponent).grouped())
    }

    /// Moves the coefficient, an exponential and a shared power out of the argument.
    fn log(&self, argument: Sum) -> Sum {
        let mut term = argument.normalised();
        let mut outside = Sum::number(term.coefficient.abs().ln());
        term.coefficient = term.coefficient.signum();
        term.factors.retain(|(atom, power)| match atom {
            Atom::Call(Op::Exp, arguments) => {
                (outside = outside.clone().plus(arguments[0].scaled(*power)), false).1
            }
            _ => true,
        });
        let shares = |(atom, own): &(Atom, f64), power: f64| {
            own.abs() == power.abs() && (!is_whole(power) || self.is_at_least_zero(atom))
        };
        outside.plus(match term.factors.as_slice() {
            [] => Sum::number(term.coefficient.ln()),
            [(_, power), ..]
                if term.coefficient > 0.0 && term.factors.iter().all(|factor| shares(factor, *power)) =>
            {
                plain_call(Op::Log, term.raised(1.0 / power).into()).scaled(*power)
            }
            _ => plain_call(Op::Log, term.into()),
        })
    }

    fn abs(&self, argument: Sum) -> Sum {
        let term = argument.normalised();
        let (free, signed): (Vec<_>, Vec<_>) =
            term.factors.into_iter().partition(|factor| self.has_no_sign(std::slice::from_ref(factor)));
        let call =
            (!signed.is_empty()).then(|| (Atom::Call(Op::Abs, [Term::new(1.0, signed).into()].into()), 1.0));
        Term::new(term.coefficient.abs(), free.into_iter().chain(call)).into()
    }

    /// Drops the positive factors of the argument.
    fn step(&self, argument: Sum) -> Sum {
        let mut term = argument.normalised();
        term.coefficient = term.coefficient.signum();
        term.factors.retain(|factor| !self.is_positive(&factor.0));
        let sign = Sum::from(term);
        sign.as_number().map_or_else(|| plain_call(Op::Step, sign), |sign| Sum::number(f64::from(sign > 0.0)))
    }

    /// `min` or `max`, with a number last, and with an offset and a positive factor moved out.
    fn extreme(&self, op: Op, a: Sum, b: Sum) -> Sum {
        for (high, low) in [(&a, &b), (&b, &a)] {
            if self.is_never_negative(&high.clone().plus(low.scaled(-1.0))) {
                return if op == Op::Max { high.clone() } else { low.clone() };
            }
        }
        let (a, b) =
            if a.as_number().is_some() || (b.as_number().is_none() && b < a) { (b, a) } else { (a, b) };
        let ((offset, varying), other_offset) = (a.split_number(), b.split_number().0);
        if offset != 0.0 && other_offset != 0.0 {
            return self.extreme(op, varying, b.plus(Sum::number(-offset))).plus(Sum::number(offset));
        }
        if let [Term { factors, coefficient: 1.0 }] = a.0.as_slice()
            && let [(Atom::Call(inner, arguments), 1.0)] = factors.as_slice()
            && let (true, Some(limit), Some(other)) =
                (*inner == op, arguments.last().and_then(Sum::as_number), b.as_number())
        {
            return self.extreme(op, arguments[0].clone(), Sum::number(op.of(limit, other)));
        }
        scale_moved_out(op, a, b)
    }

    /// Brings the phase of a sine or cosine nearest to zero, where fitting may find that it is not needed.
    fn wave(&self, op: Op, mut angle: Sum) -> Sum {
        let phase = &mut angle.0[0];
        if !phase.factors.is_empty() || phase.coefficient.abs() > 1e3 {
            return plain_call(op, angle);
        }
        let step = if self.operators.has(Op::Sin) && self.operators.has(Op::Cos) { 1.0 } else { 2.0 };
        let quarters = (phase.coefficient / (step * FRAC_PI_2)).round() * step;
        phase.coefficient = add_numbers(phase.coefficient, -quarters * FRAC_PI_2);
        let turned = (quarters as i64 + i64::from(op == Op::Cos)).rem_euclid(4);
        let wave = plain_call(if turned % 2 == 0 { Op::Sin } else { Op::Cos }, Sum::new(angle.0));
        wave.scaled(if turned < 2 { 1.0 } else { -1.0 })
    }
}
