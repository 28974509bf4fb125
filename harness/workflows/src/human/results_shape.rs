//! Holds a results file to its format. Keys that the format does not name are free.

use uat_lang::source::{Kind, Node, Reporter};

use super::results::SCHEMA;

/// A test of a value, and the words for it.
type Shape = (fn(&Node) -> bool, &'static str);

const OBJECT: Shape = (|it| matches!(it.kind, Kind::Table(_)), "an object");
const TEXT: Shape = (|it| it.as_str().is_some(), "text");
const TEXT_OR_NULL: Shape = (|it| is_null(it) || it.as_str().is_some(), "text or null");
const COUNT: Shape = (|it| matches!(&it.kind, Kind::Number(n) if n.is_u64()), "a whole number");
const TIME: Shape = (is_time, "a time such as 2026-09-16T08:20:00.000Z");
const TIME_OR_NULL: Shape = (|it| is_null(it) || is_time(it), TIME.1);
const STATE: Shape = (
    |it| is_null(it) || matches!(it.as_str(), Some("passed" | "failed" | "blocked" | "skipped")),
    "passed, failed, blocked, skipped or null",
);
const RUN_ID: Shape =
    (|it| it.as_str().is_some_and(is_run_id), "at most 64 lower-case letters, digits and hyphens");
const FINGERPRINT: Shape = (
    |it| {
        let digit = |byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
        it.as_str().is_some_and(|hex| hex.len() == 64 && hex.bytes().all(digit))
    },
    "64 lower-case hex digits",
);

fn is_null(node: &Node) -> bool {
    matches!(node.kind, Kind::Null)
}

fn is_time(node: &Node) -> bool {
    node.as_str().is_some_and(|time| time.parse::<jiff::Timestamp>().is_ok())
}

/// A run id is also a file name.
pub fn is_run_id(id: &str) -> bool {
    (1..=64).contains(&id.len())
        && !id.starts_with('-')
        && id.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'z' | b'-'))
}

pub fn check(run: &Node, recipe: &str, reporter: &mut Reporter) {
    if run.get("schema").and_then(Node::as_str) != Some(SCHEMA) {
        let span = run.get("schema").unwrap_or(run).span;
        return reporter.error(span, format!("this is not a run: its `schema` must be {SCHEMA}"));
    }
    let required = [
        ("specId", TEXT),
        ("runId", RUN_ID),
        ("tester", TEXT),
        ("startedAt", TIME),
        ("steps", OBJECT),
        ("summary", OBJECT),
    ];
    let optional = [
        ("specSha256", FINGERPRINT),
        ("observedVersion", TEXT),
        ("updatedAt", TIME),
        ("finishedAt", TIME_OR_NULL),
        ("overallNote", TEXT),
        ("redactions", COUNT),
        ("editedAt", OBJECT),
    ];
    object(run, &required, &optional, reporter);
    if let Some(node) = run.get("specId")
        && let Some(other) = node.as_str().filter(|id| *id != recipe)
    {
        reporter.error(node.span, format!("this is a run of `{other}`, not of `{recipe}`"));
    }
    if let Some(carried) = run.get("carriedFrom") {
        let required = [("runId", TEXT), ("kept", COUNT), ("toAnswer", COUNT)];
        object(carried, &required, &[("specSha256", TEXT_OR_NULL)], reporter);
    }
    for (_, step) in run.get("steps").map(Node::entries).unwrap_or_default() {
        let optional = [("title", TEXT), ("state", STATE), ("note", TEXT)];
        object(step, &[("expect", OBJECT)], &optional, reporter);
        for (letter, line) in step.get("expect").map(Node::entries).unwrap_or_default() {
            if !matches!(letter.as_bytes(), [b'a'..=b'z']) {
                reporter.error(letter.span, "a line's key is one letter from a to z");
            }
            object(line, &[], &[("text", TEXT), ("state", STATE), ("note", TEXT)], reporter);
        }
    }
}

fn object(
    node: &Node,
    required: &[(&str, Shape)],
    optional: &[(&str, Shape)],
    reporter: &mut Reporter,
) {
    if !OBJECT.0(node) {
        return reporter.error(node.span, format!("expected an object, not {}", node.type_name()));
    }
    for (key, _) in required.iter().filter(|(key, _)| node.get(key).is_none()) {
        reporter.error(node.span, format!("`{key}` is missing here"));
    }
    for (key, (fits, words)) in required.iter().chain(optional) {
        if let Some(value) = node.get(key).filter(|value| !fits(value)) {
            reporter.error(value.span, format!("`{key}` must be {words}"));
        }
    }
}
