//! The tuned search: evolve structure, and solve for the numbers.

mod children;
mod convert;
mod edits;
mod least_squares;
mod link;
mod model;
mod solver;
mod space;
mod starts;
mod vocabulary;

pub use self::link::Batch;
use self::model::Change;
pub use self::model::Model;
use self::solver::Solver;
pub use self::space::{Space, settings};
use super::constants::Fitter;
use super::front::Front;
use super::rows::{Data, Weighting};
use crate::evolution::{Problem, Rng, Score};
use crate::formula::{Algebra, Node, tree};

/// How many of the rows where the best formula is most wrong are offered as centres of peaks.
const WORST_ROWS: usize = 8;
/// The most nodes in a part of a formula that is offered to other models.
const PART_NODES: usize = 13;

/// The search for one epoch, in which the front stands still.
pub struct Terms<'a> {
    data: &'a Data,
    space: &'a Space,
    front: &'a Front,
    pick: usize,
    slope: f64,
    worst_rows: Vec<u32>,
    /// The small subtrees of the front's formulas.
    parts: Vec<&'a [Node]>,
}

impl<'a> Terms<'a> {
    /// The problem as it stands with this front.
    pub fn new(data: &'a Data, space: &'a Space, front: &'a Front) -> Self {
        let (rows, mut worst_rows) = (data.quick(), Vec::new());
        let pick = front.pick(data.table.rows());
        if let Some(pick) = front.entries().get(pick) {
            let mut fitter = Fitter::default();
            let errors = fitter.linearise(pick.formula.nodes(), 0, rows, Weighting::Given);
            worst_rows.extend(0..rows.count() as u32);
            let worse = |a: &u32, b: &u32| errors[*b as usize].abs().total_cmp(&errors[*a as usize].abs());
            worst_rows.select_nth_unstable_by(WORST_ROWS.min(rows.count() - 1), worse);
            worst_rows.truncate(WORST_ROWS);
        }
        let subtrees = front.entries().iter().flat_map(|entry| {
            let nodes = entry.formula.nodes();
            (0..nodes.len()).map(|root| &nodes[tree::subtree(nodes, root)])
        });
        let is_part =
            |nodes: &&[Node]| (3..=PART_NODES).contains(&nodes.len()) && tree::parameter_count(nodes) <= 1;
        let parts = subtrees.filter(is_part).collect();
        Self { data, space, front, pick, slope: front.slope(data.table.rows()), worst_rows, parts }
    }

    /// The formula of a model, with the weights of a fit to the quick rows.
    pub fn tree_of(&self, model: &Model, quick: &Batch, fitter: &mut Fitter) -> Option<Vec<Node>> {
        let (mut model, mut solver) = (model.clone(), Solver::default());
        let score = solver.score_parent(&mut model, quick, &self.space.scoring);
        fitter.evaluations += solver.take_passes() * quick.rows.count() as u64;
        score.is_finite().then(|| convert::to_tree(&model, &quick.rows, &self.algebra(), fitter))
    }

    fn algebra(&self) -> Algebra<'a> {
        self.data.algebra(self.space.operators)
    }
}

impl Problem for Terms<'_> {
    type Candidate = Model;
    type Batch = Batch;
    type Scratch = Solver;

    const SCORES_FROM_PARENT: bool = true;

    fn sample_count(&self) -> usize {
        self.data.searched_rows.len()
    }

    fn batch(&self, samples: &[u32]) -> Batch {
        Batch::new(self.data, samples, !self.space.has_layers || samples.len() == self.sample_count())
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
        let loss = solver.score_parent(model, batch, &self.space.scoring);
        Score { loss, evaluations: solver.take_passes() * batch.rows.count() as u64 }
    }

    fn score_child(&self, child: &mut Model, parent_loss: f64, batch: &Batch, solver: &mut Solver) -> Score {
        let loss = solver.score_child(child, parent_loss, batch, &self.space.scoring);
        Score { loss, evaluations: solver.take_passes() * batch.rows.count() as u64 }
    }

    fn fewest_samples(&self, model: &Model) -> usize {
        5 * model.unknowns() / 2
    }

    fn sample_losses(&self, model: &Model, batch: &Batch, _: &mut Solver, losses: &mut [f64]) {
        let mut fitter = Fitter::default();
        let values = fitter.values(&convert::unsigned_tree(model), &batch.rows);
        let rows = values.iter().zip(batch.rows.target.iter().zip(batch.rows.scales(Weighting::Given)));
        for (loss, (value, (&y, scale))) in losses.iter_mut().zip(rows) {
            *loss = ((value - if model.style.link.loses_sign() { y.abs() } else { y }) * scale).powi(2);
        }
    }
}
