//! Errors that follow those of neighbouring rows, as a first-order autoregression.

const HIGHEST: f64 = 0.995;
/// A correlation must gain far more than chance does, or it would pass for a part that the formula still lacks.
const CLEAR_NATS: f64 = 7.0;

/// The correlation between neighbours' errors, if it is clear.
#[derive(Debug, Clone, Copy, Default)]
pub struct Correlation {
    pub coefficient: f64,
    /// The order of the rows that shows it.
    pub order: usize,
    /// The nats that it saves on the errors, after its own cost.
    pub gain: f64,
}

impl Correlation {
    /// The clearest along any of `orders`. Errors are in standard deviations, and those that are NaN are skipped.
    pub fn of(errors: &[f64], orders: &[Vec<u32>]) -> Self {
        let along = |(order, rows): (usize, &Vec<u32>)| {
            let mut series = rows.iter().map(|&row| errors[row as usize]).filter(|error| !error.is_nan());
            let first = series.next().unwrap_or(0.0);
            let (mut last, mut count, mut squares, mut products) = (first, 1.0, first * first, 0.0);
            for error in series {
                (squares, products) = (squares + error * error, products + error * last);
                (last, count) = (error, count + 1.0);
            }
            let inner = squares - first * first - last * last;
            let coefficient = (2.0 * products / (squares + inner)).clamp(0.0, HIGHEST);
            let innovations = squares - 2.0 * coefficient * products + coefficient * coefficient * inner;
            let gain = (count * (squares / innovations).ln() + (1.0 - coefficient * coefficient).ln()) / 2.0;
            Self { coefficient, order, gain: gain - CLEAR_NATS }
        };
        let clear =
            orders.iter().enumerate().map(along).filter(|found| found.gain > 0.0 && found.gain.is_finite());
        clear.max_by(|a, b| a.gain.total_cmp(&b.gain)).unwrap_or_default()
    }

    /// How many rows tell as much of a slow trend as one independent row would.
    pub fn length(&self) -> f64 {
        (1.0 + self.coefficient) / (1.0 - self.coefficient)
    }
}
