//! The candidate of Schmidt & Lipson (2008): one tree, and the evolved constants that its leaves share.

use serde::{Deserialize, Serialize};

use super::short::ShortEvaluator;
use crate::formula::{Columns, Evaluator, Formula, Node, Op};
use crate::simd::Buffer;

/// A tree in postfix order, in which `log` means `log|x|`.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tree {
    /// A parameter's `input` is its place in `constants`.
    pub(super) nodes: Vec<Node>,
    pub(super) constants: Vec<f64>,
}

impl Clone for Tree {
    fn clone(&self) -> Self {
        Self { nodes: self.nodes.clone(), constants: self.constants.clone() }
    }

    /// Reuses the buffers, which the derived version would not.
    fn clone_from(&mut self, source: &Self) {
        self.nodes.clone_from(&source.nodes);
        self.constants.clone_from(&source.constants);
    }
}

impl Tree {
    /// The number of nodes, which is the paper's complexity.
    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    /// The same function, with its constants and each `abs` written out.
    pub fn formula(&self) -> Formula {
        let mut nodes = Vec::new();
        self.spell_out(&mut nodes);
        nodes.try_into().expect("a tree is smaller than a formula may be")
    }

    #[inline]
    fn spell_out(&self, plain: &mut Vec<Node>) {
        plain.clear();
        for &node in &self.nodes {
            if node.op == Op::Log {
                plain.push(Op::Abs.into());
            }
            plain.push(match node.op {
                Op::Parameter => Node::parameter(self.constants[node.input as usize]),
                _ => node,
            });
        }
    }
}

/// Evaluates trees in float32.
#[derive(Debug, Default)]
pub struct TreeEvaluator {
    short: ShortEvaluator,
    evaluator: Evaluator<f32>,
    plain: Vec<Node>,
    values: Buffer<f32>,
}

impl TreeEvaluator {
    /// The tree's value on each row. Its inputs are the first `width` columns.
    #[inline]
    pub(super) fn values(&mut self, tree: &Tree, inputs: &Columns<f32>, width: usize) -> &[f32] {
        if let Some(root) = self.short.run(tree, inputs, width) {
            return &self.short.register(root)[..inputs.rows()];
        }
        tree.spell_out(&mut self.plain);
        self.values.set_len(inputs.stride());
        self.evaluator.values(&self.plain, inputs, &mut self.values);
        &self.values[..inputs.rows()]
    }
}
