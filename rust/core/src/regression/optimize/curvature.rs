//! Normal equations, summed over chunks of rows.

use nalgebra::{Cholesky, DMatrix, DVector, Dyn};

use super::Unknowns;
use crate::simd::vectors;

/// For each unknown, this keeps the equations solvable where some are redundant.
const RIDGE: f64 = 2e-15;
/// A direction of the unknowns that moves the predictions by less than this share is not determined.
const SINGULAR: f64 = 1e-14;

/// A tree's loss, and how it changes with the unknowns.
#[derive(Debug, Clone)]
pub struct Curvature {
    /// The mean loss. Infinite if the tree or the loss is not finite on every row.
    pub loss: f64,
    /// The rows that were summed.
    pub rows: usize,
    /// Half the Hessian of the summed loss, and half its negative gradient.
    hessian: DMatrix<f64>,
    pub(super) descent: DVector<f64>,
}

/// A [`Curvature`] to which rows are still being added.
pub struct Sums<'a> {
    slots: &'a [usize],
    dots: Vec<f64>,
    total: Curvature,
}

impl<'a> Sums<'a> {
    pub fn new(unknowns: &'a Unknowns) -> Self {
        let count = unknowns.count();
        let (hessian, descent) = (DMatrix::zeros(count, count), DVector::zeros(count));
        let total = Curvature { loss: 0.0, rows: 0, hessian, descent };
        Self { slots: &unknowns.slots, dots: vec![0.0; unknowns.slots.len() + 1], total }
    }

    /// Adds `rows` rows with this summed loss. `matrix` is a column of errors, then one of slopes for each parameter.
    pub fn add(&mut self, rows: usize, loss: f64, matrix: &[f64]) {
        let Self { slots, dots, total } = self;
        (total.rows, total.loss) = (total.rows + rows, total.loss + loss);
        for (index, column) in matrix.chunks(matrix.len() / dots.len()).skip(1).enumerate() {
            vectors::dots(matrix, column, &mut dots[..index + 2]);
            total.descent[slots[index]] += dots[0];
            for (other, dot) in dots[1..index + 2].iter().enumerate() {
                total.hessian[(slots[index], slots[other])] += dot;
                total.hessian[(slots[other], slots[index])] += if other < index { *dot } else { 0.0 };
            }
        }
    }

    pub fn finish(self) -> Curvature {
        let Curvature { loss, rows, mut hessian, mut descent } = self.total;
        hessian.iter_mut().chain(&mut descent).filter(|sum| !sum.is_finite()).for_each(|sum| *sum = 0.0);
        Curvature {
            loss: if loss.is_finite() { loss / rows as f64 } else { f64::INFINITY },
            rows,
            hessian,
            descent,
        }
    }
}

impl Curvature {
    /// What brings the matrix's diagonal to one, as unknowns come in any size. Zero for those that cannot move.
    fn scales(&self, is_free: impl Fn(usize) -> bool) -> DVector<f64> {
        let scale = |index, _, square: f64| match is_free(index) && square.is_normal() {
            true => square.sqrt().recip(),
            false => 0.0,
        };
        self.hessian.diagonal().map_with_location(scale)
    }

    fn factors(&self, scales: &DVector<f64>, damping: impl Fn(usize) -> f64) -> Option<Cholesky<f64, Dyn>> {
        let mut unit = rescaled(&self.hessian, scales);
        unit.set_partial_diagonal((0..scales.len()).map(|i| 1.0 + damping(i) + RIDGE * scales.len() as f64));
        unit.cholesky()
    }

    /// The step to the minimum. `damping` holds back each unknown, and freezes those where it is `None`.
    pub(super) fn step(&self, damping: impl Fn(usize) -> Option<f64>) -> Option<DVector<f64>> {
        let scales = self.scales(|index| damping(index).is_some());
        let factors = self.factors(&scales, |index| damping(index).unwrap_or(0.0))?;
        let step = factors.solve(&self.descent.component_mul(&scales)).component_mul(&scales);
        step.iter().all(|change| change.is_finite()).then_some(step)
    }

    /// The sums of the products of the scaled slopes.
    pub fn hessian(&self) -> &DMatrix<f64> {
        &self.hessian
    }

    /// The covariance of the unknowns where each scaled error has a variance of one. Redundant ones get a vast one.
    pub fn covariance(&self) -> Option<DMatrix<f64>> {
        let scales = self.scales(|_| true);
        let factors = self.factors(&scales, |_| SINGULAR * scales.len() as f64)?;
        Some(rescaled(&factors.inverse(), &scales))
    }

    /// The same over the directions that the rows determine, and for each unknown whether they determine it.
    pub fn determined_covariance(&self) -> (DMatrix<f64>, Vec<bool>) {
        let (scales, count) = (self.scales(|_| true), self.descent.len());
        let mut inverse = DMatrix::zeros(count, count);
        let eigen =
            (count > 0).then(|| rescaled(&self.hessian, &scales).try_symmetric_eigen(f64::EPSILON, 1000));
        let Some(eigen) = eigen.flatten() else { return (inverse, vec![false; count]) };
        let mut is_determined = vec![true; count];
        for (&value, direction) in eigen.eigenvalues.iter().zip(eigen.eigenvectors.column_iter()) {
            if value > SINGULAR * count as f64 {
                inverse += direction * direction.transpose() / value;
            } else {
                let flags = is_determined.iter_mut().zip(&direction);
                flags.for_each(|(flag, share)| *flag &= share.abs() < 1e-4);
            }
        }
        (rescaled(&inverse, &scales), is_determined)
    }
}

fn rescaled(matrix: &DMatrix<f64>, scales: &DVector<f64>) -> DMatrix<f64> {
    matrix.map_with_location(|i, j, value| value * scales[i] * scales[j])
}
