//! Removes the rules and conditions that do not earn their place.

use super::RuleSet;

impl RuleSet {
    /// Drops one rule or condition at a time, the least useful first, while `loss` does not rise. Returns it.
    pub(super) fn prune(&mut self, loss: impl Fn(&RuleSet) -> f64) -> f64 {
        let mut lowest = loss(self);
        loop {
            match self.smaller().map(|set| (loss(&set), set)).min_by(|a, b| a.0.total_cmp(&b.0)) {
                Some(pruned) if pruned.0 <= lowest => (lowest, *self) = pruned,
                _ => return lowest,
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
