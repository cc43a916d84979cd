//! Waves, with the lowest frequency that fits the rows, a positive amplitude, and a phase within ±π.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use super::super::{Shift, is_whole};
use super::{Atom, Op, Place, Presenter, SAME, Sum, Term, factors, for_factors};
use crate::formula::Interval;

/// A phase at zero is too loosely tied to data that lie so many widths of their range away.
const REMOTE: f64 = 100.0;

/// The spacing of the even grid on which all the values lie, with or without gaps, or zero if there is none.
pub fn grid_step(values: &[f64]) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    let range = Interval::spanning(sorted.iter().copied());
    let gaps = sorted.windows(2).map(|pair| pair[1] - pair[0]).filter(|gap| *gap > 0.0);
    let finest = range.width() / (range.width() / gaps.fold(f64::INFINITY, f64::min)).round();
    let fits = |step: &f64| {
        let slack = (SAME + 4.0 * f64::EPSILON * range.abs().high / step).min(1e-6);
        values
            .iter()
            .map(|value| (value - range.low) / step)
            .all(|count| (count - count.round()).abs() <= slack)
    };
    [finest, 1.0].into_iter().filter(|step| step.is_normal() && range.width() > 0.0).find(fits).unwrap_or(0.0)
}

/// `sin(angle + phase)`.
struct Wave {
    angle: Sum,
    phase: f64,
}

impl Wave {
    /// The wave of a sine or a cosine.
    fn of(atom: &Atom) -> Option<Self> {
        let Atom::Call(op @ (Op::Sin | Op::Cos), arguments) = atom else { return None };
        Some(Self::new(&arguments[0], if *op == Op::Cos { FRAC_PI_2 } else { 0.0 }))
    }

    fn new(angle: &Sum, lead: f64) -> Self {
        let (phase, angle) = angle.split_number();
        Self { angle, phase: phase + lead }
    }
}

/// The same angle within ±π.
fn principal(phase: f64) -> f64 {
    phase - TAU * (phase / TAU).round()
}

impl Presenter<'_> {
    /// The wave with its inputs measured from the origins that suit a phase.
    fn about_origins(&self, wave: Wave) -> Wave {
        let inputs = wave.angle.0.iter().filter_map(Term::as_linear).map(|shift| shift.input);
        let angle = inputs.fold(wave.angle.clone(), |angle, input| {
            let origin = if self.remoteness(input) >= REMOTE { self.round_origin(input) } else { 0.0 };
            angle.moved_to(Shift::fixed(input, origin))
        });
        Wave::new(&angle, wave.phase)
    }

    /// A wave as a term: with no phase if quarter turns make it up, and else as a sine.
    fn wave_term(&self, Wave { angle, phase }: Wave) -> Term {
        let runs_backwards = angle.0.iter().all(|term| term.coefficient < 0.0);
        let (angle, phase) = if runs_backwards { (angle.scaled(-1.0), PI - phase) } else { (angle, phase) };
        let (op, lag) =
            if self.algebra.operators.has(Op::Sin) { (Op::Sin, 0.0) } else { (Op::Cos, FRAC_PI_2) };
        let phase = principal(phase - lag);
        let quarters = (phase / FRAC_PI_2).round() * FRAC_PI_2;
        if (phase - quarters).abs() < SAME || angle.0.is_empty() {
            let phase = if angle.0.is_empty() { phase } else { quarters };
            return self.algebra.call(op, angle.plus(Sum::number(phase))).grouped();
        }
        Sum::atom(Atom::Call(op, [angle.plus(Sum::number(phase))].into())).grouped()
    }
}

/// `cos(7*pi*n)` to `cos(pi*n)`, where `n` is whole: rows on a grid cannot tell such frequencies apart.
pub(super) fn lowest_frequency(presenter: &Presenter, sum: &Sum, _: Place) -> Vec<Sum> {
    let lowered = |wave: &Wave, index: usize| {
        let (frequency, shift) = (wave.angle.0[index].coefficient, wave.angle.0[index].as_linear()?);
        let step = presenter.steps.get(shift.input as usize).copied().filter(|step| *step > 0.0)?;
        let range = presenter.range(shift.input);
        // How far the grid lies from the input's origin, in steps.
        let steps = (range.low - shift.origin) / step;
        let offset = if (steps - steps.round()).abs() < SAME { 0.0 } else { steps - steps.round() };
        let turns = (frequency * step / TAU).round();
        let (lowest, phase) = (frequency - turns * TAU / step, wave.phase + turns * TAU * offset);

        // At half a turn a step the wave only alternates, and its phase is part of its amplitude.
        let drift = (lowest.abs() * step - PI).abs() * (steps.abs() + range.width() / step);
        let at_grid = phase + PI.copysign(lowest) * offset;
        if wave.angle.0.len() == 1
            && drift * (at_grid.cos().abs() + drift) < 10.0 * SAME * at_grid.sin().abs()
        {
            let angle = Sum::new([shift.times(PI / step)]);
            let alternating = presenter.wave_term(Wave { angle, phase: FRAC_PI_2 - PI * offset });
            return Some(alternating.times(&Term::number(at_grid.sin())));
        }
        let angle = wave.angle.replacing(&[index], Sum::new([shift.times(lowest)]));
        (frequency.abs() * step > PI * (1.0 + SAME)).then(|| presenter.wave_term(Wave { angle, phase }))
    };
    for_factors(sum, |rest, atom, power| {
        let wave = Wave::of(atom).filter(|_| is_whole(power))?;
        let term = (0..wave.angle.0.len()).find_map(|index| lowered(&wave, index))?;
        Some(rest.times(&term.raised(power)))
    })
}

/// `a*sin(u) + b*cos(u)` to `A*sin(u + phase)`.
pub(super) fn merge(presenter: &Presenter, sum: &Sum, _: Place) -> Vec<Sum> {
    let wave = |(index, rest, atom, power): (usize, Term, &Atom, f64)| {
        Some((index, rest, presenter.about_origins(Wave::of(atom).filter(|_| power == 1.0)?)))
    };
    let waves: Vec<_> = factors(sum).filter_map(wave).collect();
    let mut forms = Vec::new();
    for (place, (i, a, first)) in waves.iter().enumerate() {
        for (j, b, second) in &waves[..place] {
            if i != j && a.factors == b.factors && first.angle == second.angle {
                let total = |part: fn(f64) -> f64| {
                    a.coefficient * part(first.phase) + b.coefficient * part(second.phase)
                };
                let (sine, cosine) = (total(f64::sin), total(f64::cos));
                let wave =
                    presenter.wave_term(Wave { angle: first.angle.clone(), phase: sine.atan2(cosine) });
                let amplitude = Term { coefficient: sine.hypot(cosine), ..a.clone() };
                forms.push(sum.replacing(&[*i, *j], Sum(vec![amplitude.times(&wave)])));
            }
        }
    }
    forms
}

/// A wave that has a phase, as a sine with a positive amplitude and a phase within ±π.
pub(super) fn principal_phase(presenter: &Presenter, sum: &Sum, _: Place) -> Vec<Sum> {
    for_factors(sum, |rest, atom, power| {
        let Atom::Call(_, arguments) = atom else { return None };
        let is_shifted = |term: &Term| term.as_linear().is_some_and(|shift| shift.origin != 0.0);
        let has_phase = arguments[0].0.iter().any(|term| term.factors.is_empty() || is_shifted(term));
        let mut wave = presenter.about_origins(Wave::of(atom).filter(|_| has_phase && is_whole(power))?);
        let mut rest = rest.clone();
        if rest.coefficient < 0.0 && power % 2.0 != 0.0 {
            (rest.coefficient, wave.phase) = (-rest.coefficient, wave.phase + PI);
        }
        Some(rest.times(&presenter.wave_term(wave).raised(power)))
    })
}
