//! The triangular factor `R` of a least-squares problem, built a row at a time by Givens rotations.
//!
//! It keeps the digits that normal equations lose, and no square is taken that could overflow. Unknowns that belong
//! to one block of rows come first, block by block, and then a border of those that any row may hold. Time and memory
//! therefore grow in step with the blocks.

/// An unknown whose column differs from a mix of the earlier ones by less than this share is not determined.
const DEPENDENT: f64 = 1e-13;
/// A row of this many times a column's norm holds as an equation.
const BINDING: f64 = 1e15;
const MOST_ACTIVE_SETS: usize = 8;

/// A step must leave one unknown no higher than another, which is now `gap` above it.
#[derive(Debug, Clone, Copy)]
pub struct Order {
    pub lower: usize,
    pub upper: usize,
    pub gap: f64,
}

#[derive(Debug, Clone)]
pub struct Factorisation {
    blocks: usize,
    /// The unknowns of each block.
    local: usize,
    border: usize,
    /// For each unknown, its row of `R` over its block's unknowns and the border, and then the rotated error.
    triangle: Vec<f64>,
    row: Vec<f64>,
}

impl Factorisation {
    pub fn new(blocks: usize, local: usize, border: usize) -> Self {
        let width = local + border + 1;
        let triangle = vec![0.0; (blocks * local + border) * width];
        Self { blocks, local, border, triangle, row: vec![0.0; width] }
    }

    pub fn count(&self) -> usize {
        self.blocks * self.local + self.border
    }

    fn width(&self) -> usize {
        self.local + self.border
    }

    /// An unknown's block, unless it is of the border, and its column.
    fn place(&self, unknown: usize) -> (Option<usize>, usize) {
        match unknown.checked_sub(self.blocks * self.local) {
            Some(index) => (None, self.local + index),
            None => (Some(unknown / self.local), unknown % self.local),
        }
    }

    fn unknown(&self, block: usize, column: usize) -> usize {
        if column < self.local {
            block * self.local + column
        } else {
            self.blocks * self.local + column - self.local
        }
    }

    /// An unknown's row of `R` from the diagonal on, with the unknown of each entry.
    fn entries(&self, unknown: usize) -> impl Iterator<Item = (usize, f64)> {
        let ((block, first), row) = (self.place(unknown), &self.triangle[unknown * self.row.len()..]);
        (first..self.width()).map(move |column| (self.unknown(block.unwrap_or(0), column), row[column]))
    }

    fn error(&self, unknown: usize) -> f64 {
        self.triangle[unknown * self.row.len() + self.width()]
    }

    /// How sharply the rows fix an unknown once the earlier ones are refitted and the later ones held.
    pub fn pivot(&self, unknown: usize) -> f64 {
        self.triangle[unknown * self.row.len() + self.place(unknown).1]
    }

    /// Adds a row: its slopes, in unknowns of at most one block, and its error.
    pub fn add(&mut self, slopes: impl IntoIterator<Item = (usize, f64)>, error: f64) {
        let (mut block, width) = (0, self.width());
        self.row.fill(0.0);
        self.row[width] = error;
        // A finite value with no finite slope, as of `1/(1 + k/x)` at zero, stays put however the unknowns move.
        for (unknown, slope) in slopes.into_iter().filter(|(_, slope)| slope.is_finite()) {
            let (own, column) = self.place(unknown);
            block = own.unwrap_or(block);
            self.row[column] += slope;
        }
        for column in 0..width {
            let start = self.unknown(block, column) * (width + 1);
            let new = self.row[column];
            if new == 0.0 {
                continue;
            }
            let kept = &mut self.triangle[start + column..=start + width];
            let length = length(kept[0], new);
            let (cosine, sine) = (kept[0] / length, new / length);
            kept[0] = length;
            for (old, new) in kept[1..].iter_mut().zip(&mut self.row[column + 1..]) {
                (*old, *new) = (cosine * *old + sine * *new, cosine * *new - sine * *old);
            }
        }
    }

    /// Adds rows as [`Optimizer::linearise`](super::Optimizer::linearise) gives them, where each column of slopes
    /// is in one of `unknowns`.
    pub fn add_matrix(&mut self, matrix: &[f64], rows: usize, unknowns: &[usize]) {
        let stride = matrix.len() / (unknowns.len() + 1);
        for row in 0..rows {
            let slopes =
                unknowns.iter().zip(1..).map(|(&unknown, column)| (unknown, matrix[column * stride + row]));
            self.add(slopes, matrix[row]);
        }
    }

    /// The norm of each unknown's column of slopes.
    pub fn norms(&self) -> Vec<f64> {
        let mut norms = vec![0.0; self.count()];
        for (unknown, value) in (0..self.count()).flat_map(|unknown| self.entries(unknown)) {
            norms[unknown] = length(norms[unknown], value);
        }
        norms
    }

    /// Half the negative gradient of the summed loss.
    pub fn descent(&self) -> Vec<f64> {
        let mut descent = vec![0.0; self.count()];
        for row in 0..self.count() {
            self.entries(row).for_each(|(unknown, value)| descent[unknown] += value * self.error(row));
        }
        descent
    }

    /// The fall in the summed loss that a step promises.
    pub fn promise(&self, step: &[f64]) -> f64 {
        let along = |row: usize| self.entries(row).map(|(unknown, value)| value * step[unknown]).sum::<f64>();
        (0..self.count()).map(|row| along(row) * self.error(row)).sum()
    }

    /// The least damping that holds back the weakest direction.
    pub fn least_damping(&self) -> f64 {
        let shares = self.norms().into_iter().enumerate().map(|(unknown, norm)| self.pivot(unknown) / norm);
        0.1 * shares.filter(|&share| share > DEPENDENT).fold(1.0, f64::min).powi(2)
    }

    fn hold(&mut self, unknown: usize, norm: f64) {
        self.add([(unknown, (BINDING * norm).clamp(1e-290, 1e300))], 0.0);
    }

    /// Holds the unknowns that the earlier ones stand in for, and returns them.
    fn hold_dependent(&mut self, norms: &[f64]) -> Vec<usize> {
        let mut held = Vec::new();
        for (unknown, &norm) in norms.iter().enumerate() {
            if self.pivot(unknown) <= DEPENDENT * norm {
                self.hold(unknown, if norm > 0.0 { norm } else { 1.0 });
                held.push(unknown);
            }
        }
        held
    }

    /// The step to the minimum. `damping` holds back each unknown, and freezes those where it is `None`.
    pub fn step(&self, damping: impl Fn(usize) -> Option<f64>, orders: &[Order]) -> Option<Vec<f64>> {
        let (norms, mut damped, mut held) = (self.norms(), self.clone(), Vec::new());
        for (unknown, &norm) in norms.iter().enumerate() {
            match damping(unknown) {
                Some(damping) => damped.add([(unknown, damping.sqrt() * norm)], 0.0),
                None => {
                    damped.hold(unknown, norm);
                    held.push(unknown);
                }
            }
        }
        held.extend(damped.hold_dependent(&norms));
        let (mut step, mut open) = (vec![0.0; self.count()], orders.to_vec());
        for _ in 0..MOST_ACTIVE_SETS {
            for row in (0..self.count()).rev() {
                let later: f64 =
                    damped.entries(row).skip(1).map(|(unknown, value)| value * step[unknown]).sum();
                step[row] = (damped.error(row) - later) / damped.pivot(row);
            }
            let before = open.len();
            for Order { lower, upper, gap } in
                open.extract_if(.., |order| step[order.lower] - step[order.upper] > order.gap)
            {
                // It must yield to an unknown that is held.
                let weight = BINDING.sqrt() * norms[lower].max(norms[upper]);
                damped.add([(lower, weight), (upper, -weight)], weight * gap);
            }
            if open.len() == before {
                break;
            }
        }
        held.into_iter().for_each(|unknown| step[unknown] = 0.0);
        step.iter().all(|change| change.is_finite()).then_some(step)
    }

    /// The rows of `R⁻¹`, each over its block's unknowns and the border.
    fn inverse(&self) -> Vec<Vec<f64>> {
        let mut inverse = vec![Vec::new(); self.count()];
        for row in (0..self.count()).rev() {
            let mut own = vec![0.0; self.width()];
            own[self.place(row).1] = 1.0;
            for (unknown, value) in self.entries(row).skip(1) {
                own.iter_mut().zip(&inverse[unknown]).for_each(|(sum, later)| *sum -= value * later);
            }
            own.iter_mut().for_each(|sum| *sum /= self.pivot(row));
            inverse[row] = own;
        }
        inverse
    }

    /// A root of the covariance where each error has a variance of one, and whether the rows determine each unknown.
    /// Two unknowns' covariance is the product of their rows: over the border only, if they are of two blocks.
    pub fn covariance_root(&self) -> (Vec<Vec<f64>>, Vec<bool>) {
        let (norms, mut firm) = (self.norms(), self.clone());
        if firm.hold_dependent(&norms).is_empty() {
            return (self.inverse(), vec![true; self.count()]);
        }
        // Under a slight ridge, all that share in a redundancy get a vast error.
        let mut loose = self.clone();
        for (unknown, &norm) in norms.iter().enumerate() {
            loose.add([(unknown, if norm > 0.0 { DEPENDENT * norm } else { 1.0 })], 0.0);
        }
        let is_determined =
            |(row, &scale): (Vec<f64>, &f64)| scale > 0.0 && norm(row) * scale * DEPENDENT < 1e-4;
        (firm.inverse(), loose.inverse().into_iter().zip(&norms).map(is_determined).collect())
    }
}

/// `hypot`, which is slow, only where the squares need it.
fn length(a: f64, b: f64) -> f64 {
    let square = a * a + b * b;
    if (1e-280..1e280).contains(&square) { square.sqrt() } else { a.hypot(b) }
}

/// The Euclidean norm, for values of any size.
pub fn norm(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(0.0, length)
}

#[test]
fn blocks_give_the_step_and_the_errors_of_the_dense_problem() {
    let (mut blocked, mut dense) = (Factorisation::new(3, 2, 1), Factorisation::new(0, 0, 7));
    for row in 0..30_usize {
        let (x, block) = (row as f64, row % 3);
        let slopes = [(2 * block, 1.0), (2 * block + 1, x), (6, x.sin())];
        let error = block as f64 - 0.5 * x + 4.0 * x.sin();
        blocked.add(slopes, error);
        dense.add(slopes, error);
    }
    let step = blocked.step(|_| Some(0.0), &[]).unwrap();
    assert!(
        step.iter()
            .zip([0.0, -0.5, 1.0, -0.5, 2.0, -0.5, 4.0])
            .all(|(found, known)| (found - known).abs() < 1e-12)
    );
    for (own, other) in blocked.covariance_root().0.into_iter().zip(dense.covariance_root().0) {
        assert!((norm(own) / norm(other) - 1.0).abs() < 1e-12);
    }
}
