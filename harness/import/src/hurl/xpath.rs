//! Hurl's `xpath` query, for XML. Of HTML, Hurl builds another tree than a browser does.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value as Json};

use super::subject::{Shape, Subject, lacks};
use super::syntax::{Body, Call, Entry, Template, Value, plain};
use crate::draft::{Case, Why};
use crate::names::{self, Unique};
use crate::text::literal;

const IS_XML: &str = r"headers.content-type matches '^(text|application)/((atom|rss|soap)\+)?xml'";

/// The expressions of one entry, by name.
pub struct XPaths {
    reads_xml: bool,
    named: Map<String, Json>,
}

#[derive(PartialEq, Eq)]
enum Kind {
    Nodes,
    Count,
    Truth,
    Text,
}

/// Whether the entry sends, asks for or expects XML.
pub fn reads_xml(entry: &Entry) -> bool {
    let says_xml =
        |it: &Template| plain(it).is_some_and(|it| it.contains("xml") && !it.contains("html"));
    let is_of_a_type = |name: &Template| {
        plain(name).is_some_and(|it| ["accept", "content-type"].contains(&&*it.to_lowercase()))
    };
    let expected = entry.response.iter().flat_map(|it| &it.headers);
    let mut headers = entry.headers.iter().chain(expected).map(|it| &it.value);
    let mut asserts = entry.response.iter().flat_map(|it| &it.asserts).map(|it| &it.value);
    matches!(entry.body, Some(Body::Xml(_)))
        || headers.any(|(name, value)| is_of_a_type(name) && says_xml(value))
        || asserts.any(|it| match (it.source.first(), &it.predicate.arguments[..]) {
            (Some(Call { name: "header", arguments }), [Value::Text(value)]) if !it.negated => {
                matches!(&arguments[..], [Value::Text(name)] if is_of_a_type(name))
                    && says_xml(value)
            }
            _ => false,
        })
}

impl XPaths {
    pub fn new(reads_xml: bool) -> Self {
        Self { reads_xml, named: Map::new() }
    }

    /// For `exists` it is the number of nodes. A capture has no predicate.
    pub fn subject(
        &mut self,
        query: &Call,
        filters: &[Call],
        predicate: Option<&str>,
    ) -> Result<Subject, Why> {
        if !self.reads_xml {
            return Err(
                "nothing says that the response is XML, and Hurl parses HTML otherwise".into()
            );
        }
        let [Value::Text(written)] = &query.arguments[..] else { return Err(lacks("xpath")) };
        let written = plain(written).ok_or("the XPath has a variable")?;
        let kind = kind(&written).ok_or("Hurl may work this XPath out otherwise")?;
        let compares = predicate.is_some_and(|it| it.contains(['=', '<', '>']));
        let counted = format!("count({written})");
        let (expression, shape, filters) = match (kind, filters) {
            (Kind::Nodes, []) if predicate == Some("exists") => (counted, Shape::Number, filters),
            (Kind::Nodes, [Call { name: "count", .. }]) if compares || predicate.is_none() => {
                (counted, Shape::Number, &[][..])
            }
            (Kind::Count, []) if compares => (written, Shape::Number, filters),
            (Kind::Truth, []) if compares => (written, Shape::Json, filters),
            (Kind::Text, _) if predicate != Some("exists") => (written, Shape::Text, filters),
            _ => return Err("Hurl gives this XPath a type that uat lacks".into()),
        };
        let path = format!("selected.{}", self.name(&expression));
        Subject { guards: vec![IS_XML.into()], ..Subject::new(path, shape) }.filtered(filters)
    }

    /// A name from the expression's last word.
    fn name(&mut self, expression: &str) -> String {
        let source = Json::from(literal(expression));
        if let Some((name, _)) = self.named.iter().find(|(_, it)| **it == source) {
            return name.clone();
        }
        let outline = outline(expression, "[]");
        let word = outline.rsplit(|it: char| !it.is_alphanumeric()).find(|it| !it.is_empty());
        let ending = if expression.starts_with("count(") { "_count" } else { "" };
        let name = names::variable(&format!("{}{ending}", word.unwrap_or("found").to_lowercase()));
        let name = Unique::without(&self.named.keys().collect::<Vec<_>>(), '_').take(&name);
        self.named.insert(name.clone(), source);
        name
    }

    /// The expressions that a translated line or capture reads.
    pub fn used_by(mut self, case: &Case) -> Map<String, Json> {
        let readers = || case.expect.iter().chain(case.captures.iter().map(|it| &it.subject));
        self.named.retain(|name, _| readers().any(|it| it.contains(&format!("selected.{name}"))));
        self.named
    }
}

/// What the expression gives, if that shows, and is the same in Hurl.
fn kind(expression: &str) -> Option<Kind> {
    // Hurl keeps CDATA apart from the text around it, reads a DTD, and has its own way with floats.
    static DIFFERS: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"\b(text|node|id|lang|sum|number|round|div|mod)\b\s*[(\d]|\b(namespace|attribute)\s*::|@\s*\*";
        Regex::new(pattern).expect("the pattern is valid")
    });
    if DIFFERS.is_match(expression) {
        return None;
    }
    let outline = outline(expression, "[]()");
    Some(match outline.trim() {
        "count" => Kind::Count,
        "boolean" | "not" | "contains" | "starts-with" => Kind::Truth,
        "string" | "normalize-space" | "local-name" | "name" | "concat" => Kind::Text,
        path if path.starts_with('/') && !path.contains([' ', '=', '<', '>', '+']) => Kind::Nodes,
        _ => return None,
    })
}

/// The expression without its strings, and without what stands in these pairs of brackets.
fn outline(expression: &str, pairs: &str) -> String {
    let (mut kept, mut quote, mut depth) = (String::new(), None, 0_usize);
    for letter in expression.chars() {
        match (quote, pairs.find(letter)) {
            (Some(open), _) => quote = (letter != open).then_some(open),
            _ if letter == '\'' || letter == '"' => quote = Some(letter),
            (_, Some(at)) if at % 2 == 0 => depth += 1,
            (_, Some(_)) => depth = depth.saturating_sub(1),
            _ if depth == 0 => kept.push(letter),
            _ => {}
        }
    }
    kept
}
