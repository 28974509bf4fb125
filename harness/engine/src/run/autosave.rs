//! Keeps the logs on disk, and the journal masked, while a run goes on: SIGKILL may prevent its end.

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use uat_lang::check::Masker;

use crate::host::Logs;
use crate::store::Recorder;

const INTERVAL: Duration = Duration::from_millis(250);
/// A long log or journal is saved less often: the pause is so many times what the saving took.
const PAUSE_FACTOR: u32 = 20;

/// Dropping it ends the saving.
pub(super) struct Autosave(Option<(Sender<()>, JoinHandle<()>)>);

impl Autosave {
    pub fn start(logs: &[Logs], recorder: &Arc<Recorder>, masker: &Arc<Masker>) -> Self {
        let (logs, recorder, masker) = (logs.to_vec(), recorder.clone(), masker.clone());
        let (stop, stopped) = mpsc::channel();
        let thread = std::thread::Builder::new().name("autosave".into()).spawn(move || {
            let files: Vec<_> = logs.iter().flat_map(Logs::files).collect();
            let marks = || files.iter().map(|(_, log)| log.mark()).collect::<Vec<_>>();
            let (mut pause, mut saved) = (INTERVAL, None);
            // An app logs a token before uat has learned it from the answer, so each round saves
            // only what was there a round ago.
            let mut settled = marks();
            while stopped.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                let due = (std::mem::replace(&mut settled, marks()), masker.generation());
                if saved.as_ref() != Some(&due) {
                    let began = Instant::now();
                    recorder.mask_again();
                    for ((name, log), mark) in files.iter().zip(&due.0) {
                        // Whatever fails here is tried again, and reported, at the end.
                        let _ = log.save_until(*mark, &recorder.folder.join(name), &masker);
                    }
                    (pause, saved) = (INTERVAL.max(began.elapsed() * PAUSE_FACTOR), Some(due));
                }
            }
        });
        Self(thread.ok().map(|thread| (stop, thread)))
    }
}

impl Drop for Autosave {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.0.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}
