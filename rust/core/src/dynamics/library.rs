//! The shapes of terms that rate laws usually have.

use super::mesh::Mesh;
use crate::formula::{Node, Op, OpSet};

/// With many states, only the simpler products are offered.
const MOST_PRODUCTS: usize = 90;
/// With more states and inputs than this, no shape holds a function and a second factor.
const MOST_PAIRED: usize = 4;

/// Products by mass action, saturation, switches, growth and decay laws, drag, and the waves of angles.
pub fn shapes(mesh: &Mesh, operators: OpSet) -> Vec<Vec<Node>> {
    let width = mesh.ranges.len();
    let (input, number) =
        (|index: usize| vec![Node::input(index)], |value: f64| vec![Node::parameter(value)]);
    let of = |op: Op, argument: &[Node]| [argument, &[op.into()]].concat();
    let pair = |first: &[Node], op: Op, second: &[Node]| [first, second, &[op.into()]].concat();
    let mut shapes = Vec::new();
    for x in 0..width {
        let ((low, high), own) = (mesh.ranges[x], input(x));
        let (size, square) = (low.abs().max(high.abs()), of(Op::Square, &own));
        let mut factors = vec![of(Op::Sin, &own), of(Op::Cos, &own)];
        if low > -0.05 * high {
            for half in [0.1 * size, 0.6 * size] {
                factors.push(pair(&own, Op::Div, &pair(&own, Op::Add, &number(half))));
                let divisor = pair(&square, Op::Add, &number(half * half));
                factors.extend([&square, &own].map(|top| pair(top, Op::Div, &divisor)));
            }
        }
        for (steepness, share) in [(4.0, 0.5), (8.0, 0.25), (8.0, 0.75)].into_iter().filter(|_| high > low) {
            let (slope, middle) = (steepness / (high - low), low + share * (high - low));
            let line = pair(&pair(&number(slope), Op::Mul, &own), Op::Add, &number(-slope * middle));
            let one = [Node::constant(1.0)];
            shapes.push(pair(&one, Op::Div, &pair(&of(Op::Exp, &line), Op::Add, &one)));
        }
        if low > 0.0 {
            factors.extend([of(Op::Log, &own), of(Op::Sqrt, &own)]);
            shapes.push(pair(&own, Op::Mul, &of(Op::Log, &own)));
            shapes.push(pair(&own, Op::Pow, &number(1.5)));
        }
        if low < 0.0 && high > 0.0 {
            shapes.push(pair(&own, Op::Mul, &of(Op::Abs, &own)));
        }
        for rate in [-3.0, -1.0, 2.0].map(|rate| rate / size).into_iter().filter(|rate| rate.is_finite()) {
            shapes.push(of(Op::Exp, &pair(&number(rate), Op::Mul, &own)));
        }
        shapes.push(pair(&factors[0], Op::Mul, &factors[1]));
        shapes.extend((low * high > 0.0).then(|| pair(&[Node::constant(1.0)], Op::Div, &own)));
        for y in (0..width).filter(|&y| y != x && width <= MOST_PAIRED) {
            shapes.extend(factors.iter().map(|factor| pair(&input(y), Op::Mul, factor)));
            shapes.extend((low * high > 0.0).then(|| pair(&input(y), Op::Div, &own)));
            shapes.push(pair(&factors[0], Op::Mul, &of(Op::Cos, &input(y))));
            shapes.extend((x < y).then(|| of(Op::Sin, &pair(&own, Op::Sub, &input(y)))));
        }
        shapes.extend(factors);
    }
    shapes.retain(|shape| shape.iter().all(|node| node.op.arity() == 0 || operators.has(node.op)));
    products(width, operators).into_iter().chain(shapes).collect()
}

/// One, and the products of up to three inputs, or of five if there is only one.
fn products(width: usize, operators: OpSet) -> Vec<Vec<Node>> {
    let mut all: Vec<Vec<usize>> = (0..width).map(|input| vec![input]).collect();
    for degree in 2..=if width == 1 { 5 } else { 3 } {
        let shorter = all.iter().filter(|factors| factors.len() == degree - 1);
        let longer = shorter.flat_map(|factors| {
            (factors[degree - 2]..width).map(move |last| [factors, &[last][..]].concat())
        });
        let longer: Vec<_> = longer.take(MOST_PRODUCTS + 1).collect();
        if all.len() + longer.len() > MOST_PRODUCTS {
            break;
        }
        all.extend(longer);
    }
    let power = |same: &[usize]| match (Node::input(same[0]), same.len()) {
        (base, 2) if operators.has(Op::Square) => vec![base, Op::Square.into()],
        (base, count @ 2..) if operators.has(Op::Pow) => {
            vec![base, Node::constant(count as f64), Op::Pow.into()]
        }
        (base, count) => [vec![base], [base, Op::Mul.into()].repeat(count - 1)].concat(),
    };
    let times = |first, second| [first, second, vec![Op::Mul.into()]].concat();
    let product = |factors: &Vec<usize>| factors.chunk_by(|a, b| a == b).map(power).reduce(times);
    [vec![Node::constant(1.0)]].into_iter().chain(all.iter().filter_map(product)).collect()
}
