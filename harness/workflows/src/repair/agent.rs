//! Gives the coding agent one turn.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use uat_process::{Completion, Spawn, interrupt};
use uat_text::{show_duration, style};

use super::feed::Feed;
use super::halt::{About, Halt, Result};
use super::lines::Lines;
use super::session::LoopSession;
use super::workspace::{Attempt, Change, Repo};
use super::{AttemptFailure, files};

/// How many of its last lines explain why an agent failed.
const LAST_WORDS: usize = 30;
/// Well over the time that a keeper takes to end a tree.
const EARLIER_AGENT_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Turn<'a> {
    /// The case, or the stage.
    pub subject: &'a str,
    pub phase: &'a str,
    pub prompt: &'a str,
    /// The file that the turn is to write. None for a fix, which may be anywhere.
    pub file: Option<&'a Path>,
    pub env: Vec<(&'static str, String)>,
    pub timeout: Duration,
}

/// How one run of the agent ended.
enum Ended {
    Well,
    /// It ended well, but was not seen to use a tool. This is its failure if it did no work either.
    Quiet(AttemptFailure),
    Failed(AttemptFailure),
    /// It failed by itself, and was not seen to use a tool.
    Idle(AttemptFailure),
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

/// A new or a hidden file may be the agent's own history or log, which it writes as it starts.
fn may_be_a_fix(change: &Change) -> bool {
    let is_hidden = change.path.iter().any(|name| name.as_encoded_bytes().starts_with(b"."));
    !change.is_new_file() && !is_hidden
}

impl LoopSession {
    /// Returns why the turn failed, if the agent did not end well.
    ///
    /// An agent that ends before it does anything, as with a bad key, says nothing about the case.
    /// It is run once more, and then the loop halts.
    pub fn run_agent(&self, attempt: &Attempt, turn: &Turn<'_>) -> Result<Option<AttemptFailure>> {
        let read = || turn.file.and_then(|it| std::fs::read(it).ok());
        let (tree, text, mut is_second) = (attempt.snapshot()?, read(), false);
        let has_worked = || -> Result<bool> {
            if turn.file.is_some() {
                return Ok(read() != text);
            }
            Ok(self.repo.changes(&tree, &attempt.snapshot()?)?.iter().any(may_be_a_fix))
        };
        // Ending well earns the benefit of the doubt: whatever there is to judge is judged.
        let plan = std::fs::read(&self.state.plan).ok();
        let left_something = || -> Result<bool> {
            let changes = self.repo.changes(&tree, &attempt.snapshot()?)?;
            let is_gone = |change: &Change| !self.repo.top.join(&change.path).exists();
            Ok(read().is_some()
                || std::fs::read(&self.state.plan).ok() != plan
                || changes.iter().any(|it| turn.file.is_none() || may_be_a_fix(it) || is_gone(it)))
        };
        loop {
            let AttemptFailure { reason, output } = match self.run_once(turn)? {
                Ended::Quiet(failure) if !left_something()? => failure,
                Ended::Well | Ended::Quiet(_) => return Ok(None),
                Ended::Idle(failure) if !has_worked()? => failure,
                Ended::Idle(failure) | Ended::Failed(failure) => return Ok(Some(failure)),
            };
            if is_second {
                let message = format!(
                    "the agent cannot work: {reason} before it did anything, twice\n{output}"
                );
                let help = format!("check its key and its quota; {}", self.options.resume_hint());
                return Err(Halt::refusal(message.trim_end(), help));
            }
            self.say(turn.subject, &format!("{reason} before it did anything; trying once more"))?;
            is_second = true;
        }
    }

    fn run_once(&self, turn: &Turn<'_>) -> Result<Ended> {
        let (masker, root) = (self.test_host.masker(), self.test_host.root());
        let path = prompt_file(&self.repo);
        files::write(&path, &*masker.mask(turn.prompt))?;
        let input = File::open(&path).and_then(|it| it.lock().map(|()| it)).about(&path)?;
        let spawn = Spawn::program(&self.settings.agent)
            .dir(root)
            .envs([("UAT_PHASE", turn.phase), ("UAT_CASE", ""), ("UAT_TEST_FILE", "")])
            .envs([("UAT_PLAN", Path::new(&self.state.plan))])
            .envs([super::test_host::NO_BYTECODE])
            .envs(turn.env.iter().cloned())
            .stdin(input.into());

        let (mut lines, mut feed, mut said) = (Lines::default(), Feed::new(masker), Vec::new());
        let mut show = |shown: Vec<String>| {
            for line in shown {
                if !self.options.quiet {
                    let _ = writeln!(std::io::stderr(), "    {}", style::plain(&line));
                }
                said.push(line);
                said.drain(..said.len().saturating_sub(LAST_WORDS));
            }
        };
        let (began, mut take) = (Instant::now(), |line: &str| show(feed.push(line)));
        let ended =
            spawn.output(None, Some(turn.timeout), &mut |bytes| lines.push(bytes, &mut take));
        lines.finish(&mut take);
        show(feed.flush());
        let ended = ended.map_err(|error| {
            let message = format!("cannot start the agent `{}`: {error}", self.settings.agent[0]);
            Halt::refusal(message, "check `agent` under [loop] in uat.toml")
        })?;
        Halt::if_interrupted()?;
        let (time, cost) =
            (show_duration(began.elapsed()), feed.cost.map(|it| format!(" and {it}")));
        self.say(
            turn.subject,
            &format!("the agent's turn took {time}{}", cost.unwrap_or_default()),
        )?;

        let failure = |reason| AttemptFailure::new(reason, said.join("\n"));
        let reason = match ended {
            Completion::Ended(ending) if !ending.success() => {
                format!("the agent ended with {ending}")
            }
            Completion::Ended(_) if feed.ended_in_error => "the agent reported an error".to_owned(),
            Completion::Ended(_) if feed.used_a_tool => return Ok(Ended::Well),
            Completion::Ended(_) => {
                return Ok(Ended::Quiet(failure("the agent ended its turn".to_owned())));
            }
            _ => {
                let reason = format!("the agent was stopped after {}", show_duration(turn.timeout));
                return Ok(Ended::Failed(failure(reason)));
            }
        };
        Ok(if feed.used_a_tool {
            Ended::Failed(failure(reason))
        } else {
            Ended::Idle(failure(reason))
        })
    }
}
