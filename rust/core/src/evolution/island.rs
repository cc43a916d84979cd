//! One population under deterministic crowding.

use rand::RngExt;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use super::race::{Contest, Layers, Solution};
use super::search::is_live;
use super::stage::{Stage, draw_samples};
use super::{Fitness, Problem, Rng, Settings};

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
    /// An empty island, which gets random candidates in its first epoch.
    pub fn new(rng: Rng) -> Self {
        let (solutions, scored_on) = (Vec::new(), Vec::new());
        Self { solutions, rng, scored_on, next_pair: 0, evaluations: 0, children: 0, generations: 0 }
    }

    pub(super) fn populate(&mut self, candidates: impl Iterator<Item = C>) {
        (self.solutions, self.next_pair) = (candidates.map(Solution::new).collect(), 0);
    }

    pub(super) fn is_sound(&self, settings: &Settings) -> bool {
        self.solutions.len() <= settings.population
            && self.next_pair < settings.population
            && is_live(&self.rng)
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
        let mut buffers = Buffers::new(stage, &self.solutions[0].candidate);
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
                    buffers.layers.first = Some(stage.problem.batch(&samples));
                    self.forget_losses();
                }
            }
            let pair = [self.next_pair, (self.next_pair + 1) % settings.population];
            self.breed(pair, &mut buffers, &mut is_over);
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

    /// Breeds a pair of parents. Each child competes with the parent that it is more like, and replaces it if it wins.
    fn breed<P: Problem<Candidate = C>>(
        &mut self,
        pair: [usize; 2],
        buffers: &mut Buffers<P>,
        is_over: &mut impl FnMut(&Self) -> bool,
    ) {
        let Buffers { layers, contests, children } = buffers;
        let (problem, settings) = (layers.stage.problem, layers.stage.settings);
        for (contest, index) in contests.iter_mut().zip(pair) {
            contest.set_parent(problem, &mut self.solutions[index], layers);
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
                        contests[side].rescore(&mut self.solutions[pair[side]], layers);
                    }
                    continue;
                }
                let mate_loss = self.solutions[pair[1 - side]].loss.filter(|_| crossed);
                let (contest, parent) = (&mut contests[side], &mut self.solutions[pair[side]]);
                let (child, before) = (&mut children[side], layers.evaluations);
                let win = if inherits {
                    contest.inherit(parent, mate_loss, layers)
                } else {
                    contest.race(parent, child, layers)
                };
                parent.failures = parent.failures.saturating_add(1);
                if let Some(win) = win {
                    std::mem::swap(&mut parent.candidate, child);
                    (parent.loss, parent.is_inherited) = (Some(win.first_loss), inherits);
                    if win.is_notable {
                        parent.failures = 0;
                    }
                    contest.set_parent(problem, parent, layers);
                    if !P::SCORES_FROM_PARENT && !inherits {
                        contest.keep_childs_losses();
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
struct Buffers<'a, P: Problem> {
    layers: Layers<'a, P>,
    contests: [Contest<P>; 2],
    children: [P::Candidate; 2],
}

impl<'a, P: Problem> Buffers<'a, P> {
    fn new(stage: &'a Stage<'a, P>, any: &P::Candidate) -> Self {
        let contest = || Contest::new(stage.sizes().len());
        let layers = Layers { stage, first: None, evaluations: 0 };
        Self { layers, contests: [contest(), contest()], children: [any.clone(), any.clone()] }
    }
}
