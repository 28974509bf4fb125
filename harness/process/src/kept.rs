//! A running child and its tree, as `uat` sees them through the keeper.

use std::process::{ChildStderr, ChildStdin, ChildStdout};
use std::sync::Arc;
use std::time::Duration;

use crate::link::Link;
use crate::protocol::Swept;
use crate::{Ending, platform, tree};

/// A child under its keeper. Dropping it stops the tree.
pub struct Kept {
    pub stdin: Option<ChildStdin>,
    pub stdout: Option<ChildStdout>,
    pub stderr: Option<ChildStderr>,
    pub(super) link: Arc<Link>,
}

/// How a tree was ended.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Stopped {
    /// Whether it took SIGKILL.
    pub killed: bool,
    /// What outlived even that: another user's processes, or ones stuck in the kernel.
    pub survivors: Vec<u32>,
}

impl Kept {
    /// News of an ending takes a moment to arrive. After this, it has.
    pub fn catch_up(&self) {
        self.link.refresh();
    }

    /// How the leader, the process that was started, ended. Its descendants may live on.
    pub fn ended(&self) -> Option<Ending> {
        self.link.status().leader
    }

    /// Waits for the leader to end.
    pub fn wait(&self, timeout: Duration) -> Option<Ending> {
        self.link.wait(timeout, |status| status.leader.is_some())?.leader
    }

    pub fn tree_alive(&self) -> bool {
        self.link.status().over.as_ref().is_none_or(|swept| !swept.survivors.is_empty())
    }

    /// The living processes of the tree, without the keeper.
    pub fn pids(&self) -> Vec<u32> {
        // While this lock is held the tree cannot be declared over, nor the keeper reaped.
        match &self.link.status().over {
            Some(swept) => swept.survivors.clone(),
            None => tree::living(&tree::members(self.link.keeper_pid)),
        }
    }

    /// Whether some process of the tree has work to do, as against waiting for any.
    pub fn is_busy(&self) -> bool {
        self.pids().into_iter().any(platform::is_busy)
    }

    /// The names of the tree's processes.
    pub fn names(&self) -> Vec<String> {
        self.pids().into_iter().filter_map(platform::name).collect()
    }

    /// Whether a process has this tree's environment, as one does that a build daemon runs for it.
    pub fn has_marked(&self, pid: u32) -> bool {
        tree::is_marked(pid, &self.link.mark)
    }

    /// SIGTERM to the whole tree, then SIGKILL after the grace or once a second signal has come.
    pub fn stop(&self) -> Stopped {
        self.end(self.link.grace)
    }

    /// SIGKILL to the whole tree.
    pub fn kill(&self) -> Stopped {
        self.end(Duration::ZERO)
    }

    fn end(&self, grace: Duration) -> Stopped {
        let Swept { killed, survivors } = self.link.end(grace);
        Stopped { killed, survivors }
    }
}

impl Drop for Kept {
    fn drop(&mut self) {
        self.stop();
    }
}
