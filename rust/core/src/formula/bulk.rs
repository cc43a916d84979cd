//! A formula's values on a caller's whole table, read in place and on several threads.

use super::Formula;
use crate::{Error, Result};

/// Values checked and then evaluated together, few enough to stay in the cache between the two.
const CHUNK_VALUES: usize = 1 << 15;
/// Fewer rows than this do not repay the start of a thread.
const ROWS_PER_THREAD: usize = 1 << 16;

/// A table in the caller's memory.
#[derive(Debug, Clone, Copy)]
pub enum Layout<'a> {
    /// One row after another, each this many columns wide.
    Rows(&'a [f64], usize),
    /// One slice for each input. One that the formula does not read may be empty.
    Columns(&'a [&'a [f64]]),
}

impl Formula {
    /// Writes its value for each row. Given the names of the columns, it refuses NaN and infinity in them.
    pub fn evaluate_table(
        &self,
        table: Layout,
        checked: Option<&[String]>,
        threads: usize,
        out: &mut [f64],
    ) -> Result<()> {
        let share = out.len().div_ceil(threads.max(1)).max(ROWS_PER_THREAD);
        let (own, others) = out.split_at_mut(share.min(out.len()));
        std::thread::scope(|scope| {
            let start =
                |(index, out)| scope.spawn(move || self.evaluate_from(table, checked, index * share, out));
            let helpers: Vec<_> = (1..).zip(others.chunks_mut(share)).map(start).collect();
            self.evaluate_from(table, checked, 0, own)?;
            helpers.into_iter().try_for_each(|helper| helper.join().expect("evaluation does not panic"))
        })
    }

    fn evaluate_from(
        &self,
        table: Layout,
        checked: Option<&[String]>,
        mut start: usize,
        out: &mut [f64],
    ) -> Result<()> {
        let width = match table {
            Layout::Rows(_, width) => width,
            Layout::Columns(columns) => columns.iter().filter(|column| !column.is_empty()).count(),
        };
        for out in out.chunks_mut((CHUNK_VALUES / width.max(1)).next_multiple_of(256).max(256)) {
            let rows = start..start + out.len();
            match table {
                Layout::Rows(values, width) => {
                    let values = &values[rows.start * width..rows.end * width];
                    if let Some((names, at)) =
                        checked.and_then(|names| Some((names, first_not_finite(values)?)))
                    {
                        return Err(not_finite(values[at], &names[at % width], start + at / width));
                    }
                    self.evaluate_rows(values, width, out);
                }
                Layout::Columns(columns) => {
                    for (name, column) in checked.unwrap_or_default().iter().zip(columns) {
                        let values = column.get(rows.clone()).unwrap_or_default();
                        if let Some(at) = first_not_finite(values) {
                            return Err(not_finite(values[at], name, start + at));
                        }
                    }
                    self.evaluate_with(out, |input, first, block| {
                        block.copy_from_slice(&columns[input][start + first..][..block.len()]);
                    });
                }
            }
            start = rows.end;
        }
        Ok(())
    }
}

fn first_not_finite(values: &[f64]) -> Option<usize> {
    // A fold that never ends early is vectorised, and nearly every table passes it.
    let all_finite = values.iter().fold(true, |all, value| all & value.is_finite());
    if all_finite { None } else { values.iter().position(|value| !value.is_finite()) }
}

fn not_finite(value: f64, column: &str, row: usize) -> Error {
    let kind = if value.is_nan() { "NaN" } else { "infinity" };
    Error::Data(format!("column '{column}' has {kind} in row {row}"))
}
