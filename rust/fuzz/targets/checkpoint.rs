//! Any checkpoint is refused, or gives a result, even if its checksum is right.

#![no_main]

use std::sync::LazyLock;

use eqsift_core::regression::{Fit, Options, Snapshot, Table};

fn fit() -> Fit {
    let a: Vec<f64> = (1..41).map(f64::from).collect();
    let target = a.iter().map(|a| a * a + a * 37.0 % 11.0).collect();
    let options = Options { islands: Some(1), threads: Some(1), ..Options::default() };
    Fit::new(Table::new(vec![a], target, None, vec!["a".into()]).unwrap(), options).unwrap()
}

/// What follows the header in a real checkpoint.
static BODY: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let mut fit = fit();
    fit.advance();
    fit.snapshot().to_bytes().split_off(Snapshot::seal(&[]).len())
});

// Each edit puts a few bytes in the place of one, so that most inputs get deep into the loader.
libfuzzer_sys::fuzz_target!(|edits: Vec<(u16, Vec<u8>)>| {
    let mut body = BODY.clone();
    for (place, bytes) in edits {
        let place = usize::from(place) % body.len().max(1);
        body.splice(place..body.len().min(place + 1), bytes);
    }
    let _ = Snapshot::read(body.as_slice());
    if let Ok(snapshot) = Snapshot::read(Snapshot::seal(&body).as_slice()) {
        let mut fit = fit();
        if fit.resume(&snapshot).is_ok() {
            fit.progress();
            assert!(!fit.finish().front.is_empty());
        }
    }
});
