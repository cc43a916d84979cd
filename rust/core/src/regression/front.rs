//! The best formula at each complexity, and the pick among them.

use serde::{Deserialize, Serialize};

use super::risk::Risk;
use super::rows::SEARCHED_ROWS;
use crate::formula::{Formula, Node, Op};

/// A longer formula must lower the expected loss by this share to stand on the front.
const LEAST_GAIN: f64 = 1e-6;
/// Losses under this share of the target's mean square differ only by rounding.
const LOSS_FLOOR: f64 = 1e-24;

/// What a unit of complexity takes to describe: about the logarithm of the choices for one node.
pub const NATS_PER_UNIT: f64 = 1.75;
/// With many rows any gain is significant. A unit of complexity must still save this share of the loss.
const LEAST_PRICE: f64 = 0.001;

/// A formula as measured on the searched rows. Losses are shares of the target's mean square.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// The formula.
    pub formula: Formula,
    /// Its complexity, at the costs that the user set.
    pub complexity: u32,
    /// Its loss.
    pub loss: f64,
    /// Its loss on the quick rows, where newcomers first meet it.
    pub quick_loss: f64,
    /// What the loss hides.
    pub risk: Risk,
    /// Whether it is exact to the data's precision.
    pub is_exact: bool,
}

impl Entry {
    /// The loss to expect on new rows.
    pub fn expected_loss(&self) -> f64 {
        if self.is_exact { 0.0 } else { (self.loss + LOSS_FLOOR) * self.risk.inflation }
    }

    /// What the pick goes by.
    fn charged_loss(&self) -> f64 {
        self.expected_loss() * self.risk.digits
    }

    /// The share of the loss that one unit of complexity must save here, on a table of `rows` rows.
    pub fn price(&self, rows: usize) -> f64 {
        // Each number uses up a row. A simple one was chosen from a short list, and uses up half.
        let used = |node: &Node| match node.op {
            Op::Parameter => 1.0,
            Op::Constant => 0.5,
            _ => 0.0,
        };
        let spare = (rows as f64 - self.formula.nodes().iter().map(used).sum::<f64>()).max(0.5);
        let evidence = self.risk.effective_rows * spare / rows.min(SEARCHED_ROWS) as f64;
        (2.0 * NATS_PER_UNIT / evidence).max(LEAST_PRICE)
    }

    fn is_better_than(&self, other: &Self) -> bool {
        self.expected_loss() < other.expected_loss() * (1.0 - LEAST_GAIN)
    }
}

/// Formulas in rising complexity and falling expected loss.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Front {
    entries: Vec<Entry>,
}

impl FromIterator<Entry> for Front {
    fn from_iter<I: IntoIterator<Item = Entry>>(entries: I) -> Self {
        let mut front = Self::default();
        entries.into_iter().for_each(|entry| _ = front.offer(entry));
        front
    }
}

impl Front {
    /// Its formulas, simplest first.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    fn best_within(&self, complexity: u32) -> Option<&Entry> {
        self.entries.iter().take_while(|entry| entry.complexity <= complexity).last()
    }

    /// The loss on the quick rows that a newcomer of this complexity has to beat.
    pub fn quick_loss_at(&self, complexity: u32) -> f64 {
        self.best_within(complexity)
            .map_or(f64::INFINITY, |entry| if entry.is_exact { 0.0 } else { entry.quick_loss })
    }

    /// Adds a formula if none as simple is as good, and says whether it did.
    pub fn offer(&mut self, entry: Entry) -> bool {
        let complexity = entry.complexity;
        if self.best_within(complexity).is_some_and(|rival| !entry.is_better_than(rival)) {
            return false;
        }
        self.entries.retain(|other| other.complexity < complexity || other.is_better_than(&entry));
        let position = self.entries.partition_point(|other| other.complexity < complexity);
        self.entries.insert(position, entry);
        true
    }

    /// The formula that is exact to the data's precision, if there is one.
    pub fn exact(&self) -> Option<&Entry> {
        self.entries.last().filter(|entry| entry.is_exact)
    }

    /// How much the logarithm of the loss falls for each unit of complexity, from the simplest formula to the pick.
    pub fn slope(&self, rows: usize) -> f64 {
        let (Some(simplest), Some(pick)) = (self.entries.first(), self.entries.get(self.pick(rows))) else {
            return 0.0;
        };
        ((simplest.loss + LOSS_FLOOR) / (pick.loss + LOSS_FLOOR)).ln() / f64::from(pick.complexity)
    }

    /// The formula at [`Self::pick`], of a front that is not empty.
    pub fn picked(&self, rows: usize) -> &Entry {
        &self.entries[self.pick(rows)]
    }

    /// Whether it could be a front over so many columns, as one that was stored may not.
    pub fn is_whole(&self, width: usize) -> bool {
        !self.entries.is_empty()
            && self.entries.is_sorted_by(|a, b| a.complexity < b.complexity)
            && self.entries.iter().all(|entry| entry.formula.width() <= width)
    }

    /// The position of the formula with the shortest description of itself and of its errors on `rows` rows.
    pub fn pick(&self, rows: usize) -> usize {
        let Some(best) = self.entries.last() else { return 0 };
        if best.is_exact {
            return self.entries.len() - 1;
        }
        let mut pick = 0;
        for (index, entry) in self.entries.iter().enumerate().skip(1) {
            let held = &self.entries[pick];
            let added = f64::from(entry.complexity - held.complexity);
            if (held.charged_loss() / entry.charged_loss()).ln() > entry.price(rows) * added {
                pick = index;
            }
        }
        pick
    }
}
