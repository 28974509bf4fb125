//! Holds a results file to its format. Keys that the format does not name are free.

use uat_lang::source::shape::Need::{Optional, Required};
use uat_lang::source::shape::{Shape, Wording};
use uat_lang::source::{Kind, Node, Reporter};

use super::results::SCHEMA;

const RUN: Shape = Shape::Object(&[
    ("specId", Required, Shape::Text),
    (
        "runId",
        Required,
        Shape::TextThat(is_run_id, "at most 64 lower-case letters, digits and hyphens"),
    ),
    ("tester", Required, Shape::Text),
    ("startedAt", Required, TIME),
    ("steps", Required, Shape::Map(&STEP)),
    ("summary", Required, Shape::Object(&[])),
    ("specSha256", Optional, Shape::TextThat(is_fingerprint, "64 lower-case hex digits")),
    ("observedVersion", Optional, Shape::Text),
    ("updatedAt", Optional, TIME),
    ("finishedAt", Optional, Shape::OrNull(&TIME)),
    ("overallNote", Optional, Shape::Text),
    ("redactions", Optional, COUNT),
    ("editedAt", Optional, Shape::Object(&[])),
    ("watchedAt", Optional, Shape::Object(&[])),
    ("carriedFrom", Optional, CARRIED_FROM),
]);

const CARRIED_FROM: Shape = Shape::Object(&[
    ("runId", Required, Shape::Text),
    ("kept", Required, COUNT),
    ("toAnswer", Required, COUNT),
    ("specSha256", Optional, Shape::OrNull(&Shape::TextThat(|_| true, "text or null"))),
]);

const STEP: Shape = Shape::Object(&[
    ("expect", Required, Shape::Map(&LINE)),
    ("title", Optional, Shape::Text),
    ("state", Optional, STATE),
    ("note", Optional, Shape::Text),
]);

const LINE: Shape = Shape::Object(&[
    ("text", Optional, Shape::Text),
    ("state", Optional, STATE),
    ("note", Optional, Shape::Text),
]);

const COUNT: Shape =
    Shape::That(|it| matches!(&it.kind, Kind::Number(n) if n.is_u64()), "a whole number");
const TIME: Shape = Shape::TextThat(
    |time| time.parse::<jiff::Timestamp>().is_ok(),
    "a time such as 2026-09-16T08:20:00.000Z",
);
const STATE: Shape = Shape::OrNull(&Shape::TextThat(
    |state| matches!(state, "passed" | "failed" | "blocked" | "skipped"),
    "passed, failed, blocked, skipped or null",
));

fn is_fingerprint(hex: &str) -> bool {
    hex.len() == 64 && hex.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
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
    RUN.check(run, &Wording::PLAIN, reporter);
    if let Some(node) = run.get("specId")
        && let Some(other) = node.as_str().filter(|id| *id != recipe)
    {
        reporter.error(node.span, format!("this is a run of `{other}`, not of `{recipe}`"));
    }
    for (_, step) in run.get("steps").map(Node::entries).unwrap_or_default() {
        for (letter, _) in step.get("expect").map(Node::entries).unwrap_or_default() {
            if !matches!(letter.as_bytes(), [b'a'..=b'z']) {
                reporter.error(letter.span, "a line's key is one letter from a to z");
            }
        }
    }
}
