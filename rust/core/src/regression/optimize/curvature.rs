//! Normal equations, summed over chunks of rows. Where they have lost their digits, a factorisation stands in.

use std::borrow::Cow;

use nalgebra::{Cholesky, DMatrix, DVector, Dyn};

use super::{Factorisation, Unknowns};
use crate::simd::vectors;

/// For each unknown, this keeps the equations solvable where some are redundant.
const RIDGE: f64 = 2e-15;
/// A direction of the unknowns that moves the predictions by less than this share is not determined.
const SINGULAR: f64 = 1e-14;
/// Normal equations keep enough digits if each column differs from a mix of the others by this share.
const WELL_CONDITIONED: f64 = 1e-4;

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
    pub(super) factorisation: Option<Factorisation>,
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
        let total = Curvature { loss: 0.0, rows: 0, hessian, descent, factorisation: None };
        Self { slots: &unknowns.slots, dots: vec![0.0; unknowns.slots.len() + 1], total }
    }

    /// Adds `rows` rows with this summed loss. `matrix` is a column of errors, then one of slopes for each parameter.
    pub fn add(&mut self, rows: usize, loss: f64, matrix: &[f64]) {
        let Self { slots, dots, total } = self;
        (total.rows, total.loss) = (total.rows + rows, total.loss + loss);
        let (stride, mut matrix) = (matrix.len() / dots.len(), Cow::Borrowed(matrix));
        for index in 0..slots.len() {
            let column = (index + 1) * stride..(index + 2) * stride;
            vectors::dots(&matrix, &matrix[column.clone()], &mut dots[..index + 2]);
            if !dots[index + 1].is_finite() && loss.is_finite() {
                // A finite value with no finite slope, as of `1/(1 + k/x)` at zero, stays put however the unknowns move.
                let slopes = matrix.to_mut()[column.clone()].iter_mut();
                slopes.filter(|slope| !slope.is_finite()).for_each(|slope| *slope = 0.0);
                vectors::dots(&matrix, &matrix[column], &mut dots[..index + 2]);
            }
            total.descent[slots[index]] += dots[0];
            for (other, dot) in dots[1..index + 2].iter().enumerate() {
                total.hessian[(slots[index], slots[other])] += dot;
                total.hessian[(slots[other], slots[index])] += if other < index { *dot } else { 0.0 };
            }
        }
    }

    pub fn finish(self) -> Curvature {
        let Curvature { loss, rows, mut hessian, mut descent, factorisation } = self.total;
        hessian.iter_mut().chain(&mut descent).filter(|sum| !sum.is_finite()).for_each(|sum| *sum = 0.0);
        Curvature {
            loss: if loss.is_finite() { loss / rows as f64 } else { f64::INFINITY },
            rows,
            hessian,
            descent,
            factorisation,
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

    /// Whether the normal equations keep enough digits, and no square has left float64's range.
    pub(super) fn is_accurate(&self) -> bool {
        let is_firm = |factors: Cholesky<f64, Dyn>| {
            factors.l_dirty().diagonal().iter().all(|&pivot| pivot > WELL_CONDITIONED)
        };
        self.hessian.diagonal().iter().all(|square| (1e-200..1e200).contains(square))
            && self.factors(&self.scales(|_| true), |_| 0.0).is_some_and(is_firm)
    }

    /// The fall in the mean loss that a step promises.
    pub(super) fn promise(&self, step: &DVector<f64>) -> f64 {
        let exact = self.factorisation.as_ref().map(|factor| factor.promise(step.as_slice()));
        exact.unwrap_or_else(|| step.dot(&self.descent)) / self.rows as f64
    }

    /// A root `L` of the covariance `L Lᵀ`, if the normal equations would not do, and which unknowns are determined.
    pub fn covariance_root(&self) -> Option<(DMatrix<f64>, Vec<bool>)> {
        let (rows, is_determined) = self.factorisation.as_ref()?.covariance_root();
        Some((DMatrix::from_fn(rows.len(), rows.len(), |i, j| rows[i][j]), is_determined))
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
