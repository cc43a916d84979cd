//! The one trait that a problem implements.

/// The generator behind every random choice. It gives the same stream on every platform.
pub type Rng = rand_xoshiro::Xoshiro256PlusPlus;

/// The outcome of scoring one candidate on one batch.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Score {
    /// Zero or more, and lower is better. Infinite for an unusable candidate, never NaN.
    pub loss: f64,
    /// Point evaluations spent: one for each candidate on each sample.
    pub evaluations: u64,
}

/// Something to evolve, whose loss is a mean over numbered samples.
pub trait Problem: Sync {
    /// A possible solution.
    type Candidate: Clone + Send + Sync;
    /// Some samples, prepared once so that many candidates can be scored on them. `Vec<u32>` will do.
    type Batch: Send + Sync;
    /// Buffers that one thread reuses. `()` will do.
    type Scratch: Default + Send;

    /// Whether [`Self::score_child`] reads what scoring the parent left in the scratch.
    const SCORES_FROM_PARENT: bool = false;

    /// How many samples there are.
    fn sample_count(&self) -> usize;

    /// Prepares these samples, which may repeat.
    fn batch(&self, samples: &[u32]) -> Self::Batch;

    /// Makes a candidate from nothing.
    fn random(&self, rng: &mut Rng) -> Self::Candidate;

    /// Changes a candidate a little.
    fn mutate(&self, candidate: &mut Self::Candidate, rng: &mut Rng);

    /// Exchanges parts between two candidates, which turns copies of two parents into their children.
    fn cross(&self, first: &mut Self::Candidate, second: &mut Self::Candidate, rng: &mut Rng);

    /// The loss on a batch. It may tune the candidate to that batch.
    fn score(
        &self,
        candidate: &mut Self::Candidate,
        batch: &Self::Batch,
        scratch: &mut Self::Scratch,
    ) -> Score;

    /// The loss of a child whose parent has just scored `parent_loss` on this batch with this scratch.
    /// It may be an estimate, and infinite as soon as the child plainly loses.
    fn score_child(
        &self,
        child: &mut Self::Candidate,
        _parent_loss: f64,
        batch: &Self::Batch,
        scratch: &mut Self::Scratch,
    ) -> Score {
        self.score(child, batch, scratch)
    }

    /// The fewest samples on which a candidate's score means anything. Smaller layers are skipped.
    fn fewest_samples(&self, _candidate: &Self::Candidate) -> usize {
        0
    }

    /// Writes the loss on each sample of a batch, in the batch's order.
    fn sample_losses(
        &self,
        candidate: &Self::Candidate,
        batch: &Self::Batch,
        scratch: &mut Self::Scratch,
        losses: &mut [f64],
    );

    /// How unlike two candidates are. Crowding sets each child against the nearer parent.
    fn distance(&self, _first: &Self::Candidate, _second: &Self::Candidate) -> f64 {
        0.0
    }

    /// Whether a candidate with this loss on all samples ends the search.
    fn is_solved(&self, _loss: f64) -> bool {
        false
    }
}
