//! How exactly the target was recorded, which says when a formula can get no better.

use super::statistics::quantile;
use crate::formula::grid_step;
use crate::formula::numbers::round_to_digits;

/// The relative error that float64 arithmetic may leave in a law and its fitted constants.
const FLOAT64_ERROR: f64 = 1e-11;
/// Rounded inputs add to the target's own rounding, through the formula's slopes.
const PROPAGATION: f64 = 4.0;
/// With fewer digits than this, values may be counts or round numbers that are exact.
const FEWEST_DIGITS: usize = 6;
/// Rounding that is coarser than this share could hide a wrong formula.
const COARSEST: f64 = 1e-5;
/// A target is on an offset if it stays within this share of its median.
const OFFSET_SHARE: f64 = 0.01;
const VALUES_READ: usize = 100;

/// The error that an exact formula may have on each row.
#[derive(Debug, Clone, Copy)]
pub struct Precision {
    /// The root mean square of the error, as a share of `|y - offset| + floor`.
    pub relative: f64,
    /// Zero, or the median of a target that varies little beside its size.
    pub offset: f64,
    /// A usual size of the target. Smaller values are held to its error and not to their own.
    pub floor: f64,
    /// The last decimal place in which values differ: 1 for whole numbers.
    pub resolution: f64,
    /// The step between values, if they all lie on an even grid.
    pub grid: Option<f64>,
    /// Whether they fill that grid, as values do that were set and not measured. They were then not rounded.
    pub fills_grid: bool,
}

impl Precision {
    /// Reads it from the digits of the target: float32, so many significant digits, or so many decimals.
    pub fn of(target: &[f64]) -> Self {
        let median = quantile(target, 0.5);
        let sizes = |offset: f64| target.iter().map(|value| (value - offset).abs()).collect::<Vec<_>>();
        let variation = quantile(&sizes(median), 0.8);
        let offset = if variation > 0.0 && variation < OFFSET_SHARE * median.abs() { median } else { 0.0 };
        let sizes = sizes(offset);
        let usual = [quantile(&sizes, 0.5).max(1e-6 * quantile(&sizes, 0.9)), 1e-6 * quantile(&sizes, 1.0)];
        let floor = usual.into_iter().find(|size| size.is_normal()).unwrap_or(1e-6);

        let spread = target.iter().step_by(target.len().div_ceil(VALUES_READ));
        let values: Vec<f64> = spread.copied().filter(|&value| value != 0.0).collect();
        let digits_of =
            |value: f64| (1..14).find(|&digits| round_to_digits(value, digits) == value).unwrap_or(17);
        let digits: Vec<usize> = values.iter().map(|&value| digits_of(value)).collect();
        let most = digits.iter().copied().max().unwrap_or(0);
        let last_place =
            |(value, &digits): (&f64, &usize)| 10f64.powf(value.abs().log10().floor() + 1.0 - digits as f64);
        let resolution = values.iter().zip(&digits).map(last_place).reduce(f64::min).unwrap_or(0.0);
        // Digits that only repeat the offset say nothing of the variation.
        let dilution = 1.0 + offset.abs() / floor;
        let are_whole = values.iter().all(|value| value.fract() == 0.0 && value.abs() < 1e15);
        let rounding = if most < FEWEST_DIGITS || are_whole {
            0.0
        } else if values.iter().all(|&value| f64::from(value as f32) == value) {
            dilution * f64::from(f32::EPSILON) / 4.0
        } else {
            (dilution * 10f64.powi(-(most as i32))).max(resolution / floor / 8.0)
        };
        let arithmetic = FLOAT64_ERROR.max(PROPAGATION * f64::EPSILON * dilution);
        let mut levels = target[..target.len().min(5 * VALUES_READ)].to_vec();
        levels.sort_by(f64::total_cmp);
        levels.dedup();
        let grid = Some(grid_step(&levels)).filter(|&step| step > 0.0);
        let fills_grid = grid
            .is_some_and(|step| levels.len() as f64 > 0.8 * (levels[levels.len() - 1] - levels[0]) / step);
        let relative = (PROPAGATION * rounding).min(COARSEST).max(arithmetic);
        Self { relative, offset, floor, resolution, grid, fills_grid }
    }

    /// Whether the data have fewer digits than float64 holds, so that an imitation can pass as exact.
    pub fn is_rounded(&self) -> bool {
        self.relative > FLOAT64_ERROR
    }

    /// The step that the target may have been rounded to, if it has too few digits to show whether a formula is exact.
    pub fn coarse_step(&self) -> Option<f64> {
        Some(self.resolution).filter(|&step| !self.fills_grid && step > 10.0 * self.relative * self.floor)
    }

    /// The size that a value's error is a share of.
    pub fn magnitude(&self, y: f64) -> f64 {
        (y - self.offset).abs() + self.floor
    }
}

#[test]
fn neither_an_offset_nor_one_huge_value_loosens_it() {
    let line = |offset: f64| (0..50).map(move |row| offset + f64::from(row).sqrt());
    for target in [line(1e10).collect::<Vec<_>>(), line(0.0).chain([1e37]).collect()] {
        let precision = Precision::of(&target);
        assert!(precision.relative * precision.magnitude(target[30]) < 1e-4);
    }
}
