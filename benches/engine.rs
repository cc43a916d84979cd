//! `cargo bench`: the evaluator, variation and a whole epoch.

use std::hint::black_box;

use criterion::{BenchmarkId, Criterion, Throughput};
use eqsift_core::evolution::Rng;
use eqsift_core::formula::variation::{Mutation, Parts, cross};
use eqsift_core::formula::{Columns, Evaluator, Formula, Node, Op};
use eqsift_core::regression::{Fit, Options, Table};
use eqsift_core::simd::Buffer;
use rand::{RngExt, SeedableRng};

fn names() -> Vec<String> {
    ["a", "b", "c", "d"].map(String::from).into()
}

/// The formulas of 15 nodes that `evaluator.py` gives to Operon too.
fn formulas() -> Vec<Formula> {
    let formulas: Vec<_> =
        include_str!("formulas.txt").lines().map(|text| Formula::parse(text, &names()).unwrap()).collect();
    assert!(formulas.iter().all(|formula| formula.nodes().len() == 15));
    formulas
}

fn inputs(rows: usize) -> Vec<Vec<f64>> {
    let mut rng = Rng::seed_from_u64(0);
    names().iter().map(|_| (0..rows).map(|_| rng.random_range(1.0..3.0)).collect()).collect()
}

fn evaluator(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("evaluator");
    let formulas = formulas();
    for rows in [32, 1_000, 100_000] {
        let (inputs, all): (_, Vec<u32>) = (inputs(rows), (0..rows as u32).collect());
        group.throughput(Throughput::Elements((15 * formulas.len() * rows) as u64));
        macro_rules! time {
            ($float:ty) => {
                let columns = Columns::<$float>::gather(&inputs, &all);
                let (mut evaluator, mut out) =
                    (Evaluator::<$float>::default(), Buffer::zeros(columns.stride()));
                group.bench_function(BenchmarkId::new(stringify!($float), rows), |bencher| {
                    bencher.iter(|| {
                        formulas
                            .iter()
                            .for_each(|f| evaluator.values(f.nodes(), &columns, black_box(&mut out)))
                    });
                });
            };
        }
        time!(f32);
        time!(f64);
    }
}

struct Arithmetic;

impl Parts for Arithmetic {
    fn operators(&self) -> &[Op] {
        &[Op::Add, Op::Sub, Op::Mul, Op::Div, Op::Exp, Op::Log, Op::Sin, Op::Cos]
    }

    fn leaf(&self, rng: &mut impl rand::Rng) -> Node {
        Node::input(rng.random_range(0..4))
    }
}

fn variation(criterion: &mut Criterion) {
    let (parents, mut rng) = (formulas(), Rng::seed_from_u64(0));
    let (mut first, mut second) = (Vec::new(), Vec::new());
    criterion.bench_function("variation/cross and mutate a pair", |bencher| {
        bencher.iter(|| {
            parents[1].nodes().clone_into(&mut first);
            parents[2].nodes().clone_into(&mut second);
            cross(&mut first, &mut second, 64, &mut rng);
            for child in [&mut first, &mut second] {
                Mutation::ALL[rng.random_range(0..4)].apply(black_box(child), &Arithmetic, &mut rng);
            }
        });
    });
}

fn epoch(criterion: &mut Criterion) {
    let (inputs, mut rng) = (inputs(1_000), Rng::seed_from_u64(1));
    // Noise keeps the search from ending.
    let law =
        |row: usize| inputs[0][row] * (inputs[1][row] / inputs[2][row]).sin() + rng.random_range(-0.01..0.01);
    let target = (0..1_000).map(law).collect();
    let options = Options { threads: Some(1), max_evaluations: Some(u64::MAX), ..Options::default() };
    let mut fit = Fit::new(Table::new(inputs, target, None, names()).unwrap(), options).unwrap();
    criterion.bench_function("epoch/1000 rows", |bencher| bencher.iter(|| assert!(fit.advance().is_none())));
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    evaluator(&mut criterion);
    variation(&mut criterion);
    epoch(&mut criterion);
    criterion.final_summary();
}
