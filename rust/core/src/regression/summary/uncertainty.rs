//! The noise in a fitted formula's errors, and the covariance of its constants that follows from it.

use super::covariance::{Covariance, Errors};
use super::members::{Yardstick, far_rows, with_objective};
use crate::formula::Node;
use crate::regression::NoiseSummary;
use crate::regression::data::statistics::{DEVIATION_IN_MEDIANS, quantile};
use crate::regression::data::{Rows, Source};
use crate::regression::noise::{Candidates, Correlation, Family, Noise, SQUARED, Variance};
use crate::regression::optimize::{Effort, Objective, Optimizer, Unknowns};
use crate::regression::select::Entry;
use crate::simd::Buffer;

/// The usual standard errors, which other programs give too, stand unless uneven noise makes one this much larger.
const TOLERATED: f64 = 1.5;
/// With fewer degrees of freedom, errors cannot show their shape.
const FEWEST_FOR_SHAPE: usize = 10;
const MOST_NAMED: usize = 20;
/// Noise is put down to rounding if its variance is within this factor of rounding's.
const ROUNDING_MARGIN: f64 = 1.5;
/// Any noise, with no doubt cast on uneven errors: that which describes a fit, and not that which it is made under.
const ANY_NOISE: Candidates =
    Candidates { family: None, blunder_share: 0.2, is_cautious: false, known_variance: None };

/// A fitted tree on the rows that its uncertainty is taken from.
pub struct Linearisation<'a> {
    pub yardstick: &'a Yardstick<'a>,
    pub nodes: &'a [Node],
    pub entry: &'a Entry,
    /// Its mean loss on all rows, in the optimizer's terms.
    pub loss: f64,
    /// The rows with weight.
    pub weighted_rows: usize,
    /// Few rows give the curvature well enough, so only the pick gets all that the search saw.
    pub is_pick: bool,
}

impl Linearisation<'_> {
    fn sample(&self) -> &Rows {
        if self.is_pick { self.yardstick.data.searched() } else { self.yardstick.data.quick() }
    }

    pub fn degrees_of_freedom(&self) -> usize {
        self.weighted_rows.saturating_sub(Unknowns::of(self.nodes).count())
    }

    /// What turns the inverse curvature into a covariance, in the optimizer's terms.
    fn dispersion(&self, optimizer: &mut Optimizer) -> f64 {
        let Yardstick { task, data, width, .. } = self.yardstick;
        let (loss, free) = (&task.likelihood.loss, self.degrees_of_freedom());
        match loss.variance {
            Variance::Estimated(_) if task.likelihood.candidates.known_variance.is_some() => {
                (1.0 / data.size).powi(2) / data.mean_weight
            }
            Variance::Estimated(_) if free > 0 => self.loss * data.table.rows() as f64 / free as f64,
            Variance::Known(_) => 1.0 / data.mean_weight,
            Variance::Robust(dispersion) => {
                let mut errors = optimizer.error_sizes(self.nodes, loss, data.searched());
                errors.retain(|error| !error.is_nan());
                dispersion(&errors, *width) / data.size / data.size
            }
            Variance::Estimated(_) | Variance::Unknown => f64::NAN,
        }
    }

    /// The usual covariance, of this tree or of one that differs only in which numbers are fitted.
    pub fn usual_covariance(&self, nodes: &[Node], optimizer: &mut Optimizer) -> Covariance {
        let (Yardstick { task, data, .. }, dispersion) = (self.yardstick, self.dispersion(optimizer));
        // The constants of a curve fit are the whole result, so their curvature is taken on every row.
        let rows: &dyn Source = if task.prior.template.holes.is_empty() { *data } else { self.sample() };
        let curvature =
            with_objective(task, data, rows, nodes, &self.entry.noise, optimizer, |objective, optimizer| {
                // A robust loss's covariance is that of least squares, times a factor that the errors give.
                let is_smooth =
                    matches!(objective.loss.variance, Variance::Estimated(_) | Variance::Known(_));
                optimizer.measure(
                    nodes,
                    &Unknowns::of(nodes),
                    if is_smooth { objective } else { Objective::squares(objective.rows) },
                )
            });
        Covariance::of(&curvature, dispersion * curvature.rows as f64 / data.table.rows() as f64)
    }

    /// The noise that the loss assumes, with the size that the errors give it.
    fn assumed_variance(&self, optimizer: &mut Optimizer) -> [f64; 3] {
        let (Yardstick { task, data, .. }, noise) = (self.yardstick, &self.entry.noise);
        let (loss, dispersion, mut variance) = (&task.likelihood.loss, self.dispersion(optimizer), [0.0; 3]);
        match loss.variance {
            _ if task.likelihood.is_auto() && noise.family == Family::Factor => variance[2] = dispersion,
            _ if loss.is_squared() => {
                variance = noise.polynomial((dispersion.sqrt() * data.size).powi(2), data.size)
            }
            Variance::Estimated(power) => variance[power] = dispersion,
            Variance::Known(power) => variance[power] = 1.0,
            Variance::Robust(_) => {
                let errors = optimizer.error_sizes(self.nodes, loss, data.searched());
                variance[0] = (DEVIATION_IN_MEDIANS * quantile(&errors, 0.5)).powi(2);
            }
            Variance::Unknown => variance[0] = f64::NAN,
        }
        variance
    }

    /// The covariance and the noise, with allowance for what the errors show that the fit did not assume.
    pub fn uncertainty(&self, optimizer: &mut Optimizer) -> (Covariance, NoiseSummary) {
        let (Yardstick { task, data, width, .. }, likelihood) =
            (self.yardstick, &self.yardstick.task.likelihood);
        let (rows, free, is_known) =
            (self.sample(), self.degrees_of_freedom(), likelihood.candidates.known_variance.is_some());
        let mut covariance = self.usual_covariance(self.nodes, optimizer);
        let mut summary = NoiseSummary {
            variance: self.assumed_variance(optimizer),
            is_known: is_known || matches!(likelihood.loss.variance, Variance::Known(_)),
            effective_freedom: free as f64,
            growth: 1.0,
            ..NoiseSummary::default()
        };
        let predictions = optimizer.values(self.nodes, &rows.inputs).to_vec();
        let is_named_robust = likelihood.is_robust && likelihood.is_gaussian();
        let mut family = if is_named_robust { Family::Even } else { self.entry.noise.family };
        let is_exact = self.entry.is_exact || self.loss.sqrt() <= 10.0 * data.precision.relative;
        if likelihood.is_gaussian() && !is_exact && free >= FEWEST_FOR_SHAPE {
            let shown = self.shown_noise(&mut summary, optimizer);
            let standardised = |noise: &Noise| {
                let usual = |error: f64| if noise.is_blunder(error) { f64::NAN } else { error };
                noise.standardised(rows, &predictions).map(usual).collect::<Vec<_>>()
            };
            let may_correlate = likelihood.is_auto() && rows.count() == data.searched_rows.len();
            let correlation = if may_correlate {
                Correlation::of(&standardised(&shown), data.orders())
            } else {
                Correlation::default()
            };
            let is_uneven = family == Family::Even && shown.family != Family::Even && !is_known;
            let mut deviations = vec![self.dispersion(optimizer).sqrt(); rows.count()];
            if is_uneven {
                summary.variance =
                    shown.polynomial(shown.scale * shown.typical * data.size * data.size, data.size);
                let deviation = |p: &f64| variance_at(summary.variance, *p).sqrt() / data.size;
                deviations = predictions.iter().map(deviation).collect();
                family = if shown.family == Family::Factor { Family::Growing(0.0) } else { shown.family };
            }
            if is_uneven || correlation.gain > 0.0 {
                // The fit has taken up part of the slow errors, and there are few independent ones.
                let lost =
                    (self.weighted_rows - free) as f64 * (correlation.length() - 1.0) / rows.count() as f64;
                let inflation = 1.0 / (1.0 - lost).max(0.5);
                let errors = Errors {
                    deviations,
                    threshold: if is_named_robust { width / data.size } else { f64::INFINITY },
                    correlation: Some((correlation.coefficient, &data.orders()[correlation.order][..]))
                        .filter(|_| correlation.gain > 0.0),
                };
                let (loss, weighted) = match likelihood.is_auto() {
                    true => likelihood.objective(
                        &Noise { cutoff: f64::INFINITY, ..self.entry.noise },
                        rows,
                        &predictions,
                    ),
                    false => (if is_named_robust { SQUARED } else { &likelihood.loss }, rows.clone()),
                };
                let mut fairer = Covariance::sandwich(self.nodes, loss, &weighted, &errors, optimizer);
                fairer.scale(inflation * rows.count() as f64 / data.table.rows() as f64);
                let is_far_off = fairer
                    .errors()
                    .iter()
                    .zip(covariance.errors())
                    .any(|(fairer, usual)| *fairer > TOLERATED * usual);
                covariance = if is_far_off || correlation.gain > 0.0 { fairer } else { covariance };
                summary.variance =
                    summary.variance.map(|part| if is_known { part } else { part * inflation });
                summary.correlation = correlation.coefficient;
                summary.effective_freedom = (free as f64 / correlation.length()).max(2.0);
            }
        }
        if data.table.weights().is_some() {
            summary.variance = self.of_usual_rows(summary.variance, &predictions);
        }
        let deviations: Vec<f64> =
            predictions.iter().map(|&p| variance_at(summary.variance, p).sqrt()).collect();
        summary.growth = Some(quantile(&deviations, 0.9) / quantile(&deviations, 0.1))
            .filter(|_| family != Family::Even)
            .unwrap_or(1.0);
        summary.kind = match family {
            _ if !task.likelihood.is_gaussian() => "",
            _ if is_exact => "exact",
            Family::Even
                if !is_known
                    && summary.variance[0] < ROUNDING_MARGIN * data.precision.resolution.powi(2) / 12.0 =>
            {
                "rounding"
            }
            Family::Even => "even",
            Family::Counts(_) => "counts",
            Family::Growing(_) => "growing",
            Family::Factor => "factor",
        }
        .into();
        (covariance, summary)
    }

    /// The noise that describes the errors best. Outliers that the fit kept are noted in `summary`.
    fn shown_noise(&self, summary: &mut NoiseSummary, optimizer: &mut Optimizer) -> Noise {
        let (Yardstick { task, data, .. }, rows, mut nodes) =
            (self.yardstick, self.sample(), self.nodes.to_vec());
        let (likelihood, unknowns) = (&task.likelihood, Unknowns::of(self.nodes).count());
        let mut predictions = optimizer.values(&nodes, &rows.inputs).to_vec();
        if likelihood.is_auto() || likelihood.candidates.family == Some(Family::Factor) {
            // Its blunders are gone already, and the heavy tails that stayed are part of the noise.
            let family = Some(self.entry.noise.family)
                .filter(|&family| family != Family::Even)
                .or(likelihood.candidates.family);
            return likelihood.noise_among(
                Candidates { family, blunder_share: 0.0, ..ANY_NOISE },
                rows,
                &predictions,
                unknowns,
            );
        }
        let mut noise = likelihood.noise_among(ANY_NOISE, rows, &predictions, unknowns);
        // A few rows drag a least-squares fit, so that the others' errors seem larger than they are.
        for _ in 0..if self.is_pick && !noise.is_plain() { 3 } else { 0 } {
            let objective = Objective { loss: noise.loss(), rows: &noise.weighted(rows, &predictions) };
            optimizer.fit(&mut nodes, objective, Effort { passes: 6, tolerance: 1e-3, ..Effort::FROM_AFAR });
            predictions = optimizer.values(&nodes, &rows.inputs).to_vec();
            noise = likelihood.noise_among(ANY_NOISE, rows, &predictions, unknowns);
        }
        let total = optimizer.loss(&nodes, Objective::squares(rows));
        let may_hide_some = self.is_pick
            && data.is_sampled()
            && likelihood.loss.is_squared()
            && self.loss > TOLERATED * total;
        if (noise.blunders > 0 && (self.is_pick || data.is_small())) || may_hide_some {
            let mut far = far_rows(&nodes, &noise, data, optimizer);
            far.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
            let total = optimizer.loss(&nodes, Objective::squares(*data)) * data.table.rows() as f64;
            summary.outlier_share = far.iter().map(|(_, error)| error * error / total).sum();
            summary.outliers = far.iter().take(MOST_NAMED).map(|&(row, _)| task.users_row(row)).collect();
        }
        noise
    }

    /// Turns the noise of a row of mean weight into that of the table's usual rows at each prediction.
    /// The heaviest rows set the mean weight, so it says little of the others.
    fn of_usual_rows(&self, variance: [f64; 3], predictions: &[f64]) -> [f64; 3] {
        let (rows, size, tiny) = (self.sample(), self.yardstick.data.size, 1e-6);
        // Rows of one weight, whose errors are of the size that these rows' weights lead one to expect.
        let bars = predictions.iter().zip(rows.scales.iter()).map(|(p, scale)| p + tiny / scale.max(1e-300));
        let scales = rows.scales.iter().map(|&scale| if scale > 0.0 { 1.0 / (tiny * size) } else { 0.0 });
        let implied = Rows {
            target: Buffer::padded_from(bars).into(),
            scales: Buffer::padded_from(scales).into(),
            ..rows.clone()
        };
        let is_even = variance[1..] == [0.0; 2];
        let candidates = Candidates { family: (!is_even).then_some(Family::Even), ..ANY_NOISE };
        let noise = self.yardstick.task.likelihood.noise_among(candidates, &implied, predictions, 0);
        let usual = noise.polynomial(noise.scale * noise.typical, size);
        if is_even { usual.map(|part| part * variance[0]) } else { variance.map(|part| part * usual[0]) }
    }
}

fn variance_at([even, linear, square]: [f64; 3], prediction: f64) -> f64 {
    even + prediction.abs() * (linear + prediction.abs() * square)
}
