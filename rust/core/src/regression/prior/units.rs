//! Dimensional analysis of trees: whether one is sound, and which units its constants must have.

use std::collections::BTreeMap;

use nalgebra::DVector;
use serde::{Deserialize, Serialize};

use crate::error::suggest;
use crate::formula::numbers::clean;
use crate::formula::{Evaluator, Node, Op, UnitRule, tree};
use crate::{Error, Result};

/// The most base dimensions. The SI has seven.
pub const DIMENSIONS: usize = 8;
/// Exponents closer than this are equal.
const TOLERANCE: f64 = 1e-6;

/// The exponent of each base dimension.
pub type Dimension = nalgebra::SVector<f64, DIMENSIONS>;

/// A unit, as a library such as pint has read it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Unit {
    /// The exponent of each base dimension: `km/h` has one of length and minus one of time.
    pub dimensions: BTreeMap<String, f64>,
    /// The exponent of each symbol that it is written with: one of `km` and minus one of `h`.
    pub symbols: BTreeMap<String, f64>,
}

/// The units of a table. A column without one is dimensionless.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Units {
    /// Those of columns and named constants.
    pub inputs: BTreeMap<String, Unit>,
    /// That of the target.
    pub target: Unit,
    /// Whether fitted numbers may have units.
    #[serde(default)]
    pub dimensional_constants: bool,
}

/// Units as vectors: the exponents of the base dimensions, then those of the symbols.
#[derive(Debug, Clone)]
pub struct Basis {
    symbols: Vec<String>,
    columns: Vec<DVector<f64>>,
    target: DVector<f64>,
    /// Whether fitted numbers may have units.
    pub frees_constants: bool,
}

fn is_zero<'a>(exponents: impl IntoIterator<Item = &'a f64>) -> bool {
    exponents.into_iter().all(|exponent| exponent.abs() < TOLERANCE)
}

fn rule(op: Op) -> UnitRule {
    op.operator().map_or(UnitRule::Dimensionless, |operator| operator.units)
}

/// The dimension of a tree whose numbers have none, if it is sound. This is the search's quick check.
pub fn dimension_of(nodes: &[Node], columns: &[Dimension]) -> Option<Dimension> {
    let (root, first, second) = tree::split(nodes);
    if first.is_empty() {
        return Some(if root.op == Op::Input { columns[root.input as usize] } else { Dimension::zeros() });
    }
    let a = dimension_of(first, columns)?;
    let b = if second.is_empty() { a } else { dimension_of(second, columns)? };
    match (rule(root.op), second) {
        (UnitRule::Same, _) => is_zero(&(a - b)).then_some(a),
        (UnitRule::Product, _) => Some(a + b),
        (UnitRule::Quotient, _) => Some(a - b),
        (UnitRule::Raised(power), _) => Some(a * power),
        (UnitRule::Power, [power]) if power.op == Op::Constant => Some(a * power.value),
        (UnitRule::Sign, _) => Some(Dimension::zeros()),
        _ => (is_zero(&a) && is_zero(&b)).then_some(a),
    }
}

impl Basis {
    /// Lays out the units of the columns `names`.
    pub fn new(units: &Units, names: &[String]) -> Result<Self> {
        if let Some(name) = units.inputs.keys().find(|name| !names.contains(name)) {
            let hint = suggest(name, names.iter().map(String::as_str));
            return Err(Error::Option(format!("units: '{name}' is not a column: {hint}")));
        }
        let keys = |part: fn(&Unit) -> &BTreeMap<String, f64>| {
            let all =
                units.inputs.values().chain([&units.target]).flat_map(|unit| part(unit).keys().cloned());
            Vec::from_iter(all.collect::<std::collections::BTreeSet<_>>())
        };
        let (dimensions, symbols) = (keys(|unit| &unit.dimensions), keys(|unit| &unit.symbols));
        if dimensions.len() > DIMENSIONS {
            return Err(Error::Option(format!("units: there may be at most {DIMENSIONS} base dimensions")));
        }
        let vector = |unit: Option<&Unit>| {
            let exponent = |index: usize| match index.checked_sub(DIMENSIONS) {
                None => unit?.dimensions.get(dimensions.get(index)?),
                Some(symbol) => unit?.symbols.get(&symbols[symbol]),
            };
            DVector::from_fn(DIMENSIONS + symbols.len(), |index, _| exponent(index).copied().unwrap_or(0.0))
        };
        let columns = names.iter().map(|name| vector(units.inputs.get(name))).collect();
        let target = vector(Some(&units.target));
        Ok(Self { symbols, columns, target, frees_constants: units.dimensional_constants })
    }

    /// Each column's dimension.
    pub fn dimensions(&self) -> Vec<Dimension> {
        self.columns.iter().map(dimension).collect()
    }

    /// The unit of a column, unless it has no dimension.
    pub fn column_text(&self, column: usize) -> Option<String> {
        self.text(&self.columns[column])
    }

    /// A unit in the user's own symbols, unless it has no dimension.
    pub fn text(&self, unit: &DVector<f64>) -> Option<String> {
        let side = |sign: f64| -> Vec<String> {
            let powers = self.symbols.iter().zip(unit.iter().skip(DIMENSIONS));
            let powers = powers.map(|(symbol, power)| (symbol, (sign * power * 1e9).round() / 1e9));
            let write = |(symbol, power): (&String, f64)| {
                if power == 1.0 { symbol.clone() } else { format!("{symbol}**{power}") }
            };
            powers.filter(|(_, power)| *power > TOLERANCE).map(write).collect()
        };
        let above = Some(side(1.0).join("*")).filter(|text| !text.is_empty()).unwrap_or("1".into());
        (!is_zero(&dimension(unit))).then(|| [vec![above], side(-1.0)].concat().join("/"))
    }

    /// The unit of each of `count` unknowns, where `unknown(position)` says which one a leaf is. Where there is
    /// a choice, the later ones are dimensionless. The error is the root of a part whose unit cannot be right.
    pub fn solve(
        &self,
        nodes: &[Node],
        count: usize,
        unknown: impl Fn(usize) -> Option<usize>,
    ) -> std::result::Result<Vec<DVector<f64>>, usize> {
        // A unit is a vector with the exponents of the unknowns first, then a known part.
        let known = |unit: &DVector<f64>| unit.clone().insert_rows(0, count, 0.0);
        let none = known(&self.target) * 0.0;
        let (mut equations, mut stack) = (Equations { count, rows: Vec::new() }, Vec::<DVector<f64>>::new());
        for (position, node) in nodes.iter().enumerate() {
            let arguments = stack.split_off(stack.len() - node.op.arity());
            let (Some(a), Some(b)) = (arguments.first(), arguments.last()) else {
                let mut unit = none.clone();
                match unknown(position) {
                    Some(index) => unit[index] = 1.0,
                    None if node.op == Op::Input => unit = known(&self.columns[node.input as usize]),
                    None => {}
                }
                stack.push(unit);
                continue;
            };
            let last = tree::subtree(nodes, position - 1);
            let first_root = if arguments.len() == 2 { last.start - 1 } else { position - 1 };
            let is_known =
                |node: &Node| node.op != Op::Input && (self.frees_constants || node.op != Op::Parameter);
            stack.push(match rule(node.op) {
                UnitRule::Same => equations.require(a - b, position - 1).map(|()| a.clone())?,
                UnitRule::Product => a + b,
                UnitRule::Quotient => a - b,
                UnitRule::Raised(power) => a * power,
                UnitRule::Power if nodes[last.clone()].iter().all(is_known) => {
                    equations.require(b.clone(), position - 1)?;
                    a * Evaluator::value_at(&nodes[last], |_| 0.0)
                }
                UnitRule::Sign => none.clone(),
                UnitRule::Power | UnitRule::Dimensionless => {
                    equations.require(a.clone(), first_root)?;
                    equations.require(b.clone(), position - 1).map(|()| none.clone())?
                }
            });
        }
        equations.require(&stack[0] - known(&self.target), nodes.len() - 1)?;
        let mut units = vec![&self.target * 0.0; count];
        for (pivot, row) in equations.rows {
            units[pivot] = -row.remove_rows(0, count).map(clean);
        }
        Ok(units)
    }
}

/// The dimension in a unit's vector.
pub fn dimension(unit: &DVector<f64>) -> Dimension {
    unit.fixed_rows::<DIMENSIONS>(0).into()
}

/// Units that must be dimensionless, in reduced row echelon form.
struct Equations {
    count: usize,
    rows: Vec<(usize, DVector<f64>)>,
}

impl Equations {
    /// Symbols may differ where dimensions agree, as `km/m` does: a number takes up the ratio.
    fn require(&mut self, mut unit: DVector<f64>, culprit: usize) -> std::result::Result<(), usize> {
        for (pivot, row) in &self.rows {
            unit -= row * unit[*pivot];
        }
        let Some(pivot) = (0..self.count).find(|&index| unit[index].abs() > TOLERANCE) else {
            return if is_zero(unit.iter().skip(self.count).take(DIMENSIONS)) {
                Ok(())
            } else {
                Err(culprit)
            };
        };
        unit /= unit[pivot];
        self.rows.iter_mut().for_each(|(_, row)| *row -= &unit * row[pivot]);
        self.rows.push((pivot, unit));
        Ok(())
    }
}
