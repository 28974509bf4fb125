//! Takes a value out of an observation, for later checks to use.

use serde_json::Value;

use super::cursor::Cursor;
use super::expr::{Expr, Function};
use super::judgement::describe;
use super::pattern::Pattern;
use super::{Lookup, Miss, Observed, SyntaxError, Template, Unbound};

/// A subject, and perhaps a regular expression whose first group is the value.
#[derive(Debug, Clone)]
pub struct Capture {
    source: String,
    subject: Expr,
    pattern: Option<Pattern>,
    /// A last `length` or `number`, which applies to what the regular expression took.
    reading: Option<Function>,
}

impl Capture {
    pub fn parse(path: &str, regex: Option<&str>) -> Result<Self, SyntaxError> {
        let source = path.trim();
        let mut cursor = Cursor::new(source);
        let mut subject = Expr::parse_subject(&mut cursor)?;
        if !cursor.rest().is_empty() {
            return Err(subject.stray_text(&cursor, "a function or the end of the path"));
        }
        let pattern = regex.map(|regex| Pattern::new(Template::parse(regex))).transpose()?;
        let reading =
            regex.and_then(|_| subject.split_off_reading(&[Function::Length, Function::Number]));
        Ok(Self { source: source.to_owned(), subject, pattern, reading })
    }

    /// The path as it was written.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// The field of the observation that it takes from, if it names one.
    pub fn field(&self) -> Option<&str> {
        self.subject.opening_path()?.field()
    }

    pub fn regex(&self) -> Option<&Template> {
        self.pattern.as_ref().map(|pattern| &pattern.template)
    }

    /// The texts in it that have braces.
    pub fn templates(&self) -> Vec<&Template> {
        self.subject.templates().into_iter().chain(self.regex()).collect()
    }

    /// The variables that its placeholders take.
    pub fn names(&self) -> Vec<&str> {
        self.templates().into_iter().flat_map(Template::names).collect()
    }

    /// For a secret: the text that it is only another spelling of, as `token` is of `token upper`.
    pub fn other_spelling(&self, observed: Observed, lookup: Lookup) -> Option<Value> {
        let respellings =
            [Function::Lower, Function::Upper, Function::UrlEncode, Function::Base64Encode];
        let mut subject = self.subject.clone();
        let last = std::iter::from_fn(|| subject.split_off_reading(&respellings)).last();
        last.filter(|_| self.pattern.is_none())?;
        subject.fill(lookup).ok()?.take(Some(observed)).ok()
    }

    /// What is made from a secret is a secret from then on.
    pub fn take(&self, observed: Observed, lookup: Lookup) -> Result<Result<Value, Miss>, Unbound> {
        let subject = self.subject.fill(lookup)?;
        let Some(pattern) = &self.pattern else { return Ok(subject.take(Some(observed))) };
        let source = pattern.source(lookup)?;
        Ok(subject.take(Some(observed)).and_then(|value| {
            subject.note_cut(&value);
            let miss = |value: &Value, why: String| {
                subject.discreet(subject.miss(format!("{}, {why}", describe(value)), Some(value)))
            };
            let mut group =
                first_group(pattern, &source, &value).map_err(|why| miss(&value, why))?;
            if let Some(reading) = self.reading {
                group = reading.on_one(&group, &Value::Null).map_err(|why| miss(&group, why))?;
            }
            subject.publish(&group);
            Ok(group)
        }))
    }
}

/// The first group, or the whole match of an expression that has none.
fn first_group(pattern: &Pattern, source: &str, value: &Value) -> Result<Value, String> {
    let text = value.as_str().ok_or("which is not a string")?;
    let regex = pattern.cache.compile(source).map_err(|error| format!("but {error}"))?;
    let group = usize::from(regex.captures_len() > 1);
    let found = regex.captures(text).and_then(|groups| groups.get(group));
    found.map(|found| found.as_str().into()).ok_or_else(|| format!("which does not match {source}"))
}
