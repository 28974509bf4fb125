//! Finds the repository, and runs git in it.

use std::ffi::{OsStr, OsString};
use std::io::{self, Read, Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use uat_process::{Ending, Spawn};
use uat_record::Exit;

use crate::repair::halt::{Halt, Result};
use crate::repair::state;

/// Nothing may linger in the background, where the keeper would kill it halfway.
const GIT: [&str; 7] =
    ["git", "-c", "gc.auto=0", "-c", "maintenance.auto=false", "-c", "core.fsmonitor=false"];
const PATIENCE: Duration = Duration::from_mins(30);

/// Folders that tools fill as they run. Their untracked files are treated as ignored.
const CACHES: [&str; 10] = [
    ".uat",
    ".mypy_cache",
    ".ruff_cache",
    ".hypothesis",
    "__pycache__",
    ".pytest_cache",
    "node_modules",
    "test-results",
    "playwright-report",
    ".playwright-mcp",
];

#[derive(Debug, Clone)]
pub struct Repo {
    /// The top of the working tree. Git's paths start here.
    pub top: PathBuf,
    pub(super) git_dir: PathBuf,
}

impl Repo {
    pub fn find(within: &Path) -> Result<Self> {
        let probe = Self { top: within.to_owned(), git_dir: PathBuf::new() };
        let top = probe.git(["rev-parse", "--show-toplevel"]).finish()?.map_err(|cause| {
            Halt::refusal(
                format!("{} is not in a git working tree: {cause}", within.display()),
                "the loop commits and undoes with git: run `git init`, and commit the project",
            )
        })?;
        let repo = Self {
            top: path_line(&top),
            git_dir: path_line(&probe.git(["rev-parse", "--absolute-git-dir"]).bytes()?),
        };
        if let Err(cause) = repo.git(["var", "GIT_COMMITTER_IDENT"]).finish()? {
            let cause = cause.lines().last().unwrap_or_default();
            let help = "set user.name and user.email with `git config`";
            return Err(Halt::refusal(format!("git cannot commit here: {cause}"), help));
        }
        Ok(repo)
    }

    /// Where the loop keeps its lock, the attempt under way and all that it has undone.
    pub fn store(&self) -> PathBuf {
        self.git_dir.join("uat-loop")
    }

    pub(super) fn git<const N: usize>(&self, args: [&str; N]) -> Git<'_> {
        Git { repo: self, args: args.map(OsString::from).into(), index: None, input: Vec::new() }
    }

    /// The full name of the branch that is checked out.
    pub(super) fn current_branch(&self) -> Result<Option<String>> {
        self.git(["symbolic-ref", "--quiet", "HEAD"]).answer()
    }

    pub(super) fn resolve(&self, name: &str) -> Result<Option<String>> {
        self.git(["rev-parse", "--quiet", "--verify", "--end-of-options", name]).answer()
    }

    pub(super) fn is_ancestor(&self, older: &str, newer: &str) -> Result<bool> {
        Ok(self.git(["merge-base", "--is-ancestor", older, newer]).answer()?.is_some())
    }

    /// Makes `folder` a repository of its own, with this one's commits.
    pub fn lend_history(&self, folder: &Path) -> Result<()> {
        let own = folder.join(".git");
        self.git(["clone", "--quiet", "--bare", "--shared", "."]).arg(&own).run()?;
        let there = |words: &[&str]| words.iter().fold(self.git(["--git-dir"]).arg(&own), Git::arg);
        there(&["config", "core.bare", "false"]).run()?;
        there(&["read-tree", "HEAD"]).run()
    }

    pub fn ignores(&self, path: &Path) -> Result<bool> {
        let asked = self.git(["check-ignore", "--quiet", "--"]).arg(Path::new(".").join(path));
        Ok(asked.answer()?.is_some())
    }

    /// The files, and the folders as a whole, that git ignores.
    pub fn ignored(&self) -> Result<Vec<PathBuf>> {
        Ok(self.status()?.ignored)
    }

    /// What is uncommitted and what is ignored, without the loop's own state and tools' caches.
    pub(super) fn status(&self) -> Result<GitStatus> {
        let listing = self.git([
            "status",
            "--porcelain",
            "-z",
            "--no-renames",
            "--untracked-files=all",
            "--ignored=matching",
            "--ignore-submodules=none",
        ]);
        let mut status = GitStatus::default();
        for entry in fields(&listing.bytes()?) {
            let Some((code, path)) = entry.split_at_checked(3) else { continue };
            let path = to_path(path);
            match code {
                b"?? " | b"!! " if self.is_no_work(&path) => {}
                b"!! " => status.ignored.push(path),
                [staged, ..] if is_state(&path) => status.state_is_staged |= *staged != b' ',
                _ => status.uncommitted.push(path),
            }
        }
        Ok(status)
    }

    /// Whether an untracked file is the loop's own, or a tool's cache.
    pub(super) fn is_no_work(&self, path: &Path) -> bool {
        let is_cargos = |folder: &Path| {
            folder.ends_with("target") && self.top.join(folder).join("CACHEDIR.TAG").exists()
        };
        is_state(path)
            || path.iter().any(|part| CACHES.iter().any(|it| part == *it))
            || path.ancestors().any(is_cargos)
    }
}

#[derive(Default)]
pub(super) struct GitStatus {
    pub uncommitted: Vec<PathBuf>,
    /// Files, and folders that are ignored as a whole.
    pub ignored: Vec<PathBuf>,
    pub state_is_staged: bool,
}

pub(super) fn is_state(path: &Path) -> bool {
    path.iter().any(|part| part == state::FOLDER)
}

/// One call of git. It runs to its end even after a signal, since undoing must not stop halfway.
#[must_use]
pub(super) struct Git<'a> {
    repo: &'a Repo,
    args: Vec<OsString>,
    index: Option<PathBuf>,
    input: Vec<u8>,
}

impl Git<'_> {
    pub fn arg(mut self, arg: impl Into<OsString>) -> Self {
        self.args.push(arg.into());
        self
    }

    /// Uses this index in place of the user's.
    pub fn index(self, index: &Path) -> Self {
        Self { index: Some(index.to_owned()), ..self }
    }

    pub fn input(self, input: impl Into<Vec<u8>>) -> Self {
        Self { input: input.into(), ..self }
    }

    pub fn run(self) -> Result<()> {
        self.bytes().map(drop)
    }

    pub fn line(self) -> Result<String> {
        Ok(trimmed(&self.bytes()?))
    }

    pub fn bytes(self) -> Result<Vec<u8>> {
        let name = self.args[0].display().to_string();
        self.finish()?.map_err(|cause| Halt::new(Exit::Harness, format!("git {name}: {cause}")))
    }

    /// The output of a question that git may answer with no.
    pub fn answer(self) -> Result<Option<String>> {
        Ok(self.finish()?.ok().as_deref().map(trimmed))
    }

    /// Standard output, or what git said on failing.
    pub fn finish(self) -> Result<Result<Vec<u8>, String>> {
        self.call().map_err(|error| Halt::new(Exit::Harness, format!("cannot run git: {error}")))
    }

    fn call(self) -> io::Result<Result<Vec<u8>, String>> {
        let mut input = tempfile::tempfile()?;
        input.write_all(&self.input)?;
        input.rewind()?;
        let streams = [tempfile::tempfile()?, tempfile::tempfile()?];
        let ending = Spawn::program(GIT.map(OsString::from).into_iter().chain(self.args))
            .dir(&self.repo.top)
            .envs([("GIT_OPTIONAL_LOCKS", "0")])
            .envs(self.index.map(|index| ("GIT_INDEX_FILE", index)))
            .stdin(input.into())
            .stdout(streams[0].try_clone()?.into())
            .stderr(streams[1].try_clone()?.into())
            .start()?
            .wait(PATIENCE);
        let [output, errors] = streams.map(|mut file| {
            let mut bytes = Vec::new();
            file.rewind().and_then(|()| file.read_to_end(&mut bytes)).map(|_| bytes)
        });
        if ending.is_some_and(Ending::success) {
            return output.map(Ok);
        }
        let said = trimmed(&[output?, errors?].concat());
        let silent = || ending.map_or("it did not end".to_owned(), |it| it.to_string());
        Ok(Err(if said.is_empty() { silent() } else { said }))
    }
}

fn trimmed(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_end().to_owned()
}

/// The fields of output that `-z` asked for.
pub(super) fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|byte| *byte == 0).filter(|it| !it.is_empty())
}

pub(super) fn to_path(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}

pub(super) fn path_line(line: &[u8]) -> PathBuf {
    to_path(line.strip_suffix(b"\n").unwrap_or(line))
}
