//! The section of a transcript that tells of one case.

use std::borrow::Cow;
use std::io::{self, Write};

use uat_record::{CaseResult, CheckRecord, Phase, Verdict};
use uat_text::markdown::{self, block, code, inline, link};

use super::item;
use crate::overview;

/// A case's section. Change the fields to fit it into another document.
pub struct Section<'a> {
    pub case: &'a CaseResult,
    pub anchor: String,
    /// Plain text.
    pub heading: String,
    /// Further `- name: text` lines, put ahead of the verdict. The text is plain.
    pub extra: Vec<(&'a str, String)>,
    /// The way from the document's folder to the run's; empty if they are one.
    pub link_base: &'a str,
    /// The logs to link to, relative to the document's folder.
    pub logs: &'a [String],
}

impl<'a> Section<'a> {
    /// The section as the run's own transcript has it.
    pub fn new(case: &'a CaseResult, logs: &'a [String]) -> Self {
        Self {
            case,
            anchor: markdown::slug(case.info.id.as_str()),
            heading: format!("{}: {}", case.info.id, case.info.title),
            extra: Vec::new(),
            link_base: "",
            logs,
        }
    }

    /// Writes a blank line, then the section.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let case = self.case;
        let anchor = html_escape::encode_double_quoted_attribute(&self.anchor);
        writeln!(out, "\n<a id=\"{anchor}\"></a>\n## {}\n", inline(&self.heading))?;
        for (name, text) in &self.extra {
            item(out, name, text)?;
        }
        writeln!(out, "- verdict: {}", case.verdict)?;
        for check in &case.checks {
            write_check(check, out)?;
        }
        item(out, "rationale", &case.summary())?;
        if case.human_observed {
            item(out, "human-observed", "this verdict rests on what a person saw")?;
        }
        for note in &case.notes {
            item(out, "note", note)?;
        }
        if case.verdict == Verdict::Fail && !case.app_log.is_empty() {
            writeln!(out, "- app log during the case:\n\n{}", block(&case.app_log, "  "))?;
        }
        self.write_links(out)
    }

    fn write_links(&self, out: &mut dyn Write) -> io::Result<()> {
        let logs = self.logs.iter().enumerate().map(|(index, path)| match file_name(path) {
            // Nearly every section has this one, so it is not escaped anew each time.
            _ if path == "app.log" => Cow::Borrowed("[app log](app.log)"),
            name if index == 0 && name.ends_with("app.log") => link("app log", path).into(),
            name => link(&name.replace(".log", " log"), path).into(),
        });
        let attachments = self.case.checks.iter().flat_map(|check| &check.attachments);
        let attachments = attachments.map(|path| match self.link_base.trim_end_matches('/') {
            "" => link(file_name(path), path).into(),
            base => link(file_name(path), &format!("{base}/{path}")).into(),
        });
        let mut links = logs.chain(attachments);
        write!(out, "- evidence_extras: {}", links.next().unwrap_or("none".into()))?;
        links.try_for_each(|link| write!(out, ", {link}"))?;
        writeln!(out)
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn write_check(check: &CheckRecord, out: &mut dyn Write) -> io::Result<()> {
    let command = check.command.trim_end_matches('\n');
    if command.contains('\n') {
        // A code span would join the lines, and they could no longer be pasted.
        writeln!(out, "- command:\n\n{}", block(command, "  "))?;
    } else {
        writeln!(out, "- command: {}", code(command))?;
    }
    writeln!(out, "- exit_code: {}", check.exit_code)?;
    let truncated = if check.output_truncated { " (truncated)" } else { "" };
    writeln!(out, "- output{truncated}:\n\n{}", block(&check.output, "  "))?;

    if check.phase == Phase::Before {
        item(out, "note", "made ahead of the scenario, for comparison")?;
    }
    if let Some(remark) = overview::read_only(check) {
        item(out, "safe", remark)?;
    }
    if check.attempts > 1 {
        writeln!(out, "- attempts: {}", check.attempts)?;
    }
    for held in &check.held {
        writeln!(out, "- held: {}", code(held))?;
    }
    for failure in &check.failures {
        let (expected, seen) = (code(&failure.expected), code(&failure.seen));
        let place = failure.quote.place.to_string();
        writeln!(out, "- failed: {expected}; saw {seen} at {}", inline(&place))?;
        if !failure.diff.is_empty() {
            writeln!(out, "\n{}", block(&failure.diff, "  "))?;
        }
    }
    if let Some(error) = &check.error {
        let (first, rest) = error.message.split_once('\n').unwrap_or((&error.message, ""));
        item(out, "error", &format!("{first} at {}", error.quote.place))?;
        if !rest.is_empty() {
            writeln!(out, "\n{}", block(rest, "  "))?;
        }
    }
    check.notes.iter().try_for_each(|note| item(out, "note", note))
}
