//! From a least-squares front to the members that the user gets, fitted and measured on every row.

use std::time::Instant;

use super::clock::has_passed;
use super::constants::{Effort, Fitter};
use super::front::{Entry, Front};
use super::polish::Polisher;
use super::rows::{Data, Weighting};
use super::{Member, repick};
use crate::evolution::Threads;

/// A longer formula is shown only if it lowers the loss by this share.
const VISIBLE_GAIN: f64 = 1e-3;
/// Seconds that one node takes on one row, over all passes of [`on_all_rows`].
const NODE_ROW_SECONDS: f64 = 0.4e-9;

/// An entry with its errors in the target's units.
pub fn member(entry: &Entry, data: &Data) -> Member {
    let rmse = data.root_mean_square(entry.loss);
    let r2 = if data.spread() > 1e-30 { 1.0 - entry.loss / data.spread() } else { 1.0 };
    Member { formula: entry.formula.clone(), complexity: entry.complexity, loss: rmse * rmse, rmse, r2 }
}

/// About how long [`finished`] takes.
pub fn seconds(front: &Front, data: &Data) -> f64 {
    let second_look = if repick::is_uneven(front, data) { repick::seconds(front, data) } else { 0.0 };
    measuring_seconds(front.entries(), data) + second_look
}

/// About how long these formulas take on all rows.
pub fn measuring_seconds<'a>(entries: impl IntoIterator<Item = &'a Entry>, data: &Data) -> f64 {
    let nodes: usize = entries.into_iter().map(|entry| entry.formula.nodes().len() + 10).sum();
    (nodes * data.table.rows()) as f64 * NODE_ROW_SECONDS + 1e-3
}

/// Refits and measures a front on every row, the pick first. As the deadline nears, formulas are measured
/// without a refit, and after it they are left out.
fn on_all_rows(
    entries: Vec<Entry>,
    pick: usize,
    data: &Data,
    threads: &Threads,
    deadline: Option<Instant>,
) -> Vec<Entry> {
    let mut entries: Vec<(usize, Entry)> = entries.into_iter().enumerate().collect();
    entries.sort_by_key(|(index, _)| (*index != pick, *index != 0, index.abs_diff(pick)));
    let is_late = || data.is_sampled() && has_passed(deadline);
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
    let is_small = data.table.rows() <= data.quick().count();
    let has_time = || is_small || deadline.is_none_or(|deadline| Instant::now() + refit_time < deadline);
    let passes = match (data.is_sampled(), deadline) {
        (true, Some(_)) => 1,
        (false, Some(_)) if !is_small => 3,
        (true, None) => 3,
        (false, _) => Effort::FINAL.passes,
    };
    threads.map(&mut entries, |(_, entry)| (!entry.is_exact && has_time()).then(|| improve(entry, passes)));
    entries.sort_by_key(|(index, _)| *index);
    entries.into_iter().map(|(_, entry)| entry).collect()
}

/// The members that the user gets, and the position of the pick.
pub fn finished(
    front: &Front,
    mut polisher: Polisher,
    threads: &Threads,
    deadline: Option<Instant>,
) -> (Vec<Member>, usize) {
    let data = polisher.data;
    let (mut entries, mut pick) = (front.entries().to_vec(), front.pick(data.table.rows()));
    let second = repick::is_uneven(front, data)
        .then(|| repick::reshaped(front, &mut polisher, threads, deadline))
        .flatten();
    let is_repicked = second.is_some();
    if let Some(entry) = second {
        entries.retain(|other| other.complexity != entry.complexity);
        pick = entries.partition_point(|other| other.complexity < entry.complexity);
        entries.insert(pick, entry);
    }
    let complexity = entries[pick].complexity;
    let entries = on_all_rows(entries, pick, data, threads, deadline);
    if let Some(pick) = entries.iter().position(|entry| is_repicked && entry.complexity == complexity) {
        return members(&entries, pick, data);
    }
    let front = Front::from_iter(entries);
    members(front.entries(), front.pick(data.table.rows()), data)
}

/// The members of a front and the position of its pick, without those that a simpler one matches on loss.
pub fn members(entries: &[Entry], pick: usize, data: &Data) -> (Vec<Member>, usize) {
    let (mut members, mut position, mut lowest) = (Vec::new(), 0, f64::INFINITY);
    for (index, entry) in entries.iter().enumerate() {
        let outdoes_pick = index < pick && entry.loss <= entries[pick].loss;
        if index == pick {
            position = members.len();
        }
        if (entry.loss < lowest * (1.0 - VISIBLE_GAIN) && !outdoes_pick) || index == pick {
            lowest = entry.loss;
            members.push(member(entry, data));
        }
    }
    (members, position)
}
