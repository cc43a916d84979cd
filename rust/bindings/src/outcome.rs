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
pub struct Progress {
    seconds: f64,
    evaluations: u64,
    candidates: u64,
    fraction: f64,
    front: (Vec<Member>, usize),
}

impl From<regression::Progress> for Progress {
    fn from(progress: regression::Progress) -> Self {
        let regression::Progress { seconds, evaluations, candidates, fraction, front, pick, .. } = progress;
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
}

impl From<regression::Outcome> for Outcome {
    fn from(outcome: regression::Outcome) -> Self {
        let history =
            outcome.history.into_iter().map(|step| (step.seconds, step.evaluations, step.pick.into()));
        Self {
            front: (members(outcome.front), outcome.pick),
            evaluations: outcome.evaluations,
            candidates: outcome.candidates,
            stop_reason: name_of(outcome.stop_reason),
            history: history.collect(),
            predictor_rows: outcome.predictor_rows,
        }
    }
}

fn members(front: Vec<regression::Member>) -> Vec<Member> {
    front.into_iter().map(Member::from).collect()
}

fn name_of(reason: StopReason) -> String {
    serde_json::json!(reason).as_str().unwrap_or_default().into()
}
