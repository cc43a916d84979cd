//! One population under deterministic crowding, where a child must beat its parent layer by layer.

use rand::RngExt;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use super::stage::{Stage, draw_samples};
use super::{Fitness, Problem, Rng, Score};

/// A gain smaller than this share of the loss does not renew a solution's patience.
const NOTABLE_GAIN: f64 = 1e-3;

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Solution<C> {
    candidate: C,
    /// Its loss on the first layer, while that layer holds the same samples.
    loss: Option<f64>,
    /// Whether that loss came from its parents.
    is_inherited: bool,
    /// Children in a row that have not improved on it.
    failures: u32,
}

impl<C> Solution<C> {
    fn new(candidate: C) -> Self {
        Self { candidate, loss: None, is_inherited: false, failures: 0 }
    }
}

/// A population with its own random stream.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Island<C> {
    solutions: Vec<Solution<C>>,
    rng: Rng,
    /// The first layer that the stored losses were taken on.
    scored_on: Vec<u32>,
    /// The next pair to breed, as an epoch can end within a generation.
    next_pair: usize,
    /// Point evaluations so far.
    pub evaluations: u64,
    /// Children scored so far.
    pub children: u64,
    /// Generations completed.
    pub generations: u64,
}

impl<C: Clone> Island<C> {
    /// An island that is peopled in its first epoch.
    pub fn new(rng: Rng) -> Self {
        let (solutions, scored_on) = (Vec::new(), Vec::new());
        Self { solutions, rng, scored_on, next_pair: 0, evaluations: 0, children: 0, generations: 0 }
    }

    /// Its candidates.
    pub fn candidates(&self) -> impl Iterator<Item = &C> {
        self.solutions.iter().map(|solution| &solution.candidate)
    }

    /// The candidate with the lowest known loss on the first layer.
    pub fn leader(&self) -> Option<&C> {
        self.ranked_first().map(|(candidate, _)| candidate)
    }

    /// The leader with that loss. An inherited loss says too little to make a leader.
    pub fn ranked_first(&self) -> Option<(&C, f64)> {
        let loss = |s: &Solution<C>| s.loss.filter(|_| !s.is_inherited).unwrap_or(f64::INFINITY);
        self.solutions.iter().map(|s| (&s.candidate, loss(s))).min_by(|a, b| a.1.total_cmp(&b.1))
    }

    /// Evolves for the epoch's quota, or until `halted`. Returns the solutions that ran out of patience.
    pub fn advance<P: Problem<Candidate = C>>(
        &mut self,
        stage: &Stage<P>,
        halted: &dyn Fn() -> bool,
    ) -> Vec<C> {
        let settings = stage.settings;
        while self.solutions.len() < settings.population {
            self.solutions.push(Solution::new(stage.problem.random(&mut self.rng)));
        }
        let redraws = settings.fitness == Fitness::Dynamic && !stage.is_exact(0);
        if redraws || (!stage.is_exact(0) && self.scored_on != stage.view.subset) {
            self.scored_on.clone_from(&stage.view.subset);
            self.forget_losses();
        }
        let mut nursery = Nursery::new(stage, &self.solutions[0].candidate);
        let mut retired = Vec::new();
        let end = self.evaluations + stage.view.quota;
        let mut is_over = |island: &Self| {
            island.evaluations >= end && (!settings.whole_generations || island.next_pair == 0) || halted()
        };
        while !is_over(self) {
            if self.next_pair == 0 {
                self.solutions.shuffle(&mut self.rng);
                if redraws {
                    let samples = draw_samples(stage.problem.sample_count(), stage.sizes()[0], &mut self.rng);
                    nursery.layers.first = Some(stage.problem.batch(&samples));
                    self.forget_losses();
                }
            }
            let pair = [self.next_pair, (self.next_pair + 1) % settings.population];
            self.breed(pair, &mut nursery, &mut is_over);
            for index in pair {
                if settings.patience.is_some_and(|patience| self.solutions[index].failures >= patience) {
                    let newcomer = Solution::new(stage.problem.random(&mut self.rng));
                    retired.push(std::mem::replace(&mut self.solutions[index], newcomer).candidate);
                }
            }
            self.next_pair += 2;
            if self.next_pair >= settings.population {
                (self.next_pair, self.generations) = (0, self.generations + 1);
            }
        }
        retired
    }

    fn forget_losses(&mut self) {
        self.solutions.iter_mut().for_each(|solution| solution.loss = None);
    }

    /// Gives a pair of parents their brood. Each child meets the nearer parent, and replaces it if it wins.
    fn breed<P: Problem<Candidate = C>>(
        &mut self,
        pair: [usize; 2],
        nursery: &mut Nursery<P>,
        is_over: &mut impl FnMut(&Self) -> bool,
    ) {
        let Nursery { layers, seats, children } = nursery;
        let (problem, settings) = (layers.stage.problem, layers.stage.settings);
        for (seat, index) in seats.iter_mut().zip(pair) {
            seat.take(problem, &mut self.solutions[index], layers);
        }
        for round in 1..=settings.brood {
            let [first, second] = &mut *children;
            let parents = pair.map(|index| &self.solutions[index].candidate);
            let crossed = self.rng.random_bool(settings.crossover);
            if crossed {
                first.clone_from(parents[0]);
                second.clone_from(parents[1]);
                problem.cross(first, second, &mut self.rng);
            }
            let mut changed =
                [(&mut *first, parents[0]), (&mut *second, parents[1])].map(|(child, parent)| {
                    let mutated = self.rng.random_bool(settings.mutation);
                    if mutated && !crossed {
                        child.clone_from(parent);
                    }

                    if mutated {
                        problem.mutate(child, &mut self.rng);
                    }
                    crossed || mutated
                });
            let apart = |a: &C, b: &C| problem.distance(parents[0], a) + problem.distance(parents[1], b);
            if crossed && apart(second, first) < apart(first, second) {
                std::mem::swap(first, second);
                changed.reverse();
            }
            for side in 0..2 {
                let inherits =
                    settings.fitness == Fitness::Inherited && !self.rng.random_bool(settings.scored_share);
                if !changed[side] {
                    if !inherits && self.solutions[pair[side]].is_inherited {
                        seats[side].rescore(&mut self.solutions[pair[side]], layers);
                    }
                    continue;
                }
                let mate_loss = self.solutions[pair[1 - side]].loss.filter(|_| crossed);
                let (seat, parent) = (&mut seats[side], &mut self.solutions[pair[side]]);
                let (child, before) = (&mut children[side], layers.evaluations);
                let win = if inherits {
                    seat.inherit(parent, mate_loss, layers)
                } else {
                    seat.race(parent, child, layers)
                };
                parent.failures = parent.failures.saturating_add(1);
                if let Some(win) = win {
                    std::mem::swap(&mut parent.candidate, child);
                    (parent.loss, parent.is_inherited) = (Some(win.first_loss), inherits);
                    if win.is_notable {
                        parent.failures = 0;
                    }
                    seat.take(problem, parent, layers);
                    if !P::SCORES_FROM_PARENT && !inherits {
                        std::mem::swap(&mut seat.losses, &mut seat.child_losses);
                    }
                }
                self.children += u64::from(layers.evaluations > before);
            }
            // At least one, so that a budget runs out even where no child is worth scoring.
            self.evaluations += std::mem::take(&mut layers.evaluations).max(1);
            if round < settings.brood && round % 8 == 0 && is_over(self) {
                break;
            }
        }
    }
}

/// The buffers of one island in one epoch.
struct Nursery<'a, P: Problem> {
    layers: Layers<'a, P>,
    seats: [Seat<P>; 2],
    children: [P::Candidate; 2],
}

impl<'a, P: Problem> Nursery<'a, P> {
    fn new(stage: &'a Stage<'a, P>, any: &P::Candidate) -> Self {
        let seat = || Seat {
            losses: vec![None; stage.sizes().len()],
            child_losses: vec![None; stage.sizes().len()],
            scratches: stage.sizes().iter().map(|_| P::Scratch::default()).collect(),
            lowest: 0,
        };
        let layers = Layers { stage, first: None, evaluations: 0 };
        Self { layers, seats: [seat(), seat()], children: [any.clone(), any.clone()] }
    }
}

/// The stage's layers as one island sees them, and what it has spent on them.
struct Layers<'a, P: Problem> {
    stage: &'a Stage<'a, P>,
    /// The island's own first layer, under dynamic fitness.
    first: Option<P::Batch>,
    evaluations: u64,
}

impl<P: Problem> Layers<'_, P> {
    fn charge(&mut self, layer: usize, score: impl FnOnce(&P, &P::Batch) -> Score) -> f64 {
        let own = self.first.as_ref().filter(|_| layer == 0);
        let score = score(self.stage.problem, own.unwrap_or_else(|| self.stage.batch(layer)));
        self.evaluations += score.evaluations;
        score.loss
    }
}

struct Win {
    first_loss: f64,
    is_notable: bool,
}

/// What is known of one parent on each layer.
struct Seat<P: Problem> {
    losses: Vec<Option<f64>>,
    /// Those of its latest child, which keeps them if it wins.
    child_losses: Vec<Option<f64>>,
    scratches: Vec<P::Scratch>,
    /// The lowest layer with enough samples for this parent.
    lowest: usize,
}

impl<P: Problem> Seat<P> {
    fn take(&mut self, problem: &P, parent: &mut Solution<P::Candidate>, layers: &mut Layers<P>) {
        let (sizes, needed) = (layers.stage.sizes(), problem.fewest_samples(&parent.candidate));
        self.lowest = sizes.partition_point(|&size| size < needed).min(sizes.len() - 1);
        self.losses.fill(None);
        if P::SCORES_FROM_PARENT {
            // Before it is copied, as its children need what scoring notes in it.
            self.parent_loss(parent, self.lowest, layers);
        } else if self.lowest == 0 {
            self.losses[0] = parent.loss;
        }
    }

    fn parent_loss(
        &mut self,
        parent: &mut Solution<P::Candidate>,
        layer: usize,
        layers: &mut Layers<P>,
    ) -> f64 {
        let scratch = &mut self.scratches[layer];
        let score = |problem: &P, batch: &P::Batch| problem.score(&mut parent.candidate, batch, scratch);
        let loss = *self.losses[layer].get_or_insert_with(|| layers.charge(layer, score));
        if layer == self.lowest {
            parent.loss = Some(loss);
        }
        loss
    }

    /// Sets a child against its parent on more and more samples, until it loses or has plainly won.
    fn race(
        &mut self,
        parent: &mut Solution<P::Candidate>,
        child: &mut P::Candidate,
        layers: &mut Layers<P>,
    ) -> Option<Win> {
        let (settings, sizes) = (layers.stage.settings, layers.stage.sizes());
        let mut first_loss = None;
        self.child_losses.fill(None);
        for (layer, &size) in sizes.iter().enumerate().skip(self.lowest) {
            let bar = self.parent_loss(parent, layer, layers);
            let scratch = &mut self.scratches[layer];
            let loss = layers.charge(layer, |problem, batch| problem.score_child(child, bar, batch, scratch));
            self.child_losses[layer] = Some(loss);
            let win = Win {
                first_loss: *first_loss.get_or_insert(loss),
                is_notable: loss < bar * (1.0 - NOTABLE_GAIN),
            };
            let Some(rule) = settings.layers.as_ref().filter(|_| layer + 1 < sizes.len()) else {
                return (loss <= bar).then_some(win);
            };
            if loss > bar * (1.0 + rule.doubt / size as f64) || loss == f64::INFINITY {
                return None;
            }
            let is_plain = loss < bar * (-rule.certainty / size as f64).exp()
                || loss == bar && rule.tie_samples.is_some_and(|enough| size >= enough);
            if settings.fitness != Fitness::Exact && is_plain {
                return Some(win);
            }
        }
        None
    }

    /// Replaces an inherited loss by the true one.
    fn rescore(&mut self, parent: &mut Solution<P::Candidate>, layers: &mut Layers<P>) {
        (self.losses[self.lowest], parent.is_inherited) = (None, false);
        self.parent_loss(parent, self.lowest, layers);
    }

    /// Gives a child the mean of its parents' losses instead of scoring it.
    fn inherit(
        &mut self,
        parent: &mut Solution<P::Candidate>,
        mate_loss: Option<f64>,
        layers: &mut Layers<P>,
    ) -> Option<Win> {
        let bar = self.parent_loss(parent, self.lowest, layers);
        let loss = (bar + mate_loss.unwrap_or(bar)) / 2.0;
        (loss <= bar).then_some(Win { first_loss: loss, is_notable: false })
    }
}
