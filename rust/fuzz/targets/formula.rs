//! Any text is refused, or is a formula that evaluates and reads back as itself.

#![no_main]

use eqsift_core::formula::Formula;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok((formula, names)) = Formula::parse_free(text) {
        formula.evaluate(&vec![&[0.5][..]; names.len()], &mut [0.0]);
        formula.rounded(&names, 3);
        assert_eq!(Formula::parse(&formula.text(&names), &names), Ok(formula));
    }
});
