//! Random changes to one tree. New parameters start at the scale of the values that they meet.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::model::Model;
use super::vocabulary::{Edit, Operand, Vocabulary};
use crate::evolution::Rng;
use crate::formula::variation::{Mutation, Parts, random_subtree};
use crate::formula::{Evaluator, Node, Op, tree};
use crate::regression::data::Rows;

fn pick<'a, T>(deck: &'a [T], rng: &mut Rng) -> &'a T {
    deck.choose(rng).expect("some choices are always open")
}

/// Edits trees for one model.
pub struct Editor<'a> {
    /// What it draws from.
    pub vocabulary: &'a Vocabulary,
    /// Rows on which to see how large values are.
    pub rows: &'a Rows,
    /// Rows where the best formula is most wrong.
    pub worst_rows: &'a [u32],
    /// Subtrees of the best formulas so far.
    pub parts: &'a [&'a [Node]],
    /// The model, whose inputs and subtrees are likely to be useful again.
    pub model: &'a Model,
}

impl Parts for Editor<'_> {
    fn operators(&self) -> &[Op] {
        &self.vocabulary.operators
    }

    fn leaf(&self, rng: &mut impl rand::Rng) -> Node {
        if rng.random_ratio(1, 12) { Node::constant(1.0) } else { self.input(rng) }
    }
}

impl Editor<'_> {
    /// An input, half of the time one that the model has.
    fn input(&self, rng: &mut impl rand::Rng) -> Node {
        let nodes = self.model.nodes();
        if !nodes.is_empty() && rng.random() {
            // Every tree starts with a leaf, so there is nearly always an input at or before any node.
            let before = &nodes[..=rng.random_range(0..nodes.len())];
            if let Some(node) = before.iter().rfind(|node| node.op == Op::Input) {
                return *node;
            }
        }
        Node::input(self.vocabulary.inputs.choose(rng).map_or(0, |&input| input as usize))
    }

    fn either(&self, first: Op, second: Op, rng: &mut Rng) -> Node {
        let set = self.vocabulary.set;
        if set.has(first) && (!set.has(second) || rng.random()) { first } else { second }.into()
    }

    fn function(&self, rng: &mut Rng) -> Option<Node> {
        self.vocabulary.functions.choose(rng).map(|&op| op.into())
    }

    /// Appends a small tree: mostly an input, else a few inputs joined, or a part of this model or of the front.
    pub fn operand(&self, out: &mut Vec<Node>, rng: &mut Rng) {
        let (kind, terms) = (*pick(&self.vocabulary.operands, rng), self.model.terms.len());
        if kind == Operand::OwnPart && terms > 0 {
            let body = self.model.body(rng.random_range(0..terms));
            return out.extend_from_slice(&body[random_subtree(body, rng)]);
        }
        if kind == Operand::FrontPart && self.part(out, rng) {
            return;
        }
        out.push(self.input(rng));
        let multiply = |out: &mut Vec<Node>, rng: &mut Rng| {
            out.extend([self.input(rng), self.either(Op::Mul, Op::Div, rng)])
        };
        match kind {
            Operand::Product => multiply(out, rng),
            Operand::LongProduct => (0..2).for_each(|_| multiply(out, rng)),
            Operand::Difference => out.extend([self.input(rng), self.either(Op::Sub, Op::Add, rng)]),
            Operand::Square => out.push(Op::Square.into()),
            Operand::Call => out.extend(self.function(rng)),
            Operand::Input | Operand::OwnPart | Operand::FrontPart => return,
        }
        let is_pair = matches!(kind, Operand::Product | Operand::Difference);
        match rng.random_range(0..10) {
            0 | 1 if is_pair => out.push(Op::Square.into()),
            2 if is_pair => out.extend(self.function(rng)),
            3..6 => multiply(out, rng),
            _ => {}
        }
    }

    /// Appends a part of one of the best formulas, sometimes upside down.
    fn part(&self, out: &mut Vec<Node>, rng: &mut Rng) -> bool {
        let Some(part) = self.parts.choose(rng) else { return false };
        match tree::split(part) {
            (root, above, below) if root.op == Op::Div && rng.random_ratio(2, 5) => {
                out.extend(below.iter().chain(above).chain([&root]))
            }
            _ => out.extend_from_slice(part),
        }
        true
    }

    /// Writes `f(c*x*y/z)`, with up to four inputs. Such a term can be invisible until it is nearly right.
    pub fn function_of_product(&self, out: &mut Vec<Node>, rng: &mut Rng) {
        if rng.random_ratio(1, 3) && self.part(out, rng) {
            return self.call_scaled(out, 0, rng);
        }
        out.push(self.input(rng));
        for _ in 0..rng.random_range(0..4) {
            if let Some(input) = (0..3).map(|_| self.input(rng)).find(|input| !out.contains(input)) {
                out.extend([input, self.either(Op::Mul, Op::Div, rng)]);
            }
        }
        self.call_scaled(out, 0, rng);
    }

    fn value_at(&self, nodes: &[Node], row: usize) -> f64 {
        Evaluator::value_at(nodes, |input| self.rows.inputs.column(input)[row])
    }

    /// The tree's value on a random row.
    fn sample(&self, nodes: &[Node], rng: &mut Rng) -> f64 {
        self.value_at(nodes, rng.random_range(0..self.rows.count()))
    }

    /// A parameter of either sign, within `octaves` doublings of `size`.
    fn parameter(size: f64, octaves: std::ops::Range<f64>, rng: &mut Rng) -> Node {
        let value = size * rng.random_range(octaves).exp2() * if rng.random() { 1.0 } else { -1.0 };
        Node::parameter(if value.is_normal() { value } else { 1.0 })
    }

    /// Appends `+ c` to the tree that starts at `start`.
    fn shift(&self, out: &mut Vec<Node>, start: usize, rng: &mut Rng) {
        out.extend([Self::parameter(self.sample(&out[start..], rng), -3.0..4.0, rng), Op::Add.into()]);
    }

    /// Turns the tree that starts at `start` into `f(c*tree)`.
    fn call_scaled(&self, out: &mut Vec<Node>, start: usize, rng: &mut Rng) {
        let function = Node::from(self.vocabulary.scaled.choose(rng).copied().unwrap_or(Op::Exp));
        let is_wave = matches!(function.op, Op::Sin | Op::Cos);
        let octaves = if is_wave { -1.0..6.0 } else { -2.0..3.5 };
        out.extend([Self::parameter(1.0 / self.sample(&out[start..], rng), octaves, rng), Op::Mul.into()]);
        if function.op != Op::Exp && rng.random_ratio(1, 3) {
            out.extend([Node::parameter(rng.random_range(-2.0..2.0)), Op::Add.into()]);
        }
        out.push(function);
        match rng.random_range(0..8) {
            0 => out.extend([Node::constant(1.0), self.either(Op::Add, Op::Sub, rng)]),
            1 => self.shift(out, start, rng),
            _ => {}
        }
    }

    /// Turns a tree into a peak around its value on one row, often one where the best formula fails.
    fn bump(&self, out: &mut Vec<Node>, rng: &mut Rng) {
        let row = self.worst_rows.choose(rng).filter(|_| rng.random_ratio(2, 3)).map(|&row| row as usize);
        let centre = self.value_at(out, row.unwrap_or_else(|| rng.random_range(0..self.rows.count())));
        let width = (self.sample(out, rng) - centre) * rng.random_range(-7.0..0.0_f64).exp2();
        let square = Self::parameter(width * width, -1.0..1.0, rng).value.abs();
        out.extend([
            Node::parameter(if centre.is_finite() { centre } else { 0.0 }),
            Op::Sub.into(),
            Op::Square.into(),
        ]);
        if self.vocabulary.set.has(Op::Exp) && rng.random_ratio(2, 3) {
            out.extend([Node::parameter(-1.0 / square), Op::Mul.into(), Op::Exp.into()]);
        } else {
            out.insert(0, Node::constant(1.0));
            out.extend([Node::parameter(square), Op::Add.into(), Op::Div.into()]);
        }
    }

    /// Makes one random change, to the whole tree with chance `whole` and else anywhere. `part` is a buffer.
    pub fn edit(&self, nodes: &mut Vec<Node>, part: &mut Vec<Node>, whole: f64, rng: &mut Rng) {
        let edit = *pick(&self.vocabulary.edits, rng);
        let place = if rng.random_bool(whole) { 0..nodes.len() } else { random_subtree(nodes, rng) };
        part.clear();
        part.extend_from_slice(&nodes[place.clone()]);
        let end = part.len();
        match edit {
            Edit::Classic => {
                return Mutation::ALL[rng.random_range(0..Mutation::ALL.len())].apply(nodes, self, rng);
            }
            Edit::Toggle => return Self::toggle(nodes, rng),
            Edit::Multiply | Edit::Add => {
                self.operand(part, rng);
                let (first, second) = if edit == Edit::Add { (Op::Add, Op::Sub) } else { (Op::Mul, Op::Div) };
                part.push(self.either(first, second, rng));
            }
            Edit::Replace => {
                part.clear();
                self.operand(part, rng);
            }
            // The rest would only make more numbers out of a number.
            _ if !tree::has_input(part) => return self.edit(nodes, part, whole, rng),
            Edit::AddOne if rng.random_ratio(1, 3) => {
                part.insert(0, Node::constant(1.0));
                part.push(Op::Sub.into());
            }
            Edit::AddOne => part.extend([Node::constant(1.0), self.either(Op::Add, Op::Sub, rng)]),
            Edit::Double => part.extend([Node::constant(2.0), self.either(Op::Mul, Op::Div, rng)]),
            Edit::Call => part.extend(self.function(rng)),
            Edit::Shift => self.shift(part, 0, rng),
            Edit::Scale => {
                part.extend([Node::parameter(rng.random_range(-1.5..1.5_f64).exp2()), Op::Mul.into()])
            }
            Edit::AddScaled => {
                self.operand(part, rng);
                let ratio = self.sample(&part[..end], rng) / self.sample(&part[end..], rng);
                part.extend([Self::parameter(ratio, -4.0..1.0, rng), Op::Mul.into(), Op::Add.into()]);
            }
            Edit::MultiplyShifted => {
                self.operand(part, rng);
                self.shift(part, end, rng);
                part.push(self.either(Op::Mul, Op::Div, rng));
            }
            Edit::CallScaled => self.call_scaled(part, 0, rng),
            Edit::MultiplyCall => {
                self.operand(part, rng);
                self.call_scaled(part, end, rng);
                part.push(Op::Mul.into());
            }
            Edit::Raise => {
                let exponent = if rng.random() {
                    Node::parameter(rng.random_range(0.6..1.5))
                } else {
                    Self::parameter(1.0, -2.0..2.5, rng)
                };
                part.extend([exponent, Op::Pow.into()]);
            }
            Edit::Bump => self.bump(part, rng),
        }
        part.extend_from_slice(&nodes[place.end..]);
        nodes.truncate(place.start);
        nodes.extend_from_slice(part);
    }

    fn toggle(nodes: &mut [Node], rng: &mut Rng) {
        let first = rng.random_range(0..nodes.len());
        let Some(index) = (first..nodes.len()).chain(0..first).find(|&index| nodes[index].is_number()) else {
            return;
        };
        let Node { op, value, .. } = nodes[index];
        let half = (2.0 * value).round() / 2.0;
        nodes[index] = match op {
            Op::Parameter if half != 0.0 && half.abs() <= 12.0 => Node::constant(half),
            Op::Parameter => Self::parameter(value, -2.0..2.0, rng),
            _ => Node::parameter(value),
        };
    }
}
