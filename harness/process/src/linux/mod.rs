//! What Linux tells about processes, through `/proc`.

mod net;

use std::fs;
use std::path::{Path, PathBuf};

use rustix::process::{Pid, PidfdFlags, Signal};

pub use self::net::{claim, listening, sockets_of, tcp_socket};
use crate::tree::ProcessEntry;

/// A path that runs this same `uat`, even after its file is rebuilt or removed.
pub fn own_exe() -> PathBuf {
    "/proc/self/exe".into()
}

/// Has orphaned descendants handed to this process instead of to init.
pub fn become_keeper() {
    // Where a sandbox refuses this, the keeper still knows its tree by the session.
    let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
    // Without "uat" in the name, a `pkill -9 uat` leaves the keepers to clean up.
    let _ = fs::write("/proc/self/comm", "keeper");
}

pub fn processes() -> Vec<ProcessEntry> {
    numbered("/proc").filter_map(process).collect()
}

/// A keeper's descendants without a look at every process, where the kernel lists children.
pub fn descendants(keeper: u32) -> Option<Vec<ProcessEntry>> {
    if !Path::new("/proc/thread-self/children").exists() {
        return None;
    }
    let mut found = Vec::new();
    let mut parents = vec![keeper];
    while let Some(parent) = parents.pop() {
        for task in numbered(&format!("/proc/{parent}/task")) {
            let list = fs::read_to_string(format!("/proc/{parent}/task/{task}/children"));
            let list = list.unwrap_or_default();
            let children = list.split_whitespace().filter_map(|pid| process(pid.parse().ok()?));
            // Any other parent means that the pid has been reused since it was listed.
            for child in children.filter(|child| [parent, keeper].contains(&child.parent)) {
                parents.push(child.pid);
                found.push(child);
            }
        }
    }
    found.sort_by_key(|process| process.pid);
    found.dedup_by_key(|process| process.pid);
    Some(found)
}

/// Whether a thread of the process is running, waiting for a processor, or waiting for the disk.
pub fn is_busy(pid: u32) -> bool {
    numbered(&format!("/proc/{pid}/task")).any(|task| {
        let stat = fs::read(format!("/proc/{pid}/task/{task}/stat")).unwrap_or_default();
        let state = stat.rsplit(|byte| *byte == b')').next().unwrap_or_default();
        state.starts_with(b" R") || state.starts_with(b" D")
    })
}

fn numbered(folder: &str) -> impl Iterator<Item = u32> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

fn process(pid: u32) -> Option<ProcessEntry> {
    parse_stat(pid, &String::from_utf8_lossy(&fs::read(format!("/proc/{pid}/stat")).ok()?))
}

fn parse_stat(pid: u32, stat: &str) -> Option<ProcessEntry> {
    // The name stands in parentheses, and may hold any character.
    let fields: Vec<_> = stat.rsplit_once(')')?.1.split_whitespace().take(20).collect();
    let number = |index: usize| fields.get(index)?.parse::<u32>().ok();
    Some(ProcessEntry {
        pid,
        parent: number(1)?,
        group: number(2)?,
        session: number(3)?,
        started: fields.get(19)?.parse().ok()?,
        // A process whose main thread has exited shows as a zombie while its other threads run.
        zombie: matches!(fields[0], "Z" | "X") && number(17)? <= 1,
    })
}

/// Signals the process, and never a later one with the same pid.
pub fn signal(target: &ProcessEntry, signals: &[Signal]) {
    let Some(pid) = Pid::from_raw(target.pid.cast_signed()) else { return };
    let handle = rustix::process::pidfd_open(pid, PidfdFlags::empty());
    if process(target.pid).is_some_and(|now| now.started == target.started) {
        for signal in signals {
            // Old kernels and some sandboxes have no pidfd.
            let _ = match &handle {
                Ok(handle) => rustix::process::pidfd_send_signal(handle, *signal),
                Err(_) => rustix::process::kill_process(pid, *signal),
            };
        }
    }
}

pub fn has_in_environment(pid: u32, entry: &str) -> bool {
    let environment = fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
    environment.split(|byte| *byte == 0).any(|found| found == entry.as_bytes())
}

pub fn name(pid: u32) -> Option<String> {
    let name = fs::read(format!("/proc/{pid}/comm")).ok()?;
    Some(String::from_utf8_lossy(&name).trim_end().to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_with_parentheses_and_spaces_does_not_shift_the_fields() {
        let stat = "7 (a) Z 1 (b) S 3 4 5 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 999 0";
        let process = parse_stat(7, stat).unwrap();
        assert_eq!((process.parent, process.group, process.session), (3, 4, 5));
        assert_eq!((process.started, process.zombie), (999, false));
    }

    #[test]
    fn a_zombie_with_running_threads_is_alive() {
        let stat = |threads| format!("7 (a) Z 3 4 5 0 -1 0 0 0 0 0 0 0 0 0 20 0 {threads} 0 999");
        assert!(parse_stat(7, &stat(1)).unwrap().zombie);
        assert!(!parse_stat(7, &stat(2)).unwrap().zombie);
    }

    #[test]
    fn a_process_that_reuses_a_pid_is_not_signalled() {
        use std::os::unix::process::ExitStatusExt;

        let mut child = std::process::Command::new("sleep").arg("600").spawn().unwrap();
        let current = process(child.id()).unwrap();
        signal(&ProcessEntry { started: current.started - 1, ..current }, &[Signal::KILL]);
        signal(&current, &[Signal::TERM]);
        assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGTERM));
    }
}
