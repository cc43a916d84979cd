//! What may be wrong with a template's constants although no new start gains: they sit on a bound, the descent
//! stopped short, or other values fit as well.

use rand::SeedableRng;

use super::uncertainty::Linearisation;
use super::with_objective;
use crate::evolution::Rng;
use crate::formula::Node;
use crate::regression::data::Data;
use crate::regression::noise::{Noise, Smoothness};
use crate::regression::optimize::{Effort, Objective, Optimizer, Unknowns, starts};
use crate::regression::task::Task;

const STARTS: usize = 24;
const START_ROWS: usize = 300;
/// Another minimum fits as well if it loses fewer nats than this.
const RIVAL_NATS: f64 = 2.0;
/// It is another if some constant differs by this many standard errors.
const DISTINCT: f64 = 3.0;

impl Linearisation<'_> {
    /// The nats that one more step promises, or that rounding costs. Zero where the loss gives no such promise.
    pub fn remaining_gain(&self, optimizer: &mut Optimizer) -> f64 {
        let (task, data, nodes) = (self.yardstick.task, self.yardstick.data, self.nodes);
        let is_exact = self.entry.is_exact || self.loss.sqrt() <= 10.0 * data.precision.relative;
        if is_exact || !task.prior.template.holes.is_empty() || self.degrees_of_freedom() == 0 {
            return 0.0;
        }
        with_objective(task, data, data, nodes, &self.entry.noise, optimizer, |objective, optimizer| {
            let is_smooth = matches!(objective.loss.smoothness, Smoothness::Quadratic | Smoothness::Smooth);
            let share = if is_smooth { optimizer.remaining_share(nodes, objective) } else { 0.0 };
            share * self.degrees_of_freedom() as f64 / 2.0
        })
    }
}

/// Other values of a curve fit's constants that fit as well, or none. `errors` are their standard errors.
pub fn second_solution(
    task: &Task,
    data: &Data,
    nodes: &[Node],
    noise: &Noise,
    errors: &[f64],
    optimizer: &mut Optimizer,
) -> Vec<f64> {
    let unknowns = Unknowns::of(nodes);
    let values = |nodes: &[Node]| unknowns.positions.iter().map(|&at| nodes[at].value).collect::<Vec<_>>();
    if !unknowns.linear(nodes).contains(&false) || !errors.iter().all(|error| error.is_finite()) {
        return Vec::new();
    }
    let [(loss, few), (_, many)] = [&data.gather(&data.some_samples(START_ROWS)), data.quick()]
        .map(|rows| task.likelihood.objective(noise, rows, optimizer.values(nodes, &rows.inputs)));
    let (sample, whole, own) =
        (Objective { loss, rows: &few }, Objective { loss, rows: &many }, values(nodes));
    optimizer.width = optimizer.huber_threshold(nodes, loss, &many);
    let [sample_bar, bar] = [(sample, few.count()), (whole, data.table.rows())].map(|(objective, rows)| {
        let least = optimizer.descend(&mut nodes.to_vec(), objective, Effort::FROM_AFAR).loss;
        least * (2.0 * RIVAL_NATS / rows as f64).exp() + data.precision.relative.powi(2)
    });
    let rng = &mut Rng::seed_from_u64(0);
    for _ in 0..STARTS {
        if optimizer.is_late() {
            break;
        }
        let (mut other, reached) = starts::restart(nodes, false, optimizer, sample, rng);
        if reached < sample_bar && optimizer.descend(&mut other, whole, Effort::FROM_AFAR).loss < bar {
            starts::prefer_positive(&mut other, optimizer, &few);
            if says_something_else(&own, &values(&other), errors) {
                return values(&other);
            }
        }
    }
    Vec::new()
}

/// Values that only change places or signs, or a phase by half turns, describe the same thing.
fn says_something_else(own: &[f64], other: &[f64], errors: &[f64]) -> bool {
    let is_known = |value: f64| {
        own.iter().zip(errors).any(|(known, error)| {
            let slack = DISTINCT * error + 1e-6 * known.abs();
            [value - known, value + known].into_iter().any(|gap| {
                let turns = (gap / std::f64::consts::PI).round();
                gap.abs() < slack || (gap - turns * std::f64::consts::PI).abs() < 0.05 * error + 1e-6
            })
        })
    };
    !other.iter().all(|&value| is_known(value))
}
