//! Holds a `bmad-plus/uat-spec/2` file to that format, which is stricter than the native one.

use self::Need::{Optional, Required};
use crate::check::did_you_mean;
use crate::source::{Kind, Node, Reporter};

pub const SCHEMA: &str = "bmad-plus/uat-spec/2";

#[derive(PartialEq)]
enum Need {
    Required,
    Optional,
}

enum Shape {
    Flag,
    Text,
    /// Text that passes a test, and the words for that test.
    Fitting(fn(&str) -> bool, &'static str),
    List(&'static Shape),
    NonEmptyList(&'static Shape),
    Table(&'static [(&'static str, Need, Shape)]),
}

const TEXTS: Shape = Shape::List(&Shape::Text);
const SOME_TEXTS: Shape = Shape::NonEmptyList(&Shape::Text);
const SOME_TEXT: Shape = Shape::Fitting(|text| !text.is_empty(), "text that is not empty");

const RECIPE: Shape = Shape::Table(&[
    ("$schema", Optional, Shape::Text),
    ("schema", Required, Shape::Text),
    (
        "id",
        Required,
        Shape::Fitting(
            |id| is_id(id, 3..=81, ".-"),
            "3 to 81 lower-case letters, digits, dots and hyphens",
        ),
    ),
    ("product", Required, SOME_TEXT),
    ("versions", Required, SOME_TEXTS),
    ("date", Optional, Shape::Text),
    ("language", Optional, Shape::Fitting(|it| matches!(it, "en" | "fr"), "`en` or `fr`")),
    ("title", Required, SOME_TEXT),
    ("subtitle", Optional, Shape::Text),
    ("environment", Required, ENVIRONMENT),
    ("estimate", Optional, Shape::Text),
    ("intro", Optional, TEXTS),
    ("warnings", Optional, TEXTS),
    ("notes", Optional, TEXTS),
    ("witnesses", Optional, Shape::List(&WITNESS)),
    ("after", Optional, TEXTS),
    ("steps", Required, Shape::NonEmptyList(&STEP)),
    ("closing", Optional, Shape::Table(&[("text", Optional, TEXTS)])),
    ("authorNotes", Optional, TEXTS),
]);

const ENVIRONMENT: Shape = Shape::Table(&[
    ("name", Required, Shape::Text),
    ("url", Optional, Shape::Fitting(|url| url::Url::parse(url).is_ok(), "a whole URL")),
]);

const WITNESS: Shape = Shape::Table(&[
    ("id", Required, Shape::Text),
    ("proof", Required, SOME_TEXT),
    ("reads", Optional, TEXTS),
    ("writes", Optional, TEXTS),
]);

const STEP: Shape = Shape::Table(&[
    (
        "id",
        Required,
        Shape::Fitting(
            |id| is_id(id, 1..=61, "-"),
            "1 to 61 lower-case letters, digits and hyphens",
        ),
    ),
    ("title", Required, SOME_TEXT),
    ("duration", Optional, Shape::Text),
    ("writes", Optional, Shape::Flag),
    ("warning", Optional, Shape::Text),
    ("optional", Optional, Shape::Flag),
    ("stories", Optional, Shape::List(&LINK)),
    ("verify", Optional, VERIFY),
    ("where", Required, SOME_TEXTS),
    ("do", Required, SOME_TEXTS),
    ("expect", Required, Shape::NonEmptyList(&LINE)),
]);

const LINK: Shape = Shape::Table(&[("ref", Optional, Shape::Text), ("criteria", Optional, TEXTS)]);

const VERIFY: Shape = Shape::Table(&[
    (
        "kind",
        Required,
        Shape::Fitting(
            |kind| matches!(kind, "sql" | "http" | "command" | "manual"),
            "`sql`, `http`, `command` or `manual`",
        ),
    ),
    ("text", Required, SOME_TEXT),
]);

const LINE: Shape = Shape::Table(&[
    (
        "id",
        Required,
        Shape::Fitting(|id| matches!(id.as_bytes(), [b'a'..=b'z']), "one letter from a to z"),
    ),
    ("text", Required, SOME_TEXT),
]);

fn is_id(id: &str, length: std::ops::RangeInclusive<usize>, marks: &str) -> bool {
    let plain = |it: char| it.is_ascii_lowercase() || it.is_ascii_digit();
    length.contains(&id.len())
        && id.starts_with(plain)
        && id.chars().all(|it| plain(it) || marks.contains(it))
}

pub(super) fn check(root: &Node, reporter: &mut Reporter) {
    walk(root, "the recipe", &RECIPE, reporter);
}

fn walk(node: &Node, key: &str, shape: &Shape, reporter: &mut Reporter) {
    let expected = match (shape, &node.kind) {
        (Shape::Flag, Kind::Bool(_)) | (Shape::Text, Kind::String(_)) => return,
        (Shape::Fitting(fits, _), Kind::String(text)) if fits(text) => return,
        (Shape::NonEmptyList(_), Kind::List(items)) if items.is_empty() => {
            "a list that is not empty"
        }
        (Shape::List(item) | Shape::NonEmptyList(item), Kind::List(items)) => {
            for node in items {
                walk(node, key, item, reporter);
            }
            return;
        }
        (Shape::Table(fields), Kind::Table(_)) => return table(node, fields, reporter),
        (Shape::Flag, _) => "true or false",
        (Shape::Text, _) => "text",
        (Shape::Fitting(_, words), _) => words,
        (Shape::List(_) | Shape::NonEmptyList(_), _) => "a list",
        (Shape::Table(_), _) => "an object",
    };
    reporter.error(node.span, format!("`{key}`: {SCHEMA} expects {expected} here"));
}

fn table(node: &Node, fields: &[(&str, Need, Shape)], reporter: &mut Reporter) {
    for (key, value) in node.entries() {
        if let Some((_, _, shape)) = fields.iter().find(|(name, ..)| *name == key.value) {
            walk(value, key, shape, reporter);
        } else {
            let native = || "to use uat's own keys, take the file's `schema` out".to_owned();
            let help =
                did_you_mean(key, fields.iter().map(|(name, ..)| name)).unwrap_or_else(native);
            reporter.error_with(
                key.span,
                format!("unknown key `{}` in a {SCHEMA} file", key.value),
                Some(help),
            );
        }
    }
    for (name, need, _) in fields {
        if *need == Required && node.get(name).is_none() {
            reporter
                .error(node.span, format!("`{name}` is missing here, and {SCHEMA} requires it"));
        }
    }
}
