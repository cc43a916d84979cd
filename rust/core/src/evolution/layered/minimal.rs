//! The (k+1) layered evolution strategy of the paper's section 2.3.

use std::sync::Arc;

use rand::seq::SliceRandom;

use super::{Aged, Ground};
use crate::evolution::Problem;

/// All samples, dealt at random into one batch for each layer, each with its size.
type Deal<B> = Arc<Vec<(B, usize)>>;

struct Climber<P: Problem> {
    member: Aged<P::Candidate>,
    /// Going once round one deal shows a candidate each sample once, without a shuffle of its own.
    deal: Deal<P::Batch>,
    first_batch: usize,
}

/// The candidates below the top layer, oldest first. The champion is the top layer.
pub(super) struct Minimal<P: Problem> {
    climbers: Vec<Climber<P>>,
    deal: Deal<P::Batch>,
    next_batch: usize,
}

impl<P: Problem> Minimal<P> {
    pub fn new() -> Self {
        Self { climbers: Vec::new(), deal: Arc::default(), next_batch: 0 }
    }

    pub fn advance(&mut self, ground: &mut Ground<P>) {
        self.add_child(ground);
        self.climbers.retain_mut(|Climber { member, deal, first_batch }| {
            let (batch, size) = &deal[(*first_batch + member.layer) % deal.len()];
            ground.age(member, batch, *size);
            if ground.is_beaten(member) {
                return false;
            }
            if member.layer == ground.layers {
                ground.crown(member.clone());
            }
            member.layer < ground.layers
        });
    }

    pub fn favourite(&self) -> Option<&Aged<P::Candidate>> {
        self.climbers.first().map(|climber| &climber.member)
    }

    fn add_child(&mut self, ground: &mut Ground<P>) {
        let champion = ground.champion.take();
        let member = match self.climbers.len() + usize::from(champion.is_some()) {
            0 => ground.stranger(),
            count => ground.child(count, |i| match (self.climbers.get(i), &champion) {
                (None, Some(champion)) => &champion.candidate,
                _ => &self.climbers[i].member.candidate,
            }),
        };
        ground.champion = champion;

        // A single layer holds all samples whatever the shuffle.
        if self.next_batch == self.deal.len() && self.deal.len() != 1 {
            let mut samples: Vec<u32> = (0..ground.problem.sample_count() as u32).collect();
            samples.shuffle(&mut ground.rng);
            let layers = samples.chunks(ground.settings.maturity_age);
            self.deal = Arc::new(layers.map(|layer| (ground.problem.batch(layer), layer.len())).collect());
            self.next_batch = 0;
        }
        let first_batch = self.next_batch % self.deal.len();
        self.climbers.push(Climber { member, deal: self.deal.clone(), first_batch });
        self.next_batch = first_batch + 1;
    }
}
