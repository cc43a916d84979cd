//! Takes up an earlier search's formulas, of which nothing is trusted but their text.

use super::beginnings::stream;
use super::islands::Islands;
use super::method::{Remains, Work};
use super::tuned::Tuned;
use crate::evolution::{Island, View};
use crate::formula::{Formula, Node, Op, pattern, tree};
use crate::regression::select::{Front, Polisher};
use crate::regression::task::Task;

/// More formulas than any front holds, and more nodes than one has with every operator written out.
const MOST_FORMULAS: usize = 400;
const MOST_NODES: usize = 4_000;

/// Undoes [`Task::standalone`]: with or without calls and named constants in the holes. `None` if it has another form.
fn restored(task: &Task, nodes: &[Node], has_names: bool) -> Option<Vec<Node>> {
    let (prior, table, template) = (&task.prior, &task.data.table, &task.prior.template);
    let (first, holes) = (template.width, template.holes.len());
    let leaf = |node: &Node| match (node.op, node.input as usize) {
        (Op::Parameter, tag) => Node::input(first + holes + tag - 1),
        (Op::Input, column) if prior.named.contains(&column) => Node::constant(table.lowest[column]),
        _ => *node,
    };
    let form = prior.definitions.expand(&template.skeleton.iter().map(leaf).collect::<Vec<_>>())?;
    (nodes.len() <= MOST_NODES).then_some(())?;
    let parts = pattern::bind(&form, nodes, first, holes + template.constants.len())?;
    let mut whole = template.skeleton.clone();
    for node in whole.iter_mut().filter(|node| node.op == Op::Parameter) {
        let index = node.input as usize - 1;
        let ([number], [low, high]) = (&parts[holes + index][..], template.bounds[index]) else {
            return None;
        };
        node.value = number.is_number().then(|| number.value.clamp(low, high))?;
    }
    let named = |node: Node| {
        let is_named = |&column: &usize| has_names && node.is_number() && table.lowest[column] == node.value;
        prior.named.clone().find(is_named).map_or(node, Node::input)
    };
    for (hole, part) in parts[..holes].iter().enumerate() {
        let part = if has_names { prior.definitions.contract(part) } else { part.clone() };
        let mut filling = Vec::new();
        for node in table.recentred(&part) {
            // What was a centred column has come back as that column less zero.
            let is_idle =
                |last: &mut Node| matches!(node.op, Op::Add | Op::Sub) && *last == Node::constant(0.0);
            if filling.pop_if(is_idle).is_none() {
                filling.push(named(node));
            }
        }
        whole = template.refilled(&whole, hole, &filling);
    }
    // Simplifying may bring a formula under the limit, but one far over it would only take long to fit.
    let is_short = |filling: &&[Node]| tree::complexity(filling) <= 2 * prior.max_complexity;
    (template.holds(&whole) && template.fillings(&whole).iter().all(is_short)).then_some(whole)
}

/// Fits and scores whole formulas afresh, and offers them to a front. Those that break a rule are left out.
fn rescore(task: &Task, formulas: &[Formula], front: &mut Front) {
    let mut polisher = Polisher::new(task);
    for formula in formulas.iter().take(MOST_FORMULAS) {
        let mut forms: Vec<_> =
            [true, false].iter().filter_map(|&has| restored(task, formula.nodes(), has)).collect();
        forms.dedup();
        for nodes in forms {
            let mut entries = Vec::from_iter(polisher.entry(nodes.clone()));
            if !task.prior.template.holes.is_empty() {
                entries.extend(polisher.polish(&nodes, front));
            }
            polisher.admit(entries, front);
        }
    }
}

impl Tuned {
    pub fn remains(&self) -> Remains {
        let (Islands { bench, state, .. }, Work { evaluations, candidates }) =
            (&self.islands, self.islands.work());
        let formulas = |task: &Task, front: &Front| -> Vec<Formula> {
            front.all().filter_map(|entry| task.standalone(entry.formula.nodes())).collect()
        };
        let models = state.search.islands.iter().flat_map(Island::candidates);
        Remains {
            front: formulas(&self.task, self.front()),
            population: models.filter_map(|model| bench.task.standalone(&model.tree())).collect(),
            working_front: self.rounds.iter().flat_map(|_| formulas(&bench.task, &state.front)).collect(),
            round: self.rounds.as_ref().map_or(0, |rounds| rounds.state.round),
            evaluations,
            candidates,
        }
    }

    pub fn take_up(&mut self, remains: &Remains) {
        let (islands, &Remains { round, evaluations, candidates, .. }) = (&mut self.islands, remains);
        match &mut self.rounds {
            Some(rounds) => {
                rescore(&self.task, &remains.front, &mut rounds.state.front);
                rounds.skip_to(round, evaluations, islands);
            }
            None => rescore(&self.task, &remains.front, &mut islands.state.front),
        }
        islands.charge(Work { evaluations, candidates });
        let Islands { bench, settings, state } = islands;
        rescore(&bench.task, &remains.working_front, &mut state.front);
        let (view, mut rng) = (View { subset: Vec::new(), seed: 0, quota: 0 }, stream(evaluations, round, 0));
        bench.staged(&state.front, settings, &view, |stage| {
            let trees =
                remains.population.iter().filter_map(|tree| restored(&bench.task, tree.nodes(), true));
            state
                .search
                .populate(trees.filter_map(|nodes| stage.problem.revived(&nodes, &mut rng)), settings);
        });
    }
}
