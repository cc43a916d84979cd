//! The one snapping loop: numbers become simple ones, and the tree is simplified, for as long as the score falls.

use super::description::Alphabet;
use super::polish::Polisher;
use crate::formula::numbers::{Simple, round_to_digits};
use crate::formula::{Node, Op, tree};
use crate::regression::data::Rows;
use crate::regression::noise::Loss;
use crate::regression::optimize::{Curvature, Objective, Unknowns};

/// Snapping ends when the data have objected this many times in a row.
const MOST_REFUSALS: usize = 4;
/// A simple value is tried only within this many standard errors.
const FARTHEST: f64 = 4.0;
/// About what the structure saves when a zero takes a term with it, or a one a factor.
const REMOVAL_NATS: f64 = 2.0;

/// Other numbers can stand in for one whose variance they inflate this many times.
const REDUNDANT: f64 = 1e12;

/// The quick rows under one formula's noise, on which its variants are compared without inferring that again.
pub(super) struct Frozen<'a> {
    pub loss: &'a Loss,
    pub rows: Rows,
    pub alphabet: Alphabet,
    /// Whether the formula is exact on the rows with weight. Errors are then relative, and variants must be exact too.
    pub is_exact: bool,
    pub has_blunders: bool,
}

/// A tree at its optimum on frozen rows.
pub(super) struct Variant {
    pub nodes: Vec<Node>,
    curvature: Curvature,
    /// The variance of one row's error.
    variance: f64,
    /// The parts of the score that differ between variants.
    pub score: f64,
}

/// A fitted number that the search put in.
#[derive(Clone, Copy)]
pub(super) struct FreeNumber {
    pub position: usize,
    pub value: f64,
    /// Its standard error, which is infinite if other numbers can stand in for it.
    pub error: f64,
    slot: usize,
}

impl Polisher<'_> {
    pub(super) fn variant(&mut self, mut nodes: Vec<Node>, frozen: &Frozen) -> Variant {
        let (likelihood, objective) =
            (&self.task.likelihood, Objective { loss: frozen.loss, rows: &frozen.rows });
        let curvature = self.optimizer.fit(&mut nodes, objective, self.effort());
        let (rows, unknowns) = (curvature.rows as f64, Unknowns::of(&nodes).count());
        let free = (rows - unknowns as f64).max(1.0);
        let variance =
            (curvature.loss * rows / free).max(if frozen.is_exact { self.exact_loss() } else { 1e-300 });
        let errors = match curvature.loss {
            loss if frozen.is_exact => {
                if loss <= self.exact_loss() {
                    0.0
                } else {
                    f64::INFINITY
                }
            }
            _ if likelihood.is_gaussian() => (rows * variance.ln() + free) / 2.0,
            _ => {
                rows * likelihood
                    .noise(&frozen.rows, self.optimizer.values(&nodes, &frozen.rows.inputs), unknowns)
                    .nats
            }
        };
        let described = self.description(&nodes, frozen.alphabet);
        // Digits that fall on a simple number by chance are too rare to weigh against its oddness.
        let numbers = if frozen.is_exact { 2.0 * described.constants } else { described.constants };
        Variant { score: errors + described.structure + numbers, nodes, curvature, variance }
    }

    /// Snaps and simplifies in turn, as each opens the way for the other.
    pub(super) fn tidy(&mut self, nodes: Vec<Node>, frozen: &Frozen) -> Vec<Node> {
        let (prior, algebra, start) = (&self.task.prior, self.task.algebra(), self.variant(nodes, frozen));
        let mut best = self.snap(start, frozen);
        for _ in 0..3 {
            let shorter = prior.rewritten(&best.nodes, |filling| algebra.simplify(filling));
            if tree::shape_hash(&shorter) == tree::shape_hash(&best.nodes) {
                break;
            }
            let shorter = self.variant(shorter, frozen);
            let (before, has_same_values) =
                (tree::parameter_count(&shorter.nodes), shorter.score.is_finite());
            let snapped = self.snap(shorter, frozen);
            // The algebra knows better than the score which of two equal forms reads well.
            if !has_same_values || snapped.score > best.score + FARTHEST {
                break;
            }
            best = snapped;
            if tree::parameter_count(&best.nodes) == before {
                break;
            }
        }
        let nodes = self.without_lost_ones(best, frozen);
        prior.rewritten(&nodes, without_idle_numbers)
    }

    /// A tree without the ones that are lost beside what they are added to. They cost so little that a formula
    /// with one can pass for simpler than the usual form of the same law.
    fn without_lost_ones(
        &mut self,
        Variant { mut nodes, curvature, .. }: Variant,
        frozen: &Frozen,
    ) -> Vec<Node> {
        let (prior, objective) = (&self.task.prior, Objective { loss: frozen.loss, rows: &frozen.rows });
        let limit = if frozen.is_exact {
            self.exact_loss()
        } else {
            curvature.loss * (1.0 + 1.0 / curvature.rows as f64)
        };
        let mut has_changed = false;
        for position in 0..nodes.len() {
            if nodes[position].op == Op::Constant
                && nodes[position].value.abs() == 1.0
                && let Some(trial) = prior.template.replaced(&nodes, position, &[Node::constant(0.0)])
                && trial.len() == nodes.len()
                && self.optimizer.loss(&trial, objective) <= limit
            {
                (nodes, has_changed) = (trial, true);
            }
        }
        if has_changed {
            prior.rewritten(&nodes, |filling| self.task.algebra().collect(filling))
        } else {
            nodes
        }
    }

    /// The numbers of a variant that may be snapped: all but a template's own constants.
    pub(super) fn free_numbers(&self, variant: &Variant) -> Vec<FreeNumber> {
        let Some(covariance) = variant.curvature.covariance() else { return Vec::new() };
        let free = |(slot, position): (usize, usize)| {
            let inflation = covariance[(slot, slot)] * variant.curvature.hessian()[(slot, slot)];
            let is_determined = (f64::MIN_POSITIVE..REDUNDANT).contains(&inflation);
            let error = if is_determined {
                (covariance[(slot, slot)] * variant.variance).sqrt()
            } else {
                f64::INFINITY
            };
            let value = variant.nodes[position].value;
            self.task.prior.template.locate(&variant.nodes, position).map(|_| FreeNumber {
                position,
                value,
                error,
                slot,
            })
        };
        Unknowns::of(&variant.nodes).positions.into_iter().enumerate().filter_map(free).collect()
    }

    /// Sets numbers to simple values, the surest first, while that lowers the score.
    fn snap(&mut self, mut best: Variant, frozen: &Frozen) -> Variant {
        'accepted: loop {
            let numbers = self.free_numbers(&best).into_iter();
            let values = |number: FreeNumber| match number.error.is_finite() {
                true => [likeliest(&best.nodes, &number, frozen), None],
                false => [Some(1.0_f64.copysign(number.value)), Some(0.0)],
            };
            let mut snaps: Vec<_> = numbers
                .flat_map(|number| values(number).into_iter().flatten().map(move |value| (value, number)))
                .collect();
            // By how much a snap would raise the squared error if nothing else moved.
            let upset = |(value, number): &(f64, FreeNumber)| match number.error.is_finite() {
                true => (value - number.value).powi(2) * best.curvature.hessian()[(number.slot, number.slot)],
                false => f64::INFINITY,
            };
            // A zero takes a whole term with it, and the numbers inside that nothing pins down.
            let is_idle = |(value, number): &(f64, FreeNumber)| *value == 0.0 && number.error.is_finite();
            snaps.sort_by(|a, b| is_idle(b).cmp(&is_idle(a)).then(upset(a).total_cmp(&upset(b))));
            for (value, number) in snaps.into_iter().take(MOST_REFUSALS) {
                let trial = self.snapped(&best, &number, value, frozen);
                if trial.score < best.score
                    && tree::parameter_count(&trial.nodes) < tree::parameter_count(&best.nodes)
                {
                    best = trial;
                    continue 'accepted;
                }
            }
            return best;
        }
    }

    /// A variant with one number fixed, the others refitted, and the parts gone that a zero or a one makes idle.
    fn snapped(&mut self, from: &Variant, number: &FreeNumber, value: f64, frozen: &Frozen) -> Variant {
        let (prior, algebra, mut nodes) = (&self.task.prior, self.task.algebra(), from.nodes.clone());
        if let Some(covariance) = from.curvature.covariance() {
            // The others start where their covariance with it predicts.
            let rate = (value - number.value) / covariance[(number.slot, number.slot)];
            Unknowns::of(&from.nodes).set(&mut nodes, |slot, node| {
                let ([low, high], shift) =
                    (self.optimizer.range(node), rate * covariance[(slot, number.slot)]);
                (node.value + if shift.is_finite() { shift } else { 0.0 }).clamp(low, high)
            });
        }
        let nodes =
            prior.template.replaced(&nodes, number.position, &[Node::constant(value)]).unwrap_or(nodes);
        let fixed = self.variant(nodes, frozen);
        if ![0.0, 0.5, 1.0, 2.0].contains(&value.abs()) || !fixed.score.is_finite() {
            return fixed;
        }
        let collected = prior.rewritten(&fixed.nodes, |filling| algebra.collect(filling));
        if tree::complexity(&collected) >= tree::complexity(&fixed.nodes) {
            return fixed;
        }
        let collected = self.variant(collected, frozen);
        if collected.score < fixed.score + FARTHEST { collected } else { fixed }
    }

    /// Takes from an exact tree's numbers the digits that only rounding put there. Says whether it is still exact.
    pub(super) fn shorten_digits(&mut self, nodes: &mut [Node], frozen: &Frozen) -> bool {
        let loss = self.optimizer.loss(nodes, Objective::squares(&frozen.rows));
        let close = 1e3 * self.task.data.precision.relative;
        for closeness in [close, close / 300.0] {
            let mut short = nodes.to_vec();
            Unknowns::of(nodes).set(&mut short, |_, &Node { value, .. }| {
                let mut rounded = (1..10).map(|digits| round_to_digits(value, digits));
                rounded.find(|rounded| (rounded - value).abs() <= closeness * value.abs()).unwrap_or(value)
            });
            let is_within = |node: &Node| {
                (self.optimizer.range(node)[0]..=self.optimizer.range(node)[1]).contains(&node.value)
            };
            if short.iter().all(is_within)
                && self.optimizer.loss(&short, Objective::squares(&frozen.rows)) <= 1.5 * loss + 1e-29
            {
                nodes.copy_from_slice(&short);
                break;
            }
        }
        loss <= self.exact_loss()
    }
}

/// The simple value that a number most likely has, if one is expected to lower the score.
/// The better the number is known, the less likely it is to lie near a simple one by chance.
pub(super) fn likeliest(
    nodes: &[Node],
    &FreeNumber { position, value, error, .. }: &FreeNumber,
    frozen: &Frozen,
) -> Option<f64> {
    let is_exponent = nodes.get(position + 1).is_some_and(|next| next.op == Op::Pow);
    // An offset has the target's unit, in which one is a number like any other.
    let may_be_one = !is_offset(nodes, position);
    let (sharpness, alphabet) =
        ((value.abs() / error).ln(), Alphabet { fitted_number: f64::MAX, ..frozen.alphabet });
    let gain = |simple: Simple| {
        let saved = match simple.value {
            0.0 => frozen.alphabet.fitted_number + REMOVAL_NATS,
            1.0 if may_be_one => sharpness.max(2.0) + REMOVAL_NATS,
            _ => sharpness - alphabet.simple_number(simple.value, !is_exponent),
        };
        (saved - ((simple.value - value.abs()) / error).powi(2) / 2.0, simple.value.copysign(value) + 0.0)
    };
    let gains = Simple::near(value, FARTHEST * error).map(gain).filter(|(gain, _)| *gain > 0.0);
    gains.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, value)| value)
}

/// A tree without the zeros that it adds, and the ones that it multiplies by or raises to.
fn without_idle_numbers(nodes: &[Node]) -> Vec<Node> {
    let (root, first, second) = tree::split(nodes);
    let [first, second] =
        [first, second].map(|part| if part.is_empty() { Vec::new() } else { without_idle_numbers(part) });
    let idle = [Node::constant(if matches!(root.op, Op::Add | Op::Sub) { 0.0 } else { 1.0 })];
    match root.op {
        Op::Add | Op::Sub | Op::Mul | Op::Div | Op::Pow if second == idle => first,
        Op::Add | Op::Mul if first == idle => second,
        _ => [first, second, vec![root]].concat(),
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
