//! `fit_groups`: one form whose constants may vary by category.

use std::collections::BTreeMap;

use eqsift_core::regression::{self, GroupFit, Options};
use numpy::{PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::error::refusal;
use crate::outcome::Summary;
use crate::table::Training;

#[derive(IntoPyObject)]
pub struct LevelValues<'py> {
    category: Option<usize>,
    values: Vec<f64>,
    errors: Vec<f64>,
    on_bounds: Vec<usize>,
    covariance_root: Bound<'py, PyArray1<f64>>,
}

#[derive(IntoPyObject)]
pub struct Outcome<'py> {
    summary: Summary,
    constants: Vec<LevelValues<'py>>,
    primary: Option<usize>,
    local: usize,
    complexity: u32,
    errors: [f64; 3],
    outliers: Vec<u32>,
}

#[pyfunction]
pub fn fit_groups<'py>(
    py: Python<'py>,
    training: Training,
    categories: Vec<PyReadonlyArray1<u32>>,
    varying: Option<BTreeMap<String, usize>>,
    known: BTreeMap<String, Vec<f64>>,
    options: &str,
) -> PyResult<Outcome<'py>> {
    let (table, options) = (training.into_table()?, Options::from_json(options).map_err(refusal)?);
    let categories = categories.iter().map(|codes| codes.to_vec()).collect::<Result<Vec<_>, _>>()?;
    let fit = py.detach(|| regression::fit_groups(table, &categories, varying.as_ref(), &known, &options));
    let GroupFit { summary, constants, primary, local, complexity, errors, outliers } =
        fit.map_err(refusal)?;
    let by_level =
        |regression::LevelValues { category, values, errors, on_bounds, covariance_root }| LevelValues {
            category,
            values,
            errors,
            on_bounds,
            covariance_root: PyArray1::from_vec(py, covariance_root),
        };
    let constants = constants.into_iter().map(by_level).collect();
    Ok(Outcome { summary: summary.into(), constants, primary, local, complexity, errors, outliers })
}

#[pyfunction]
pub fn has_function_to_find(options: &str, names: Vec<String>) -> PyResult<bool> {
    Options::from_json(options).and_then(|options| options.has_function_to_find(&names)).map_err(refusal)
}
