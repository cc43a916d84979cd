//! Likelihoods: the losses, and the noise model that is inferred from a formula's errors.

mod correlation;
mod infer;
mod loss;
mod model;
mod own_loss;

pub use self::correlation::Correlation;
pub use self::infer::Candidates;
use self::infer::Target;
pub use self::loss::{Loss, RowLoss, SQUARED, Smoothness, Variance};
pub use self::model::{Family, Noise};
use super::data::statistics::quantile;
use super::data::{Data, Rows};
use crate::{Error, Result};

/// The largest share of the rows that may be blunders: by default, and where the user asks for a robust loss.
const BLUNDER_SHARES: (f64, f64) = (0.2, 0.4);
/// Under a robust loss of the user's own, no row counts for more than [`GROSS`] times what this share stays under.
const TRUSTED_SHARE: f64 = 0.8;
pub const GROSS: f64 = 3.0;

/// What a formula's errors are judged by.
#[derive(Debug, Clone)]
pub struct Likelihood {
    pub loss: Loss,
    pub candidates: Candidates,
    /// Whether the user's loss makes little of gross errors.
    pub is_robust: bool,
    target: Target,
    /// The size that the loss has where the errors are as large as the target.
    unit: f64,
}

impl Likelihood {
    /// With `known_errors`, each row's weight is one over its variance.
    pub fn new(mut loss: Loss, known_errors: bool, data: &Data) -> Result<Self> {
        let (is_auto, is_named_robust) = (loss.name == "auto", matches!(loss.variance, Variance::Robust(_)));
        if known_errors && !(loss.is_squared() || is_named_robust) {
            return Err(Error::Option(
                "sigma goes only with the auto or the squared loss, or a robust one such as huber".into(),
            ));
        }
        loss.scales_errors = known_errors && is_named_robust;
        loss.own().iter().try_for_each(|function| function.check_minimum(data))?;
        let at = |error: f64| {
            let (rows, mut losses) = (data.quick(), Vec::new());
            let predictions: Vec<f64> = rows.targets().iter().map(|y| y + error * data.size).collect();
            loss.each(rows.targets(), &predictions, 0.0, &mut losses);
            losses[0]
        };
        let is_robust =
            is_named_robust || (loss.own().is_some() && at(1e3).hessian < 1e-2 * at(1e-3).hessian);
        // A user's own loss has no known unit, so it is measured.
        let unit = if loss.own().is_some() { at(1.0).value } else { data.size.powi(loss.degree) };
        let are_weights_even =
            data.table.weights().is_none_or(|all| all.iter().all(|&w| w == 0.0 || w == all[0]));
        let candidates = Candidates {
            family: match loss.name {
                "log" => Some(Family::Factor),
                _ if (is_auto || is_named_robust) && are_weights_even && !known_errors => None,
                _ => Some(Family::Even),
            },
            blunder_share: if is_robust {
                BLUNDER_SHARES.1
            } else if is_auto {
                BLUNDER_SHARES.0
            } else {
                0.0
            },
            is_cautious: is_auto,
            known_variance: known_errors.then(|| 1.0 / data.mean_weight / data.size / data.size),
        };
        let unit = if unit.is_normal() && unit > 0.0 { unit } else { 1.0 };
        Ok(Self { loss, candidates, is_robust, target: Target::of(data), unit })
    }

    /// The same for a working table, whose weights already make its errors alike.
    pub fn for_working_table(&self, data: &Data) -> Self {
        let blunder_share = if self.is_gaussian() { self.candidates.blunder_share } else { 0.0 };
        let candidates =
            Candidates { family: Some(Family::Even), blunder_share, known_variance: None, ..self.candidates };
        Self {
            loss: SQUARED.clone(),
            candidates,
            is_robust: self.is_robust && self.is_gaussian(),
            target: Target::of(data),
            unit: 1.0,
        }
    }

    /// Whether the noise model is inferred, and the constants are fitted under it.
    pub fn is_auto(&self) -> bool {
        self.loss.name == "auto"
    }

    /// Whether formulas are compared under a noise model. Otherwise they are compared by the loss itself.
    pub fn is_gaussian(&self) -> bool {
        self.loss.is_squared() || self.loss.name == "log" || matches!(self.loss.variance, Variance::Robust(_))
    }

    /// The noise in predictions that were fitted with so many unknowns.
    pub fn noise(&self, rows: &Rows, predictions: &[f64], unknowns: usize) -> Noise {
        let noise = self.noise_among(self.candidates, rows, predictions, unknowns);
        if self.is_gaussian() {
            return noise;
        }
        let mut losses = Vec::new();
        self.loss.on_rows(rows, predictions, 0.0, &mut losses);
        let values: Vec<f64> = losses.iter().map(|row| row.value / self.unit).collect();
        let most = if self.is_robust { GROSS * quantile(&values, TRUSTED_SHARE) } else { f64::INFINITY };
        let total: f64 = values.iter().map(|&value| if value > most { most } else { value }).sum();
        let (count, free) = (values.len() as f64, values.len().saturating_sub(unknowns).max(1) as f64);
        let nats = match total {
            _ if total.is_nan() => f64::INFINITY,
            // The deviance of classes is twice their negative log-likelihood. Other losses have an unknown scale.
            _ if self.loss.is_odds => total / 2.0 / count,
            _ if self.is_robust => (total / free).max(1e-13).ln(),
            _ => (total / free).max(1e-26).ln() / 2.0,
        };
        Noise { nats, ..noise }
    }

    /// The target's variance over that of this noise, and at least one.
    pub fn signal_to_noise(&self, noise: &Noise) -> f64 {
        let ratio = if self.is_gaussian() {
            self.target.variance() / noise.equivalent_variance()
        } else {
            1.0 / noise.unexplained
        };
        ratio.clamp(1.0, 1e26)
    }

    /// The noise that describes the errors best among other candidates than the fit's.
    pub fn noise_among(
        &self,
        candidates: Candidates,
        rows: &Rows,
        predictions: &[f64],
        unknowns: usize,
    ) -> Noise {
        candidates.infer(&self.target, rows, predictions, unknowns)
    }

    /// The loss and the rows on which a formula with this noise is fitted while formulas are compared.
    pub fn objective(&self, noise: &Noise, rows: &Rows, predictions: &[f64]) -> (&Loss, Rows) {
        if self.is_gaussian() {
            (noise.loss(), noise.weighted(rows, predictions))
        } else {
            (&self.loss, rows.clone())
        }
    }
}
