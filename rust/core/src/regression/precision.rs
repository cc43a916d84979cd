//! How exactly the target was recorded, which says when a formula can get no better.

use crate::formula::numbers::round_to_digits;

/// The relative error that float64 arithmetic may leave in a law and its fitted constants.
const FLOAT64_ERROR: f64 = 1e-11;
/// Rounded inputs add to the target's own rounding, through the formula's slopes.
const PROPAGATION: f64 = 4.0;
/// With fewer digits than this, values may be counts or round numbers that are exact.
const FEWEST_DIGITS: usize = 6;
const VALUES_READ: usize = 100;

/// The error that an exact formula may have on each row.
#[derive(Debug, Clone, Copy)]
pub struct Precision {
    /// The root mean square of the error, as a share of `|y| + floor`.
    pub relative: f64,
    /// A usual size of the target. Smaller values are held to its error and not to their own.
    pub floor: f64,
}

impl Precision {
    /// Reads it from the digits of the target: float32, so many significant digits, or so many decimals.
    pub fn of(target: &[f64], root_mean_square: f64) -> Self {
        let mut sizes: Vec<f64> = target.iter().map(|value| value.abs()).collect();
        let median = *sizes.select_nth_unstable_by(target.len() / 2, f64::total_cmp).1;
        let floor = median.max(1e-6 * root_mean_square);
        let spread = target.iter().step_by(target.len().div_ceil(VALUES_READ));
        let values: Vec<f64> = spread.copied().filter(|&value| value != 0.0).collect();
        let digits_of =
            |value: f64| (1..14).find(|&digits| round_to_digits(value, digits) == value).unwrap_or(17);
        let digits: Vec<usize> = values.iter().map(|&value| digits_of(value)).collect();
        let most = digits.iter().copied().max().unwrap_or(0);
        let last_place =
            |(value, &digits): (&f64, &usize)| 10f64.powf(value.abs().log10().floor() + 1.0 - digits as f64);
        let decimals = values.iter().zip(&digits).map(last_place).fold(f64::INFINITY, f64::min);
        let rounding = if most < FEWEST_DIGITS
            || values.iter().all(|value| value.fract() == 0.0 && value.abs() < 1e15)
        {
            0.0
        } else if values.iter().all(|&value| f64::from(value as f32) == value) {
            f64::from(f32::EPSILON) / 4.0
        } else {
            10f64.powi(-(most as i32)).max(decimals / floor / 8.0)
        };
        Self { relative: (PROPAGATION * rounding).clamp(FLOAT64_ERROR, 1e-5), floor }
    }

    /// Whether the data have fewer digits than float64 holds, so that an imitation can pass as exact.
    pub fn is_rounded(&self) -> bool {
        self.relative > FLOAT64_ERROR
    }
}
