//! Evolution of any [`Problem`] that is scored on samples. It knows nothing of formulas.

pub mod layered;
mod problem;

pub use problem::{Problem, Rng, Score};
