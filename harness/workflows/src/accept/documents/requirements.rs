//! Reads the requirements document.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;
use indexmap::map::Entry;
use uat_engine::project::Project;
use uat_lang::check::did_you_mean;
use uat_lang::source::{Diagnostic, Diagnostics, Origin, Source};
use uat_record::RequirementInfo;

use super::id;
use super::outline::{self, Block, Shape, words};

const DEFAULT_FILE: &str = "docs/requirements.md";

/// What stands between an id and its text.
const SEPARATORS: [char; 6] = [':', '：', '-', '–', '—', '|'];

#[derive(Debug)]
pub struct Requirement {
    pub id: String,
    pub text: String,
    pub functional: bool,
    /// Why no story need cover it.
    pub excluded: Option<String>,
    pub origin: Origin,
}

#[derive(Debug)]
pub struct Requirements {
    /// The document, as messages name it.
    pub file: Arc<str>,
    /// By id in capitals, in the document's order. Only the leaves of a group are here.
    leaves: IndexMap<String, Requirement>,
}

pub(super) fn path(project: &Project) -> PathBuf {
    project.root.join(project.file.requirements.file.as_ref().map_or(DEFAULT_FILE, |it| it))
}

impl Requirements {
    /// Warnings go to `found`.
    pub fn read(project: &Project, found: &mut Diagnostics) -> Result<Self, Diagnostic> {
        let source = Source::read(&path(project), &project.root).map_err(|error| match &project
            .file
            .requirements
            .file
        {
            Some(file) => error.at(&project.at(file.span)),
            None => error.help("name the document in uat.toml: [requirements] file = \"…\""),
        })?;
        let mut leaves = definitions(&source, found)?;
        if leaves.is_empty() {
            let help = "start a heading, list item, paragraph or table row with an id such as FR-001 or NFR-001";
            let message = format!("{} defines no requirement with an id", source.name);
            return Err(Diagnostic::error(message).help(help));
        }
        let groups: HashSet<_> =
            leaves.keys().flat_map(|it| id::groups(it)).map(str::to_owned).collect();
        leaves.retain(|key, _| !groups.contains(key));
        let mut requirements = Self { file: source.name.clone(), leaves };
        requirements.exclude(project, found);
        Ok(requirements)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Requirement> {
        self.leaves.values()
    }

    /// The position of the requirement with this id.
    pub fn position(&self, id: &str) -> Option<usize> {
        self.leaves.get_index_of(&id.trim().to_ascii_uppercase())
    }

    /// What to tell someone who wrote `id`, which is no requirement's.
    pub fn hint(&self, id: &str) -> Option<String> {
        match self.iter().find(|it| is_in_group(&it.id, id)) {
            Some(part) => Some(format!("{id} is a group: name its parts, such as {}", part.id)),
            None => did_you_mean(id, self.iter().map(|it| &it.id)),
        }
    }

    pub fn info(&self) -> Vec<RequirementInfo> {
        let info = |it: &Requirement| RequirementInfo {
            id: it.id.clone(),
            text: it.text.clone(),
            excluded: it.excluded.clone(),
        };
        self.iter().map(info).collect()
    }

    fn exclude(&mut self, project: &Project, found: &mut Diagnostics) {
        for (id, reason) in &project.file.requirements.excluded.0 {
            let named =
                |it: &&mut Requirement| it.id.eq_ignore_ascii_case(id) || is_in_group(&it.id, id);
            let (functional, others): (Vec<_>, Vec<_>) =
                self.leaves.values_mut().filter(named).partition(|it| it.functional);
            let unknown = functional.is_empty() && others.is_empty();
            let warning = if unknown {
                Some(format!("the exclusion names no requirement: `{}`", id.value))
            } else {
                functional.first().map(|it| format!("{} is functional, so it needs a story", it.id))
            };
            for requirement in others {
                requirement.excluded = Some(reason.value.clone());
            }
            if let Some(warning) = warning {
                let help = if unknown { self.hint(id) } else { None };
                found.push(Diagnostic::warning(warning).at(&project.at(id.span)).maybe_help(help));
            }
        }
    }
}

fn is_in_group(id: &str, group: &str) -> bool {
    id::groups(id).any(|it| it.eq_ignore_ascii_case(group))
}

/// Every id that the document defines. The first definition counts: tables of contents and of
/// traceability repeat them.
fn definitions(
    source: &Arc<Source>,
    found: &mut Diagnostics,
) -> Result<IndexMap<String, Requirement>, Diagnostic> {
    let blocks = outline::blocks(&source.text);
    let mut all = IndexMap::<String, Requirement>::new();
    let mut in_this_section = Vec::new();
    // The level of the "Non-functional" heading that the block is under.
    let mut non_functional = None;
    for (at, block) in blocks.iter().enumerate() {
        let origin = Origin { source: source.clone(), span: block.range.clone().into() };
        if let Shape::Heading(level) = block.shape {
            in_this_section.clear();
            non_functional = non_functional
                .filter(|above| *above < level)
                .or_else(|| says_non_functional(block).then_some(level));
        }
        for (id, mut text) in defined_in(block) {
            if block.shape == Shape::OpenFence {
                let message = format!("this code fence is never closed, so it hides {id}");
                return Err(Diagnostic::error(message).at(&origin));
            }
            if text.is_empty() && matches!(block.shape, Shape::Heading(_) | Shape::Paragraph) {
                let below = blocks.get(at + 1).filter(|it| defined_in(it).is_empty());
                text = below.map(Block::text).unwrap_or_default();
            }
            let functional = id::is_functional(&id).unwrap_or(non_functional.is_none());
            let entry = all.entry(id.to_ascii_uppercase());
            let definition = (entry.index(), block.shape);
            match entry {
                Entry::Occupied(first) if in_this_section.contains(&definition) => {
                    let help = format!("only the one at {} counts", first.get().origin.place());
                    let warning = Diagnostic::warning(format!("{id} is defined twice"));
                    found.push(warning.at(&origin).help(help));
                }
                Entry::Occupied(first) if !first.get().text.is_empty() => {}
                entry => {
                    let origin = origin.clone();
                    entry.insert_entry(Requirement {
                        id,
                        text,
                        functional,
                        excluded: None,
                        origin,
                    });
                    in_this_section.push(definition);
                }
            }
        }
    }
    Ok(all)
}

fn says_non_functional(heading: &Block) -> bool {
    let letters = heading.text().to_lowercase().replace(|c: char| !c.is_alphabetic(), "");
    letters.contains("nonfunctional") && !letters.contains("functionalandnon")
}

/// The ids that a block defines, each with its text.
fn defined_in(block: &Block) -> Vec<(String, String)> {
    let mut defined = Vec::<(String, String)>::new();
    if block.shape == Shape::Row {
        // Cells of one word hold a priority or a status.
        let cells = || block.parts[1..].iter().map(|it| it.trim()).filter(|it| !it.is_empty());
        let sentences = cells().filter(|cell| cell.contains(' '));
        if let Some((id, rest)) = id::opening(&block.parts[0]) {
            let mut pieces: Vec<_> = sentences.collect();
            if pieces.is_empty() {
                pieces.extend(cells().take(1));
            }
            defined.push((id, format!("{rest} — {}", pieces.join(" — "))));
        }
    } else {
        for (number, line) in block.parts.iter().enumerate() {
            // One definition a line, with no blank lines between, is one paragraph to markdown.
            let is_definition = |(_, rest): &(String, &str)| {
                let rest = rest.trim_start();
                number == 0
                    || rest.starts_with(SEPARATORS)
                    || !defined.is_empty() && rest.starts_with(char::is_uppercase)
            };
            if let Some((id, rest)) = id::opening(line).filter(is_definition) {
                defined.push((id, rest.to_owned()));
            } else if let Some((_, text)) = defined.last_mut() {
                text.extend([" ", line]);
            }
        }
    }
    let is_filler = |c: char| c.is_whitespace() || SEPARATORS.contains(&c);
    for (_, text) in &mut defined {
        *text = words(text.trim_start_matches(['.', ']', ')']).trim_matches(is_filler));
    }
    defined
}
