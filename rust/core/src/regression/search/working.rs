//! Working tables, on which the least-squares search looks for what fills one hole.
//!
//! What is known turns the user's table into a working one: dimensionless groups as columns, the values that a
//! template's hole must take as the target, and a loss's reweighting as the weights.

use super::Projection;
use crate::formula::{Columns, Evaluator, Node, Op, tree};
use crate::regression::data::statistics::quantile;
use crate::regression::data::{Data, Rows, Table};
use crate::regression::noise::{GROSS, RowLoss, Smoothness};
use crate::regression::optimize::Optimizer;
use crate::regression::prior::{Numbers, Rules, Template};
use crate::regression::select::Entry;
use crate::regression::task::Task;
use crate::simd::Buffer;

/// Under the user's own robust loss, rows are left out whose error is [`GROSS`] times what this share of the rows stays under.
/// The share changes from round to round, so that rows which only the present formula misses come back.
const USUAL_SHARES: [f64; 3] = [0.8, 0.9, 0.6];
/// A row that is predicted with confidence has almost no curvature, and would ask for a step without end.
const LONGEST_STEP_IN_ODDS: f64 = 2.0;
const NEWTON_STEPS: usize = 12;

impl Task {
    /// Whether a working table depends on the best formula so far.
    pub fn follows_anchor(&self) -> bool {
        let likelihood = &self.likelihood;
        let is_fixed =
            likelihood.loss.smoothness == Smoothness::Quadratic && likelihood.candidates.family.is_some();
        !is_fixed || self.prior.template.has_form()
    }

    /// The task on which squared errors stand in for the user's loss near the formula `anchor`.
    pub fn working_task(
        &self,
        projection: Option<&Projection>,
        anchor: &Entry,
        round: u64,
        optimizer: &mut Optimizer,
    ) -> Self {
        let rows = self.data.searched();
        let (mut target, mut weights) = self.linearised_loss(anchor, round, optimizer);
        let mut columns: Vec<Vec<f64>> = Vec::new();
        if let Some(projection) = projection {
            if self.prior.template.has_form() {
                let (nodes, inverts) =
                    (anchor.formula.nodes(), round.is_multiple_of(2) && !self.likelihood.loss.is_odds);
                self.see_through_form(projection.hole, nodes, inverts, &mut target, &mut weights, optimizer);
            }
            if let Some(scale) = &projection.scale {
                let scales = optimizer.values(scale, &rows.inputs);
                for (scale, (y, weight)) in scales.iter().zip(target.iter_mut().zip(&mut weights)) {
                    (*y, *weight) = (*y / scale, *weight * scale * scale);
                }
            }
            columns.extend(
                projection.columns.iter().map(|nodes| optimizer.values(nodes, &rows.inputs).to_vec()),
            );
        }
        columns.extend(columns.is_empty().then(|| vec![1.0; rows.count()]));
        let (width, weights) = (columns.len(), without_unusable_rows(&mut target, weights));
        let mut table = Table::new(columns, target, weights, vec![String::new(); width])
            .expect("every value was made finite");
        table.definitions = self.data.table.definitions.clone();
        let mut data = Data::new(table, Vec::new(), 0);
        // Dividing the target hides how few digits it was written with.
        data.precision.relative = data.precision.relative.max(self.data.precision.relative);
        let rules = projection.map(|projection| self.working_rules(projection)).unwrap_or_default();
        let guesses = self.prior.guesses.iter().filter_map(|guess| projection?.lower(guess));
        let guesses = guesses.filter(|guess| rules.allows_term(guess)).collect();
        let likelihood = self.likelihood.for_working_table(&data);
        Self::of(data, self.prior.for_working_table(width, rules, guesses), likelihood)
    }

    /// The rules for trees over a projection's columns.
    pub fn working_rules(&self, projection: &Projection) -> Rules {
        let (prior, columns) = (&self.prior, &projection.columns);
        let mut rules = prior.rules.clone();
        let first_hole =
            |column: usize| prior.template.holes.iter().position(|hole| hole.arguments.contains(&column));
        let in_scale =
            |column: usize| projection.scale.iter().any(|scale| scale.contains(&Node::input(column)));
        rules.required.retain(|set| first_hole(set[0]) == Some(projection.hole) && !in_scale(set[0]));
        for set in &mut rules.required {
            let wanted = Node::input(set[0]);
            *set = (0..columns.len()).filter(|&column| columns[column].contains(&wanted)).collect();
        }
        rules.bans_parameters = prior.numbers == Numbers::None && prior.named.is_empty();
        rules.dimensions.clone_from(&projection.dimensions);
        rules
    }

    /// One step of iteratively reweighted least squares: each row's target and weight.
    fn linearised_loss(&self, anchor: &Entry, round: u64, optimizer: &mut Optimizer) -> (Vec<f64>, Vec<f64>) {
        let (rows, loss) = (self.data.searched(), &self.likelihood.loss);
        let predictions = optimizer.values(anchor.formula.nodes(), &rows.inputs);
        if self.likelihood.is_gaussian() {
            let all = rows.targets().iter().zip(predictions).zip(rows.scales.iter());
            let root = |y: f64, p: f64| anchor.noise.least_squares_factor(y, p, rows.size) * rows.size;
            return all.map(|((&y, &p), scale)| (y, (scale * root(y, p)).powi(2))).unzip();
        }
        let (errors, mut losses) = (loss.error_sizes(rows, predictions), Vec::new());
        let usual =
            quantile(&errors, USUAL_SHARES[round as usize % USUAL_SHARES.len()]).max(1e-13 * rows.size);
        loss.on_rows(rows, predictions, usual, &mut losses);
        let row = |(row, &RowLoss { gradient, hessian, .. }): (usize, &RowLoss)| {
            if loss.is_odds {
                let weight = hessian.max(gradient.abs() / LONGEST_STEP_IN_ODDS);
                (predictions[row] - gradient / weight, weight)
            } else if self.likelihood.is_robust && errors[row] > GROSS * usual {
                (f64::NAN, 0.0)
            } else {
                (rows.target[row], hessian)
            }
        };
        losses.iter().enumerate().map(row).unzip()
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
        optimizer: &mut Optimizer,
    ) {
        let rows = self.data.searched();
        let mut form = Form::new(&self.prior.template, hole, anchor, rows);
        let mut inner = optimizer.values(self.prior.template.fillings(anchor)[hole], &rows.inputs).to_vec();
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
            optimizer.evaluations += rows.count() as u64;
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
    fn new(template: &Template, hole: usize, anchor: &[Node], rows: &Rows) -> Self {
        let fixed: Vec<Node> = anchor
            .iter()
            .map(|node| if node.is_number() { Node::constant(node.value) } else { *node })
            .collect();
        // The slope in an added zero is the slope in the hole.
        let probe = [Node::input(template.width), Node::parameter(0.0), Op::Add.into()];
        let (nodes, used) = tree::renumber_inputs(&template.refilled(&fixed, hole, &probe));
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
