//! Changes inside a formula: one more term in any of its sums, one more factor, or one more number set free.

use rand::RngExt;
use rand::seq::SliceRandom;

use super::atoms::Atoms;
use super::trees::{changed, fixed, plus, times, with_offset};
use super::{Grower, Proposal, Step};
use crate::formula::{Node, Op, tree};
use crate::regression::noise::SQUARED;
use crate::regression::search::MAX_COLUMNS;
use crate::simd::{Buffer, vectors};

/// The places in a formula that one step tries.
const MOST_SITES: usize = 6;

/// A subtree that may gain a term, or be multiplied by one plus a term.
#[derive(Clone, Copy)]
pub struct Site {
    pub root: usize,
    pub multiplies: bool,
}

/// The position of each node's parent. The root has none.
fn parents(nodes: &[Node]) -> Vec<Option<usize>> {
    let (mut parents, mut roots) = (vec![None; nodes.len()], Vec::<usize>::new());
    for (index, node) in nodes.iter().enumerate() {
        roots.drain(roots.len() - node.op.arity()..).for_each(|child| parents[child] = Some(index));
        roots.push(index);
    }
    parents
}

/// Every whole sum, function's argument and divisor, and every term that reads an input.
pub fn sites(nodes: &[Node]) -> Vec<Site> {
    let is_sum = |position: usize| matches!(nodes[position].op, Op::Add | Op::Sub);
    let mut sites = Vec::new();
    for (root, parent) in parents(nodes).into_iter().enumerate() {
        let (above, reads_input) =
            (parent.map(|parent| nodes[parent].op), tree::has_input(&nodes[tree::subtree(nodes, root)]));
        let (is_term, is_last) = (parent.is_some_and(is_sum), parent == Some(root + 1));
        let is_factor =
            above == Some(Op::Mul) || (above == Some(Op::Div) && !is_last) || above == Some(Op::Neg);
        if parent.is_none() || (reads_input && !is_term && (!is_factor || is_sum(root))) {
            sites.push(Site { root, multiplies: false });
        }
        if reads_input && (parent.is_none() || (is_term && !is_sum(root))) {
            sites.push(Site { root, multiplies: true });
        }
    }
    sites
}

impl Grower<'_> {
    /// The scaled slope of a tree in the one parameter that `change` puts in at `root`.
    fn slope(
        &mut self,
        nodes: &[Node],
        root: usize,
        change: impl FnOnce(&[Node]) -> Vec<Node>,
    ) -> Buffer<f64> {
        let (probe, stride) = (changed(&fixed(nodes), root, change), self.rows.inputs.stride());
        self.work += (stride * nodes.len()) as f64 / 8.0;
        let slopes = self.optimizer.linearise(&probe, 1, SQUARED, &self.rows).1[stride..].iter();
        Buffer::padded_from(slopes.map(|&slope| if slope.is_finite() { slope } else { 0.0 }))
    }

    /// What a term that is added at a site is multiplied by, to first order.
    pub(super) fn leverage(&mut self, nodes: &[Node], site: Site) -> Buffer<f64> {
        let probe = if site.multiplies {
            [Node::parameter(1.0), Op::Mul.into()]
        } else {
            [Node::parameter(0.0), Op::Add.into()]
        };
        self.slope(nodes, site.root, |part| [part, &probe].concat())
    }

    /// The best product to put in at each of some sites.
    pub(super) fn insertions(&mut self, nodes: &[Node], atoms: &mut Atoms) -> Vec<Proposal> {
        let (mut proposals, mut sites) = (Vec::new(), sites(nodes));
        sites.shuffle(&mut self.rng);
        // A term has many factors to gain only once it is nearly right.
        sites.sort_by_cached_key(|site| {
            site.multiplies && site.root + 1 < nodes.len() && self.rng.random_ratio(2, 3)
        });
        for site in sites.into_iter().take(MOST_SITES) {
            let scales = self.leverage(nodes, site);
            let products = atoms.best(self, &scales);
            if !site.multiplies && site.root + 1 < nodes.len() && atoms.inputs > 1 {
                proposals.extend(self.linear_block(nodes, site, &scales, atoms));
            }
            for product in products.iter().take(if site.multiplies { 1 } else { 2 }) {
                let (atom, weight, one) = (atoms.tree_of(product), product.weight, [Node::constant(1.0)]);
                let mut offer = |change: &dyn Fn(&[Node]) -> Vec<Node>| {
                    proposals.push(Proposal {
                        nodes: changed(nodes, site.root, change),
                        promise: product.promise,
                        step: Step::Insertion,
                    });
                };
                if !site.multiplies {
                    offer(&|part| plus(part, weight, &atom));
                    continue;
                }
                // To first order these are all the same.
                let exponential =
                    [&[Node::parameter(weight)], &atom[..], &[Op::Mul.into(), Op::Exp.into()]].concat();
                offer(&|part| times(part, &plus(&[Node::parameter(1.0)], weight, &atom)));
                match self.rng.random() {
                    true => offer(&|part| [part, &plus(&one, -weight, &atom), &[Op::Div.into()]].concat()),
                    false => offer(&|part| [part, &exponential, &[Op::Mul.into()]].concat()),
                }
            }
        }
        proposals
    }

    /// Every input at once in an inner sum, as none may gain much until the others are there.
    fn linear_block(
        &mut self,
        nodes: &[Node],
        site: Site,
        scales: &[f64],
        atoms: &Atoms,
    ) -> Option<Proposal> {
        let mut block = Vec::new();
        for factor in &atoms.factors[..atoms.inputs] {
            let column = self.solver.next_column();
            column.copy_from_slice(&factor.values);
            vectors::scale_rows(column, scales);
            let has_room = self.solver.count() + 3 < MAX_COLUMNS;
            block.extend(
                (has_room && self.solver.add_next()?.gain() > 0.01 * self.solver.error)
                    .then_some(&factor.nodes),
            );
        }
        let promise = self.solver.error.max(1e-300).ln() + self.plan.price * 5.0 * block.len() as f64;
        self.linearise(nodes);
        let added = |part: &[Node]| {
            block.iter().fold(with_offset(part.to_vec()), |sum, input| plus(&sum, 0.0, input))
        };
        (block.len() > 1).then(|| Proposal {
            nodes: changed(nodes, site.root, added),
            promise,
            step: Step::Insertion,
        })
    }

    /// A change that brings one number to fit, and at first leaves the values as they are.
    fn tried_change(
        &mut self,
        nodes: &[Node],
        root: usize,
        change: impl Fn(&[Node]) -> Vec<Node>,
        cost: u32,
    ) -> Option<Proposal> {
        let slopes = self.slope(nodes, root, &change);
        self.solver.next_column().copy_from_slice(&slopes);
        Some(Proposal {
            promise: self.try_column(cost)?.1,
            nodes: changed(nodes, root, change),
            step: Step::Loosening,
        })
    }

    /// A fixed number fitted, an offset or a factor where there is none, a part raised to a fitted power, or a term
    /// that decays with an input or goes as a power of it.
    pub(super) fn loosenings(&mut self, nodes: &[Node]) -> Vec<Proposal> {
        let (mut proposals, number) = (Vec::new(), Node::parameter);
        for (root, parent) in parents(nodes).into_iter().enumerate() {
            let Node { op, value, .. } = nodes[root];
            let is_inner = parent.is_some_and(|parent| matches!(nodes[parent].op, Op::Add | Op::Sub))
                && matches!(op, Op::Add | Op::Sub);
            // Each change drops so many nodes from the end of the subtree, and appends others.
            let changes: Vec<(usize, Vec<Node>)> = match op {
                Op::Parameter => continue,
                Op::Constant => vec![(1, vec![number(value)])],
                Op::Square | Op::Sqrt => {
                    vec![(1, vec![number(if op == Op::Sqrt { 0.5 } else { 2.0 }), Op::Pow.into()])]
                }
                _ if is_inner => continue,
                _ => [(0.0, Op::Add), (1.0, Op::Mul), (1.0, Op::Pow)]
                    .map(|(start, op)| (0, vec![number(start), op.into()]))
                    .into(),
            };
            for (dropped, tail) in changes {
                let change = |part: &[Node]| [&part[..part.len() - dropped], &tail].concat();
                let is_power = tail.last().is_some_and(|last| last.op == Op::Pow);
                let part = &nodes[tree::subtree(nodes, root)];
                if is_power
                    && self
                        .optimizer
                        .values(&part[..part.len() - dropped], &self.rows.inputs)
                        .iter()
                        .any(|&base| base < 0.0)
                {
                    continue;
                }
                proposals.extend(self.tried_change(nodes, root, change, 3 - dropped as u32));
            }
        }
        for site in sites(nodes).into_iter().filter(|site| site.multiplies) {
            for x in self.plan.inputs.clone().into_iter().map(Node::input) {
                let damping = vec![x, number(0.0), Op::Mul.into(), Op::Exp.into(), Op::Mul.into()];
                let power = vec![x, number(0.0), Op::Pow.into(), Op::Mul.into()];
                let is_positive = self.task.data.table.lowest[x.input as usize] > 0.0;
                for tail in [damping].into_iter().chain(is_positive.then_some(power)) {
                    proposals.extend(self.tried_change(
                        nodes,
                        site.root,
                        |part| [part, &tail].concat(),
                        tree::complexity(&tail),
                    ));
                }
            }
        }
        proposals.sort_by(|a, b| a.promise.total_cmp(&b.promise));
        proposals.truncate(3);
        proposals
    }
}
