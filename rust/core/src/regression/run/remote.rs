//! An epoch whose islands run elsewhere. Jobs and replies are bytes, and carrying them is up to the caller.
//!
//! The coordinator calls [`Fit::send`], then [`Fit::coevolve`] while each worker calls [`Fit::work`] on a `Fit`
//! of its own with the same table and options, then [`Fit::receive`].

use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Fit;
use super::islands::{Islands, Workbench};
use super::method::{Epoch, Method};
use super::rounds;
use super::tuned::Tuned;
use crate::evolution::{Island, View};
use crate::regression::clock::{Clock, has_passed};
use crate::regression::search::Model;
use crate::regression::select::{Entry, Front};
use crate::{Error, Result};

/// The longest epoch of a search against the clock, in seconds. A round trip then costs a few percent.
const LONGEST_EPOCH: f64 = 1.0;
const SHORTEST_EPOCH: f64 = 0.02;
/// An island's turn within such an epoch is at most this many usual epochs long.
const LONGEST_ROUND: u64 = 8;
/// The last jobs end this long before the time is up, so that their replies still count.
const ROUND_TRIP: f64 = 0.1;

#[derive(Serialize, Deserialize)]
struct Job {
    islands: Vec<Island<Model>>,
    front: Front,
    rounds: Option<rounds::State>,
    view: View,
    /// When to stop even if the quota is not spent.
    seconds: Option<f64>,
    /// Whether to go round the islands again until the time is up, so that all workers reply together.
    repeats: bool,
}

#[derive(Serialize, Deserialize)]
struct Reply {
    islands: Vec<Island<Model>>,
    found: Vec<Entry>,
}

/// An epoch that has been sent out.
#[derive(Debug, Clone)]
pub struct Sent {
    /// One for each worker that has islands to run.
    pub jobs: Vec<Vec<u8>>,
    view: View,
    until: Option<Instant>,
}

fn encode(message: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(message).expect("a message is plain data")
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let unreadable = |_| Error::Option("the workers of the cluster have another version of eqsift".into());
    postcard::from_bytes(bytes).map_err(unreadable)
}

fn preset_refusal() -> Error {
    Error::Option("the preset runs on two threads of one machine, so it cannot use a cluster".into())
}

impl Method {
    /// The search whose islands travel.
    fn travelling(&self) -> Result<&Tuned> {
        match self {
            Self::Tuned(tuned) => Ok(tuned),
            Self::Preset(_) => Err(preset_refusal()),
        }
    }

    fn travelling_mut(&mut self) -> Result<&mut Tuned> {
        match self {
            Self::Tuned(tuned) => Ok(tuned),
            Self::Preset(_) => Err(preset_refusal()),
        }
    }
}

impl Fit {
    /// Begins an epoch of a search that is not over, and shares its islands among at most `workers` jobs.
    pub fn send(&mut self, workers: usize) -> Result<Sent> {
        let (now, allowance) = (Instant::now(), self.allowance());
        let islands = &mut self.method.travelling_mut()?.islands;
        // A search against the clock does not repeat anyway, so it grows with the cluster.
        if self.options.evaluation_budget() == u64::MAX && self.options.islands.is_none() {
            islands.state.search.grow(workers);
            islands.settings.islands = islands.state.search.islands.len();
        }
        let mut view = islands.next_view(allowance);
        let Tuned { islands: Islands { settings, state, .. }, rounds, .. } = self.method.travelling()?;
        let left = |end: Instant| end.saturating_duration_since(now).as_secs_f64();
        let mut seconds = self.search_deadline().map(|end| (left(end) - ROUND_TRIP).max(left(end) / 2.0));
        // Only a search with a work budget has to repeat what one machine would do.
        let repeats = self.options.evaluation_budget() == u64::MAX && seconds.is_some();
        if repeats {
            seconds = seconds
                .map(|left| left.min((self.clock.seconds() / 4.0).clamp(SHORTEST_EPOCH, LONGEST_EPOCH)));
            view.quota = view.quota.min(LONGEST_ROUND * settings.epoch_evaluations);
        }
        let (islands, front) = (&state.search.islands, &state.front);
        let count = workers.clamp(1, islands.len());
        let job = |index: usize| {
            let islands =
                islands[index * islands.len() / count..(index + 1) * islands.len() / count].to_vec();
            encode(&Job {
                islands,
                front: front.clone(),
                rounds: rounds.as_ref().map(|rounds| rounds.state.clone()),
                view: view.clone(),
                seconds,
                repeats,
            })
        };
        let jobs = (0..count).map(job).collect();
        Ok(Sent { jobs, view, until: seconds.map(|seconds| now + Duration::from_secs_f64(seconds)) })
    }

    /// Runs the predictors' part of the epoch.
    pub fn coevolve(&mut self, sent: &Sent, interrupted: &(dyn Fn() -> bool + Sync)) -> Result<()> {
        let Islands { bench, settings, state } = &mut self.method.travelling_mut()?.islands;
        let halted = || interrupted() || has_passed(sent.until);
        bench.staged(&state.front, settings, &sent.view, |stage| {
            state.search.advance(stage, &self.threads, &halted, |_| ())
        });
        Ok(())
    }

    /// Runs a job on the calling thread, and gives the reply. The same job may be run again.
    pub fn work(&self, job: &[u8]) -> Result<Vec<u8>> {
        let Job { mut islands, mut front, rounds: state, mut view, seconds, repeats } = decode(job)?;
        let Tuned { islands: Islands { bench, settings, .. }, rounds, .. } = self.method.travelling()?;
        let working = rounds
            .as_ref()
            .zip(state)
            .map(|(rounds, state)| Workbench::new(rounds.working_task(&state).0, settings));
        let (bench, until) = (working.as_ref().unwrap_or(bench), Clock::start(seconds).deadline());
        let (halted, mut found) = (|| has_passed(until), Vec::new());
        if repeats {
            // The time may not reach round, so those that have had least go first.
            islands.sort_by_key(|island| island.evaluations);
        }
        loop {
            let known = found.len();
            bench.staged(&front, settings, &view, |stage| {
                found.extend(
                    islands.iter_mut().flat_map(|island| bench.harvest(island, stage, &front, &halted)),
                );
            });
            if !repeats || halted() {
                return Ok(encode(&Reply { islands, found }));
            }
            for entry in &found[known..] {
                front.offer(entry);
            }
            view.seed = view.seed.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(1).rotate_left(17);
        }
    }

    /// Whether the time is up, so that replies that are still out should be given up.
    pub fn is_overdue(&self) -> bool {
        has_passed(self.clock.deadline())
    }

    /// Ends the epoch with the replies, in the order of their jobs.
    pub fn receive(&mut self, replies: &[impl AsRef<[u8]>]) -> Result<()> {
        let replies: Vec<Reply> =
            replies.iter().map(|reply| decode(reply.as_ref())).collect::<Result<_>>()?;
        let (islands, found): (Vec<_>, Vec<_>) = replies.into_iter().map(|r| (r.islands, r.found)).unzip();
        let (deadline, allowance) = (self.search_deadline(), self.allowance());
        let epoch = Epoch { allowance, threads: &self.threads, halted: &|| has_passed(deadline) };
        let tuned = self.method.travelling_mut()?;
        tuned.islands.state.search.islands = islands.concat();
        let news = tuned.islands.absorb(found.concat());
        let news = tuned.conclude(news, &epoch);
        self.note(news);
        Ok(())
    }
}
