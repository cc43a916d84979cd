//! Recommends a maturity age from a short trial run.
//!
//! The paper's estimate uses random candidates and treats the layers as independent, which makes its bound
//! far too high. This one follows real children of an improving parent through the layers.

use rand::seq::SliceRandom;
use serde::Serialize;

use super::is_worse;
use super::theory::Chances;
use crate::evolution::{Problem, Rng, all_samples};
use crate::{Error, Result};

/// Each child's climb is replayed on new orders of the samples until about this many are shuffled.
/// Replays evaluate nothing.
const REPLAYED_SAMPLES: usize = 16_384;

/// What one maturity age would cost.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct AgeAdvice {
    /// Samples in one layer.
    pub maturity_age: usize,
    /// The chances of leaving each layer upwards, among those that reached it.
    pub chances: Chances,
    /// Sample evaluations for each improvement that reaches the top, by the paper's equation 7.
    pub cost: f64,
    /// The cost without layers divided by this cost.
    pub speedup: f64,
}

/// The outcome of a trial run.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Advice {
    /// The cheapest age. The number of samples means that layers do not pay.
    pub maturity_age: usize,
    /// Every age considered.
    pub ages: Vec<AgeAdvice>,
    /// How many of the children beat their parent. The advice is rough if they are few.
    pub improvements: usize,
}

/// For one age, how many bad and how many good children were scored on each layer.
struct Tally {
    age: usize,
    reached: [Vec<u64>; 2],
}

/// Climbs from a random candidate for `children` steps, scoring each on all samples, and prices each age.
pub fn advise<P: Problem>(problem: &P, children: usize, rng: &mut Rng) -> Result<Advice> {
    let samples = problem.sample_count();
    let ages = (2..).map(|power| 1 << power).take_while(|&age| age < samples).chain([samples.max(1)]);
    let mut tallies: Vec<Tally> =
        ages.map(|age| Tally { age, reached: [(); 2].map(|_| vec![0; samples.div_ceil(age)]) }).collect();
    let all = all_samples(problem);
    let (mut losses, mut scratch) = (vec![0.0; samples], P::Scratch::default());
    let mut measure = |candidate: &P::Candidate, losses: &mut [f64]| {
        problem.sample_losses(candidate, &all, &mut scratch, losses);
        losses.iter().sum::<f64>() / samples as f64
    };

    let mut parent = problem.random(rng);
    let mut level = measure(&parent, &mut losses);
    let mut improvements = 0;
    for _ in 0..children {
        let mut child = parent.clone();
        problem.mutate(&mut child, rng);
        let loss = measure(&child, &mut losses);
        let is_good = is_worse(level, loss);
        improvements += usize::from(is_good);
        for _ in 0..(REPLAYED_SAMPLES / samples.max(1)).clamp(1, 8) {
            losses.shuffle(rng);
            tallies.iter_mut().for_each(|tally| tally.replay(&losses, level, is_good));
        }
        if problem.is_solved(loss) {
            parent = problem.random(rng);
            level = measure(&parent, &mut losses);
        } else if !is_worse(loss, level) {
            (parent, level) = (child, loss);
        }
    }
    if improvements == 0 {
        return Err(Error::Data(format!("none of {children} children beat its parent; try more children")));
    }

    let s = improvements as f64 / children as f64;
    let ages: Vec<AgeAdvice> = tallies.iter().map(|tally| tally.price(s, samples)).collect();
    let cheapest = ages.iter().min_by(|a, b| a.cost.total_cmp(&b.cost));
    Ok(Advice { maturity_age: cheapest.map_or(samples, |age| age.maturity_age), ages, improvements })
}

impl Tally {
    fn replay(&mut self, losses: &[f64], level: f64, is_good: bool) {
        let (mut total, mut seen) = (0.0, 0);
        for (layer, reached) in losses.chunks(self.age).zip(&mut self.reached[usize::from(is_good)]) {
            *reached += 1;
            total += layer.iter().sum::<f64>();
            seen += layer.len();
            if is_worse(total / seen as f64, level) {
                return;
            }
        }
    }

    fn price(&self, s: f64, samples: usize) -> AgeAdvice {
        let [p, c] = self
            .reached
            .each_ref()
            .map(|reached| reached.windows(2).map(|pair| pair[1] as f64 / pair[0].max(1) as f64).collect());
        let chances = Chances { p, c };
        let cost = chances.level_bound(self.age as f64, s);
        AgeAdvice { maturity_age: self.age, chances, cost, speedup: samples as f64 / s / cost }
    }
}
