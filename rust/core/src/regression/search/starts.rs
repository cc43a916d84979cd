//! Where a new model starts, and what it and its descendants are judged by.

use std::ops::Range;

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::link::Link;
use super::model::{Model, Style};
use super::weights::Weighting;
use super::{Terms, convert};
use crate::evolution::Rng;
use crate::formula::Node;
use crate::regression::select::Entry;

/// A best loss under this share of the target's mean square suggests data without noise.
const CLEAN_LOSS: f64 = 3e-5;
/// The front's slope at which every second model refines. Steeper fronts get fewer that do.
const GENTLE_SLOPE: f64 = 0.04;
/// The front's slope before it has one, and the steepest that is believed.
const FIRST_SLOPE: f64 = 0.3;
const STEEPEST_SLOPE: f64 = 0.6;
/// The nats that a unit of complexity must buy, however gentle the front.
const LEAST_NATS: f64 = 0.75;
/// The share of starts whose rows are weighted by the pick's noise, if that is uneven.
const INFERRED_SHARE: f64 = 0.5;
/// The share of starts that leave out the rows which stand apart from their neighbours.
const DESPIKED_SHARE: f64 = 0.3;

/// A number from the range, each doubling as likely as the next.
fn log_uniform(range: Range<f64>, rng: &mut Rng) -> f64 {
    rng.random_range(range.start.ln()..range.end.ln()).exp()
}

impl Terms<'_> {
    /// A new model, which either explores or refines.
    pub(super) fn start(&self, rng: &mut Rng) -> Model {
        // Where complexity buys little, the error is mostly noise and small gains are all there is to find.
        let refines = rng.random_bool((0.5 * GENTLE_SLOPE / self.slope.max(GENTLE_SLOPE)).max(0.02));
        if refines { self.refiner(rng) } else { self.explorer(rng) }
    }

    /// A small model that keeps only large gains, from nothing or from a hint of the front's.
    fn explorer(&self, rng: &mut Rng) -> Model {
        let entries = self.front.entries();
        let slope = if entries.len() > 1 { self.slope.min(STEEPEST_SLOPE) } else { FIRST_SLOPE };
        let (parsimony, max_cost) = (slope * log_uniform(0.15..1.9, rng), log_uniform(14.0..45.0, rng));
        let style = self.style(parsimony, max_cost, 0.2, rng);
        if let Some(entry) = entries.choose(rng).filter(|_| rng.random_bool(0.4))
            && let Some(model) =
                convert::from_whole_powers(entry.formula.nodes(), style, &self.task.algebra(), rng)
            && self.allows(model.prefactor())
        {
            return model;
        }
        let seed = self.within(style).choose(rng).filter(|_| rng.random_bool(0.25));
        self.seeded(seed, style, rng)
    }

    /// A model that may grow a little past the pick for small gains, mostly from the pick or a neighbour.
    fn refiner(&self, rng: &mut Rng) -> Model {
        let pick = self.front.pick();
        let parsimony = pick.price(self.task.ranked_rows()) * log_uniform(0.5..4.0, rng);
        let style = self.style(parsimony, f64::from(pick.complexity) + log_uniform(4.0..32.0, rng), 0.0, rng);
        let within = self.within(style);
        let place = within.partition_point(|entry| entry.complexity < pick.complexity);
        let neighbours =
            if rng.random_ratio(1, 3) { self.front.contenders() } else { &within[place.saturating_sub(2)..] };
        self.seeded(neighbours.choose(rng).filter(|_| rng.random_bool(0.8)), style, rng)
    }

    /// `relative` is the chance of relative weighting while the data may be noisy.
    fn style(&self, parsimony: f64, max_cost: f64, relative: f64, rng: &mut Rng) -> Style {
        let is_clean =
            self.front.entries().last().is_some_and(|best| best.noise.equivalent_variance() < CLEAN_LOSS);
        let is_relative = rng.random_bool(if is_clean { 0.5 } else { relative });
        let inferred = if self.layout.weights.differs(Weighting::Inferred) { INFERRED_SHARE } else { 0.0 };
        let is_robust = self.task.likelihood.is_robust;
        let weighting = match rng.random::<f64>() {
            _ if is_relative && !is_robust => Weighting::Relative,
            draw if draw < inferred => Weighting::Inferred,
            draw if draw < inferred + DESPIKED_SHARE => Weighting::Despiked,
            _ if is_robust => Weighting::Inferred,
            _ => Weighting::Given,
        };
        Style {
            link: self.space.links.choose(rng).copied().unwrap_or(Link::Identity),
            weighting,
            parsimony: parsimony.max(2.0 * LEAST_NATS / self.task.data.searched_rows.len() as f64),
            max_cost: self.space.max_cost.min(max_cost as u32),
        }
    }

    /// The formulas of the front that are small enough for a style.
    fn within(&self, style: Style) -> &[Entry] {
        let entries = self.front.entries();
        &entries[..entries.partition_point(|entry| entry.complexity <= style.max_cost)]
    }

    /// A formula of the front, or sometimes a guess of the user's, seen through the style's link.
    fn seeded(&self, entry: Option<&Entry>, style: Style, rng: &mut Rng) -> Model {
        let guess = self.task.prior.guesses.choose(rng).filter(|_| rng.random_ratio(1, 5));
        let seed: Option<&[Node]> = guess.map(Vec::as_slice).or(entry.map(|entry| entry.formula.nodes()));
        let model =
            seed.and_then(|nodes| convert::from_tree(nodes, style, rng.random(), &self.task.algebra()));
        let mut model = model.unwrap_or_else(|| Model::new(style));
        model.reprice(0, &self.task.prior.rules);
        while model.cost() > style.max_cost {
            model.remove(rng.random_range(0..model.terms.len()));
        }
        model
    }
}
