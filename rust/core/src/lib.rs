//! The eqsift engine: it finds formulas in data, and evolves anything else that is scored on samples.

pub mod error;
pub mod evolution;
pub mod formula;
pub mod regression;
pub mod rules;

pub mod simd;

pub use error::{Error, Result};

/// A number that an experiment can override through the environment.
macro_rules! knob {
    ($name:literal, $default:expr) => {{
        static VALUE: std::sync::LazyLock<f64> = std::sync::LazyLock::new(|| {
            std::env::var(concat!("K_", $name)).ok().and_then(|text| text.parse().ok()).unwrap_or($default)
        });
        *VALUE
    }};
}
pub(crate) use knob;
