//! A formula's constants: their names, values, units and uncertainty.

use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use super::descent::Descent;
use super::loss::{Loss, Noise, SQUARED, Shape};
use crate::formula::{Formula, Node, Op, tree};
use crate::regression::Member;
use crate::regression::constants::{Landscape, Unknowns, named_constant};
use crate::regression::rows::{Data, Rows, Source};
use crate::regression::statistics::{DEVIATION_IN_MEDIANS, quantile};

/// A number in a formula that has a name.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Constant {
    /// The user's name for it, or `c1`, `c2`, ...
    pub name: String,
    /// Its value.
    pub value: f64,
    /// Its standard error: zero if it was given, infinite if the data do not determine it, NaN if not known.
    pub error: f64,
    /// Its unit, if it has one.
    pub unit: Option<String>,
}

/// What is known of one formula beyond its errors.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Account {
    /// The formula with its constants and the user's operators by name.
    pub form: String,
    /// The same with those operators written out.
    pub expanded: String,
    /// The fitted constants, then the given ones.
    pub constants: Vec<Constant>,
    /// The covariance of the fitted constants, row by row.
    pub covariance: Vec<f64>,
    /// The variance of one row's noise is this times the prediction to the power `noise_power`.
    pub noise: f64,
    /// See `noise`.
    pub noise_power: u32,
    /// Rows with weight, less fitted constants.
    pub degrees_of_freedom: usize,
    /// The sum of squared errors in error bars, if those are known.
    pub chi2: Option<f64>,
    /// The loss on the held-out rows, if there are any.
    pub validation_loss: Option<f64>,
    /// The threshold of Huber's loss, if that is the loss.
    pub huber_threshold: Option<f64>,
}

/// How well some rows determine a tree's unknowns.
pub struct Spread {
    /// The inverse of the curvature that one row adds on average, over the directions that are determined.
    inverse: DMatrix<f64>,
    is_determined: Vec<bool>,
    /// What turns the inverse into a covariance.
    dispersion: f64,
    /// The variance of a row of mean weight, as in [`Account::noise`].
    noise: f64,
}

impl Spread {
    /// Linearises a fitted tree on `source`.
    pub fn of(nodes: &[Node], loss: &Loss, data: &Data, source: &dyn Source, descent: &mut Descent) -> Self {
        let (unknowns, threshold) = (Unknowns::of(nodes), descent.width);
        // The robust losses' variance is that of least squares, times a factor that the errors give.
        let is_likelihood = matches!(loss.noise, Noise::Estimated(_) | Noise::Known(_));
        let measured = if is_likelihood {
            descent.measure(nodes, &unknowns, source)
        } else {
            Descent::new(&SQUARED, data, false, &[]).measure(nodes, &unknowns, source)
        };
        let (dispersion, noise) = match loss.noise {
            Noise::Estimated(_) => (measured.loss, measured.loss),
            Noise::Known(_) => (1.0 / data.mean_weight, 1.0),
            Noise::Robust(dispersion) => {
                let mut errors = descent.errors(nodes, data.searched());
                errors.retain(|error| !error.is_nan());
                (dispersion(&errors, threshold), (DEVIATION_IN_MEDIANS * quantile(&errors, 0.5)).powi(2))
            }
            Noise::Unknown => (f64::NAN, f64::NAN),
        };
        let (inverse, is_determined) = measured.determined_covariance();
        Self { inverse: inverse * measured.rows as f64, is_determined, dispersion, noise }
    }

    /// The unknowns' standard errors, had they been fitted on so many rows.
    pub fn errors(&self, rows: usize) -> Vec<f64> {
        let error = |(index, &is_determined): (usize, &bool)| match is_determined {
            true => (self.inverse[(index, index)] * self.dispersion / rows as f64).sqrt(),
            false => f64::INFINITY,
        };
        self.is_determined.iter().enumerate().map(error).collect()
    }
}

/// What an account is drawn up from, besides the formula.
pub struct Books<'a> {
    pub data: &'a Data,
    pub loss: &'a Loss,
    pub known_errors: bool,
    /// How many of the columns are not named constants.
    pub given: usize,
    /// The names of the template's constants.
    pub names: &'a [String],
}

impl Books<'_> {
    /// The account of a tree whose errors on all rows are `member`'s. Its curvature is taken on `source`.
    pub fn account(
        &self,
        nodes: &[Node],
        member: &Member,
        source: &dyn Source,
        descent: &mut Descent,
    ) -> Account {
        let (table, unknowns) = (&self.data.table, Unknowns::of(nodes));
        let weighted = table
            .weights
            .as_ref()
            .map_or(table.rows(), |all| all.iter().filter(|&&weight| weight > 0.0).count());
        let (rows, free) = (table.rows() as f64, weighted.saturating_sub(unknowns.count()));
        let mut spread = Spread::of(nodes, self.loss, self.data, source, descent);
        if matches!(self.loss.noise, Noise::Estimated(_)) {
            let estimate = if free > 0 { member.loss * rows / free as f64 } else { f64::NAN };
            spread.dispersion = if self.known_errors { 1.0 / self.data.mean_weight } else { estimate };
            // Rows without weight lower the mean weight, but are no part of the noise.
            spread.noise = spread.dispersion * weighted as f64 / rows;
        }
        let mut names = table.names.clone();
        let mut constants = Vec::new();
        for (&position, error) in unknowns.positions.iter().zip(spread.errors(table.rows())) {
            let own = named_constant(&nodes[position]).and_then(|index| self.names.get(index).cloned());
            let is_free = |name: &String| !names.contains(name) && !self.names.contains(name);
            let name =
                own.or_else(|| (1..).map(|number| format!("c{number}")).find(is_free)).unwrap_or_default();
            names.push(name.clone());
            constants.push(Constant { name, value: nodes[position].value, error, unit: None });
        }
        constants.extend(
            tree::renumber_inputs(nodes).1.into_iter().filter(|&column| column >= self.given).map(|column| {
                Constant { name: names[column].clone(), value: table.lowest[column], error: 0.0, unit: None }
            }),
        );
        let mut slots = unknowns.slots.iter();
        let by_name = |node: &Node| match node.op {
            Op::Parameter => Node::input(table.names.len() + slots.next().unwrap_or(&0)),
            _ => *node,
        };
        let mut form: Vec<Node> = nodes.iter().map(by_name).collect();
        let expanded = table.definitions.as_ref().and_then(|definitions| definitions.expand(&form));
        for node in form.iter_mut().filter(|node| node.op.is_defined()) {
            node.input = names.len() as u32;
            names.extend(table.definitions.iter().filter_map(|all| Some(all.of(node.op)?.name.clone())));
        }
        let text = |nodes: &Vec<Node>| {
            Formula::try_from(nodes.clone()).map(|formula| formula.text(&names)).unwrap_or_default()
        };
        Account {
            form: text(&form),
            expanded: text(expanded.as_ref().unwrap_or(&form)),
            constants,
            covariance: (spread.inverse * (spread.dispersion / rows)).as_slice().to_vec(),
            noise: spread.noise,
            noise_power: match self.loss.noise {
                Noise::Estimated(power) | Noise::Known(power) => power,
                _ => 0,
            },
            degrees_of_freedom: free,
            chi2: self.known_errors.then(|| member.rmse.powi(2) * rows * self.data.mean_weight),
            validation_loss: None,
            huber_threshold: (self.loss.shape == Shape::Thresholded).then_some(descent.width),
        }
    }
}

/// The rows on which a member's curvature is taken. Few suffice, so only the pick gets all that the search saw.
pub fn sample(data: &Data, is_pick: bool) -> &Rows {
    if is_pick { data.searched() } else { data.quick() }
}

/// The accounts of a front that was fitted by plain least squares.
pub fn plain_accounts(front: &[Member], pick: usize, data: &Data, known_errors: bool) -> Vec<Account> {
    let books = Books { data, loss: &SQUARED, known_errors, given: usize::MAX, names: &[] };
    let mut descent = Descent::new(&SQUARED, data, known_errors, &[]);
    let account = |(index, member): (usize, &Member)| {
        books.account(member.formula.nodes(), member, sample(data, index == pick), &mut descent)
    };
    front.iter().enumerate().map(account).collect()
}
