//! Loads TOML into the tree.

use std::ops::Range;

use serde_json::Number;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{At, Kind, NESTING_LIMIT, Node, Reporter, Span, syntax_error};

pub(super) fn parse(reporter: &mut Reporter) -> Option<Node> {
    parse_range(0..reporter.source.text.len(), reporter)
}

/// Parses part of the file as if it were all of it.
pub(crate) fn parse_range(range: Range<usize>, reporter: &mut Reporter) -> Option<Node> {
    let (source, offset) = (reporter.source.clone(), range.start);
    let (table, errors) = DeTable::parse_recoverable(&source.text[range]);
    if errors.is_empty() {
        let root = Spanned::new(0..0, DeValue::Table(table.into_inner()));
        return Some(convert(root, offset, 0, reporter));
    }
    // The parser goes on after an error, and often fails again on the same line.
    let mut lines = std::collections::HashSet::new();
    for error in errors {
        let span = shifted(error.span().unwrap_or(0..0), offset);
        if !lines.insert(reporter.origin(span).place().line) {
            continue;
        }
        if error.message().contains("recurs") {
            let message = format!(
                "nested too deeply: the limit is {NESTING_LIMIT} levels, and 80 within one TOML value"
            );
            reporter.error(span, message);
            break;
        }
        let cause = match source.text.get(span.start as usize..span.end as usize) {
            Some(key) if error.message() == "duplicate key" => format!("duplicate key `{key}`"),
            _ => error.message().to_owned(),
        };
        syntax_error(reporter, span, "TOML", &cause);
    }
    None
}

fn shifted(range: Range<usize>, offset: usize) -> Span {
    Span::from(range.start + offset..range.end + offset)
}

fn convert(
    value: Spanned<DeValue<'_>>,
    offset: usize,
    depth: usize,
    reporter: &mut Reporter,
) -> Node {
    let span = shifted(value.span(), offset);
    if depth > NESTING_LIMIT {
        reporter.error(span, format!("nested too deeply: the limit is {NESTING_LIMIT} levels"));
        return Node { span, kind: Kind::Null };
    }
    let mut number = |parsed: Option<Number>| {
        parsed.map_or_else(
            || {
                reporter.error(span, "this number has no JSON form; write it as text");
                Kind::Null
            },
            Kind::Number,
        )
    };
    let kind = match value.into_inner() {
        DeValue::String(text) => Kind::String(text.into_owned()),
        DeValue::Boolean(flag) => Kind::Bool(flag),
        DeValue::Datetime(time) => Kind::String(time.to_string()),
        DeValue::Integer(integer) if integer.radix() == 10 => number(decimal(integer.as_str())),
        DeValue::Integer(integer) => number(
            i128::from_str_radix(integer.as_str(), integer.radix())
                .ok()
                .and_then(Number::from_i128),
        ),
        DeValue::Float(float) => number(decimal(float.as_str())),
        DeValue::Array(items) => Kind::List(
            items.into_iter().map(|item| convert(item, offset, depth + 1, reporter)).collect(),
        ),
        DeValue::Table(table) => {
            let entries = table.into_iter().map(|(key, value)| {
                let key =
                    At { span: shifted(key.span(), offset), value: key.into_inner().into_owned() };
                (key, convert(value, offset, depth + 1, reporter))
            });
            let mut entries: Vec<_> = entries.collect();
            entries.sort_by_key(|(key, _)| key.span.start);
            Kind::Table(entries)
        }
    };
    Node { span, kind }
}

/// Keeps every digit as it was written.
fn decimal(text: &str) -> Option<Number> {
    text.trim_start_matches('+').parse().ok()
}
