//! What a user may set, with the defaults and the checks.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::prior::Template;
use super::{Structure, Units};
use crate::error::suggest;
use crate::evolution::{Fitness, MAX_ISLANDS, Threads};
use crate::formula::{Definitions, OpSet};
use crate::{Error, Result, read_options};

/// The point evaluations of a search that is given no budget, on a table of 100 rows or more.
pub const DEFAULT_EVALUATIONS: u64 = 600_000_000;
/// The same under the preset, whose point evaluations cost more.
const PRESET_EVALUATIONS: u64 = 100_000_000;
/// The operators of a search that is given none.
pub const DEFAULT_OPERATORS: [&str; 19] = [
    "+", "-", "*", "/", "pow", "square", "sqrt", "exp", "log", "sin", "cos", "tan", "tanh", "asin", "acos",
    "abs", "min", "max", "step",
];
const MAX_THREADS: usize = 4096;
const MAX_COMPLEXITY: u32 = 300;

/// A published algorithm to run in place of the tuned one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Preset {
    /// Coevolution of Fitness Predictors (2008).
    SchmidtLipson,
}

/// The options of one search.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// Seconds for the whole fit.
    pub max_time: Option<f64>,
    /// Point evaluations: one for each formula on each row.
    pub max_evaluations: Option<u64>,
    /// With a budget of evaluations, the same seed gives the same result.
    pub seed: u64,
    /// All threads of the search. Without it, one for each core.
    pub threads: Option<usize>,
    /// Populations that evolve side by side. More threads than this gain nothing.
    pub islands: Option<usize>,
    /// The operators that formulas may use, by name or as in `gauss(u) = exp(-u**2)`. Definitions alone are
    /// added to the default operators.
    pub operators: Option<Vec<String>>,
    /// The highest complexity of a returned formula.
    pub max_complexity: u32,
    /// Which rows a new formula is scored on.
    pub fitness: Fitness,
    /// Whether winners are scored again on more rows. Without it: yes, unless they were scored on all.
    pub layering: Option<bool>,
    /// A published algorithm to run in place of the tuned one.
    pub preset: Option<Preset>,
    /// Changes, by name, to its [`PresetSettings`](super::preset::PresetSettings).
    pub preset_settings: serde_json::Map<String, serde_json::Value>,
    /// The form of every formula, as in `a*exp(-b*t) + f(x, z)`.
    pub template: Option<String>,
    /// The lowest and highest value of the template's constants, by name.
    pub bounds: BTreeMap<String, [Option<f64>; 2]>,
    /// Pairs of the template's constants, of which the first must not pass the second.
    pub orders: Vec<[String; 2]>,
    /// Values of the template's constants to try first, by name.
    pub start: BTreeMap<String, f64>,
    /// Formulas to start from.
    pub guesses: Vec<String>,
    /// Numbers that formulas may use by name.
    pub constants: BTreeMap<String, f64>,
    /// The units of the columns and of the target.
    pub units: Option<Units>,
    /// Rules on the shape of formulas.
    pub structure: Structure,
    /// The name of a loss, or one written as in `loss(y, p) = abs(y - p)**1.5`. Without it, `auto`.
    pub loss: Option<String>,
    /// Whether each row's weight is one over its known variance.
    pub known_errors: bool,
    /// The share of the rows that is held out to rank formulas on.
    pub validation_fraction: Option<f64>,
    /// An earlier search's formulas, whole even under a template. They are fitted again and start on the front,
    /// except those that this search could not have made.
    pub earlier_front: Vec<String>,
    /// An earlier search's loss, which takes the place of the default.
    pub earlier_loss: Option<String>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            max_time: None,
            max_evaluations: None,
            seed: 0,
            threads: None,
            islands: None,
            operators: None,
            max_complexity: 100,
            fitness: Fitness::Coevolved,
            layering: None,
            preset: None,
            preset_settings: Default::default(),
            template: None,
            bounds: BTreeMap::new(),
            orders: Vec::new(),
            start: BTreeMap::new(),
            guesses: Vec::new(),
            constants: BTreeMap::new(),
            units: None,
            structure: Structure::default(),
            loss: None,
            known_errors: false,
            validation_fraction: None,
            earlier_front: Vec::new(),
            earlier_loss: None,
        }
    }
}

/// An amount of work in point evaluations, cut down for a short table so that it takes about as long.
/// A candidate costs much the same on 6 rows as on 100.
pub(super) fn scaled_work(evaluations: u64, rows: usize) -> u64 {
    evaluations / 100 * rows.min(100) as u64
}

impl Options {
    /// Reads and checks a JSON object of options.
    pub fn from_json(json: &str) -> Result<Self> {
        let unreadable =
            |cause: serde_json::Error| Error::Option(format!("cannot read the options: {cause}"));
        let given: serde_json::Map<_, _> = serde_json::from_str(json).map_err(unreadable)?;
        let known = serde_json::to_value(Self::default()).map_err(unreadable)?;
        if let Some(name) = given.keys().find(|name| known.get(name).is_none()) {
            let hint = suggest(
                name,
                known.as_object().into_iter().flat_map(|known| known.keys()).map(String::as_str),
            );
            return Err(Error::Option(format!("unknown option '{name}': {hint}")));
        }
        let options: Self = read_options(&given.into(), |name| format!("option '{name}'"))?;
        options.check()?;
        Ok(options)
    }

    /// Refuses values that are out of range.
    pub fn check(&self) -> Result<()> {
        let require = |holds: bool, rule: String| if holds { Ok(()) } else { Err(Error::Option(rule)) };
        let within = |name: &str, value: Option<usize>, most: usize| {
            require(
                value.is_none_or(|value| (1..=most).contains(&value)),
                format!("{name} must be from 1 to {most}"),
            )
        };
        require(self.max_time.is_none_or(|time| time > 0.0), "max_time must be above 0 seconds".into())?;
        require(self.max_evaluations != Some(0), "max_evaluations must be at least 1".into())?;
        within("the number of threads (n_jobs)", self.threads, MAX_THREADS)?;
        within("islands", self.islands, MAX_ISLANDS)?;
        within("max_complexity", Some(self.max_complexity as usize), MAX_COMPLEXITY as usize)?;
        require(
            self.operator_set()?.iter().next().is_some(),
            "operators must name at least one operator".into(),
        )
    }

    /// The operators that formulas may use.
    pub fn operator_set(&self) -> Result<OpSet> {
        let Some(given) = &self.operators else { return OpSet::named(&DEFAULT_OPERATORS) };
        let mut names: Vec<&str> =
            given.iter().map(String::as_str).filter(|text| !text.contains('=')).collect();
        if names.is_empty() && !given.is_empty() {
            names.extend(DEFAULT_OPERATORS);
        }
        Ok(OpSet::of(OpSet::named(&names)?.iter().chain(self.definitions()?.operators())))
    }

    /// The functions that a template, a guess or a loss may call.
    pub fn definitions(&self) -> Result<Definitions> {
        Definitions::new(
            self.operators.iter().flatten().map(String::as_str).filter(|text| text.contains('=')),
        )
    }

    /// Whether the template, over columns of these names, has a function to search for.
    pub fn has_function_to_find(&self, columns: &[String]) -> Result<bool> {
        let Some(text) = &self.template else { return Ok(true) };
        let names: Vec<String> = columns.iter().chain(self.constants.keys()).cloned().collect();
        Ok(!Template::read(text, &names, columns.len(), &self.definitions()?)?.holes.is_empty())
    }

    /// The loss that was set, or else the earlier search's or the usual one.
    pub(super) fn loss_name(&self) -> &str {
        let unset =
            if self.preset.is_some() { "squared" } else { self.earlier_loss.as_deref().unwrap_or("auto") };
        self.loss.as_deref().unwrap_or(unset)
    }

    /// Gives a search without a budget the usual one for a table of `rows` rows.
    pub(super) fn with_budget_for(mut self, rows: usize) -> Self {
        let usual =
            if self.preset.is_some() { PRESET_EVALUATIONS } else { scaled_work(DEFAULT_EVALUATIONS, rows) };
        self.max_evaluations = self.max_evaluations.or(self.max_time.is_none().then_some(usual));
        self
    }

    pub(super) fn thread_count(&self) -> usize {
        self.threads.unwrap_or_else(Threads::available)
    }

    /// The budget of point evaluations.
    pub(super) fn evaluation_budget(&self) -> u64 {
        self.max_evaluations.unwrap_or(u64::MAX)
    }

    /// Whether age layers are on.
    pub fn has_layers(&self) -> bool {
        self.layering.unwrap_or(!self.fitness.sees_all())
    }
}
