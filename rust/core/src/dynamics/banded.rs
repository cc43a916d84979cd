//! Symmetric band matrices: the normal equations of a spline, and of the states along a path.

/// The diagonal and `reach` bands under it.
#[derive(Debug, Clone)]
pub struct Banded {
    size: usize,
    reach: usize,
    values: Vec<f64>,
}

/// The lower Cholesky factor of one, with the reciprocals of its diagonal in their place.
pub struct Factor(Banded);

impl Banded {
    pub fn zeros(size: usize, reach: usize) -> Self {
        Self { size, reach, values: vec![0.0; size * (reach + 1)] }
    }

    #[inline]
    fn place(&self, row: usize, column: usize) -> usize {
        (row + 1) * self.reach + column
    }

    /// An entry on or under the diagonal.
    #[inline]
    pub fn at(&self, row: usize, column: usize) -> f64 {
        self.values[self.place(row, column)]
    }

    /// Adds `weight` times the outer product of a vector that is zero but for `entries`, which begin at `first`.
    #[inline]
    pub fn add_square(&mut self, first: usize, entries: &[f64], weight: f64) {
        for (offset, entry) in entries.iter().enumerate() {
            let start = self.place(first + offset, first);
            for (sum, other) in self.values[start..=start + offset].iter_mut().zip(entries) {
                *sum += weight * entry * other;
            }
        }
    }

    /// The quadratic form of such a vector.
    #[inline]
    pub fn form(&self, first: usize, entries: &[f64]) -> f64 {
        let row = |(offset, entry): (usize, &f64)| {
            let row = &self.values[self.place(first + offset, first)..][..=offset];
            entry * (2.0 * dot(&row[..offset], entries) + row[offset] * entry)
        };
        entries.iter().enumerate().map(row).sum()
    }

    /// The quadratic form of a whole vector.
    pub fn whole_form(&self, vector: &[f64]) -> f64 {
        let row = |row: usize| {
            let first = row.saturating_sub(self.reach);
            let before = dot(&self.values[self.place(row, first)..self.place(row, row)], &vector[first..]);
            vector[row] * (2.0 * before + self.at(row, row) * vector[row])
        };
        (0..self.size).map(row).sum()
    }

    /// The trace of its product with a matrix of the same shape.
    pub fn trace_with(&self, other: &Self) -> f64 {
        let diagonal: f64 = (0..self.size).map(|row| self.at(row, row) * other.at(row, row)).sum();
        2.0 * dot(&self.values, &other.values) - diagonal
    }

    pub fn scale(&mut self, factor: f64) {
        self.values.iter_mut().for_each(|value| *value *= factor);
    }

    /// With its diagonal larger by this share.
    pub fn with_ridge(mut self, share: f64) -> Self {
        self.values
            .iter_mut()
            .skip(self.reach)
            .step_by(self.reach + 1)
            .for_each(|value| *value *= 1.0 + share);
        self
    }

    /// `None` unless it is positive definite.
    pub fn factor(mut self) -> Option<Factor> {
        for row in 0..self.size {
            let first = row.saturating_sub(self.reach);
            for column in first..=row {
                let (own, other) = (self.place(row, first), self.place(column, first));
                let (length, values) = (column - first, &mut self.values);
                let rest = values[own + length] - dot(&values[own..own + length], &values[other..]);
                values[own + length] = match column < row {
                    true => rest * values[other + length],
                    false => Some(rest.sqrt().recip()).filter(|root| root.is_normal())?,
                };
            }
        }
        Some(Factor(self))
    }
}

impl Factor {
    /// The logarithm of the root of the matrix's determinant.
    pub fn log_root(&self) -> f64 {
        -(0..self.0.size).map(|row| self.0.at(row, row).ln()).sum::<f64>()
    }

    /// Solves in place for `width` right-hand sides, which are stored row by row.
    pub fn solve(&self, sides: &mut [f64], width: usize) {
        let lower = &self.0;
        for row in 0..lower.size {
            let (earlier, own) = sides[..(row + 1) * width].split_at_mut(row * width);
            for column in row.saturating_sub(lower.reach)..row {
                add_multiple(own, -lower.at(row, column), &earlier[column * width..]);
            }
            own.iter_mut().for_each(|value| *value *= lower.at(row, row));
        }
        for row in (0..lower.size).rev() {
            let (earlier, own) = sides[..(row + 1) * width].split_at_mut(row * width);
            own.iter_mut().for_each(|value| *value *= lower.at(row, row));
            for column in row.saturating_sub(lower.reach)..row {
                add_multiple(&mut earlier[column * width..], -lower.at(row, column), own);
            }
        }
    }

    /// The part of the matrix's inverse that lies within its bands, by Takahashi's recurrence.
    pub fn inverse(&self) -> Banded {
        let lower = &self.0;
        let (mut inverse, mut below) = (Banded::zeros(lower.size, lower.reach), Vec::new());
        for column in (0..lower.size).rev() {
            let (end, pivot) = (lower.size.min(column + lower.reach + 1), lower.at(column, column));
            below.clear();
            below.extend((column + 1..end).map(|row| lower.at(row, column)));
            for row in (column..end).rev() {
                let known = (column + 1..end).map(|other| inverse.at(row.max(other), row.min(other)));
                let sum: f64 = known.zip(&below).map(|(known, factor)| known * factor).sum();
                let place = inverse.place(row, column);
                inverse.values[place] = (if row == column { pivot } else { 0.0 } - sum) * pivot;
            }
        }
        inverse
    }
}

/// Over the shorter of the two.
#[inline]
pub fn dot(first: &[f64], second: &[f64]) -> f64 {
    first.iter().zip(second).map(|(a, b)| a * b).sum()
}

/// Over the shorter of the two.
#[inline]
pub fn add_multiple(sums: &mut [f64], factor: f64, values: &[f64]) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += factor * value);
}

#[test]
fn it_agrees_with_a_dense_matrix() {
    let (mut banded, mut dense) = (Banded::zeros(7, 2), nalgebra::DMatrix::<f64>::identity(7, 7));
    (0..7).for_each(|row| banded.add_square(row, &[1.0], 1.0));
    for first in 0..5 {
        let entries = [1.0 + first as f64, -2.0, 0.3];
        let vector =
            nalgebra::DVector::from_fn(7, |row, _| *entries.get(row.wrapping_sub(first)).unwrap_or(&0.0));
        banded.add_square(first, &entries, 0.5);
        dense += 0.5 * &vector * vector.transpose();
    }
    let (factor, inverse) = (banded.factor().unwrap(), dense.clone().try_inverse().unwrap());
    let mut sides = [1.0; 7];
    factor.solve(&mut sides, 1);
    assert!((factor.log_root() - dense.determinant().ln() / 2.0).abs() < 1e-12);
    for row in 2..7 {
        assert!((sides[row] - inverse.row(row).sum()).abs() < 1e-12);
        assert!((factor.inverse().at(row, row - 2) - inverse[(row, row - 2)]).abs() < 1e-12);
    }
}
