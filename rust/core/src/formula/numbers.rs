//! Simple numbers: small integers, small fractions, and those times or over π.

use std::f64::consts::PI;
use std::sync::LazyLock;

/// `numerator / denominator * π^pi_power`, without its sign.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Simple {
    /// The value, as its text evaluates.
    pub value: f64,
    /// The whole number above the line.
    pub numerator: u32,
    /// The whole number below the line.
    pub denominator: u32,
    /// 1 where π multiplies, -1 where it divides, else 0.
    pub pi_power: i32,
}

/// All of them, in rising order.
static SIMPLE: LazyLock<Vec<Simple>> = LazyLock::new(|| {
    let coprime = |a: u32, b: u32| (2..=a.max(b)).all(|d| !a.is_multiple_of(d) || !b.is_multiple_of(d));
    let mut all = vec![Simple { value: 0.0, numerator: 0, denominator: 1, pi_power: 0 }];
    for (numerator, denominator) in (1..=12).flat_map(|a| (1..=12).map(move |b| (a, b))) {
        let (top, bottom) = (f64::from(numerator), f64::from(denominator));
        let (small, large) = (numerator.min(denominator), numerator.max(denominator));
        if !coprime(numerator, denominator) {
            continue;
        }
        if small == 1 || (denominator <= 5 && numerator <= 9) {
            all.push(Simple { value: top / bottom, numerator, denominator, pi_power: 0 });
        }
        if small <= 3 && [1, 2, 3, 4, 6, 8].contains(&large) {
            all.push(Simple { value: top * PI / bottom, numerator, denominator, pi_power: 1 });
            all.push(Simple { value: top / (bottom * PI), numerator, denominator, pi_power: -1 });
        }
    }
    all.sort_by(|a, b| a.value.total_cmp(&b.value));
    all
});

impl Simple {
    /// Those within `distance` of the size of `value`.
    pub fn near(value: f64, distance: f64) -> impl Iterator<Item = Self> {
        let first = SIMPLE.partition_point(|simple| simple.value < value.abs() - distance);
        SIMPLE[first..].iter().copied().take_while(move |simple| simple.value <= value.abs() + distance)
    }

    /// The one that equals the size of `value`.
    pub fn exactly(value: f64) -> Option<Self> {
        Self::near(value, 0.0).next()
    }

    /// How unexpected it is in a law, in nats. Zero and one are the most expected.
    pub fn surprise(self) -> f64 {
        let digits = f64::from(self.numerator.max(1) * self.denominator).ln();
        1.5 * digits + if self.pi_power == 0 { 0.0 } else { 4.5 }
    }
}

/// Removes the rounding error that arithmetic leaves on a simple number.
pub fn clean(value: f64) -> f64 {
    Simple::near(value, 4.0 * f64::EPSILON * value.abs())
        .next()
        .map_or(value, |simple| simple.value.copysign(value))
}

/// `value` to so many significant digits.
pub fn round_to_digits(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits.max(1) - 1).parse().unwrap_or(value)
}
