//! `eqsift._core`: conversions between Python and the engine, and nothing else.

mod dynamics;
mod error;
mod evolve;
mod fit;
mod formula;
mod groups;
mod interrupt;
mod json;
mod outcome;
mod preset;
mod rules;
mod table;
mod theory;
mod user_problem;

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
    module.add("MAX_LEVELS", eqsift_core::regression::MAX_LEVELS)?;
    module.add_function(wrap_pyfunction!(groups::fit_groups, module)?)?;
    module.add_function(wrap_pyfunction!(groups::has_function_to_find, module)?)?;
    module.add_class::<dynamics::Experiment>()?;
    module.add_class::<dynamics::Signal>()?;
    module.add_class::<dynamics::Rates>()?;
    module.add_class::<fit::Fit>()?;
    module.add_class::<fit::Snapshot>()?;
    module.add_class::<rules::RuleProblem>()?;
    module.add_class::<theory::Chances>()?;
    module.add_function(wrap_pyfunction!(rules::multiplexer, module)?)?;
    module.add_function(wrap_pyfunction!(evolve::evolve_object, module)?)?;
    module.add_function(wrap_pyfunction!(evolve::evolve_rules, module)?)?;
    module.add_function(wrap_pyfunction!(evolve::advise, module)?)?;
    module.add_function(wrap_pyfunction!(evolve::monte_carlo, module)?)?;
    module.add_function(wrap_pyfunction!(theory::candidate_bound, module)?)?;
    module.add_function(wrap_pyfunction!(theory::unlayered_bound, module)?)?;
    module.add_function(wrap_pyfunction!(theory::layered_bound, module)?)?;
    module.add_function(wrap_pyfunction!(theory::candidates_from_run, module)?)?;
    module.add_function(wrap_pyfunction!(preset::preset_trial, module)?)?;
    module.add_function(wrap_pyfunction!(preset::random_target, module)?)?;
    Ok(())
}
