//! Symbolic regression exactly as Schmidt & Lipson (2008) describe it, with none of the default's additions.

mod problem;
mod short;
mod stored;
mod targets;
mod tree;
mod trial;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use problem::{TreeProblem, TreeSettings};
pub use targets::random_target;
pub use tree::{Tree, TreeEvaluator};

pub use trial::{Observation, Rows, Trial, TrialLimits, trial};

use crate::Result;
use crate::evolution::{Fitness, LayerSettings, PredictorSettings, Settings, overridden};
use crate::formula::Op;

/// The paper's operators.
pub const OPERATORS: [Op; 8] = [Op::Add, Op::Sub, Op::Mul, Op::Div, Op::Exp, Op::Log, Op::Sin, Op::Cos];

/// Every number of the preset.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PresetSettings {
    /// Those of the populations.
    #[serde(flatten)]
    pub search: Settings,
    /// Those of the trees.
    #[serde(flatten)]
    pub tree: TreeSettings,
}

impl PresetSettings {
    /// The paper's numbers, with `changes` by name.
    pub fn new(fitness: Fitness, layering: bool, changes: &Map<String, Value>) -> Result<Self> {
        let search = Settings {
            fitness,
            layers: layering.then(LayerSettings::default),
            predictors: PredictorSettings { random_first_trainers: true, ..Default::default() },
            epoch_evaluations: 10_000,
            whole_generations: true,
            ..Default::default()
        };
        let settings = overridden(&Self { search, tree: TreeSettings::default() }, changes)?;
        settings.search.check()?;
        settings.tree.check()?;
        Ok(settings)
    }
}

/// The share of the target's spread that counts as no error. Float32 rounding stays below it, but `2*cosh(x)` does not pass for `exp(abs(x))`.
const RELATIVE_TOLERANCE: f64 = 1e-5;

/// The mean distance from the mean or, for a constant, its size.
fn spread(values: &[f64]) -> f64 {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    if values.iter().all(|&value| value == values[0]) {
        return mean.abs();
    }
    values.iter().map(|value| (value - mean).abs()).sum::<f64>() / values.len() as f64
}

#[cfg(test)]
mod tests;
