//! Random rule sets, mutation and crossover. All columns are treated alike.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::{Condition, Rule, RuleLimits, RuleSet, RuleTable};
use crate::evolution::Rng;

/// The chance that a mutation makes one more edit.
const FURTHER_EDIT: f64 = 0.3;

#[derive(Clone, Copy)]
pub(super) struct Variation<'a> {
    pub table: &'a RuleTable,
    pub limits: &'a RuleLimits,
}

impl Variation<'_> {
    pub fn random(self, rng: &mut Rng) -> RuleSet {
        let count =
            if self.table.tests().is_empty() { 0 } else { rng.random_range(1..=self.limits.max_rules) };
        RuleSet { rules: (0..count).map(|_| self.rule(rng)).collect(), default: self.action(rng) }
    }

    pub fn mutate(self, set: &mut RuleSet, rng: &mut Rng) {
        while !self.edit(set, rng) || rng.random_bool(FURTHER_EDIT) {}
    }

    /// Swaps the rules after a cut, and the default actions, which follow them.
    pub fn cross(self, first: &mut RuleSet, second: &mut RuleSet, rng: &mut Rng) {
        let first_tail = first.rules.split_off(rng.random_range(0..=first.rules.len()));
        first.rules.extend(second.rules.drain(rng.random_range(0..=second.rules.len())..));
        second.rules.extend(first_tail);
        std::mem::swap(&mut first.default, &mut second.default);
        first.rules.truncate(self.limits.max_rules);
        second.rules.truncate(self.limits.max_rules);
    }

    /// Tries one random edit, and says whether the limits allowed it.
    fn edit(self, set: &mut RuleSet, rng: &mut Rng) -> bool {
        let count = set.rules.len();
        // One place past the rules stands for the default action.
        let place = rng.random_range(0..=count);
        let has_room = count < self.limits.max_rules && !self.table.tests().is_empty();
        match rng.random_range(0..10) {
            0 if has_room => set.rules.insert(place, self.rule(rng)),
            1 | 2 if has_room => {
                // An exception to a rule: a narrower copy with another action, ahead of it.
                let conditions = set.rules.get(place).map(|rule| rule.conditions).unwrap_or_default();
                let mut exception = Rule { conditions, action: self.action(rng) };
                if !self.narrow(&mut exception, rng) {
                    return false;
                }
                set.rules.insert(place, exception);
            }
            3 if place == count => set.default = self.action(rng),
            0..=2 => return false,
            _ if place == count => return false,
            3 => set.rules[place].action = self.action(rng),
            4 => drop(set.rules.remove(place)),
            5 => {
                let rule = set.rules.remove(place);
                set.rules.insert(rng.random_range(0..count), rule);
            }
            6 => return self.narrow(&mut set.rules[place], rng),
            kind => {
                let conditions = &mut set.rules[place].conditions;
                let which = rng.random_range(0..conditions.len());
                match kind {
                    7 if conditions.len() > 1 => drop(conditions.swap_remove(which)),
                    7 => return false,
                    8 => conditions[which] = self.condition(rng),
                    _ => self.nudge(&mut conditions[which], rng),
                }
            }
        }
        true
    }

    fn narrow(self, rule: &mut Rule, rng: &mut Rng) -> bool {
        let condition = self.condition(rng);
        let fits = rule.conditions.len() < self.limits.max_conditions
            && rule.conditions.iter().all(|held| held.test != condition.test);
        if fits {
            rule.conditions.push(condition);
        }
        fits
    }

    /// Moves a threshold, by a small step more often than a large one, or reverses a column's only test.
    fn nudge(self, condition: &mut Condition, rng: &mut Rng) {
        let spans = self.table.spans();
        let span = &spans[spans.partition_point(|span| span.end <= condition.test)];
        if span.len() == 1 {
            condition.above = !condition.above;
            return;
        }
        let reach = 1 << rng.random_range(0..=span.len().ilog2());
        let step = rng.random_range(1..=reach) * if rng.random() { 1 } else { -1 };
        condition.test = condition.test.saturating_add_signed(step).clamp(span.start, span.end - 1);
    }

    fn rule(self, rng: &mut Rng) -> Rule {
        let mut rule = Rule { conditions: Default::default(), action: self.action(rng) };
        for _ in 0..rng.random_range(1..=self.limits.max_conditions) {
            self.narrow(&mut rule, rng);
        }
        rule
    }

    fn condition(self, rng: &mut Rng) -> Condition {
        let span = self.table.spans().choose(rng).expect("rules are made only for a table with tests");
        Condition { test: rng.random_range(span.clone()), above: rng.random() }
    }

    fn action(self, rng: &mut Rng) -> u32 {
        rng.random_range(0..self.table.actions().len() as u32)
    }
}
