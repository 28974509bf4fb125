//! The rows of a case's `each`: written in the recipe, or read from a CSV or JSON file.

use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use super::check::{frame, variable_name};
use super::file::{Rows, Values};
use super::{Frame, Inputs, write};
use crate::check::JsonTemplate;
use crate::source::{self, At, Kind, Reporter, Source, Span, TextOr, csv};

/// The names and values of one row.
type Row = Vec<(String, Value)>;

pub(super) fn read(each: At<Rows>, inputs: &mut Inputs, reporter: &mut Reporter) -> Vec<Frame> {
    let span = each.span;
    match each.value {
        TextOr::Other(rows) => written(rows, span, reporter),
        TextOr::Text(value) => from_file(&At { span, value }, inputs, reporter).unwrap_or_default(),
    }
}

fn written(rows: Vec<Values>, span: Span, reporter: &mut Reporter) -> Vec<Frame> {
    if rows.is_empty() {
        reporter.error(span, "`each` has no rows, so the case would never run");
    }
    rows.into_iter().map(|row| frame(row, reporter)).collect()
}

fn from_file(
    path: &At<String>,
    inputs: &mut Inputs,
    reporter: &mut Reporter,
) -> Option<Vec<Frame>> {
    let is_json =
        Path::new(&path.value).extension().is_some_and(|it| it.eq_ignore_ascii_case("json"));
    if path.contains("{{") {
        let help = "a case's rows are laid out before the run; to go through a list that a check captures, put `each` beside `use`";
        reporter.error_with(path.span, "this path cannot hold a placeholder", Some(help.into()));
        return None;
    }
    if !is_json && !csv::is_named_so(Path::new(&path.value)) {
        let message = "`each` is a list of tables, or the path of a .csv, .tsv or .json file";
        reporter.error(path.span, message);
        return None;
    }
    let source = inputs.read(path, reporter)?;
    let rows = if is_json {
        json_rows(&source, reporter)?
    } else {
        csv_rows(&source, path.span, reporter)?
    };
    if rows.is_empty() {
        let message = format!("{} has no rows, so the case would never run", source.name);
        reporter.error(path.span, message);
    }
    let variable = |(name, value): (String, Value)| {
        (name, reporter.locate(path.span, JsonTemplate::parse(&as_data(value))))
    };
    Some(rows.into_iter().map(|row| row.into_iter().map(variable).collect()).collect())
}

/// An error names the line and does not quote it, since nothing says which of its cells are secret.
fn csv_rows(source: &Source, named_at: Span, reporter: &mut Reporter) -> Option<Vec<Row>> {
    match csv::parse(&source.text) {
        Ok(csv::Table { columns, rows }) => {
            let row = |cells: Vec<String>| {
                columns.iter().cloned().zip(cells.into_iter().map(Value::String)).collect()
            };
            Some(rows.into_iter().map(row).collect())
        }
        Err(csv::Error { line, message, help }) => {
            let message = format!("{}, line {line}: {message}", source.name);
            reporter.error_with(named_at, message, Some(help.into()));
            None
        }
    }
}

fn json_rows(source: &Arc<Source>, recipe: &mut Reporter) -> Option<Vec<Row>> {
    let tree = source::parse(source).map_err(|errors| recipe.append(errors)).ok()?;
    let mut reporter = Reporter::new(source);
    let stray = match &tree.kind {
        Kind::List(items) => items.iter().find(|it| !matches!(it.kind, Kind::Table(_))),
        _ => Some(&tree),
    };
    if let Some(stray) = stray {
        let help = r#"write [{ "name": "ann" }, { "name": "bob" }]"#;
        reporter.error_with(stray.span, "rows are a list of objects", Some(help.into()));
    }
    let mut rows = Vec::new();
    for item in tree.items() {
        item.entries().iter().for_each(|(name, _)| variable_name(name, &mut reporter));
        if reporter.has_errors() {
            break;
        }
        rows.push(
            item.entries().iter().map(|(key, it)| (key.value.clone(), it.to_json())).collect(),
        );
    }
    let rows = (!reporter.has_errors()).then_some(rows);
    recipe.append(reporter.finish());
    rows
}

/// The value, escaped so that no braces in it are taken for a placeholder.
fn as_data(value: Value) -> Value {
    match value {
        Value::String(text) => write::literal(&text).into(),
        Value::Array(items) => items.into_iter().map(as_data).collect(),
        Value::Object(fields) => {
            fields.into_iter().map(|(key, it)| (write::literal(&key), as_data(it))).collect()
        }
        other => other,
    }
}
