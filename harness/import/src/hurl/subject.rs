//! A query and its filters as a subject of ours.
//!
//! Some of Hurl's values have no fixed shape: a JSONPath gives its one match or a list of several, and
//! so does a header. What comes next tells which the author meant, and a guard holds the response to it.

use super::jsonpath;
use super::syntax::{Call, Value, plain};
use crate::draft::Why;
use crate::text::{self, Piece};

/// The headers that HTTP allows only once, and that servers do not repeat.
const SINGLE_HEADERS: [&str; 8] = [
    "content-type",
    "content-length",
    "content-disposition",
    "content-range",
    "location",
    "etag",
    "last-modified",
    "retry-after",
];

const BASE64: &str = "^([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$";

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Shape {
    /// One value of any type.
    Json,
    Text,
    Number,
    /// A list of texts.
    Texts,
    Matches {
        has_filter: bool,
        is_unordered: bool,
    },
    Header(String),
    /// The body's bytes.
    Bytes,
    /// The UTF-8 bytes of the text that the path gives.
    Encoded,
    /// With how many the entry expects, if it says.
    Redirects(Option<i64>),
    /// The path gives where it leads.
    Redirect,
}

#[derive(Debug, Clone)]
pub struct Subject {
    pub path: String,
    pub shape: Shape,
    /// Expectations without which the path could give what Hurl does not.
    pub guards: Vec<String>,
    /// Hurl takes its absence for "none", and not for an error.
    pub may_be_absent: bool,
}

impl Subject {
    pub fn new(path: impl Into<String>, shape: Shape) -> Self {
        Self { path: path.into(), shape, guards: Vec::new(), may_be_absent: true }
    }

    pub fn of_query(query: &Call) -> Result<Self, Why> {
        Ok(match (query.name, &query.arguments[..]) {
            ("status", _) => Self::new("status", Shape::Number),
            ("duration", _) => Self::new("duration_ms", Shape::Number),
            ("url" | "version", _) => Self::new(query.name, Shape::Text),
            ("body", _) => Self { may_be_absent: false, ..Self::new("body", Shape::Text) },
            ("bytes", _) => Self::new("body", Shape::Bytes),
            ("redirects", _) => Self::new("redirects", Shape::Redirects(None)),
            ("header", [Value::Text(name)]) => Self::header(name)?,
            ("jsonpath", [Value::Text(path)]) => {
                let jsonpath::Path { steps, is_plural, has_filter, is_unordered } =
                    jsonpath::translate(path)?;
                let shape = if is_plural {
                    Shape::Matches { has_filter, is_unordered }
                } else {
                    Shape::Json
                };
                Self {
                    may_be_absent: !steps.is_empty(),
                    ..Self::new(format!("json{steps}"), shape)
                }
            }
            ("variable", _) => return Err("an expectation is about the response".into()),
            (name, _) => return Err(lacks(name)),
        })
    }

    pub fn header(name: &[Piece]) -> Result<Self, Why> {
        let name = plain(name).ok_or("the header's name is a variable")?.to_lowercase();
        Ok(Self::new(text::header(&name), Shape::Header(name)))
    }

    #[must_use]
    pub fn guard(mut self, claim: &str) -> Self {
        self.guards.push(format!("{} {claim}", self.path));
        self
    }

    fn then(self, step: &str, shape: Shape) -> Self {
        Self { path: self.path + step, shape, may_be_absent: false, ..self }
    }

    /// The subject where it is meant as one value.
    pub fn one(mut self) -> Self {
        match &self.shape {
            Shape::Matches { .. } => self.then(" only", Shape::Json),
            Shape::Header(name) => {
                if !SINGLE_HEADERS.contains(&&**name) {
                    self.guards.push(format!("repeated{} not exists", text::member(name)));
                }
                Self { shape: Shape::Text, ..self }
            }
            _ => self,
        }
    }

    /// The subject where it is meant as a list.
    pub fn list(self) -> Result<Self, Why> {
        match &self.shape {
            Shape::Json => Ok(self.guard("is array")),
            Shape::Matches { .. } => Ok(self.guard("length >= 2")),
            Shape::Header(name) => Ok(Self {
                path: format!("repeated{}", text::member(name)),
                shape: Shape::Texts,
                ..self
            }),
            Shape::Texts | Shape::Redirects(_) => Ok(self),
            _ => Err("Hurl takes only a list here".into()),
        }
    }

    /// The subject where it is meant as a string.
    pub fn text(self) -> Result<Self, Why> {
        let one = self.one();
        let is_text = matches!(one.shape, Shape::Json | Shape::Text);
        if is_text { Ok(one) } else { Err("Hurl takes only a string here".into()) }
    }

    pub fn filtered(self, filters: &[Call]) -> Result<Self, Why> {
        filters.iter().try_fold(self, Self::filter)
    }

    fn filter(self, filter: &Call) -> Result<Self, Why> {
        Ok(match (filter.name, &filter.arguments[..], &self.shape) {
            ("count", _, Shape::Bytes) => Self::new("size", Shape::Number),
            ("count", ..) => self.list()?.then(" length", Shape::Number),
            ("first", ..) => self.item("0")?,
            ("last", ..) => self.item("-1")?,
            ("nth", [Value::Number(index)], _) => self.item(index)?,
            ("nth", [Value::Variable(name)], _) => self.item(&format!("{{{{{name} number}}}}"))?,
            ("toInt" | "toFloat", _, Shape::Number) => self,
            ("toInt", ..) => {
                self.text()?.guard(r"text matches '^[-+]?\d+$'").then(" number", Shape::Number)
            }
            ("toFloat", ..) => {
                let plain_number = r"text matches '^[-+]?[\d.]+([eE][-+]?\d+)?$'";
                self.text()?.guard(plain_number).then(" number", Shape::Number)
            }
            ("toString", _, Shape::Number) => self.then(" text", Shape::Text),
            ("toString", ..) => {
                // Hurl writes the number 1.50 as 1.5.
                let same = r"text not matches '^-?\d+(\.\d+0|(\.\d+)?[eE].*)$'";
                self.text()?.guard(same).then(" text", Shape::Text)
            }
            ("urlDecode", ..) => self.text()?.then(" urldecode", Shape::Text),
            ("base64Decode", ..) => {
                let strictly = format!("matches '{BASE64}'");
                self.text()?.guard(&strictly).then(" base64decode", Shape::Encoded)
            }
            ("utf8Encode", ..) => self.text()?.guard("is string").then("", Shape::Encoded),
            ("utf8Decode", _, Shape::Encoded) | ("location", _, Shape::Redirect) => {
                self.then("", Shape::Text)
            }
            ("decode" | "charsetDecode", [Value::Text(charset)], Shape::Encoded)
                if plain(charset).is_some_and(|it| it.eq_ignore_ascii_case("utf-8")) =>
            {
                self.then("", Shape::Text)
            }
            ("base64Encode", _, Shape::Encoded) => self.then(" base64encode", Shape::Text),
            ("jsonpath", [Value::Text(path)], _) => match jsonpath::translate(path)? {
                path if path.is_plural => {
                    return Err("this path in a filter may give a list".into());
                }
                path => {
                    let inner = self.text()?.then(&format!(" fromjson{}", path.steps), Shape::Json);
                    Self { may_be_absent: true, ..inner }
                }
            },
            (name, ..) => return Err(lacks(name)),
        })
    }

    fn item(self, index: &str) -> Result<Self, Why> {
        let list = self.list()?;
        let (step, shape) = match (&list.shape, index) {
            (Shape::Matches { is_unordered: false, .. }, "0") => (" first".into(), Shape::Json),
            (Shape::Matches { is_unordered: false, .. }, "-1") => (" last".into(), Shape::Json),
            (Shape::Matches { .. }, _) => return Err("uat has no `nth` for these matches".into()),
            (Shape::Texts, _) => (format!("[{index}]"), Shape::Text),
            (&Shape::Redirects(count), _) => return list.redirect(index, count),
            _ => (format!("[{index}]"), Shape::Json),
        };
        Ok(list.then(&step, shape))
    }

    /// We list where each redirect came from, so the last one's goal is `url`.
    fn redirect(self, index: &str, count: Option<i64>) -> Result<Self, Why> {
        let (guard, path) = match (index.parse::<i64>(), count) {
            (Ok(-1), _) => ("length > 0".into(), "url".into()),
            (Ok(at @ 0..), Some(count)) if at < count => {
                let next = at + 1;
                let path =
                    if next == count { "url".into() } else { format!("redirects[{next}].url") };
                (format!("length == {count}"), path)
            }
            _ => return Err("it needs `redirects count == N` beside it".into()),
        };
        Ok(Self { path, ..self.guard(&guard).then("", Shape::Redirect) })
    }
}

pub fn lacks(name: &str) -> Why {
    format!("uat has nothing that works as `{name}` does here")
}
