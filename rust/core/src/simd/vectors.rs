//! Dot products and the like, on columns that are padded to whole vectors.
//!
//! Sums are taken in [`LANES`] lanes whatever the width of the processor's vectors, so every SIMD level with fused
//! multiply-add gives the same bits.

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::{LANES, level};

#[inline(always)]
fn load<S: Simd>(simd: S, values: &[f64; LANES]) -> [f64x8<S>; 2] {
    [f64x8::from_slice(simd, &values[..LANES / 2]), f64x8::from_slice(simd, &values[LANES / 2..])]
}

/// Writes the dot product of `column` with each of the first `out.len()` columns of `matrix`.
#[inline]
pub fn dots(matrix: &[f64], column: &[f64], out: &mut [f64]) {
    dispatch!(level(), simd => dots_with(simd, matrix, column, out));
}

/// Takes as many columns at a time as the registers hold sums for.
#[inline(always)]
fn dots_with<S: Simd>(simd: S, mut matrix: &[f64], column: &[f64], out: &mut [f64]) {
    for out in out.chunks_mut(if S::f64s::LEN == 8 { 4 } else { 3 }) {
        match out.len() {
            1 => few_dots::<S, 1>(simd, matrix, column, out),
            2 => few_dots::<S, 2>(simd, matrix, column, out),
            3 => few_dots::<S, 3>(simd, matrix, column, out),
            _ => few_dots::<S, 4>(simd, matrix, column, out),
        }
        matrix = &matrix[out.len() * column.len()..];
    }
}

#[inline(always)]
fn few_dots<S: Simd, const COUNT: usize>(simd: S, matrix: &[f64], column: &[f64], out: &mut [f64]) {
    let blocks = column.as_chunks::<LANES>().0;
    let mut others = [blocks; COUNT];
    for (index, other) in others.iter_mut().enumerate() {
        *other = &matrix[index * column.len()..].as_chunks().0[..blocks.len()];
    }
    let mut sums = [[f64x8::splat(simd, 0.0); 2]; COUNT];
    for (block, own) in blocks.iter().enumerate() {
        let own = load(simd, own);
        for half in 0..2 {
            for index in 0..COUNT {
                sums[index][half] =
                    own[half].mul_add(load(simd, &others[index][block])[half], sums[index][half]);
            }
        }
    }
    for (total, [low, high]) in out[..COUNT].iter_mut().zip(sums) {
        *total = (low + high).reduce_sum();
    }
}

/// Subtracts the weighted columns of `matrix` from `target`, and returns the sum of squares of what is left.
#[inline]
pub fn subtract_columns(target: &mut [f64], matrix: &[f64], weights: &[f64]) -> f64 {
    dispatch!(level(), simd => subtract_columns_with(simd, target, matrix, weights))
}

#[inline(always)]
fn subtract_columns_with<S: Simd>(simd: S, target: &mut [f64], matrix: &[f64], weights: &[f64]) -> f64 {
    let (target, matrix) = (target.as_chunks_mut::<LANES>().0, matrix.as_chunks::<LANES>().0);
    let blocks = target.len();
    let mut squares = f64x8::splat(simd, 0.0);
    for (block, target) in target.iter_mut().enumerate() {
        let [mut low, mut high] = load(simd, target);
        for (column, &weight) in weights.iter().enumerate() {
            let values = load(simd, &matrix[column * blocks + block]);
            low = values[0].mul_add(-weight, low);
            high = values[1].mul_add(-weight, high);
        }
        low.store_slice(&mut target[..LANES / 2]);
        high.store_slice(&mut target[LANES / 2..]);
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::levels;

    #[test]
    fn sums_are_right_and_have_the_same_bits_on_every_level_with_fused_multiply_add() {
        for (rows, count) in
            [16, 48, 1008].into_iter().flat_map(|rows| (0..10).map(move |count| (rows, count)))
        {
            let numbers: Vec<f64> = (0..rows * (count + 1)).map(|at| (at as f64).sin() * 1e3).collect();
            let (column, matrix) = numbers.split_at(rows);
            let weights = &column[..count];
            let results = |level| {
                let (mut products, mut left) = (vec![0.0; count], column.to_vec());
                dispatch!(level, simd => dots_with(simd, matrix, column, &mut products));
                let squares =
                    dispatch!(level, simd => subtract_columns_with(simd, &mut left, matrix, weights));
                [products, left, vec![squares]].concat()
            };
            let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
            let fitted = |row| {
                matrix.chunks(rows).zip(weights).map(|(other, weight)| other[row] * weight).sum::<f64>()
            };
            let left: Vec<f64> = (0..rows).map(|row| column[row] - fitted(row)).collect();
            let squares = dot(&left, &left);
            let expected: Vec<f64> =
                matrix.chunks(rows).map(|other| dot(other, column)).chain(left).chain([squares]).collect();
            for (name, level) in levels() {
                let found = results(level);
                assert!(
                    found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-12 * (1e7 + b.abs())),
                    "{name}"
                );
                if ["avx512", "avx2", "neon"].contains(&name) {
                    assert_eq!(found, results(levels()[0].1), "{name}");
                }
            }
        }
    }
}
