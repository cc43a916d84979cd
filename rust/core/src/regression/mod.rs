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
mod structure;
mod table;
mod terms;
mod thinning;
mod units;

pub use fit::{Fit, Sent, Snapshot};
pub use options::{DEFAULT_EVALUATIONS, DEFAULT_OPERATORS, Options, Preset};
pub use outcome::{Account, Constant, Member, Milestone, Outcome, Progress};
pub use scatter::Findings;
pub use structure::{ArgumentSize, Numbers, Structure};
pub use table::{LossFunction, MAX_COLUMNS, Table};
pub use units::{Unit, Units};
