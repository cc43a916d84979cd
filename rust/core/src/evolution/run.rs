//! A [`Search`] with a convergence test, for problems whose answer is one candidate.

use serde::{Deserialize, Serialize};

use super::{MAX_COUNT, Problem, Search, Settings, Stage, Threads};

/// The most of all effort that may go on scoring leaders on all samples.
const TEST_SHARE: f64 = 0.02;
/// The same, for a leader that solves the samples it has seen.
const CLAIM_SHARE: f64 = 0.2;

/// The whole state of such a search.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Run<C> {
    /// The populations.
    pub search: Search<C>,
    /// The best candidate that has been scored on all samples, with that loss, which is finite.
    pub champion: Option<(C, f64)>,
    test_evaluations: u64,
}

impl<C: Clone + Send + Sync> Run<C> {
    /// A run that has not started.
    pub fn new(sample_count: usize, settings: &Settings, seed: u64) -> Self {
        Self { search: Search::new(sample_count, settings, seed), champion: None, test_evaluations: 0 }
    }

    /// Whether a stored run can go on with these settings.
    pub fn is_sound(&self, sample_count: usize, settings: &Settings, is_sound: impl Fn(&C) -> bool) -> bool {
        self.test_evaluations < MAX_COUNT
            && self.champion.iter().all(|(champion, loss)| is_sound(champion) && *loss >= 0.0)
            && self.search.islands.len() == settings.islands
            && self.search.is_sound(sample_count, settings, is_sound)
    }

    /// Point evaluations so far, of solutions, predictors, trainers and convergence tests.
    pub fn evaluations(&self) -> u64 {
        self.search.evaluations() + self.test_evaluations
    }

    /// Generations that every island has completed.
    pub fn generations(&self) -> u64 {
        self.search.islands.iter().map(|island| island.generations).min().unwrap_or(0)
    }

    /// The candidate with the lowest predicted loss, with that loss.
    pub fn leader(&self) -> Option<(&C, f64)> {
        self.search
            .islands
            .iter()
            .filter_map(|island| island.ranked_first())
            .min_by(|a, b| a.1.total_cmp(&b.1))
    }

    /// Whether the champion solves the problem.
    pub fn is_solved(&self, problem: &impl Problem) -> bool {
        self.champion.as_ref().is_some_and(|(_, loss)| problem.is_solved(*loss))
    }

    /// Runs one epoch of at most about `allowance` point evaluations, and tests the leader if that is affordable.
    pub fn advance<P: Problem<Candidate = C>>(
        &mut self,
        (problem, all): (&P, &P::Batch),
        settings: &Settings,
        allowance: u64,
        threads: &Threads,
        halted: &(dyn Fn() -> bool + Sync),
    ) {
        let view = self.search.next_view(problem.sample_count(), settings, allowance);
        let stage = Stage::new(problem, all, settings, &view);
        let retired = self.search.advance(&stage, threads, halted, |island| island.advance(&stage, halted));
        for candidate in retired.into_iter().flatten() {
            self.test(candidate, (problem, all));
        }
        let claims = self.leader().is_some_and(|(_, loss)| problem.is_solved(loss));
        let share = if claims { CLAIM_SHARE } else { TEST_SHARE };
        if self.test_evaluations as f64 <= share * self.evaluations() as f64 {
            self.test_leader((problem, all));
        }
    }

    /// Scores the leader on all samples.
    pub fn test_leader<P: Problem<Candidate = C>>(&mut self, exact: (&P, &P::Batch)) {
        if let Some((leader, _)) = self.leader() {
            self.test(leader.clone(), exact);
        }
    }

    /// Scores a candidate on all samples, and makes it the champion if it is the best yet.
    pub fn test<P: Problem<Candidate = C>>(&mut self, mut candidate: C, (problem, all): (&P, &P::Batch)) {
        let score = problem.score(&mut candidate, all, &mut P::Scratch::default());
        self.test_evaluations += score.evaluations;
        if score.loss < self.champion.as_ref().map_or(f64::INFINITY, |(_, loss)| *loss) {
            self.champion = Some((candidate, score.loss));
        }
    }
}
