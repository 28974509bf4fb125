//! Has the living hosts vouch for the runs that they have [marked](super::hosts), when those are judged.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use jiff::Timestamp;
use uat_lang::source::{Diagnostic, Diagnostics};
use uat_process::interrupt;

use super::Store;
use super::triage::Triage;

/// How long a host that is at work may be silent.
const TIME_TO_VOUCH: Duration = Duration::from_secs(5);
const POLL_INTERVAL: Duration = Duration::from_millis(20);
/// The first may follow a question that the host put to its services before the wait began.
const FLASHES: usize = 2;

/// An empty folder beside the triage file, which git does not see. Its host renews its time whenever
/// it has asked its services and has recorded their failures there.
pub(super) struct Beacon(PathBuf);

/// The triage to judge by. Only the marks of hosts that are silent are left in it.
pub struct Settled {
    pub triage: Triage,
    /// Whether the file has marks of a host that vouched. Nobody vouches for a copy of it.
    pub rests_on_a_host: bool,
}

/// A host that has yet to vouch.
struct Awaited {
    beacon: Beacon,
    last_flash: Option<SystemTime>,
    flashes: usize,
}

impl Beacon {
    /// Does nothing while there is no triage folder, and so no mark.
    pub fn flash(&self) -> Result<(), Diagnostic> {
        let _ = fs::create_dir(&self.0);
        match File::open(&self.0).and_then(|it| it.set_modified(SystemTime::now())) {
            Err(error) if error.kind() != ErrorKind::NotFound || self.has_folder() => {
                Err(Diagnostic::error(format!("cannot make {}: {error}", self.0.display())))
            }
            _ => Ok(()),
        }
    }

    fn has_folder(&self) -> bool {
        self.0.parent().is_some_and(std::path::Path::exists)
    }

    pub fn remove(&self) {
        let _ = fs::remove_dir(&self.0);
    }

    fn last_flash(&self) -> Option<SystemTime> {
        self.0.metadata().ok()?.modified().ok()
    }
}

impl Store {
    pub(super) fn beacon(&self, host: &str) -> Beacon {
        Beacon(self.beside_triage(host))
    }

    /// Read the runs first: a run is marked before its answers are stored.
    pub fn settled_triage(&self) -> Result<Settled, Diagnostics> {
        let (began, mut triage) = (Instant::now(), self.triage()?);
        let mut silent = BTreeMap::new();
        for mark in triage.marks() {
            silent.insert(mark.host.to_owned(), Awaited::new(self.beacon(mark.host)));
        }
        while silent.iter().any(|(host, it)| it.may_answer(host, &triage))
            && began.elapsed() < TIME_TO_VOUCH
            && !interrupt::hurried()
        {
            std::thread::sleep(POLL_INTERVAL);
            silent.retain(|_, it| !it.has_vouched());
            triage = self.triage()?;
        }
        let rests_on_a_host = triage.marks().any(|it| !silent.contains_key(it.host));
        triage.unmark(|it| !silent.contains_key(it.host));
        Ok(Settled { triage, rests_on_a_host })
    }
}

impl Awaited {
    fn new(beacon: Beacon) -> Self {
        Self { last_flash: beacon.last_flash(), beacon, flashes: 0 }
    }

    fn has_vouched(&mut self) -> bool {
        if let Some(time) = self.beacon.last_flash() {
            self.flashes += usize::from(self.last_flash.replace(time) != Some(time));
        }
        self.flashes >= FLASHES
    }

    /// Whether it still has a mark, and has not been silent for too long.
    fn may_answer(&self, host: &str, triage: &Triage) -> bool {
        let is_recent =
            |time: Timestamp| Timestamp::now().duration_since(time).unsigned_abs() < TIME_TO_VOUCH;
        let has_flashed = self.last_flash.and_then(|it| it.try_into().ok()).is_some_and(is_recent);
        triage
            .marks()
            .any(|it| it.host == host && (has_flashed || it.made_at.is_some_and(is_recent)))
    }
}
