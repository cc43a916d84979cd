//! The engine's noise model, for the measurements of one variable.

use crate::Result;
use crate::formula::{Columns, Definitions};
use crate::regression::Table;
use crate::regression::data::{Data, Rows};
use crate::regression::noise::{Likelihood, Loss};
use crate::simd::Buffer;

/// As a share of a variable's range. Smaller errors may be those of a spline or of the integration.
const LEAST_NOISE: f64 = 1e-5;

/// Infers the noise of one variable from a curve through its measurements.
#[derive(Debug)]
pub struct Gauge {
    likelihood: Likelihood,
    size: f64,
    /// No standard deviation is taken to be less.
    pub floor: f64,
    /// That of rounding, if the measurements rest on the levels of a grid. Otherwise zero.
    pub rounding: f64,
}

/// The noise that was inferred.
#[derive(Debug, Clone)]
pub struct Scatter {
    /// The variance, as a polynomial in the size of the value.
    variance: [f64; 3],
    floor: f64,
    /// The measurements that are blunders, with their errors.
    blunders: Vec<(usize, f64)>,
}

impl Gauge {
    pub fn new(measured: &[f64]) -> Result<Self> {
        let table = Table::new(vec![measured.to_vec()], measured.to_vec(), None, vec![String::new()])?;
        let data = Data::new(table, Vec::new(), 0);
        let likelihood = Likelihood::new(Loss::read("auto", &Definitions::new([])?)?, false, &data)?;
        let (low, high) = range(measured.iter().copied());
        let floor = (LEAST_NOISE * (high - low)).max(1e-10 * low.abs().max(high.abs()));
        // A curve could follow the stairs of a slow, rounded series, and take each for a change of the rate.
        let rests = 5 * measured.windows(2).filter(|pair| pair[0] == pair[1]).count() > measured.len();
        let rounding = data.precision.grid.filter(|_| rests).map_or(0.0, |step| step / 12f64.sqrt());
        let floor = if floor > 0.0 { floor.max(rounding) } else { 1e-10 };
        Ok(Self { likelihood, size: data.size, floor, rounding })
    }

    /// The noise about a `curve` that has so many `freedoms`. The measurements are in order of time.
    pub fn scatter(&self, measured: &[f64], curve: &[f64], freedoms: f64) -> Scatter {
        let (count, size) = (measured.len(), self.size);
        let rows = Rows {
            inputs: Columns::zeros(0, count).into(),
            target: Buffer::padded_from(measured.iter().copied()).into(),
            scales: Buffer::padded_from((0..count).map(|_| 1.0 / size)).into(),
            size,
        };
        let noise = self.likelihood.noise(&rows, curve, (freedoms.round() as usize).min(count - 1));
        let mut scatter = Scatter {
            variance: noise.polynomial(noise.scale * noise.typical * size * size, size),
            floor: self.floor,
            blunders: Vec::new(),
        };
        // Gross errors side by side, or at an end, are more likely a quick change that the curve misses.
        let error = |row: usize| measured[row] - curve[row];
        let gross = |row: usize| noise.is_blunder(error(row) / scatter.at(curve[row]));
        let stands_out = |row: usize| error(row - 1).abs().max(error(row + 1).abs()) < 0.6 * error(row).abs();
        let lone = (2..count - 1).filter(|&row| gross(row) && stands_out(row));
        scatter.blunders = lone.map(|row| (row, error(row))).collect();
        scatter
    }
}

impl Scatter {
    /// The standard deviation of a usual measurement of this value.
    pub fn at(&self, value: f64) -> f64 {
        let [constant, linear, square] = self.variance;
        (constant + value.abs() * (linear + value.abs() * square)).sqrt().max(self.floor)
    }

    /// What each measurement about the curve counts for beside a usual one. A blunder counts for next to nothing.
    pub fn trusts(&self, curve: &[f64]) -> Vec<f64> {
        let mut trusts = vec![1.0; curve.len()];
        self.blunders.iter().for_each(|&(row, error)| trusts[row] = (self.at(curve[row]) / error).powi(2));
        trusts
    }
}

/// The lowest and the highest of the values.
pub fn range(values: impl Iterator<Item = f64>) -> (f64, f64) {
    values.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), value| (low.min(value), high.max(value)))
}
