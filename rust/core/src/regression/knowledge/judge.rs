//! From a formula of the right form to an entry of the user's front: fitted, checked against every rule, ranked.

use super::Knowledge;
use super::descent::Descent;
use super::loss::Shape;
use crate::regression::statistics::quantile;
use crate::regression::structure::Numbers;

use super::views::GROSS;
use crate::formula::{Formula, Node, Op, tree};
use crate::regression::constants::{Effort, Fitter, Landscape, Unknowns, named_constant};
use crate::regression::front::Entry;
use crate::regression::risk::{self, Risk};
use crate::regression::rows::{Data, Weighting};

/// Under a robust loss, a formula is judged by the errors that this share of the rows stays under.
const TRUSTED_SHARE: f64 = 0.8;
/// The most constants that are put into a formula only to carry a unit.
const MOST_CARRIERS: usize = 8;

impl Knowledge {
    /// The simplest way to write a hole's filling that keeps to the rules, put into `anchor`.
    pub(super) fn filled(&self, anchor: &[Node], hole: usize, filling: &[Node]) -> Vec<Node> {
        let algebra = self.data.algebra(self.operators);
        let forms = [algebra.simplify(filling), algebra.collect(filling), filling.to_vec()];
        let forms =
            forms.map(|form| (self.rules.complexity(&form), self.template.refilled(anchor, hole, &form)));
        let is_broken = |nodes: &[Node]| !self.has_allowed_parts(nodes) || !self.may_be_sound(nodes);
        forms.into_iter().min_by_key(|(size, nodes)| (is_broken(nodes), *size)).unwrap_or_default().1
    }

    fn has_allowed_parts(&self, nodes: &[Node]) -> bool {
        let is_allowed =
            |part: &[Node]| self.rules.allows(part) && part.iter().all(|node| self.operators.has(node.op));
        self.template.fillings(nodes).into_iter().all(is_allowed)
    }

    /// Whether it is sound, or can be made so by constants that carry units.
    pub(super) fn may_be_sound(&self, nodes: &[Node]) -> bool {
        self.basis.as_ref().is_none_or(|basis| basis.frees_constants || self.constant_units(nodes).is_ok())
    }

    /// The unit of each unknown that has one, or the root of a part whose unit is wrong.
    pub(super) fn constant_units(&self, nodes: &[Node]) -> Result<Vec<Option<String>>, usize> {
        let unknowns = Unknowns::of(nodes);
        let Some(basis) = &self.basis else { return Ok(vec![None; unknowns.count()]) };
        let unknown = |position: usize| {
            let node = &nodes[position];
            let is_free = basis.frees_constants
                || named_constant(node).is_some_and(|index| index < self.template.constants.len());
            (node.op == Op::Parameter && is_free)
                .then(|| unknowns.slots[tree::parameter_count(&nodes[..position])])
        };
        Ok(basis.solve(nodes, unknowns.count(), unknown)?.iter().map(|unit| basis.text(unit)).collect())
    }

    /// Puts a constant wherever one is needed to carry a unit.
    fn add_unit_carriers(&self, nodes: &mut Vec<Node>) {
        for _ in 0..MOST_CARRIERS {
            let Err(culprit) = self.constant_units(nodes) else { return };
            let fillings = self.template.fillings(nodes);
            let whole = fillings.first().map(|filling| (0, filling.len() - 1));
            let Some((hole, root)) = self.template.locate(nodes, culprit).or(whole) else { return };
            let mut filling = fillings[hole].to_vec();
            let part = tree::subtree(&filling, root);
            if filling[part.start].op == Op::Constant && (part.len() == 1 || filling[root].op == Op::Mul) {
                filling[part.start].op = Op::Parameter;
            } else {
                filling.insert(part.end, Op::Mul.into());
                filling.insert(part.start, Node::parameter(1.0));
            }
            *nodes = self.template.refilled(nodes, hole, &filling);
        }
    }

    /// Fits a formula well enough to rank it.
    pub(super) fn refine(&self, nodes: &mut [Node], descent: &mut Descent) {
        let (quick, searched) = (self.data.quick(), self.data.searched());
        if !self.template.constants.is_empty() {
            // A template's constants may start far along a valley that they share with the hole's.
            let linear = Unknowns::of(nodes).linear(nodes);
            descent.settle(nodes, &linear, quick, quick, 0..2, Effort { passes: 25, ..Effort::SEARCH });
        } else if self.is_exact(nodes, &self.data, descent) {
            return;
        } else {
            descent.settle(nodes, &[], quick, quick, 0..2, Effort::SEARCH);
        }
        if searched.count() > quick.count() {
            descent.settle(nodes, &[], searched, quick, 1..2, Effort { passes: 1, ..Effort::SEARCH });
        }
    }

    /// The entry for a formula, unless it cannot be made to keep the rules.
    pub(super) fn judge(&self, mut nodes: Vec<Node>, descent: &mut Descent) -> Option<Entry> {
        let has_named = self.given < self.template.width;
        if !has_named && !self.may_be_sound(&nodes) {
            return None;
        }
        self.refine(&mut nodes, descent);
        if self.template.has_form() && !self.template.holes.is_empty() {
            self.snap_numbers(&mut nodes, descent);
        }
        if has_named {
            self.name_numbers(&mut nodes, descent);
        }
        if self.numbers != Numbers::Real {
            self.round_numbers(&mut nodes, descent)?;
        } else if self.basis.as_ref().is_some_and(|basis| basis.frees_constants) {
            self.add_unit_carriers(&mut nodes);
        }
        let complexity = self.rules.complexity(&nodes);
        let keeps_rules = (complexity <= self.max_complexity || self.template.holes.is_empty())
            && self.has_allowed_parts(&nodes)
            && self.rules.missing(&nodes).next().is_none()
            && self.constant_units(&nodes).is_ok();
        keeps_rules.then(|| self.entry(nodes, complexity, descent))?
    }

    fn entry(&self, nodes: Vec<Node>, complexity: u32, descent: &mut Descent) -> Option<Entry> {
        let mut loss = self.standing(&nodes, &self.data, descent);
        let mut is_exact = loss.is_finite() && self.is_exact(&nodes, &self.data, descent);
        let (mut fitter, rows) = (Fitter::default(), self.data.searched());
        let risk = if let Some(held_out) = &self.held_out {
            let mut descent = self.descent(held_out);
            loss = if loss.is_finite() { self.standing(&nodes, held_out, &mut descent) } else { loss };
            is_exact &= self.is_exact(&nodes, held_out, &mut descent);
            Risk::none(held_out.searched().count())
        } else if self.loss.is_squared() {
            let curvature = fitter.fit(&mut nodes.clone(), rows, Weighting::Given, Effort::NONE);
            risk::assess(&mut fitter, &nodes, &curvature, rows)
        } else {
            Risk::rough(&mut fitter, &nodes, loss, rows)
        };
        descent.evaluations += fitter.evaluations;
        self.definitions.expand(&nodes)?;
        let formula = Formula::try_from(nodes).ok().filter(|_| loss.is_finite())?;
        Some(Entry { formula, complexity, loss, quick_loss: loss, risk, is_exact })
    }

    /// What formulas are ranked by: a number that behaves as a mean squared error does. Outliers would drown
    /// the gains in a robust loss itself, so there it is multiplied by the size of the other rows' errors.
    pub(super) fn standing(&self, nodes: &[Node], data: &Data, descent: &mut Descent) -> f64 {
        let (rows, size) = (data.searched(), self.data.size);
        let mean_of = |values: &[f64], of: &dyn Fn(f64) -> f64| {
            let known = values.iter().filter(|value| !value.is_nan());
            known.clone().map(|&value| of(value)).sum::<f64>() / known.count() as f64
        };
        // Each formula has its own threshold while the search runs, so Huber's loss is compared in its limit.
        let threshold = (self.loss.shape == Shape::Thresholded).then_some(1e-30 * size);
        descent.width = threshold.unwrap_or(0.0);
        let loss = descent.loss(nodes, rows).max(0.0) / (self.loss_scale * threshold.unwrap_or(1.0));
        if !self.forgives || !loss.is_finite() {
            return loss;
        }
        let errors = descent.errors(nodes, rows);
        let limit = GROSS * quantile(&errors, TRUSTED_SHARE);
        loss * mean_of(&errors, &|error| (error.min(limit) / size).powi(2)).sqrt()
    }

    /// Whether a formula is right to the data's precision, on all rows or under a robust loss on most.
    pub(super) fn is_exact(&self, nodes: &[Node], data: &Data, descent: &mut Descent) -> bool {
        let (precision, rows) = (self.data.precision, data.searched());
        let pairs =
            descent.values(nodes, rows).iter().zip(rows.target.iter().zip(rows.scales(Weighting::Relative)));
        let error = |(value, (y, scale)): (&f64, (&f64, &f64))| ((y - value) * scale).powi(2).min(f64::MAX);
        let squares: Vec<f64> = pairs.map(error).collect();
        let limit = 4.0 * precision.relative.powi(2);
        if self.forgives {
            return quantile(&squares, 0.85) <= limit;
        }
        !self.loss.is_odds
            && squares.iter().sum::<f64>() <= limit * squares.len() as f64
            && (!data.is_sampled() || Fitter::default().loss(nodes, data, Weighting::Relative) <= limit)
    }
}
