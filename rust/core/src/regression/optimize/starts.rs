//! Starting values for a template's constants, drawn so that each part of the form has a telling size.

use rand::RngExt;

use super::{Effort, Objective, Optimizer, Unknowns, named_constant};
use crate::evolution::Rng;
use crate::formula::{Node, Op, tree};
use crate::regression::data::Rows;

/// Each start is the best of up to this many draws.
const MOST_DRAWS: u32 = 12;
const EFFORT: Effort = Effort { passes: 50, tolerance: 1e-7, ..Effort::FROM_AFAR };

/// One local minimum, from new values for the template's constants: for all, or for a few if `keeps_most`.
pub fn restart(
    from: &[Node],
    keeps_most: bool,
    optimizer: &mut Optimizer,
    objective: Objective,
    rng: &mut Rng,
) -> (Vec<Node>, f64) {
    let unknowns = Unknowns::of(from);
    let open = |nodes: &mut [Node], rng: &mut Rng| {
        // Constants that are written side by side tend to describe one feature, so they are drawn together.
        let first = rng.random_range(0..unknowns.count().max(1));
        let drawn = if keeps_most { first..first + rng.random_range(1..=4) } else { 0..usize::MAX };
        unknowns.set(nodes, |slot, node| {
            if drawn.contains(&slot) && (node.input > 0 || !keeps_most) { f64::NAN } else { node.value }
        });
    };
    minimum(from, open, optimizer, objective, rng)
}

/// One local minimum, from the `given` value of each of the template's constants that has one, and new ones for the rest.
pub fn from_given(
    from: &[Node],
    given: &[Option<f64>],
    optimizer: &mut Optimizer,
    objective: Objective,
    rng: &mut Rng,
) -> (Vec<Node>, f64) {
    let start = |node: &Node| *given.get(named_constant(node)?)?;
    let open = |nodes: &mut [Node], _: &mut Rng| {
        Unknowns::of(from).set(nodes, |_, node| start(node).unwrap_or(f64::NAN))
    };
    minimum(from, open, optimizer, objective, rng)
}

/// Descends from the best of a few draws. `open` sets the numbers to draw to NaN.
fn minimum(
    from: &[Node],
    open: impl Fn(&mut [Node], &mut Rng),
    optimizer: &mut Optimizer,
    objective: Objective,
    rng: &mut Rng,
) -> (Vec<Node>, f64) {
    let (unknowns, rows) = (Unknowns::of(from), objective.rows.sample());
    let linear = unknowns.linear(from);
    let size = root_mean_square(rows.targets());
    let mut best = (from.to_vec(), f64::INFINITY);
    for _ in 0..rng.random_range(1..=MOST_DRAWS) {
        let mut nodes = from.to_vec();
        open(&mut nodes, rng);
        let root = nodes.len() - 1;
        Draw { nodes: &mut nodes, optimizer, rows, rng }.aim(root, size);
        let mut values: Vec<f64> = unknowns.positions.iter().map(|&position| nodes[position].value).collect();
        // Equal values are often a pole of the form, so a pair in the wrong order changes places.
        for [lower, upper] in optimizer.ordered(&nodes, &unknowns) {
            (values[lower], values[upper]) =
                (values[lower].min(values[upper]), values[lower].max(values[upper]));
        }
        optimizer.set_within(&mut nodes, &unknowns, |slot, _| values[slot]);
        let loss = optimizer.project(&mut nodes, &unknowns, &linear, objective).loss;
        if loss < best.1 {
            best = (nodes, loss);
        }
    }
    if best.1.is_finite() {
        best.1 = optimizer.descend(&mut best.0, objective, EFFORT).loss;
    }
    best
}

/// Of the forms that differ only in signs and predict alike, as `exp(-x**2/w**2)` does, takes the most positive.
pub fn prefer_positive(nodes: &mut [Node], optimizer: &mut Optimizer, rows: &Rows) {
    let (unknowns, values) = (Unknowns::of(nodes), optimizer.values(nodes, &rows.inputs).to_vec());
    let pairs = (0..unknowns.count()).flat_map(|second| (0..=second).rev().map(move |first| [first, second]));
    for pair in pairs {
        let may_flip = |&slot: &usize| {
            let node = &nodes[unknowns.positions[slot]];
            node.input > 0 && node.value < 0.0 && -node.value <= optimizer.range(node)[1]
        };
        if pair.iter().all(may_flip) {
            let mut flipped = nodes.to_vec();
            optimizer.set_within(
                &mut flipped,
                &unknowns,
                |slot, value| if pair.contains(&slot) { -value } else { value },
            );
            let is_alike = |(new, old): (&f64, &f64)| (new - old).abs() <= 1e-13 * old.abs();
            if optimizer.values(&flipped, &rows.inputs).iter().zip(&values).all(is_alike) {
                nodes.copy_from_slice(&flipped);
            }
        }
    }
}

fn root_mean_square(values: &[f64]) -> f64 {
    (values.iter().map(|value| value * value).sum::<f64>() / values.len() as f64).sqrt()
}

/// Gives a value to each parameter that is NaN.
struct Draw<'a, 'b> {
    nodes: &'a mut [Node],
    optimizer: &'a mut Optimizer<'b>,
    rows: &'a Rows,
    rng: &'a mut Rng,
}

impl Draw<'_, '_> {
    fn part(&self, root: usize) -> &[Node] {
        &self.nodes[tree::subtree(self.nodes, root)]
    }

    fn open_count(&self, root: usize) -> usize {
        self.part(root).iter().filter(|node| node.value.is_nan()).count()
    }

    fn values(&mut self, root: usize) -> &[f64] {
        self.optimizer.values(&self.nodes[tree::subtree(self.nodes, root)], &self.rows.inputs)
    }

    /// A number of either sign, mostly positive, between two powers of ten.
    fn between(&mut self, low: f64, high: f64) -> f64 {
        10f64.powf(self.rng.random_range(low..high)) * if self.rng.random_ratio(2, 3) { 1.0 } else { -1.0 }
    }

    fn set(&mut self, position: usize, wanted: f64) {
        let node = self.nodes[position];
        let [low, high] = self.optimizer.range(&node);
        let wanted = if wanted.is_normal() { wanted } else { self.between(-2.0, 2.0) };
        let is_boxed = low > f64::MIN && high < f64::MAX;
        let value = match [wanted, -wanted].into_iter().find(|value| (low..=high).contains(value)) {
            Some(value) if !is_boxed || self.rng.random() => value,
            _ if is_boxed => low + (high - low) * self.rng.random::<f64>(),
            _ if low > f64::MIN => low + wanted.abs(),
            _ => high - wanted.abs(),
        };
        self.nodes[position].value = value;
        let copies =
            self.nodes.iter_mut().filter(|other| other.op == Op::Parameter && other.input == node.input);
        let copies = copies.filter(|copy| copy.input > 0);
        copies.for_each(|copy| copy.value = value);
    }

    /// Draws the open parameters under `root` so that its values are of about the size `wanted`.
    fn aim(&mut self, root: usize, wanted: f64) {
        if self.open_count(root) == 0 {
            return;
        }
        let op = self.nodes[root].op;
        let inner = match op {
            Op::Parameter => return self.set(root, wanted),
            _ if op.arity() == 2 => return self.aim_pair(root, wanted),
            Op::Neg => -wanted,
            Op::Abs => wanted,
            Op::Square => wanted.abs().sqrt(),
            Op::Sqrt => wanted * wanted,
            Op::Log => self.between(-1.0, 2.0).abs(),
            Op::Asin | Op::Acos => self.between(-1.5, -0.2),
            // Up to the highest frequency that evenly spaced rows can show.
            Op::Sin | Op::Cos => self.between(-0.3, (1.8 * self.rows.count() as f64).log10()).abs(),
            Op::Exp if self.rng.random() => -self.between(-1.0, 2.3).abs(),
            _ => self.between(-1.0, 1.3),
        };
        self.aim(root - 1, inner);
    }

    fn aim_pair(&mut self, root: usize, wanted: f64) {
        let (op, right) = (self.nodes[root].op, root - 1);
        let left = tree::subtree(self.nodes, right).start - 1;
        if op == Op::Pow {
            let power = self.between(-0.5, 0.7);
            self.aim(right, power);
            let base = wanted.abs().powf(1.0 / self.values(right)[0]);
            let base = if self.rng.random() { base } else { self.between(-1.0, 1.0).abs() };
            return self.aim(left, base);
        }
        // The side that the data fix goes first, and the other is sized against it.
        let rank = |side: usize| (self.open_count(side) > 0, !tree::has_input(self.part(side)));
        let (first, second) = if rank(right) < rank(left) { (right, left) } else { (left, right) };
        let is_product = matches!(op, Op::Mul | Op::Div);
        let own = self.between(-1.0, 0.5) * if is_product { 1.0 } else { wanted };
        self.aim(first, own);
        let row = self.rng.random_range(0..self.rows.count());
        let values = self.values(first);
        let (sample, size) = (values[row], root_mean_square(values).copysign(values[row]));
        let other = match op {
            Op::Mul => wanted / size,
            Op::Div if first == left => size / wanted,
            Op::Div => wanted * size,
            // A centre or a threshold lies among the data.
            _ if self.rng.random_ratio(if op == Op::Add { 1 } else { 4 }, 6) => {
                if op == Op::Add {
                    -sample
                } else {
                    sample
                }
            }
            _ => size * self.between(-1.5, 1.2),
        };
        self.aim(second, other);
    }
}
