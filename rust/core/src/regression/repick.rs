//! A second look at the pick, where the errors are not what its rule assumes: alike, Gaussian and of unknown size.

use std::time::Instant;

use super::clock::{has_passed, part_way};
use super::constants::Fitter;
use super::front::{Entry, Front, NATS_PER_UNIT};
use super::polish::Polisher;
use super::risk::Risk;
use super::rows::{Data, Rows};
use super::scatter::Residuals;
use super::{Account, Member};
use crate::evolution::Threads;
use crate::formula::{Node, Op, tree};

/// Errors are worth a second look if they pin the loss down no better than this share of as many Gaussian ones.
const LEAST_EFFICIENCY: f64 = 0.5;
/// Under this share, a handful of rows are all that counts, and a longer formula can fit each with a spike.
const SPIKED_EFFICIENCY: f64 = 0.1;
/// The second look decides only if its account of the errors is shorter by this many nats a row, and in all.
const CLEAR_GAIN: (f64, f64) = (0.25, 15.0);
/// The rows on which the parts of the pick are tried.
const TRIAL_ROWS: usize = 256;
/// Seconds for one row of one formula.
const ROW_SECONDS: f64 = 0.3e-6;
/// χ² rejects a formula beyond this many standard deviations: once in a hundred for the true one.
const REJECTION: f64 = 2.33;

/// Whether a few errors outweigh the rest: those of the pick, or those of a simpler formula that it may have absorbed.
pub fn is_uneven(front: &Front, data: &Data) -> bool {
    let (simpler, others) = front.entries().split_at(front.pick(data.table.rows()));
    let efficiency = |entry: &Entry| entry.risk.effective_rows / data.searched_rows.len() as f64;
    let is_spiked = simpler.iter().any(|entry| efficiency(entry) < SPIKED_EFFICIENCY);
    !others[0].is_exact && (efficiency(&others[0]) < LEAST_EFFICIENCY || is_spiked)
}

/// About how long [`by_scatter`] takes.
pub fn seconds(front: &Front, data: &Data) -> f64 {
    (front.entries().len() * data.quick().count()) as f64 * ROW_SECONDS
}

/// The pick once each formula has been refitted and scored under the scatter that its own errors show.
/// Under least squares, outliers or the largest rows hide all but the grossest differences between formulas.
pub fn by_scatter(
    front: &Front,
    data: &Data,
    threads: &Threads,
    halted: &(dyn Fn() -> bool + Sync),
) -> Option<usize> {
    let (position, worth) = best_under_scatter(front, data, threads, halted)?;
    is_clear_gain(front.entries()[position].formula.nodes(), worth, data).then_some(position)
}

/// As [`by_scatter`], but reshaped under that scatter: without the parts that only serve outliers, which least
/// squares rewards, and snapped as the usual rows allow. Its numbers are still those of least squares.
pub fn reshaped(
    front: &Front,
    polisher: &mut Polisher,
    threads: &Threads,
    deadline: Option<Instant>,
) -> Option<Entry> {
    let (data, quick) = (polisher.data, polisher.data.quick());
    let pick = &front.entries()[best_under_scatter(front, data, threads, &|| has_passed(deadline))?.0];
    let until = part_way(deadline);
    let mut nodes = without_outliers_parts(&freed(pick.formula.nodes()), polisher, &|| has_passed(until));
    let (residuals, scatter) = Residuals::settle(&mut nodes, quick, data.size, &mut polisher.fitter);
    if !is_clear_gain(&nodes, scatter.worth, data) {
        return None;
    }
    let nodes = polisher.tidy_on(&nodes, &residuals.levelled(quick, scatter));
    Some(polisher.entry(nodes, false, &Front::default()).unwrap_or_else(|| pick.clone()))
}

/// The position of the pick under each formula's own scatter, and the loss that its scatter is worth.
fn best_under_scatter(
    front: &Front,
    data: &Data,
    threads: &Threads,
    halted: &(dyn Fn() -> bool + Sync),
) -> Option<(usize, f64)> {
    let mut entries: Vec<&Entry> = front.entries().iter().collect();
    let rescored = threads.map(&mut entries, |entry| (!halted()).then(|| rescored(entry, data)));
    let rescored: Vec<Entry> = rescored.into_iter().collect::<Option<_>>()?;
    let second: Front = rescored.iter().filter(|entry| entry.loss.is_finite()).cloned().collect();
    let pick = second.entries().get(second.pick(data.quick().count()))?;
    Some((rescored.iter().position(|entry| entry == pick)?, pick.loss))
}

fn rescored(entry: &Entry, data: &Data) -> Entry {
    let (rows, nodes, mut fitter) = (data.quick(), entry.formula.nodes(), Fitter::default());
    let loss = Residuals::settle(&mut freed(nodes), rows, data.size, &mut fitter).1.worth;
    Entry { loss, risk: Risk::rough(&mut fitter, nodes, loss, rows), ..entry.clone() }
}

/// Under so much noise, numbers were snapped that the usual rows would not allow: a factor to one, above all.
fn freed(nodes: &[Node]) -> Vec<Node> {
    let freed = nodes.iter().map(|&node| if node.is_number() { Node::parameter(node.value) } else { node });
    freed.chain([Node::parameter(1.0), Op::Mul.into()]).collect()
}

/// Whether a scatter that is `worth` so much describes a tree's errors clearly better than plain squares do.
fn is_clear_gain(nodes: &[Node], worth: f64, data: &Data) -> bool {
    let plain = Residuals::of(nodes, data.quick(), data.size, &mut Fitter::default()).mean_square();
    let gain = (plain / worth).ln() / 2.0;
    gain > CLEAR_GAIN.0 && gain * data.quick().count() as f64 > CLEAR_GAIN.1
}

/// Removes parts for as long as that shortens the description of the tree and its scatter.
fn without_outliers_parts(nodes: &[Node], polisher: &mut Polisher, halted: &dyn Fn() -> bool) -> Vec<Node> {
    let data = polisher.data;
    let (few, quick) = (data.gather(&data.some_samples(TRIAL_ROWS)), data.quick());
    let described = |mut nodes: Vec<Node>, rows: &Rows| {
        let fitter = &mut Fitter::default();
        let worth = Residuals::settle(&mut nodes, rows, data.size, fitter).1.worth;
        let risk = Risk::rough(fitter, &nodes, worth, rows);
        let nats = rows.count() as f64 / 2.0 * (worth * risk.inflation * risk.digits).ln()
            + NATS_PER_UNIT * f64::from(tree::complexity(&nodes));
        (if nats.is_nan() { f64::INFINITY } else { nats }, nodes)
    };
    let mut best = described(nodes.to_vec(), quick);
    loop {
        let trials = polisher.thinner(&best.1, &few).into_iter().take_while(|_| !halted());
        let likeliest = trials.map(|trial| described(trial, &few)).min_by(|a, b| a.0.total_cmp(&b.0));
        match likeliest.map(|(_, nodes)| described(nodes, quick)).filter(|next| next.0 < best.0) {
            Some(next) => best = next,
            None => return best.1,
        }
    }
}

/// With known error bars, a pick that χ² rejects gives way to the best formula that it accepts.
pub fn by_error_bars(members: &[Member], accounts: &[Account], pick: usize) -> Option<usize> {
    let chi2 = |index: usize| accounts.get(index).filter(|account| account.validation_loss.is_none())?.chi2;
    let is_accepted = |&index: &usize| {
        // Wilson and Hilferty: the cube root of χ² over its degrees of freedom is nearly Gaussian.
        let (free, variance) = (
            accounts[index].degrees_of_freedom as f64,
            2.0 / 9.0 / accounts[index].degrees_of_freedom as f64,
        );
        chi2(index).is_some_and(|chi2| {
            free > 0.0 && (chi2 / free).cbrt() < 1.0 - variance + REJECTION * variance.sqrt()
        })
    };
    let nats = |index: usize| {
        chi2(index).map(|chi2| chi2 / 2.0 + NATS_PER_UNIT * f64::from(members[index].complexity))
    };
    let bar = nats(pick).filter(|_| !is_accepted(&pick))?;
    let accepted = (pick..accounts.len()).filter(is_accepted).filter_map(|index| Some((index, nats(index)?)));
    accepted.min_by(|a, b| a.1.total_cmp(&b.1)).filter(|(_, nats)| *nats < bar).map(|(index, _)| index)
}
