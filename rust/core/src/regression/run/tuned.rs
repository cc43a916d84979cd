//! The default method: islands on the user's own task or, where what is known calls for it, on working tables.

use std::sync::Arc;
use std::time::Instant;

use super::islands::Islands;
use super::method::{Epoch, News, Pick, Searcher, Work};
use super::rounds::Rounds;
use super::{beginnings, finish};
use crate::Result;
use crate::evolution::Threads;
use crate::regression::clock::{has_passed, part_way};
use crate::regression::options::scaled_work;
use crate::regression::select::{Front, Polisher};
use crate::regression::task::Task;
use crate::regression::{Member, Options, summary};

/// An exact formula of complexity 4 + n gets n³ times this many more point evaluations to find a simpler form.
const LINGERING: u64 = 2_000;

pub struct Tuned {
    pub task: Arc<Task>,
    pub islands: Islands,
    /// Without rounds, the islands' front is the user's.
    pub rounds: Option<Rounds>,
    /// The seconds that one node of the pick was last seen to take on one row.
    pace: f64,
}

impl Tuned {
    pub fn new(task: Task, options: &Options) -> Result<Self> {
        let (task, projections) = (Arc::new(task), Vec::new());
        let projections = if task.needs_working_tables() { task.projections()? } else { projections };
        let (rows, front) =
            (task.data.table.rows(), beginnings::first_front(&task, &projections, options.seed)?);
        let (islands, rounds) = if task.needs_working_tables() {
            let rounds = Rounds::new(task.clone(), projections, front, options.seed);
            let working = rounds.working_task(&rounds.state).0;
            let front = rounds.working_front(&working, &Front::default(), true).0;
            (Islands::new(rows, working, front, options), Some(rounds))
        } else {
            (Islands::new(rows, task.clone(), front, options), None)
        };
        let mut tuned = Self { task, islands, rounds, pace: 0.0 };
        tuned.time_pick();
        Ok(tuned)
    }

    /// The user's front.
    pub fn front(&self) -> &Front {
        self.rounds.as_ref().map_or(&self.islands.state.front, |rounds| &rounds.state.front)
    }

    /// Whether there is nothing to search for but the values of constants, so that the islands stay idle.
    pub fn is_curve_fit(&self) -> bool {
        self.rounds.as_ref().is_some_and(Rounds::is_curve_fit)
    }

    /// Ends an epoch with the islands' news.
    pub fn conclude(&mut self, mut news: News, epoch: &Epoch) -> News {
        news.has_changed |= !self.is_curve_fit() && self.islands.grow(epoch);
        let mut news = match &mut self.rounds {
            Some(rounds) if rounds.is_curve_fit() => rounds.try_starts(&mut self.islands, epoch),
            Some(rounds) => rounds.follow(&mut self.islands, news, epoch),
            None => news,
        };
        news.predictor_rows.iter_mut().for_each(|row| *row = self.task.users_row(*row));
        if news.has_changed {
            self.time_pick();
        }
        news
    }

    fn time_pick(&mut self) {
        self.pace = finish::pace(&self.task, self.front().pick());
    }
}

impl Searcher for Tuned {
    fn islands(&self) -> usize {
        self.islands.settings.islands
    }

    fn advance(&mut self, epoch: &Epoch) -> News {
        let news = if self.is_curve_fit() { News::default() } else { self.islands.advance(epoch) };
        self.conclude(news, epoch)
    }

    fn work(&self) -> Work {
        self.islands.work()
    }

    fn pick(&self) -> Pick {
        let (pick, data) = (self.front().pick(), &self.task.data);
        let doubt = if data.precision.is_rounded() { 4 } else { 1 };
        let cube = u64::from(pick.complexity.saturating_sub(4)).pow(3);
        let lingering = pick.is_exact.then(|| doubt * cube * scaled_work(LINGERING, data.table.rows()));
        Pick { member: summary::members_so_far(&self.task, &[pick], pick).remove(0), lingering }
    }

    fn members(&self) -> (Vec<Member>, usize) {
        let (entries, pick) = self.front().with_pick();
        let members = summary::members_so_far(&self.task, &entries, entries[pick]);
        finish::visible(
            members,
            pick,
            |member| (member.complexity, member.loss),
            self.task.held_out.is_none(),
        )
    }

    fn has_converged(&self) -> bool {
        self.rounds.as_ref().is_some_and(Rounds::has_converged)
    }

    fn finishing_seconds(&self) -> f64 {
        let (working, front) = (&self.islands.bench.task, &self.islands.state.front);
        let nodes = front.pick().formula.nodes().len() * working.data.quick().count();
        let pruning = Polisher::new(working).pruning_passes(front) * nodes as f64;
        self.pace * (pruning + finish::node_rows(&self.task, self.front()))
    }

    fn finish(&self, threads: &Threads, deadline: Option<Instant>) -> finish::Results {
        let (mut front, until) = (self.islands.state.front.clone(), part_way(deadline));
        if !self.is_curve_fit() {
            Polisher::new(&self.islands.bench.task).prune(&mut front, &|| has_passed(until));
        }
        if let Some(rounds) = &self.rounds {
            let (mut state, until) = (rounds.state.clone(), part_way(deadline));
            if !rounds.is_curve_fit() {
                rounds.review(&mut state, &front, threads, &|| has_passed(until));
            }
            front = state.front;
        }
        finish::results(&self.task, &front, threads, deadline)
    }
}
