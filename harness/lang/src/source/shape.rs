//! Holds a tree to a format that another tool defines, and reports each mistake at its place.

use super::{Kind, Node, Reporter};
use crate::check::did_you_mean;

/// What a value must be.
pub enum Shape {
    Flag,
    Text,
    /// Text that passes a test, and the words for that test.
    TextThat(fn(&str) -> bool, &'static str),
    /// Any value that passes a test, and the words for that test.
    That(fn(&Node) -> bool, &'static str),
    OrNull(&'static Shape),
    List(&'static Shape),
    NonEmptyList(&'static Shape),
    /// Keys that the format names.
    Object(&'static [(&'static str, Need, Shape)]),
    /// Keys that the file chooses, whose values all have one shape.
    Map(&'static Shape),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    Required,
    Optional,
}

/// How a format words its errors.
pub struct Wording {
    /// From a key, and the words for what its value must be.
    pub wrong: fn(&str, &str) -> String,
    /// From a required key.
    pub missing: fn(&str) -> String,
    /// Without this, keys that the format does not name are free.
    pub unknown: Option<UnknownKey>,
}

pub struct UnknownKey {
    pub message: fn(&str) -> String,
    /// For a key that is like none of the format's.
    pub help: &'static str,
}

impl Wording {
    pub const PLAIN: Self = Self {
        wrong: |key, wanted| format!("`{key}` must be {wanted}"),
        missing: |key| format!("`{key}` is missing here"),
        unknown: None,
    };
}

impl Shape {
    pub fn check(&self, node: &Node, wording: &Wording, reporter: &mut Reporter) {
        Walk { wording, reporter }.value(node, None, self);
    }
}

struct Walk<'a> {
    wording: &'a Wording,
    reporter: &'a mut Reporter,
}

impl Walk<'_> {
    /// `key` is the format's name for the value, or for the list that it is in.
    fn value(&mut self, node: &Node, key: Option<&str>, shape: &Shape) {
        let wanted = match (shape, &node.kind) {
            (Shape::Flag, Kind::Bool(_))
            | (Shape::Text, Kind::String(_))
            | (Shape::OrNull(_), Kind::Null) => return,
            (Shape::TextThat(fits, _), Kind::String(text)) if fits(text) => return,
            (Shape::That(fits, _), _) if fits(node) => return,
            (Shape::OrNull(shape), _) => return self.value(node, key, shape),
            (Shape::NonEmptyList(_), Kind::List(items)) if items.is_empty() => {
                "a list that is not empty"
            }
            (Shape::List(shape) | Shape::NonEmptyList(shape), Kind::List(items)) => {
                for item in items {
                    self.value(item, key, shape);
                }
                return;
            }
            (Shape::Map(shape), Kind::Table(entries)) => {
                for (_, value) in entries {
                    self.value(value, None, shape);
                }
                return;
            }
            (Shape::Object(fields), Kind::Table(_)) => return self.object(node, fields),
            (Shape::Flag, _) => "true or false",
            (Shape::Text, _) => "text",
            (Shape::TextThat(_, words) | Shape::That(_, words), _) => words,
            (Shape::List(_) | Shape::NonEmptyList(_), _) => "a list",
            (Shape::Object(_) | Shape::Map(_), _) => "an object",
        };
        let message = match key {
            Some(key) => (self.wording.wrong)(key, wanted),
            None => format!("expected {wanted}, not {}", node.type_name()),
        };
        self.reporter.error(node.span, message);
    }

    fn object(&mut self, node: &Node, fields: &[(&str, Need, Shape)]) {
        for (key, value) in node.entries() {
            if let Some((name, _, shape)) = fields.iter().find(|(name, ..)| *name == key.value) {
                self.value(value, Some(name), shape);
            } else if let Some(unknown) = &self.wording.unknown {
                let near = did_you_mean(key, fields.iter().map(|(name, ..)| name));
                let help = near.unwrap_or_else(|| unknown.help.to_owned());
                self.reporter.error_with(key.span, (unknown.message)(key), Some(help));
            }
        }
        for (name, need, _) in fields {
            if *need == Need::Required && node.get(name).is_none() {
                self.reporter.error(node.span, (self.wording.missing)(name));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::Need::{Optional, Required};
    use super::*;
    use crate::source::{Source, parse};

    const SHAPE: Shape = Shape::Object(&[
        ("id", Required, Shape::TextThat(|id| id.len() == 1, "one letter")),
        ("done", Optional, Shape::OrNull(&Shape::Flag)),
        ("tags", Optional, Shape::NonEmptyList(&Shape::Text)),
        ("rows", Optional, Shape::Map(&Shape::Object(&[("text", Required, Shape::Text)]))),
    ]);

    fn errors(json: &str, wording: &Wording) -> Vec<String> {
        let source = Source::new(Path::new("a.json"), "a.json", json.to_owned());
        let mut reporter = Reporter::new(&source);
        SHAPE.check(&parse(&source).unwrap(), wording, &mut reporter);
        let found = reporter.finish().into_sorted();
        found.iter().map(|it| format!("{it}{}", it.help.as_deref().unwrap_or_default())).collect()
    }

    #[test]
    fn every_mistake_is_told_at_its_place() {
        let json = r#"{"id":"ab","done":1,"tags":["a",2],"rows":{"a":[],"b":{}},"free":1}"#;
        let expected = [
            "a.json:1:7: `id` must be one letter",
            "a.json:1:19: `done` must be true or false",
            "a.json:1:33: `tags` must be text",
            "a.json:1:48: expected an object, not a list",
            "a.json:1:55: `text` is missing here",
        ];
        assert_eq!(errors(json, &Wording::PLAIN), expected);
    }

    #[test]
    fn null_and_an_empty_list_pass_only_where_the_shape_says_so() {
        let expected = [
            "a.json:1:7: `id` must be one letter",
            "a.json:1:31: `tags` must be a list that is not empty",
        ];
        assert_eq!(errors(r#"{"id":null,"done":null,"tags":[]}"#, &Wording::PLAIN), expected);
    }

    #[test]
    fn a_closed_format_refuses_other_keys_and_suggests_a_near_one() {
        let unknown = UnknownKey { message: |key| format!("no `{key}`; "), help: "remove it" };
        let closed = Wording { unknown: Some(unknown), ..Wording::PLAIN };
        let expected = [
            "a.json:1:11: no `tagz`; did you mean `tags`?",
            "a.json:1:20: no `whatever`; remove it",
        ];
        assert_eq!(errors(r#"{"id":"a","tagz":1,"whatever":1}"#, &closed), expected);
    }
}
