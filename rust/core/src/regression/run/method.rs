//! The two ways to search, and what a fit asks of each.

use std::ops::{Deref, DerefMut};
use std::time::Instant;

use super::finish::Results;
use super::preset::Preset;
use super::tuned::Tuned;
use crate::evolution::Threads;
use crate::formula::Formula;
use crate::regression::task::Task;
use crate::regression::{Member, Options, Table};
use crate::{Error, Result};

/// What one epoch may use.
pub struct Epoch<'a> {
    /// The point evaluations that are left of the whole budget.
    pub allowance: u64,
    pub threads: &'a Threads,
    pub halted: &'a (dyn Fn() -> bool + Sync),
}

/// What came of an epoch.
#[derive(Default)]
pub struct News {
    /// Whether the pick may be another.
    pub has_changed: bool,
    /// The user's rows that the best predictor held.
    pub predictor_rows: Vec<u32>,
}

/// What has been spent.
pub struct Work {
    pub evaluations: u64,
    pub candidates: u64,
}

/// What any revision of the engine can take over from a search, as a checkpoint's record holds it.
#[derive(Default)]
pub struct Remains {
    pub front: Vec<Formula>,
    pub population: Vec<Formula>,
    pub working_front: Vec<Formula>,
    pub round: u64,
    pub evaluations: u64,
    pub candidates: u64,
}

pub struct Pick {
    pub member: Member,
    /// If it is exact, the point evaluations to spend on looking for a simpler form.
    pub lingering: Option<u64>,
}

pub trait Searcher {
    fn islands(&self) -> usize;

    fn advance(&mut self, epoch: &Epoch) -> News;

    fn work(&self) -> Work;

    fn pick(&self) -> Pick;

    /// The front as measured on the searched rows, and the position of the pick.
    fn members(&self) -> (Vec<Member>, usize);

    /// Whether more work would gain nothing, although no formula is exact.
    fn has_converged(&self) -> bool {
        false
    }

    /// About how long [`Self::finish`] takes.
    fn finishing_seconds(&self) -> f64;

    /// The front, fitted and measured on all rows.
    fn finish(&self, threads: &Threads, deadline: Option<Instant>) -> Results;
}

pub enum Method {
    Tuned(Box<Tuned>),
    Preset(Box<Preset>),
}

impl Method {
    pub fn new(table: Table, options: &Options) -> Result<Self> {
        let read = |text: &String| {
            let refuse = |cause| Error::Option(format!("the earlier formula \"{text:.80}\": {cause}"));
            Formula::parse(text, table.names()).map_err(refuse)
        };
        let earlier = options.earlier_front.iter().map(read).collect::<Result<Vec<_>>>()?;
        let mut method = if options.preset.is_some() {
            Self::Preset(Preset::new(table, options)?.into())
        } else if !options.preset_settings.is_empty() {
            return Err(Error::Option("preset_settings needs a preset".into()));
        } else {
            Self::Tuned(Tuned::new(Task::new(table, options)?, options)?.into())
        };
        if !earlier.is_empty() {
            method.take_up(&Remains { front: earlier, ..Remains::default() });
        }
        Ok(method)
    }

    /// Has a search that has not begun start from an earlier one.
    pub fn take_up(&mut self, remains: &Remains) {
        match self {
            Self::Tuned(tuned) => tuned.take_up(remains),
            Self::Preset(preset) => preset.take_up(remains),
        }
    }
}

impl Deref for Method {
    type Target = dyn Searcher;

    fn deref(&self) -> &Self::Target {
        match self {
            Self::Tuned(tuned) => &**tuned,
            Self::Preset(preset) => &**preset,
        }
    }
}

impl DerefMut for Method {
    fn deref_mut(&mut self) -> &mut Self::Target {
        match self {
            Self::Tuned(tuned) => &mut **tuned,
            Self::Preset(preset) => &mut **preset,
        }
    }
}
