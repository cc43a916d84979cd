//! What stays the same through a tuned search: the engine's settings, and the models that may be tried.

use super::link::Link;
use super::solver::Criterion;
use super::vocabulary::Vocabulary;
use crate::evolution::{self, LayerSettings, PredictorSettings, Settings};
use crate::formula::OpSet;
use crate::regression::Options;
use crate::regression::options::scaled_work;
use crate::regression::task::Task;

/// The least relative error that the search's normal equations resolve. Polishing goes further.
const RESOLUTION: f64 = 1e-9;
/// A model's cost overstates its formula's complexity by about this much.
const COST_SLACK: u32 = 6;

/// The engine's settings for the tuned search.
///
/// Each island is one pair with a long brood: a parent's fit is then made once and used by hundreds of children.
pub fn settings(options: &Options, rows: usize, islands: usize) -> Settings {
    Settings {
        fitness: options.fitness,
        subset_size: 64,
        predictors: PredictorSettings {
            mutation: 1.0,
            trainer_interval: 8,
            scoring: evolution::Scoring::Rank,
            seek_failures: true,
            charge_lookups: false,
            ..PredictorSettings::default()
        },
        layers: options.has_layers().then(|| LayerSettings { certainty: 14.0, ..LayerSettings::default() }),
        islands,
        population: 2,
        crossover: 0.02,
        mutation: 1.0,
        brood: 1000,
        patience: Some(1000),
        epoch_evaluations: scaled_work(200_000, rows),
        ..Settings::default()
    }
}

/// The models that may be tried on one table.
#[derive(Debug)]
pub struct Space {
    pub(super) operators: OpSet,
    pub(super) max_cost: u32,
    pub(super) vocabulary: Vocabulary,
    pub(super) links: Vec<Link>,
    pub(super) criterion: Criterion,
    pub(super) has_layers: bool,
}

impl Space {
    /// The models over these operators and the inputs that vary.
    pub fn new(task: &Task, settings: &Settings) -> Self {
        let (data, table, operators) = (&task.data, &task.data.table, task.prior.operators);
        let varies = |&input: &u32| table.lowest[input as usize] < table.highest[input as usize];
        Self {
            operators,
            max_cost: task.prior.max_complexity + COST_SLACK,
            vocabulary: Vocabulary::new(operators, (0..table.columns.len() as u32).filter(varies).collect()),
            links: Link::usable(data, operators),
            criterion: Criterion {
                floor: data.precision.relative.max(RESOLUTION).powi(2),
                certainty: settings.layers.as_ref().map_or(0.0, |layers| layers.certainty),
            },
            has_layers: settings.layers.is_some(),
        }
    }
}
