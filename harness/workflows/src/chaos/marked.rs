//! Text in which placeholders stand between two marks, and all else is literal.
//!
//! A request in this form can be cut up and given any input, braces included, with no escaping.
//! The marks are Unicode noncharacters, which are set aside for a program's own use.

use serde_json::Value;
use uat_lang::check::Template;
use uat_lang::recipe::write;

pub const OPEN: char = '\u{fdd0}';
pub const CLOSE: char = '\u{fdd1}';

pub fn placeholder(name: &str) -> String {
    format!("{OPEN}{name}{CLOSE}")
}

pub fn of(template: &Template) -> String {
    template.text(&|name| Some(placeholder(name).into())).unwrap_or_default()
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

/// Makes a string of a placeholder that stands outside the strings of JSON text.
const BARE: char = '\u{fdd2}';

/// Reads JSON text, in which a placeholder may also stand for a whole value.
pub fn parse_json(text: &str) -> Option<Value> {
    let (mut quoted, mut in_string, mut escaped) = (String::new(), false, false);
    for c in text.chars() {
        match c {
            OPEN if !in_string => quoted.extend(['"', BARE, OPEN]),
            CLOSE if !in_string => quoted.extend([CLOSE, '"']),
            _ => quoted.push(c),
        }
        in_string ^= c == '"' && !escaped;
        escaped = c == '\\' && !escaped;
    }
    serde_json::from_str(&quoted).ok()
}

/// The reverse of [`parse_json`].
pub fn json_text(value: &Value) -> String {
    let text = value.to_string();
    let opening = format!("\"{BARE}");
    let mut pieces = text.split(&opening);
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |text, piece| text + &piece.replacen('"', "", 1))
}

/// JSON text for a table, in which a placeholder that is alone in its string keeps its type.
pub fn table_as_json_text(value: &Value) -> String {
    let mut bare = |text: &str| match sole_name(text) {
        Some(_) => format!("{BARE}{text}"),
        None => text.to_owned(),
    };
    json_text(&map_strings(value, &mut bare))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_that_looks_like_a_placeholder_stays_text() {
        for literal in ["{{name}}", "\\{{name}}", "{{{a}}}", "{{{{", "a\\b"] {
            let template = Template::parse(&source(&format!("{literal} {}", placeholder("x"))));
            assert_eq!(template.text(&|_| Some(1.into())).unwrap(), format!("{literal} 1"));
        }
    }

    #[test]
    fn json_text_keeps_its_placeholders_and_digits() {
        let written = r#"{"id":{{id}},"a":"{{a}}","b":"\"{{b}}","n":123456789012345678901234}"#;
        let parsed = parse_json(&of(&Template::parse(written))).unwrap();
        assert_eq!(source(&json_text(&parsed)), written);
    }
}
