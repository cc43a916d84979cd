//! The threads of one search.

use rayon::prelude::*;

use crate::{Error, Result};

/// A pool of its own, as the global one does not survive a fork. With one thread, work runs on the caller's.
#[derive(Debug)]
pub struct Threads(Option<rayon::ThreadPool>);

impl Threads {
    /// How many threads the machine offers.
    pub fn available() -> usize {
        std::thread::available_parallelism().map_or(1, usize::from)
    }

    /// Starts `count` threads.
    pub fn new(count: usize) -> Result<Self> {
        let pool =
            (count > 1).then(|| rayon::ThreadPoolBuilder::new().num_threads(count).build()).transpose();
        pool.map(Self).map_err(|cause| Error::Option(format!("cannot start {count} threads: {cause}")))
    }

    /// `work` on each item, with the results in order.
    pub fn map<T: Send, R: Send>(&self, items: &mut [T], work: impl Fn(&mut T) -> R + Sync) -> Vec<R> {
        self.map_beside(items, work, || ())
    }

    /// As [`Self::map`], while `beside` runs too.
    pub fn map_beside<T: Send, R: Send>(
        &self,
        items: &mut [T],
        work: impl Fn(&mut T) -> R + Sync,
        beside: impl FnOnce() + Send,
    ) -> Vec<R> {
        let Some(pool) = &self.0 else {
            beside();
            return items.iter_mut().map(work).collect();
        };
        pool.join(beside, || items.par_iter_mut().with_max_len(1).map(&work).collect()).1
    }
}
