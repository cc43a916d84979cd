//! The time that a fit has taken, and may take.

use std::time::{Duration, Instant};

/// A stopwatch with a limit.
pub struct Clock {
    began: Instant,
    /// What was spent before `began`: the caller's set-up, and the runs that this one resumes.
    earlier_seconds: f64,
    limit: Option<f64>,
}

impl Clock {
    pub fn start(limit: Option<f64>) -> Self {
        Self { began: Instant::now(), earlier_seconds: 0.0, limit }
    }

    pub fn charge(&mut self, seconds: f64) {
        self.earlier_seconds += seconds;
    }

    pub fn prolong(&mut self, seconds: f64) {
        self.limit = self.limit.map(|limit| limit + seconds);
    }

    pub fn seconds(&self) -> f64 {
        self.earlier_seconds + self.began.elapsed().as_secs_f64()
    }

    pub fn share_spent(&self) -> f64 {
        self.limit.map_or(0.0, |limit| self.seconds() / limit)
    }

    pub fn deadline(&self) -> Option<Instant> {
        let left = (self.limit? - self.earlier_seconds).max(0.0);
        self.began.checked_add(Duration::try_from_secs_f64(left).ok()?)
    }

    /// The deadline less so many seconds, but less no more than a quarter of the limit.
    pub fn deadline_leaving(&self, seconds: f64) -> Option<Instant> {
        Some(self.deadline()? - Duration::from_secs_f64(seconds.min(self.limit? / 4.0)))
    }
}

/// A third of the way from now to a deadline.
pub fn part_way(deadline: Option<Instant>) -> Option<Instant> {
    let now = Instant::now();
    deadline.map(|end| now + end.saturating_duration_since(now) / 3)
}

pub fn has_passed(deadline: Option<Instant>) -> bool {
    deadline.is_some_and(|deadline| Instant::now() >= deadline)
}
