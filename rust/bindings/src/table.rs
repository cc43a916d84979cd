//! The one copy of a user's table.

use std::sync::Arc;

use eqsift_core::regression::{LossFunction, Table};
use numpy::{PyArray1, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::error::refusal;

/// Rows turned into columns together, few enough to stay in the cache.
const BLOCK_ROWS: usize = 512;

/// The fields of `eqsift.search.training.Training`.
#[derive(FromPyObject)]
pub struct Training<'py> {
    /// A C-contiguous 2-D array, or an iterable of contiguous columns.
    data: Bound<'py, PyAny>,
    target: PyReadonlyArray1<'py, f64>,
    weights: Option<PyReadonlyArray1<'py, f64>>,
    identifiers: Vec<String>,
    /// Another `Training`, with the rows to rank formulas on.
    validation: Option<Bound<'py, PyAny>>,
    loss: Option<Py<PyAny>>,
}

impl Training<'_> {
    pub fn into_table(self) -> PyResult<Table> {
        let py = self.data.py();
        let copy = |column: PyReadonlyArray1<f64>| PyResult::Ok(column.to_vec()?);
        let columns = match self.data.extract::<PyReadonlyArray2<f64>>() {
            Ok(rows) => {
                let (values, width) = (rows.as_slice()?, rows.shape()[1]);
                py.detach(|| transpose(values, width))
            }
            Err(_) => {
                self.data.try_iter()?.map(|column| copy(column?.extract()?)).collect::<PyResult<_>>()?
            }
        };
        let (target, weights) = (copy(self.target)?, self.weights.map(copy).transpose()?);
        let names = self.identifiers;
        let mut table = py.detach(|| Table::new(columns, target, weights, names)).map_err(refusal)?;
        if let Some(rows) = self.validation {
            let named = |error: PyErr| PyValueError::new_err(format!("validation: {}", error.value(py)));
            table = table
                .validated_on(rows.extract::<Training>()?.into_table().map_err(named)?)
                .map_err(refusal)?;
        }
        Ok(match self.loss {
            Some(function) => table.with_loss(loss_function(function)),
            None => table,
        })
    }
}

/// The function is an `eqsift.search.losses.OwnLoss`, which keeps what it raises. The losses then stay NaN.
fn loss_function(function: Py<PyAny>) -> LossFunction {
    LossFunction(Arc::new(move |targets, predictions, out| {
        Python::attach(|py| {
            let arguments = (PyArray1::from_slice(py, targets), PyArray1::from_slice(py, predictions));
            let losses: PyReadonlyArray1<f64> = function.bind(py).call1(arguments).ok()?.extract().ok()?;
            out.iter_mut().zip(losses.as_array()).for_each(|(slot, loss)| *slot = *loss);
            Some(())
        });
    }))
}

fn transpose(values: &[f64], width: usize) -> Vec<Vec<f64>> {
    let mut columns: Vec<Vec<f64>> = (0..width).map(|_| Vec::with_capacity(values.len() / width)).collect();
    for block in values.chunks(BLOCK_ROWS * width.max(1)) {
        for (index, column) in columns.iter_mut().enumerate() {
            column.extend(block.chunks_exact(width).map(|row| row[index]));
        }
    }
    columns
}
