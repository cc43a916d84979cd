//! Parts with constants inside, each started where a scan of the residual finds it: peaks, decays, steps and the like.

use rand::RngExt;
use rand::seq::{IndexedRandom, IteratorRandom};

use super::atoms::Atoms;
use super::sites::{Site, sites};
use super::trees::{changed, plus, times, with_offset};
use super::{Grower, Proposal, Step};
use crate::formula::{Interval, Node, Op, tree};
use crate::regression::data::statistics::quantile;
use crate::simd::vectors;

/// The places and the sizes that a scan tries.
const PLACES: usize = 24;
const WIDTHS: [f64; 6] = [0.3, 0.12, 0.05, 0.02, 0.008, 0.002];
const RATES: usize = 12;

/// A kind of part, as a function of some argument `u`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Shape {
    /// `exp(-k*(u - c)**2)`.
    Gaussian,
    /// `1/((u - c)**2 + k)`.
    Lorentzian,
    /// `1/(1 + exp(k*(u - c)))`.
    Sigmoid,
    /// `exp(k*u)`.
    Exponential,
    /// `u**k`.
    Power,
    /// `max(u - c, 0)`.
    Kink,
    /// `step(u - c)`, or another function that jumps.
    Jump,
    /// `1/(u - c)`, `sqrt(u - c)` or `log(u - c)`, with `c` outside the range of `u`.
    Shifted(Op),
    /// `sin(w*u + phase)`.
    Wave,
    /// The residual as a whole: one over a sum, the root of one, or the logarithm.
    Frame(Op),
}

impl Shape {
    /// Trees of this shape over `u`, whose values are `values`, across the places and sizes that those allow.
    fn scan(self, u: &[Node], values: &[f64], worst: &[usize], grower: &mut Grower) -> Vec<Vec<Node>> {
        let (range, rng, number) =
            (Interval::spanning(values.iter().copied()), &mut grower.rng, Node::parameter);
        let mut sorted = values.to_vec();
        sorted.sort_by(f64::total_cmp);
        let (last, offset) = (sorted.len() - 1, rng.random::<f64>());
        let between = |share: f64| {
            let row = ((share * last as f64) as usize).min(last.max(1) - 1);
            (sorted[row] + sorted[(row + 1).min(last)]) / 2.0
        };
        let places =
            |count: usize| (0..count).map(move |index| between((index as f64 + offset) / count as f64));
        let stretch = rng.random_range(0.7..1.4) * range.width();
        let features = || {
            places(PLACES)
                .chain(worst.iter().map(|&row| values[row]))
                .flat_map(|c| WIDTHS.map(|share| (c, share * stretch)))
        };
        let distances = || (0..RATES).map(|index| stretch * 3.0 * 0.4_f64.powi(index as i32));
        let of = |parts: &[&[Node]]| parts.concat();
        let less = |c: f64| [u, &[number(c), Op::Sub.into()]].concat();
        let (one, square) = (&[Node::constant(1.0)][..], &[Node::from(Op::Square)][..]);
        let scaled = |k: f64| [number(k), Op::Mul.into()];
        let (exp, over_sum) = (&[Node::from(Op::Exp)][..], &[Node::from(Op::Add), Op::Div.into()][..]);
        match self {
            Self::Gaussian => {
                features().map(|(c, w)| of(&[&less(c), square, &scaled(-1.0 / (w * w)), exp])).collect()
            }
            Self::Lorentzian => {
                features().map(|(c, w)| of(&[one, &less(c), square, &[number(w * w)], over_sum])).collect()
            }
            Self::Sigmoid => {
                features().map(|(c, w)| of(&[one, &less(c), &scaled(-2.0 / w), exp, one, over_sum])).collect()
            }
            Self::Exponential => {
                distances().flat_map(|w| [1.0, -1.0].map(|sign| of(&[u, &scaled(sign / w), exp]))).collect()
            }
            Self::Power => [-3.1, -1.6, -0.7, -0.3, 0.3, 0.7, 1.4, 2.5, 4.2, 7.5]
                .map(|k| of(&[u, &[number(k), Op::Pow.into()]]))
                .into(),
            Self::Kink => {
                let hinge = |inner: &[Node]| of(&[inner, &[Node::constant(0.0), Op::Max.into()]]);
                places(2 * PLACES)
                    .flat_map(|c| [hinge(&less(c)), hinge(&of(&[&[number(c)], u, &[Op::Sub.into()]]))])
                    .collect()
            }
            Self::Jump => {
                places(sorted.len().min(512)).map(|c| of(&[&less(c), &[Op::Step.into()]])).collect()
            }
            Self::Shifted(op) => {
                let inners = distances().flat_map(|d| {
                    [less(range.low - d), of(&[&[number(range.high + d)], u, &[Op::Sub.into()]])]
                });
                inners
                    .map(|inner| {
                        if op == Op::Div {
                            of(&[one, &inner, &[op.into()]])
                        } else {
                            of(&[&inner, &[op.into()]])
                        }
                    })
                    .collect()
            }
            Self::Wave | Self::Frame(_) => Vec::new(),
        }
    }
}

impl Grower<'_> {
    /// The best new part of each of some shapes. The solver holds the present formula, and may be left changed.
    pub(super) fn parts(&mut self, nodes: &[Node], atoms: &mut Atoms, is_first: bool) -> Vec<Proposal> {
        let mut proposals = Vec::new();
        for shape in self.plan.shapes.clone() {
            match shape {
                _ if !self.linearise(nodes) => {}
                Shape::Wave => proposals.extend(self.waves(nodes, atoms)),
                Shape::Frame(op) if is_first => proposals.extend(self.frames(nodes, op, atoms)),
                Shape::Frame(_) => {}
                _ => {
                    let whole = Site { root: nodes.len() - 1, multiplies: false };
                    let others =
                        sites(nodes).into_iter().filter(|site| site.multiplies || site.root != whole.root);
                    let other = others.choose(&mut self.rng).filter(|_| self.plan.insertions > 0);
                    for site in [whole].into_iter().chain(other) {
                        proposals.extend(self.scanned(nodes, site, shape, atoms));
                    }
                }
            }
        }
        proposals
    }

    /// What a shape may be a function of: each input, its logarithm if it spans decades, and some products.
    fn arguments(&mut self, shape: Shape, scales: &[f64], atoms: &mut Atoms) -> Vec<Vec<Node>> {
        let table = &self.task.data.table;
        let is_superseded =
            |input: &usize| table.centred.iter().any(|far| far.source == *input) && shape != Shape::Power;
        let inputs: Vec<usize> =
            self.plan.inputs.iter().copied().filter(|input| !is_superseded(input)).collect();
        let has_places =
            matches!(shape, Shape::Gaussian | Shape::Lorentzian | Shape::Sigmoid | Shape::Kink | Shape::Jump);
        let mut arguments = Vec::new();
        for input in inputs.iter().copied().sample(&mut self.rng, if has_places { 3 } else { inputs.len() }) {
            let (x, values) = (Node::input(input), &self.rows.inputs.column(input)[..self.rows.count()]);
            arguments.push(vec![x]);
            let is_skewed = table.lowest[input] > 0.0
                && (table.highest[input] > 5.0 * quantile(values, 0.5) || self.rng.random_ratio(1, 6));
            arguments.extend(
                (is_skewed && matches!(shape, Shape::Gaussian | Shape::Sigmoid))
                    .then(|| vec![x, Op::Log.into()]),
            );
        }
        if !has_places && (inputs.len() > 1 || self.plan.insertions > 0) {
            let products = atoms.best(self, scales);
            arguments.extend(
                products
                    .iter()
                    .take(3)
                    .chain(products.choose(&mut self.rng))
                    .map(|product| atoms.tree_of(product)),
            );
            let pairs =
                (0..atoms.plain).flat_map(|first| (first..atoms.plain).map(move |second| [first, second]));
            arguments.extend(pairs.sample(&mut self.rng, 6).iter().map(|pair| atoms.tree(pair)));
        }
        arguments
    }

    /// The best part of one shape to add at a site, for each of the best two arguments.
    fn scanned(&mut self, nodes: &[Node], site: Site, shape: Shape, atoms: &mut Atoms) -> Vec<Proposal> {
        let (scales, mut proposals) = (self.leverage(nodes, site), Vec::new());
        let mut worst: Vec<usize> = (0..self.rows.count()).collect();
        let residual = self.solver.residual();
        worst.sort_by(|&a, &b| residual[b].abs().total_cmp(&residual[a].abs()));
        worst.truncate(4);
        for u in self.arguments(shape, &scales, atoms) {
            let values = self.optimizer.values(&u, &self.rows.inputs).to_vec();
            let mut best = (f64::INFINITY, 0.0, Vec::new());
            for part in shape.scan(&u, &values, &worst, self) {
                let column = self.solver.next_column();
                column[values.len()..].fill(0.0);
                column[..values.len()].copy_from_slice(self.optimizer.values(&part, &self.rows.inputs));
                vectors::scale_rows(column, &scales);
                self.work += (values.len() * part.len()) as f64 / 12.0;
                if let Some((weight, promise)) =
                    self.try_column(4 + tree::complexity(&part)).filter(|trial| trial.1 < best.0)
                {
                    best = (promise, weight, part);
                }
            }
            let (promise, weight, part) = best;
            let added = |old: &[Node]| match site.multiplies {
                true => times(old, &plus(&[Node::parameter(1.0)], weight, &part)),
                false => plus(old, weight, &part),
            };
            // A scan is coarse, so a fit will gain more than it promises.
            proposals.extend(promise.is_finite().then(|| Proposal {
                nodes: with_offset(changed(nodes, site.root, added)),
                promise: promise - 1.0,
                step: Step::Part,
            }));
        }
        proposals.sort_by(|a, b| a.promise.total_cmp(&b.promise));
        proposals.truncate(3);
        proposals
    }
}
