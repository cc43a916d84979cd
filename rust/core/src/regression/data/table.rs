//! The user's table, checked.

use std::sync::Arc;

use super::centred::Centred;
use crate::formula::{Definitions, Interval};
use crate::{Error, Result};

/// The most input columns in a table.
pub const MAX_COLUMNS: usize = 10_000;

type Function = dyn Fn(&[f64], &[f64], &mut [f64]) + Send + Sync;

/// A user's loss. Given targets and predictions, it writes each row's loss, which is lowest where they are equal.
#[derive(Clone)]
pub struct LossFunction(pub Arc<Function>);

impl std::fmt::Debug for LossFunction {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("LossFunction")
    }
}

/// Finite inputs and a target to explain, with a weight for each row if they differ.
#[derive(Debug, Clone)]
pub struct Table {
    pub(crate) columns: Vec<Vec<f64>>,
    pub(crate) target: Vec<f64>,
    pub(crate) weights: Option<Vec<f64>>,
    pub(crate) names: Vec<String>,
    /// The lowest value of each column.
    pub(crate) lowest: Vec<f64>,
    pub(crate) highest: Vec<f64>,
    pub(crate) held_out: Option<Box<Table>>,
    pub(crate) loss: Option<LossFunction>,
    /// The user's operators, which formulas over it may call.
    pub(crate) definitions: Option<Arc<Definitions>>,
    /// The last columns, each of which is an earlier one less an origin.
    pub(crate) centred: Vec<Centred>,
}

impl Table {
    /// Checks the values. An error names the column, and the row counted from zero.
    pub fn new(
        columns: Vec<Vec<f64>>,
        target: Vec<f64>,
        weights: Option<Vec<f64>>,
        names: Vec<String>,
    ) -> Result<Self> {
        let refuse = |cause: String| Err(Error::Data(cause));
        let rows = target.len();
        if rows == 0 || rows > u32::MAX as usize {
            return refuse(format!("the table has {rows} rows; it needs from 1 to {}", u32::MAX));
        }
        if columns.is_empty() || columns.len() > MAX_COLUMNS {
            return refuse(format!(
                "the table has {} input columns; it needs from 1 to {MAX_COLUMNS}",
                columns.len()
            ));
        }
        if names.len() != columns.len() {
            return refuse(format!("there are {} names for {} columns", names.len(), columns.len()));
        }
        let ranges =
            columns.iter().zip(&names).map(|(column, name)| range(column, rows, &format!("column '{name}'")));
        let (lowest, highest) = ranges.collect::<Result<_>>()?;
        range(&target, rows, "the target")?;
        if let Some(weights) = &weights {
            let (_, heaviest) = range(weights, rows, "sample_weight")?;
            if let Some(row) = weights.iter().position(|&weight| weight < 0.0) {
                return refuse(format!("sample_weight is negative in row {row}"));
            }
            if heaviest == 0.0 {
                return refuse(
                    "sample_weight is zero in every row; at least one weight must be non-zero".into(),
                );
            }
        }
        Ok(Self {
            columns,
            target,
            weights,
            names,
            lowest,
            highest,
            held_out: None,
            loss: None,
            definitions: None,
            centred: Vec::new(),
        })
    }

    /// Adds rows with the same columns, on which formulas are ranked and picked but not fitted.
    pub fn validated_on(mut self, held_out: Table) -> Result<Self> {
        if held_out.names != self.names {
            return Err(Error::Data("the validation rows have other columns than the table".into()));
        }
        self.held_out = Some(Box::new(held_out));
        Ok(self)
    }

    /// Judges formulas by a function in place of the option `loss`.
    pub fn with_loss(self, loss: LossFunction) -> Self {
        Self { loss: Some(loss), ..self }
    }

    /// The name of something that it holds besides its rows.
    pub(crate) fn extras(&self) -> Option<&'static str> {
        self.held_out.as_ref().map(|_| "validation").or(self.loss.as_ref().map(|_| "loss"))
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.target.len()
    }

    /// The names of the inputs.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The input columns.
    pub fn columns(&self) -> &[Vec<f64>] {
        &self.columns
    }

    /// The target column.
    pub fn target(&self) -> &[f64] {
        &self.target
    }

    /// The rows' weights, if they differ.
    pub fn weights(&self) -> Option<&[f64]> {
        self.weights.as_deref()
    }

    /// Adds a column of as many rows, whose values lie within `range`.
    pub(crate) fn push(&mut self, name: String, values: Vec<f64>, range: Interval) {
        self.columns.push(values);
        self.names.push(name);
        self.lowest.push(range.low);
        self.highest.push(range.high);
    }

    /// The range of each column.
    pub(crate) fn ranges(&self) -> Vec<Interval> {
        self.lowest.iter().zip(&self.highest).map(|(&low, &high)| Interval { low, high }).collect()
    }

    /// A table of some of the rows.
    pub(crate) fn part(&self, rows: &[u32]) -> Result<Self> {
        let take = |values: &Vec<f64>| rows.iter().map(|&row| values[row as usize]).collect::<Vec<_>>();
        let (columns, weights) = (self.columns.iter().map(take).collect(), self.weights.as_ref().map(take));
        let part = Self::new(columns, take(&self.target), weights, self.names.clone())?;
        Ok(Self { definitions: self.definitions.clone(), centred: self.centred.clone(), ..part })
    }

    /// The positions of all rows but some, which are in rising order.
    pub(crate) fn rows_without(&self, rows: &[u32]) -> Vec<u32> {
        (0..self.rows() as u32).filter(|row| rows.binary_search(row).is_err()).collect()
    }

    pub(crate) fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }
}

/// The lowest and highest of `rows` finite values.
fn range(values: &[f64], rows: usize, what: &str) -> Result<(f64, f64)> {
    if values.len() != rows {
        return Err(Error::Data(format!("{what} has {} rows but the target has {rows}", values.len())));
    }
    // Lanes of their own let the compiler use vectors, which a million rows repay.
    let (mut low, mut high, mut poison) = ([values[0]; 8], [values[0]; 8], [0.0; 8]);
    let mut visit = |chunk: &[f64]| {
        for (lane, &value) in chunk.iter().enumerate() {
            low[lane] = if value < low[lane] { value } else { low[lane] };
            high[lane] = if value > high[lane] { value } else { high[lane] };
            poison[lane] += value * 0.0;
        }
    };
    let (chunks, rest) = values.as_chunks::<8>();
    chunks.iter().for_each(|chunk| visit(chunk));
    visit(rest);
    let bad_row =
        poison.iter().any(|lane| lane.is_nan()).then(|| values.iter().position(|value| !value.is_finite()));
    match bad_row.flatten() {
        Some(row) => {
            let found = if values[row].is_nan() { "NaN" } else { "infinity" };
            Err(Error::Data(format!("{what} contains {found} in row {row}")))
        }
        None => Ok((low.into_iter().fold(values[0], f64::min), high.into_iter().fold(values[0], f64::max))),
    }
}
