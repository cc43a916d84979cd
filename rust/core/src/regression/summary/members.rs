//! A formula's errors, as the user sees them.

use crate::formula::{Formula, Node};
use crate::regression::Member;
use crate::regression::data::{Data, Rescaled, Rows, Source};
use crate::regression::noise::{Family, Noise, Smoothness};
use crate::regression::optimize::{Objective, Optimizer};
use crate::regression::select::Entry;
use crate::regression::task::Task;

/// Calls `run` with what a tree's constants minimise on `rows` of `data`: the user's loss or, under `auto`, that of its noise.
pub fn with_objective<R>(
    task: &Task,
    data: &Data,
    rows: &dyn Source,
    nodes: &[Node],
    noise: &Noise,
    optimizer: &mut Optimizer,
    run: impl FnOnce(Objective, &mut Optimizer) -> R,
) -> R {
    match noise.family {
        _ if !task.likelihood.is_auto() => run(Objective { loss: &task.likelihood.loss, rows }, optimizer),
        Family::Even | Family::Factor => run(Objective { loss: noise.loss(), rows }, optimizer),
        Family::Counts(_) | Family::Growing(_) => {
            let predictions = optimizer.predictions(nodes, rows);
            let factors = |start: usize, count: usize| {
                predictions[start..][..count].iter().map(|&p| noise.factor(p, data.size))
            };
            run(
                Objective::squares(&Rescaled(rows, |rows: &Rows, start| {
                    rows.scaled(factors(start, rows.count()))
                })),
                optimizer,
            )
        }
    }
}

/// What the errors of all members on some rows are compared with.
pub struct Yardstick<'a> {
    pub task: &'a Task,
    pub data: &'a Data,
    rows: &'a (dyn Source + Sync),
    /// The target's variance over the square of its size or, for log-odds, the deviance of the best constant.
    total: f64,
    /// The loss of perfect predictions.
    baseline: f64,
    /// The width at which losses are reported: Huber's threshold for the pick, and else none.
    pub width: f64,
}

impl<'a> Yardstick<'a> {
    pub fn new(task: &'a Task, data: &'a Data, rows: &'a (dyn Source + Sync), pick: &[Node]) -> Self {
        let (loss, mut optimizer, (mean, variance)) =
            (&task.likelihood.loss, task.optimizer(), rows.moments());
        let odds = [Node::constant((mean / (1.0 - mean)).ln())];
        let total = if loss.is_odds { optimizer.loss(&odds, Objective { loss, rows }) } else { variance };
        let is_huber = loss.smoothness == Smoothness::Thresholded;
        let width = if is_huber { optimizer.huber_threshold(pick, loss, rows.sample()) } else { 0.0 };
        Self { task, data, rows, total, baseline: loss.baseline(&data.table), width }
    }

    /// A tree as the user gets it, and its mean loss in the optimizer's terms. `None` if that is not finite.
    pub fn member(&self, nodes: &[Node], noise: &Noise) -> Option<(Member, f64)> {
        let (task, size, mut optimizer) = (self.task, self.data.size, self.task.optimizer());
        optimizer.width = self.width;
        let measure = |objective: Objective, optimizer: &mut Optimizer| {
            (optimizer.loss(nodes, objective), objective.loss.is_squared())
        };
        let (loss, is_squared) =
            with_objective(task, self.data, self.rows, nodes, noise, &mut optimizer, measure);
        // Log-odds are not compared with the target, so their errors are in deviance.
        let (is_odds, is_even) = (task.likelihood.loss.is_odds, is_squared && noise.family == Family::Even);
        let squares =
            if is_odds || is_even { loss } else { optimizer.loss(nodes, Objective::squares(self.rows)) };
        let member = Member {
            formula: task.standalone(nodes).filter(|_| loss.is_finite())?,
            complexity: task.prior.complexity(nodes),
            loss: match task.likelihood.is_auto() {
                _ if is_squared => (loss.sqrt() * size).powi(2),
                true => loss * noise.typical * size * size,
                false => loss + self.baseline,
            },
            rmse: squares.sqrt() * if is_odds { 1.0 } else { size },
            r2: if self.total > 1e-30 { 1.0 - squares / self.total } else { 1.0 },
        };
        Some((member, loss))
    }
}

/// Entries as they are shown while the search runs: measured on the searched rows, without the pick's blunders.
pub fn members_so_far(task: &Task, entries: &[&Entry], pick: &Entry) -> Vec<Member> {
    let (mut rows, nodes) = (task.data.searched().clone(), pick.formula.nodes());
    if task.likelihood.is_auto() && pick.noise.blunders > 0 {
        let predictions = task.optimizer().values(nodes, &rows.inputs).to_vec();
        let share = 1.0 - pick.noise.blunders as f64 / rows.count() as f64;
        let factor = |error: f64| if pick.noise.is_blunder(error) { 0.0 } else { share.sqrt().recip() };
        rows = rows.scaled(pick.noise.standardised(&rows, &predictions).map(factor));
    }
    let yardstick = Yardstick::new(task, &task.data, &rows, nodes);
    let member = |entry: &&Entry| {
        // Only a user's loss that has begun to fail can have no value here.
        let (formula, unknown) = (Formula::constant(0.0), f64::NAN);
        let failed =
            Member { formula, complexity: entry.complexity, loss: unknown, rmse: unknown, r2: unknown };
        yardstick.member(entry.formula.nodes(), &entry.noise).map_or(failed, |(member, _)| member)
    };
    entries.iter().map(member).collect()
}

/// The rows of the whole table that a noise takes for blunders, each with its scaled error.
pub fn far_rows(nodes: &[Node], noise: &Noise, data: &Data, optimizer: &mut Optimizer) -> Vec<(u32, f64)> {
    // Among more rows, chance reaches farther.
    let cutoff = noise.cutoff + 2.0 * (data.table.rows() as f64 / data.searched_rows.len() as f64).ln();
    let (noise, mut far, mut start) = (Noise { cutoff, ..*noise }, Vec::new(), 0);
    data.each_chunk(nodes, &mut |nodes, rows| {
        let predictions = optimizer.values(nodes, &rows.inputs);
        let errors = noise.standardised(rows, predictions).zip(rows.errors(predictions)).zip(predictions);
        for (row, ((deviations, error), prediction)) in (start..).zip(errors) {
            far.extend((noise.is_blunder(deviations) || !prediction.is_finite()).then_some((row, error)));
        }
        start += rows.count() as u32;
    });
    far
}
