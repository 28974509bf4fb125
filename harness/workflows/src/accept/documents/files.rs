//! Finds and reads the documents that `file` in `[requirements]` names.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use ignore::{DirEntry, WalkBuilder};
use uat_engine::project::Project;
use uat_lang::source::{Diagnostic, Source, display_name};

use super::document::Document;

const DEFAULT_FILE: &str = "docs/requirements.md";
/// What spec-kit and Kiro call a feature's requirements, and what they keep beside them.
const SPECS: [&str; 2] = ["spec.md", "requirements.md"];
const COMPANIONS: [&str; 8] = [
    "checklists",
    "contracts",
    "data-model.md",
    "design.md",
    "plan.md",
    "quickstart.md",
    "research.md",
    "tasks.md",
];

/// Whether uat.toml names a document, or the usual one is there.
pub fn has_requirements(project: &Project) -> bool {
    project.file.requirements.file.is_some() || project.root.join(DEFAULT_FILE).is_file()
}

/// The files and folders, as uat.toml has them.
pub fn names(project: &Project) -> String {
    let Some(named) = &project.file.requirements.file else { return DEFAULT_FILE.to_owned() };
    named.0.iter().map(|it| it.as_str()).collect::<Vec<_>>().join(", ")
}

/// Each document once. Every file and folder that is named must define a requirement.
pub fn read(
    project: &Project,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<Document>, Diagnostic> {
    let Some(named) = &project.file.requirements.file else {
        let help = "name the document in uat.toml: [requirements] file = \"…\"";
        let source = Source::read(&project.root.join(DEFAULT_FILE), &project.root);
        let document = Document::read(source.map_err(|error| error.help(help))?, warnings)?;
        if document.definitions.is_empty() {
            return Err(no_ids(DEFAULT_FILE));
        }
        return Ok(vec![document]);
    };
    let (mut documents, mut seen) = (Vec::new(), HashSet::new());
    for name in &named.0 {
        let at_name = |error: Diagnostic| error.at(&project.at(name.span));
        let mut has_ids = false;
        for path in files(&project.root.join(&name.value), &project.root).map_err(at_name)? {
            let source = Source::read(&path, &project.root).map_err(at_name)?;
            let document = Document::read(source, warnings)?;
            has_ids |= !document.definitions.is_empty();
            if seen.insert(path.canonicalize().unwrap_or(path)) {
                documents.push(document);
            }
        }
        if !has_ids {
            return Err(at_name(no_ids(name)));
        }
    }
    if documents.is_empty() {
        return Err(Diagnostic::error("`file` in [requirements] names no document"));
    }
    for Document { source, .. } in documents.iter().filter(|it| it.definitions.is_empty()) {
        if !matches!(&*file_name(&source.path), "readme.md" | "index.md") {
            let message = format!("nothing in {} has an id, so it is not traced", source.name);
            warnings.push(Diagnostic::warning(message));
        }
    }
    Ok(documents)
}

/// What tells a document from the others: its feature's folder or its own name, or else its path.
pub fn short_name(document: &Document, all: &[Document]) -> String {
    let short = |document: &Document| {
        let path = &document.source.path;
        let is_spec = SPECS.contains(&&*file_name(path));
        let name = if is_spec { path.parent().and_then(Path::file_name) } else { path.file_stem() };
        name.unwrap_or_default().to_string_lossy().into_owned()
    };
    let name = short(document);
    let is_unique = all.iter().filter(|it| short(it).eq_ignore_ascii_case(&name)).count() == 1;
    if is_unique { name } else { document.source.name.to_string() }
}

fn no_ids(name: &str) -> Diagnostic {
    Diagnostic::error(format!("{name} defines no requirement with an id")).help(
        "start a heading, list item, paragraph or table row with an id such as FR-001 or NFR-001",
    )
}

/// `path` itself, or the markdown files under it in the order of their names.
fn files(path: &Path, root: &Path) -> Result<Vec<PathBuf>, Diagnostic> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut walk = WalkBuilder::new(path);
    walk.standard_filters(false).hidden(true).follow_links(true);
    walk.sort_by_file_name(Ord::cmp).filter_entry(|it| !is_companion(it));
    let mut files = Vec::new();
    for entry in walk.build() {
        let entry = entry.map_err(|error| {
            Diagnostic::error(format!("cannot read {}: {error}", display_name(path, root)))
        })?;
        let name = file_name(entry.path());
        if matches!(name.rsplit_once('.'), Some((_, "md" | "markdown"))) && !entry.path().is_dir() {
            files.push(entry.into_path());
        }
    }
    Ok(files)
}

fn is_companion(entry: &DirEntry) -> bool {
    COMPANIONS.contains(&&*file_name(entry.path()))
        && SPECS.iter().any(|spec| entry.path().with_file_name(spec).is_file())
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}
