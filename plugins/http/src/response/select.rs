//! The `select` parameter: texts and attributes of an HTML or XML document, by CSS selector.
//! What `xpath` finds joins them.

use std::time::Instant;

use scraper::{ElementRef, Html, Node, Selector};
use serde_json::{Map, Value};
use uat_plugin_api::{Check, Error};

use super::xml::Document;
use super::xpath;
use crate::client::deadline_after;
use crate::like::Like;
use crate::media_type::MediaType;
use crate::mode::Mode;
use crate::params::Params;

pub struct Selection {
    css: Vec<(String, Query)>,
    xpath: xpath::Queries,
    deadline: Instant,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Markup {
    Html,
    Xhtml,
    Xml,
}

struct Query {
    css: String,
    selector: Selector,
    attribute: Option<String>,
    /// Every match as a list, rather than the first.
    all: bool,
}

impl Selection {
    /// Nothing if the check has neither parameter.
    pub fn of(
        check: &Check<Params>,
        like: Option<Like>,
        mode: Mode,
    ) -> Result<Option<Self>, Error> {
        let Params { select, xpath, .. } = &check.params;
        if select.is_none() && xpath.is_none() {
            return Ok(None);
        }
        let named = |(name, value): (&String, &Value)| match Query::parse(value) {
            Ok(query) => Ok((name.clone(), query)),
            Err(cause) => Err(Error::invalid(format!("`select.{name}`: {cause}"))),
        };
        let known = select.iter().flatten().filter(|(_, value)| match value {
            Value::Array(items) => items.iter().filter_map(Value::as_str).all(|it| mode.knows(it)),
            other => other.as_str().is_none_or(|text| mode.knows(text)),
        });
        Ok(Some(Self {
            css: known.map(named).collect::<Result<_, _>>()?,
            xpath: xpath::Queries::parse(check, like == Some(Like::Hurl), mode)?,
            deadline: deadline_after(check.timeout),
        }))
    }

    /// What each name finds. One that finds nothing is left out, unless it asks for a list.
    /// The error says why the body cannot be searched.
    pub fn apply(
        &self,
        body: &str,
        media_type: &MediaType,
        limit: usize,
    ) -> Result<Map<String, Value>, String> {
        if media_type.essence().starts_with("multipart/") {
            return Err("the body has several parts, and `select` reads one document".into());
        }
        let markup = Markup::of(body, media_type)
            .ok_or("the body is neither HTML nor XML, which `select` reads")?;
        let found = |page: &Html, (name, query): &(String, Query)| {
            let mut values = page.select(&query.selector).filter_map(|it| query.read(it, markup));
            let value = if query.all { values.collect() } else { values.next()?.into() };
            Some((name.clone(), value))
        };
        let by_xpath = |page: &Html| {
            if self.xpath.is_empty() {
                return Ok(Map::new());
            }
            self.xpath.apply(page, markup == Markup::Html, self.deadline, limit)
        };
        if markup == Markup::Html {
            let page = Html::parse_document(body);
            let by_css = self.css.iter().filter_map(|named| found(&page, named));
            return Ok(by_css.chain(by_xpath(&page)?).collect());
        }
        let mut document = Document::parse(body, markup == Markup::Xhtml)?;
        let by_xpath = by_xpath(document.as_written())?;
        let by_css = self.css.iter().filter_map(|it| found(document.for_selector(&it.1.css), it));
        Ok(by_css.chain(by_xpath).collect())
    }
}

impl Markup {
    /// The media type decides. Under one that names no markup, the body's start does.
    /// HTML has no namespaces, so under any type it is not what a body that uses them is read as.
    fn of(body: &str, media_type: &MediaType) -> Option<Self> {
        let start = body.trim_start();
        match media_type.essence() {
            "application/xhtml+xml" => Some(Self::Xhtml),
            _ if !media_type.is_json() && uses_namespaces(start) => Some(Self::Xml),
            "text/html" => Some(Self::Html),
            _ if media_type.is_xml() || start.starts_with("<?xml") => Some(Self::Xml),
            _ if start.contains('<') && !media_type.is_json() => Some(Self::Html),
            _ => None,
        }
    }
}

/// Whether it has an element of a namespace, such as `<s:Envelope xmlns:s="…">`, and is no page.
fn uses_namespaces(body: &str) -> bool {
    const OF_PAGES: [&str; 5] = ["html", "head", "body", "svg", "math"];
    let tags = body.split('<').skip(1).filter(|it| it.starts_with(char::is_alphabetic));
    let declares_prefix = body.contains("xmlns:");
    for tag in tags.map(|it| it.split('>').next().unwrap_or(it)) {
        let name = tag.split(|c: char| c.is_whitespace() || c == '/').next().unwrap_or(tag);
        if OF_PAGES.iter().any(|it| it.eq_ignore_ascii_case(name)) || tag.contains("/1999/xhtml") {
            return false;
        }
        if tag.contains("xmlns=") || declares_prefix && name.contains(':') {
            return !body.get(..14).is_some_and(|it| it.eq_ignore_ascii_case("<!doctype html"));
        }
    }
    false
}

impl Query {
    fn parse(value: &Value) -> Result<Self, String> {
        let (text, all) = match (value, value.as_array().map(Vec::as_slice)) {
            (Value::String(text), _) => (text, false),
            (_, Some([Value::String(text)])) => (text, true),
            _ => return Err("give a CSS selector, or a list of one for every match".into()),
        };
        let is_name = |name: &str| {
            !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "-_:.".contains(c))
        };
        let (css, attribute) = match text.rsplit_once('@') {
            Some((css, name)) if is_name(name) && !css.ends_with('\\') => (css, Some(name.into())),
            _ => (text.as_str(), None),
        };
        let selector =
            Selector::parse(css).map_err(|_| format!("`{css}` is not a supported CSS selector"))?;
        Ok(Self { css: css.into(), selector, attribute, all })
    }

    fn read(&self, element: ElementRef<'_>, markup: Markup) -> Option<String> {
        let Some(wanted) = &self.attribute else { return Some(text_of(element, markup)) };
        let is_wanted = |name: &str| match markup {
            Markup::Html => name.eq_ignore_ascii_case(wanted),
            Markup::Xhtml | Markup::Xml => name == wanted,
        };
        element.value().attrs().find(|(name, _)| is_wanted(name)).map(|(_, value)| value.into())
    }
}

/// The text with its white space collapsed. A page's scripts and styles are code, not text.
fn text_of(element: ElementRef<'_>, markup: Markup) -> String {
    let is_page = markup != Markup::Xml;
    let mut text = String::new();
    for node in element.descendants() {
        let in_code = (node.parent().filter(|parent| parent.id() != element.id()))
            .and_then(|parent| parent.value().as_element())
            .is_some_and(|parent| is_page && matches!(parent.name(), "script" | "style"));
        match node.value() {
            Node::Text(piece) if !in_code => text.push_str(piece),
            Node::Element(child) if is_page && child.name() == "br" => text.push(' '),
            _ => {}
        }
    }
    text.split_ascii_whitespace().collect::<Vec<_>>().join(" ")
}
