//! Loads JSON into the tree. serde_json parses; its raw values say where each part stood.

use std::collections::HashSet;
use std::fmt;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::{At, Kind, NESTING_LIMIT, Node, Reporter, Span, syntax_error};

pub(super) fn parse(reporter: &mut Reporter) -> Option<Node> {
    let source = reporter.source.clone();
    if let Some(at) = too_deep(&source.text) {
        let message = format!("nested too deeply: the limit is {NESTING_LIMIT} levels");
        reporter.error(Span::from(at..at + 1), message);
        return None;
    }
    match serde_json::from_str(&source.text) {
        Ok(root) => Some(convert(root, &source.text, reporter)),
        Err(error) => {
            let at = source.line_start(error.line()) + error.column().saturating_sub(1);
            // Reading values, rather than skipping them, tells a trailing comma for what it is.
            let read = serde_json::from_str::<serde_json::Value>(&source.text).err();
            let error = read.filter(|it| it.line() == error.line()).unwrap_or(error);
            syntax_error(reporter, Span::from(at..at + 1), "JSON", &cause(&error));
            None
        }
    }
}

/// The offset of the first bracket past the limit.
fn too_deep(text: &str) -> Option<usize> {
    let (mut depth, mut in_string, mut escaped) = (0_usize, false, false);
    text.bytes().position(|byte| {
        match byte {
            _ if escaped => escaped = false,
            b'\\' if in_string => escaped = true,
            b'"' => in_string = !in_string,
            b'[' | b'{' if !in_string => depth += 1,
            b']' | b'}' if !in_string => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth > NESTING_LIMIT
    })
}

fn cause(error: &serde_json::Error) -> String {
    let text = error.to_string();
    text.rsplit_once(" at line ").map_or(text.as_str(), |(cause, _)| cause).to_owned()
}

fn convert(raw: &RawValue, whole: &str, reporter: &mut Reporter) -> Node {
    let text = raw.get();
    let start = text.as_ptr().addr() - whole.as_ptr().addr();
    let span = Span::from(start..start + text.len());
    let kind = match text.as_bytes().first() {
        Some(b'{') => serde_json::Deserializer::from_str(text)
            .deserialize_map(RawEntries)
            .map(|entries| table(entries, whole, reporter)),
        Some(b'[') => serde_json::from_str::<Vec<&RawValue>>(text).map(|items| {
            Kind::List(items.into_iter().map(|item| convert(item, whole, reporter)).collect())
        }),
        Some(b'"') => serde_json::from_str(text).map(Kind::String),
        Some(b't' | b'f') => Ok(Kind::Bool(text == "true")),
        Some(b'n') => Ok(Kind::Null),
        _ => text.parse().map(Kind::Number),
    };
    let kind = kind.unwrap_or_else(|error| {
        syntax_error(reporter, span, "JSON", &cause(&error));
        Kind::Null
    });
    Node { span, kind }
}

fn table(entries: Vec<(&RawValue, &RawValue)>, whole: &str, reporter: &mut Reporter) -> Kind {
    let mut seen = HashSet::new();
    let mut table = Vec::with_capacity(entries.len());
    for (key, value) in entries {
        let key = convert(key, whole, reporter);
        let name = key.as_str().unwrap_or_default().to_owned();
        if !seen.insert(name.clone()) {
            reporter.error(key.span, format!("duplicate key `{name}`"));
        }
        table.push((At { span: key.span, value: name }, convert(value, whole, reporter)));
    }
    Kind::Table(table)
}

/// Reads an object's keys and values unparsed, and keeps a repeated key.
struct RawEntries;

impl<'de> Visitor<'de> for RawEntries {
    type Value = Vec<(&'de RawValue, &'de RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}
