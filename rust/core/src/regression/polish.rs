//! From a promising tree to a formula fit to show: simplified, refitted, and with constants snapped.

use super::constants::{Curvature, Effort, Fitter, Unknowns};
use super::front::{Entry, Front};
use super::risk;
use super::rows::{Data, Rows, Source, Weighting};
use super::snaps::{MOST_REFUSALS, Snap};
use crate::formula::numbers::round_to_digits;
use crate::formula::{Algebra, Formula, Node, OpSet, tree};
use crate::{Error, Result};

/// Snapping and factoring seldom leave less than this share of a tree's complexity.
const SHRINKAGE: f64 = 0.7;
/// A relative error under this may be that of an exact law whose constants have not converged.
const NEARLY_EXACT: f64 = 1e-5;

/// The rise in χ² that rewriting may cause, as a simple number that arithmetic makes is no longer fitted.
const SAME_FUNCTION: f64 = 10.0;

/// Polishes trees for one table.
pub struct Polisher<'a> {
    pub(super) data: &'a Data,
    /// The rows on which numbers are snapped.
    quick: &'a Rows,
    operators: OpSet,
    max_complexity: u32,
    /// Counts the point evaluations spent.
    pub fitter: Fitter,
}

/// A tree whose parameters are at their optimum on the quick rows.
#[derive(Clone)]
struct Fitted {
    nodes: Vec<Node>,
    curvature: Curvature,
    /// Relative while the tree is exact.
    weighting: Weighting,
}

impl<'a> Polisher<'a> {
    /// A polisher whose formulas keep to these operators and this complexity.
    pub fn new(data: &'a Data, operators: OpSet, max_complexity: u32) -> Self {
        Self { data, quick: data.quick(), operators, max_complexity, fitter: Fitter::default() }
    }

    pub(super) fn algebra(&self) -> Algebra<'a> {
        self.data.algebra(self.operators)
    }

    fn is_exact(&self, relative_loss: f64) -> bool {
        relative_loss <= self.data.precision.relative.powi(2)
    }

    fn fit(&mut self, mut nodes: Vec<Node>, weighting: Weighting) -> Fitted {
        let curvature = self.fitter.fit(&mut nodes, self.quick, weighting, Effort::SEARCH);
        Fitted { nodes, curvature, weighting }
    }

    /// The best constant.
    pub fn constant(&mut self) -> Result<Entry> {
        let entry = self.entry(vec![Node::parameter(self.data.mean())], true, &Front::default());
        entry.ok_or_else(|| {
            Error::Data("the target's values are too large: their squares overflow float64".into())
        })
    }

    /// The share by which a formula may lose on the quick rows, and still win on all that are searched.
    fn luck(&self) -> f64 {
        let quick = self.data.quick().count();
        if quick < self.data.searched_rows.len() { 4.0 / quick as f64 } else { 0.0 }
    }

    /// The polished form of a tree, unless it has no hope of a place on `front`.
    pub fn polish(&mut self, nodes: &[Node], front: &Front) -> Option<Entry> {
        let (algebra, quick) = (self.algebra(), self.data.quick());
        let nodes = algebra.collect(nodes);
        if !tree::has_input(&nodes) {
            return None;
        }
        let near = NEARLY_EXACT.max(10.0 * self.data.precision.relative).powi(2);
        let may_be_exact = self.fitter.loss(&nodes, quick, Weighting::Relative) < near;
        let exact = may_be_exact.then(|| self.fit(nodes.clone(), Weighting::Relative));
        let best = match exact.filter(|fitted| self.is_exact(fitted.curvature.loss)) {
            Some(exact) => exact,
            None => {
                let loss = self.fitter.loss(&nodes, quick, Weighting::Given);
                let hoped = (SHRINKAGE * f64::from(tree::complexity(&nodes))) as u32;
                if loss > 1.5 * front.quick_loss_at(hoped) || loss == f64::INFINITY {
                    return None;
                }
                let fitted = self.fit(nodes, Weighting::Given);
                if fitted.curvature.loss > (1.0 + self.luck()) * front.quick_loss_at(hoped) {
                    return None;
                }
                fitted
            }
        };
        let best = self.tidy(best);
        // The front has the best constant already, and a snapped one would only displace it.
        tree::has_input(&best.nodes)
            .then(|| self.entry(best.nodes, best.weighting == Weighting::Relative, front))?
    }

    /// A tree fitted, snapped and simplified on other rows, or on the same with other weights.
    pub fn tidy_on(&self, nodes: &[Node], quick: &Rows) -> Vec<Node> {
        let mut other = Polisher { quick, fitter: Fitter::default(), ..*self };
        let fitted = other.fit(self.algebra().collect(nodes), Weighting::Given);
        other.tidy(fitted).nodes
    }

    /// Snaps and simplifies in turn, as each opens the way for the other.
    fn tidy(&mut self, fitted: Fitted) -> Fitted {
        let mut best = self.snap(fitted);
        for _ in 0..3 {
            let shorter = self.algebra().simplify(&best.nodes);
            if tree::shape_hash(&shorter) == tree::shape_hash(&best.nodes) {
                break;
            }
            let shorter = self.fit(shorter, best.weighting);
            if !self.is_no_worse(&shorter, &best, SAME_FUNCTION) {
                break;
            }
            let before = tree::parameter_count(&shorter.nodes);
            best = self.snap(shorter);
            if tree::parameter_count(&best.nodes) == before {
                break;
            }
        }
        best
    }

    fn is_no_worse(&self, new: &Fitted, old: &Fitted, allowance: f64) -> bool {
        match old.weighting {
            Weighting::Relative => self.is_exact(new.curvature.loss),
            Weighting::Given => {
                (new.curvature.loss - old.curvature.loss) * old.curvature.rows as f64
                    <= allowance * self.variance(old)
            }
        }
    }

    /// The variance of one row's scaled error.
    fn variance(&self, fitted: &Fitted) -> f64 {
        let rows = fitted.curvature.rows as f64;
        let free = (rows - tree::parameter_count(&fitted.nodes) as f64).max(1.0);
        (fitted.curvature.loss * rows / free).max(self.data.precision.relative.powi(2))
    }

    /// Sets parameters to simple values, the surest first, while the data do not object.
    fn snap(&mut self, mut fitted: Fitted) -> Fitted {
        'accepted: loop {
            for snap in self.snaps(&fitted).into_iter().take(MOST_REFUSALS) {
                let mut nodes = fitted.nodes.clone();
                self.shift_others(&mut nodes, &fitted.curvature, &snap);
                let trial = self.fit(nodes, fitted.weighting);
                if self.is_no_worse(&trial, &fitted, snap.allowance) {
                    fitted = self.without_dead_parts(trial, &snap);
                    continue 'accepted;
                }
            }
            return fitted;
        }
    }

    /// A zero or a one removes nodes, and may leave other parameters redundant.
    fn without_dead_parts(&mut self, fitted: Fitted, snap: &Snap) -> Fitted {
        if ![0.0, 0.5, 1.0, 2.0].contains(&snap.value.abs()) {
            return fitted;
        }
        let collected = self.fit(self.algebra().collect(&fitted.nodes), fitted.weighting);
        let is_shorter = tree::complexity(&collected.nodes) < tree::complexity(&fitted.nodes);
        if is_shorter && self.is_no_worse(&collected, &fitted, SAME_FUNCTION) { collected } else { fitted }
    }

    /// Applies a snap, and moves the other parameters as their covariance with it predicts.
    fn shift_others(&self, nodes: &mut [Node], curvature: &Curvature, snap: &Snap) {
        let index = tree::parameter_count(&nodes[..snap.position]);
        let change = snap.value - nodes[snap.position].value;
        if let Some(covariance) = curvature.covariance() {
            let shifts = covariance.column(index).map(|shared| change * shared / covariance[(index, index)]);
            let moves = tree::parameters_mut(nodes).zip(shifts.iter());
            moves.filter(|(_, shift)| shift.is_finite()).for_each(|(value, shift)| *value += shift);
        }
        nodes[snap.position] = Node::constant(snap.value);
    }

    fn snaps(&self, fitted: &Fitted) -> Vec<Snap> {
        let Some(covariance) = fitted.curvature.covariance() else { return Vec::new() };
        let Fitted { nodes, curvature, .. } = fitted;
        let likeliest = |(index, position): (usize, usize)| {
            let squared_error = covariance[(index, index)] * self.variance(fitted);
            let error = if squared_error > 0.0 { squared_error.sqrt() } else { f64::INFINITY };
            let snap = Snap::likeliest(nodes, position, error, curvature.rows)?;
            // By how much it would raise the squared error if nothing else moved.
            let upset = (snap.value - nodes[position].value).powi(2) * curvature.gram()[(index, index)];
            Some((snap, if error.is_finite() { upset } else { error }))
        };
        let mut snaps: Vec<_> =
            Unknowns::apart(nodes).positions.into_iter().enumerate().filter_map(likeliest).collect();
        // A zero takes a whole term with it, and the parameters inside that nothing pins down.
        snaps.sort_by(|(a, first), (b, second)| {
            (b.value == 0.0).cmp(&(a.value == 0.0)).then(first.total_cmp(second))
        });
        snaps.into_iter().map(|(snap, _)| snap).collect()
    }

    /// Fits a finished tree on all searched rows, and measures it.
    pub fn entry(&mut self, mut nodes: Vec<Node>, may_be_exact: bool, front: &Front) -> Option<Entry> {
        let complexity = match &self.data.table.rules {
            Some(rules) => rules.admit(&mut nodes, self.max_complexity == u32::MAX)?,
            None => tree::complexity(&nodes),
        };
        if complexity > self.max_complexity || nodes.iter().any(|node| !self.operators.has(node.op)) {
            return None;
        }
        let (quick, searched) = (self.data.quick(), self.data.searched());
        // On a few rows, enough parts can match all digits by chance.
        let spare_rows = searched.count() as f64 - tree::parameter_count(&nodes) as f64;
        let is_telling =
            complexity <= 2 || -spare_rows * self.data.precision.relative.ln() > 2.0 * f64::from(complexity);
        let is_exact = may_be_exact && is_telling && self.settle_exact(&mut nodes, searched);
        let bar = (1.01 + self.luck()) * front.quick_loss_at(complexity);
        if !is_exact && self.fitter.loss(&nodes, quick, Weighting::Given) > bar {
            return None;
        }
        let effort = if is_exact { Effort::NONE } else { Effort::SEARCH };
        let curvature = self.fitter.fit(&mut nodes, searched, Weighting::Given, effort);
        let risk = risk::assess(&mut self.fitter, &nodes, &curvature, searched);
        Some(Entry {
            complexity,
            quick_loss: self.fitter.loss(&nodes, quick, Weighting::Given),
            formula: Formula::try_from(nodes).ok().filter(|_| curvature.loss.is_finite())?,
            loss: curvature.loss,
            risk,
            is_exact,
        })
    }

    /// Whether a tree is exact on these rows once fitted. Its parameters then lose the digits that do nothing.
    fn settle_exact(&mut self, nodes: &mut [Node], rows: &dyn Source) -> bool {
        let mut fitted = nodes.to_vec();
        let curvature =
            self.fitter.fit(&mut fitted, rows, Weighting::Relative, Effort { passes: 4, tolerance: 1e-3 });
        if !self.is_exact(curvature.loss) {
            return false;
        }
        nodes.copy_from_slice(&fitted);
        let quick = self.data.quick();
        let limit = 1.5 * self.fitter.loss(nodes, quick, Weighting::Relative) + 1e-29;
        let close = 1e3 * self.data.precision.relative;
        let shortened = |value: f64, closeness: f64| {
            let rounded = (1..10).map(|digits| round_to_digits(value, digits));
            rounded
                .into_iter()
                .find(|rounded| (rounded - value).abs() <= closeness * value.abs())
                .unwrap_or(value)
        };
        for closeness in [close, close / 300.0] {
            fitted.copy_from_slice(nodes);
            tree::parameters_mut(&mut fitted).for_each(|value| *value = shortened(*value, closeness));
            if self.fitter.loss(&fitted, quick, Weighting::Relative) <= limit {
                nodes.copy_from_slice(&fitted);
                break;
            }
        }
        true
    }
}
