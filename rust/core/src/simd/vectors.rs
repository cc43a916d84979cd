//! Dot products and the like, on columns that are padded to whole vectors.

use fearless_simd::{dispatch, prelude::*};

use super::level;

/// Writes the dot product of `column` with each of the first `out.len()` columns of `matrix`.
#[inline]
pub fn dots(matrix: &[f64], column: &[f64], out: &mut [f64]) {
    dispatch!(level(), simd => dots_with(simd, matrix, column, out));
}

/// Four columns at a time, with two sums each, keeps the multipliers busy.
#[inline(always)]
fn dots_with<S: Simd>(simd: S, matrix: &[f64], column: &[f64], out: &mut [f64]) {
    let (rows, lanes, last) = (column.len(), S::f64s::LEN, out.len().saturating_sub(1));
    for (group, out) in out.chunks_mut(4).enumerate() {
        let other =
            |offset: usize| matrix[(4 * group + offset).min(last) * rows..][..rows].chunks_exact(2 * lanes);
        let others = other(0).zip(other(1)).zip(other(2).zip(other(3)));
        let mut sums = [[S::f64s::splat(simd, 0.0); 2]; 4];
        for (own, ((a, b), (c, d))) in column.chunks_exact(2 * lanes).zip(others) {
            for half in 0..2 {
                let own = S::f64s::from_slice(simd, &own[half * lanes..][..lanes]);
                for (sum, other) in sums.iter_mut().zip([a, b, c, d]) {
                    sum[half] =
                        own.mul_add(S::f64s::from_slice(simd, &other[half * lanes..][..lanes]), sum[half]);
                }
            }
        }
        let mut totals = [0.0; 4];
        for (total, [low, high]) in totals.iter_mut().zip(sums) {
            *total = (low + high).reduce_sum();
        }
        out.iter_mut().zip(totals).for_each(|(slot, total)| *slot = total);
    }
}

/// Subtracts the weighted columns of `matrix` from `target`, and returns the sum of squares of what is left.
#[inline]
pub fn subtract_columns(target: &mut [f64], matrix: &[f64], weights: &[f64]) -> f64 {
    dispatch!(level(), simd => subtract_columns_with(simd, target, matrix, weights))
}

#[inline(always)]
fn subtract_columns_with<S: Simd>(simd: S, target: &mut [f64], matrix: &[f64], weights: &[f64]) -> f64 {
    let (rows, lanes) = (target.len(), S::f64s::LEN);
    let mut squares = S::f64s::splat(simd, 0.0);
    for (index, target) in target.chunks_exact_mut(2 * lanes).enumerate() {
        let (mut low, mut high) =
            (S::f64s::from_slice(simd, &target[..lanes]), S::f64s::from_slice(simd, &target[lanes..]));
        for (column, &weight) in weights.iter().enumerate() {
            let values = &matrix[column * rows + index * 2 * lanes..][..2 * lanes];
            low = S::f64s::from_slice(simd, &values[..lanes]).mul_add(-weight, low);
            high = S::f64s::from_slice(simd, &values[lanes..]).mul_add(-weight, high);
        }
        low.store_slice(&mut target[..lanes]);
        high.store_slice(&mut target[lanes..]);
        squares += low.mul_add(low, high * high);
    }
    squares.reduce_sum()
}

/// Multiplies each column of `matrix` by `scales`. A scale of zero hides its row, whatever is in it.
#[inline]
pub fn scale_rows(matrix: &mut [f64], scales: &[f64]) {
    dispatch!(level(), simd => scale_rows_with(simd, matrix, scales));
}

#[inline(always)]
fn scale_rows_with<S: Simd>(simd: S, matrix: &mut [f64], scales: &[f64]) {
    let lanes = S::f64s::LEN;
    for column in matrix.chunks_mut(scales.len()) {
        for (values, scales) in column.chunks_exact_mut(lanes).zip(scales.chunks_exact(lanes)) {
            let scales = S::f64s::from_slice(simd, scales);
            scales
                .simd_eq(0.0)
                .select(scales, S::f64s::from_slice(simd, values) * scales)
                .store_slice(values);
        }
    }
}
