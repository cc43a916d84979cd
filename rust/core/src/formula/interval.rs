//! Interval arithmetic (Keijzer 2003): bounds on a tree over a box of inputs, and proof that it has no pole there.
//!
//! Bounds are not rounded outwards, so that `sqrt(1 - x**2)` is defined up to `x = 1`. They hold up to rounding.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use serde::{Deserialize, Serialize};
use tinyvec::TinyVec;

use super::operators::digamma;
use super::{Node, Op, tree};

/// A box that is still in doubt after so many cuts is taken to hold a pole.
const MOST_CUTS: usize = 30;
/// The least value of the gamma function on positive numbers.
const LEAST_GAMMA: f64 = 0.885_603_194_410_888_6;

/// The numbers from `low` to `high`. An infinite end stands for an overflow or for no limit, not for a pole.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Interval {
    /// The lowest.
    pub low: f64,
    /// The highest.
    pub high: f64,
}

impl Interval {
    /// Every number.
    pub const ALL: Self = Self { low: f64::NEG_INFINITY, high: f64::INFINITY };

    /// One number.
    pub fn point(value: f64) -> Self {
        Self { low: value, high: value }
    }

    /// From the lowest to the highest of the values, of which there must be one. NaN is skipped.
    pub fn spanning(values: impl IntoIterator<Item = f64>) -> Self {
        let empty = Self { low: f64::INFINITY, high: f64::NEG_INFINITY };
        values.into_iter().map(Self::point).fold(empty, Self::hull)
    }

    /// Whether the value lies in it, or at an end.
    pub fn contains(self, value: f64) -> bool {
        self.low <= value && value <= self.high
    }

    /// The distance between its ends.
    pub fn width(self) -> f64 {
        self.high - self.low
    }

    /// The number halfway between its ends.
    pub fn middle(self) -> f64 {
        self.low.midpoint(self.high)
    }

    /// The sizes of its numbers.
    pub fn abs(self) -> Self {
        Self { low: self.low.max(-self.high).max(0.0), high: self.high.max(-self.low) }
    }

    fn hull(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// The image under a function that only rises or only falls.
    fn map(self, monotone: impl Fn(f64) -> f64) -> Self {
        Self::spanning([monotone(self.low), monotone(self.high)])
    }

    /// The image under a function that is monotone in each argument.
    fn corners(self, other: Self, function: impl Fn(f64, f64) -> f64) -> Self {
        self.map(|a| function(a, other.low)).hull(self.map(|a| function(a, other.high)))
    }

    /// Whether it holds `phase` plus a multiple of `period`.
    fn meets(self, phase: f64, period: f64) -> bool {
        ((self.low - phase) / period).ceil() <= ((self.high - phase) / period).floor()
    }

    /// The image under a sine or cosine that has a crest at `crest`.
    fn wave(self, function: fn(f64) -> f64, crest: f64) -> Self {
        let (has_trough, has_crest) = (self.meets(crest + PI, TAU), self.meets(crest, TAU));
        let ends = if has_trough && has_crest { Self::ALL } else { self.map(function) };
        Self { low: if has_trough { -1.0 } else { ends.low }, high: if has_crest { 1.0 } else { ends.high } }
    }

    fn power(self, exponent: Self) -> Option<Self> {
        let is_whole = exponent.low == exponent.high && exponent.low.fract() == 0.0;
        if (self.low < 0.0 && !is_whole) || (self.contains(0.0) && exponent.low < 0.0) {
            return None;
        }
        let base = if is_whole && exponent.low % 2.0 == 0.0 { self.abs() } else { self };
        Some(if is_whole {
            base.map(|a| libm::pow(a, exponent.low))
        } else {
            base.corners(exponent, libm::pow)
        })
    }

    fn modulo(self, divisor: Self) -> Self {
        let ends = self.map(|a| Op::Mod.of(a, divisor.low));
        // Within one period the remainder rises as its argument does.
        let period = divisor.low.abs();
        let is_unbroken =
            divisor.width() == 0.0 && Op::Mod.of(self.low, divisor.low) + self.width() < divisor.low.max(0.0);
        if is_unbroken && self.width() < period && self.low % period != 0.0 {
            ends
        } else {
            divisor.hull(Self::point(0.0))
        }
    }

    /// The image under the gamma function, between two of its poles. There its size falls and then rises.
    fn gamma(self) -> Self {
        let ends = self.map(libm::tgamma);
        if digamma(self.low) >= 0.0 || digamma(self.high) <= 0.0 {
            return ends;
        }
        // Below zero, nothing is assumed of the least size.
        ends.hull(Self::point(if self.low > 0.0 { LEAST_GAMMA } else { 0.0 }))
    }

    /// Cuts at zero, where signs change, or else in the middle, on a scale of ratios if it spans decades.
    fn halves(self) -> Option<[Self; 2]> {
        let Self { low, high } = self;
        let sizes = self.abs();
        let cut = if low < 0.0 && high > 0.0 {
            0.0
        } else if sizes.low > 0.0 && sizes.high > 100.0 * sizes.low {
            (sizes.low.sqrt() * sizes.high.sqrt()).copysign(low)
        } else {
            self.middle()
        };
        (low < cut && cut < high).then_some([Self { low, high: cut }, Self { low: cut, high }])
    }
}

impl Op {
    /// Bounds on the operator's value, or `None` if it may have a pole or no value. A unary one ignores `b`.
    pub fn on_intervals(self, a: Interval, b: Interval) -> Option<Interval> {
        let is_sine = a.low >= -1.0 && a.high <= 1.0;
        let result = match self {
            Op::Add => Interval { low: a.low + b.low, high: a.high + b.high },
            Op::Sub => Interval { low: a.low - b.high, high: a.high - b.low },
            Op::Mul => a.corners(b, |a, b| if a == 0.0 || b == 0.0 { 0.0 } else { a * b }),
            Op::Div if !b.contains(0.0) => a.corners(b, |a, b| a / b),
            Op::Pow => a.power(b)?,
            Op::Neg => a.map(|a| -a),
            Op::Square => a.abs().map(|a| a * a),
            Op::Sqrt if a.low >= 0.0 => a.map(f64::sqrt),
            Op::Exp => a.map(libm::exp),
            Op::Log if a.low > 0.0 => a.map(libm::log),
            Op::Sin => a.wave(libm::sin, FRAC_PI_2),
            Op::Cos => a.wave(libm::cos, 0.0),
            Op::Tan if !a.meets(FRAC_PI_2, PI) => a.map(libm::tan),
            Op::Tanh => a.map(libm::tanh),
            Op::Abs => a.abs(),
            Op::Asin if is_sine => a.map(libm::asin),
            Op::Acos if is_sine => a.map(libm::acos),
            Op::Atan => a.map(libm::atan),
            Op::Min => Interval { low: a.low.min(b.low), high: a.high.min(b.high) },
            Op::Max => Interval { low: a.low.max(b.low), high: a.high.max(b.high) },
            Op::Step => a.map(|a| f64::from(a > 0.0)),
            Op::Erf => a.map(libm::erf),
            Op::Logistic => a.map(|a| 1.0 / (1.0 + libm::exp(-a))),
            Op::Mod if !b.contains(0.0) => a.modulo(b),
            Op::Floor => a.map(f64::floor),
            Op::Gamma if a.low > 0.0 || a.low.ceil() > a.high => a.gamma(),
            Op::Sinh => a.map(libm::sinh),
            Op::Cosh => a.abs().map(libm::cosh),
            _ => return None,
        };
        // Overflows that meet, as in `inf - inf`, leave nothing known.
        Some(if result.low <= result.high { result } else { Interval::ALL })
    }
}

/// Encloses the tree's values over the box, or is `None` if the tree may have a pole or no value somewhere in it.
///
/// The user's operators must be written out. An input beyond the end of `inputs` may be any number.
pub fn bounds(nodes: &[Node], inputs: &[Interval]) -> Option<Interval> {
    enclose(nodes, inputs, &mut 0, 0)
}

/// Whether the tree is proven to have a value and no pole all over the box.
///
/// Bounds are too wide where an input occurs twice, as in `1/(x**2 - x + 1)`. So a subtree in doubt is bounded
/// again on halves of the box, at most `budget` times in all.
pub fn is_regular(nodes: &[Node], inputs: &[Interval], mut budget: usize) -> bool {
    enclose(nodes, inputs, &mut budget, 0).is_some()
}

fn enclose(nodes: &[Node], inputs: &[Interval], budget: &mut usize, cuts: usize) -> Option<Interval> {
    // The bounds on each finished subtree, and where it starts.
    let mut stack = TinyVec::<[(Interval, usize); 12]>::new();
    for (index, node) in nodes.iter().enumerate() {
        if node.op.arity() == 0 {
            let range = || inputs.get(node.input as usize).copied().unwrap_or(Interval::ALL);
            stack.push((if node.is_number() { Interval::point(node.value) } else { range() }, index));
            continue;
        }
        let (b, middle) = stack.pop()?;
        let (a, start) = if node.op.arity() == 2 { stack.pop()? } else { (b, middle) };
        let is_square = node.op == Op::Mul && nodes[start..middle] == nodes[middle..index];
        let direct = if is_square { Op::Square } else { node.op }.on_intervals(a, b);
        stack.push((direct.or_else(|| bisect(&nodes[start..=index], inputs, budget, cuts))?, start));
    }
    stack.pop().map(|root| root.0)
}

/// Bounds a tree whose root is in doubt on two halves of the box.
fn bisect(nodes: &[Node], inputs: &[Interval], budget: &mut usize, cuts: usize) -> Option<Interval> {
    *budget = budget.checked_sub(2).filter(|_| cuts < MOST_CUTS)?;
    let (root, _, divisor) = tree::split(nodes);
    let in_doubt = if root.op == Op::Div { divisor } else { nodes };
    // Bounds are exact in an input that occurs once, so only the others are cut, each in turn.
    let mut repeated = TinyVec::<[(usize, [Interval; 2]); 4]>::new();
    for (index, node) in in_doubt.iter().enumerate().filter(|(_, node)| node.op == Op::Input) {
        if in_doubt[..index].iter().filter(|earlier| *earlier == node).count() == 1 {
            let input = node.input as usize;
            repeated.extend(inputs.get(input).and_then(|range| range.halves()).map(|halves| (input, halves)));
        }
    }
    let (input, halves) = repeated[cuts.checked_rem(repeated.len())?];
    let mut part = TinyVec::<[Interval; 12]>::from(inputs);
    let mut on_half = |half| {
        part[input] = half;
        enclose(nodes, &part, budget, cuts + 1)
    };
    Some(on_half(halves[0])?.hull(on_half(halves[1])?))
}
