//! Rule sets on a table.

use eqsift_core::rules::{self, Action, Actions, RuleLimits, RuleSet, RuleTable};
use numpy::ndarray::Array2;
use numpy::{PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::error::{refusal, suggest};
use crate::json::from_json;

/// Conditions as column, threshold and side; whether the action is an input; and its column or class.
pub type PlainRule = (Vec<(usize, f64, bool)>, bool, usize);

#[pyclass(frozen, module = "eqsift._core")]
pub struct RuleProblem(pub rules::RuleProblem);

#[pymethods]
impl RuleProblem {
    #[new]
    fn new(
        table: PyReadonlyArray2<f64>,
        classes: PyReadonlyArray1<u32>,
        actions: &str,
        limits: &str,
    ) -> PyResult<Self> {
        let actions = match actions {
            "both" => Actions::Both,
            "classes" => Actions::Classes,
            "inputs" => Actions::Inputs,
            _ => {
                let hint = suggest(actions, ["both", "classes", "inputs"].map(String::from).into());
                return Err(PyValueError::new_err(format!("unknown actions '{actions}': {hint}")));
            }
        };
        let limits: RuleLimits = from_json(limits)?;
        let columns: Vec<Vec<f64>> = table.as_array().columns().into_iter().map(|c| c.to_vec()).collect();
        let table = RuleTable::new(&columns, classes.as_slice()?, actions).map_err(refusal)?;
        rules::RuleProblem::new(table, limits).map(Self).map_err(refusal)
    }
}

impl RuleProblem {
    /// The rules in the table's own terms, with the default action last as a rule without conditions.
    pub fn plain(&self, set: &RuleSet) -> Vec<PlainRule> {
        let table = self.0.table();
        let plain = |conditions: &[rules::Condition], action: u32| {
            let conditions = conditions.iter().map(|condition| {
                let test = table.tests()[condition.test as usize];
                (test.column, test.threshold, condition.above)
            });
            match table.actions()[action as usize] {
                Action::Class(class) => (conditions.collect(), false, class as usize),
                Action::Input(column) => (conditions.collect(), true, column),
            }
        };
        set.rules
            .iter()
            .map(|rule| plain(&rule.conditions, rule.action))
            .chain([plain(&[], set.default)])
            .collect()
    }
}

type Table<'py> = (Bound<'py, PyArray2<u8>>, Bound<'py, PyArray1<u32>>);

#[pyfunction]
pub fn multiplexer(py: Python<'_>, address_bits: u32) -> PyResult<Table<'_>> {
    let (columns, outputs) = rules::multiplexer(address_bits).map_err(refusal)?;
    let table = Array2::from_shape_fn((outputs.len(), columns.len()), |(row, bit)| columns[bit][row] as u8);
    Ok((PyArray2::from_owned_array(py, table), PyArray1::from_vec(py, outputs)))
}
