//! Transforms of the target that turn common shapes of law into sums.

use std::f64::consts::{FRAC_PI_2, PI};
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::vocabulary::deck;
use super::weights::{Weighting, Weights};
use crate::formula::{Node, Op, OpSet};
use crate::regression::data::{Data, Rows};
use crate::simd::Buffer;

/// The function `g` in `g(y) = w0 + w1*t1 + w2*t2 + ...`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Link {
    /// A sum.
    Identity,
    /// A product of powers, times an exponential.
    Log,
    /// One over a sum.
    Reciprocal,
    /// The root of a sum.
    Square,
    /// One over the root of a sum.
    InverseSquare,
    /// The arcsine of a sum.
    Sine,
    /// The arccosine of a sum.
    Cosine,
}

/// Each link, and how often a new model takes it.
const SHARES: [(Link, usize); 7] = [
    (Link::Identity, 14),
    (Link::Log, 16),
    (Link::Reciprocal, 3),
    (Link::Square, 3),
    (Link::InverseSquare, 1),
    (Link::Sine, 1),
    (Link::Cosine, 1),
];

impl Link {
    /// The links that suit the target and the operators, each as many times as its share.
    pub fn usable(data: &Data, operators: OpSet) -> Vec<Self> {
        let target = data.searched().targets();
        let within = |low: f64, high: f64| target.iter().all(|y| (low..=high).contains(y));
        let has_root = operators.has(Op::Sqrt) || operators.has(Op::Pow);
        let has_one_sign = within(0.0, f64::MAX) || within(f64::MIN, 0.0);
        let is_usable = |link| match link {
            Self::Identity => true,
            Self::Log => operators.has(Op::Mul),
            Self::Reciprocal => operators.has(Op::Div),
            Self::Square => has_root && has_one_sign,
            Self::InverseSquare => has_root && has_one_sign && operators.has(Op::Div),
            Self::Sine => operators.has(Op::Asin) && within(-FRAC_PI_2, FRAC_PI_2) && !within(-0.3, 0.3),
            Self::Cosine => operators.has(Op::Acos) && within(0.0, PI) && !within(0.0, 0.3),
        };
        deck(SHARES.into_iter().filter(|(link, _)| is_usable(*link)))
    }

    /// `g(y)`, and the change in `y` for a change of one in it. Near where that is infinite it is capped.
    fn transform(self, y: f64, usual: f64) -> (f64, f64) {
        match self {
            Self::Identity => (y, 1.0),
            Self::Log => (y.abs().ln(), y.abs()),
            Self::Reciprocal => (1.0 / y, y * y),
            Self::Square => (y * y, 0.5 / y.abs().max(0.1 * usual)),
            Self::InverseSquare => (1.0 / (y * y), 0.5 * y.abs().powi(3)),
            Self::Sine => (y.sin(), 1.0 / y.cos().max(0.1)),
            Self::Cosine => (y.cos(), 1.0 / y.sin().max(0.1)),
        }
    }

    /// The power of `y` that it is, if it is one.
    pub fn power(self) -> Option<f64> {
        match self {
            Self::Identity => Some(1.0),
            Self::Reciprocal => Some(-1.0),
            Self::Square => Some(2.0),
            Self::InverseSquare => Some(-2.0),
            Self::Log | Self::Sine | Self::Cosine => None,
        }
    }

    /// The nodes that turn a tree for `y` into one for `g(y)`. The logarithm's factors are split off elsewhere.
    pub fn forward(self) -> Vec<Node> {
        match self {
            Self::Sine => vec![Op::Sin.into()],
            Self::Cosine => vec![Op::Cos.into()],
            _ => raising(self.power().unwrap_or(1.0)),
        }
    }

    /// The nodes that turn a tree for `g(y)` into one for `y`, or for `|y|` if the link loses the sign.
    pub fn backward(self) -> Vec<Node> {
        match self {
            Self::Log => vec![Op::Exp.into()],
            Self::Sine => vec![Op::Asin.into()],
            Self::Cosine => vec![Op::Acos.into()],
            _ => raising(1.0 / self.power().unwrap_or(1.0)),
        }
    }

    /// Whether `y` and `-y` look alike through it.
    pub fn loses_sign(self) -> bool {
        matches!(self, Self::Log | Self::Square | Self::InverseSquare)
    }
}

fn raising(exponent: f64) -> Vec<Node> {
    if exponent == 1.0 { Vec::new() } else { vec![Node::constant(exponent), Op::Pow.into()] }
}

/// A target seen through a link, with rows scaled so that errors in it stand for errors in the target.
#[derive(Debug)]
pub struct Linked {
    /// Each row's scale. Zero hides a row.
    pub scales: Buffer<f64>,
    /// `g(y)` times the scale.
    pub target: Buffer<f64>,
}

/// Rows, with their target through each link that has been asked for.
#[derive(Debug)]
pub struct Batch {
    /// The rows.
    pub rows: Rows,
    /// Whether no later layer will check a verdict reached on these rows.
    pub is_last: bool,
    /// The rows under each weighting.
    weighted: [Rows; 4],
    usual: f64,
    linked: [[OnceLock<Linked>; 4]; SHARES.len()],
    /// Rows where an input is zero and the target may be too, so that its logarithm says nothing.
    near_zero: Vec<usize>,
}

impl Batch {
    /// Gathers some of the searched rows.
    pub fn new(data: &Data, weights: &Weights, samples: &[u32], is_last: bool) -> Self {
        let are_all = samples.len() == data.searched_rows.len() && samples.is_sorted_by(|a, b| a < b);
        let (rows, table) =
            (if are_all { data.searched().clone() } else { data.gather(samples) }, &data.table);
        let weightings = [Weighting::Given, Weighting::Relative, Weighting::Inferred, Weighting::Despiked];
        let weighted = weightings.map(|weighting| weights.apply(weighting, data, &rows, samples));
        let may_be_zero = |&input: &usize| table.lowest[input] <= 0.0 && table.highest[input] >= 0.0;
        let inputs: Vec<usize> = (0..table.first_centred()).filter(may_be_zero).collect();
        let is_near_zero = |&row: &usize| {
            rows.target[row].abs() < 0.05 * data.size
                && inputs.iter().any(|&input| rows.inputs.column(input)[row] == 0.0)
        };
        let near_zero = (0..rows.count()).filter(is_near_zero).collect();
        let usual = data.precision.floor + data.precision.offset.abs();
        Self { rows, is_last, weighted, usual, linked: Default::default(), near_zero }
    }

    /// The rows under a weighting.
    pub fn weighted(&self, weighting: Weighting) -> &Rows {
        &self.weighted[weighting as usize]
    }

    /// The target through a link.
    pub fn linked(&self, link: Link, weighting: Weighting) -> &Linked {
        self.linked[link as usize][weighting as usize].get_or_init(|| {
            let stride = self.rows.inputs.stride();
            let (mut scales, mut target) = (Buffer::zeros(stride), Buffer::zeros(stride));
            for (row, (&y, weight)) in
                self.rows.target.iter().zip(self.weighted(weighting).scales.iter()).enumerate()
            {
                let (value, slope) = link.transform(y, self.usual);
                if (value * slope * weight).is_finite() {
                    (scales[row], target[row]) = (slope * weight, value * slope * weight);
                }
            }
            if matches!(link, Link::Log | Link::Reciprocal | Link::InverseSquare) {
                self.near_zero.iter().for_each(|&row| (scales[row], target[row]) = (0.0, 0.0));
            }
            Linked { scales, target }
        })
    }
}
