//! Whose errors count in the search. Its least squares take their weights from the noise that the pick shows.

use serde::{Deserialize, Serialize};

use crate::formula::Interval;
use crate::regression::data::statistics::quantile;
use crate::regression::data::{Data, Rows, isolated};
use crate::regression::noise::Family;
use crate::regression::select::Entry;
use crate::regression::task::Task;

/// A row is a spike if it leaves its neighbours by this many times what rows there usually do.
const SPIKE: f64 = 8.0;
const NEIGHBOURS: usize = 3;

/// The ways to weight rows. A wrong pick shows a wrong noise, so models take different ones.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Weighting {
    /// As the user asked.
    Given,
    /// In proportion to the target, which lets small values speak when there is no noise.
    Relative,
    /// By the pick's noise, without the rows that it takes for blunders.
    Inferred,
    /// By that noise, without the rows that disagree with their neighbours or lie far from all. A peak that the pick
    /// lacks stays in, and blunders that it is too rough to show go out.
    Despiked,
}

/// What each searched row's scale is multiplied by, where that is not one on every row.
#[derive(Debug, Default)]
pub struct Weights {
    inferred: Option<Vec<f64>>,
    despiked: Option<Vec<f64>>,
}

impl Weights {
    pub fn of(task: &Task, pick: &Entry) -> Self {
        let (data, rows, noise) = (&task.data, task.data.searched(), &pick.noise);
        let may_drop = task.likelihood.candidates.blunder_share > 0.0;
        if !task.likelihood.is_gaussian() || pick.is_exact || (noise.is_plain() && !may_drop) {
            return Self::default();
        }
        let predictions = task.optimizer().values(pick.formula.nodes(), &rows.inputs).to_vec();
        let errors: Vec<f64> = noise.standardised(rows, &predictions).collect();
        let pairs = || rows.targets().iter().zip(&predictions);
        let inferred = pairs().zip(&errors).map(|((&y, &p), &z)| {
            if noise.is_blunder(z) { 0.0 } else { noise.least_squares_factor(y, p, data.size) }
        });
        // Scatter by a factor needs no formula to give the weights.
        let own = |y: f64, p: f64| if noise.family == Family::Factor { y } else { p };
        let mut despiked: Vec<f64> =
            pairs().map(|(&y, &p)| noise.least_squares_factor(y, own(y, p), data.size)).collect();
        if may_drop {
            spikes(&errors, data).into_iter().chain(remote_rows(data)).for_each(|row| despiked[row] = 0.0);
        }
        Self { inferred: normalised(inferred.collect(), data), despiked: normalised(despiked, data) }
    }

    /// Whether a weighting is any different from the given one.
    pub fn differs(&self, weighting: Weighting) -> bool {
        weighting == Weighting::Relative || self.factors(weighting).is_some()
    }

    fn factors(&self, weighting: Weighting) -> Option<&Vec<f64>> {
        match weighting {
            Weighting::Inferred => self.inferred.as_ref(),
            Weighting::Despiked => self.despiked.as_ref(),
            Weighting::Given | Weighting::Relative => None,
        }
    }

    /// `rows`, which are these samples of the searched ones, under a weighting.
    pub fn apply(&self, weighting: Weighting, data: &Data, rows: &Rows, samples: &[u32]) -> Rows {
        match self.factors(weighting) {
            Some(factors) => rows.scaled(samples.iter().map(|&sample| factors[sample as usize])),
            None if weighting == Weighting::Relative => data.relative(rows),
            None => rows.clone(),
        }
    }
}

/// Factors under which the target's mean square stays one, unless they change nothing.
fn normalised(mut factors: Vec<f64>, data: &Data) -> Option<Vec<f64>> {
    factors.iter_mut().filter(|factor| !factor.is_finite()).for_each(|factor| *factor = 0.0);
    let rows = data.searched();
    let values =
        rows.targets().iter().zip(rows.scales.iter()).map(|(y, scale)| (y - data.precision.offset) * scale);
    let square =
        values.zip(&factors).map(|(y, factor)| (y * factor).powi(2)).sum::<f64>() / factors.len() as f64;
    let is_telling = square.is_normal() && factors.iter().any(|&factor| factor != factors[0]);
    is_telling.then(|| factors.iter().map(|factor| factor / square.sqrt()).collect())
}

/// The rows whose errors stand out from those of their neighbours: a Hampel filter.
fn spikes(errors: &[f64], data: &Data) -> Vec<usize> {
    let order = data.orders().last().expect("there is the table's own order");
    let series: Vec<f64> = order.iter().map(|&row| errors[row as usize]).collect();
    if series.len() < 4 * NEIGHBOURS {
        return Vec::new();
    }
    let running_median = |values: &[f64], index: usize| {
        let start = index.saturating_sub(NEIGHBOURS).min(values.len() - 2 * NEIGHBOURS - 1);
        let mut window: [f64; 2 * NEIGHBOURS + 1] = std::array::from_fn(|offset| values[start + offset]);
        *window.select_nth_unstable_by(NEIGHBOURS, f64::total_cmp).1
    };
    let steps: Vec<f64> =
        (0..series.len()).map(|index| (series[index] - series[index.max(1) - 1]).abs()).collect();
    let usual = quantile(&steps, 0.5);
    let is_spike = |&index: &usize| {
        let is_sudden = steps[index].max(steps[(index + 1).min(series.len() - 1)]) > SPIKE * usual;
        is_sudden
            && (series[index] - running_median(&series, index)).abs()
                > SPIKE * usual.max(running_median(&steps, index) / 2.0)
    };
    (0..series.len()).filter(is_spike).map(|index| order[index] as usize).collect()
}

/// The rows with an input farther from the others than those span. Such a row bends a fit its way.
fn remote_rows(data: &Data) -> Vec<usize> {
    let (rows, mut remote) = (data.searched(), Vec::new());
    for (input, range) in data.table.ranges().into_iter().enumerate().take(data.table.first_centred()) {
        let values = &rows.inputs.column(input)[..rows.count()];
        let fence = isolated::fence(values, range, 1.0).unwrap_or(Interval::ALL);
        remote
            .extend((0..values.len()).filter(|&row| fence != Interval::ALL && !fence.contains(values[row])));
    }
    remote
}
