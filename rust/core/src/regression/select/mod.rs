//! From a tree that the search found to the pick: one score, and the steps that lower it.

pub(crate) mod description;
mod domain;
mod front;
mod numbers;
mod polish;
mod present;
mod prune;
mod score;
mod snap;
#[cfg(test)]
mod tests;

pub use self::front::{Entry, Front};
pub use self::polish::Polisher;
