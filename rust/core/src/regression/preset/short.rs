//! Evaluates a tree on a predictor's few rows, where the time goes on mispredicted branches, not on arithmetic.
//!
//! A pass without branches turns the tree into steps over registers. That leaves one branch for each operator,
//! where the general evaluator has several for each node.

use fearless_simd::{dispatch, prelude::*};

use super::Tree;
use crate::formula::{Columns, Op};
use crate::simd::{self, LANES, Real};

/// The most inputs and constants. The other registers hold the stack of the largest tree allowed.
const TERMINALS: usize = 32;
const REGISTERS: usize = 256;

#[derive(Debug, Clone, Copy)]
struct Step {
    op: Op,
    first: u8,
    second: u8,
    result: u8,
    /// Whether the first argument is the value of the step before, which need not go through memory.
    follows: bool,
}

#[derive(Debug)]
#[repr(align(64))]
struct Registers([[f32; LANES]; REGISTERS]);

#[derive(Debug)]
pub(super) struct ShortEvaluator {
    registers: Box<Registers>,
    steps: Vec<Step>,
}

impl Default for ShortEvaluator {
    fn default() -> Self {
        Self { registers: Box::new(Registers([[0.0; LANES]; REGISTERS])), steps: Vec::new() }
    }
}

impl ShortEvaluator {
    /// Evaluates a tree over the first `width` columns, and returns the register of its values.
    /// Gives `None` for too many rows or terminals.
    #[inline]
    pub fn run(&mut self, tree: &Tree, inputs: &Columns<f32>, width: usize) -> Option<u8> {
        if inputs.rows() > LANES || width + tree.constants.len() > TERMINALS {
            return None;
        }
        let (input_registers, others) = self.registers.0.split_at_mut(width);
        for (input, register) in input_registers.iter_mut().enumerate() {
            register.copy_from_slice(inputs.column(input));
        }
        for (register, &constant) in others.iter_mut().zip(&tree.constants) {
            *register = [constant as f32; LANES];
        }
        let (count, root) = self.compile(tree, width as u8);
        let (steps, registers) = (&self.steps[..count], &mut *self.registers);
        dispatch!(simd::level_for(inputs.rows()), simd => execute(simd, steps, registers, inputs.rows()));
        Some(root)
    }

    pub fn register(&self, register: u8) -> &[f32] {
        &self.registers.0[usize::from(register)]
    }

    /// Returns the number of steps and the root's register. A leaf writes a step too, which the next overwrites.
    #[inline]
    fn compile(&mut self, tree: &Tree, width: u8) -> (usize, u8) {
        if self.steps.len() < tree.size() {
            self.steps
                .resize(tree.size(), Step { op: Op::Add, first: 0, second: 0, result: 0, follows: false });
        }
        let mut stack = [0; REGISTERS];
        let (mut count, mut height, mut top) = (0, TERMINALS as u8, 0);
        for node in &tree.nodes {
            let arity = node.op.arity() as u8;
            height -= arity;
            self.steps[count] = Step {
                op: node.op,
                first: stack[usize::from(height)],
                second: top,
                result: height,
                follows: (arity == 1) & (top >= TERMINALS as u8),
            };
            count += usize::from(arity > 0);
            let terminal = node.input as u8 + width * u8::from(node.op == Op::Parameter);
            top = std::hint::select_unpredictable(arity > 0, height, terminal);
            stack[usize::from(height)] = top;
            height += 1;
        }
        (count, top)
    }
}

#[inline(always)]
fn execute<S: Simd>(simd: S, steps: &[Step], Registers(registers): &mut Registers, rows: usize) {
    for start in (0..rows).step_by(S::f32s::LEN) {
        let lanes = start..start + S::f32s::LEN;
        let mut value = S::f32s::splat(simd, 0.0);
        for step in steps {
            let a = S::f32s::from_slice(simd, &registers[usize::from(step.first)][lanes.clone()]);
            let b = S::f32s::from_slice(simd, &registers[usize::from(step.second)][lanes.clone()]);
            value = match step.op {
                // Working out all four is cheaper than a wrong guess at which.
                Op::Add | Op::Sub | Op::Mul | Op::Div => {
                    [a + b, a - b, a * b, a / b][step.op as usize - Op::Add as usize]
                }
                op => {
                    let a = if step.follows { value } else { a };
                    if op == Op::Log {
                        <f32 as Real>::log(simd, a.abs())
                    } else {
                        op.on_lanes::<S, f32>(simd, a, b)
                    }
                }
            };
            value.store_slice(&mut registers[usize::from(step.result)][lanes.clone()]);
        }
    }
}
