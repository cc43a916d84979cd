//! Numbers in the form that the user asked for: by the names of constants, whole, or with units.

use super::polish::Polisher;
use super::snap::{FreeNumber, Frozen, Variant};
use crate::formula::numbers::Simple;
use crate::formula::{Algebra, Node, Op, OpSet};
use crate::regression::prior::{Numbers, groups};

/// The powers of one named constant that a number is compared with. Pairs take only the first four.
const POWERS: [f64; 10] = [1.0, -1.0, 2.0, -2.0, 3.0, -3.0, 4.0, -4.0, 0.5, -0.5];
/// The most that the score may rise for a name: four standard errors, and the parts that it takes to write.
const NAMING_NATS: f64 = 20.0;

impl Polisher<'_> {
    /// Changes a tree so that it keeps to what is known, as far as that can be done. Gives up if a number cannot be written.
    pub(super) fn conform(&mut self, nodes: &mut Vec<Node>, frozen: &Frozen) -> Option<()> {
        let prior = &self.task.prior;
        if !prior.named.is_empty() {
            *nodes = self.with_names(nodes.clone(), frozen);
        }
        if prior.numbers != Numbers::Real {
            *nodes = self.rounded(nodes.clone(), frozen)?;
        } else if prior.leaves_search_free() {
            prior.rules.complete(nodes);
        } else {
            prior.add_unit_carriers(nodes);
        }
        Some(())
    }

    /// The variant with a tree in place of one number.
    fn replaced(&mut self, from: &Variant, position: usize, part: &[Node], frozen: &Frozen) -> Variant {
        let nodes = self.task.prior.template.replaced(&from.nodes, position, part);
        self.variant(nodes.expect("a free number is in a hole"), frozen)
    }

    /// Writes numbers as simple multiples of powers of the named constants, where the data allow it.
    fn with_names(&mut self, nodes: Vec<Node>, frozen: &Frozen) -> Vec<Node> {
        let (prior, algebra) = (&self.task.prior, self.task.algebra());
        let singles = prior.named.clone().flat_map(|column| POWERS.map(|power| (column, power)));
        let mut products: Vec<Vec<(usize, f64)>> = singles.clone().map(|single| vec![single]).collect();
        let small: Vec<_> = singles.filter(|(_, power)| POWERS[..4].contains(power)).collect();
        products.extend(
            small.iter().flat_map(|&a| small.iter().filter(move |b| a.0 < b.0).map(move |&b| vec![a, b])),
        );
        let (mut best, mut refused) = (self.variant(nodes, frozen), 0);
        while let Some((position, part)) = {
            let numbers = self.free_numbers(&best).into_iter();
            numbers
                .filter_map(|number| Some((number.position, self.likeliest_name(&number, &products)?)))
                .nth(refused)
        } {
            let trial = self.replaced(&best, position, &part, frozen);
            let stays_sound = prior.may_be_sound(&trial.nodes) || !prior.may_be_sound(&best.nodes);
            if stays_sound && trial.score < best.score + NAMING_NATS {
                best = trial;
            } else {
                refused += 1;
            }
        }
        prior.rewritten(&best.nodes, |filling| algebra.simplify(filling))
    }

    /// As in snapping, the better a number is known, the more unexpected a match it may have.
    fn likeliest_name(&self, free: &FreeNumber, products: &[Vec<(usize, f64)>]) -> Option<Vec<Node>> {
        let mut best = (2.0 * (free.value.abs() / free.error).ln(), None);
        for product in products {
            let size: f64 = product
                .iter()
                .map(|&(column, power)| self.task.data.table.lowest[column].powf(power))
                .product();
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
        Some([&[Node::constant(factor)], &groups::tree_of(product, 1.0)[..], &[Op::Mul.into()]].concat())
    }

    /// Rounds each number, the least doubtful first, and refits the others.
    fn rounded(&mut self, nodes: Vec<Node>, frozen: &Frozen) -> Option<Vec<Node>> {
        let (prior, mut best) = (&self.task.prior, self.variant(nodes, frozen));
        let is_whole = prior.numbers == Numbers::Integer;
        let nearest = |value: f64, is_power: bool| match value.abs() {
            _ if !is_whole && !is_power => value.round().clamp(-1.0, 1.0),
            size if is_whole && !is_power && size < 0.7 && size > 1e-9 => 1.0 / (1.0 / value).round(),
            _ => value.round(),
        };
        loop {
            let rounded =
                self.free_numbers(&best).into_iter().map(|FreeNumber { position, value, error, .. }| {
                    let is_power = best.nodes.get(position + 1).is_some_and(|next| next.op == Op::Pow);
                    let whole =
                        if value.abs() < (2.0 * error).min(0.5) { 0.0 } else { nearest(value, is_power) };
                    (((whole - value) / error).abs(), position, whole)
                });
            let Some((_, position, value)) = rounded.min_by(|a, b| a.0.total_cmp(&b.0)) else { break };
            best = self.replaced(&best, position, &[Node::constant(value)], frozen);
        }
        // Without `pow`, the simplifier writes whole powers as products.
        let operators = OpSet::of(prior.operators.iter().filter(|&op| is_whole || op != Op::Pow));
        let (algebra, mut nodes) = (Algebra { operators, ..self.task.algebra() }, best.nodes);
        for hole in 0..prior.template.holes.len() {
            let tidy = algebra.collect(prior.template.fillings(&nodes)[hole]);
            let parts = tidy.iter().map(|node| match node.is_number() {
                true => is_whole.then(|| as_fraction(node.value))?,
                false => Some(vec![*node]),
            });
            nodes = prior.template.refilled(&nodes, hole, &parts.collect::<Option<Vec<_>>>()?.concat());
        }
        Some(nodes)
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
