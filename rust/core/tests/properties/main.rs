//! Properties that hold for every input, tried on seeded random ones.

mod algebra;
mod interval;
mod text;
mod trees;
mod variation;

use proptest::test_runner::{Config, RngSeed};

/// The same cases on every run. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` try others.
fn seeded(cases: u32) -> Config {
    let config =
        Config { cases, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Config::default() };
    proptest::test_runner::contextualize_config(config)
}
