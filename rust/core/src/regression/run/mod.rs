//! One search for formulas, from a table to an outcome: its budget, its log, and the method that does the work.

mod beginnings;
mod curve_fit;
mod finish;
mod islands;
mod log;
mod method;
mod preset;
mod remote;
mod rescore;
mod restore;
mod rounds;
mod snapshot;
mod tuned;

use std::time::{Duration, Instant};

use self::finish::Results;
use self::log::Log;
use self::method::{Epoch, Method, News};
pub use self::remote::Sent;
pub use self::snapshot::Snapshot;
use super::clock::{Clock, has_passed};
use super::outcome::{Outcome, Progress};
use super::{Options, Table};
use crate::Result;
use crate::evolution::{StopReason, Threads};

/// How long the results of an interrupted search may take.
const INTERRUPTED_FINISH: Duration = Duration::from_millis(60);

/// A search for formulas.
///
/// ```
/// use eqsift_core::regression::{Fit, Options, Table};
///
/// let radius: Vec<f64> = (1..40).map(f64::from).collect();
/// let period = radius.iter().map(|a| 365.25 * a.powf(1.5)).collect();
/// let names = vec!["a".to_string()];
/// let table = Table::new(vec![radius], period, None, names.clone())?;
/// let outcome = Fit::new(table, Options::default())?.run();
/// assert_eq!(outcome.front[outcome.pick].formula.text(&names), "365.25*a**1.5");
/// # Ok::<(), eqsift_core::Error>(())
/// ```
pub struct Fit {
    options: Options,
    /// A hash of the table, and its size.
    fingerprint: u64,
    width: usize,
    rows: usize,
    clock: Clock,
    threads: Threads,
    method: Method,
    log: Log,
}

impl Fit {
    /// Sets up a search. The clock of `max_time` starts here.
    pub fn new(table: Table, options: Options) -> Result<Self> {
        let clock = Clock::start(options.max_time);
        options.check()?;
        let (fingerprint, options) = (snapshot::fingerprint(&table), options.with_budget_for(table.rows()));
        let (width, rows, method) = (table.columns().len(), table.rows(), Method::new(table, &options)?);
        // One more than the islands, for the predictors.
        let threads = Threads::new(options.thread_count().min(method.islands() + 1))?;
        let mut fit = Self { options, fingerprint, width, rows, clock, threads, method, log: Log::default() };
        fit.note(News { has_changed: true, predictor_rows: Vec::new() });
        Ok(fit)
    }

    /// Searches to the end.
    pub fn run(mut self) -> Outcome {
        while self.advance().is_none() {}
        self.finish()
    }

    /// Runs one epoch, at first of a few milliseconds, unless the search is over. Says why once it is.
    pub fn advance(&mut self) -> Option<StopReason> {
        self.advance_unless(&|| false)
    }

    /// As [`Self::advance`], but the epoch ends early once `interrupted`. The seed then no longer fixes the rest.
    pub fn advance_unless(&mut self, interrupted: &(dyn Fn() -> bool + Sync)) -> Option<StopReason> {
        if let Some(reason) = self.stop_reason() {
            return Some(reason);
        }
        let (deadline, allowance) = (self.search_deadline(), self.allowance());
        let halted = &|| interrupted() || has_passed(deadline);
        let news = self.method.advance(&Epoch { allowance, threads: &self.threads, halted });
        self.note(news);
        self.stop_reason()
    }

    fn note(&mut self, news: News) {
        self.log.count_rows(&news.predictor_rows);
        if news.has_changed {
            self.log.note_pick(self.method.pick(), self.clock.seconds(), self.method.work().evaluations);
        }
    }

    /// Counts time that the caller spent, on preparing the table say, against `max_time`.
    pub fn charge_time(&mut self, seconds: f64) {
        self.clock.charge(seconds);
    }

    /// The point evaluations that are left.
    fn allowance(&self) -> u64 {
        self.options.evaluation_budget().saturating_sub(self.method.work().evaluations)
    }

    fn search_deadline(&self) -> Option<Instant> {
        self.clock.deadline_leaving(self.method.finishing_seconds())
    }

    /// Why the search is over, if it is.
    pub fn stop_reason(&self) -> Option<StopReason> {
        let spent = if self.allowance() == 0 {
            Some(StopReason::MaxEvaluations)
        } else {
            has_passed(self.search_deadline()).then_some(StopReason::MaxTime)
        };
        match self.log.exact_until {
            Some(until) if self.method.work().evaluations >= until || spent.is_some() => {
                Some(StopReason::Exact)
            }
            _ if self.method.has_converged() => Some(StopReason::Converged),
            _ => spent,
        }
    }

    /// How many times the pick has changed.
    pub fn improvements(&self) -> u64 {
        self.log.improvements
    }

    /// Where the search stands.
    pub fn progress(&self) -> Progress {
        let (work, (front, pick)) = (self.method.work(), self.method.members());
        let by_work = work.evaluations as f64 / self.options.evaluation_budget() as f64;
        Progress {
            seconds: self.clock.seconds(),
            evaluations: work.evaluations,
            candidates: work.candidates,
            fraction: self.clock.share_spent().max(by_work).min(1.0),
            front,
            pick,
        }
    }

    /// The result so far, fitted and measured on all rows. A search that is not over counts as interrupted.
    pub fn finish(&self) -> Outcome {
        let stop_reason = self.stop_reason().unwrap_or(StopReason::Interrupted);
        let deadline = match stop_reason {
            StopReason::Interrupted => Some(Instant::now() + INTERRUPTED_FINISH),
            _ => self.clock.deadline(),
        };
        let (work, Results { members, summaries, pick, alternatives, outliers }) =
            (self.method.work(), self.method.finish(&self.threads, deadline));
        Outcome {
            front: members,
            summaries,
            alternatives,
            outliers,
            loss: self.options.loss_name().into(),
            pick,
            evaluations: work.evaluations,
            candidates: work.candidates,
            stop_reason,
            history: self.log.history.clone(),
            predictor_rows: self.log.predictor_rows.clone().into_iter().collect(),
        }
    }
}
