//! A template with nothing to search for but the values of its constants: descents from many starts.

use super::{Guide, GuideState, STARTS};
use crate::evolution::Threads;
use crate::formula::Node;
use crate::regression::constants::{Effort, Landscape, Unknowns};
use crate::regression::front::Front;
use crate::regression::knowledge::starts;

/// A curve fit ends after this many starts without gain for each pair of constants that enter nonlinearly.
const PATIENCE: usize = 40;
const MOST_PATIENCE: usize = 1_200;

impl Guide {
    /// One round of a curve fit. Returns the starts that it made and the point evaluations that they took.
    pub fn try_starts(
        &self,
        state: &mut GuideState,
        threads: &Threads,
        halted: &(dyn Fn() -> bool + Sync),
    ) -> (u64, u64) {
        let (best, rows, mut descent) = (state.anchor.nodes(), &self.start_rows, self.descent());
        descent.width = descent.huber_threshold(best, rows);
        let mut fitted = best.to_vec();
        let bar = descent.descend(&mut fitted, &[], rows, Effort::SEARCH).loss;
        let mut jobs: Vec<usize> = (0..STARTS.min(self.patience(state))).collect();
        let mut tried = threads.map(&mut jobs, |&mut job| {
            let mut own = self.descent();
            own.width = descent.width;
            let rng = &mut self.rng(state.round, job + 1);
            let found = (!halted()).then(|| starts::restart(&fitted, job % 2 == 1, &mut own, rows, rng));
            (found.unwrap_or((Vec::new(), f64::INFINITY)), own.evaluations)
        });
        descent.evaluations += tried.iter().map(|(_, evaluations)| evaluations).sum::<u64>();
        // The first of the starts that reach the same minimum wins, so that rounding does not choose among them.
        let lowest = tried.iter().map(|((_, loss), _)| *loss).fold(bar, f64::min);
        tried.retain(|((_, loss), _)| *loss <= lowest * (1.0 + 1e-6) && *loss < bar * (1.0 - 1e-5));
        (state.round, state.idle_starts) = (state.round + 1, state.idle_starts + jobs.len());
        let mut standing =
            |nodes: &[Node]| self.knowledge.standing(nodes, &self.knowledge.data, &mut descent);
        let judge = |nodes: &Vec<Node>| self.knowledge.judge(nodes.clone(), &mut self.descent());
        if let Some(entry) = tried.first().and_then(|((nodes, _), _)| judge(nodes))
            && standing(entry.formula.nodes()) < standing(best) * (1.0 - 1e-5)
        {
            let is_news = !state.front.entries()[0].is_exact;
            state.idle_starts = if is_news { 0 } else { state.idle_starts };
            (state.anchor, state.front) = (entry.formula.clone(), Front::default());
            state.front.offer(entry);
            self.show(state, &mut descent);
        }
        (jobs.len() as u64, descent.evaluations)
    }

    fn patience(&self, state: &GuideState) -> usize {
        let nodes = state.anchor.nodes();
        let linear = Unknowns::of(nodes).linear(nodes);
        (PATIENCE * linear.iter().filter(|&&is_linear| !is_linear).count().pow(2)).clamp(1, MOST_PATIENCE)
    }

    /// Whether a curve fit has stopped gaining.
    pub fn has_converged(&self, state: &GuideState) -> bool {
        self.is_curve_fit() && state.idle_starts >= self.patience(state)
    }
}
