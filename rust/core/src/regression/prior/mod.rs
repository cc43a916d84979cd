//! What a scientist knows beforehand: a form, units, rules, named constants, guesses. A plain fit knows nothing.

pub mod groups;
mod structure;
mod template;
pub mod units;

use std::ops::Range;
use std::sync::Arc;

pub use self::structure::{ArgumentSize, Numbers, Rules, Structure};
pub use self::template::{Hole, Template};
use self::units::Basis;
pub use self::units::{Unit, Units};
use super::Options;
use super::data::Table;
use super::optimize::{Unknowns, named_constant};
use crate::formula::numbers::Simple;
use crate::formula::{Definitions, Formula, Interval, Node, Op, OpSet, Unknown, reserved_names, tree};
use crate::{Error, Result};

const MAX_NAMED_CONSTANTS: usize = 16;
/// The most constants that are put into a formula only to carry a unit.
const MOST_CARRIERS: usize = 8;
/// What an origin and its sign add to the complexity of a centred input.
const CENTRING_COST: u32 = 3;

/// What every formula keeps to.
#[derive(Debug, Clone)]
pub struct Prior {
    pub template: Template,
    /// Trees for the template's one hole to start from.
    pub guesses: Vec<Vec<Node>>,
    pub rules: Rules,
    pub numbers: Numbers,
    pub basis: Option<Basis>,
    /// The columns that hold named constants. The user's own come before them, and centred ones after.
    pub named: Range<usize>,
    pub definitions: Arc<Definitions>,
    pub operators: OpSet,
    pub max_complexity: u32,
}

impl Prior {
    /// Reads the options for a table, which gains a column for each named constant and each centred input.
    pub fn new(table: &mut Table, options: &Options, definitions: Arc<Definitions>) -> Result<Self> {
        let (given, operators) = (table.columns.len(), options.operator_set()?);
        // An origin is a number with a unit, and a part that rules would have to count.
        let may_centre = options.units.is_none() && options.structure == Structure::default();
        let far = if may_centre && operators.has(Op::Sub) && operators.has(Op::Add) {
            table.far_columns()
        } else {
            Vec::new()
        };
        add_constants(table, options)?;
        let names = table.names.clone();
        table.add_centred(&far);
        table.definitions = Some(definitions.clone());
        let mut template = match &options.template {
            Some(text) => Template::read(text, &names, given, &definitions)?,
            None if options.bounds.is_empty() && options.start.is_empty() => Template::free(names.len()),
            None => return Err(Error::Option("bounds and start are for the constants of a template".into())),
        };
        template.bound(&options.bounds, &options.orders)?;
        template.start_at(&options.start)?;
        let guesses = options.guesses.iter().map(|text| read_guess(text, &names, &template, &definitions));
        let guesses = guesses.map(|guess| Ok(table.recentred(&guess?))).collect::<Result<_>>()?;
        let mut rules = Rules::new(&options.structure, &names, &definitions)?;
        rules.required.retain(|set| !template.skeleton.contains(&Node::input(set[0])));
        let is_readable = |column| template.holes.iter().any(|hole| hole.arguments.contains(column));
        if let Some(&column) = rules.required.iter().flatten().find(|&column| !is_readable(column)) {
            return Err(Error::Option(format!(
                "'{}' is required, but is not in the template",
                names[column]
            )));
        }
        template.add_centred(&far);
        Ok(Self {
            basis: options.units.as_ref().map(|units| Basis::new(units, &names)).transpose()?,
            numbers: options.structure.numbers,
            named: given..names.len(),
            max_complexity: options.max_complexity,
            template,
            guesses,
            rules,
            definitions,
            operators,
        })
    }

    /// What is left of it on a working table of so many columns: the operators, and these rules and guesses.
    pub fn for_working_table(&self, width: usize, rules: Rules, guesses: Vec<Vec<Node>>) -> Self {
        let (template, numbers, named) = (Template::free(width), Numbers::Real, width..width);
        Self {
            template,
            guesses,
            rules,
            numbers,
            basis: None,
            named,
            definitions: self.definitions.clone(),
            ..*self
        }
    }

    /// Whether the search can work on the user's own table and formulas.
    pub fn leaves_search_free(&self) -> bool {
        !self.template.has_form()
            && self.template.holes[0].arguments.len() == self.template.width
            && self.basis.is_none()
            && self.numbers == Numbers::Real
            && self.named.is_empty()
    }

    /// The sum of the costs of the nodes, as the user will see them.
    pub fn complexity(&self, nodes: &[Node]) -> u32 {
        let centred =
            nodes.iter().filter(|node| node.op == Op::Input && node.input as usize >= self.named.end);
        self.rules.complexity(nodes) + CENTRING_COST * centred.count() as u32
    }

    /// A formula with each hole's filling rewritten, unless only the old one keeps to the rules.
    pub fn rewritten(&self, nodes: &[Node], rewrite: impl Fn(&[Node]) -> Vec<Node>) -> Vec<Node> {
        let is_broken = |nodes: &[Node]| !self.has_allowed_parts(nodes) || !self.may_be_sound(nodes);
        (0..self.template.holes.len()).fold(nodes.to_vec(), |old, hole| {
            let new = self.template.refilled(&old, hole, &rewrite(self.template.fillings(&old)[hole]));
            if is_broken(&new) && !is_broken(&old) { old } else { new }
        })
    }

    /// Whether a finished formula keeps to all that is known.
    pub fn admits(&self, nodes: &[Node]) -> bool {
        (self.complexity(nodes) <= self.max_complexity || self.template.holes.is_empty())
            && self.has_allowed_parts(nodes)
            && self.rules.missing(nodes).next().is_none()
            && (self.basis.is_none() || self.constant_units(nodes).is_ok())
    }

    fn has_allowed_parts(&self, nodes: &[Node]) -> bool {
        let is_allowed =
            |part: &[Node]| self.rules.allows(part) && part.iter().all(|node| self.operators.has(node.op));
        self.template.fillings(nodes).into_iter().all(is_allowed)
    }

    /// Whether its units are sound, or can be made so by constants that carry units.
    pub fn may_be_sound(&self, nodes: &[Node]) -> bool {
        self.basis.as_ref().is_none_or(|basis| basis.frees_constants || self.constant_units(nodes).is_ok())
    }

    /// The unit of each unknown that has one, or the root of a part whose unit is wrong.
    pub fn constant_units(&self, nodes: &[Node]) -> std::result::Result<Vec<Option<String>>, usize> {
        let unknowns = Unknowns::of(nodes);
        let Some(basis) = &self.basis else { return Ok(vec![None; unknowns.count()]) };
        let unknown = |position: usize| {
            let node = &nodes[position];
            let is_free = basis.frees_constants
                || named_constant(node).is_some_and(|index| index < self.template.constants.len());
            (node.op == Op::Parameter && is_free)
                .then(|| unknowns.slots[tree::parameter_count(&nodes[..position])])
        };
        Ok(basis.solve(nodes, unknowns.count(), unknown)?.iter().map(|unit| basis.text(unit)).collect())
    }

    /// Puts a constant wherever one is needed to carry a unit, if constants may have units.
    pub fn add_unit_carriers(&self, nodes: &mut Vec<Node>) {
        for _ in
            0..if self.basis.as_ref().is_some_and(|basis| basis.frees_constants) { MOST_CARRIERS } else { 0 }
        {
            let Err(culprit) = self.constant_units(nodes) else { return };
            let fillings = self.template.fillings(nodes);
            let whole = fillings.first().map(|filling| (0, filling.len() - 1));
            let Some((hole, root)) = self.template.locate(nodes, culprit).or(whole) else { return };
            let mut filling = fillings[hole].to_vec();
            let part = tree::subtree(&filling, root);
            if filling[part.start].op == Op::Constant && (part.len() == 1 || filling[root].op == Op::Mul) {
                filling[part.start].op = Op::Parameter;
            } else {
                filling.insert(part.end, Op::Mul.into());
                filling.insert(part.start, Node::parameter(1.0));
            }
            *nodes = self.template.refilled(nodes, hole, &filling);
        }
    }
}

/// Adds a column for each named constant.
pub fn add_constants(table: &mut Table, options: &Options) -> Result<()> {
    if options.constants.len() > MAX_NAMED_CONSTANTS {
        return Err(Error::Option(format!("there may be at most {MAX_NAMED_CONSTANTS} named constants")));
    }
    for (name, &value) in &options.constants {
        let is_name = Formula::parse_free(name).is_ok_and(|(_, names)| names == [name.clone()]);
        if !is_name || table.names.contains(name) || reserved_names().contains(&name.as_str()) {
            return Err(Error::Option(format!("constants: '{name}' is taken, or is not a plain name")));
        }
        table.push(name.clone(), vec![value; table.rows()], Interval::point(value));
    }
    Ok(())
}

/// A guess is a whole formula or, with a template, one for its function.
fn read_guess(
    text: &str,
    names: &[String],
    template: &Template,
    definitions: &Definitions,
) -> Result<Vec<Node>> {
    let refuse = |cause: String| Error::Option(format!("guess \"{text:.80}\": {cause}"));
    let [hole] = &template.holes[..] else {
        return Err(refuse(
            "with a template, a guess is for its function, so it must have exactly one".into(),
        ));
    };
    let nodes = definitions.parse(text, &mut names.to_vec(), Unknown::Refused);
    let mut nodes = nodes.map_err(|cause| refuse(cause.to_string()))?;
    // A decimal such as 2.25 is an estimate, although it happens to be a simple fraction.
    for node in nodes.iter_mut().filter(|node| node.op == Op::Constant && (2.0 * node.value).fract() != 0.0) {
        node.op = if Simple::exactly(node.value).is_some_and(|simple| simple.pi_power == 0) {
            Op::Parameter
        } else {
            node.op
        };
    }
    let used = tree::renumber_inputs(&nodes).1;
    match used.into_iter().find(|column| !hole.arguments.contains(column)) {
        Some(column) => Err(refuse(format!("'{}' is not an argument of {}", names[column], hole.name))),
        None => Ok(nodes),
    }
}
