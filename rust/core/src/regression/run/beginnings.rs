//! Formulas of the right form to begin from.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::rounds::State;
use crate::evolution::Rng;
use crate::formula::{Node, Op};
use crate::regression::data::{Rows, Source};
use crate::regression::noise::{Loss, SQUARED};
use crate::regression::optimize::{Objective, Optimizer, starts};
use crate::regression::search::{Projection, Weighting, Weights};
use crate::regression::select::{Front, Polisher};
use crate::regression::task::Task;
use crate::{Error, Result};

/// The most rows on which starting values are compared.
const START_ROWS: usize = 600;
/// After this many attempts, the starting values that the user gave are taken not to give a finite formula.
const GIVEN_ATTEMPTS: usize = 20;
/// How many starts a curve fit makes in one round.
pub const STARTS: usize = 32;

/// The random numbers of one job in one round.
pub fn stream(seed: u64, round: u64, job: usize) -> Rng {
    Rng::seed_from_u64(seed ^ round.wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ (job as u64) << 48)
}

/// The loss and the rows on which starting values are compared.
pub fn start_objective<'a>(task: &'a Task, weights: &Weights, weighting: Weighting) -> (&'a Loss, Rows) {
    let (data, samples) = (&task.data, task.data.some_samples(START_ROWS));
    let loss = if task.likelihood.is_gaussian() { SQUARED } else { &task.likelihood.loss };
    (loss, weights.apply(weighting, data, &data.gather(&samples), &samples))
}

/// The guesses, and the simplest formula of the right form: with a number in each hole or, where the rules forbid
/// that, with columns.
pub fn first_front(task: &Task, projections: &[Projection], seed: u64) -> Result<Front> {
    let (template, mut polisher, mut rng) = (&task.prior.template, Polisher::new(task), stream(seed, 0, 0));
    let is_plain = !template.has_form() && !task.likelihood.loss.is_odds;
    let (usual, mut is_finite) = (if is_plain { task.data.searched().moments().0 } else { 1.0 }, false);
    for attempt in 0..200_usize {
        let mut nodes = template.skeleton.clone();
        for hole in 0..template.holes.len() {
            let (mut filling, projection) = (vec![Node::parameter(usual)], projections.get(hole));
            if let Some(projection) = projection {
                let rules = task.working_rules(projection);
                if attempt % 2 == 1 && !projection.columns.is_empty() {
                    filling = vec![Node::input(rng.random_range(0..projection.columns.len()))];
                    let missing: Vec<usize> = rules.missing(&filling).collect();
                    filling
                        .extend(missing.into_iter().flat_map(|column| [Node::input(column), Op::Mul.into()]));
                }
                rules.complete(&mut filling);
                filling = projection.lift(&filling);
            } else if attempt > 0 {
                let inputs = task.prior.rules.required.iter().map(|set| set[0]);
                filling =
                    inputs.clone().map(Node::input).chain(inputs.skip(1).map(|_| Op::Mul.into())).collect();
                filling.extend(filling.is_empty().then_some(Node::constant(f64::from(attempt == 1))));
            }
            nodes = template.refilled(&nodes, hole, &filling);
        }
        if template.has_form() {
            let (loss, rows) = start_objective(task, &Weights::default(), Weighting::Given);
            polisher.optimizer.width = 0.1 * task.data.size;
            let given = if attempt < GIVEN_ATTEMPTS { &template.start[..] } else { &[] };
            let objective = Objective { loss, rows: &rows };
            nodes = starts::from_given(&nodes, given, &mut polisher.optimizer, objective, &mut rng).0;
        }
        polisher.optimizer.width = task.data.size;
        let objective = Objective { loss: &task.likelihood.loss, rows: task.data.searched() };
        is_finite |= polisher.optimizer.loss(&nodes, objective).is_finite();
        let Some(entry) = polisher.entry(nodes) else { continue };
        let guesses =
            task.prior.guesses.iter().map(|guess| template.refilled(entry.formula.nodes(), 0, guess));
        // Each is fitted before it is simplified, which would fix a start that happens to be a simple number.
        let mut entries: Vec<_> =
            guesses.collect::<Vec<_>>().into_iter().filter_map(|nodes| polisher.entry(nodes)).collect();
        entries.insert(0, entry);
        let tidy = entries
            .iter()
            .filter(|_| !template.holes.is_empty())
            .flat_map(|entry| polisher.polish(entry.formula.nodes(), &Front::default()));
        let entries = [tidy.collect(), entries].concat();
        let mut front = Front::default();
        if polisher.admit(entries, &mut front) {
            return Ok(front);
        }
    }
    Err(Error::Option(if is_finite {
        "no formula keeps to the operators, max_complexity, structure, units and template together".into()
    } else {
        "no values of the constants were found for which the formula and its loss are finite on every row"
            .into()
    }))
}

/// New values for the template's constants, beside a filling from the front or a very simple one. The search
/// alone would keep to whatever the anchor's constants have left for the hole to explain.
pub fn fresh_start(
    task: &Task,
    state: &State,
    projection: &Projection,
    optimizer: &mut Optimizer,
    rng: &mut Rng,
) -> Vec<Node> {
    let anchor = state.anchor.formula.nodes();
    let weighting = if rng.random() { Weighting::Inferred } else { Weighting::Despiked };
    let (loss, rows) = start_objective(task, &Weights::of(task, state.front.pick()), weighting);
    let objective = Objective { loss, rows: &rows };
    optimizer.width = optimizer.huber_threshold(anchor, loss, &rows);
    let member = state.front.entries().choose(rng).filter(|_| rng.random() || projection.columns.is_empty());
    if let Some(entry) = member {
        return starts::restart(entry.formula.nodes(), rng.random_ratio(3, 4), optimizer, objective, rng).0;
    }
    let mut filling = vec![Node::parameter(1.0), Node::input(rng.random_range(0..projection.columns.len()))];
    let functions: Vec<Op> =
        task.prior.operators.iter().filter(|op| op.arity() == 1 && op.cost() < 3).collect();
    filling.extend(functions.choose(rng).filter(|_| rng.random_ratio(2, 3)).map(|&op| Node::from(op)));
    filling.push(if rng.random_ratio(3, 4) { Op::Mul } else { Op::Div }.into());
    filling.extend(
        rng.random_ratio(1, 3).then_some([Node::parameter(1.0), Op::Add.into()]).into_iter().flatten(),
    );
    let nodes = task.prior.template.refilled(anchor, projection.hole, &projection.lift(&filling));
    starts::restart(&nodes, false, optimizer, objective, rng).0
}
