//! Rules on the shape of a formula, and what each of its parts costs.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::units::{self, Dimension};
use crate::error::suggest;
use crate::formula::{Definitions, Node, OPERATORS, Op, tree};
use crate::{Error, Result};

const MAX_COST: u32 = 100;

/// The numbers that a formula may hold.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Numbers {
    /// Any.
    #[default]
    Real,
    /// Whole numbers.
    Integer,
    /// Only named constants.
    None,
}

/// The most nodes in each argument of an operator.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "a size, or a list with a size or None for each argument")]
pub enum ArgumentSize {
    /// The same for all.
    All(usize),
    /// One for each argument, or `None` for no limit.
    Each(Vec<Option<usize>>),
}

/// The structure rules as the user writes them, with operators and columns by name.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Structure {
    /// What an operator, an "input" or a "number" adds to the complexity.
    pub costs: BTreeMap<String, u32>,
    /// For an operator, how many levels of another may lie inside it.
    pub nesting: BTreeMap<String, BTreeMap<String, usize>>,
    /// For an operator, the most nodes in its arguments. A lone number counts as none.
    pub argument_size: BTreeMap<String, ArgumentSize>,
    /// Columns that every formula reads.
    pub required: Vec<String>,
    /// The numbers that a formula may hold.
    pub numbers: Numbers,
}

/// The rules for trees over one table's columns.
#[derive(Debug, Clone, Default)]
pub struct Rules {
    costs: Vec<(Op, u32)>,
    nesting: Vec<(Op, Op, usize)>,
    argument_sizes: Vec<(Op, [usize; 2])>,
    /// Sets of columns. A formula reads one of each.
    pub required: Vec<Vec<usize>>,
    /// Whether terms are built without numbers to fit.
    pub bans_parameters: bool,
    /// Each column's dimension, if terms must not add unlike quantities.
    pub dimensions: Option<Vec<Dimension>>,
}

impl Rules {
    /// Looks up the names in a user's rules.
    pub fn new(structure: &Structure, names: &[String], definitions: &Definitions) -> Result<Self> {
        let refuse = |cause: String| Error::Option(format!("structure: {cause}"));
        let op = |name: &str| {
            Op::named(name).or_else(|| definitions.named(name)?.op).ok_or_else(|| {
                refuse(format!(
                    "unknown operator '{name}': {}",
                    suggest(name, OPERATORS.iter().map(|row| row.name))
                ))
            })
        };
        let mut rules = Self::default();
        for (name, &cost) in &structure.costs {
            if !(1..=MAX_COST).contains(&cost) {
                return Err(refuse(format!("the cost of '{name}' must be from 1 to {MAX_COST}")));
            }
            match name.as_str() {
                "input" => rules.costs.push((Op::Input, cost)),
                "number" => rules.costs.extend([(Op::Constant, cost), (Op::Parameter, cost)]),
                _ => rules.costs.push((op(name)?, cost)),
            }
        }
        for (outer, limits) in &structure.nesting {
            for (inner, &most) in limits {
                rules.nesting.push((op(outer)?, op(inner)?, most));
            }
        }
        for (name, size) in &structure.argument_size {
            let op = op(name)?;
            let sizes = match size {
                ArgumentSize::All(most) => [*most; 2],
                ArgumentSize::Each(each) if each.len() == op.arity() => {
                    [0, 1].map(|index| each.get(index).copied().flatten().unwrap_or(usize::MAX))
                }
                ArgumentSize::Each(_) => {
                    return Err(refuse(format!("'{name}' takes {} arguments", op.arity())));
                }
            };
            rules.argument_sizes.push((op, sizes));
        }
        for name in &structure.required {
            let column = names.iter().position(|known| known == name).ok_or_else(|| {
                refuse(format!(
                    "'{name}' is not a column: {}",
                    suggest(name, names.iter().map(String::as_str))
                ))
            })?;
            rules.required.push(vec![column]);
        }
        Ok(rules)
    }

    /// Whether the user has set costs.
    pub fn has_costs(&self) -> bool {
        !self.costs.is_empty()
    }

    /// The sum of the costs of the nodes.
    pub fn complexity(&self, nodes: &[Node]) -> u32 {
        let own = |op: Op| self.costs.iter().find(|cost| cost.0 == op).map_or(op.cost(), |cost| cost.1);
        nodes.iter().map(|node| own(node.op)).sum()
    }

    /// Whether a tree keeps to the limits on nesting and on arguments.
    pub fn allows(&self, nodes: &[Node]) -> bool {
        let calls = |op: Op| {
            let roots = (0..nodes.len()).filter(move |&root| nodes[root].op == op);
            roots.map(|root| tree::split(&nodes[tree::subtree(nodes, root)]))
        };
        let size = |part: &[Node]| if matches!(part, [leaf] if leaf.is_number()) { 0 } else { part.len() };
        self.nesting.iter().all(|&(outer, inner, most)| {
            calls(outer).all(|(_, first, second)| levels(first, inner).max(levels(second, inner)) <= most)
        }) && self.argument_sizes.iter().all(|&(op, most)| {
            calls(op).all(|(_, first, second)| size(first) <= most[0] && size(second) <= most[1])
        })
    }

    /// Whether the search should try a tree as a term.
    pub fn allows_term(&self, nodes: &[Node]) -> bool {
        (!self.bans_parameters || tree::parameter_count(nodes) == 0)
            && self.allows(nodes)
            && self
                .dimensions
                .as_ref()
                .filter(|_| !nodes.is_empty())
                .is_none_or(|columns| units::dimension_of(nodes, columns).is_some())
    }

    /// A column from each required set that a tree does not read.
    pub fn missing(&self, nodes: &[Node]) -> impl Iterator<Item = usize> {
        let is_read = |set: &&Vec<usize>| set.iter().any(|&column| nodes.contains(&Node::input(column)));
        self.required.iter().filter(move |set| !is_read(set)).filter_map(|set| set.first().copied())
    }

    /// Adds a term for each required column that a tree lacks, with a weight that is still to be fitted.
    pub fn complete(&self, nodes: &mut Vec<Node>) {
        for column in self.missing(nodes).collect::<Vec<_>>() {
            nodes.extend([Node::parameter(1e-100), Node::input(column), Op::Mul.into(), Op::Add.into()]);
        }
    }
}

/// The most calls of `op` that lie inside each other.
fn levels(nodes: &[Node], op: Op) -> usize {
    if nodes.len() < 2 {
        return 0;
    }
    let (root, first, second) = tree::split(nodes);
    usize::from(root.op == op) + levels(first, op).max(levels(second, op))
}
