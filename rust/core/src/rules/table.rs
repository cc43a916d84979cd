//! A labelled table, reduced to the bits that rules can see.

use std::ops::Range;

use crate::{Error, Result};

/// The most thresholds tried on one column. Each costs one bit a row.
const MAX_THRESHOLDS: usize = 127;

/// Is a column's value above a threshold?
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Test {
    /// The column.
    pub column: usize,
    /// A value between two that occur in the column.
    pub threshold: f64,
}

/// What a rule answers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    /// This class.
    Class(u32),
    /// The value of this column, which holds only 0 and 1, as the class.
    Input(usize),
}

/// The kinds of action on offer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Actions {
    /// Classes alone.
    Classes,
    /// Binary inputs alone, as in the paper.
    Inputs,
    /// Classes and, where there are two classes, binary inputs.
    Both,
}

/// For each row, one bit for each test, one for each action that is right, and one that is always set.
#[derive(Debug, Clone)]
pub struct RuleTable {
    tests: Vec<Test>,
    /// The tests of each column that has any, by rising threshold.
    spans: Vec<Range<u32>>,
    actions: Vec<Action>,
    row_words: usize,
    bits: Vec<u64>,
}

impl RuleTable {
    /// Reduces columns, and a class number for each row, to bits.
    pub fn new(columns: &[impl AsRef<[f64]>], classes: &[u32], actions: Actions) -> Result<Self> {
        let columns: Vec<&[f64]> = columns.iter().map(AsRef::as_ref).collect();
        check(&columns, classes)?;
        let actions = list_actions(&columns, classes, actions)?;
        let (mut tests, mut spans) = (Vec::new(), Vec::new());
        for (column, values) in columns.iter().enumerate() {
            let start = tests.len() as u32;
            tests.extend(thresholds(values, classes).into_iter().map(|threshold| Test { column, threshold }));
            spans.push(start..tests.len() as u32);
        }
        spans.retain(|span| !span.is_empty());

        let row_words = (tests.len() + actions.len() + 1).div_ceil(64);
        let mut bits = vec![0; row_words * classes.len()];
        for (row, words) in bits.chunks_exact_mut(row_words).enumerate() {
            let passed = tests.iter().map(|test| columns[test.column][row] > test.threshold);
            let right = actions.iter().map(|action| match *action {
                Action::Class(class) => class == classes[row],
                Action::Input(column) => columns[column][row] == f64::from(classes[row]),
            });
            passed.chain(right).chain([true]).enumerate().for_each(|(plane, bit)| {
                words[plane / 64] |= u64::from(bit) << (plane % 64);
            });
        }
        Ok(Self { tests, spans, actions, row_words, bits })
    }

    /// How many rows there are.
    pub fn row_count(&self) -> usize {
        self.bits.len() / self.row_words
    }

    /// The tests that conditions refer to.
    pub fn tests(&self) -> &[Test] {
        &self.tests
    }

    /// The actions that rules refer to.
    pub fn actions(&self) -> &[Action] {
        &self.actions
    }

    pub(super) fn spans(&self) -> &[Range<u32>] {
        &self.spans
    }

    pub(super) fn row_words(&self) -> usize {
        self.row_words
    }

    pub(super) fn word(&self, row: u32, word: usize) -> u64 {
        self.bits[row as usize * self.row_words + word]
    }
}

fn check(columns: &[&[f64]], classes: &[u32]) -> Result<()> {
    if classes.is_empty() {
        return Err(Error::Data("the table has no rows".into()));
    }
    for (column, values) in columns.iter().enumerate() {
        if values.len() != classes.len() {
            let (found, wanted) = (values.len(), classes.len());
            return Err(Error::Data(format!(
                "column {column} has {found} rows, but there are {wanted} labels"
            )));
        }
        if let Some(row) = values.iter().position(|value| !value.is_finite()) {
            return Err(Error::Data(format!("column {column} holds {} in row {row}", values[row])));
        }
    }
    Ok(())
}

fn list_actions(columns: &[&[f64]], classes: &[u32], kinds: Actions) -> Result<Vec<Action>> {
    let last_class = classes.iter().copied().max().unwrap_or(0);
    let is_binary = |values: &[f64]| {
        values.iter().all(|&value| value == 0.0 || value == 1.0)
            && values.iter().any(|&value| value != values[0])
    };
    let mut actions = Vec::new();
    if kinds != Actions::Inputs {
        actions.extend((0..=last_class).map(Action::Class));
    }
    if kinds != Actions::Classes && last_class == 1 {
        actions.extend((0..columns.len()).filter(|&column| is_binary(columns[column])).map(Action::Input));
    }
    if actions.is_empty() {
        return Err(Error::Data("inputs as actions need two classes and a column of zeros and ones".into()));
    }
    Ok(actions)
}

/// Midpoints between neighbouring values, except inside a run of one class, where a cut cannot help.
fn thresholds(values: &[f64], classes: &[u32]) -> Vec<f64> {
    let mut sorted: Vec<(f64, u32)> = values.iter().copied().zip(classes.iter().copied()).collect();
    sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let sole_class = |run: &[(f64, u32)]| run.iter().all(|row| row.1 == run[0].1).then_some(run[0].1);
    let runs: Vec<_> = sorted.chunk_by(|a, b| a.0 == b.0).map(|run| (run[0].0, sole_class(run))).collect();
    let cuts: Vec<f64> = runs
        .windows(2)
        .filter(|pair| pair[0].1.is_none() || pair[0].1 != pair[1].1)
        .map(|pair| between(pair[0].0, pair[1].0))
        .collect();
    if cuts.len() <= MAX_THRESHOLDS {
        return cuts;
    }
    (0..MAX_THRESHOLDS).map(|i| cuts[i * (cuts.len() - 1) / (MAX_THRESHOLDS - 1)]).collect()
}

/// A short decimal near the middle of `low..high`, so that the printed rule is the rule applied.
fn between(low: f64, high: f64) -> f64 {
    let middle = low.midpoint(high);
    let inner = low.midpoint(middle)..middle.midpoint(high);
    (0..17)
        .filter_map(|decimals| format!("{middle:.decimals$e}").parse().ok())
        .find(|rounded| inner.contains(rounded) && *rounded < high)
        .unwrap_or(low)
}
