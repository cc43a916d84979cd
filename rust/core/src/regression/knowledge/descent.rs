//! Fits a tree's numbers under any loss, where some of them stand in several places or have bounds.

use std::ops::Range;
use std::time::Instant;

use nalgebra::{DMatrix, DVector};

use super::loss::{Loss, Pull};
use super::template::named_constant;
use crate::formula::{Evaluator, Node, Op};
use crate::regression::constants::Effort;
use crate::regression::rows::{Data, Rows, Source, Weighting};
use crate::simd::{Buffer, vectors};

/// Huber's usual threshold, 1.345 standard deviations, in median absolute errors of Gaussian noise.
const HUBER_MEDIANS: f64 = 1.345 * DEVIATION_IN_MEDIANS;
/// The standard deviation of Gaussian noise, in median absolute errors.
pub const DEVIATION_IN_MEDIANS: f64 = 1.4826;

/// How many stages a fit may add while each cuts the usual error sharply.
const MORE_STAGES: i32 = 8;

/// The numbers to fit in one tree.
#[derive(Debug, Clone, Default)]
pub struct Unknowns {
    /// The unknown that each parameter node holds.
    pub slots: Vec<usize>,
    /// The position of each unknown's first node.
    pub positions: Vec<usize>,
}

impl Unknowns {
    /// One for each constant of a template, however often it stands, and one for each other parameter.
    pub fn of(nodes: &[Node]) -> Self {
        let mut unknowns = Self::default();
        for (position, node) in nodes.iter().enumerate().filter(|(_, node)| node.op == Op::Parameter) {
            let is_same = |&first: &usize| named_constant(node).is_some() && nodes[first].input == node.input;
            let slot = unknowns.positions.iter().position(is_same).unwrap_or_else(|| {
                unknowns.positions.push(position);
                unknowns.positions.len() - 1
            });
            unknowns.slots.push(slot);
        }
        unknowns
    }

    pub fn count(&self) -> usize {
        self.positions.len()
    }

    /// Gives each unknown the value `change(unknown, its first node)`.
    pub fn set(&self, nodes: &mut [Node], change: impl Fn(usize, &Node) -> f64) {
        let values: Vec<f64> =
            (0..self.count()).map(|slot| change(slot, &nodes[self.positions[slot]])).collect();
        let parameters = nodes.iter_mut().filter(|node| node.op == Op::Parameter);
        parameters.zip(&self.slots).for_each(|(node, &slot)| node.value = values[slot]);
    }
}

/// A tree's loss, and how it changes with the unknowns.
#[derive(Debug, Clone)]
pub struct Measured {
    /// The weighted mean loss. Infinite if the tree or the loss is not finite on every row.
    pub loss: f64,
    /// The weighted mean squared error.
    pub squares: f64,
    /// The rows that were summed.
    pub rows: usize,
    /// Half the curvature of the summed loss.
    pub gram: DMatrix<f64>,
    force: DVector<f64>,
}

impl Measured {
    /// The step to the minimum. `damping` holds back each unknown, and freezes those where it is `None`.
    fn step(&self, damping: impl Fn(usize) -> Option<f64>) -> Option<DVector<f64>> {
        let count = self.force.len();
        let scale = DVector::from_fn(count, |index, _| match (damping(index), self.gram[(index, index)]) {
            (Some(_), square) if square.is_normal() => square.sqrt().recip(),
            _ => 0.0,
        });
        let unit = self.gram.map_with_location(|i, j, value| match i == j {
            true => 1.0 + damping(i).unwrap_or(0.0) + 2e-15 * count as f64,
            false => value * scale[i] * scale[j],
        });
        Some(unit.cholesky()?.solve(&self.force.component_mul(&scale)).component_mul(&scale))
    }
}

/// Measures and fits trees on one table.
#[derive(Debug)]
pub struct Descent<'a> {
    loss: &'a Loss,
    size: f64,
    /// Whether a row's root weight scales its error inside the loss, as an error bar does, and not the loss.
    scales_errors: bool,
    bounds: &'a [[f64; 2]],
    /// What [`Loss::pulls`] takes as its width.
    pub width: f64,
    /// When to stop improving a fit.
    pub deadline: Option<Instant>,
    /// Point evaluations so far.
    pub evaluations: u64,
    evaluator: Evaluator<f64>,
    matrix: Buffer<f64>,
    roots: Buffer<f64>,
    pulls: Vec<Pull>,
}

impl<'a> Descent<'a> {
    /// `bounds` are those of a template's constants.
    pub fn new(loss: &'a Loss, data: &Data, known_errors: bool, bounds: &'a [[f64; 2]]) -> Self {
        Self {
            loss,
            size: data.size,
            scales_errors: known_errors && loss.is_robust(),
            bounds,
            width: 0.0,
            deadline: None,
            evaluations: 0,
            evaluator: Evaluator::default(),
            matrix: Buffer::default(),
            roots: Buffer::default(),
            pulls: Vec::new(),
        }
    }

    /// The tree's value on each row.
    pub fn values(&mut self, nodes: &[Node], rows: &Rows) -> &[f64] {
        self.evaluations += rows.count() as u64;
        self.matrix.set_len(rows.inputs.stride());
        self.evaluator.values(nodes, &rows.inputs, &mut self.matrix);
        &self.matrix[..rows.count()]
    }

    /// Each row's pull on these predictions, with its weight in it.
    pub fn pulls(&mut self, predictions: &[f64], rows: &Rows) -> &[Pull] {
        let (targets, scales) = (&rows.target[..rows.count()], rows.scales(Weighting::Given));
        if self.scales_errors {
            let scaled = |values: &[f64]| -> Vec<f64> {
                values.iter().zip(scales).map(|(value, scale)| value * scale * self.size).collect()
            };
            self.loss.pulls(&scaled(targets), &scaled(predictions), self.width, &mut self.pulls);
        } else {
            self.loss.pulls(targets, predictions, self.width, &mut self.pulls);
        }
        for (pull, scale) in self.pulls.iter_mut().zip(scales) {
            let (root, weight) = (scale * self.size, (scale * self.size).powi(2));
            let (of_value, of_force) = if self.scales_errors { (1.0, root) } else { (weight, weight) };
            *pull = Pull {
                value: if weight > 0.0 { pull.value * of_value } else { 0.0 },
                force: pull.force * of_force,
                stiffness: pull.stiffness * weight,
            };
        }
        &self.pulls
    }

    /// The size of each row's error as the loss sees it, or NaN where the row has no weight.
    pub fn errors(&mut self, nodes: &[Node], rows: &Rows) -> Vec<f64> {
        let (size, scales_errors) = (self.size, self.scales_errors);
        let pairs = rows.target.iter().zip(rows.scales(Weighting::Given));
        let error = |(value, (y, &scale)): (&f64, (&f64, &f64))| match scale > 0.0 {
            true => (y - value).abs().min(f64::MAX) * if scales_errors { scale * size } else { 1.0 },
            false => f64::NAN,
        };
        self.values(nodes, rows).iter().zip(pairs).map(error).collect()
    }

    /// The error that this share of the rows stays under, or rounding if that is more.
    pub fn usual_error(&mut self, nodes: &[Node], rows: &Rows, share: f64) -> f64 {
        quantile(&self.errors(nodes, rows), share).max(1e-14 * self.size)
    }

    /// The threshold of Huber's loss that suits a tree's errors.
    pub fn huber_threshold(&mut self, nodes: &[Node], rows: &Rows) -> f64 {
        HUBER_MEDIANS * self.usual_error(nodes, rows, 0.5)
    }

    /// The loss, and its curvature in `unknowns`, which are all of the tree's or none.
    pub fn measure(&mut self, nodes: &[Node], unknowns: &Unknowns, source: &dyn Source) -> Measured {
        let (slots, count) = (&unknowns.slots, unknowns.count());
        let (mut gram, mut force) = (DMatrix::<f64>::zeros(count, count), DVector::<f64>::zeros(count));
        let (mut loss, mut squares, mut total, mut dots) = (0.0, 0.0, 0, vec![0.0; slots.len() + 1]);
        let (mut matrix, mut roots) = (std::mem::take(&mut self.matrix), std::mem::take(&mut self.roots));
        source.each_chunk(nodes, &mut |nodes, rows| {
            let (stride, used, size) = (rows.inputs.stride(), rows.count(), self.size);
            matrix.set_len((1 + slots.len()) * stride);
            let (values, slopes) = matrix.split_at_mut(stride);
            self.evaluator.gradient(nodes, &rows.inputs, values, slopes);
            let scaled = values[..used].iter().zip(rows.target.iter().zip(rows.scales(Weighting::Given)));
            squares += scaled.map(|(value, (y, scale))| ((y - value) * scale * size).powi(2)).sum::<f64>();
            let pulls = self.pulls(&values[..used], rows);
            loss += pulls.iter().map(|pull| pull.value).sum::<f64>();
            total += used;
            if count == 0 {
                return;
            }
            roots.set_len(stride);
            for ((root, error), pull) in roots.iter_mut().zip(values.iter_mut()).zip(pulls) {
                *root = pull.stiffness.sqrt();
                *error = if *root > 0.0 { pull.force / *root } else { 0.0 };
            }
            roots[used..].fill(0.0);
            values[used..].fill(0.0);
            vectors::scale_rows(slopes, &roots);
            for (index, column) in matrix.chunks(stride).skip(1).enumerate() {
                vectors::dots(&matrix, column, &mut dots[..index + 2]);
                force[slots[index]] += dots[0];
                for (other, dot) in dots[1..index + 2].iter().enumerate() {
                    gram[(slots[index], slots[other])] += dot;
                    gram[(slots[other], slots[index])] += if other < index { *dot } else { 0.0 };
                }
            }
        });
        (self.matrix, self.roots) = (matrix, roots);
        self.evaluations += total as u64;
        let finite = |value: f64| if value.is_finite() { value } else { 0.0 };
        Measured {
            loss: if (loss + squares).is_finite() { loss / total as f64 } else { f64::INFINITY },
            squares: squares / total as f64,
            rows: total,
            gram: gram.map(finite),
            force: force.map(finite),
        }
    }

    pub fn is_late(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// The loss alone.
    pub fn loss(&mut self, nodes: &[Node], source: &dyn Source) -> f64 {
        self.measure(nodes, &Unknowns::default(), source).loss
    }

    /// The lowest and highest value that a parameter may have.
    pub fn range(&self, node: &Node) -> [f64; 2] {
        named_constant(node).and_then(|index| self.bounds.get(index).copied()).unwrap_or([f64::MIN, f64::MAX])
    }

    fn moved(&self, nodes: &[Node], unknowns: &Unknowns, step: &DVector<f64>) -> Vec<Node> {
        let mut moved = nodes.to_vec();
        unknowns.set(&mut moved, |slot, node| {
            let [low, high] = self.range(node);
            (node.value + step[slot]).max(low).min(high)
        });
        moved
    }

    /// The damped step, without the unknowns that it would push against their bounds.
    fn bounded_step(
        &self,
        nodes: &[Node],
        unknowns: &Unknowns,
        current: &Measured,
        damping: impl Fn(usize) -> Option<f64>,
    ) -> Option<DVector<f64>> {
        current.step(|slot| {
            let node = &nodes[unknowns.positions[slot]];
            let [low, high] = self.range(node);
            let is_stuck = if current.force[slot] < 0.0 { node.value <= low } else { node.value >= high };
            damping(slot).filter(|_| !is_stuck)
        })
    }

    /// Measures a tree after solving for the unknowns that are `linear`.
    pub fn project(
        &mut self,
        nodes: &mut Vec<Node>,
        unknowns: &Unknowns,
        linear: &[bool],
        source: &dyn Source,
    ) -> Measured {
        let before = self.measure(nodes, unknowns, source);
        if !linear.contains(&true) || !before.loss.is_finite() {
            return before;
        }
        let step = self.bounded_step(nodes, unknowns, &before, |slot| linear[slot].then_some(0.0));
        let Some(moved) = step.map(|step| self.moved(nodes, unknowns, &step)) else { return before };
        let after = self.measure(&moved, unknowns, source);
        if after.loss >= before.loss {
            return before;
        }
        *nodes = moved;
        after
    }

    /// Levenberg-Marquardt at the present width. Unknowns marked in `linear`, which may be empty, are solved
    /// for after each step: that is variable projection, which follows curved valleys in far fewer steps.
    pub fn descend(
        &mut self,
        nodes: &mut Vec<Node>,
        linear: &[bool],
        source: &dyn Source,
        effort: Effort,
    ) -> Measured {
        let unknowns = Unknowns::of(nodes);
        let mut current = self.project(nodes, &unknowns, linear, source);
        let mut damping = 0.0;
        for _ in 0..effort.passes {
            if self.is_late() {
                break;
            }
            let held = |slot: usize| Some(if linear.get(slot) == Some(&true) { 0.0 } else { damping });
            let Some(mut step) = self.bounded_step(nodes, &unknowns, &current, held) else {
                damping = f64::max(damping * 10.0, 1e-10);
                continue;
            };
            let promised = step.dot(&current.force) / current.rows as f64;
            if !current.loss.is_finite() || promised <= effort.tolerance * current.loss || damping > 1e9 {
                break;
            }
            let mut trial = self.moved(nodes, &unknowns, &step);
            let mut next = self.project(&mut trial, &unknowns, linear, source);
            if next.loss >= current.loss {
                damping = f64::max(damping * 10.0, 1e-8);
                continue;
            }
            // The squares that stand in for a loss with a kink are too stiff, so their steps fall short.
            let mut reach =
                if self.loss.is_quadratic() || current.loss - next.loss < 1.2 * promised { 0 } else { 12 };
            while reach > 0 && !self.is_late() {
                step *= 2.0;
                let farther = self.moved(nodes, &unknowns, &step);
                let measured = self.measure(&farther, &unknowns, source);
                if measured.loss >= next.loss {
                    break;
                }
                (trial, next, reach) = (farther, measured, reach - 1);
            }
            (*nodes, current, damping) = (trial, next, damping / 10.0);
        }
        current
    }

    /// Fits a tree, with a width that follows its errors on `sample`. A kink is rounded less at each of `stages`.
    pub fn settle(
        &mut self,
        nodes: &mut Vec<Node>,
        linear: &[bool],
        source: &dyn Source,
        sample: &Rows,
        stages: Range<i32>,
        effort: Effort,
    ) {
        if !matches!(self.loss, Loss::Absolute | Loss::Huber | Loss::Own(_)) {
            self.width = 0.0;
            self.descend(nodes, linear, source, effort);
            return;
        }
        let mut before = 0.0;
        for stage in stages.start..stages.end + MORE_STAGES {
            let errors = self.errors(nodes, sample);
            let usual = quantile(&errors, 0.5).max(1e-14 * self.size);
            // Errors that keep collapsing are those of a law that is exact but for outliers.
            if stage >= stages.end && usual > 0.2 * before {
                break;
            }
            let is_huber = matches!(self.loss, Loss::Huber);
            self.width =
                usual * if is_huber { HUBER_MEDIANS } else { 0.3 * 0.1_f64.powi(stage.min(stages.end - 1)) };
            // Gains are weighed against the usual rows' share of the loss, not the outliers'.
            let total: f64 = errors.iter().filter(|error| !error.is_nan()).sum();
            let tolerance = effort.tolerance * (usual * errors.len() as f64 / total).min(1.0);
            self.descend(nodes, linear, source, Effort { tolerance, ..effort });
            before = usual;
        }
    }
}

/// The value that this share of those that are not NaN stays under.
pub fn quantile(values: &[f64], share: f64) -> f64 {
    let mut known: Vec<f64> = values.iter().copied().filter(|value| !value.is_nan()).collect();
    let Some(last) = known.len().checked_sub(1) else { return 0.0 };
    *known.select_nth_unstable_by(((share * (last + 1) as f64) as usize).min(last), f64::total_cmp).1
}
