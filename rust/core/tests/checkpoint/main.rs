//! Checkpoints that the engine did not write as they stand: forged ones, and those of another revision.

mod forgery;

use eqsift_core::evolution::Rng;
use eqsift_core::regression::Snapshot;
use rand::{RngExt, SeedableRng};
use serde_json::Value;

use self::forgery::{METHODS, fit, originals};

/// Raise it with `FORGERIES=10000` for a longer hunt.
const FORGERIES: u64 = 60;

#[test]
fn a_forged_checkpoint_is_refused_or_gives_a_sound_search() {
    let count = std::env::var("FORGERIES").map_or(FORGERIES, |count| count.parse().unwrap());
    let mut failures = Vec::new();
    for (index, original) in originals().iter().enumerate() {
        assert!(original.resumes_with(&original.body));
        let mut resumed = 0;
        for seed in 0..count {
            let (mut rng, mut body) = (Rng::seed_from_u64(seed), original.body.clone());
            for _ in 0..rng.random_range(1..4) {
                let place = rng.random_range(0..body.len() - 8);
                let extremes = [f64::NAN, f64::INFINITY, -1e308, 1e300, 0.0];
                match rng.random_range(0..5) {
                    0 => body[place] = rng.random(),
                    1 => body[place] = rng.random_range(0..40),
                    2 => body[place] ^= 1 << rng.random_range(0..3),
                    3 => drop(body.splice(place..place, [0xff; 4].repeat(rng.random_range(1..3)))),
                    _ => body[place..][..8].copy_from_slice(&extremes[rng.random_range(0..5)].to_le_bytes()),
                }
            }
            match std::panic::catch_unwind(|| original.resumes_with(&body)) {
                Ok(has_resumed) => resumed += u64::from(has_resumed),
                Err(_) => failures.push((index, seed)),
            }
        }
        assert!(resumed > 0, "no forgery of checkpoint {index} reached the search");
    }
    assert_eq!(failures, []);
}

fn record(snapshot: &Snapshot) -> Value {
    let body = snapshot.to_bytes().split_off(Snapshot::seal(2, &[]).len());
    serde_json::from_slice(body.split(|&byte| byte == b'\n').next().unwrap()).unwrap()
}

#[test]
fn format_1_keeps_its_work_history_and_candidates() {
    for (options, bytes) in METHODS {
        let old = Snapshot::read(bytes).unwrap();
        let mut fit = fit(options, 40, old.default_loss());
        fit.resume(&old).unwrap();
        let (old, new) = (record(&old), record(&fit.snapshot()));
        for key in ["evaluations", "candidates", "predictor_rows", "round"] {
            assert_eq!(old[key], new[key], "{key} of {options}");
        }
        let count = |record: &Value, key: &str| record[key].as_array().unwrap().len();
        assert!(count(&new, "history") >= count(&old, "history"));
        assert!(count(&old, "population") >= 2);
        assert_eq!(count(&new, "population"), count(&old, "population"), "{old}\n{new}");
    }
}

#[test]
fn the_same_revision_goes_on_bit_for_bit() {
    for (options, _) in METHODS {
        let (mut first, mut second) = (fit(options, 200, None), fit(options, 200, None));
        (0..12).for_each(|_| _ = first.advance());
        second.resume(&Snapshot::read(&first.snapshot().to_bytes()[..]).unwrap()).unwrap();
        let [first, second] = [first, second].map(|mut fit| {
            (0..4).for_each(|_| _ = fit.advance());
            let record = record(&fit.snapshot());
            ["front", "population", "evaluations"].map(|key| record[key].clone())
        });
        assert_eq!(first, second);
    }
}

#[test]
fn a_search_against_the_clock_gets_an_island_for_each_worker() {
    let jobs = |options| fit(options, 40, None).send(20).unwrap().jobs.len();
    assert_eq!(jobs(r#"{"max_time": 100}"#), 20);
    assert_eq!(jobs(r#"{"max_time": 100, "islands": 3}"#), 3);
    assert_eq!(jobs(r#"{"max_evaluations": 100000}"#), 8);
}
