//! The search for formulas, as one [`Problem`](crate::evolution::Problem) of the engine.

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
mod risk;
mod rows;
mod statistics;
mod table;
mod terms;

pub use fit::{Fit, Sent, Snapshot};
pub use knowledge::{Account, ArgumentSize, Constant, LossFunction, Numbers, Structure, Unit, Units};
pub use options::{DEFAULT_EVALUATIONS, DEFAULT_OPERATORS, Options, Preset};
pub use outcome::{Member, Milestone, Outcome, Progress};
pub use table::{MAX_COLUMNS, Table};
