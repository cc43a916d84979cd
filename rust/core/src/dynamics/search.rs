//! The joint pick: one equation at a time is changed, and the change is kept if the whole system's score falls.

use std::collections::HashSet;

use super::collocation::Rates;
use super::cost::Costs;
use super::experiment::Experiment;
use super::fit::{Fit, Fitter, Guess};
use super::mesh::Mesh;
use super::summary::{Identified, summarise};
use super::system::{Candidates, Constants, System, outline, with_rate};
use super::terms::{self, Term};
use super::{library, subsets};
use crate::formula::{Algebra, Evaluator, Formula, Node, OpSet, tree};
use crate::{Error, Result};

/// How many sums of terms are fitted for each equation in a quick round, and in a thorough one.
const QUICK: usize = 4;
const THOROUGH: usize = 30;
const MOST_ROUNDS: usize = 16;
/// The share of the noise about the splines that a search from the measurements begins with.
const TRUST: f64 = 0.1;
/// The most shapes that are taken from the formulas that were found for one rate.
const MOST_FOUND_SHAPES: usize = 30;
const LARGEST_SHAPE: u32 = 16;
/// How many nodes may be added to make the integration exact enough.
const MOST_ADDED_NODES: usize = 1_200;
/// A step is cut if its error is over this share of the defect that is allowed.
const STEP_ERROR: f64 = 0.3;

/// What [`identify`] chooses from.
pub struct Request<'a> {
    /// For each state.
    pub candidates: Vec<Candidates>,
    /// For each state, formulas whose misfits are wanted.
    pub rivals: Vec<Vec<Formula>>,
    /// The lowest and highest value of each named constant.
    pub bounds: Vec<[f64; 2]>,
    /// What an edited equation may hold.
    pub operators: OpSet,
    /// And how large it may be.
    pub max_complexity: u32,
    /// No new system is tried after this many errors and slopes have been computed.
    pub max_work: u64,
    /// Nor once this share of the time for it is over one.
    pub time_spent: &'a dyn Fn() -> f64,
    /// Once this is true, even the last fit takes no further step.
    pub is_late: &'a dyn Fn() -> bool,
}

struct Search<'a> {
    request: &'a Request<'a>,
    fitter: Fitter<'a>,
    best: Fit,
    /// The systems that have been fitted on a mesh like the present one.
    tried: HashSet<Vec<u64>>,
    most_nodes: usize,
    /// The share of the budget at which it stops.
    share: f64,
    /// Whether it takes terms from the formulas that were found on the slopes.
    uses_found: bool,
}

/// The system that describes the measurements most briefly, with its constants fitted to them.
pub fn identify(experiment: &Experiment, request: &Request) -> Result<Identified> {
    let (mut searches, mut work) = (Vec::new(), 0);
    for (origin, share) in [(Origin::Measurements, 0.35), (Origin::Splines, 0.55)] {
        let Some(mut search) = Search::new(experiment, request, origin, work) else { continue };
        search.share = share;
        // At first only the equations may account for what the measurements do, or a quick variable would pass for noise.
        for _ in 0..if search.fitter.holds_noise { 2 } else { 0 } {
            search.fitter.free_states().for_each(|state| search.improve(state, false));
        }
        search.fitter.holds_noise = false;
        search.climb(false);
        work = search.fitter.work;
        searches.push(search);
    }
    searches.sort_by(|a, b| b.best.score.total_cmp(&a.best.score));
    let mut search = searches.pop().ok_or_else(|| {
        Error::Data(
            "the equations are not defined along the measurements, so they cannot be fitted to them".into(),
        )
    })?;
    (search.fitter.work, search.share, search.uses_found) = (work, 1.0, true);
    for other in searches {
        search.offer_system(other.best.guess.system.clone());
        other.best.guess.system.into_iter().enumerate().for_each(|(state, rate)| search.offer(state, rate));
    }
    search.climb(true);
    search.simplify();
    summarise(search.fitter, search.best, request)
}

/// What a search believes at first.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    /// The splines, and the formulas that suit their slopes.
    Splines,
    /// The measurements themselves, and no formula. A spline takes a change for noise if it has too few samples of it.
    Measurements,
}

/// The fit of the likeliest candidates. Where one is not defined along the path, another stands in.
fn first_fit(fitter: &mut Fitter, request: &Request, path: Vec<f64>, origin: Origin) -> Option<Fit> {
    let (free, least) = (fitter.free_states(), fitter.least_slack());
    let slacks =
        (0..fitter.mesh.states).map(|state| if free.contains(&state) { 1.0 } else { least }).collect();
    let still = vec![vec![Node::constant(0.0)]; fitter.mesh.states];
    let mut guess = Guess { system: still, path, scales: vec![1.0; free.len()], slacks };
    if origin == Origin::Measurements {
        let mesh = &fitter.mesh;
        (0..guess.path.len())
            .filter(|&slot| mesh.counts[slot] > 0.5)
            .for_each(|slot| guess.path[slot] = mesh.measured[slot]);
        guess.scales.fill(TRUST);
        guess.slacks[free].fill(TRUST.powi(-2));
    }
    // A constant that equations share starts at its value in the first of them, so each origin has its own order.
    let mut states: Vec<_> = request.candidates.iter().enumerate().collect();
    if origin == Origin::Measurements {
        states.reverse();
    }
    for (state, candidates) in states {
        let (simpler, others) = candidates.trees.split_at(candidates.pick + 1);
        let rates = simpler.iter().rev().chain(others).map(|nodes| match candidates.is_open {
            true => terms::join(terms::split(nodes)),
            false => nodes.clone(),
        });
        let mut guesses =
            rates.map(|rate| Guess { system: with_rate(&guess.system, state, rate), ..guess.clone() });
        guess = guesses.find(|guess| fitter.rates(guess).defects.iter().all(|defect| defect.is_finite()))?;
    }
    let constant = |(nodes, candidates): (&Vec<Node>, &Candidates)| match candidates.is_open {
        true => vec![Node::parameter(0.0)],
        false => nodes.clone(),
    };
    let plain = Guess {
        system: guess.system.iter().zip(&request.candidates).map(constant).collect(),
        ..guess.clone()
    };
    let found = (origin == Origin::Splines).then(|| fitter.settle(guess, f64::INFINITY)).flatten();
    found.or_else(|| fitter.settle(plain, f64::INFINITY))
}

impl<'a> Search<'a> {
    fn new(experiment: &'a Experiment, request: &'a Request, origin: Origin, work: u64) -> Option<Self> {
        let (mesh, path) = Mesh::first(experiment);
        let (costs, most_nodes, evaluator) =
            (Costs::on(&mesh), mesh.nodes.len() + MOST_ADDED_NODES, Evaluator::default());
        let mut fitter = Fitter {
            mesh,
            costs,
            evaluator,
            bounds: &request.bounds,
            work,
            is_late: request.is_late,
            holds_noise: origin == Origin::Measurements,
        };
        let best = first_fit(&mut fitter, request, path, origin)?;
        Some(Self {
            request,
            fitter,
            best,
            tried: HashSet::new(),
            most_nodes,
            share: 1.0,
            uses_found: origin == Origin::Splines,
        })
    }

    /// Goes through the equations until no change gains. Thorough rounds come only where quick ones have failed.
    fn climb(&mut self, may_be_thorough: bool) {
        let mut is_thorough = false;
        for round in 0..MOST_ROUNDS {
            if self.is_over() {
                break;
            }
            let has_moved = self.remesh() | (round % 3 == 1 && self.try_without_slack());
            let before = self.best.score;
            self.fitter.free_states().for_each(|state| self.improve(state, is_thorough));
            let is_settled = !has_moved && self.best.score > before - 0.5;
            if is_settled && is_thorough == may_be_thorough {
                break;
            }
            is_thorough = is_settled;
        }
    }

    fn is_over(&self) -> bool {
        (self.fitter.work as f64 / self.request.max_work as f64).max((self.request.time_spent)()) > self.share
    }

    /// Cuts the steps that are too long for the best system, and infers the noise about its path. Says whether that
    /// changed much.
    fn remesh(&mut self) -> bool {
        let (fitter, guess) = (&mut self.fitter, &self.best.guess);
        let (rates, weights, mesh) = (fitter.rates(guess), fitter.weights(guess), &fitter.mesh);
        let (states, (nodes, path)) = (mesh.states, rates.divided(mesh, &guess.path, |_| 2));
        let halved = mesh.with_nodes(nodes, &path);
        let halves = Rates::new(&halved, &guess.system, &path, &mut fitter.evaluator).defects;
        let mut rest = &halves[..];
        let parts = |step: usize| {
            let own = rest
                .split_off(..if mesh.lengths[step] > 0.0 { 2 * states } else { states })
                .unwrap_or_default();
            let error = |state: usize| {
                let finer: f64 = own[state..].iter().step_by(states).sum();
                (finer - rates.defects[step * states + state]).abs() * weights.defects[step * states + state]
            };
            ((0..states).map(error).fold(0.0, f64::max) / STEP_ERROR).powf(0.25).ceil().clamp(1.0, 4.0)
                as usize
        };
        let mut parts: Vec<usize> = (0..mesh.steps()).map(parts).collect();
        while parts.iter().sum::<usize>() >= self.most_nodes.max(mesh.nodes.len()) {
            parts.iter_mut().for_each(|count| *count = (*count - 1).max(1));
        }
        let (nodes, path) = rates.divided(mesh, &guess.path, |step| parts[step]);
        // A path that can follow nearly every measurement shows nothing of their noise.
        let freedoms = |variable: usize| {
            let absorbed = mesh.rows_of(variable) - self.best.expected[states + variable];
            Some(absorbed)
                .filter(|&absorbed| absorbed < 0.6 * mesh.experiment.variables[variable].values.len() as f64)
        };
        let freedoms: Vec<Option<f64>> = (0..mesh.variables()).map(freedoms).collect();
        let (finer, mut guess) = (mesh.about(nodes, &path, &freedoms), Guess { path, ..guess.clone() });
        for (variable, state) in
            fitter.free_states().enumerate().filter(|&(variable, _)| freedoms[variable].is_some())
        {
            let scale = std::mem::replace(&mut guess.scales[variable], 1.0);
            if fitter.is_slack(&guess, state) {
                // The defects that are allowed keep about their size.
                let shrunk = scale * mesh.usual_deviation(variable) / finer.usual_deviation(variable);
                guess.slacks[state] = (guess.slacks[state] * shrunk).max(fitter.least_slack());
            }
        }
        let earlier = (
            std::mem::replace(&mut fitter.costs, Costs::on(&finer)),
            std::mem::replace(&mut fitter.mesh, finer),
        );
        let fit = fitter.settle(guess, f64::INFINITY);
        let Some(fit) = fit else {
            (fitter.costs, fitter.mesh) = earlier;
            return false;
        };
        let has_moved = (fit.score - self.best.score).abs() > 10.0;
        if has_moved {
            self.tried.clear();
        }
        self.best = fit;
        has_moved
    }

    /// Slack can stand in for noise of a kind that has not been inferred yet. The noise about a tight path shows it.
    fn try_without_slack(&mut self) -> bool {
        if !self.fitter.free_states().any(|state| self.fitter.is_slack(&self.best.guess, state)) {
            return false;
        }
        let earlier =
            (self.best.clone(), self.fitter.mesh.clone(), self.fitter.costs, std::mem::take(&mut self.tried));
        let least = self.fitter.least_slack();
        while !self.is_over()
            && let Some(tighter) = self.fitter.tighter(&self.best.guess, least)
        {
            self.best = tighter;
        }
        for _ in 0..2 {
            _ = !self.is_over() && self.remesh();
        }
        let has_gained = self.best.score < earlier.0.score - 1.0;
        if !has_gained {
            (self.best, self.fitter.mesh, self.fitter.costs, self.tried) = earlier;
        }
        has_gained
    }

    fn improve(&mut self, state: usize, is_thorough: bool) {
        let candidates = &self.request.candidates[state];
        if !candidates.is_open {
            return candidates.trees.iter().for_each(|rate| self.offer(state, rate.clone()));
        }
        if self.is_over() {
            return;
        }
        let algebra = Algebra { lowest: &[], operators: self.request.operators };
        let found = candidates.trees.iter().filter(|_| self.uses_found);
        let found = found.flat_map(|nodes| [terms::split(&algebra.expand(nodes)), terms::split(nodes)]);
        let (found, own): (Vec<Vec<Term>>, _) =
            (found.collect(), terms::split(&self.best.guess.system[state]));
        let mut shapes = library::shapes(&self.fitter.mesh, self.request.operators);
        let (most, others) = (
            shapes.len() + MOST_FOUND_SHAPES,
            self.best.guess.system.iter().flat_map(|nodes| terms::split(nodes)),
        );
        for Term { shape, .. } in own.iter().cloned().chain(others).chain(found.iter().flatten().cloned()) {
            let is_new = !shapes.iter().any(|other| tree::shape_hash(other) == tree::shape_hash(&shape));
            let is_own = tree::parameter_count(&shape) > 0
                && own.iter().any(|term| term.shape == shape)
                && !shapes.contains(&shape);
            let is_small = tree::complexity(&shape) <= LARGEST_SHAPE;
            shapes.extend((((is_new && is_small) || is_own) && shapes.len() < most).then_some(shape));
        }
        let sums = subsets::propose(&mut self.fitter, &self.best.guess, state, &shapes).unwrap_or_default();
        let count = if is_thorough { THOROUGH } else { QUICK };
        sums.into_iter().take(count).for_each(|rate| self.offer(state, rate));
        if is_thorough {
            found.into_iter().for_each(|terms| self.offer(state, terms::join(terms)));
        }
        let own = terms::split(&self.best.guess.system[state]);
        for dropped in 0..own.len() {
            self.offer(state, terms::join([&own[..dropped], &own[dropped + 1..]].concat()));
        }
    }

    fn offer(&mut self, state: usize, rate: Vec<Node>) {
        if !self.request.candidates[state].is_open || tree::complexity(&rate) <= self.request.max_complexity {
            self.offer_system(with_rate(&self.best.guess.system, state, rate));
        }
    }

    fn offer_system(&mut self, system: System) {
        let is_new =
            outline(&system) != outline(&self.best.guess.system) && self.tried.insert(outline(&system));
        if !is_new || self.is_over() {
            return;
        }
        let fit = self.fitter.settle(Guess { system, ..self.best.guess.clone() }, self.best.score);
        if let Some(better) = fit.filter(|fit| fit.score < self.best.score) {
            self.best = better;
        }
    }

    /// Writes the simple numbers that the score has counted on, and tidies the equations.
    fn simplify(&mut self) {
        let (Fit { guess, simple, .. }, algebra) =
            (&self.best, Algebra { lowest: &[], operators: self.request.operators });
        let snapped = Constants::of(&guess.system).replaced(&guess.system, |slot, node| {
            simple.iter().find(|(own, _)| *own == slot).map_or(*node, |&(_, value)| Node::constant(value))
        });
        let tidied = |(nodes, candidates): (Vec<Node>, &Candidates)| {
            if candidates.is_open { terms::tidied(&nodes, algebra) } else { nodes }
        };
        let system: System = snapped.into_iter().zip(&self.request.candidates).map(tidied).collect();
        if let Some(fit) = self.fitter.settle(Guess { system, ..guess.clone() }, f64::INFINITY) {
            self.best = fit;
        }
    }
}
