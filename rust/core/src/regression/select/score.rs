//! The one score, in nats: the errors under the noise that they show, the formula's description, and its domain.

use std::f64::consts::TAU;

use super::description::Alphabet;
use super::domain::{Domain, ROWS_PER_CYCLE};
use super::front::Entry;
use super::polish::{Polisher, Settled};
use crate::formula::{Formula, Node, Op, tree};
use crate::regression::data::statistics::quantile;
use crate::regression::noise::{Candidates, Correlation, Family, Noise};
use crate::regression::optimize::Unknowns;
use crate::simd::{Buffer, vectors};

/// An exact formula's constants are not in doubt, so each costs only about as much as an odd fraction.
const EXACT_NUMBER: f64 = 5.0;
/// The nats for each row of an exact formula, where the target has all its digits: fewer than any other can have.
const EXACT_NATS: f64 = -1e3;
/// A row that decides a constant all by itself costs what it takes to name it and this much more, as a blunder does.
const LONE_ROW: f64 = 3.0;
const HIGH_LEVERAGE: f64 = 0.85;
/// The nats for each unit of complexity that say nothing against a formula of that size.
const USUAL_NATS_PER_UNIT: f64 = 0.7;
/// So many rows count in full, however their errors are correlated.
const TELLING_ROWS: f64 = 300.0;
/// A target on a grid of fewer levels than this may well be a wave.
const FEWEST_LEVELS: f64 = 8.0;
/// What a row with more leverage than is high costs, for each factor of e by which it escapes being checked.
const LEVERAGE_NATS: f64 = 1.5;

/// The nats that a fitted formula takes to write down.
pub(super) struct Description {
    pub structure: f64,
    pub constants: f64,
}

impl Polisher<'_> {
    /// The costs for a formula with this noise and so many unknowns on so many rows, or for an exact one.
    pub fn alphabet(&self, fit: Option<(&Noise, usize, usize)>) -> Alphabet {
        // The unknowns share the target's spread between them.
        let number = |(noise, unknowns, rows): (&Noise, usize, usize)| {
            (rows as f64 * self.task.likelihood.signal_to_noise(noise) / unknowns.max(1) as f64).ln_1p() / 2.0
        };
        Alphabet { inputs: self.task.prior.named.end, fitted_number: fit.map_or(EXACT_NUMBER, number) }
    }

    pub(super) fn description(&self, nodes: &[Node], alphabet: Alphabet) -> Description {
        let prior = &self.task.prior;
        let fillings = prior.template.fillings(nodes).into_iter();
        // The costs that the user has changed count as nats.
        let changed = f64::from(prior.rules.complexity(nodes)) - f64::from(tree::complexity(nodes));
        Description {
            structure: fillings.map(|filling| alphabet.structure(filling)).sum::<f64>() + changed,
            constants: Unknowns::of(nodes).count() as f64 * alphabet.fitted_number,
        }
    }

    /// The entry of a formula that has been fitted on the searched rows. `quick_nats` are its noise's on the quick ones.
    pub(super) fn scored(&mut self, fit: Settled, quick_nats: f64, mut is_exact: bool) -> Option<Entry> {
        let (task, nodes) = (self.task, &fit.nodes[..]);
        let (data, unknowns) = (&task.data, Unknowns::of(nodes).count());
        let (rows, complexity) = (task.ranked_rows() as f64, task.prior.complexity(nodes));
        let (mut noise, mut correlation) = (fit.noise, Correlation::default());
        if let Some(held_out) = &task.held_out {
            let others = held_out.data.searched();
            let predictions = self.optimizer.values(nodes, &others.inputs);
            let is_finite = predictions.iter().all(|value| value.is_finite());
            noise.nats = held_out.likelihood.noise(others, predictions, 0).nats;
            is_exact &= self.is_exact_on(nodes, &held_out.data, others);
            is_finite.then_some(())?;
        }
        let exact = self.description(nodes, self.alphabet(None));
        let mut domain = Domain::of(nodes, task, noise.unexplained, &mut self.optimizer);
        let rounding = |step: f64| (step / data.size).ln() + (1.0 - 12_f64.ln()) / 2.0;
        // A line is what anyone would try first, so that it does not fit by the luck of many tries.
        let tries = if is_line(nodes) { 0.0 } else { exact.structure };
        if let Some(step) = self.hiding_step(&domain, is_exact.then_some(tries), unknowns) {
            (noise.nats, is_exact) = (noise.nats.max(rounding(step)), false);
        }
        // No formula can tell more of a rounded value than which step it is on.
        let coarse = data.precision.coarse_step().filter(|_| task.likelihood.is_gaussian());
        noise.nats = coarse.map_or(noise.nats, |step| noise.nats.max(rounding(step)));
        if is_exact {
            // The errors of arithmetic say nothing, so all exact formulas fit alike.
            let nats = coarse.map_or(EXACT_NATS, |step| (step / data.size).ln() - TAU.ln() / 2.0);
            let cost = exact.structure + exact.constants + domain.cycles.ln_1p();
            let noise = Noise { nats: nats.max(data.precision.relative.ln()), ..noise };
            let (formula, score) = (Formula::try_from(fit.nodes).ok()?, rows * nats + cost);
            return Some(Entry {
                formula,
                complexity,
                noise,
                score,
                cost,
                rank: rows * nats,
                bar: nats,
                is_exact,
            });
        }
        if task.held_out.is_none() && task.likelihood.is_gaussian() {
            correlation = self.correlation(&noise, &fit.predictions, unknowns);
        }
        let alphabet = self.alphabet(Some((&noise, unknowns, data.searched_rows.len())));
        let Description { structure, constants } = self.description(nodes, alphabet);
        domain.cost += self.lone_rows(&fit);
        let cost = (structure + constants) * surcharge(rows, correlation);
        let oddness = (structure - USUAL_NATS_PER_UNIT * f64::from(complexity)).max(0.0);
        let risk = domain.cost + oddness + unknowns as f64;
        Some(Entry {
            score: Some(rows * noise.nats - correlation.gain + cost + domain.cost)
                .filter(|score| score.is_finite())?,
            rank: rows * noise.nats + risk,
            bar: quick_nats + (noise.nats - fit.noise.nats) + risk / rows,
            formula: Formula::try_from(fit.nodes).ok()?,
            complexity,
            noise,
            cost,
            is_exact,
        })
    }

    /// The correlation between neighbours' errors. Errors that wander can pass for uneven ones, so its gain over
    /// `noise` is also tried with even errors.
    fn correlation(&self, noise: &Noise, predictions: &[f64], unknowns: usize) -> Correlation {
        let (likelihood, data) = (&self.task.likelihood, &self.task.data);
        let under = |noise: &Noise| {
            let errors = noise.standardised(data.searched(), predictions);
            let usual: Vec<f64> = errors.map(|z| if noise.is_blunder(z) { f64::NAN } else { z }).collect();
            Correlation::of(&usual, data.orders())
        };
        let own = under(noise);
        if own.gain == 0.0 || noise.family == Family::Even || likelihood.candidates.family.is_some() {
            return own;
        }
        let candidates = Candidates { family: Some(Family::Even), ..likelihood.candidates };
        let even = likelihood.noise_among(candidates, data.searched(), predictions, unknowns);
        let other = under(&even);
        let gain = other.gain - (even.nats - noise.nats) * data.searched().count() as f64;
        if gain > own.gain { Correlation { gain, ..other } } else { own }
    }

    /// The step in the target's values, if it could account for the formula's smallest errors. A wave with half a period
    /// for each step can round any curve to the target's grid. And few rows of few digits can be met by chance, unless
    /// they take longer to write down than the `exact_structure` does.
    fn hiding_step(&self, domain: &Domain, exact_structure: Option<f64>, unknowns: usize) -> Option<f64> {
        let (precision, targets) = (&self.task.data.precision, self.task.data.quick().targets());
        let range = || quantile(targets, 1.0) - quantile(targets, 0.0);
        if let Some(step) = precision.grid
            && (FEWEST_LEVELS..domain.cycles * ROWS_PER_CYCLE).contains(&(range() / step))
        {
            return Some(step);
        }
        let (structure, step) =
            (exact_structure?, precision.resolution.max(precision.relative * precision.floor));
        let spare = targets.len() as f64 - unknowns as f64;
        let is_chance = range() > 0.0 && (spare + 1.0) * (2.0 + range() / step).ln() < structure;
        (is_chance || (range() > 0.0 && spare < 1.0)).then_some(step)
    }

    /// What the rows cost that decide a constant alone, so that nothing checks the formula there.
    fn lone_rows(&mut self, fit: &Settled) -> f64 {
        let (count, stride) = (tree::parameter_count(&fit.nodes), fit.rows.inputs.stride());
        let covariance = self.task.data.is_small().then(|| fit.curvature.covariance()).flatten();
        let Some(covariance) = covariance.filter(|covariance| count > 0 && covariance.nrows() == count)
        else {
            return 0.0;
        };
        let slopes = &self.optimizer.linearise(&fit.nodes, count, fit.loss, &fit.rows).1[stride..];
        let (mut leverages, mut mixed) = (vec![0.0; stride], Buffer::zeros(stride));
        for (weights, slope) in covariance.as_slice().chunks(count).zip(slopes.chunks(stride)) {
            mixed.fill(0.0);
            vectors::subtract_columns(&mut mixed, slopes, weights);
            leverages
                .iter_mut()
                .zip(mixed.iter().zip(slope))
                .for_each(|(sum, (mixed, slope))| *sum -= mixed * slope);
        }
        let most = (fit.rows.count() as f64).ln() + LONE_ROW;
        let cost =
            |leverage: f64| (LEVERAGE_NATS * ((1.0 - HIGH_LEVERAGE) / (1.0 - leverage)).ln()).min(most);
        leverages.into_iter().filter(|&leverage| leverage > HIGH_LEVERAGE).map(cost).sum()
    }
}

fn is_line(nodes: &[Node]) -> bool {
    let is_linear = |node: &Node| {
        node.is_number() || matches!(node.op, Op::Input | Op::Add | Op::Sub | Op::Mul | Op::Neg)
    };
    nodes.iter().all(is_linear) && nodes.iter().filter(|node| node.op == Op::Input).count() == 1
}

/// How many times its cost a formula must earn. What it leaves of a smooth curve is no noise: some curve will follow
/// errors that wander, and each further row only repeats them.
fn surcharge(rows: f64, correlation: Correlation) -> f64 {
    let effective_rows = rows.min(TELLING_ROWS) + (rows - TELLING_ROWS).max(0.0) / correlation.length();
    (rows / effective_rows).max(1.0 + correlation.coefficient / 2.0)
}
