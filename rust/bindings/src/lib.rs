//! `eqsift._core`: conversions between Python and the engine, and nothing else.

mod error;

use pyo3::prelude::*;

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(error::suggest, module)?)?;
    Ok(())
}
