//! A plugin's instance that every job of an app can call, and that outlasts them.

use std::path::Path;
use std::sync::{Arc, OnceLock, mpsc};
use std::thread::{self, JoinHandle};

use serde_json::Value;
use uat_lang::check::Masker;
use uat_plugin_api::ErrorKind;

use super::{Answer, Call, CallError, Connection, Home, Plugin};

/// What answers the checks of a kind for all the jobs of one app.
pub trait Resident: Send + Sync {
    fn observe(&self, call: &Call) -> Result<Answer, CallError>;

    /// The state that a setup leaves to the cases after it.
    fn session(&self) -> Result<Option<Value>, CallError> {
        Ok(None)
    }

    fn begin_case(&self, _case: &str, _checks: Vec<Call>) -> Result<(), CallError> {
        Ok(())
    }

    /// What it holds against the case that is ending.
    fn end_case(&self, _case: &str) -> Result<Vec<String>, CallError> {
        Ok(Vec::new())
    }
}

type Errand = Box<dyn FnOnce(&mut Connection) + Send>;

/// A connection may not leave its thread, so this one has a thread of its own. The plugin is in a
/// process of its own too, since it may start programs. Dropping this closes it.
pub struct SharedConnection {
    errands: Option<mpsc::Sender<Errand>>,
    thread: Option<JoinHandle<()>>,
    masker: Arc<Masker>,
    fault: OnceLock<CallError>,
}

impl SharedConnection {
    pub fn start(
        plugin: &Arc<Plugin>,
        home: Home,
        root: &Path,
        masker: &Arc<Masker>,
    ) -> Result<Self, CallError> {
        let (plugin, root) = (plugin.clone(), root.to_owned());
        let ((errands, inbox), (tell, started)) = (mpsc::channel::<Errand>(), mpsc::channel());
        // Observations are read by recursion.
        let thread = thread::Builder::new().stack_size(16 << 20).spawn(move || {
            match plugin.connect_apart(&home, &root) {
                Ok(mut connection) => {
                    let _ = tell.send(Ok(()));
                    for errand in inbox {
                        errand(&mut connection);
                    }
                }
                Err(error) => drop(tell.send(Err(error))),
            }
        });
        let thread = thread.map_err(|error| lost(&error))?;
        started.recv().map_err(|error| lost(&error))??;
        let (errands, thread) = (Some(errands), Some(thread));
        Ok(Self { errands, thread, masker: masker.clone(), fault: OnceLock::new() })
    }

    /// Waits for its turn with the connection. After a fault, every call gives that fault.
    pub fn with<T: Send + 'static>(
        &self,
        act: impl FnOnce(&mut Connection) -> Result<T, CallError> + Send + 'static,
    ) -> Result<T, CallError> {
        if let Some(fault) = self.fault() {
            return Err(fault.clone());
        }
        let (tell, done) = mpsc::channel();
        let errand: Errand = Box::new(move |connection| {
            let _ = tell.send((act(connection), std::mem::take(&mut connection.flagged)));
        });
        let _ = self.errands.as_ref().map(|it| it.send(errand));
        let (result, flagged) = done.recv().unwrap_or_else(|error| (Err(lost(&error)), Vec::new()));
        let in_error = result.as_ref().err().into_iter().flat_map(|it| &it.evidence.secrets);
        flagged.iter().chain(in_error).for_each(|secret| self.masker.add_flagged(secret));
        match result {
            Err(error) if error.fatal => Err(self.fault.get_or_init(|| error).clone()),
            result => result,
        }
    }

    /// Why the plugin is gone, if a call has found it so.
    pub fn fault(&self) -> Option<&CallError> {
        self.fault.get()
    }
}

impl Drop for SharedConnection {
    fn drop(&mut self) {
        self.errands = None;
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

fn lost(cause: &dyn std::fmt::Display) -> CallError {
    let message = format!("the thread that talks to a plugin failed: {cause}");
    CallError { fatal: true, ..CallError::new(ErrorKind::Other, message) }
}
