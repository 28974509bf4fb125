//! The best effort for macOS and other systems without `/proc` or subreapers.
//!
//! A tree is the keeper's session, whatever descends from it, and whatever carries its mark once
//! the keeper is lost. A daemon that calls `setsid` and is orphaned escapes. Sockets are not seen.

use std::collections::HashSet;
use std::net::SocketAddr;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixDatagram;
use std::path::PathBuf;
use std::sync::LazyLock;

use rustix::net::{AddressFamily, SocketType};
use rustix::process::{Pid, Signal};
use sysinfo::{ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use crate::tree::ProcessEntry;

/// The path that this `uat` was started from.
pub fn own_exe() -> PathBuf {
    static PATH: LazyLock<PathBuf> =
        LazyLock::new(|| std::env::current_exe().unwrap_or_else(|_| "uat".into()));
    PATH.clone()
}

pub fn become_keeper() {}

pub fn processes() -> Vec<ProcessEntry> {
    let system = look_at(ProcessesToUpdate::All, ProcessRefreshKind::nothing());
    let describe = |found: &sysinfo::Process| {
        let pid = Pid::from_raw(found.pid().as_u32().cast_signed())?;
        Some(ProcessEntry {
            pid: found.pid().as_u32(),
            parent: found.parent()?.as_u32(),
            group: rustix::process::getpgid(Some(pid)).ok()?.as_raw_pid().unsigned_abs(),
            session: found.session_id()?.as_u32(),
            started: found.start_time(),
            zombie: found.status() == ProcessStatus::Zombie,
        })
    };
    system.iter().flat_map(|system| system.processes().values()).filter_map(describe).collect()
}

pub fn descendants(_keeper: u32) -> Option<Vec<ProcessEntry>> {
    None
}

pub fn signal(target: &ProcessEntry, signals: &[Signal]) {
    let started = ask(target.pid, ProcessRefreshKind::nothing(), sysinfo::Process::start_time);
    if started == Some(target.started)
        && let Some(pid) = Pid::from_raw(target.pid.cast_signed())
    {
        for signal in signals {
            let _ = rustix::process::kill_process(pid, *signal);
        }
    }
}

pub fn has_in_environment(pid: u32, entry: &str) -> bool {
    let details = ProcessRefreshKind::nothing().with_environ(UpdateKind::Always);
    ask(pid, details, |found| found.environ().iter().any(|have| have == entry)) == Some(true)
}

/// Not known here, so no process is waited for.
pub fn is_busy(_pid: u32) -> bool {
    false
}

pub fn name(pid: u32) -> Option<String> {
    ask(pid, ProcessRefreshKind::nothing(), |found| found.name().to_string_lossy().into_owned())
}

pub fn listening() -> Vec<(SocketAddr, u64)> {
    Vec::new()
}

pub fn sockets_of(_pid: u32) -> Option<HashSet<u64>> {
    None
}

pub fn tcp_socket(family: AddressFamily) -> rustix::io::Result<OwnedFd> {
    let socket = rustix::net::socket(family, SocketType::STREAM, None)?;
    rustix::io::fcntl_setfd(&socket, rustix::io::FdFlags::CLOEXEC)?;
    Ok(socket)
}

pub fn claim(_name: &str) -> std::io::Result<UnixDatagram> {
    Err(std::io::ErrorKind::Unsupported.into())
}

fn ask<T>(
    pid: u32,
    details: ProcessRefreshKind,
    question: impl FnOnce(&sysinfo::Process) -> T,
) -> Option<T> {
    let pid = sysinfo::Pid::from_u32(pid);
    look_at(ProcessesToUpdate::Some(&[pid]), details)?.process(pid).map(question)
}

fn look_at(which: ProcessesToUpdate<'_>, details: ProcessRefreshKind) -> Option<System> {
    let mut system = System::new().ok()?;
    system.refresh_processes_specifics(which, true, details.without_tasks());
    Some(system)
}
