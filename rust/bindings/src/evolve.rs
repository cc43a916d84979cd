//! `evolve` and the theory of age layers, on a user's problem or on rule sets.

use eqsift_core::evolution::layered::{self, theory};
use eqsift_core::evolution::{self, Budget, Fitness, Layering, Problem, Rng, Strategy, Threads};
use pyo3::prelude::*;
use rand::SeedableRng;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::error::refusal;
use crate::interrupt::interruptibly;
use crate::json::{from_json, to_json};
use crate::rules::{PlainRule, RuleProblem};
use crate::user_problem::UserProblem;

#[derive(Deserialize)]
struct Request {
    fitness: Option<Fitness>,
    layering: Option<Layering>,
    settings: Map<String, Value>,
    budget: Budget,
    target_loss: f64,
    seed: u64,
}

impl Request {
    fn run<P: Problem>(
        &self,
        problem: &P,
        interrupted: &(dyn Fn() -> bool + Sync),
    ) -> eqsift_core::Result<Found<P::Candidate>> {
        let strategy = Strategy::new(self.fitness, self.layering, &self.settings)?;
        let outcome =
            evolution::evolve(problem, &strategy, self.budget, self.seed, &Threads::new(1)?, interrupted)?;
        let facts = (outcome.evaluations, outcome.generations, outcome.stop_reason, outcome.history);
        Ok((outcome.best, to_json(&facts)))
    }
}

/// The best candidate with its loss, and all else as JSON.
type Found<T> = (Option<(T, f64)>, String);

/// Runs on the caller's thread, where the user's code expects to be. Its exception comes beside the best so far.
#[pyfunction]
pub fn evolve_object(guarded: &Bound<PyAny>, request: &str) -> PyResult<(Found<Py<PyAny>>, Option<PyErr>)> {
    let request: Request = from_json(request)?;
    let problem = UserProblem::new(guarded, request.target_loss)?;
    let (best, facts) = request.run(&problem, &|| problem.has_failed()).map_err(refusal)?;
    let best = best.and_then(|(object, loss)| Some((object?.clone_ref(guarded.py()), loss)));
    Ok(((best, facts), problem.into_error()))
}

#[pyfunction]
pub fn evolve_rules(
    rules: &RuleProblem,
    request: &str,
    should_stop: &Bound<PyAny>,
) -> PyResult<Found<Vec<PlainRule>>> {
    let request: Request = from_json(request)?;
    let mut problem = rules.0.clone();
    problem.target_loss = request.target_loss;
    interruptibly(should_stop, |interrupted| {
        let (best, facts) = request.run(&problem, interrupted).map_err(refusal)?;
        let pruned = best.map(|(mut set, loss)| {
            let loss = if interrupted() { loss } else { problem.prune(&mut set) };
            (rules.plain(&set), loss)
        });
        Ok((pruned, facts))
    })?
}

/// Evaluates `$study` on either kind of problem, and gives its result as JSON.
macro_rules! study {
    ($object:ident as $problem:ident, $study:expr) => {
        if let Ok(rules) = $object.cast::<RuleProblem>() {
            let $problem = &rules.get().0;
            $object.py().detach(|| $study)
        } else {
            let user = UserProblem::new($object, 0.0)?;
            let $problem = &user;
            let result = $study;
            user.into_error().map_or(Ok(result), Err)?
        }
        .map(|result| to_json(&result))
        .map_err(refusal)
    };
}

#[pyfunction]
pub fn advise(object: &Bound<PyAny>, children: usize, seed: u64) -> PyResult<String> {
    study!(object as problem, layered::advise(problem, children, &mut Rng::seed_from_u64(seed)))
}

#[pyfunction]
pub fn monte_carlo(
    object: &Bound<PyAny>,
    maturity_age: usize,
    buckets: Option<usize>,
    candidates: usize,
    seed: u64,
) -> PyResult<String> {
    let rng = &mut Rng::seed_from_u64(seed);
    study!(object as problem, theory::monte_carlo(problem, maturity_age, buckets, candidates, rng))
}
