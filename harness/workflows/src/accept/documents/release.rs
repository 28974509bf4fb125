//! Reads the release criteria from the product's vision.

use std::ops::Range;
use std::sync::Arc;

use uat_engine::project::Project;
use uat_lang::source::{Diagnostic, Located, Severity, Source};

use super::outline::{self, Block, Shape};

const DEFAULT_FILE: &str = "docs/product/vision.md";
const FALLBACK: &str = "brief.md";

#[derive(Debug, Default)]
pub struct ReleaseCriteria {
    pub list: Vec<Located<String>>,
    /// Why there are none, or why some are missing, although there is a vision or a brief.
    pub warning: Option<Diagnostic>,
}

/// What the sections of some name hold.
struct Listing {
    list: Vec<Located<String>>,
    /// The complaint about what they hold beside their lists.
    untraced: Option<Diagnostic>,
}

impl ReleaseCriteria {
    /// The list of release criteria in the vision or else the brief beside it. Failing both, that
    /// of their success metrics.
    pub fn read(project: &Project) -> Result<Self, Diagnostic> {
        let named = project.file.requirements.vision.as_ref();
        let vision = project.root.join(named.map_or(DEFAULT_FILE, |it| it));
        let brief = vision.with_file_name(FALLBACK);
        let mut documents = Vec::new();
        for (path, must_exist) in [(vision, named.is_some()), (brief, false)] {
            if !must_exist && !path.exists() {
                continue;
            }
            let source = Source::read(&path, &project.root)?;
            let blocks = outline::blocks(&source.text);
            match listing(&source, &blocks, names_release_criteria) {
                Listing { list, untraced } if !list.is_empty() => {
                    return Ok(Self { list, warning: untraced.map(as_warning) });
                }
                Listing { untraced: Some(error), .. } => return Err(error),
                Listing { untraced: None, .. } => documents.push((source, blocks)),
            }
        }
        let mut warning = documents.first().map(|(source, _)| {
            Diagnostic::warning(format!(
                "{} has no list under a \"Release criteria\" or \"Goals & Success Metrics\" heading",
                source.name
            ))
        });
        for (source, blocks) in &documents {
            let Listing { list, untraced } = listing(source, blocks, names_success_metrics);
            if !list.is_empty() {
                return Ok(Self { list, warning: untraced.map(as_warning) });
            }
            warning = untraced.map(as_warning).or(warning);
        }
        Ok(Self { list: Vec::new(), warning })
    }
}

fn as_warning(error: Diagnostic) -> Diagnostic {
    Diagnostic { severity: Severity::Warning, ..error }
}

fn names_release_criteria(block: &Block) -> bool {
    block.title().is_some_and(|it| it.contains("release criteri"))
}

fn names_success_metrics(block: &Block) -> bool {
    let says_so = |it: String| it.contains("success metric") || it.contains("success criteri");
    block.is_heading() && block.title().is_some_and(says_so)
}

fn names_non_goals(block: &Block) -> bool {
    block.title().is_some_and(|it| it.starts_with("non goal") || it == "out of scope")
}

fn listing(source: &Arc<Source>, blocks: &[Block], is_title: fn(&Block) -> bool) -> Listing {
    let mut titles: Vec<_> = (0..blocks.len()).filter(|at| is_title(&blocks[*at])).collect();
    // A title such as "Vision and release criteria" gives way to the section itself, and a line
    // that only serves as a heading to a real one.
    titles.sort_by_key(|at| (!blocks[*at].is_heading(), blocks[*at].shape == Shape::Heading(1)));
    let (mut list, mut untraced) = (Vec::new(), None);
    let mut read = Vec::<Range<usize>>::new();
    for at in titles {
        let section = outline::under(blocks, at);
        let overlaps = read.iter().any(|it| it.start < section.end && at < it.end);
        // Beside a heading, such an item is its entry in a table of contents.
        let is_entry = matches!(blocks[at].shape, Shape::Item(_))
            && read.first().is_some_and(|it| blocks[it.start].is_heading());
        if overlaps || is_entry {
            continue;
        }
        let goals = goals(blocks, at);
        let depth = if let Shape::Item(depth) = blocks[at].shape { depth + 1 } else { 1 };
        let items: Vec<_> = goals.iter().filter(|it| it.shape == Shape::Item(depth)).collect();
        // Without a list, the title may be one that only heads other sections.
        let mut own = goals.iter().take_while(|it| !items.is_empty() || !it.is_heading());
        untraced = untraced.or_else(|| own.find_map(|it| complaint(source, it)));
        if !items.is_empty() {
            list.extend(
                items.iter().map(|it| Located { value: it.text(), origin: it.origin(source) }),
            );
            read.push(at..section.end);
        }
    }
    Listing { list, untraced }
}

fn complaint(source: &Arc<Source>, block: &Block) -> Option<Diagnostic> {
    let error = if block.shape == Shape::Row {
        Diagnostic::error("the release criteria are in a table, where they would not be traced")
            .help("write them as a list")
    } else {
        Diagnostic::error(block.hides("the release criteria after it")?)
    };
    Some(error.at(&block.origin(source)))
}

/// The blocks under the one at `title`, less the non-goals.
fn goals(blocks: &[Block], title: usize) -> Vec<&Block> {
    let (mut goals, mut skipped) = (Vec::new(), 0..0);
    for at in outline::under(blocks, title) {
        let block = &blocks[at];
        if skipped.contains(&at) {
            continue;
        }
        if names_non_goals(block) && !matches!(block.shape, Shape::Item(_)) {
            skipped = outline::under(blocks, at);
        } else {
            goals.push(block);
        }
    }
    goals
}
