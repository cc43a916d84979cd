//! What a search hands back.

use serde::{Deserialize, Serialize};

use crate::evolution::StopReason;
use crate::formula::Formula;

/// A formula with its errors. Means are weighted if the rows are.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Member {
    /// The formula.
    pub formula: Formula,
    /// Its complexity.
    pub complexity: u32,
    /// The mean loss. Under `auto` it is the mean squared error, with weights of about one where noise is uneven.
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

/// The noise in one formula's errors.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct NoiseSummary {
    /// "exact", "rounding", "even", "counts", "growing" or "factor". It is empty if the loss has no noise model.
    pub kind: String,
    /// The variance of a usual row, as a polynomial in the size of the prediction, lowest power first. For scatter
    /// by a factor, the last is the variance of the factor's logarithm.
    pub variance: [f64; 3],
    /// Whether that variance is known, and not estimated from the errors.
    pub is_known: bool,
    /// The correlation between the errors of neighbouring rows, or zero unless it is clear.
    pub correlation: f64,
    /// The degrees of freedom that the errors hold in spite of that correlation.
    pub effective_freedom: f64,
    /// The rows that were fitted although they lie beyond chance, the farthest first, and at most 20.
    pub outliers: Vec<u32>,
    /// The share of the squared errors that such rows carry.
    pub outlier_share: f64,
    /// How many times larger the noise is at the ninth decile of the predictions' size than at the first.
    pub growth: f64,
}

/// A formula that the data cannot tell from the pick.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Alternative {
    /// The formula with its errors.
    pub member: Member,
    /// Its constants and their uncertainty.
    pub summary: Summary,
    /// Its share of the belief. The shares of all add up to one.
    pub weight: f64,
}

/// A formula with more of its numbers free, though at the same values.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Relaxed {
    /// The formula with its constants by name, and the user's operators written out.
    pub expanded: String,
    /// The name and value of the free constants, then of the given ones.
    pub constants: Vec<(String, f64)>,
    /// The covariance of the free constants, row by row.
    pub covariance: Vec<f64>,
}

/// What is known of one formula beyond its errors.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// The formula with its constants and the user's operators by name.
    pub form: String,
    /// The same with those operators written out.
    pub expanded: String,
    /// The fitted constants, then the given ones.
    pub constants: Vec<Constant>,
    /// The covariance of the fitted constants, row by row.
    pub covariance: Vec<f64>,
    /// A root `L` of that covariance `L Lᵀ`, row by row, if the covariance itself keeps too few digits.
    pub covariance_root: Vec<f64>,
    /// The constants that sit on a bound.
    pub on_bounds: Vec<String>,
    /// For a curve fit, other values of the fitted constants that fit as well, if any were found.
    pub second_solution: Vec<f64>,
    /// For a curve fit, the nats that its constants fall short of a minimum by.
    pub remaining_gain: f64,
    /// The nats that it takes to describe the whole formula and then the target. It compares fits of one table.
    pub score: f64,
    /// Each number that was snapped to a simple value, and the standard error that it would have if it were fitted.
    pub snapped: Vec<(f64, f64)>,
    /// For the pick, the doubt that its simple numbers and its lack of an offset hide.
    pub relaxed: Option<Relaxed>,
    /// What its errors are like.
    pub noise: NoiseSummary,
    /// The nats that it takes to write down, constants and all.
    pub cost: f64,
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
    /// The loss that the constants minimise, as the options name it.
    pub loss: String,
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
    pub summaries: Vec<Summary>,
    /// The formulas that the data cannot tell from the pick, the likeliest first. The pick is among them.
    pub alternatives: Vec<Alternative>,
    /// The rows that were set aside as blunders, in rising order. No member was fitted or measured on them.
    pub outliers: Vec<u32>,
}
