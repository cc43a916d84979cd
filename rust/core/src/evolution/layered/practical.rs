//! The practical form of the paper's section 3.3.
//!
//! The paper does not say how a layer's fitness level is kept. Here it is the worst estimate among the elite
//! of that layer, so a candidate climbs only if it looks as good as one that climbed before it.

use rand::RngExt;

use super::{Aged, Shared, is_worse};
use crate::evolution::Problem;

/// The whole population, best estimate first.
pub(super) struct Practical<P: Problem> {
    members: Vec<Aged<P::Candidate>>,
    /// For each layer, the worst estimate that may enter it.
    thresholds: Vec<Option<f64>>,
}

impl<P: Problem> Practical<P> {
    pub fn new() -> Self {
        Self { members: Vec::new(), thresholds: Vec::new() }
    }

    pub fn advance(&mut self, shared: &mut Shared<P>) {
        self.renew(shared);
        self.age(shared);
        // Ties go to the higher layer, or lucky newcomers would oust a true solution, and within a layer to
        // the latest arrival, or a full elite would stop all drift.
        self.members.reverse();
        self.members.sort_by(|a, b| a.estimate.total_cmp(&b.estimate).then(b.layer.cmp(&a.layer)));
    }

    pub fn most_trusted(&self) -> Option<&Aged<P::Candidate>> {
        self.members.iter().min_by_key(|member| std::cmp::Reverse(member.layer))
    }

    /// Keeps the elite, and fills the other places with children and random candidates.
    fn renew(&mut self, shared: &mut Shared<P>) {
        let size = shared.settings.population;
        let count = |share: f64| ((share * size as f64).round() as usize).max(1).min(self.members.len());
        let (elite, parents) = (count(shared.settings.elite).min(size - 1), count(shared.settings.parents));
        let strangers = (shared.settings.random * (size - elite) as f64).round() as usize;
        let offspring: Vec<_> = (0..size - elite)
            .map(|i| match i < strangers || parents == 0 {
                true => shared.random_candidate(),
                false => shared.child(parents, |parent| &self.members[parent].candidate),
            })
            .collect();

        self.members.truncate(elite);
        self.thresholds = vec![None; shared.layers + 1];
        for member in &self.members {
            self.thresholds[member.layer] = Some(member.estimate);
        }
        self.members.extend(offspring);
    }

    fn age(&mut self, shared: &mut Shared<P>) {
        let (problem, size) = (shared.problem, shared.settings.maturity_age);
        if shared.layers == 1 {
            return self.members.iter_mut().filter(|member| member.layer == 0).for_each(|m| shared.verify(m));
        }
        let samples: Vec<u32> =
            (0..size).map(|_| shared.rng.random_range(0..problem.sample_count() as u32)).collect();
        let batch = problem.batch(&samples);
        self.members.retain_mut(|member| {
            if member.layer == shared.layers {
                return true;
            }
            shared.age(member, &batch, size);
            // Draws with replacement miss about a third of the samples, so a claim needs checking.
            if member.layer == shared.layers && problem.is_solved(member.estimate) && !shared.is_solved() {
                shared.verify(member);
            }
            // The first layer admits all, since parents are drawn from beyond the elite.
            member.layer == 1
                || !self.thresholds[member.layer].is_some_and(|level| is_worse(member.estimate, level))
        });
    }
}
