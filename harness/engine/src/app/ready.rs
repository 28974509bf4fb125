//! Waits for an app to be ready.

use std::time::{Duration, Instant};

use uat_process::{Ending, interrupt};

use super::PortInUse;

/// Asks once whether the app is ready; the error says what was seen instead.
pub type Probe<'a> = &'a mut dyn FnMut() -> Result<(), String>;

/// The pause between probes grows with the wait, so that a quick app is not held up and a slow one
/// is not pestered.
const SHORTEST_PAUSE: Duration = Duration::from_millis(1);
const LONGEST_PAUSE: Duration = Duration::from_millis(15);

/// It displays as the rest of a sentence that opens with the app's name.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum NotReady {
    #[error("ended with {0} before it was ready")]
    Exited(Ending),
    #[error("was not ready within {}: {complaint}", uat_text::compact_duration(*.after))]
    TimedOut { after: Duration, complaint: String },
    /// A process outside the app's tree listens at its address. Another port may do.
    #[error("lost its port: {0}")]
    PortTaken(PortInUse),
    /// Waiting would not help.
    #[error("is not ready: {0}")]
    Failed(String),
    #[error("was interrupted before it was ready")]
    Interrupted,
}

/// Waits for an app that `uat` did not start.
pub fn wait_ready(timeout: Duration, probe: Probe<'_>) -> Result<(), NotReady> {
    poll(timeout, &mut || Ok(probe()))
}

/// Repeats `attempt` until it succeeds. Its inner error is a complaint, and its outer one is final.
pub(super) fn poll(
    timeout: Duration,
    attempt: &mut dyn FnMut() -> Result<Result<(), String>, NotReady>,
) -> Result<(), NotReady> {
    let began = Instant::now();
    loop {
        let Err(complaint) = attempt()? else { return Ok(()) };
        let waited = began.elapsed();
        if interrupt::sleep((waited / 16).clamp(SHORTEST_PAUSE, LONGEST_PAUSE)) {
            return Err(NotReady::Interrupted);
        } else if waited >= timeout {
            return Err(NotReady::TimedOut { after: timeout, complaint });
        }
    }
}
