//! One tree on a table, scored by mean absolute error in float32.

use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::tree::{Tree, TreeEvaluator};
use super::{RELATIVE_TOLERANCE, spread};
use crate::evolution::{Problem, Rng, Score};
use crate::formula::variation::{self, Mutation, Parts};
use crate::formula::{Columns, Node, Op};
use crate::{Error, Result};

/// The chance that a node of a first tree is a leaf before the last level.
const EARLY_LEAF: f64 = 0.2;
/// First constants are uniform up to this size.
const FIRST_CONSTANT: f64 = 5.0;

/// What the paper leaves open about trees.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct TreeSettings {
    /// How many evolved constants a tree has. Any number of leaves may use each.
    pub constants: usize,
    /// The most levels of a first tree.
    pub initial_depth: usize,
    /// The most nodes of any tree.
    pub max_nodes: usize,
    /// The mean absolute error that counts as converged. By default it is a small share of the target's spread.
    pub epsilon: Option<f64>,
}

impl Default for TreeSettings {
    fn default() -> Self {
        Self { constants: 1, initial_depth: 5, max_nodes: 64, epsilon: None }
    }
}

impl TreeSettings {
    pub(super) fn check(&self) -> Result<()> {
        let counts = [
            ("constants", self.constants, 0..=100),
            ("initial_depth", self.initial_depth, 1..=12),
            ("max_nodes", self.max_nodes, 1..=400),
        ];
        for (name, count, range) in counts {
            if !range.contains(&count) {
                let (low, high) = range.into_inner();
                return Err(Error::Option(format!("{name} must be from {low} to {high}, not {count}")));
            }
        }
        match self.epsilon {
            Some(epsilon) if epsilon < 0.0 => Err(Error::Option(format!("epsilon is negative: {epsilon}"))),
            _ => Ok(()),
        }
    }
}

/// Symbolic regression as in Schmidt & Lipson (2008).
#[derive(Debug, Clone)]
pub struct TreeProblem {
    /// The inputs, and last the target.
    columns: Vec<Vec<f64>>,
    operators: Vec<Op>,
    settings: TreeSettings,
    epsilon: f64,
}

impl TreeProblem {
    /// The columns must be finite, and as long as the target.
    pub fn new(inputs: &[&[f64]], target: &[f64], operators: &[Op], settings: TreeSettings) -> Result<Self> {
        settings.check()?;
        if inputs.is_empty() || target.is_empty() || inputs.iter().any(|input| input.len() != target.len()) {
            return Err(Error::Data("the table needs an input and a target of one length, not zero".into()));
        }
        let columns: Vec<Vec<f64>> = inputs.iter().chain([&target]).map(|column| column.to_vec()).collect();
        if let Some(value) = columns.iter().flatten().find(|&&value| !(value as f32).is_finite()) {
            return Err(Error::Data(format!("the preset computes in float32, which cannot hold {value:e}")));
        }
        let epsilon = settings.epsilon.unwrap_or_else(|| RELATIVE_TOLERANCE * spread(target));
        Ok(Self { columns, operators: operators.to_vec(), settings, epsilon })
    }

    /// The mean absolute error that counts as converged.
    pub fn epsilon(&self) -> f64 {
        self.epsilon
    }

    fn input_count(&self) -> usize {
        self.columns.len() - 1
    }

    #[inline]
    fn errors<'s>(
        &self,
        tree: &Tree,
        batch: &'s Columns<f32>,
        evaluator: &'s mut TreeEvaluator,
    ) -> impl Iterator<Item = f64> + 's {
        let pairs =
            evaluator.values(tree, batch, self.input_count()).iter().zip(batch.column(self.input_count()));
        pairs.map(|(value, target)| f64::from((value - target).abs()))
    }
}

impl Parts for TreeProblem {
    fn operators(&self) -> &[Op] {
        &self.operators
    }

    fn leaf(&self, rng: &mut impl rand::Rng) -> Node {
        let terminal = rng.random_range(0..self.input_count() + self.settings.constants);
        match terminal.checked_sub(self.input_count()) {
            None => Node::input(terminal),
            Some(constant) => Node { input: constant as u32, ..Op::Parameter.into() },
        }
    }
}

impl Problem for TreeProblem {
    type Candidate = Tree;
    type Batch = Columns<f32>;
    type Scratch = TreeEvaluator;

    fn sample_count(&self) -> usize {
        self.columns[0].len()
    }

    fn batch(&self, samples: &[u32]) -> Columns<f32> {
        Columns::gather(&self.columns, samples)
    }

    fn random(&self, rng: &mut Rng) -> Tree {
        let mut nodes = Vec::new();
        while !(1..=self.settings.max_nodes).contains(&nodes.len()) {
            nodes.clear();
            variation::grow(&mut nodes, self.settings.initial_depth, EARLY_LEAF, self, rng);
        }
        let draw = |_| rng.random_range(-FIRST_CONSTANT..FIRST_CONSTANT);
        Tree { nodes, constants: (0..self.settings.constants).map(draw).collect() }
    }

    /// One of the paper's four mutations or, as often as any of them, a step of a constant.
    fn mutate(&self, tree: &mut Tree, rng: &mut Rng) {
        let kinds = Mutation::ALL.len() + usize::from(!tree.constants.is_empty());
        let Some(&mutation) = Mutation::ALL.get(rng.random_range(0..kinds)) else {
            let constant = &mut tree.constants[rng.random_range(0..self.settings.constants)];
            let reach = 10f64.powf(rng.random_range(-4.0..0.5));
            *constant += reach * constant.abs().clamp(1.0, 1e30) * rng.random_range(-1.0..1.0);
            return;
        };
        mutation.apply(&mut tree.nodes, self, rng);
        while tree.size() > self.settings.max_nodes {
            Mutation::DeleteOperator.apply(&mut tree.nodes, self, rng);
        }
    }

    fn cross(&self, first: &mut Tree, second: &mut Tree, rng: &mut Rng) {
        variation::cross(&mut first.nodes, &mut second.nodes, self.settings.max_nodes, rng);
    }

    fn score(&self, tree: &mut Tree, batch: &Columns<f32>, evaluator: &mut TreeEvaluator) -> Score {
        let loss = self.errors(tree, batch, evaluator).sum::<f64>() / batch.rows() as f64;
        Score { loss: unless_nan(loss), evaluations: batch.rows() as u64 }
    }

    fn sample_losses(
        &self,
        tree: &Tree,
        batch: &Columns<f32>,
        evaluator: &mut TreeEvaluator,
        losses: &mut [f64],
    ) {
        for (loss, error) in losses.iter_mut().zip(self.errors(tree, batch, evaluator)) {
            *loss = unless_nan(error);
        }
    }

    /// The nodes of both that lie between their common start and their common end.
    fn distance(&self, first: &Tree, second: &Tree) -> f64 {
        let same = |(a, b): &(&Node, &Node)| (a.op == b.op) & (a.input == b.input);
        let (first, second) = (&first.nodes, &second.nodes);
        let start = first.iter().zip(second).take_while(same).count();
        let end = first[start..].iter().rev().zip(second[start..].iter().rev()).take_while(same).count();
        (first.len() + second.len() - 2 * (start + end)) as f64
    }

    fn is_solved(&self, loss: f64) -> bool {
        loss <= self.epsilon
    }
}

fn unless_nan(loss: f64) -> f64 {
    if loss.is_nan() { f64::INFINITY } else { loss }
}
