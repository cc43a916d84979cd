//! The equations of the theory of age layers.

use eqsift_core::evolution::layered::theory;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// The chances that a bad candidate (`p`) and a good one (`c`) leave each layer but the last upwards.
#[pyclass(frozen, module = "eqsift.layering")]
pub struct Chances(theory::Chances);

#[pymethods]
impl Chances {
    #[new]
    fn new(p: Vec<f64>, c: Vec<f64>) -> PyResult<Self> {
        if p.len() != c.len() || !p.iter().chain(&c).all(|chance| (0.0..=1.0).contains(chance)) {
            return Err(PyValueError::new_err("p and c must be equally many chances from 0 to 1"));
        }
        Ok(Self(theory::Chances { p, c }))
    }

    #[getter]
    fn p(&self) -> Vec<f64> {
        self.0.p.clone()
    }

    #[getter]
    fn c(&self) -> Vec<f64> {
        self.0.c.clone()
    }

    /// The chance that a good candidate reaches the top (equations 4 and 9).
    #[getter]
    fn survival(&self) -> f64 {
        self.0.survival()
    }

    /// The layers that a bad candidate is expected to be scored on (5 and 10).
    #[getter]
    fn bad_layers(&self) -> f64 {
        self.0.bad_layers()
    }

    /// The layers that a good candidate is expected to be scored on (6 and 11).
    #[getter]
    fn good_layers(&self) -> f64 {
        self.0.good_layers()
    }

    /// The candidates needed for one improvement to reach the top, when a share `s` are improvements (3).
    fn candidates_per_level(&self, s: f64) -> f64 {
        self.0.candidates_per_level(s)
    }

    /// The sample evaluations that those candidates cost (7).
    fn level_bound(&self, maturity_age: f64, s: f64) -> f64 {
        self.0.level_bound(maturity_age, s)
    }

    /// The sample evaluations to the optimum of `levels` fitness levels (13). `candidates` is from (1) or (14).
    fn bound(&self, maturity_age: f64, candidates: f64, levels: f64) -> f64 {
        self.0.bound(maturity_age, candidates, levels)
    }

    fn __getnewargs__(&self) -> (Vec<f64>, Vec<f64>) {
        (self.p(), self.c())
    }
}

/// The candidates needed to reach the optimum, from the chance of an improvement at each level (equation 1).
#[pyfunction]
pub fn candidate_bound(improvement_chances: Vec<f64>) -> f64 {
    theory::candidate_bound(&improvement_chances)
}

/// The sample evaluations to the optimum without layers (equation 2).
#[pyfunction]
pub fn unlayered_bound(samples: f64, candidates: f64) -> f64 {
    theory::unlayered_bound(samples, candidates)
}

/// The sample evaluations to the optimum, from each level's `Chances` and its `s` (equation 8).
#[pyfunction]
pub fn layered_bound(maturity_age: f64, levels: Vec<(PyRef<Chances>, f64)>) -> f64 {
    theory::layered_bound(maturity_age, levels.iter().map(|(chances, s)| (&chances.0, *s)))
}

/// The sum of `1 / s`, from the sample evaluations that a run without layers needed (equation 14).
#[pyfunction]
pub fn candidates_from_run(evaluations: f64, samples: f64) -> f64 {
    theory::candidates_from_run(evaluations, samples)
}
