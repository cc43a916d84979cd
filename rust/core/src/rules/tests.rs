use rand::{RngExt, SeedableRng};

use super::*;
use crate::evolution::{Problem, Rng, all_samples};

/// The class that a rule set gives one row, worked out without any bit tricks.
fn answer(set: &RuleSet, table: &RuleTable, columns: &[Vec<f64>], row: usize) -> u32 {
    let holds = |condition: &Condition| {
        let test = table.tests()[condition.test as usize];
        (columns[test.column][row] > test.threshold) == condition.above
    };
    let matched = set.rules.iter().find(|rule| rule.conditions.iter().all(holds));
    match table.actions()[matched.map_or(set.default, |rule| rule.action) as usize] {
        Action::Class(class) => class,
        Action::Input(column) => columns[column][row] as u32,
    }
}

fn noisy_table(rng: &mut Rng) -> (Vec<Vec<f64>>, Vec<u32>, RuleProblem) {
    let mut columns: Vec<Vec<f64>> = (0..3).map(|_| (0..700).map(|_| rng.random()).collect()).collect();
    columns.push((0..700).map(|_| f64::from(rng.random::<bool>())).collect());
    let classes: Vec<u32> = (0..700).map(|_| rng.random_range(0..2)).collect();
    let table = RuleTable::new(&columns, &classes, Actions::Both).unwrap();
    let limits = RuleLimits { max_rules: 5, max_conditions: 3, ..Default::default() };
    (columns, classes, RuleProblem::new(table, limits).unwrap())
}

#[test]
fn bit_parallel_errors_match_row_by_row_errors() {
    let rng = &mut Rng::seed_from_u64(0);
    let (columns, classes, problem) = noisy_table(rng);
    for size in [1, 63, 64, 65, 128, 200, 512, 750] {
        let rows: Vec<u32> = (0..size).map(|_| rng.random_range(0..700)).collect();
        let (batch, set) = (problem.batch(&rows), problem.random(rng));
        let is_wrong =
            |&row: &u32| answer(&set, problem.table(), &columns, row as usize) != classes[row as usize];
        let wrong: Vec<bool> = rows.iter().map(is_wrong).collect();
        assert_eq!(batch.errors(&set).collect::<Vec<_>>(), wrong);
        assert_eq!(batch.error_count(&set), wrong.iter().map(|&wrong| u64::from(wrong)).sum::<u64>());
    }
}

#[test]
fn variation_keeps_to_the_limits_and_pruning_adds_no_errors() {
    let rng = &mut Rng::seed_from_u64(1);
    let (_, _, problem) = noisy_table(rng);
    let rows = all_samples(&problem);
    let (mut first, mut second) = (problem.random(rng), problem.random(rng));
    for _ in 0..2000 {
        problem.cross(&mut first, &mut second, rng);
        problem.mutate(&mut first, rng);
        assert!(first.rules.len() <= 5);
        assert!(first.rules.iter().all(|rule| (1..=3).contains(&rule.conditions.len())));
        let mut pruned = first.clone();
        problem.prune(&mut pruned);
        assert!(rows.error_count(&pruned) <= rows.error_count(&first) && pruned.size() <= first.size());
    }
}

#[test]
fn eight_rules_solve_the_11_multiplexer() {
    let problem = RuleProblem::multiplexer(3, RuleLimits::default()).unwrap();
    let rule = |address: u32| Rule {
        conditions: (0..3).map(|test| Condition { test, above: address >> (2 - test) & 1 == 1 }).collect(),
        action: 3 + address,
    };
    let mut set = RuleSet { rules: (0..8).map(rule).collect(), default: 0 };
    assert_eq!((problem.sample_count(), all_samples(&problem).error_count(&set)), (2048, 0));
    set.rules[0].action += 1;
    assert_eq!(all_samples(&problem).error_count(&set), 128);
}

#[test]
fn thresholds_are_short_and_separate_even_adjacent_floats() {
    let cut =
        |low: f64, high: f64| RuleTable::new(&[[low, high]], &[0, 1], Actions::Classes).unwrap().tests()[0];
    assert_eq!(cut(1.9, 3.0).threshold, 2.5);
    for low in [1.0, -1.0, 0.0, 1e300, f64::MIN] {
        assert_eq!(cut(low, low.next_up()).threshold, low);
    }
}

#[test]
fn a_table_without_tests_has_only_default_actions() {
    let table = RuleTable::new(&[[1.0, 1.0]], &[0, 1], Actions::Both).unwrap();
    let (problem, rng) =
        (RuleProblem::new(table, RuleLimits::default()).unwrap(), &mut Rng::seed_from_u64(0));
    let mut set = problem.random(rng);
    problem.mutate(&mut set, rng);
    assert_eq!((set.rules.len(), all_samples(&problem).error_count(&set)), (0, 1));
}
