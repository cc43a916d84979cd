//! Lists of if-then rules as a [`Problem`](crate::evolution::Problem), evaluated on 64 rows a word.
//!
//! The first rule whose conditions all hold gives the answer, and a default action covers the other rows.

mod bits;
mod multiplexer;
mod problem;
mod prune;
mod rule;
mod table;
mod variation;

pub use bits::BitBatch;
pub use multiplexer::multiplexer;
pub use problem::{RuleLimits, RuleProblem};
pub use rule::{Condition, MAX_CONDITIONS, Rule, RuleSet};
pub use table::{Action, Actions, RuleTable, Test};

#[cfg(test)]
mod tests;
