//! Text with `{{…}}` placeholders.

use std::borrow::Cow;

use serde_json::Value;
use uat_plugin_api::Part;

use super::{Lookup, Placeholder, Stray, Unbound};

/// A string's own characters, or any other value's JSON.
pub fn spell(value: &Value) -> Cow<'_, str> {
    value.as_str().map_or_else(|| value.to_string().into(), Cow::Borrowed)
}

/// A text whose placeholders are found once and filled many times.
#[derive(Debug, Clone, Default)]
pub struct Template {
    pieces: Vec<Piece>,
    strays: Box<[Stray]>,
}

#[derive(Debug, Clone)]
enum Piece {
    Text(String),
    Placeholder(Placeholder),
}

/// A stretch of a filled template.
enum Filled<'a> {
    Text(&'a str),
    Value(Value),
}

impl Template {
    /// Braces around anything but a name or an expression are plain text, and `\{{` stands for `{{`.
    pub fn parse(source: &str) -> Self {
        Self::read(source, true)
    }

    /// The same, where only names are placeholders.
    pub(super) fn of_names(source: &str) -> Self {
        Self::read(source, false)
    }

    pub(super) fn of(placeholder: Placeholder) -> Self {
        Self { pieces: vec![Piece::Placeholder(placeholder)], ..Self::default() }
    }

    fn read(source: &str, with_expressions: bool) -> Self {
        let (mut pieces, mut strays) = (Vec::new(), Vec::new());
        let mut text = String::new();
        let mut rest = source;
        while let Some(at) = rest.find("{{") {
            let (before, braces) = rest.split_at(at);
            if let Some(before) = before.strip_suffix('\\') {
                text.extend([before, "{{"]);
                rest = &braces[2..];
                continue;
            }
            text.push_str(before);
            let found = Placeholder::leading_name(braces).or_else(|| {
                let read = with_expressions.then(|| Placeholder::leading_expression(braces))??;
                read.map_err(|stray| strays.push(stray)).ok()
            });
            if let Some((placeholder, after)) = found {
                if !text.is_empty() {
                    pieces.push(Piece::Text(std::mem::take(&mut text)));
                }
                pieces.push(Piece::Placeholder(placeholder));
                rest = after;
            } else {
                text.push('{');
                rest = &braces[1..];
            }
        }
        text.push_str(rest);
        if !text.is_empty() {
            pieces.push(Piece::Text(text));
        }
        pieces.shrink_to_fit();
        Self { pieces, strays: strays.into() }
    }

    pub fn placeholders(&self) -> impl Iterator<Item = &Placeholder> {
        self.pieces.iter().filter_map(|piece| match piece {
            Piece::Placeholder(placeholder) => Some(placeholder),
            Piece::Text(_) => None,
        })
    }

    /// The variables that its placeholders take, in order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.placeholders().flat_map(Placeholder::names)
    }

    /// The braces in it that stay text, and may not be meant to.
    pub fn strays(&self) -> &[Stray] {
        &self.strays
    }

    /// The text, if it has no placeholder.
    pub fn as_literal(&self) -> Option<&str> {
        match self.pieces.as_slice() {
            [] => Some(""),
            [Piece::Text(text)] => Some(text),
            _ => None,
        }
    }

    /// Says why it cannot be filled, if it cannot.
    pub fn check(&self, lookup: Lookup) -> Result<(), Unbound> {
        self.fill(lookup, &mut |_| {})
    }

    /// The author's text and the placeholders' values, kept apart.
    pub fn parts(&self, lookup: Lookup) -> Result<Vec<Part>, Unbound> {
        let mut parts = Vec::with_capacity(self.pieces.len());
        self.fill(lookup, &mut |filled| match (filled, parts.last_mut()) {
            (Filled::Text(text), Some(Part::Text(last))) => last.push_str(text),
            (Filled::Text(text), _) => parts.push(Part::text(text)),
            (Filled::Value(value), _) => parts.push(Part::value(value)),
        })?;
        Ok(parts)
    }

    /// The text with each value in it as it is.
    pub fn text(&self, lookup: Lookup) -> Result<String, Unbound> {
        self.text_with(lookup, String::push_str)
    }

    /// Like [`Self::text`], but exactly one placeholder keeps its value's type.
    pub fn value(&self, lookup: Lookup) -> Result<Value, Unbound> {
        match self.pieces.as_slice() {
            [Piece::Placeholder(only)] if only.as_text(lookup).is_none() => only.value(lookup),
            _ => self.text(lookup).map(Value::String),
        }
    }

    /// The text as a regular expression, in which each value matches just itself.
    pub(super) fn regex(&self, lookup: Lookup) -> Result<String, Unbound> {
        self.text_with(lookup, |source, value| source.push_str(&regex::escape(value)))
    }

    fn text_with(&self, lookup: Lookup, append: fn(&mut String, &str)) -> Result<String, Unbound> {
        let mut whole = String::new();
        self.fill(lookup, &mut |filled| match filled {
            Filled::Text(text) => whole.push_str(text),
            Filled::Value(value) => append(&mut whole, &spell(&value)),
        })?;
        Ok(whole)
    }

    fn fill(&self, lookup: Lookup, take: &mut dyn FnMut(Filled)) -> Result<(), Unbound> {
        for piece in &self.pieces {
            match piece {
                Piece::Text(text) => take(Filled::Text(text)),
                Piece::Placeholder(placeholder) => match placeholder.as_text(lookup) {
                    Some(text) => text.fill(lookup, take)?,
                    None => take(Filled::Value(placeholder.value(lookup)?)),
                },
            }
        }
        Ok(())
    }
}
