//! A search's progress and result, as dicts.

use eqsift_core::evolution::StopReason;
use eqsift_core::regression;
use pyo3::prelude::*;

use crate::formula::Formula;

#[derive(IntoPyObject)]
pub struct Member {
    formula: Formula,
    complexity: u32,
    loss: f64,
    rmse: f64,
    r2: f64,
}

impl From<regression::Member> for Member {
    fn from(regression::Member { formula, complexity, loss, rmse, r2 }: regression::Member) -> Self {
        Self { formula: Formula(formula), complexity, loss, rmse, r2 }
    }
}

#[derive(IntoPyObject)]
pub struct Relaxed {
    expanded: String,
    constants: Vec<(String, f64)>,
    covariance: Vec<f64>,
}

#[derive(IntoPyObject)]
pub struct Summary {
    form: String,
    expanded: String,
    constants: Vec<(String, f64, f64, Option<String>)>,
    covariance: Vec<f64>,
    covariance_root: Vec<f64>,
    on_bounds: Vec<String>,
    second_solution: Vec<f64>,
    remaining_gain: f64,
    score: f64,
    noise: [f64; 3],
    is_noise_known: bool,
    outliers: Vec<u32>,
    outlier_share: f64,
    noise_growth: f64,
    noise_kind: String,
    correlation: f64,
    effective_freedom: f64,
    snapped: Vec<(f64, f64)>,
    relaxed: Option<Relaxed>,
    cost: f64,
    degrees_of_freedom: usize,
    chi2: Option<f64>,
    validation_loss: Option<f64>,
    huber_threshold: Option<f64>,
}

impl From<regression::Summary> for Summary {
    fn from(summary: regression::Summary) -> Self {
        let fields = |regression::Constant { name, value, error, unit }| (name, value, error, unit);
        Self {
            form: summary.form,
            expanded: summary.expanded,
            constants: summary.constants.into_iter().map(fields).collect(),
            covariance: summary.covariance,
            covariance_root: summary.covariance_root,
            on_bounds: summary.on_bounds,
            second_solution: summary.second_solution,
            remaining_gain: summary.remaining_gain,
            score: summary.score,
            noise: summary.noise.variance,
            is_noise_known: summary.noise.is_known,
            outliers: summary.noise.outliers,
            outlier_share: summary.noise.outlier_share,
            noise_growth: summary.noise.growth,
            noise_kind: summary.noise.kind,
            correlation: summary.noise.correlation,
            effective_freedom: summary.noise.effective_freedom,
            snapped: summary.snapped,
            relaxed: summary.relaxed.map(|regression::Relaxed { expanded, constants, covariance }| Relaxed {
                expanded,
                constants,
                covariance,
            }),
            cost: summary.cost,
            degrees_of_freedom: summary.degrees_of_freedom,
            chi2: summary.chi2,
            validation_loss: summary.validation_loss,
            huber_threshold: summary.huber_threshold,
        }
    }
}

#[derive(IntoPyObject)]
pub struct Progress {
    seconds: f64,
    evaluations: u64,
    candidates: u64,
    fraction: f64,
    front: (Vec<Member>, usize),
}

impl From<regression::Progress> for Progress {
    fn from(progress: regression::Progress) -> Self {
        let regression::Progress { seconds, evaluations, candidates, fraction, front, pick } = progress;
        Self { seconds, evaluations, candidates, fraction, front: (members(front), pick) }
    }
}

#[derive(IntoPyObject)]
pub struct Outcome {
    front: (Vec<Member>, usize),
    evaluations: u64,
    candidates: u64,
    stop_reason: String,
    history: Vec<(f64, u64, Member)>,
    predictor_rows: Vec<(u32, u32)>,
    summaries: Vec<Summary>,
    alternatives: Vec<(Member, Summary, f64)>,
    outliers: Vec<u32>,
    loss: String,
}

impl From<regression::Outcome> for Outcome {
    fn from(outcome: regression::Outcome) -> Self {
        let history =
            outcome.history.into_iter().map(|step| (step.seconds, step.evaluations, step.pick.into()));
        let weighted = |each: regression::Alternative| (each.member.into(), each.summary.into(), each.weight);
        Self {
            front: (members(outcome.front), outcome.pick),
            evaluations: outcome.evaluations,
            candidates: outcome.candidates,
            stop_reason: name_of(outcome.stop_reason),
            history: history.collect(),
            predictor_rows: outcome.predictor_rows,
            summaries: outcome.summaries.into_iter().map(Summary::from).collect(),
            alternatives: outcome.alternatives.into_iter().map(weighted).collect(),
            outliers: outcome.outliers,
            loss: outcome.loss,
        }
    }
}

fn members(front: Vec<regression::Member>) -> Vec<Member> {
    front.into_iter().map(Member::from).collect()
}

fn name_of(reason: StopReason) -> String {
    serde_json::json!(reason).as_str().unwrap_or_default().into()
}
