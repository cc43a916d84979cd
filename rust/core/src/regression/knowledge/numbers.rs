//! Changes to the numbers that the search put into holes: named constants, whole numbers, and none to spare.

use super::Knowledge;
use super::descent::Descent;
use super::spread::Spread;
use crate::formula::numbers::{Simple, round_to_digits};
use crate::formula::{Node, Op, OpSet, tree};
use crate::regression::constants::Unknowns;
use crate::regression::snaps::{MOST_ALLOWANCE, MOST_REFUSALS, Snap};
use crate::regression::structure::Numbers;

/// The powers of one named constant that a number is compared with. Pairs take only the first four.
const POWERS: [f64; 10] = [1.0, -1.0, 2.0, -2.0, 3.0, -3.0, 4.0, -4.0, 0.5, -0.5];
/// A fitted number in a hole.
struct Free {
    position: usize,
    value: f64,
    /// Its standard error, which is infinite if other numbers can stand in for it.
    error: f64,
}

impl Knowledge {
    fn free_numbers(&self, nodes: &[Node], descent: &mut Descent) -> Vec<Free> {
        let (unknowns, rows) = (Unknowns::of(nodes), self.data.quick());
        let errors =
            Spread::of(nodes, &self.loss, &self.data, rows, descent).errors(self.data.searched().count());
        let free = |(&position, error): (&usize, f64)| {
            let value: f64 = nodes[position].value;
            let error = if error.is_nan() { 1e-3 * value.abs() } else { error };
            let error = error.max(self.data.precision.relative * value.abs());
            self.template.locate(nodes, position).map(|_| Free { position, value, error })
        };
        unknowns.positions.iter().zip(errors).filter_map(free).collect()
    }

    /// The formula with a tree in place of one number, refitted.
    fn replaced(
        &self,
        nodes: &[Node],
        position: usize,
        part: &[Node],
        tidies: bool,
        descent: &mut Descent,
    ) -> Vec<Node> {
        let Some((hole, place)) = self.template.locate(nodes, position) else { return nodes.to_vec() };
        let mut filling = self.template.fillings(nodes)[hole].to_vec();
        filling.splice(place..=place, part.iter().copied());
        let mut nodes = self.template.refilled(nodes, hole, &filling);
        self.refine(&mut nodes, descent);
        if tidies { self.filled(&nodes, hole, self.template.fillings(&nodes)[hole]) } else { nodes }
    }

    fn is_no_worse(&self, new: &[Node], old: &[Node], allowance: f64, descent: &mut Descent) -> bool {
        if self.is_exact(old, &self.data, descent) {
            return self.is_exact(new, &self.data, descent);
        }
        let limit =
            self.standing(old, &self.data, descent) * (1.0 + allowance / self.data.searched().count() as f64);
        self.standing(new, &self.data, descent) <= limit
    }

    /// Snaps the holes' numbers with the template's constants free to follow, as they were not in the search.
    /// In `a*f(x)` or `b + f(x)`, the constant so takes over the hole's own factor or offset.
    pub(super) fn snap_numbers(&self, nodes: &mut Vec<Node>, descent: &mut Descent) {
        loop {
            let is_exact = self.is_exact(nodes, &self.data, descent);
            let likeliest = |Free { position, error, .. }| {
                // The errors of an exact formula are rounding, whose spread is only roughly known.
                let error = if is_exact { f64::max(100.0 * error, 1e-9) } else { error };
                Snap::likeliest(nodes, position, error, self.data.searched().count())
            };
            let mut snaps: Vec<Snap> =
                self.free_numbers(nodes, descent).into_iter().filter_map(likeliest).collect();
            snaps.sort_by(|a, b| b.margin.total_cmp(&a.margin));
            let shorter = snaps.into_iter().take(MOST_REFUSALS).find_map(|snap| {
                let trial = self.replaced(nodes, snap.position, &[Node::constant(snap.value)], true, descent);
                let has_fewer = tree::parameter_count(&trial) < tree::parameter_count(nodes);
                (has_fewer && self.is_no_worse(&trial, nodes, snap.allowance, descent)).then_some(trial)
            });
            let Some(shorter) = shorter else { return };
            *nodes = shorter;
        }
    }

    /// Writes numbers as simple multiples of powers of the named constants, where the data allow it.
    pub(super) fn name_numbers(&self, nodes: &mut Vec<Node>, descent: &mut Descent) {
        let named = self.given..self.template.width;
        let singles = named.clone().flat_map(|column| POWERS.map(|power| (column, power)));
        let mut products: Vec<Vec<(usize, f64)>> = singles.clone().map(|single| vec![single]).collect();
        let small: Vec<_> = singles.filter(|(_, power)| POWERS[..4].contains(power)).collect();
        products.extend(
            small.iter().flat_map(|&a| small.iter().filter(move |b| a.0 < b.0).map(move |&b| vec![a, b])),
        );
        let mut refused = 0;
        while let Some((position, part)) = {
            let candidates = self.free_numbers(nodes, descent).into_iter();
            candidates
                .filter_map(|free| Some((free.position, self.likeliest_name(&free, &products)?)))
                .nth(refused)
        } {
            let trial = self.replaced(nodes, position, &part, false, descent);
            let stays_sound = self.may_be_sound(&trial) || !self.may_be_sound(nodes);
            if stays_sound && self.is_no_worse(&trial, nodes, MOST_ALLOWANCE, descent) {
                *nodes = trial;
            } else {
                refused += 1;
            }
        }
        for hole in 0..self.template.holes.len() {
            *nodes = self.filled(nodes, hole, self.template.fillings(nodes)[hole]);
        }
    }

    /// As in snapping, the better a number is known, the more unexpected a match it may have.
    fn likeliest_name(&self, free: &Free, products: &[Vec<(usize, f64)>]) -> Option<Vec<Node>> {
        let mut best = (2.0 * (free.value.abs() / free.error).ln(), None);
        for product in products {
            let size: f64 =
                product.iter().map(|&(column, power)| self.data.table.lowest[column].powf(power)).product();
            let (ratio, error) = (free.value / size, free.error / size.abs());
            let oddness: f64 = product.iter().map(|(_, power)| 1.0 + (power.abs() - 1.0).abs()).sum();
            for simple in Simple::near(ratio, 4.0 * error).filter(|simple| simple.value > 0.0) {
                let cost =
                    ((simple.value - ratio.abs()) / error).powi(2) + 2.0 * (simple.surprise() + oddness);
                if cost < best.0 {
                    best = (cost, Some((simple.value.copysign(ratio), product)));
                }
            }
        }
        let (factor, product) = best.1?;
        Some(
            [&[Node::constant(factor)], &super::groups::tree_of(product, 1.0)[..], &[Op::Mul.into()]]
                .concat(),
        )
    }

    /// Rounds each number, the least doubtful first, and refits the others. Gives up if one cannot be written.
    pub(super) fn round_numbers(&self, nodes: &mut Vec<Node>, descent: &mut Descent) -> Option<()> {
        let is_whole = self.numbers == Numbers::Integer;
        let nearest = |value: f64, is_power: bool| match value.abs() {
            _ if !is_whole && !is_power => value.round().clamp(-1.0, 1.0),
            size if is_whole && !is_power && size < 0.7 && size > 1e-9 => 1.0 / (1.0 / value).round(),
            _ => value.round(),
        };
        loop {
            let rounded = self.free_numbers(nodes, descent).into_iter().map(|free| {
                let is_power = nodes.get(free.position + 1).is_some_and(|next| next.op == Op::Pow);
                let value = if free.value.abs() < 2.0 * free.error && free.value.abs() < 0.5 {
                    0.0
                } else {
                    nearest(free.value, is_power)
                };
                (((value - free.value) / free.error).abs(), free.position, value)
            });
            let Some((_, position, value)) = rounded.min_by(|a, b| a.0.total_cmp(&b.0)) else { break };
            *nodes = self.replaced(nodes, position, &[Node::constant(value)], false, descent);
        }
        // Without `pow`, the simplifier writes whole powers as products.
        let operators = OpSet::of(self.operators.iter().filter(|&op| is_whole || op != Op::Pow));
        for hole in 0..self.template.holes.len() {
            let tidy = self.data.algebra(operators).collect(self.template.fillings(nodes)[hole]);
            let parts = tidy.iter().map(|node| match node.is_number() {
                true => is_whole.then(|| as_fraction(node.value))?,
                false => Some(vec![*node]),
            });
            *nodes = self.template.refilled(nodes, hole, &parts.collect::<Option<Vec<_>>>()?.concat());
        }
        Some(())
    }

    /// Takes from an exact formula's numbers the digits that only rounding put there.
    pub(super) fn shorten_numbers(&self, nodes: &mut Vec<Node>, descent: &mut Descent) {
        let mut short = nodes.clone();
        for (position, node) in short.iter_mut().enumerate().filter(|(_, node)| node.op == Op::Parameter) {
            let mut rounded = (1..9).map(|digits| round_to_digits(node.value, digits));
            let near = rounded.find(|rounded| (rounded - node.value).abs() < 1e-11 * node.value.abs());
            node.value =
                near.filter(|_| self.template.locate(nodes, position).is_some()).unwrap_or(node.value);
        }
        if self.is_exact(&short, &self.data, descent) {
            *nodes = short;
        }
    }
}

/// A whole number, or one over another.
fn as_fraction(value: f64) -> Option<Vec<Node>> {
    let is_whole = |value: f64| (value - value.round()).abs() <= 1e-12 * value.abs();
    let below = (1..=12)
        .map(f64::from)
        .chain([(1.0 / value).abs().round()])
        .find(|below| is_whole(value * below) && *below > 0.0)?;
    let above = Node::constant((value * below).round());
    Some(if below == 1.0 { vec![above] } else { vec![above, Node::constant(below), Op::Div.into()] })
}
