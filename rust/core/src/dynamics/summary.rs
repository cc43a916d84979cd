//! The last fit of the system that was picked, and what is known of it.

use nalgebra::DMatrix;

use super::collocation::Linearised;
use super::fit::{Fit, Fitter, Guess, Projected};
use super::search::Request;
use super::system::Constants;
use crate::formula::{Formula, Node, Op};
use crate::regression::noise::Correlation;
use crate::regression::optimize::named_constant;
use crate::{Error, Result};

/// A solution of the system stands for the measurements if it leaves less than this share of each variable's range.
const FOLLOWING: f64 = 0.15;
/// The slack of the other equations while one is judged. Their faults then hardly count against it.
const EXCUSED: f64 = 1.0;

/// The state at the first time of a run.
#[derive(Debug, Clone)]
pub struct Start {
    /// For each state.
    pub values: Vec<f64>,
    /// That of the fitted constants and then these values, row by row.
    pub covariance: Vec<f64>,
}

/// A fitted system.
#[derive(Debug, Clone)]
pub struct Identified {
    /// The rate of each state.
    pub formulas: Vec<Formula>,
    /// The same with its constants as further inputs, after the states and the inputs.
    pub forms: Vec<Formula>,
    /// The fitted constants and then the given ones: the index if it is a named one, and the value.
    pub constants: Vec<(Option<usize>, f64)>,
    /// The standard error of each fitted one. It is infinite if the measurements do not determine it.
    pub errors: Vec<f64>,
    /// For each run.
    pub starts: Vec<Start>,
    /// For each state, the misfit of each rival and then that of its formula: how far the measurements
    /// must move for the equation to hold, as a root mean square in units of their noise.
    pub misfits: Vec<Vec<f64>>,
}

pub(super) fn summarise(mut fitter: Fitter, picked: Fit, request: &Request) -> Result<Identified> {
    let Fit { guess, curvature, .. } = tightened(&mut fitter, &picked).unwrap_or(picked.clone());
    let (constants, width) = (Constants::of(&guess.system), fitter.mesh.ranges.len());
    let (mut covariance, are_determined) = curvature.determined_covariance();
    let repetition = repetition(&fitter, &guess);
    covariance *= repetition;
    let error =
        |slot: usize| if are_determined[slot] { covariance[(slot, slot)].sqrt() } else { f64::INFINITY };

    let mut listed: Vec<_> = (0..constants.count())
        .map(|slot| (named_constant(constants.node(slot)), constants.node(slot).value))
        .collect();
    let mut forms = constants.replaced(&guess.system, |slot, _| Node::input(width + slot));
    for node in forms.iter_mut().flatten().filter(|node| node.op == Op::Constant && node.input > 0) {
        let given = (Some(node.input as usize - 1), node.value);
        listed.extend((!listed.contains(&given)).then_some(given));
        *node = Node::input(width + listed.iter().take_while(|&&other| other != given).count());
    }
    let unnamed = |nodes: &Vec<Node>| -> Vec<Node> {
        nodes.iter().map(|&node| if node.is_number() { Node { input: 0, ..node } } else { node }).collect()
    };
    let starts = starts(&mut fitter, &guess, &covariance, repetition);
    Ok(Identified {
        formulas: guess
            .system
            .iter()
            .map(|nodes| Formula::try_from(unnamed(nodes)))
            .collect::<Result<_>>()?,
        forms: forms.into_iter().map(Formula::try_from).collect::<Result<_>>()?,
        constants: listed,
        errors: (0..constants.count()).map(error).collect(),
        starts: starts
            .ok_or_else(|| Error::Data("the measurements do not determine the system's path".into()))?,
        misfits: misfits(fitter, &picked.guess, &guess, request),
    })
}

/// The fit without slack, whose path a simulation repeats. `None` if no such path follows the measurements.
fn tightened(fitter: &mut Fitter, picked: &Fit) -> Option<Fit> {
    let (mut fit, least) = (picked.clone(), fitter.least_slack() / 5.0);
    while fit.guess.slacks.iter().any(|&slack| slack > least) {
        fit = fitter.tighter(&fit.guess, least)?;
        let follows = |variable: usize| {
            let ((low, high), errors) = (fitter.mesh.ranges[variable], misses(fitter, &fit.guess, variable));
            let squares =
                |errors: &[(usize, f64)]| errors.iter().map(|(_, error)| error * error).sum::<f64>();
            let allowed = errors.len() as f64 * (FOLLOWING * (high - low)).powi(2);
            squares(&errors) <= allowed.max(2.0 * squares(&misses(fitter, &picked.guess, variable)))
        };
        (0..fitter.mesh.variables()).all(follows).then_some(())?;
    }
    Some(fit)
}

/// Where a variable was measured, and how far from the path.
fn misses(fitter: &Fitter, guess: &Guess, variable: usize) -> Vec<(usize, f64)> {
    let mesh = &fitter.mesh;
    let measured = (variable..guess.path.len()).step_by(mesh.states).filter(|&slot| mesh.counts[slot] > 0.5);
    measured.map(|slot| (slot, mesh.measured[slot] - guess.path[slot])).collect()
}

/// How many measurements tell as much as one would, if neighbours' errors were independent.
fn repetition(fitter: &Fitter, guess: &Guess) -> f64 {
    let weights = fitter.weights(guess).measurements;
    let length = |variable: usize| {
        let errors: Vec<f64> =
            misses(fitter, guess, variable).iter().map(|&(slot, error)| error * weights[slot]).collect();
        let is_noise = errors.iter().map(|error| error * error).sum::<f64>() > 0.25 * errors.len() as f64;
        if is_noise { Correlation::of(&errors, &[(0..errors.len() as u32).collect()]).length() } else { 1.0 }
    };
    (0..fitter.mesh.variables()).map(length).fold(1.0, f64::max)
}

fn starts(
    fitter: &mut Fitter,
    guess: &Guess,
    covariance: &DMatrix<f64>,
    repetition: f64,
) -> Option<Vec<Start>> {
    let (rates, weights, mesh) = (fitter.rates(guess), fitter.weights(guess), &fitter.mesh);
    let linear = Linearised::new(mesh, &weights, &guess.system, &rates, &mut fitter.evaluator)?;
    let (errors, constants) = (rates.errors(mesh, &weights, &guess.path), Constants::of(&guess.system));
    let (changes, inverse) =
        (Projected::new(&linear, &errors, &constants, 0, |_| {}).changes, linear.factor.inverse());
    let (count, states) = (constants.count(), mesh.states);
    let start = |run: usize| {
        let first = states * mesh.nodes.partition_point(|node| node.run < run);
        let slopes = DMatrix::from_fn(count + states, count, |row, slot| match row.checked_sub(count) {
            Some(state) => -changes[(first + state) * (1 + count) + 1 + slot],
            None => f64::from(row == slot),
        });
        let mut joint = &slopes * covariance * slopes.transpose();
        let own = DMatrix::from_fn(states, states, |i, j| {
            repetition * inverse.at(first + i.max(j), first + i.min(j))
        });
        joint.view_mut((count, count), (states, states)).zip_apply(&own, |sum, own| *sum += own);
        Start { values: guess.path[first..first + states].to_vec(), covariance: joint.as_slice().to_vec() }
    };
    Some((0..mesh.experiment.runs.len()).map(start).collect())
}

/// Each formula is linearised about the path that lies near the measurements, and its constants are left as they are.
fn misfits(mut fitter: Fitter, near: &Guess, last: &Guess, request: &Request) -> Vec<Vec<f64>> {
    // Where the system holds, it shows the noise better than the splines do.
    if fitter.free_states().any(|state| fitter.is_slack(near, state)) {
        fitter.mesh = fitter.mesh.with_nodes(fitter.mesh.nodes.clone(), &near.path);
    }
    let (free, least, states) = (fitter.free_states(), fitter.least_slack(), fitter.mesh.states);
    let variables = free.len();
    let rows: Vec<f64> = (0..variables).map(|variable| fitter.mesh.rows_of(variable)).collect();
    let mut squares = |state: usize, rate: &[Node], own_slack: f64| {
        let slack =
            |other: usize| if free.contains(&other) { near.slacks[other].max(EXCUSED) } else { least };
        let slacks = (0..states).map(slack).collect();
        let mut guess = Guess {
            system: last.system.clone(),
            path: near.path.clone(),
            scales: vec![1.0; variables],
            slacks,
        };
        (guess.system[state], guess.slacks[state]) = (rate.to_vec(), own_slack);
        let (rates, weights, mesh) = (fitter.rates(&guess), fitter.weights(&guess), &fitter.mesh);
        let mut errors = rates.errors(mesh, &weights, &guess.path);
        Linearised::new(mesh, &weights, &guess.system, &rates, &mut fitter.evaluator)?.project(&mut errors);
        Some(errors.squares())
    };
    let of_state = |(state, rivals): (usize, &Vec<Formula>)| {
        let without =
            squares(state, &last.system[state], 1e4 * near.slacks[state].max(EXCUSED)).unwrap_or(0.0);
        let misfit = |squares: f64| ((squares - without).max(0.0) / rows[state % variables]).sqrt();
        let rates = rivals.iter().map(Formula::nodes).chain([&last.system[state][..]]);
        rates.map(|rate| squares(state, rate, least).map_or(f64::INFINITY, misfit)).collect()
    };
    request.rivals.iter().enumerate().map(of_state).collect()
}
