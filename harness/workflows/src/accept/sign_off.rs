//! The end of a sign-off: rulings, then the evidence, then the decisions that point to it.

use std::fmt::Write;

use serde::Serialize;
use uat_engine::plan::Prepared;
use uat_engine::store::Finished;
use uat_record::{Exit, Reason, RunRecord, Verdict};

use super::evidence::inventory::Inventory;
use super::evidence::{Entry, EvidencePaths, Transcript, Unwritten};
use super::ruling::{RunResults, overall, startup_failed};
use super::scrum::{Decision, Unrecorded};
use super::sign_off_plan::Subjects;
use super::{Mode, SignOffPlan, matrix};

#[derive(Debug, Serialize)]
pub struct SignOff {
    sprint: String,
    mode: Mode,
    startup_failed: bool,
    /// One for each story, or each item.
    results: Vec<SubjectVerdict>,
    /// The transcripts and the inventory, relative to the project's root.
    files: Vec<String>,
}

#[derive(Debug, Serialize)]
struct SubjectVerdict {
    id: String,
    verdict: Verdict,
    decisions: Vec<Decided>,
}

#[derive(Debug, Serialize)]
struct Decided {
    /// `dec-0007`.
    id: String,
    /// `US-001` or `pbi-001/ac-2`.
    subject: String,
    decision: Verdict,
    rationale: String,
    evidence: String,
}

#[derive(Debug, thiserror::Error)]
pub enum Unfinished {
    #[error("no decision was recorded: {0}")]
    Evidence(#[from] Unwritten),
    #[error("{} of {all} decisions were recorded{}: {}", .why.recorded.len(), listed(&.why.recorded), .why.cause)]
    Decisions { all: usize, why: Unrecorded },
}

fn listed(ids: &[String]) -> String {
    if ids.is_empty() { String::new() } else { format!(" ({})", ids.join(", ")) }
}

/// Rules on every subject of the plan from a run that is over.
pub fn conclude(
    sign_off_plan: &SignOffPlan,
    prepared: &Prepared,
    run: &Finished,
) -> Result<SignOff, Unfinished> {
    let mut sign_off = SignOff {
        sprint: sign_off_plan.scrum.sprint.to_string(),
        mode: sign_off_plan.mode(),
        startup_failed: startup_failed(&run.record),
        results: Vec::new(),
        files: Vec::new(),
    };
    sign_off.write_evidence(sign_off_plan, prepared, run)?;
    sign_off.record(sign_off_plan)?;
    Ok(sign_off)
}

impl SignOff {
    fn write_evidence(
        &mut self,
        sign_off_plan: &SignOffPlan,
        prepared: &Prepared,
        run: &Finished,
    ) -> Result<(), Unwritten> {
        let Prepared { project, masker, .. } = prepared;
        let SignOffPlan { scrum, subjects, remarks } = sign_off_plan;
        let attempt = EvidencePaths::begin(sign_off_plan, run)?;
        let judge = RunResults::new(&run.record, attempt.app_log(), masker);
        let transcribe = |stem, title, entries: &[Entry]| {
            Transcript { stem, title, remarks, entries }.write(&attempt, masker)
        };
        if let Subjects::Stories(trace) = subjects {
            let entries = trace.stories.iter().map(|story| Entry {
                id: story.id.clone(),
                anchor: story.id.to_lowercase(),
                heading: format!("{}: {}", story.id, story.text()),
                ruling: judge.story(story),
            });
            let entries = &entries.collect::<Vec<_>>();
            let title = format!("User acceptance of {}", self.sprint);
            let transcript = &transcribe(format!("uat-{}", self.sprint), title, entries)?;
            let inventory =
                Inventory { project, scrum, trace, remarks, entries, transcript, masker };
            self.files = vec![transcript.clone(), inventory.write(&attempt)?];
            self.results
                .extend(entries.chunks(1).map(|it| SubjectVerdict::new(&it[0].id, it, transcript)));
        }
        for covered in sign_off_plan.items() {
            let entries = covered.criteria.iter().map(|criterion| Entry {
                id: criterion.id.clone(),
                anchor: format!("ac-{}", criterion.number),
                heading: format!("AC #{}: {}", criterion.number, criterion.text),
                ruling: judge.criterion(criterion),
            });
            let (item, entries) = (&covered.item, entries.collect::<Vec<_>>());
            let title = format!("Demo of {} in {}: {}", item.id, self.sprint, item.title);
            let transcript = transcribe(item.id.clone(), title, &entries)?;
            self.results.push(SubjectVerdict::new(&item.id, &entries, &transcript));
            self.files.push(transcript);
        }
        Ok(())
    }

    fn record(&mut self, sign_off_plan: &SignOffPlan) -> Result<(), Unfinished> {
        let of_items = self.mode == Mode::Demo;
        let decisions = self.results.iter().flat_map(|outcome| {
            outcome.decisions.iter().map(move |it| Decision {
                item: of_items.then(|| outcome.id.clone()),
                verdict: it.decision,
                rationale: it.rationale.clone(),
                evidence: it.evidence.clone(),
            })
        });
        let decisions: Vec<_> = decisions.collect();
        let all = decisions.len();
        let ids = sign_off_plan
            .scrum
            .record(&decisions)
            .map_err(|why| Unfinished::Decisions { all, why })?;
        for (decided, id) in self.results.iter_mut().flat_map(|it| &mut it.decisions).zip(ids) {
            decided.id = id;
        }
        Ok(())
    }

    /// The line that maul-team reads.
    pub fn report_line(&self) -> String {
        let results = self.results.iter().map(|it| {
            let ids = it.decisions.iter().flat_map(|decided| [":", &decided.id]);
            format!("{}:{}{}", it.id, it.verdict, ids.collect::<String>())
        });
        let results =
            if self.startup_failed { vec!["*:fail".to_owned()] } else { results.collect() };
        let mode = if self.mode == Mode::Uat { "uat" } else { "demo" };
        format!(
            "[{}] PO_ACCEPTANCE_REPORT mode={mode} results=[{}]",
            self.sprint,
            results.join(",")
        )
    }

    /// The decisions, the totals and the files, for a person.
    pub fn summary(&self) -> String {
        let decisions = self.results.iter().flat_map(|it| &it.decisions);
        let rows = decisions.map(|it| {
            [
                it.subject.clone(),
                format!("{:5} {}", it.decision.to_string(), it.id),
                it.rationale.clone(),
            ]
        });
        let subject = if self.mode == Mode::Uat { "Story" } else { "Criterion" };
        let mut summary = matrix::table([subject, "Decision", "Rationale"], rows);
        let [passed, failed, waived] = [Verdict::Pass, Verdict::Fail, Verdict::Waive]
            .map(|verdict| self.results.iter().filter(|it| it.verdict == verdict).count());
        let (what, sprint) =
            (if self.mode == Mode::Uat { "stories" } else { "items" }, &self.sprint);
        let _ = writeln!(
            summary,
            "The {what} of {sprint}: {passed} passed, {failed} failed, {waived} waived"
        );
        for file in &self.files {
            let _ = writeln!(summary, "Wrote {file}");
        }
        summary
    }

    /// As for a run, but that a skip is a failure, and a criterion's waiver covers its steps.
    pub fn exit(&self, record: &RunRecord) -> Exit {
        let mut decisions = self.results.iter().flat_map(|it| &it.decisions);
        let accepted = decisions.any(|it| it.decision == Verdict::Pass)
            && self.results.iter().all(|it| it.verdict != Verdict::Fail);
        let broken = record.cases.iter().any(|it| {
            it.verdict == Verdict::Fail
                && (it.human_observed || it.reason != Some(Reason::Unverifiable))
        });
        match record.exit() {
            Exit::Passed | Exit::Failed if accepted && !broken => Exit::Passed,
            exit => exit.max(Exit::Failed),
        }
    }
}

impl SubjectVerdict {
    fn new(id: &str, entries: &[Entry], transcript: &str) -> Self {
        let decisions = entries.iter().map(|it| Decided {
            id: String::new(),
            subject: it.id.clone(),
            decision: it.ruling.verdict,
            rationale: it.ruling.rationale.clone(),
            evidence: format!("{transcript}#{}", it.anchor),
        });
        let verdict = overall(entries.iter().map(|it| it.ruling.verdict));
        Self { id: id.to_owned(), verdict, decisions: decisions.collect() }
    }
}
