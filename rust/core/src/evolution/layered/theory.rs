//! The paper's bounds on sample evaluations, as written. Numbers in brackets are its equations.
//!
//! `p[j]` and `c[j]` are the chances that a bad and a good candidate leave layer `j + 1` upwards,
//! so `k` layers have `k - 1` of each.

use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::evolution::{Problem, Rng, all_samples};
use crate::{Error, Result};

/// The chances of climbing each layer.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Chances {
    /// For a bad candidate.
    pub p: Vec<f64>,
    /// For a good candidate.
    pub c: Vec<f64>,
}

impl Chances {
    /// The chance that a good candidate reaches the top (4, 9).
    pub fn survival(&self) -> f64 {
        self.c.iter().product()
    }

    /// The layers that a bad candidate is expected to be scored on (5, 10).
    pub fn bad_layers(&self) -> f64 {
        expected_layers(&self.p)
    }

    /// The layers that a good candidate is expected to be scored on (6, 11).
    pub fn good_layers(&self) -> f64 {
        expected_layers(&self.c)
    }

    /// The candidates needed for one improvement to reach the top, when a share `s` are improvements (3).
    pub fn candidates_per_level(&self, s: f64) -> f64 {
        1.0 / (self.survival() * s)
    }

    /// The sample evaluations that those candidates cost (7).
    pub fn level_bound(&self, maturity_age: f64, s: f64) -> f64 {
        maturity_age * (self.bad_layers() * (1.0 - s) + self.good_layers() * s) * self.candidates_per_level(s)
    }

    /// The sample evaluations to the optimum of `levels` fitness levels, if these chances hold at each (13).
    /// `candidates` is the sum of `1 / s` over the levels.
    pub fn bound(&self, maturity_age: f64, candidates: f64, levels: f64) -> f64 {
        let (bad, good) = (self.bad_layers(), self.good_layers());
        maturity_age * (bad * candidates + (levels - 1.0) * (good - bad)) / self.survival()
    }
}

fn expected_layers(chances: &[f64]) -> f64 {
    chances.iter().rev().fold(1.0, |above, chance| 1.0 + chance * above)
}

/// The candidates needed to reach the optimum, from the chance of an improvement at each level (1).
pub fn candidate_bound(improvement_chances: &[f64]) -> f64 {
    improvement_chances.iter().map(|s| 1.0 / s).sum()
}

/// The sample evaluations to the optimum without layers (2).
pub fn unlayered_bound(samples: f64, candidates: f64) -> f64 {
    samples * candidates
}

/// The sample evaluations to the optimum, when each level has its own chances and its own `s` (8).
pub fn layered_bound<'a>(maturity_age: f64, levels: impl IntoIterator<Item = (&'a Chances, f64)>) -> f64 {
    levels.into_iter().map(|(chances, s)| chances.level_bound(maturity_age, s)).sum()
}

/// The sum of `1 / s`, from the sample evaluations that a run without layers needed (14).
pub fn candidates_from_run(evaluations: f64, samples: f64) -> f64 {
    evaluations / samples
}

/// Estimates the chances from random candidates, on samples drawn with replacement (12).
///
/// Fitness is one minus the loss, which must lie from 0 to 1. A candidate counts towards `p` when its estimate
/// falls in a higher one of `buckets` equal buckets than its true fitness, and against `c` when in a lower one.
/// The paper has as many buckets as layers.
pub fn monte_carlo<P: Problem>(
    problem: &P,
    maturity_age: usize,
    buckets: Option<usize>,
    candidates: usize,
    rng: &mut Rng,
) -> Result<Chances> {
    let samples = problem.sample_count();
    if samples == 0 || maturity_age == 0 || candidates == 0 || buckets == Some(0) {
        return Err(Error::Option("samples, maturity_age, candidates and buckets must be at least 1".into()));
    }
    let layers = samples.div_ceil(maturity_age);
    let buckets = buckets.unwrap_or(layers) as f64;
    let bucket = |total: f64, count: usize| (buckets * (count as f64 - total) / count as f64).floor();
    let all = all_samples(problem);
    let (mut losses, mut scratch) = (vec![0.0; samples], P::Scratch::default());
    let (mut over, mut under) = (vec![0; layers - 1], vec![0; layers - 1]);
    for _ in 0..candidates {
        problem.sample_losses(&problem.random(rng), &all, &mut scratch, &mut losses);
        if let Some(loss) = losses.iter().find(|loss| !(0.0..=1.0).contains(*loss)) {
            return Err(Error::Data(format!(
                "the paper's estimate needs losses from 0 to 1, but one is {loss}"
            )));
        }
        let truth = bucket(losses.iter().sum(), samples);
        let mut total = 0.0;
        for layer in 0..layers - 1 {
            total += (0..maturity_age).map(|_| losses[rng.random_range(0..samples)]).sum::<f64>();
            let estimate = bucket(total, (layer + 1) * maturity_age);
            over[layer] += usize::from(estimate > truth);
            under[layer] += usize::from(estimate < truth);
        }
    }
    let share = |count: &usize| *count as f64 / candidates as f64;
    Ok(Chances { p: over.iter().map(share).collect(), c: under.iter().map(|n| 1.0 - share(n)).collect() })
}
