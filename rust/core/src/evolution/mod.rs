//! Evolution of any [`Problem`] that is scored on samples. It knows nothing of formulas.

mod island;
pub mod layered;
mod predictors;
mod problem;
mod search;
mod settings;
mod stage;
mod stop;
mod threads;

pub use island::Island;
pub use predictors::Predictors;
pub use problem::{Problem, Rng, Score};
pub use search::Search;
pub use settings::{Fitness, LayerSettings, PredictorSettings, Scoring, Settings};
pub use stage::{Stage, View, all_samples, draw_samples};
pub use stop::StopReason;
pub use threads::Threads;
