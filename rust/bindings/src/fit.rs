//! `Fit` and `Snapshot`: a search for formulas, which Python drives a slice at a time.

use std::path::PathBuf;
use std::time::Instant;

use eqsift_core::regression::{self, Options, Sent};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::error::refusal;
use crate::interrupt::interruptibly;
use crate::outcome::{Outcome, Progress};
use crate::table::Training;

#[pyclass(module = "eqsift._core")]
pub struct Fit {
    fit: regression::Fit,
    sent: Option<Sent>,
}

#[pymethods]
impl Fit {
    /// `spent` seconds of `max_time` have gone already.
    #[new]
    fn new(py: Python, training: Training, options: &str, spent: f64) -> PyResult<Self> {
        let (start, options) = (Instant::now(), Options::from_json(options).map_err(refusal)?);
        let table = training.into_table()?;
        let spent = spent + start.elapsed().as_secs_f64();
        let mut fit = py.detach(|| regression::Fit::new(table, options)).map_err(refusal)?;
        fit.charge_time(spent);
        Ok(Self { fit, sent: None })
    }

    /// Runs epochs for about `seconds`, or only until the pick changes.
    fn advance(&mut self, seconds: f64, until_improved: bool, should_stop: &Bound<PyAny>) -> PyResult<()> {
        let (fit, start) = (&mut self.fit, Instant::now());
        let improvements = fit.improvements();
        interruptibly(should_stop, |interrupted| {
            while fit.advance_unless(interrupted).is_none() {
                let has_news = until_improved && fit.improvements() > improvements;
                if has_news || interrupted() || start.elapsed().as_secs_f64() >= seconds {
                    break;
                }
            }
        })
    }

    fn is_over(&self) -> bool {
        self.fit.stop_reason().is_some()
    }

    fn is_overdue(&self) -> bool {
        self.fit.is_overdue()
    }

    fn improvements(&self) -> u64 {
        self.fit.improvements()
    }

    fn progress(&self) -> Progress {
        self.fit.progress().into()
    }

    fn finish(&self, py: Python) -> Outcome {
        py.detach(|| self.fit.finish()).into()
    }

    fn snapshot(&self) -> Snapshot {
        Snapshot(self.fit.snapshot())
    }

    fn check(&self, snapshot: &Snapshot) -> PyResult<()> {
        self.fit.check(&snapshot.0).map_err(refusal)
    }

    fn resume(&mut self, py: Python, snapshot: &Snapshot) -> PyResult<()> {
        py.detach(|| self.fit.resume(&snapshot.0)).map_err(refusal)
    }

    fn extend(&mut self, py: Python, snapshot: &Snapshot) -> PyResult<()> {
        py.detach(|| self.fit.extend(&snapshot.0)).map_err(refusal)
    }

    fn send(&mut self, workers: usize) -> PyResult<Vec<Vec<u8>>> {
        Ok(self.sent.insert(self.fit.send(workers).map_err(refusal)?).jobs.clone())
    }

    fn coevolve(&mut self, should_stop: &Bound<PyAny>) -> PyResult<()> {
        let sent = self.sent.take().ok_or_else(|| PyRuntimeError::new_err("no epoch has been sent"))?;
        interruptibly(should_stop, |interrupted| self.fit.coevolve(&sent, interrupted))?.map_err(refusal)
    }

    fn work(&self, py: Python, job: &[u8]) -> PyResult<Vec<u8>> {
        py.detach(|| self.fit.work(job)).map_err(refusal)
    }

    fn receive(&mut self, py: Python, replies: Vec<PyBackedBytes>) -> PyResult<()> {
        py.detach(|| self.fit.receive(&replies)).map_err(refusal)
    }
}

#[pyclass(frozen, module = "eqsift._core")]
pub struct Snapshot(regression::Snapshot);

#[pymethods]
impl Snapshot {
    #[new]
    fn from_bytes(bytes: &[u8]) -> PyResult<Self> {
        regression::Snapshot::read(bytes).map(Self).map_err(refusal)
    }

    #[staticmethod]
    fn read(path: PathBuf) -> PyResult<Self> {
        regression::Snapshot::read(std::fs::File::open(path)?).map(Self).map_err(refusal)
    }

    fn to_bytes(&self) -> Vec<u8> {
        self.0.to_bytes()
    }

    fn seed(&self) -> u64 {
        self.0.seed()
    }

    fn default_loss(&self) -> Option<&str> {
        self.0.default_loss()
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, pyo3::types::PyType>, (Vec<u8>,)) {
        (py.get_type::<Self>(), (self.to_bytes(),))
    }
}
