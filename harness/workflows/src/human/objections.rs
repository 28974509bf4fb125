//! The failures in all of a recipe's runs that no later run has answered.

use super::markup::Markup;
use super::results::LineAnswer;
use super::triage::{Decision, FailedLine, Triage, WriteCheck, WriteCheckState};
use super::verify::is_checkable;
use super::write_check::{InspectionResult, is_confirmed_in_doubt};
use super::{LineState, Runs, Sheet, Step, TesterRun};

pub struct Objection<'a> {
    pub run: &'a TesterRun,
    /// The step as the recipe has it now.
    pub step: &'a Step,
    pub ground: Ground<'a>,
}

pub enum Ground<'a> {
    /// A failed line, by its letter of today.
    Line { letter: &'a str, closed_by: Option<&'a FailedLine> },
    /// The step's write check failed. Taking the ticks back does not undo that.
    Refuted { why: &'a str },
}

impl Objection<'_> {
    /// The triage decision that lets it through.
    pub fn closed_by(&self) -> Option<&FailedLine> {
        match self.ground {
            Ground::Line { closed_by, .. } => closed_by,
            Ground::Refuted { .. } => None,
        }
    }

    pub fn letter(&self) -> Option<&str> {
        match self.ground {
            Ground::Line { letter, .. } => Some(letter),
            Ground::Refuted { .. } => None,
        }
    }
}

impl std::fmt::Display for Objection<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (tester, id) = (self.run.tester(), self.run.id());
        match self.ground {
            Ground::Line { .. } => write!(f, "{tester} failed it in the run {id}"),
            Ground::Refuted { why } => {
                let has_failed = self.run.states(self.step).contains(&Some(LineState::Failed));
                let did = if has_failed { "played" } else { "ticked" };
                write!(f, "{tester} {did} it in the run {id}, but its write check failed: {why}")
            }
        }
    }
}

/// A failure outlives its run and its revision of the recipe, for as long as its line does.
pub fn objections<'a>(sheet: &'a Sheet, runs: &'a Runs, triage: &'a Triage) -> Vec<Objection<'a>> {
    let history = History { sheet, runs, triage };
    let mut found = Vec::new();
    for step in &sheet.steps {
        for run in runs.all() {
            let mut grounds: Vec<_> = history.failed_lines(step, run).collect();
            // A failed line speaks for the step while it is open.
            if !grounds.iter().any(|it| matches!(it, Ground::Line { closed_by: None, .. })) {
                let refuted = history.refuted_write(step, run);
                grounds.extend(refuted.map(|it| Ground::Refuted { why: it.headline() }));
            }
            found.extend(grounds.into_iter().map(|ground| Objection { run, step, ground }));
        }
    }
    found
}

/// A write check of the step that failed in some run, and that nothing has answered.
pub fn standing_check<'a>(
    (sheet, step): (&'a Sheet, &'a Step),
    runs: &'a Runs,
    triage: &'a Triage,
) -> Option<&'a WriteCheck> {
    let history = History { sheet, runs, triage };
    let mut failed = runs.all().filter_map(|run| history.refuted_write(step, run));
    failed.find(|it| it.outcome() == InspectionResult::Refuted)
}

#[derive(Clone, Copy)]
struct History<'a> {
    sheet: &'a Sheet,
    runs: &'a Runs,
    triage: &'a Triage,
}

impl<'a> History<'a> {
    fn failed_lines(self, step: &'a Step, run: &'a TesterRun) -> impl Iterator<Item = Ground<'a>> {
        let failed = run.answers().filter(|it| it.state == Some(LineState::Failed));
        failed.filter_map(move |failure| {
            let letter = self.letter_now(step, run, &failure)?;
            // A second failure takes the place of the first, so that one decision closes the line.
            let is_answered = self.runs.answers_after(run, &failure).any(|(later, it)| {
                matches!(it.state, Some(LineState::Passed | LineState::Failed))
                    && self.letter_now(step, later, &it) == Some(letter)
            });
            let decision = self.triage.failure(run, failure.step, failure.letter);
            let closed_by = decision.filter(|it| it.closes_a_failure());
            (!is_answered).then_some(Ground::Line { letter, closed_by })
        })
    }

    fn refuted_write(self, step: &'a Step, run: &'a TesterRun) -> Option<&'a WriteCheck> {
        run.answers().find_map(|tick| {
            let check = self.triage.failed_check(run, tick.step)?;
            // One that could not be made says nothing of another run, but its own cannot skip it away.
            let is_last = self.runs.last().is_some_and(|it| it.id() == run.id());
            let counts =
                check.outcome() == InspectionResult::Refuted || is_last && !is_checkable(run, step);
            if !counts
                || self.is_accepted_risk(run, &tick)
                || tick.step != step.id && self.letter_now(step, run, &tick).is_none()
            {
                return None;
            }
            let is_redone = self.runs.answers_after(run, &tick).any(|(later, it)| {
                let is_verified =
                    it.state == Some(LineState::Passed) && self.is_proven(later, it.step);
                let needs_no_check = it.step == step.id
                    && step.verify.is_empty()
                    && later.step_state(it.step) == Some(LineState::Passed);
                (it.step == step.id || it.step == tick.step) && is_verified || needs_no_check
            });
            // A run that took the answers over took the failed check too, and has replaced it.
            let is_replaced = self.runs.heirs(run).any(|heir| {
                heir.step_state(tick.step) == Some(LineState::Passed)
                    && self.is_proven(heir, tick.step)
            });
            (!is_redone && !is_replaced).then_some(check)
        })
    }

    fn is_proven(self, run: &TesterRun, step: &str) -> bool {
        let check = self.triage.write_check(run, step);
        matches!(check, WriteCheckState::Verified(it) if !is_confirmed_in_doubt(it))
    }

    /// Of the decisions that close a line, only this covers a failed check too: amending a line
    /// does not store what is missing.
    fn is_accepted_risk(self, run: &'a TesterRun, tick: &LineAnswer<'_>) -> bool {
        let is_accepted = |run: &TesterRun, line: &LineAnswer<'_>| {
            let decision = self.triage.failure(run, line.step, line.letter);
            line.step == tick.step
                && decision
                    .is_some_and(|it| it.decision == Decision::AcceptRisk && it.closes_a_failure())
        };
        run.troubles().any(|it| is_accepted(run, &it))
            || self.runs.answers_after(run, tick).any(|(later, it)| is_accepted(later, &it))
    }

    /// The line of `step` that an answer is to. Since another revision, the line may have changed
    /// its letter, or come from a step that has lost it.
    fn letter_now(
        self,
        step: &'a Step,
        run: &TesterRun,
        answer: &LineAnswer<'_>,
    ) -> Option<&'a str> {
        // Without its text, nothing shows that the line has changed.
        if answer.text.is_empty() || self.sheet.is_answered_by(run) {
            return step.letters().find(|it| answer.step == step.id && *it == answer.letter);
        }
        let words = Markup::parse(answer.text).plain();
        let is_same = |text: &str| Markup::parse(text).plain() == words;
        let alike = step.lines.iter().filter(|(_, text)| is_same(text));
        let (letter, _) = alike.min_by_key(|(letter, _)| letter != answer.letter)?;
        let asks = |step: &Step| step.lines.iter().any(|(_, text)| is_same(text));
        let has_moved_here = || {
            !self.sheet.step(answer.step).is_some_and(asks)
                && !run.answers().any(|it| it.step == step.id && is_same(it.text))
        };
        (answer.step == step.id || has_moved_here()).then_some(letter)
    }
}
