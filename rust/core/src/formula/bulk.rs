//! A formula's values on a caller's whole table, read in place and on several threads.

use super::Formula;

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

/// A NaN or an infinity in a table.
#[derive(Debug, Clone, Copy)]
pub struct NotFinite {
    /// Its row.
    pub row: usize,
    /// Its column.
    pub column: usize,
    /// The value.
    pub value: f64,
}

impl Formula {
    /// Writes its value for each row. If `checked`, it refuses NaN and infinity in the table.
    pub fn evaluate_table(
        &self,
        table: Layout,
        checked: bool,
        threads: usize,
        out: &mut [f64],
    ) -> Result<(), NotFinite> {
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
        checked: bool,
        mut start: usize,
        out: &mut [f64],
    ) -> Result<(), NotFinite> {
        let width = match table {
            Layout::Rows(_, width) => width,
            Layout::Columns(columns) => columns.iter().filter(|column| !column.is_empty()).count(),
        };
        for out in out.chunks_mut((CHUNK_VALUES / width.max(1)).next_multiple_of(256).max(256)) {
            let rows = start..start + out.len();
            match table {
                Layout::Rows(values, width) => {
                    let values = &values[rows.start * width..rows.end * width];
                    if checked && let Some(at) = first_not_finite(values) {
                        return Err(NotFinite {
                            row: start + at / width,
                            column: at % width,
                            value: values[at],
                        });
                    }
                    self.evaluate_rows(values, width, out);
                }
                Layout::Columns(columns) => {
                    for (column, values) in columns.iter().enumerate().filter(|_| checked) {
                        let values = values.get(rows.clone()).unwrap_or_default();
                        if let Some(at) = first_not_finite(values) {
                            return Err(NotFinite { row: start + at, column, value: values[at] });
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
