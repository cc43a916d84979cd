//! The search for formulas, as one [`Problem`](crate::evolution::Problem) of the engine.
//!
//! Each module uses only those before it: `data`, `noise`, `optimize`, `prior`, `task`, `select`, `search`, `growth`,
//! `summary`, `groups`, `run`.

mod clock;
pub(crate) mod data;
mod groups;
mod growth;
pub(crate) mod noise;
pub(crate) mod optimize;
mod options;
mod outcome;
pub mod preset;
mod prior;
mod run;
mod search;
pub(crate) mod select;
mod summary;
mod task;

pub use data::{LossFunction, MAX_COLUMNS, Table};
pub use groups::{GroupFit, LevelValues, MAX_LEVELS, fit_groups};
pub use options::{DEFAULT_EVALUATIONS, DEFAULT_OPERATORS, Options, Preset};
pub use outcome::{
    Alternative, Constant, Member, Milestone, NoiseSummary, Outcome, Progress, Relaxed, Summary,
};
pub use prior::{ArgumentSize, Numbers, Structure, Unit, Units};
pub use run::{Fit, Sent, Snapshot};
pub use summary::formula_slopes;
