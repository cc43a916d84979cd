//! Observed runs of the first paper's algorithm, and its random targets.

use eqsift_core::evolution::{Fitness, Rng};
use eqsift_core::formula::OpSet;
use eqsift_core::regression::preset::{self, PresetSettings, TrialLimits};
use pyo3::prelude::*;
use rand::SeedableRng;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::error::refusal;
use crate::json::from_json;

#[derive(Deserialize)]
struct Request {
    fitness: Fitness,
    operators: Option<Vec<String>>,
    settings: Map<String, Value>,
    limits: TrialLimits,
    seed: u64,
}

/// Whether it converged; evaluations, generations, test error and size over time; and each row's use.
type Trial = (bool, Vec<(u64, u64, f64, usize)>, Vec<u64>);

/// `train` and `test` are each one input and the target.
#[pyfunction]
pub fn preset_trial(py: Python, train: [Vec<f64>; 2], test: [Vec<f64>; 2], request: &str) -> PyResult<Trial> {
    let request: Request = from_json(request)?;
    let trial = py.detach(|| {
        let operators = match &request.operators {
            Some(names) => OpSet::named(names)?.iter().collect(),
            None => preset::OPERATORS.to_vec(),
        };
        let settings = PresetSettings::new(request.fitness, false, &request.settings)?;
        let rows = [(&[&*train[0]][..], &*train[1]), (&[&*test[0]][..], &*test[1])];
        preset::trial(rows, &operators, &settings, request.limits, request.seed)
    });
    let trial = trial.map_err(refusal)?;
    let trace = trial.trace.iter().map(|at| (at.evaluations, at.generations, at.test_error, at.size));
    Ok((trial.converged, trace.collect(), trial.row_use))
}

/// The text of a function of `x`, and its number of nodes.
#[pyfunction]
pub fn random_target(py: Python, complexity: Option<usize>, seed: u64) -> PyResult<(String, usize)> {
    let tree =
        py.detach(|| preset::random_target(complexity, &mut Rng::seed_from_u64(seed))).map_err(refusal)?;
    Ok((tree.formula().text(&["x".into()]), tree.size()))
}
