//! The (k+1) layered evolution strategy of the paper's section 2.3.

use std::sync::Arc;

use rand::seq::SliceRandom;

use super::{Aged, Shared};
use crate::evolution::Problem;

/// All samples, split at random into one batch for each layer, each with its size.
type Partition<B> = Arc<Vec<(B, usize)>>;

struct Pending<P: Problem> {
    member: Aged<P::Candidate>,
    /// Taking its batches in turn shows the candidate each sample once, without a shuffle of its own.
    partition: Partition<P::Batch>,
    first_batch: usize,
}

/// The candidates below the top layer, oldest first. The champion is the top layer.
pub(super) struct Minimal<P: Problem> {
    pending: Vec<Pending<P>>,
    partition: Partition<P::Batch>,
    next_batch: usize,
}

impl<P: Problem> Minimal<P> {
    pub fn new() -> Self {
        Self { pending: Vec::new(), partition: Arc::default(), next_batch: 0 }
    }

    pub fn advance(&mut self, shared: &mut Shared<P>) {
        self.add_child(shared);
        self.pending.retain_mut(|Pending { member, partition, first_batch }| {
            let (batch, size) = &partition[(*first_batch + member.layer) % partition.len()];
            shared.age(member, batch, *size);
            if shared.is_beaten(member) {
                return false;
            }
            if member.layer == shared.layers {
                shared.set_champion(member.clone());
            }
            member.layer < shared.layers
        });
    }

    pub fn most_trusted(&self) -> Option<&Aged<P::Candidate>> {
        self.pending.first().map(|pending| &pending.member)
    }

    fn add_child(&mut self, shared: &mut Shared<P>) {
        let champion = shared.champion.take();
        let member = match self.pending.len() + usize::from(champion.is_some()) {
            0 => shared.random_candidate(),
            count => shared.child(count, |i| match (self.pending.get(i), &champion) {
                (None, Some(champion)) => &champion.candidate,
                _ => &self.pending[i].member.candidate,
            }),
        };
        shared.champion = champion;

        // A single layer holds all samples whatever the shuffle.
        if self.next_batch == self.partition.len() && self.partition.len() != 1 {
            let mut samples: Vec<u32> = (0..shared.problem.sample_count() as u32).collect();
            samples.shuffle(&mut shared.rng);
            let layers = samples.chunks(shared.settings.maturity_age);
            self.partition =
                Arc::new(layers.map(|layer| (shared.problem.batch(layer), layer.len())).collect());
            self.next_batch = 0;
        }
        let first_batch = self.next_batch % self.partition.len();
        self.pending.push(Pending { member, partition: self.partition.clone(), first_batch });
        self.next_batch = first_batch + 1;
    }
}
