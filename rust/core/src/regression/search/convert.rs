//! Between models and whole formulas.

use rand::RngExt;

use super::link::Link;
use super::model::{Model, Style};
use crate::evolution::Rng;
use crate::formula::{Algebra, Node, Op, tree};
use crate::regression::data::Rows;
use crate::regression::optimize::Optimizer;

/// The weighted sum of the terms as one tree, followed by the inverse of the link. It may lack the target's sign.
pub fn unsigned_tree(model: &Model) -> Vec<Node> {
    sum_tree(model, |_| true)
}

fn sum_tree(model: &Model, includes: impl Fn(usize) -> bool) -> Vec<Node> {
    let mut nodes = vec![Node::parameter(model.intercept)];
    for (index, term) in model.terms.iter().enumerate().filter(|(index, _)| includes(*index)) {
        nodes.extend_from_slice(model.column_tree(index));
        nodes.extend([Node::parameter(term.weight), Op::Mul.into(), Op::Add.into()]);
    }
    if !model.prefactor().is_empty() {
        nodes.extend(model.prefactor().iter().chain([&Op::Mul.into()]));
    }
    nodes.extend(model.style.link.backward());
    nodes
}

/// The formula of a fitted model, with the signs that the link lost read from the rows.
pub fn to_tree(model: &Model, rows: &Rows, algebra: &Algebra, optimizer: &mut Optimizer) -> Vec<Node> {
    let mut nodes = sum_tree(model, |index| !model.terms[index].is_factor);
    for (index, term) in model.terms.iter().enumerate().filter(|(_, term)| term.is_factor) {
        let values = optimizer.values(model.body(index), &rows.inputs);
        let (has_negative, has_positive) = (values.iter().any(|&v| v < 0.0), values.iter().any(|&v| v > 0.0));
        let mut power = term.weight;
        nodes.extend_from_slice(model.body(index));
        let has_real_powers = algebra.operators.has(Op::Pow);
        if has_negative && has_positive {
            if (power - power.round()).abs() < 0.25 || !has_real_powers {
                power = power.round();
            } else if algebra.operators.has(Op::Abs) {
                nodes.push(Op::Abs.into());
            } else {
                nodes.push(Op::Square.into());
                power /= 2.0;
            }
        } else {
            nodes.extend(has_negative.then_some(Node::from(Op::Neg)));
            if !has_real_powers {
                let steps = if algebra.operators.has(Op::Sqrt) { 2.0 } else { 1.0 };
                power = (power * steps).round() / steps;
            }
        }
        nodes.extend([Node::number(power), Op::Pow.into(), Op::Mul.into()]);
    }
    if model.style.link.loses_sign() {
        let pairs =
            optimizer.values(&nodes, &rows.inputs).iter().zip(rows.target.iter().zip(rows.scales.iter()));
        let agreement: f64 = pairs.map(|(value, (y, scale))| value.signum() * y * scale).sum();
        nodes.extend((agreement < 0.0).then_some(Node::from(Op::Neg)));
    }
    nodes
}

/// A model with a formula's parts as its terms, its outer brackets multiplied out or not. `None` if too large.
pub fn from_tree(nodes: &[Node], style: Style, expands: bool, algebra: &Algebra) -> Option<Model> {
    let linked = [nodes, &style.link.forward()].concat();
    let is_product = style.link == Link::Log;
    let parts = if expands && !is_product { algebra.expand(&linked) } else { algebra.collect(&linked) };
    let mut model = Model::new(style);
    add_parts(&mut model, &parts, is_product).then_some(model)
}

/// A model with no terms yet, behind those factors of a formula whose powers are nearly whole.
/// An imitation gets those right, and spends its other powers on what belongs in the sum.
pub fn from_whole_powers(nodes: &[Node], style: Style, algebra: &Algebra, rng: &mut Rng) -> Option<Model> {
    let (mut product, link_power) = (vec![Node::constant(1.0)], style.link.power()?);
    for (base, power) in algebra.factors(nodes) {
        let power = power * link_power;
        let is_whole = (power - power.round()).abs() < 0.06 && (0.5..9.0).contains(&power.abs());
        if is_whole
            && tree::parameter_count(&base) == 0
            && rng.random_ratio(if base.len() == 1 { 9 } else { 6 }, 10)
        {
            product.extend(base.into_iter().chain([
                Node::constant(power.round()),
                Op::Pow.into(),
                Op::Mul.into(),
            ]));
        }
    }
    let mut model = Model::behind(&algebra.collect(&product), style);
    model.style.max_cost += model.cost();
    (!model.prefactor().is_empty()).then_some(model)
}

fn add_parts(model: &mut Model, nodes: &[Node], is_factor: bool) -> bool {
    let (root, first, second) = tree::split(nodes);
    match root.op {
        _ if is_factor => model.add(nodes, true),
        Op::Add | Op::Sub => add_parts(model, first, false) && add_parts(model, second, false),
        _ => model.add(&without_coefficient(nodes), false),
    }
}

/// The term's weight will stand for the number that a product starts with.
fn without_coefficient(nodes: &[Node]) -> Vec<Node> {
    let (root, first, second) = tree::split(nodes);
    match (root.op, first) {
        (Op::Mul, [number]) if number.is_number() => second.to_vec(),
        (Op::Mul | Op::Div, _) => [&without_coefficient(first), second, &[root]].concat(),
        (Op::Parameter, _) => vec![Node::constant(1.0)],
        _ => nodes.to_vec(),
    }
}
