//! Text in which placeholders stand between two marks, and all else is literal.
//!
//! A request in this form can be cut up and given any input, braces included, with no escaping.
//! The marks are those of the plugin protocol.

use serde_json::Value;
use uat_lang::check::{Lookup, NO_VARIABLES, Template, Variables, standing_in};
use uat_lang::recipe::write;
pub use uat_plugin_api::request::{CLOSE, OPEN};

pub fn placeholder(name: &str) -> String {
    format!("{OPEN}{name}{CLOSE}")
}

/// The variables of `lookup`. A placeholder that they cannot fill is left standing.
pub fn marking(lookup: Lookup<'_>) -> impl Variables {
    standing_in(lookup, |inside| placeholder(inside).into())
}

pub fn of(template: &Template) -> String {
    template.text(&marking(NO_VARIABLES)).unwrap_or_default()
}

/// The name, if the text is exactly one placeholder.
pub fn sole_name(text: &str) -> Option<&str> {
    text.strip_prefix(OPEN)?.strip_suffix(CLOSE).filter(|name| !name.contains(OPEN))
}

pub fn names(text: &str) -> impl Iterator<Item = &str> {
    text.split(OPEN).skip(1).filter_map(|rest| Some(rest.split_once(CLOSE)?.0))
}

/// Rewrites each stretch of literal text.
pub fn map_literals(text: &str, change: &mut dyn FnMut(&str) -> String) -> String {
    let piece = |piece: &str| match piece.split_once(CLOSE) {
        Some((name, literal)) => placeholder(name) + &change(literal),
        None => change(piece),
    };
    text.split(OPEN).map(piece).collect()
}

/// Rewrites each string and key.
pub fn map_strings(value: &Value, change: &mut dyn FnMut(&str) -> String) -> Value {
    match value {
        Value::String(text) => change(text).into(),
        Value::Array(items) => items.iter().map(|item| map_strings(item, change)).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(key, field)| (change(key), map_strings(field, change))).collect()
        }
        other => other.clone(),
    }
}

/// The text as a recipe has it.
pub fn source(text: &str) -> String {
    write::literal(text).replace(OPEN, "{{").replace(CLOSE, "}}")
}

pub fn json_source(value: &Value) -> Value {
    map_strings(value, &mut source)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_that_looks_like_a_placeholder_stays_text() {
        for literal in ["{{name}}", "\\{{name}}", "{{{a}}}", "{{{{", "a\\b"] {
            let template = Template::parse(&source(&format!("{literal} {}", placeholder("x"))));
            assert_eq!(
                template.text(&standing_in(NO_VARIABLES, |_| 1.into())).unwrap(),
                format!("{literal} 1")
            );
        }
    }
}
