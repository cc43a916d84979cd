//! Inputs laid out for the evaluator.

use std::sync::Arc;

use rand::RngExt;

use super::Definitions;
use crate::simd::{Buffer, Real, padded};

/// Columns of equal length, each aligned and padded to whole vectors.
#[derive(Debug, Default)]
pub struct Columns<T> {
    values: Buffer<T>,
    rows: usize,
    /// The user's operators, which trees over these columns may call.
    pub definitions: Option<Arc<Definitions>>,
}

impl<T: Real> Columns<T> {
    /// `width` columns of `rows` zeros.
    pub fn zeros(width: usize, rows: usize) -> Self {
        Self { values: Buffer::zeros(width * padded(rows)), rows, definitions: None }
    }

    /// Copies some rows of `source`. The padding repeats the first of them, so it is finite wherever they are.
    pub fn gather(source: &[impl AsRef<[f64]>], rows: &[u32]) -> Self {
        let mut columns = Self::zeros(source.len(), rows.len());
        for (input, values) in source.iter().enumerate() {
            let (values, column) = (values.as_ref(), columns.column_mut(input));
            column.iter_mut().zip(rows).for_each(|(slot, &row)| *slot = T::of(values[row as usize]));
            let first = column.first().copied().unwrap_or_default();
            column[rows.len()..].fill(first);
        }
        columns
    }

    /// `rows` rows in which each value is the lowest, the highest or a random one of its own column.
    pub fn recombined(&self, rows: usize, rng: &mut impl rand::Rng) -> Self {
        let width = self.values.len() / self.stride();
        let mut mixed = Self { definitions: self.definitions.clone(), ..Self::zeros(width, rows) };
        for input in 0..width {
            let column = &self.column(input)[..self.rows];
            let lowest =
                column.iter().fold(column[0], |lowest, &value| if value < lowest { value } else { lowest });
            let highest = column
                .iter()
                .fold(column[0], |highest, &value| if value > highest { value } else { highest });
            let draw = || [lowest, highest, column[rng.random_range(0..self.rows)]][rng.random_range(0..3)];
            mixed.column_mut(input).fill_with(draw);
        }
        mixed
    }

    /// The rows, without padding.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The length of each column, with padding.
    #[inline]
    pub fn stride(&self) -> usize {
        padded(self.rows)
    }

    /// One column, with padding.
    #[inline]
    pub fn column(&self, input: usize) -> &[T] {
        &self.values[input * self.stride()..][..self.stride()]
    }

    /// One column to fill, with padding.
    pub fn column_mut(&mut self, input: usize) -> &mut [T] {
        let stride = self.stride();
        &mut self.values[input * stride..][..stride]
    }
}
