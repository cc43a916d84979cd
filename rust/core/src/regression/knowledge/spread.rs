//! How well some rows determine a tree's numbers, and how large their noise is.

use nalgebra::DMatrix;

use super::descent::Descent;
use super::loss::{Loss, Noise, SQUARED};
use crate::formula::Node;
use crate::regression::constants::{Landscape, Unknowns};
use crate::regression::rows::{Data, Rows, Source};
use crate::regression::statistics::{DEVIATION_IN_MEDIANS, quantile};

#[derive(Clone)]
pub struct Spread {
    /// The inverse of the curvature that one row adds on average, over the directions that are determined.
    pub inverse: DMatrix<f64>,
    is_determined: Vec<bool>,
    /// What turns the inverse into a covariance.
    pub dispersion: f64,
    /// The variance of a row of mean weight, over the power of the prediction that the loss assumes.
    pub noise: f64,
}

impl Spread {
    /// Linearises a fitted tree on `source`.
    pub fn of(nodes: &[Node], loss: &Loss, data: &Data, source: &dyn Source, descent: &mut Descent) -> Self {
        let (unknowns, threshold) = (Unknowns::of(nodes), descent.width);
        // The robust losses' variance is that of least squares, times a factor that the errors give.
        let measured = match loss.noise {
            Noise::Estimated(_) | Noise::Known(_) => descent.measure(nodes, &unknowns, source),
            _ => Descent::new(&SQUARED, data, false, &[]).measure(nodes, &unknowns, source),
        };
        let (dispersion, noise) = match loss.noise {
            Noise::Estimated(_) => (measured.loss, measured.loss),
            Noise::Known(_) => (1.0 / data.mean_weight, 1.0),
            Noise::Robust(dispersion) => {
                let mut errors = descent.errors(nodes, data.searched());
                errors.retain(|error| !error.is_nan());
                (dispersion(&errors, threshold), (DEVIATION_IN_MEDIANS * quantile(&errors, 0.5)).powi(2))
            }
            Noise::Unknown => (f64::NAN, f64::NAN),
        };
        let (inverse, is_determined) = measured.determined_covariance();
        Self { inverse: inverse * measured.rows as f64, is_determined, dispersion, noise }
    }

    /// The spread where the rows' noise has these standard deviations, by Huber's sandwich. A row pulls back only
    /// while its error is under `threshold`, so under a robust loss noisy rows say much less than they seem to.
    pub fn allowing_for(
        &self,
        deviations: &[f64],
        threshold: f64,
        nodes: &[Node],
        data: &Data,
        rows: &Rows,
    ) -> Self {
        let least = 1e-3 * quantile(deviations, 0.0);
        let moments = deviations.iter().map(|&deviation| {
            let reach = (threshold.max(least) / deviation).min(10.0);
            let inside = libm::erf(reach / std::f64::consts::SQRT_2);
            let density = (-reach * reach / 2.0).exp() / std::f64::consts::TAU.sqrt();
            let pull = (inside - 2.0 * reach * density).max(0.0) + reach * reach * (1.0 - inside);
            (inside.sqrt(), deviation * pull.sqrt())
        });
        let (stiffnesses, pulls): (Vec<f64>, Vec<f64>) = moments.unzip();
        let [bread, filling] = [stiffnesses, pulls].map(|factors| {
            Descent::new(&SQUARED, data, false, &[]).measure(
                nodes,
                &Unknowns::of(nodes),
                &rows.scaled(&factors),
            )
        });
        let bread = bread.determined_covariance().0;
        Self { inverse: &bread * filling.gram() * &bread, dispersion: rows.count() as f64, ..self.clone() }
    }

    /// The unknowns' standard errors, had they been fitted on so many rows.
    pub fn errors(&self, rows: usize) -> Vec<f64> {
        let error = |(index, &is_determined): (usize, &bool)| match is_determined {
            true => (self.inverse[(index, index)] * self.dispersion / rows as f64).sqrt(),
            false => f64::INFINITY,
        };
        self.is_determined.iter().enumerate().map(error).collect()
    }
}
