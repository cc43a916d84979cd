//! One form for all groups of rows, with constants that take a value for each level of a category.
//!
//! `design` says which constant varies by which category, `descent` fits them all together, `starts` finds each
//! group's own minimum, `choice` lets the score decide which vary, and `report` describes the result.

mod choice;
mod descent;
mod design;
mod report;
mod starts;

use std::collections::BTreeMap;
use std::time::Instant;

use self::design::Design;
pub use self::report::{GroupFit, LevelValues};
use super::clock::Clock;
use super::data::Rows;
use super::optimize::{Optimizer, Unknowns, named_constant};
use super::task::Task;
use super::{Options, Table};
use crate::evolution::Threads;
use crate::formula::Node;
use crate::{Error, Result};

/// The most levels of one category.
pub const MAX_LEVELS: usize = 20_000;

/// A template without holes, and the rows to fit it to.
struct Grouped<'a> {
    task: Task,
    /// For each category, each row's level.
    categories: &'a [Vec<u32>],
    levels: Vec<usize>,
    unknowns: Unknowns,
    /// Every row of the table.
    all: Rows,
    threads: Threads,
    deadline: Option<Instant>,
    seed: u64,
}

/// Fits the curve in `options.template`. Each of `categories` holds every row's level, counted from zero without
/// gaps. `varying` gives the category of some constants by name; without it, the score decides which vary.
/// `known` gives some of those constants a starting value at each level.
pub fn fit_groups(
    table: Table,
    categories: &[Vec<u32>],
    varying: Option<&BTreeMap<String, usize>>,
    known: &BTreeMap<String, Vec<f64>>,
    options: &Options,
) -> Result<GroupFit> {
    let (rows, deadline) = (table.rows(), Clock::start(options.max_time).deadline());
    let levels: Vec<usize> =
        categories.iter().map(|codes| codes.iter().max().map_or(0, |&last| last as usize + 1)).collect();
    let is_known = |category: &usize| *category < categories.len();
    if categories.iter().any(|codes| codes.len() != rows)
        || levels.iter().any(|&count| count > MAX_LEVELS)
        || !varying.into_iter().flat_map(BTreeMap::values).all(is_known)
    {
        return Err(Error::Data(format!("a category needs one of at most {MAX_LEVELS} levels on each row")));
    }
    let mut task = Task::new(table, options)?;
    let skeleton = &task.prior.template.skeleton;
    if !task.prior.template.holes.is_empty() || task.held_out.is_some() {
        return Err(Error::Option(
            "groups need a form with no function to find, and no held-out rows".into(),
        ));
    } else if task.prior.constant_units(skeleton).is_err() {
        return Err(Error::Option("template: its parts do not agree in their units".into()));
    }
    let unknowns = Unknowns::of(skeleton);
    // No group may lose its rows to a sample.
    task.data.searched_rows = (0..rows as u32).collect();
    let (all, threads) = (task.data.gather(&task.data.searched_rows), Threads::new(options.thread_count())?);
    let grouped = Grouped { task, categories, levels, unknowns, all, threads, deadline, seed: options.seed };
    let fit = match varying {
        Some(varying) => {
            let design =
                Design::new(&grouped, grouped.names().map(|name| varying.get(name).copied()).collect())?;
            let known = grouped.names().map(|name| known.get(name).map(Vec::as_slice)).collect::<Vec<_>>();
            grouped.fitted_afresh(design, &known)
        }
        None => grouped.chosen(),
    };
    fit.and_then(|fit| grouped.report(fit)).ok_or_else(|| {
        Error::Option(
            "no values of the constants were found for which the formula is finite on every row".into(),
        )
    })
}

impl Grouped<'_> {
    fn skeleton(&self) -> &[Node] {
        &self.task.prior.template.skeleton
    }

    /// The template's constant behind each of the form's unknowns, which are called its slots here.
    fn constants(&self) -> impl Iterator<Item = usize> {
        self.unknowns.positions.iter().filter_map(|&position| named_constant(&self.skeleton()[position]))
    }

    fn names(&self) -> impl Iterator<Item = &String> {
        self.constants().map(|constant| &self.task.prior.template.constants[constant])
    }

    /// The form with a value in each slot.
    fn tree(&self, value: impl Fn(usize) -> f64) -> Vec<Node> {
        let mut nodes = self.skeleton().to_vec();
        self.unknowns.set(&mut nodes, |slot, _| value(slot));
        nodes
    }

    fn optimizer(&self) -> Optimizer<'_> {
        let mut optimizer = self.task.optimizer();
        (optimizer.deadline, optimizer.width) = (self.deadline, 0.1 * self.task.data.size);
        optimizer
    }
}
