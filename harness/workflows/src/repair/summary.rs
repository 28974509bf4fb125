//! What a loop came to, for a person and for `--json`.

use std::fmt;

use serde::Serialize;
use uat_lang::source::display_name;
use uat_record::{CaseResult, Exit, Verdict};
use uat_text::text;

use super::plan::{Case, LoopPhase, Outcome};
use super::session::LoopSession;

/// It covers the selected cases over the plan's whole life, not one run of the loop alone.
#[derive(Debug, Serialize)]
pub struct LoopSummary {
    #[serde(skip)]
    pub exit: Exit,
    pub exit_code: u8,
    passed: usize,
    bugs_found: usize,
    bugs_fixed: usize,
    cases: Vec<Row>,
    new_tests: Vec<String>,
    files_fixed: Vec<String>,
    attention: Vec<String>,
    /// None if the loop made a branch and had nothing to commit to it.
    branch: Option<String>,
    reports: String,
}

#[derive(Debug, Serialize)]
struct Row {
    id: String,
    title: String,
    passed: bool,
    /// False if the loop ended before it had a verdict on the case.
    reached: bool,
    outcome: Option<Outcome>,
    rationale: String,
}

impl LoopSummary {
    pub(super) fn new(
        session: &LoopSession,
        judged: &[(Case, CaseResult)],
        branch: Option<String>,
        exit: Exit,
    ) -> Self {
        let cases = || judged.iter().map(|(case, _)| case);
        let rows: Vec<_> = judged
            .iter()
            .map(|(case, result)| Row {
                id: case.id.clone(),
                title: result.info.title.clone(),
                passed: result.verdict == Verdict::Pass,
                reached: result.verdict != Verdict::Skip,
                outcome: case.outcome,
                rationale: result.rationale.clone(),
            })
            .collect();
        let mut attention = Vec::new();
        for ((_, result), row) in judged.iter().zip(&rows) {
            if row.reached && !row.passed {
                attention.push(format!("{}: {}", row.id, row.rationale));
            }
            attention.extend(result.notes.iter().map(|note| format!("{}: {note}", row.id)));
        }
        attention.extend(session.notes.take());
        let mut files_fixed: Vec<_> =
            cases().flat_map(|it| &it.fixed_files).map(|it| session.presentable(it)).collect();
        files_fixed.sort();
        files_fixed.dedup();
        let bugs_fixed = cases().filter(|it| it.outcome == Some(Outcome::Fixed)).count();
        let written = cases().filter(|it| it.before_test.is_some());
        Self {
            exit,
            exit_code: exit.code(),
            passed: rows.iter().filter(|it| it.passed).count(),
            bugs_found: bugs_fixed + cases().filter(|it| it.phase == LoopPhase::Green).count(),
            bugs_fixed,
            cases: rows,
            new_tests: written
                .map(|it| session.presentable(&it.test_file.to_string_lossy()))
                .collect(),
            files_fixed,
            attention,
            branch,
            reports: display_name(&session.test_host.folder, session.test_host.root()),
        }
    }

    pub(super) fn headline(&self) -> String {
        let (cases, bugs) =
            (text::count(self.cases.len(), "case"), text::count(self.bugs_found, "bug"));
        let open = match self.cases.iter().filter(|it| !it.reached).count() {
            0 => String::new(),
            count => format!("; {count} not reached"),
        };
        format!("{} of {cases} passed; {bugs} found, {} fixed{open}", self.passed, self.bugs_fixed)
    }
}

impl fmt::Display for LoopSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.headline())?;
        let row = |it: &Row| {
            if it.passed {
                format!("pass {}: {} ({})", it.id, it.title, it.rationale)
            } else if it.reached {
                format!("FAIL {}: {}", it.id, it.title)
            } else {
                format!("not reached {}: {} ({})", it.id, it.title, it.rationale)
            }
        };
        let sections = [
            ("Cases", &self.cases.iter().map(row).collect()),
            ("New tests", &self.new_tests),
            ("Files fixed", &self.files_fixed),
            ("Needs attention", &self.attention),
        ];
        for (title, lines) in sections.iter().filter(|(_, lines)| !lines.is_empty()) {
            writeln!(f, "\n{title}:")?;
            lines.iter().try_for_each(|line| writeln!(f, "- {line}"))?;
        }
        writeln!(f)?;
        if let Some(branch) = &self.branch {
            writeln!(f, "Branch: {branch}")?;
        }
        writeln!(f, "Reports: {}", self.reports)
    }
}
