//! A known form: named constants to fit, and holes to search.
//!
//! In a tree, a template's constant is a parameter whose `input` field is its index plus one.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::error::suggest;
use crate::formula::{Definitions, Node, Op, Unknown, reserved_names, tree};
use crate::regression::data::Centred;
use crate::regression::optimize::keep_within;
use crate::{Error, Result};

const MAX_CONSTANTS: usize = 64;
const MAX_TEMPLATE_NODES: usize = 1_000;
/// NumPy's functions that formulas cannot hold. They must not pass for functions to search.
const UNSUPPORTED: [&str; 12] = [
    "ceil",
    "round",
    "rint",
    "trunc",
    "sinc",
    "arctan2",
    "atan2",
    "heaviside",
    "radians",
    "degrees",
    "negative",
    "erfc",
];

/// A function to search for.
#[derive(Debug, Clone)]
pub struct Hole {
    /// As the template writes it.
    pub name: String,
    /// The columns that it may read.
    pub arguments: Vec<usize>,
}

/// The form of every formula.
#[derive(Debug, Clone)]
pub struct Template {
    /// The form, where hole `k` is input `width + k`.
    pub skeleton: Vec<Node>,
    /// The number of columns.
    pub width: usize,
    pub holes: Vec<Hole>,
    /// The names of the constants.
    pub constants: Vec<String>,
    /// The lowest and highest value of each constant.
    pub bounds: Vec<[f64; 2]>,
    /// Pairs of constants, of which the first must not pass the second.
    pub orders: Vec<[usize; 2]>,
    /// The value of each constant to try first, if it has one.
    pub start: Vec<Option<f64>>,
}

impl Template {
    /// The form that is one function of every column.
    pub fn free(width: usize) -> Self {
        let hole = Hole { name: "the formula".into(), arguments: (0..width).collect() };
        let skeleton = vec![Node::input(width)];
        let (constants, bounds, orders, start) = Default::default();
        Self { skeleton, width, holes: vec![hole], constants, bounds, orders, start }
    }

    /// Reads a template over the columns `names`, of which those from `given` on are named constants.
    pub fn read(text: &str, names: &[String], given: usize, definitions: &Definitions) -> Result<Self> {
        let refuse = |cause: String| Error::Option(format!("template: {cause}"));
        let mut all = names.to_vec();
        let nodes = definitions.parse(text, &mut all, Unknown::NamesAndCalls);
        let nodes = nodes.map_err(|cause| refuse(cause.to_string()))?;
        let width = names.len();
        let mut template = Self { skeleton: Vec::new(), holes: Vec::new(), ..Self::free(width) };
        let mut leaves = Vec::new();
        for name in &all[width..] {
            leaves.push([if name.ends_with(')') {
                let hole = template.hole(name, names, given).map_err(refuse)?;
                template.holes.push(hole);
                Node::input(width + template.holes.len() - 1)
            } else {
                template.constants.push(name.clone());
                Node { input: template.constants.len() as u32, ..Node::parameter(1.0) }
            }]);
        }
        let fixed = |node: &Node| if node.is_number() { Node::constant(node.value) } else { *node };
        let nodes: Vec<Node> = nodes.iter().map(fixed).collect();
        template.skeleton = tree::substitute(&nodes, |input| Some(&leaves[input.checked_sub(width)?]));
        template.bounds = vec![[f64::MIN, f64::MAX]; template.constants.len()];
        if template.constants.len() > MAX_CONSTANTS || nodes.len() > MAX_TEMPLATE_NODES {
            return Err(refuse(format!(
                "it may have {MAX_CONSTANTS} constants and {MAX_TEMPLATE_NODES} parts"
            )));
        }
        template.check_spelling(&names[..given]).map_err(refuse)?;
        Ok(template)
    }

    fn hole(&self, call: &str, names: &[String], given: usize) -> std::result::Result<Hole, String> {
        let (function, list) = call.trim_end_matches(')').split_once('(').unwrap_or_default();
        if UNSUPPORTED.contains(&function) {
            return Err(format!("formulas cannot hold NumPy's '{function}'"));
        }
        if let Some(meant) =
            reserved_names().into_iter().find(|known| function.len() > 2 && looks_like(function, known))
        {
            return Err(format!(
                "'{function}' looks like a mistyped '{meant}'; call a function to search for f or g"
            ));
        }
        if names.iter().any(|name| name == function) {
            return Err(format!("'{function}' is a column, not a function; is a '*' missing?"));
        }
        if let Some(other) = self.holes.iter().find(|hole| hole.name.split('(').next() == Some(function)) {
            return Err(format!(
                "{} and {call} differ in their arguments; give each its own name",
                other.name
            ));
        }
        let column = |argument: &str| {
            names.iter().position(|name| name == argument).ok_or_else(|| {
                let hint = suggest(argument, names.iter().map(String::as_str));
                format!("'{argument}' in {call} is not a column: {hint}")
            })
        };
        let mut arguments = list.split(", ").map(column).collect::<std::result::Result<Vec<_>, _>>()?;
        arguments.extend(given..names.len());
        arguments.sort_unstable();
        arguments.dedup();
        Ok(Hole { name: call.into(), arguments })
    }

    /// A constant beside a column of nearly the same name is usual (`x - x0`). One in place of it is a slip.
    fn check_spelling(&self, columns: &[String]) -> std::result::Result<(), String> {
        let in_skeleton = |column: usize| self.skeleton.contains(&Node::input(column));
        let unused = columns.iter().enumerate().filter(|(column, _)| !in_skeleton(*column));
        for (index, column) in unused {
            let is_argument = self.holes.iter().any(|hole| hole.arguments.contains(&index));
            let is_slip = |name: &&String| looks_like(name, column) && (!is_argument || column.len() > 2);
            if let Some(name) = self.constants.iter().find(is_slip) {
                return Err(format!(
                    "'{name}' looks like a mistyped column: did you mean '{column}'? If it is a constant, rename it"
                ));
            }
        }
        if self.holes.is_empty()
            && !self.constants.is_empty()
            && !tree::has_input(&self.skeleton)
            && self.skeleton.len() > 1
        {
            return Err(format!(
                "it reads no column; the columns are {}",
                columns[..columns.len().min(20)].join(", ")
            ));
        }
        Ok(())
    }

    /// The position of a constant that an option names.
    fn constant(&self, option: &str, name: &str) -> Result<usize> {
        self.constants.iter().position(|known| known == name).ok_or_else(|| {
            let hint = suggest(name, self.constants.iter().map(String::as_str));
            Error::Option(format!("{option}: '{name}' is not a constant of the template: {hint}"))
        })
    }

    /// Sets the values to try first, by name.
    pub fn start_at(&mut self, start: &BTreeMap<String, f64>) -> Result<()> {
        self.start = vec![None; self.constants.len()];
        for (name, &value) in start {
            let index = self.constant("start", name)?;
            if !(self.bounds[index][0]..=self.bounds[index][1]).contains(&value) {
                return Err(Error::Option(format!("start: that of '{name}' is outside its bounds")));
            }
            self.start[index] = Some(value);
        }
        Ok(())
    }

    /// Sets the bounds of constants by name, where `None` leaves a side open, and the pairs that stay in order.
    pub fn bound(
        &mut self,
        bounds: &BTreeMap<String, [Option<f64>; 2]>,
        orders: &[[String; 2]],
    ) -> Result<()> {
        for (name, [low, high]) in bounds {
            let index = self.constant("bounds", name)?;
            let (low, high) = (low.unwrap_or(f64::MIN), high.unwrap_or(f64::MAX));
            if low > high {
                return Err(Error::Option(format!("bounds: those of '{name}' are in the wrong order")));
            }
            self.bounds[index] = [low, high];
        }
        for [lower, upper] in orders {
            self.orders.push([self.constant("bounds", lower)?, self.constant("bounds", upper)?]);
        }
        let mut values = vec![0.0; self.constants.len()];
        keep_within(&mut values, |index| self.bounds[index], &self.orders);
        if let Some(&[lower, upper]) = self.orders.iter().find(|pair| values[pair[0]] > values[pair[1]]) {
            let [lower, upper] = [lower, upper].map(|index| &self.constants[index]);
            return Err(Error::Option(format!("bounds: they leave '{upper}' no value from '{lower}' up")));
        }
        Ok(())
    }

    /// Makes room for centred columns after the others. A hole may read those of its arguments.
    pub fn add_centred(&mut self, columns: &[Centred]) {
        for Hole { arguments, .. } in &mut self.holes {
            let own = (self.width..).zip(columns).filter(|(_, far)| arguments.contains(&far.source));
            arguments.extend(own.map(|(column, _)| column).collect::<Vec<_>>());
        }
        let holes =
            self.skeleton.iter_mut().filter(|node| node.op == Op::Input && node.input as usize >= self.width);
        holes.for_each(|node| node.input += columns.len() as u32);
        self.width += columns.len();
    }

    /// A formula of this form, with a tree in place of a subtree of one of its fillings.
    pub fn replaced(&self, nodes: &[Node], root: usize, part: &[Node]) -> Option<Vec<Node>> {
        let (hole, place) = self.locate(nodes, root)?;
        let mut filling = self.fillings(nodes)[hole].to_vec();
        filling.splice(tree::subtree(&filling, place), part.iter().copied());
        Some(self.refilled(nodes, hole, &filling))
    }

    /// Whether it is more than one hole.
    pub fn has_form(&self) -> bool {
        self.skeleton.len() > 1 || self.holes.is_empty()
    }

    fn hole_of(&self, node: &Node) -> Option<usize> {
        (node.input as usize).checked_sub(self.width).filter(|_| node.op == Op::Input)
    }

    /// Whether any tree has this form, with each hole reading only its arguments.
    pub fn holds(&self, nodes: &[Node]) -> bool {
        let mut end = nodes.len();
        let mut is_next = |own: &Node| {
            let (root, Some(hole)) = (end.checked_sub(1)?, self.hole_of(own)) else {
                end -= 1;
                let is_fixed = own.is_number() && nodes[end].op == Op::Constant;
                return Some(is_fixed || (nodes[end].op, nodes[end].input) == (own.op, own.input));
            };
            end = tree::subtree(nodes, root).start;
            Some(nodes[end..=root].iter().all(|node| match (node.op, node.input as usize) {
                (Op::Input, column) => self.holes[hole].arguments.contains(&column),
                (Op::Parameter, tag) => !(1..=MAX_CONSTANTS).contains(&tag),
                _ => true,
            }))
        };
        self.skeleton.iter().rev().all(|own| is_next(own) == Some(true))
    }

    /// For each node of the skeleton, the nodes that stand for it in a formula of this form.
    fn spans(&self, nodes: &[Node]) -> Vec<Range<usize>> {
        let mut end = nodes.len();
        let span = |node: &Node| {
            let span =
                if self.hole_of(node).is_some() { tree::subtree(nodes, end - 1) } else { end - 1..end };
            end = span.start;
            span
        };
        let mut spans: Vec<_> = self.skeleton.iter().rev().map(span).collect();
        spans.reverse();
        spans
    }

    /// What fills each hole of a formula.
    pub fn fillings<'a>(&self, nodes: &'a [Node]) -> Vec<&'a [Node]> {
        let mut fillings = vec![&nodes[..0]; self.holes.len()];
        for (node, span) in self.skeleton.iter().zip(self.spans(nodes)) {
            self.hole_of(node).into_iter().for_each(|hole| fillings[hole] = &nodes[span.clone()]);
        }
        fillings
    }

    /// The hole that holds a node of a formula, and the node's position in its filling.
    pub fn locate(&self, nodes: &[Node], position: usize) -> Option<(usize, usize)> {
        let (node, span) =
            self.skeleton.iter().zip(self.spans(nodes)).find(|(_, span)| span.contains(&position))?;
        Some((self.hole_of(node)?, position - span.start))
    }

    /// A formula of this form, with another tree in one hole.
    pub fn refilled(&self, nodes: &[Node], hole: usize, filling: &[Node]) -> Vec<Node> {
        let mut filling = filling.to_vec();
        // A hole that stands twice has the same numbers in both places, as a constant does.
        let is_shared = self.skeleton.iter().filter(|node| self.hole_of(node) == Some(hole)).count() > 1;
        for (index, node) in filling.iter_mut().filter(|node| node.op == Op::Parameter).enumerate() {
            node.input = if is_shared { (MAX_CONSTANTS + 1 + 1000 * hole + index) as u32 } else { 0 };
        }
        let parts = self.skeleton.iter().zip(self.spans(nodes));
        let part = |(node, span): (&Node, Range<usize>)| {
            if self.hole_of(node) == Some(hole) { &filling[..] } else { &nodes[span] }
        };
        parts.flat_map(part).copied().collect()
    }
}

/// Whether two names differ only in case or, if they are long enough to tell, by one slip of the hand.
fn looks_like(typed: &str, known: &str) -> bool {
    let (typed, known) = (typed.to_lowercase(), known.to_lowercase());
    let letters = |name: &str| name.chars().filter(|letter| letter.is_alphabetic()).count();
    typed == known || (letters(&typed).min(letters(&known)) >= 3 && strsim::osa_distance(&typed, &known) == 1)
}
