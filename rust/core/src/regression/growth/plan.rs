//! What one run of growth starts from, and what it may add.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::shapes::Shape;
use crate::evolution::Rng;
use crate::formula::{Node, Op};
use crate::regression::search::Weighting;
use crate::regression::select::Front;
use crate::regression::task::Task;

/// The rows that a formula grows on: with one input, with several, and where noise hides small gains.
const ROWS: [usize; 3] = [400, 192, 2_048];
const MOST_INPUTS: usize = 8;
/// The highest share of the error that a unit of complexity may have to save.
const HIGHEST_PRICE: f64 = 0.08;

/// Each shape, the operators that it needs, and its share of the runs with one input and with several.
const SHAPES: [(Shape, &[Op], f64, f64); 14] = [
    (Shape::Exponential, &[Op::Exp], 4.0, 2.0),
    (Shape::Gaussian, &[Op::Exp, Op::Square], 4.0, 1.5),
    (Shape::Sigmoid, &[Op::Exp, Op::Div], 3.0, 0.7),
    (Shape::Wave, &[Op::Sin], 4.0, 6.0),
    (Shape::Kink, &[Op::Max], 2.0, 1.0),
    (Shape::Lorentzian, &[Op::Div, Op::Square], 2.0, 0.3),
    (Shape::Jump, &[Op::Step], 1.0, 0.3),
    (Shape::Shifted(Op::Div), &[Op::Div], 2.0, 2.0),
    (Shape::Power, &[Op::Pow], 1.0, 1.0),
    (Shape::Shifted(Op::Log), &[Op::Log], 1.0, 3.0),
    (Shape::Shifted(Op::Sqrt), &[Op::Sqrt], 1.0, 3.0),
    (Shape::Frame(Op::Div), &[Op::Div], 0.7, 4.0),
    (Shape::Frame(Op::Sqrt), &[Op::Sqrt], 0.4, 2.5),
    (Shape::Frame(Op::Log), &[Op::Log], 0.4, 2.0),
];

pub struct Plan {
    pub start: Vec<Node>,
    /// The chance that a term of the start which may be an imitation is left out.
    pub dropping: f64,
    pub shapes: Vec<Shape>,
    /// The inputs that it may bring in.
    pub inputs: Vec<usize>,
    /// Whether products may hold waves and exponentials of an input as it stands.
    pub has_functions: bool,
    /// How many products it may insert. Enough of them can imitate any law, and never lead to it.
    pub insertions: usize,
    /// Whether the first step is a part of one of the shapes, even if a product would gain more at once.
    pub forces_part: bool,
    /// Whether it adds parts although the front takes none. Half of a row of peaks can lose to one wave.
    pub is_stubborn: bool,
    pub rows: usize,
    pub weighting: Weighting,
    /// Whether errors are taken relative to what the start leaves, which may have poles or span decades.
    pub is_relative: bool,
    /// The share of the error that a unit of complexity must save.
    pub price: f64,
}

impl Plan {
    /// The first runs on a curve try each shape alone, from nothing. The others are drawn, and a few
    /// of them try one again.
    pub fn new(task: &Task, front: &Front, run: u64, rng: &mut Rng) -> Self {
        let (table, pick, operators) = (&task.data.table, front.pick(), task.prior.operators);
        let mut inputs: Vec<usize> =
            (0..table.columns.len()).filter(|&input| table.lowest[input] < table.highest[input]).collect();
        let is_curve = inputs.iter().filter(|&&input| input < table.first_centred()).count() == 1;
        let is_open =
            |op: Op| operators.has(op) || op == Op::Square || (op == Op::Sin && operators.has(Op::Cos));
        let open: Vec<_> =
            SHAPES.iter().filter(|(_, needs, ..)| needs.iter().all(|&op| is_open(op))).collect();
        let is_stubborn = is_curve && run as usize >= open.len() && rng.random_bool(0.1);
        let alone = match is_stubborn {
            true => open.choose_weighted(rng, |(.., of_curve, _)| of_curve.powi(2)).ok(),
            false => open.get(run as usize).filter(|_| is_curve),
        };
        let alone = alone.map(|(shape, ..)| *shape);
        let start = match rng.random::<f64>() {
            draw if alone.is_some() || draw < if is_curve { 0.3 } else { 0.1 } => &front.entries()[0],
            draw if draw > 0.65 && !pick.is_exact => pick,
            _ => front.entries().choose(rng).expect("a front is not empty"),
        };
        let start = start.formula.nodes().to_vec();
        // What the start holds already is likely to be needed again.
        let share = |&&(_, needs, of_curve, of_table): &&(Shape, &[Op], f64, f64)| {
            let is_held = needs.iter().all(|&op| start.iter().any(|node| node.op == op));
            if !is_curve {
                of_table
            } else if is_held {
                2.0 * of_curve
            } else {
                of_curve
            }
        };
        let count = rng.random_range(1..=if is_curve { 3 } else { 2 });
        let mut shapes: Vec<Shape> =
            (0..count).filter_map(|_| Some(open.choose_weighted(rng, share).ok()?.0)).collect();
        shapes.dedup();
        inputs.sort_by_cached_key(|&input| {
            rng.random_range(0..1000) + if start.contains(&Node::input(input)) { 0 } else { 700 }
        });
        inputs.truncate(MOST_INPUTS);
        inputs.sort_unstable();
        let is_rough = pick.noise.unexplained > 0.01 && rng.random_bool(0.5);
        let rows =
            ROWS[if is_curve { 0 } else { 1 + usize::from(is_rough) }].min(task.data.searched_rows.len());
        let least = pick.price(task.ranked_rows()).clamp(2.0 / rows as f64, 4.0 / rows as f64);
        let reach = if is_rough || alone.is_some() { 0.3 } else { 1.0 };
        Self {
            start,
            dropping: [0.0, 0.3, 1.0][rng.random_range(0..3)],
            shapes: alone.map_or(shapes, |shape| vec![shape]),
            inputs,
            has_functions: alone.is_none() && rng.random_bool(if is_curve { 0.2 } else { 0.5 }),
            insertions: if alone.is_some() {
                0
            } else {
                rng.random_range(if is_curve { 0..4 } else { 2..6 })
            },
            forces_part: alone.is_some() || rng.random_bool(0.7),
            is_stubborn,
            rows,
            weighting: if alone.is_some() {
                Weighting::Despiked
            } else {
                [Weighting::Given, Weighting::Inferred, Weighting::Despiked]
                    [rng.random_range(0..5usize).div_ceil(2)]
            },
            is_relative: alone.is_none() && rng.random_bool(if is_curve { 0.15 } else { 0.5 }),
            price: least * (HIGHEST_PRICE / least).max(1.0).powf(reach * rng.random::<f64>()),
        }
    }
}
