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
pub struct Account {
    form: String,
    expanded: String,
    constants: Vec<(String, f64, f64, Option<String>)>,
    covariance: Vec<f64>,
    noise: [f64; 3],
    is_noise_known: bool,
    outliers: Vec<u32>,
    outlier_share: f64,
    noise_growth: f64,
    degrees_of_freedom: usize,
    chi2: Option<f64>,
    validation_loss: Option<f64>,
    huber_threshold: Option<f64>,
}

impl From<regression::Account> for Account {
    fn from(account: regression::Account) -> Self {
        let fields = |regression::Constant { name, value, error, unit }| (name, value, error, unit);
        Self {
            form: account.form,
            expanded: account.expanded,
            constants: account.constants.into_iter().map(fields).collect(),
            covariance: account.covariance,
            noise: account.noise,
            is_noise_known: account.is_noise_known,
            outliers: account.findings.outliers,
            outlier_share: account.findings.outlier_share,
            noise_growth: account.findings.noise_growth,
            degrees_of_freedom: account.degrees_of_freedom,
            chi2: account.chi2,
            validation_loss: account.validation_loss,
            huber_threshold: account.huber_threshold,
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
    accounts: Vec<Account>,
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
            accounts: outcome.accounts.into_iter().map(Account::from).collect(),
        }
    }
}

fn members(front: Vec<regression::Member>) -> Vec<Member> {
    front.into_iter().map(Member::from).collect()
}

fn name_of(reason: StopReason) -> String {
    serde_json::json!(reason).as_str().unwrap_or_default().into()
}
