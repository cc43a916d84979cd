//! The variance of a formula's predictions, from that of its constants.

use nalgebra::DMatrix;

use crate::formula::{Columns, Evaluator, Formula, Node, Op};
use crate::simd::Buffer;

const BLOCK_ROWS: usize = 512;

/// Writes `gᵀ C g` for each row of `columns`, where `g` holds the slopes in the fitted constants and `C` is their
/// `covariance`, row by row. The inputs of `form` are the columns and then the `constants`, the fitted ones first.
pub fn formula_variance(
    form: &Formula,
    columns: &[&[f64]],
    constants: &[f64],
    covariance: &[f64],
    out: &mut [f64],
) {
    let (count, mut slots) = (covariance.len().isqrt(), Vec::new());
    let mut bound = |node: &Node| match (node.input as usize).checked_sub(columns.len()) {
        Some(slot) if node.op == Op::Input && slot < count => {
            (slots.push(slot), Node::parameter(constants[slot])).1
        }
        Some(slot) if node.op == Op::Input => Node::constant(constants[slot]),
        _ if node.is_number() => Node::constant(node.value),
        _ => *node,
    };
    let nodes: Vec<Node> = form.nodes().iter().map(&mut bound).collect();
    let (covariance, mut evaluator) =
        (DMatrix::from_row_slice(count, count, covariance), Evaluator::<f64>::default());
    for (block, out) in out.chunks_mut(BLOCK_ROWS).enumerate() {
        let rows: Vec<u32> = (0..out.len()).map(|row| (block * BLOCK_ROWS + row) as u32).collect();
        let inputs = Columns::gather(columns, &rows);
        let (mut values, mut slopes) =
            (Buffer::zeros(inputs.stride()), Buffer::zeros(slots.len() * inputs.stride()));
        evaluator.gradient(&nodes, &inputs, &mut values, &mut slopes);
        let mut gradients = DMatrix::zeros(out.len(), count);
        for (column, &slot) in slopes.chunks(inputs.stride()).zip(&slots) {
            // A finite value with no finite slope, as of `1/(1 + k/x)` at zero, stays put however the constants move.
            let slope = |(slope, value): (&f64, &f64)| {
                if slope.is_finite() || !value.is_finite() { *slope } else { 0.0 }
            };
            gradients
                .column_mut(slot)
                .iter_mut()
                .zip(column.iter().zip(values.iter()).map(slope))
                .for_each(|(sum, slope)| *sum += slope);
        }
        let variances = (&gradients * &covariance).component_mul(&gradients).column_sum();
        out.iter_mut()
            .zip(&variances)
            .for_each(|(slot, &variance)| *slot = if variance < 0.0 { 0.0 } else { variance });
    }
}
