//! Every operator on every SIMD level, against scalar float64, finite differences and special values.

use eqsift_core::formula::{Columns, Evaluator, Formula, Node, OPERATORS, Op};
use eqsift_core::simd::{Level, levels};

fn reference(op: Op, a: f64, b: f64) -> f64 {
    match op {
        Op::Add => a + b,
        Op::Sub => a - b,
        Op::Mul => a * b,
        Op::Div => a / b,
        Op::Pow => a.powf(b),
        Op::Neg => -a,
        Op::Square => a * a,
        Op::Sqrt => a.sqrt(),
        Op::Exp => a.exp(),
        Op::Log => a.ln(),
        Op::Sin => a.sin(),
        Op::Cos => a.cos(),
        Op::Tan => a.tan(),
        Op::Tanh => a.tanh(),
        Op::Abs => a.abs(),
        Op::Asin => a.asin(),
        Op::Acos => a.acos(),
        Op::Atan => a.atan(),
        Op::Min | Op::Max if b.is_nan() => b,
        Op::Min | Op::Max | Op::Step if a.is_nan() => a,
        Op::Min => a.min(b),
        Op::Max => a.max(b),
        Op::Step => f64::from(a > 0.0),
        Op::Erf => libm::erf(a),
        Op::Logistic => 1.0 / (1.0 + (-a).exp()),
        Op::Mod if b.is_infinite() && a.is_finite() => {
            if a * b < 0.0 {
                b
            } else {
                a
            }
        }
        Op::Mod => b.signum() * (a * b.signum()).rem_euclid(b.abs()),
        Op::Floor => a.floor(),
        Op::Gamma => libm::tgamma(a),
        Op::Sinh => a.sinh(),
        Op::Cosh => a.cosh(),
        _ => unreachable!("{op:?} has no reference"),
    }
}

/// Two columns that hold every pair of the values.
fn pairs(values: &[f64]) -> [Vec<f64>; 2] {
    let (first, second) = values.iter().flat_map(|&a| values.iter().map(move |&b| (a, b))).unzip();
    [first, second]
}

/// Numbers that float32 holds exactly.
fn usual() -> Vec<f64> {
    (-40..=40).map(|step| f64::from(step * step * step) / 4096.0).chain([-3.0, -2.0, 2.0, 3.0, 0.5]).collect()
}

fn all_rows(inputs: &[Vec<f64>]) -> Vec<u32> {
    (0..inputs[0].len() as u32).collect()
}

fn in_f64(level: Level, nodes: &[Node], inputs: &[Vec<f64>]) -> Vec<f64> {
    let columns = Columns::gather(inputs, &all_rows(inputs));
    let mut out = vec![0.0; columns.stride()];
    Evaluator::<f64>::at_level(level).values(nodes, &columns, &mut out);
    out
}

fn in_f32(level: Level, nodes: &[Node], inputs: &[Vec<f64>]) -> Vec<f64> {
    let columns = Columns::gather(inputs, &all_rows(inputs));
    let mut out = vec![0.0; columns.stride()];
    Evaluator::<f32>::at_level(level).values(nodes, &columns, &mut out);
    out.into_iter().map(f64::from).collect()
}

fn agrees(found: f64, expected: f64, tolerance: f64, floor: f64) -> bool {
    let is_close = expected.is_finite() && (found - expected).abs() <= tolerance * expected.abs() + floor;
    found == expected || is_close || (found.is_nan() && expected.is_nan())
}

fn check_all_operators(values: &[f64]) {
    let inputs = pairs(values);
    for ((name, level), operator) in
        levels().into_iter().flat_map(|level| OPERATORS.iter().map(move |row| (level, row)))
    {
        let op = operator.op;
        let nodes: Vec<Node> = (0..operator.arity).map(Node::input).chain([op.into()]).collect();
        let (doubles, singles) = (in_f64(level, &nodes, &inputs), in_f32(level, &nodes, &inputs));
        for (row, (&a, &b)) in inputs[0].iter().zip(&inputs[1]).enumerate() {
            let (expected, context) = (reference(op, a, b), format!("{op:?}({a}, {b}) on {name}"));
            let slack = if op == Op::Pow { 200.0 } else { 8.0 };
            assert!(
                agrees(doubles[row], expected, slack * f64::EPSILON, 1e-300),
                "{context}: {}",
                doubles[row]
            );
            let (rounded, tolerance) = (f64::from(expected as f32), slack * f64::from(f32::EPSILON));
            assert!(agrees(singles[row], rounded, tolerance, 1e-37), "float32 {context}: {}", singles[row]);
        }
    }
}

#[test]
fn operators_match_scalar_float64() {
    check_all_operators(&usual());
}

#[test]
fn special_values_come_out_as_in_scalar_code() {
    let (large, small) = (2f64.powi(100), 2f64.powi(-100));
    check_all_operators(&[
        0.0,
        -0.0,
        1.0,
        -1.0,
        2.0,
        -3.0,
        0.5,
        large,
        -large,
        small,
        f64::INFINITY,
        f64::NEG_INFINITY,
        f64::NAN,
    ]);
}

#[test]
fn levels_with_fused_multiply_add_give_the_same_bits() {
    // Neighbours differ widely in size, as a kernel may choose its method by the largest value in a vector.
    let sizes = [1e-9, 0.3, 1.0, 7.0, 90.0, 4e4, 1e9, 1e17];
    let inputs = pairs(&(0..61).map(|at| (at as f64).sin() * sizes[at * 5 % 8]).collect::<Vec<_>>());
    let columns = Columns::gather(&inputs, &all_rows(&inputs));
    for operator in OPERATORS {
        let scaled = |input| [Node::parameter(0.9), Node::input(input), Op::Mul.into()];
        let nodes: Vec<Node> = (0..operator.arity).flat_map(scaled).chain([operator.op.into()]).collect();
        let bits = |level| {
            let mut doubles = vec![0.0; (1 + operator.arity) * columns.stride()];
            let (values, slopes) = doubles.split_at_mut(columns.stride());
            Evaluator::<f64>::at_level(level).gradient(&nodes, &columns, values, slopes);
            let all = doubles.into_iter().chain(in_f32(level, &nodes, &inputs));
            all.map(|value| (!value.is_nan()).then_some(value.to_bits())).collect::<Vec<_>>()
        };
        for (name, level) in levels().into_iter().filter(|(name, _)| ["avx2", "neon"].contains(name)) {
            assert!(bits(level) == bits(levels()[0].1), "{} on {name}", operator.name);
        }
    }
}

#[test]
fn constant_powers_match_scalar_float64() {
    let inputs = [usual()];
    for (name, level) in levels() {
        for exponent in (-24..=24).map(|halves| f64::from(halves) / 2.0) {
            let found = in_f64(level, &[Node::input(0), Node::constant(exponent), Op::Pow.into()], &inputs);
            for (base, found) in inputs[0].iter().zip(found) {
                assert!(
                    agrees(found, base.powf(exponent), 1e-14, 0.0),
                    "{base}**{exponent} on {name}: {found}"
                );
            }
        }
    }
}

#[test]
fn slopes_match_finite_differences() {
    let inputs = [(0..300).map(|row| 0.2 + f64::from(row) / 301.0).collect::<Vec<_>>()];
    let columns = Columns::gather(&inputs, &all_rows(&inputs));
    for ((name, level), operator) in
        levels().into_iter().flat_map(|level| OPERATORS.iter().map(move |row| (level, row)))
    {
        // 1.7*op(0.61*x, 0.43)
        let mut nodes = vec![Node::parameter(1.7), Node::parameter(0.61), Node::input(0), Op::Mul.into()];
        nodes.extend((operator.arity == 2).then_some(Node::parameter(0.43)));
        nodes.extend([Node::from(operator.op), Op::Mul.into()]);
        let parameters: Vec<usize> =
            (0..nodes.len()).filter(|&index| nodes[index].op == Op::Parameter).collect();
        let (mut out, mut slopes) =
            (vec![0.0; columns.stride()], vec![0.0; parameters.len() * columns.stride()]);
        Evaluator::<f64>::at_level(level).gradient(&nodes, &columns, &mut out, &mut slopes);
        for (&parameter, slopes) in parameters.iter().zip(slopes.chunks(columns.stride())) {
            let [below, above] = [-1e-6, 1e-6].map(|step| {
                let mut moved = nodes.clone();
                moved[parameter].value += step;
                in_f64(level, &moved, &inputs)
            });
            for (row, &slope) in slopes.iter().enumerate() {
                let expected = (above[row] - below[row]) / 2e-6;
                assert!(
                    agrees(slope, expected, 1e-7, 1e-8),
                    "{:?} on {name}: {slope} and not {expected}",
                    operator.op
                );
            }
        }
    }
}

#[test]
fn a_sigmoid_is_flat_where_its_exponential_overflows() {
    let formula = Formula::parse("2.3/(1 + exp(1.7*x))", &["x".into()]).unwrap();
    let columns = Columns::gather(&[[900.0]], &[0]);
    let (mut out, mut slopes) = (vec![1.0; columns.stride()], vec![1.0; 2 * columns.stride()]);
    Evaluator::<f64>::default().gradient(formula.nodes(), &columns, &mut out, &mut slopes);
    assert!(out.iter().chain(&slopes).all(|value| *value == 0.0));
}

#[test]
fn a_row_has_the_same_value_alone_as_among_many() {
    let formula = Formula::parse("sin(x**3)*exp(-x/900) + x**0.3", &["x".into()]).unwrap();
    let inputs: Vec<f64> = (0..1001).map(|row| f64::from(row * 37 % 1001)).collect();
    let mut together = vec![0.0; inputs.len()];
    formula.evaluate(&[&inputs], &mut together);
    for (&x, expected) in inputs.iter().zip(together) {
        let mut alone = [0.0];
        formula.evaluate_rows(&[x], 1, &mut alone);
        assert_eq!(alone, [expected]);
    }
}
