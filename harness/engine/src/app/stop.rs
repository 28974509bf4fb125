//! Stops an app or a service, and confirms that it is gone.

use std::time::{Duration, Instant};

use uat_process::{Kept, Spawn, interrupt};
use uat_record::Stop;

use super::address::{Address, knock};
use super::{Launch, Log, ShellLine, occupant};

/// How long a `stop` command may take. It is apart from the grace, since `docker compose down`
/// gives each container a grace of its own.
pub const COMMAND_TIMEOUT: Duration = Duration::from_mins(2);
/// What is left of that after a second signal.
const HURRIED_TIMEOUT: Duration = Duration::from_secs(2);
const POLL_INTERVAL: Duration = Duration::from_millis(10);

pub fn stop(launch: &Launch, kept: &Kept, log: &Log, url: Option<&str>) -> (Stop, Option<String>) {
    let began = Instant::now();
    let mut warnings = Vec::new();
    if let Some(line) = &launch.stop
        && let Err(why) = run_command(launch, line, log)
    {
        warnings.push(format!("the stop command `{line}` {why}"));
    }
    let stopped = kept.stop();
    let failure = if stopped.survivors.is_empty() {
        url.and_then(|url| still_answering(launch, url))
    } else {
        let pids: Vec<_> = stopped.survivors.iter().map(u32::to_string).collect();
        Some(format!("SIGKILL did not end pid {}", pids.join(", ")))
    };
    let failure = failure.map(|why| format!("{} could not be stopped: {why}", launch.name));
    if stopped.killed {
        log.note("ended with SIGKILL");
    }
    warnings.iter().chain(&failure).for_each(|line| log.note(line));
    let duration_ms = u64::try_from(began.elapsed().as_millis()).unwrap_or(u64::MAX);
    (Stop { name: launch.name.clone(), killed: stopped.killed, duration_ms, warnings }, failure)
}

/// It runs in an interrupted run too: nothing else can stop a container.
fn run_command(launch: &Launch, line: &ShellLine, log: &Log) -> Result<(), String> {
    let command = launch.spawn(line, log).and_then(Spawn::start);
    let command = command.map_err(|error| format!("did not start: {error}"))?;
    let began = Instant::now();
    let mut limit = COMMAND_TIMEOUT;
    while began.elapsed() < limit {
        match command.wait(POLL_INTERVAL) {
            Some(ending) if ending.success() => return Ok(()),
            Some(ending) => return Err(format!("ended with {ending}")),
            None if interrupt::hurried() => limit = limit.min(began.elapsed() + HURRIED_TIMEOUT),
            None => {}
        }
    }
    Err(format!("was given up after {}", uat_text::show_duration(limit)))
}

/// What serves from outside the tree gets the grace to close its port.
fn still_answering(launch: &Launch, url: &str) -> Option<String> {
    let local = Address::of(url)?.local();
    let began = Instant::now();
    while began.elapsed() < launch.stop_grace && !interrupt::hurried() {
        knock(&local).ok()?;
        std::thread::sleep(POLL_INTERVAL);
    }
    let advice = match launch.stop {
        Some(_) => "even after its `stop` command",
        None => "and `uat` did not start that process; set a `stop` command that ends it",
    };
    Some(format!("{}, {advice}", occupant(url)?))
}
