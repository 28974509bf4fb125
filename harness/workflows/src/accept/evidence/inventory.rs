//! The inventory of a sprint's stories: writing it, and holding a later attempt to the earlier ones.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};
use std::path::PathBuf;
use std::{fs, iter};

use uat_engine::project::Project;
use uat_lang::check::Masker;
use uat_lang::check::{NO_VARIABLES, keeping_braces};
use uat_lang::source::{Diagnostic, Diagnostics, Origin, Source};
use uat_record::Verdict;
use uat_report::transcript::item;
use uat_text::markdown::{code, inline, link, strict};

use super::{Entry, EvidencePaths, Unwritten};
use crate::accept::documents::outline::{self, Shape};
use crate::accept::ruling::{Ruling, overall};
use crate::accept::scrum::{PO, Remark};
use crate::accept::trace::{Story, story_number};
use crate::accept::{Scrum, Trace};

fn stem(scrum: &Scrum) -> String {
    format!("uat-stories-{}", scrum.sprint)
}

/// Refuses a story that an earlier inventory of the sprint has, and that is neither here nor retired.
pub fn check_none_is_gone(
    project: &Project,
    scrum: &Scrum,
    trace: &Trace,
    found: &mut Diagnostics,
) {
    let mut gone = earlier_stories(scrum, found);
    for story in &trace.stories {
        gone.remove(&story.id);
    }
    for (id, _) in &project.file.requirements.retired.0 {
        gone.remove(&id.value);
        if trace.stories.iter().any(|it| it.id == id.value) {
            let message = format!("{} is still in a recipe, so it is not retired", id.value);
            found.push(Diagnostic::warning(message).at(&project.at(id.span)));
        }
    }
    for (id, origin) in gone {
        let message = format!("{id} was in an earlier inventory of {}, and is gone", scrum.sprint);
        let help = format!("bring it back, or say why under [requirements.retired]: {id} = \"…\"");
        found.push(Diagnostic::error(message).at(&origin).help(help));
    }
}

/// The sprint's inventories, whoever wrote them.
fn inventories(scrum: &Scrum) -> io::Result<Vec<PathBuf>> {
    let stem = stem(scrum);
    let is_inventory = |name: &str| {
        let suffix = name.strip_prefix(&stem).and_then(|it| it.strip_suffix(".md"));
        suffix.is_some_and(|it| it.is_empty() || it.starts_with("-r"))
    };
    let files = match fs::read_dir(scrum.root.join(PO)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        files => files?.flatten(),
    };
    let files = files.filter(|it| is_inventory(&it.file_name().to_string_lossy()));
    Ok(files.map(|it| it.path()).collect())
}

/// The ids that open a heading, an item or a row of an earlier inventory.
fn earlier_stories(scrum: &Scrum, found: &mut Diagnostics) -> BTreeMap<String, Origin> {
    let unreadable = |error| Diagnostic::error(format!("cannot read {PO}: {error}"));
    let mut stories = BTreeMap::new();
    for file in found.keep(inventories(scrum).map_err(unreadable)).unwrap_or_default() {
        let Some(source) = found.keep(Source::read(&file, &scrum.root)) else { continue };
        for block in outline::blocks(&source.text).iter().filter(|it| it.shape != Shape::Paragraph)
        {
            let mut words = block.parts[0].trim().split(|c: char| !c.is_alphanumeric() && c != '-');
            if let Some(id) = words.next().filter(|it| story_number(it).is_some()) {
                stories.entry(id.to_owned()).or_insert(block.origin(&source));
            }
        }
    }
    stories
}

pub struct Inventory<'a> {
    pub project: &'a Project,
    pub scrum: &'a Scrum,
    pub trace: &'a Trace,
    pub remarks: &'a [Remark],
    /// One for each of the trace's stories.
    pub entries: &'a [Entry],
    /// The transcript's name.
    pub transcript: &'a str,
    pub masker: &'a Masker,
}

impl Inventory<'_> {
    /// Writes it. Gives the file's name.
    pub fn write(&self, attempt: &EvidencePaths<'_>) -> Result<String, Unwritten> {
        let result = overall(self.entries.iter().map(|it| it.ruling.verdict));
        attempt.write(&stem(self.scrum), result, |out| {
            writeln!(out, "# The stories of {}\n", self.scrum.sprint)?;
            item(out, "result", &result.to_string())?;
            item(out, "requirements", &self.trace.requirements.files)?;
            for (name, text) in self.remarks {
                item(out, name, &self.masker.mask(text))?;
            }
            for (story, entry) in self.trace.stories.iter().zip(self.entries) {
                self.write_story(story, entry, out)?;
            }
            writeln!(out, "\n## Appendix")?;
            self.write_matrix(out)?;
            self.write_exceptions(out)
        })
    }

    fn write_story(&self, story: &Story, entry: &Entry, out: &mut dyn Write) -> io::Result<()> {
        let case = story.case();
        writeln!(out, "\n## {}\n", inline(&self.masker.mask(&entry.heading)))?;
        item(out, "source requirements", &case.info.requirements.join(", "))?;
        writeln!(out, "- scenario:{}", if case.checks().next().is_none() { " none" } else { "" })?;
        let roles = iter::repeat_n("", case.scenario.len()).chain(iter::repeat("verify with "));
        for (check, role) in case.checks().zip(roles) {
            let text = check.text.text(&keeping_braces(NO_VARIABLES));
            let (kind, text) = (strict(check.kind_name()), text.unwrap_or_default());
            writeln!(out, "  1. {role}{kind}: {}", code(self.masker.mask(&text).trim()))?;
        }
        if story.cases.len() > 1 {
            item(out, "rows", &story.cases.len().to_string())?;
        }
        item(out, "verdict", &entry.ruling.verdict.to_string())?;
        item(out, "feedback", &entry.ruling.rationale)?;
        let target = link("transcript", file_name(self.transcript));
        writeln!(out, "- evidence: {}#{})", target.trim_end_matches(')'), entry.anchor)
    }

    fn write_matrix(&self, out: &mut dyn Write) -> io::Result<()> {
        let rulings = self.rulings();
        let with_verdicts = |ids: &[String]| {
            let each = ids.iter().map(|id| format!("{id} ({})", rulings[id.as_str()].verdict));
            each.collect::<Vec<_>>().join(", ")
        };
        let rows = self.trace.rows().map(|(it, ids)| match it.exemption() {
            Some((word, _)) if ids.is_empty() => [it.id.clone(), word.to_owned(), it.text.clone()],
            _ => [it.id.clone(), with_verdicts(ids), it.text.clone()],
        });
        self.table("Requirements to stories", ["Requirement", "Stories", "Text"], rows, out)?;
        let rows = self.trace.stories.iter().zip(self.entries).map(|(story, entry)| {
            let requirements = story.case().info.requirements.join(", ");
            [story.id.clone(), requirements, entry.ruling.verdict.to_string()]
        });
        self.table("Stories to requirements", ["Story", "Requirements", "Verdict"], rows, out)?;
        let rows = self.trace.release_rows();
        let rows =
            rows.map(|(at, text, ids)| [at.to_string(), with_verdicts(ids), text.to_owned()]);
        self.table("Release criteria", ["Criterion", "Stories", "Text"], rows, out)
    }

    fn write_exceptions(&self, out: &mut dyn Write) -> io::Result<()> {
        let (trace, rulings) = (self.trace, self.rulings());
        let rows = trace.uncovered().map(|it| [it.id.clone(), it.text.clone()]);
        self.table("Uncovered requirements", ["Requirement", "Text"], rows, out)?;
        let links = trace.rows().flat_map(|(it, ids)| ids.iter().map(move |id| (it, id)));
        let rows = links.filter_map(|(it, id)| {
            let ruling = rulings.get(id.as_str()).filter(|it| it.verdict == Verdict::Waive)?;
            Some([it.id.clone(), id.clone(), ruling.rationale.clone()])
        });
        self.table("Waived requirements", ["Requirement", "Story", "Reason"], rows, out)?;
        let rows = trace.rows().filter_map(|(it, _)| Some([it.id.clone(), it.excluded.clone()?]));
        self.table("Excluded requirements", ["Requirement", "Reason"], rows, out)?;
        let rows = trace.rows().filter_map(|(it, _)| Some([it.id.clone(), it.deferred.clone()?]));
        self.table("Deferred requirements", ["Requirement", "Reason"], rows, out)?;
        let retired = self.project.file.requirements.retired.0.iter();
        let rows = retired
            .filter(|(id, _)| !rulings.contains_key(id.as_str()))
            .map(|(id, reason)| [id.value.clone(), reason.value.clone()]);
        self.table("Retired stories", ["Story", "Reason"], rows, out)
    }

    fn rulings(&self) -> HashMap<&str, &Ruling> {
        self.entries.iter().map(|it| (it.id.as_str(), &it.ruling)).collect()
    }

    fn table<const N: usize>(
        &self,
        title: &str,
        header: [&str; N],
        rows: impl Iterator<Item = [String; N]>,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        writeln!(out, "\n### {title}\n")?;
        let mut rows = rows.peekable();
        if rows.peek().is_none() {
            return writeln!(out, "None.");
        }
        writeln!(out, "| {} |\n|{}", header.join(" | "), "---|".repeat(N))?;
        rows.try_for_each(|row| {
            writeln!(out, "| {} |", row.map(|cell| strict(&self.masker.mask(&cell))).join(" | "))
        })
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default()
}
