//! A Python object as a [`Problem`]. The object is an `eqsift.evolution.problem.Guarded`.

use std::sync::{Arc, OnceLock};

use eqsift_core::evolution::{Problem, Rng, Score};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

/// `None` only once the user's code has raised.
pub type Object = Option<Arc<Py<PyAny>>>;

/// After the first exception no more Python runs, and every loss is infinite until the search notices.
pub struct UserProblem {
    guarded: Py<PyAny>,
    samples: usize,
    has_distance: bool,
    target_loss: f64,
    error: OnceLock<PyErr>,
}

impl UserProblem {
    pub fn new(guarded: &Bound<'_, PyAny>, target_loss: f64) -> PyResult<Self> {
        Ok(Self {
            samples: guarded.getattr("n_samples")?.extract()?,
            has_distance: guarded.getattr("has_distance")?.extract()?,
            guarded: guarded.clone().unbind(),
            target_loss,
            error: OnceLock::new(),
        })
    }

    pub fn has_failed(&self) -> bool {
        self.error.get().is_some()
    }

    /// The exception that the user's code raised, if any.
    pub fn into_error(self) -> Option<PyErr> {
        self.error.into_inner()
    }

    fn call<T>(&self, call: impl FnOnce(&Bound<'_, PyAny>) -> PyResult<T>) -> Option<T> {
        if self.has_failed() {
            return None;
        }
        Python::attach(|py| {
            call(self.guarded.bind(py)).map_err(|error| self.error.get_or_init(|| error)).ok()
        })
    }
}

fn held(object: Bound<'_, PyAny>) -> Object {
    Some(Arc::new(object.unbind()))
}

impl Problem for UserProblem {
    type Candidate = Object;
    type Batch = Vec<u32>;
    type Scratch = ();

    fn sample_count(&self) -> usize {
        self.samples
    }

    fn batch(&self, samples: &[u32]) -> Vec<u32> {
        samples.to_vec()
    }

    fn random(&self, _: &mut Rng) -> Object {
        self.call(|user| user.call_method0("random").map(held))?
    }

    fn mutate(&self, candidate: &mut Object, _: &mut Rng) {
        *candidate =
            self.call(|user| user.call_method1("mutate", (candidate.as_deref(),)).map(held)).flatten();
    }

    fn cross(&self, first: &mut Object, second: &mut Object, _: &mut Rng) {
        let children = self.call(|user| {
            let pair = user.call_method1("cross", (first.as_deref(), second.as_deref()))?;
            Ok((held(pair.get_item(0)?), held(pair.get_item(1)?)))
        });
        (*first, *second) = children.unwrap_or_default();
    }

    fn score(&self, candidate: &mut Object, batch: &Vec<u32>, _: &mut ()) -> Score {
        let mut losses = vec![0.0; batch.len()];
        self.sample_losses(candidate, batch, &mut (), &mut losses);
        Score { loss: losses.iter().sum::<f64>() / batch.len() as f64, evaluations: batch.len() as u64 }
    }

    fn sample_losses(&self, candidate: &Object, batch: &Vec<u32>, _: &mut (), losses: &mut [f64]) {
        losses.fill(f64::INFINITY);
        self.call(|user| {
            let samples = PyArray1::from_slice(user.py(), batch);
            let answer = user.call_method1("losses", (candidate.as_deref(), samples))?;
            losses.copy_from_slice(answer.extract::<PyReadonlyArray1<f64>>()?.as_slice()?);
            Ok(())
        });
    }

    fn distance(&self, first: &Object, second: &Object) -> f64 {
        let pair = (first.as_deref(), second.as_deref());
        let ask = || self.call(|user| user.call_method1("distance", pair)?.extract());
        self.has_distance.then(ask).flatten().unwrap_or(0.0)
    }

    fn is_solved(&self, loss: f64) -> bool {
        loss <= self.target_loss
    }
}
