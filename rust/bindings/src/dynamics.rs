//! Time series: smoothing, the fit of a whole system, and what a simulation evaluates.

use std::time::Instant;

use eqsift_core::dynamics::{self, Candidates, Named, Request, Run};
use eqsift_core::formula::{Evaluator, Op};
use eqsift_core::regression::Options;
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::error::refusal;
use crate::formula::Formula;
use crate::interrupt::interruptibly;

/// The share of a system's time after which no new equation is tried, so that the last fit has some left.
const SEARCHING_SHARE: f64 = 0.85;

type Vector<'py> = PyReadonlyArray1<'py, f64>;
/// A formula whose last inputs are constants, and for each of those its index, its value and whether it is fitted.
type Form<'py> = (PyRef<'py, Formula>, Vec<(usize, f64, bool)>);

/// What gives the share of so many seconds that has passed from now on.
fn timer(seconds: Option<f64>) -> impl Fn() -> f64 + Send + Sync {
    let began = Instant::now();
    move || seconds.map_or(0.0, |seconds| began.elapsed().as_secs_f64() / seconds)
}

#[pyclass(frozen, module = "eqsift._core")]
pub struct Signal(dynamics::Signal);

#[pymethods]
impl Signal {
    #[new]
    fn new(times: Vector, values: Vector, is_held: bool) -> Self {
        Self(dynamics::Signal::new(times.as_array().to_vec(), values.as_array().to_vec(), is_held))
    }

    fn at(&self, time: f64, within: f64) -> f64 {
        self.0.at(time, within)
    }

    fn switches(&self) -> Vec<f64> {
        self.0.switches().collect()
    }
}

/// Several formulas at one point.
#[pyclass(frozen, module = "eqsift._core")]
pub struct Rates(Vec<eqsift_core::formula::Formula>);

#[pymethods]
impl Rates {
    #[new]
    fn new(formulas: Vec<PyRef<Formula>>) -> Self {
        Self(formulas.iter().map(|formula| formula.0.clone()).collect())
    }

    fn __call__(&self, point: Vec<f64>) -> Vec<f64> {
        self.0.iter().map(|formula| Evaluator::value_at(formula.nodes(), |input| point[input])).collect()
    }
}

/// What one state's search has found.
#[derive(FromPyObject)]
struct Found<'py> {
    /// The front.
    rivals: Vec<PyRef<'py, Formula>>,
    /// The front and the alternatives.
    formulas: Vec<PyRef<'py, Formula>>,
    /// The same with their constants by name.
    forms: Vec<Form<'py>>,
    pick: usize,
    is_open: bool,
}

#[derive(IntoPyObject)]
struct Identified {
    formulas: Vec<Formula>,
    forms: Vec<Formula>,
    constants: Vec<(Option<usize>, f64)>,
    errors: Vec<f64>,
    starts: Vec<(Vec<f64>, Vec<f64>)>,
    misfits: Vec<Vec<f64>>,
}

#[pyclass(frozen, module = "eqsift._core")]
pub struct Experiment(dynamics::Experiment);

#[pymethods]
impl Experiment {
    /// Each run is its times, the values of each variable, and its inputs.
    #[new]
    fn new(
        py: Python,
        runs: Vec<(Vector, Vec<Vector>, Vec<PyRef<Signal>>)>,
        names: Vec<String>,
        order: usize,
        seconds: Option<f64>,
    ) -> PyResult<Self> {
        let run = |(times, measured, inputs): (Vector, Vec<Vector>, Vec<PyRef<Signal>>)| Run {
            times: times.as_array().to_vec(),
            measured: measured.iter().map(|values| values.as_array().to_vec()).collect(),
            inputs: inputs.iter().map(|input| input.0.clone()).collect(),
        };
        let (runs, spent) = (runs.into_iter().map(run).collect(), timer(seconds));
        py.detach(|| dynamics::Experiment::new(runs, &names, order, &|| spent() > 1.0))
            .map(Self)
            .map_err(refusal)
    }

    /// The columns, the rates and their weights.
    fn slopes(&self, state: usize) -> (Vec<Vec<f64>>, Vec<f64>, Vec<f64>) {
        let slopes = self.0.slopes(state);
        (slopes.columns, slopes.rates, slopes.weights)
    }

    /// `rules` are the options `operators` and `max_complexity`, and `budget` is seconds and work.
    fn identify(
        &self,
        found: Vec<Found>,
        bounds: Vec<[f64; 2]>,
        rules: (Option<Vec<String>>, Option<u32>),
        budget: (Option<f64>, u64),
        should_stop: &Bound<'_, PyAny>,
    ) -> PyResult<Identified> {
        let options = Options { operators: rules.0, ..Options::default() };
        let operators = options.operator_set().map_err(refusal)?;
        let plain = |formulas: &[PyRef<Formula>]| {
            formulas.iter().map(|formula| formula.0.clone()).collect::<Vec<_>>()
        };
        let candidates = |found: &Found| {
            if found.is_open && operators.has(Op::Add) && operators.has(Op::Mul) {
                return Candidates::open(&plain(&found.formulas), found.pick);
            }
            let named = |&(index, value, is_fitted): &(usize, f64, bool)| Named { index, value, is_fitted };
            let form = |(form, constants): &Form| (form.0.clone(), constants.iter().map(named).collect());
            Candidates::closed(&found.forms.iter().map(form).collect::<Vec<_>>(), self.0.width(), found.pick)
        };
        let (candidates, rivals) =
            (found.iter().map(candidates).collect(), found.iter().map(|own| plain(&own.rivals)).collect());
        let ((seconds, max_work), max_complexity) = (budget, rules.1.unwrap_or(options.max_complexity));
        let spent = timer(seconds);
        let identified = interruptibly(should_stop, |is_stopped| {
            let time_spent = &|| if is_stopped() { f64::INFINITY } else { spent() / SEARCHING_SHARE };
            let is_late = &|| spent() > 1.0;
            let request = Request {
                candidates,
                rivals,
                bounds,
                operators,
                max_complexity,
                max_work,
                time_spent,
                is_late,
            };
            dynamics::identify(&self.0, &request)
        })?;
        let dynamics::Identified { formulas, forms, constants, errors, starts, misfits } =
            identified.map_err(refusal)?;
        Ok(Identified {
            formulas: formulas.into_iter().map(Formula).collect(),
            forms: forms.into_iter().map(Formula).collect(),
            constants,
            errors,
            starts: starts.into_iter().map(|start| (start.values, start.covariance)).collect(),
            misfits,
        })
    }
}
