//! A child's contest with its parent, on more and more samples.

use serde::{Deserialize, Serialize};

use super::{Fitness, Problem, Score, Stage};

/// A gain smaller than this share of the loss still counts as a failure to improve.
const NOTABLE_GAIN: f64 = 1e-3;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Solution<C> {
    pub candidate: C,
    /// Its loss on the first layer, while that layer holds the same samples.
    pub loss: Option<f64>,
    /// Whether that loss came from its parents.
    pub is_inherited: bool,
    /// Children in a row that have not improved on it.
    pub failures: u32,
}

impl<C> Solution<C> {
    pub fn new(candidate: C) -> Self {
        Self { candidate, loss: None, is_inherited: false, failures: 0 }
    }
}

/// The stage's layers as one island sees them, and what it has spent on them.
pub struct Layers<'a, P: Problem> {
    pub stage: &'a Stage<'a, P>,
    /// The island's own first layer, under dynamic fitness.
    pub first: Option<P::Batch>,
    pub evaluations: u64,
}

impl<P: Problem> Layers<'_, P> {
    fn charge(&mut self, layer: usize, score: impl FnOnce(&P, &P::Batch) -> Score) -> f64 {
        let own = self.first.as_ref().filter(|_| layer == 0);
        let score = score(self.stage.problem, own.unwrap_or_else(|| self.stage.batch(layer)));
        self.evaluations += score.evaluations;
        score.loss
    }
}

pub struct Win {
    pub first_loss: f64,
    pub is_notable: bool,
}

/// The races between one parent and its children, with the parent's loss on each layer.
pub struct Contest<P: Problem> {
    losses: Vec<Option<f64>>,
    /// Those of its latest child, which keeps them if it wins.
    child_losses: Vec<Option<f64>>,
    scratches: Vec<P::Scratch>,
    /// The lowest layer with enough samples for this parent.
    lowest: usize,
}

impl<P: Problem> Contest<P> {
    pub fn new(layers: usize) -> Self {
        let scratches = (0..layers).map(|_| P::Scratch::default()).collect();
        Self { losses: vec![None; layers], child_losses: vec![None; layers], scratches, lowest: 0 }
    }

    /// Keeps the losses of a child that has just replaced its parent, so that it need not be scored again.
    pub fn keep_childs_losses(&mut self) {
        std::mem::swap(&mut self.losses, &mut self.child_losses);
    }

    /// Starts afresh with this parent.
    pub fn set_parent(&mut self, problem: &P, parent: &mut Solution<P::Candidate>, layers: &mut Layers<P>) {
        let (sizes, needed) = (layers.stage.sizes(), problem.fewest_samples(&parent.candidate));
        self.lowest = sizes.partition_point(|&size| size < needed).min(sizes.len() - 1);
        self.losses.fill(None);
        if P::SCORES_FROM_PARENT {
            // Scoring caches results in the parent that its children need, so it comes before they are copied.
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
    pub fn race(
        &mut self,
        parent: &mut Solution<P::Candidate>,
        child: &mut P::Candidate,
        layers: &mut Layers<P>,
    ) -> Option<Win> {
        let (settings, sizes) = (layers.stage.settings, layers.stage.sizes());
        let mut first_loss = None;
        self.child_losses.fill(None);
        for (layer, &size) in sizes.iter().enumerate().skip(self.lowest) {
            let parent_loss = self.parent_loss(parent, layer, layers);
            let scratch = &mut self.scratches[layer];
            let loss = layers
                .charge(layer, |problem, batch| problem.score_child(child, parent_loss, batch, scratch));
            self.child_losses[layer] = Some(loss);
            let win = Win {
                first_loss: *first_loss.get_or_insert(loss),
                is_notable: loss < parent_loss * (1.0 - NOTABLE_GAIN),
            };
            let Some(rule) = settings.layers.as_ref().filter(|_| layer + 1 < sizes.len()) else {
                return (loss <= parent_loss).then_some(win);
            };
            if loss > parent_loss * (1.0 + rule.doubt / size as f64) || loss == f64::INFINITY {
                return None;
            }
            let is_decisive = loss < parent_loss * (-rule.certainty / size as f64).exp()
                || loss == parent_loss && rule.tie_samples.is_some_and(|enough| size >= enough);
            if settings.fitness != Fitness::Exact && is_decisive {
                return Some(win);
            }
        }
        None
    }

    /// Replaces an inherited loss by the true one.
    pub fn rescore(&mut self, parent: &mut Solution<P::Candidate>, layers: &mut Layers<P>) {
        (self.losses[self.lowest], parent.is_inherited) = (None, false);
        self.parent_loss(parent, self.lowest, layers);
    }

    /// Gives a child the mean of its parents' losses instead of scoring it.
    pub fn inherit(
        &mut self,
        parent: &mut Solution<P::Candidate>,
        mate_loss: Option<f64>,
        layers: &mut Layers<P>,
    ) -> Option<Win> {
        let parent_loss = self.parent_loss(parent, self.lowest, layers);
        let loss = (parent_loss + mate_loss.unwrap_or(parent_loss)) / 2.0;
        (loss <= parent_loss).then_some(Win { first_loss: loss, is_notable: false })
    }
}
