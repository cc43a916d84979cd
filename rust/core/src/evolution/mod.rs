//! Evolution of any [`Problem`] that is scored on samples. It knows nothing of formulas.

mod evolve;
mod island;
pub mod layered;
mod overrides;
mod predictors;
mod problem;
mod race;
mod run;
mod search;
mod settings;
mod stage;
mod stop;
mod threads;

pub use evolve::{Budget, Layering, Outcome, Strategy, evolve};
pub use island::Island;
pub use overrides::overridden;
pub use predictors::Predictors;
pub use problem::{Problem, Rng, Score};
pub use run::Run;
pub(crate) use search::MAX_COUNT;
pub use search::{MAX_ISLANDS, Search};
pub use settings::{Fitness, LayerSettings, PredictorSettings, Scoring, Settings};
pub use stage::{Stage, View, all_samples, draw_samples};
pub use stop::StopReason;
pub use threads::Threads;
