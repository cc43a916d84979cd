//! A measured input at any time.

/// Samples of an input. Beyond them it keeps its first or its last value.
#[derive(Debug, Clone)]
pub struct Signal {
    times: Vec<f64>,
    values: Vec<f64>,
    is_held: bool,
}

impl Signal {
    /// `times` rise, and are as many as `values`: one or more. An input that `is_held` keeps each value until the
    /// next sample, as a switch does. Any other follows a cubic from sample to sample.
    pub fn new(times: Vec<f64>, values: Vec<f64>, is_held: bool) -> Self {
        Self { times, values, is_held }
    }

    /// The times at which it jumps.
    pub fn switches(&self) -> impl Iterator<Item = f64> {
        let changes = self.values.windows(2).zip(&self.times[1..]).filter(|(pair, _)| pair[0] != pair[1]);
        changes.map(|(_, &time)| time).take_while(|_| self.is_held)
    }

    /// Its value at `time`, on a stretch without a jump that holds the time `within`.
    pub fn at(&self, time: f64, within: f64) -> f64 {
        let time = if self.is_held { within } else { time };
        let after = self.times.partition_point(|&sampled| sampled <= time);
        if self.is_held || after == 0 || after == self.times.len() {
            return self.values[after.saturating_sub(1)];
        }
        let (before, length) = (after - 1, self.times[after] - self.times[after - 1]);
        let rises = [before, after].map(|sample| length * self.slope(sample));
        hermite([self.values[before], self.values[after]], rises, (time - self.times[before]) / length)
    }

    /// That of the parabola through a sample and its neighbours. It is limited so that a jump is not overshot.
    fn slope(&self, sample: usize) -> f64 {
        let (before, after) = (sample.saturating_sub(1), (sample + 1).min(self.times.len() - 1));
        let chord = |from: usize, to: usize| {
            (self.values[to] - self.values[from]) / (self.times[to] - self.times[from])
        };
        if before == sample || after == sample {
            return chord(before, after);
        }
        let (left, right) = (chord(before, sample), chord(sample, after));
        let most = 3.0 * left.abs().min(right.abs());
        (left + right - chord(before, after)).min(most).max(-most)
    }
}

/// The cubic with these values and slopes at 0 and at 1.
pub fn hermite([start, end]: [f64; 2], [first, last]: [f64; 2], share: f64) -> f64 {
    let rise = end - start;
    start + share * (rise + (1.0 - share) * ((first - rise) * (1.0 - share) - (last - rise) * share))
}
