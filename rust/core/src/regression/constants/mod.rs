//! Fits the numbers of a tree.

mod curvature;
mod marquardt;
mod unknowns;

pub use curvature::{Curvature, Sums};
pub use marquardt::{Effort, Landscape};
pub use unknowns::{Unknowns, named_constant};

use super::rows::{Rows, Source, Weighting};
use crate::formula::{Columns, Evaluator, Node};
use crate::simd::{Buffer, vectors};

/// Measures and fits trees by least squares, and counts the point evaluations that takes.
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

    /// The mean squared scaled error. Infinite if the tree is not finite on every row.
    pub fn loss(&mut self, nodes: &[Node], source: &dyn Source, weighting: Weighting) -> f64 {
        Squares(self, weighting).loss(nodes, source)
    }

    /// Moves the parameters to a nearby minimum of the loss.
    pub fn fit(
        &mut self,
        nodes: &mut [Node],
        source: &dyn Source,
        weighting: Weighting,
        effort: Effort,
    ) -> Curvature {
        Squares(self, weighting).descend(nodes, &[], source, effort)
    }

    /// The same for parameters that may start far from it, at twice the cost for each step.
    pub fn fit_from_afar(&mut self, nodes: &mut [Node], rows: &Rows, effort: Effort) {
        let linear = Unknowns::apart(nodes).linear(nodes);
        Squares(self, Weighting::Given).descend(nodes, &linear, rows, effort);
    }
}

struct Squares<'a>(&'a mut Fitter, Weighting);

impl Landscape for Squares<'_> {
    fn unknowns(nodes: &[Node]) -> Unknowns {
        Unknowns::apart(nodes)
    }

    fn measure(&mut self, nodes: &[Node], unknowns: &Unknowns, source: &dyn Source) -> Curvature {
        let (mut sums, mut squares) = (Sums::new(unknowns), [0.0]);
        source.each_chunk(nodes, &mut |nodes, rows| {
            let matrix = self.0.linearise(nodes, unknowns.count(), rows, self.1);
            vectors::dots(matrix, &matrix[..rows.inputs.stride()], &mut squares);
            sums.add(rows.count(), squares[0], matrix);
        });
        sums.finish()
    }

    fn rounding(&self) -> f64 {
        1e-33
    }
}
