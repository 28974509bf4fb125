//! GitHub Actions: annotations on the lines that failed, and a summary of the job.

use std::env;
use std::fs::OpenOptions;
use std::io::{self, Write};
use std::path::Path;

use uat_record::{Place, RunRecord};
use uat_text::actions::ON_ACTIONS;
use uat_text::markdown::{block, strict};
use uat_text::{style, text};

use crate::paths::Paths;
use crate::{coverage, overview};

/// GitHub shows ten errors a step, and fifty annotations a job.
const ANNOTATIONS: usize = 50;
/// These keep the summary far below the 1 MiB that GitHub takes from a step.
const ROWS: usize = 100;
const REMARKS: usize = 10;
const UNMET_NAMED: usize = 30;
const TEXT_BYTES: usize = 500;
const LOG_BYTES: usize = 4000;

/// On GitHub Actions, prints the annotations and adds to the step's summary. Elsewhere, nothing.
pub fn publish(record: &RunRecord) {
    if !*ON_ACTIONS {
        return;
    }
    let paths = match env::var_os("GITHUB_WORKSPACE") {
        Some(workspace) => Paths::from_folder(record, Path::new(&workspace)),
        None => Paths::from_working_directory(record),
    };
    let _ = io::stdout().write_all(annotations(record, &paths).concat().as_bytes());
    let Some(path) = env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty()) else {
        return;
    };
    let file = OpenOptions::new().create(true).append(true).open(&path);
    if let Err(cause) = file.and_then(|file| write_summary(record, &paths, file)) {
        let warning = format!("cannot write the job summary {}: {cause}", path.display());
        let _ = writeln!(io::stderr(), "warning: {}", style::plain(&warning));
    }
}

fn annotations(record: &RunRecord, paths: &Paths) -> Vec<String> {
    let problems = record.problems.iter().map(|problem| {
        let message = format!("{}\n{}", problem.message, text::tail(&problem.log_tail, LOG_BYTES));
        annotation("error", &problem.reason.to_string(), None, &message)
    });
    // A problem is told once, not again for each case that it failed.
    let own = overview::failed(record)
        .filter(|case| overview::problems(record, case.reason).next().is_none());
    let cases = own.map(|case| {
        let title = format!("{}: {}", case.info.id, case.info.title);
        let place = overview::culprit(case).map(|place| paths.place(place));
        annotation("error", &title, place, &text::head(&case.summary(), LOG_BYTES))
    });
    let mut lines: Vec<_> = problems.chain(cases).take(ANNOTATIONS).collect();
    if lines.is_empty() && record.exit_code != 0 {
        lines.push(annotation("error", "uat", None, &overview::totals(record)));
    }
    let stops = overview::stop_warnings(&record.stops);
    lines.extend(stops.iter().map(|warning| annotation("warning", "uat", None, warning)));
    lines
}

fn annotation(level: &str, title: &str, place: Option<Place>, message: &str) -> String {
    let data = |text: &str| style::plain(text).replace('%', "%25").replace('\n', "%0A");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let place = place.map_or_else(String::new, |Place { file, line, column }| {
        format!("file={},line={line},col={column},", property(&file))
    });
    let title = property(&text::head(&text::one_line(title), 250));
    format!("::{level} {place}title={title}::{}\n", data(message.trim_end()))
}

fn write_summary(record: &RunRecord, paths: &Paths, file: impl Write) -> io::Result<()> {
    let mut out = io::BufWriter::new(file);
    let short = |text: &str| strict(&text::head(text, TEXT_BYTES));
    let sign = if record.exit_code == 0 { "✅" } else { "❌" };
    writeln!(out, "\n## {sign} uat: {}\n", overview::outcome(record))?;
    writeln!(out, "{} ({})\n", overview::totals(record), overview::duration(record.duration_ms))?;
    for problem in record.problems.iter().take(REMARKS) {
        writeln!(out, "**{}**: {}\n", problem.reason, short(&problem.message))?;
        if !problem.log_tail.is_empty() {
            writeln!(out, "{}", block(&text::tail(&problem.log_tail, LOG_BYTES), ""))?;
        }
    }
    if record.summary.failed > 0 {
        writeln!(out, "| Failed case | Why | Where |\n|---|---|---|")?;
        for case in overview::failed(record).take(ROWS) {
            let name = short(&format!("{}: {}", case.info.id, case.info.title));
            let place = overview::culprit(case).map(|place| paths.place(place).to_string());
            let (why, place) = (short(&case.summary()), short(&place.unwrap_or_default()));
            writeln!(out, "| {name} | {why} | {place} |")?;
        }
        writeln!(out)?;
    }
    if record.summary.failed > ROWS {
        writeln!(out, "The reports hold {} more.\n", record.summary.failed - ROWS)?;
    }
    for warning in overview::stop_warnings(&record.stops).iter().take(REMARKS) {
        writeln!(out, "- Warning: {}", short(warning))?;
    }
    for line in overview::exclusions(record, REMARKS).iter().take(REMARKS) {
        writeln!(out, "- Excluded {}", short(line))?;
    }
    for it in record.coverage.iter().take(REMARKS) {
        writeln!(out, "- Coverage: {}", short(&coverage::headline(it)))?;
        let unmet = overview::list(&coverage::unmet(it), UNMET_NAMED);
        if !unmet.is_empty() {
            writeln!(out, "  - Not met: {}", strict(&text::head(&unmet, LOG_BYTES)))?;
        }
    }
    out.flush()
}
