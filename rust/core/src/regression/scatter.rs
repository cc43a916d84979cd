//! How a formula's errors scatter: whether they grow with its value, and which are outliers.

use serde::{Deserialize, Serialize};

use super::constants::{Effort, Fitter};
use super::rows::{Rows, Source, Weighting};
use super::statistics::{DEVIATION_IN_MEDIANS, quantile};
use crate::formula::Node;

/// The predictions under which errors may stop shrinking, as shares of the predictions' root mean square.
const KNEES: [f64; 5] = [0.5, 0.15, 0.04, 0.01, 0.001];
/// The nats by which errors that grow must beat errors of one size. Chance does that once in thousands of tables.
const EVIDENCE: f64 = 6.0;
/// An outlier is one row in fifty, of any size over three decades. That costs these nats more than its size does,
/// and is the cheaper account of an error from so many standard deviations on.
const OUTLIER_NATS: f64 = 5.6;
const OUTLIER_DEVIATIONS: f64 = 3.7;

/// An outlier is named only beyond so many standard deviations, where no Gaussian row of a large table lies.
const PLAIN_OUTLIER: f64 = 6.0;
const MOST_NAMED: usize = 20;
const ROUNDS: usize = 4;
const EFFORT: Effort = Effort { passes: 6, tolerance: 1e-3 };

/// What a formula's errors show that least squares does not expect.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Findings {
    /// The rows that lie farthest from the formula, at most 20, if they are beyond chance.
    pub outliers: Vec<u32>,
    /// The share of the squared errors that such rows carry.
    pub outlier_share: f64,
    /// How many times larger the noise is at the ninth decile of the predictions' size than at the first.
    pub noise_growth: f64,
}

/// Errors that are Gaussian but for a few, with a variance of `even + growing*prediction²`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Scatter {
    pub even: f64,
    pub growing: f64,
    /// The variance of plain Gaussian errors that would take as long to describe.
    pub worth: f64,
}

/// A formula's predictions and the sizes of its weighted errors, over the target's size so that squares stay
/// finite. A row without weight has NaN for an error.
pub struct Residuals {
    predictions: Vec<f64>,
    errors: Vec<f64>,
}

impl Residuals {
    pub fn of(nodes: &[Node], source: &dyn Source, size: f64, fitter: &mut Fitter) -> Self {
        Self::with(nodes, source, size, fitter, |error, scale| error.abs() * scale)
    }

    /// Errors of the size that each row's weight leads one to expect, where a row of mean weight has one.
    pub fn implied_by_weights(nodes: &[Node], rows: &Rows, size: f64, fitter: &mut Fitter) -> Self {
        Self::with(nodes, rows, size, fitter, |_, scale| 1.0 / (scale * size))
    }

    fn with(
        nodes: &[Node],
        source: &dyn Source,
        size: f64,
        fitter: &mut Fitter,
        sized: impl Fn(f64, f64) -> f64,
    ) -> Self {
        let (mut predictions, mut errors) = (Vec::new(), Vec::new());
        source.each_chunk(nodes, &mut |nodes, rows| {
            let values = &fitter.values(nodes, rows)[..rows.count()];
            let given = values.iter().zip(rows.target.iter().zip(rows.scales(Weighting::Given)));
            predictions.extend(values.iter().map(|p| p / size));
            errors.extend(
                given.map(|(p, (y, &scale))| if scale > 0.0 { sized(y - p, scale) } else { f64::NAN }),
            );
        });
        Self { predictions, errors }
    }

    /// Refits a tree under the scatter that its own errors show, and gives those of the new fit.
    pub fn settle(nodes: &mut [Node], rows: &Rows, size: f64, fitter: &mut Fitter) -> (Self, Scatter) {
        let mut residuals = Self::of(nodes, rows, size, fitter);
        let mut scatter = residuals.scatter();
        for _ in 0..ROUNDS {
            fitter.fit_from_afar(nodes, &residuals.levelled(rows, scatter), EFFORT);
            residuals = Self::of(nodes, rows, size, fitter);
            let before = std::mem::replace(&mut scatter, residuals.scatter());
            if (before.worth / scatter.worth).ln() * residuals.count() < 1.0 {
                break;
            }
        }
        (residuals, scatter)
    }

    fn known(&self) -> impl Iterator<Item = (f64, f64)> + Clone {
        self.predictions.iter().copied().zip(self.errors.iter().copied()).filter(|(_, error)| !error.is_nan())
    }

    fn count(&self) -> f64 {
        self.known().count() as f64
    }

    pub fn mean_square(&self) -> f64 {
        self.known().map(|(_, error)| error * error).sum::<f64>() / self.count()
    }

    /// The scatter that describes them best.
    pub fn scatter(&self) -> Scatter {
        let (even, count) = (self.scatter_like(1.0, 0.0), self.count());
        let square = self.known().map(|(p, _)| p * p).sum::<f64>() / count;
        let mut best = Scatter { worth: f64::INFINITY, ..even };
        for knee in KNEES {
            let next = self.scatter_like(knee * knee * square, 1.0);
            if next.worth.is_nan() || next.worth >= best.worth.min(1.1 * even.worth) {
                break;
            }
            best = next;
        }
        if count / 2.0 * (even.worth / best.worth).ln() > EVIDENCE { best } else { even }
    }

    /// The best scatter whose variances are in this proportion.
    pub fn scatter_like(&self, even: f64, growing: f64) -> Scatter {
        let shapes = self.known().map(|(p, error)| (even + growing * p * p, error));
        let sizes: Vec<f64> = shapes.clone().map(|(shape, error)| error / shape.sqrt()).collect();
        let mut deviation = DEVIATION_IN_MEDIANS * quantile(&sizes, 0.5);
        for _ in 0..2 {
            let usual = sizes.iter().filter(|&&size| size <= OUTLIER_DEVIATIONS * deviation);
            deviation = (usual.clone().map(|size| size * size).sum::<f64>() / usual.count() as f64).sqrt();
        }
        let nats = |z: f64| if z > OUTLIER_DEVIATIONS { z.ln() + OUTLIER_NATS } else { z * z / 2.0 };
        let spread: f64 = if growing > 0.0 { shapes.map(|(shape, _)| shape.ln()).sum() } else { 0.0 };
        let twice_nats = 2.0 * sizes.iter().map(|size| nats(size / deviation)).sum::<f64>() + spread;
        let variance = deviation * deviation;
        let worth = variance * (twice_nats / sizes.len() as f64 - 1.0).exp();
        Scatter { even: even * variance, growing: growing * variance, worth }
    }

    /// Each row's standard deviation, and its error in those.
    pub fn standardised(&self, scatter: Scatter) -> impl Iterator<Item = (f64, f64)> {
        self.predictions.iter().zip(&self.errors).map(move |(p, error)| {
            let deviation = (scatter.even + scatter.growing * p * p).sqrt();
            (deviation, error / deviation)
        })
    }

    /// The rows with such weights that all errors count alike, and outliers next to nothing.
    pub fn levelled(&self, rows: &Rows, scatter: Scatter) -> Rows {
        let factor =
            |(deviation, z): (f64, f64)| 1.0 / deviation / if z > OUTLIER_DEVIATIONS { z } else { 1.0 };
        rows.scaled(&self.standardised(scatter).map(factor).collect::<Vec<_>>())
    }

    /// Outliers are given by their positions here.
    pub fn findings(&self, scatter: Scatter) -> Findings {
        let (deviations, distances): (Vec<f64>, Vec<f64>) = self.standardised(scatter).unzip();
        let mut outliers: Vec<usize> =
            (0..distances.len()).filter(|&row| distances[row] > PLAIN_OUTLIER).collect();
        outliers.sort_by(|&a, &b| self.errors[b].total_cmp(&self.errors[a]));
        let carried: f64 = outliers.iter().map(|&row| self.errors[row].powi(2)).sum();
        Findings {
            outliers: outliers.iter().take(MOST_NAMED).map(|&row| row as u32).collect(),
            outlier_share: if outliers.is_empty() {
                0.0
            } else {
                carried / (self.mean_square() * self.count())
            },
            noise_growth: if scatter.growing > 0.0 {
                quantile(&deviations, 0.9) / quantile(&deviations, 0.1)
            } else {
                1.0
            },
        }
    }
}
