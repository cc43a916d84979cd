//! What a rule set is made of. Tests and actions are indices into a [`RuleTable`](super::RuleTable).

use serde::{Deserialize, Serialize};
use tinyvec::ArrayVec;

/// The most conditions that one rule can hold.
pub const MAX_CONDITIONS: usize = 8;

/// A test, and the outcome that it must have.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Condition {
    /// Which of the table's tests.
    pub test: u32,
    /// Whether the value must lie above the test's threshold, or not above it.
    pub above: bool,
}

/// If all conditions hold, then take an action.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rule {
    /// What must hold.
    pub conditions: ArrayVec<[Condition; MAX_CONDITIONS]>,
    /// Which of the table's actions.
    pub action: u32,
}

/// Rules in order of priority.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct RuleSet {
    /// The first that matches a row answers for it.
    pub rules: Vec<Rule>,
    /// The action for rows that no rule matches.
    pub default: u32,
}

impl RuleSet {
    /// The number of conditions in all rules.
    pub fn size(&self) -> usize {
        self.rules.iter().map(|rule| rule.conditions.len()).sum()
    }
}
