//! A search between two epochs, apart from its table: what a checkpoint holds and a warm start continues.
//!
//! The bytes are [`MAGIC`], the format's version, a checksum of the rest, and the [`Snapshot`] in `postcard`.

use std::io::Read;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::islands::Workbench;
use super::log::Log;
use super::method::Method;
use super::{Fit, islands, preset, rounds};
use crate::regression::{Milestone, Options, Table};
use crate::{Error, Result};

const MAGIC: &[u8] = b"eqsift checkpoint\n";
/// Raise it with any change to what a [`Snapshot`] holds, and keep a reader for each earlier one.
const VERSION: u32 = 2;
/// The largest checkpoint that is read.
const MAX_CHECKPOINT_BYTES: u64 = 1 << 28;
/// The options that may differ when a search goes on, as they only say for how long and on what.
const FREE_OPTIONS: [&str; 3] = ["max_time", "max_evaluations", "threads"];

/// The state of a search, and what it was a search of.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Snapshot {
    table: u64,
    seed: u64,
    /// JSON, so that a refusal can name the option that differs.
    options: String,
    seconds: f64,
    log: Log,
    state: State,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
enum State {
    Tuned(islands::State, Option<Box<rounds::State>>),
    Preset(preset::State),
}

fn refusal(cause: impl Into<String>) -> Error {
    Error::Checkpoint(cause.into())
}

fn damaged() -> Error {
    refusal("it is damaged")
}

impl Snapshot {
    /// The seed of the search.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// The content of a checkpoint file.
    pub fn to_bytes(&self) -> Vec<u8> {
        Self::seal(&postcard::to_stdvec(self).expect("a snapshot is plain data"))
    }

    /// Puts the header before a body. It is public so that a fuzzer can get past the checksum.
    #[doc(hidden)]
    pub fn seal(body: &[u8]) -> Vec<u8> {
        [MAGIC, &VERSION.to_le_bytes(), &xxh3_64(body).to_le_bytes(), body].concat()
    }

    /// Reads what [`Self::to_bytes`] wrote. Of any other file it reads only the first few bytes.
    pub fn read(mut source: impl Read) -> Result<Self> {
        let mut next = |limit: u64| {
            let mut bytes = Vec::new();
            let read = source.by_ref().take(limit).read_to_end(&mut bytes);
            read.map(|_| bytes).map_err(|cause| refusal(cause.to_string()))
        };
        if next(MAGIC.len() as u64)? != MAGIC {
            return Err(refusal("it is not an eqsift checkpoint, or it is damaged"));
        }
        let version = u32::from_le_bytes(next(4)?.try_into().map_err(|_| damaged())?);
        if version != VERSION {
            return Err(refusal(format!(
                "it is in format {version}, and this eqsift reads format {VERSION}"
            )));
        }
        let (checksum, body) = (next(8)?, next(MAX_CHECKPOINT_BYTES + 1)?);
        if body.len() as u64 > MAX_CHECKPOINT_BYTES {
            return Err(refusal(format!("it is larger than {} MiB", MAX_CHECKPOINT_BYTES >> 20)));
        }
        if checksum != xxh3_64(&body).to_le_bytes() {
            return Err(damaged());
        }
        postcard::from_bytes(&body).map_err(|_| refusal("it was written by another version of eqsift"))
    }
}

impl Fit {
    /// The search as it stands. One taken after a whole epoch goes on exactly as the search itself would.
    pub fn snapshot(&self) -> Snapshot {
        Snapshot {
            table: self.fingerprint,
            seed: self.options.seed,
            options: Value::Object(binding_options(&self.options)).to_string(),
            seconds: self.clock.seconds(),
            log: self.log.clone(),
            state: match &self.method {
                Method::Tuned(tuned) => State::Tuned(
                    tuned.islands.state.clone(),
                    tuned.rounds.as_ref().map(|rounds| rounds.state.clone().into()),
                ),
                Method::Preset(preset) => State::Preset(preset.state.clone()),
            },
        }
    }

    /// Goes on from a snapshot of a search with the same table and options. What it spent counts against the budget.
    pub fn resume(&mut self, snapshot: &Snapshot) -> Result<()> {
        self.check(snapshot)?;
        match (&mut self.method, &snapshot.state) {
            (Method::Tuned(tuned), State::Tuned(islands, state)) => {
                tuned.islands.restore(islands);
                if let Some((rounds, state)) = tuned.rounds.as_mut().zip(state.as_deref()) {
                    rounds.state = state.clone();
                    tuned.islands.bench =
                        Workbench::new(rounds.working_task(state).0, &tuned.islands.settings);
                }
            }
            (Method::Preset(preset), State::Preset(state)) => preset.state = state.clone(),
            _ => return Err(damaged()),
        }
        self.log = snapshot.log.clone();
        self.clock.charge(snapshot.seconds);
        Ok(())
    }

    /// As [`Self::resume`], with the whole budget still to spend.
    pub fn extend(&mut self, snapshot: &Snapshot) -> Result<()> {
        self.resume(snapshot)?;
        let budget = self.options.evaluation_budget().saturating_add(self.method.work().evaluations);
        self.options.max_evaluations = Some(budget);
        self.clock.prolong(snapshot.seconds);
        Ok(())
    }

    /// Refuses a snapshot of some other search.
    pub fn check(&self, snapshot: &Snapshot) -> Result<()> {
        if snapshot.table != self.fingerprint {
            return Err(refusal("it was made from other data"));
        }
        let theirs: Map<_, _> = serde_json::from_str(&snapshot.options).map_err(|_| damaged())?;
        let unset = binding_options(&Options::default());
        for (name, ours) in binding_options(&self.options) {
            let theirs = theirs.get(&name).or(unset.get(&name)).unwrap_or(&Value::Null);
            if *theirs != ours {
                let [theirs, ours] = [theirs, &ours].map(|value| match value {
                    Value::Null => "unset".into(),
                    value => value.to_string(),
                });
                return Err(refusal(format!(
                    "it was made with other settings: {name} was {theirs}, and is now {ours}"
                )));
            }
        }
        let is_sound =
            |state: &islands::State, width| state.front.is_whole(width) && !state.search.islands.is_empty();
        let fits = match (&self.method, &snapshot.state) {
            (Method::Tuned(tuned), State::Tuned(islands, state)) => match (&tuned.rounds, state) {
                (None, None) => is_sound(islands, tuned.task.prior.template.width),
                // A working table's width changes from round to round.
                (Some(rounds), Some(state)) => is_sound(islands, usize::MAX) && rounds.accepts(state),
                _ => false,
            },
            (Method::Preset(_), State::Preset(state)) => state.champion.formula.width() <= self.width,
            _ => false,
        };
        let is_over_table = |step: &Milestone| step.pick.formula.width() <= self.width;
        if fits && snapshot.log.history.iter().all(is_over_table) && (0.0..1e12).contains(&snapshot.seconds) {
            Ok(())
        } else {
            Err(damaged())
        }
    }
}

fn binding_options(options: &Options) -> Map<String, Value> {
    let Ok(Value::Object(mut fields)) = serde_json::to_value(options) else {
        unreachable!("options are a struct")
    };
    fields.retain(|name, _| !FREE_OPTIONS.contains(&name.as_str()));
    fields
}

/// A hash of everything in a table.
pub(super) fn fingerprint(table: &Table) -> u64 {
    let mut hasher = Xxh3::new();
    hasher.update(format!("{:?} {}", table.names(), table.rows()).as_bytes());
    let columns = table.columns().iter().map(Vec::as_slice).chain([table.target()]).chain(table.weights());
    columns.for_each(|column| hasher.update(bytemuck::cast_slice(column)));
    table.held_out.iter().for_each(|rows| hasher.update(&fingerprint(rows).to_le_bytes()));
    hasher.digest()
}
