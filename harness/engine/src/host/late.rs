//! What a service holds against the app when no case is left to fail for it.

use std::sync::Arc;

use uat_lang::check::clip;
use uat_process::interrupt;
use uat_record::{Problem, Reason, Stop};

use super::AppSession;
use super::holder::Holder;
use crate::play::{LONGEST_FAILURE, MOST_FAILURES};

impl AppSession {
    /// Says so if a service has seen something go wrong since the last case ended.
    pub fn late_failure(&self) -> Option<Problem> {
        self.late_failure_of(&self.instance.holders())
    }

    /// [Stops](Self::stop) all, and asks the same once the app has done the last that it will do.
    pub fn stop_and_ask(&self) -> (Vec<(Stop, Option<Problem>)>, Option<Problem>) {
        let holders = self.instance.holders();
        (self.stop(), self.late_failure_of(&holders))
    }

    fn late_failure_of(&self, holders: &[Arc<Holder>]) -> Option<Problem> {
        // What a signal broke off has left its own failures behind.
        if interrupt::signal().is_some() {
            return None;
        }
        let mut lines = Vec::new();
        for holder in holders {
            for failure in holder.late_failures().iter().take(MOST_FAILURES) {
                let masked = self.context().masker.mask(failure);
                lines.push(format!("{}: {}", holder.name, clip(&masked, LONGEST_FAILURE)));
            }
        }
        (!lines.is_empty()).then(|| Problem {
            reason: Reason::AfterLastCase,
            message: lines.join("\n"),
            log_tail: String::new(),
        })
    }
}
