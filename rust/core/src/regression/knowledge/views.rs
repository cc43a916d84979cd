//! Working tables, on which a least-squares search looks for what fills one hole.

use super::Knowledge;
use super::descent::Descent;
use super::groups::{self, Product};
use super::loss::{Pull, Shape};
use crate::formula::{Columns, Evaluator, Node, Op, tree};
use crate::regression::Table;
use crate::regression::rows::{Data, Rows};
use crate::regression::statistics::quantile;
use crate::regression::structure::{Numbers, Rules};
use crate::regression::units::{self, Basis, Dimension};
use crate::simd::Buffer;
use crate::{Error, Result};

/// How many scales a hole is divided by in turn. A law is short in the groups only with the right one.
const MOST_SCALES: usize = 6;
/// How many groups beyond an independent set are offered as columns.
const SPARE_GROUPS: usize = 10;
/// Under a robust loss, rows are left out whose error is [`GROSS`] times what this share of the rows stays under.
/// The share changes from round to round, so that rows which only the present formula misses come back.
const USUAL_SHARES: [f64; 3] = [0.8, 0.9, 0.6];
pub const GROSS: f64 = 3.0;
/// A row that is predicted with confidence has almost no curvature, and would ask for a step without end.
const LONGEST_STEP_IN_ODDS: f64 = 2.0;
const NEWTON_STEPS: usize = 12;

/// A way to write one hole: as a scale times a formula over derived columns.
#[derive(Debug, Clone, PartialEq)]
pub struct View {
    pub hole: usize,
    /// Each working column, as a tree over the user's.
    pub columns: Vec<Vec<Node>>,
    scale: Option<Vec<Node>>,
    /// The working columns' dimensions, unless they have none.
    dimensions: Option<Vec<Dimension>>,
}

impl View {
    /// A tree over the working columns, as a filling over the user's.
    pub fn lift(&self, nodes: &[Node]) -> Vec<Node> {
        let lifted = tree::substitute(nodes, |input| Some(&self.columns[input]));
        match &self.scale {
            Some(scale) => [&lifted[..], scale, &[Op::Mul.into()]].concat(),
            None => lifted,
        }
    }

    /// A filling as a tree over the working columns, if those include the ones that it reads.
    pub fn lower(&self, nodes: &[Node]) -> Option<Vec<Node>> {
        let lower = |node: &Node| match node.op {
            Op::Input => self.columns.iter().position(|column| column == &[*node]).map(Node::input),
            _ => Some(Node { input: 0, ..*node }),
        };
        self.scale.is_none().then(|| nodes.iter().map(lower).collect())?
    }
}

impl Knowledge {
    /// Every view, in the order in which they take turns. The first ones are one for each hole.
    pub(super) fn views(&self) -> Result<Vec<View>> {
        let holes = self.template.holes.iter().enumerate();
        let plain = holes.map(|(index, hole)| View {
            hole: index,
            columns: hole.arguments.iter().map(|&column| vec![Node::input(column)]).collect(),
            scale: None,
            dimensions: None,
        });
        let Some(basis) = &self.basis else { return Ok(plain.collect()) };
        let products = self.hole_products(basis)?;
        if basis.frees_constants {
            return Ok(plain.collect());
        }
        let each: Vec<Vec<View>> = plain
            .zip(products)
            .map(|(view, products)| self.unit_views(view, products, &basis.dimensions()))
            .collect();
        let turns = each.iter().map(Vec::len).max().unwrap_or(0);
        Ok((0..turns)
            .flat_map(|turn| each.iter().map(move |views| views[turn % views.len()].clone()))
            .collect())
    }

    /// The scales and groups of each hole, for the first choice of the holes' units that their arguments can make.
    fn hole_products(&self, basis: &Basis) -> Result<Vec<[Vec<Product>; 2]>> {
        let (template, dimensions) = (&self.template, basis.dimensions());
        let (holes, constants) = (template.holes.len(), template.constants.len());
        let attempt = |nodes: &[Node], holes_first: bool| {
            let (first_hole, first_constant) = if holes_first { (0, holes) } else { (constants, 0) };
            let unknown = |position: usize| match nodes[position] {
                Node { op: Op::Input, input, .. } => {
                    Some(first_hole + (input as usize).checked_sub(template.width)?)
                }
                Node { op: Op::Parameter, input, .. } => Some(first_constant + input as usize - 1),
                _ => None,
            };
            let units = basis.solve(nodes, holes + constants, unknown).ok()?;
            let of_hole = |(hole, unit): (&super::template::Hole, _)| match basis.frees_constants {
                true => Some(Default::default()),
                false => Some(groups::products(&hole.arguments, &dimensions, &units::dimension(unit)))
                    .filter(|[scales, _]| !scales.is_empty()),
            };
            Some(template.holes.iter().zip(&units[first_hole..]).map(of_hole).collect::<Option<Vec<_>>>())
        };
        let Some(first) = attempt(&template.skeleton, true) else {
            return Err(Error::Option(
                "the template cannot have the target's unit: it adds unlike quantities, or calls a function or a \
                 fitted power on a quantity with a unit"
                    .into(),
            ));
        };
        // In `f(m)*g(v)` only the product's unit is known, so one hole is tried at each power of an argument.
        let pinned = template.holes.iter().enumerate().filter(|_| holes > 1).flat_map(|(index, hole)| {
            let powers = hole
                .arguments
                .iter()
                .flat_map(|&column| [1.0, -1.0, 2.0, -2.0, 0.5].map(|power| (column, power)));
            powers.map(move |power| {
                let own = template.width + index;
                let sum = [&[Node::input(own)], &groups::tree_of(&vec![power], 1.0)[..], &[Op::Add.into()]]
                    .concat();
                tree::substitute(&template.skeleton, |input| (input == own).then_some(&sum))
            })
        });
        let mut others = std::iter::once(template.skeleton.clone()).chain(pinned.take(200));
        first.or_else(|| others.find_map(|nodes| attempt(&nodes, false).flatten())).ok_or_else(|| {
            Error::Option(
                "no product of the inputs has the unit that is needed: add the missing quantity as a column or a \
                 named constant, or let fitted constants have units with dimensional_constants"
                    .into(),
            )
        })
    }

    /// Views over the dimensionless groups, between which comes one over the columns themselves: a law such as
    /// a distance is far shorter there.
    fn unit_views(
        &self,
        mut raw: View,
        [scales, groups]: [Vec<Product>; 2],
        dimensions: &[Dimension],
    ) -> Vec<View> {
        let (mut descent, rows) = (self.descent(&self.data), self.data.searched());
        let mut flaws = |nodes: &[Node], is_flaw: fn(f64) -> bool| {
            descent.values(nodes, rows).iter().filter(|&&value| is_flaw(value)).count()
        };
        let mut columns = Vec::new();
        let mut read = std::collections::BTreeSet::new();
        for group in &groups {
            let brings_news = group.iter().any(|(column, _)| !read.contains(column));
            if brings_news || columns.len() < raw.columns.len() + SPARE_GROUPS {
                let sides = [1.0, -1.0].map(|sign| groups::tree_of(group, sign));
                columns.extend(sides.into_iter().find(|nodes| flaws(nodes, |value| !value.is_finite()) == 0));
                read.extend(group.iter().map(|(column, _)| *column));
            }
        }
        let mut scales: Vec<_> =
            scales.iter().take(8 * MOST_SCALES).map(|scale| groups::tree_of(scale, 1.0)).collect();
        scales.sort_by_cached_key(|nodes| flaws(nodes, |value| !value.is_normal()));
        raw.columns.extend(columns.iter().filter(|nodes| nodes.len() > 1).take(raw.columns.len()).cloned());
        raw.dimensions = raw.columns.iter().map(|nodes| units::dimension_of(nodes, dimensions)).collect();
        let has_search = !columns.is_empty() || !groups.is_empty();
        let grouped = |scale: Vec<Node>| View {
            hole: raw.hole,
            columns: columns.clone(),
            scale: tree::has_input(&scale).then_some(scale),
            dimensions: None,
        };
        let views = scales.into_iter().take(MOST_SCALES).map(grouped);
        views.flat_map(|view| [Some(view), has_search.then(|| raw.clone())]).flatten().collect()
    }

    /// Whether a working table depends on the best formula so far.
    pub(super) fn follows_anchor(&self) -> bool {
        self.loss.shape != Shape::Quadratic || self.template.has_form()
    }

    /// The table on which squared errors stand in for the user's loss near the formula `anchor`.
    pub(super) fn working_data(
        &self,
        view: Option<&View>,
        anchor: &[Node],
        round: u64,
        descent: &mut Descent,
    ) -> Data {
        let rows = self.data.searched();
        let (mut target, mut weights) = self.linearised_loss(anchor, round, descent);
        let mut columns: Vec<Vec<f64>> = Vec::new();
        if let Some(view) = view {
            if self.template.has_form() {
                let inverts = round.is_multiple_of(2) && !self.loss.is_odds;
                self.see_through_form(view.hole, anchor, inverts, &mut target, &mut weights, descent);
            }
            if let Some(scale) = &view.scale {
                for (scale, (y, weight)) in
                    descent.values(scale, rows).iter().zip(target.iter_mut().zip(&mut weights))
                {
                    (*y, *weight) = (*y / scale, *weight * scale * scale);
                }
            }
            columns.extend(view.columns.iter().map(|nodes| descent.values(nodes, rows).to_vec()));
        }
        columns.extend(columns.is_empty().then(|| vec![1.0; rows.count()]));
        let names = vec![String::new(); columns.len()];
        let weights = without_unusable_rows(&mut target, weights);
        let mut table = Table::new(columns, target, weights, names).expect("every value was made finite");
        table.definitions = self.data.table.definitions.clone();
        table.rules = view.map(|view| self.working_rules(view));
        let mut data = Data::new(table, 0);
        // Dividing the target hides how few digits it was written with.
        data.precision.relative = self.data.precision.relative;
        data
    }

    pub(super) fn working_rules(&self, view: &View) -> Rules {
        let mut rules = self.rules.clone();
        let first_hole =
            |column: usize| self.template.holes.iter().position(|hole| hole.arguments.contains(&column));
        let in_scale = |column: usize| view.scale.iter().any(|scale| scale.contains(&Node::input(column)));
        rules.required.retain(|set| first_hole(set[0]) == Some(view.hole) && !in_scale(set[0]));
        for set in &mut rules.required {
            let wanted = Node::input(set[0]);
            *set = (0..view.columns.len()).filter(|&column| view.columns[column].contains(&wanted)).collect();
        }
        rules.bans_parameters = self.numbers == Numbers::None && self.given == self.template.width;
        rules.dimensions.clone_from(&view.dimensions);
        rules.guesses = self
            .guesses
            .iter()
            .filter_map(|guess| view.lower(guess))
            .filter(|guess| rules.allows_term(guess))
            .collect();
        rules
    }

    /// One step of iteratively reweighted least squares: each row's target and weight.
    fn linearised_loss(&self, anchor: &[Node], round: u64, descent: &mut Descent) -> (Vec<f64>, Vec<f64>) {
        let rows = self.data.searched();
        let (predictions, errors) = (descent.values(anchor, rows).to_vec(), descent.errors(anchor, rows));
        let usual =
            quantile(&errors, USUAL_SHARES[round as usize % USUAL_SHARES.len()]).max(1e-13 * self.data.size);
        descent.width = usual;
        let pulls = descent.pulls(&predictions, rows).iter().enumerate();
        let row = |(row, pull): (usize, &Pull)| {
            if self.loss.is_odds {
                let stiffness = pull.stiffness.max(pull.force.abs() / LONGEST_STEP_IN_ODDS);
                (predictions[row] + pull.force / stiffness, stiffness)
            } else if self.forgives && errors[row] > GROSS * usual {
                (f64::NAN, 0.0)
            } else {
                (rows.target[row], pull.stiffness)
            }
        };
        pulls.map(row).unzip()
    }

    /// Turns targets for the whole form into targets for one hole, by its slope at the anchor or, if it
    /// `inverts`, at the value that Newton's method finds on each row.
    fn see_through_form(
        &self,
        hole: usize,
        anchor: &[Node],
        inverts: bool,
        target: &mut [f64],
        weights: &mut [f64],
        descent: &mut Descent,
    ) {
        let rows = self.data.searched();
        let mut form = Form::new(self, hole, anchor, rows);
        let mut inner = descent.values(self.template.fillings(anchor)[hole], rows).to_vec();
        let mut outer = form.at(&inner);
        let mut reach = vec![1.0; inner.len()];
        for _ in 0..if inverts { NEWTON_STEPS } else { 0 } {
            let step = |row: usize| inner[row] + reach[row] * (target[row] - outer[row].0) / outer[row].1;
            let tried: Vec<f64> = (0..inner.len()).map(step).collect();
            for (row, (value, slope)) in form.at(&tried).into_iter().enumerate() {
                if (target[row] - value).abs() < (target[row] - outer[row].0).abs() && slope.is_normal() {
                    (inner[row], outer[row], reach[row]) =
                        (tried[row], (value, slope), f64::min(2.0 * reach[row], 1.0));
                } else {
                    reach[row] /= 4.0;
                }
            }
            descent.evaluations += rows.count() as u64;
        }
        for (row, (value, slope)) in outer.into_iter().enumerate() {
            target[row] = inner[row] + (target[row] - value) / slope;
            weights[row] *= slope * slope;
        }
    }
}

/// A formula as a function of the values in one of its holes.
struct Form {
    nodes: Vec<Node>,
    inputs: Columns<f64>,
    /// The column that holds the hole's values.
    last: usize,
    evaluator: Evaluator<f64>,
}

impl Form {
    fn new(knowledge: &Knowledge, hole: usize, anchor: &[Node], rows: &Rows) -> Self {
        let fixed: Vec<Node> = anchor
            .iter()
            .map(|node| if node.is_number() { Node::constant(node.value) } else { *node })
            .collect();
        // The slope in an added zero is the slope in the hole.
        let probe = [Node::input(knowledge.template.width), Node::parameter(0.0), Op::Add.into()];
        let (nodes, used) = tree::renumber_inputs(&knowledge.template.refilled(&fixed, hole, &probe));
        let (mut inputs, last) = (Columns::zeros(used.len(), rows.count()), used.len() - 1);
        inputs.definitions.clone_from(&rows.inputs.definitions);
        for (slot, &input) in used[..last].iter().enumerate() {
            inputs.column_mut(slot).copy_from_slice(rows.inputs.column(input));
        }
        Self { nodes, inputs, last, evaluator: Evaluator::default() }
    }

    /// The value and the slope on each row.
    fn at(&mut self, inner: &[f64]) -> Vec<(f64, f64)> {
        let stride = self.inputs.stride();
        self.inputs.column_mut(self.last)[..inner.len()].copy_from_slice(inner);
        let (mut values, mut slopes) =
            (Buffer::zeros(stride), Buffer::zeros(stride * tree::parameter_count(&self.nodes)));
        self.evaluator.gradient(&self.nodes, &self.inputs, &mut values, &mut slopes);
        (0..inner.len()).map(|row| (values[row], slopes[row..].iter().step_by(stride).sum())).collect()
    }
}

/// Gives rows that say nothing a usual target and no weight. Returns the weights, unless they are all alike.
fn without_unusable_rows(target: &mut [f64], mut weights: Vec<f64>) -> Option<Vec<f64>> {
    for (y, weight) in target.iter_mut().zip(&mut weights) {
        if !(y.abs() < 1e150 && weight.is_normal() && *weight > 0.0) {
            (*y, *weight) = (f64::NAN, 0.0);
        }
    }
    let (usual, heaviest) = (quantile(target, 0.5), weights.iter().copied().fold(0.0, f64::max));
    target.iter_mut().filter(|y| y.is_nan()).for_each(|y| *y = usual);
    weights
        .iter()
        .any(|&weight| weight != heaviest)
        .then(|| weights.iter().map(|weight| weight / heaviest).collect())
}
