//! The user's front, fitted and measured on every row under the user's loss.

use std::time::{Duration, Instant};

use super::account::Books;
use super::descent::Descent;
use super::loss::Shape;
use super::{Knowledge, starts};
use crate::evolution::Threads;
use crate::formula::{Formula, Node, Op};
use crate::regression::Account;
use crate::regression::clock::has_passed;
use crate::regression::constants::{Effort, Landscape, Unknowns};
use crate::regression::front::{Entry, Front};
use crate::regression::rows::Source;
use crate::regression::{Member, repick};

/// A template's constants are the result itself, and may be compared with certified values.
const CURVE_FIT: Effort = Effort { passes: 300, tolerance: 1e-17 };
/// Under a loss with a kink each pass gains less, and there are several stages.
const REWEIGHTED: Effort = Effort { passes: 30, tolerance: 1e-9 };
/// Seconds that one row takes in one pass over a usual formula.
const ROW_SECONDS: f64 = 15e-9;

/// What the errors of all members are compared with.
#[derive(Debug, Clone, Copy)]
pub struct Yardstick {
    /// The target's weighted variance.
    variance: f64,
    /// The loss of perfect predictions on the rows to fit, and on those held out.
    baselines: [f64; 2],
}

impl Knowledge {
    pub(super) fn yardstick(&self) -> Yardstick {
        let held_out = self.held_out.as_ref().map_or(0.0, |data| self.loss.baseline(&data.table));
        Yardstick {
            variance: self.data.spread() * self.data.size.powi(2),
            baselines: [self.loss.baseline(&self.data.table), held_out],
        }
    }

    /// Sets the width at which losses are reported: Huber's threshold for the pick, and else none.
    pub(super) fn set_reported_width(&self, pick: &[Node], descent: &mut Descent) {
        let is_huber = self.loss.shape == Shape::Thresholded;
        descent.width = if is_huber { descent.huber_threshold(pick, self.data.searched()) } else { 0.0 };
    }

    /// A tree as the user gets it, standing alone, with its errors on `source`.
    pub(super) fn member(
        &self,
        nodes: &[Node],
        source: &dyn Source,
        yardstick: Yardstick,
        descent: &mut Descent,
    ) -> Option<Member> {
        let (measured, squares) = descent.survey(nodes, &Unknowns::default(), source);
        let plain = |node: Node| match node.op {
            Op::Input if node.input as usize >= self.given => {
                Node::constant(self.data.table.lowest[node.input as usize])
            }
            Op::Parameter => Node::parameter(node.value),
            _ => node,
        };
        let formula: Vec<Node> = self.definitions.expand(nodes)?.into_iter().map(plain).collect();
        // Log-odds are not compared with the target, so their errors are in deviance.

        let (squares, total) = if self.loss.is_odds {
            (measured.loss, self.null_deviance())
        } else {
            (squares, yardstick.variance)
        };
        Some(Member {
            formula: Formula::try_from(formula).ok().filter(|_| measured.loss.is_finite())?,
            complexity: self.rules.complexity(nodes),
            loss: measured.loss + yardstick.baselines[0],
            rmse: squares.sqrt(),
            r2: if total > 1e-30 * self.data.size.powi(2) { 1.0 - squares / total } else { 1.0 },
        })
    }

    fn null_deviance(&self) -> f64 {
        let share = self.data.mean();
        self.descent(&self.data).loss(&[Node::constant((share / (1.0 - share)).ln())], self.data.searched())
    }

    /// About how long [`Self::finish`] takes .
    pub(super) fn finishing_seconds(&self, front: &Front) -> f64 {
        let second_look =
            if self.needs_second_look(front) { repick::seconds(front, &self.data) } else { 0.0 };
        let is_small = self.data.table.rows() <= self.data.quick().count();
        let passes = if self.loss.shape == Shape::Quadratic {
            5
        } else if is_small {
            80
        } else {
            20
        };
        let rows = passes * self.data.table.rows() + 20 * self.data.quick().count();
        (front.entries().len() * rows) as f64 * ROW_SECONDS + second_look
    }

    /// Moves the numbers to the optimum on all rows. Huber's threshold is the pick's own, or else `threshold`.
    fn refit(&self, entry: &Entry, threshold: Option<f64>, descent: &mut Descent) -> Vec<Node> {
        let (mut nodes, data) = (entry.formula.nodes().to_vec(), &self.data);
        let (has_constants, is_small) =
            (!self.template.constants.is_empty(), data.table.rows() <= data.quick().count());
        let effort = if is_small { REWEIGHTED } else { Effort { passes: 8, tolerance: 1e-7 } };
        descent.width = threshold.unwrap_or(0.0);
        if (entry.is_exact && !has_constants) || descent.is_late() {
            return nodes;
        } else if descent.is_quadratic() && has_constants && is_small {
            let linear = Unknowns::of(&nodes).linear(&nodes);
            descent.descend(&mut nodes, &linear, data, CURVE_FIT);
        } else if descent.is_quadratic() || threshold.is_some() {
            descent.descend(
                &mut nodes,
                &[],
                data,
                Effort {
                    tolerance: if is_small || threshold.is_none() { 1e-12 } else { effort.tolerance },
                    ..effort
                },
            );
        } else {
            let stages = if is_small || entry.is_exact {
                0..7
            } else if data.is_sampled() {
                1..2
            } else {
                1..3
            };
            descent.settle(&mut nodes, &[], data, data.searched(), stages, effort);
        }
        if has_constants {
            starts::prefer_positive(&mut nodes, descent, data.quick());
        }
        if entry.is_exact {
            self.shorten_numbers(&mut nodes, descent);
        }
        nodes
    }

    /// The members with their accounts, and the position of the pick. Those that there is no time to refit
    /// are left out, as are those that a simpler one beats.
    pub(super) fn finish(
        &self,
        front: &Front,
        yardstick: Yardstick,
        threads: &Threads,
        deadline: Option<Instant>,
    ) -> (Vec<(Member, Account)>, usize) {
        let pick =
            self.second_look(front, threads, deadline).unwrap_or_else(|| front.pick(self.ranked_rows()));
        let mut descent = self.descent(&self.data);
        // After the last refit, the pick and the simplest formula must still be measured.
        let measuring = Duration::from_secs_f64(4.0 * ROW_SECONDS * self.data.table.rows() as f64);
        let deadline = deadline.map(|end| end.checked_sub(measuring).unwrap_or(end));
        descent.deadline = deadline.filter(|_| self.data.table.rows() > self.data.quick().count());
        let picked = self.refit(&front.entries()[pick], None, &mut descent);
        self.set_reported_width(&picked, &mut descent);
        let (width, is_huber) = (descent.width, self.loss.shape == Shape::Thresholded);
        let mut order: Vec<usize> = (0..front.entries().len()).collect();
        order.sort_by_key(|&index| (index.abs_diff(pick) * index.min(1), index));
        let finished = threads.map(&mut order, |&mut index| {
            let (entry, mut own) = (&front.entries()[index], self.descent(&self.data));
            own.deadline = descent.deadline;
            if own.is_late() && index != pick && index != 0 {
                return None;
            }
            let is_done = index == pick && (!is_huber || entry.is_exact || own.is_late());
            let nodes =
                if is_done { picked.clone() } else { self.refit(entry, is_huber.then_some(width), &mut own) };
            own.width = width;
            Some((index, self.described(&nodes, index == pick, yardstick, &mut own)?))
        });
        let mut finished: Vec<_> = finished.into_iter().flatten().collect();
        finished.sort_by_key(|(index, _)| *index);
        let score = |(member, account): &(Member, Account)| account.validation_loss.unwrap_or(member.loss);
        let bar = finished.iter().find(|(index, _)| *index == pick).map_or(f64::MIN, |(_, both)| score(both));
        let mut lowest = f64::INFINITY;
        finished.retain(|(index, both)| {
            let stays = *index == pick || (score(both) < lowest && (*index > pick || score(both) > bar));
            lowest = if stays { score(both) } else { lowest };
            stays
        });
        let position = finished.partition_point(|(index, _)| *index <= pick).saturating_sub(1);
        (finished.into_iter().map(|(_, both)| both).collect(), position)
    }

    /// Whether the pick may be ranked again by its scatter, which refits each number on its own and unbounded.
    fn needs_second_look(&self, front: &Front) -> bool {
        let is_open = self.held_out.is_none()
            && !self.template.has_form()
            && !self.known_errors
            && front.exact().is_none();
        is_open && (self.loss.is_robust() || self.loss.is_squared() && repick::is_uneven(front, &self.data))
    }

    fn second_look(&self, front: &Front, threads: &Threads, deadline: Option<Instant>) -> Option<usize> {
        self.needs_second_look(front)
            .then(|| repick::by_scatter(front, &self.data, threads, &|| has_passed(deadline)))?
    }

    /// How many rows the front is ranked on.
    pub(super) fn ranked_rows(&self) -> usize {
        self.held_out.as_ref().unwrap_or(&self.data).table.rows()
    }

    fn described(
        &self,
        nodes: &[Node],
        is_pick: bool,
        yardstick: Yardstick,
        descent: &mut Descent,
    ) -> Option<(Member, Account)> {
        let data = &self.data;
        let member = self.member(nodes, data, yardstick, descent)?;
        let (loss, names) = (&self.loss, &self.template.constants[..]);
        let books = Books {
            data,
            loss,
            known_errors: self.known_errors,
            given: self.given,
            names,
            kept_rows: self.kept_rows.as_deref(),
            is_curve_fit: self.template.holes.is_empty(),
        };
        let mut account = books.account(nodes, &member, is_pick, descent);
        let fitted = self.constant_units(nodes).unwrap_or_default();
        for (index, constant) in account.constants.iter_mut().enumerate() {
            let column = data.table.names.iter().position(|name| *name == constant.name);
            let given = || self.basis.as_ref()?.column_text(column?);
            constant.unit = fitted.get(index).cloned().flatten().or_else(given);
        }
        account.validation_loss = self.held_out.as_ref().map(|held_out| {
            let mut on_held_out = self.descent(held_out);
            on_held_out.width = descent.width;
            on_held_out.loss(nodes, held_out) + yardstick.baselines[1]
        });
        Some((member, account))
    }
}
