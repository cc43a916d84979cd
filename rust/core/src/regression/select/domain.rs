//! What a formula does between the rows and just beyond them.

use std::f64::consts::TAU;

use rand::{RngExt, SeedableRng};

use crate::evolution::Rng;
use crate::formula::{Columns, Interval, Node, Op, interval, tree};
use crate::regression::data::statistics::quantile;
use crate::regression::optimize::Optimizer;
use crate::regression::task::Task;

/// What a pole or a gap within the inputs' ranges costs, in all and for each row. A law that has one gains far more.
const POLE_NATS: (f64, f64) = (6.0, 0.2);
/// So many frequencies can be told apart for each period that a wave goes through.
const FREQUENCIES_PER_CYCLE: f64 = 4.0;
/// With fewer distinct rows than this for each period, a wave cannot be told from a slower one.
pub const ROWS_PER_CYCLE: f64 = 2.5;
const BISECTIONS: usize = 100;
const PROBES: usize = 256;
/// Probes reach this share of an input's range beyond it.
const REACH: f64 = 0.25;
/// What counts for a probe on which a formula is not finite, in ranges of the target.
const WILDEST: f64 = 30.0;

/// A formula that leaves less than this share of the target's variation is trusted more and more beyond the rows.
const NEARLY_EXACT: f64 = 1e-3;
/// The weight of running wild, for each row of a formula that explains nothing.
const WILD_NATS: f64 = 0.3;

/// What the rows do not show of a formula.
pub struct Domain {
    /// The nats that it costs.
    pub cost: f64,
    /// The most periods that one of its waves goes through.
    pub cycles: f64,
}

impl Domain {
    /// `unexplained` is the share of the target's variation that the formula leaves. A rough formula has less right
    /// to run wild than one that is nearly exact.
    pub fn of(nodes: &[Node], task: &Task, unexplained: f64, optimizer: &mut Optimizer) -> Self {
        let (table, rows) = (&task.data.table, task.ranked_rows() as f64);
        let nodes = task.prior.definitions.expand(&table.uncentred(nodes)).unwrap_or_else(|| nodes.to_vec());
        let ranges = table.ranges();
        let (mut cost, mut cycles, mut is_aliased) = (0.0, 0.0, false);
        // Of the many frequencies that the search can try, one will fit by chance.
        for root in (0..nodes.len()).filter(|&root| matches!(nodes[root].op, Op::Sin | Op::Cos | Op::Tan)) {
            let angles = optimizer.values(&nodes[tree::subtree(&nodes, root - 1)], &task.data.quick().inputs);
            let own = (Interval::spanning(angles.iter().copied()).width() / TAU).min(1e30);
            // A wave that is faster than the rows can show is only a table of their values.
            let mut levels = angles[..task.data.quick().count()].to_vec();
            levels.sort_unstable_by(f64::total_cmp);
            levels.dedup();
            is_aliased |= ROWS_PER_CYCLE * own > levels.len() as f64;
            (cost, cycles) = (cost + (FREQUENCIES_PER_CYCLE * own).ln_1p(), own.max(cycles));
        }
        if is_aliased || !interval::is_regular(&nodes, &ranges, BISECTIONS) {
            cost += POLE_NATS.0 + POLE_NATS.1 * rows;
        }
        let targets = task.data.quick().targets();
        let (low, high) = (quantile(targets, 0.02), quantile(targets, 0.98));
        let values = optimizer.values(&nodes, task.probes.get_or_init(|| probes(task)));
        let excursion = |&value: &f64| {
            if value.is_finite() { (low - value).max(value - high).max(0.0) / (high - low) } else { WILDEST }
        };
        let wildness =
            values.iter().map(|value| excursion(value).min(1e3).powi(2)).sum::<f64>() / PROBES as f64;
        let weight = (unexplained / NEARLY_EXACT).min(1.0) + WILD_NATS * rows * unexplained;
        Self {
            cost: cost
                + if high > low && !task.likelihood.loss.is_odds { weight * wildness.ln_1p() } else { 0.0 },
            cycles,
        }
    }
}

/// Rows of the table, each with an input or two moved to an end of its range or beyond. None changes sign.
fn probes(task: &Task) -> Columns<f64> {
    let (table, rng) = (&task.data.table, &mut Rng::seed_from_u64(0));
    let rows: Vec<u32> = (0..PROBES)
        .map(|_| task.data.searched_rows[rng.random_range(0..task.data.searched_rows.len())])
        .collect();
    let (mut probes, width) = (Columns::gather(&table.columns, &rows), task.prior.named.start);
    for (row, turn) in
        (0..PROBES).flat_map(|row| [(row, row), (row, rng.random_range(0..width))]).collect::<Vec<_>>()
    {
        let (input, share) = (turn % width, REACH * rng.random::<f64>());
        let (low, high) = (table.lowest[input], table.highest[input]);
        probes.column_mut(input)[row] = match rng.random() {
            true => {
                (high + share * (high - low)).min(if high <= 0.0 { high * (1.0 - share) } else { f64::MAX })
            }
            false => {
                (low - share * (high - low)).max(if low >= 0.0 { low * (1.0 - share) } else { f64::MIN })
            }
        };
    }
    probes
}
