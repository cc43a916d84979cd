use std::sync::Mutex;

use super::theory::*;
use super::*;
use crate::evolution::Score;
use crate::rules::{RuleLimits, RuleProblem};

fn multiplexer(address_bits: u32) -> RuleProblem {
    RuleProblem::multiplexer(address_bits, RuleLimits::default()).unwrap()
}

/// Candidates are numbered, all tie, and each one's samples are noted.
#[derive(Default)]
struct Recorder(Mutex<Vec<Vec<u32>>>);

impl Problem for Recorder {
    type Candidate = usize;
    type Batch = Vec<u32>;
    type Scratch = ();

    fn sample_count(&self) -> usize {
        50
    }
    fn batch(&self, samples: &[u32]) -> Vec<u32> {
        samples.to_vec()
    }
    fn random(&self, _: &mut Rng) -> usize {
        let mut seen = self.0.lock().unwrap();
        seen.push(Vec::new());
        seen.len() - 1
    }
    fn mutate(&self, candidate: &mut usize, rng: &mut Rng) {
        *candidate = self.random(rng);
    }
    fn cross(&self, first: &mut usize, _: &mut usize, rng: &mut Rng) {
        *first = self.random(rng);
    }
    fn score(&self, candidate: &mut usize, batch: &Vec<u32>, _: &mut ()) -> Score {
        self.0.lock().unwrap()[*candidate].extend(batch);
        Score { loss: 0.1, evaluations: batch.len() as u64 }
    }
    fn sample_losses(&self, _: &usize, _: &Vec<u32>, _: &mut (), losses: &mut [f64]) {
        losses.fill(0.1);
    }
}

#[test]
fn a_candidate_of_the_minimal_form_sees_each_sample_once() {
    let problem = Recorder::default();
    let settings =
        LayeredSettings { form: Form::Minimal, maturity_age: 8, mutation: 0.0, ..Default::default() };
    let mut search = LayeredSearch::new(&problem, settings, 0).unwrap();
    (0..40).for_each(|_| search.advance());
    let mut seen = problem.0.lock().unwrap();
    assert_eq!(seen.iter().map(Vec::len).sum::<usize>() as u64, search.evaluations());
    assert_ne!(seen[0], seen[7]);
    for samples in &mut seen[..34] {
        samples.sort_unstable();
        assert_eq!(*samples, (0..50).collect::<Vec<_>>());
    }
}

#[test]
fn both_forms_and_their_baselines_solve_the_6_multiplexer_on_all_rows() {
    let problem = multiplexer(2);
    for form in [Form::Minimal, Form::Practical] {
        for maturity_age in [16, 24, 64] {
            let settings = LayeredSettings { form, maturity_age, ..Default::default() };
            let mut search = LayeredSearch::new(&problem, settings, 1).unwrap();
            search.run(100_000_000);
            assert_eq!(all_samples(&problem).error_count(&search.champion().unwrap().candidate), 0);
        }
    }
}

#[test]
fn a_search_cut_short_reports_an_exact_loss() {
    let problem = multiplexer(3);
    for form in [Form::Minimal, Form::Practical] {
        let mut search =
            LayeredSearch::new(&problem, LayeredSettings { form, ..Default::default() }, 0).unwrap();
        search.advance();
        search.conclude();
        let champion = search.champion().unwrap();
        assert_eq!(champion.loss, all_samples(&problem).error_count(&champion.candidate) as f64 / 2048.0);
    }
}

#[test]
fn the_equations_agree_with_each_other_and_with_the_papers_baseline() {
    let chances = Chances { p: vec![0.5, 0.2], c: vec![0.8, 0.5] };
    assert_eq!((chances.bad_layers(), chances.good_layers(), chances.survival()), (1.6, 2.2, 0.4));
    let s = [0.1, 0.01, 0.5];
    let by_level = layered_bound(32.0, s.map(|s| (&chances, s)));
    assert!((by_level - chances.bound(32.0, candidate_bound(&s), 4.0)).abs() < 1e-9);
    assert_eq!(unlayered_bound(2048.0, candidates_from_run(522_649_600.0, 2048.0)), 522_649_600.0);
    let flawless = Chances { p: vec![0.0; 15], c: vec![1.0; 15] };
    assert_eq!(flawless.bound(128.0, 255_200.0, 1.0), 32_665_600.0);
}

#[test]
fn estimates_sharpen_with_age() {
    let chances = monte_carlo(&multiplexer(3), 32, None, 500, &mut Rng::seed_from_u64(0)).unwrap();
    assert_eq!(chances.p.len(), 63);
    assert!(chances.p[62] < chances.p[0] && chances.c[62] > chances.c[0]);
}

#[test]
fn the_advisor_prices_one_layer_as_the_baseline_and_needs_improvements() {
    let advice = advise(&multiplexer(3), 500, &mut Rng::seed_from_u64(0)).unwrap();
    assert!((advice.ages.last().unwrap().speedup - 1.0).abs() < 1e-12);
    assert!(advice.maturity_age < 2048);
    assert!(advise(&Recorder::default(), 20, &mut Rng::seed_from_u64(0)).is_err());
}
