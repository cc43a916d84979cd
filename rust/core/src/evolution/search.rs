//! A search as a value that advances in epochs.
//!
//! Within an epoch each island and the predictors run alone against a frozen [`View`], each with its own random
//! stream. So the result does not depend on the number of threads, and the state between epochs can be stored.

use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};

use super::stage::{Stage, View, draw_samples};
use super::{Fitness, Island, Predictors, Problem, Rng, Settings, Threads};

/// The most islands of a search.
pub const MAX_ISLANDS: usize = 4096;
/// A stored count stays under this, so that adding to it cannot overflow.
pub(crate) const MAX_COUNT: u64 = 1 << 60;

/// Whether a stored stream is not the one that gives only zeros, on which drawing never ends.
pub(super) fn is_live(rng: &Rng) -> bool {
    rng.clone().random::<[u64; 4]>() != [0; 4]
}

/// Whether these are as many samples as a subset holds, out of `count`.
pub(super) fn is_subset(samples: &[u32], count: usize, settings: &Settings) -> bool {
    samples.len() == settings.subset_size.min(count)
        && samples.iter().all(|&sample| (sample as usize) < count)
}

/// The whole state of a search over candidates `C`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Search<C> {
    /// The solution populations.
    pub islands: Vec<Island<C>>,
    /// The predictor population, under coevolved fitness.
    pub predictors: Option<Predictors>,
    /// Epochs begun.
    pub epochs: u64,
    subset: Vec<u32>,
    rng: Rng,
}

impl<C: Clone + Send + Sync> Search<C> {
    /// A search that has not started. The seed alone fixes the first solutions, whatever the fitness.
    pub fn new(sample_count: usize, settings: &Settings, seed: u64) -> Self {
        let mut source = Rng::seed_from_u64(seed);
        let mut stream = || Rng::from_rng(&mut source);
        let (mut rng, predictors_rng) = (stream(), stream());
        let coevolves = settings.fitness == Fitness::Coevolved && settings.subset_size < sample_count;
        Self {
            islands: (0..settings.islands).map(|_| Island::new(stream())).collect(),
            predictors: coevolves.then(|| Predictors::new(sample_count, settings, predictors_rng)),
            epochs: 0,
            subset: draw_samples(sample_count, settings.subset_size, &mut rng),
            rng,
        }
    }

    /// Adds empty islands until there are `count`.
    pub fn grow(&mut self, count: usize) {
        let count = count.min(MAX_ISLANDS).max(self.islands.len());
        self.islands.resize_with(count, || Island::new(Rng::from_rng(&mut self.rng)));
    }

    /// Puts candidates in place of the islands' own, dealt out in turn for as long as there is room.
    pub fn populate(&mut self, candidates: impl Iterator<Item = C>, settings: &Settings) {
        let count = self.islands.len();
        let candidates: Vec<C> = candidates.take(count * settings.population).collect();
        for (index, island) in self.islands.iter_mut().enumerate() {
            island.populate(candidates.iter().skip(index).step_by(count).cloned());
        }
    }

    /// Whether a stored search can run with these settings, on any number of islands.
    pub fn is_sound(&self, sample_count: usize, settings: &Settings, is_sound: impl Fn(&C) -> bool) -> bool {
        let counts =
            self.islands.iter().flat_map(|island| [island.evaluations, island.children, island.generations]);
        let others = [self.epochs, self.predictors.as_ref().map_or(0, |predictors| predictors.evaluations)];
        let islands = self.islands.len();
        (1..=MAX_ISLANDS.max(settings.islands)).contains(&islands)
            && counts.chain(others).fold(0, u64::saturating_add) < MAX_COUNT
            && is_live(&self.rng)
            && is_subset(&self.subset, sample_count, settings)
            && self
                .islands
                .iter()
                .all(|island| island.is_sound(settings) && island.candidates().all(&is_sound))
            && self.predictors.iter().all(|predictors| predictors.is_sound(sample_count, settings, islands))
    }

    /// Point evaluations so far, of the solutions and the predictors.
    pub fn evaluations(&self) -> u64 {
        let predictors = self.predictors.as_ref().map_or(0, |predictors| predictors.evaluations);
        self.islands.iter().map(|island| island.evaluations).sum::<u64>() + predictors
    }

    /// Children scored so far.
    pub fn children(&self) -> u64 {
        self.islands.iter().map(|island| island.children).sum()
    }

    /// The samples of the best predictor in the latest epoch, if there are predictors.
    pub fn predictor_samples(&self) -> &[u32] {
        if self.predictors.is_some() { &self.subset } else { &[] }
    }

    /// The samples of the first layer in the latest epoch.
    pub fn subset(&self) -> &[u32] {
        &self.subset
    }

    /// Begins an epoch in which the islands together spend no more than about `allowance` point evaluations.
    pub fn next_view(&mut self, sample_count: usize, settings: &Settings, allowance: u64) -> View {
        self.epochs += 1;
        match &self.predictors {
            Some(predictors) => predictors.best().clone_into(&mut self.subset),
            None if settings.fitness == Fitness::Static => {}
            None => self.subset = draw_samples(sample_count, settings.subset_size, &mut self.rng),
        }
        let quota = settings.epoch_evaluations.min(allowance.div_ceil(settings.islands as u64));
        View { subset: self.subset.clone(), seed: self.rng.random(), quota }
    }

    /// Runs an epoch: `work` on each island, which calls [`Island::advance`], and the predictors beside them.
    /// Returns what `work` gave, in the islands' order.
    pub fn advance<P: Problem<Candidate = C>, R: Send>(
        &mut self,
        stage: &Stage<P>,
        threads: &Threads,
        halted: &(dyn Fn() -> bool + Sync),
        work: impl Fn(&mut Island<C>) -> R + Sync,
    ) -> Vec<R> {
        let solutions: Vec<C> = match self.predictors {
            Some(_) => self.islands.iter().flat_map(Island::candidates).cloned().collect(),
            None => Vec::new(),
        };
        let predictors = self.predictors.as_mut();
        let coevolve =
            || predictors.into_iter().for_each(|predictors| predictors.advance(stage, &solutions, halted));
        threads.map_beside(&mut self.islands, work, coevolve)
    }
}
