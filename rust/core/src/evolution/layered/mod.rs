//! The evolution strategies of Shahrzad, Hodjat and Miikkulainen (2016), and their theory.
//!
//! A candidate's age is the number of samples that it has been scored on. It gains one layer of
//! `maturity_age` samples a generation, until it looks bad or reaches the top.

mod advisor;
mod minimal;
mod practical;
pub mod theory;

use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};

pub use advisor::{Advice, AgeAdvice, advise};
use minimal::Minimal;
use practical::Practical;

use super::{Problem, Rng, all_samples};
use crate::{Error, Result};

/// Which of the paper's two algorithms to run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Form {
    /// The (k+1) strategy: one child a generation, unseen samples, one fitness level.
    #[serde(rename = "k+1")]
    Minimal,
    /// A large population, samples drawn with replacement, and a threshold for each layer.
    Practical,
}

/// The defaults are the paper's, except for `crossover` and `mutation`, which it leaves open.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LayeredSettings {
    /// The algorithm.
    pub form: Form,
    /// Samples in one layer. With all samples or more there is one exact layer: the non-layered baseline.
    pub maturity_age: usize,
    /// Candidates in the practical form.
    pub population: usize,
    /// The share of them that passes to the next generation.
    pub elite: f64,
    /// The share of them that breeds.
    pub parents: f64,
    /// The share of the offspring that is random.
    pub random: f64,
    /// The chance that two parents are crossed.
    pub crossover: f64,
    /// The chance that a crossed child is mutated. Any other child always is.
    pub mutation: f64,
}

impl Default for LayeredSettings {
    fn default() -> Self {
        Self {
            form: Form::Practical,
            maturity_age: 128,
            population: 4000,
            elite: 0.08,
            parents: 0.2,
            random: 0.11,
            crossover: 0.5,
            mutation: 0.5,
        }
    }
}

impl LayeredSettings {
    fn check(&self) -> Result<()> {
        let Self { maturity_age, population, elite, parents, random, crossover, mutation, .. } = *self;
        let shares = [
            ("elite", elite),
            ("parents", parents),
            ("random", random),
            ("crossover", crossover),
            ("mutation", mutation),
        ];
        let fault = if let Some((name, share)) = shares.iter().find(|(_, share)| !(0.0..=1.0).contains(share))
        {
            format!("{name} must be from 0 to 1, not {share}")
        } else if maturity_age == 0 {
            "maturity_age must be at least 1".into()
        } else if !(2..=1_000_000).contains(&population) {
            format!("population must be from 2 to 1000000, not {population}")
        } else {
            return Ok(());
        };
        Err(Error::Option(fault))
    }
}

/// The best candidate that has been scored on all samples.
#[derive(Debug, Clone)]
pub struct Champion<C> {
    /// The candidate.
    pub candidate: C,
    /// Its exact loss.
    pub loss: f64,
}

/// A candidate and what is known of it.
#[derive(Clone)]
struct Aged<C> {
    candidate: C,
    /// The mean loss on the samples seen.
    estimate: f64,
    samples_seen: usize,
    layer: usize,
}

impl<C> Aged<C> {
    fn unscored(candidate: C) -> Self {
        Self { candidate, estimate: 0.0, samples_seen: 0, layer: 0 }
    }
}

/// What both forms share: the problem, the effort count and the best so far.
struct Shared<'a, P: Problem> {
    problem: &'a P,
    settings: LayeredSettings,
    layers: usize,
    rng: Rng,
    scratch: P::Scratch,
    all_samples: Option<P::Batch>,
    evaluations: u64,
    champion: Option<Champion<P::Candidate>>,
}

impl<P: Problem> Shared<'_, P> {
    fn random_candidate(&mut self) -> Aged<P::Candidate> {
        Aged::unscored(self.problem.random(&mut self.rng))
    }

    /// A child of one or two of `count` parents, chosen evenly.
    fn child<'p>(&mut self, count: usize, parent: impl Fn(usize) -> &'p P::Candidate) -> Aged<P::Candidate>
    where
        P::Candidate: 'p,
    {
        let rng = &mut self.rng;
        let (first, second) = (rng.random_range(0..count), rng.random_range(0..count));
        let mut child = parent(first).clone();
        let crossed = first != second && rng.random_bool(self.settings.crossover);
        if crossed {
            self.problem.cross(&mut child, &mut parent(second).clone(), rng);
        }
        if !crossed || rng.random_bool(self.settings.mutation) {
            self.problem.mutate(&mut child, rng);
        }
        Aged::unscored(child)
    }

    /// Scores a candidate on one more layer of `size` samples.
    fn age(&mut self, member: &mut Aged<P::Candidate>, batch: &P::Batch, size: usize) {
        let score = self.problem.score(&mut member.candidate, batch, &mut self.scratch);
        self.evaluations += score.evaluations;
        let total = member.estimate * member.samples_seen as f64 + score.loss * size as f64;
        member.samples_seen += size;
        member.estimate = total / member.samples_seen as f64;
        member.layer += 1;
    }

    /// Replaces an estimate by the loss on all samples.
    fn verify(&mut self, member: &mut Aged<P::Candidate>) {
        let problem = self.problem;
        let batch = self.all_samples.get_or_insert_with(|| all_samples(problem));
        let score = problem.score(&mut member.candidate, batch, &mut self.scratch);
        self.evaluations += score.evaluations;
        (member.estimate, member.layer) = (score.loss, self.layers);
        if !self.is_beaten(member) {
            self.set_champion(member.clone());
        }
    }

    fn is_beaten(&self, member: &Aged<P::Candidate>) -> bool {
        self.champion.as_ref().is_some_and(|champion| is_worse(member.estimate, champion.loss))
    }

    fn set_champion(&mut self, Aged { candidate, estimate, .. }: Aged<P::Candidate>) {
        self.champion = Some(Champion { candidate, loss: estimate });
    }

    fn is_solved(&self) -> bool {
        self.champion.as_ref().is_some_and(|champion| self.problem.is_solved(champion.loss))
    }
}

/// Equal losses summed in different orders differ by rounding, and must still tie.
fn is_worse(loss: f64, level: f64) -> bool {
    loss > level * (1.0 + 1e-12)
}

enum Population<P: Problem> {
    Minimal(Minimal<P>),
    Practical(Practical<P>),
}

/// A layered evolution strategy, which advances one generation at a time.
pub struct LayeredSearch<'a, P: Problem> {
    shared: Shared<'a, P>,
    population: Population<P>,
    generations: u64,
}

impl<'a, P: Problem> LayeredSearch<'a, P> {
    /// Checks the settings. Nothing is evaluated yet.
    pub fn new(problem: &'a P, settings: LayeredSettings, seed: u64) -> Result<Self> {
        settings.check()?;
        if problem.sample_count() == 0 {
            return Err(Error::Data("the problem has no samples".into()));
        }
        let population = match settings.form {
            Form::Minimal => Population::Minimal(Minimal::new()),
            Form::Practical => Population::Practical(Practical::new()),
        };
        let shared = Shared {
            problem,
            layers: problem.sample_count().div_ceil(settings.maturity_age),
            settings,
            rng: Rng::seed_from_u64(seed),
            scratch: P::Scratch::default(),
            all_samples: None,
            evaluations: 0,
            champion: None,
        };
        Ok(Self { shared, population, generations: 0 })
    }

    /// Runs one generation.
    pub fn advance(&mut self) {
        match &mut self.population {
            Population::Minimal(population) => population.advance(&mut self.shared),
            Population::Practical(population) => population.advance(&mut self.shared),
        }
        self.generations += 1;
    }

    /// Advances until the problem is solved or this many sample evaluations are spent in all.
    pub fn run(&mut self, max_evaluations: u64) {
        while !self.is_solved() && self.evaluations() < max_evaluations {
            self.advance();
        }
    }

    /// Whether a candidate solves the problem on all samples.
    pub fn is_solved(&self) -> bool {
        self.shared.is_solved()
    }

    /// Sample evaluations so far: one for each candidate on each sample, checks of claimed solutions too.
    pub fn evaluations(&self) -> u64 {
        self.shared.evaluations
    }

    /// Generations so far.
    pub fn generations(&self) -> u64 {
        self.generations
    }

    /// The best candidate whose exact loss is known.
    pub fn champion(&self) -> Option<&Champion<P::Candidate>> {
        self.shared.champion.as_ref()
    }

    /// Scores the most trusted candidate on all samples, so that a search cut short has a champion too.
    pub fn conclude(&mut self) {
        let most_trusted = match &self.population {
            Population::Minimal(population) => {
                population.most_trusted().filter(|_| self.champion().is_none())
            }
            Population::Practical(population) => population.most_trusted().filter(|_| !self.is_solved()),
        };
        if let Some(member) = most_trusted {
            self.shared.verify(&mut member.clone());
        }
    }
}

#[cfg(test)]
mod tests;
