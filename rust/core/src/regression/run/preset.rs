//! The method of the preset. Its front is one formula: the tree with the least absolute error on all rows.

use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::finish::Results;
use super::method::{Epoch, News, Pick, Remains, Searcher, Work};
use crate::evolution::{Island, Problem, Run, Threads, all_samples};
use crate::formula::{Columns, Formula};
use crate::regression::data::{Data, Source};
use crate::regression::optimize::{Objective, Optimizer};
use crate::regression::preset::{self, PresetSettings, Tree, TreeProblem};
use crate::regression::{Member, Options, Table};
use crate::{Error, Result};

/// The options that mean something under the preset. Any other is refused, never ignored.
const HONOURED: [&str; 11] = [
    "preset",
    "preset_settings",
    "max_time",
    "max_evaluations",
    "seed",
    "threads",
    "operators",
    "fitness",
    "layering",
    "earlier_front",
    "earlier_loss",
];

/// Everything that changes as it runs.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct State {
    run: Run<Tree>,
    pub champion: Member,
    is_exact: bool,
}

pub struct Preset {
    data: Data,
    /// The seconds that measuring the champion last took.
    measuring: f64,
    pub state: State,
    problem: TreeProblem,
    all: Columns<f32>,
    settings: PresetSettings,
}

impl Preset {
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
        let data = Data::new(table, Vec::new(), options.seed);
        let champion = measured(Formula::constant(data.moments().0), &data)
            .ok_or_else(|| Error::Data("the target's values are too large for float64".into()))?;
        let (is_exact, all) = (champion.rmse == 0.0, all_samples(&problem));
        Ok(Self { data, measuring: 0.0, state: State { run, champion, is_exact }, all, problem, settings })
    }

    fn is_sound(&self, tree: &Tree) -> bool {
        tree.is_sound(&self.problem, &self.settings.tree, self.data.table.columns().len())
    }

    /// Goes on from a stored state, unless it cannot be one of this search. Says whether it did.
    pub fn restore(&mut self, state: &State) -> bool {
        let is_sound =
            state.run.is_sound(self.problem.sample_count(), &self.settings.search, |t| self.is_sound(t));
        if is_sound {
            self.state.run = state.run.clone();
            self.measure_champion();
        }
        is_sound
    }

    pub fn remains(&self) -> Remains {
        let (State { run, champion, .. }, Work { evaluations, candidates }) = (&self.state, self.work());
        let population = run.search.islands.iter().flat_map(Island::candidates).map(Tree::formula).collect();
        Remains {
            front: vec![champion.formula.clone()],
            population,
            evaluations,
            candidates,
            ..Remains::default()
        }
    }

    /// Starts from those of an earlier search's formulas that its own operators and constants can write.
    pub fn take_up(&mut self, remains: &Remains) {
        let [front, population]: [Vec<Tree>; 2] = [&remains.front, &remains.population].map(|formulas| {
            let trees =
                formulas.iter().map(|formula| Tree::of(formula.nodes(), self.settings.tree.constants));
            trees.filter(|tree| self.is_sound(tree)).collect()
        });
        let run = &mut self.state.run;
        front.iter().for_each(|tree| run.test(tree.clone(), (&self.problem, &self.all)));
        run.search.populate(population.into_iter().chain(front), &self.settings.search);
        run.search.islands[0].evaluations += remains.evaluations.saturating_sub(run.evaluations());
        run.search.islands[0].children += remains.candidates;
        self.measure_champion();
    }

    fn measure_champion(&mut self) {
        let began = Instant::now();
        if let Some(champion) = self.champion_of(&self.state.run) {
            ((self.state.champion, self.state.is_exact), self.measuring) =
                (champion, began.elapsed().as_secs_f64());
        }
    }

    /// The champion of a run, and whether it solves the table. `None` if it is finite in float32 but not in float64.
    fn champion_of(&self, run: &Run<Tree>) -> Option<(Member, bool)> {
        let (tree, error) = run.champion.as_ref()?;
        Some((measured(tree.formula(), &self.data)?, self.problem.is_solved(*error)))
    }
}

/// A formula with its errors on all rows, if they are finite.
fn measured(formula: Formula, data: &Data) -> Option<Member> {
    let (loss, variance) =
        (Optimizer::default().loss(formula.nodes(), Objective::squares(data)), data.moments().1);
    let (rmse, r2) = (loss.sqrt() * data.size, if variance > 1e-30 { 1.0 - loss / variance } else { 1.0 });
    loss.is_finite().then(|| Member {
        complexity: formula.complexity(),
        formula,
        loss: rmse * rmse,
        rmse,
        r2,
    })
}

impl Searcher for Preset {
    fn islands(&self) -> usize {
        self.settings.search.islands
    }

    fn advance(&mut self, &Epoch { allowance, threads, halted }: &Epoch) -> News {
        let error = |run: &Run<Tree>| run.champion.as_ref().map(|(_, error)| *error);
        let before = error(&self.state.run);
        self.state.run.advance((&self.problem, &self.all), &self.settings.search, allowance, threads, halted);
        let has_changed = error(&self.state.run) != before;
        if has_changed {
            self.measure_champion();
        }
        News { has_changed, predictor_rows: self.state.run.search.predictor_samples().to_vec() }
    }

    fn work(&self) -> Work {
        Work { evaluations: self.state.run.evaluations(), candidates: self.state.run.search.children() }
    }

    fn pick(&self) -> Pick {
        Pick { member: self.state.champion.clone(), lingering: self.state.is_exact.then_some(0) }
    }

    fn members(&self) -> (Vec<Member>, usize) {
        (vec![self.pick().member], 0)
    }

    fn finishing_seconds(&self) -> f64 {
        2.0 * self.measuring
    }

    /// After a last convergence test. Nothing is fitted, so there are no summaries.
    fn finish(&self, _: &Threads, _: Option<Instant>) -> Results {
        let mut run = self.state.run.clone();
        if !run.is_solved(&self.problem) {
            run.test_leader((&self.problem, &self.all));
        }
        let member = self.champion_of(&run).map_or_else(|| self.state.champion.clone(), |(member, _)| member);
        Results { members: vec![member], ..Results::default() }
    }
}
