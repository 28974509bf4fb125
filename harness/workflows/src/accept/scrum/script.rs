//! Records decisions through maul-team's own script.

use std::ffi::OsString;
use std::fs::{File, TryLockError};
use std::io::{self, Read, Seek};
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use uat_process::{Spawn, interrupt};
use uat_text::{show_duration, text};

use super::{Decision, LOCKS, Scrum, Unrecorded, digits_after};

const SCRIPT: &str = ".scrum/scripts/append-po-decision.sh";
const PATIENCE: Duration = Duration::from_mins(1);
/// How much of the script's output is read.
const OUTPUT_BYTES: u64 = 1 << 20;

impl Scrum {
    /// The words that run the script, if the team has one.
    pub(super) fn script(&self) -> Option<Vec<OsString>> {
        let path = self.root.join(SCRIPT);
        let executable = path.metadata().ok()?.permissions().mode() & 0o111 != 0;
        Some(if executable { vec![path.into()] } else { vec!["bash".into(), path.into()] })
    }

    pub(super) fn record_through(
        &self,
        script: &[OsString],
        decisions: &[Decision],
    ) -> Result<Vec<String>, Unrecorded> {
        let mut recorded = Vec::new();
        let outcome = self.take_turn().and_then(|_turn| {
            decisions.iter().try_for_each(|it| self.call(script, it).map(|id| recorded.push(id)))
        });
        match outcome {
            Ok(()) => Ok(recorded),
            Err(error) => Err(Unrecorded { recorded, cause: format!("{SCRIPT}: {error}") }),
        }
    }

    /// The script picks an id before it locks, so two calls at once could get the same one. This
    /// keeps every `uat` apart, and ends with the process.
    fn take_turn(&self) -> io::Result<File> {
        let folder = File::open(self.root.join(LOCKS))?;
        loop {
            stop_if_hurried()?;
            match folder.try_lock() {
                Ok(()) => return Ok(folder),
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(20)),
                Err(TryLockError::Error(error)) => return Err(error),
            }
        }
    }

    /// A first signal does not cut this short: an interrupted sign-off records its failures.
    fn call(&self, script: &[OsString], decision: &Decision) -> io::Result<String> {
        stop_if_hurried()?;
        let verdict = decision.verdict.to_string();
        let options = [
            ("--sprint", Some(self.sprint.0.as_str())),
            ("--pbi", decision.item.as_deref()),
            ("--kind", Some(decision.kind())),
            ("--decision", Some(&verdict)),
            ("--rationale", Some(&decision.rationale)),
            ("--evidence", Some(&decision.evidence)),
        ];
        let options = options.into_iter().filter_map(|(name, value)| Some([name, value?]));
        let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
        let child = Spawn::program(script.iter().cloned().chain(options.flatten().map(Into::into)))
            .dir(&self.root)
            .stdout(stdout.try_clone()?.into())
            .stderr(stderr.try_clone()?.into())
            .start()?;
        let ending = child.wait(PATIENCE);
        child.stop();
        let (stdout, stderr) = (contents(stdout)?, contents(stderr)?);
        let words = stdout.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
        let id = words.rev().find(|word| digits_after("dec-", word).is_some());
        let cause = match (ending, id) {
            (Some(ending), Some(id)) if ending.success() => return Ok(id.to_owned()),
            (Some(ending), None) if ending.success() => "it printed no decision's id".to_owned(),
            (Some(ending), _) => format!("it ended with {ending}"),
            (None, _) => format!("it did not end within {}", show_duration(PATIENCE)),
        };
        let said = format!("{cause}\n{stdout}{stderr}");
        Err(io::Error::other(text::head(said.trim_end(), 4000).into_owned()))
    }
}

fn stop_if_hurried() -> io::Result<()> {
    if interrupt::hurried() { Err(io::Error::other("a second signal came")) } else { Ok(()) }
}

fn contents(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(OUTPUT_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
