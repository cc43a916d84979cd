//! Rows of the table, laid out for the evaluator.

use std::sync::Arc;

use crate::formula::{Columns, Node};
use crate::simd::Buffer;

/// Some rows. Padding has a scale of zero.
#[derive(Debug, Clone)]
pub struct Rows {
    pub inputs: Arc<Columns<f64>>,
    pub target: Arc<Buffer<f64>>,
    /// What each error is multiplied by before it is squared: the root of its weight, over `size`.
    pub scales: Arc<Buffer<f64>>,
    /// The size of the whole table's target, which keeps squares finite.
    pub size: f64,
}

impl Rows {
    /// The number of rows, without padding.
    pub fn count(&self) -> usize {
        self.inputs.rows()
    }

    /// The target, without padding.
    pub fn targets(&self) -> &[f64] {
        &self.target[..self.count()]
    }

    /// The same rows, with each one's error multiplied by a factor. One that is not finite hides its row.
    pub fn scaled(&self, factors: impl ExactSizeIterator<Item = f64>) -> Self {
        let scale = |(given, factor): (&f64, f64)| if factor.is_finite() { given * factor } else { 0.0 };
        Self {
            scales: Buffer::padded_from(self.scales.iter().zip(factors).map(scale)).into(),
            ..self.clone()
        }
    }

    /// Each row's scaled error, or NaN where it has no weight.
    pub fn errors<'a>(&'a self, predictions: &'a [f64]) -> impl Iterator<Item = f64> + 'a {
        let rows = self.targets().iter().zip(predictions).zip(self.scales.iter());
        rows.map(|((y, p), &scale)| if scale > 0.0 { (y - p) * scale } else { f64::NAN })
    }
}

/// Rows that can be visited in chunks.
pub trait Source {
    /// Calls `visit` with each chunk, and with the tree as it reads that chunk's columns.
    fn each_chunk(&self, nodes: &[Node], visit: &mut dyn FnMut(&[Node], &Rows));

    /// Enough of the rows to take quantiles on.
    fn sample(&self) -> &Rows;

    /// The weighted mean of the target, and its variance over the square of the rows' size.
    fn moments(&self) -> (f64, f64) {
        let (first, size) = (self.sample().target[0], self.sample().size);
        let mean_of = |of: &dyn Fn(f64) -> f64| {
            let (mut sum, mut weights) = (0.0, 0.0);
            self.each_chunk(&[], &mut |_, rows| {
                for (&y, scale) in rows.targets().iter().zip(rows.scales.iter()).filter(|row| *row.1 > 0.0) {
                    (sum, weights) = (sum + (scale * size).powi(2) * of(y), weights + (scale * size).powi(2));
                }
            });
            sum / weights
        };
        // Summing differences keeps a constant target exact.
        let mean = Some(first + size * mean_of(&|y| (y - first) / size)).filter(|mean| mean.is_finite());
        let mean = mean.unwrap_or(first);
        (mean, mean_of(&|y| ((y - mean) / size).powi(2)))
    }
}

impl Source for Rows {
    fn each_chunk(&self, nodes: &[Node], visit: &mut dyn FnMut(&[Node], &Rows)) {
        visit(nodes, self);
    }

    fn sample(&self) -> &Rows {
        self
    }
}
