//! Differential equations from time series: smoothing, and then fitting and picking whole systems on the measurements.
//!
//! [`Experiment`] smooths the measurements, and gives the slopes on which each rate is searched for. [`identify`] takes
//! the formulas that were found, edits them term by term, and returns the system with the shortest description.

mod banded;
mod collocation;
mod cost;
mod experiment;
mod fit;
mod library;
mod mesh;
mod noise;
mod search;
mod signal;
mod spline;
mod subsets;
mod summary;
mod system;
mod terms;

pub use experiment::{Experiment, Run, Slopes};
pub use search::{Request, identify};
pub use signal::Signal;
pub use summary::{Identified, Start};
pub use system::{Candidates, Named};
