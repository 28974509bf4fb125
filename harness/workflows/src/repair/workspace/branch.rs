//! The branch that the loop works on, and the clean working tree that it needs.

use super::git::{GitStatus, Repo};
use crate::repair::halt::{Halt, Result};
use crate::repair::listing;

const PREFIX: &str = "uat-loop-";

/// The files that mark an unfinished operation, and the command that each belongs to.
pub(super) const OPERATIONS: [(&str, &str); 6] = [
    ("MERGE_HEAD", "merge"),
    ("CHERRY_PICK_HEAD", "cherry-pick"),
    ("REVERT_HEAD", "revert"),
    ("rebase-merge", "rebase"),
    ("rebase-apply/applying", "am"),
    ("rebase-apply", "rebase"),
];

pub struct Branch {
    pub name: String,
    /// The branch that this one was made from just now.
    origin: Option<String>,
}

impl Branch {
    /// Checks out the branch that a plan was begun on, unless it is merged or gone; else a new one.
    pub fn enter(repo: &Repo, begun_on: Option<&str>) -> Result<Self> {
        let current = repo.current_branch()?;
        let current = current.as_deref().and_then(|it| it.strip_prefix("refs/heads/"));
        if let Some(name) = begun_on.filter(|it| it.starts_with(PREFIX) && Some(*it) != current)
            && let Some(tip) = repo.resolve(&format!("refs/heads/{name}"))?
            && !repo.is_ancestor(&tip, "HEAD")?
        {
            repo.switch(name)?;
            return Ok(Self { name: name.to_owned(), origin: None });
        }
        if let Some(name) = current.filter(|it| it.starts_with(PREFIX)) {
            return Ok(Self { name: name.to_owned(), origin: None });
        }
        let time = jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S");
        let name = format!("{PREFIX}{time}-{:04x}", fastrand::u16(..));
        repo.git(["switch", "--quiet", "--no-track", "--create", &name]).run()?;
        Ok(Self { name, origin: current.map(str::to_owned) })
    }

    /// Goes back to the user's branch if this one was made for nothing. Says whether it did.
    pub fn leave_if_unused(&self, repo: &Repo) -> Result<bool> {
        let Some(origin) = &self.origin else { return Ok(false) };
        if repo.attempt_is_open() || repo.resolve("HEAD")? != repo.resolve(origin)? {
            return Ok(false);
        }
        repo.switch(origin)?;
        repo.git(["branch", "--quiet", "--delete", &self.name]).run()?;
        Ok(true)
    }
}

impl Repo {
    pub(super) fn switch(&self, branch: &str) -> Result<()> {
        self.git(["switch", "--quiet", "--no-overwrite-ignore", branch]).run()
    }

    /// Refuses a working tree with anything in it that undoing could harm.
    pub fn require_clean(&self) -> Result<()> {
        if self.resolve("HEAD")?.is_none() {
            return Err(Halt::refusal("the repository has no commit", "commit the project first"));
        }
        self.clean_status().map(drop)
    }

    /// Refuses changes within a submodule, which no commit or patch of this repository can hold.
    pub fn require_untouched_submodules(&self) -> Result<()> {
        if !self.top.join(".gitmodules").exists() {
            return Ok(());
        }
        let raw = self.git(["diff-files", "--ignore-submodules=none"]).line()?;
        match raw.lines().find_map(|it| it.strip_prefix(":160000")?.split_once('\t')) {
            Some((_, name)) => Err(Halt::refusal(
                format!("the agent changed the submodule {name}"),
                "commit or discard the changes there, and run the loop again",
            )),
            None => Ok(()),
        }
    }

    pub(super) fn clean_status(&self) -> Result<GitStatus> {
        if let Some((_, command)) = OPERATIONS.iter().find(|it| self.git_dir.join(it.0).exists()) {
            let message = format!("a `git {command}` is under way");
            return Err(Halt::refusal(message, "finish or abort it first"));
        }
        let status = self.status()?;
        if status.uncommitted.is_empty() {
            return Ok(status);
        }
        let names = listing(status.uncommitted.iter().map(|it| it.display()));
        Err(Halt::refusal(
            format!("the working tree has uncommitted changes: {names}"),
            "commit them, or `git stash --include-untracked`: the loop undoes what it does not accept",
        ))
    }
}
