//! Warns of what a document seems to promise, and no story would be asked to cover.

use std::collections::HashSet;

use uat_lang::source::Diagnostic;

use super::document::Document;
use super::id;
use super::outline::{self, Block};
use super::titles::{heads_requirements, says_non_functional};

/// The ids that `document` mentions and none of `scope` defines, each once.
pub fn undefined_ids(document: &Document, scope: &[&Document]) -> Vec<Diagnostic> {
    let keys = || scope.iter().flat_map(|it| it.definitions.keys());
    let defined: HashSet<_> = keys().map(String::as_str).collect();
    let groups: HashSet<_> = keys().flat_map(|it| id::groups(it)).collect();
    // `FR-1.a` and `FR-1a` point into the text of FR-1, unless that has parts with ids.
    let is_known = |key: &str| {
        let mut wholes = id::groups(key).chain([key.trim_end_matches(char::is_alphabetic)]);
        defined.contains(key)
            || groups.contains(key)
            || wholes.any(|it| defined.contains(it) && !groups.contains(it))
    };
    let (mut told, mut warnings) = (HashSet::new(), Vec::new());
    for block in &document.blocks {
        for id in block.parts.iter().flat_map(|it| id::mentioned(it)) {
            let key = id.to_ascii_uppercase();
            if !is_known(&key) && told.insert(key) {
                let message = format!("{id} is mentioned and never defined, so it is not traced");
                let help = "to define it, start a heading, list item, paragraph or row with it";
                let origin = block.origin(&document.source);
                warnings.push(Diagnostic::warning(message).at(&origin).help(help));
            }
        }
    }
    warnings
}

/// The sections of requirements in which nothing has an id, and such parts of a non-functional one.
pub fn sections_without_ids(document: &Document) -> Vec<Diagnostic> {
    let Document { blocks, has_id, source, .. } = document;
    let mut warnings = Vec::new();
    // The ends of what is dealt with, and of the non-functional section.
    let (mut done, mut non_functional) = (0, 0);
    for (at, block) in blocks.iter().enumerate() {
        let Some(title) = block.title() else { continue };
        if at < done {
            continue;
        }
        let section = outline::under(blocks, at);
        if has_id[at] {
            done = section.end;
            continue;
        }
        if says_non_functional(block) {
            non_functional = non_functional.max(section.end);
        } else if !(heads_requirements(&title) || at < non_functional && block.is_heading()) {
            continue;
        }
        let is_non_functional = at < non_functional;
        let is_traced =
            |at: usize| has_id[at] && !(is_non_functional && document.only_refers(&blocks[at]));
        let is_bare_part = is_non_functional
            && !says_non_functional(block)
            && section.is_empty()
            && block.is_heading();
        if !section.clone().any(is_traced)
            && (is_bare_part || section.clone().any(|at| has_text(blocks, at)))
        {
            let message =
                format!("nothing under \"{}\" has an id, so it is not traced", block.text());
            let help = "start each requirement with an id, such as FR-001 or NFR-001";
            warnings.push(Diagnostic::warning(message).at(&block.origin(source)).help(help));
            done = section.end;
        }
    }
    warnings
}

/// A heading with nothing under it may be the requirement itself.
fn has_text(blocks: &[Block], at: usize) -> bool {
    let is_title = blocks[at].is_heading() && !outline::under(blocks, at).is_empty();
    !is_title && !matches!(blocks[at].title().as_deref(), Some("none" | "n a"))
}
