//! The samples that the islands are scored on in one epoch, from the fewest to all.

use std::sync::OnceLock;

use rand::SeedableRng;
use rand::seq::index;
use serde::{Deserialize, Serialize};

use super::{Problem, Rng, Settings};

/// What the islands know of the rest of the search, frozen for an epoch.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct View {
    /// The samples of the first layer.
    pub subset: Vec<u32>,
    /// Draws the further samples of the higher layers.
    pub seed: u64,
    /// Point evaluations for each island.
    pub quota: u64,
}

/// `count` different samples, or all of them if there are no more.
pub fn draw_samples(samples: usize, count: usize, rng: &mut Rng) -> Vec<u32> {
    index::sample(rng, samples, count.min(samples)).into_iter().map(|sample| sample as u32).collect()
}

/// The batch of every sample, in order.
pub fn all_samples<P: Problem>(problem: &P) -> P::Batch {
    problem.batch(&(0..problem.sample_count() as u32).collect::<Vec<_>>())
}

/// A problem with its layers for one epoch. Each layer's batch is made when it is first needed.
pub struct Stage<'a, P: Problem> {
    /// The problem.
    pub problem: &'a P,
    /// The settings of the search.
    pub settings: &'a Settings,
    /// The epoch's view.
    pub view: &'a View,
    /// The batch of all samples.
    pub all: &'a P::Batch,
    sizes: Vec<usize>,
    batches: Vec<OnceLock<P::Batch>>,
}

impl<'a, P: Problem> Stage<'a, P> {
    /// Lays out the layers. `all` is from [`all_samples`].
    pub fn new(problem: &'a P, all: &'a P::Batch, settings: &'a Settings, view: &'a View) -> Self {
        let total = problem.sample_count();
        let sizes = match &settings.layers {
            Some(layers) => {
                std::iter::successors(Some(view.subset.len().max(1)), |size| Some(size * layers.growth))
                    .take_while(|size| 2 * size <= total)
                    .chain([total])
                    .collect()
            }
            None if settings.fitness.sees_all() => vec![total],
            None => vec![view.subset.len().min(total)],
        };
        Self { problem, settings, view, all, batches: sizes.iter().map(|_| OnceLock::new()).collect(), sizes }
    }

    /// The number of samples in each layer.
    pub fn sizes(&self) -> &[usize] {
        &self.sizes
    }

    /// Whether this layer holds every sample.
    pub fn is_exact(&self, layer: usize) -> bool {
        self.sizes[layer] == self.problem.sample_count()
    }

    /// A layer's batch: the subset, then random samples up to its size.
    pub fn batch(&self, layer: usize) -> &P::Batch {
        if self.is_exact(layer) {
            return self.all;
        }
        self.batches[layer].get_or_init(|| {
            let mut rng = Rng::seed_from_u64(self.view.seed.wrapping_add(layer as u64));
            let more = self.sizes[layer] - self.view.subset.len();
            let drawn = draw_samples(self.problem.sample_count(), more, &mut rng);
            self.problem.batch(&[self.view.subset.as_slice(), &drawn].concat())
        })
    }
}
