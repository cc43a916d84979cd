//! The slopes of a formula in some of its inputs, from which the variance of its predictions follows.

use crate::formula::{Columns, Evaluator, Formula, Node, Op};
use crate::simd::Buffer;

const BLOCK_ROWS: usize = 512;

/// Writes the slopes of `form` in its `wanted` inputs, row by row. Each of `columns` holds a value for each row, or
/// one for all.
pub fn formula_slopes(form: &Formula, columns: &[&[f64]], wanted: &[usize], out: &mut [f64]) {
    let (mut nodes, mut slots) = (Vec::new(), Vec::new());
    for &node in form.nodes() {
        nodes.push(if node.is_number() { Node::constant(node.value) } else { node });
        // The evaluator gives slopes in parameters, so one of zero is added to the input.
        if let Some(slot) =
            wanted.iter().position(|&input| node.op == Op::Input && input == node.input as usize)
        {
            nodes.extend([Node::parameter(0.0), Op::Add.into()]);
            slots.push(slot);
        }
    }
    let (count, mut evaluator) = (wanted.len().max(1), Evaluator::<f64>::default());
    for (block, out) in out.chunks_mut(BLOCK_ROWS * count).enumerate() {
        let rows = out.len() / count;
        let mut inputs = Columns::zeros(columns.len(), rows);
        for (index, column) in columns.iter().enumerate() {
            match column {
                [value] => inputs.column_mut(index).fill(*value),
                _ => inputs.column_mut(index)[..rows].copy_from_slice(&column[block * BLOCK_ROWS..][..rows]),
            }
        }
        let (mut values, mut slopes) =
            (Buffer::zeros(inputs.stride()), Buffer::zeros(slots.len() * inputs.stride()));
        evaluator.gradient(&nodes, &inputs, &mut values, &mut slopes);
        for (column, &slot) in slopes.chunks(inputs.stride()).zip(&slots) {
            // A finite value with no finite slope, as of `1/(1 + k/x)` at zero, stays put however the constants move.
            for row in (0..rows).filter(|&row| column[row].is_finite() || !values[row].is_finite()) {
                out[row * count + slot] += column[row];
            }
        }
    }
}
