//! The edits, operands and operators that the search draws from, each as often as its share.

use crate::formula::{Op, OpSet};

/// A list in which each item stands as many times as its share.
pub fn deck<T: Copy>(shares: impl IntoIterator<Item = (T, usize)>) -> Vec<T> {
    shares.into_iter().flat_map(|(item, share)| std::iter::repeat_n(item, share)).collect()
}

/// A change at a subtree `u`, where `v` is a small new tree, `f` a function, and `c` and `d` are parameters.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Edit {
    /// One of the paper's four.
    Classic,
    /// `u*v` or `u/v`.
    Multiply,
    /// `u + v` or `u - v`.
    Add,
    /// `u + 1` or `u - 1`.
    AddOne,
    /// `2*u` or `u/2`.
    Double,
    /// `f(u)`.
    Call,
    /// `v`.
    Replace,
    /// `u + c`.
    Shift,
    /// `c*u`.
    Scale,
    /// `u + c*v`.
    AddScaled,
    /// `u*(v + c)` or `u/(v + c)`.
    MultiplyShifted,
    /// `f(c*u)`, and sometimes `f(c*u + d)`.
    CallScaled,
    /// `u*f(c*v)`.
    MultiplyCall,
    /// `u**c`.
    Raise,
    /// `exp(-c*(u - d)**2)`, or `1/((u - d)**2 + c)`.
    Bump,
    /// A parameter becomes the nearest half, or a constant becomes a parameter.
    Toggle,
}

/// The kinds of small tree that an edit brings in.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Operand {
    Input,
    Product,
    LongProduct,
    Difference,
    Square,
    Call,
    OwnPart,
    FrontPart,
}

const OPERANDS: [(Operand, usize); 8] = [
    (Operand::Input, 36),
    (Operand::Product, 14),
    (Operand::LongProduct, 4),
    (Operand::Difference, 6),
    (Operand::Square, 8),
    (Operand::Call, 8),
    (Operand::OwnPart, 14),
    (Operand::FrontPart, 10),
];

/// What the edits draw from.
#[derive(Debug)]
pub struct Vocabulary {
    pub set: OpSet,
    pub operators: Vec<Op>,
    pub functions: Vec<Op>,
    /// The functions whose shape depends on the scale of the argument.
    pub scaled: Vec<Op>,
    pub edits: Vec<Edit>,
    pub operands: Vec<Operand>,
    /// The inputs that vary.
    pub inputs: Vec<u32>,
}

impl Vocabulary {
    /// The edits that these operators allow, over these inputs.
    pub fn new(set: OpSet, inputs: Vec<u32>) -> Self {
        // Cheap operators are the common ones in laws, and are drawn more often.
        // A kink or a jump has no slope that leads to its place, so growth finds those better.
        let is_piecewise = |op: Op| matches!(op, Op::Abs | Op::Min | Op::Max | Op::Step);
        let share =
            |op: Op| (op, if is_piecewise(op) { 1 } else { [12, 8, 2][op.cost().clamp(1, 3) as usize - 1] });
        let operators = deck(set.iter().map(share));
        let functions: Vec<Op> = operators.iter().copied().filter(|op| op.arity() == 1).collect();
        let (adds, multiplies) = (set.has(Op::Add) || set.has(Op::Sub), set.has(Op::Mul));
        let calls = !functions.is_empty();
        let scaled = deck(set.iter().filter(|op| op.arity() == 1).map(|op| match op {
            Op::Square | Op::Sqrt | Op::Log | Op::Abs | Op::Step => (op, 0),
            Op::Exp => (op, 10),
            Op::Sin | Op::Cos | Op::Tanh => (op, 4),
            _ => (op, 1),
        }));

        let edits = [
            (Edit::Classic, 40, true),
            (Edit::Multiply, 70, multiplies),
            (Edit::Add, 30, adds),
            (Edit::AddOne, 10, adds),
            (Edit::Double, 4, multiplies),
            (Edit::Call, 20, calls),
            (Edit::Replace, 16, true),
            (Edit::Shift, 20, adds),
            (Edit::Scale, 6, multiplies),
            (Edit::AddScaled, 20, adds && multiplies),
            (Edit::MultiplyShifted, 10, adds && multiplies),
            (Edit::CallScaled, 20, !scaled.is_empty() && multiplies),
            (Edit::MultiplyCall, 8, !scaled.is_empty() && multiplies),
            (Edit::Raise, 10, set.has(Op::Pow)),
            (Edit::Bump, 4, adds && multiplies),
            (Edit::Toggle, 4, true),
        ];
        let edits = deck(edits.into_iter().filter(|edit| edit.2).map(|(edit, share, _)| (edit, share)));
        Self { set, operators, functions, scaled, edits, operands: deck(OPERANDS), inputs }
    }
}
