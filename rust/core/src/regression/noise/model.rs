//! The noise model: Gaussian errors whose size may follow the prediction, and a few blunders of any size.

use serde::{Deserialize, Serialize};

use super::loss::{LOG, Loss, SQUARED};
use crate::regression::data::Rows;

/// How the size of the errors follows the prediction `p`, which is taken over the target's size.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Family {
    /// Not at all.
    Even,
    /// As the root of `|p| + floor`, as that of counts does.
    Counts(f64),
    /// As `hypot(p, floor)`.
    Growing(f64),
    /// The target is the prediction times a log-normal factor.
    Factor,
}

impl Family {
    /// A row's variance, but for a common factor.
    #[inline]
    pub(super) fn variance(self, y: f64, p: f64) -> f64 {
        match self {
            Self::Even => 1.0,
            Self::Counts(floor) => p.abs() + floor,
            Self::Growing(floor) => p * p + floor * floor,
            Self::Factor => y * y,
        }
    }

    /// The square of a row's error over that variance. `root` is the root of the row's weight.
    #[inline]
    pub(super) fn square(self, y: f64, p: f64, error: f64, root: f64) -> f64 {
        let square = if self == Self::Factor {
            (root * (y / p).ln()).powi(2)
        } else {
            error * error / self.variance(y, p)
        };
        // This also makes NaN a blunder.
        square.min(f64::MAX)
    }
}

/// The noise that one formula's errors show.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Noise {
    pub family: Family,
    /// What the family's variances are multiplied by.
    pub scale: f64,
    /// The geometric mean of those variances.
    pub typical: f64,
    /// A row is a blunder if its square is over this many times `scale`.
    pub cutoff: f64,
    /// How many rows are blunders.
    pub blunders: usize,
    /// The share of the target's usual variation that is left in the usual error.
    pub unexplained: f64,
    /// The negative log-likelihood of independent errors, with the cost of this model, for each row.
    pub nats: f64,
}

impl Noise {
    /// Whether least squares on all rows is the best fit under it.
    pub fn is_plain(&self) -> bool {
        self.family == Family::Even && self.blunders == 0
    }

    /// The variance of even noise that takes as long to describe, over the square of the target's size.
    pub fn equivalent_variance(&self) -> f64 {
        (2.0 * self.nats - 1.0).exp()
    }

    /// The loss to fit by, on [`Self::weighted`] rows.
    pub fn loss(&self) -> &'static Loss {
        if self.family == Family::Factor { LOG } else { SQUARED }
    }

    /// Each row's error in standard deviations, with its sign. NaN where the row has no weight.
    pub fn standardised<'a>(
        &'a self,
        rows: &'a Rows,
        predictions: &'a [f64],
    ) -> impl ExactSizeIterator<Item = f64> + 'a {
        let unit = 1.0 / rows.size;
        rows.targets().iter().zip(predictions).zip(rows.scales.iter()).map(move |((y, p), &scale)| {
            let square = self.family.square(y * unit, p * unit, (y - p) * scale, scale * rows.size);
            if scale > 0.0 { (square / self.scale).sqrt().copysign(y - p) } else { f64::NAN }
        })
    }

    /// Whether an error of so many standard deviations is a blunder.
    pub fn is_blunder(&self, deviations: f64) -> bool {
        deviations * deviations > self.cutoff
    }

    /// What a row's error is multiplied by under [`Self::loss`], so that all are alike. It is about one.
    pub fn factor(&self, prediction: f64, size: f64) -> f64 {
        match self.family {
            Family::Even | Family::Factor => 1.0,
            family => (self.typical / family.variance(0.0, prediction / size)).sqrt(),
        }
    }

    /// The same for plain least squares, where a logarithm's error must be stood in for.
    pub fn least_squares_factor(&self, y: f64, prediction: f64, size: f64) -> f64 {
        match self.family {
            Family::Factor if y == prediction => size / y.abs(),
            Family::Factor => size * ((y / prediction).ln() / (y - prediction)).abs(),
            _ => self.factor(prediction, size),
        }
    }

    /// The rows with their errors made alike, and without the blunders.
    pub fn weighted(&self, rows: &Rows, predictions: &[f64]) -> Rows {
        if self.is_plain() {
            return rows.clone();
        }
        let factor = |(z, &p): (f64, &f64)| if self.is_blunder(z) { 0.0 } else { self.factor(p, rows.size) };
        rows.scaled(self.standardised(rows, predictions).zip(predictions).map(factor))
    }

    /// The variance as a polynomial in the size of the prediction, for a row of mean weight, if the variance of a
    /// typical row is `typical_variance` in the target's units.
    pub fn polynomial(&self, typical_variance: f64, size: f64) -> [f64; 3] {
        let parts = match self.family {
            Family::Even => [1.0, 0.0, 0.0],
            Family::Counts(floor) => [floor, 1.0 / size, 0.0],
            Family::Growing(floor) => [floor * floor, 0.0, size.powi(-2)],
            Family::Factor => [0.0, 0.0, size.powi(-2)],
        };
        parts.map(|part| if part == 0.0 { 0.0 } else { part * typical_variance / self.typical })
    }
}
