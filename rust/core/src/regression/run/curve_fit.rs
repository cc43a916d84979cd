//! A template with nothing to search for but the values of its constants: descents from many starts.

use super::beginnings::{STARTS, start_objective, stream};
use super::islands::Islands;
use super::method::{Epoch, News, Work};
use super::rounds::Rounds;
use crate::formula::Node;
use crate::regression::optimize::{Effort, Objective, Unknowns, starts};
use crate::regression::search::{Weighting, Weights};
use crate::regression::select::{Front, Polisher};

/// A curve fit ends after this many starts without gain for each pair of constants that enter nonlinearly.
const PATIENCE: usize = 40;
const MOST_PATIENCE: usize = 1_200;
/// A gain of fewer nats than this for each row is the same minimum again.
const LEAST_GAIN: f64 = 5e-6;

impl Rounds {
    /// One round of a curve fit, under each weighting that its noise suggests.
    pub fn try_starts(&mut self, islands: &mut Islands, epoch: &Epoch) -> News {
        let (task, count) = (self.task.clone(), STARTS.min(self.patience()));
        let (weights, mut polisher) = (Weights::of(&task, &self.state.anchor), Polisher::new(&task));
        let others =
            [Weighting::Inferred, Weighting::Despiked].into_iter().filter(|&other| weights.differs(other));
        self.state.idle_starts += count;
        for weighting in [Weighting::Given].into_iter().chain(others) {
            let (loss, rows) = start_objective(&task, &weights, weighting);
            let (trees, evaluations) = self.minima(Objective { loss, rows: &rows }, count, epoch);
            islands.charge(Work { evaluations, candidates: count as u64 });
            // The form is given, so only the errors count.
            for entry in trees.into_iter().filter_map(|nodes| polisher.entry(nodes)).collect::<Vec<_>>() {
                let mut front = Front::default();
                if entry.noise.nats < self.state.anchor.noise.nats - LEAST_GAIN
                    && polisher.admit(vec![entry], &mut front)
                {
                    self.state.idle_starts *= usize::from(self.state.anchor.is_exact);
                    (self.state.anchor, self.state.front) = (front.pick().clone(), front);
                }
            }
            self.state.round += 1;
        }
        islands.charge(Work { evaluations: polisher.optimizer.evaluations, candidates: 0 });
        News { has_changed: true, predictor_rows: Vec::new() }
    }

    /// The minimum nearest to the anchor, and the lowest from so many new starts if that is lower.
    /// Also the point evaluations that they took.
    fn minima(&self, objective: Objective, count: usize, epoch: &Epoch) -> (Vec<Vec<Node>>, u64) {
        let (mut nearest, mut optimizer) =
            (self.state.anchor.formula.nodes().to_vec(), self.task.optimizer());
        let (loss, rows) = (objective.loss, objective.rows.sample());
        let width = optimizer.huber_threshold(&nearest, loss, rows);
        optimizer.width = width;
        let bar = optimizer.descend(&mut nearest, objective, Effort::FROM_AFAR).loss;
        let tried = epoch.threads.map(&mut (0..count).collect::<Vec<_>>(), |&mut job| {
            let (mut own, rng) = (self.task.optimizer(), &mut stream(self.seed, self.state.round, job + 1));
            own.width = width;
            let restart = || starts::restart(&nearest, job % 2 == 1, &mut own, Objective { loss, rows }, rng);
            ((!(epoch.halted)()).then(restart).unwrap_or((Vec::new(), f64::INFINITY)), own.evaluations)
        });
        let evaluations =
            optimizer.evaluations + tried.iter().map(|(_, evaluations)| evaluations).sum::<u64>();
        // The first of the starts that reach the same minimum wins, so that rounding does not choose among them.
        let lowest = tried.iter().map(|((_, loss), _)| *loss).fold(bar, f64::min);
        let best = tried
            .into_iter()
            .find(|((_, loss), _)| *loss <= lowest * (1.0 + 1e-6) && *loss < bar * (1.0 - 1e-5));
        ([nearest].into_iter().chain(best.map(|((nodes, _), _)| nodes)).collect(), evaluations)
    }

    fn patience(&self) -> usize {
        let nodes = self.state.anchor.formula.nodes();
        let linear = Unknowns::of(nodes).linear(nodes);
        (PATIENCE * linear.iter().filter(|&&is_linear| !is_linear).count().pow(2)).clamp(1, MOST_PATIENCE)
    }

    /// Whether a curve fit has stopped gaining.
    pub fn has_converged(&self) -> bool {
        self.is_curve_fit() && self.state.idle_starts >= self.patience()
    }
}
