//! What a search hands back: the front, fitted and measured on every row.

use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::constants::{Effort, Fitter};
use super::front::{Entry, Front};
use super::knowledge::Account;
use super::rows::{Data, Weighting};
use crate::evolution::{StopReason, Threads};
use crate::formula::{Formula, Node};

/// A longer formula is shown only if it lowers the loss by this share.
const VISIBLE_GAIN: f64 = 1e-3;

/// A formula with its errors. Means are weighted if the rows are.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Member {
    /// The formula.
    pub formula: Formula,
    /// Its complexity.
    pub complexity: u32,
    /// The mean loss: the squared error, unless another was asked for.
    pub loss: f64,
    /// The root mean squared error.
    pub rmse: f64,
    /// The share of the target's variance that it explains.
    pub r2: f64,
}

impl Member {
    /// `spread` is the loss of the best constant.
    pub(super) fn new(entry: &Entry, data: &Data, spread: f64) -> Self {
        let rmse = data.root_mean_square(entry.loss);
        let r2 = if spread > 1e-30 { 1.0 - entry.loss / spread } else { 1.0 };
        Self { formula: entry.formula.clone(), complexity: entry.complexity, loss: rmse * rmse, rmse, r2 }
    }
}

/// A moment at which the pick changed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Milestone {
    /// Seconds since the search began.
    pub seconds: f64,
    /// Point evaluations until then.
    pub evaluations: u64,
    /// The new pick, as measured on the rows that the search sees.
    pub pick: Member,
}

/// Where a search stands.
#[derive(Debug, Clone, PartialEq)]
pub struct Progress {
    /// Seconds since the search began.
    pub seconds: f64,
    /// Point evaluations so far.
    pub evaluations: u64,
    /// Candidates scored so far.
    pub candidates: u64,
    /// The share of the budget that is spent, from 0 to 1.
    pub fraction: f64,
    /// The front, as measured on the rows that the search sees.
    pub front: Vec<Member>,
    /// The position of the pick on it.
    pub pick: usize,
    /// How many times the pick has changed.
    pub improvements: u64,
}

/// The result of a search.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// The best formula at each complexity, with its errors on all rows. It is never empty.
    pub front: Vec<Member>,
    /// The position of the pick on it.
    pub pick: usize,
    /// Point evaluations spent.
    pub evaluations: u64,
    /// Candidates scored.
    pub candidates: u64,
    /// Why the search stopped.
    pub stop_reason: StopReason,
    /// How the pick changed.
    pub history: Vec<Milestone>,
    /// Rows of the table that the best predictor held, each with the number of epochs in which it did.
    pub predictor_rows: Vec<(u32, u32)>,
    /// Each member's constants and their uncertainty. The preset, which does not fit constants, gives none.
    pub accounts: Vec<Account>,
}

/// The best constant on the searched rows.
pub(super) fn constant_tree(data: &Data) -> Vec<Node> {
    let rows = data.searched();
    let weights = rows.scales(Weighting::Given).iter().map(|scale| (scale * data.size).powi(2));
    let (total, first) = (weights.clone().sum::<f64>(), rows.target[0]);
    // Summing differences keeps a constant target exact.
    let mean =
        first + weights.zip(rows.target.iter()).map(|(weight, y)| weight / total * (y - first)).sum::<f64>();
    vec![Node::parameter(if mean.is_finite() { mean } else { first })]
}

/// The loss of the best constant on all rows.
pub(super) fn spread(data: &Data) -> f64 {
    let effort = Effort { passes: 1, tolerance: 0.0 };
    Fitter::default().fit(&mut constant_tree(data), data, Weighting::Given, effort).loss
}

/// Refits and measures a front on every row, the pick first. As the deadline nears, formulas are measured
/// without a refit, and after it they are left out.
pub(super) fn on_all_rows(front: &Front, data: &Data, threads: &Threads, deadline: Option<Instant>) -> Front {
    let pick = front.pick(data.table.rows());
    let mut entries: Vec<(usize, Entry)> = front.entries().iter().cloned().enumerate().collect();
    entries.sort_by_key(|(index, _)| (*index != pick, *index != 0, index.abs_diff(pick)));
    let is_late = || data.is_sampled() && deadline.is_some_and(|deadline| Instant::now() >= deadline);
    let improve = |entry: &mut Entry, passes: usize| {
        let (mut nodes, mut fitter) = (entry.formula.nodes().to_vec(), Fitter::default());
        entry.loss = match passes {
            0 => fitter.loss(&nodes, data, Weighting::Given),
            _ => fitter.fit(&mut nodes, data, Weighting::Given, Effort { passes, ..Effort::FINAL }).loss,
        };
        entry.formula = nodes.try_into().unwrap_or_else(|_| entry.formula.clone());
    };
    let began = Instant::now();
    let measured = threads.map(&mut entries, |(index, entry)| {
        (*index == pick || *index == 0 || !is_late()).then(|| improve(entry, 0)).is_some()
    });
    let mut measured = measured.into_iter();
    entries.retain(|(_, entry)| measured.next() == Some(true) && entry.loss.is_finite());
    // A pass with slopes costs a few without, and a refit takes two.
    let refit_time = began.elapsed().mul_f64(10.0 / entries.len().max(1) as f64);
    let has_time =
        || !data.is_sampled() || deadline.is_none_or(|deadline| Instant::now() + refit_time < deadline);
    let passes = if !data.is_sampled() {
        Effort::FINAL.passes
    } else if deadline.is_some() {
        1
    } else {
        3
    };
    threads.map(&mut entries, |(_, entry)| (!entry.is_exact && has_time()).then(|| improve(entry, passes)));
    let mut finished = Front::default();
    for (_, entry) in entries {
        finished.offer(entry);
    }
    finished
}

/// The members of a front and the position of its pick, without those that a simpler one matches on loss.
pub(super) fn members(front: &Front, data: &Data, spread: f64) -> (Vec<Member>, usize) {
    let pick = front.pick(data.table.rows());
    let (mut members, mut position, mut lowest) = (Vec::new(), 0, f64::INFINITY);
    for (index, entry) in front.entries().iter().enumerate() {
        let outdoes_pick = index < pick && entry.loss <= front.entries()[pick].loss;
        if index == pick {
            position = members.len();
        }
        if (entry.loss < lowest * (1.0 - VISIBLE_GAIN) && !outdoes_pick) || index == pick {
            lowest = entry.loss;
            members.push(Member::new(entry, data, spread));
        }
    }
    (members, position)
}
