//! Keeps the logs on disk, and the journal masked, while a run goes on: SIGKILL may prevent its end.

use std::sync::Arc;
use std::time::{Duration, Instant};

use uat_lang::check::Masker;
use uat_process::Poller;

use crate::host::Logs;
use crate::store::Recorder;

const INTERVAL: Duration = Duration::from_millis(250);
/// A long log or journal is saved less often: the pause is so many times what the saving took.
const PAUSE_FACTOR: u32 = 20;

/// Saves until the result is dropped. Without a thread for it, all is saved only at the end.
pub(super) fn start(
    logs: &[Logs],
    recorder: &Arc<Recorder>,
    masker: &Arc<Masker>,
) -> Option<Poller> {
    let (recorder, masker) = (recorder.clone(), masker.clone());
    let files: Vec<_> =
        logs.iter().flat_map(Logs::files).map(|(name, log)| (name, log.clone())).collect();
    let (mut pause, mut saved) = (INTERVAL, None);
    // An app logs a token before uat has learned it from the answer, so each round saves only what
    // was there a round ago.
    let mut settled: Vec<_> = files.iter().map(|(_, log)| log.mark()).collect();
    let round = move || {
        let marks = files.iter().map(|(_, log)| log.mark()).collect();
        let due = (std::mem::replace(&mut settled, marks), masker.generation());
        if saved.as_ref() != Some(&due) {
            let began = Instant::now();
            recorder.mask_again();
            for ((name, log), mark) in files.iter().zip(&due.0) {
                // Whatever fails here is tried again, and reported, at the end.
                let _ = log.save_until(*mark, &recorder.folder.join(name), &masker);
            }
            (pause, saved) = (INTERVAL.max(began.elapsed() * PAUSE_FACTOR), Some(due));
        }
        pause
    };
    Poller::start("autosave", INTERVAL, round).ok()
}
