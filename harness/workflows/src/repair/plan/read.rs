//! Validates plan.json, with the place of each mistake.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;
use uat_lang::source::{self, Diagnostic, Diagnostics, Kind, Node, Reporter, Source};

use super::Outcome;
use crate::repair::runner;

type Rule = (&'static [&'static str], fn(&Value) -> bool, &'static str);

/// What a case's optional keys must be, unless they are null.
const RULES: [Rule; 6] = [
    (&["passes", "skipped"], Value::is_boolean, "true or false"),
    (&["category", "type"], Value::is_string, "text"),
    (&["assertions"], Value::is_array, "a list"),
    (&["phase"], |it| it == "red", "null or \"red\""),
    (
        &["redRetries", "greenRetries", "retryCount"],
        |it| it.as_u64().is_some_and(|count| u32::try_from(count).is_ok()),
        "a whole number from 0",
    ),
    (
        &["outcome"],
        |it| Outcome::deserialize(it).is_ok(),
        "already-working, fixed, documented-bug or gave-up",
    ),
];

/// The plan as JSON, with `passes` in every case.
pub fn check(path: &Path, root: &Path, found: &mut Diagnostics) -> Result<Value, Diagnostics> {
    let source = Source::read(path, root)?;
    let tree = source::parse(&source)?;
    let mut reporter = Reporter::new(&source);
    if let Some(suite) = tree.get("testSuite").filter(|it| !matches!(it.kind, Kind::Table(_))) {
        reporter.error(suite.span, "`testSuite` must be an object");
    }
    let cases = tree.get("testCases");
    if cases.is_none_or(|it| it.items().is_empty()) {
        let span = cases.unwrap_or(&tree).span;
        reporter.error(span, "a plan needs `testCases`, a list of at least one case");
    }
    let mut taken = Taken::default();
    for case in cases.map(Node::items).unwrap_or_default() {
        check_case(case, &mut taken, &mut reporter);
    }
    found.append(reporter.finish());
    found.bail()?;
    let mut json = tree.to_json();
    for case in json["testCases"].as_array_mut().into_iter().flatten() {
        case["passes"] = (case["passes"] == true).into();
    }
    Ok(json)
}

/// A path without `./` and doubled slashes.
pub fn normalise(path: &str) -> PathBuf {
    Path::new(path).components().filter(|it| *it != Component::CurDir).collect()
}

#[derive(Default)]
struct Taken {
    ids: HashSet<String>,
    files: HashSet<PathBuf>,
}

fn check_case(case: &Node, taken: &mut Taken, reporter: &mut Reporter) {
    if !matches!(case.kind, Kind::Table(_)) {
        return reporter.error(case.span, format!("a case is an object, not {}", case.type_name()));
    }
    let [id, _, file] = ["id", "title", "testFile"].map(|key| required(case, key, reporter));
    if let Some((node, id)) = id {
        if id.contains(|it: char| it.is_whitespace() || it.is_control()) {
            reporter.error(node.span, "an id is one word, such as UAT-001");
        } else if !taken.ids.insert(id.to_owned()) {
            reporter.error(node.span, format!("duplicate id `{id}`"));
        }
    }
    if let Some((node, file)) = file {
        let path = normalise(file);
        if let Some(cause) = runner::objection(&path) {
            reporter.error(node.span, format!("`testFile`: {cause}"));
        } else if !taken.files.insert(path) {
            let help = "a case is judged by its whole test file, so give each its own";
            reporter.error_with(node.span, "two cases share this `testFile`", Some(help.into()));
        }
    }
    for (keys, holds, wanted) in RULES {
        for (key, node) in keys.iter().filter_map(|key| Some((key, case.get(key)?))) {
            if !matches!(node.kind, Kind::Null) && !holds(&node.to_json()) {
                reporter.error(node.span, format!("`{key}` must be {wanted}"));
            }
        }
    }
    if let Some((node, id)) = id
        && case.get("assertions").is_none_or(|it| it.items().is_empty())
    {
        let warning = Diagnostic::warning(format!("{id} has no assertions"))
            .help("three serve best: the happy path, bad input, and the right content");
        reporter.push(warning.at(&reporter.origin(node.span)));
    }
}

fn required<'a>(case: &'a Node, key: &str, reporter: &mut Reporter) -> Option<(&'a Node, &'a str)> {
    let Some(node) = case.get(key) else {
        reporter.error(case.span, format!("this case has no `{key}`"));
        return None;
    };
    let text = node.as_str().filter(|it| !it.trim().is_empty());
    if text.is_none() {
        reporter.error(node.span, format!("`{key}` must be text that is not empty"));
    }
    Some((node, text?))
}
