//! `eqsift._core`: conversions between Python and the engine, and nothing else.

mod error;
mod fit;
mod formula;
mod interrupt;
mod outcome;
mod table;

use pyo3::prelude::*;

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(error::suggest, module)?)?;
    module.add_class::<formula::Formula>()?;
    module.add_function(wrap_pyfunction!(formula::reserved_names, module)?)?;
    module.add_function(wrap_pyfunction!(formula::operators, module)?)?;
    module.add_function(wrap_pyfunction!(formula::core_count, module)?)?;
    module.add("MAX_COLUMNS", eqsift_core::regression::MAX_COLUMNS)?;
    module.add_class::<fit::Fit>()?;
    module.add_class::<fit::Snapshot>()?;
    Ok(())
}
