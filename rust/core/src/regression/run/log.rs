//! What a fit remembers of its own course.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::method::Pick;
use crate::checkpoint::{Record, Step, Written};
use crate::evolution::MAX_COUNT;
use crate::formula::Formula;
use crate::regression::{Member, Milestone};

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
    /// The log in a record, unless `read` fails on a formula.
    pub fn of(record: &Record, mut read: impl FnMut(&Written) -> Option<Formula>) -> Option<Self> {
        let milestone = |&Step { seconds, evaluations, ref formula, complexity, errors }: &Step| {
            let [loss, rmse, r2] = errors.map(|error| error.unwrap_or(f64::NAN));
            Some(Milestone {
                seconds,
                evaluations,
                pick: Member { formula: read(formula)?, complexity, loss, rmse, r2 },
            })
        };
        let history: Vec<_> = record.history.iter().map(milestone).collect::<Option<_>>()?;
        let (improvements, predictor_rows) = (history.len() as u64, record.predictor_rows.clone());
        Some(Self { history, improvements, exact_until: None, predictor_rows })
    }

    /// The history, as a record holds it.
    pub fn steps(&self) -> Vec<Step> {
        let step = |&Milestone { seconds, evaluations, ref pick }: &Milestone| {
            let (formula, errors) =
                (Written::Tree(pick.formula.clone()), [pick.loss, pick.rmse, pick.r2].map(Some));
            Step { seconds, evaluations, formula, complexity: pick.complexity, errors }
        };
        self.history.iter().map(step).collect()
    }

    /// Whether a stored log can be of a table of this size.
    pub fn is_sound(&self, width: usize, rows: usize) -> bool {
        let stands_alone = |formula: &Formula| {
            formula.width() <= width && !formula.nodes().iter().any(|node| node.op.is_defined())
        };
        self.improvements < MAX_COUNT
            && self.history.iter().all(|step| stands_alone(&step.pick.formula) && step.seconds.is_finite())
            && self.predictor_rows.iter().all(|(&row, &count)| (row as usize) < rows && count < 1 << 31)
    }

    pub fn count_rows(&mut self, rows: &[u32]) {
        rows.iter().for_each(|&row| *self.predictor_rows.entry(row).or_default() += 1);
    }

    pub fn note_pick(&mut self, Pick { member, lingering }: Pick, seconds: f64, evaluations: u64) {
        if self.history.last().is_some_and(|last| last.pick.formula == member.formula) {
            return;
        }
        self.exact_until = lingering.map(|more| evaluations + more).or(self.exact_until);
        if self.history.len() >= MAX_HISTORY {
            self.history = self.history.iter().step_by(2).cloned().collect();
        }
        self.history.push(Milestone { seconds, evaluations, pick: member });
        self.improvements += 1;
    }
}
