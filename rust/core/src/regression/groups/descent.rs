//! Levenberg-Marquardt over the constants of all groups together, under the noise that their errors show.

use super::Grouped;
use super::design::Design;
use crate::regression::clock::has_passed;
use crate::regression::data::Rows;
use crate::regression::data::statistics::quantile;
use crate::regression::noise::{Loss, Noise, SQUARED, Smoothness};
use crate::regression::optimize::{Damping, Factorisation, HUBER_MEDIANS, Order, keep_within};

const MOST_REWEIGHTINGS: usize = 4;
/// Each stage rounds a loss's kink ten times less.
const KINK_STAGES: i32 = 5;

/// The most passes over the rows, and the share of the loss that a step must promise to remove.
#[derive(Clone, Copy)]
pub struct Patience(usize, f64);

impl Patience {
    pub const CHOICE: Self = Self(30, 1e-5);
    pub const FINAL: Self = Self(200, 1e-13);
}

/// What is minimised: a loss at some width, on each cell's rows.
#[derive(Clone)]
pub struct Weighted<'a> {
    pub loss: &'a Loss,
    pub width: f64,
    pub rows: Vec<Rows>,
}

/// Values at a minimum.
pub struct Fitted<'a> {
    pub design: Design,
    pub values: Vec<f64>,
    pub weighted: Weighted<'a>,
    /// The summed loss, and its factor there.
    pub total: f64,
    pub factorisation: Factorisation,
    pub predictions: Vec<f64>,
    pub noise: Noise,
}

impl Grouped<'_> {
    /// The loss that is fitted before the noise is known.
    pub fn first_loss(&self) -> &Loss {
        if self.task.likelihood.is_auto() { SQUARED } else { &self.task.likelihood.loss }
    }

    /// The summed loss and its factor.
    pub fn measure(&self, design: &Design, values: &[f64], weighted: &Weighted) -> (f64, Factorisation) {
        let (mut optimizer, mut factorisation, mut total) = (self.optimizer(), design.factorisation(), 0.0);
        optimizer.width = weighted.width;
        for (cell, rows) in design.cells.iter().zip(&weighted.rows) {
            let nodes = self.tree(|slot| values[cell.unknowns[slot]]);
            let columns: Vec<usize> = self.unknowns.slots.iter().map(|&slot| cell.unknowns[slot]).collect();
            let (loss, matrix) = optimizer.linearise(&nodes, columns.len(), weighted.loss, rows);
            total += loss;
            if !total.is_finite() {
                return (f64::INFINITY, factorisation);
            }
            factorisation.add_matrix(matrix, rows.count(), &columns);
        }
        (total, factorisation)
    }

    /// The range of each unknown, and the pairs of them that must stay in order.
    pub fn limits(&self, design: &Design) -> (Vec<[f64; 2]>, Vec<[usize; 2]>) {
        let (template, constants) = (&self.task.prior.template, self.constants().collect::<Vec<_>>());
        let mut ranges = vec![[0.0; 2]; design.count()];
        for (slot, &constant) in constants.iter().enumerate() {
            design.unknowns_of(slot).for_each(|unknown| ranges[unknown] = template.bounds[constant]);
        }
        let slots =
            template.orders.iter().map(|pair| pair.map(|own| constants.iter().position(|&c| c == own)));
        let in_cells = |pair: [Option<usize>; 2]| {
            design
                .cells
                .iter()
                .filter_map(move |cell| Some([cell.unknowns[pair[0]?], cell.unknowns[pair[1]?]]))
        };
        let mut orders: Vec<[usize; 2]> = slots.flat_map(in_cells).collect();
        orders.sort_unstable();
        orders.dedup();
        (ranges, orders)
    }

    /// The damped step that keeps to the limits.
    pub fn step(
        &self,
        design: &Design,
        values: &[f64],
        factor: &Factorisation,
        damping: f64,
    ) -> Option<Vec<f64>> {
        let ((ranges, orders), descent) = (self.limits(design), factor.descent());
        let order = |[lower, upper]: [usize; 2]| Order { lower, upper, gap: values[upper] - values[lower] };
        let held = |unknown: usize| {
            let ([low, high], value) = (ranges[unknown], values[unknown]);
            Some(damping).filter(|_| if descent[unknown] < 0.0 { value > low } else { value < high })
        };
        factor.step(held, &orders.into_iter().map(order).collect::<Vec<_>>())
    }

    fn descend(
        &self,
        design: &Design,
        values: &mut Vec<f64>,
        weighted: &Weighted,
        Patience(passes, tolerance): Patience,
    ) -> (f64, Factorisation) {
        let ((ranges, orders), mut damping) = (self.limits(design), Damping::default());
        keep_within(values, |unknown| ranges[unknown], &orders);
        let (mut total, mut factor) = self.measure(design, values, weighted);
        for _ in 0..passes {
            if !total.is_finite() || damping.is_spent() || has_passed(self.deadline) {
                break;
            }
            let step = self.step(design, values, &factor, damping.value);
            if step.as_ref().is_some_and(|step| factor.promise(step) <= tolerance * total) {
                break;
            }
            let tried = step.map(|step| {
                let mut trial: Vec<f64> =
                    values.iter().zip(step).map(|(value, change)| value + change).collect();
                keep_within(&mut trial, |unknown| ranges[unknown], &orders);
                (self.measure(design, &trial, weighted), trial)
            });
            match tried.filter(|((next, _), _)| *next < total) {
                Some((next, trial)) => {
                    ((total, factor), *values) = (next, trial);
                    damping.relax();
                }
                None => damping.stiffen(factor.least_damping()),
            }
        }
        (total, factor)
    }

    /// The form's value on each row of the table.
    fn predictions(&self, design: &Design, values: &[f64]) -> Vec<f64> {
        let (mut optimizer, mut all) = (self.optimizer(), vec![0.0; self.all.count()]);
        for cell in &design.cells {
            let own = optimizer.values(&self.tree(|slot| values[cell.unknowns[slot]]), &cell.rows.inputs);
            cell.members.iter().zip(own).for_each(|(&row, &value)| all[row as usize] = value);
        }
        all
    }

    /// Moves the values to a nearby minimum, by iteratively reweighted least squares where the noise is inferred.
    pub fn settled(&self, design: Design, mut values: Vec<f64>, patience: Patience) -> Option<Fitted<'_>> {
        let (likelihood, loss) = (&self.task.likelihood, self.first_loss());
        let rows = design.cells.iter().map(|cell| cell.rows.clone()).collect();
        let mut weighted = Weighted { loss, width: 0.0, rows };
        let has_width = matches!(loss.smoothness, Smoothness::Kinked | Smoothness::Thresholded);
        for stage in 0..if has_width { KINK_STAGES } else { 0 } {
            let errors = loss.error_sizes(&self.all, &self.predictions(&design, &values));
            let is_huber = loss.smoothness == Smoothness::Thresholded;
            weighted.width = quantile(&errors, 0.5).max(1e-14 * self.all.size)
                * if is_huber { HUBER_MEDIANS } else { 0.3 * 0.1_f64.powi(stage) };
            self.descend(&design, &mut values, &weighted, Patience::CHOICE);
        }
        let mut before: Option<Noise> = None;
        for round in 0.. {
            let (total, factorisation) = self.descend(&design, &mut values, &weighted, patience);
            let predictions = self.predictions(&design, &values);
            (total.is_finite() && predictions.iter().all(|value| value.is_finite())).then_some(())?;
            let noise = likelihood.noise(&self.all, &predictions, design.count());
            let is_settled = before.map_or(noise.is_plain(), |before| {
                (before.nats - noise.nats).abs() * (self.all.count() as f64) < 0.5
            });
            if is_settled || !likelihood.is_auto() || round == MOST_REWEIGHTINGS {
                let noise = Noise { nats: noise.nats, ..before.unwrap_or(noise) };
                return Some(Fitted { design, values, weighted, total, factorisation, predictions, noise });
            }
            for (cell, rows) in design.cells.iter().zip(&mut weighted.rows) {
                let own: Vec<f64> = cell.members.iter().map(|&row| predictions[row as usize]).collect();
                *rows = noise.weighted(&cell.rows, &own);
            }
            (weighted.loss, before) = (noise.loss(), Some(noise));
        }
        unreachable!("the rounds are counted")
    }
}
