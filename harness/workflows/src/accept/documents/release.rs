//! Reads the release criteria from the product's vision.

use std::sync::Arc;

use uat_engine::project::Project;
use uat_lang::source::{Diagnostic, Diagnostics, Located, Origin, Source};

use super::outline::{self, Block, Shape};

const DEFAULT_FILE: &str = "docs/product/vision.md";
const FALLBACK: &str = "brief.md";

pub type ReleaseCriterion = Located<String>;

/// The list under the release-criteria heading of the vision, or else of the brief beside it.
pub fn release_criteria(project: &Project, found: &mut Diagnostics) -> Vec<ReleaseCriterion> {
    let named = project.file.requirements.vision.as_ref();
    let vision = project.root.join(named.map_or(DEFAULT_FILE, |it| it));
    let brief = vision.with_file_name(FALLBACK);
    let mut without = None;
    for (path, must_exist) in [(vision, named.is_some()), (brief, false)] {
        if !must_exist && !path.exists() {
            continue;
        }
        let Some(source) = found.keep(Source::read(&path, &project.root)) else { break };
        let Some(criteria) = found.keep(listed_in(&source)) else { return Vec::new() };
        if !criteria.is_empty() {
            return criteria;
        }
        without.get_or_insert(source.name.clone());
    }
    if let Some(name) = without {
        let message = format!("{name} has no list under a \"Release criteria\" heading");
        found.push(Diagnostic::warning(message));
    }
    Vec::new()
}

fn listed_in(source: &Arc<Source>) -> Result<Vec<ReleaseCriterion>, Diagnostic> {
    let blocks = outline::blocks(&source.text);
    let names_them =
        |it: &Block| it.text().to_lowercase().replace(['-', '_'], " ").contains("release criteri");
    let sections = blocks.iter().enumerate().filter_map(|(at, block)| match block.shape {
        Shape::Heading(level) if names_them(block) => Some((level, &blocks[at + 1..])),
        _ => None,
    });
    let lists = sections.clone().map(|(level, below)| {
        let inside = |it: &&Block| !matches!(it.shape, Shape::Heading(next) if next <= level);
        let items = below.iter().take_while(inside).filter(|it| it.shape == Shape::Item(1));
        let criterion = |it: &Block| Located {
            value: it.text(),
            origin: Origin { source: source.clone(), span: it.range.clone().into() },
        };
        (level, items.map(criterion).collect::<Vec<_>>())
    });
    // A title such as "Vision and release criteria" gives way to the section itself.
    let deepest = lists.filter(|(_, list)| !list.is_empty()).min_by_key(|(level, _)| *level == 1);
    if let Some((_, list)) = deepest {
        return Ok(list);
    }
    let under = sections.flat_map(|(_, below)| {
        below.iter().take_while(|it| !matches!(it.shape, Shape::Heading(_)))
    });
    match under.into_iter().find(|it| it.shape == Shape::Row) {
        Some(row) => Err(Diagnostic::error(
            "the release criteria are in a table, where they would not be traced",
        )
        .at(&Origin { source: source.clone(), span: row.range.clone().into() })
        .help("write them as a list")),
        None => Ok(Vec::new()),
    }
}
