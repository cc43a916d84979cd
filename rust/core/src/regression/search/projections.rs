//! Ways to write a template's hole for the search: over its own arguments, or over their dimensionless groups.

use crate::formula::{Node, Op, tree};
use crate::regression::prior::Hole;
use crate::regression::prior::groups::{self, Product};
use crate::regression::prior::units::{self, Basis, Dimension};
use crate::regression::task::Task;
use crate::{Error, Result};

/// How many scales a hole is divided by in turn. A law is short in the groups only with the right one.
const MOST_SCALES: usize = 6;
/// How many groups beyond an independent set are offered as columns.
const SPARE_GROUPS: usize = 10;

/// A way to write one hole: as a scale times a formula over derived columns.
#[derive(Debug, Clone, PartialEq)]
pub struct Projection {
    pub hole: usize,
    /// Each working column, as a tree over the user's.
    pub columns: Vec<Vec<Node>>,
    pub scale: Option<Vec<Node>>,
    /// The working columns' dimensions, unless they have none.
    pub dimensions: Option<Vec<Dimension>>,
}

impl Projection {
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

impl Task {
    /// Every projection, in the order in which they take turns. The first ones are one for each hole.
    pub fn projections(&self) -> Result<Vec<Projection>> {
        let holes = self.prior.template.holes.iter().enumerate();
        let plain = holes.map(|(index, hole)| Projection {
            hole: index,
            columns: hole.arguments.iter().map(|&column| vec![Node::input(column)]).collect(),
            scale: None,
            dimensions: None,
        });
        let Some(basis) = &self.prior.basis else { return Ok(plain.collect()) };
        let products = self.hole_products(basis)?;
        if basis.frees_constants {
            return Ok(plain.collect());
        }
        let each: Vec<Vec<Projection>> = plain
            .zip(products)
            .map(|(projection, products)| self.unit_projections(projection, products, &basis.dimensions()))
            .collect();
        let turns = each.iter().map(Vec::len).max().unwrap_or(0);
        Ok((0..turns)
            .flat_map(|turn| {
                each.iter().map(move |projections| projections[turn % projections.len()].clone())
            })
            .collect())
    }

    /// The scales and groups of each hole, for the first choice of the holes' units that their arguments can make.
    fn hole_products(&self, basis: &Basis) -> Result<Vec<[Vec<Product>; 2]>> {
        let (template, dimensions) = (&self.prior.template, basis.dimensions());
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
            let of_hole = |(hole, unit): (&Hole, _)| match basis.frees_constants {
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

    /// Projections over the dimensionless groups, between which comes one over the columns themselves: a law such as
    /// a distance is far shorter there.
    fn unit_projections(
        &self,
        mut raw: Projection,
        [scales, groups]: [Vec<Product>; 2],
        dimensions: &[Dimension],
    ) -> Vec<Projection> {
        let (mut optimizer, rows) = (self.optimizer(), self.data.searched());
        let mut flaws = |nodes: &[Node], is_flaw: fn(f64) -> bool| {
            optimizer.values(nodes, &rows.inputs).iter().filter(|&&value| is_flaw(value)).count()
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
        let grouped = |scale: Vec<Node>| Projection {
            hole: raw.hole,
            columns: columns.clone(),
            scale: tree::has_input(&scale).then_some(scale),
            dimensions: None,
        };
        let projections = scales.into_iter().take(MOST_SCALES).map(grouped);
        projections
            .flat_map(|projection| [Some(projection), has_search.then(|| raw.clone())])
            .flatten()
            .collect()
    }
}
