//! Holds a `bmad-plus/uat-spec/2` file to that format, which is stricter than the native one.

use crate::source::shape::Need::{Optional, Required};
use crate::source::shape::{Shape, UnknownKey, Wording};
use crate::source::{Node, Reporter};

pub const SCHEMA: &str = "bmad-plus/uat-spec/2";

const WORDING: Wording = Wording {
    wrong: |key, wanted| format!("`{key}`: {SCHEMA} expects {wanted} here"),
    missing: |key| format!("`{key}` is missing here, and {SCHEMA} requires it"),
    unknown: Some(UnknownKey {
        message: |key| format!("unknown key `{key}` in a {SCHEMA} file"),
        help: "to use uat's own keys, take the file's `schema` out",
    }),
};

const TEXTS: Shape = Shape::List(&Shape::Text);
const SOME_TEXTS: Shape = Shape::NonEmptyList(&Shape::Text);
const SOME_TEXT: Shape = Shape::TextThat(|text| !text.is_empty(), "text that is not empty");

const RECIPE: Shape = Shape::Object(&[
    ("$schema", Optional, Shape::Text),
    ("schema", Required, Shape::Text),
    (
        "id",
        Required,
        Shape::TextThat(
            |id| is_id(id, 3..=81, ".-"),
            "3 to 81 lower-case letters, digits, dots and hyphens",
        ),
    ),
    ("product", Required, SOME_TEXT),
    ("versions", Required, SOME_TEXTS),
    ("date", Optional, Shape::Text),
    ("language", Optional, Shape::TextThat(|it| matches!(it, "en" | "fr"), "`en` or `fr`")),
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
    ("closing", Optional, Shape::Object(&[("text", Optional, TEXTS)])),
    ("authorNotes", Optional, TEXTS),
]);

const ENVIRONMENT: Shape = Shape::Object(&[
    ("name", Required, Shape::Text),
    ("url", Optional, Shape::TextThat(|url| url::Url::parse(url).is_ok(), "a whole URL")),
]);

const WITNESS: Shape = Shape::Object(&[
    ("id", Required, Shape::Text),
    ("proof", Required, SOME_TEXT),
    ("reads", Optional, TEXTS),
    ("writes", Optional, TEXTS),
]);

const STEP: Shape = Shape::Object(&[
    (
        "id",
        Required,
        Shape::TextThat(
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

const LINK: Shape = Shape::Object(&[("ref", Optional, Shape::Text), ("criteria", Optional, TEXTS)]);

const VERIFY: Shape = Shape::Object(&[
    (
        "kind",
        Required,
        Shape::TextThat(
            |kind| matches!(kind, "sql" | "http" | "command" | "manual"),
            "`sql`, `http`, `command` or `manual`",
        ),
    ),
    ("text", Required, SOME_TEXT),
]);

const LINE: Shape = Shape::Object(&[
    (
        "id",
        Required,
        Shape::TextThat(|id| matches!(id.as_bytes(), [b'a'..=b'z']), "one letter from a to z"),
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
    RECIPE.check(root, &WORDING, reporter);
}
