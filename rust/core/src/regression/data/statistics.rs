//! Summaries of a list of values.

/// The standard deviation of Gaussian noise, in median absolute errors.
pub const DEVIATION_IN_MEDIANS: f64 = 1.4826;

/// The value that this share of those that are not NaN stays under.
pub fn quantile(values: &[f64], share: f64) -> f64 {
    let mut known: Vec<f64> = values.iter().copied().filter(|value| !value.is_nan()).collect();
    let Some(last) = known.len().checked_sub(1) else { return 0.0 };
    *known.select_nth_unstable_by(((share * (last + 1) as f64) as usize).min(last), f64::total_cmp).1
}
