//! One run of the preset, observed for the paper's figures. Observing costs the search nothing.

use serde::{Deserialize, Serialize};

use super::{PresetSettings, TreeProblem};
use crate::Result;
use crate::evolution::{Problem, Run, Threads, all_samples};
use crate::formula::{Formula, Op};

/// When a trial ends, unless it converges first.
#[derive(Debug, Clone, Copy, Deserialize)]
pub struct TrialLimits {
    /// Point evaluations.
    pub evaluations: u64,
    /// Generations.
    pub generations: u64,
    /// If given, it has converged once the leader's error on every row is below this.
    pub largest_error: Option<f64>,
}

/// The state of a trial at the end of an epoch.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Observation {
    /// Point evaluations so far.
    pub evaluations: u64,
    /// Generations so far.
    pub generations: u64,
    /// The mean absolute error of the top-ranked solution on the test rows, in float64.
    pub test_error: f64,
    /// Its nodes.
    pub size: usize,
}

/// What was seen of a trial.
#[derive(Debug, Clone)]
pub struct Trial {
    /// Whether it passed the convergence test.
    pub converged: bool,
    /// Observations, about 3% apart in effort, and the last.
    pub trace: Vec<Observation>,
    /// For each training row, the generations in which the first layer held it.
    pub row_use: Vec<u64>,
}

/// Inputs and target.
pub type Rows<'a> = (&'a [&'a [f64]], &'a [f64]);

/// Runs the preset on one thread.
pub fn trial(
    [train, test]: [Rows; 2],
    operators: &[Op],
    settings: &PresetSettings,
    limits: TrialLimits,
    seed: u64,
) -> Result<Trial> {
    settings.search.check()?;
    let problem = TreeProblem::new(train.0, train.1, operators, settings.tree)?;
    let (all, threads) = (all_samples(&problem), Threads::new(1)?);
    let mut run = Run::new(problem.sample_count(), &settings.search, seed);
    let mut trial = Trial { converged: false, trace: Vec::new(), row_use: vec![0; problem.sample_count()] };
    loop {
        let (before, allowance) = (run.generations(), limits.evaluations - run.evaluations());
        run.advance((&problem, &all), &settings.search, allowance, &threads, &|| false);
        let (evaluations, generations) = (run.evaluations(), run.generations());
        let subset = run.search.subset();
        for (_, &row) in subset.iter().enumerate().filter(|(place, row)| !subset[..*place].contains(row)) {
            trial.row_use[row as usize] += generations - before;
        }

        let champion = run.champion.as_ref().filter(|_| run.is_solved(&problem)).map(|(tree, _)| tree);
        let Some(best) = champion.or(run.leader().map(|(tree, _)| tree)) else { continue };
        let is_near = |bound: f64| errors(&best.formula(), train).all(|error| error < bound);
        trial.converged = limits.largest_error.map_or(champion.is_some(), is_near);
        let is_over =
            trial.converged || evaluations >= limits.evaluations || generations >= limits.generations;
        if is_over
            || trial.trace.last().is_none_or(|last| evaluations > last.evaluations + last.evaluations / 32)
        {
            let test_error = errors(&best.formula(), test).sum::<f64>() / test.1.len() as f64;
            trial.trace.push(Observation { evaluations, generations, test_error, size: best.size() });
        }
        if is_over {
            return Ok(trial);
        }
    }
}

fn errors(formula: &Formula, (inputs, target): Rows) -> impl Iterator<Item = f64> {
    let mut values = vec![0.0; target.len()];
    formula.evaluate(inputs, &mut values);
    values.into_iter().zip(target).map(|(value, target)| (value - target).abs())
}
