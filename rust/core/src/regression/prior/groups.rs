//! Products of powers of columns that have a given dimension: Buckingham's dimensionless groups, and the scales
//! that a target can be divided by.

use super::units::Dimension;
use crate::formula::numbers::clean;
use crate::formula::{Node, Op};

/// The most sets of columns that are looked at, smallest first.
const MOST_SETS: usize = 30_000;
const TOLERANCE: f64 = 1e-7;

/// Columns, each with its exponent.
pub type Product = Vec<(usize, f64)>;

/// The exponents that make `wanted` of columns, if these are independent and there are any.
fn exponents(set: &[usize], dimensions: &[Dimension], wanted: &Dimension) -> Option<Vec<f64>> {
    let count = set.len();
    let gram = nalgebra::DMatrix::from_fn(count, count, |i, j| dimensions[set[i]].dot(&dimensions[set[j]]));
    let along = nalgebra::DVector::from_fn(count, |i, _| dimensions[set[i]].dot(wanted));
    let powers = gram.cholesky()?.solve(&along);
    let made: Dimension = set.iter().zip(&powers).map(|(&column, power)| dimensions[column] * *power).sum();
    let tidy = |power: &f64| clean((power * 5040.0).round() / 5040.0);
    ((made - wanted).amax() < TOLERANCE).then(|| powers.iter().map(tidy).collect())
}

/// Sets of columns whose dimensions are independent, smallest first, and last one that spans them all.
fn independent_sets(columns: &[usize], dimensions: &[Dimension]) -> Vec<Vec<usize>> {
    let is_new = |set: &[usize], column: usize| exponents(set, dimensions, &dimensions[column]).is_none();
    let (mut sets, mut next, mut tried) = (vec![Vec::<usize>::new()], 0, 0);
    while next < sets.len() && tried < MOST_SETS {
        let set = sets[next].clone();
        let later = columns.iter().filter(|column| set.last() < Some(*column));
        sets.extend(
            later.filter(|&&column| is_new(&set, column)).map(|&column| [&set[..], &[column]].concat()),
        );
        (next, tried) = (next + 1, tried + columns.len());
    }
    let mut spanning = Vec::new();
    for &column in columns {
        spanning.extend(is_new(&spanning, column).then_some(column));
    }
    sets.push(spanning);
    sets
}

/// How much of a formula a product takes. Roots count extra, as laws seldom have them.
fn size(product: &Product) -> u32 {
    product.iter().map(|(_, power)| 2 + u32::from(power.abs() != 1.0) + u32::from(power.fract() != 0.0)).sum()
}

/// The products that have the dimension `wanted`, and those that have none. Each list has the shortest first,
/// and no product in it has a column that it could do without.
pub fn products(columns: &[usize], dimensions: &[Dimension], wanted: &Dimension) -> [Vec<Product>; 2] {
    let sets = independent_sets(columns, dimensions);
    let (mut scales, mut groups) = (Vec::new(), Vec::new());
    for (index, set) in sets.iter().enumerate() {
        let is_spanning = index + 1 == sets.len();
        let solve = |wanted: &Dimension| -> Option<Product> {
            let powers =
                exponents(set, dimensions, wanted).filter(|powers| is_spanning || !powers.contains(&0.0))?;
            Some(set.iter().copied().zip(powers).filter(|(_, power)| *power != 0.0).collect())
        };
        scales.extend(solve(wanted));
        if index * columns.len() > MOST_SETS && !is_spanning {
            continue;
        }
        for &column in columns
            .iter()
            .filter(|&column| set.last() < Some(column) || (is_spanning && !set.contains(column)))
        {
            groups.extend(
                solve(&-dimensions[column]).map(|rest| in_whole_powers([rest, vec![(column, 1.0)]].concat())),
            );
        }
    }
    [scales, groups].map(|mut products| {
        products.sort_by(|a, b| {
            size(a).cmp(&size(b)).then(a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal))
        });
        products.dedup();
        products
    })
}

fn in_whole_powers(product: Product) -> Product {
    let is_whole = |times: &f64| {
        product.iter().all(|(_, power)| (power * times - (power * times).round()).abs() < TOLERANCE)
    };
    match (1..=12).map(f64::from).find(is_whole) {
        Some(times) => product.iter().map(|&(column, power)| (column, (power * times).round())).collect(),
        None => product,
    }
}

/// The tree of a product raised to `sign`, which is 1 or -1.
pub fn tree_of(product: &Product, sign: f64) -> Vec<Node> {
    let mut nodes = Vec::new();
    for above in [true, false] {
        for &(column, power) in product.iter().filter(|(_, power)| (power * sign > 0.0) == above) {
            nodes.extend((nodes.is_empty() && !above).then_some(Node::constant(1.0)));
            let is_first = nodes.is_empty();
            nodes.push(Node::input(column));
            match power.abs() {
                1.0 => {}
                2.0 => nodes.push(Op::Square.into()),
                0.5 => nodes.push(Op::Sqrt.into()),
                power => nodes.extend([Node::constant(power), Op::Pow.into()]),
            }
            nodes.extend((!is_first).then_some(Node::from(if above { Op::Mul } else { Op::Div })));
        }
    }
    nodes.extend(nodes.is_empty().then_some(Node::constant(1.0)));
    nodes
}
