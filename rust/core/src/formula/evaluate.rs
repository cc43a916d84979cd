//! Values and gradients of a tree on many rows: one generic kernel, compiled for each SIMD level.

use fearless_simd::{dispatch, prelude::*};

use super::operators::{apply, chain};
use super::{Columns, Definitions, Node, Op};
use crate::simd::{self, Buffer, LANES, Level, Real};

/// Bytes of one node's values in a block, so that the whole tape of a usual formula stays in the first cache.
const BLOCK_BYTES: usize = 1024;

/// Evaluates trees, reusing its buffers so that nothing is allocated for each.
#[derive(Debug)]
pub struct Evaluator<T> {
    level: Level,
    /// One block of values for each node.
    tape: Buffer<T>,
    adjoints: Buffer<T>,
    /// For each node: where its subtree starts, and how many parameters come before that and up to its root.
    spans: Vec<Span>,
    /// A tree with the user's operators written out, and the slopes in its parameters.
    expansion: (Vec<Node>, Buffer<T>),
}

#[derive(Debug, Clone, Copy)]
struct Span {
    start: u32,
    parameters_before: u32,
    parameters_through: u32,
}

impl<T: Real> Default for Evaluator<T> {
    fn default() -> Self {
        Self::at_level(simd::level())
    }
}

impl Evaluator<f32> {
    /// Writes the tree's value on each row. `out` is as long as a padded column.
    pub fn values(&mut self, nodes: &[Node], columns: &Columns<f32>, out: &mut [f32]) {
        dispatch!(self.level, simd => self.run::<_, false>(simd, nodes, columns, out, &mut []));
    }
}

impl Evaluator<f64> {
    /// Writes the tree's value on each row. `out` is as long as a padded column.
    pub fn values(&mut self, nodes: &[Node], columns: &Columns<f64>, out: &mut [f64]) {
        self.gradient(nodes, columns, out, &mut []);
    }

    /// As [`Self::values`], and unless `slopes` is empty, writes there a padded column for each parameter.
    pub fn gradient(&mut self, nodes: &[Node], columns: &Columns<f64>, out: &mut [f64], slopes: &mut [f64]) {
        if let Some(definitions) = &columns.definitions
            && nodes.iter().any(|node| node.op.is_defined())
        {
            return self.expanded_gradient(nodes, definitions, columns, out, slopes);
        }
        dispatch!(self.level, simd => self.run::<_, true>(simd, nodes, columns, out, slopes));
    }

    /// A parameter inside an argument may be copied, and its slope is then the sum of the copies'.
    #[cold]
    fn expanded_gradient(
        &mut self,
        nodes: &[Node],
        definitions: &Definitions,
        columns: &Columns<f64>,
        out: &mut [f64],
        slopes: &mut [f64],
    ) {
        let (mut expanded, mut copies) = std::mem::take(&mut self.expansion);
        let mut numbers = 0..;
        let numbered = nodes.iter().map(|&node| match node.op {
            Op::Parameter => Node { input: numbers.next().unwrap_or(0), ..node },
            _ => node,
        });
        slopes.fill(0.0);
        if definitions.expand_into(numbered, &mut expanded) {
            let count = if slopes.is_empty() { 0 } else { super::tree::parameter_count(&expanded) };
            copies.set_len(count * out.len());
            self.gradient(&expanded, columns, out, &mut copies);
            let parameters = expanded.iter().filter(|node| node.op == Op::Parameter);
            for (node, copy) in parameters.zip(copies.chunks(out.len())) {
                let sums = &mut slopes[node.input as usize * out.len()..];
                sums.iter_mut().zip(copy).for_each(|(sum, slope)| *sum += slope);
            }
        } else {
            out.fill(f64::NAN);
        }
        self.expansion = (expanded, copies);
    }

    /// The tree's value where each input is `input(column)`.
    pub fn value_at(nodes: &[Node], input: impl Fn(usize) -> f64) -> f64 {
        let (root, first, second) = super::tree::split(nodes);
        if first.is_empty() {
            return if root.op == Op::Input { input(root.input as usize) } else { root.value };
        }
        let input: &dyn Fn(usize) -> f64 = &input;
        let a = Self::value_at(first, input);
        root.op.of(a, if second.is_empty() { a } else { Self::value_at(second, input) })
    }
}

impl Op {
    /// The operator's value for one pair of arguments. A unary one ignores `b`.
    pub fn of(self, a: f64, b: f64) -> f64 {
        const WIDEST: usize = LANES / 2;
        let mut out = [0.0; WIDEST];
        dispatch!(simd::level(), simd => apply(simd, self, &[a; WIDEST], &[b; WIDEST], &mut out));
        out[0]
    }
}

impl<T: Real> Evaluator<T> {
    /// An evaluator that uses this level and no wider one.
    pub fn at_level(level: Level) -> Self {
        Self {
            level,
            tape: Buffer::default(),
            adjoints: Buffer::default(),
            spans: Vec::new(),
            expansion: Default::default(),
        }
    }

    #[inline(always)]
    fn run<S: Simd, const SLOPES: bool>(
        &mut self,
        simd: S,
        nodes: &[Node],
        columns: &Columns<T>,
        out: &mut [T],
        slopes: &mut [T],
    ) {
        let stride = columns.stride();
        let width = stride.min(BLOCK_BYTES / size_of::<T>());
        self.prepare(nodes, width);
        for start in (0..stride).step_by(width.max(1)) {
            let block =
                Block { nodes, spans: &self.spans, columns, start, rows: width.min(stride - start), width };
            let out = &mut out[start..start + block.rows];
            block.forward(simd, &mut self.tape, out);
            if SLOPES && !slopes.is_empty() {
                self.adjoints.set_len(nodes.len() * width);
                block.backward(simd, &self.tape, out, &mut self.adjoints, slopes);
            }
        }
    }

    /// Finds each subtree, and writes the numbers to the tape once for all blocks.
    #[inline(always)]
    fn prepare(&mut self, nodes: &[Node], width: usize) {
        self.tape.set_len(nodes.len() * width);
        self.spans.clear();
        let mut parameters = 0;
        for (index, node) in nodes.iter().enumerate() {
            let mut span = Span { start: index as u32, parameters_before: parameters, parameters_through: 0 };
            for _ in 0..node.op.arity() {
                span = self.spans[span.start as usize - 1];
            }
            parameters += u32::from(node.op == Op::Parameter);
            self.spans.push(Span { parameters_through: parameters, ..span });
            if node.is_number() {
                for lanes in self.tape[index * width..][..width].as_chunks_mut().0 {
                    *lanes = [T::of(node.value); LANES];
                }
            }
        }
    }
}

/// A tree on a run of rows.
struct Block<'a, T> {
    nodes: &'a [Node],
    spans: &'a [Span],
    columns: &'a Columns<T>,
    start: usize,
    rows: usize,
    width: usize,
}

impl<'a, T: Real> Block<'a, T> {
    #[inline(always)]
    fn values_of(&self, tape: &'a [T], index: usize) -> &'a [T] {
        match self.nodes[index] {
            Node { op: Op::Input, input, .. } => {
                &self.columns.column(input as usize)[self.start..][..self.rows]
            }
            _ => &tape[index * self.width..][..self.rows],
        }
    }

    /// The roots of an operator's arguments. A unary one's only argument is given twice.
    #[inline(always)]
    fn arguments(&self, index: usize) -> [usize; 2] {
        let last = index - 1;
        [if self.nodes[index].op.arity() == 2 { self.spans[last].start as usize - 1 } else { last }, last]
    }

    #[inline(always)]
    fn forward<S: Simd>(&self, simd: S, tape: &mut [T], out: &mut [T]) {
        let root = self.nodes.len() - 1;
        if root == 0 {
            return out.copy_from_slice(self.values_of(tape, 0));
        }
        for (index, node) in self.nodes.iter().enumerate().filter(|(_, node)| node.op.arity() > 0) {
            let [first, second] = self.arguments(index);
            let (earlier, own) = tape.split_at_mut(index * self.width);
            let result = if index == root { &mut *out } else { &mut own[..self.rows] };
            let base = self.values_of(earlier, first);
            match (node.op, self.nodes[second]) {
                (Op::Pow, Node { op: Op::Constant, value, .. }) if is_small_half_step(value) => {
                    raise_by_multiplying(simd, base, value, result);
                }
                _ => apply(simd, node.op, base, self.values_of(earlier, second), result),
            }
        }
    }

    #[inline(always)]
    fn backward<S: Simd>(&self, simd: S, tape: &[T], out: &[T], adjoints: &mut [T], slopes: &mut [T]) {
        let (root, stride) = (self.nodes.len() - 1, self.columns.stride());
        adjoints[root * self.width..].fill(T::of(1.0));
        if self.nodes[root].op == Op::Parameter {
            slopes[self.start..][..self.rows].fill(T::of(1.0));
        }
        let has_parameters =
            |index: usize| self.spans[index].parameters_through > self.spans[index].parameters_before;
        for index in
            (1..=root).rev().filter(|&index| self.nodes[index].op.arity() > 0 && has_parameters(index))
        {
            let (op, arguments) = (self.nodes[index].op, self.arguments(index));
            let (earlier, own) = adjoints.split_at_mut(index * self.width);
            let value = if index == root { out } else { self.values_of(tape, index) };
            let known = [self.values_of(tape, arguments[0]), self.values_of(tape, arguments[1]), value, own];
            for (position, &argument) in arguments[..op.arity()].iter().enumerate() {
                let result = match self.nodes[argument].op {
                    Op::Parameter => {
                        &mut slopes[self.spans[argument].parameters_before as usize * stride + self.start..]
                    }
                    _ if has_parameters(argument) => &mut earlier[argument * self.width..],
                    _ => continue,
                };
                chain(simd, op, position, known, &mut result[..self.rows]);
            }
        }
    }
}

fn is_small_half_step(exponent: f64) -> bool {
    exponent.abs() <= 12.0 && (2.0 * exponent).fract() == 0.0
}

/// Whole and half powers, several times faster and more exact than through a logarithm.
#[inline(always)]
fn raise_by_multiplying<S: Simd, T: Real>(simd: S, bases: &[T], exponent: f64, out: &mut [T]) {
    let (lanes, one) = (<T::Native<S>>::LEN, <T::Native<S>>::splat(simd, T::of(1.0)));
    let (whole, has_half) = (exponent.abs() as u32, exponent.fract() != 0.0);
    for (out, base) in out.chunks_exact_mut(lanes).zip(bases.chunks_exact(lanes)) {
        let base = <T::Native<S>>::from_slice(simd, base);
        let mut power = if has_half { base.sqrt() } else { one };
        for _ in 0..whole {
            power *= base;
        }
        if exponent < 0.0 { one / power } else { power }.store_slice(out);
    }
}
