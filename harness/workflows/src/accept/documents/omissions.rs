//! Warns of what a document seems to promise, and no story would be asked to cover.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use uat_lang::source::Diagnostic;

use super::document::Document;
use super::id;
use super::outline::{self, Block, Shape};
use super::titles::{heads_one_requirement, heads_requirements, is_aside, says_non_functional};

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

/// The sections of requirements in which nothing has an id, and such parts of one.
pub fn sections_without_ids(document: &Document) -> Vec<Diagnostic> {
    let Document { blocks, has_id, source, .. } = document;
    let mut warnings = Vec::new();
    // The ends of what is dealt with, of the non-functional section, and of any other of requirements.
    let (mut done, mut non_functional, mut others) = (0, 0, 0);
    // The end of a part of such another section whose subsections only explain.
    let mut explained = 0;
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
        } else if heads_requirements(&title) {
            others = others.max(section.end);
        } else if !block.is_heading() {
            continue;
        } else if at >= non_functional && !heads_one_requirement(block) {
            if !(explained..others).contains(&at) {
                continue;
            }
            let mut own = section.clone().take_while(|it| !blocks[*it].is_heading());
            if is_aside(&title) || own.any(|it| has_id[it]) {
                explained = section.end;
                continue;
            }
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

/// What has an id of another kind, such as `PAY-001`, where a requirement would stand: in a section
/// of requirements, or next to one in its list or table. Each kind is told once.
pub fn other_ids(document: &Document) -> Vec<Diagnostic> {
    static OTHER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^[\s\[]*(([A-Z]{2,8})-(?:[A-Z]+-)?[0-9][0-9.]*)\]?\s*(?:[-–—:：(]|$)")
            .expect("the pattern is valid")
    });
    let Document { blocks, has_id, source, .. } = document;
    // Stories, criteria and tests are not requirements, and nor are the names of algorithms.
    let mut told = HashSet::from(["US", "AC", "TC", "UC", "SHA", "AES", "UTF"]);
    let (mut warnings, mut section, mut explained) = (Vec::new(), 0, 0);
    for (at, block) in blocks.iter().enumerate() {
        if block.title().is_some_and(|it| heads_requirements(&it)) {
            section = section.max(outline::under(blocks, at).end);
        }
        if has_id[at] {
            explained = explained.max(outline::under(blocks, at).end);
            continue;
        }
        let is_peer = |other: usize| {
            blocks.get(other).is_some_and(|it| it.shape == block.shape) && has_id[other]
        };
        let has_peer = block.shape != Shape::Paragraph
            && [at.saturating_sub(1), at + 1].into_iter().any(is_peer);
        if at < explained || at >= section && !has_peer {
            continue;
        }
        let Some(found) = OTHER.captures(&block.parts[0]) else { continue };
        let (_, [id, kind]) = found.extract();
        if id::opening(id).is_none() && told.insert(kind) {
            let message =
                format!("{id} is not traced, since no requirement's id begins with {kind}");
            let help = format!("write FR-{id} or NFR-{id}, and so for the others of its kind");
            warnings.push(Diagnostic::warning(message).at(&block.origin(source)).help(help));
        }
    }
    warnings
}

/// A heading with nothing under it may be the requirement itself.
fn has_text(blocks: &[Block], at: usize) -> bool {
    let is_title = blocks[at].is_heading() && !outline::under(blocks, at).is_empty();
    !is_title && !matches!(blocks[at].title().as_deref(), Some("none" | "n a"))
}
