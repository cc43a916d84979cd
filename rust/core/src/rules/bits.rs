//! Bit-parallel evaluation: one word holds one test's outcome on 64 rows.

use fearless_simd::{Level, dispatch};

use super::{RuleSet, RuleTable};

/// Words evaluated together: one AVX-512 vector.
const WIDE: usize = 8;

/// Some rows of a [`RuleTable`], turned so that each test and action has its own run of words.
#[derive(Debug, Clone)]
pub struct BitBatch {
    planes: Vec<u64>,
    words: usize,
    rows: usize,
    first_action: usize,
    /// The plane that tells rows from padding.
    present: usize,
    level: Level,
}

impl BitBatch {
    pub(super) fn gather(table: &RuleTable, rows: &[u32]) -> Self {
        let first_action = table.tests().len();
        let present = first_action + table.actions().len();
        let words = rows.len().div_ceil(64);
        let mut planes = vec![0; (present + 1) * words];
        for (word, rows) in rows.chunks(64).enumerate() {
            for part in 0..table.row_words() {
                let mut square = [0; 64];
                for (bits, &row) in square.iter_mut().zip(rows) {
                    *bits = table.word(row, part);
                }
                transpose(&mut square);
                for (plane, bits) in (part * 64..=present).zip(square) {
                    planes[plane * words + word] = bits;
                }
            }
        }
        Self { planes, words, rows: rows.len(), first_action, present, level: Level::new() }
    }

    /// How many rows there are.
    pub fn row_count(&self) -> usize {
        self.rows
    }

    /// How many rows a rule set gets wrong.
    pub fn error_count(&self, set: &RuleSet) -> u64 {
        dispatch!(self.level, _ => self.count_errors(set))
    }

    /// Whether a rule set is wrong, row by row.
    pub fn errors(&self, set: &RuleSet) -> impl Iterator<Item = bool> {
        let words = (0..self.words).map(|word| self.wrong::<1>(set, word)[0]);
        words.flat_map(|wrong| (0..64).map(move |bit| wrong >> bit & 1 == 1)).take(self.rows)
    }

    #[inline(always)]
    fn count_errors(&self, set: &RuleSet) -> u64 {
        let (mut errors, mut word) = (0, 0);
        self.count_groups::<WIDE>(set, &mut word, &mut errors);
        self.count_groups::<2>(set, &mut word, &mut errors);
        self.count_groups::<1>(set, &mut word, &mut errors);
        errors
    }

    #[inline(always)]
    fn count_groups<const N: usize>(&self, set: &RuleSet, word: &mut usize, errors: &mut u64) {
        while *word + N <= self.words {
            for wrong in self.wrong::<N>(set, *word) {
                *errors += u64::from(wrong.count_ones());
            }
            *word += N;
        }
    }

    /// The rows of `N` words that are answered wrongly.
    #[inline(always)]
    fn wrong<const N: usize>(&self, set: &RuleSet, word: usize) -> [u64; N] {
        // Going from the last rule to the first lets each overwrite those of lower priority.
        let mut right = self.plane::<N>(self.first_action + set.default as usize, word);
        for rule in set.rules.iter().rev() {
            let mut matched = [u64::MAX; N];
            for condition in &rule.conditions {
                let flip = u64::from(condition.above).wrapping_sub(1);
                let passed = self.plane::<N>(condition.test as usize, word);
                for i in 0..N {
                    matched[i] &= passed[i] ^ flip;
                }
            }
            let answer = self.plane::<N>(self.first_action + rule.action as usize, word);
            for i in 0..N {
                right[i] = matched[i] & answer[i] | !matched[i] & right[i];
            }
        }
        let mut wrong = self.plane::<N>(self.present, word);
        for i in 0..N {
            wrong[i] &= !right[i];
        }
        wrong
    }

    #[inline(always)]
    fn plane<const N: usize>(&self, plane: usize, word: usize) -> [u64; N] {
        *self.planes[plane * self.words + word..].first_chunk().expect("the words lie inside the plane")
    }
}

/// Mirrors a 64 by 64 matrix of bits by swapping ever smaller blocks across the diagonal.
fn transpose(square: &mut [u64; 64]) {
    let mut mask = u64::MAX;
    for width in [32, 16, 8, 4, 2, 1] {
        mask ^= mask << width;
        for block in square.chunks_exact_mut(2 * width) {
            let (upper, lower) = block.split_at_mut(width);
            for (upper, lower) in upper.iter_mut().zip(lower) {
                let swapped = (*upper >> width ^ *lower) & mask;
                *upper ^= swapped << width;
                *lower ^= swapped;
            }
        }
    }
}
