//! An app or a service that `uat` started: whether it is ready, and whether it still lives.

mod listening;

use std::collections::HashMap;
use std::io::ErrorKind;
use std::net::SocketAddr;
use std::process::Stdio;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use uat_process::{Cleanup, Ending, Kept, Spawn};
use uat_record::Stop;

use super::address::{Address, knock};
use super::{HttpProbe, Launch, Log, NotReady, Probe, occupant, ready, stop};

const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// Dropping it stops it.
pub struct Running {
    launch: Launch,
    log: Log,
    kept: Kept,
    /// Whether the tree is itself the app, rather than a command that started one elsewhere.
    tree_is_app: AtomicBool,
    /// Where on this machine it accepted connections when it became ready.
    served: OnceLock<(Address, Vec<SocketAddr>)>,
    /// Whether its address turned out to be someone else's.
    displaced: AtomicBool,
    stopped: OnceLock<(Stop, Option<String>)>,
}

impl Running {
    pub fn start(launch: &Launch, log: &Log) -> Result<Self, String> {
        let start = |mut spawn: Spawn| {
            if let Some(line) = &launch.stop {
                let uat_shell::Launch { argv, env } = line.process.clone();
                spawn = spawn.if_abandoned(Cleanup { argv, env, timeout: stop::COMMAND_TIMEOUT });
            }
            // Some servers exit when their input ends, so it stays open.
            spawn.stdin(Stdio::piped()).start()
        };
        let kept = launch.spawn(&launch.start, log).and_then(start);
        Ok(Self {
            kept: kept.map_err(|error| format!("`{}` did not start: {error}", launch.start))?,
            launch: launch.clone(),
            log: log.clone(),
            tree_is_app: AtomicBool::new(false),
            served: OnceLock::new(),
            displaced: AtomicBool::new(false),
            stopped: OnceLock::new(),
        })
    }

    /// Waits until `probe` succeeds. A start command that exits 0 has detached, and the wait goes
    /// on; any other exit ends it. Where the URL is known, use [`Self::wait_ready_at`].
    pub fn wait_ready(&self, timeout: Duration, probe: Probe<'_>) -> Result<(), NotReady> {
        self.wait(None, timeout, probe).map_err(|why| self.explain(why, None))
    }

    /// [`Self::wait_ready`], and a stranger that listens at `url` is never taken for the app.
    pub fn wait_ready_at(
        &self,
        url: &str,
        timeout: Duration,
        probe: Probe<'_>,
    ) -> Result<(), NotReady> {
        self.wait(Some(url), timeout, probe).map_err(|why| self.explain(why, Some(url)))?;
        self.note_serving(url);
        Ok(())
    }

    /// For an app with no URL: waits until a port of its tree passes an [`HttpProbe`] of `path`,
    /// and returns its URL. Once the tree listens on `preferred`, only that port counts.
    pub fn wait_serving(
        &self,
        preferred: Option<u16>,
        path: Option<&str>,
        timeout: Duration,
    ) -> Result<String, NotReady> {
        let mut probes = HashMap::new();
        let mut serving = String::new();
        let waited = self.wait(None, timeout, &mut || {
            let mut complaint = None;
            for url in self.urls(preferred) {
                match probes
                    .entry(url.clone())
                    .or_insert_with(|| HttpProbe::new(&url, path))
                    .probe()
                {
                    Ok(()) => {
                        serving = url;
                        return Ok(());
                    }
                    Err(seen) => complaint = complaint.or(Some(seen)),
                }
            }
            Err(complaint.unwrap_or_else(|| {
                "none of its processes was seen to listen on a TCP port; set `url`".to_owned()
            }))
        });
        let meant = preferred.map(|port| Address::localhost(port).to_string());
        waited.map_err(|why| self.explain(why, meant.as_deref()))?;
        self.note_serving(&serving);
        Ok(serving)
    }

    /// Adds what the state of the tree tells about a failure to become ready at `url`.
    fn explain(&self, why: NotReady, url: Option<&str>) -> NotReady {
        let failed = matches!(why, NotReady::Exited(_) | NotReady::TimedOut { .. });
        if failed && let Some(intruder) = url.and_then(|url| self.intruder(url)) {
            return NotReady::PortTaken(intruder);
        }
        let NotReady::TimedOut { after, mut complaint } = why else { return why };
        let ports: Vec<_> = self.listening_ports().iter().map(u16::to_string).collect();
        if !self.kept.tree_alive() {
            complaint += "; its start command exited 0 and left no process";
        } else if !ports.is_empty() && url.is_some_and(|url| occupant(url).is_none()) {
            complaint += "; it listens on port ";
            complaint += &ports.join(" and ");
        }
        NotReady::TimedOut { after, complaint }
    }

    fn note_serving(&self, url: &str) {
        if let Some(address) = Address::of(url)
            && let local = address.local()
            && knock(&local).is_ok()
        {
            self.served.get_or_init(|| (address, local));
        }
    }

    fn wait(&self, url: Option<&str>, timeout: Duration, probe: Probe<'_>) -> Result<(), NotReady> {
        let alive = || self.failure().map_or(Ok(()), |ending| Err(NotReady::Exited(ending)));
        ready::poll(timeout, &mut || {
            alive()?;
            if let Err(complaint) = probe() {
                return Ok(Err(complaint));
            }
            let listeners = self.listeners();
            let listens = listeners.iter().any(|listener| listener.ours == Some(true));
            match url.and_then(|url| self.stranger(url, &listeners)) {
                // It has settled for another port, as some servers do.
                Some(stranger) if listens => return Err(NotReady::PortTaken(stranger)),
                // It is about to fail, or else to exit 0 for having started that very process.
                Some(stranger) => return Ok(Err(stranger.to_string())),
                None => alive()?,
            }
            let daemon = self.kept.ended().is_some() && self.kept.tree_alive();
            self.tree_is_app.store(listens || daemon, Relaxed);
            Ok(Ok(()))
        })
    }

    fn failure(&self) -> Option<Ending> {
        self.kept.ended().filter(|ending| !ending.success())
    }

    /// Makes sure that [`Self::exited`] knows of a death that has already happened.
    pub fn catch_up(&self) {
        self.kept.catch_up();
    }

    pub fn is_busy(&self) -> bool {
        self.kept.is_busy()
    }

    /// Says how it died after being ready, waiting up to `wait` for that to show.
    ///
    /// An address that refuses connections after that wait counts too: the server may have died
    /// in a container, or under a file watcher that lives on.
    pub fn exited(&self, wait: Duration) -> Option<String> {
        let name = &self.launch.name;
        let began = Instant::now();
        loop {
            match self.kept.ended() {
                Some(ending) if !ending.success() => {
                    return Some(format!("{name} ended with {ending}"));
                }
                Some(ending) if self.tree_is_app.load(Relaxed) && !self.kept.tree_alive() => {
                    return Some(format!(
                        "{name} has no process left; its start command ended with {ending}"
                    ));
                }
                _ if began.elapsed() >= wait => break,
                _ => std::thread::sleep(POLL_INTERVAL),
            }
        }
        if wait.is_zero() {
            return None;
        }
        let (address, local) = self.served.get()?;
        let refused = knock(local).is_err_and(|error| error.kind() == ErrorKind::ConnectionRefused);
        refused.then(|| format!("{name} no longer accepts connections at {address}"))
    }

    /// Ends the tree with SIGKILL, as a crash would.
    pub fn kill(&self) {
        self.kept.kill();
    }

    /// Runs the `stop` command, ends the tree, and confirms that nothing answers at `address`, a
    /// URL. The string says why it could not be stopped. Later calls repeat the first one's result.
    pub fn stop(&self, address: Option<&str>) -> (Stop, Option<String>) {
        let address = if self.displaced.load(Relaxed) { None } else { address };
        self.stopped
            .get_or_init(|| stop::stop(&self.launch, &self.kept, &self.log, address))
            .clone()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.stop(None);
    }
}
