//! The losses: what each charges for a row, and the weighted square that stands in for it near a prediction.

use std::sync::Arc;

use crate::error::suggest;
use crate::formula::{Definitions, Formula, Unknown};
use crate::regression::{Table, rows::Data};
use crate::{Error, Result};

const NAMED: [(&str, Loss); 6] = [
    ("squared", Loss::Squared),
    ("absolute", Loss::Absolute),
    ("huber", Loss::Huber),
    ("relative", Loss::Relative),
    ("poisson", Loss::Poisson),
    ("logistic", Loss::Logistic),
];

type Function = dyn Fn(&[f64], &[f64], &mut [f64]) + Send + Sync;

/// A user's loss. Given targets and predictions, it writes each row's loss, which is lowest where they are equal.
#[derive(Clone)]
pub struct LossFunction(pub Arc<Function>);

impl std::fmt::Debug for LossFunction {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("LossFunction")
    }
}

impl LossFunction {
    fn of(&self, targets: &[f64], predictions: &[f64]) -> Vec<f64> {
        let mut losses = vec![f64::NAN; targets.len()];
        (self.0)(targets, predictions, &mut losses);
        losses
    }
}

/// What a formula is judged by.
#[derive(Debug, Clone)]
pub enum Loss {
    Squared,
    Absolute,
    Huber,
    /// The square of the error over the target.
    Relative,
    /// The deviance of counts from their predicted mean.
    Poisson,
    /// The deviance of probabilities from predicted log-odds.
    Logistic,
    Own(LossFunction),
}

/// One row's loss. Near the prediction it changes as `stiffness*(step - force/stiffness)²` does.
#[derive(Debug, Clone, Copy)]
pub struct Pull {
    pub value: f64,
    pub force: f64,
    pub stiffness: f64,
}

impl Pull {
    fn spring(value: f64, error: f64, stiffness: f64) -> Self {
        Self { value, force: stiffness * error, stiffness }
    }
}

impl Loss {
    /// The loss with this name, or one written as in `loss(y, p) = abs(y - p)**1.5`.
    pub fn read(text: &str, definitions: &Definitions) -> Result<Self> {
        if let Some((_, loss)) = NAMED.into_iter().find(|(name, _)| *name == text) {
            return Ok(loss);
        }
        let head = text.split_once('=').and_then(|(head, body)| {
            let (target, prediction) = head.trim().strip_suffix(')')?.split_once('(')?.1.split_once(',')?;
            Some((vec![target.trim().to_string(), prediction.trim().to_string()], body))
        });
        let Some((mut names, body)) = head else {
            let hint = suggest(text, NAMED.iter().map(|(name, _)| *name));
            return Err(Error::Option(format!(
                "unknown loss '{text:.80}': {hint} A formula is written as in \"loss(y, p) = abs(y - p)**1.5\""
            )));
        };
        let nodes = definitions.parse(body, &mut names, Unknown::Refused)?;
        let formula = Formula::try_from(definitions.expand(&nodes).unwrap_or_default())?;
        Ok(Self::Own(LossFunction(Arc::new(move |y, p, out| formula.evaluate(&[y, p], out)))))
    }

    /// Refuses targets that it is not defined for.
    pub fn check(&self, table: &Table) -> Result<()> {
        let (is_valid, rule): (fn(f64) -> bool, _) = match self {
            Self::Relative => (|y| (y * y).is_normal(), "the relative loss divides by the target"),
            Self::Poisson => (|y| y >= 0.0, "the Poisson loss needs a target of zero or more"),
            Self::Logistic => (|y| (0.0..=1.0).contains(&y), "the logistic loss needs a target from 0 to 1"),
            _ => return Ok(()),
        };
        match table.target.iter().position(|&y| !is_valid(y)) {
            Some(row) => Err(Error::Data(format!("{rule}, which is {} in row {row}", table.target[row]))),
            None => Ok(()),
        }
    }

    /// Refuses a user's loss that some other prediction makes lower than the target itself does.
    pub fn check_minimum(&self, data: &Data) -> Result<()> {
        let Self::Own(function) = self else { return Ok(()) };
        let targets = &data.quick().target[..data.quick().count()];
        let total = |shift: f64| {
            let shifted: Vec<f64> =
                targets.iter().map(|y| y + shift * y.abs().max(1e-3 * data.size)).collect();
            function.of(targets, &shifted)
        };
        let (least, sides) = (total(0.0), [total(-0.1), total(0.1)]);
        let rises = sides.iter().flat_map(|side| side.iter().zip(&least).map(|(side, least)| side - least));
        if rises.clone().any(|rise| rise < 0.0) || !rises.clone().any(|rise| rise > 0.0) {
            return Err(Error::Option("a loss must be lowest where the prediction equals the target".into()));
        }
        Ok(())
    }

    /// Whether the loss is a sum of squares, so that one step settles the numbers that enter linearly.
    pub fn is_quadratic(&self) -> bool {
        matches!(self, Self::Squared | Self::Relative)
    }

    /// Whether large errors count for less than their squares.
    pub fn is_robust(&self) -> bool {
        matches!(self, Self::Absolute | Self::Huber)
    }

    /// Whether it is robust, or is the user's own and yields to a gross error as those do.
    pub fn forgives(&self, data: &Data) -> bool {
        let stiffness = |error: f64| {
            let (target, mut pulls) = (data.table.target[0], Vec::new());
            self.pulls(&[target], &[target + error * data.size], 0.0, &mut pulls);
            pulls[0].stiffness
        };
        self.is_robust() || (matches!(self, Self::Own(_)) && stiffness(1e3) < 1e-2 * stiffness(1e-3))
    }

    /// The mean loss of perfect predictions, which the values of [`Self::pulls`] leave out.
    pub fn baseline(&self, table: &Table) -> f64 {
        let Self::Own(function) = self else { return 0.0 };
        let losses = function.of(&table.target, &table.target);
        let weighted = losses.iter().enumerate().map(|(row, &loss)| table.weight(row) * finite_or_zero(loss));
        weighted.sum::<f64>() / (0..table.rows()).map(|row| table.weight(row)).sum::<f64>()
    }

    /// Each row's pull. Errors under `width` count as squares: it is Huber's threshold, and rounds a kink.
    pub fn pulls(&self, targets: &[f64], predictions: &[f64], width: f64, out: &mut Vec<Pull>) {
        out.clear();
        let rows = targets.iter().copied().zip(predictions.iter().copied());
        match self {
            Self::Squared => out.extend(rows.map(|(y, p)| Pull::spring((y - p).powi(2), y - p, 1.0))),
            Self::Relative => {
                out.extend(rows.map(|(y, p)| Pull::spring(((y - p) / y).powi(2), y - p, 1.0 / (y * y))));
            }
            Self::Absolute => out.extend(rows.map(|(y, p)| {
                let (size, reach) = ((y - p).abs(), (y - p).abs().max(width).max(1e-300));
                Pull::spring((size * (size / reach) + reach) / 2.0, y - p, 0.5 / reach)
            })),
            Self::Huber => out.extend(rows.map(|(y, p)| {
                let (size, inside) = ((y - p).abs(), (y - p).abs().min(width));
                Pull::spring(inside * (size - inside / 2.0), y - p, 0.5 * width / size.max(width))
            })),
            Self::Poisson => out.extend(rows.map(|(y, p)| {
                let value = if p < 0.0 { f64::NAN } else { 2.0 * (log_ratio(y, p) - (y - p)) };
                Pull::spring(value, y - p, 1.0 / p.max(1e-3 * width).max(1e-300))
            })),
            Self::Logistic => out.extend(rows.map(|(y, odds)| {
                let small = (-odds.abs()).exp();
                let chance = if odds > 0.0 { 1.0 } else { small } / (1.0 + small);
                let entropy = -log_ratio(y, 1.0) - log_ratio(1.0 - y, 1.0);
                let value = 2.0 * (odds.max(0.0) + small.ln_1p() - y * odds - entropy);
                Pull { value, force: y - chance, stiffness: (chance * (1.0 - chance)).max(1e-12) }
            })),
            Self::Own(function) => own_pulls(function, targets, predictions, width, out),
        }
    }
}

fn finite_or_zero(value: f64) -> f64 {
    if value.is_finite() { value } else { 0.0 }
}

/// `y*log(y/p)`, which tends to zero with `y`.
fn log_ratio(y: f64, p: f64) -> f64 {
    if y > 0.0 { y * (y / p).ln() } else { 0.0 }
}

/// The stiffness is that of the parabola through the target which has the loss's slope, taken by differences.
/// All four values of each row come from one call, as a call into Python is dear.
fn own_pulls(function: &LossFunction, targets: &[f64], predictions: &[f64], width: f64, out: &mut Vec<Pull>) {
    const STEP: f64 = 1e-4;
    let rows = targets.iter().copied().zip(predictions.iter().copied());
    let reach = |y: f64, p: f64| (y - p).abs().max(width).max(1e-9 * y.abs()).max(1e-300).copysign(y - p);
    let beside = |share: f64| rows.clone().map(move |(y, p)| y - share * reach(y, p));
    let asked: Vec<f64> = predictions
        .iter()
        .chain(targets)
        .copied()
        .chain(beside(1.0 + STEP))
        .chain(beside(1.0 - STEP))
        .collect();
    let (losses, count) = (function.of(&targets.repeat(4), &asked), targets.len());
    out.extend(rows.clone().enumerate().map(|(row, (y, p))| {
        let [own, least, farther, nearer] = [0, 1, 2, 3].map(|part| losses[part * count + row]);
        let stiffness = finite_or_zero((farther - nearer) / (4.0 * STEP * reach(y, p).powi(2))).max(0.0);
        Pull::spring(own - finite_or_zero(least), y - p, stiffness)
    }));
}
