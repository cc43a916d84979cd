//! Fits all parameters of a tree together, by Levenberg-Marquardt on normal equations summed over chunks of rows.

use nalgebra::{DMatrix, DVector};

use super::rows::{Rows, Source, Weighting};
use crate::formula::{Columns, Evaluator, Node, tree};
use crate::simd::{Buffer, vectors};

/// Keeps the normal equations solvable where parameters are redundant.
const RIDGE: f64 = 1e-14;

/// A tree's loss, and how it changes with the parameters.
#[derive(Debug, Clone)]
pub struct Curvature {
    /// The mean squared scaled error. Infinite if the tree is not finite on every row.
    pub loss: f64,
    /// The rows that were summed.
    pub rows: usize,
    gram: DMatrix<f64>,
    gradient: DVector<f64>,
}

impl Curvature {
    /// The inverse of the damped normal matrix. Its rows are equilibrated first, as parameters come in any size.
    fn inverse(&self, damping: f64) -> Option<DMatrix<f64>> {
        let scale =
            self.gram.diagonal().map(|square| if square.is_normal() { square.sqrt().recip() } else { 0.0 });
        let rescaled =
            |matrix: &DMatrix<f64>| matrix.map_with_location(|i, j, value| value * scale[i] * scale[j]);
        let mut unit = rescaled(&self.gram).map(|value| if value.is_finite() { value } else { 0.0 });
        unit.fill_diagonal(1.0 + damping + RIDGE * scale.len() as f64);
        Some(rescaled(&unit.cholesky()?.inverse()))
    }

    /// The sum of the squared scaled slopes in one parameter.
    pub fn steepness(&self, parameter: usize) -> f64 {
        self.gram[(parameter, parameter)]
    }

    /// The covariance of the parameters where each scaled error has a variance of one.
    pub fn covariance(&self) -> Option<DMatrix<f64>> {
        self.inverse(0.0)
    }
}

/// When a fit stops.
#[derive(Debug, Clone, Copy)]
pub struct Effort {
    /// The most passes over the rows after the first.
    pub passes: usize,
    /// The share of the loss that a step must promise to remove.
    pub tolerance: f64,
}

impl Effort {
    /// Enough to compare formulas.
    pub const SEARCH: Self = Self { passes: 12, tolerance: 1e-5 };
    /// For the constants that the user gets.
    pub const FINAL: Self = Self { passes: 60, tolerance: 1e-13 };
}

/// Measures and fits trees, and counts the point evaluations that takes.
#[derive(Debug, Default)]
pub struct Fitter {
    evaluator: Evaluator<f64>,
    /// The scaled errors, then the scaled slopes in each parameter.
    matrix: Buffer<f64>,
    /// Point evaluations so far.
    pub evaluations: u64,
}

impl Fitter {
    /// The tree's value on each padded row.
    pub fn values(&mut self, nodes: &[Node], rows: &Rows) -> &[f64] {
        self.values_on(nodes, &rows.inputs)
    }

    /// The tree's value on each padded row of any inputs.
    pub fn values_on(&mut self, nodes: &[Node], inputs: &Columns<f64>) -> &[f64] {
        self.evaluations += inputs.rows() as u64;
        self.matrix.set_len(inputs.stride());
        self.evaluator.values(nodes, inputs, &mut self.matrix);
        &self.matrix
    }

    /// A padded column of scaled errors, then one of scaled slopes for each of `parameters` (none, or all).
    pub fn linearise(
        &mut self,
        nodes: &[Node],
        parameters: usize,
        rows: &Rows,
        weighting: Weighting,
    ) -> &[f64] {
        self.evaluations += rows.count() as u64;
        let (stride, scales) = (rows.inputs.stride(), rows.scales(weighting));
        self.matrix.set_len((1 + parameters) * stride);
        let (errors, slopes) = self.matrix.split_at_mut(stride);
        self.evaluator.gradient(nodes, &rows.inputs, errors, slopes);
        // Unlike the slopes, a value that is not finite spoils the loss even on a row without weight.
        for (value, (target, scale)) in errors.iter_mut().zip(rows.target.iter().zip(scales)) {
            *value = (target - *value) * scale;
        }
        vectors::scale_rows(slopes, scales);
        &self.matrix
    }

    fn measure(
        &mut self,
        nodes: &[Node],
        count: usize,
        source: &dyn Source,
        weighting: Weighting,
    ) -> Curvature {
        let (mut sums, mut dots, mut total) = (DMatrix::zeros(count + 1, count + 1), vec![0.0; count + 1], 0);
        source.each_chunk(nodes, &mut |nodes, rows| {
            let matrix = self.linearise(nodes, count, rows, weighting);
            for (index, column) in matrix.chunks(rows.inputs.stride()).enumerate() {
                vectors::dots(matrix, column, &mut dots[..=index]);
                (0..=index).for_each(|other| sums[(index, other)] += dots[other]);
            }
            total += rows.count();
        });
        sums.fill_upper_triangle_with_lower_triangle();
        let loss: f64 = sums[(0, 0)] / total as f64;
        Curvature {
            loss: if loss.is_finite() { loss } else { f64::INFINITY },
            rows: total,
            gram: sums.view((1, 1), (count, count)).into(),
            gradient: DVector::from_fn(count, |index, _| {
                Some(sums[(index + 1, 0)]).filter(|sum| sum.is_finite()).unwrap_or(0.0)
            }),
        }
    }

    /// The mean squared scaled error. Infinite if the tree is not finite on every row.
    pub fn loss(&mut self, nodes: &[Node], source: &dyn Source, weighting: Weighting) -> f64 {
        self.measure(nodes, 0, source, weighting).loss
    }

    /// Moves the parameters to a nearby minimum of the loss.
    pub fn fit(
        &mut self,
        nodes: &mut [Node],
        source: &dyn Source,
        weighting: Weighting,
        effort: Effort,
    ) -> Curvature {
        let count = tree::parameter_count(nodes);
        let mut current = self.measure(nodes, count, source, weighting);
        let (mut damping, mut trial) = (0.0, nodes.to_vec());
        for _ in 0..effort.passes {
            let Some(step) = current.inverse(damping).map(|inverse| inverse * &current.gradient) else {
                break;
            };
            let promised = step.dot(&current.gradient) / current.rows as f64;
            // The second term is the rounding of the errors themselves.
            if !current.loss.is_finite() || promised <= effort.tolerance * current.loss + 1e-33 {
                break;
            }
            trial.copy_from_slice(nodes);
            tree::parameters_mut(&mut trial).zip(&step).for_each(|(value, step)| *value += step);
            let next = self.measure(&trial, count, source, weighting);
            if next.loss < current.loss && trial.iter().all(|node| node.value.is_finite()) {
                nodes.copy_from_slice(&trial);
                (current, damping) = (next, damping / 30.0);
            } else if current.loss < 1e-28 {
                break;
            } else {
                damping = (damping * 30.0).max(1e-7);
            }
        }
        current
    }
}
