//! Why a search stops.

use serde::{Deserialize, Serialize};

/// Why a search stopped.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StopReason {
    /// A solution is exact to the data's precision.
    Exact,
    /// The time ran out.
    MaxTime,
    /// The point evaluations ran out.
    MaxEvaluations,
    /// The caller stopped it.
    Interrupted,
    /// There were only constants to fit, and new starts have stopped gaining.
    Converged,
}
