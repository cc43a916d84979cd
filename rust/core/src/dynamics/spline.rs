//! Penalised quintic splines, whose stiffness is chosen by restricted likelihood and may vary along the series.

use super::banded::{Banded, Factor, add_multiple, dot};
use super::noise::Gauge;
use crate::regression::data::statistics::quantile;

const DEGREE: usize = 5;
/// The derivative that is penalised. Cubics are free, so that even accelerations are not flattened at the ends.
const PENALISED: usize = 4;
/// With fewer samples, a spline leaves none to show the noise.
pub const FEWEST_SAMPLES: usize = DEGREE + 2;
const FIRST_PIECES: usize = 160;
const MOST_PIECES: usize = 20_000;
/// A penalty that outweighs the samples by more than this drowns them in rounding.
const STIFFEST: f64 = 1e11;
/// What a stiffness that varies must gain, as it is read from the same samples.
const ADAPTING_NATS: f64 = 10.0;

type Basis = [f64; DEGREE + 1];

/// A curve through noisy samples.
#[derive(Debug)]
pub struct Spline {
    knots: Vec<f64>,
    level: f64,
    coefficients: Vec<f64>,
    covariance: Banded,
    /// How many numbers it has in effect fitted.
    pub freedoms: f64,
}

/// Samples in order of time, with one over the variance of each, but for a common factor.
#[derive(Clone, Copy)]
pub struct Samples<'a> {
    pub times: &'a [f64],
    pub values: &'a [f64],
    pub weights: &'a [f64],
    pub gauge: &'a Gauge,
}

impl Spline {
    /// Takes more pieces until the penalty, and not their number, is what smooths it. It has `least` or more.
    pub fn through(samples: Samples, least: Option<&Self>, is_late: &dyn Fn() -> bool) -> Option<Self> {
        let count = samples.times.len();
        let most = (count - (count / 10).max(3)).saturating_sub(DEGREE).clamp(1, MOST_PIECES);
        let mut pieces = least.map_or(FIRST_PIECES, |spline| spline.coefficients.len() - DEGREE).min(most);
        loop {
            let equations = Equations::new(samples, pieces);
            let (spline, is_rough) = equations.solved(is_late)?;
            if pieces == most || !is_rough || is_late() {
                return Some(spline);
            }
            pieces = (3 * pieces).min(most);
        }
    }

    /// The first and the last time that it was fitted on.
    pub fn span(&self) -> [f64; 2] {
        [self.knots[0], self.knots[self.knots.len() - 1]]
    }

    /// Its derivative of this order. Beyond its span, that at the nearer end.
    pub fn at(&self, time: f64, order: usize) -> f64 {
        let (first, basis) = basis(&self.knots, time, order);
        dot(&basis, &self.coefficients[first..]) + if order == 0 { self.level } else { 0.0 }
    }

    /// The variance of that. It is far larger at the ends and in gaps.
    pub fn variance(&self, time: f64, order: usize) -> f64 {
        let (first, basis) = basis(&self.knots, time, order);
        self.covariance.form(first, &basis)
    }
}

/// The first B-spline that is not zero at a time, and this derivative of it and of those after it.
fn basis(knots: &[f64], time: f64, order: usize) -> (usize, Basis) {
    let time = time.clamp(knots[0], knots[knots.len() - 1]);
    let first = knots[DEGREE + 1..knots.len() - DEGREE - 1].partition_point(|&knot| knot <= time);
    let mut values = [0.0; DEGREE + 1];
    values[0] = 1.0;
    for degree in 1..=DEGREE {
        let mut carried = 0.0;
        for (index, value) in values[..degree].iter_mut().enumerate() {
            let end = first + DEGREE + 1 + index;
            let (low, high) = (knots[end - degree], knots[end]);
            let is_derived = degree + order > DEGREE;
            let [down, up] =
                if is_derived { [-(degree as f64), degree as f64] } else { [high - time, time - low] };
            let share = *value / (high - low);
            (*value, carried) = (carried + down * share, up * share);
        }
        values[degree] = carried;
    }
    (first, values)
}

/// The normal equations on one set of knots.
struct Equations {
    knots: Vec<f64>,
    level: f64,
    gram: Banded,
    sides: Vec<f64>,
    squares: f64,
    least_squares: f64,
    /// The least that the variance can be.
    rounding: f64,
    /// The variance that the differences between neighbouring samples suggest.
    roughness: f64,
    count: f64,
    /// Each gives a coefficient of the penalised derivative from neighbouring ones of the spline.
    differences: Vec<[f64; PENALISED + 1]>,
    /// For each, the penalty that weighs as much as the samples there.
    balances: Vec<f64>,
}

struct Solution {
    nats: f64,
    variance: f64,
    coefficients: Vec<f64>,
    factor: Factor,
}

impl Equations {
    fn new(samples: Samples, pieces: usize) -> Self {
        let Samples { times, values, weights, gauge } = samples;
        // Knots follow the samples, so that no piece lies empty in a gap.
        let knot =
            |index: usize| at_share(times, index.saturating_sub(DEGREE).min(pieces) as f64 / pieces as f64);
        let knots: Vec<f64> = (0..=pieces + 2 * DEGREE).map(knot).collect();
        let (size, total) = (pieces + DEGREE, weights.iter().sum::<f64>());
        let level =
            values[0] + values.iter().zip(weights).map(|(y, w)| (y - values[0]) * w).sum::<f64>() / total;
        let (mut gram, mut sides, mut squares) = (Banded::zeros(size, DEGREE), vec![0.0; size], 0.0);
        for ((&time, value), &weight) in times.iter().zip(values).zip(weights) {
            let (first, basis) = basis(&knots, time, 0);
            gram.add_square(first, &basis, weight);
            add_multiple(&mut sides[first..], weight * (value - level), &basis);
            squares += weight * (value - level).powi(2);
        }
        let piece = (times[times.len() - 1] - times[0]) / pieces as f64;
        let mut differences = vec![[1.0, 0.0, 0.0, 0.0, 0.0]; size];
        for order in 1..=PENALISED {
            let derived = |(index, pair): (usize, &[[f64; PENALISED + 1]])| {
                let width = (knots[index + DEGREE + 1] - knots[index + order]) / piece;
                let factor = (DEGREE + 1 - order) as f64 / width;
                std::array::from_fn(|at| {
                    factor * (at.checked_sub(1).map_or(0.0, |at| pair[1][at]) - pair[0][at])
                })
            };
            differences = differences.windows(2).enumerate().map(derived).collect();
        }
        let balance = |(first, row): (usize, &[f64; PENALISED + 1])| {
            (first..=first + PENALISED).map(|index| gram.at(index, index)).sum::<f64>() / dot(row, row)
        };
        let balances = differences.iter().enumerate().map(balance).collect();
        let (count, least_squares) = (times.len() as f64, total * gauge.floor.powi(2) / 100.0);
        let rounding = total / count * gauge.rounding.powi(2);
        let kink = |(y, w): (&[f64], &[f64])| {
            (y[0] - 2.0 * y[1] + y[2]).powi(2) / (1.0 / w[0] + 4.0 / w[1] + 1.0 / w[2])
        };
        let roughness = values.windows(3).zip(weights.windows(3)).map(kink).sum::<f64>() / count;
        Self {
            knots,
            level,
            gram,
            sides,
            squares,
            least_squares,
            rounding,
            roughness,
            count,
            differences,
            balances,
        }
    }

    /// The best spline, and whether more pieces might follow the samples better.
    fn solved(self, is_late: &dyn Fn() -> bool) -> Option<(Spline, bool)> {
        let lengths = (0..self.differences.len())
            .map(|first| self.knots[first + DEGREE + 1] - self.knots[first + PENALISED]);
        let mut best = self.best(&lengths.collect::<Vec<_>>())?;
        // Those who sample unevenly, as on a log scale, do so where things change.
        let by_sample: Vec<f64> = self.differences.iter().map(|row| 1.0 / dot(row, row)).collect();
        let is_uneven = quantile(&by_sample, 0.9) > 1e4 * quantile(&by_sample, 0.1) && !is_late();
        if let Some(better) =
            is_uneven.then(|| self.best(&by_sample)).flatten().filter(|other| other.nats < best.nats)
        {
            best = better;
        }
        for _ in 0..3 {
            let adapted = (!is_late()).then(|| self.best(&self.adapted(&best))).flatten();
            let Some(better) = adapted.filter(|other| other.nats < best.nats - ADAPTING_NATS) else { break };
            best = better;
        }
        let mut covariance = best.factor.inverse();
        let freedoms = covariance.trace_with(&self.gram).max(1.0);
        covariance.scale(best.variance);
        let is_rough = freedoms > 0.4 * self.sides.len() as f64 || self.leaves_a_pattern(&best);
        let Self { knots, level, .. } = self;
        Some((Spline { knots, level, coefficients: best.coefficients, covariance, freedoms }, is_rough))
    }

    /// A wave that is too quick for the knots passes for noise, but neighbouring samples differ by less than noise would.
    fn leaves_a_pattern(&self, solution: &Solution) -> bool {
        solution.variance > 1.2 * (self.roughness.max(self.rounding) + self.least_squares / self.count)
    }

    /// A stiffness that is low where the spline bends, so that a quick start is followed and a long rest is smoothed.
    fn adapted(&self, solution: &Solution) -> Vec<f64> {
        let bend =
            |(first, row): (usize, &[f64; PENALISED + 1])| dot(row, &solution.coefficients[first..]).powi(2);
        let bends: Vec<f64> = self.differences.iter().enumerate().map(bend).collect();
        let (least, reach) = (1e-7 * quantile(&bends, 1.0), 7);
        let near = |index: usize| &bends[index.saturating_sub(reach)..bends.len().min(index + reach + 1)];
        (0..bends.len())
            .map(|index| 1.0 / (least + near(index).iter().sum::<f64>() / near(index).len() as f64))
            .collect()
    }

    /// The solution under the best multiple of this stiffness.
    fn best(&self, stiffness: &[f64]) -> Option<Solution> {
        let ratios: Vec<f64> =
            self.balances.iter().zip(stiffness).map(|(balance, own)| balance / own).collect();
        let usual = quantile(&ratios, 0.5);
        let at = |power: f64| Some((power, self.solve(stiffness, usual * 10f64.powf(power))?));
        let lower = |a: &(f64, Solution), b: &(f64, Solution)| a.1.nats.total_cmp(&b.1.nats);
        let coarse = (-4..=6).filter_map(|step| at(2.0 * f64::from(step))).min_by(lower)?;
        let nearby = [-1.3, -0.65, 0.65, 1.3].map(|shift| coarse.0 + shift).into_iter().filter_map(at);
        nearby.chain([coarse]).min_by(lower).map(|(_, solution)| solution)
    }

    fn solve(&self, stiffness: &[f64], multiple: f64) -> Option<Solution> {
        let penalties = stiffness
            .iter()
            .zip(&self.balances)
            .map(|(own, balance)| (multiple * own).min(STIFFEST * balance));
        let (mut matrix, rows) =
            (self.gram.clone(), self.differences.iter().zip(penalties.clone()).enumerate());
        rows.clone().for_each(|(first, (row, penalty))| matrix.add_square(first, row, penalty));
        let (factor, mut coefficients) = (matrix.factor()?, self.sides.clone());
        factor.solve(&mut coefficients, 1);
        let errors =
            self.squares - 2.0 * dot(&coefficients, &self.sides) + self.gram.whole_form(&coefficients);
        let bends: f64 =
            rows.map(|(first, (row, penalty))| penalty * dot(row, &coefficients[first..]).powi(2)).sum();
        let free = self.count - PENALISED as f64;
        let mean = (errors.max(0.0) + bends + self.least_squares) / free;
        let variance = mean.max(self.rounding);
        let nats = (free * (variance.ln() + mean / variance) - penalties.map(f64::ln).sum::<f64>()) / 2.0
            + factor.log_root();
        nats.is_finite().then_some(Solution { nats, variance, coefficients, factor })
    }
}

/// The time that this share of the samples comes before.
pub fn at_share(times: &[f64], share: f64) -> f64 {
    let place = share * (times.len() - 1) as f64;
    let before = (place as usize).min(times.len() - 2);
    times[before] + (place - before as f64) * (times[before + 1] - times[before])
}
