//! The search for formulas, as one [`Problem`](crate::evolution::Problem) of the engine.

mod clock;
mod constants;
mod finish;
mod fit;
mod front;
mod knowledge;
mod options;
mod outcome;
mod polish;
mod precision;
pub mod preset;
mod repick;
mod risk;
mod rows;
mod scatter;
mod snaps;
mod statistics;
mod table;
mod terms;
mod thinning;

pub use fit::{Fit, Sent, Snapshot};
pub use knowledge::{Account, ArgumentSize, Constant, LossFunction, Numbers, Structure, Unit, Units};
pub use options::{DEFAULT_EVALUATIONS, DEFAULT_OPERATORS, Options, Preset};
pub use outcome::{Member, Milestone, Outcome, Progress};
pub use scatter::Findings;
pub use table::{MAX_COLUMNS, Table};
