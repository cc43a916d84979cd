//! The tuned search: evolve structure, and solve for the numbers.

mod children;
mod convert;
mod edits;
mod least_squares;
mod link;
mod model;
mod projections;
mod revival;
mod solver;
mod space;
mod starts;
mod vocabulary;
mod weights;
mod working;

pub use self::least_squares::{LeastSquares, MAX_COLUMNS};
pub use self::link::Batch;
use self::model::Change;
pub use self::model::Model;
pub use self::projections::Projection;
use self::solver::Solver;
pub use self::space::{Space, settings};
pub use self::weights::{Weighting, Weights};
use super::optimize::Optimizer;
use super::select::Front;
use super::task::Task;
use crate::evolution::{Problem, Rng, Score};
use crate::formula::{Node, tree};

/// How many of the rows where the best formula is most wrong are offered as centres of peaks.
const WORST_ROWS: usize = 6;
/// The most nodes in a part of a formula that is offered to other models.
const PART_NODES: usize = 13;

/// What the search takes from the pick, and keeps for as long as that stands.
pub struct Layout {
    pub weights: Weights,
    /// All searched rows, and the quick ones.
    pub all: Batch,
    quick: Batch,
    worst_rows: Vec<u32>,
}

impl Layout {
    pub fn new(task: &Task, front: &Front) -> Self {
        let (data, weights) = (&task.data, Weights::of(task, front.pick()));
        let [all, quick] = [data.some_samples(usize::MAX), data.quick_samples()]
            .map(|samples| Batch::new(data, &weights, &samples, true));
        let predictions = task.optimizer().values(front.pick().formula.nodes(), &quick.rows.inputs).to_vec();
        let worst = |weighting| {
            let sizes = quick.weighted(weighting).errors(&predictions).map(|error| error.abs().max(0.0));
            let mut rows: Vec<(f64, u32)> = sizes.zip(0..).collect();
            rows.sort_by(|a, b| b.0.total_cmp(&a.0));
            rows.into_iter().take(WORST_ROWS).map(|(_, row)| row)
        };
        let worst_rows = worst(Weighting::Given).chain(worst(Weighting::Despiked)).collect();
        Self { weights, all, quick, worst_rows }
    }
}

/// The search for one epoch, in which the front stands still.
pub struct Terms<'a> {
    task: &'a Task,
    space: &'a Space,
    front: &'a Front,
    layout: &'a Layout,
    slope: f64,
    /// The small subtrees of the front's formulas.
    parts: Vec<&'a [Node]>,
}

impl<'a> Terms<'a> {
    /// The problem as it stands with this front.
    pub fn new(task: &'a Task, space: &'a Space, front: &'a Front, layout: &'a Layout) -> Self {
        let subtrees = front.entries().iter().flat_map(|entry| {
            let nodes = entry.formula.nodes();
            (0..nodes.len()).map(|root| &nodes[tree::subtree(nodes, root)])
        });
        let is_part =
            |nodes: &&[Node]| (3..=PART_NODES).contains(&nodes.len()) && tree::parameter_count(nodes) <= 1;
        Self { task, space, front, layout, slope: front.slope(), parts: subtrees.filter(is_part).collect() }
    }

    /// The formula of a model, with the weights of a fit to the quick rows.
    pub fn tree_of(&self, model: &Model, optimizer: &mut Optimizer) -> Option<Vec<Node>> {
        let (mut model, mut solver, quick) = (model.clone(), Solver::default(), &self.layout.quick);
        let score = solver.score_parent(&mut model, quick, &self.space.criterion);
        optimizer.evaluations += solver.take_passes() * quick.rows.count() as u64;
        let rows = quick.weighted(model.style.weighting);
        score.is_finite().then(|| convert::to_tree(&model, rows, &self.task.algebra(), optimizer))
    }
}

impl Problem for Terms<'_> {
    type Candidate = Model;
    type Batch = Batch;
    type Scratch = Solver;

    const SCORES_FROM_PARENT: bool = true;

    fn sample_count(&self) -> usize {
        self.task.data.searched_rows.len()
    }

    fn batch(&self, samples: &[u32]) -> Batch {
        let is_last = !self.space.has_layers || samples.len() == self.sample_count();
        Batch::new(&self.task.data, &self.layout.weights, samples, is_last)
    }

    fn random(&self, rng: &mut Rng) -> Model {
        self.start(rng)
    }

    /// A child that crossover has changed is left at that.
    fn mutate(&self, child: &mut Model, rng: &mut Rng) {
        if child.change == Change::None && !self.space.vocabulary.inputs.is_empty() {
            self.change(child, rng);
        }
    }

    fn cross(&self, first: &mut Model, second: &mut Model, rng: &mut Rng) {
        if !first.terms.is_empty() && !second.terms.is_empty() {
            self.exchange(first, second, rng);
        }
    }

    fn score(&self, model: &mut Model, batch: &Batch, solver: &mut Solver) -> Score {
        let loss = solver.score_parent(model, batch, &self.space.criterion);
        Score { loss, evaluations: solver.take_passes() * batch.rows.count() as u64 }
    }

    fn score_child(&self, child: &mut Model, parent_loss: f64, batch: &Batch, solver: &mut Solver) -> Score {
        let loss = solver.score_child(child, parent_loss, batch, &self.space.criterion);
        Score { loss, evaluations: solver.take_passes() * batch.rows.count() as u64 }
    }

    fn fewest_samples(&self, model: &Model) -> usize {
        5 * model.unknowns() / 2
    }

    fn sample_losses(&self, model: &Model, batch: &Batch, _: &mut Solver, losses: &mut [f64]) {
        let mut optimizer = Optimizer::default();
        let values = optimizer.values(&convert::unsigned_tree(model), &batch.rows.inputs);
        // Predictors seek the rows that a formula misses most. Those may be a rare feature, unless the user has
        // asked for a loss that makes little of them.
        let weighting = match model.style.weighting {
            _ if self.task.likelihood.is_robust => Weighting::Inferred,
            Weighting::Relative => Weighting::Given,
            own => own,
        };
        let scales = &batch.weighted(weighting).scales;
        let rows = values.iter().zip(batch.rows.target.iter().zip(scales.iter()));
        for (loss, (value, (&y, scale))) in losses.iter_mut().zip(rows) {
            *loss = ((value - if model.style.link.loses_sign() { y.abs() } else { y }) * scale).powi(2);
        }
    }
}
