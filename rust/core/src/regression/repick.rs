//! A second look at the pick, where the errors are not what its rule assumes: alike, Gaussian and of unknown size.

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
/// The second look decides only if its account of the errors is shorter by this many nats a row, and in all.
const CLEAR_GAIN: (f64, f64) = (0.25, 15.0);
/// The rows on which the parts of the pick are tried.
const TRIAL_ROWS: usize = 256;
/// Seconds for one row of one formula.
const ROW_SECONDS: f64 = 0.3e-6;
/// χ² rejects a formula beyond this many standard deviations: once in a hundred for the true one.
const REJECTION: f64 = 2.33;

/// Whether a few of the pick's errors outweigh the rest.
pub fn is_uneven(front: &Front, data: &Data) -> bool {
    let pick = front.picked(data.table.rows());
    !pick.is_exact && pick.risk.effective_rows < LEAST_EFFICIENCY * data.searched_rows.len() as f64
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
    let mut entries: Vec<&Entry> = front.entries().iter().collect();
    let rescored = threads.map(&mut entries, |entry| (!halted()).then(|| rescored(entry, data)));
    let rescored: Vec<(Entry, f64)> = rescored.into_iter().collect::<Option<_>>()?;
    let second: Front =
        rescored.iter().map(|(entry, _)| entry.clone()).filter(|entry| entry.loss.is_finite()).collect();
    let (rows, pick) = (data.quick().count(), second.entries().get(second.pick(data.quick().count()))?);
    let position = rescored.iter().position(|(entry, _)| entry == pick)?;
    let gain = rescored[position].1;
    (gain > CLEAR_GAIN.0 && gain * rows as f64 > CLEAR_GAIN.1).then_some(position)
}

/// The entry with the loss that its scatter is worth, and the nats a row by which that beats plain squares.
fn rescored(entry: &Entry, data: &Data) -> (Entry, f64) {
    let (rows, nodes, mut fitter) = (data.quick(), entry.formula.nodes(), Fitter::default());
    let plain = Residuals::of(nodes, rows, data.size, &mut fitter).mean_square();
    // Under so much noise, numbers were snapped that the usual rows would not allow: a factor to one, above all.
    let freed = nodes.iter().map(|&node| if node.is_number() { Node::parameter(node.value) } else { node });
    let mut freed: Vec<Node> = freed.chain([Node::parameter(1.0), Op::Mul.into()]).collect();
    let (_, scatter) = Residuals::settle(&mut freed, rows, data.size, &mut fitter);
    let risk = Risk::rough(&mut fitter, nodes, scatter.worth, rows);
    (Entry { loss: scatter.worth, risk, ..entry.clone() }, (plain / scatter.worth).ln() / 2.0)
}

/// The pick without the parts that only serve its outliers, which least squares rewards. `None` if it has none.
pub fn without_outliers_parts(
    pick: &Entry,
    polisher: &mut Polisher,
    halted: &dyn Fn() -> bool,
) -> Option<Entry> {
    let data = polisher.data;
    let (few, quick) = (data.gather(&data.some_samples(TRIAL_ROWS)), data.quick());
    let described = |mut nodes: Vec<Node>, rows: &Rows| {
        let worth = Residuals::settle(&mut nodes, rows, data.size, &mut Fitter::default()).1.worth;
        let nats =
            rows.count() as f64 / 2.0 * worth.ln() + NATS_PER_UNIT * f64::from(tree::complexity(&nodes));
        (if nats.is_nan() { f64::INFINITY } else { nats }, nodes)
    };
    let mut best = described(pick.formula.nodes().to_vec(), quick);
    loop {
        let trials = polisher.thinner(&best.1, &few).into_iter().take_while(|_| !halted());
        let likeliest = trials.map(|trial| described(trial, &few)).min_by(|a, b| a.0.total_cmp(&b.0));
        match likeliest.map(|(_, nodes)| described(nodes, quick)).filter(|next| next.0 < best.0) {
            Some(next) => best = next,
            None => break,
        }
    }
    (tree::complexity(&best.1) < pick.complexity).then(|| polisher.entry(best.1, false, &Front::default()))?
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
