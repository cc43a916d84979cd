//! Removes the rules and conditions that do not earn their place.

use super::{BitBatch, RuleSet};

impl RuleSet {
    /// Drops rules and conditions, cheapest first, while one saves less than `errors_per_condition` for each
    /// condition in it. With zero, only those go whose removal makes the error count no worse.
    pub fn prune(&mut self, rows: &BitBatch, errors_per_condition: f64) {
        let cost = |set: &RuleSet| rows.error_count(set) as f64 + errors_per_condition * set.size() as f64;
        loop {
            let cheapest = self.smaller().map(|set| (cost(&set), set)).min_by(|a, b| a.0.total_cmp(&b.0));
            match cheapest {
                Some((pruned_cost, pruned)) if pruned_cost <= cost(self) => *self = pruned,
                _ => return,
            }
        }
    }

    /// Every rule set with one rule or one condition less.
    fn smaller(&self) -> impl Iterator<Item = RuleSet> {
        let without_rule = (0..self.rules.len()).map(|place| {
            let mut set = self.clone();
            set.rules.remove(place);
            set
        });
        let places = self.rules.iter().enumerate();
        let conditions = places.flat_map(|(place, rule)| (0..rule.conditions.len()).map(move |i| (place, i)));
        without_rule.chain(conditions.map(|(place, which)| {
            let mut set = self.clone();
            set.rules[place].conditions.remove(which);
            if set.rules[place].conditions.is_empty() {
                // A rule that always matches is the default action, and hides what follows.
                set.default = set.rules[place].action;
                set.rules.truncate(place);
            }
            set
        }))
    }
}
