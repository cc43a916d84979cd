//! The one table of losses: what each charges for a row, and what follows for fitting and for uncertainty.

use crate::error::suggest;
use crate::formula::Definitions;
use crate::regression::data::statistics::quantile;
use crate::regression::data::{LossFunction, Rows, Table};
use crate::{Error, Result};

/// Whether a loss is defined for a target, and the words for that rule.
type Domain = (fn(f64) -> bool, &'static str);

/// What a formula's constants minimise.
#[derive(Debug, Clone)]
pub struct Loss {
    pub name: &'static str,
    charge: Charge,
    domain: Option<Domain>,
    /// The power of the target's unit that it has for a large error.
    pub degree: i32,
    pub smoothness: Smoothness,
    pub variance: Variance,
    /// Whether predictions are log-odds, which cannot be compared with the target itself.
    pub is_odds: bool,
    /// Whether a row's weight scales its error inside the loss, as an error bar does, and not the loss.
    pub scales_errors: bool,
}

#[derive(Debug, Clone)]
enum Charge {
    /// Plain squares, which have a fast kernel of their own.
    Squares,
    Named(fn(&[f64], &[f64], f64, &mut Vec<RowLoss>)),
    Own(LossFunction),
}

/// What a loss is like near its minimum.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Smoothness {
    /// A weighted square, so that one step settles the numbers that enter linearly.
    Quadratic,
    Smooth,
    /// It may have a kink, which `width` rounds less and less as a fit goes on.
    Kinked,
    /// A square up to `width`, which follows the formula's errors.
    Thresholded,
}

/// The variance that a loss assumes, from which standard errors follow.
#[derive(Debug, Clone, Copy)]
pub enum Variance {
    /// It is in proportion to this power of the prediction, up to the second.
    Estimated(usize),
    /// It is this power of the prediction.
    Known(usize),
    /// There are outliers. From the errors' sizes and `width`, this gives the variance to use as in least squares.
    Robust(fn(&[f64], f64) -> f64),
    Unknown,
}

/// One row's loss, with half of its first and second derivative in the prediction.
#[derive(Debug, Clone, Copy)]
pub struct RowLoss {
    pub value: f64,
    pub gradient: f64,
    pub hessian: f64,
}

impl RowLoss {
    /// A loss that changes near the prediction as `weight*error²` does.
    pub fn like_square(value: f64, error: f64, weight: f64) -> Self {
        Self { value, gradient: -weight * error, hessian: weight }
    }
}

/// A loop over the rows with one row's loss inlined.
macro_rules! each_row {
    (|$y:ident, $p:ident, $width:pat_param| $loss:expr) => {
        Charge::Named(|targets, predictions, $width, out| {
            out.extend(targets.iter().zip(predictions).map(|(&$y, &$p)| $loss));
        })
    };
}

/// Least squares, and what another loss is like where its row says nothing else.
const SQUARES: Loss = Loss {
    name: "squared",
    charge: Charge::Squares,
    domain: None,
    degree: 2,
    smoothness: Smoothness::Quadratic,
    variance: Variance::Estimated(0),
    is_odds: false,
    scales_errors: false,
};

pub static SQUARED: &Loss = &LOSSES[1];
pub static LOG: &Loss = &LOSSES[2];

static LOSSES: [Loss; 8] = [
    // Least squares, with the weights and on the rows that the inferred noise gives.
    Loss { name: "auto", ..SQUARES },
    SQUARES,
    Loss {
        name: "log",
        charge: each_row!(|y, p, _| {
            let error = (y / p).ln();
            RowLoss::like_square(error * error, error * p, 1.0 / (p * p))
        }),
        domain: Some((|y| y > 0.0, "the log loss needs a target above zero")),
        degree: 0,
        smoothness: Smoothness::Smooth,
        variance: Variance::Estimated(2),
        ..SQUARES
    },
    Loss {
        name: "absolute",
        charge: each_row!(|y, p, width| {
            let (size, reach) = ((y - p).abs(), (y - p).abs().max(width).max(1e-300));
            RowLoss::like_square((size * (size / reach) + reach) / 2.0, y - p, 0.5 / reach)
        }),
        degree: 1,
        smoothness: Smoothness::Kinked,
        // One over the square of twice the errors' density at zero.
        variance: Variance::Robust(|errors, _| (quantile(errors, 0.4) / 0.4).powi(2)),
        ..SQUARES
    },
    Loss {
        name: "huber",
        charge: each_row!(|y, p, width| {
            let (size, inside) = ((y - p).abs(), (y - p).abs().min(width));
            RowLoss::like_square(inside * (size - inside / 2.0), y - p, 0.5 * width / size.max(width))
        }),
        degree: 1,
        smoothness: Smoothness::Thresholded,
        variance: Variance::Robust(|errors, width| {
            let inside = errors.iter().filter(|&&error| error <= width).count().max(1) as f64;
            let squares: f64 = errors.iter().map(|error| error.min(width).powi(2)).sum();
            squares * errors.len() as f64 / (inside * inside)
        }),
        ..SQUARES
    },
    Loss {
        name: "relative",
        charge: each_row!(|y, p, _| RowLoss::like_square(((y - p) / y).powi(2), y - p, 1.0 / (y * y))),
        domain: Some((|y| (y * y).is_normal(), "the relative loss divides by the target")),
        degree: 0,
        variance: Variance::Estimated(2),
        ..SQUARES
    },
    // The deviance of counts from their predicted mean.
    Loss {
        name: "poisson",
        charge: each_row!(|y, p, width| {
            let value = if p < 0.0 { f64::NAN } else { 2.0 * (log_ratio(y, p) - (y - p)) };
            RowLoss::like_square(value, y - p, 1.0 / p.max(1e-3 * width).max(1e-300))
        }),
        domain: Some((|y| y >= 0.0, "the Poisson loss needs a target of zero or more")),
        degree: 1,
        smoothness: Smoothness::Smooth,
        variance: Variance::Known(1),
        ..SQUARES
    },
    // The deviance of probabilities from predicted log-odds.
    Loss {
        name: "logistic",
        charge: each_row!(|y, odds, _| {
            let small = (-odds.abs()).exp();
            let chance = if odds > 0.0 { 1.0 } else { small } / (1.0 + small);
            let entropy = -log_ratio(y, 1.0) - log_ratio(1.0 - y, 1.0);
            let value = 2.0 * (odds.max(0.0) + small.ln_1p() - y * odds - entropy);
            RowLoss { value, gradient: chance - y, hessian: (chance * (1.0 - chance)).max(1e-12) }
        }),
        domain: Some((|y| (0.0..=1.0).contains(&y), "the logistic loss needs a target from 0 to 1")),
        degree: 0,
        smoothness: Smoothness::Smooth,
        variance: Variance::Known(0),
        is_odds: true,
        ..SQUARES
    },
];

/// `y*log(y/p)`, which tends to zero with `y`.
fn log_ratio(y: f64, p: f64) -> f64 {
    if y > 0.0 { y * (y / p).ln() } else { 0.0 }
}

impl From<LossFunction> for Loss {
    fn from(function: LossFunction) -> Self {
        let (smoothness, variance) = (Smoothness::Kinked, Variance::Unknown);
        Self { name: "own", charge: Charge::Own(function), smoothness, variance, ..SQUARES }
    }
}

impl Loss {
    /// The loss with this name, or one written as in `loss(y, p) = abs(y - p)**1.5`.
    pub fn read(text: &str, definitions: &Definitions) -> Result<Self> {
        if let Some(loss) = LOSSES.iter().find(|loss| loss.name == text) {
            return Ok(loss.clone());
        }
        LossFunction::read(text, definitions)?.map(Self::from).ok_or_else(|| {
            let hint = suggest(text, LOSSES.iter().map(|loss| loss.name));
            Error::Option(format!(
                "unknown loss '{text:.80}': {hint} A formula is written as in \"loss(y, p) = abs(y - p)**1.5\""
            ))
        })
    }

    /// The user's function, if it is one.
    pub fn own(&self) -> Option<&LossFunction> {
        if let Charge::Own(function) = &self.charge { Some(function) } else { None }
    }

    /// Refuses targets that it is not defined for.
    pub fn check(&self, table: &Table) -> Result<()> {
        let Some((is_valid, rule)) = self.domain else { return Ok(()) };
        match table.target.iter().position(|&y| !is_valid(y)) {
            Some(row) => Err(Error::Data(format!("{rule}, which is {} in row {row}", table.target[row]))),
            None => Ok(()),
        }
    }

    /// Whether it is plain squares. Their mean is then taken over the square of the target's size.
    pub fn is_squared(&self) -> bool {
        matches!(self.charge, Charge::Squares)
    }

    /// The mean loss of perfect predictions, which the values of [`Self::on_rows`] leave out.
    pub fn baseline(&self, table: &Table) -> f64 {
        self.own().map_or(0.0, |function| function.baseline(table))
    }

    /// The loss of each prediction, without weights. Errors under `width` count as squares.
    pub fn each(&self, targets: &[f64], predictions: &[f64], width: f64, out: &mut Vec<RowLoss>) {
        out.clear();
        match &self.charge {
            Charge::Squares => {
                let errors = targets.iter().zip(predictions).map(|(y, p)| y - p);
                out.extend(errors.map(|error| RowLoss::like_square(error * error, error, 1.0)));
            }
            Charge::Named(each) => each(targets, predictions, width, out),
            Charge::Own(function) => function.each(targets, predictions, width, out),
        }
    }

    /// As [`Self::each`], with each row's weight in it.
    pub fn on_rows(&self, rows: &Rows, predictions: &[f64], width: f64, out: &mut Vec<RowLoss>) {
        let roots = || rows.scales.iter().map(|scale| scale * rows.size);
        if self.scales_errors {
            let scaled =
                |values: &[f64]| values.iter().zip(roots()).map(|(x, root)| x * root).collect::<Vec<_>>();
            self.each(&scaled(rows.targets()), &scaled(predictions), width, out);
        } else {
            self.each(rows.targets(), predictions, width, out);
        }
        for (RowLoss { value, gradient, hessian }, root) in out.iter_mut().zip(roots()) {
            let (of_value, of_gradient) =
                if self.scales_errors { (1.0, root) } else { (root * root, root * root) };
            [*value, *gradient, *hessian] = match root > 0.0 {
                true => [*value * of_value, *gradient * of_gradient, *hessian * root * root],
                false => [0.0; 3],
            };
        }
    }

    /// The size of each row's error as it sees it, or NaN where the row has no weight.
    pub fn error_sizes(&self, rows: &Rows, predictions: &[f64]) -> Vec<f64> {
        let size = |(error, scale): (f64, &f64)| {
            error.abs() * if self.scales_errors { rows.size } else { 1.0 / scale }
        };
        rows.errors(predictions).zip(rows.scales.iter()).map(size).collect()
    }
}

#[test]
fn each_gradient_is_half_the_slope_of_its_loss() {
    for (loss, prediction) in LOSSES.iter().flat_map(|loss| [0.1, 0.55, 3.0].map(|p| (loss, p))) {
        let (step, mut rows) = (1e-6, Vec::new());
        loss.each(&[0.6; 3], &[prediction - step, prediction, prediction + step], 0.2, &mut rows);
        let slope = (rows[2].value - rows[0].value) / (2.0 * step);
        assert!((slope / 2.0 - rows[1].gradient).abs() < 1e-6, "{} at {prediction}", loss.name);
        assert!(rows[1].value > 0.0 && rows[1].hessian > 0.0, "{} at {prediction}", loss.name);
    }
}
