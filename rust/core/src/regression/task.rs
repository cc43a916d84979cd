//! What is to be explained: a table, what is known of its formula, and what errors are judged by.

use std::sync::{Arc, OnceLock};

use rand::SeedableRng;

use super::Options;
use super::data::{Data, Table};
use super::noise::{Likelihood, Loss};
use super::optimize::Optimizer;
use super::prior::{self, Prior};
use crate::evolution::{Rng, draw_samples};
use crate::formula::{Algebra, Columns, Formula, Node, Op};
use crate::{Error, Result};

/// Rows on which formulas are ranked but not fitted.
#[derive(Debug)]
pub struct HeldOut {
    pub data: Data,
    pub likelihood: Likelihood,
}

/// The user's table and options, read and checked. A working table makes a task of its own.
#[derive(Debug)]
pub struct Task {
    /// The rows to fit.
    pub data: Data,
    pub prior: Prior,
    pub likelihood: Likelihood,
    pub held_out: Option<HeldOut>,
    /// The user's row behind each row to fit, if some were held out.
    kept_rows: Option<Vec<u32>>,
    /// Inputs just beyond the rows, made when they are first needed.
    pub probes: OnceLock<Columns<f64>>,
}

impl Task {
    /// Checks what is known against the table.
    pub fn new(mut table: Table, options: &Options) -> Result<Self> {
        let definitions = Arc::new(options.definitions()?);
        let loss = match table.loss.take() {
            Some(function) => function.into(),
            None => Loss::read(options.loss_name(), &definitions)?,
        };
        loss.check(&table)?;
        let (mut table, held_out, kept_rows) = hold_out(table, options)?;
        let isolated = if loss.name == "auto" { table.screen() } else { Vec::new() };
        let prior = Prior::new(&mut table, options, definitions)?;
        let held_out = held_out.map(|mut rows| {
            loss.check(&rows)?;
            let isolated = if loss.name == "auto" { rows.screen() } else { Vec::new() };
            prior::add_constants(&mut rows, options)?;
            rows.add_centred(&table.centred);
            rows.definitions.clone_from(&table.definitions);
            let data = Data::new(rows, isolated, options.seed);
            Ok(HeldOut { likelihood: Likelihood::new(loss.clone(), options.known_errors, &data)?, data })
        });
        let (held_out, data) = (held_out.transpose()?, Data::new(table, isolated, options.seed));
        let likelihood = Likelihood::new(loss, options.known_errors, &data)?;
        Ok(Self { held_out, kept_rows, ..Self::of(data, prior, likelihood) })
    }

    /// A task without held-out rows.
    pub fn of(data: Data, prior: Prior, likelihood: Likelihood) -> Self {
        Self { data, prior, likelihood, held_out: None, kept_rows: None, probes: OnceLock::new() }
    }

    /// Whether the search must run on working tables, since it knows only least squares on free formulas.
    pub fn needs_working_tables(&self) -> bool {
        !(self.prior.leaves_search_free() && self.likelihood.is_gaussian() && self.held_out.is_none())
    }

    pub fn optimizer(&self) -> Optimizer<'_> {
        let template = &self.prior.template;
        let mut optimizer = Optimizer::new(&template.bounds);
        (optimizer.orders, optimizer.is_careful) = (&template.orders, template.holes.is_empty());
        optimizer
    }

    pub fn algebra(&self) -> Algebra<'_> {
        Algebra { lowest: &self.data.table.lowest, operators: self.prior.operators }
    }

    /// How many rows formulas are ranked on.
    pub fn ranked_rows(&self) -> usize {
        self.held_out.as_ref().map_or(&self.data, |held_out| &held_out.data).searched_rows.len()
    }

    /// The user's row behind a row to fit.
    pub fn users_row(&self, row: u32) -> u32 {
        self.kept_rows.as_ref().map_or(row, |kept| kept[row as usize])
    }

    /// A tree as a formula that stands alone, over the user's own columns.
    pub fn standalone(&self, nodes: &[Node]) -> Option<Formula> {
        let table = &self.data.table;
        let plain = |node: Node| match node.op {
            Op::Input if self.prior.named.contains(&(node.input as usize)) => {
                Node::constant(table.lowest[node.input as usize])
            }
            Op::Parameter => Node::parameter(node.value),
            _ => node,
        };
        let expanded = self.prior.definitions.expand(&table.uncentred(nodes))?;
        Formula::try_from(expanded.into_iter().map(plain).collect::<Vec<_>>()).ok()
    }
}

/// The rows to fit, those to validate on, and the positions of the first if the second were taken from them.
fn hold_out(mut table: Table, options: &Options) -> Result<(Table, Option<Table>, Option<Vec<u32>>)> {
    let refuse = |cause: &str| Err(Error::Option(cause.into()));
    let (rows, passed) = (table.rows(), table.held_out.take().map(|rows| *rows));
    let Some(share) = options.validation_fraction else { return Ok((table, passed, None)) };
    let count = (share * rows as f64).round() as usize;
    if passed.is_some() {
        return refuse("pass validation rows or set validation_fraction, not both");
    } else if !(1..rows).contains(&count) {
        return refuse("validation_fraction must be between 0 and 1, and leave rows on both sides");
    }
    let mut held = draw_samples(rows, count, &mut Rng::seed_from_u64(options.seed));
    held.sort_unstable();
    let kept = table.rows_without(&held);
    Ok((table.part(&kept)?, Some(table.part(&held)?), Some(kept)))
}
