//! Gathers what a case shows while it is played.

use uat_record::{CheckRecord, Reason};
use uat_text::text::count;

use crate::play::Turn;
use crate::scope::Obstacle;

/// What a case has shown so far.
#[derive(Default)]
#[expect(clippy::struct_excessive_bools, reason = "each is seen by itself")]
pub(in crate::play) struct CaseProgress {
    pub is_teardown: bool,
    pub checks: Vec<CheckRecord>,
    pub notes: Vec<String>,
    /// The first failure's reason and rationale.
    pub failure: Option<(Reason, String)>,
    /// The first failure that is not a missed expectation of the case's own checks.
    pub error: Option<(Reason, String)>,
    /// The case's own condition, if it was false.
    pub unwanted: Option<String>,
    /// How many checks `if` left out.
    pub left_out: usize,
    /// Those were all that its verify had to show.
    pub verify_left_out: bool,
    /// Those were all of a scenario whose effect the verify is about.
    pub scenario_left_out: bool,
    /// A capture that a check needed and did not get.
    pub lacking: Option<String>,
    /// The parts that only a person can confirm.
    pub for_a_person: Vec<String>,
    /// Some check held that has an expectation.
    pub judged: bool,
    /// A verify has an expectation that could not be judged without the person.
    pub expectation_left_out: bool,
    /// Under `--prove`, the verify held before the scenario.
    pub held_already: bool,
    /// Why `--prove` could not try the case.
    pub unprovable: Option<String>,
}

impl CaseProgress {
    pub fn fail(&mut self, reason: Reason, rationale: String) {
        if reason == Reason::Expectation {
            self.failure.get_or_insert((reason, rationale));
        } else {
            self.fail_beyond_excuse(reason, rationale);
        }
    }

    /// A failure that `known_bug` does not cover.
    pub fn fail_beyond_excuse(&mut self, reason: Reason, rationale: String) {
        self.error.get_or_insert_with(|| (reason, rationale.clone()));
        self.failure.get_or_insert((reason, rationale));
    }

    pub fn meet(&mut self, obstacle: Obstacle) {
        match obstacle {
            Obstacle::NotCaptured(name) => _ = self.lacking.get_or_insert(name),
            // What was never made needs no tearing down.
            Obstacle::LeftOut(name) | Obstacle::Unknown(name) if self.is_teardown => {
                _ = self.lacking.get_or_insert(name);
            }
            other => {
                let (reason, rationale) = other.into_verdict();
                // No check's record tells of it.
                if self.failure.is_some() && !self.notes.contains(&rationale) {
                    self.notes.push(rationale.clone());
                }
                self.fail(reason, rationale);
            }
        }
    }

    /// Notes a turn of the walk. If a check is due, gives its place and its rounds.
    pub fn follow<'a>(&mut self, turn: Turn<'a>) -> Option<(usize, &'a [String])> {
        match turn {
            Turn::Due { at, rounds } => return Some((at, rounds)),
            Turn::LeftOut { body, condition } => {
                self.left_out += body.len();
                let (checks, place) = (count(body.len(), "check"), condition.origin.place());
                let note =
                    format!("{checks} left out: `{}` at {place} does not hold", condition.source());
                if !self.notes.contains(&note) {
                    self.notes.push(note);
                }
            }
            Turn::Stopped { obstacle, .. } => self.meet(obstacle),
        }
        None
    }
}
