//! `eqsift._core`: conversions between Python and the engine, and nothing else.

mod error;
mod formula;

use pyo3::prelude::*;

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(error::suggest, module)?)?;
    module.add_class::<formula::Formula>()?;
    module.add_function(wrap_pyfunction!(formula::reserved_names, module)?)?;
    module.add_function(wrap_pyfunction!(formula::operators, module)?)?;
    module.add_function(wrap_pyfunction!(formula::core_count, module)?)?;
    Ok(())
}
