//! Storage that starts on a cache line, where wide loads are twice as fast.

use std::ops::{Deref, DerefMut};

/// Row counts are padded to a multiple of this, the lanes in the widest vector.
pub const LANES: usize = 16;
const CACHE_LINE: usize = 64;

/// The length that `rows` values take once padded to whole vectors.
pub fn padded(rows: usize) -> usize {
    rows.next_multiple_of(LANES)
}

/// An aligned run of numbers.
#[derive(Debug, Default)]
pub struct Buffer<T> {
    storage: Vec<T>,
    start: usize,
    len: usize,
}

impl<T: Copy + Default> Buffer<T> {
    /// A buffer of `len` zeros.
    pub fn zeros(len: usize) -> Self {
        let storage = vec![T::default(); len + CACHE_LINE / size_of::<T>()];
        Self { start: storage.as_ptr().align_offset(CACHE_LINE), storage, len }
    }

    /// The values of an iterator, then zeros up to whole vectors.
    pub fn padded_from(values: impl ExactSizeIterator<Item = T>) -> Self {
        let mut buffer = Self::zeros(padded(values.len()));
        buffer.iter_mut().zip(values).for_each(|(slot, value)| *slot = value);
        buffer
    }

    /// Sets the length, keeping the values that fit. What lies beyond them is unspecified.
    #[inline]
    pub fn set_len(&mut self, len: usize) {
        if self.start + len > self.storage.len() {
            let mut larger = Self::zeros(len.max(2 * self.len));
            larger[..self.len].copy_from_slice(self);
            *self = larger;
        }
        self.len = len;
    }
}

impl<T> Deref for Buffer<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.storage[self.start..self.start + self.len]
    }
}

impl<T> DerefMut for Buffer<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.storage[self.start..self.start + self.len]
    }
}
