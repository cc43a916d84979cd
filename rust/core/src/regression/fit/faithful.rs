//! A [`Fit`] under the preset. Its front is one formula: the tree with the least absolute error on all rows.

use serde_json::{Map, Value};

use super::Fit;
use crate::evolution::{Run, all_samples};
use crate::formula::Columns;
use crate::regression::constants::Fitter;
use crate::regression::front::{Entry, Front};
use crate::regression::preset::{self, PresetSettings, Tree, TreeProblem};
use crate::regression::risk::Risk;
use crate::regression::rows::Weighting;
use crate::regression::{Options, Table};
use crate::{Error, Result};

/// The options that mean something under the preset. Any other is refused, never ignored.
const HONOURED: [&str; 9] = [
    "preset",
    "preset_settings",
    "max_time",
    "max_evaluations",
    "seed",
    "threads",
    "operators",
    "fitness",
    "layering",
];

/// What stays fixed while the preset runs.
pub(super) struct Faithful {
    problem: TreeProblem,
    all: Columns<f32>,
    settings: PresetSettings,
}

impl Faithful {
    /// `None` if the options name no preset.
    pub fn new(table: &Table, options: &Options) -> Result<Option<Self>> {
        if options.preset.is_none() {
            let stray = Error::Option("preset_settings needs a preset".into());
            return if options.preset_settings.is_empty() { Ok(None) } else { Err(stray) };
        }
        let [given, usual] = [options, &Options::default()].map(|options| serde_json::json!(options));
        let is_foreign = |name: &&str| !HONOURED.contains(name) && given[name] != usual[name];
        let foreign = given
            .as_object()
            .into_iter()
            .flat_map(Map::<_, Value>::keys)
            .map(String::as_str)
            .find(is_foreign);
        if let Some(name) = foreign.or(table.weights().map(|_| "sample_weight")).or(table.extras()) {
            return Err(Error::Option(format!(
                "{name} cannot be used with the preset, whose own numbers are in preset_settings"
            )));
        }
        let layering = options.layering.unwrap_or(false);
        let settings = PresetSettings::new(options.fitness, layering, &options.preset_settings)?;
        let operators = match options.operators {
            Some(_) => options.operator_set()?.iter().collect(),
            None => preset::OPERATORS.to_vec(),
        };
        let inputs: Vec<&[f64]> = table.columns().iter().map(Vec::as_slice).collect();
        let problem = TreeProblem::new(&inputs, table.target(), &operators, settings.tree)?;
        Ok(Some(Self { all: all_samples(&problem), problem, settings }))
    }

    pub fn start(&self, seed: u64) -> Run<Tree> {
        Run::new(self.all.rows(), &self.settings.search, seed)
    }

    pub fn islands(&self) -> usize {
        self.settings.search.islands
    }
}

impl Fit {
    /// Runs one epoch of the preset, and says whether there is one.
    pub(super) fn advance_preset(&mut self, halted: &(dyn Fn() -> bool + Sync)) -> bool {
        let (Some(Faithful { problem, all, settings }), Some(run)) = (&self.faithful, &mut self.state.trees)
        else {
            return false;
        };
        let loss = |run: &Run<Tree>| run.champion.as_ref().map(|(_, loss)| *loss);
        let (before, allowance) = (loss(run), self.options.evaluation_budget() - run.evaluations());
        run.advance((problem, all), &settings.search, allowance, &self.threads, halted);
        if run.search.predictors.is_some() {
            run.search
                .subset()
                .iter()
                .for_each(|&row| *self.state.predictor_rows.entry(row).or_default() += 1);
        }
        let is_solved = run.is_solved(problem);
        let champion = run.champion.clone().filter(|_| loss(run) != before);
        if let Some(front) = champion.and_then(|(tree, _)| self.front_of(&tree)) {
            self.state.front = front;
            self.take_stock(true);
            self.state.exact_until = is_solved.then_some(0);
        }
        true
    }

    /// The preset's last front, after a last convergence test.
    pub(super) fn preset_front(&self) -> Option<Front> {
        let (Faithful { problem, all, .. }, mut run) = (self.faithful.as_ref()?, self.state.trees.clone()?);
        if !run.is_solved(problem) {
            run.test_leader((problem, all));
        }
        Some(
            run.champion
                .and_then(|(tree, _)| self.front_of(&tree))
                .unwrap_or_else(|| self.state.front.clone()),
        )
    }

    /// `None` for a tree that is finite in float32 but not in float64.
    fn front_of(&self, tree: &Tree) -> Option<Front> {
        let formula = tree.formula();
        let loss = Fitter::default().loss(formula.nodes(), &self.data, Weighting::Given);
        let risk = Risk { inflation: 1.0, effective_rows: self.data.table.rows() as f64 };
        let mut front = Front::default();
        (loss.is_finite()
            && front.offer(Entry {
                complexity: formula.complexity(),
                formula,
                loss,
                quick_loss: loss,
                risk,
                is_exact: false,
            }))
        .then_some(front)
    }
}
