use rand::SeedableRng;
use serde_json::json;

use super::*;
use crate::evolution::{Problem, Rng, Run, Threads, all_samples};

fn steps(count: usize) -> Vec<f64> {
    (0..count).map(|row| 4.0 * row as f64 / (count - 1) as f64 - 2.0).collect()
}

fn settings(fitness: Fitness, changes: Value) -> Result<PresetSettings> {
    PresetSettings::new(fitness, false, changes.as_object().unwrap())
}

#[test]
fn few_rows_and_many_rows_give_the_same_losses() {
    let (x, z) = (steps(40), vec![0.7; 40]);
    let shape = TreeSettings { constants: 3, max_nodes: 400, initial_depth: 9, ..Default::default() };
    let rng = &mut Rng::seed_from_u64(0);
    for operators in [&OPERATORS[..], &[Op::Add, Op::Log, Op::Tanh]] {
        let problem = TreeProblem::new(&[&x, &z], &x, operators, shape).unwrap();
        let (few, all) = (problem.batch(&(0..12).collect::<Vec<_>>()), all_samples(&problem));
        let (mut on_few, mut on_all, scratch) = ([0.0; 12], [0.0; 40], &mut TreeEvaluator::default());
        for _ in 0..500 {
            let mut tree = problem.random(rng);
            problem.mutate(&mut tree, rng);
            problem.sample_losses(&tree, &few, scratch, &mut on_few);
            problem.sample_losses(&tree, &all, scratch, &mut on_all);
            assert_eq!(on_few, on_all[..12]);
        }
    }
}

#[test]
fn every_fitness_finds_a_polynomial() {
    let x = steps(100);
    let y: Vec<f64> = x.iter().map(|x| x * x + x).collect();
    let limits = TrialLimits { evaluations: 5_000_000, generations: u64::MAX, largest_error: None };
    for fitness in [Fitness::Coevolved, Fitness::Exact, Fitness::Static, Fitness::Dynamic, Fitness::Inherited]
    {
        let settings = settings(fitness, json!({})).unwrap();
        let trial = trial([(&[&x], &y); 2], &OPERATORS, &settings, limits, 0).unwrap();
        assert!(trial.converged && trial.trace.last().unwrap().test_error < 1e-4, "{fitness:?}");
    }
}

#[test]
fn predictors_keep_to_their_share_of_the_effort() {
    let x = steps(200);
    let y: Vec<f64> = x.iter().map(|x| x.floor()).collect();
    let PresetSettings { search, tree } = settings(Fitness::Coevolved, json!({})).unwrap();
    let problem = TreeProblem::new(&[&x], &y, &OPERATORS, tree).unwrap();
    let (all, mut run) = (all_samples(&problem), Run::new(200, &search, 0));
    while run.evaluations() < 2_000_000 {
        run.advance((&problem, &all), &search, u64::MAX, &Threads::new(1).unwrap(), &|| false);
    }
    let share = run.search.predictors.as_ref().unwrap().evaluations as f64 / run.evaluations() as f64;
    assert!((0.04..=0.05).contains(&share), "{share}");
}

#[test]
fn numbers_change_by_name_and_mistakes_are_named() {
    let changed = settings(Fitness::Exact, json!({"max_nodes": 9, "predictors": {"effort": 0.3}})).unwrap();
    let predictors = &changed.search.predictors;
    assert_eq!((changed.tree.max_nodes, predictors.effort, predictors.trainers), (9, 0.3, 10));
    for (changes, cause) in [
        (json!({"populaton": 9}), "did you mean 'population'"),
        (json!({"mutation": "high"}), "setting 'mutation'"),
        (json!({"predictors": {"effort": 1.0}}), "predictors.effort must be"),
    ] {
        assert!(settings(Fitness::Exact, changes).unwrap_err().to_string().contains(cause));
    }
}

#[test]
fn targets_have_the_size_asked_for_and_no_idle_parts() {
    let rng = &mut Rng::seed_from_u64(0);
    for complexity in (1..30).step_by(2) {
        assert_eq!(random_target(Some(complexity), rng).unwrap().size(), complexity);
    }
    for _ in 0..200 {
        let text = random_target(Some(3), rng).unwrap().formula().text(&["x".into()]);
        assert!(!["x - x", "x/x", "log(abs(exp(x)))"].contains(&text.as_str()));
    }
}
