//! Formulas as postfix trees: operators, text, evaluation, variation and algebra. It knows nothing of evolution.

mod algebra;
mod bulk;
mod columns;
mod definitions;
mod evaluate;
pub mod interval;
pub mod numbers;
mod op_set;
mod operators;
mod parse;
pub(crate) mod pattern;
mod print;
pub mod tree;
pub mod variation;

use serde::{Deserialize, Serialize};

pub use algebra::{Algebra, grid_step};
pub use bulk::{Layout, NotFinite};
pub use columns::Columns;
pub use definitions::{Definition, Definitions};
pub use evaluate::Evaluator;
pub use interval::Interval;
pub use op_set::OpSet;
pub use operators::{OPERATORS, Op, Operator, UnitRule};
pub use parse::{MAX_DEPTH, MAX_NODES, Unknown, reserved_names};
pub use tree::Node;

use crate::{Error, Result};

/// An expression over numbered inputs. Names are supplied to read or print it.
///
/// ```
/// use eqsift_core::formula::Formula;
///
/// let names = ["a".to_string()];
/// let period = Formula::parse("365.25*a**1.5", &names)?;
/// let mut days = [0.0];
/// period.evaluate(&[&[4.0]], &mut days);
/// assert_eq!(days, [2922.0]);
/// # Ok::<(), eqsift_core::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<Node>", into = "Vec<Node>")]
pub struct Formula {
    nodes: Vec<Node>,
}

impl Formula {
    /// Reads Python syntax over the inputs `names`.
    pub fn parse(text: &str, names: &[String]) -> Result<Self> {
        Self::read(text, &mut names.to_vec(), Unknown::Refused)
    }

    /// Reads Python syntax in which every unknown name is an input. Returns the names in order of appearance.
    pub fn parse_free(text: &str) -> Result<(Self, Vec<String>)> {
        let mut names = Vec::new();
        Ok((Self::read(text, &mut names, Unknown::Names)?, names))
    }

    fn read(text: &str, names: &mut Vec<String>, unknown: Unknown) -> Result<Self> {
        let formula = Self::try_from(parse::parse(text, names, unknown, None)?)?;
        // Printing adds brackets, as in `-(-a)`, and moves signs. What is printed must read back as this tree.
        Self::try_from(parse::parse(&formula.text(names), names, Unknown::Refused, None)?)
    }

    /// A formula that is one number.
    pub fn constant(value: f64) -> Self {
        Self { nodes: vec![Node::number(value)] }
    }

    /// Python syntax at full precision.
    pub fn text(&self, names: &[String]) -> String {
        print::print(&self.nodes, names, None)
    }

    /// Python syntax with constants rounded to `digits` significant digits.
    pub fn rounded(&self, names: &[String], digits: usize) -> String {
        print::print(&self.nodes, names, Some(digits))
    }

    /// The sum of the costs of its nodes.
    pub fn complexity(&self) -> u32 {
        tree::complexity(&self.nodes)
    }

    /// How many columns a table needs for it: one more than its last input.
    pub fn width(&self) -> usize {
        let inputs = self.nodes.iter().filter(|node| node.op == Op::Input);
        inputs.map(|node| node.input as usize + 1).max().unwrap_or(0)
    }

    /// The nodes in postfix order.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// Writes its value for each row of `columns`, which are as long as `out`.
    pub fn evaluate(&self, columns: &[&[f64]], out: &mut [f64]) {
        self.evaluate_with(out, |input, start, block| {
            block.copy_from_slice(&columns[input][start..start + block.len()]);
        });
    }

    /// Writes its value for each row of a row-major table that is `width` columns wide.
    pub fn evaluate_rows(&self, table: &[f64], width: usize, out: &mut [f64]) {
        self.evaluate_with(out, |input, start, block| {
            let rows = table[start * width..].chunks_exact(width);
            block.iter_mut().zip(rows).for_each(|(slot, row)| *slot = row[input]);
        });
    }

    /// Writes its value for each row, where `read(input, first_row, block)` fills a block of one input.
    pub fn evaluate_with(&self, out: &mut [f64], mut read: impl FnMut(usize, usize, &mut [f64])) {
        const BLOCK: usize = 256;
        let (nodes, inputs) = tree::renumber_inputs(&self.nodes);
        let mut columns = Columns::zeros(inputs.len(), out.len().min(BLOCK));
        let mut values = crate::simd::Buffer::zeros(columns.stride());
        let mut evaluator = Evaluator::<f64>::default();
        for (index, block) in out.chunks_mut(BLOCK).enumerate() {
            for (slot, &input) in inputs.iter().enumerate() {
                read(input, index * BLOCK, &mut columns.column_mut(slot)[..block.len()]);
            }
            evaluator.values(&nodes, &columns, &mut values);
            block.copy_from_slice(&values[..block.len()]);
        }
    }
}

impl TryFrom<Vec<Node>> for Formula {
    type Error = Error;

    fn try_from(nodes: Vec<Node>) -> Result<Self> {
        let refuse = |cause: String| Err(Error::Formula(format!("the formula {cause}")));
        if nodes.len() > MAX_NODES {
            return refuse(format!("has more than {MAX_NODES} parts"));
        }
        match tree::depth(&nodes) {
            None => refuse("is not one tree".into()),
            Some(depth) if depth > MAX_DEPTH => refuse(format!("nests deeper than {MAX_DEPTH} levels")),
            _ if nodes.iter().any(|node| !node.value.is_finite()) => {
                refuse("holds a number that is not finite".into())
            }
            _ => Ok(Self { nodes }),
        }
    }
}

impl From<Formula> for Vec<Node> {
    fn from(formula: Formula) -> Self {
        formula.nodes
    }
}
