//! What a fit remembers of its own course.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::method::Pick;
use crate::regression::Milestone;

/// The most milestones kept. Beyond it every second one is dropped.
const MAX_HISTORY: usize = 2_000;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Log {
    pub history: Vec<Milestone>,
    pub improvements: u64,
    /// The point evaluations at which to stop looking for a simpler form of an exact formula.
    pub exact_until: Option<u64>,
    /// The epochs in which the best predictor held each row.
    pub predictor_rows: BTreeMap<u32, u32>,
}

impl Log {
    pub fn count_rows(&mut self, rows: &[u32]) {
        rows.iter().for_each(|&row| *self.predictor_rows.entry(row).or_default() += 1);
    }

    pub fn note_pick(&mut self, Pick { member, lingering }: Pick, seconds: f64, evaluations: u64) {
        if self.history.last().is_some_and(|last| last.pick.formula == member.formula) {
            return;
        }
        self.exact_until = lingering.map(|more| evaluations + more).or(self.exact_until);
        if self.history.len() == MAX_HISTORY {
            self.history = self.history.iter().step_by(2).cloned().collect();
        }
        self.history.push(Milestone { seconds, evaluations, pick: member });
        self.improvements += 1;
    }
}
