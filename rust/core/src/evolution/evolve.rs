//! Runs any of the strategies on any problem, from start to finish.

use std::time::Instant;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::layered::{Form, LayeredSearch, LayeredSettings};
use super::{
    Fitness, LayerSettings, PredictorSettings, Problem, Run, Scoring, Settings, StopReason, Threads,
    all_samples, overridden,
};
use crate::{Error, Result};

/// Whether and how candidates climb through age layers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(untagged)]
pub enum Layering {
    /// Crowding, in which a child races its parent on more and more samples if this is true.
    Racing(bool),
    /// One of the algorithms of Shahrzad, Hodjat and Miikkulainen.
    Paper(Form),
}

/// An algorithm with all its numbers.
#[derive(Debug, Clone, PartialEq)]
pub enum Strategy {
    /// Deterministic crowding, with any kind of fitness.
    Crowding(Settings),
    /// A layered evolution strategy.
    Layered(LayeredSettings),
}

impl Strategy {
    /// Settings that suit many problems, with `changes` by name. Children race unless they meet all samples anyway.
    pub fn new(
        fitness: Option<Fitness>,
        layering: Option<Layering>,
        changes: &Map<String, Value>,
    ) -> Result<Self> {
        let usual = Layering::Racing(!fitness.is_some_and(Fitness::sees_all));
        match (layering.unwrap_or(usual), fitness) {
            (Layering::Paper(_), Some(_)) => Err(Error::Option(
                "the paper's layered strategies draw their own samples; omit fitness".into(),
            )),
            (Layering::Paper(form), None) => {
                overridden(&LayeredSettings { form, ..Default::default() }, changes).map(Self::Layered)
            }
            (Layering::Racing(races), fitness) => {
                let layers = LayerSettings { certainty: 4.0, tie_samples: Some(256), ..Default::default() };
                let settings = Settings {
                    fitness: fitness.unwrap_or_default(),
                    subset_size: 16,
                    predictors: PredictorSettings {
                        scoring: Scoring::Rank,
                        charge_lookups: false,
                        ..Default::default()
                    },
                    layers: races.then_some(layers),
                    population: 4,
                    crossover: 0.2,
                    mutation: 1.0,
                    brood: 16,
                    epoch_evaluations: 5000,
                    ..Default::default()
                };
                overridden(&settings, changes).map(Self::Crowding)
            }
        }
    }

    /// The sample evaluations to spend when the caller sets no limit.
    fn usual_budget(&self, samples: usize) -> u64 {
        let candidates = match self {
            Self::Layered(settings) if settings.form == Form::Practical => 200 * settings.population,
            _ => 20_000,
        };
        candidates as u64 * samples as u64
    }
}

/// When to give up. With neither limit, the search does a fixed amount of work.
#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
pub struct Budget {
    /// Sample evaluations. The step in progress and a last test on all samples may go past it.
    pub max_evaluations: Option<u64>,
    /// Seconds.
    pub max_time: Option<f64>,
}

/// What a search found.
#[derive(Debug, Clone)]
pub struct Outcome<C> {
    /// The best candidate with its loss on all samples, unless none had a finite loss.
    pub best: Option<(C, f64)>,
    /// Sample evaluations spent on everything.
    pub evaluations: u64,
    /// Generations completed.
    pub generations: u64,
    /// Why it stopped.
    pub stop_reason: StopReason,
    /// Sample evaluations and loss, each time that the best loss on all samples fell.
    pub history: Vec<(u64, f64)>,
}

/// What the two kinds of search have in common.
trait Stepper<C> {
    fn step(&mut self, allowance: u64, halted: &(dyn Fn() -> bool + Sync));
    fn conclude(&mut self);
    fn champion(&self) -> Option<(&C, f64)>;
    /// Evaluations and generations.
    fn effort(&self) -> (u64, u64);
}

impl<P: Problem> Stepper<P::Candidate> for LayeredSearch<'_, P> {
    fn step(&mut self, _: u64, _: &(dyn Fn() -> bool + Sync)) {
        self.advance();
    }
    fn conclude(&mut self) {
        self.conclude();
    }
    fn champion(&self) -> Option<(&P::Candidate, f64)> {
        self.champion().filter(|best| best.loss.is_finite()).map(|best| (&best.candidate, best.loss))
    }
    fn effort(&self) -> (u64, u64) {
        (self.evaluations(), self.generations())
    }
}

struct Crowding<'a, P: Problem> {
    problem: &'a P,
    all: P::Batch,
    settings: &'a Settings,
    threads: &'a Threads,
    run: Run<P::Candidate>,
}

impl<P: Problem> Stepper<P::Candidate> for Crowding<'_, P> {
    fn step(&mut self, allowance: u64, halted: &(dyn Fn() -> bool + Sync)) {
        self.run.advance((self.problem, &self.all), self.settings, allowance, self.threads, halted);
    }
    fn conclude(&mut self) {
        self.run.test_leader((self.problem, &self.all));
    }
    fn champion(&self) -> Option<(&P::Candidate, f64)> {
        self.run.champion.as_ref().map(|(candidate, loss)| (candidate, *loss))
    }
    fn effort(&self) -> (u64, u64) {
        (self.run.evaluations(), self.run.generations())
    }
}

/// Evolves until the problem is solved, the budget is spent or `interrupted` says so.
///
/// ```
/// use eqsift_core::evolution::{Budget, Strategy, Threads, evolve};
/// use eqsift_core::rules::RuleProblem;
///
/// let problem = RuleProblem::multiplexer(2, Default::default())?;
/// let strategy = Strategy::new(None, None, &Default::default())?;
/// let outcome = evolve(&problem, &strategy, Budget::default(), 0, &Threads::new(1)?, &|| false)?;
/// assert_eq!(outcome.best.map(|(_, loss)| loss), Some(0.0));
/// # Ok::<(), eqsift_core::Error>(())
/// ```
pub fn evolve<P: Problem>(
    problem: &P,
    strategy: &Strategy,
    budget: Budget,
    seed: u64,
    threads: &Threads,
    interrupted: &(dyn Fn() -> bool + Sync),
) -> Result<Outcome<P::Candidate>> {
    if budget.max_evaluations == Some(0) || budget.max_time.is_some_and(|seconds| seconds <= 0.0) {
        return Err(Error::Option("max_evaluations and max_time must be above zero".into()));
    }
    let started = Instant::now();
    let is_late = || budget.max_time.is_some_and(|seconds| started.elapsed().as_secs_f64() >= seconds);
    let usual =
        if budget.max_time.is_some() { u64::MAX } else { strategy.usual_budget(problem.sample_count()) };
    let max_evaluations = budget.max_evaluations.unwrap_or(usual);
    let mut search: Box<dyn Stepper<P::Candidate>> = match strategy {
        Strategy::Layered(settings) => Box::new(LayeredSearch::new(problem, settings.clone(), seed)?),
        Strategy::Crowding(settings) => {
            settings.check()?;
            let run = Run::new(problem.sample_count(), settings, seed);
            Box::new(Crowding { problem, all: all_samples(problem), settings, threads, run })
        }
    };

    let mut history: Vec<(u64, f64)> = Vec::new();
    loop {
        search.step(max_evaluations - search.effort().0, &|| is_late() || interrupted());
        let is_solved =
            |search: &dyn Stepper<_>| search.champion().is_some_and(|(_, loss)| problem.is_solved(loss));
        let limit = [
            (interrupted(), StopReason::Interrupted),
            (search.effort().0 >= max_evaluations, StopReason::MaxEvaluations),
            (is_late(), StopReason::MaxTime),
        ]
        .into_iter()
        .find_map(|(is_reached, reason)| is_reached.then_some(reason));
        if limit.is_some() && !is_solved(&*search) {
            search.conclude();
        }
        let (best, (evaluations, generations)) = (search.champion(), search.effort());
        let is_news = |&(_, loss): &(_, f64)| history.last().is_none_or(|last| loss < last.1);
        history.extend(best.filter(is_news).map(|(_, loss)| (evaluations, loss)));
        if let Some(stop_reason) = is_solved(&*search).then_some(StopReason::Exact).or(limit) {
            let best = best.map(|(candidate, loss)| (candidate.clone(), loss));
            return Ok(Outcome { best, evaluations, generations, stop_reason, history });
        }
    }
}
