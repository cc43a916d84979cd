//! A formula's constants: their names, values, units and uncertainty.

use super::descent::Descent;
use super::loss::{Loss, Noise, SQUARED, Shape};
use super::spread::Spread;
use crate::formula::{Formula, Node, Op, tree};
use crate::regression::constants::{Fitter, Unknowns, named_constant};
use crate::regression::rows::Data;
use crate::regression::scatter::{Findings, Residuals};
use crate::regression::{Account, Constant, Member};

/// The usual standard errors, which other programs give too, stand unless uneven noise makes one this much larger.
const TOLERATED: f64 = 1.5;
/// An error on all rows that is this many times that on the searched ones points to outliers among the others.
const HIDDEN_ERROR: f64 = 1.2;
/// With fewer degrees of freedom, errors cannot show their shape.
const FEWEST_FOR_FINDINGS: usize = 10;

/// What an account is drawn up from, besides the formula.
pub struct Books<'a> {
    pub data: &'a Data,
    pub loss: &'a Loss,
    pub known_errors: bool,
    /// Whether the constants are the whole result, so that their curvature is taken on every row.
    pub is_curve_fit: bool,
    /// How many of the columns are not named constants.
    pub given: usize,
    /// The names of the template's constants.
    pub names: &'a [String],
    /// The user's row behind each row of `data`, if some were held out.
    pub kept_rows: Option<&'a [u32]>,
}

impl Books<'_> {
    /// The spread of a tree's numbers, the variance of its noise, and what its errors show.
    fn uncertainty(
        &self,
        nodes: &[Node],
        member: &Member,
        is_pick: bool,
        free: usize,
        descent: &mut Descent,
    ) -> (Spread, [f64; 3], Findings) {
        let (data, loss, rows) = (self.data, self.loss, self.data.table.rows() as f64);
        // Few rows give the curvature well enough, so only the pick gets all that the search saw.
        let sample = if is_pick { data.searched() } else { data.quick() };
        let mut spread =
            Spread::of(nodes, loss, data, if self.is_curve_fit { data } else { sample }, descent);
        let (weighted, mut noise) = ((free + Unknowns::of(nodes).count()) as f64, [0.0; 3]);
        if matches!(loss.noise, Noise::Estimated(_)) {
            let estimate = if free > 0 { member.loss * rows / free as f64 } else { f64::NAN };
            spread.dispersion = if self.known_errors { 1.0 / data.mean_weight } else { estimate };
            // Rows without weight lower the mean weight, but are no part of the noise.
            spread.noise = spread.dispersion * weighted / rows;
        }
        noise[if let Noise::Estimated(power) | Noise::Known(power) = loss.noise { power } else { 0 }] =
            spread.noise;
        let is_rounding = member.rmse <= 100.0 * data.precision.relative * data.size;
        if !(loss.is_squared() || loss.is_robust()) || is_rounding || free < FEWEST_FOR_FINDINGS {
            return (spread, noise, Findings { noise_growth: 1.0, ..Findings::default() });
        }
        let (mut fitter, mut settled) = (Fitter::default(), nodes.to_vec());
        let mut residuals = Residuals::of(nodes, data.quick(), data.size, &mut fitter);
        let mut scatter = residuals.scatter();
        if is_pick
            && loss.is_squared()
            && (scatter.growing > 0.0 || residuals.findings(scatter).outlier_share > 0.0)
        {
            // A few rows drag a least-squares fit, so that the others' errors seem larger than they are.
            (residuals, scatter) = Residuals::settle(&mut settled, data.quick(), data.size, &mut fitter);
        }
        if sample.count() > data.quick().count() {
            residuals = Residuals::of(&settled, sample, data.size, &mut fitter);
        }
        let seen_error = data.root_mean_square(residuals.mean_square());
        let mut findings;
        if is_pick && data.is_sampled() && member.rmse > HIDDEN_ERROR * seen_error {
            findings = Residuals::of(&settled, data, data.size, &mut fitter).findings(scatter);
        } else {
            findings = residuals.findings(scatter);
            let samples =
                if is_pick || findings.outliers.is_empty() { Vec::new() } else { data.quick_samples() };
            for row in &mut findings.outliers {
                *row = data.searched_rows[samples.get(*row as usize).map_or(*row, |&sample| sample) as usize];
            }
        }
        if let Some(kept) = self.kept_rows {
            findings.outliers.iter_mut().for_each(|row| *row = kept[*row as usize]);
        }
        if scatter.growing > 0.0 && !self.known_errors {
            let unbiased = weighted / free as f64 * weighted / rows;
            noise = [scatter.even * data.size.powi(2), 0.0, scatter.growing].map(|part| part * unbiased);
            let deviations: Vec<f64> =
                residuals.standardised(scatter).map(|(deviation, _)| deviation * data.size).collect();
            let threshold = if loss.is_robust() { descent.width } else { f64::INFINITY };
            let fairer = spread.allowing_for(&deviations, threshold, nodes, data, sample);
            let is_far_off = fairer
                .errors(1)
                .iter()
                .zip(spread.errors(1))
                .any(|(fairer, usual)| *fairer > TOLERATED * usual);
            spread = if is_far_off { fairer } else { spread };
        }
        (spread, noise, findings)
    }

    /// Turns the noise of a row of mean weight into that of the table's usual rows at each prediction.
    /// The heaviest rows set the mean weight, so it says little of the others.
    fn of_usual_rows(&self, noise: [f64; 3], nodes: &[Node]) -> [f64; 3] {
        let data = self.data;
        let bars = Residuals::implied_by_weights(nodes, data.quick(), data.size, &mut Fitter::default());
        if let [even, 0.0, 0.0] = noise {
            let scatter = bars.scatter();
            return [even * scatter.even, 0.0, even * scatter.growing / data.size.powi(2)];
        }
        let level = bars.scatter_like(1.0, 0.0).even;
        noise.map(|part| part * level)
    }

    /// The account of a tree whose errors on all rows are `member`'s.
    pub fn account(&self, nodes: &[Node], member: &Member, is_pick: bool, descent: &mut Descent) -> Account {
        let (table, unknowns) = (&self.data.table, Unknowns::of(nodes));
        let weighted = table
            .weights
            .as_ref()
            .map_or(table.rows(), |all| all.iter().filter(|&&weight| weight > 0.0).count());
        let (rows, free) = (table.rows() as f64, weighted.saturating_sub(unknowns.count()));
        let (spread, mut noise, findings) = self.uncertainty(nodes, member, is_pick, free, descent);
        if table.weights.is_some() {
            noise = self.of_usual_rows(noise.map(|part| part * rows / weighted as f64), nodes);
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
            noise,
            is_noise_known: self.known_errors || matches!(self.loss.noise, Noise::Known(_)),
            findings,
            degrees_of_freedom: free,
            chi2: self.known_errors.then(|| member.rmse.powi(2) * rows * self.data.mean_weight),
            validation_loss: None,
            huber_threshold: (self.loss.shape == Shape::Thresholded).then_some(descent.width),
        }
    }
}

/// The accounts of a front that was fitted by plain least squares.
pub fn plain_accounts(front: &[Member], pick: usize, data: &Data, known_errors: bool) -> Vec<Account> {
    let books = Books {
        data,
        loss: &SQUARED,
        known_errors,
        given: usize::MAX,
        names: &[],
        kept_rows: None,
        is_curve_fit: false,
    };
    let mut descent = Descent::new(&SQUARED, data, known_errors, &[]);
    let account = |(index, member): (usize, &Member)| {
        books.account(member.formula.nodes(), member, index == pick, &mut descent)
    };
    front.iter().enumerate().map(account).collect()
}
