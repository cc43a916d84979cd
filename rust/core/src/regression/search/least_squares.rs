//! Least squares that grows a column at a time, so that one more column can be tried for a few dot products.
//!
//! It keeps the triangle `W` that makes the columns `X*W` orthonormal. Weights are solved against an explicit
//! residual, so each [`LeastSquares::settle`] also repairs the rounding of the one before.

use crate::simd::{Buffer, vectors};

/// The most columns.
pub const MAX_COLUMNS: usize = 48;
/// A column with less than this share of its square outside the others adds nothing.
const INDEPENDENCE: f64 = 1e-13;

type Vector = [f64; MAX_COLUMNS];

/// What one more column would do.
#[derive(Debug, Clone, Copy)]
pub struct Trial {
    /// The sum of squares of the part of it that is new. Zero if there is none.
    pub novelty: f64,
    /// Its weight.
    pub weight: f64,
}

impl Trial {
    /// By how much it lowers the sum of squared errors.
    pub fn gain(&self) -> f64 {
        self.weight * self.weight * self.novelty
    }
}

/// A linear fit.
#[derive(Debug)]
pub struct LeastSquares {
    rows: usize,
    count: usize,
    /// The residual as of the last settling, then the columns.
    matrix: Buffer<f64>,
    /// Row `j` holds the mix of columns `0..=j` that is the `j`-th orthonormal vector.
    triangle: Vec<Vector>,
    /// The residual's component along each orthonormal vector.
    components: Vector,
    /// The weights as of the last settling.
    pub weights: Vector,
    /// The mix of columns nearest to the last one tried.
    pub overlap: Vector,
    /// The sum of squared errors with all columns.
    pub error: f64,
}

impl Default for LeastSquares {
    fn default() -> Self {
        let zeros = [0.0; MAX_COLUMNS];
        let (matrix, triangle) = (Buffer::default(), Vec::new());
        Self {
            rows: 0,
            count: 0,
            matrix,
            triangle,
            components: zeros,
            weights: zeros,
            overlap: zeros,
            error: 0.0,
        }
    }
}

impl LeastSquares {
    /// Starts again with no columns.
    pub fn begin(&mut self, target: &[f64]) {
        (self.rows, self.count) = (target.len(), 0);
        self.matrix.set_len(self.rows);
        self.matrix.copy_from_slice(target);
    }

    /// Goes back to the first `count` columns, unsettled, as they were when `components` was taken.
    pub fn rewind(&mut self, target: &[f64], count: usize, components: &[f64]) {
        self.count = count;
        self.matrix[..self.rows].copy_from_slice(target);
        self.components[..count].copy_from_slice(&components[..count]);
        self.weights[..count].fill(0.0);
    }

    /// The number of columns.
    pub fn count(&self) -> usize {
        self.count
    }

    /// What [`Self::rewind`] needs.
    pub fn components(&self) -> Vector {
        self.components
    }

    /// The target, or after [`Self::settle`] what the columns leave of it.
    pub fn residual(&self) -> &[f64] {
        &self.matrix[..self.rows]
    }

    /// A column that was added.
    pub fn column(&self, index: usize) -> &[f64] {
        &self.matrix[(1 + index) * self.rows..][..self.rows]
    }

    /// The place to write the next column.
    pub fn next_column(&mut self) -> &mut [f64] {
        self.matrix.set_len((2 + self.count) * self.rows);
        &mut self.matrix[(1 + self.count) * self.rows..]
    }

    /// What the next column would do, or `None` if it is not finite.
    pub fn try_next(&mut self) -> Option<Trial> {
        let count = self.count;
        let mut dots = [0.0; MAX_COLUMNS + 2];
        vectors::dots(&self.matrix, self.column(count), &mut dots[..count + 2]);
        let (mut along_residual, square) = (dots[0], dots[count + 1]);
        if !square.is_finite() {
            return None;
        }
        let (mut novelty, overlap) = (square, &mut self.overlap[..count]);
        overlap.fill(0.0);
        for (index, (mix, component)) in self.triangle[..count].iter().zip(&self.components).enumerate() {
            let mix = &mix[..=index];
            let along: f64 = mix.iter().zip(&dots[1..]).map(|(share, dot)| share * dot).sum();
            novelty -= along * along;
            along_residual -= along * component;
            overlap.iter_mut().zip(mix).for_each(|(sum, share)| *sum += along * share);
        }
        let is_new = novelty > INDEPENDENCE * square && novelty > 1e-290;
        Some(if is_new {
            Trial { novelty, weight: along_residual / novelty }
        } else {
            Trial { novelty: 0.0, weight: 0.0 }
        })
    }

    /// Adds the next column. One that brings nothing new gets a weight of zero.
    pub fn add_next(&mut self) -> Option<Trial> {
        let (trial, count) = (self.try_next()?, self.count);
        if self.triangle.len() == count {
            self.triangle.push([0.0; MAX_COLUMNS]);
        }
        let length = trial.novelty.sqrt();
        let scale = if length > 0.0 { 1.0 / length } else { 0.0 };
        let mix = &mut self.triangle[count];
        mix.iter_mut().zip(&self.overlap[..count]).for_each(|(share, overlap)| *share = -overlap * scale);
        mix[count] = scale;
        (self.components[count], self.weights[count]) = (trial.weight * length, 0.0);
        self.error -= trial.gain();
        self.count += 1;
        Some(trial)
    }

    /// The change in the weights since the last settling.
    pub fn change(&self) -> Vector {
        let mut change = [0.0; MAX_COLUMNS];
        for (index, (mix, component)) in self.triangle[..self.count].iter().zip(&self.components).enumerate()
        {
            change.iter_mut().zip(&mix[..=index]).for_each(|(sum, share)| *sum += component * share);
        }
        change
    }

    /// Solves for the weights, and works out the residual and the error from the rows.
    pub fn settle(&mut self) {
        let (change, count) = (self.change(), self.count);
        let (residual, columns) = self.matrix.split_at_mut(self.rows);
        self.error = vectors::subtract_columns(residual, columns, &change[..count]);
        self.weights.iter_mut().zip(&change[..count]).for_each(|(weight, change)| *weight += change);
        self.components[..count].fill(0.0);
    }

    /// The variance of a column's weight among the first `count` columns. Dropping it adds `weight²/variance` of error.
    pub fn variance(&self, column: usize, count: usize) -> f64 {
        self.triangle[column..count].iter().map(|mix| mix[column] * mix[column]).sum()
    }
}
