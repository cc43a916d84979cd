//! How far a path is from obeying a system, and how that changes with the path and the constants.
//!
//! Each step is shot from its own node, by the Hermite-Simpson rule: implicit, of the fourth order, and stable however
//! stiff the system. Its defect is the gap at the next node. All steps are evaluated at once, as rows of a table.

use super::banded::{Banded, Factor, add_multiple};
use super::mesh::{Mesh, Moment};
use super::signal::hermite;
use crate::formula::{Columns, Evaluator, Node, Op, tree};
use crate::simd::Buffer;

/// Values at the start, the middle and the end of each step.
pub type Staged<T> = [T; 3];

/// A system's rates along a path.
pub struct Rates {
    columns: Staged<Columns<f64>>,
    /// For each equation.
    values: Vec<Staged<Buffer<f64>>>,
    /// For each state at each step.
    pub defects: Vec<f64>,
}

/// What the errors are multiplied by so that each has a variance of one.
#[derive(Clone)]
pub struct Weights {
    pub measurements: Vec<f64>,
    pub defects: Vec<f64>,
}

/// Weighted errors, or several columns of changes in them, row by row: the defects, and then the measurements'.
pub struct Errors {
    pub values: Vec<f64>,
    pub width: usize,
}

/// The weighted errors as a linear function of the path.
pub struct Linearised<'a> {
    mesh: &'a Mesh<'a>,
    weights: &'a Weights,
    /// The slopes of the rates in the states, at the middle of each step.
    middle: Vec<f64>,
    /// For each defect, its slopes in the states at both ends of its step.
    rows: Vec<f64>,
    pub factor: Factor,
    /// For each parameter node of the system in turn: its equation, and the slopes of the rate in it.
    pub slopes: Vec<(usize, Staged<Vec<f64>>)>,
}

fn values(evaluator: &mut Evaluator<f64>, nodes: &[Node], columns: &Columns<f64>) -> Buffer<f64> {
    let mut values = Buffer::zeros(columns.stride());
    evaluator.values(nodes, columns, &mut values);
    values
}

impl Rates {
    pub fn new(mesh: &Mesh, equations: &[Vec<Node>], path: &[f64], evaluator: &mut Evaluator<f64>) -> Self {
        let (states, lengths) = (mesh.states, &mesh.lengths);
        let at = |node: usize, state: usize| path[node * states + state];
        let (start, end) = (mesh.columns(0, at), mesh.columns(2, |step, state| at(step + 1, state)));
        let ends: Vec<_> =
            equations.iter().map(|nodes| [&start, &end].map(|at| values(evaluator, nodes, at))).collect();
        let middle = mesh.columns(1, |step, state| {
            let bulge = lengths[step] / 8.0 * (ends[state][0][step] - ends[state][1][step]);
            if lengths[step] > 0.0 {
                (at(step, state) + at(step + 1, state)) / 2.0 + bulge
            } else {
                at(step, state)
            }
        });
        let staged =
            |([first, last], nodes): ([_; 2], &Vec<Node>)| [first, values(evaluator, nodes, &middle), last];
        let values: Vec<Staged<Buffer<f64>>> = ends.into_iter().zip(equations).map(staged).collect();
        let mut defects = Vec::with_capacity(mesh.steps() * states);
        for (step, length) in lengths.iter().enumerate() {
            defects.extend(values.iter().enumerate().map(|(state, [first, middle, last])| {
                at(step + 1, state)
                    - at(step, state)
                    - length / 6.0 * (first[step] + 4.0 * middle[step] + last[step])
            }));
        }
        Self { columns: [start, middle, end], values, defects }
    }

    /// The values of another tree at the same points.
    pub fn of(&self, nodes: &[Node], evaluator: &mut Evaluator<f64>) -> Staged<Vec<f64>> {
        self.columns.each_ref().map(|columns| values(evaluator, nodes, columns)[..columns.rows()].to_vec())
    }

    pub fn errors(&self, mesh: &Mesh, weights: &Weights, path: &[f64]) -> Errors {
        let misses = path
            .iter()
            .zip(&mesh.measured)
            .zip(&weights.measurements)
            .map(|((x, y), weight)| (x - y) * weight);
        let defects = self.defects.iter().zip(&weights.defects).map(|(defect, weight)| defect * weight);
        Errors { values: defects.chain(misses).collect(), width: 1 }
    }

    /// The nodes and the path with each step cut into `parts(step)`.
    pub fn divided(
        &self,
        mesh: &Mesh,
        path: &[f64],
        parts: impl Fn(usize) -> usize,
    ) -> (Vec<Moment>, Vec<f64>) {
        let (states, mut nodes, mut finer) = (mesh.states, Vec::new(), Vec::new());
        for (step, &length) in mesh.lengths.iter().enumerate() {
            let count = if length > 0.0 { parts(step) } else { 1 };
            for share in (0..count).map(|part| part as f64 / count as f64) {
                nodes.push(Moment { time: mesh.nodes[step].time + share * length, ..mesh.nodes[step] });
                finer.extend(self.values.iter().enumerate().map(|(state, [first, _, last])| {
                    let ends = [path[step * states + state], path[(step + 1) * states + state]];
                    hermite(ends, [length * first[step], length * last[step]], share)
                }));
            }
        }
        nodes.push(mesh.nodes[mesh.steps()]);
        finer.extend(&path[mesh.steps() * states..]);
        (nodes, finer)
    }
}

impl Errors {
    /// The sum of the squares. Infinite if any is not finite.
    pub fn squares(&self) -> f64 {
        self.values.iter().map(|error| error * error).sum::<f64>().min(f64::INFINITY)
    }

    /// These errors in the first column, and zeros in so many more.
    pub fn widened(&self, more: usize) -> Self {
        let mut values = vec![0.0; self.values.len() * (1 + more)];
        values.iter_mut().step_by(1 + more).zip(&self.values).for_each(|(slot, error)| *slot = *error);
        Self { values, width: 1 + more }
    }
}

impl<'a> Linearised<'a> {
    /// `None` where the slopes are not finite, or the path is not determined.
    pub fn new(
        mesh: &'a Mesh,
        weights: &'a Weights,
        equations: &[Vec<Node>],
        rates: &Rates,
        evaluator: &mut Evaluator<f64>,
    ) -> Option<Self> {
        let (states, steps, stride) = (mesh.states, mesh.steps(), rates.columns[0].stride());
        let mut jacobians = [(); 3].map(|()| vec![0.0; steps * states * states]);
        let (mut slopes, mut out) = (Vec::new(), Buffer::zeros(stride));
        for (equation, nodes) in equations.iter().enumerate() {
            // The evaluator gives slopes in parameters, so a zero is added to each state.
            let shifted: Vec<[Node; 3]> =
                (0..states).map(|state| [Node::input(state), Node::parameter(0.0), Op::Add.into()]).collect();
            let probed = tree::substitute(nodes, |input| Some(&shifted.get(input)?[..]));
            let is_state = |node: &Node| node.op == Op::Input && (node.input as usize) < states;
            let all = rates.columns.each_ref().map(|columns| {
                let mut all = Buffer::zeros(tree::parameter_count(&probed) * stride);
                evaluator.gradient(&probed, columns, &mut out, &mut all);
                all
            });
            for (index, node) in
                nodes.iter().filter(|node| is_state(node) || node.op == Op::Parameter).enumerate()
            {
                let own = all.each_ref().map(|all| &all[index * stride..][..steps]);
                if node.op == Op::Parameter {
                    slopes.push((equation, own.map(<[f64]>::to_vec)));
                    continue;
                }
                for (jacobian, own) in jacobians.iter_mut().zip(own) {
                    let entries = jacobian[equation * states + node.input as usize..]
                        .iter_mut()
                        .step_by(states * states);
                    entries.zip(own).for_each(|(entry, slope)| *entry += slope);
                }
            }
        }
        let [first, middle, last] = jacobians;
        let (mut rows, mut matrix) =
            (vec![0.0; steps * states * 2 * states], Banded::zeros((steps + 1) * states, 2 * states - 1));
        for (defect, row) in rows.chunks_exact_mut(2 * states).enumerate() {
            let (step, state) = (defect / states, defect % states);
            let (length, weight, own) =
                (mesh.lengths[step], weights.defects[defect], &middle[defect * states..][..states]);
            for (half, (ends, sign)) in row.chunks_exact_mut(states).zip([(&first, -1.0), (&last, 1.0)]) {
                half[state] = sign * weight;
                add_multiple(half, -weight * length / 6.0, &ends[defect * states..]);
                add_multiple(half, -weight * length / 3.0, own);
                for (through, slope) in own.iter().enumerate() {
                    add_multiple(
                        half,
                        sign * weight * length * length / 12.0 * slope,
                        &ends[(step * states + through) * states..],
                    );
                }
            }
            matrix.add_square(step * states, row, 1.0);
        }
        weights
            .measurements
            .iter()
            .enumerate()
            .for_each(|(slot, &weight)| matrix.add_square(slot, &[weight], 1.0));
        // In a very stiff system, the defects drown the measurements in rounding.
        let factor = matrix.clone().factor().or_else(|| matrix.with_ridge(1e-13).factor())?;
        Some(Self { mesh, weights, middle, rows, factor, slopes })
    }

    /// Adds to a column how the errors change when `term` is added to the rate of `equation`.
    pub fn add_term(
        &self,
        errors: &mut Errors,
        column: usize,
        equation: usize,
        [first, middle, last]: &Staged<Vec<f64>>,
    ) {
        let states = self.mesh.states;
        for (step, length) in self.mesh.lengths.iter().enumerate() {
            let bulge = length * length / 12.0 * (first[step] - last[step]);
            let area = length / 6.0 * (first[step] + 4.0 * middle[step] + last[step]);
            for (state, defect) in (step * states..(step + 1) * states).enumerate() {
                let change = bulge * self.middle[defect * states + equation]
                    + if state == equation { area } else { 0.0 };
                errors.values[defect * errors.width + column] -= change * self.weights.defects[defect];
            }
        }
    }

    /// Each defect's row of slopes, and the first value of the path that it reads.
    fn defect_rows(&self) -> impl Iterator<Item = (usize, &[f64])> {
        let states = self.mesh.states;
        self.rows
            .chunks_exact(2 * states)
            .enumerate()
            .map(move |(defect, row)| (defect - defect % states, row))
    }

    /// Takes from each column what a change of the path can undo. Returns the negatives of those changes, row by row.
    pub fn project(&self, errors: &mut Errors) -> Vec<f64> {
        let (width, weights) = (errors.width, &self.weights.measurements);
        let (defects, misses) = errors.values.split_at_mut(self.weights.defects.len() * width);
        let mut changes = misses.to_vec();
        for (row, weight) in changes.chunks_exact_mut(width).zip(weights) {
            row.iter_mut().for_each(|change| *change *= weight);
        }
        for ((first, slopes), row) in self.defect_rows().zip(defects.chunks_exact(width)) {
            for (change, &slope) in changes[first * width..].chunks_exact_mut(width).zip(slopes) {
                add_multiple(change, slope, row);
            }
        }
        self.factor.solve(&mut changes, width);
        for ((first, slopes), row) in self.defect_rows().zip(defects.chunks_exact_mut(width)) {
            for (change, &slope) in changes[first * width..].chunks_exact(width).zip(slopes) {
                add_multiple(row, -slope, change);
            }
        }
        for ((row, change), weight) in
            misses.chunks_exact_mut(width).zip(changes.chunks_exact(width)).zip(weights)
        {
            add_multiple(row, -weight, change);
        }
        changes
    }

    /// How many of its errors the path absorbs: of each state's defects, and then of each one's measurements.
    pub fn leverages(&self, inverse: &Banded) -> Vec<f64> {
        let states = self.mesh.states;
        let mut sums = vec![0.0; 2 * states];
        for (state, (first, row)) in (0..states).cycle().zip(self.defect_rows()) {
            sums[state] += inverse.form(first, row);
        }
        for (state, (slot, weight)) in (0..states).cycle().zip(self.weights.measurements.iter().enumerate()) {
            sums[states + state] += weight * weight * inverse.at(slot, slot);
        }
        sums
    }

    /// The nats that the path takes to describe, beyond its errors: minus the logarithm of its posterior's volume,
    /// where the weighted defects are what has a prior.
    pub fn path_nats(&self) -> f64 {
        let (states, mut volume) = (self.mesh.states, 0.0);
        let mut block = vec![0.0; states * states];
        for (rows, _) in
            self.rows.chunks_exact(2 * states * states).zip(&self.mesh.lengths).filter(|step| *step.1 > 0.0)
        {
            for (own, row) in block.chunks_exact_mut(states).zip(rows.chunks_exact(2 * states)) {
                own.copy_from_slice(&row[states..]);
            }
            volume += log_determinant(&mut block, states);
        }
        self.factor.log_root() - volume
    }
}

/// Of the size of the determinant, by elimination in place. A step's matrix is near a diagonal one, and needs no pivoting.
fn log_determinant(matrix: &mut [f64], size: usize) -> f64 {
    let pivot = |index: usize| {
        let (own, later) = matrix[index * size..].split_at_mut(size);
        later.chunks_exact_mut(size).for_each(|row| add_multiple(row, -row[index] / own[index], own));
        own[index].abs().ln()
    };
    (0..size).map(pivot).sum()
}
