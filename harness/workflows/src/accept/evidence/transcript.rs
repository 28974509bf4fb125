//! The transcript of a sprint's stories, or of one item's criteria.

use std::io::{self, Write};

use uat_engine::store::folder::ARTIFACTS;
use uat_lang::check::Masker;
use uat_lang::source::display_name;
use uat_record::{CaseResult, Verdict};
use uat_report::transcript::{Section, item, write_problems};
use uat_text::markdown::inline;

use super::{EvidencePaths, Unwritten};
use crate::accept::ruling::{Ruling, overall, startup_failed};
use crate::accept::scrum::Remark;

/// A story or a criterion, and how it came out.
pub struct Entry {
    /// `US-001` or `pbi-001/ac-2`.
    pub id: String,
    pub anchor: String,
    pub heading: String,
    pub ruling: Ruling,
}

pub struct Transcript<'a> {
    /// The file's name, without the attempt and the extension.
    pub stem: String,
    pub title: String,
    pub remarks: &'a [Remark],
    pub entries: &'a [Entry],
}

impl Transcript<'_> {
    /// Writes it, with copies of the screenshots that it links to. Gives its name.
    pub fn write(&self, attempt: &EvidencePaths<'_>, masker: &Masker) -> Result<String, Unwritten> {
        let cases = self.entries.iter().map(|entry| {
            let mut case = merged(&entry.ruling);
            keep_attachments(&mut case, attempt).map(|()| case)
        });
        let cases: Vec<_> = cases.collect::<Result<_, _>>()?;
        attempt.write(&self.stem, self.result(), |out| {
            writeln!(out, "# {}\n", inline(&masker.mask(&self.title)))?;
            self.write_head(attempt, masker, out)?;
            for (entry, case) in self.entries.iter().zip(&cases) {
                let mut section = Section::new(case, &attempt.logs);
                section.anchor.clone_from(&entry.anchor);
                section.heading = masker.mask(&entry.heading).into_owned();
                section.link_base = &attempt.assets;
                if startup_failed(&attempt.run.record) {
                    section.extra.push(("startup_failed", "true".to_owned()));
                }
                section.write(out)?;
            }
            Ok(())
        })
    }

    fn result(&self) -> Verdict {
        overall(self.entries.iter().map(|it| it.ruling.verdict))
    }

    fn write_head(
        &self,
        attempt: &EvidencePaths<'_>,
        masker: &Masker,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let record = &attempt.run.record;
        item(out, "result", &self.result().to_string())?;
        if self.entries.is_empty() {
            item(out, "note", "there are no acceptance criteria, so nothing was verified")?;
        }
        for (name, text) in self.remarks {
            item(out, name, &masker.mask(text))?;
        }
        item(out, "started", &record.run.started_at)?;
        for (name, value) in [("url", &record.url), ("profile", &record.run.profile)] {
            value.as_ref().map_or(Ok(()), |value| item(out, name, value))?;
        }
        item(out, "run", &display_name(&attempt.run.folder, attempt.root))?;
        item(out, "uat", &record.run.uat_version)?;
        write_problems(record, out)
    }
}

/// The ruling as one case, with the checks and notes of all that it rests on.
fn merged(ruling: &Ruling) -> CaseResult {
    let mut case = CaseResult::new(ruling.results[0].info.clone(), None, &ruling.rationale);
    case.verdict = ruling.verdict;
    let several = ruling.results.len() > 1;
    for result in &ruling.results {
        let id = &result.info.id;
        case.checks.extend(result.checks.iter().cloned().map(|mut check| {
            if several {
                check.notes.push(format!("a check of {id}"));
            }
            check
        }));
        if several {
            case.notes.push(format!("{id}: {}, {}", result.verdict, result.summary()));
        }
        case.notes.extend(result.notes.iter().cloned());
        case.human_observed |= result.human_observed && ruling.verdict != Verdict::Fail;
        if result.verdict == Verdict::Fail && case.app_log.is_empty() {
            case.app_log.clone_from(&result.app_log);
        }
    }
    case
}

/// Copies the attachments out of the run's folder, which is not kept, and renames them to match.
fn keep_attachments(case: &mut CaseResult, attempt: &EvidencePaths<'_>) -> Result<(), Unwritten> {
    for check in &mut case.checks {
        for path in std::mem::take(&mut check.attachments) {
            let name = path.strip_prefix(ARTIFACTS).unwrap_or(&path).trim_start_matches('/');
            let stays_inside = name.split('/').all(|part| part != "..");
            if stays_inside && attempt.copy(&path, &format!("{}/{name}", attempt.assets))? {
                check.attachments.push(name.to_owned());
            }
        }
    }
    Ok(())
}
