//! The fit summary of a formula: its errors, its constants with their units and covariance, and its noise.

mod checks;
mod covariance;
mod intervals;
mod members;
mod relaxed;
mod uncertainty;

pub use self::checks::second_solution;
pub use self::intervals::formula_slopes;
use self::members::Yardstick;
pub use self::members::{far_rows, members_so_far, with_objective};
use self::uncertainty::Linearisation;
use super::data::Data;
use super::noise::Smoothness;
use super::optimize::{Objective, Unknowns, named_constant};
use super::select::{Entry, Polisher};
use super::task::Task;
use super::{Constant, Member, Summary};
use crate::formula::{Formula, Node, Op, tree};

/// Describes the members of one front.
pub struct Reporter<'a> {
    yardstick: Yardstick<'a>,
    weighted_rows: usize,
}

impl<'a> Reporter<'a> {
    /// `data` holds the task's rows that the members were fitted on.
    pub fn new(task: &'a Task, data: &'a Data, pick: &[Node]) -> Self {
        let weighted = data.table.weights().map(|all| all.iter().filter(|&&weight| weight > 0.0).count());
        Self {
            yardstick: Yardstick::new(task, data, data, pick),
            weighted_rows: weighted.unwrap_or(data.table.rows()),
        }
    }

    /// The threshold of Huber's loss, if that is the loss.
    pub fn huber_threshold(&self) -> Option<f64> {
        (self.yardstick.task.likelihood.loss.smoothness == Smoothness::Thresholded)
            .then_some(self.yardstick.width)
    }

    /// An entry whose final form is `nodes`, as the user gets it. `None` if it is not finite on every row.
    pub fn described(&self, nodes: &[Node], entry: &Entry, is_pick: bool) -> Option<(Member, Summary)> {
        let (yardstick @ Yardstick { task, data, width, .. }, weighted_rows) =
            (&self.yardstick, self.weighted_rows);
        let ((member, loss), mut optimizer) = (yardstick.member(nodes, &entry.noise)?, task.optimizer());
        (optimizer.width, optimizer.is_careful) = (*width, !task.prior.template.constants.is_empty());
        let fit = Linearisation { yardstick, nodes, entry, loss, weighted_rows, is_pick };
        let (covariance, noise) = fit.uncertainty(&mut optimizer);
        let constants = self.constants(nodes, covariance.errors());
        let [form, expanded] = self.forms(nodes, &constants);
        let is_known = task.likelihood.candidates.known_variance.is_some();
        let is_in_doubt = is_pick && !entry.is_exact;
        let snapped = if is_in_doubt { self.snapped(&fit, &mut optimizer) } else { Vec::new() };
        let limited = constants.iter().zip(optimizer.on_bounds(nodes)).filter(|pair| pair.1);
        let on_bounds = limited.map(|(constant, _)| constant.name.clone()).collect();
        let summary = Summary {
            on_bounds,
            covariance_root: covariance
                .root
                .as_ref()
                .map_or(Vec::new(), |root| root.transpose().as_slice().to_vec()),
            second_solution: Vec::new(),
            remaining_gain: fit.remaining_gain(&mut optimizer),
            score: entry.score + self.cost_of_form(entry),
            form,
            expanded,
            constants,
            covariance: covariance.matrix.as_slice().to_vec(),
            snapped: snapped.iter().map(|&(position, error)| (nodes[position].value, error)).collect(),
            relaxed: is_in_doubt.then(|| self.relaxed(&fit, &snapped, &mut optimizer)).flatten(),
            noise,
            cost: entry.cost,
            degrees_of_freedom: fit.degrees_of_freedom(),
            chi2: is_known.then(|| member.rmse.powi(2) * data.table.rows() as f64 * data.mean_weight),
            validation_loss: task.held_out.as_ref().map(|held_out| {
                let (loss, data) = (&held_out.likelihood.loss, &held_out.data);
                let unit = if loss.is_squared() { data.size * data.size } else { 1.0 };
                optimizer.loss(nodes, Objective { loss, rows: data }) * unit + loss.baseline(&data.table)
            }),
            huber_threshold: self.huber_threshold(),
        };
        Some((member, summary))
    }

    /// What a template adds to the cost of a formula. A search leaves it out, since all its formulas share it.
    fn cost_of_form(&self, entry: &Entry) -> f64 {
        let (task, nodes) = (self.yardstick.task, entry.formula.nodes());
        let fit = (&entry.noise, Unknowns::of(nodes).count(), task.data.searched_rows.len());
        let alphabet = Polisher::new(task).alphabet(Some(fit));
        let fillings = task.prior.template.fillings(nodes).into_iter();
        alphabet.structure(nodes) - fillings.map(|filling| alphabet.structure(filling)).sum::<f64>()
    }

    /// The fitted constants, by the template's names or as `c1`, `c2`, ..., then the named ones that the tree reads.
    pub fn constants(&self, nodes: &[Node], errors: Vec<f64>) -> Vec<Constant> {
        let (table, prior) = (&self.yardstick.task.data.table, &self.yardstick.task.prior);
        let is_free = |name: &String| !table.names.contains(name) && !prior.template.constants.contains(name);
        let mut numbered = (1..).map(|number| format!("c{number}")).filter(is_free);
        let mut units = prior.constant_units(nodes).unwrap_or_default().into_iter();
        let fitted = Unknowns::of(nodes).positions.into_iter().zip(errors).map(|(position, error)| {
            let own = named_constant(&nodes[position])
                .and_then(|index| prior.template.constants.get(index).cloned());
            let name = own.or_else(|| numbered.next()).unwrap_or_default();
            Constant { name, value: nodes[position].value, error, unit: units.next().flatten() }
        });
        let named = tree::renumber_inputs(nodes)
            .1
            .into_iter()
            .filter(|column| prior.named.contains(column))
            .map(|column| {
                let unit = prior.basis.as_ref().and_then(|basis| basis.column_text(column));
                Constant { name: table.names[column].clone(), value: table.lowest[column], error: 0.0, unit }
            });
        fitted.chain(named).collect()
    }

    /// The tree's text with its constants by name: with the user's operators by name too, and with them written out.
    pub fn forms(&self, nodes: &[Node], constants: &[Constant]) -> [String; 2] {
        let (table, definitions) = (&self.yardstick.task.data.table, &self.yardstick.task.prior.definitions);
        let mut names: Vec<String> =
            table.names.iter().chain(constants.iter().map(|constant| &constant.name)).cloned().collect();
        let mut slots = Unknowns::of(nodes).slots.into_iter();
        let by_name = |node: Node| match node.op {
            Op::Parameter => Node::input(table.names.len() + slots.next().unwrap_or(0)),
            _ => node,
        };
        let mut form: Vec<Node> = table.uncentred(nodes).into_iter().map(by_name).collect();
        let expanded = definitions.expand(&form).unwrap_or_default();
        for node in form.iter_mut().filter(|node| node.op.is_defined()) {
            node.input = names.len() as u32;
            names.extend(definitions.of(node.op).map(|definition| definition.name.clone()));
        }
        [form, expanded]
            .map(|nodes| Formula::try_from(nodes).map(|formula| formula.text(&names)).unwrap_or_default())
    }
}
