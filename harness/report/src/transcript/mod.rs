//! `transcript.md`: a short head, then one section a case.

mod section;

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, Write};

pub use section::Section;

use uat_record::RunRecord;
use uat_text::markdown::{block, inline};

use crate::overview;

pub fn write(record: &RunRecord, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "# Acceptance run {}\n", inline(&record.run.id))?;
    write_head(record, out)?;
    let mut anchors = HashSet::with_capacity(record.cases.len());
    for (index, case) in record.cases.iter().enumerate() {
        let mut section = Section::new(case, record.run.logs_of(case.job));
        // `a-b/c` and `a/b-c` have one slug. No slug holds two hyphens in a row.
        if !anchors.insert(BuildHasherDefault::<DefaultHasher>::new().hash_one(&section.anchor)) {
            section.anchor = format!("{}--{}", section.anchor, index + 1);
        }
        section.write(out)?;
    }
    Ok(())
}

/// The list that opens a transcript: how the run came out, and what went wrong around the cases.
pub fn write_head(record: &RunRecord, out: &mut dyn Write) -> io::Result<()> {
    let run = &record.run;
    let outcome = overview::outcome(record).to_lowercase();
    item(out, "result", &format!("{outcome} (exit {})", record.exit_code))?;
    item(out, "cases", &overview::totals(record))?;
    item(out, "started", &run.started_at)?;
    item(out, "duration", &overview::duration(record.duration_ms))?;
    let settings = [
        ("url", record.url.clone()),
        ("profile", run.profile.clone()),
        ("shard", run.shard.as_ref().map(|shard| format!("{}/{}", shard.index, shard.count))),
        ("option", run.skip_manual.then(|| "--skip-manual".to_owned())),
        ("option", run.prove.then(|| "--prove".to_owned())),
        ("option", run.repeat.map(|rounds| format!("--repeat {rounds}"))),
    ];
    for (name, value) in settings {
        if let Some(value) = value {
            item(out, name, &value)?;
        }
    }
    item(out, "uat", &run.uat_version)?;
    for plugin in run.plugins.iter().filter(|it| !it.built_in) {
        item(out, "plugin", &format!("{} {}", plugin.name, plugin.version))?;
    }
    for line in overview::exclusions(record, usize::MAX) {
        item(out, "excluded", &line)?;
    }
    for line in overview::stop_warnings(&record.stops) {
        item(out, "stop", &line)?;
    }
    write_problems(record, out)
}

/// An item for each problem with the app or the harness.
pub fn write_problems(record: &RunRecord, out: &mut dyn Write) -> io::Result<()> {
    for problem in &record.problems {
        item(out, "problem", &format!("{}: {}", problem.reason, problem.message))?;
        if !problem.log_tail.is_empty() {
            writeln!(out, "\n{}", block(&problem.log_tail, "  "))?;
        }
    }
    Ok(())
}

/// `- name: text`
pub fn item(out: &mut dyn Write, name: &str, text: &str) -> io::Result<()> {
    writeln!(out, "- {name}: {}", inline(text))
}
