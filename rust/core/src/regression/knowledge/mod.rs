//! What a scientist knows beforehand: a form, units, rules, a loss, rows to hold out.
//!
//! The tuned search stays a least-squares search. What is known turns the user's table into a working one
//! (`views`): dimensionless groups as columns, the values that a template's hole must take as the target, a
//! loss's reweighting as the weights. What the search finds there is written back over the user's columns, fitted
//! under the user's loss and checked against every rule (`judge`). Only that reaches the user's front.

mod account;
mod descent;
mod groups;
mod guide;
mod judge;
mod loss;
mod numbers;
mod own_loss;
mod results;
mod spread;
mod starts;
mod template;
mod views;

use std::sync::Arc;

use rand::SeedableRng;

pub use self::account::plain_accounts;
pub use self::guide::{Guide, GuideState};
use self::{descent::Descent, loss::Loss, template::Template};
use super::constants::Landscape;
use super::rows::Data;
use super::structure::{Numbers, Rules};
use super::units::Basis;
use super::{Options, Table};
use crate::evolution::{Rng, draw_samples};
use crate::formula::numbers::Simple;
use crate::formula::{Definitions, Node, Op, OpSet, Unknown, reserved_names};
use crate::{Error, Result};

const MAX_NAMED_CONSTANTS: usize = 16;

/// The user's table and options, read and checked.
#[derive(Debug)]
struct Knowledge {
    /// The rows to fit. Each named constant is one more column.
    data: Data,
    held_out: Option<Data>,
    /// The user's row behind each row to fit, if some were held out.
    kept_rows: Option<Vec<u32>>,
    /// How many of the columns are the user's own.
    given: usize,
    template: Template,
    guesses: Vec<Vec<Node>>,
    loss: Loss,
    /// Whether gross errors count for little, so that the search may leave their rows out.
    forgives: bool,
    /// The size that the loss has where the errors are as large as the target.
    loss_scale: f64,
    known_errors: bool,
    rules: Rules,
    numbers: Numbers,
    basis: Option<Basis>,
    definitions: Arc<Definitions>,
    operators: OpSet,
    max_complexity: u32,
}

impl Knowledge {
    fn new(mut table: Table, options: &Options) -> Result<Self> {
        let definitions = Arc::new(options.definitions()?);
        let loss = match table.loss.take() {
            Some(function) => function.into(),
            None => Loss::read(options.loss.as_deref().unwrap_or("squared"), &definitions)?,
        };
        if options.known_errors && !(loss.is_squared() || loss.is_robust()) {
            return Err(Error::Option(
                "sigma goes only with the squared loss, or a robust one such as huber".into(),
            ));
        }
        loss.check(&table)?;
        let given = table.columns.len();
        let (table, held_out, kept_rows) = hold_out(table, options)?;
        held_out.iter().try_for_each(|rows| loss.check(rows))?;
        let prepare = |table: Table| -> Result<Data> {
            let mut table = with_constants(table, options)?;
            table.definitions = Some(definitions.clone());
            Ok(Data::new(table, options.seed))
        };
        let (data, held_out) = (prepare(table)?, held_out.map(prepare).transpose()?);
        loss.own().iter().try_for_each(|function| function.check_minimum(&data))?;
        let names = &data.table.names;
        let mut template = match &options.template {
            Some(text) => Template::read(text, names, given, &definitions)?,
            None if options.bounds.is_empty() => Template::free(names.len()),
            None => return Err(Error::Option("bounds are for the constants of a template".into())),
        };
        template.bound(&options.bounds)?;
        let guesses = options.guesses.iter().map(|text| read_guess(text, names, &template, &definitions));
        let mut rules = Rules::new(&options.structure, names, &definitions)?;
        rules.required.retain(|set| !template.skeleton.contains(&Node::input(set[0])));
        let is_readable = |column| template.holes.iter().any(|hole| hole.arguments.contains(column));
        if let Some(&column) = rules.required.iter().flatten().find(|&column| !is_readable(column)) {
            return Err(Error::Option(format!(
                "'{}' is required, but is not in the template",
                names[column]
            )));
        }
        Ok(Self {
            guesses: guesses.collect::<Result<_>>()?,
            basis: options.units.as_ref().map(|units| Basis::new(units, names)).transpose()?,
            forgives: loss.forgives(&data),
            loss_scale: loss_scale(&loss, &data),
            known_errors: options.known_errors,
            numbers: options.structure.numbers,
            operators: options.operator_set()?,
            max_complexity: options.max_complexity,
            data,
            held_out,
            kept_rows,
            given,
            template,
            loss,
            rules,
            definitions,
        })
    }

    fn descent(&self, data: &Data) -> Descent<'_> {
        Descent::new(&self.loss, data, self.known_errors, &self.template.bounds)
    }
}

/// A user's own loss has no known unit, so it is measured.
fn loss_scale(loss: &Loss, data: &Data) -> f64 {
    if loss.own().is_none() {
        return data.size.powi(loss.degree);
    }
    let scale = Descent::new(loss, data, false, &[]).loss(&[Node::constant(data.size)], data.quick());
    if scale.is_normal() && scale > 0.0 { scale } else { 1.0 }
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
    let kept: Vec<u32> = (0..rows as u32).filter(|row| held.binary_search(row).is_err()).collect();
    let part = |rows: &[u32]| {
        let take = |values: &Vec<f64>| rows.iter().map(|&row| values[row as usize]).collect::<Vec<_>>();
        let (columns, weights) = (table.columns.iter().map(take).collect(), table.weights.as_ref().map(take));
        Table::new(columns, take(&table.target), weights, table.names.clone())
    };
    Ok((part(&kept)?, Some(part(&held)?), Some(kept)))
}

fn with_constants(mut table: Table, options: &Options) -> Result<Table> {
    if options.constants.len() > MAX_NAMED_CONSTANTS {
        return Err(Error::Option(format!("there may be at most {MAX_NAMED_CONSTANTS} named constants")));
    }
    for (name, &value) in &options.constants {
        let is_name =
            crate::formula::Formula::parse_free(name).is_ok_and(|(_, names)| names == [name.clone()]);
        if !is_name || table.names.contains(name) || reserved_names().contains(&name.as_str()) {
            return Err(Error::Option(format!("constants: '{name}' is taken, or is not a plain name")));
        }
        table.columns.push(vec![value; table.target.len()]);
        table.names.push(name.clone());
        table.lowest.push(value);
        table.highest.push(value);
    }
    Ok(table)
}

/// A guess is a whole formula or, with a template, one for its function.
fn read_guess(
    text: &str,
    names: &[String],
    template: &Template,
    definitions: &Definitions,
) -> Result<Vec<Node>> {
    let refuse = |cause: String| Error::Option(format!("guess \"{text:.80}\": {cause}"));
    let [hole] = &template.holes[..] else {
        return Err(refuse(
            "with a template, a guess is for its function, so it must have exactly one".into(),
        ));
    };
    let nodes = definitions.parse(text, &mut names.to_vec(), Unknown::Refused);
    let mut nodes = nodes.map_err(|cause| refuse(cause.to_string()))?;
    // A decimal such as 2.25 is an estimate, although it happens to be a simple fraction.
    for node in nodes.iter_mut().filter(|node| node.op == Op::Constant && (2.0 * node.value).fract() != 0.0) {
        node.op = if Simple::exactly(node.value).is_some_and(|simple| simple.pi_power == 0) {
            Op::Parameter
        } else {
            node.op
        };
    }
    let used = crate::formula::tree::renumber_inputs(&nodes).1;
    match used.into_iter().find(|column| !hole.arguments.contains(column)) {
        Some(column) => Err(refuse(format!("'{}' is not an argument of {}", names[column], hole.name))),
        None => Ok(nodes),
    }
}
