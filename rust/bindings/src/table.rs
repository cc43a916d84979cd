//! The one copy of a user's table.

use eqsift_core::regression::Table;
use numpy::{PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::error::refusal;

/// Rows turned into columns together, few enough to stay in the cache.
const BLOCK_ROWS: usize = 512;

/// The fields of `eqsift._training.Training`.
#[derive(FromPyObject)]
pub struct Training<'py> {
    /// A C-contiguous 2-D array, or an iterable of contiguous columns.
    data: Bound<'py, PyAny>,
    target: PyReadonlyArray1<'py, f64>,
    weights: Option<PyReadonlyArray1<'py, f64>>,
    identifiers: Vec<String>,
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
        py.detach(|| Table::new(columns, target, weights, names)).map_err(refusal)
    }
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
