//! The one table of losses: what each charges for a row, and what follows for fitting and for uncertainty.

use crate::error::suggest;
use crate::formula::Definitions;
use crate::regression::statistics::quantile;
use crate::regression::{LossFunction, Table, rows::Data};
use crate::{Error, Result};

/// Whether a loss is defined for a target, and the words for that rule.
type Domain = (fn(f64) -> bool, &'static str);

/// What a formula is judged by.
#[derive(Debug, Clone)]
pub struct Loss {
    name: &'static str,
    charge: Charge,
    domain: Option<Domain>,
    /// The power of the target's unit that it has for a large error.
    pub degree: i32,
    pub shape: Shape,
    pub noise: Noise,
    /// Whether predictions are log-odds, which cannot be compared with the target itself.
    pub is_odds: bool,
}

#[derive(Debug, Clone)]
enum Charge {
    Named(fn(&[f64], &[f64], f64, &mut Vec<Pull>)),
    Own(LossFunction),
}

/// What a loss is like near its minimum.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// A weighted square, so that one step settles the numbers that enter linearly.
    Quadratic,
    Smooth,
    /// It may have a kink, which `width` rounds less and less as a fit goes on.
    Kinked,
    /// A square up to `width`, which follows the formula's errors.
    Thresholded,
}

/// The noise that a loss assumes, from which standard errors follow.
#[derive(Debug, Clone, Copy)]
pub enum Noise {
    /// Its variance is in proportion to this power of the prediction, up to the second.
    Estimated(usize),
    /// Its variance is this power of the prediction.
    Known(usize),
    /// It has outliers. From the errors' sizes and `width`, this gives the variance to use as in least squares.
    Robust(fn(&[f64], f64) -> f64),
    Unknown,
}

/// One row's loss. Near the prediction it changes as `stiffness*(step - force/stiffness)²` does.
#[derive(Debug, Clone, Copy)]
pub struct Pull {
    pub value: f64,
    pub force: f64,
    pub stiffness: f64,
}

impl Pull {
    pub fn spring(value: f64, error: f64, stiffness: f64) -> Self {
        Self { value, force: stiffness * error, stiffness }
    }
}

/// A loop over the rows with one row's pull inlined.
macro_rules! each_row {
    (|$y:ident, $p:ident, $width:pat_param| $pull:expr) => {
        Charge::Named(|targets, predictions, $width, out| {
            out.extend(targets.iter().zip(predictions).map(|(&$y, &$p)| $pull));
        })
    };
}

/// The default, and what another loss is like where its row says nothing else.
pub const SQUARED: Loss = Loss {
    name: "squared",
    charge: each_row!(|y, p, _| Pull::spring((y - p).powi(2), y - p, 1.0)),
    domain: None,
    degree: 2,
    shape: Shape::Quadratic,
    noise: Noise::Estimated(0),
    is_odds: false,
};

static LOSSES: &[Loss] = &[
    SQUARED,
    Loss {
        name: "absolute",
        charge: each_row!(|y, p, width| {
            let (size, reach) = ((y - p).abs(), (y - p).abs().max(width).max(1e-300));
            Pull::spring((size * (size / reach) + reach) / 2.0, y - p, 0.5 / reach)
        }),
        degree: 1,
        shape: Shape::Kinked,
        // One over the square of twice the errors' density at zero.
        noise: Noise::Robust(|errors, _| (quantile(errors, 0.4) / 0.4).powi(2)),
        ..SQUARED
    },
    Loss {
        name: "huber",
        charge: each_row!(|y, p, width| {
            let (size, inside) = ((y - p).abs(), (y - p).abs().min(width));
            Pull::spring(inside * (size - inside / 2.0), y - p, 0.5 * width / size.max(width))
        }),
        degree: 1,
        shape: Shape::Thresholded,
        noise: Noise::Robust(|errors, width| {
            let inside = errors.iter().filter(|&&error| error <= width).count().max(1) as f64;
            let squares: f64 = errors.iter().map(|error| error.min(width).powi(2)).sum();
            squares * errors.len() as f64 / (inside * inside)
        }),
        ..SQUARED
    },
    Loss {
        name: "relative",
        charge: each_row!(|y, p, _| Pull::spring(((y - p) / y).powi(2), y - p, 1.0 / (y * y))),
        domain: Some((|y| (y * y).is_normal(), "the relative loss divides by the target")),
        degree: 0,
        noise: Noise::Estimated(2),
        ..SQUARED
    },
    // The deviance of counts from their predicted mean.
    Loss {
        name: "poisson",
        charge: each_row!(|y, p, width| {
            let value = if p < 0.0 { f64::NAN } else { 2.0 * (log_ratio(y, p) - (y - p)) };
            Pull::spring(value, y - p, 1.0 / p.max(1e-3 * width).max(1e-300))
        }),
        domain: Some((|y| y >= 0.0, "the Poisson loss needs a target of zero or more")),
        degree: 1,
        shape: Shape::Smooth,
        noise: Noise::Known(1),
        ..SQUARED
    },
    // The deviance of probabilities from predicted log-odds.
    Loss {
        name: "logistic",
        charge: each_row!(|y, odds, _| {
            let small = (-odds.abs()).exp();
            let chance = if odds > 0.0 { 1.0 } else { small } / (1.0 + small);
            let entropy = -log_ratio(y, 1.0) - log_ratio(1.0 - y, 1.0);
            let value = 2.0 * (odds.max(0.0) + small.ln_1p() - y * odds - entropy);
            Pull { value, force: y - chance, stiffness: (chance * (1.0 - chance)).max(1e-12) }
        }),
        domain: Some((|y| (0.0..=1.0).contains(&y), "the logistic loss needs a target from 0 to 1")),
        degree: 0,
        shape: Shape::Smooth,
        noise: Noise::Known(0),
        is_odds: true,
    },
];

/// `y*log(y/p)`, which tends to zero with `y`.
fn log_ratio(y: f64, p: f64) -> f64 {
    if y > 0.0 { y * (y / p).ln() } else { 0.0 }
}

impl From<LossFunction> for Loss {
    fn from(function: LossFunction) -> Self {
        Self {
            name: "own",
            charge: Charge::Own(function),
            shape: Shape::Kinked,
            noise: Noise::Unknown,
            ..SQUARED
        }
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

    pub fn is_squared(&self) -> bool {
        self.name == SQUARED.name
    }

    /// Whether large errors count for less than their squares.
    pub fn is_robust(&self) -> bool {
        matches!(self.noise, Noise::Robust(_))
    }

    /// Whether it is robust, or is the user's own and yields to a gross error as those do.
    pub fn forgives(&self, data: &Data) -> bool {
        let stiffness = |error: f64| {
            let (target, mut pulls) = (data.table.target[0], Vec::new());
            self.pulls(&[target], &[target + error * data.size], 0.0, &mut pulls);
            pulls[0].stiffness
        };
        self.is_robust() || (self.own().is_some() && stiffness(1e3) < 1e-2 * stiffness(1e-3))
    }

    /// The mean loss of perfect predictions, which the values of [`Self::pulls`] leave out.
    pub fn baseline(&self, table: &Table) -> f64 {
        self.own().map_or(0.0, |function| function.baseline(table))
    }

    /// Each row's pull. Errors under `width` count as squares.
    pub fn pulls(&self, targets: &[f64], predictions: &[f64], width: f64, out: &mut Vec<Pull>) {
        out.clear();
        match &self.charge {
            Charge::Named(pulls) => pulls(targets, predictions, width, out),
            Charge::Own(function) => function.pulls(targets, predictions, width, out),
        }
    }
}

#[test]
fn each_force_is_half_the_slope_of_its_loss() {
    for (loss, prediction) in LOSSES.iter().flat_map(|loss| [0.1, 0.55, 3.0].map(|p| (loss, p))) {
        let (step, mut pulls) = (1e-6, Vec::new());
        loss.pulls(&[0.6; 3], &[prediction - step, prediction, prediction + step], 0.2, &mut pulls);
        let slope = (pulls[2].value - pulls[0].value) / (2.0 * step);
        assert!((slope / 2.0 + pulls[1].force).abs() < 1e-6, "{} at {prediction}", loss.name);
        assert!(pulls[1].value > 0.0 && pulls[1].stiffness > 0.0, "{} at {prediction}", loss.name);
    }
}
