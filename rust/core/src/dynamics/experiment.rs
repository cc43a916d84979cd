//! The measurements of a system, with a spline through each variable of each run.

use super::noise::{Gauge, Scatter, range};
use super::signal::Signal;
use super::spline::{FEWEST_SAMPLES, Samples, Spline, at_share};
use crate::regression::data::statistics::quantile;
use crate::{Error, Result};

/// A longer series is smoothed on the means of blocks of samples.
const MOST_SAMPLES: usize = 60_000;
/// More rows of slopes would overstate the evidence, and fewer leave too little to tell formulas apart.
const ROWS_PER_FREEDOM: f64 = 2.0;
const FEWEST_ROWS: usize = 24;

/// One run of a system.
#[derive(Debug, Clone)]
pub struct Run {
    /// Rising times.
    pub times: Vec<f64>,
    /// For each variable, its value at each time, or NaN where it was not measured.
    pub measured: Vec<Vec<f64>>,
    /// What drives the system.
    pub inputs: Vec<Signal>,
}

/// The measurements of one variable in one run.
#[derive(Debug)]
pub(super) struct Series {
    pub times: Vec<f64>,
    pub values: Vec<f64>,
}

/// One measured variable.
#[derive(Debug)]
pub(super) struct Variable {
    /// For each run.
    pub series: Vec<Series>,
    pub splines: Vec<Spline>,
    /// The values of all runs, one after the other.
    pub values: Vec<f64>,
    pub gauge: Gauge,
    /// The noise about the splines.
    pub scatter: Scatter,
    /// What each of `values` counts for.
    pub trusts: Vec<f64>,
}

/// Smoothed runs. Its states are the measured variables and then, at the second order, their velocities.
#[derive(Debug)]
pub struct Experiment {
    pub(super) runs: Vec<Run>,
    pub(super) variables: Vec<Variable>,
    order: usize,
}

/// A table on which to search for the rate of one state.
#[derive(Debug, Default)]
pub struct Slopes {
    /// The states and then the inputs.
    pub columns: Vec<Vec<f64>>,
    /// The rate on each row.
    pub rates: Vec<f64>,
    /// How precise it is.
    pub weights: Vec<f64>,
}

impl Experiment {
    /// Smooths runs that all have the variables `names`. Once it `is_late`, splines are left coarser.
    pub fn new(runs: Vec<Run>, names: &[String], order: usize, is_late: &dyn Fn() -> bool) -> Result<Self> {
        let variable = |(index, name): (usize, &String)| {
            let series: Vec<Series> =
                runs.iter().map(|run| Series::of(&run.times, &run.measured[index])).collect();
            if let Some(short) = series.iter().find(|series| series.times.len() < FEWEST_SAMPLES) {
                let count = short.times.len();
                let cause = format!(
                    "'{name}' has {count} values in a time series, and needs {FEWEST_SAMPLES} or more"
                );
                return Err(Error::Data(cause));
            }
            Variable::smoothed(series, is_late)?.ok_or_else(|| {
                Error::Data(format!(
                    "no smooth curve can be laid through '{name}'; its values or times are too far apart"
                ))
            })
        };
        let variables = names.iter().enumerate().map(variable).collect::<Result<_>>()?;
        Ok(Self { runs, variables, order })
    }

    /// The number of states.
    pub fn states(&self) -> usize {
        self.order * self.variables.len()
    }

    /// The number of states and inputs, which are what equations read.
    pub fn width(&self) -> usize {
        self.states() + self.runs[0].inputs.len()
    }

    /// The spline of which a state is a derivative, and that derivative's order.
    fn spline(&self, run: usize, state: usize) -> (&Spline, usize) {
        (&self.variables[state % self.variables.len()].splines[run], state / self.variables.len())
    }

    /// A state as the splines have it.
    pub(super) fn smoothed(&self, run: usize, state: usize, time: f64) -> f64 {
        let (spline, order) = self.spline(run, state);
        spline.at(time, order)
    }

    /// The rows for the rate of `state`.
    pub fn slopes(&self, state: usize) -> Slopes {
        let mut slopes = Slopes { columns: vec![Vec::new(); self.width()], ..Slopes::default() };
        let mut variances = Vec::new();
        for (index, run) in self.runs.iter().enumerate() {
            let spans = self.variables.iter().map(|variable| variable.splines[index].span());
            let (start, end) =
                (range(spans.clone().map(|span| span[0])).1, range(spans.map(|span| span[1])).0);
            let shared = &run.times
                [run.times.partition_point(|&t| t < start)..run.times.partition_point(|&t| t <= end)];
            let times = if shared.len() > 1 { shared } else { &run.times };
            let (spline, order) = self.spline(index, state);
            let count = ((ROWS_PER_FREEDOM * spline.freedoms) as usize).max(FEWEST_ROWS.min(times.len()));
            for time in (0..count).map(|row| at_share(times, (row as f64 + 0.5) / count as f64)) {
                let states = (0..self.states()).map(|other| self.smoothed(index, other, time));
                let row = states.chain(run.inputs.iter().map(|input| input.at(time, time)));
                slopes.columns.iter_mut().zip(row).for_each(|(column, value)| column.push(value));
                slopes.rates.push(spline.at(time, order + 1));
                variances.push(spline.variance(time, order + 1));
            }
        }
        // The most precise rows must not decide alone, as the states on them have errors too.
        let least = quantile(&variances, 0.2).max(f64::MIN_POSITIVE);
        slopes.weights = variances.iter().map(|variance| least / variance.max(least)).collect();
        slopes
    }
}

impl Series {
    fn of(times: &[f64], values: &[f64]) -> Self {
        let known = times.iter().zip(values).filter(|(_, value)| !value.is_nan());
        let (times, values): (Vec<f64>, Vec<f64>) = known.unzip();
        let block = times.len().div_ceil(MOST_SAMPLES).max(1);
        let means = |all: &[f64]| {
            all.chunks_exact(block).map(|some| some.iter().sum::<f64>() / block as f64).collect()
        };
        Self { times: means(&times), values: means(&values) }
    }
}

impl Variable {
    /// Smooths and infers the noise by turns. The noise follows one law in all runs.
    fn smoothed(series: Vec<Series>, is_late: &dyn Fn() -> bool) -> Result<Option<Self>> {
        let values: Vec<f64> = series.iter().flat_map(|series| &series.values).copied().collect();
        let (gauge, mut weights) = (Gauge::new(&values)?, vec![1.0; values.len()]);
        let mut last: Option<(Vec<Spline>, Scatter, Vec<f64>)> = None;
        for _ in 0..3 {
            let mut rest = &weights[..];
            let spline = |(run, Series { times, values }): (usize, &Series)| {
                let samples =
                    Samples { times, values, weights: rest.split_off(..times.len())?, gauge: &gauge };
                Spline::through(samples, last.as_ref().map(|last| &last.0[run]), is_late)
            };
            let Some(splines) = series.iter().enumerate().map(spline).collect::<Option<Vec<_>>>() else {
                break;
            };
            let along = series.iter().zip(&splines);
            let curve: Vec<f64> =
                along.flat_map(|(own, spline)| own.times.iter().map(|&t| spline.at(t, 0))).collect();
            let scatter = gauge.scatter(&values, &curve, splines.iter().map(|spline| spline.freedoms).sum());
            let (trusts, usual) = (scatter.trusts(&curve), scatter.at(curve[0]));
            weights = curve
                .iter()
                .zip(&trusts)
                .map(|(&value, trust)| trust * (usual / scatter.at(value)).powi(2))
                .collect();
            last = Some((splines, scatter, trusts));
            if is_late() || weights.iter().all(|&weight| weight == 1.0) {
                break;
            }
        }
        Ok(last.map(|(splines, scatter, trusts)| Self { series, splines, values, gauge, scatter, trusts }))
    }
}
