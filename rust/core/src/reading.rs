//! Reads options from plain data, and says in a user's terms what a wrong one takes.

use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_path_to_error::Segment;

use crate::error::suggest;
use crate::{Error, Result};

/// Reads a group of options. A refusal starts with what `called` makes of the faulty one's path, which may be empty.
pub fn read_options<T: DeserializeOwned>(given: &Value, called: impl Fn(&str) -> String) -> Result<T> {
    serde_path_to_error::deserialize(given).map_err(|error| {
        let pointer: String = error.path().iter().map(pointer_step).collect();
        let mut cause = error.inner().to_string();
        if cause.ends_with("expected string or map") {
            // A choice lists its names only when it is given a wrong name.
            let mut probe = given.clone();
            probe.pointer_mut(&pointer).into_iter().for_each(|slot| *slot = "".into());
            cause =
                T::deserialize(&probe).err().filter(|_| !pointer.is_empty()).map_or(cause, |e| e.to_string());
        }
        let name = called(&if pointer.is_empty() { String::new() } else { error.path().to_string() });
        let (fault, expected) = cause.rsplit_once(", expected ").unwrap_or(("", &cause));
        let value = given.pointer(&pointer).filter(|_| !pointer.is_empty());
        Error::Option(if let Some(field) = fault.strip_prefix("unknown field ") {
            format!(
                "{name}: {fault}: {}",
                suggest(field.trim_matches('`'), expected.split('`').skip(1).step_by(2))
            )
        } else {
            let shown = value.map_or_else(String::new, |value| format!(", not {:.80}", value.to_string()));
            format!("{name} takes {}{shown}", in_plain_words(expected))
        })
    })
}

fn pointer_step(segment: &Segment) -> String {
    match segment {
        Segment::Seq { index } => format!("/{index}"),
        other => format!("/{}", other.to_string().replace('~', "~0").replace('/', "~1")),
    }
}

/// What serde expected, as a user would say it.
fn in_plain_words(expected: &str) -> String {
    match expected.split_whitespace().collect::<Vec<_>>()[..] {
        ["a", "string"] => "text".into(),
        ["string", "or", "map"] | ["variant", "identifier"] | ["unit"] => "a name".into(),
        ["a", "boolean"] => "True or False".into(),
        ["a", "sequence"] => "a list".into(),
        ["a", "map"] | ["struct", ..] => "a dict".into(),
        ["map", "with", ..] => "a name".into(),
        ["f32" | "f64"] => "a number".into(),
        ["u32"] => "a whole number from 0 to 4e9".into(),
        ["u64" | "usize"] => "a whole number from 0 to 1e19".into(),
        ["an", "array", "of", "length", count] => format!("a list of {count} values"),
        ["fewer", "elements", ..] => "a shorter list".into(),
        ["missing", "field", key] => format!("a dict with the key {}", key.replace('`', "'")),
        _ => expected.replace('`', "'"),
    }
}

#[test]
fn a_wrong_option_is_named_with_what_it_takes() {
    for (json, message) in [
        (r#"{"template": ["a"]}"#, r#"option 'template' takes text, not ["a"]"#),
        (r#"{"operators": "+"}"#, r#"option 'operators' takes a list, not "+""#),
        (r#"{"operators": ["+", 3]}"#, "option 'operators[1]' takes text, not 3"),
        (r#"{"islands": 2.5}"#, "option 'islands' takes a whole number from 0 to 1e19, not 2.5"),
        (r#"{"max_time": "1 h"}"#, r#"option 'max_time' takes a number, not "1 h""#),
        (r#"{"layering": 1}"#, "option 'layering' takes True or False, not 1"),
        (r#"{"preset": true}"#, "option 'preset' takes 'schmidt-lipson', not true"),
        (r#"{"structure": {"costs": [1]}}"#, "option 'structure.costs' takes a dict, not [1]"),
        (r#"{"structure": {"numbers": 1}}"#, "takes one of 'real', 'integer', 'none', not 1"),
        (r#"{"structure": {"nest": {}}}"#, "did you mean 'nesting'?"),
    ] {
        let found = crate::regression::Options::from_json(json).unwrap_err().to_string();
        assert!(found.ends_with(message), "{found}");
    }
}
