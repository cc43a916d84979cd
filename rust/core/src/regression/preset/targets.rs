//! The random target functions of the paper's appendix.

use std::ops::RangeInclusive;

use rand::RngExt;

use super::OPERATORS;
use super::tree::{Tree, TreeEvaluator};
use crate::evolution::Rng;
use crate::formula::tree::subtree;
use crate::formula::variation::{Parts, grow};
use crate::formula::{Columns, Node, Op};
use crate::{Error, Result};

/// The most nodes that can be asked for. Larger trees rarely stay finite and unpruned.
const MAX_COMPLEXITY: usize = 64;
/// A pruning stands if it moves no output by this share of the outputs' range.
const NEGLIGIBLE: f32 = 0.01;
const ROWS: usize = 100;
/// Most prunings already fail on every seventh row, which is one vector.
const GLANCE_STEP: usize = 7;

struct OneInput;

impl Parts for OneInput {
    fn operators(&self) -> &[Op] {
        &OPERATORS
    }

    fn leaf(&self, _: &mut impl rand::Rng) -> Node {
        Node::input(0)
    }
}

/// Draws a pruned tree that is finite and not constant on 100 even steps from -2 to 2.
///
/// With a `complexity`, it draws until the pruned tree has that many nodes.
pub fn random_target(complexity: Option<usize>, rng: &mut Rng) -> Result<Tree> {
    if let Some(nodes) = complexity.filter(|nodes| !(1..=MAX_COMPLEXITY).contains(nodes)) {
        return Err(Error::Option(format!("complexity must be from 1 to {MAX_COMPLEXITY}, not {nodes}")));
    }
    // Pruning takes cubic time, so trees that are unlikely to end at the wanted size are dropped early.
    let sizes = |slack: usize| complexity.map_or(1..=usize::MAX, |nodes| nodes..=nodes + slack);
    let mut pruner = Pruner::new();
    loop {
        let mut tree = Tree::default();
        grow(&mut tree.nodes, rng.random_range(1..=12), 0.0, &OneInput, rng);
        if sizes(MAX_COMPLEXITY).contains(&tree.size())
            && pruner.adopt(tree)
            && pruner.prune(false, sizes(4))
            && pruner.prune(true, sizes(0))
            && pruner.is_stable()
        {
            return Ok(pruner.tree);
        }
    }
}

struct Pruner {
    x: Vec<f64>,
    /// A glance at some rows, and then all of them, each with the step between its rows.
    views: [(Columns<f32>, usize); 2],
    evaluator: TreeEvaluator,
    tree: Tree,
    outputs: Vec<f32>,
    range: f32,
}

impl Pruner {
    fn new() -> Self {
        let x: Vec<f64> = (0..ROWS).map(|row| 4.0 * row as f64 / (ROWS - 1) as f64 - 2.0).collect();
        let view = |step| (Columns::gather(&[&x], &(0..ROWS as u32).step_by(step).collect::<Vec<_>>()), step);
        let views = [view(GLANCE_STEP), view(1)];
        Self {
            x,
            views,
            evaluator: Default::default(),
            tree: Tree::default(),
            outputs: Vec::new(),
            range: 0.0,
        }
    }

    /// Makes this the tree to prune, and says whether it is fit to be a target.
    fn adopt(&mut self, tree: Tree) -> bool {
        self.outputs = self.evaluator.values(&tree, &self.views[1].0, 1).to_vec();
        self.tree = tree;
        let extreme = |pick| self.outputs.iter().copied().reduce(pick).unwrap_or(0.0);
        self.range = extreme(f32::max as fn(f32, f32) -> f32) - extreme(f32::min);
        self.outputs.iter().all(|output| output.is_finite()) && self.range > 0.0 && self.range.is_finite()
    }

    /// Prunes until nothing more can go, and says whether the size then lies in `sizes`.
    fn prune(&mut self, in_pairs: bool, sizes: RangeInclusive<usize>) -> bool {
        while let Some(smaller) = self.smaller(false).or_else(|| in_pairs.then(|| self.smaller(true))?) {
            if smaller.size() < *sizes.start() || !self.adopt(smaller) {
                return false;
            }
        }
        sizes.contains(&self.tree.size())
    }

    /// A like function in which one operator, or two, gave way to an argument. That also removes branches.
    fn smaller(&mut self, in_pairs: bool) -> Option<Tree> {
        let (mut once, mut twice) = (Tree::default(), Tree::default());
        for root in (0..self.tree.size()).rev() {
            for argument in 0..self.tree.nodes[root].op.arity() {
                let end = hoist(&self.tree.nodes, root, argument, &mut once.nodes);
                if !in_pairs {
                    if self.is_alike(&once) {
                        return Some(once);
                    }
                    continue;
                }
                for second in 0..end {
                    for argument in 0..once.nodes[second].op.arity() {
                        hoist(&once.nodes, second, argument, &mut twice.nodes);
                        if self.is_alike(&twice) {
                            return Some(twice);
                        }
                    }
                }
            }
        }
        None
    }

    fn is_alike(&mut self, tree: &Tree) -> bool {
        self.views.iter().all(|(inputs, step)| {
            let pairs = self.evaluator.values(tree, inputs, 1).iter().zip(self.outputs.iter().step_by(*step));
            pairs.into_iter().all(|(value, output)| (value - output).abs() < NEGLIGIBLE * self.range)
        })
    }

    /// Whether float32 gives the true function. Otherwise the target is rounding noise, as `sin(exp(exp(x*x)))` is.
    fn is_stable(&self) -> bool {
        let mut exact = vec![0.0; ROWS];
        self.tree.formula().evaluate(&[&self.x], &mut exact);
        let error: f64 = exact.iter().zip(&self.outputs).map(|(a, &b)| (a - f64::from(b)).abs()).sum();
        error / (ROWS as f64) < 0.3 * super::RELATIVE_TOLERANCE * super::spread(&exact)
    }
}

/// Writes the tree with the operator at `root` replaced by one argument. Returns where that argument now ends.
fn hoist(nodes: &[Node], root: usize, argument: usize, out: &mut Vec<Node>) -> usize {
    let (whole, last) = (subtree(nodes, root), subtree(nodes, root - 1));
    let kept = if argument == 0 { last } else { whole.start..last.start };
    out.clear();
    out.extend_from_slice(&nodes[..whole.start]);
    out.extend_from_slice(&nodes[kept]);
    let end = out.len();
    out.extend_from_slice(&nodes[whole.end..]);
    end
}
