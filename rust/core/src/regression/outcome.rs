//! What a search hands back.

use serde::{Deserialize, Serialize};

use super::scatter::Findings;
use crate::evolution::StopReason;
use crate::formula::Formula;

/// A formula with its errors. Means are weighted if the rows are.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Member {
    /// The formula.
    pub formula: Formula,
    /// Its complexity.
    pub complexity: u32,
    /// The mean loss: the squared error, unless another was asked for.
    pub loss: f64,
    /// The root mean squared error.
    pub rmse: f64,
    /// The share of the target's variance that it explains.
    pub r2: f64,
}

/// A number in a formula that has a name.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Constant {
    /// The user's name for it, or `c1`, `c2`, ...
    pub name: String,
    /// Its value.
    pub value: f64,
    /// Its standard error: zero if it was given, infinite if the data do not determine it, NaN if not known.
    pub error: f64,
    /// Its unit, if it has one.
    pub unit: Option<String>,
}

/// What is known of one formula beyond its errors.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Account {
    /// The formula with its constants and the user's operators by name.
    pub form: String,
    /// The same with those operators written out.
    pub expanded: String,
    /// The fitted constants, then the given ones.
    pub constants: Vec<Constant>,
    /// The covariance of the fitted constants, row by row.
    pub covariance: Vec<f64>,
    /// The variance of a usual row, as a polynomial in the size of the prediction, lowest power first.
    pub noise: [f64; 3],
    /// Whether that variance is known, and not estimated from the errors.
    pub is_noise_known: bool,
    /// What its errors show, under the squared loss or a robust one.
    pub findings: Findings,
    /// Rows with weight, less fitted constants.
    pub degrees_of_freedom: usize,
    /// The sum of squared errors in error bars, if those are known.
    pub chi2: Option<f64>,
    /// The loss on the held-out rows, if there are any.
    pub validation_loss: Option<f64>,
    /// The threshold of Huber's loss, if that is the loss.
    pub huber_threshold: Option<f64>,
}

/// A moment at which the pick changed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Milestone {
    /// Seconds since the search began.
    pub seconds: f64,
    /// Point evaluations until then.
    pub evaluations: u64,
    /// The new pick, as measured on the rows that the search sees.
    pub pick: Member,
}

/// Where a search stands.
#[derive(Debug, Clone, PartialEq)]
pub struct Progress {
    /// Seconds since the search began.
    pub seconds: f64,
    /// Point evaluations so far.
    pub evaluations: u64,
    /// Candidates scored so far.
    pub candidates: u64,
    /// The share of the budget that is spent, from 0 to 1.
    pub fraction: f64,
    /// The front, as measured on the rows that the search sees.
    pub front: Vec<Member>,
    /// The position of the pick on it.
    pub pick: usize,
}

/// The result of a search.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// The best formula at each complexity, with its errors on all rows. It is never empty.
    pub front: Vec<Member>,
    /// The position of the pick on it.
    pub pick: usize,
    /// Point evaluations spent.
    pub evaluations: u64,
    /// Candidates scored.
    pub candidates: u64,
    /// Why the search stopped.
    pub stop_reason: StopReason,
    /// How the pick changed.
    pub history: Vec<Milestone>,
    /// Rows of the table that the best predictor held, each with the number of epochs in which it did.
    pub predictor_rows: Vec<(u32, u32)>,
    /// Each member's constants and their uncertainty. The preset, which does not fit constants, gives none.
    pub accounts: Vec<Account>,
}
