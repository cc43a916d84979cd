//! Which simple value a fitted number might really have.

use crate::formula::numbers::Simple;
use crate::formula::{Node, Op, tree};

/// Exponents are often simple. Other numbers depend on the units, and need this many nats more of evidence.
const COEFFICIENT_DOUBT: f64 = 3.0;
/// The most that χ² may rise for a number other than zero or one: four standard errors.
pub const MOST_ALLOWANCE: f64 = 16.0;
/// Snapping ends when the data have objected this many times in a row.
pub const MOST_REFUSALS: usize = 4;

/// A simple value to try for a parameter.
pub struct Snap {
    pub position: usize,
    pub value: f64,
    /// By how much it may raise χ², and how much of that it is expected to leave unused.
    pub allowance: f64,
    pub margin: f64,
}

impl Snap {
    /// The likeliest for the parameter at `position`, which `rows` rows gave this standard error.
    pub fn likeliest(nodes: &[Node], position: usize, error: f64, rows: usize) -> Option<Self> {
        let value = nodes[position].value;
        // The better a number is known, the less likely it is to lie near a simple one by chance.
        let sharpness = (value.abs() / error).ln();
        let is_exponent = nodes.get(position + 1).is_some_and(|next| next.op == Op::Pow);
        let doubt = if is_exponent { 0.0 } else { COEFFICIENT_DOUBT };
        // An offset has the target's unit, in which one is a number like any other.
        let may_be_one = !error.is_finite() || !is_offset(nodes, position);
        let snap = |simple: Simple| {
            let allowance = if simple.value == 0.0 || (simple.value == 1.0 && may_be_one) {
                ((rows as f64).ln() + 2.0).max(2.0 * sharpness.min(8.0))
            } else {
                (2.0 * (sharpness - simple.surprise() - doubt)).min(MOST_ALLOWANCE)
            };
            let cost = ((simple.value - value.abs()) / error).powi(2) + simple.surprise();
            let margin = allowance - cost + simple.surprise().min(allowance.max(0.0)) / 2.0;
            Self { position, value: simple.value.copysign(value) + 0.0, allowance, margin }
        };
        let snaps = Simple::near(value, 4.0 * error).map(snap).filter(|snap| snap.margin > 0.0);
        snaps.max_by(|a, b| a.margin.total_cmp(&b.margin))
    }
}

/// Whether the leaf at `position` is a term of the outermost sum.
fn is_offset(nodes: &[Node], position: usize) -> bool {
    let (root, first, second) = tree::split(nodes);
    match (root.op, position.checked_sub(first.len())) {
        (Op::Add | Op::Sub, None) => is_offset(first, position),
        (Op::Add | Op::Sub, Some(position)) => is_offset(second, position),
        _ => nodes.len() == 1,
    }
}
