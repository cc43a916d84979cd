//! The one way onto the front: a tree is fitted under its own noise, simplified, made to keep the rules, and scored.

use super::front::{Entry, Front};
use super::snap::Frozen;
use crate::formula::{Node, tree};
use crate::regression::data::{Data, Rows, Source};
use crate::regression::noise::{Family, Loss, Noise, SQUARED};
use crate::regression::optimize::{Curvature, Effort, Objective, Optimizer, Unknowns};
use crate::regression::task::Task;

/// Snapping and factoring seldom leave less than this share of a tree's complexity.
const SHRINKAGE: f64 = 0.7;
/// Fitting seldom gains more than this many nats a row on what the search found.
const FITTING_GAIN: f64 = 0.2;
/// A relative error under this may be that of an exact law whose constants have not converged.
const NEARLY_EXACT: f64 = 1e-5;
/// Under a robust loss, a formula is exact although it misses this share of the rows.
const MOST_MISSES: f64 = 0.15;
/// The most times that a tree is refitted under the noise of its last fit.
const MOST_ROUNDS: usize = 6;

/// Polishes trees for one task.
pub struct Polisher<'a> {
    pub task: &'a Task,
    /// It counts the point evaluations spent.
    pub optimizer: Optimizer<'a>,
}

/// A tree whose numbers are at their optimum under the noise that its errors show.
pub(super) struct Settled<'a> {
    pub nodes: Vec<Node>,
    pub predictions: Vec<f64>,
    pub noise: Noise,
    /// What it was fitted by, and the curvature of that.
    pub loss: &'a Loss,
    pub rows: Rows,
    pub curvature: Curvature,
}

impl<'a> Polisher<'a> {
    pub fn new(task: &'a Task) -> Self {
        Self { task, optimizer: task.optimizer() }
    }

    /// How hard to fit while formulas are compared. A template's constants may start far along a valley.
    pub(super) fn effort(&self) -> Effort {
        if self.task.prior.template.constants.is_empty() { Effort::SEARCH } else { Effort::FROM_AFAR }
    }

    /// Polishes a tree, and offers `front` what comes of it. Returns the entries that it took.
    pub fn offer(&mut self, nodes: &[Node], front: &mut Front) -> Vec<Entry> {
        let mut entries = self.polish(nodes, front);
        entries.retain(|entry| front.offer(entry));
        entries
    }

    /// The polished forms of a tree, unless it has no hope of a place on `front`.
    pub fn polish(&mut self, nodes: &[Node], front: &Front) -> Vec<Entry> {
        let (task, algebra) = (self.task, self.task.algebra());
        let nodes = task.prior.rewritten(nodes, |filling| algebra.collect(filling));
        // The front has the best constant already, and a snapped one would only displace it.
        let has_news = |nodes: &[Node]| tree::has_input(nodes) || !task.prior.named.is_empty();
        let Some((nodes, frozen)) = has_news(&nodes).then(|| self.promising(nodes, front)).flatten() else {
            return Vec::new();
        };
        let tidy = self.tidy(nodes.clone(), &frozen);
        let has_lost_numbers = tree::parameter_count(&tidy) < tree::parameter_count(&nodes);
        let mut entries =
            Vec::from_iter(has_news(&tidy).then(|| self.finished(tidy, &frozen, front)).flatten());
        // The quick rows allow snaps that all the searched ones may refuse.
        let is_pick =
            |entry: &Entry| front.contenders().first().is_none_or(|pick| entry.score < pick.score + 1.0);
        let is_unsure = task.data.quick().count() < task.data.searched_rows.len() && !frozen.is_exact;
        if has_lost_numbers && is_unsure && entries.iter().any(is_pick) {
            entries.extend(self.finished(nodes, &frozen, front));
        }
        entries
    }

    /// The entry of a tree that is only fitted, and not simplified.
    pub fn entry(&mut self, nodes: Vec<Node>) -> Option<Entry> {
        let (nodes, frozen) = self.promising(nodes, &Front::default())?;
        self.finished(nodes, &frozen, &Front::default())
    }

    /// A tree fitted on the quick rows, with the weights that its noise gives those, unless it falls short of `front`.
    fn promising(&mut self, mut nodes: Vec<Node>, front: &Front) -> Option<(Vec<Node>, Frozen<'a>)> {
        let (task, quick) = (self.task, self.task.data.quick());
        if task.prior.leaves_search_free() {
            task.prior.rules.complete(&mut nodes);
        }
        if let Some(exact) = self.exact_fit(&mut nodes, quick) {
            return Some((nodes, exact));
        }
        let hoped = (SHRINKAGE * f64::from(task.prior.complexity(&nodes))) as u32;
        let bar = front.bar(hoped, task.ranked_rows()) + self.luck();
        let (predictions, noise) =
            self.noise(&nodes, quick).filter(|(_, noise)| noise.nats < bar + FITTING_GAIN)?;
        let mut fit = self.settle(nodes.clone(), predictions.clone(), noise, quick)?;
        if fit.noise.blunders > 0 {
            // Those rows may be a feature that the tree can fit, once it is made to.
            let trusting = Noise { blunders: 0, cutoff: f64::INFINITY, ..noise };
            let other = self.settle(nodes, predictions, trusting, quick);
            fit = other.filter(|other| other.noise.nats < fit.noise.nats).unwrap_or(fit);
        }
        let kept = fit.noise.weighted(quick, &fit.predictions);
        if let Some(exact) = self.exact_fit(&mut fit.nodes, &kept) {
            return Some((fit.nodes, Frozen { has_blunders: fit.noise.blunders > 0, ..exact }));
        }
        let alphabet = self.alphabet(Some((&fit.noise, Unknowns::of(&fit.nodes).count(), quick.count())));
        let frozen =
            Frozen { loss: fit.loss, rows: fit.rows, alphabet, is_exact: false, has_blunders: false };
        (fit.noise.nats < bar).then_some((fit.nodes, frozen))
    }

    /// The nats for each row by which a formula may lose on the quick rows, and still win on all that are searched.
    fn luck(&self) -> f64 {
        let quick = self.task.data.quick().count();
        if quick < self.task.data.searched_rows.len() { 2.0 / quick as f64 } else { 0.0 }
    }

    /// A tree's predictions and their noise, if they are all finite.
    fn noise(&mut self, nodes: &[Node], rows: &Rows) -> Option<(Vec<f64>, Noise)> {
        let predictions = self.optimizer.values(nodes, &rows.inputs).to_vec();
        let is_finite = predictions.iter().fold(true, |all, value| all & value.is_finite());
        let noise =
            is_finite.then(|| self.task.likelihood.noise(rows, &predictions, Unknowns::of(nodes).count()))?;
        Some((predictions, noise))
    }

    /// Fits a tree under a noise, then under the noise of that fit, and so on: iteratively reweighted least squares.
    fn settle(
        &mut self,
        mut nodes: Vec<Node>,
        mut predictions: Vec<f64>,
        mut noise: Noise,
        all: &Rows,
    ) -> Option<Settled<'a>> {
        for round in 1.. {
            let (loss, rows) = self.task.likelihood.objective(&noise, all, &predictions);
            let curvature = self.optimizer.fit(&mut nodes, Objective { loss, rows: &rows }, self.effort());
            let before = noise;
            (predictions, noise) = self.noise(&nodes, all).filter(|_| curvature.loss.is_finite())?;
            let is_even = noise.family == Family::Even && before.family == Family::Even;
            let has_gained = (before.nats - noise.nats) * all.count() as f64 > 1.0;
            let has_changed = noise.blunders != before.blunders || noise.loss().name != before.loss().name;
            if round == MOST_ROUNDS
                || !self.task.likelihood.is_gaussian()
                || !(has_changed || (has_gained && !is_even))
            {
                return Some(Settled { nodes, predictions, noise, loss, rows, curvature });
            }
        }
        unreachable!("the rounds are counted")
    }

    /// Fits a tree to the target's last digits on the rows with weight. If that makes it exact, it keeps those numbers.
    pub(super) fn exact_fit(&mut self, nodes: &mut [Node], rows: &Rows) -> Option<Frozen<'a>> {
        let (data, mut fitted) = (&self.task.data, nodes.to_vec());
        let (rows, near) = (data.relative(rows), NEARLY_EXACT.max(10.0 * data.precision.relative).powi(2));
        let is_exact = !self.task.likelihood.loss.is_odds
            && self.optimizer.loss(nodes, Objective::squares(&rows)) < near
            && self.optimizer.fit(&mut fitted, Objective::squares(&rows), self.effort()).loss
                <= self.exact_loss();
        is_exact.then(|| {
            nodes.copy_from_slice(&fitted);
            Frozen { loss: SQUARED, rows, alphabet: self.alphabet(None), is_exact, has_blunders: false }
        })
    }

    /// The highest mean squared relative error of an exact formula.
    pub(super) fn exact_loss(&self) -> f64 {
        self.task.data.precision.relative.powi(2)
    }

    /// Whether a tree is as exact on other rows as it is on those that it was fitted on, give or take chance.
    pub(super) fn is_exact_on(&mut self, nodes: &[Node], data: &Data, rows: &dyn Source) -> bool {
        let (mut misses, mut count, limit) = (0, 0, 100.0 * self.exact_loss());
        rows.each_chunk(nodes, &mut |nodes, rows| {
            let relative = data.relative(rows);
            let predictions = self.optimizer.values(nodes, &rows.inputs);
            let is_miss = |(error, p): &(f64, &f64)| error * error > limit || !p.is_finite();
            misses += relative.errors(predictions).zip(predictions).filter(is_miss).count();
            count += rows.count();
        });
        let share = if self.task.likelihood.is_robust { MOST_MISSES } else { 0.0 };
        misses as f64 <= share * count as f64
    }

    /// The entry of a simplified tree, once it keeps to the rules and is fitted on all searched rows.
    fn finished(&mut self, mut nodes: Vec<Node>, frozen: &Frozen, front: &Front) -> Option<Entry> {
        let (task, data) = (self.task, &self.task.data);
        self.conform(&mut nodes, frozen)?;
        task.prior.admits(&nodes).then_some(())?;
        let (quick_predictions, quick) = self.noise(&nodes, data.quick())?;
        let is_exact = frozen.is_exact && self.shorten_digits(&mut nodes, frozen);
        let bar = front.bar(task.prior.complexity(&nodes), task.ranked_rows()) + self.luck() + 0.005;
        (is_exact || quick.nats < bar).then_some(())?;
        let is_all = data.quick().count() == data.searched_rows.len();
        let (predictions, noise) =
            if is_all { (quick_predictions, quick) } else { self.noise(&nodes, data.searched())? };
        let holds = is_exact && (!frozen.has_blunders || task.likelihood.is_robust);
        let holds =
            holds && ((is_all && !frozen.has_blunders) || self.is_exact_on(&nodes, data, data.searched()));
        let fit = if holds || (is_exact && frozen.has_blunders) {
            let (loss, rows) = task.likelihood.objective(&noise, data.searched(), &predictions);
            let curvature =
                self.optimizer.measure(&nodes, &Unknowns::of(&nodes), Objective { loss, rows: &rows });
            Settled { nodes, predictions, noise, loss, rows, curvature }
        } else {
            self.settle(nodes, predictions, noise, data.searched())?
        };
        let quick_nats = if is_all { fit.noise.nats } else { quick.nats };
        self.scored(fit, quick_nats, holds)
    }

    /// The best constant, whatever the rules: what a working front starts from.
    pub fn constant(&mut self) -> Option<Entry> {
        let (rows, nodes) =
            (self.task.data.searched(), vec![Node::parameter(self.task.data.searched().moments().0)]);
        let (predictions, noise) = self.noise(&nodes, rows)?;
        let fit = self.settle(nodes, predictions, noise, rows)?;
        let (nats, is_exact) = (fit.noise.nats, self.is_exact_on(&fit.nodes, &self.task.data, rows));
        self.scored(fit, nats, is_exact)
    }

    /// Offers a front entries that were polished apart from it, and says whether it took any. One that is exact on
    /// the searched rows must be so on the others too.
    pub fn admit(&mut self, entries: Vec<Entry>, front: &mut Front) -> bool {
        let (data, mut has_changed) = (&self.task.data, false);
        for entry in entries {
            let (nodes, is_open) = (entry.formula.nodes(), entry.is_exact && data.is_sampled());
            if is_open && !front.clone().offer(&entry) {
                continue;
            } else if !is_open || self.is_exact_on(nodes, data, data) {
                has_changed |= front.offer(&entry);
            } else if let Some((predictions, noise)) = self.noise(nodes, data.searched()) {
                let fit = self.settle(nodes.to_vec(), predictions, noise, data.searched());
                let fit = fit.map(|fit| Settled { nodes: nodes.to_vec(), ..fit });
                has_changed |= fit
                    .and_then(|fit| self.scored(fit, noise.nats, false))
                    .is_some_and(|entry| front.offer(&entry));
            }
        }
        has_changed
    }
}
