//! The eqsift engine: it finds formulas in data, and evolves anything else that is scored on samples.

pub mod error;
pub mod evolution;
pub mod formula;
pub mod regression;
pub mod rules;

pub mod simd;

pub use error::{Error, Result};
