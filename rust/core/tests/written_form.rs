//! The forms in which formulas are shown.

use eqsift_core::formula::{
    Algebra, Columns, Evaluator, Formula, Interval, Node, Op, OpSet, grid_step, tree,
};
use nalgebra::DMatrix;

const ROWS: usize = 400;

fn names() -> [String; 2] {
    ["x", "y"].map(String::from)
}

/// Presents a formula of `x` in a range and `y` from 1 to 3, and checks its values and its parameters.
fn shown_with(text: &str, [low, high]: [f64; 2], step: f64, operators: OpSet) -> String {
    let given = Formula::parse(text, &names()).unwrap();
    let ranges = [Interval { low, high }, Interval { low: 1.0, high: 3.0 }];
    let algebra = Algebra { lowest: &[], operators };
    let nodes = algebra.present_on_grids(given.nodes(), &ranges, &[step]);
    let shown = Formula::try_from(nodes.clone()).unwrap().rounded(&names(), 5);

    let on_grid = |distance: f64| if step > 0.0 { (distance / step).round() * step } else { distance };
    let x = (0..ROWS).map(|row| low + on_grid((high - low) * row as f64 / (ROWS - 1) as f64));
    let y = (0..ROWS).map(|row| 2.0 + (row as f64).sin());
    let columns =
        Columns::gather(&[x.collect::<Vec<_>>(), y.collect()], &(0..ROWS as u32).collect::<Vec<_>>());
    let (mut before, mut after) = (vec![0.0; ROWS], vec![0.0; ROWS]);
    let mut slopes = DMatrix::zeros(ROWS, tree::parameter_count(&nodes));
    Evaluator::<f64>::default().values(given.nodes(), &columns, &mut before);
    Evaluator::<f64>::default().gradient(&nodes, &columns, &mut after, slopes.as_mut_slice());
    let size = Interval::spanning(before.iter().copied()).abs().high;
    assert!(before.iter().zip(after).all(|(a, b)| (a - b).abs() < 1e-7 * size), "{text} is not {shown}");
    if !slopes.is_empty() && !shown.contains("step") {
        slopes.column_iter_mut().for_each(|mut column| column /= column.norm());
        assert!(slopes.singular_values().min() > 1e-6, "{shown} has a redundant parameter");
    }
    shown
}

fn check(cases: &[(&str, [f64; 2], &str)]) {
    let shown = |&(text, range, expected): &(&str, _, &str)| {
        let found = shown_with(text, range, 0.0, OpSet::ALL);
        (found != expected).then(|| format!("{text}\n    gave {found}\n    not  {expected}"))
    };
    let wrong: Vec<String> = cases.iter().filter_map(shown).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn laws_stay_as_they_are_known() {
    let laws = [
        "2*pi*sqrt(x/y)",
        "y/sqrt(1 - x**2/y**2)",
        "1/(exp(x) - 1)",
        "3*x**2 + x",
        "2**x*sin(y + 1)",
        "exp(x)/(1 + exp(x))",
        "3*sin(x) + 4*cos(x)",
        "3.7*2**x",
        "-4.9*x**2 + 1.7*x + 0.3",
        "6.674e-11*x/y**2",
        "5.67e-8*x**4",
        "7.31*(x + y)",
        "7.31*(x + 2*y)",
        "3.7*x*(1 - x)",
        "4.4*(1 - exp(-0.83*x))",
        "2.7*tanh(1.3*x)",
        "1.2e13*exp(-9.3/y)",
        "2.7/(x**2 + 2)",
        "sqrt(x**2 + 2.3)",
        "1.9*(x - 0.37)**2 + 0.7",
        "1.9*(x - 0.37)*(x - 0.21)*(x - 0.13)",
        "3.1/(y - 0.27)",
    ];
    check(&laws.map(|law| (law, [0.1, 0.9], law)));
}

#[test]
fn each_part_has_its_own_amplitude() {
    check(&[
        (
            "40*(exp(-2.9*x) + 0.35*exp(-0.41*x) + 1/8)*exp(-0.07*x)",
            [0.0, 30.0],
            "40*exp(-2.97*x) + 14*exp(-0.48*x) + 5*exp(-0.07*x)",
        ),
        ("5.5*(4*exp(-2.9*x) + exp(-0.07*x))", [0.0, 30.0], "22*exp(-2.9*x) + 5.5*exp(-0.07*x)"),
        ("3.1*x*(7/(x + 0.9) + 1/(x + 41))", [0.0, 99.0], "21.7*x/(0.9 + x) + 3.1*x/(41 + x)"),
        ("1.3*(x + 2.1*y + 0.7)", [0.0, 9.0], "1.3*x + 2.73*y + 0.91"),
        ("1.3*x*(x*(x + 2.1) - 0.7) + 4.4", [-3.0, 3.0], "1.3*x**3 + 2.73*x**2 - 0.91*x + 4.4"),
        ("9.3*exp(-0.11*x) - 9.3*exp(-1.7*x)", [0.0, 24.0], "9.3*(exp(-0.11*x) - exp(-1.7*x))"),
    ]);
}

#[test]
fn sigmoids_show_their_height_and_midpoint() {
    let (years, logistic) = ([1900.0, 2020.0], "260/(1 + exp(-0.06*(x - 1971.3)))");
    let tiny = (-0.06_f64 * 1971.3).exp();
    check(&[
        (logistic, years, logistic),
        (&format!("{:e}/(exp(-0.06*x) + {tiny:e})", 260.0 * tiny), years, logistic),
        (&format!("260*exp(0.06*x)/(exp(0.06000000000001*x) + {:e})", 1.0 / tiny), years, logistic),
        ("260*logistic(0.06*x - 118.278)", years, logistic),
        ("130*tanh(0.03*x - 59.139) + 130", years, logistic),
        ("260 - 260/(1 + exp(0.06*(x - 1971.3)))", years, logistic),
        ("0.9 - 2.1*tanh(0.7*x - 2.31)", [0.0, 9.0], "4.2/(1 + exp(1.4*(x - 3.3))) - 1.2"),
        ("2.2*erf(0.7*x - 2.31)", [0.0, 9.0], "2.2*erf(0.7*(x - 3.3))"),
        ("1890/(x**1.5 + 27)", [0.0, 90.0], "70/(1 + (x/9)**1.5)"),
        ("70*x**1.5/(x**1.5 + 27)", [0.1, 90.0], "70/(1 + (9/x)**1.5)"),
        ("70*x**1.5/(x**1.5 + 27)", [0.0, 90.0], "70*(1 - 1/(1 + (x/9)**1.5))"),
        ("6.3/(1 + 1.7/x)", [0.1, 20.0], "6.3*x/(1.7 + x)"),
        ("x/(0.16*x + 0.272)", [0.0, 20.0], "6.25*x/(1.7 + x)"),
        ("6.3 - 10.71/(x + 1.7)", [0.0, 20.0], "6.3*x/(1.7 + x)"),
        ("10.71/(x + 1.7)", [0.0, 20.0], "6.3/(1 + x/1.7)"),
    ]);
}

#[test]
fn peaks_show_their_height_centre_and_width() {
    check(&[
        ("3.6/((x - 702.4)**2 + 0.0036)", [702.0, 703.0], "1000/(1 + ((x - 702.4)/0.06)**2)"),
        ("9.8/(x**2 - 8.6*x + 18.98) + 0.3", [0.0, 9.0], "20/(1 + ((x - 4.3)/0.7)**2) + 0.3"),
        ("17*exp(-0.0016*(x - 512.7)**2)", [400.0, 700.0], "17*exp(-((x - 512.7)/25)**2)"),
        ("17*exp(-0.0016*x**2 + 1.64064*x - 420.578064)", [400.0, 700.0], "17*exp(-((x - 512.7)/25)**2)"),
        ("exp(0.16*x*(6.2 - x))*2.1", [0.0, 9.0], "9.7722*exp(-((x - 3.1)/2.5)**2)"),
        ("0.9*exp(-0.17*x**0.6)", [0.1, 90.0], "0.9*exp(-(x/19.168)**0.6)"),
    ]);
}

#[test]
fn waves_have_a_positive_amplitude_and_a_small_phase() {
    check(&[
        ("0.9*sin(2.3*x) - 1.2*cos(2.3*x)", [0.0, 9.0], "1.5*sin(2.3*x - 0.9273)"),
        ("exp(-0.3*x)*(0.9*sin(2.3*x) + 1.2*cos(2.3*x))", [0.0, 9.0], "1.5*exp(-0.3*x)*sin(2.3*x + 0.9273)"),
        ("-1.7*sin(62832.2 - 2.3*x)", [0.0, 9.0], "1.7*sin(2.3*x - 0.34693)"),
        ("1.7*sin(2.3*(x - 61004.5))", [61000.0, 61009.0], "1.7*sin(2.3*(x - 61000) + 2.2164)"),
        ("-1.7*cos(2.3*x)", [0.0, 9.0], "-1.7*cos(2.3*x)"),
    ]);
}

#[test]
fn a_wave_on_a_grid_has_the_lowest_frequency() {
    for (text, range, step, expected) in [
        ("1.3*cos(15.707963*x)", [1.0, 20.0], 1.0, "1.3*cos(pi*x)"),
        ("cos(3*pi*x)", [1.0, 20.0], 1.0, "cos(pi*x)"),
        ("1.3*cos(pi*x + 0.4)", [1.0, 20.0], 1.0, "1.1974*cos(pi*x)"),
        ("1.3*sin(5.9*x)", [1.0, 20.0], 1.0, "-1.3*sin(0.38319*x)"),
        ("1.3*sin(14.1*x + 0.3)", [0.1, 20.1], 0.5, "1.3*sin(1.5336*x + 1.5566)"),
        ("1.3*sin(2.9*x)", [1.0, 20.0], 1.0, "1.3*sin(2.9*x)"),
    ] {
        assert_eq!(shown_with(text, range, step, OpSet::ALL), expected);
    }
    assert_eq!(grid_step(&[7.0, 3.0, 12.0, 3.0]), 1.0);
    assert_eq!(grid_step(&[0.25, 1.75, 0.75]), 0.5);
    assert_eq!(grid_step(&[0.25, 1.7, 0.73]), 0.0);
    assert_eq!(grid_step(&[2.0, 2.0]), 0.0);
}

#[test]
fn corners_show_where_they_lie() {
    let range = [0.0, 12.0];
    check(&[
        ("sqrt((x - 7)**2)", range, "abs(x - 7)"),
        ("sqrt(x**2 - 8.6*x + 18.49)*1.1", range, "1.1*abs(x - 4.3)"),
        ("1.1*sqrt((x - 4.3)**2) + 1.8*x + 0.2", range, "0.7*x + 2.2*max(x - 4.3, 0) + 4.93"),
        ("max(0.7*x + 4.93, 2.9*x - 4.53)", range, "0.7*x + 2.2*max(x - 4.3, 0) + 4.93"),
        ("1.1*abs(x - 4.3) + 1.1*x", range, "2.2*max(x - 4.3, 0) + 4.73"),
        ("2.2*max(x - 4.3, 0) - 1.1*x + 4.73", range, "1.1*abs(x - 4.3)"),
        ("min(0.7*x, 3.01)", range, "0.7*min(x, 4.3)"),
        ("2.2*asin(sin(0.3*x))", range, "3.4558 - 0.66*abs(x - 5.236)"),
        ("2.6*step(0.3*x - 1.29) + 0.8", range, "2.6*step(x - 4.3) + 0.8"),
    ]);
}

#[test]
fn inputs_far_from_zero_get_a_round_origin() {
    let (days, seconds) = ([60200.4, 60216.0], [1.7e9, 1.7e9 + 3600.0]);
    check(&[
        ("0.7*exp(-0.3*(x - 60208.3))", days, "8.4429*exp(-0.3*(x - 60200))"),
        ("exp(18062.1 - 0.3*x) + 0.1", days, "8.1662*exp(-0.3*(x - 60200)) + 0.1"),
        ("3.1*exp(-0.0011*(x - 1700001800))", seconds, "22.453*exp(-0.0011*(x - 1.7e9))"),
        ("2.5e-26*exp(0.031*x)", [1900.0, 2020.0], "21.096*exp(0.031*(x - 2000))"),
        ("1.7*(x - 1800)", [1960.0, 2020.0], "1.7*(x - 2000) + 340"),
        ("1.7*x - 3030.5", [1960.0, 2020.0], "1.7*(x - 2000) + 369.5"),
        ("0.013*x**2 - 50.1*x + 48570", [1960.0, 2020.0], "0.013*(x - 2000)**2 + 1.9*(x - 2000) + 370"),
        ("1.3e-40*x**15.3*y**2.2", [300.0, 500.0], "3.8701*(x/400)**15.3*(y/2)**2.2"),
    ]);
}

#[test]
fn only_allowed_operators_are_written() {
    let without = |barred: Op| OpSet::of(OpSet::ALL.iter().filter(|op| *op != barred));
    for (text, barred) in [
        ("1.1*sqrt((x - 4.3)**2)", Op::Abs),
        ("2.1*tanh(0.7*x) + 0.9", Op::Exp),
        ("17*exp(-0.16*(x - 5.1)**2)", Op::Div),
    ] {
        assert_eq!(shown_with(text, [0.0, 9.0], 0.0, without(barred)), text);
    }
}

#[test]
fn simplifying_keeps_a_shift_far_from_zero_closed() {
    let algebra = Algebra { lowest: &[60200.0], operators: OpSet::ALL };
    for text in ["0.7*exp(-0.3*(x - 60208.3))", "0.7*y*(x - 60208.3)", "1/(exp(0.002*(x - 60208.3)) + 1)"] {
        let nodes: Vec<Node> = Formula::parse(text, &names()).unwrap().into();
        for rewritten in [algebra.collect(&nodes), algebra.expand(&nodes), algebra.simplify(&nodes)] {
            assert_eq!(Formula::try_from(rewritten).unwrap().text(&names()), text);
        }
    }
    // Beside a fitted amplitude, the origin is not fitted too.
    let decay = Formula::parse("0.7*exp(-0.3*(x - 60208.3))", &names()).unwrap();
    assert_eq!(tree::parameter_count(&algebra.collect(decay.nodes())), 2);
}
