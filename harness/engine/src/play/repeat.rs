//! Repeats a check for `within`, `retry` and `holds`.

use std::time::{Duration, Instant};

use uat_lang::check::Unbound;
use uat_lang::recipe::Retry;
use uat_plugin_api::ErrorKind;
use uat_text::show_duration;

use super::attempt::Attempt;
use crate::plugin::CallError;

const FIRST_PAUSE: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_millis(200);
/// The least time that a call gets near the end of `within`.
const LAST_CHANCE: Duration = Duration::from_secs(1);

/// Waits between two attempts, and says whether to give up.
type Sleep<'a> = &'a dyn Fn(Duration) -> bool;
type Repeated = Result<(Attempt, Option<String>), Unbound>;

/// Attempts until one holds, or the time is up.
pub(super) fn poll(
    within: Duration,
    timeout: Duration,
    sleep: Sleep<'_>,
    attempt: &mut dyn FnMut(Duration) -> Result<Attempt, Unbound>,
) -> Repeated {
    let deadline = Instant::now() + within;
    let left = || deadline.saturating_duration_since(Instant::now());
    let mut pause = FIRST_PAUSE;
    let mut last = attempt(timeout.min(within.max(LAST_CHANCE)))?;
    while !last.held() && !left().is_zero() && may_pass_later(&last) && !sleep(pause.min(left())) {
        pause = (pause * 2).min(LONGEST_PAUSE);
        let next = attempt(timeout.min(left().max(LAST_CHANCE)))?;
        // What was last seen says more than a call that the deadline cut short.
        let cut_short = left().is_zero()
            && next.result.as_ref().is_err_and(|it| it.kind == ErrorKind::Timeout && !it.fatal);
        if !(cut_short && last.result.is_ok()) {
            last = next;
        }
    }
    let remark = (!last.held() && left().is_zero())
        .then(|| format!("it did not hold within {}", show_duration(within)));
    Ok((last, remark))
}

/// Attempts until one holds, or none is left.
pub(super) fn retry(
    Retry { times, interval }: Retry,
    timeout: Duration,
    sleep: Sleep<'_>,
    attempt: &mut dyn FnMut(Duration) -> Result<Attempt, Unbound>,
) -> Repeated {
    let (mut last, mut left) = (attempt(timeout)?, times);
    while !last.held() && left > 0 && may_pass_later(&last) && !sleep(interval) {
        last = attempt(timeout)?;
        left -= 1;
    }
    let remark = (!last.held() && left == 0)
        .then(|| format!("it did not hold in {} attempts", u64::from(times) + 1));
    Ok((last, remark))
}

fn may_pass_later(attempt: &Attempt) -> bool {
    !attempt.result.as_ref().is_err_and(|error| {
        error.fatal
            || matches!(
                error.kind,
                ErrorKind::ReadOnly
                    | ErrorKind::Invalid
                    | ErrorKind::Unsupported
                    | ErrorKind::OutOfBounds
            )
    })
}

/// Attempts until one fails, or one that began after the time was up holds.
pub(super) fn hold(
    holds: Duration,
    timeout: Duration,
    mut last: Attempt,
    sleep: Sleep<'_>,
    attempt: &mut dyn FnMut(Duration) -> Result<Attempt, Unbound>,
) -> Repeated {
    let started = Instant::now();
    let pause = (holds / 20).clamp(FIRST_PAUSE, LONGEST_PAUSE / 2);
    loop {
        if sleep(pause.min(holds.saturating_sub(started.elapsed()))) {
            last.result = Err(CallError::new(
                ErrorKind::Other,
                "interrupted before it had held for long enough",
            ));
            return Ok((last, None));
        }
        let elapsed = started.elapsed();
        last = attempt(timeout)?;
        if !last.held() {
            let remark = format!(
                "it stopped holding after {} of {}",
                show_duration(elapsed),
                show_duration(holds)
            );
            return Ok((last, Some(remark)));
        }
        if elapsed >= holds {
            return Ok((last, Some(format!("it held for {}", show_duration(holds)))));
        }
    }
}
