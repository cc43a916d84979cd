//! Scores a model on a batch: weights by least squares, and inner parameters by Gauss-Newton steps.

use super::least_squares::{LeastSquares, MAX_COLUMNS};
use super::link::{Batch, Linked};
use super::model::{Change, MAX_PARAMETERS, MAX_TERMS, Model};
use crate::formula::Evaluator;
use crate::simd::{Buffer, vectors};

const _: () = assert!(1 + MAX_TERMS + MAX_PARAMETERS < MAX_COLUMNS);
/// A child must lower its parent's score by this share, or the two are taken to be the same model.
const LEAST_GAIN: f64 = 1e-4;

/// The most passes in a fit, and the most steps in it that may be cut short because the error rose.
const MOST_PASSES: usize = 12;
const MOST_RETREATS: usize = 2;
/// A step that promises to leave less than this share of the error is a sign of the right form.
const FAST_DESCENT: f64 = 0.15;

/// What scoring needs to know of the whole search.
#[derive(Debug, Clone, Copy)]
pub struct Criterion {
    /// Mean squared errors under this count as equal, so that the simpler model wins.
    pub floor: f64,
    /// The age layers' certainty. A child that wins by this much is fitted in full, as it will be kept.
    pub certainty: f64,
}

impl Criterion {
    /// The unbiased mean squared error, made dearer by complexity.
    fn score(&self, error: f64, rows: usize, unknowns: usize, cost: f64, parsimony: f64) -> f64 {
        let score =
            (error.max(0.0) / (rows as f64 - unknowns as f64) + self.floor) * (parsimony * cost).exp();
        if (unknowns < rows || unknowns == 1) && error.is_finite() && score >= 0.0 {
            score
        } else {
            f64::INFINITY
        }
    }

    fn of(&self, model: &Model, error: f64, batch: &Batch) -> f64 {
        self.score(error, batch.rows.count(), model.unknowns(), model.cost().into(), model.style.parsimony)
    }

    /// The score under which a child of this parent is sure to be kept.
    fn sure_win(&self, parent: f64, batch: &Batch) -> f64 {
        if batch.is_last { parent } else { parent * (-self.certainty / batch.rows.count() as f64).exp() }
    }
}

/// One fit in progress: the intercept, the terms without parameters, the others, then the slopes in the parameters.
#[derive(Debug, Default)]
struct LinearFit {
    solver: LeastSquares,
    /// Each term's column.
    columns: [u8; MAX_TERMS],
    /// The rows' scales times the prefactor.
    scales: Buffer<f64>,
    /// The error without the slopes.
    error: f64,
}

/// The buffers for one parent on one batch.
#[derive(Debug, Default)]
pub struct Solver {
    parent: LinearFit,
    child: LinearFit,
    /// For each term of the parent, its weight and that weight's variance.
    significance: Vec<(f64, f64)>,
    tools: Tools,
}

#[derive(Debug, Default)]
struct Tools {
    evaluator: Evaluator<f64>,
    slopes: Buffer<f64>,
    /// Passes over the batch since they were last counted.
    passes: u64,
}

impl Solver {
    /// Passes over the batch since this was last called.
    pub fn take_passes(&mut self) -> u64 {
        std::mem::take(&mut self.tools.passes)
    }

    /// Fits a model, and keeps the fit for its children.
    pub fn score_parent(&mut self, model: &mut Model, batch: &Batch, criterion: &Criterion) -> f64 {
        model.change = Change::None;
        let fitted = self.parent.run(model, batch, None, &mut self.tools, &|_| true);
        self.significance.clear();
        let Some(error) = fitted else { return f64::INFINITY };
        let LinearFit { solver, columns, .. } = &self.parent;
        model.terms.iter_mut().zip(columns).for_each(|(term, &column)| term.column = Some(column));
        let change = solver.change();
        self.significance.extend(columns[..model.terms.len()].iter().map(|&column| {
            let column = usize::from(column);
            (solver.weights[column] + change[column], solver.variance(column, solver.count()))
        }));
        criterion.of(model, error, batch)
    }

    /// Scores a child of the last parent, as cheaply as its chances allow.
    pub fn score_child(
        &mut self,
        child: &mut Model,
        parent: f64,
        batch: &Batch,
        criterion: &Criterion,
    ) -> f64 {
        let (bar, sure_win) = (parent * (1.0 - LEAST_GAIN), criterion.sure_win(parent, batch));
        if child.change == Change::None {
            return f64::INFINITY;
        }
        if child.change == Change::Added && parent.is_finite() {
            let (estimate, displaced) = self.estimate(child, batch, criterion);
            if estimate >= sure_win.min(bar) {
                return if estimate < bar { estimate } else { f64::INFINITY };
            }
            displaced.into_iter().for_each(|term| child.remove(term));
        }
        child.change = Change::Other;
        let known = parent.is_finite().then_some(&self.parent);
        let (rows, unknowns, cost, parsimony) =
            (batch.rows.count(), child.unknowns(), child.cost(), child.style.parsimony);
        let would_win = |error: f64| criterion.score(error, rows, unknowns, cost.into(), parsimony) < bar;
        let Some(error) = self.child.run(child, batch, known, &mut self.tools, &would_win) else {
            return f64::INFINITY;
        };
        let mut score = criterion.of(child, error, batch);
        // On few rows a useful term can look idle, so only a child that is sure to be kept is pruned.
        while let Some((term, _)) =
            self.child.idlest(child, batch, criterion).filter(|idle| idle.1 < score.min(sure_win))
        {
            child.remove(term);
            let error = self.child.run(child, batch, known, &mut self.tools, &|_| true);
            score = error.map_or(f64::INFINITY, |error| criterion.of(child, error, batch));
            if error.is_none() {
                break;
            }
        }
        if score < bar { score } else { f64::INFINITY }
    }

    /// The score of the parent with the child's last term, and the term that this is best off displacing.
    fn estimate(&mut self, child: &Model, batch: &Batch, criterion: &Criterion) -> (f64, Option<usize>) {
        let LinearFit { solver, columns, scales, error: parent_error } = &mut self.parent;
        let column = solver.next_column();
        self.tools.evaluator.values(child.column_tree(child.terms.len() - 1), &batch.rows.inputs, column);
        self.tools.passes += 1;
        vectors::scale_rows(column, scales);
        let Some(trial) = solver.try_next().filter(|trial| trial.novelty > 0.0) else {
            return (f64::INFINITY, None);
        };
        // The slopes promise a little that the parent's own score leaves out, so only the ratio carries over.
        let scale = *parent_error / solver.error.max(f64::MIN_POSITIVE);
        let (error, parsimony) = (solver.error - trial.gain(), child.style.parsimony);
        let (rows, unknowns, cost) = (batch.rows.count(), child.unknowns(), f64::from(child.cost()));
        let excess = child.cost().saturating_sub(child.style.max_cost);
        let mut best = (
            if excess > 0 {
                f64::INFINITY
            } else {
                criterion.score(error * scale, rows, unknowns, cost, parsimony)
            },
            None,
        );
        for (index, (term, &(weight, variance))) in child.terms.iter().zip(&self.significance).enumerate() {
            let overlap = solver.overlap[usize::from(columns[index])];
            let missed =
                (weight - overlap * trial.weight).powi(2) / (variance + overlap * overlap / trial.novelty);
            let saved = parsimony * f64::from(term.cost);
            // A term that is missed more than the new one gains, and saves little, is not worth an exponential.
            if u32::from(term.cost) >= excess
                && (error + missed) * (1.0 - saved) <= solver.error + criterion.floor * rows as f64
            {
                let fewer = unknowns - 1 - usize::from(term.parameters);
                let score = criterion.score(
                    (error + missed) * scale,
                    rows,
                    fewer,
                    cost - f64::from(term.cost),
                    parsimony,
                );
                if score < best.0 {
                    best = (score, Some(index));
                }
            }
        }
        best
    }
}

impl LinearFit {
    /// Fits the weights and parameters, and returns the sum of squared errors. It gives up once the error that
    /// it can hope for would not win. `parent` holds the columns of unchanged terms.
    fn run(
        &mut self,
        model: &mut Model,
        batch: &Batch,
        parent: Option<&LinearFit>,
        tools: &mut Tools,
        would_win: &dyn Fn(f64) -> bool,
    ) -> Option<f64> {
        let linked = batch.linked(model.style.link, model.style.weighting);
        self.add_fixed_terms(model, batch, linked, parent, tools)?;
        let (fixed, components, count) =
            (self.solver.count(), self.solver.components(), model.parameter_count());
        // On a subset, a step that chance explains would only carry the parameters off.
        let least_gain = if batch.is_last {
            1e-3
        } else {
            ((2.0 + 2.0 * count as f64) / batch.rows.count() as f64).min(0.3)
        };
        let (mut start, mut step) = ([0.0; MAX_PARAMETERS], [0.0; MAX_PARAMETERS]);
        let (mut best, mut retreats, mut is_final) = (f64::INFINITY, 0, count == 0);
        for pass in 0.. {
            if pass > 0 {
                self.solver.rewind(&linked.target, fixed, &components);
            }
            let error = self.add_tuned_terms(model, batch, tools);
            if error.is_some_and(|error| error < best || is_final) {
                best = error?;
                self.add_slopes(count, tools);
                let ratio = (self.solver.error / best).clamp(0.0, 1.0);
                // A step that promises much is taken on trust; otherwise a few more like it must be enough to win.
                let is_hopeless = ratio > FAST_DESCENT && !would_win(best * ratio.powi(3));
                let has_converged = ratio > 1.0 - least_gain || best < 1e-24;
                if is_final || pass >= MOST_PASSES || has_converged || is_hopeless {
                    break;
                }
                self.plan_step(model, &mut start, &mut step);
            } else if pass == 0 || is_final {
                return None;
            } else {
                retreats += 1;
                is_final = retreats > MOST_RETREATS;
                if is_final && !would_win(best) {
                    return None;
                }
                step.iter_mut().for_each(|step| *step *= if is_final { 0.0 } else { 0.25 });
            }
            model
                .parameters_mut()
                .zip(start.iter().zip(&step))
                .for_each(|(value, (start, step))| *value = start + step);
        }
        model.intercept = self.solver.weights[0];
        for (term, &column) in model.terms.iter_mut().zip(&self.columns) {
            term.weight = self.solver.weights[usize::from(column)];
        }
        self.error = best;
        Some(best)
    }

    fn add_fixed_terms(
        &mut self,
        model: &Model,
        batch: &Batch,
        linked: &Linked,
        parent: Option<&LinearFit>,
        tools: &mut Tools,
    ) -> Option<()> {
        self.scales.set_len(linked.scales.len());
        if model.prefactor().is_empty() {
            self.scales.copy_from_slice(&linked.scales);
        } else {
            tools.evaluator.values(model.prefactor(), &batch.rows.inputs, &mut self.scales);
            vectors::scale_rows(&mut self.scales, &linked.scales);
        }
        self.solver.begin(&linked.target);
        self.solver.next_column().copy_from_slice(&self.scales);
        self.solver.add_next()?;
        for index in 0..model.terms.len() {
            let term = model.terms[index];
            if term.parameters > 0 {
                continue;
            }
            self.columns[index] = self.solver.count() as u8;
            let column = self.solver.next_column();
            if let Some((parent, known)) = parent.zip(term.column) {
                column.copy_from_slice(parent.solver.column(known.into()));
            } else {
                tools.evaluator.values(model.column_tree(index), &batch.rows.inputs, column);
                vectors::scale_rows(column, &self.scales);
            }
            self.solver.add_next()?;
        }
        Some(())
    }

    /// Adds the terms with parameters, keeps their slopes for later, and solves.
    fn add_tuned_terms(&mut self, model: &Model, batch: &Batch, tools: &mut Tools) -> Option<f64> {
        let stride = self.scales.len();
        tools.passes += 1;
        tools.slopes.set_len(model.parameter_count() * stride);
        let mut slopes = &mut tools.slopes[..];
        for (index, term) in model.terms.iter().enumerate().filter(|(_, term)| term.parameters > 0) {
            self.columns[index] = self.solver.count() as u8;
            let own = slopes.split_off_mut(..usize::from(term.parameters) * stride)?;
            let column = self.solver.next_column();
            tools.evaluator.gradient(model.column_tree(index), &batch.rows.inputs, column, own);
            vectors::scale_rows(column, &self.scales);
            self.solver.add_next()?;
        }
        self.solver.settle();
        self.solver.error.is_finite().then_some(self.solver.error)
    }

    fn add_slopes(&mut self, count: usize, tools: &Tools) {
        for slope in tools.slopes.chunks(self.scales.len()).take(count) {
            let column = self.solver.next_column();
            column.copy_from_slice(slope);
            vectors::scale_rows(column, &self.scales);
            if self.solver.add_next().is_none() {
                self.solver.next_column().fill(0.0);
                self.solver.add_next();
            }
        }
    }

    /// A slope's weight is its term's weight times the parameter's step.
    fn plan_step(&self, model: &mut Model, start: &mut [f64], step: &mut [f64]) {
        let change = self.solver.change();
        let owners = model.terms.iter().zip(self.columns);
        let owners = owners
            .flat_map(|(term, column)| std::iter::repeat_n(usize::from(column), term.parameters.into()));
        for ((step, slope), owner) in step.iter_mut().zip(&change[1 + model.terms.len()..]).zip(owners) {
            *step = Some(slope / self.solver.weights[owner]).filter(|step| step.is_finite()).unwrap_or(0.0);
        }
        start.iter_mut().zip(model.parameters_mut()).for_each(|(start, value)| *start = *value);
    }

    /// The term that the model would miss least, and the score without it.
    fn idlest(&self, model: &Model, batch: &Batch, criterion: &Criterion) -> Option<(usize, f64)> {
        let (unknowns, cost) = (model.unknowns(), model.cost());
        let without = model.terms.iter().zip(self.columns).map(|(term, column)| {
            let variance = self.solver.variance(column.into(), 1 + model.terms.len());
            let error = self.error + if variance > 0.0 { term.weight * term.weight / variance } else { 0.0 };
            let (unknowns, cost) = (unknowns - 1 - usize::from(term.parameters), cost - u32::from(term.cost));
            criterion.score(error, batch.rows.count(), unknowns, cost.into(), model.style.parsimony)
        });
        without.enumerate().min_by(|a, b| a.1.total_cmp(&b.1))
    }
}
