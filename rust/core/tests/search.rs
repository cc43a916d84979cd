//! Whole searches with budgets of work, so that none depends on the clock.

use eqsift_core::evolution::{Fitness, Rng, StopReason};
use eqsift_core::formula::{Formula, Op, OpSet};
use eqsift_core::regression::{Fit, Member, Options, Outcome, Table};
use rand::{RngExt, SeedableRng};

fn names() -> Vec<String> {
    ["x", "y", "z"].map(String::from).into()
}

fn values(formula: &Formula, columns: &[Vec<f64>]) -> Vec<f64> {
    let mut out = vec![0.0; columns[0].len()];
    formula.evaluate(&columns.iter().map(Vec::as_slice).collect::<Vec<_>>(), &mut out);
    out
}

/// Inputs drawn from `low..high`, and the law's values with uniform noise of at most `noise`.
fn sample(law: &str, rows: usize, (low, high): (f64, f64), noise: f64) -> (Vec<Vec<f64>>, Vec<f64>) {
    let mut rng = Rng::seed_from_u64(rows as u64);
    let columns: Vec<Vec<f64>> =
        (0..3).map(|_| (0..rows).map(|_| rng.random_range(low..high)).collect()).collect();
    let clean = values(&Formula::parse(law, &names()).unwrap(), &columns);
    (columns, clean.into_iter().map(|y| y + noise * rng.random_range(-1.0..1.0)).collect())
}

fn budget(evaluations: u64) -> Options {
    Options { max_evaluations: Some(evaluations), threads: Some(1), ..Options::default() }
}

fn search((columns, target): (Vec<Vec<f64>>, Vec<f64>), options: Options) -> Outcome {
    Fit::new(Table::new(columns, target, None, names()).unwrap(), options).unwrap().run()
}

fn pick(outcome: &Outcome) -> String {
    outcome.front[outcome.pick].formula.text(&names())
}

#[test]
fn clean_laws_come_out_tidy_and_stop_the_search() {
    for (law, range) in [
        ("x*y/(4*pi*z**2)", (1.0, 5.0)),
        ("x*sin(y)", (-3.0, 3.0)),
        ("sqrt(x**2 + y**2)", (1.0, 5.0)),
        ("12.7*x/(0.84 + x)", (0.1, 9.0)),
        ("4.2e9*exp(-6400/x)", (280.0, 420.0)),
        ("x*y/z", (1e30, 5e30)),
        ("x*y/z", (1e-30, 5e-30)),
    ] {
        let outcome = search(sample(law, 400, range, 0.0), budget(300_000_000));
        assert_eq!((pick(&outcome).as_str(), outcome.stop_reason), (law, StopReason::Exact));
    }
}

#[test]
fn a_law_saved_with_seven_digits_or_as_float32_is_exact() {
    let roundings: [fn(f64) -> f64; 2] = [|v| format!("{v:.6e}").parse().unwrap(), |v| f64::from(v as f32)];
    for round in roundings {
        let (mut columns, mut target) = sample("x**2/y", 300, (1.0, 5.0), 0.0);
        columns.iter_mut().flatten().chain(&mut target).for_each(|value| *value = round(*value));
        let outcome = search((columns, target), budget(300_000_000));
        assert_eq!((pick(&outcome).as_str(), outcome.stop_reason), ("x**2/y", StopReason::Exact));
    }
}

#[test]
fn zeros_in_the_table_do_not_hide_a_power() {
    let (mut columns, mut target) = sample("3.7*x**1.3*y", 200, (1.0, 5.0), 0.0);
    (columns[0][0], columns[1][1], target[0], target[1]) = (0.0, 0.0, 0.0, 0.0);
    assert_eq!(pick(&search((columns, target), budget(100_000_000))), "3.7*x**1.3*y");
}

#[test]
fn a_rare_regime_is_found() {
    let outcome = search(sample("x + 3*exp(-4*(y - 20)**2)", 20_000, (0.0, 60.0), 0.0), budget(600_000_000));
    assert_eq!(outcome.stop_reason, StopReason::Exact, "{}", pick(&outcome));
}

#[test]
fn noise_leaves_the_form_and_few_rows_are_not_overfitted() {
    for rows in [20, 1000] {
        let outcome = search(sample("3.3*x**2/y", rows, (1.0, 5.0), 0.3), budget(20_000_000));
        assert!(pick(&outcome).ends_with("*x**2/y"), "{}", pick(&outcome));
    }
}

#[test]
fn pure_noise_gives_its_mean() {
    for rows in [6, 30, 500] {
        let (columns, target) = sample("2.4", rows, (1.0, 5.0), 1.0);
        let mean = target.iter().sum::<f64>() / rows as f64;
        let picked: f64 = pick(&search((columns, target), budget(10_000_000))).parse().unwrap();
        assert!((picked - mean).abs() < 1e-12);
    }
}

#[test]
fn the_front_falls_and_its_errors_are_those_on_all_rows() {
    for rows in [300, 50_000] {
        let (columns, target) = sample("2.6*x*log(y) + 0.37*z**2", rows, (0.01, 5.0), 0.5);
        let front = search((columns.clone(), target.clone()), budget(20_000_000)).front;
        assert!(
            front.len() >= 4 && front.is_sorted_by(|a, b| a.complexity < b.complexity && a.loss > b.loss)
        );
        for Member { formula, loss, .. } in front {
            let squares =
                values(&formula, &columns).into_iter().zip(&target).map(|(value, y)| (value - y).powi(2));
            assert!((squares.sum::<f64>() / rows as f64 / loss - 1.0).abs() < 1e-9);
        }
    }
}

#[test]
fn the_front_shows_what_each_part_of_a_law_is_worth() {
    let front =
        search(sample("3.7*x**2 + 2.3*y + 0.21*sin(z)", 300, (1.0, 5.0), 0.0), budget(20_000_000)).front;
    let inputs = |member: &Member| member.formula.nodes().iter().filter(|node| node.op == Op::Input).count();
    for count in 0..=3 {
        assert!(front.iter().any(|member| inputs(member) == count), "none reads {count} inputs");
    }
}

#[test]
fn a_formula_that_fails_on_an_unsearched_row_is_not_returned() {
    let (mut columns, target) = sample("sqrt(x)", 400_000, (1.0, 5.0), 0.0);
    columns[0][123_456] = -1.0;
    for member in search((columns.clone(), target), budget(10_000_000)).front {
        assert!(values(&member.formula, &columns).iter().all(|value| value.is_finite()));
    }
}

#[test]
fn a_formula_that_only_just_holds_on_the_rows_is_not_picked() {
    // On these rows x > y, and the root is a little better than the line.
    let (mut columns, _) = sample("x", 2000, (1.0, 5.0), 0.0);
    (0..2000).for_each(|row| columns[0][row] = columns[1][row] + columns[2][row] / 4.0);
    let (_, noise) = sample("0", 2000, (1.0, 5.0), 0.3);
    let clean = values(&Formula::parse("(x - y)**0.7", &names()).unwrap(), &columns);
    let target = clean.iter().zip(noise).map(|(y, noise)| y + noise).collect();
    columns[2].fill(1.0);
    let outcome = search((columns, target), budget(30_000_000));
    let swapped = [vec![2.0], vec![4.0], vec![1.0]];
    assert!(values(&outcome.front[outcome.pick].formula, &swapped)[0].is_finite(), "{}", pick(&outcome));
}

#[test]
fn threads_do_not_change_the_result() {
    let run = |threads| {
        let options = Options { threads: Some(threads), ..budget(15_000_000) };
        let outcome = search(sample("x*sin(y) + z", 700, (1.0, 5.0), 0.2), options);
        (outcome.front, outcome.evaluations, outcome.predictor_rows)
    };
    assert_eq!(run(1), run(3));
}

#[test]
fn every_strategy_finds_a_simple_law() {
    for fitness in [Fitness::Coevolved, Fitness::Exact, Fitness::Static, Fitness::Dynamic, Fitness::Inherited]
    {
        for layering in [Some(true), Some(false)] {
            let options = Options { fitness, layering, ..budget(100_000_000) };
            assert_eq!(
                pick(&search(sample("x*y + z", 500, (1.0, 5.0), 0.0), options)),
                "x*y + z",
                "{fitness:?}"
            );
        }
    }
}

#[test]
fn formulas_keep_to_the_operators_and_the_size() {
    let allowed = ["+", "*", "max"].map(String::from);
    let options = Options { operators: Some(allowed.to_vec()), max_complexity: 12, ..budget(10_000_000) };
    let front = search(sample("exp(x)/y - z", 200, (1.0, 3.0), 0.0), options).front;
    let set = OpSet::named(&allowed).unwrap();
    assert!(front.iter().any(|member| member.formula.nodes().iter().any(|node| node.op == Op::Input)));
    for member in front {
        assert!(member.complexity <= 12 && member.formula.nodes().iter().all(|node| set.has(node.op)));
    }
}

#[test]
fn degenerate_tables_give_a_constant() {
    let constant =
        |rows: usize, target: Vec<f64>| pick(&search((vec![vec![1.5; rows]; 3], target), budget(200_000)));
    assert_eq!(constant(1, vec![7.25]), "7.25");
    assert_eq!(constant(100, vec![0.0; 100]), "0");
    assert_eq!(constant(100, vec![0.1; 100]), "0.1");
    assert!((constant(100, [1.0, 2.0].repeat(50)).parse::<f64>().unwrap() - 1.5).abs() < 1e-12);
}
