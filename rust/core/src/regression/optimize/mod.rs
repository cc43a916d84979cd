//! The one optimizer of a tree's numbers: under any loss, with bounds, and with numbers that stand twice.

mod curvature;
mod factorisation;
mod limits;
mod marquardt;
pub mod starts;
mod unknowns;

use std::time::Instant;

pub use self::curvature::{Curvature, Sums};
pub use self::factorisation::{Factorisation, Order, norm};
pub use self::limits::{keep_within, on_limits};
pub use self::marquardt::Damping;
pub use self::unknowns::{Unknowns, named_constant};
use super::clock::has_passed;
use super::data::statistics::{DEVIATION_IN_MEDIANS, quantile};
use super::data::{Rows, Source};
use super::noise::{Loss, RowLoss, SQUARED, Smoothness};
use crate::formula::{Columns, Evaluator, Node};
use crate::simd::{Buffer, vectors};

/// Huber's usual threshold, 1.345 standard deviations, in median absolute errors of Gaussian noise.
pub const HUBER_MEDIANS: f64 = 1.345 * DEVIATION_IN_MEDIANS;
/// How many stages a fit may add while each cuts the usual error sharply.
const MORE_STAGES: i32 = 8;

/// A loss on some rows.
#[derive(Clone, Copy)]
pub struct Objective<'a> {
    pub loss: &'a Loss,
    pub rows: &'a dyn Source,
}

impl<'a> Objective<'a> {
    /// Least squares on these rows.
    pub fn squares(rows: &'a dyn Source) -> Self {
        Self { loss: SQUARED, rows }
    }
}

/// How hard a fit tries.
#[derive(Debug, Clone, Copy)]
pub struct Effort {
    /// The most passes over the rows after the first.
    pub passes: usize,
    /// The share of the loss that a step must promise to remove.
    pub tolerance: f64,
    /// Whether to solve for the linear unknowns after each step. That is variable projection, which costs a second
    /// pass, and follows curved valleys in far fewer steps.
    pub projects: bool,
    /// The first and the last stage for a loss with a kink. Each rounds the kink ten times less.
    pub stages: [i32; 2],
}

impl Effort {
    /// Enough to compare formulas.
    pub const SEARCH: Self = Self { passes: 12, tolerance: 1e-5, projects: false, stages: [0, 1] };
    /// The same for numbers that may start far from their optimum.
    pub const FROM_AFAR: Self = Self { passes: 25, projects: true, ..Self::SEARCH };
}

/// Measures and fits trees, and counts the point evaluations that takes.
#[derive(Debug, Default)]
pub struct Optimizer<'a> {
    /// The lowest and highest value of each of a template's constants.
    pub bounds: &'a [[f64; 2]],
    /// Pairs of a template's constants, of which the first must not pass the second.
    pub orders: &'a [[usize; 2]],
    /// Whether to factorise the slopes where normal equations lose their digits. That takes a slower second pass.
    pub is_careful: bool,
    /// Errors under this count as squares, where the loss has a kink or a threshold.
    pub width: f64,
    /// When to stop improving a fit.
    pub deadline: Option<Instant>,
    /// Point evaluations so far.
    pub evaluations: u64,
    evaluator: Evaluator<f64>,
    /// A column of errors, then one of slopes for each parameter.
    matrix: Buffer<f64>,
    roots: Buffer<f64>,
    row_losses: Vec<RowLoss>,
}

impl<'a> Optimizer<'a> {
    pub fn new(bounds: &'a [[f64; 2]]) -> Self {
        Self { bounds, ..Self::default() }
    }

    /// The tree's value on each row.
    pub fn values(&mut self, nodes: &[Node], inputs: &Columns<f64>) -> &[f64] {
        self.evaluations += inputs.rows() as u64;
        self.matrix.set_len(inputs.stride());
        self.evaluator.values(nodes, inputs, &mut self.matrix);
        &self.matrix[..inputs.rows()]
    }

    /// The tree's value on each row of a source.
    pub fn predictions(&mut self, nodes: &[Node], source: &dyn Source) -> Vec<f64> {
        let mut all = Vec::new();
        source.each_chunk(nodes, &mut |nodes, rows| all.extend_from_slice(self.values(nodes, &rows.inputs)));
        all
    }

    /// The summed loss, and the least-squares problem that stands for it near the tree: a padded column of errors,
    /// then one of slopes for each of `parameters`, which are none or all.
    pub fn linearise(
        &mut self,
        nodes: &[Node],
        parameters: usize,
        loss: &Loss,
        rows: &Rows,
    ) -> (f64, &[f64]) {
        self.evaluations += rows.count() as u64;
        let (stride, count, mut total) = (rows.inputs.stride(), rows.count(), [0.0]);
        self.matrix.set_len((1 + parameters) * stride);
        let (errors, slopes) = self.matrix.split_at_mut(stride);
        self.evaluator.gradient(nodes, &rows.inputs, errors, slopes);
        // Unlike the slopes, a value that is not finite spoils the loss even on a row without weight.
        if loss.is_squared() {
            for (value, (target, scale)) in errors.iter_mut().zip(rows.target.iter().zip(rows.scales.iter()))
            {
                *value = (target - *value) * scale;
            }
            vectors::scale_rows(slopes, &rows.scales);
            vectors::dots(errors, errors, &mut total);
            return (total[0], &self.matrix);
        }
        loss.on_rows(rows, &errors[..count], self.width, &mut self.row_losses);
        self.roots.set_len(stride);
        for ((root, error), row) in self.roots.iter_mut().zip(errors.iter_mut()).zip(&self.row_losses) {
            total[0] += row.value + 0.0 * *error;
            *root = row.hessian.sqrt();
            *error = if *root > 0.0 { -row.gradient / *root } else { 0.0 };
        }
        self.roots[count..].fill(0.0);
        errors[count..].fill(0.0);
        vectors::scale_rows(slopes, &self.roots);
        (total[0], &self.matrix)
    }

    /// The mean loss, and its curvature in `unknowns`, which are all of the tree's or none.
    pub fn measure(&mut self, nodes: &[Node], unknowns: &Unknowns, objective: Objective) -> Curvature {
        let mut sums = Sums::new(unknowns);
        objective.rows.each_chunk(nodes, &mut |nodes, rows| {
            let (total, matrix) = self.linearise(nodes, unknowns.slots.len(), objective.loss, rows);
            sums.add(rows.count(), total, matrix);
        });
        let mut curvature = sums.finish();
        // Only a factorisation takes steps that keep constants in order.
        let is_needed = || !self.orders.is_empty() || (self.is_careful && !curvature.is_accurate());
        if unknowns.count() > 0 && curvature.loss.is_finite() && is_needed() {
            let mut factorisation = Factorisation::new(0, 0, unknowns.count());
            objective.rows.each_chunk(nodes, &mut |nodes, rows| {
                let matrix = self.linearise(nodes, unknowns.slots.len(), objective.loss, rows).1;
                factorisation.add_matrix(matrix, rows.count(), &unknowns.slots);
            });
            (curvature.descent, curvature.factorisation) =
                (factorisation.descent().into(), Some(factorisation));
        }
        curvature
    }

    /// The mean loss. Infinite if the tree is not finite on every row.
    pub fn loss(&mut self, nodes: &[Node], objective: Objective) -> f64 {
        self.measure(nodes, &Unknowns::default(), objective).loss
    }

    /// The size of each row's error as the loss sees it, or NaN where the row has no weight.
    pub fn error_sizes(&mut self, nodes: &[Node], loss: &Loss, rows: &Rows) -> Vec<f64> {
        loss.error_sizes(rows, self.values(nodes, &rows.inputs))
    }

    /// The threshold of Huber's loss that suits a tree's errors.
    pub fn huber_threshold(&mut self, nodes: &[Node], loss: &Loss, rows: &Rows) -> f64 {
        HUBER_MEDIANS * quantile(&self.error_sizes(nodes, loss, rows), 0.5).max(1e-14 * rows.size)
    }

    /// Moves the numbers to a nearby minimum. A loss with a kink or a threshold gets a width that follows the errors.
    pub fn fit(&mut self, nodes: &mut [Node], objective: Objective, effort: Effort) -> Curvature {
        if matches!(objective.loss.smoothness, Smoothness::Quadratic | Smoothness::Smooth) {
            self.width = 0.0;
            return self.descend(nodes, objective, effort);
        }
        let ([first, last], sample) = (effort.stages, objective.rows.sample());
        let (mut before, mut fitted) = (0.0, None);
        for stage in first..=last + MORE_STAGES {
            let errors = self.error_sizes(nodes, objective.loss, sample);
            let usual = quantile(&errors, 0.5).max(1e-14 * sample.size);
            // Errors that keep collapsing are those of a law that is exact but for outliers.
            if stage > last && usual > 0.2 * before {
                break;
            }
            let is_huber = objective.loss.smoothness == Smoothness::Thresholded;
            self.width = usual * if is_huber { HUBER_MEDIANS } else { 0.3 * 0.1_f64.powi(stage.min(last)) };
            // Gains are weighed against the usual rows' share of the loss, not the outliers'.
            let total: f64 = errors.iter().filter(|error| !error.is_nan()).sum();
            let tolerance = effort.tolerance * (usual * errors.len() as f64 / total).min(1.0);
            (before, fitted) = (usual, Some(self.descend(nodes, objective, Effort { tolerance, ..effort })));
        }
        fitted.expect("there is a first stage")
    }

    /// The lowest and highest value that a parameter may have.
    pub fn range(&self, node: &Node) -> [f64; 2] {
        named_constant(node).and_then(|index| self.bounds.get(index).copied()).unwrap_or([f64::MIN, f64::MAX])
    }

    /// The pairs of a tree's unknowns that must stay in order.
    fn ordered(&self, nodes: &[Node], unknowns: &Unknowns) -> Vec<[usize; 2]> {
        let slot =
            |constant| unknowns.positions.iter().position(|&at| named_constant(&nodes[at]) == Some(constant));
        self.orders.iter().filter_map(|&[lower, upper]| Some([slot(lower)?, slot(upper)?])).collect()
    }

    /// Gives each unknown the value `wanted(unknown, its value)`, or the nearest that the bounds allow.
    fn set_within(&self, nodes: &mut [Node], unknowns: &Unknowns, wanted: impl Fn(usize, f64) -> f64) {
        let first = |slot: usize| &nodes[unknowns.positions[slot]];
        let mut values: Vec<f64> =
            (0..unknowns.count()).map(|slot| wanted(slot, first(slot).value)).collect();
        keep_within(&mut values, |slot| self.range(first(slot)), &self.ordered(nodes, unknowns));
        unknowns.set(nodes, |slot, _| values[slot]);
    }

    /// Whether each of a tree's unknowns sits on a bound.
    pub fn on_bounds(&self, nodes: &[Node]) -> Vec<bool> {
        let unknowns = Unknowns::of(nodes);
        let values: Vec<f64> = unknowns.positions.iter().map(|&position| nodes[position].value).collect();
        on_limits(
            &values,
            |slot| self.range(&nodes[unknowns.positions[slot]]),
            &self.ordered(nodes, &unknowns),
        )
    }

    pub fn is_late(&self) -> bool {
        has_passed(self.deadline)
    }
}
