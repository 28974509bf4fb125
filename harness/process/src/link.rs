//! `uat`'s end of the socket to one keeper: gives the orders and holds the latest report.

use std::io::{BufReader, Write};
use std::os::unix::net::UnixStream;
use std::process::Child;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal};

use crate::protocol::{self, KILL, REPORT, STOP, Swept, TreeStatus};
use crate::{Ending, interrupt, lock, tree};

/// How often a wait for the keeper looks for a second signal, and wakes a suspended keeper.
const POLL_INTERVAL: Duration = Duration::from_millis(10);
/// How long a keeper may take to answer a question.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(5);

static LINKS: Mutex<Vec<Weak<Link>>> = Mutex::new(Vec::new());

/// Stops every tree that is still running, such as those of a thread stuck in a call. The keepers
/// would do it once `uat` is gone, but whoever waits for `uat` expects it done by then.
pub fn stop_all() {
    let links: Vec<_> = lock(&LINKS).iter().filter_map(Weak::upgrade).collect();
    for link in &links {
        link.order(STOP);
    }
    for link in &links {
        link.end(link.grace);
    }
}

pub struct Link {
    pub keeper_pid: u32,
    /// The value of the variable that marks the tree.
    pub mark: String,
    pub grace: Duration,
    /// Reaped only once the tree is over, so that its pid cannot be reused while we rely on it.
    keeper: Mutex<Option<Child>>,
    control: UnixStream,
    status: Mutex<TreeStatus>,
    changed: Condvar,
}

impl Link {
    pub fn open(
        keeper: Child,
        control: UnixStream,
        reports: BufReader<UnixStream>,
        mark: String,
        grace: Duration,
    ) -> Arc<Self> {
        let link = Arc::new(Self {
            keeper_pid: keeper.id(),
            mark,
            grace,
            keeper: Mutex::new(Some(keeper)),
            control,
            status: Mutex::default(),
            changed: Condvar::new(),
        });
        let shared = Arc::clone(&link);
        std::thread::spawn(move || shared.listen(reports));
        let mut links = lock(&LINKS);
        links.retain(|link| link.strong_count() > 0);
        links.push(Arc::downgrade(&link));
        link
    }

    pub fn status(&self) -> MutexGuard<'_, TreeStatus> {
        lock(&self.status)
    }

    pub fn wait(
        &self,
        timeout: Duration,
        until: impl Fn(&TreeStatus) -> bool,
    ) -> Option<TreeStatus> {
        let waited = self.changed.wait_timeout_while(self.status(), timeout, |now| !until(now));
        let (status, _) = waited.unwrap_or_else(PoisonError::into_inner);
        until(&status).then(|| status.clone())
    }

    /// Asks for a fresh report, and waits for it.
    pub fn refresh(&self) {
        let (began, before) = (Instant::now(), self.status().asked);
        self.order(REPORT);
        while self.wait(POLL_INTERVAL, |now| now.asked > before || now.over.is_some()).is_none()
            && began.elapsed() < ANSWER_TIMEOUT
        {
            self.signal_keeper(Signal::CONT);
        }
    }

    /// Ends the tree and the keeper.
    pub fn end(&self, grace: Duration) -> Swept {
        let began = Instant::now();
        let patience = grace.saturating_add(tree::KILL_TIMEOUT + ANSWER_TIMEOUT);
        let mut given = None;
        let swept = loop {
            let order = if grace.is_zero() || interrupt::hurried() { KILL } else { STOP };
            if given.replace(order) != Some(order) {
                self.order(order);
            }
            if let Some(swept) =
                self.wait(POLL_INTERVAL, |now| now.over.is_some()).and_then(|now| now.over)
            {
                break swept;
            }
            // The keeper may be suspended. If it never answers, `listen` takes over from it.
            let patient = began.elapsed() < patience;
            self.signal_keeper(if patient { Signal::CONT } else { Signal::KILL });
        };
        if let Some(mut keeper) = lock(&self.keeper).take() {
            let _ = keeper.kill();
            let _ = keeper.wait();
        }
        swept
    }

    fn order(&self, order: u8) {
        // A keeper that is gone has nothing left to do.
        let _ = (&self.control).write_all(&[order]);
    }

    fn signal_keeper(&self, signal: Signal) {
        if let Some(keeper) = &*lock(&self.keeper) {
            let _ = rustix::process::kill_process(Pid::from_child(keeper), signal);
        }
    }

    /// Takes in the keeper's reports until the tree is over.
    fn listen(&self, mut reports: BufReader<UnixStream>) {
        while self.status().over.is_none() {
            if let Ok(status) = protocol::receive(&mut reports) {
                *self.status() = status;
            } else {
                // Said first, so that whoever sees the child's pipes close can learn why.
                self.status().leader.get_or_insert(Ending::KeeperLost);
                self.changed.notify_all();
                let swept = tree::kill_strays(self.keeper_pid, &self.mark);
                self.status().over = Some(swept);
            }
            self.changed.notify_all();
        }
    }
}
