//! What a search hands back.

use serde::{Deserialize, Serialize};

use super::knowledge::Account;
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
