//! Fits a tree's numbers under any loss, where some of them stand in several places or have bounds.

use std::ops::Range;
use std::time::Instant;

use super::loss::{Loss, Pull, Shape};
use crate::formula::{Evaluator, Node};
use crate::regression::clock::has_passed;
use crate::regression::constants::{Curvature, Effort, Landscape, Sums, Unknowns, named_constant};
use crate::regression::rows::{Data, Rows, Source, Weighting};
use crate::regression::statistics::{DEVIATION_IN_MEDIANS, quantile};
use crate::simd::{Buffer, vectors};

/// Huber's usual threshold, 1.345 standard deviations, in median absolute errors of Gaussian noise.
const HUBER_MEDIANS: f64 = 1.345 * DEVIATION_IN_MEDIANS;

/// How many stages a fit may add while each cuts the usual error sharply.
const MORE_STAGES: i32 = 8;

/// Measures and fits trees on one table.
#[derive(Debug)]
pub struct Descent<'a> {
    loss: &'a Loss,
    size: f64,
    /// Whether a row's root weight scales its error inside the loss, as an error bar does, and not the loss.
    scales_errors: bool,
    bounds: &'a [[f64; 2]],
    /// What [`Loss::pulls`] takes as its width.
    pub width: f64,
    /// When to stop improving a fit.
    pub deadline: Option<Instant>,
    /// Point evaluations so far.
    pub evaluations: u64,
    evaluator: Evaluator<f64>,
    matrix: Buffer<f64>,
    roots: Buffer<f64>,
    pulls: Vec<Pull>,
}

impl<'a> Descent<'a> {
    /// `bounds` are those of a template's constants.
    pub fn new(loss: &'a Loss, data: &Data, known_errors: bool, bounds: &'a [[f64; 2]]) -> Self {
        Self {
            loss,
            size: data.size,
            scales_errors: known_errors && loss.is_robust(),
            bounds,
            width: 0.0,
            deadline: None,
            evaluations: 0,
            evaluator: Evaluator::default(),
            matrix: Buffer::default(),
            roots: Buffer::default(),
            pulls: Vec::new(),
        }
    }

    /// The tree's value on each row.
    pub fn values(&mut self, nodes: &[Node], rows: &Rows) -> &[f64] {
        self.evaluations += rows.count() as u64;
        self.matrix.set_len(rows.inputs.stride());
        self.evaluator.values(nodes, &rows.inputs, &mut self.matrix);
        &self.matrix[..rows.count()]
    }

    /// Each row's pull on these predictions, with its weight in it.
    pub fn pulls(&mut self, predictions: &[f64], rows: &Rows) -> &[Pull] {
        let (targets, scales) = (&rows.target[..rows.count()], rows.scales(Weighting::Given));
        if self.scales_errors {
            let scaled = |values: &[f64]| -> Vec<f64> {
                values.iter().zip(scales).map(|(value, scale)| value * scale * self.size).collect()
            };
            self.loss.pulls(&scaled(targets), &scaled(predictions), self.width, &mut self.pulls);
        } else {
            self.loss.pulls(targets, predictions, self.width, &mut self.pulls);
        }
        for (pull, scale) in self.pulls.iter_mut().zip(scales) {
            let (root, weight) = (scale * self.size, (scale * self.size).powi(2));
            let (of_value, of_force) = if self.scales_errors { (1.0, root) } else { (weight, weight) };
            *pull = Pull {
                value: if weight > 0.0 { pull.value * of_value } else { 0.0 },
                force: pull.force * of_force,
                stiffness: pull.stiffness * weight,
            };
        }
        &self.pulls
    }

    /// The size of each row's error as the loss sees it, or NaN where the row has no weight.
    pub fn errors(&mut self, nodes: &[Node], rows: &Rows) -> Vec<f64> {
        let (size, scales_errors) = (self.size, self.scales_errors);
        let pairs = rows.target.iter().zip(rows.scales(Weighting::Given));
        let error = |(value, (y, &scale)): (&f64, (&f64, &f64))| match scale > 0.0 {
            true => (y - value).abs().min(f64::MAX) * if scales_errors { scale * size } else { 1.0 },
            false => f64::NAN,
        };
        self.values(nodes, rows).iter().zip(pairs).map(error).collect()
    }

    /// The threshold of Huber's loss that suits a tree's errors.
    pub fn huber_threshold(&mut self, nodes: &[Node], rows: &Rows) -> f64 {
        HUBER_MEDIANS * quantile(&self.errors(nodes, rows), 0.5).max(1e-14 * self.size)
    }

    /// As [`Landscape::measure`], with the weighted mean squared error.
    pub fn survey(&mut self, nodes: &[Node], unknowns: &Unknowns, source: &dyn Source) -> (Curvature, f64) {
        let (mut sums, mut all_squares) = (Sums::new(unknowns), 0.0);
        let (mut matrix, mut roots) = (std::mem::take(&mut self.matrix), std::mem::take(&mut self.roots));
        source.each_chunk(nodes, &mut |nodes, rows| {
            let (stride, used, size) = (rows.inputs.stride(), rows.count(), self.size);
            matrix.set_len((1 + unknowns.slots.len()) * stride);
            let (values, slopes) = matrix.split_at_mut(stride);
            self.evaluator.gradient(nodes, &rows.inputs, values, slopes);
            let scaled = values[..used].iter().zip(rows.target.iter().zip(rows.scales(Weighting::Given)));
            let squares: f64 = scaled.map(|(value, (y, scale))| ((y - value) * scale * size).powi(2)).sum();
            let pulls = self.pulls(&values[..used], rows);
            // A loss that stays finite must not hide a value that does not.
            let loss = if squares.is_finite() { pulls.iter().map(|pull| pull.value).sum() } else { squares };
            if !slopes.is_empty() {
                roots.set_len(stride);
                for ((root, error), pull) in roots.iter_mut().zip(values.iter_mut()).zip(pulls) {
                    *root = pull.stiffness.sqrt();
                    *error = if *root > 0.0 { pull.force / *root } else { 0.0 };
                }
                roots[used..].fill(0.0);
                values[used..].fill(0.0);
                vectors::scale_rows(slopes, &roots);
            }
            sums.add(used, loss, &matrix);
            all_squares += squares;
        });
        (self.matrix, self.roots) = (matrix, roots);
        let curvature = sums.finish();
        let rows = curvature.rows;
        self.evaluations += rows as u64;
        (curvature, all_squares / rows as f64)
    }

    /// Fits a tree, with a width that follows its errors on `sample`. A kink is rounded less at each of `stages`.
    pub fn settle(
        &mut self,
        nodes: &mut [Node],
        linear: &[bool],
        source: &dyn Source,
        sample: &Rows,
        stages: Range<i32>,
        effort: Effort,
    ) {
        if matches!(self.loss.shape, Shape::Quadratic | Shape::Smooth) {
            self.width = 0.0;
            self.descend(nodes, linear, source, effort);
            return;
        }
        let mut before = 0.0;
        for stage in stages.start..stages.end + MORE_STAGES {
            let errors = self.errors(nodes, sample);
            let usual = quantile(&errors, 0.5).max(1e-14 * self.size);
            // Errors that keep collapsing are those of a law that is exact but for outliers.
            if stage >= stages.end && usual > 0.2 * before {
                break;
            }
            let is_huber = self.loss.shape == Shape::Thresholded;
            self.width =
                usual * if is_huber { HUBER_MEDIANS } else { 0.3 * 0.1_f64.powi(stage.min(stages.end - 1)) };
            // Gains are weighed against the usual rows' share of the loss, not the outliers'.
            let total: f64 = errors.iter().filter(|error| !error.is_nan()).sum();
            let tolerance = effort.tolerance * (usual * errors.len() as f64 / total).min(1.0);
            self.descend(nodes, linear, source, Effort { tolerance, ..effort });
            before = usual;
        }
    }
}

impl Landscape for Descent<'_> {
    fn unknowns(nodes: &[Node]) -> Unknowns {
        Unknowns::of(nodes)
    }

    fn measure(&mut self, nodes: &[Node], unknowns: &Unknowns, source: &dyn Source) -> Curvature {
        self.survey(nodes, unknowns, source).0
    }

    fn range(&self, node: &Node) -> [f64; 2] {
        named_constant(node).and_then(|index| self.bounds.get(index).copied()).unwrap_or([f64::MIN, f64::MAX])
    }

    fn is_quadratic(&self) -> bool {
        self.loss.shape == Shape::Quadratic
    }

    fn is_late(&self) -> bool {
        has_passed(self.deadline)
    }
}
