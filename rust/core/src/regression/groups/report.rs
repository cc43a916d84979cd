//! A form with groups as the user gets it.

use super::Grouped;
use super::descent::{Fitted, Weighted};
use crate::regression::data::Source;
use crate::regression::data::statistics::{DEVIATION_IN_MEDIANS, quantile};
use crate::regression::noise::{Family, SQUARED, Smoothness, Variance};
use crate::regression::optimize::{norm, on_limits};
use crate::regression::summary::Reporter;
use crate::regression::{NoiseSummary, Summary};

/// One constant at each level of its category, or its one value if it is shared.
#[derive(Debug, Clone)]
pub struct LevelValues {
    /// The position of its category.
    pub category: Option<usize>,
    /// Its values.
    pub values: Vec<f64>,
    /// Their standard errors.
    pub errors: Vec<f64>,
    /// The levels at which it sits on a bound.
    pub on_bounds: Vec<usize>,
    /// Their rows of a root of the covariance, one after the other. Two values' covariance is the product of their
    /// rows, without the first [`GroupFit::local`] columns unless they are of one level of the primary category.
    pub covariance_root: Vec<f64>,
}

/// The result of [`fit_groups`](super::fit_groups).
#[derive(Debug, Clone)]
pub struct GroupFit {
    /// Its constants are the medians over the levels, and it has no covariance.
    pub summary: Summary,
    /// Each fitted constant of the summary, by level.
    pub constants: Vec<LevelValues>,
    /// The category with the most values.
    pub primary: Option<usize>,
    /// How many constants vary by it.
    pub local: usize,
    /// The form's complexity, with one more for each constant that varies.
    pub complexity: u32,
    /// The mean loss, the RMSE and R², as in a [`Member`](crate::regression::Member).
    pub errors: [f64; 3],
    /// The rows that were set aside as blunders, in rising order.
    pub outliers: Vec<u32>,
}

impl Grouped<'_> {
    pub fn report(&self, fit: Fitted) -> Option<GroupFit> {
        let (task, design, size) = (&self.task, &fit.design, self.all.size);
        let (loss, free) = (fit.weighted.loss, fit.degrees_of_freedom());
        let mut outliers = Vec::new();
        for (cell, rows) in design.cells.iter().zip(&fit.weighted.rows) {
            let scales = cell.members.iter().zip(cell.rows.scales.iter().zip(rows.scales.iter()));
            outliers
                .extend(scales.filter(|(_, (given, used))| **given > 0.0 && **used == 0.0).map(|row| *row.0));
        }
        outliers.sort_unstable();
        let is_kept = |row: usize| f64::from(outliers.binary_search(&(row as u32)).is_err());
        let kept = self.all.scaled((0..self.all.count()).map(is_kept));
        let squares: f64 = kept.errors(&fit.predictions).filter(|error| !error.is_nan()).map(|e| e * e).sum();
        let (count, variance) = ((kept.count() - outliers.len()) as f64, kept.moments().1);
        let mean_loss = match task.likelihood.is_auto() {
            _ if loss.is_squared() => fit.total / count * size * size,
            true => fit.total / count * fit.noise.typical * size * size,
            false => fit.total / count + loss.baseline(&task.data.table),
        };
        let r2 = if variance > 1e-30 { 1.0 - squares / count / variance } else { 1.0 };

        let (dispersion, noise) = self.noise_summary(&fit);
        // A robust loss's covariance is that of least squares, times a factor that the errors give.
        let plain = matches!(loss.variance, Variance::Robust(_)).then(|| {
            self.measure(design, &fit.values, &Weighted { loss: SQUARED, ..fit.weighted.clone() }).1
        });
        let (root, is_determined) = plain.as_ref().unwrap_or(&fit.factorisation).covariance_root();
        let (ranges, orders) = self.limits(design);
        let is_limited = on_limits(&fit.values, |unknown| ranges[unknown], &orders);
        let by_level = |slot: usize| {
            let unknowns = design.unknowns_of(slot);
            let row = |unknown: usize| root[unknown].iter().map(|value| value * dispersion.sqrt());
            let error =
                |unknown: usize| if is_determined[unknown] { norm(row(unknown)) } else { f64::INFINITY };
            LevelValues {
                category: design.varying[slot],
                values: unknowns.clone().map(|unknown| fit.values[unknown]).collect(),
                errors: unknowns.clone().map(error).collect(),
                on_bounds: unknowns
                    .clone()
                    .zip(0..)
                    .filter(|pair| is_limited[pair.0])
                    .map(|pair| pair.1)
                    .collect(),
                covariance_root: unknowns.flat_map(row).collect(),
            }
        };
        let typical = self.tree(|slot| design.typical(slot, &fit.values));
        let reporter = Reporter::new(task, &task.data, &typical);
        let constants = reporter.constants(&typical, vec![f64::NAN; design.varying.len()]);
        let [form, expanded] = reporter.forms(&typical, &constants);
        let is_smooth = matches!(loss.smoothness, Smoothness::Quadratic | Smoothness::Smooth);
        let step = self
            .step(design, &fit.values, &fit.factorisation, 0.0)
            .filter(|_| is_smooth && noise.kind != "exact");
        let promise = step.map_or(0.0, |step| fit.factorisation.promise(&step));
        let summary = Summary {
            form,
            expanded,
            constants,
            cost: self.cost(&fit),
            score: self.score(&fit),
            remaining_gain: promise / fit.total * free as f64 / 2.0,
            degrees_of_freedom: free,
            chi2: task.likelihood.candidates.known_variance.map(|known| squares / known),
            huber_threshold: (loss.smoothness == Smoothness::Thresholded).then_some(fit.weighted.width),
            noise,
            ..Summary::default()
        };
        Some(GroupFit {
            summary,
            constants: (0..design.varying.len()).map(by_level).collect(),
            primary: design.primary,
            local: design.local,
            complexity: task.prior.complexity(&typical) + design.varying.iter().flatten().count() as u32,
            errors: [mean_loss, (squares / count).sqrt() * size, r2],
            outliers,
        })
    }

    /// What turns the inverse curvature into a covariance, and the noise that goes with it.
    fn noise_summary(&self, fit: &Fitted) -> (f64, NoiseSummary) {
        let (data, likelihood, loss) = (&self.task.data, &self.task.likelihood, fit.weighted.loss);
        let (free, known) = (fit.degrees_of_freedom(), likelihood.candidates.known_variance);
        let mut errors = loss.error_sizes(&self.all, &fit.predictions);
        errors.retain(|error| !error.is_nan());
        let dispersion = match loss.variance {
            Variance::Estimated(_) => {
                known.unwrap_or(if free > 0 { fit.total / free as f64 } else { f64::NAN })
            }
            Variance::Known(_) => 1.0 / data.mean_weight,
            Variance::Robust(dispersion) => dispersion(&errors, fit.weighted.width) / data.size / data.size,
            Variance::Unknown => f64::NAN,
        };
        let mut variance = [0.0; 3];
        match loss.variance {
            _ if loss.is_squared() => {
                variance = fit.noise.polynomial(dispersion * data.size.powi(2), data.size)
            }
            Variance::Estimated(power) => variance[power] = dispersion,
            Variance::Known(power) => variance[power] = 1.0,
            Variance::Robust(_) => variance[0] = (DEVIATION_IN_MEDIANS * quantile(&errors, 0.5)).powi(2),
            Variance::Unknown => variance[0] = f64::NAN,
        }
        let kind = match fit.noise.family {
            _ if !likelihood.is_gaussian() => "",
            _ if free > 0 && (fit.total / free as f64).sqrt() <= 10.0 * data.precision.relative => "exact",
            _ if matches!(loss.variance, Variance::Robust(_)) => "even",
            Family::Even => "even",
            Family::Counts(_) => "counts",
            Family::Growing(_) => "growing",
            Family::Factor => "factor",
        };
        let is_known = known.is_some() || matches!(loss.variance, Variance::Known(_));
        let (kind, effective_freedom) = (kind.into(), free as f64);
        (
            dispersion,
            NoiseSummary { kind, variance, is_known, effective_freedom, growth: 1.0, ..Default::default() },
        )
    }
}
