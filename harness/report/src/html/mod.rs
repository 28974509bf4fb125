//! `report.html`: one page that holds the run as JSON, and the scripts that show it.

mod screenshots;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use serde::{Serialize, Serializer};
use uat_record::{
    CaseResult, Coverage, CoverageItem, Problem, RunInfo, RunRecord, Summary, Verdict,
};
use uat_text::text;

use crate::{coverage, overview};

const PAGE: &str = include_str!("page.html");
const STYLE: &str = include_str!("page.css");
/// Builds elements from text, for any page.
pub const DOM_SCRIPT: &str = include_str!("dom.js");
/// Joined into one module, each after those that it imports.
const SCRIPTS: [&str; 12] = [
    include_str!("data.js"),
    DOM_SCRIPT,
    include_str!("attachment.js"),
    include_str!("case.js"),
    include_str!("search.js"),
    include_str!("list.js"),
    include_str!("timeline.js"),
    include_str!("coverage.js"),
    include_str!("requirements.js"),
    include_str!("declared.js"),
    include_str!("address.js"),
    include_str!("main.js"),
];

/// How much evidence the page holds for failed cases, and for the rest, so that it opens quickly.
const FAILED_EVIDENCE_BYTES: usize = 16_000_000;
const OTHER_EVIDENCE_BYTES: usize = 4_000_000;

/// What `data.js` reads.
#[derive(Serialize)]
struct Data<'a> {
    run: &'a RunInfo,
    outcome: &'a str,
    caveat: Option<String>,
    exit_code: u8,
    url: Option<&'a str>,
    duration_ms: u64,
    summary: Summary,
    problems: &'a [Problem],
    warnings: Vec<String>,
    exclusions: Vec<String>,
    coverage: Vec<Declared>,
    screenshots: BTreeMap<&'a str, String>,
    #[serde(serialize_with = "cases_within_bounds")]
    cases: &'a RunRecord,
}

#[derive(Serialize)]
struct Declared {
    headline: String,
    items: Vec<CoverageItem>,
}

impl Declared {
    fn new(declared: &Coverage) -> Self {
        let mut items = declared.items.clone();
        if coverage::has_stock_outcomes(declared) {
            for item in &mut items {
                item.outcomes.retain(|it| it.met);
            }
        }
        Self { headline: coverage::headline(declared), items }
    }
}

/// Writes the page of a run whose folder is `dir`.
pub fn write(record: &RunRecord, dir: &Path, out: &mut dyn Write) -> io::Result<()> {
    // Every second piece of the page is the name of a slot.
    for (index, piece) in PAGE.split("@@").enumerate() {
        match piece {
            _ if index % 2 == 0 => out.write_all(piece.as_bytes())?,
            "style" => write!(out, "<style>\n{STYLE}</style>")?,
            "data" => write_data(record, dir, out)?,
            "script" => {
                let lines = SCRIPTS.iter().flat_map(|script| script.lines());
                for line in lines.filter(|line| !line.starts_with("import ")) {
                    writeln!(out, "{line}")?;
                }
            }
            "headline" => {
                let headline =
                    format!("{}: {}", overview::outcome(record), overview::totals(record));
                html_escape::encode_text_to_writer(text::one_line(&headline), &mut &mut *out)?;
            }
            slot => unreachable!("page.html has no slot {slot}"),
        }
    }
    Ok(())
}

fn write_data(record: &RunRecord, dir: &Path, out: &mut dyn Write) -> io::Result<()> {
    let data = Data {
        run: &record.run,
        outcome: overview::outcome(record),
        caveat: overview::caveat(record),
        exit_code: record.exit_code,
        url: record.url.as_deref(),
        duration_ms: record.duration_ms,
        summary: record.summary,
        problems: &record.problems,
        warnings: overview::stop_warnings(&record.stops),
        exclusions: overview::exclusions(record, 50),
        coverage: (record.coverage.iter()).map(Declared::new).collect(),
        screenshots: screenshots::embed(record, dir),
        cases: record,
    };
    let mut out = BufWriter::with_capacity(64 * 1024, ScriptSafe(out));
    serde_json::to_writer(&mut out, &data)?;
    out.flush()
}

fn cases_within_bounds<S: Serializer>(record: &RunRecord, to: S) -> Result<S::Ok, S::Error> {
    let (mut failed_room, mut other_room) = (FAILED_EVIDENCE_BYTES, OTHER_EVIDENCE_BYTES);
    to.collect_seq(record.cases.iter().map(|case| {
        let room = if case.verdict == Verdict::Fail { &mut failed_room } else { &mut other_room };
        let Some(left) = room.checked_sub(evidence_bytes(case)) else {
            return Cow::Owned(without_evidence(case));
        };
        *room = left;
        Cow::Borrowed(&**case)
    }))
}

/// Roughly what a case's checks and log take in the page.
fn evidence_bytes(case: &CaseResult) -> usize {
    let checks = case.checks.iter().map(|check| {
        let quoted: usize = check.failures.iter().map(|failure| failure.quote.line.len()).sum();
        200 + check.command.len() + check.output.len() + quoted
    });
    checks.sum::<usize>() + case.app_log.len()
}

fn without_evidence(case: &CaseResult) -> CaseResult {
    let mut notes = case.notes.clone();
    notes.push("its checks are in transcript.md".to_owned());
    CaseResult {
        info: case.info.clone(),
        rationale: case.rationale.clone(),
        checks: Vec::new(),
        app_log: String::new(),
        notes,
        unprovable: case.unprovable.clone(),
        ..*case
    }
}

/// Passes JSON on with every `<` escaped, so that nothing in it can end its `<script>` element.
struct ScriptSafe<'a>(&'a mut dyn Write);

impl Write for ScriptSafe<'_> {
    fn write(&mut self, json: &[u8]) -> io::Result<usize> {
        let mut done = 0;
        for at in memchr::memchr_iter(b'<', json) {
            self.0.write_all(&json[done..at])?;
            self.0.write_all(br"\u003c")?;
            done = at + 1;
        }
        self.0.write_all(&json[done..])?;
        Ok(json.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
