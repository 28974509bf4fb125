//! How an app or a service is started, and the commands that run before it.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use uat_plugin_api::{Error, Part};
use uat_process::{Completion, Spawn};
use uat_shell::Shell;

use super::Log;

/// A shell line with its values, which stay off the command line that `ps` shows.
#[derive(Debug, Clone)]
pub struct ShellLine {
    /// With the values in place, for logs and messages.
    shown: String,
    pub(super) process: uat_shell::Launch,
}

impl ShellLine {
    pub fn new(parts: &[Part]) -> Result<Self, Error> {
        Ok(Self { shown: uat_shell::line(parts)?, process: Shell::sh().launch(parts)? })
    }

    /// A program and its arguments, with no shell.
    pub fn program(argv: &[String]) -> Self {
        let words: Vec<_> = argv.iter().map(|word| uat_shell::quote(word)).collect();
        let process = uat_shell::Launch { argv: argv.to_vec(), env: Vec::new() };
        Self { shown: words.join(" "), process }
    }

    /// Notes the line in the log, and describes its process.
    fn spawn(&self, root: &Path, env: &[(String, String)], log: &Log) -> Spawn {
        log.note(&format!("$ {self}"));
        let uat_shell::Launch { argv, env: values } = &self.process;
        Spawn::program(argv).dir(root).envs(env.iter().chain(values).cloned())
    }
}

impl fmt::Display for ShellLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.shown)
    }
}

#[derive(Debug, Clone)]
pub struct Launch {
    /// `app`, or the service's name.
    pub name: String,
    pub root: PathBuf,
    pub env: Vec<(String, String)>,
    pub start: ShellLine,
    pub stop: Option<ShellLine>,
    pub stop_grace: Duration,
    /// The ids of the user and the group to run it as.
    pub user: Option<(u32, u32)>,
}

impl Launch {
    /// One of its shell lines, with the output going to the log.
    pub(super) fn spawn(&self, line: &ShellLine, log: &Log) -> std::io::Result<Spawn> {
        let spawn = line.spawn(&self.root, &self.env, log).user(self.user);
        Ok(spawn.grace(self.stop_grace).stdout(log.stdio()?).stderr(log.stdio()?))
    }
}

/// Runs a `build` or `prepare` line to its end. The error names the line and what became of it.
pub fn run_line(
    line: &ShellLine,
    root: &Path,
    env: &[(String, String)],
    log: &Log,
) -> Result<(), String> {
    let spawn = line.spawn(root, env, log);
    match spawn.output(None, None, &mut |bytes| log.append(bytes)) {
        Ok(Completion::Ended(ending)) if ending.success() => Ok(()),
        Ok(Completion::Ended(ending)) => Err(format!("`{line}` ended with {ending}")),
        Ok(Completion::TimedOut | Completion::Interrupted) => {
            Err(format!("`{line}` was interrupted"))
        }
        Err(error) => Err(format!("`{line}` did not start: {error}")),
    }
}
