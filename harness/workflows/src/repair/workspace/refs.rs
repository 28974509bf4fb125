//! Puts branches, tags, stashes and HEAD back where they were before an attempt.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::branch::OPERATIONS;
use super::git::Repo;
use crate::repair::files;
use crate::repair::halt::{Halt, Result};

/// How long another program, such as an editor, gets to release git's index.
const LOCK_PATIENCE: Duration = Duration::from_secs(3);

#[derive(Serialize, Deserialize)]
pub(super) struct Refs {
    /// The loop's own branch, by its full name.
    pub branch: String,
    /// The commit that the attempt starts from.
    pub base: String,
    tips: BTreeMap<String, String>,
    /// Each a commit and its message, the newest first.
    stashes: Vec<String>,
    hooks_path: Option<String>,
}

impl Refs {
    pub fn record(repo: &Repo) -> Result<Self> {
        let tips = tips(repo)?;
        let head = repo.current_branch()?.and_then(|it| Some((tips.get(&it)?.clone(), it)));
        let (base, branch) = head.ok_or_else(|| {
            Halt::refusal("HEAD has left the loop's branch", "run the loop again")
        })?;
        let stashes = if tips.contains_key("refs/stash") { stashes(repo)? } else { Vec::new() };
        Ok(Self { branch, base, tips, stashes, hooks_path: hooks_path(repo)? })
    }

    /// Returns to the base commit without touching a file. Commits that are left behind stay
    /// reachable under `refs/uat-loop/`.
    pub fn return_to_base(&self, repo: &Repo, label: &str) -> Result<()> {
        release_index(repo)?;
        for (marker, command) in OPERATIONS {
            if repo.git_dir.join(marker).exists() {
                repo.git([command, "--quit"]).run()?;
            }
        }
        if repo.current_branch()?.as_ref() != Some(&self.branch) {
            if let Some(head) = repo.resolve("HEAD")?.filter(|it| *it != self.base) {
                keep(repo, label, &head)?;
            }
            repo.git(["symbolic-ref", "HEAD", &self.branch]).run()?;
        }
        let tip = repo.resolve(&self.branch)?;
        if tip.as_ref() != Some(&self.base) {
            tip.map(|tip| keep(repo, label, &tip)).transpose()?;
            repo.git(["update-ref", "-m", "uat loop", &self.branch, &self.base]).run()?;
        }
        Ok(())
    }

    /// Puts back what else was moved or deleted, and says what that was. Only for an attempt that
    /// was watched throughout: after a kill, a change may just as well be the user's.
    pub fn restore_others(&self, repo: &Repo, label: &str) -> Result<Vec<String>> {
        let (now, mut notes) = (tips(repo)?, Vec::new());
        for (name, old) in &self.tips {
            let new = now.get(name);
            if new == Some(old) || *name == self.branch || name == "refs/stash" {
                continue;
            }
            // With a second working tree, somebody may be committing there.
            if repo.has_other_worktrees()? && repo.current_branch()?.as_ref() != Some(name) {
                keep(repo, label, old)?;
                notes.push(format!("{name} was at {old} before an attempt, and no longer is"));
                continue;
            }
            let kept = new.map(|new| keep(repo, label, new)).transpose()?;
            repo.git(["update-ref", "-m", "uat loop", name, old]).run()?;
            let what = kept.map_or("deleted".to_owned(), |kept| format!("moved (to {kept})"));
            notes.push(format!("{name} was {what} during an attempt, and has been put back"));
        }
        if !self.stashes.is_empty() {
            let left = stashes(repo)?;
            for stash in self.stashes.iter().rev().filter(|it| !left.contains(it)) {
                let (commit, message) = stash.split_once(' ').unwrap_or((stash, ""));
                repo.git(["stash", "store", "--quiet", "--message", message, commit]).run()?;
                notes.push(format!("the stash \"{message}\" was dropped, and has been put back"));
            }
        }
        Ok(notes)
    }

    /// Puts `core.hooksPath` back. Says whether it had changed.
    pub fn restore_hooks_path(&self, repo: &Repo) -> Result<bool> {
        if hooks_path(repo)? == self.hooks_path {
            return Ok(false);
        }
        match &self.hooks_path {
            Some(path) => repo.git(["config", "--replace-all", "core.hooksPath", path]).run()?,
            None => repo.git(["config", "--unset-all", "core.hooksPath"]).run()?,
        }
        Ok(true)
    }
}

impl Repo {
    fn has_other_worktrees(&self) -> Result<bool> {
        let list = self.git(["worktree", "list", "--porcelain"]).line()?;
        Ok(list.lines().filter(|line| line.starts_with("worktree ")).count() > 1)
    }
}

fn keep(repo: &Repo, label: &str, commit: &str) -> Result<String> {
    let name = format!("refs/uat-loop/{label}/{commit:.12}");
    repo.git(["update-ref", &name, commit]).run()?;
    Ok(name)
}

fn tips(repo: &Repo) -> Result<BTreeMap<String, String>> {
    let format = "--format=%(refname) %(objectname)";
    let list =
        repo.git(["for-each-ref", format, "refs/heads", "refs/tags", "refs/stash"]).line()?;
    let pairs = list.lines().filter_map(|line| line.split_once(' '));
    Ok(pairs.map(|(name, id)| (name.to_owned(), id.to_owned())).collect())
}

fn stashes(repo: &Repo) -> Result<Vec<String>> {
    let list = repo.git(["stash", "list", "--format=%H %gs"]).line()?;
    Ok(list.lines().map(str::to_owned).collect())
}

fn hooks_path(repo: &Repo) -> Result<Option<String>> {
    repo.git(["config", "--local", "core.hooksPath"]).answer()
}

/// Removes the lock that a git leaves behind when it is killed along with the agent.
fn release_index(repo: &Repo) -> Result<()> {
    let (lock, began) = (repo.git_dir.join("index.lock"), Instant::now());
    while lock.exists() {
        if began.elapsed() > LOCK_PATIENCE {
            return files::remove(&lock);
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    Ok(())
}
