//! What `uat triage` shows of a run: each failed or blocked line, each note, and each write check.

use std::fmt;

use serde::Serialize;
use uat_lang::check::Masker;
use uat_text::text::one_line;

use super::markup::Markup;
use super::results::LineAnswer;
use super::service_failures::{APP, SERVICES};
use super::triage::{FailedLine, Triage, WriteCheckState};
use super::{LineState, Sheet, TesterRun, verify};

#[derive(Serialize)]
pub struct Listing {
    recipe: String,
    run: String,
    tester: String,
    observed_version: String,
    note: String,
    lines: Vec<Line>,
    /// The notes that `lines` does not show.
    other_notes: Vec<Remark>,
    write_checks: Vec<Write>,
}

#[derive(Serialize)]
struct Line {
    step: String,
    expect: String,
    state: Option<LineState>,
    text: String,
    note: String,
    step_note: String,
    triage: Option<FailedLine>,
}

/// A note on a line, or on a step if it has no `expect`.
#[derive(Serialize)]
struct Remark {
    step: String,
    expect: Option<String>,
    state: Option<LineState>,
    text: String,
    note: String,
}

#[derive(Serialize)]
struct Write {
    step: String,
    verified: bool,
    summary: String,
    evidence: Option<String>,
}

impl Listing {
    pub fn new(sheet: &Sheet, run: &TesterRun, triage: &Triage, masker: &Masker) -> Self {
        let shown = |text: &str| masker.mask(text).into_owned();
        let lines = run.troubles().map(|answer| {
            let mut entry = triage.failure(run, answer.step, answer.letter).cloned();
            entry
                .iter_mut()
                .flat_map(|it| &mut it.evidence)
                .for_each(|it| masker.mask_in_place(it));
            Line {
                step: answer.step.into(),
                expect: answer.letter.into(),
                state: answer.state,
                text: shown(&wording(sheet, &answer)),
                note: answer.note.into(),
                step_note: run.step_note(answer.step).into(),
                triage: entry,
            }
        });
        let writes = verify::confirmable(sheet, run, triage).into_iter().map(|step| {
            let check_state = triage.to_confirm(run, &step);
            let evidence = match check_state {
                WriteCheckState::Verified(it) | WriteCheckState::Unverified(it) => {
                    Some(shown(&it.evidence))
                }
                WriteCheckState::Missing | WriteCheckState::Stale => None,
            };
            let summary = match check_state {
                WriteCheckState::Verified(it) | WriteCheckState::Unverified(it)
                    if step == SERVICES || step == APP =>
                {
                    shown(it.headline())
                }
                _ => shown(&check_state.to_string()),
            };
            Write { step, verified: check_state.is_verified(), summary, evidence }
        });
        Self {
            recipe: sheet.id().into(),
            run: run.id().into(),
            tester: run.tester().into(),
            observed_version: run.observed_version().into(),
            note: run.overall_note().into(),
            lines: lines.collect(),
            other_notes: other_notes(sheet, run, masker),
            write_checks: writes.collect(),
        }
    }

    pub fn writes_are_verified(&self) -> bool {
        self.write_checks.iter().all(|check| check.verified)
    }
}

/// The line as the tester read it, in plain text.
fn wording(sheet: &Sheet, answer: &LineAnswer) -> String {
    let asked = sheet.step(answer.step).into_iter().flat_map(|step| &step.lines);
    let asked = asked.filter(|(letter, _)| letter == answer.letter).map(|(_, text)| &**text);
    let text = [answer.text].into_iter().chain(asked).find(|text| !text.is_empty());
    Markup::parse(text.unwrap_or_default()).plain()
}

fn other_notes(sheet: &Sheet, run: &TesterRun, masker: &Masker) -> Vec<Remark> {
    let answers: Vec<_> = run.answers().collect();
    let mut notes = Vec::new();
    for lines in answers.chunk_by(|one, other| one.step == other.step) {
        let step = lines[0].step;
        notes.extend(lines.iter().filter(|it| !it.is_trouble()).map(|answer| Remark {
            step: step.into(),
            expect: Some(answer.letter.into()),
            state: answer.state,
            text: masker.mask(&wording(sheet, answer)).into_owned(),
            note: answer.note.into(),
        }));
        if !lines.iter().any(LineAnswer::is_trouble) {
            let title = sheet.step(step).map_or("", |it| &it.case.info.title);
            notes.push(Remark {
                step: step.into(),
                expect: None,
                state: run.step_state(step),
                text: masker.mask(title).into_owned(),
                note: run.step_note(step).into(),
            });
        }
    }
    notes.retain(|it| !it.note.trim().is_empty());
    notes
}

impl fmt::Display for Listing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { recipe, run, .. } = self;
        writeln!(f, "{recipe}: run {run} by {}", one_line(&self.tester))?;
        quote(f, "version seen", &self.observed_version)?;
        quote(f, "note", &self.note)?;
        if self.lines.is_empty() {
            writeln!(f, "\nNo line is failed or blocked.")?;
        }
        for line in &self.lines {
            let state = line.state.map(|state| state.to_string()).unwrap_or_default();
            writeln!(f, "\n{}/{} {state}: {}", one_line(&line.step), line.expect, line.text)?;
            quote(f, "note", &line.note)?;
            quote(f, "note on the step", &line.step_note)?;
            quote(
                f,
                "triage",
                &line.triage.as_ref().map_or("none yet".into(), FailedLine::to_string),
            )?;
        }
        for Remark { step, expect, state, text, note } in &self.other_notes {
            let letter = expect.as_ref().map(|it| format!("/{it}")).unwrap_or_default();
            let state = state.map_or("unanswered".into(), |state| state.to_string());
            writeln!(f, "\n{}{letter} {state}: {text}", one_line(step))?;
            quote(f, "note", note)?;
        }
        for write in &self.write_checks {
            writeln!(f, "\n{}: {}", write.step, write.summary)?;
            if !write.verified
                && let Some(evidence) = &write.evidence
            {
                for line in evidence.lines().skip(1) {
                    writeln!(f, "    {line}")?;
                }
            }
        }
        let command = format!("uat triage {recipe} --run {run}");
        if self.lines.iter().any(|line| line.triage.is_none()) {
            write!(
                f,
                "\nTo decide: {command} --line STEP/LETTER --class CLASS --decision DECISION"
            )?;
        }
        if self.write_checks.iter().any(|write| write.evidence.is_none()) {
            write!(f, "\nTo check the writes: {command} --verify")?;
        } else if !self.writes_are_verified() {
            write!(
                f,
                "\nIf you have seen a write: {command} --confirm STEP --by NAME --evidence TEXT"
            )?;
        }
        Ok(())
    }
}

/// Every line is indented, so that a note cannot pass for uat's own words.
fn quote(f: &mut fmt::Formatter<'_>, label: &str, text: &str) -> fmt::Result {
    match text.trim() {
        "" => Ok(()),
        text => writeln!(f, "    {label}: {}", text.replace('\n', "\n      | ")),
    }
}
