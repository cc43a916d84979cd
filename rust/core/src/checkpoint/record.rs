//! The lasting part of a checkpoint. Every later release reads it, so a new key must be optional.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::refusal;
use crate::Result;
use crate::evolution::MAX_COUNT;
use crate::formula::Formula;

/// The options that may differ when a search goes on. The loss in force is compared apart from these.
const FREE_OPTIONS: [&str; 5] = ["max_time", "max_evaluations", "threads", "earlier_front", "earlier_loss"];

/// What was searched, what that took, and what came of it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Record {
    /// The table's fingerprint.
    pub table: u64,
    pub seed: u64,
    pub settings: Settings,
    pub seconds: f64,
    pub evaluations: u64,
    pub candidates: u64,
    pub history: Vec<Step>,
    pub predictor_rows: BTreeMap<u32, u32>,
    /// Whole formulas over the user's columns.
    pub front: Vec<Written>,
    /// The islands' candidates, over the working columns of `round`. Without rounds those are the user's.
    pub population: Vec<Written>,
    /// What the islands have found in that round, over the same columns.
    pub working_front: Vec<Written>,
    pub round: u64,
}

impl Record {
    pub(super) fn is_in_range(&self) -> bool {
        (0.0..1e12).contains(&self.seconds)
            && self.evaluations.max(self.candidates).max(self.round) < MAX_COUNT
    }
}

/// A change of the pick.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Step {
    pub seconds: f64,
    pub evaluations: u64,
    pub formula: Written,
    pub complexity: u32,
    /// The loss, the RMSE and R². JSON has `null` for one that is not finite.
    pub errors: [Option<f64>; 3],
}

/// A formula over [`positional_names`]. A tree becomes text only when it is stored, since most never are.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum Written {
    Tree(Formula),
    Text(String),
}

/// `x0`, `x1`, and so on.
pub fn positional_names(width: usize) -> Vec<String> {
    (0..width).map(|column| format!("x{column}")).collect()
}

impl Written {
    pub fn text(&self) -> Cow<'_, str> {
        match self {
            Self::Tree(formula) => formula.text(&positional_names(formula.width())).into(),
            Self::Text(text) => text.into(),
        }
    }
}

impl From<String> for Written {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<Written> for String {
    fn from(written: Written) -> Self {
        written.text().into()
    }
}

/// A search's options, kept so that a later change of a default refuses nothing.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Settings {
    /// The options that the user set.
    pub set: Map<String, Value>,
    /// The others, with their defaults at the time.
    pub unset: Map<String, Value>,
    /// The loss in force, set or not.
    pub loss: String,
}

impl Settings {
    /// `options` and `defaults` are objects with every option.
    pub fn new(options: &Value, defaults: &Value, loss: &str) -> Self {
        let all = options.as_object().into_iter().flatten();
        let binding = all.filter(|(name, _)| !FREE_OPTIONS.contains(&name.as_str()));
        let (unset, set) = binding
            .map(|(name, value)| (name.clone(), value.clone()))
            .partition(|(name, value)| defaults[name] == *value);
        Self { set, unset, loss: loss.into() }
    }

    /// Refuses to go on under other settings. `respelled` gives a stored option as this release would write it.
    pub fn check(&self, now: &Self, respelled: impl Fn(&str, &Value) -> Option<Value>) -> Result<()> {
        let differs = |name: &str, was: Option<&Value>, is: Option<&Value>| {
            let [was, is] = [was, is]
                .map(|value| value.filter(|value| !value.is_null()).map_or("unset".into(), Value::to_string));
            Err(refusal(format!("it was made with other settings: {name} was {was}, and is now {is}")))
        };
        for name in self.set.keys().chain(now.set.keys()) {
            let [was, is] = [self, now].map(|settings| settings.set.get(name).or(settings.unset.get(name)));
            let is_same = is.is_some() && was.and_then(|value| respelled(name, value)).as_ref() == is;
            if !is_same && name != "loss" {
                return differs(name, was, is);
            }
        }
        if self.loss == now.loss {
            return Ok(());
        }
        differs("loss", Some(&self.loss.as_str().into()), Some(&now.loss.as_str().into()))
    }
}

#[test]
fn a_changed_default_refuses_nothing_and_a_changed_option_is_named() {
    use serde_json::json;
    let settings = |size: u32, default: u32| {
        Settings::new(&json!({"size": size, "threads": size}), &json!({"size": default}), "squared")
    };
    let check = |was: Settings, now: Settings| was.check(&now, |_, value| Some(value.clone()));
    assert!(check(settings(100, 100), settings(60, 60)).is_ok());
    assert!(check(settings(100, 100), settings(100, 60)).is_ok());
    assert!(check(settings(60, 100), settings(60, 60)).is_ok());
    let message = check(settings(100, 100), settings(30, 60)).unwrap_err().to_string();
    assert!(message.ends_with("size was 100, and is now 30"), "{message}");
}
