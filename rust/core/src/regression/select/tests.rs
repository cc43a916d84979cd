//! Scoring, snapping and picking, on formulas that are given and not searched for.

use rand::{RngExt, SeedableRng};

use super::domain::Domain;
use super::{Entry, Front, Polisher};
use crate::evolution::Rng;
use crate::formula::{Formula, Node, Op};
use crate::regression::noise::Noise;
use crate::regression::task::Task;
use crate::regression::{Options, Table};

const ROWS: usize = 200;

fn names() -> Vec<String> {
    ["x", "z"].map(String::from).into()
}

/// A formula with all its numbers free to be fitted.
fn tree(text: &str) -> Vec<Node> {
    let free = |node: &Node| if node.op == Op::Constant { Node::parameter(node.value) } else { *node };
    Formula::parse(text, &names()).unwrap().nodes().iter().map(free).collect()
}

/// A law of inputs from 1 to 5, with nearly Gaussian noise of a standard deviation.
fn task(law: fn(f64, f64) -> f64, deviation: f64, seed: u64) -> Task {
    let mut rng = Rng::seed_from_u64(seed);
    let [x, z] = [(); 2].map(|()| (0..ROWS).map(|_| rng.random_range(1.0..5.0)).collect::<Vec<f64>>());
    let mut noise = || deviation * (0..12).map(|_| rng.random_range(-0.5..0.5)).sum::<f64>();
    let target = x.iter().zip(&z).map(|(&x, &z)| law(x, z) + noise()).collect();
    Task::new(Table::new(vec![x, z], target, None, names()).unwrap(), &Options::default()).unwrap()
}

fn fitted(task: &Task, text: &str) -> Entry {
    Polisher::new(task).entry(tree(text)).unwrap()
}

/// The best that polishing makes of a formula.
fn polished(task: &Task, text: &str) -> String {
    let front = Front::from_iter(Polisher::new(task).polish(&tree(text), &Front::default()));
    front.pick().formula.text(&names())
}

#[test]
fn a_law_scores_under_a_formula_that_is_too_simple_and_one_that_is_padded() {
    for seed in 0..5 {
        let task = task(|x, z| 3.7 * x + 1.3 / z, 0.1, seed);
        let [simple, law, padded] =
            ["3.7*x + 0.6", "3.7*x + 1.3/z", "3.7*x + 1.3/z + 0.01*x*z"].map(|text| fitted(&task, text));
        assert!(law.cost < padded.cost);
        assert!(law.score < simple.score && law.score < padded.score);
    }
}

#[test]
fn an_exact_law_scores_under_a_close_approximation() {
    let task = task(|x, _| 3.7 * (x / 9.0).sin(), 0.0, 0);
    let [law, series] = ["3.7*sin(x/9)", "0.41*x - 0.00085*x*x*x"].map(|text| fitted(&task, text));
    assert!(law.is_exact && !series.is_exact && law.score < series.score);
}

#[test]
fn a_pole_costs_only_inside_the_range() {
    let task = task(|x, _| 3.7 * x, 0.1, 0);
    // The pole is so weak that no row shows it.
    let cost = |pole: f64| {
        Domain::of(&tree(&format!("3.7*x + 1e-9/(x - {pole})")), &task, 0.001, &mut task.optimizer()).cost
    };
    assert!(cost(3.1) > cost(9.1) + 5.0);
    assert!(cost(9.1) < 1.0);
}

#[test]
fn a_number_is_snapped_only_where_the_noise_allows_it() {
    let law = |x: f64, _| 3.7 * x.powf(2.0003);
    for seed in 0..5 {
        let loose = polished(&task(law, 0.3, seed), "3.7*x**2.0003");
        assert!(loose.ends_with("*x**2"), "{loose}");
        let pinned = polished(&task(law, 1e-3, seed), "3.7*x**2.0003");
        let exponent: f64 = pinned.rsplit("**").next().unwrap().parse().unwrap();
        assert!((exponent - 2.0003).abs() < 5e-5, "{pinned}");
    }
}

#[test]
fn an_idle_term_goes_and_a_small_one_stays() {
    for seed in 0..5 {
        let idle = polished(&task(|x, _| 3.7 * x, 0.05, seed), "3.7*x + 0.03*z");
        assert!(idle.contains('x') && !idle.contains('z'), "{idle}");
        let small = polished(&task(|x, z| 3.7 * x + 0.03 * z, 0.05, seed), "3.7*x + 0.03*z");
        assert!(small.contains('z'), "{small}");
    }
}

/// An entry whose errors take `rank` nats, and whose every unit of complexity takes one more.
fn entry(text: &str, complexity: u32, rank: f64) -> Entry {
    let like = fitted(&task(|x, _| x, 0.1, 0), "x");
    let (formula, cost) = (Formula::parse(text, &names()).unwrap(), f64::from(complexity));
    let noise = Noise { nats: rank / ROWS as f64, ..like.noise };
    Entry { formula, complexity, noise, score: rank + cost, cost, rank, ..like }
}

fn texts<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> Vec<String> {
    entries.into_iter().map(|entry| entry.formula.text(&names())).collect()
}

#[test]
fn the_pick_has_the_lowest_score_and_its_contenders_are_near_it_in_any_order() {
    let mut entries = [
        entry("x", 1, 100.0),
        entry("x*z", 3, 50.0),
        entry("x + z", 3, 51.0),
        entry("x*sin(z)", 6, 49.0),
        entry("exp(x)*sin(z)", 30, 45.0),
    ];
    for turn in 0..2 * entries.len() {
        if turn == entries.len() {
            entries.reverse();
        }
        entries.rotate_left(1);
        let front = Front::from_iter(entries.clone());
        assert_eq!(texts([front.pick()]), ["x*z"]);
        assert_eq!(texts(front.contenders()), ["x*z", "x + z", "x*sin(z)"]);
        assert_eq!(texts(front.entries()), ["x", "x*z", "x*sin(z)", "exp(x)*sin(z)"]);
    }
}

#[test]
fn a_dominated_formula_is_refused_or_displaced() {
    let mut front = Front::from_iter([entry("x", 1, 100.0), entry("x*sin(z)", 6, 70.0)]);
    assert!(!front.offer(&entry("x + z", 3, 110.0)));
    assert!(front.offer(&entry("x*z", 3, 50.0)));
    assert_eq!(texts(front.entries()), ["x", "x*z"]);
    assert_eq!(texts(front.contenders()), ["x*z"]);
}

#[test]
fn a_formula_does_not_contend_with_itself() {
    let front =
        Front::from_iter([entry("3.71*x", 4, 51.0), entry("3.72*x", 4, 50.0), entry("3.73*x", 4, 52.0)]);
    assert_eq!(texts(front.contenders()), ["3.72*x"]);
}

#[test]
fn the_pick_is_shown_in_place_of_a_formula_of_its_size_that_fits_better() {
    let odd = Entry { score: 70.0, ..entry("tan(x)", 3, 49.0) };
    let front = Front::from_iter([entry("x", 1, 100.0), odd, entry("x*z", 3, 50.0)]);
    let (shown, place) = front.with_pick();
    assert_eq!(texts(front.entries()), ["x", "tan(x)"]);
    assert_eq!(texts(shown), ["x", "x*z"]);
    assert_eq!(place, 1);
}

#[test]
fn a_one_that_is_lost_in_a_sum_goes() {
    let task = task(|x, z| 3.7 * (x / z).sqrt(), 0.01, 0);
    let mut nodes = tree("3.7e-6*sqrt(1e12*x/z + 1)");
    nodes.iter_mut().filter(|node| node.value == 1.0).for_each(|one| *one = Node::constant(1.0));
    let front = Front::from_iter(Polisher::new(&task).polish(&nodes, &Front::default()));
    assert!(!front.pick().formula.text(&names()).contains('+'));
}

#[test]
fn the_skirt_of_a_narrow_peak_is_no_run_of_blunders() {
    let task = task(|x, _| 3.7 * x + 5.0 * (-((x - 3.0) / 0.07).powi(2)).exp(), 0.0, 0);
    assert_eq!(fitted(&task, "3.7*x").noise.blunders, 0);
}
