//! Any checkpoint is refused, or gives a search that goes on, even if its checksum is right.

#![no_main]

#[path = "../../core/tests/checkpoint/forgery.rs"]
mod forgery;

use std::sync::LazyLock;

static ORIGINALS: LazyLock<Vec<forgery::Original>> = LazyLock::new(forgery::originals);

// Each edit puts a few bytes in the place of one, so that most inputs get deep into the loader.
libfuzzer_sys::fuzz_target!(|input: (u8, Vec<(u16, Vec<u8>)>)| {
    let original = &ORIGINALS[usize::from(input.0) % ORIGINALS.len()];
    let mut body = original.body.clone();
    for (place, bytes) in input.1 {
        let place = usize::from(place) % body.len().max(1);
        body.splice(place..body.len().min(place + 1), bytes);
    }
    original.resumes_with(&body);
});
