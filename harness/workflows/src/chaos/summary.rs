//! What a chaos run came to: `chaos.json`, and the same for the terminal.

use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;
use uat_lang::check::Masker;
use uat_lang::source::display_name;
use uat_record::{CaseId, RunRecord};
use uat_text::style::{self, BAD, GOOD, WARNING, paint};
use uat_text::text::{count, one_line};
use uat_text::write_atomically;

use super::chaos_run::{Settings, Totals};
use super::classifier::FindingKind;
use super::finding::{FOLDER, Finding};

const SCHEMA: &str = "uat/chaos/1";
const FILE: &str = "chaos.json";

#[derive(Debug, Serialize)]
pub struct ChaosSummary {
    schema: &'static str,
    seed: u64,
    /// How many variations there are, and how many were tried.
    possible: usize,
    tried: usize,
    findings: Vec<Entry>,
    incomplete: Vec<Gap>,
    exit_code: u8,
    folder: String,
    #[serde(skip)]
    path: PathBuf,
    #[serde(skip)]
    max: usize,
}

#[derive(Debug, Serialize)]
struct Entry {
    id: String,
    sort: FindingKind,
    request: String,
    input: Option<String>,
    variations: Vec<String>,
    seen: String,
    cases: Vec<CaseId>,
    /// From the run's folder.
    recipe: String,
    #[serde(skip)]
    headline: String,
}

/// A request that cannot count as sound, although it need not have a finding.
#[derive(Debug, Serialize)]
struct Gap {
    case: String,
    why: String,
}

impl ChaosSummary {
    pub(super) fn new(
        totals: &Totals,
        settings: &Settings,
        record: &RunRecord,
        folder: &Path,
        masker: &Masker,
    ) -> Self {
        let mask = |text: &str| masker.mask(text).into_owned();
        let entry = |finding: &Finding| Entry {
            id: finding.id.clone(),
            sort: finding.sort,
            request: mask(&finding.shape),
            input: finding.input().map(|it| mask(&it.name)),
            variations: finding.variations().into_iter().map(str::to_owned).collect(),
            seen: mask(&finding.seen),
            cases: finding.cases.clone(),
            recipe: format!("{FOLDER}/{}.toml", finding.id),
            headline: mask(&finding.headline()),
        };
        let gaps =
            totals.troubles.iter().map(|(case, why)| Gap { case: case.clone(), why: mask(why) });
        Self {
            schema: SCHEMA,
            seed: settings.seed,
            possible: totals.possible,
            tried: totals.tried,
            findings: totals.findings.all.iter().map(entry).collect(),
            incomplete: gaps.collect(),
            exit_code: record.exit_code,
            folder: folder.display().to_string(),
            path: folder.to_owned(),
            max: settings.max,
        }
    }

    pub(super) fn write(&self) -> io::Result<()> {
        write_atomically(&self.path.join(FILE), |out| {
            serde_json::to_writer_pretty(&mut *out, self)?;
            writeln!(out)
        })
    }

    pub fn render(&self, record: &RunRecord) -> String {
        let colour = style::stdout_colour();
        let shown = |text: &str| style::plain(&one_line(text)).into_owned();
        let folder = shown(&display_name(&self.path, &std::env::current_dir().unwrap_or_default()));
        let mut lines = vec![String::new()];
        for Entry { headline, seen, recipe, .. } in &self.findings {
            lines.push(format!("{} {}", paint(colour, BAD, "FINDING"), shown(headline)));
            lines.push(format!("        {}\n        uat run {folder}/{recipe}\n", shown(seen)));
        }
        for Gap { case, why } in &self.incomplete {
            lines.push(format!(
                "{} {case}: {}\n",
                paint(colour, WARNING, "INCOMPLETE"),
                shown(why)
            ));
        }
        for problem in &record.problems {
            let text = format!("{}\n{}", problem.message, problem.log_tail);
            lines.push(format!(
                "{} {}\n",
                paint(colour, BAD, problem.reason),
                style::plain(text.trim_end())
            ));
        }
        let (style, verdict) = match (self.findings.len(), self.exit_code) {
            (0, 0) => (GOOD, "No findings".to_owned()),
            (0, _) => (WARNING, "Incomplete, with no findings".to_owned()),
            (number, _) => (BAD, count(number, "finding")),
        };
        let bound = if self.max < self.possible { "; raise --max for the rest" } else { "" };
        lines.push(format!(
            "{}: tried {} of {} on {}, with --seed {}{bound}",
            paint(colour, style, verdict),
            self.tried,
            count(self.possible, "variation"),
            count(record.cases.iter().filter(|it| it.info.place.is_some()).count(), "request"),
            self.seed,
        ));
        lines.push(format!("Reports in {folder}"));
        lines.join("\n")
    }
}
