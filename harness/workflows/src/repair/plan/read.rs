//! Validates plan.json, with the place of each mistake.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;
use uat_lang::source::shape::Need::{Optional, Required};
use uat_lang::source::shape::Shape::{self, OrNull};
use uat_lang::source::shape::Wording;
use uat_lang::source::{self, Diagnostic, Diagnostics, Node, Reporter, Source};

use super::Outcome;
use crate::repair::runner;

const PLAN: Shape = Shape::Object(&[("testSuite", Optional, Shape::Object(&[]))]);

const CASE: Shape = Shape::Object(&[
    ("id", Required, SOME_TEXT),
    ("title", Required, SOME_TEXT),
    ("testFile", Required, SOME_TEXT),
    ("passes", Optional, OrNull(&Shape::Flag)),
    ("skipped", Optional, OrNull(&Shape::Flag)),
    ("category", Optional, OrNull(&Shape::Text)),
    ("type", Optional, OrNull(&Shape::Text)),
    ("assertions", Optional, OrNull(&Shape::List(&Shape::That(|_| true, "anything")))),
    ("phase", Optional, OrNull(&Shape::TextThat(|it| it == "red", "null or \"red\""))),
    ("redRetries", Optional, COUNT),
    ("greenRetries", Optional, COUNT),
    ("retryCount", Optional, COUNT),
    ("outcome", Optional, OUTCOME),
]);

const SOME_TEXT: Shape = Shape::TextThat(is_not_blank, "text that is not empty");
const COUNT: Shape = OrNull(&Shape::That(
    |it| it.to_json().as_u64().is_some_and(|count| u32::try_from(count).is_ok()),
    "a whole number from 0",
));
const OUTCOME: Shape = OrNull(&Shape::That(
    |it| Outcome::deserialize(it.to_json()).is_ok(),
    "already-working, fixed, documented-bug or gave-up",
));

const WORDING: Wording =
    Wording { missing: |key| format!("this case has no `{key}`"), ..Wording::PLAIN };

/// The plan as JSON, with `passes` in every case.
pub fn check(path: &Path, root: &Path, found: &mut Diagnostics) -> Result<Value, Diagnostics> {
    let source = Source::read(path, root)?;
    let tree = source::parse(&source)?;
    let mut reporter = Reporter::new(&source);
    PLAN.check(&tree, &WORDING, &mut reporter);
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
    CASE.check(case, &WORDING, reporter);
    let [id, file] = ["id", "testFile"].map(|key| {
        let node = case.get(key)?;
        Some((node, node.as_str().filter(|it| is_not_blank(it))?))
    });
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
    if let Some((node, id)) = id
        && case.get("assertions").is_none_or(|it| it.items().is_empty())
    {
        let warning = Diagnostic::warning(format!("{id} has no assertions"))
            .help("three serve best: the happy path, bad input, and the right content");
        reporter.push(warning.at(&reporter.origin(node.span)));
    }
}

fn is_not_blank(text: &str) -> bool {
    !text.trim().is_empty()
}
