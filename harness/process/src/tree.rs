//! Finds the processes that belong to a keeper.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use rustix::process::Signal;

use crate::platform;
use crate::protocol::Swept;

/// Set to a random value for each tree, by which its daemons are known if the keeper is killed.
pub const MARK_VARIABLE: &str = "UAT_KEEPER";

/// How long processes get to vanish after SIGKILL, before they are given up as survivors.
pub const KILL_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Debug, Clone, Copy)]
pub struct ProcessEntry {
    pub pid: u32,
    pub parent: u32,
    pub group: u32,
    pub session: u32,
    /// With the pid, this tells a process from a later one that reuses the number.
    pub started: u64,
    /// Ended but not reaped. It still answers signals.
    pub zombie: bool,
}

/// Every process under the keeper.
pub fn members(keeper: u32) -> Vec<ProcessEntry> {
    platform::descendants(keeper).unwrap_or_else(|| {
        families(keeper, |process| process.parent == keeper || process.session == keeper)
    })
}

pub fn living(processes: &[ProcessEntry]) -> Vec<u32> {
    processes.iter().filter(|process| !process.zombie).map(|process| process.pid).collect()
}

/// Whether any process has this pid. A zombie does not count.
pub fn is_alive(pid: u32) -> bool {
    living(&platform::processes()).contains(&pid)
}

/// The processes that `is_root` picks and all their descendants, from a list of the whole system.
fn families(keeper: u32, is_root: impl Fn(&ProcessEntry) -> bool) -> Vec<ProcessEntry> {
    let all = platform::processes().into_iter().filter(|process| process.pid != keeper);
    let (mut found, mut others): (Vec<_>, Vec<_>) = all.partition(is_root);
    loop {
        let parents: HashSet<_> = found.iter().map(|process| process.pid).collect();
        found.extend(others.extract_if(.., |process| parents.contains(&process.parent)));
        if found.len() == parents.len() {
            return found;
        }
    }
}

pub fn is_marked(pid: u32, mark: &str) -> bool {
    platform::has_in_environment(pid, &format!("{MARK_VARIABLE}={mark}"))
}

/// Kills what a dead keeper left: its session, whatever carries its mark, and their descendants.
/// The keeper must not have been reaped, so that nothing else can have its session id.
pub fn kill_strays(keeper: u32, mark: &str) -> Swept {
    let began = Instant::now();
    let mut killed = false;
    loop {
        let leftovers =
            families(keeper, |process| process.session == keeper || is_marked(process.pid, mark));
        let survivors = living(&leftovers);
        if survivors.is_empty() || began.elapsed() > KILL_TIMEOUT {
            return Swept { killed, survivors };
        }
        killed = true;
        for process in &leftovers {
            platform::signal(process, &[Signal::KILL]);
        }
        std::thread::sleep(Duration::from_millis(2));
    }
}
