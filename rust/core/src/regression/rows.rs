//! Rows of the table, laid out for the evaluator.

use std::sync::{Arc, OnceLock};

use rand::SeedableRng;

use super::{Table, precision::Precision};
use crate::evolution::{Rng, draw_samples};
use crate::formula::{Algebra, Columns, Node, OpSet, tree};
use crate::simd::Buffer;

/// The search sees at most this many rows of a table. Only the front is fitted and measured on the rest.
pub const SEARCHED_ROWS: usize = 32_768;
const SEARCHED_CELLS: usize = 4_000_000;
/// Constants are snapped on at most this many rows.
const QUICK_ROWS: usize = 2_048;
const RECOMBINED_ROWS: usize = 1_024;
const CHUNK_ROWS: usize = 2_048;

/// Whose errors count most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Weighting {
    /// As the user asked.
    Given,
    /// In proportion to the target, which lets small values speak when there is no noise.
    Relative,
}

/// Some rows. Padding has a weight of zero.
#[derive(Debug)]
pub struct Rows {
    /// The inputs.
    pub inputs: Arc<Columns<f64>>,
    /// The target.
    pub target: Buffer<f64>,
    /// Root weights, over the target's size, so that a mean square is a share of the target's.
    given: Buffer<f64>,
    relative: OnceLock<Buffer<f64>>,
    recombined: Arc<OnceLock<Columns<f64>>>,
    floor: f64,
}

impl Rows {
    /// The number of rows, without padding.
    pub fn count(&self) -> usize {
        self.inputs.rows()
    }

    /// The same rows, with each one's error multiplied by a factor. One that is not finite hides its row.
    pub fn scaled(&self, factors: &[f64]) -> Self {
        let scale = |(given, factor): (&f64, &f64)| if factor.is_finite() { given * factor } else { 0.0 };
        Self {
            inputs: self.inputs.clone(),
            target: Buffer::padded_from(self.target.iter().copied()),
            given: Buffer::padded_from(self.given.iter().zip(factors).map(scale)),
            relative: OnceLock::new(),
            recombined: self.recombined.clone(),
            floor: self.floor,
        }
    }

    /// Inputs that could have been measured: each has a value that it has here, whatever the others' values.
    pub fn recombined(&self) -> &Columns<f64> {
        self.recombined.get_or_init(|| self.inputs.recombined(RECOMBINED_ROWS, &mut Rng::seed_from_u64(0)))
    }

    /// What each row's error is multiplied by before it is squared.
    pub fn scales(&self, weighting: Weighting) -> &[f64] {
        let relative =
            |(y, &given): (&f64, &f64)| if given > 0.0 { 1.0 / (y.abs() + self.floor) } else { 0.0 };
        match weighting {
            Weighting::Given => &self.given,
            Weighting::Relative => self
                .relative
                .get_or_init(|| Buffer::padded_from(self.target.iter().zip(&*self.given).map(relative))),
        }
    }
}

/// Rows that can be visited in chunks.
pub trait Source {
    /// Calls `visit` with each chunk, and with the tree as it reads that chunk's columns.
    fn each_chunk(&self, nodes: &[Node], visit: &mut dyn FnMut(&[Node], &Rows));
}

impl Source for Rows {
    fn each_chunk(&self, nodes: &[Node], visit: &mut dyn FnMut(&[Node], &Rows)) {
        visit(nodes, self);
    }
}

/// The table, what is known of it, and the rows that the search sees.
#[derive(Debug)]
pub struct Data {
    /// The whole table.
    pub table: Table,
    /// How exactly the target was recorded.
    pub precision: Precision,
    /// The root mean square of the target, or one if that is zero.
    pub size: f64,
    /// The table's row behind each searched row.
    pub searched_rows: Vec<u32>,
    searched: OnceLock<Rows>,
    quick: OnceLock<Rows>,
    /// The weighted mean of the target, and its variance as a share of its mean square.
    moments: OnceLock<(f64, f64)>,
    /// The mean of the weights, which the rows' scales are relative to.
    pub mean_weight: f64,
}

impl Data {
    /// Studies a table. The seed chooses the searched rows of a large one.
    pub fn new(table: Table, seed: u64) -> Self {
        let rows = table.rows();
        let largest = table.target.iter().fold(f64::MIN_POSITIVE, |largest, y| largest.max(y.abs()));
        let mean_weight =
            table.weights.as_ref().map_or(1.0, |weights| weights.iter().map(|w| w / rows as f64).sum());
        let squares =
            (0..rows).map(|row| table.weight(row) / mean_weight * (table.target[row] / largest).powi(2));
        let size =
            Some(largest * (squares.sum::<f64>() / rows as f64).sqrt()).filter(|size| size.is_normal());
        let size = size.unwrap_or(1.0);
        let most = (SEARCHED_CELLS / table.columns.len()).clamp(QUICK_ROWS, SEARCHED_ROWS);
        let mut searched_rows: Vec<u32> = (0..rows.min(most) as u32).collect();
        if rows > most {
            searched_rows = draw_samples(rows, most, &mut Rng::seed_from_u64(seed));
            searched_rows.sort_unstable();
        }
        let target: Vec<f64> = searched_rows.iter().map(|&row| table.target[row as usize]).collect();
        let precision = Precision::of(&target, size);
        Self {
            table,
            precision,
            size,
            searched_rows,
            searched: OnceLock::new(),
            quick: OnceLock::new(),
            moments: OnceLock::new(),
            mean_weight,
        }
    }

    fn rows_with(
        &self,
        mut inputs: Columns<f64>,
        rows: impl ExactSizeIterator<Item = usize> + Clone,
    ) -> Rows {
        let scale = |row| {
            self.table.weights.as_ref().map_or(1.0, |w: &Vec<f64>| f64::sqrt(w[row] / self.mean_weight))
        };
        inputs.definitions.clone_from(&self.table.definitions);
        let over_size = 1.0 / self.size;
        Rows {
            inputs: inputs.into(),
            target: Buffer::padded_from(rows.clone().map(|row| self.table.target[row])),
            given: Buffer::padded_from(rows.map(|row: usize| scale(row) * over_size)),
            relative: OnceLock::new(),
            recombined: Arc::default(),
            floor: self.precision.floor,
        }
    }

    /// Copies some of the searched rows.
    pub fn gather(&self, samples: &[u32]) -> Rows {
        let rows: Vec<u32> = samples.iter().map(|&sample| self.searched_rows[sample as usize]).collect();
        self.rows_with(Columns::gather(&self.table.columns, &rows), rows.iter().map(|&row| row as usize))
    }

    /// So many of the searched rows, or all if there are no more, and always the same ones.
    pub fn some_samples(&self, count: usize) -> Vec<u32> {
        let mut samples = draw_samples(self.searched_rows.len(), count, &mut Rng::seed_from_u64(0));
        samples.sort_unstable();
        samples
    }

    /// All rows that the search sees.
    pub fn searched(&self) -> &Rows {
        self.searched.get_or_init(|| self.gather(&self.some_samples(usize::MAX)))
    }

    /// Which of the searched rows are the quick ones.
    pub fn quick_samples(&self) -> Vec<u32> {
        self.some_samples(QUICK_ROWS)
    }

    /// Enough of the searched rows for a first opinion.
    pub fn quick(&self) -> &Rows {
        self.quick.get_or_init(|| self.gather(&self.quick_samples()))
    }

    fn moments(&self) -> (f64, f64) {
        *self.moments.get_or_init(|| {
            let (target, total) = (&self.table.target, self.mean_weight * self.table.rows() as f64);
            let mean_of = |of: &dyn Fn(f64) -> f64| -> f64 {
                target.iter().enumerate().map(|(row, &y)| self.table.weight(row) / total * of(y)).sum()
            };
            // Summing differences keeps a constant target exact.
            let mean = Some(target[0] + mean_of(&|y| y - target[0])).filter(|mean| mean.is_finite());
            let mean = mean.unwrap_or(target[0]);
            (mean, mean_of(&|y| ((y - mean) / self.size).powi(2)))
        })
    }

    /// The best constant.
    pub fn mean(&self) -> f64 {
        self.moments().0
    }

    /// The loss of the best constant.
    pub fn spread(&self) -> f64 {
        self.moments().1
    }

    /// Whether the table has rows that the search does not see.
    pub fn is_sampled(&self) -> bool {
        self.searched_rows.len() < self.table.rows()
    }

    /// Turns a loss on [`Weighting::Given`] scales into the target's units.
    pub fn root_mean_square(&self, loss: f64) -> f64 {
        loss.sqrt() * self.size
    }

    /// The simplifier for this table.
    pub fn algebra(&self, operators: OpSet) -> Algebra<'_> {
        Algebra { lowest: &self.table.lowest, operators }
    }
}

/// Every row of the table, a chunk at a time so that memory stays small.
impl Source for Data {
    fn each_chunk(&self, nodes: &[Node], visit: &mut dyn FnMut(&[Node], &Rows)) {
        let (nodes, used) = tree::renumber_inputs(nodes);
        for start in (0..self.table.rows()).step_by(CHUNK_ROWS) {
            let rows = start..self.table.rows().min(start + CHUNK_ROWS);
            let mut inputs = Columns::zeros(used.len(), rows.len());
            for (slot, &input) in used.iter().enumerate() {
                let (column, padding) = inputs.column_mut(slot).split_at_mut(rows.len());
                column.copy_from_slice(&self.table.columns[input][rows.clone()]);
                padding.fill(column[0]);
            }
            visit(&nodes, &self.rows_with(inputs, rows));
        }
    }
}
