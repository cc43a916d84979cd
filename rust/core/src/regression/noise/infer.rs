//! Finds the noise model under which a formula's errors take least to describe.

use super::model::{Family, Noise};
use crate::regression::data::statistics::{DEVIATION_IN_MEDIANS, quantile};
use crate::regression::data::{Data, Rows};

/// Where errors that grow may level off, as shares of a large target. They are tried while they gain.
const FLOORS: [f64; 8] = [0.5, 0.15, 0.04, 0.01, 1e-3, 1e-5, 1e-8, 1e-13];
/// What it costs to say that errors are uneven, or that error bars are wrong. Chance seldom gains that much.
const DEPARTURE_NATS: f64 = 6.0;
/// Scatter by a smaller factor than this is no different from errors that grow.
const LEAST_FACTOR: f64 = 0.05;
/// Blunders stand apart if few squared errors are within this factor below them. Fewer than so many are no tail.
const GAP: f64 = 2.0;
const LEAST_TAIL: usize = 4;
/// An error under this share of both the value and the target's spread is faint.
const FAINT: f64 = 1e-3;
/// So many rows tell which of the uneven families fits best.
const FAMILY_ROWS: usize = 500;
/// Medians are taken on at most this many rows.
const MEDIAN_ROWS: usize = 128;
/// What a blunder costs besides, for a formula that explains nothing.
const ROUGH_BLUNDER_NATS: f64 = 100.0;

/// The noise models that are open to a fit.
#[derive(Debug, Clone, Copy)]
pub struct Candidates {
    /// The family, unless that is to be inferred.
    pub family: Option<Family>,
    /// The largest share of the rows that may be blunders.
    pub blunder_share: f64,
    /// Whether errors must be small beside the target's variation before they are taken for uneven or for blunders.
    /// Those of a rough formula are mostly what it misses, and weighting them down would only make it miss more.
    pub is_cautious: bool,
    /// The variance of a row of mean weight, over the square of the target's size, if error bars give it.
    pub known_variance: Option<f64>,
}

/// What inference needs to know of the target. All sizes are over the target's.
#[derive(Debug, Clone, Copy)]
pub struct Target {
    median: f64,
    /// The median distance from the median, of the rows that differ from it.
    spread: f64,
    /// The ninth decile of its size.
    large: f64,
    /// The share of the rows that differ from the median.
    varied_share: f64,
    has_one_sign: bool,
    spans_decades: bool,
    /// The variances that rounding and arithmetic leave.
    rounding: f64,
    least_variance: f64,
    least_relative_variance: f64,
}

impl Target {
    /// Its variance, as a few wild values do not change it.
    pub fn variance(&self) -> f64 {
        (DEVIATION_IN_MEDIANS * self.spread).powi(2)
    }

    pub fn of(data: &Data) -> Self {
        let values: Vec<f64> = data.quick().targets().iter().map(|y| y / data.size).collect();
        let (median, precision) = (quantile(&values, 0.5), &data.precision);
        let distances: Vec<f64> = values.iter().map(|y| (y - median).abs()).filter(|&d| d > 0.0).collect();
        let sizes: Vec<f64> = values.iter().map(|y| y.abs()).collect();
        let alike = values.iter().filter(|&y| y * median > 0.0).count();
        Self {
            median,
            spread: if distances.is_empty() { 1.0 } else { quantile(&distances, 0.5) },
            large: quantile(&sizes, 0.9),
            varied_share: distances.len() as f64 / values.len() as f64,
            has_one_sign: 10 * alike >= 9 * values.len(),
            spans_decades: quantile(&sizes, 0.9) > 10.0 * quantile(&sizes, 0.1),
            rounding: (precision.resolution / data.size).powi(2) / 12.0,
            least_variance: (precision.relative * precision.floor / data.size).powi(2).max(1e-290),
            least_relative_variance: precision.relative.powi(2),
        }
    }
}

/// The rows with weight, with all values over the target's size.
struct Errors<'a> {
    target: &'a Target,
    candidates: Candidates,
    /// Each row's target, prediction, scaled error and root weight.
    rows: Vec<[f64; 4]>,
    unknowns: f64,
    unexplained: f64,
    /// The logarithm of the target's spread over the usual error.
    sharpness: f64,
}

impl Candidates {
    /// The best of them for these predictions, which were fitted with so many unknowns.
    pub fn infer(self, target: &Target, rows: &Rows, predictions: &[f64], unknowns: usize) -> Noise {
        let unit = 1.0 / rows.size;
        let all = rows.targets().iter().zip(predictions).zip(rows.scales.iter()).filter(|row| *row.1 > 0.0);
        let mut kept = Vec::with_capacity(rows.count());
        kept.extend(all.map(|((y, p), scale)| [y * unit, p * unit, (y - p) * scale, scale * rows.size]));
        let usual = median_of(&kept, |[y, p, ..]| (y - p).abs().min(f64::MAX)) / target.spread;
        let (unexplained, sharpness) = (usual.powi(2).min(1.0), -usual.clamp(1e-12, 1.0).ln());
        Errors { target, candidates: self, rows: kept, unknowns: unknowns as f64, unexplained, sharpness }
            .best()
    }
}

fn median_of<T: Copy>(values: &[T], of: impl Fn(T) -> f64) -> f64 {
    // An odd step, so that it does not fall in with rows that alternate.
    let few = values.iter().step_by(values.len().div_ceil(MEDIAN_ROWS) | 1);
    quantile(&few.map(|&value| of(value)).collect::<Vec<_>>(), 0.5)
}

/// The sum of the logarithms. Exponents are added and mantissas multiplied, so that it takes few logarithms.
fn log_sum(values: &[f64]) -> f64 {
    let of_block = |block: &[f64]| {
        let (mut exponent, mut product) = (0, 1.0);
        for bits in block.iter().map(|value| value.clamp(1e-70, 1e70).to_bits()) {
            exponent += (bits >> 52) as i64 - 1023;
            product *= f64::from_bits((bits & ((1 << 52) - 1)) | 1.0_f64.to_bits());
        }
        exponent as f64 * std::f64::consts::LN_2 + product.ln()
    };
    values.chunks(512).map(of_block).sum()
}

/// How many squares are within a limit, and their sum. Lanes let the compiler add several at once.
fn tally(squares: &[f64], limit: f64) -> (f64, f64) {
    let (mut counts, mut sums) = ([0.0; 8], [0.0; 8]);
    let mut add = |block: &[f64]| {
        for ((count, sum), &square) in counts.iter_mut().zip(&mut sums).zip(block) {
            *count += if square <= limit { 1.0 } else { 0.0 };
            *sum += if square <= limit { square } else { 0.0 };
        }
    };
    let (blocks, rest) = squares.as_chunks::<8>();
    blocks.iter().for_each(|block| add(block));
    add(rest);
    (counts.iter().sum(), sums.iter().sum())
}

impl Errors<'_> {
    fn caution(&self) -> f64 {
        if self.candidates.is_cautious { self.unexplained } else { 0.0 }
    }

    fn best(&self) -> Noise {
        let squares = &mut Vec::with_capacity(self.rows.len());
        let first = self.under(self.candidates.family.unwrap_or(Family::Even), squares);
        if self.candidates.family.is_some() {
            return first;
        }
        let surcharge = DEPARTURE_NATS / self.rows.len() as f64 + self.caution();
        let mut uneven = match self.rows.len() / FAMILY_ROWS {
            0 | 1 => self.uneven(first, squares),
            step => {
                let few = Self { rows: self.rows.iter().step_by(step | 1).copied().collect(), ..*self };
                let even = few.under(Family::Even, squares);
                let uneven = few.uneven(even, squares);
                if uneven.nats < even.nats { self.under(uneven.family, squares) } else { first }
            }
        };
        uneven.nats += surcharge;
        if uneven.nats < first.nats { uneven } else { first }
    }

    /// The best model in which errors differ in size. `first` is the even one.
    fn uneven(&self, first: Noise, squares: &mut Vec<f64>) -> Noise {
        let mut under = |family| self.under(family, squares);
        let (target, mut best) = (self.target, Noise { nats: f64::INFINITY, ..first });
        for floor in FLOORS.map(|share| share * target.large) {
            let next = under(Family::Growing(floor));
            let is_below_rounding = best.nats.is_finite() && next.scale * floor * floor < target.rounding;
            if next.nats.is_nan() || next.nats >= best.nats.min(first.nats + 0.02) || is_below_rounding {
                break;
            }
            best = next;
        }
        let grows = best.nats < first.nats;
        let counts = [0.02, 1e-3].map(|share| grows.then(|| under(Family::Counts(share * target.large))));
        let may_be_factor = target.has_one_sign && self.unexplained > 1e-4 && (grows || target.spans_decades);
        let factor = may_be_factor.then(|| under(Family::Factor)).filter(|f| f.scale > LEAST_FACTOR.powi(2));
        for other in counts.into_iter().chain([factor]).flatten() {
            best = if other.nats < best.nats { other } else { best };
        }
        best
    }

    /// The best model of one family.
    fn under(&self, family: Family, squares: &mut Vec<f64>) -> Noise {
        squares.clear();
        if family != Family::Even {
            squares.extend(self.rows.iter().map(|&[y, p, ..]| family.variance(y, p)));
        }
        let log_variances = log_sum(squares);
        squares.clear();
        squares.extend(self.rows.iter().map(|&[y, p, error, root]| family.square(y, p, error, root)));
        let count = squares.len() as f64;
        let least = match family {
            Family::Even | Family::Counts(_) => self.target.least_variance,
            _ => self.target.least_relative_variance,
        };
        // From here on it is cheaper to name a row and give its value than to call its error noise.
        let surcharge = ROUGH_BLUNDER_NATS * self.caution();
        let cutoff = 2.0 * (count.ln() + self.sharpness.min(8.0) + 2.5 + surcharge);
        let (cutoff, (count_within, sum_within)) = self.beyond_tail(squares, cutoff, least);
        let mut noise = Noise {
            family,
            scale: 0.0,
            typical: (log_variances / count).exp(),
            cutoff: if self.candidates.blunder_share > 0.0 { cutoff } else { f64::INFINITY },
            blunders: 0,
            unexplained: self.unexplained,
            nats: 0.0,
        };
        (noise.scale, noise.nats) = self.gaussian(squares.iter().sum(), count, least);
        noise.nats += log_variances / 2.0;
        let blunders = count - count_within;
        let most =
            (self.candidates.blunder_share * self.target.varied_share * (count - self.unknowns)).max(0.0);
        if blunders > 0.0
            && blunders <= most
            && !self.fade_out(squares, cutoff * sum_within / count_within, blunders)
        {
            let (scale, mut nats) = self.gaussian(sum_within, count_within, least);
            nats += log_variances / 2.0 + blunders * ((count / blunders).ln() + 2.5 + surcharge);
            for (&[y, p, ..], square) in
                self.rows.iter().zip(squares.iter()).filter(|row| *row.1 > cutoff * scale)
            {
                let variance = family.variance(y, p).clamp(1e-70, 1e70);
                // Its value is given outright, or its error is, whichever is shorter.
                let outright =
                    (self.target.spread + (y - self.target.median).abs()).ln() - variance.ln() / 2.0;
                nats += outright.min(square.ln() / 2.0 + 1.0);
            }
            if nats < noise.nats {
                noise = Noise { scale, nats, blunders: blunders as usize, ..noise };
            }
        }
        if noise.blunders == 0 {
            let largest = squares.iter().fold(0.0, |largest: f64, &square| largest.max(square));
            noise.cutoff = noise.cutoff.max(1.5 * largest / noise.scale);
        }
        Noise { nats: noise.nats / count, ..noise }
    }

    /// Whether many of the errors beyond `limit` are too faint for anyone to have made them. They are then the skirt of
    /// a feature that the formula lacks, on a table with hardly any noise.
    fn fade_out(&self, squares: &[f64], limit: f64, blunders: f64) -> bool {
        let is_faint = |&(&[y, p, ..], &square): &(&[f64; 4], &f64)| {
            square > limit && (y - p).abs() < FAINT * self.target.spread.min(y.abs() + p.abs())
        };
        let faint = self.rows.iter().zip(squares).filter(is_faint).count();
        self.candidates.is_cautious && faint >= LEAST_TAIL && faint as f64 > blunders / 5.0
    }

    /// The first cutoff that falls in a gap, and what [`Self::without_blunders`] gives for it. Errors that thin out
    /// steadily are what the formula misses, or noise with a long tail.
    fn beyond_tail(&self, squares: &[f64], mut cutoff: f64, least: f64) -> (f64, (f64, f64)) {
        loop {
            let (count, sum) = self.without_blunders(squares, cutoff, least);
            let (blunders, limit) = (squares.len() - count as usize, cutoff * sum / count);
            let near = || squares.iter().filter(|&&square| (limit / GAP..limit).contains(&square)).count();
            if !self.candidates.is_cautious
                || blunders == 0
                || near() < (blunders / 2).max(LEAST_TAIL)
                || cutoff > 1e4
            {
                return (cutoff, (count, sum));
            }
            cutoff *= GAP;
        }
    }

    /// How many of the squares are within the cutoff of their own mean, and their sum.
    fn without_blunders(&self, squares: &[f64], cutoff: f64, least: f64) -> (f64, f64) {
        let mut within = (squares.len() as f64, 0.0);
        if self.candidates.blunder_share > 0.0 {
            // Where most rows agree to the last digit, the others are not thereby blunders.
            let least = least.max(self.target.rounding.min(1e-2 * self.target.spread.powi(2)));
            let mut scale = DEVIATION_IN_MEDIANS.powi(2) * median_of(squares, |square| square);
            for _ in 0..8 {
                let limit = cutoff * scale.max(least);
                let (count, sum) = tally(squares, limit);
                if std::mem::replace(&mut within, (count, sum)).0 == count {
                    break;
                }
                scale = sum / (within.0 - self.unknowns).max(0.5);
            }
        }
        within
    }

    /// The variance of so many Gaussian errors with this sum of squares, and their negative log-likelihood.
    fn gaussian(&self, sum: f64, count: f64, least: f64) -> (f64, f64) {
        let free = count - self.unknowns;
        // With no row to spare, the errors say nothing, and the noise may be as large as the target's spread.
        let variance = if free >= 1.0 { (sum / free).max(least) } else { self.target.spread.powi(2) };
        let nats = (count * variance.ln() + free.max(0.0)) / 2.0;
        match self.candidates.known_variance {
            Some(known) if (count * known.ln() + sum / known) / 2.0 < nats + DEPARTURE_NATS => {
                (known, (count * known.ln() + sum / known) / 2.0)
            }
            Some(_) => (variance, nats + DEPARTURE_NATS),
            None => (variance, nats),
        }
    }
}
