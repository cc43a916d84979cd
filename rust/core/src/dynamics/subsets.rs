//! The sums of terms that would suit one equation best, if the path answered to each as it does to a small change.
//!
//! That is a linear regression on the measurements themselves, whose errors are independent, unlike those of slopes.

use nalgebra::{DMatrix, DMatrixView, DVector};

use super::banded::add_multiple;
use super::collocation::Linearised;
use super::cost::Costs;
use super::fit::{Fitter, Guess, Projected};
use super::system::Constants;
use super::terms::{self, Term};
use crate::formula::{Node, Op, tree};

const MOST_TERMS: usize = 7;
/// The subsets of each size that are extended.
const BEAM: usize = 120;
/// A column of which less than this share is left beside the chosen ones adds nothing but rounding.
const DEPENDENT: f64 = 1e-11;

/// Some columns, and what is left of all columns beside them.
#[derive(Clone)]
struct Subset {
    members: Vec<usize>,
    /// The rows of the Cholesky factor, one for each member.
    rows: Vec<Vec<f64>>,
    /// What is left of each column's square, and of its product with the target, which is the first.
    squares: Vec<f64>,
    products: Vec<f64>,
    nats: f64,
}

impl Subset {
    fn with(&self, gram: &DMatrix<f64>, column: usize) -> Self {
        let (mut next, mut row) = (self.clone(), gram.column(column).as_slice().to_vec());
        self.rows.iter().for_each(|earlier| add_multiple(&mut row, -earlier[column], earlier));
        row.iter_mut().for_each(|value| *value /= self.squares[column].sqrt());
        next.squares.iter_mut().zip(&row).for_each(|(square, value)| *square -= value * value);
        add_multiple(&mut next.products, -row[0], &row);
        next.members.push(column);
        next.rows.push(row);
        next
    }

    fn empty(gram: &DMatrix<f64>) -> Self {
        let (squares, products) = (gram.diagonal().as_slice().to_vec(), gram.column(0).as_slice().to_vec());
        Self { members: Vec::new(), rows: Vec::new(), squares, products, nats: 0.0 }
    }

    /// The multiples of its columns that cancel most of the target.
    fn coefficients(&self) -> Option<DVector<f64>> {
        let count = self.members.len();
        let upper = DMatrix::from_fn(count, count, |row, column| self.rows[row][self.members[column]]);
        upper.solve_upper_triangular(&DVector::from_fn(count, |row, _| -self.rows[row][0]))
    }
}

/// Rates for `state` that are sums of these shapes, the likeliest first.
pub fn propose(
    fitter: &mut Fitter,
    guess: &Guess,
    state: usize,
    shapes: &[Vec<Node>],
) -> Option<Vec<Vec<Node>>> {
    let (rates, weights) = (fitter.rates(guess), fitter.weights(guess));
    let mut system = guess.system.clone();
    system[state].iter_mut().filter(|node| node.op == Op::Parameter).for_each(|node| node.op = Op::Constant);
    let (constants, evaluator) = (Constants::of(&system), &mut fitter.evaluator);
    let linear = Linearised::new(&fitter.mesh, &weights, &system, &rates, evaluator)?;
    let errors = rates.errors(&fitter.mesh, &weights, &guess.path);
    let first = 1 + constants.count();
    let projected = Projected::new(&linear, &errors, &constants, shapes.len(), |errors| {
        // The target is the errors without any rate for this state.
        linear.add_term(
            errors,
            0,
            state,
            &rates.of(&[&system[state][..], &[Op::Neg.into()]].concat(), evaluator),
        );
        for (index, shape) in shapes.iter().enumerate() {
            let values = rates.of(shape, evaluator);
            if values.iter().flatten().all(|value| value.abs() < 1e100) {
                linear.add_term(errors, first + index, state, &values);
            }
        }
    });
    let (values, width) = (&projected.errors.values, projected.errors.width);
    let columns = DMatrixView::from_slice(values, width, values.len() / width);
    let gram = columns * columns.transpose();
    fitter.work += (guess.path.len() * width + BEAM * MOST_TERMS * width) as u64;

    // The other equations' constants are fitted anew with every subset.
    let others = (1..first).fold(Subset::empty(&gram), |subset, column| {
        if subset.squares[column] > DEPENDENT * gram[(column, column)] {
            subset.with(&gram, column)
        } else {
            subset
        }
    });
    let rest = |row: usize| if row == 0 { 0 } else { first + row - 1 };
    let gram = DMatrix::from_fn(1 + shapes.len(), 1 + shapes.len(), |i, j| {
        gram[(rest(i), rest(j))] - others.rows.iter().map(|row| row[rest(i)] * row[rest(j)]).sum::<f64>()
    });
    let elsewhere = system
        .iter()
        .enumerate()
        .filter(|(other, _)| *other != state)
        .flat_map(|(_, nodes)| terms::split(nodes));
    let shared: Vec<u64> = elsewhere.map(|term| tree::shape_hash(&term.shape)).collect();
    let price = |shape: &Vec<Node>| {
        let costs = fitter.costs;
        let saved =
            if shared.contains(&tree::shape_hash(shape)) { costs.saved_by_sharing(shape) } else { 0.0 };
        costs.term(shape) - saved + tree::parameter_count(shape) as f64 * costs.number(3.0)
    };
    let prices: Vec<f64> = shapes.iter().map(price).collect();
    let rows = (0..fitter.mesh.variables()).map(|variable| fitter.mesh.rows_of(variable)).sum();
    let rate = |subset: &Subset| {
        let terms = subset.members.iter().zip(subset.coefficients()?.data.as_vec().clone());
        Some(terms::join(
            terms
                .map(|(column, coefficient)| Term { coefficient, shape: shapes[column - 1].clone() })
                .collect(),
        ))
    };
    Some(best_subsets(&gram, &prices, rows, fitter.costs).iter().filter_map(rate).collect())
}

/// A beam search. The best of each size come early, since the regression is only a guide to the true scores.
fn best_subsets(gram: &DMatrix<f64>, prices: &[f64], rows: f64, costs: Costs) -> Vec<Subset> {
    let (mut beam, mut found) = (vec![Subset::empty(gram)], Vec::new());
    let floor = 1e-14 * gram[(0, 0)] + 1e-2 * rows;
    for size in 1..=MOST_TERMS.min(rows as usize / 3) {
        let mut offers = Vec::new();
        for (parent, subset) in beam.iter().enumerate() {
            let paid: f64 = subset.members.iter().map(|column| prices[column - 1]).sum();
            for column in (1..gram.nrows())
                .filter(|&column| subset.squares[column] > DEPENDENT * gram[(column, column)].abs())
            {
                let gain = subset.products[column].powi(2) / subset.squares[column];
                let left = (subset.squares[0] - gain).max(0.0) + floor;
                let nats = rows / 2.0 * left.ln() + paid + prices[column - 1];
                offers.extend((!subset.members.contains(&column)).then_some((nats, parent, column)));
            }
        }
        // A subset is reached from each of its members.
        if offers.len() > BEAM * size {
            offers.select_nth_unstable_by(BEAM * size, |a, b| a.0.total_cmp(&b.0));
            offers.truncate(BEAM * size);
        }
        offers.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut seen = std::collections::HashSet::new();
        offers.retain(|&(_, parent, column)| {
            let mut members = [&beam[parent].members[..], &[column]].concat();
            members.sort_unstable();
            seen.insert(members)
        });
        let extended = |&(nats, parent, column): &(f64, usize, usize)| Subset {
            nats,
            ..beam[parent].with(gram, column)
        };
        beam = offers.iter().take(BEAM).map(extended).collect();
        let with_numbers = |subset: &Subset| {
            let deviation = ((subset.squares[0].max(0.0) + floor) / rows).sqrt();
            let pivots =
                subset.rows.iter().zip(&subset.members).map(|(row, &column)| row[column] / deviation);
            let numbers: f64 = pivots
                .zip(&subset.coefficients()?)
                .map(|(pivot, value)| costs.number(pivot * value.abs()))
                .sum();
            Some(Subset { nats: subset.nats + numbers, ..subset.clone() })
        };
        let mut own: Vec<Subset> = beam.iter().take(BEAM / 3).filter_map(with_numbers).collect();
        own.sort_by(|a, b| a.nats.total_cmp(&b.nats));
        found.extend(own.into_iter().enumerate());
    }
    let least = found.iter().map(|(_, subset)| subset.nats).fold(f64::INFINITY, f64::min);
    let order =
        |(rank, subset): &(usize, Subset)| (subset.nats - least + 3.0).ln() + (*rank as f64).ln_1p() / 2.0;
    found.sort_by(|a, b| order(a).total_cmp(&order(b)));
    found.into_iter().map(|(_, subset)| subset).collect()
}
