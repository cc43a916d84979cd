//! Rule sets on a table, as something to evolve.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::variation::Variation;
use super::{Actions, BitBatch, MAX_CONDITIONS, RuleSet, RuleTable, multiplexer};
use crate::evolution::{Problem, Rng, Score, all_samples};
use crate::{Error, Result};

/// How large a rule set may grow.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RuleLimits {
    /// The most rules, not counting the default action.
    pub max_rules: usize,
    /// The most conditions in one rule.
    pub max_conditions: usize,
    /// What each condition adds to the loss, which is otherwise the share of rows answered wrongly.
    pub condition_cost: f64,
}

impl Default for RuleLimits {
    fn default() -> Self {
        Self { max_rules: 24, max_conditions: 6, condition_cost: 0.0 }
    }
}

/// Finds the rule set that is wrong on the fewest rows of a table.
#[derive(Debug, Clone)]
pub struct RuleProblem {
    table: Arc<RuleTable>,
    limits: RuleLimits,
    /// A loss this low ends a search. It starts at zero.
    pub target_loss: f64,
}

impl RuleProblem {
    /// Checks the limits.
    pub fn new(table: RuleTable, limits: RuleLimits) -> Result<Self> {
        let RuleLimits { max_rules, max_conditions, condition_cost } = limits;
        let fault = if !(1..=1000).contains(&max_rules) {
            format!("max_rules must be from 1 to 1000, not {max_rules}")
        } else if !(1..=MAX_CONDITIONS).contains(&max_conditions) {
            format!("max_conditions must be from 1 to {MAX_CONDITIONS}, not {max_conditions}")
        } else if !(0.0..=1.0).contains(&condition_cost) {
            format!("condition_cost must be from 0 to 1, not {condition_cost}")
        } else {
            return Ok(Self { table: Arc::new(table), limits, target_loss: 0.0 });
        };
        Err(Error::Option(fault))
    }

    /// The paper's problem: each action names the input bit to output. Nothing marks the address bits.
    pub fn multiplexer(address_bits: u32, limits: RuleLimits) -> Result<Self> {
        let (columns, outputs) = multiplexer(address_bits)?;
        Self::new(RuleTable::new(&columns, &outputs, Actions::Inputs)?, limits)
    }

    /// The table, which says what a rule's tests and actions mean.
    pub fn table(&self) -> &RuleTable {
        &self.table
    }

    /// Drops the rules and conditions whose removal does not raise the loss on all rows. Returns that loss.
    pub fn prune(&self, set: &mut RuleSet) -> f64 {
        let rows = all_samples(self);
        set.prune(|set| self.loss(set, &rows))
    }

    fn loss(&self, set: &RuleSet, rows: &BitBatch) -> f64 {
        rows.error_count(set) as f64 / rows.row_count() as f64 + self.penalty(set)
    }

    fn variation(&self) -> Variation<'_> {
        Variation { table: &self.table, limits: &self.limits }
    }

    fn penalty(&self, set: &RuleSet) -> f64 {
        self.limits.condition_cost * set.size() as f64
    }
}

impl Problem for RuleProblem {
    type Candidate = RuleSet;
    type Batch = BitBatch;
    type Scratch = ();

    fn sample_count(&self) -> usize {
        self.table.row_count()
    }

    fn batch(&self, samples: &[u32]) -> BitBatch {
        BitBatch::gather(&self.table, samples)
    }

    fn random(&self, rng: &mut Rng) -> RuleSet {
        self.variation().random(rng)
    }

    fn mutate(&self, set: &mut RuleSet, rng: &mut Rng) {
        self.variation().mutate(set, rng);
    }

    fn cross(&self, first: &mut RuleSet, second: &mut RuleSet, rng: &mut Rng) {
        self.variation().cross(first, second, rng);
    }

    fn score(&self, set: &mut RuleSet, batch: &BitBatch, _: &mut ()) -> Score {
        Score { loss: self.loss(set, batch), evaluations: batch.row_count() as u64 }
    }

    fn sample_losses(&self, set: &RuleSet, batch: &BitBatch, _: &mut (), losses: &mut [f64]) {
        let penalty = self.penalty(set);
        for (loss, wrong) in losses.iter_mut().zip(batch.errors(set)) {
            *loss = f64::from(wrong) + penalty;
        }
    }

    fn distance(&self, first: &RuleSet, second: &RuleSet) -> f64 {
        let shared = first.rules.iter().zip(&second.rules).filter(|(a, b)| a.action == b.action).count();
        (first.rules.len().max(second.rules.len()) - shared) as f64
    }

    fn is_solved(&self, loss: f64) -> bool {
        loss <= self.target_loss
    }
}
