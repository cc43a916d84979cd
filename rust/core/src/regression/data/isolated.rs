//! Values that lie far from all the others of their column, such as a logger's -999.

use super::Table;
use super::statistics::quantile;
use crate::formula::Interval;

/// A row is kept from the search if an input lies so many times the others' range beyond them. One such row would
/// decide a fit alone, so that its error could not give it away.
const INPUT_GAP: f64 = 20.0;
/// A target that far off may be a rare regime. It is kept from the search only if it would drown the others' digits.
const TARGET_GAP: f64 = 1e6;
const FEWEST_ROWS: usize = 12;
const MOST_SHARE: f64 = 0.1;

/// The range outside which values are isolated by a gap of `gap` times the range of the rest, if any may be.
pub fn fence(values: &[f64], extremes: Interval, gap: f64) -> Option<Interval> {
    let sample =
        |count: usize| values.iter().step_by(values.len().div_ceil(count)).copied().collect::<Vec<_>>();
    let few = sample(64);
    let (lower, upper) = (quantile(&few, 0.25), quantile(&few, 0.75));
    // Values that span decades lie far apart by nature.
    let gap = gap * if lower * upper > 0.0 { (upper / lower).max(lower / upper) } else { 1.0 };
    let around =
        |low: f64, high: f64| Interval { low: low - gap * (high - low), high: high + gap * (high - low) };
    let leaves_out = |fence: &Interval| extremes.low < fence.low || extremes.high > fence.high;
    if values.len() < FEWEST_ROWS || lower == upper || !leaves_out(&around(lower, upper)) {
        return None;
    }
    let mut sorted = sample(2_048);
    sorted.sort_by(f64::total_cmp);
    let (mut low, mut high) = (lower, upper);
    loop {
        let fence = around(low, high);
        let inside = sorted.partition_point(|&x| x < fence.low)..sorted.partition_point(|&x| x <= fence.high);
        let wider = (low.min(*sorted.get(inside.start)?), high.max(sorted[inside.end.checked_sub(1)?]));
        if wider == (low, high) {
            let are_few = (sorted.len() - inside.len()) as f64 <= MOST_SHARE * sorted.len() as f64;
            return Some(fence).filter(|fence| are_few && leaves_out(fence));
        }
        (low, high) = wider;
    }
}

impl Table {
    /// The rows with an isolated value, in rising order. The columns' ranges become those of the other rows.
    pub(crate) fn screen(&mut self) -> Vec<u32> {
        let (low, high) = self.target.iter().fold((f64::MAX, f64::MIN), |(a, b), &y| (a.min(y), b.max(y)));
        let inputs = self.columns.iter().zip(self.ranges()).map(|(column, range)| (column, range, INPUT_GAP));
        let mut rows = Vec::new();
        for (values, range, gap) in inputs.chain([(&self.target, Interval { low, high }, TARGET_GAP)]) {
            if let Some(Interval { low, high }) = fence(values, range, gap) {
                rows.extend(
                    (0..values.len() as u32).filter(|&row| !(low..=high).contains(&values[row as usize])),
                );
            }
        }
        rows.sort_unstable();
        rows.dedup();
        if rows.is_empty() || rows.len() as f64 > 2.0 * MOST_SHARE * self.rows() as f64 {
            return Vec::new();
        }
        let Ok(rest) = self.part(&self.rows_without(&rows)) else { return Vec::new() };
        (self.lowest, self.highest) = (rest.lowest, rest.highest);
        rows
    }
}

#[test]
fn only_values_behind_a_wide_gap_are_isolated() {
    let isolated = |column: Vec<f64>| {
        let target = (0..column.len()).map(|row| row as f64).collect();
        Table::new(vec![column], target, None, vec!["x".into()]).unwrap().screen()
    };
    let even = || (0..40).map(|row| f64::from(row) / 4.0);
    assert_eq!(isolated(even().chain([-999.0, 1e30]).collect()), [40, 41]);
    assert!(isolated(even().chain([60.0]).collect()).is_empty());
    assert!(isolated(even().map(|x| 100f64.powf(x)).collect()).is_empty());
}
