//! The table, its rows and its precision.

mod centred;
pub mod isolated;
mod neighbours;
mod precision;
mod rows;
pub mod statistics;
mod table;

use std::sync::OnceLock;

use rand::SeedableRng;

pub use self::centred::Centred;
pub use self::precision::Precision;
pub use self::rows::{Rows, Source};
pub use self::table::{LossFunction, MAX_COLUMNS, Table};
use crate::evolution::{Rng, draw_samples};
use crate::formula::{Columns, Node, tree};
use crate::simd::Buffer;

/// The search sees at most this many rows of a table. Only the front is fitted and measured on the rest.
const SEARCHED_ROWS: usize = 32_768;
const SEARCHED_CELLS: usize = 4_000_000;
/// Candidates are simplified and snapped on at most this many rows.
const QUICK_ROWS: usize = 2_048;
const CHUNK_ROWS: usize = 2_048;

/// The table, what is known of it, and the rows that the search sees.
#[derive(Debug)]
pub struct Data {
    pub table: Table,
    pub precision: Precision,
    /// The root mean square of the target about its offset, or one if that is zero.
    pub size: f64,
    /// The mean of the weights, which the rows' scales are relative to.
    pub mean_weight: f64,
    /// The table's row behind each searched row.
    pub searched_rows: Vec<u32>,
    /// The rows that are kept from the search for an isolated value, in rising order.
    pub isolated_rows: Vec<u32>,
    searched: OnceLock<Rows>,
    quick: OnceLock<Rows>,
    orders: OnceLock<Vec<Vec<u32>>>,
}

impl Data {
    /// Studies a table. The seed chooses the searched rows of a large one.
    pub fn new(table: Table, isolated_rows: Vec<u32>, seed: u64) -> Self {
        let (rows, most) =
            (table.rows(), (SEARCHED_CELLS / table.columns.len()).clamp(QUICK_ROWS, SEARCHED_ROWS));
        let mut searched_rows = sorted_samples(rows, most, seed);
        searched_rows.retain(|row| isolated_rows.binary_search(row).is_err());
        let target: Vec<f64> = searched_rows.iter().map(|&row| table.target[row as usize]).collect();
        let precision = Precision::of(&target);
        let mean_weight =
            table.weights.as_ref().map_or(1.0, |weights| weights.iter().map(|w| w / rows as f64).sum());
        let sizes = target.iter().map(|y| (y - precision.offset).abs());
        let largest = sizes.clone().fold(f64::MIN_POSITIVE, f64::max);
        let weighted = sizes.zip(&searched_rows).map(|(y, &row)| (y / largest, table.weight(row as usize)));
        let squares: f64 = weighted.map(|(y, weight)| weight / mean_weight * y * y).sum();
        let size = Some(largest * (squares / target.len() as f64).sqrt()).filter(|size| size.is_normal());
        let (searched, quick, orders) = Default::default();
        let size = size.unwrap_or(1.0);
        Self { table, precision, size, mean_weight, searched_rows, isolated_rows, searched, quick, orders }
    }

    /// The same table without some rows, which are in rising order. Errors keep their scale.
    pub fn without(&self, rows: &[u32]) -> Option<Self> {
        let rest = Self::new(self.table.part(&self.table.rows_without(rows)).ok()?, Vec::new(), 0);
        Some(Self { size: self.size, precision: self.precision, ..rest })
    }

    fn rows_with(
        &self,
        mut inputs: Columns<f64>,
        rows: impl ExactSizeIterator<Item = usize> + Clone,
    ) -> Rows {
        let (size, weights) = (self.size, self.table.weights.as_ref());
        let scale =
            |row: usize| weights.map_or(1.0, |all| (all[row] / self.mean_weight).sqrt()) * (1.0 / size);
        inputs.definitions.clone_from(&self.table.definitions);
        let target = Buffer::padded_from(rows.clone().map(|row| self.table.target[row])).into();
        Rows { inputs: inputs.into(), target, scales: Buffer::padded_from(rows.map(scale)).into(), size }
    }

    /// Copies some of the searched rows.
    pub fn gather(&self, samples: &[u32]) -> Rows {
        let rows: Vec<u32> = samples.iter().map(|&sample| self.searched_rows[sample as usize]).collect();
        self.rows_with(Columns::gather(&self.table.columns, &rows), rows.iter().map(|&row| row as usize))
    }

    /// So many of the searched rows, or all if there are no more, and always the same ones.
    pub fn some_samples(&self, count: usize) -> Vec<u32> {
        sorted_samples(self.searched_rows.len(), count, 0)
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
        let are_all = self.searched_rows.len() <= QUICK_ROWS;
        if are_all { self.searched() } else { self.quick.get_or_init(|| self.gather(&self.quick_samples())) }
    }

    /// Rows whose errors are relative to the target, which lets small values speak when there is no noise.
    pub fn relative(&self, rows: &Rows) -> Rows {
        let relative =
            |(&y, &scale): (&f64, &f64)| if scale > 0.0 { 1.0 / self.precision.magnitude(y) } else { 0.0 };
        let scales = Buffer::padded_from(rows.target.iter().zip(rows.scales.iter()).map(relative));
        Rows { scales: scales.into(), ..rows.clone() }
    }

    /// Orders of the searched rows in which neighbours are alike. The last is by their inputs.
    pub fn orders(&self) -> &[Vec<u32>] {
        self.orders.get_or_init(|| neighbours::orders(self.searched(), self.table.first_centred()))
    }

    /// Whether the table has rows that the search does not see.
    pub fn is_sampled(&self) -> bool {
        self.searched_rows.len() < self.table.rows()
    }

    /// Whether many passes over the whole table take next to no time.
    pub fn is_small(&self) -> bool {
        self.table.rows() <= QUICK_ROWS
    }
}

fn sorted_samples(rows: usize, count: usize, seed: u64) -> Vec<u32> {
    if count >= rows {
        return (0..rows as u32).collect();
    }
    let mut samples = draw_samples(rows, count, &mut Rng::seed_from_u64(seed));
    samples.sort_unstable();
    samples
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

    fn sample(&self) -> &Rows {
        self.searched()
    }
}

/// Rows whose scales are changed as they are visited, by a function of each chunk and its first row's position.
pub struct Rescaled<'a, F>(pub &'a dyn Source, pub F);

impl<F: Fn(&Rows, usize) -> Rows> Source for Rescaled<'_, F> {
    fn each_chunk(&self, nodes: &[Node], visit: &mut dyn FnMut(&[Node], &Rows)) {
        let mut start = 0;
        self.0.each_chunk(nodes, &mut |nodes, rows| {
            visit(nodes, &self.1(rows, start));
            start += rows.count();
        });
    }

    fn sample(&self) -> &Rows {
        self.0.sample()
    }
}
