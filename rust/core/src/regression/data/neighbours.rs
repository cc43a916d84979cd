//! Orders of the rows in which neighbours are alike, along which errors may be correlated.

use super::Rows;

/// The most inputs that an order follows. With more, no two rows are close.
const MOST_INPUTS: usize = 4;

/// The table's own order, then one by the inputs that the target follows most, unless that is the same.
pub fn orders(rows: &Rows, inputs: usize) -> Vec<Vec<u32>> {
    let column = |input: usize| &rows.inputs.column(input)[..rows.count()];
    let mut ranked: Vec<(f64, usize)> =
        (0..inputs).map(|input| (correlation(column(input), rows.targets()).abs(), input)).collect();
    ranked.retain(|(strength, _)| strength.is_finite());
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let keys: Vec<&[f64]> = ranked.iter().take(MOST_INPUTS).map(|&(_, input)| column(input)).collect();
    let given: Vec<u32> = (0..rows.count() as u32).collect();
    let mut near: Vec<(f64, u32)> = given.iter().map(|&row| (0.0, row)).collect();
    split(&mut near, &keys, 0);
    let mut orders = vec![given, near.into_iter().map(|(_, row)| row).collect()];
    orders.dedup();
    orders
}

/// Puts rows in the order of the leaves of a k-d tree.
fn split(rows: &mut [(f64, u32)], keys: &[&[f64]], depth: usize) {
    if rows.len() > 1 && !keys.is_empty() {
        rows.iter_mut().for_each(|(key, row)| *key = keys[depth % keys.len()][*row as usize]);
        let middle = rows.len() / 2;
        // No two are equal, so the halves do not depend on how the selection runs.
        rows.select_nth_unstable_by(middle, |a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        let (lower, upper) = rows.split_at_mut(middle);
        [lower, upper].into_iter().for_each(|half| split(half, keys, depth + 1));
    }
}

/// Pearson's coefficient, or NaN if either is constant.
fn correlation(first: &[f64], second: &[f64]) -> f64 {
    let standardised = |values: &[f64]| {
        let largest = values.iter().fold(0.0, |largest: f64, x| largest.max((x - values[0]).abs()));
        let mean = values.iter().map(|x| (x - values[0]) / largest).sum::<f64>() / values.len() as f64;
        values.iter().map(|x| (x - values[0]) / largest - mean).collect::<Vec<_>>()
    };
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let (a, b) = (standardised(first), standardised(second));
    dot(&a, &b) / (dot(&a, &a) * dot(&b, &b)).sqrt()
}
