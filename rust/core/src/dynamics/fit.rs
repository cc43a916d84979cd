//! Fits a system's constants, its path and its noise to the measurements, and scores it in nats.
//!
//! This is multiple shooting by Gauss-Newton steps. Each equation has a slack: the size of the defects that it is
//! allowed, beside the noise of a measurement. At the least slack the path is a solution of the system, as closely as
//! the measurements can tell. An equation that is wrong or disturbed takes the slack under which the measurements are
//! likeliest. So the path stays near them, even that of a chaotic system, and one equation can be mended at a time.

use nalgebra::{DMatrix, DVector};

use super::banded::{add_multiple, dot};
use super::collocation::{Errors, Linearised, Rates, Weights};
use super::cost::{self, Costs};
use super::mesh::Mesh;
use super::system::{Constants, System};
use crate::formula::{Evaluator, Node};
use crate::regression::optimize::{Curvature, Sums};
use crate::simd::{Buffer, padded};

/// What it costs to say that an equation does not hold exactly.
const SLACK_NATS: f64 = 5.0;
const MOST_SLACK: f64 = 1e6;
/// The least slack is one over the measurements in a run, up to this many. Less would be lost in rounding.
const LONGEST_HOLD: f64 = 1000.0;
const MOST_LOOSENINGS: usize = 3;
/// A fit has converged when a step promises fewer nats.
const TOLERANCE: f64 = 0.05;
/// A fit is given up when it seems bound to stay this many nats above its rival.
const HOPELESS: f64 = 12.0;

/// A system with a path and a noise level.
#[derive(Debug, Clone)]
pub struct Guess {
    pub system: System,
    pub path: Vec<f64>,
    /// For each measured variable, what the mesh's deviations are multiplied by.
    pub scales: Vec<f64>,
    /// For each state.
    pub slacks: Vec<f64>,
}

/// A guess that has been fitted.
#[derive(Debug, Clone)]
pub struct Fit {
    pub guess: Guess,
    /// The nats that it takes to describe the system and then the measurements.
    pub score: f64,
    /// The constants that the score takes to be simple numbers.
    pub simple: Vec<(usize, f64)>,
    pub curvature: Curvature,
    /// For each state's defects and then each one's measurements: the sum of weighted squares that chance would give.
    pub expected: Vec<f64>,
}

/// What a fit may change besides the path and the constants, and how long it tries.
#[derive(Debug, Clone, Copy)]
struct Effort {
    moves_slacks: bool,
    steps: usize,
    /// The score to beat.
    rival: f64,
}

/// Fits systems on one mesh.
pub struct Fitter<'a> {
    pub mesh: Mesh<'a>,
    pub costs: Costs,
    pub evaluator: Evaluator<f64>,
    /// The lowest and highest value of each named constant.
    pub bounds: &'a [[f64; 2]],
    /// The errors and slopes that have been computed.
    pub work: u64,
    pub is_late: &'a dyn Fn() -> bool,
    /// Whether the noise of the measurements is held as it is.
    pub holds_noise: bool,
}

/// The errors and their slopes in the constants, without what the path can undo.
pub struct Projected {
    pub errors: Errors,
    /// The negatives of the changes of the path that go with each column.
    pub changes: Vec<f64>,
}

impl Projected {
    /// `more` columns follow those of the constants, and `fill` writes them.
    pub fn new(
        linear: &Linearised,
        errors: &Errors,
        constants: &Constants,
        more: usize,
        fill: impl FnOnce(&mut Errors),
    ) -> Self {
        let mut errors = errors.widened(constants.count() + more);
        for ((equation, slopes), slot) in linear.slopes.iter().zip(&constants.unknowns.slots) {
            linear.add_term(&mut errors, 1 + slot, *equation, slopes);
        }
        fill(&mut errors);
        Self { changes: linear.project(&mut errors), errors }
    }

    /// The products of the columns, over each state's defects and then over each one's measurements.
    fn grams(&self, mesh: &Mesh) -> Vec<DMatrix<f64>> {
        let (width, states) = (self.errors.width, mesh.states);
        let mut grams = vec![DMatrix::zeros(width, width); 2 * states];
        for (node, rows) in self.errors.values.chunks_exact(states * width).enumerate() {
            let own = &mut grams[if node < mesh.steps() { 0 } else { states }..];
            for (gram, row) in own.iter_mut().zip(rows.chunks_exact(width)) {
                let columns = gram.as_mut_slice().chunks_exact_mut(width);
                columns.zip(row).for_each(|(column, &factor)| add_multiple(column, factor, row));
            }
        }
        grams
    }

    pub fn curvature(&self, constants: &Constants) -> Curvature {
        let Errors { values, width } = &self.errors;
        let (rows, mut unknowns) = (values.len() / width, constants.unknowns.clone());
        let mut columns = Buffer::zeros(width * padded(rows));
        for (index, column) in columns.chunks_mut(padded(rows)).enumerate() {
            column
                .iter_mut()
                .zip(values[index..].iter().step_by(*width))
                .for_each(|(slot, value)| *slot = *value);
        }
        unknowns.slots = (0..constants.count()).collect();
        let mut sums = Sums::new(&unknowns);
        sums.add(rows, 0.0, &columns);
        sums.finish()
    }
}

impl Fitter<'_> {
    /// The slack at which an equation holds: all its defects together drift by about the error of the run's mean.
    pub fn least_slack(&self) -> f64 {
        let (duration, runs) =
            (self.mesh.lengths.iter().sum::<f64>(), self.mesh.experiment.runs.len() as f64);
        (self.mesh.spacing * runs / duration).max(1.0 / LONGEST_HOLD)
    }

    /// The states whose equations are to be found. The others have a velocity as their rate.
    pub fn free_states(&self) -> std::ops::Range<usize> {
        self.mesh.states - self.mesh.variables()..self.mesh.states
    }

    pub fn is_slack(&self, guess: &Guess, state: usize) -> bool {
        guess.slacks[state] > 1.5 * self.least_slack()
    }

    pub fn weights(&self, guess: &Guess) -> Weights {
        let (mesh, states) = (&self.mesh, self.mesh.states);
        let scales = guess.scales.iter().cycle().zip(mesh.floors.iter().cycle());
        let deviations: Vec<f64> = mesh
            .deviations
            .iter()
            .zip(scales)
            .map(|(own, (scale, floor))| (own * scale).max(*floor))
            .collect();
        let mut defects = Vec::with_capacity(mesh.steps() * states);
        for (step, &length) in mesh.lengths.iter().enumerate() {
            let factor = if length > 0.0 { 2.0 * (mesh.spacing / length).sqrt() } else { 0.0 };
            let ends = deviations[step * states..].iter().zip(&deviations[(step + 1) * states..]);
            defects.extend(
                ends.zip(&guess.slacks).map(|((start, end), slack)| factor / (slack * (start + end))),
            );
        }
        Weights {
            measurements: mesh
                .counts
                .iter()
                .zip(&deviations)
                .map(|(count, own)| count.sqrt() / own)
                .collect(),
            defects,
        }
    }

    pub fn rates(&mut self, guess: &Guess) -> Rates {
        self.work += guess.path.len() as u64;
        Rates::new(&self.mesh, &guess.system, &guess.path, &mut self.evaluator)
    }

    /// The best fit from a guess, or `None` if it has no hope against the `rival` score.
    pub fn settle(&mut self, guess: Guess, rival: f64) -> Option<Fit> {
        let effort = Effort { moves_slacks: true, steps: 20, rival };
        let mut fit = self.descend(guess, effort)?;
        // Slack that is not needed shrinks only slowly, and costs as long as any is left.
        for state in self.free_states() {
            let absorbed = fit.expected[state];
            if self.is_slack(&fit.guess, state)
                && absorbed < 12.0
                && fit.score - absorbed - 2.0 * SLACK_NATS < rival
            {
                let mut guess = fit.guess.clone();
                guess.slacks[state] = self.least_slack();
                let tight = self
                    .descend(guess, Effort { rival: fit.score.min(rival + SLACK_NATS), steps: 8, ..effort });
                fit = tight.filter(|tight| tight.score < fit.score).unwrap_or(fit);
            }
        }
        Some(fit)
    }

    /// The fit after cutting each slack to a sixth, or to `least`. `None` if all are there already.
    pub fn tighter(&mut self, guess: &Guess, least: f64) -> Option<Fit> {
        (guess.slacks.iter().any(|&slack| slack > least) && !(self.is_late)()).then_some(())?;
        let slacks = guess.slacks.iter().map(|slack| (slack / 6.0).max(least)).collect();
        self.descend(
            Guess { slacks, ..guess.clone() },
            Effort { moves_slacks: false, steps: 10, rival: f64::INFINITY },
        )
    }

    fn descend(&mut self, mut guess: Guess, effort: Effort) -> Option<Fit> {
        let structure = self.costs.structure(&guess.system);
        let (mut rates, mut damping, mut promised) = (self.rates(&guess), 0.0, f64::INFINITY);
        let (mut best, mut is_stuck, mut loosenings): (Option<Fit>, _, _) = (None, false, 0);
        for step in 0.. {
            let (constants, weights) = (Constants::of(&guess.system), self.weights(&guess));
            let errors = rates.errors(&self.mesh, &weights, &guess.path);
            let linear = Linearised::new(&self.mesh, &weights, &guess.system, &rates, &mut self.evaluator);
            let Some(linear) = linear.filter(|_| errors.squares().is_finite()) else { break };
            let projected = Projected::new(&linear, &errors, &constants, 0, |_| {});
            self.work += (guess.path.len() * (projected.errors.width + 2 * self.mesh.states)) as u64;
            let grams = projected.grams(&self.mesh);
            let gram: DMatrix<f64> = grams.iter().sum();
            let Some((mix, inverse)) = self.step(&gram, &constants, 0.0) else { break };
            let squares: Vec<f64> = grams.iter().map(|gram| mix.dot(&(gram * &mix)).max(0.0)).collect();
            let (steps, states) =
                (self.mesh.lengths.iter().filter(|&&length| length > 0.0).count(), self.mesh.states);
            let rows = |group: usize| {
                group.checked_sub(states).map_or(steps as f64, |state| self.mesh.rows_of(state))
            };
            let leverages = linear.leverages(&linear.factor.inverse());
            let expected = (0..2 * states)
                .map(|group| (rows(group) - leverages[group] - inverse.dot(&grams[group])).max(0.0));
            let expected: Vec<f64> = expected.collect();

            let slack = self.free_states().filter(|&state| self.is_slack(&guess, state)).count() as f64;
            let spread: f64 =
                weights.measurements.iter().filter(|&&weight| weight > 0.0).map(|weight| -weight.ln()).sum();
            let base = spread + linear.path_nats() + structure + SLACK_NATS * slack;
            let base = base + cost::of_leaving(&self.mesh, &guess.system, &guess.path);
            let (now, least) = (errors.squares() / 2.0, squares.iter().sum::<f64>() / 2.0);
            let (mut next, gain) = self.releveled(&guess, &squares, &expected, effort.moves_slacks);
            let curvature = projected.curvature(&constants);
            let priced = self.costs.constants(&constants, &curvature);
            let (score, hoped) = (base + now + priced.nats, base + least + priced.nats);
            if score.is_finite() && best.as_ref().is_none_or(|best| score < best.score + TOLERANCE) {
                best = Some(Fit { guess: guess.clone(), score, simple: priced.simple, curvature, expected });
            }
            let outlook = hoped - 3.0 * gain - 2.0 * (promised - hoped).max(0.0) - SLACK_NATS * slack;
            if outlook > effort.rival + HOPELESS {
                return None;
            }
            if (now - least < TOLERANCE && gain < 2.0 * TOLERANCE) || step == effort.steps || (self.is_late)()
            {
                break;
            }
            promised = hoped;

            let (mut share, mut moved) = (1.0, None);
            for _ in 0..5 {
                let Some((mix, _)) = self.step(&gram, &constants, damping) else { break };
                let change = |slot: usize, node: &Node| {
                    let [low, high] = constants.range(slot, self.bounds);
                    Node { value: (node.value + share * mix[1 + slot]).clamp(low, high), ..*node }
                };
                let system = constants.replaced(&guess.system, change);
                let changes =
                    projected.changes.chunks_exact(mix.len()).map(|row| share * dot(row, mix.as_slice()));
                let path = guess.path.iter().zip(changes).map(|(value, change)| value - change).collect();
                self.work += 2 * guess.path.len() as u64;
                moved =
                    corrected(&self.mesh, &linear, &weights, system, path, [least, now], &mut self.evaluator);
                if moved.is_some() {
                    damping /= 10.0;
                    break;
                }
                (share, damping) = (share / 2.0, f64::max(30.0 * damping, 1e-4));
            }
            // A step that falls far short was too long for so little slack.
            let is_short = moved.as_ref().is_none_or(|(nats, _)| nats - least > 0.7 * (now - least) + 50.0);
            if is_short && effort.moves_slacks && now - least > 50.0 && loosenings < MOST_LOOSENINGS {
                (next.scales, next.slacks) = (guess.scales.clone(), guess.slacks.clone());
                next.slacks[self.free_states()]
                    .iter_mut()
                    .for_each(|slack| *slack = (10.0 * *slack).min(MOST_SLACK));
                (loosenings, damping, promised) = (loosenings + 1, 0.0, f64::INFINITY);
            } else if moved.is_none() && (std::mem::replace(&mut is_stuck, true) || gain < 2.0 * TOLERANCE) {
                break;
            }
            if let Some((_, moved)) = moved {
                (next.system, next.path, rates) = moved;
            }
            guess = next;
        }
        best
    }

    /// One, and then the change of each constant. Also the inverse of their part of `gram`, in its place.
    fn step(
        &self,
        gram: &DMatrix<f64>,
        constants: &Constants,
        damping: f64,
    ) -> Option<(DVector<f64>, DMatrix<f64>)> {
        let scale = |index: usize, _, square: f64| {
            let is_free = index.checked_sub(1).is_some_and(|slot| {
                let ([low, high], value) = (constants.range(slot, self.bounds), constants.node(slot).value);
                if gram[(index, 0)] > 0.0 { value > low } else { value < high }
            });
            if is_free && square.is_normal() { square.sqrt().recip() } else { 0.0 }
        };
        let scales = gram.diagonal().map_with_location(scale);
        let rescaled =
            |matrix: &DMatrix<f64>| matrix.map_with_location(|i, j, value| value * scales[i] * scales[j]);
        let mut unit = rescaled(gram);
        unit.fill_diagonal(1.0 + damping + 1e-12);
        let inverse = rescaled(&unit.cholesky()?.inverse());
        let mut mix = -&inverse * gram.column(0);
        mix[0] = 1.0;
        mix.iter().all(|change| change.is_finite()).then_some((mix, inverse))
    }

    /// The guess with the noise and the slacks that these squares suggest, by MacKay's rule, and about the nats gained.
    fn releveled(
        &self,
        guess: &Guess,
        squares: &[f64],
        expected: &[f64],
        moves_slacks: bool,
    ) -> (Guess, f64) {
        let (mesh, mut next, mut gain) = (&self.mesh, guess.clone(), 0.0);
        let mut credit = |group: usize, factor: f64| {
            gain += (squares[group] * (1.0 - factor.powi(-2)) / 2.0 - expected[group] * factor.ln()).max(0.0);
        };
        for (variable, scale) in next.scales.iter_mut().enumerate().filter(|_| !self.holds_noise) {
            let (group, own) =
                (mesh.states + variable, mesh.deviations[variable..].iter().step_by(mesh.states));
            let least = mesh.floors[variable] / own.fold(0.0, |most: f64, &own| most.max(own));
            let factor = ((squares[group] + 0.3) / (expected[group] + 0.3)).sqrt().clamp(0.1, 3.0);
            *scale = (*scale * factor).max(least);
            credit(group, *scale / guess.scales[variable]);
        }
        for (variable, state) in self.free_states().enumerate().filter(|_| moves_slacks) {
            if !self.is_slack(guess, state) && squares[state] < 1.3 * expected[state] + 2.0 {
                continue;
            }
            let ratio = (squares[state] + 1e-3) / (expected[state] + 1e-3);
            let factor = ratio.sqrt().clamp(0.1, 30.0);
            credit(state, factor);
            // The rule is slow on its way down to no slack at all.
            let hurried = factor * factor.clamp(0.6, 1.0) * guess.scales[variable] / next.scales[variable];
            next.slacks[state] = (guess.slacks[state] * hurried).clamp(self.least_slack(), MOST_SLACK);
        }
        (next, gain)
    }
}

/// A system and a path, with its rates there.
type Moved = (System, Vec<f64>, Rates);

/// A step's nats and its end, if they are fewer than `now`. The equations curve, so a step opens defects that a tight fit
/// weighs heavily. Moving the path again under the old slopes closes them.
fn corrected(
    mesh: &Mesh,
    linear: &Linearised,
    weights: &Weights,
    system: System,
    mut path: Vec<f64>,
    [least, now]: [f64; 2],
    evaluator: &mut Evaluator<f64>,
) -> Option<(f64, Moved)> {
    let (mut best, mut last) = (None, f64::INFINITY);
    for attempt in 0..4 {
        let rates = Rates::new(mesh, &system, &path, evaluator);
        let mut errors = rates.errors(mesh, weights, &path);
        let nats = errors.squares() / 2.0;
        if nats >= last {
            break;
        }
        (best, last) = (Some((path.clone(), rates)), nats);
        if attempt == 3 || nats - least < 0.1 * (now - least) + TOLERANCE {
            break;
        }
        add_multiple(&mut path, -1.0, &linear.project(&mut errors));
    }
    best.filter(|_| last < now + TOLERANCE).map(|(path, rates)| (last, (system, path, rates)))
}
