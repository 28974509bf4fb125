//! The exchange between `uat try` and a running `uat up`: one JSON message each way.
//!
//! `uat up` makes the check, so its captures, sessions and secrets never leave its memory.

use std::io::{self, BufReader, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use uat_lang::source::{Diagnostic, Diagnostics};
use uat_process::Rendezvous;

use super::{ReadyApp, Trial, TrialRequest, pointer};
use crate::project::Project;

/// How long a caller may take to send its request, or to take its reply.
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Serialize, Deserialize)]
struct Call {
    request: TrialRequest,
    config: Option<PathBuf>,
    profile: Option<String>,
    vars: Vec<(String, String)>,
    plugins: Vec<PathBuf>,
}

type Reply = Result<Trial, Vec<Diagnostic>>;

/// Has the project's `uat up` make the check, if one is running.
pub fn ask_running(
    project: &Project,
    request: &TrialRequest,
) -> io::Result<Option<Result<Trial, Diagnostics>>> {
    let Some(stream) = Rendezvous::call(&pointer(project))? else { return Ok(None) };
    let call = Call {
        request: request.clone(),
        config: project.config_path().map(Path::to_owned),
        profile: project.overrides.profile.clone(),
        vars: project.overrides.vars.clone(),
        plugins: plugins(project),
    };
    let reply: Reply = send(&stream, &call).and_then(|()| receive(&stream)).map_err(|error| {
        let is_gone = error.kind() != io::ErrorKind::InvalidData;
        if is_gone { io::Error::other("it ended before it answered") } else { error }
    })?;
    Ok(Some(reply.map_err(|errors| {
        let mut found = Diagnostics::default();
        for error in errors {
            found.push(error);
        }
        found
    })))
}

/// A caller that has gone away needs no answer, and its check is not begun or repeated.
pub(super) fn answer(caller: &UnixStream, ready: &mut ReadyApp<'_>) {
    let _ = caller.set_read_timeout(Some(PATIENCE));
    let _ = caller.set_write_timeout(Some(PATIENCE));
    let project = ready.prepared.project.clone();
    let anew = "stop it and start it again as you need it, or pass --url to go without it";
    let made = match receive::<Call>(caller).map(|call| (call.difference(&project), call)) {
        Ok(_) if has_gone(caller) => return,
        Ok((None, call)) => {
            let watched = caller.try_clone().ok();
            ready.player.checker.is_abandoned =
                Some(Box::new(move || watched.as_ref().is_some_and(has_gone)));
            ready.app.presence().set_writing(true);
            let made = ready.try_check(&call.request);
            ready.app.presence().set_writing(false);
            ready.player.checker.is_abandoned = None;
            made
        }
        Ok((Some(flag), _)) => {
            let message = format!("the running `uat up` was not started with this {flag}");
            Err(Diagnostic::error(message).help(anew).into())
        }
        Err(error) => {
            Err(Diagnostic::error(format!("`uat up` cannot read the check: {error}")).into())
        }
    };
    let mut reply: Reply = made.map_err(|mut found| {
        found.mask(&ready.prepared.masker);
        found.into_sorted()
    });
    if let Ok(trial) = &mut reply
        && project.has_changed_on_disk()
    {
        let warning = "uat.toml has changed since `uat up` read it, and the change does not apply";
        trial.warnings.push(Diagnostic::warning(warning));
    }
    let _ = send(caller, &reply);
}

/// The caller has shut its own half, so only a write can tell. A space may stand before any JSON.
fn has_gone(mut caller: &UnixStream) -> bool {
    caller.write_all(b" ").is_err()
}

impl Call {
    /// The flag by which the caller asks for another project than the one that is up.
    fn difference(&self, up: &Project) -> Option<&'static str> {
        let differences = [
            (self.config.as_deref() != up.config_path(), "--config"),
            (self.profile.is_some() && self.profile != up.overrides.profile, "--profile"),
            (self.vars.iter().any(|it| !up.overrides.vars.contains(it)), "--var"),
            (self.plugins.iter().any(|it| !plugins(up).contains(it)), "--plugin"),
        ];
        differences.into_iter().find_map(|(differs, flag)| differs.then_some(flag))
    }
}

fn plugins(project: &Project) -> Vec<PathBuf> {
    let paths = project.overrides.plugins.iter();
    paths.map(|path| path.canonicalize().unwrap_or_else(|_| path.clone())).collect()
}

fn send(mut stream: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    stream.write_all(&serde_json::to_vec(message)?)?;
    stream.shutdown(Shutdown::Write)
}

fn receive<T: DeserializeOwned>(stream: &UnixStream) -> io::Result<T> {
    Ok(serde_json::from_reader(BufReader::new(stream))?)
}
