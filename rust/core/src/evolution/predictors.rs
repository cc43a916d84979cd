//! The population of fitness predictors, and the trainers that they learn from.

use std::collections::VecDeque;

use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use serde::{Deserialize, Serialize};

use super::search::{is_live, is_subset};
use super::stage::{Stage, draw_samples};
use super::{PredictorSettings, Problem, Rng, Scoring, Settings};

/// A trainer fails on a sample whose loss is this many times its mean. Gaussian noise hardly ever gets there.
const FAILURE_RATIO: f64 = 12.0;
/// The most of a predictor that is asked to hold failures.
const FAILURE_SHARE: f64 = 0.5;

/// A solution whose loss on every sample is known.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Trainer {
    /// Each sample's loss over the mean loss.
    ratios: Vec<f32>,
    mean: f64,
    failures: Vec<u32>,
    /// The share of its loss that the failures carry.
    failure_weight: f64,
}

impl Trainer {
    fn new(losses: &[f64]) -> Option<Self> {
        let mean = losses.iter().sum::<f64>() / losses.len() as f64;
        mean.is_normal().then(|| {
            let ratios: Vec<f32> = losses.iter().map(|loss| (loss / mean) as f32).collect();
            let fails = |sample: &u32| f64::from(ratios[*sample as usize]) > FAILURE_RATIO;
            let failures: Vec<u32> = (0..ratios.len() as u32).filter(fails).collect();
            let carried: f64 = failures.iter().map(|&sample| f64::from(ratios[sample as usize])).sum();
            Self { failure_weight: carried / ratios.len() as f64, ratios, mean, failures }
        })
    }

    fn ratios_on<'a>(&'a self, predictor: &'a [u32]) -> impl Iterator<Item = f64> + 'a {
        predictor.iter().map(|&sample| f64::from(self.ratios[sample as usize]))
    }

    fn predicted(&self, predictor: &[u32]) -> f64 {
        self.mean * self.ratios_on(predictor).sum::<f64>() / predictor.len() as f64
    }

    /// How far the predictor falls short of holding failures in proportion to the loss that they carry.
    fn failure_shortfall(&self, predictor: &[u32]) -> f64 {
        let held = self.ratios_on(predictor).filter(|&ratio| ratio > FAILURE_RATIO).count();
        (self.failure_weight - held as f64 / (FAILURE_SHARE * predictor.len() as f64)).max(0.0)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Predictor {
    samples: Vec<u32>,
    error: f64,
}

/// Subsets of the samples that evolve to stand in for all of them.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Predictors {
    population: Vec<Predictor>,
    trainers: VecDeque<Trainer>,
    rng: Rng,
    /// Effort that may still be spent. Below zero, the predictors wait for the solutions.
    credit: f64,
    generations_to_next_trainer: u32,
    /// Point evaluations so far.
    pub evaluations: u64,
}

impl Predictors {
    /// Random predictors, with no trainers yet.
    pub fn new(samples: usize, settings: &Settings, mut rng: Rng) -> Self {
        let random =
            |_| Predictor { samples: draw_samples(samples, settings.subset_size, &mut rng), error: 0.0 };
        let population = (0..settings.predictors.population).map(random).collect();
        let trainers = VecDeque::new();
        Self { population, trainers, rng, credit: 0.0, generations_to_next_trainer: 0, evaluations: 0 }
    }

    pub(super) fn is_sound(&self, samples: usize, settings: &Settings, islands: usize) -> bool {
        let is_trainer = |trainer: &Trainer| {
            trainer.ratios.len() == samples
                && trainer.failure_weight >= 0.0
                && trainer.failures.iter().all(|&sample| (sample as usize) < samples)
        };
        self.population.len() == settings.predictors.population
            && self.population.iter().all(|predictor| is_subset(&predictor.samples, samples, settings))
            && self.trainers.len() <= settings.predictors.trainers
            && self.trainers.iter().all(is_trainer)
            && is_live(&self.rng)
            // All credit is spent within one epoch.
            && self.credit <= 100.0 * settings.epoch_evaluations as f64 * islands as f64
    }

    /// The samples of the best predictor.
    pub fn best(&self) -> &[u32] {
        self.population.iter().min_by(|a, b| a.error.total_cmp(&b.error)).map_or(&[], |best| &best.samples)
    }

    /// Evolves for its share of an epoch's effort. New trainers are chosen among `solutions`.
    pub fn advance<P: Problem>(
        &mut self,
        stage: &Stage<P>,
        solutions: &[P::Candidate],
        halted: &dyn Fn() -> bool,
    ) {
        let settings = &stage.settings.predictors;
        let solutions_effort = (stage.view.quota * stage.settings.islands as u64) as f64;
        self.credit += solutions_effort * settings.effort / (1.0 - settings.effort);
        if settings.random_first_trainers && self.evaluations == 0 && !solutions.is_empty() {
            for _ in 0..settings.trainers {
                let solution = stage.problem.random(&mut self.rng);
                self.train_on(stage, &solution);
            }
            self.rescore(settings);
        }
        while self.credit > 0.0 && !solutions.is_empty() && !halted() {
            if self.generations_to_next_trainer == 0 || self.trainers.len() < settings.trainers.min(2) {
                self.add_trainer(stage, solutions);
                self.generations_to_next_trainer = settings.trainer_interval;
            }
            self.generation(stage.problem.sample_count(), settings);
            self.generations_to_next_trainer = self.generations_to_next_trainer.saturating_sub(1);
        }
    }

    fn spend(&mut self, effort: usize, is_counted: bool) {
        self.credit -= effort as f64;
        self.evaluations += if is_counted { effort as u64 } else { 0 };
    }

    /// Scores on all samples the solution that the predictors most disagree on.
    fn add_trainer<P: Problem>(&mut self, stage: &Stage<P>, solutions: &[P::Candidate]) {
        let (problem, settings) = (stage.problem, &stage.settings.predictors);
        let samples: Vec<u32> =
            self.population.iter().flat_map(|predictor| &predictor.samples).copied().collect();
        let (batch, size) = (problem.batch(&samples), samples.len() / self.population.len());
        let (mut scratch, mut losses) = (P::Scratch::default(), vec![0.0; samples.len()]);
        let mut disagreement = |solution: &P::Candidate| {
            problem.sample_losses(solution, &batch, &mut scratch, &mut losses);
            let scale = |sum: f64| if settings.scoring == Scoring::Rank { sum.ln() } else { sum };
            let predictions = losses.chunks(size).map(|losses| scale(losses.iter().sum()));
            let count = predictions.len() as f64;
            let mean = predictions.clone().sum::<f64>() / count;
            let variance = predictions.map(|prediction| (prediction - mean).powi(2)).sum::<f64>() / count;
            if variance.is_finite() { variance } else { -1.0 }
        };
        let ranked = solutions.iter().map(|solution| (disagreement(solution), solution));
        let Some((_, chosen)) = ranked.max_by(|a, b| a.0.total_cmp(&b.0)) else { return };
        self.spend(solutions.len() * samples.len(), true);
        self.train_on(stage, chosen);
        self.rescore(settings);
    }

    /// Makes a solution a trainer, in place of the oldest.
    fn train_on<P: Problem>(&mut self, stage: &Stage<P>, solution: &P::Candidate) {
        let mut losses = vec![0.0; stage.problem.sample_count()];
        stage.problem.sample_losses(solution, stage.all, &mut P::Scratch::default(), &mut losses);
        self.spend(losses.len(), true);
        self.trainers.extend(Trainer::new(&losses));
        if self.trainers.len() > stage.settings.predictors.trainers {
            self.trainers.pop_front();
        }
    }

    fn rescore(&mut self, settings: &PredictorSettings) {
        for index in 0..self.population.len() {
            self.population[index] = self.scored(self.population[index].samples.clone(), settings);
        }
    }

    fn scored(&mut self, samples: Vec<u32>, settings: &PredictorSettings) -> Predictor {
        self.spend((samples.len() * self.trainers.len()).max(1), settings.charge_lookups);
        let count = self.trainers.len().max(1) as f64;
        let pairs: Vec<(f64, f64)> = self.trainers.iter().map(|t| (t.mean, t.predicted(&samples))).collect();
        let mut error = match settings.scoring {
            Scoring::Value => {
                pairs.iter().map(|(exact, predicted)| (exact - predicted).abs()).sum::<f64>() / count
            }
            Scoring::Rank => {
                let misordered = |a: &(f64, f64)| pairs.iter().filter(|b| a.0 < b.0 && a.1 >= b.1).count();
                2.0 * pairs.iter().map(misordered).sum::<usize>() as f64 / (count * count)
            }
        };
        if settings.seek_failures {
            error +=
                self.trainers.iter().map(|trainer| trainer.failure_shortfall(&samples)).sum::<f64>() / count;
        }
        Predictor { samples, error }
    }

    /// One generation of deterministic crowding, with one-point crossover.
    fn generation(&mut self, sample_count: usize, settings: &PredictorSettings) {
        self.population.shuffle(&mut self.rng);
        self.spend(1, false);
        for first in (0..self.population.len()).step_by(2) {
            let pair = [first, (first + 1) % self.population.len()];
            let mut children = pair.map(|index| self.population[index].samples.clone());
            if self.rng.random_bool(settings.crossover) {
                let [a, b] = &mut children;
                let cut = self.rng.random_range(0..a.len());
                a[cut..].swap_with_slice(&mut b[cut..]);
                // Each child meets the parent that gave it more samples.
                if 2 * cut < a.len() {
                    children.reverse();
                }
            }
            for (index, mut samples) in pair.into_iter().zip(children) {
                if self.rng.random_bool(settings.mutation) {
                    self.mutate(&mut samples, sample_count, settings);
                }
                if samples != self.population[index].samples {
                    let child = self.scored(samples, settings);
                    if child.error <= self.population[index].error {
                        self.population[index] = child;
                    }
                }
            }
        }
    }

    fn mutate(&mut self, samples: &mut [u32], sample_count: usize, settings: &PredictorSettings) {
        let mut sample = self.rng.random_range(0..sample_count as u32);
        if settings.seek_failures && !self.trainers.is_empty() {
            let trainer = &self.trainers[self.rng.random_range(0..self.trainers.len())];
            if self.rng.random_bool(trainer.failure_weight.min(1.0)) {
                sample = trainer.failures.choose(&mut self.rng).copied().unwrap_or(sample);
            }
            // Copies of one failure would earn the reward and tell nothing new.
            if samples.contains(&sample) {
                return;
            }
        }
        samples[self.rng.random_range(0..samples.len())] = sample;
    }
}
