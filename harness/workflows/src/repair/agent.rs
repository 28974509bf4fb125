//! Runs the coding agent once.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use uat_process::{Completion, Spawn, interrupt};
use uat_text::{show_duration, style};

use super::feed::{self, Lines};
use super::halt::{About, Halt, Result};
use super::session::LoopSession;
use super::workspace::Repo;
use super::{AttemptFailure, files};

/// How many of its last lines explain why an agent failed.
const LAST_WORDS: usize = 30;
/// Well over the time that a keeper takes to end a tree.
const EARLIER_AGENT_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Turn<'a> {
    pub phase: &'a str,
    pub prompt: &'a str,
    pub env: Vec<(&'static str, String)>,
    pub timeout: Duration,
}

/// The agent's standard input. It is locked for as long as any process has it open.
fn prompt_file(repo: &Repo) -> PathBuf {
    repo.store().join("prompt.md")
}

/// Waits until the agent of a killed loop has gone, since it may still be writing.
pub fn await_earlier_agent(repo: &Repo) {
    let Ok(file) = File::open(prompt_file(repo)) else { return };
    let began = Instant::now();
    while file.try_lock().is_err()
        && began.elapsed() < EARLIER_AGENT_TIMEOUT
        && !interrupt::sleep(Duration::from_millis(50))
    {}
}

impl LoopSession {
    /// Returns why the turn failed, if the agent did not end well.
    pub fn run_agent(&self, turn: Turn<'_>) -> Result<Option<AttemptFailure>> {
        let (masker, root) = (self.test_host.masker(), self.test_host.root());
        let path = prompt_file(&self.repo);
        files::write(&path, &*masker.mask(turn.prompt))?;
        let input = File::open(&path).and_then(|it| it.lock().map(|()| it)).about(&path)?;
        let spawn = Spawn::program(&self.settings.agent)
            .dir(root)
            .envs([("UAT_PHASE", turn.phase), ("UAT_CASE", ""), ("UAT_TEST_FILE", "")])
            .envs([("UAT_PLAN", Path::new(&self.state.plan))])
            .envs([super::test_host::NO_BYTECODE])
            .envs(turn.env)
            .stdin(input.into());

        let (mut lines, mut said) = (Lines::default(), Vec::new());
        let mut show = |line: &str| {
            for line in feed::describe(line, masker) {
                if !self.options.quiet {
                    let _ = writeln!(std::io::stderr(), "    {}", style::plain(&line));
                }
                said.push(line);
                said.drain(..said.len().saturating_sub(LAST_WORDS));
            }
        };
        let ended =
            spawn.output(None, Some(turn.timeout), &mut |bytes| lines.push(bytes, &mut show));
        lines.finish(&mut show);
        let ended = ended.map_err(|error| {
            let message = format!("cannot start the agent `{}`: {error}", self.settings.agent[0]);
            Halt::refusal(message, "check `agent` under [loop] in uat.toml")
        })?;
        Halt::if_interrupted()?;
        let reason = match ended {
            Completion::Ended(ending) if ending.success() => return Ok(None),
            Completion::Ended(ending) => format!("the agent ended with {ending}"),
            _ => format!("the agent was stopped after {}", show_duration(turn.timeout)),
        };
        Ok(Some(AttemptFailure::new(reason, said.join("\n"))))
    }
}
