//! A run whose cases the caller plays, against one instance of the app.

use std::sync::Arc;
use std::time::Instant;

use uat_process::interrupt;
use uat_record::{Event, Output};

use super::Options;
use super::round::{POLL_INTERVAL, STACK_BYTES, TEARDOWN_AFTER_SIGNAL};
use super::session::{Fixtures, RunSession};
use crate::host::{AppSession, Logs};
use crate::plan::{Plan, Prepared};
use crate::store::{Finished, HarnessError, Recorder};

/// Starts the app, has `driver` give each of `options.driven` its result, stops the app, and writes
/// the reports. After a signal, `driver` is left behind if it does not return soon.
pub fn drive(
    prepared: &Arc<Prepared>,
    plan: &Plan,
    options: &Options,
    output: Output,
    driver: impl FnOnce(&AppSession, &Recorder) + Send + 'static,
) -> Result<Finished, HarnessError> {
    let logs = Logs::for_jobs(&prepared.project, 1).map_err(HarnessError::temporary)?;
    let fixtures = Fixtures { setup: false, teardown: false };
    let session = RunSession::begin(prepared, plan, options, 1, &logs, fixtures, output)?;
    let (apps, ready) = session.start(true);
    if ready {
        session.recorder.emit(Event::AppReady { url: apps[0].context().url() });
        watch(&session, apps[0].clone(), driver);
        session.recorder.seal();
    }
    session.stop(&apps);
    Ok(session.finish())
}

/// Calls `driver` in a thread, so that a signal need not wait for a check that hangs.
fn watch(
    session: &RunSession,
    app: Arc<AppSession>,
    driver: impl FnOnce(&AppSession, &Recorder) + Send + 'static,
) {
    let recorder = session.recorder.clone();
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
    let thread = match thread.spawn(move || driver(&app, &recorder)) {
        Ok(thread) => thread,
        Err(error) => return session.recorder.trouble(format!("cannot start a job: {error}")),
    };
    while !thread.is_finished() && !interrupt::sleep(POLL_INTERVAL) {}
    if interrupt::signal().is_some() {
        session.write_early();
    }
    let deadline = Instant::now() + TEARDOWN_AFTER_SIGNAL;
    while !thread.is_finished() && !interrupt::hurried() && Instant::now() < deadline {
        std::thread::sleep(POLL_INTERVAL);
    }
    if thread.is_finished() && thread.join().is_err() {
        session.recorder.trouble("a job of the harness crashed; this is a bug in uat".into());
    }
}
