//! Long work that Python can still interrupt.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use pyo3::prelude::*;

const POLL: Duration = Duration::from_millis(20);

/// Runs `work` without the GIL on a thread of its own, because only the caller's can run signal handlers.
/// The function that `work` is given turns true once `should_stop()` is true or a handler has raised.
pub fn interruptibly<R: Send>(
    should_stop: &Bound<'_, PyAny>,
    work: impl FnOnce(&(dyn Fn() -> bool + Sync)) -> R + Send,
) -> PyResult<R> {
    let (stopped, ask) = (&AtomicBool::new(false), should_stop.as_unbound());
    should_stop.py().detach(|| {
        std::thread::scope(|scope| {
            let (running, ended) = mpsc::channel::<()>();
            let worker = std::thread::Builder::new().spawn_scoped(scope, move || {
                let _running = running;
                work(&|| stopped.load(Ordering::Relaxed))
            })?;
            let mut answer = Ok(false);
            while matches!(answer, Ok(false)) && ended.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                answer = Python::attach(|py| py.check_signals().and_then(|()| ask.call0(py)?.is_truthy(py)));
            }
            stopped.store(true, Ordering::Relaxed);
            let result = worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            answer.map(|_| result)
        })
    })
}
