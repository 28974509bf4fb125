//! `.ralph/signs.json`: the lessons that a team has written down for its agent.

use std::path::{Path, PathBuf};

use uat_lang::source::{self, Node, Reporter, Source};

use super::halt::Result;
use super::state;

pub fn path(root: &Path) -> PathBuf {
    root.join(state::FOLDER).join("signs.json")
}

/// The signs as a list for a prompt. It is empty if there is no such file.
pub fn read(root: &Path) -> Result<String> {
    let path = path(root);
    if !path.exists() {
        return Ok(String::new());
    }
    let source = Source::read(&path, root)?;
    let (tree, mut reporter) = (source::parse(&source)?, Reporter::new(&source));
    let signs = tree.get("signs");
    if !signs.is_some_and(|it| it.to_json().is_array()) {
        reporter.error(signs.unwrap_or(&tree).span, "this file needs `signs`, a list");
    }
    let mut lines = Vec::new();
    for sign in signs.map(Node::items).unwrap_or_default() {
        match ["category", "pattern"].map(|key| sign.get(key).and_then(Node::as_str)) {
            [Some(category), Some(pattern)] => lines.push(format!("- {pattern} ({category})")),
            [None, Some(pattern)] => lines.push(format!("- {pattern}")),
            [_, None] => reporter.error(sign.span, "a sign needs `pattern`, a text"),
        }
    }
    reporter.finish().bail()?;
    Ok(lines.join("\n"))
}
