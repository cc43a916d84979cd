//! Rule sets on a table, as something to evolve.

use serde::{Deserialize, Serialize};

use super::variation::Variation;
use super::{Actions, BitBatch, MAX_CONDITIONS, RuleSet, RuleTable, multiplexer};
use crate::evolution::{Problem, Rng, Score};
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
    table: RuleTable,
    limits: RuleLimits,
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
            return Ok(Self { table, limits });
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

    /// Every row, in order.
    pub fn all_rows(&self) -> BitBatch {
        self.batch(&(0..self.table.row_count() as u32).collect::<Vec<_>>())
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
        let rows = batch.row_count() as u64;
        Score { loss: batch.error_count(set) as f64 / rows as f64 + self.penalty(set), evaluations: rows }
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
        loss == 0.0
    }
}
