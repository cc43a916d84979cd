//! Plain data crosses the boundary as JSON text.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// A refusal names the field at fault.
pub fn from_json<T: DeserializeOwned>(json: &str) -> PyResult<T> {
    let value: serde_json::Value =
        serde_json::from_str(json).map_err(|cause| PyValueError::new_err(cause.to_string()))?;
    serde_path_to_error::deserialize(value).map_err(|cause| PyValueError::new_err(cause.to_string()))
}

/// Infinity and NaN become null.
pub fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("it is plain data")
}
