//! The engine's refusals as Python exceptions.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// Use as `result.map_err(refusal)?`.
pub fn refusal(error: eqsift_core::Error) -> PyErr {
    PyValueError::new_err(error.to_string())
}

/// "did you mean ...?" or "choose from ...", for the end of a message about a mistyped name.
#[pyfunction]
pub fn suggest(typed: &str, known: Vec<String>) -> String {
    eqsift_core::error::suggest(typed, known.iter().map(String::as_str))
}
