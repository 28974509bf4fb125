//! What a service holds against the app when no case is left to fail for it.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use uat_lang::check::{Masker, clip};
use uat_process::interrupt;
use uat_record::{Problem, Reason, Stop};

use super::AppSession;
use super::guests::Guests;
use super::holder::Holder;
use crate::play::{LONGEST_FAILURE, MOST_FAILURES};

impl AppSession {
    /// For a caller that uses the app outside cases: all that a service sees go wrong from now on
    /// is a [late failure](Self::late_failure), even if a case fails for it too.
    pub fn watch_services(&self) {
        for holder in self.instance.holders() {
            holder.watch();
        }
    }

    /// For a caller that has people play on the app: what a service sees go wrong is told at once,
    /// though no run has begun that it could be held against.
    pub fn expect_testers(&self) {
        self.instance.guests.iter().for_each(Guests::begin_to_ask);
    }

    /// Whether a service has reported a failure that could not be stored in a tester's run.
    pub fn has_unrecorded_failure(&self) -> bool {
        self.instance.guests.as_ref().is_some_and(Guests::is_behind)
    }

    /// Says whether a signal is now the usual way to end, so that failures count after one too.
    pub fn await_signal(&self, is_awaited: bool) {
        self.awaits_signal.store(is_awaited, Ordering::Relaxed);
        if is_awaited {
            self.presence().offer();
        }
    }

    /// Says so if a service has seen something go wrong since the last case ended.
    pub fn late_failure(&self) -> Option<Problem> {
        self.late_failure_of(&self.instance.holders())
    }

    /// [Stops](Self::stop) all, and asks the same once the app has done the last that it will do.
    pub fn stop_and_ask(&self) -> (Vec<(Stop, Option<Problem>)>, Option<Problem>) {
        let holders = self.instance.holders();
        (self.stop(), self.late_failure_of(&holders))
    }

    /// The same, for a caller that keeps no record: the first problem with stopping.
    pub fn stop_or_fail_and_ask(&self) -> (Result<(), Problem>, Option<Problem>) {
        let holders = self.instance.holders();
        (self.stop_or_fail(), self.late_failure_of(&holders))
    }

    fn late_failure_of(&self, holders: &[Arc<Holder>]) -> Option<Problem> {
        // What a signal broke off has left its own failures behind.
        if interrupt::signal().is_some() && !self.awaits_signal.load(Ordering::Relaxed) {
            return None;
        }
        problem_of(holders, Holder::late_failures, &self.context().masker)
    }
}

/// The failures that `ask` gets from each holder, a line each, masked.
pub(super) fn problem_of(
    holders: &[Arc<Holder>],
    ask: fn(&Holder) -> Vec<String>,
    masker: &Masker,
) -> Option<Problem> {
    let mut lines = Vec::new();
    for holder in holders {
        for failure in ask(holder).iter().take(MOST_FAILURES) {
            lines.push(format!(
                "{}: {}",
                holder.name,
                clip(&masker.mask(failure), LONGEST_FAILURE)
            ));
        }
    }
    (!lines.is_empty()).then(|| Problem {
        reason: Reason::AfterLastCase,
        message: lines.join("\n"),
        log_tail: String::new(),
    })
}
