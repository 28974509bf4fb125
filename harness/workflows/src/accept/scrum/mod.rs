//! maul-team's files under `.scrum/`. Keys that uat has no use for are ignored.

mod backlog;
mod decisions;
mod preconditions;
mod script;

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;

pub use backlog::Item;
pub use decisions::{Decision, Unrecorded};
pub use preconditions::Remark;

use uat_lang::source::{self, Diagnostic, Diagnostics, Kind, Node, Origin, Source};

const SPRINT: &str = ".scrum/sprint.json";
const LOCKS: &str = ".scrum/locks";
/// Where the product owner's files are.
pub const PO: &str = ".scrum/po";

/// `sprint-001`. It is safe in a file's name.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SprintId(String);

impl FromStr for SprintId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match digits_after("sprint-", text) {
            Some(_) => Ok(Self(text.to_owned())),
            None => Err("a sprint's id is `sprint-` and a number, such as sprint-001".into()),
        }
    }
}

impl fmt::Display for SprintId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The `.scrum/` folder of a project, and the sprint in question.
#[derive(Debug)]
pub struct Scrum {
    pub root: PathBuf,
    pub sprint: SprintId,
    /// sprint.json, if it is about that sprint.
    current: Option<Json>,
}

impl Scrum {
    /// `sprint` defaults to the one in sprint.json.
    pub fn open(root: &Path, sprint: Option<SprintId>) -> Result<Self, Diagnostics> {
        let file = Json::read(root, SPRINT)?;
        let current = file.as_ref().map(|file| {
            let id = file.tree.get("id");
            let parsed = id.and_then(Node::as_str).unwrap_or_default().parse::<SprintId>();
            parsed.map_err(|cause| file.error(id.unwrap_or(&file.tree), cause))
        });
        let current = current.transpose()?;
        let sprint = sprint.or(current.clone()).ok_or_else(|| {
            Diagnostic::error(format!("there is no {SPRINT} to take the sprint from"))
                .help("name it: --sprint sprint-001")
        })?;
        let current = if current.as_ref() == Some(&sprint) { file } else { None };
        Ok(Self { root: root.to_owned(), sprint, current })
    }
}

/// A JSON file, with the place of each value.
#[derive(Debug)]
struct Json {
    source: Arc<Source>,
    tree: Node,
}

impl Json {
    /// Nothing if there is no such file.
    fn read(root: &Path, name: &str) -> Result<Option<Self>, Diagnostics> {
        let path = root.join(name);
        if path.symlink_metadata().is_err_and(|it| it.kind() == std::io::ErrorKind::NotFound) {
            return Ok(None);
        }
        let source = Source::read(&path, root)?;
        Ok(Some(Self { tree: source::parse(&source)?, source }))
    }

    fn at(&self, node: &Node) -> Origin {
        Origin { source: self.source.clone(), span: node.span }
    }

    fn error(&self, node: &Node, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(message).at(&self.at(node))
    }
}

/// The value of a key, unless it is absent or null.
fn given<'a>(table: &'a Node, key: &str) -> Option<&'a Node> {
    table.get(key).filter(|it| !matches!(it.kind, Kind::Null))
}

fn text<'a>(table: &'a Node, key: &str) -> Option<&'a str> {
    table.get(key)?.as_str()
}

fn list<'a>(table: &'a Node, key: &str) -> Option<&'a [Node]> {
    table.get(key).filter(|it| matches!(it.kind, Kind::List(_))).map(Node::items)
}

/// The digits of an id such as `pbi-001`.
fn digits_after<'a>(prefix: &str, id: &'a str) -> Option<&'a str> {
    id.strip_prefix(prefix).filter(|it| !it.is_empty() && it.bytes().all(|c| c.is_ascii_digit()))
}
