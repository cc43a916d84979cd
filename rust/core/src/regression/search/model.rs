//! The candidate of the tuned search: a few small trees, whose weights are solved and not evolved.

use serde::{Deserialize, Serialize};

use super::link::Link;
use super::weights::Weighting;
use crate::formula::{MAX_NODES, Node, Op, tree};
use crate::regression::prior::Rules;

/// The most terms in a model.
pub const MAX_TERMS: usize = 20;
/// The most parameters inside the terms of a model.
pub const MAX_PARAMETERS: usize = 16;
const MAX_TERM_NODES: usize = 40;
/// A factor is stored as the logarithm of its size.
const FACTOR_TAIL: [Op; 2] = [Op::Abs, Op::Log];

/// What a model and all its descendants are judged by.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Style {
    /// The transform of the target.
    pub link: Link,
    /// Whose errors count most.
    pub weighting: Weighting,
    /// The share of the loss that one unit of complexity must save.
    pub parsimony: f64,
    /// The most that the terms may cost. Without it, clean data would keep every model growing into an imitation.
    pub max_cost: u32,
}

/// One tree of a model.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Term {
    start: u16,
    end: u16,
    /// Whether it is raised to its weight and multiplied in, under [`Link::Log`].
    pub is_factor: bool,
    /// How many parameters it holds.
    pub parameters: u8,
    /// What it adds to the model's complexity, its weight included.
    pub cost: u16,
    /// Its column in the parent's fit, if it is unchanged.
    pub column: Option<u8>,
    /// Its weight in the last fit.
    pub weight: f64,
}

/// How a child differs from its parent.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Change {
    /// Not at all, or it is not valid.
    None,
    /// By one last term without parameters, which can be tried against the parent's fit.
    Added,
    /// In some way that needs a fit of its own.
    Other,
}

/// `g(y) = prefactor*(intercept + Σ weight*term)`.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Model {
    nodes: Vec<Node>,
    /// A tree without parameters, or empty for one.
    prefactor: Vec<Node>,
    /// Its terms.
    pub terms: Vec<Term>,
    /// The constant term in the last fit.
    pub intercept: f64,
    /// What it is judged by.
    pub style: Style,
    /// How it differs from its parent.
    pub change: Change,
}

impl Clone for Model {
    fn clone(&self) -> Self {
        Self {
            nodes: self.nodes.clone(),
            prefactor: self.prefactor.clone(),
            terms: self.terms.clone(),
            ..*self
        }
    }

    /// Reuses the buffers, so that a child costs no allocation.
    fn clone_from(&mut self, source: &Self) {
        self.nodes.clone_from(&source.nodes);
        self.prefactor.clone_from(&source.prefactor);
        self.terms.clone_from(&source.terms);
        (self.intercept, self.style, self.change) = (source.intercept, source.style, source.change);
    }
}

impl Model {
    /// A model with only its intercept.
    pub fn new(style: Style) -> Self {
        Self {
            nodes: Vec::new(),
            prefactor: Vec::new(),
            terms: Vec::new(),
            intercept: 0.0,
            style,
            change: Change::None,
        }
    }

    /// Whether a stored model is laid out as [`Self::add`] leaves one, over trees that are all `is_readable`.
    pub fn is_sound(&self, is_readable: impl Fn(&[Node]) -> bool) -> bool {
        let is_tree = |nodes: &[Node]| {
            tree::depth(nodes).is_some()
                && is_readable(nodes)
                && nodes.iter().all(|node| node.op != Op::Parameter || node.input == 0)
        };
        let end = self.terms.iter().try_fold(0, |start, term| {
            let nodes =
                self.nodes.get(start..term.end.into()).filter(|_| usize::from(term.start) == start)?;
            let body = if term.is_factor { nodes.strip_suffix(&FACTOR_TAIL.map(Node::from))? } else { nodes };
            let is_counted = tree::parameter_count(body) == usize::from(term.parameters) && term.cost > 0;
            (body.len() <= MAX_TERM_NODES && is_tree(body) && is_counted).then_some(term.end.into())
        });
        end == Some(self.nodes.len())
            && self.terms.len() <= MAX_TERMS
            && self.parameter_count() <= MAX_PARAMETERS
            && (self.prefactor.is_empty() || is_tree(&self.prefactor))
            && self.prefactor.len() <= MAX_NODES
            && tree::parameter_count(&self.prefactor) == 0
            && self.style.max_cost <= u16::MAX.into()
    }

    /// The tree whose values are a term's column.
    #[inline]
    pub fn column_tree(&self, term: usize) -> &[Node] {
        &self.nodes[self.terms[term].start.into()..self.terms[term].end.into()]
    }

    /// The tree of a term, or the base of a factor.
    #[inline]
    pub fn body(&self, term: usize) -> &[Node] {
        let nodes = self.column_tree(term);
        &nodes[..nodes.len() - if self.terms[term].is_factor { FACTOR_TAIL.len() } else { 0 }]
    }

    /// The nodes of all terms.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The parameters of all terms, in order.
    pub fn parameters_mut(&mut self) -> impl Iterator<Item = &mut f64> {
        tree::parameters_mut(&mut self.nodes)
    }

    /// How many parameters the terms hold.
    pub fn parameter_count(&self) -> usize {
        self.terms.iter().map(|term| usize::from(term.parameters)).sum()
    }

    /// How many numbers a fit chooses.
    pub fn unknowns(&self) -> usize {
        1 + self.terms.len() + self.parameter_count()
    }

    /// About the complexity of its formula.
    pub fn cost(&self) -> u32 {
        self.terms.iter().map(|term| u32::from(term.cost)).sum::<u32>() + tree::complexity(&self.prefactor)
    }

    /// What the whole sum is multiplied by. Empty for one.
    pub fn prefactor(&self) -> &[Node] {
        &self.prefactor
    }

    /// A model that is only a multiple of a tree, whose numbers are held fixed.
    pub fn behind(nodes: &[Node], style: Style) -> Self {
        let fixed = |node: &Node| if node.is_number() { Node::constant(node.value) } else { *node };
        Self {
            prefactor: nodes.iter().filter(|_| tree::has_input(nodes)).map(fixed).collect(),
            ..Self::new(style)
        }
    }

    /// Prices the terms from `first` on, which have just been added, at the user's costs.
    pub fn reprice(&mut self, first: usize, rules: &Rules) {
        for index in (first..self.terms.len()).filter(|_| rules.has_costs()) {
            let joining = u32::from(self.terms[index].cost) - tree::complexity(self.body(index));
            self.terms[index].cost = (joining + rules.complexity(self.body(index))) as u16;
        }
    }

    /// Removes a term.
    pub fn remove(&mut self, index: usize) {
        let Term { start, end, .. } = self.terms.remove(index);
        self.nodes.drain(usize::from(start)..usize::from(end));
        for term in &mut self.terms[index..] {
            (term.start, term.end) = (term.start - (end - start), term.end - (end - start));
        }
    }

    /// Adds a tree as factors or as terms, split as finely as the weights allow. False if it does not fit.
    pub fn add(&mut self, nodes: &[Node], is_factor: bool) -> bool {
        if !tree::has_input(nodes) {
            return true;
        }
        let (root, first, second) = tree::split(nodes);
        match (root.op, is_factor) {
            (Op::Mul | Op::Div, true) | (Op::Add | Op::Sub, false) => {
                self.add(first, is_factor) && self.add(second, is_factor)
            }
            (Op::Neg, _) | (Op::Square | Op::Sqrt | Op::Abs, true) => self.add(first, is_factor),
            (Op::Pow, true) | (Op::Mul | Op::Div, false) if !tree::has_input(second) => {
                self.add(first, is_factor)
            }
            (Op::Mul, false) if !tree::has_input(first) => self.add(second, false),
            (Op::Exp, true) => self.add(first, false),
            (Op::Log, false) if self.style.link == Link::Log => self.add(first, true),
            _ => self.push(nodes, is_factor),
        }
    }

    fn push(&mut self, nodes: &[Node], is_factor: bool) -> bool {
        if (0..self.terms.len())
            .any(|term| self.terms[term].is_factor == is_factor && self.body(term) == nodes)
        {
            return true;
        }
        let tally = |(parameters, cost), node: &Node| {
            (parameters + usize::from(node.op == Op::Parameter), cost + node.op.cost())
        };
        let (parameters, complexity) = nodes.iter().fold((0, 0), tally);
        let is_full = self.terms.len() == MAX_TERMS || self.parameter_count() + parameters > MAX_PARAMETERS;
        if is_full || nodes.len() > MAX_TERM_NODES {
            return false;
        }
        let start = self.nodes.len() as u16;
        self.nodes.extend_from_slice(nodes);
        if is_factor {
            self.nodes.extend(FACTOR_TAIL.map(Node::from));
        }
        // A factor's power is often one. A term needs a sign and a weight, and in an exponent the `exp` too.
        let joining = if is_factor { 2 } else { 3 + u32::from(self.style.link == Link::Log) };
        let (end, cost) = (self.nodes.len() as u16, (complexity + joining) as u16);
        self.terms.push(Term {
            start,
            end,
            is_factor,
            parameters: parameters as u8,
            cost,
            column: None,
            weight: 0.0,
        });
        true
    }
}
