//! The method of the preset. Its front is one formula: the tree with the least absolute error on all rows.

use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::method::{Epoch, News, Pick, Results, Searcher, Work};
use crate::evolution::{Problem, Run, Threads, all_samples};
use crate::formula::{Columns, OpSet};
use crate::regression::constants::Fitter;
use crate::regression::front::Entry;
use crate::regression::polish::Polisher;
use crate::regression::preset::{self, PresetSettings, Tree, TreeProblem};
use crate::regression::risk::Risk;
use crate::regression::rows::{Data, Weighting};
use crate::regression::{Member, Options, Table, finish};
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

/// Everything that changes as it runs.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct State {
    run: Run<Tree>,
    pub champion: Entry,
}

pub struct Faithful {
    data: Data,
    pub state: State,
    problem: TreeProblem,
    all: Columns<f32>,
    settings: PresetSettings,
}

impl Faithful {
    pub fn new(table: Table, options: &Options) -> Result<Self> {
        let [given, usual] = [options, &Options::default()].map(|options| serde_json::json!(options));
        let mut names = given.as_object().into_iter().flatten().map(|(name, _)| name.as_str());
        let foreign = names.find(|name| !HONOURED.contains(name) && given[name] != usual[name]);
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
        let run = Run::new(table.rows(), &settings.search, options.seed);
        let data = Data::new(table, options.seed);
        let champion = Polisher::new(&data, OpSet::ALL, u32::MAX).constant()?;
        Ok(Self { data, state: State { run, champion }, all: all_samples(&problem), problem, settings })
    }

    /// `None` for a champion that is finite in float32 but not in float64.
    fn champion_of(&self, run: &Run<Tree>) -> Option<Entry> {
        let (tree, error) = run.champion.as_ref()?;
        let (formula, is_exact) = (tree.formula(), self.problem.is_solved(*error));
        let loss = Fitter::default().loss(formula.nodes(), &self.data, Weighting::Given);
        let (complexity, risk) = (formula.complexity(), Risk::none(self.data.table.rows()));
        loss.is_finite().then_some(Entry { formula, complexity, loss, quick_loss: loss, risk, is_exact })
    }
}

impl Searcher for Faithful {
    fn islands(&self) -> usize {
        self.settings.search.islands
    }

    fn advance(&mut self, &Epoch { allowance, threads, halted }: &Epoch) -> News {
        let error = |run: &Run<Tree>| run.champion.as_ref().map(|(_, error)| *error);
        let before = error(&self.state.run);
        self.state.run.advance((&self.problem, &self.all), &self.settings.search, allowance, threads, halted);
        let has_changed = error(&self.state.run) != before;
        if let Some(champion) = has_changed.then(|| self.champion_of(&self.state.run)).flatten() {
            self.state.champion = champion;
        }
        News { has_changed, predictor_rows: self.state.run.search.predictor_samples().to_vec() }
    }

    fn work(&self) -> Work {
        Work { evaluations: self.state.run.evaluations(), candidates: self.state.run.search.children() }
    }

    fn pick(&self) -> Pick {
        let entry = &self.state.champion;
        Pick { member: finish::member(entry, &self.data), lingering: entry.is_exact.then_some(0) }
    }

    fn members(&self) -> (Vec<Member>, usize) {
        (vec![self.pick().member], 0)
    }

    fn finishing_seconds(&self) -> f64 {
        finish::measuring_seconds([&self.state.champion], &self.data)
    }

    /// After a last convergence test. Nothing is fitted, so there are no accounts.
    fn finish(&self, _: &Threads, _: Option<Instant>) -> Results {
        let mut run = self.state.run.clone();
        if !run.is_solved(&self.problem) {
            run.test_leader((&self.problem, &self.all));
        }
        let entry = self.champion_of(&run).unwrap_or_else(|| self.state.champion.clone());
        (vec![finish::member(&entry, &self.data)], Vec::new(), 0)
    }
}
