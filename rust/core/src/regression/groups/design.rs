//! Which constant varies by which category, and so which unknowns each row holds.

use std::cmp::Reverse;
use std::ops::Range;

use super::Grouped;
use crate::regression::data::Rows;
use crate::regression::data::statistics::quantile;
use crate::regression::optimize::Factorisation;
use crate::{Error, Result};

/// The most unknowns besides those of the category that has most. They are solved for as one dense system.
const MAX_BORDER: usize = 400;
/// A larger cell is split, so that its slopes take little memory.
const MOST_CELL_ROWS: usize = 32_768;

/// Rows that share every constant.
#[derive(Clone)]
pub struct Cell {
    /// The table's rows.
    pub members: Vec<u32>,
    pub rows: Rows,
    /// The unknown in each slot.
    pub unknowns: Vec<usize>,
}

#[derive(Clone)]
pub struct Design {
    /// The category of each slot, unless its constant is shared.
    pub varying: Vec<Option<usize>>,
    /// The category whose levels are the blocks.
    pub primary: Option<usize>,
    /// The slots that vary by it.
    pub local: usize,
    pub border: usize,
    blocks: usize,
    /// For each slot, its unknowns, and the distance between those of two levels.
    spans: Vec<(Range<usize>, usize)>,
    pub cells: Vec<Cell>,
}

impl Design {
    pub fn new(grouped: &Grouped, varying: Vec<Option<usize>>) -> Result<Self> {
        let slots_of = |category: usize| varying.iter().filter(|&&own| own == Some(category)).count();
        let used: Vec<usize> = (0..grouped.levels.len()).filter(|&category| slots_of(category) > 0).collect();
        let primary = used.iter().copied().min_by_key(|&own| Reverse(grouped.levels[own] * slots_of(own)));
        let (blocks, local) = primary.map_or((0, 0), |own| (grouped.levels[own], slots_of(own)));
        let (mut spans, mut next_local, mut border) = (Vec::new(), 0, 0);
        for &category in &varying {
            if category.is_some() && category == primary {
                spans.push((next_local..blocks * local, local));
                next_local += 1;
            } else {
                let (start, count) = (blocks * local + border, category.map_or(1, |own| grouped.levels[own]));
                spans.push((start..start + count, 1));
                border += count;
            }
        }
        if border > MAX_BORDER {
            return Err(Error::Option(format!(
                "besides those of its largest category, a form may have {MAX_BORDER} values to fit, not {border}"
            )));
        }
        let levels = |row: u32| used.iter().map(move |&category| grouped.categories[category][row as usize]);
        let mut order = grouped.task.data.searched_rows.clone();
        order.sort_by(|&a, &b| levels(a).cmp(levels(b)));
        let cell = |members: &[u32]| {
            let level = |own: usize| grouped.categories[own][members[0] as usize] as usize;
            let unknown = |(own, (span, step)): (&Option<usize>, &(Range<usize>, usize))| {
                span.start + step * own.map_or(0, level)
            };
            let unknowns = varying.iter().zip(&spans).map(unknown).collect();
            Cell { members: members.to_vec(), rows: grouped.task.data.gather(members), unknowns }
        };
        let runs = order.chunk_by(|&a, &b| levels(a).eq(levels(b)));
        let cells = runs.flat_map(|run| run.chunks(MOST_CELL_ROWS)).map(cell).collect();
        Ok(Self { varying, primary, local, border, blocks, spans, cells })
    }

    pub fn count(&self) -> usize {
        self.blocks * self.local + self.border
    }

    /// A slot's unknown at each of its levels.
    pub fn unknowns_of(&self, slot: usize) -> impl ExactSizeIterator<Item = usize> + Clone + use<> {
        let (span, step) = self.spans[slot].clone();
        span.step_by(step)
    }

    /// The median of a slot's values over its levels.
    pub fn typical(&self, slot: usize, values: &[f64]) -> f64 {
        let own: Vec<f64> = self.unknowns_of(slot).map(|unknown| values[unknown]).collect();
        let mirrored: Vec<f64> = own.iter().map(|value| -value).collect();
        // Of an even count, `quantile` gives one of the middle two.
        quantile(&own, 0.5) / 2.0 - quantile(&mirrored, 0.5) / 2.0
    }

    /// The unknowns' values, from each slot's at each of its levels.
    pub fn values(&self, mut value: impl FnMut(usize, usize) -> f64) -> Vec<f64> {
        let mut values = vec![0.0; self.count()];
        for slot in 0..self.varying.len() {
            self.unknowns_of(slot)
                .enumerate()
                .for_each(|(level, unknown)| values[unknown] = value(slot, level));
        }
        values
    }

    /// Whether each cell is a block, and so can be fitted alone once the shared constants are held.
    pub fn has_separate_cells(&self) -> bool {
        self.cells.len() == self.blocks
            && self.varying.iter().all(|&own| own.is_none() || own == self.primary)
    }

    pub fn factorisation(&self) -> Factorisation {
        Factorisation::new(self.blocks, self.local, self.border)
    }
}
