//! How well a fitted formula can be expected to do on rows that it has not seen.

use serde::{Deserialize, Serialize};

use super::constants::{Curvature, Fitter, Unknowns};
use super::rows::{Rows, Weighting};
use crate::formula::{Node, Op, tree};
use crate::simd::{Buffer, vectors};

/// A formula with a pole between its rows must have this many times less loss to be preferred.
const POLE_PENALTY: f64 = 8.0;
/// The same for one that is undefined once the inputs are recombined, as the next row may well be. A law can be so too.
const EDGE_PENALTY: f64 = 1.25;
/// A row that alone decides a parameter has no leave-one-out error. This caps the claim.
const MOST_LEVERAGE: f64 = 0.999;

/// What a formula's loss on its own rows hides.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Risk {
    /// The expected loss on new rows over the loss on these: at least one.
    pub inflation: f64,
    /// What the loss is further multiplied by to pay for the parameters' digits.
    pub digits: f64,
    /// How many Gaussian errors would pin the loss down as well as these errors do.
    pub effective_rows: f64,
}

impl Risk {
    /// That of a loss which was measured on so many rows that were not fitted.
    pub fn none(rows: usize) -> Self {
        Self { inflation: 1.0, digits: 1.0, effective_rows: rows as f64 }
    }

    /// As [`assess`] for a `loss` other than squares, where each row and each number is taken to be a usual one.
    pub fn rough(fitter: &mut Fitter, nodes: &[Node], loss: f64, rows: &Rows) -> Self {
        let (count, unknowns) = (rows.count() as f64, Unknowns::of(nodes).count() as f64);
        let left_out = (count + unknowns) / (count - unknowns).max(0.01);
        let digits = digits_penalty(std::iter::repeat_n(1.0 / loss, unknowns as usize), rows);
        Self { inflation: left_out * pole_penalty(fitter, nodes, rows), digits, effective_rows: count }
    }
}

/// Estimates leave-one-out errors from each row's leverage, and looks for poles.
pub fn assess(fitter: &mut Fitter, nodes: &[Node], curvature: &Curvature, rows: &Rows) -> Risk {
    let (count, stride) = (tree::parameter_count(nodes), rows.inputs.stride());
    let (errors, slopes) = fitter.linearise(nodes, count, rows, Weighting::Given).split_at(stride);
    let (mut leverages, mut mixed) = (vec![0.0; stride], Buffer::zeros(stride));
    if let Some(covariance) = curvature.covariance() {
        for (weights, slope) in covariance.as_slice().chunks(count.max(1)).zip(slopes.chunks(stride)) {
            mixed.fill(0.0);
            vectors::subtract_columns(&mut mixed, slopes, weights);
            leverages
                .iter_mut()
                .zip(mixed.iter().zip(slope))
                .for_each(|(sum, (mixed, slope))| *sum -= mixed * slope);
        }
    }
    let total = curvature.loss * rows.count() as f64;
    let (mut left_out, mut fourth_powers) = (0.0, 0.0);
    for (error, leverage) in errors.iter().zip(leverages) {
        let share = error * error / total;
        // A row that the fit passes right through hides its error, so it is charged a usual one.
        let leverage = if leverage > 0.0 { leverage.min(MOST_LEVERAGE) } else { 0.0 };
        left_out +=
            (share / (1.0 - leverage).powi(2)).max(leverage.powi(2) / (1.0 - leverage) / rows.count() as f64);
        fourth_powers += share * share;
    }
    let values = nodes.iter().filter(|node| node.op == Op::Parameter).map(|node| node.value);
    let effect =
        |(value, slope): (f64, &[f64])| slope.iter().map(|slope| (slope * value).powi(2)).sum::<f64>();
    let digits = digits_penalty(values.zip(slopes.chunks(stride)).map(|pair| effect(pair) / total), rows);
    let poles = pole_penalty(fitter, nodes, rows);
    Risk {
        inflation: left_out.max(1.0) * poles,
        digits,
        effective_rows: (3.0 / fourth_powers).min(rows.count() as f64),
    }
}

/// A parameter that must be stated to many digits was a lucky find. On few rows that outweighs all else.
/// Each one's `effect` on the predictions is given as a multiple of the loss.
fn digits_penalty(effects: impl Iterator<Item = f64>, rows: &Rows) -> f64 {
    let nats: f64 = effects.map(|effect| effect.clamp(1.0, 1e24).ln()).filter(|nats| nats.is_finite()).sum();
    (nats / rows.count() as f64).exp()
}

/// What a formula's loss is multiplied by for a pole between its rows, or a gap in its domain beside them.
fn pole_penalty(fitter: &mut Fitter, nodes: &[Node], rows: &Rows) -> f64 {
    if has_pole(fitter, nodes, rows) {
        return POLE_PENALTY;
    }
    let is_defined = fitter.values_on(nodes, rows.recombined()).iter().all(|value| value.is_finite());
    if is_defined { 1.0 } else { EDGE_PENALTY }
}

/// Whether something that the tree divides by, or takes the logarithm of, changes sign between rows or is zero on one.
fn has_pole(fitter: &mut Fitter, nodes: &[Node], rows: &Rows) -> bool {
    (0..nodes.len()).any(|index| {
        let (root, first, second) = tree::split(&nodes[tree::subtree(nodes, index)]);
        match root.op {
            Op::Div => crosses_zero(fitter, second, rows),
            Op::Log => crosses_zero(fitter, first, rows),
            Op::Pow => matches!(second, [power] if power.value < 0.0) && crosses_zero(fitter, first, rows),
            Op::Tan => {
                let branch = |angle: &f64| (angle / std::f64::consts::PI).round();
                let angles = fitter.values(first, rows);
                angles.iter().any(|angle| branch(angle) != branch(&angles[0]))
            }
            _ => false,
        }
    })
}

fn crosses_zero(fitter: &mut Fitter, nodes: &[Node], rows: &Rows) -> bool {
    let (root, first, second) = tree::split(nodes);
    match root.op {
        Op::Constant | Op::Parameter | Op::Exp => false,
        Op::Mul => crosses_zero(fitter, first, rows) || crosses_zero(fitter, second, rows),
        Op::Div | Op::Neg | Op::Square | Op::Sqrt | Op::Abs | Op::Pow => crosses_zero(fitter, first, rows),
        _ => {
            let values = fitter.values(nodes, rows);
            values.iter().any(|&value| value <= 0.0) && values.iter().any(|&value| value >= 0.0)
        }
    }
}
