//! A Hurl file as it is written.

use std::ops::Range;

use crate::text::Piece;

/// Its placeholders are ours already.
pub type Template = Vec<Piece>;

/// Something that has a line, or several, of its own.
#[derive(Debug)]
pub struct Line<T> {
    pub span: Range<usize>,
    pub value: T,
}

pub type Fields<T = Template> = Vec<Line<(Template, T)>>;

#[derive(Debug, Default)]
pub struct Entry {
    pub span: Range<usize>,
    /// The comments above it. An empty one stands for a blank line.
    pub heading: Vec<String>,
    /// The comments within it.
    pub remarks: Vec<String>,
    pub method: String,
    pub url: Template,
    pub headers: Fields,
    pub query: Fields,
    pub form: Fields,
    pub multipart: Fields<Part>,
    pub cookies: Fields,
    pub basic_auth: Fields,
    pub options: Fields,
    pub body: Option<Body>,
    pub response: Option<Response>,
}

#[derive(Debug)]
pub enum Part {
    Text(Template),
    File { path: Template, media_type: Template },
}

#[derive(Debug, Clone)]
pub enum Body {
    Json(Template),
    Xml(Template),
    Text(Template),
    Bytes(Vec<u8>),
    File(Template),
}

#[derive(Debug, Default)]
pub struct Response {
    /// Of the line `HTTP 200`.
    pub span: Range<usize>,
    pub version: Option<&'static str>,
    pub status: Option<u16>,
    pub headers: Fields,
    pub captures: Vec<Line<Capture>>,
    pub asserts: Vec<Line<Assert>>,
    pub body: Option<Line<Body>>,
}

#[derive(Debug)]
pub struct Capture {
    pub name: Template,
    pub source: Vec<Call>,
    pub redact: bool,
}

#[derive(Debug)]
pub struct Assert {
    /// The query, and then its filters.
    pub source: Vec<Call>,
    pub negated: bool,
    pub predicate: Call,
}

/// A query, a filter or a predicate.
#[derive(Debug)]
pub struct Call {
    pub name: &'static str,
    pub arguments: Vec<Value>,
}

#[derive(Debug)]
pub enum Value {
    /// `null`, `true` or `false`.
    Word(&'static str),
    Number(String),
    Text(Template),
    Regex(String),
    /// A placeholder with no quotes, which keeps its type.
    Variable(String),
    Bytes(Vec<u8>),
    File,
}

/// The text, if it has no placeholder.
pub fn plain(template: &[Piece]) -> Option<String> {
    let text = |piece: &Piece| match piece {
        Piece::Text(text) => Some(text.clone()),
        Piece::Placeholder(_) => None,
    };
    template.iter().map(text).collect()
}

pub fn placeholders(template: &[Piece]) -> impl Iterator<Item = &str> {
    template.iter().filter_map(|piece| match piece {
        Piece::Placeholder(name) => Some(&**name),
        Piece::Text(_) => None,
    })
}
