//! How an app or a service is started, and the commands that run before it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use uat_process::{Completion, Spawn};

use super::Log;

#[derive(Debug, Clone)]
pub struct Launch {
    /// `app`, or the service's name.
    pub name: String,
    pub root: PathBuf,
    pub env: Vec<(String, String)>,
    pub start: String,
    pub stop: Option<String>,
    pub stop_grace: Duration,
}

impl Launch {
    /// One of its shell lines, with the output going to the log.
    pub(super) fn spawn(&self, line: &str, log: &Log) -> std::io::Result<Spawn> {
        log.note(&format!("$ {line}"));
        let spawn = Spawn::shell(line).dir(&self.root).envs(self.env.iter().cloned());
        Ok(spawn.grace(self.stop_grace).stdout(log.stdio()?).stderr(log.stdio()?))
    }
}

/// Runs a `build` or `prepare` line to its end. The error names the line and what became of it.
pub fn run_line(
    line: &str,
    root: &Path,
    env: &[(String, String)],
    log: &Log,
) -> Result<(), String> {
    log.note(&format!("$ {line}"));
    let spawn = Spawn::shell(line).dir(root).envs(env.iter().cloned());
    match spawn.output(None, None, &mut |bytes| log.append(bytes)) {
        Ok(Completion::Ended(ending)) if ending.success() => Ok(()),
        Ok(Completion::Ended(ending)) => Err(format!("`{line}` ended with {ending}")),
        Ok(Completion::TimedOut | Completion::Interrupted) => {
            Err(format!("`{line}` was interrupted"))
        }
        Err(error) => Err(format!("`{line}` did not start: {error}")),
    }
}
