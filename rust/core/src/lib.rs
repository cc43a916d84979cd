//! The eqsift engine: it finds formulas in data, and evolves anything else that is scored on samples.
//!
//! ```
//! use eqsift_core::regression::{Fit, Options, Table};
//!
//! let radius: Vec<f64> = (1..=40).map(f64::from).collect();
//! let area = radius.iter().map(|r| std::f64::consts::PI * r * r).collect();
//! let names = vec!["r".to_string()];
//! let outcome = Fit::new(Table::new(vec![radius], area, None, names.clone())?, Options::default())?.run();
//! assert_eq!(outcome.front[outcome.pick].formula.text(&names), "pi*r**2");
//! # Ok::<(), eqsift_core::Error>(())
//! ```
//!
//! For a problem of your own, implement [`evolution::Problem`] and call [`evolution::evolve`].

mod checkpoint;
pub mod dynamics;
pub mod error;
pub mod evolution;
pub mod formula;
mod reading;
pub mod regression;
pub mod rules;
pub mod simd;

pub use error::{Error, Result};
pub use reading::read_options;
