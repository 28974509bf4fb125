//! Reads the user's TOML, JSON and YAML files into typed values that remember where they stood.

pub mod csv;
mod de;
mod diagnostic;
mod file;
mod json;
mod schema_bundle;
pub mod shape;
mod toml;
mod tree;
mod wrappers;
mod yaml;

use std::sync::Arc;

pub use de::deserialize;
pub use diagnostic::{Diagnostic, Diagnostics, Reporter, Severity};
pub use file::{Located, Origin, Source, Span, display_name, read_text};
pub use schema_bundle::SchemaBundle;
pub(crate) use toml::parse_range as parse_toml_range;
pub use tree::{Kind, Node};
pub use wrappers::{At, Entries, OneOrMany, TextOr};

/// How deep lists and tables may nest.
const NESTING_LIMIT: usize = 128;

/// Parses a file as JSON if its extension says so, and as TOML otherwise.
pub fn parse(source: &Arc<Source>) -> Result<Node, Diagnostics> {
    parse_with(source, if has_extension(source, "json") { json::parse } else { toml::parse })
}

/// The same for a file that is not uat's own, and so may be YAML too.
pub fn parse_data(source: &Arc<Source>) -> Result<Node, Diagnostics> {
    let is_yaml = has_extension(source, "yaml") || has_extension(source, "yml");
    if is_yaml { parse_with(source, yaml::parse) } else { parse(source) }
}

pub(crate) fn has_extension(source: &Source, extension: &str) -> bool {
    source.path.extension().is_some_and(|it| it.eq_ignore_ascii_case(extension))
}

fn parse_with(
    source: &Arc<Source>,
    parser: fn(&mut Reporter) -> Option<Node>,
) -> Result<Node, Diagnostics> {
    let mut reporter = Reporter::new(source);
    let tree = parser(&mut reporter);
    match tree {
        Some(tree) if !reporter.has_errors() => Ok(tree),
        _ => Err(reporter.finish()),
    }
}

/// Reports a syntax error, with its likely cause where the line shows one.
fn syntax_error(reporter: &mut Reporter, span: Span, format: &str, cause: &str) {
    let line = reporter.origin(span).quote().line;
    let invisible = |it: &char| !it.is_ascii() && it.is_whitespace() || *it == '\u{200b}';
    let help = if let Some(quote) = line.chars().find(|it| "“”‘’„«»".contains(*it)) {
        Some(format!(
            "this line has a typographic quote ({quote}); {format} needs straight quotes (\")"
        ))
    } else if let Some(space) = line.chars().find(invisible) {
        Some(format!(
            "this line has a special space (U+{:04X}); type a plain one",
            u32::from(space)
        ))
    } else if line.starts_with("```") {
        Some("this is a markdown fence; take the line out".to_owned())
    } else if line.trim_start().starts_with("//") && format != "YAML" {
        Some("JSON has no comments, and TOML's start with #".to_owned())
    } else {
        None
    };
    reporter.error_with(span, format!("invalid {format}: {cause}"), help);
}
