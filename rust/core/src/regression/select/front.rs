//! The best formula at each complexity, and the few with the lowest score, of which the first is the pick.

use serde::{Deserialize, Serialize};

use crate::formula::{Formula, tree};
use crate::regression::noise::Noise;

/// A longer formula must gain this many nats to stand on the front.
const LEAST_GAIN: f64 = 1e-3;
/// The data cannot tell a formula from the pick if its score is within this many nats: odds of 400 to 1.
const DOUBT: f64 = 6.0;
const MOST_CONTENDERS: usize = 12;
/// The least that a unit of complexity is taken to cost.
const LEAST_NATS_PER_UNIT: f64 = 0.75;

/// A formula as measured on the searched rows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub formula: Formula,
    /// Its complexity, at the costs that the user set.
    pub complexity: u32,
    /// The noise that its errors show.
    pub noise: Noise,
    /// The nats that it takes to describe the formula and then the target. Lower is better.
    pub score: f64,
    /// The part of that which describes the formula.
    pub cost: f64,
    /// What orders formulas of one complexity: the score, without what their size alone costs.
    pub rank: f64,
    /// The nats for each quick row that a newcomer must beat to rank before it.
    pub bar: f64,
    /// Whether it is exact to the data's precision.
    pub is_exact: bool,
}

impl Entry {
    /// The share of the squared error that one more unit of complexity must save, on so many rows.
    pub fn price(&self, rows: usize) -> f64 {
        2.0 * self.nats_per_unit() / rows as f64
    }

    fn nats_per_unit(&self) -> f64 {
        (self.cost / f64::from(self.complexity)).max(LEAST_NATS_PER_UNIT)
    }

    fn outranks(&self, other: &Self) -> bool {
        self.rank < other.rank - LEAST_GAIN
    }

    /// Whether they differ only in their constants' last digits, or in how they are written.
    fn is_same_as(&self, other: &Self) -> bool {
        let (own, others) = (self.formula.nodes(), other.formula.nodes());
        let has_as_many = tree::parameter_count(own) == tree::parameter_count(others);
        let closeness = if has_as_many { 1e-4 } else { 1e-6 };
        tree::shape_hash(own) == tree::shape_hash(others)
            || (self.noise.nats - other.noise.nats).abs() < closeness
    }
}

/// The formulas worth keeping.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Front {
    /// In rising complexity and falling rank.
    entries: Vec<Entry>,
    /// In rising score.
    contenders: Vec<Entry>,
}

impl FromIterator<Entry> for Front {
    fn from_iter<I: IntoIterator<Item = Entry>>(entries: I) -> Self {
        let mut front = Self::default();
        entries.into_iter().for_each(|entry| _ = front.offer(&entry));
        front
    }
}

impl Front {
    /// The best formula at each complexity, simplest first.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The pick, and then the formulas that the data cannot tell from it.
    pub fn contenders(&self) -> &[Entry] {
        &self.contenders
    }

    /// The formula with the lowest score, of a front that is not empty.
    pub fn pick(&self) -> &Entry {
        &self.contenders[0]
    }

    /// Every formula that it holds. Some stand twice.
    pub fn all(&self) -> impl Iterator<Item = &Entry> {
        self.contenders.iter().chain(&self.entries)
    }

    /// The best formula at each complexity with the pick in its place, and that place.
    pub fn with_pick(&self) -> (Vec<&Entry>, usize) {
        let pick = self.pick();
        let mut entries: Vec<&Entry> =
            self.entries.iter().filter(|entry| entry.complexity != pick.complexity).collect();
        let position = entries.partition_point(|entry| entry.complexity < pick.complexity);
        entries.insert(position, pick);
        (entries, position)
    }

    fn best_within(&self, complexity: u32) -> Option<&Entry> {
        self.entries.iter().take_while(|entry| entry.complexity <= complexity).last()
    }

    /// The nats for each quick row above which a newcomer of this complexity has no hope of a place.
    pub fn bar(&self, complexity: u32, rows: usize) -> f64 {
        let Some(rival) = self.best_within(complexity) else { return f64::INFINITY };
        let pick = self.pick();
        let saved = pick.nats_per_unit() * (f64::from(pick.complexity) - f64::from(complexity));
        rival.bar.max(pick.bar + (saved + DOUBT) / rows as f64)
    }

    /// Keeps a formula if none as simple is as good, or if it is the pick or near it. Says whether it did.
    pub fn offer(&mut self, entry: &Entry) -> bool {
        let contends = self.contend(entry);
        let complexity = entry.complexity;
        if self.best_within(complexity).is_some_and(|rival| !entry.outranks(rival)) {
            return contends;
        }
        self.entries.retain(|other| other.complexity < complexity || other.outranks(entry));
        self.entries
            .insert(self.entries.partition_point(|other| other.complexity < complexity), entry.clone());
        true
    }

    fn contend(&mut self, entry: &Entry) -> bool {
        let place = self.contenders.partition_point(|other| other.score < entry.score + LEAST_GAIN);
        let is_near = self.contenders.first().is_none_or(|pick| entry.score < pick.score + DOUBT);
        if !is_near
            || place == MOST_CONTENDERS
            || self.contenders[..place].iter().any(|other| other.is_same_as(entry))
        {
            return false;
        }
        self.contenders.retain(|other| !other.is_same_as(entry) && other.score < entry.score + DOUBT);
        self.contenders.insert(place, entry.clone());
        self.contenders.truncate(MOST_CONTENDERS);
        true
    }

    /// How much the logarithm of the squared error falls for each unit of complexity, up to the pick.
    pub fn slope(&self) -> f64 {
        let (Some(simplest), Some(pick)) = (self.entries.first(), self.contenders.first()) else {
            return 0.0;
        };
        (2.0 * (simplest.noise.nats - pick.noise.nats) / f64::from(pick.complexity)).max(0.0)
    }

    /// Whether it could be a front over so many columns, as one that was stored may not.
    pub fn is_whole(&self, width: usize) -> bool {
        !(self.entries.is_empty() || self.contenders.is_empty())
            && self.entries.is_sorted_by(|a, b| a.complexity < b.complexity)
            && self.all().all(|entry| entry.formula.width() <= width)
    }
}
