//! What `uat triage` shows of a run: each failed or blocked line, and each write check.

use std::fmt;

use serde::Serialize;
use uat_lang::check::Masker;
use uat_text::text::one_line;

use super::markup::Markup;
use super::triage::{FailedLine, Triage, WriteCheckState};
use super::{LineState, Sheet, TesterRun, verify};

#[derive(Serialize)]
pub struct Listing {
    recipe: String,
    run: String,
    tester: String,
    note: String,
    lines: Vec<Line>,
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
            let asked = sheet.step(answer.step).into_iter().flat_map(|step| &step.lines);
            let asked =
                asked.filter(|(letter, _)| letter == answer.letter).map(|(_, text)| &**text);
            let text = [answer.text].into_iter().chain(asked).find(|text| !text.is_empty());
            let mut entry = triage.failure(run, answer.step, answer.letter).cloned();
            entry
                .iter_mut()
                .flat_map(|it| &mut it.evidence)
                .for_each(|it| masker.mask_in_place(it));
            Line {
                step: answer.step.into(),
                expect: answer.letter.into(),
                state: answer.state,
                text: shown(&Markup::parse(text.unwrap_or_default()).plain()),
                note: answer.note.into(),
                step_note: run.step_note(answer.step).into(),
                triage: entry,
            }
        });
        let writes = verify::checkable(sheet, run).map(|step| {
            let check_state = triage.write_check(run, &step.id);
            let evidence = match check_state {
                WriteCheckState::Verified(it) | WriteCheckState::Unverified(it) => {
                    Some(shown(&it.evidence))
                }
                WriteCheckState::Missing | WriteCheckState::Stale => None,
            };
            let summary = shown(&check_state.to_string());
            Write { step: step.id.clone(), verified: check_state.is_verified(), summary, evidence }
        });
        Self {
            recipe: sheet.id().into(),
            run: run.id().into(),
            tester: run.tester().into(),
            note: run.overall_note().into(),
            lines: lines.collect(),
            write_checks: writes.collect(),
        }
    }

    pub fn writes_are_verified(&self) -> bool {
        self.write_checks.iter().all(|check| check.verified)
    }
}

impl fmt::Display for Listing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { recipe, run, .. } = self;
        writeln!(f, "{recipe}: run {run} by {}", one_line(&self.tester))?;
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
