//! A search between two epochs, apart from its table: what a checkpoint holds and a warm start continues.
//!
//! The revision of the engine that took it goes on bit for bit from its state. Any other takes up its record.

use std::io::Read;

use serde::{Deserialize, Serialize};
use serde_json::json;
use xxhash_rust::xxh3::Xxh3;

use super::log::Log;
use super::method::{Method, News, Remains};
use super::{Fit, islands, preset, rounds};
use crate::Result;
use crate::checkpoint::{self, Record, Settings, Written, damaged, positional_names, refusal};
use crate::formula::{Formula, Unknown};
use crate::regression::{Options, Table};

/// The state of a search, and what it was a search of.
#[derive(Debug, Clone)]
pub struct Snapshot {
    record: Record,
    state: Option<(Log, State)>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
enum State {
    Tuned(islands::State, Option<Box<rounds::State>>),
    Preset(preset::State),
}

impl Snapshot {
    /// The seed of the search.
    pub fn seed(&self) -> u64 {
        self.record.seed
    }

    /// The loss of a search for which none was set. To go on under it, pass it as [`Options::earlier_loss`].
    pub fn default_loss(&self) -> Option<&str> {
        let settings = &self.record.settings;
        (!settings.set.contains_key("loss")).then_some(&settings.loss)
    }

    /// The content of a checkpoint file.
    pub fn to_bytes(&self) -> Vec<u8> {
        checkpoint::write(&self.record, &postcard::to_stdvec(&self.state).expect("a state is plain data"))
    }

    /// Puts the header of a format before a body. It is public so that a fuzzer can get past the checksum.
    #[doc(hidden)]
    pub fn seal(version: u32, body: &[u8]) -> Vec<u8> {
        checkpoint::seal(version, body)
    }

    /// Reads what [`Self::to_bytes`] wrote, in this release or an earlier one.
    pub fn read(source: impl Read) -> Result<Self> {
        let (record, state) = checkpoint::read(source)?;
        Ok(Self { record, state: state.and_then(|bytes| postcard::from_bytes(&bytes).ok()?) })
    }
}

impl Fit {
    /// The search as it stands. One taken after a whole epoch goes on exactly as the search itself would.
    pub fn snapshot(&self) -> Snapshot {
        let (state, remains) = match &self.method {
            Method::Tuned(tuned) => {
                let rounds = tuned.rounds.as_ref().map(|rounds| rounds.state.clone().into());
                (State::Tuned(tuned.islands.state.clone(), rounds), tuned.remains())
            }
            Method::Preset(preset) => (State::Preset(preset.state.clone()), preset.remains()),
        };
        let Remains { front, population, working_front, round, evaluations, candidates } = remains;
        let [front, population, working_front] =
            [front, population, working_front].map(|all| all.into_iter().map(Written::Tree).collect());
        let record = Record {
            table: self.fingerprint,
            seed: self.options.seed,
            settings: self.settings(),
            seconds: self.clock.seconds(),
            evaluations,
            candidates,
            history: self.log.steps(),
            predictor_rows: self.log.predictor_rows.clone(),
            front,
            population,
            working_front,
            round,
        };
        Snapshot { record, state: Some((self.log.clone(), state)) }
    }

    fn settings(&self) -> Settings {
        Settings::new(&json!(self.options), &json!(Options::default()), self.options.loss_name())
    }

    /// Refuses a snapshot of some other search.
    pub fn check(&self, snapshot: &Snapshot) -> Result<()> {
        if snapshot.record.table != self.fingerprint {
            return Err(refusal("it was made from other data"));
        }
        snapshot.record.settings.check(&self.settings(), |name, value| {
            json!(Options::deserialize(json!({ name: value })).ok()?).get(name).cloned()
        })
    }

    /// Has a search that has not begun go on from a snapshot of one with the same table and options.
    /// What that spent counts against the budget.
    pub fn resume(&mut self, snapshot: &Snapshot) -> Result<()> {
        self.check(snapshot)?;
        self.clock.charge(snapshot.record.seconds);
        let state = snapshot.state.as_ref().filter(|(log, _)| log.is_sound(self.width, self.rows));
        let is_restored = state.is_some_and(|(_, state)| match (&mut self.method, state) {
            (Method::Tuned(tuned), State::Tuned(islands, rounds)) => {
                tuned.restore(islands, rounds.as_deref())
            }
            (Method::Preset(preset), State::Preset(state)) => preset.restore(state),
            _ => false,
        });
        match state.filter(|_| is_restored) {
            Some((log, _)) => self.log = log.clone(),
            None => self.take_up(&snapshot.record)?,
        }
        Ok(())
    }

    /// As [`Self::resume`], with the whole budget still to spend.
    pub fn extend(&mut self, snapshot: &Snapshot) -> Result<()> {
        self.resume(snapshot)?;
        let budget = self.options.evaluation_budget().saturating_add(self.method.work().evaluations);
        self.options.max_evaluations = Some(budget);
        self.clock.prolong(snapshot.record.seconds);
        Ok(())
    }

    fn take_up(&mut self, record: &Record) -> Result<()> {
        let (definitions, mut names) = (self.options.definitions()?, positional_names(self.width));
        let read = |written: &Written, names: &mut Vec<String>| -> Option<Formula> {
            definitions
                .expand(&definitions.parse(&written.text(), names, Unknown::Refused).ok()?)?
                .try_into()
                .ok()
        };
        let log = Log::of(record, |written| read(written, &mut names));
        let log = log.filter(|log| log.is_sound(self.width, self.rows)).ok_or_else(damaged)?;
        let front = record.front.iter().map(|text| read(text, &mut names)).collect::<Option<_>>();
        // A working table may be wider than the user's.
        let mut names = positional_names(2 * self.width + 200);
        let [population, working_front] = [&record.population, &record.working_front]
            .map(|texts| texts.iter().filter_map(|text| read(text, &mut names)).collect());
        let (front, &Record { round, evaluations, candidates, .. }) = (front.ok_or_else(damaged)?, record);
        self.method.take_up(&Remains { front, population, working_front, round, evaluations, candidates });
        self.log = log;
        let found_at = record.history.last().map_or(0, |step| step.evaluations.min(record.evaluations));
        self.note(News { has_changed: true, predictor_rows: Vec::new() });
        self.log.exact_until = self.method.pick().lingering.map(|more| found_at + more);
        Ok(())
    }
}

/// A hash of everything in a table. Stored checkpoints hold it, so it must never change.
pub(super) fn fingerprint(table: &Table) -> u64 {
    let mut hasher = Xxh3::new();
    hasher.update(format!("{:?} {}", table.names(), table.rows()).as_bytes());
    let columns = table.columns().iter().map(Vec::as_slice).chain([table.target()]).chain(table.weights());
    columns.for_each(|column| hasher.update(bytemuck::cast_slice(column)));
    table.held_out.iter().for_each(|rows| hasher.update(&fingerprint(rows).to_le_bytes()));
    hasher.digest()
}
