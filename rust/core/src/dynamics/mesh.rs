//! The times at which a path is held, with the measurements and the inputs there.

use super::experiment::Experiment;
use super::noise::{Scatter, range};
use crate::formula::Columns;

/// With more rows than this, a node may stand for several.
const PLAIN_NODES: usize = 400;
const NODES_PER_FREEDOM: f64 = 3.0;
/// The second difference of a variable, as a share of its range, up to which steps are left whole at first.
const GENTLE_BEND: f64 = 0.08;
/// The numbers that the states at all nodes may take. The ends of longer runs are left out.
const MOST_VALUES: usize = 60_000;

/// Where a node lies.
#[derive(Debug, Clone, Copy)]
pub struct Moment {
    pub run: usize,
    pub time: f64,
}

/// The nodes of all runs, one after the other. Step `k` leads from node `k` to the next. Whatever is given for each
/// state at each node or step is stored node by node.
#[derive(Debug, Clone)]
pub struct Mesh<'a> {
    pub experiment: &'a Experiment,
    pub states: usize,
    pub nodes: Vec<Moment>,
    /// The duration of each step. It is zero from the end of a run to the start of the next.
    pub lengths: Vec<f64>,
    /// The mean of the measurements at each node, and how many they count for. That may be none.
    pub measured: Vec<f64>,
    pub counts: Vec<f64>,
    /// The standard deviation of one measurement there, and its least value for each state. A velocity is given the
    /// noise of its position, in proportion to their ranges.
    pub deviations: Vec<f64>,
    pub floors: Vec<f64>,
    /// The mean time between a variable's measurements.
    pub spacing: f64,
    /// The lowest and the highest value of each state and input.
    pub ranges: Vec<(f64, f64)>,
    /// The inputs at the start, the middle and the end of each step.
    inputs: [Vec<Vec<f64>>; 3],
    beliefs: Vec<Belief>,
}

/// The noise of one variable, and what each of its measurements counts for.
type Belief = (Scatter, Vec<f64>);

impl<'a> Mesh<'a> {
    /// The first mesh, and the splines' path on it.
    pub fn first(experiment: &'a Experiment) -> (Self, Vec<f64>) {
        let (mut nodes, share) = (Vec::new(), MOST_VALUES / experiment.states() / experiment.runs.len());
        for (run, own) in experiment.runs.iter().enumerate() {
            let freedoms =
                range(experiment.variables.iter().map(|variable| variable.splines[run].freedoms)).1;
            let wanted =
                ((NODES_PER_FREEDOM * freedoms) as usize).max(PLAIN_NODES / experiment.runs.len()).max(50);
            let mut times: Vec<f64> =
                own.times.iter().copied().step_by((own.times.len() / wanted).max(1)).collect();
            times.extend(
                own.inputs.iter().flat_map(|input| input.switches()).chain(own.times.last().copied()),
            );
            times.sort_by(f64::total_cmp);
            times.dedup();
            let times = with_quick_steps_cut(experiment, run, &times);
            nodes.extend(times.into_iter().take(share.max(50)).map(|time| Moment { run, time }));
        }
        let smoothed = |node: &Moment| {
            let Moment { run, time } = *node;
            (0..experiment.states()).map(move |state| experiment.smoothed(run, state, time))
        };
        let path: Vec<f64> = nodes.iter().flat_map(smoothed).collect();
        (Self::new(experiment, nodes, &path, smoothed_beliefs(experiment)), path)
    }

    /// A mesh of other nodes, with the noise that the measurements show about the splines.
    pub fn with_nodes(&self, nodes: Vec<Moment>, path: &[f64]) -> Self {
        Self::new(self.experiment, nodes, path, smoothed_beliefs(self.experiment))
    }

    /// The same with the noise about a path on those nodes, which has so many `freedoms` for each measured variable.
    /// A variable for which there are none keeps its noise.
    pub fn about(&self, nodes: Vec<Moment>, path: &[f64], freedoms: &[Option<f64>]) -> Self {
        let belief = |(index, freedoms): (usize, &Option<f64>)| {
            let variable = &self.experiment.variables[index];
            let places = places(self.experiment, index, &nodes);
            let at = |(place, value): (Option<(usize, f64)>, &f64)| {
                place.map(|(node, shift)| (*value, path[node * self.states + index] + shift))
            };
            let pairs: Option<(Vec<f64>, Vec<f64>)> = places.zip(&variable.values).map(at).collect();
            let Some(((values, curve), freedoms)) = pairs.zip(*freedoms) else {
                return self.beliefs[index].clone();
            };
            let scatter = variable.gauge.scatter(&values, &curve, freedoms);
            let trusts = scatter.trusts(&curve);
            (scatter, trusts)
        };
        let beliefs = freedoms.iter().enumerate().map(belief).collect();
        Self::new(self.experiment, nodes, path, beliefs)
    }

    fn new(experiment: &'a Experiment, nodes: Vec<Moment>, path: &[f64], beliefs: Vec<Belief>) -> Self {
        let (states, variables) = (experiment.states(), beliefs.len());
        let length =
            |pair: &[Moment]| if pair[0].run == pair[1].run { pair[1].time - pair[0].time } else { 0.0 };
        let lengths: Vec<f64> = nodes.windows(2).map(length).collect();
        let inputs = [0.0, 0.5, 1.0].map(|share| {
            let at = |input: usize, node: &Moment, length: f64| {
                experiment.runs[node.run].inputs[input]
                    .at(node.time + share * length, node.time + length / 2.0)
            };
            let column =
                |input| nodes.iter().zip(&lengths).map(|(node, &length)| at(input, node, length)).collect();
            (0..experiment.width() - states).map(column).collect::<Vec<Vec<f64>>>()
        });
        let of_states = (0..states).map(|state| range(path[state..].iter().step_by(states).copied()));
        let ranges: Vec<_> =
            of_states.chain(inputs[0].iter().map(|input| range(input.iter().copied()))).collect();
        let (mut measured, mut counts) = (vec![0.0; path.len()], vec![0.0; path.len()]);
        for (index, (variable, (_, trusts))) in experiment.variables.iter().zip(&beliefs).enumerate() {
            for (place, (value, trust)) in
                places(experiment, index, &nodes).zip(variable.values.iter().zip(trusts))
            {
                let Some((node, shift)) = place else { continue };
                let slot = node * states + index;
                counts[slot] += trust;
                measured[slot] += (value - shift - measured[slot]) * (trust / counts[slot]);
            }
        }
        let duration: f64 = lengths.iter().sum();
        let extent = |state: usize| ranges[state].1 - ranges[state].0;
        let ratio = |state: usize| match extent(state) / extent(state % variables) {
            _ if state < variables => 1.0,
            ratio if ratio.is_finite() => ratio.max(1.0 / duration),
            _ => 1.0 / duration,
        };
        let deviation = |slot: usize| {
            let (state, variable) = (slot % states, slot % states % variables);
            ratio(state) * beliefs[variable].0.at(path[slot - state + variable])
        };
        let (deviations, spacing) = (
            (0..path.len()).map(deviation).collect(),
            duration * variables as f64 / counts.iter().sum::<f64>(),
        );
        let floors = (0..states)
            .map(|state| ratio(state) * experiment.variables[state % variables].gauge.floor)
            .collect();
        Self {
            experiment,
            states,
            nodes,
            lengths,
            measured,
            counts,
            deviations,
            floors,
            spacing,
            ranges,
            inputs,
            beliefs,
        }
    }

    pub fn steps(&self) -> usize {
        self.lengths.len()
    }

    /// How many of the states are measured.
    pub fn variables(&self) -> usize {
        self.experiment.variables.len()
    }

    /// The number of nodes at which a variable is measured.
    pub fn rows_of(&self, variable: usize) -> f64 {
        self.counts[variable..].iter().step_by(self.states).filter(|&&count| count > 0.0).count() as f64
    }

    /// The geometric mean of the deviations of a variable's measurements.
    pub fn usual_deviation(&self, variable: usize) -> f64 {
        let measured =
            (variable..self.counts.len()).step_by(self.states).filter(|&slot| self.counts[slot] > 0.0);
        (measured.map(|slot| self.deviations[slot].ln()).sum::<f64>() / self.rows_of(variable)).exp()
    }

    /// An input at the start of a step.
    pub fn input(&self, input: usize, step: usize) -> f64 {
        self.inputs[0][input][step]
    }

    /// What equations read at the start (0), the middle (1) or the end (2) of each step, given `state(step, index)`.
    pub fn columns(&self, stage: usize, state: impl Fn(usize, usize) -> f64) -> Columns<f64> {
        let mut columns = Columns::zeros(self.experiment.width(), self.steps());
        for index in 0..self.experiment.width() {
            let column = &mut columns.column_mut(index)[..self.steps()];
            match index.checked_sub(self.states) {
                Some(input) => column.copy_from_slice(&self.inputs[stage][input]),
                None => column.iter_mut().enumerate().for_each(|(step, value)| *value = state(step, index)),
            }
        }
        columns
    }
}

/// A system is judged on the mesh of its rival, so steps in which much happens must be short from the first.
fn with_quick_steps_cut(experiment: &Experiment, run: usize, times: &[f64]) -> Vec<f64> {
    let mut parts = vec![1; times.len()];
    for variable in 0..experiment.variables.len() {
        let values: Vec<f64> = times.iter().map(|&time| experiment.smoothed(run, variable, time)).collect();
        let (low, high) = range(values.iter().copied());
        for (step, near) in values.windows(3).enumerate() {
            let bend = (near[0] - 2.0 * near[1] + near[2]).abs()
                / (high - low + experiment.variables[variable].gauge.floor);
            let wanted = ((bend / GENTLE_BEND).sqrt().ceil() as usize).clamp(1, 4);
            parts[step..step + 2].iter_mut().for_each(|parts| *parts = wanted.max(*parts));
        }
    }
    let cut = |(ends, parts): (&[f64], usize)| {
        let (start, length) = (ends[0], (ends[1] - ends[0]) / parts as f64);
        (0..parts).map(move |part| start + part as f64 * length)
    };
    times.windows(2).zip(parts).flat_map(cut).chain(times.last().copied()).collect()
}

fn smoothed_beliefs(experiment: &Experiment) -> Vec<Belief> {
    experiment.variables.iter().map(|variable| (variable.scatter.clone(), variable.trusts.clone())).collect()
}

/// For each measurement of a variable: the nearest node, and how much the spline changes from there. `None` where the
/// nodes end before it.
fn places<'a>(
    experiment: &'a Experiment,
    variable: usize,
    nodes: &'a [Moment],
) -> impl Iterator<Item = Option<(usize, f64)>> + 'a {
    let variable = &experiment.variables[variable];
    variable.series.iter().zip(&variable.splines).enumerate().flat_map(move |(run, (series, spline))| {
        series.times.iter().map(move |&time| {
            let after = nodes.partition_point(|node| (node.run, node.time) < (run, time));
            let later = nodes.get(after).filter(|node| node.run == run)?.time;
            if later == time {
                return Some((after, 0.0));
            }
            let node = after - usize::from(time - nodes[after - 1].time < later - time);
            Some((node, spline.at(time, 0) - spline.at(nodes[node].time, 0)))
        })
    })
}
