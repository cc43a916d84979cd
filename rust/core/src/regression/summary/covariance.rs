//! How well some rows determine a tree's numbers.

use nalgebra::DMatrix;

use crate::formula::Node;
use crate::regression::data::Rows;
use crate::regression::data::statistics::quantile;
use crate::regression::noise::{Loss, SQUARED};
use crate::regression::optimize::{Curvature, Objective, Optimizer, Unknowns, norm};

/// The covariance of a tree's unknowns, over the directions that the rows determine.
#[derive(Clone)]
pub struct Covariance {
    pub matrix: DMatrix<f64>,
    /// `L` in `L Lᵀ`, if the matrix keeps too few digits.
    pub root: Option<DMatrix<f64>>,
    is_determined: Vec<bool>,
}

/// Errors that are not alike and independent, as least squares takes them to be.
pub struct Errors<'a> {
    /// Each row's standard deviation, in the terms of the loss.
    pub deviations: Vec<f64>,
    /// Errors beyond this no longer pull on a robust fit.
    pub threshold: f64,
    /// The correlation of neighbours, and the order in which rows are neighbours.
    pub correlation: Option<(f64, &'a [u32])>,
}

impl Covariance {
    /// The inverse of a curvature, times `variance`.
    pub fn of(curvature: &Curvature, variance: f64) -> Self {
        if let Some((root, is_determined)) = curvature.covariance_root() {
            return Self::from_root(root * variance.sqrt(), is_determined);
        }
        let (inverse, is_determined) = curvature.determined_covariance();
        Self { matrix: inverse * variance, root: None, is_determined }
    }

    fn from_root(root: DMatrix<f64>, is_determined: Vec<bool>) -> Self {
        Self { matrix: &root * root.transpose(), root: Some(root), is_determined }
    }

    pub fn scale(&mut self, factor: f64) {
        self.matrix *= factor;
        self.root.iter_mut().for_each(|root| *root *= factor.sqrt());
    }

    /// The sandwich estimate `H⁻¹ V H⁻¹`, from the Hessian `H` of the loss and the variance `V` of its gradient.
    pub fn sandwich(
        nodes: &[Node],
        loss: &Loss,
        rows: &Rows,
        errors: &Errors,
        optimizer: &mut Optimizer,
    ) -> Self {
        let threshold = errors.threshold.max(1e-3 * quantile(&errors.deviations, 0.0));
        let moments = errors.deviations.iter().map(|&deviation| {
            let reach = (threshold / deviation).min(10.0);
            let inside = libm::erf(reach / std::f64::consts::SQRT_2);
            let density = (-reach * reach / 2.0).exp() / std::f64::consts::TAU.sqrt();
            let square = (inside - 2.0 * reach * density).max(0.0) + reach * reach * (1.0 - inside);
            (inside.sqrt(), deviation * square.sqrt())
        });
        let (hessian_factors, gradient_factors): (Vec<f64>, Vec<f64>) = moments.unzip();
        let (unknowns, stride) = (Unknowns::of(nodes), rows.inputs.stride());
        let loss = if errors.threshold.is_finite() { SQUARED } else { loss };
        let hessian = optimizer.measure(
            nodes,
            &unknowns,
            Objective { loss, rows: &rows.scaled(hessian_factors.into_iter()) },
        );
        let slopes = optimizer
            .linearise(nodes, unknowns.slots.len(), loss, &rows.scaled(gradient_factors.into_iter()))
            .1;
        let mut gradients = DMatrix::zeros(rows.count(), unknowns.count());
        for (column, &slot) in slopes.chunks(stride).skip(1).zip(&unknowns.slots) {
            let row = |place: usize| errors.correlation.map_or(place, |(_, order)| order[place] as usize);
            let finite = |value: f64| if value.is_finite() { value } else { 0.0 };
            gradients
                .column_mut(slot)
                .iter_mut()
                .enumerate()
                .for_each(|(place, sum)| *sum += finite(column[row(place)]));
        }
        let inverse = Self::of(&hessian, 1.0);
        if let Some(root) = &inverse.root {
            gradients *= root;
        }
        // Each row's gradient with those of the earlier rows, which fade by the correlation at each step.
        let (mut filtered, fading) =
            (gradients.clone(), errors.correlation.map_or(0.0, |(coefficient, _)| coefficient));
        for mut column in filtered.column_iter_mut() {
            (1..rows.count()).for_each(|place| column[place] += fading * column[place - 1]);
        }
        let shared = gradients.tr_mul(&filtered);
        let mut variance = &shared + shared.transpose() - gradients.tr_mul(&gradients);
        if let Some(root) = &inverse.root {
            // Unknowns that are not determined have no variance of their own.
            let ridge = 1e-12 * variance.diagonal().amax();
            variance.set_diagonal(&variance.diagonal().add_scalar(ridge));
            let mixed = variance.cholesky().map(|factors| root * factors.l());
            return Self::from_root(mixed.unwrap_or_else(|| root * f64::NAN), inverse.is_determined);
        }
        Self { matrix: &inverse.matrix * variance * &inverse.matrix, ..inverse }
    }

    /// The unknowns' standard errors.
    pub fn errors(&self) -> Vec<f64> {
        let error = |(index, &is_determined): (usize, &bool)| match is_determined {
            true => match &self.root {
                Some(root) => norm(root.row(index).iter().copied()),
                None => self.matrix[(index, index)].sqrt(),
            },
            false => f64::INFINITY,
        };
        self.is_determined.iter().enumerate().map(error).collect()
    }
}
