//! The numbers that shape a search. The defaults are those of Schmidt & Lipson (2008).

use serde::{Deserialize, Serialize};

/// Which samples a new candidate is scored on.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Fitness {
    /// Those of the best coevolved predictor.
    #[default]
    Coevolved,
    /// All of them.
    Exact,
    /// A random few, drawn once.
    Static,
    /// A random few, drawn again in each generation.
    Dynamic,
    /// All of them for a share of the children; the others inherit their parents' loss.
    Inherited,
}

impl Fitness {
    /// Whether a candidate that is scored at all meets every sample, unless there are layers.
    pub fn sees_all(self) -> bool {
        matches!(self, Self::Exact | Self::Inherited)
    }
}

/// How a search runs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// Which samples a new candidate is scored on.
    pub fitness: Fitness,
    /// How many samples a predictor, or a static or dynamic subset, holds.
    pub subset_size: usize,
    /// The share of children that are scored under [`Fitness::Inherited`].
    pub scored_share: f64,
    /// The predictor population, under [`Fitness::Coevolved`].
    pub predictors: PredictorSettings,
    /// Age layers, if a child that wins on few samples must win again on more.
    pub layers: Option<LayerSettings>,
    /// Populations that evolve side by side.
    pub islands: usize,
    /// Solutions on each island.
    pub population: usize,
    /// The chance that a pair of parents is crossed.
    pub crossover: f64,
    /// The chance that a child is mutated.
    pub mutation: f64,
    /// Pairs of children that each pair of parents has in a generation.
    pub brood: usize,
    /// Children in a row that may fail to improve on a solution before it is replaced by a new one.
    pub patience: Option<u32>,
    /// Point evaluations of each island in an epoch.
    pub epoch_evaluations: u64,
    /// Whether an epoch runs on to the end of a generation, so that all solutions are ranked on one subset.
    pub whole_generations: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            fitness: Fitness::Coevolved,
            subset_size: 8,
            scored_share: 0.5,
            predictors: PredictorSettings::default(),
            layers: None,
            islands: 1,
            population: 128,
            crossover: 0.5,
            mutation: 0.1,
            brood: 1,
            patience: None,
            epoch_evaluations: 20_000,
            whole_generations: false,
        }
    }
}

/// What makes a predictor good.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scoring {
    /// It predicts the trainers' losses, by mean absolute error.
    Value,
    /// It puts the trainers in their true order. A tie counts as an error.
    Rank,
}

/// How the predictors evolve.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PredictorSettings {
    /// How many predictors there are.
    pub population: usize,
    /// How many trainers are kept. The oldest is dropped.
    pub trainers: usize,
    /// Predictor generations between new trainers.
    pub trainer_interval: u32,
    /// Whether the trainers start as a full set of random solutions.
    pub random_first_trainers: bool,
    /// The most that predictors and trainers may take of all effort.
    pub effort: f64,
    /// The chance that a pair of predictors is crossed.
    pub crossover: f64,
    /// The chance that a predictor is mutated.
    pub mutation: f64,
    /// What makes a predictor good.
    pub scoring: Scoring,
    /// Whether predictors are also rewarded for holding the rare samples where trainers fail badly.
    pub seek_failures: bool,
    /// A trainer's loss on each sample is stored. This counts each look at one as a point evaluation all the same.
    pub charge_lookups: bool,
}

impl Default for PredictorSettings {
    fn default() -> Self {
        Self {
            population: 8,
            trainers: 10,
            trainer_interval: 100,
            random_first_trainers: false,
            effort: 0.05,
            crossover: 0.5,
            mutation: 0.1,
            scoring: Scoring::Value,
            seek_failures: false,
            charge_lookups: true,
        }
    }
}

/// How a child climbs the age layers. It always meets its parent on the same samples.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LayerSettings {
    /// How many times more samples each layer has than the one below.
    pub growth: usize,
    /// On n samples a child climbs if its loss is at most `1 + doubt/n` times its parent's.
    pub doubt: f64,
    /// On n samples a child wins at once if its loss is under `exp(-certainty/n)` times its parent's.
    pub certainty: f64,
    /// A child that ties with its parent on this many samples wins at once, so that neutral drift is cheap.
    pub tie_samples: Option<usize>,
}

impl Default for LayerSettings {
    fn default() -> Self {
        Self { growth: 4, doubt: 0.0, certainty: 32.0, tie_samples: None }
    }
}
