//! `Formula`: a tree over numbered inputs, which Python pairs with names.

use eqsift_core::formula::{self, Layout, NotFinite, Op};
use eqsift_core::regression::formula_slopes;
use numpy::{PyArray1, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::error::refusal;

/// Below this many rows, taking the GIL back could cost more than the evaluation.
const ROWS_WORTH_DETACHING: usize = 10_000;

/// The values; the row, column and value at which a check failed; and whether some input passed its limits.
type Values<'py> = PyResult<(Bound<'py, PyArray1<f64>>, Option<(usize, usize, f64)>, bool)>;
/// Columns to watch, each with its lowest and highest usual value.
type Limits = Vec<(usize, f64, f64)>;

#[pyclass(frozen, module = "eqsift._core")]
pub struct Formula(pub formula::Formula);

#[pymethods]
impl Formula {
    #[new]
    fn parse(text: &str, names: Vec<String>) -> PyResult<Self> {
        formula::Formula::parse(text, &names).map(Self).map_err(refusal)
    }

    #[staticmethod]
    fn names_in(text: &str) -> PyResult<Vec<String>> {
        Ok(formula::Formula::parse_free(text).map_err(refusal)?.1)
    }

    fn text(&self, names: Vec<String>) -> String {
        self.0.text(&names)
    }

    fn rounded(&self, names: Vec<String>, digits: usize) -> String {
        self.0.rounded(&names, digits)
    }

    fn complexity(&self) -> u32 {
        self.0.complexity()
    }

    fn inputs(&self) -> Vec<usize> {
        formula::tree::renumber_inputs(self.0.nodes()).1
    }

    fn nodes(&self) -> Vec<(&'static str, u32, f64)> {
        let name = |op: Op| match op {
            Op::Input => "input",
            Op::Parameter => "parameter",
            _ => op.operator().map_or("constant", |operator| operator.name),
        };
        self.0.nodes().iter().map(|node| (name(node.op), node.input, node.value)).collect()
    }

    /// The slopes in the `wanted` inputs on each of `rows` rows, row by row. A column may hold one value for all.
    fn slopes<'py>(
        &self,
        py: Python<'py>,
        columns: Vec<PyReadonlyArray1<'py, f64>>,
        rows: usize,
        wanted: Vec<usize>,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let columns = columns.iter().map(|column| column.as_slice()).collect::<Result<Vec<_>, _>>()?;
        let mut slopes = vec![0.0; rows * wanted.len()];
        py.detach(|| formula_slopes(&self.0, &columns, &wanted, &mut slopes));
        Ok(PyArray1::from_vec(py, slopes))
    }

    /// `table` is C-contiguous.
    fn evaluate_rows<'py>(
        &self,
        table: PyReadonlyArray2<'py, f64>,
        threads: usize,
        checked: bool,
        limits: Limits,
    ) -> Values<'py> {
        let layout = Layout::Rows(table.as_slice()?, table.shape()[1]);
        self.evaluate(table.py(), layout, table.shape()[0], threads, checked, &limits)
    }

    fn evaluate_columns<'py>(
        &self,
        py: Python<'py>,
        columns: Vec<Option<PyReadonlyArray1<'py, f64>>>,
        rows: usize,
        threads: usize,
        checked: bool,
        limits: Limits,
    ) -> Values<'py> {
        let slices =
            columns.iter().map(|column| column.as_ref().map_or(Ok(&[][..]), |array| array.as_slice()));
        self.evaluate(
            py,
            Layout::Columns(&slices.collect::<Result<Vec<_>, _>>()?),
            rows,
            threads,
            checked,
            &limits,
        )
    }
}

impl Formula {
    fn evaluate<'py>(
        &self,
        py: Python<'py>,
        table: Layout,
        rows: usize,
        threads: usize,
        checked: bool,
        limits: &Limits,
    ) -> Values<'py> {
        let values = PyArray1::zeros(py, rows, false);
        let mut writer = values.readwrite();
        let out = writer.as_slice_mut()?;
        let mut run = || (self.0.evaluate_table(table, checked, threads, out), passes(table, limits));
        let (done, is_outside) = if rows < ROWS_WORTH_DETACHING { run() } else { py.detach(run) };
        Ok((values, done.err().map(|NotFinite { row, column, value }| (row, column, value)), is_outside))
    }
}

fn passes(table: Layout, limits: &Limits) -> bool {
    let is_outside = |value: f64, low: f64, high: f64| (value < low) | (value > high);
    match table {
        _ if limits.is_empty() => false,
        Layout::Rows(values, width) => values
            .chunks_exact(width)
            .any(|row| limits.iter().any(|&(column, low, high)| is_outside(row[column], low, high))),
        // Without an early exit, the loop runs on vectors.
        Layout::Columns(columns) => limits.iter().any(|&(column, low, high)| {
            columns[column].iter().fold(false, |found, &value| found | is_outside(value, low, high))
        }),
    }
}

#[pyfunction]
pub fn reserved_names() -> Vec<&'static str> {
    formula::reserved_names()
}

/// The operator table as a JSON list of objects.
#[pyfunction]
pub fn operators() -> String {
    serde_json::to_string(formula::OPERATORS).expect("the table is plain data")
}

/// The cores that this process may use, within its affinity mask and CPU quota.
#[pyfunction]
pub fn core_count() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}
