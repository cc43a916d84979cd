//! What can be wrong with a caller's input.

/// A refusal, with a message for the user.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// An option is unknown, out of range or at odds with another.
    #[error("{0}")]
    Option(String),
    /// The table cannot be used.
    #[error("{0}")]
    Data(String),
    /// A formula cannot be read.
    #[error("{0}")]
    Formula(String),
    /// A stored search is damaged, or is of other data or options.
    #[error("{0}")]
    Checkpoint(String),
}

/// A result whose error is a refusal.
pub type Result<T> = std::result::Result<T, Error>;

/// Suggests the closest of `known` for a mistyped name, or lists them all.
pub fn suggest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    let likeness = |name: &str| strsim::jaro_winkler(&typed.to_lowercase(), &name.to_lowercase());
    match known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        Some(name) if likeness(name) > 0.8 => format!("did you mean '{name}'?"),
        _ => format!("choose from {}", known.join(", ")),
    }
}
