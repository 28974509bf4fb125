//! Takes a value out of an observation, for later checks to use.

use serde_json::Value;

use super::cursor::Cursor;
use super::judgement::describe;
use super::path::Found;
use super::pattern::Pattern;
use super::subject::Subject;
use super::{Lookup, Miss, Observed, SyntaxError, Template, Unbound};

/// `PATH [length|number]`, and perhaps a regular expression whose first group is the value.
#[derive(Debug, Clone)]
pub struct Capture {
    source: String,
    subject: Subject,
    pattern: Option<Pattern>,
}

impl Capture {
    pub fn parse(path: &str, regex: Option<&str>) -> Result<Self, SyntaxError> {
        let source = path.trim();
        let mut cursor = Cursor::new(source);
        let subject = Subject::parse(&mut cursor)?;
        if !cursor.rest().is_empty() {
            return Err(cursor.expected("`length`, `number` or the end of the path"));
        }
        let pattern = regex.map(|regex| Pattern::new(Template::parse(regex))).transpose()?;
        Ok(Self { source: source.to_owned(), subject, pattern })
    }

    /// The path as it was written.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// The field of the observation that it takes from, if it names one.
    pub fn field(&self) -> Option<&str> {
        self.subject.path.field()
    }

    pub fn regex(&self) -> Option<&Template> {
        self.pattern.as_ref().map(|pattern| &pattern.template)
    }

    /// The names of its placeholders.
    pub fn names(&self) -> Vec<&str> {
        let mut names = self.subject.path.names();
        names.extend(self.pattern.iter().flat_map(|pattern| pattern.template.names()));
        names
    }

    /// With a regular expression, `length` and `number` apply to what it took.
    pub fn take(&self, observed: Observed, lookup: Lookup) -> Result<Result<Value, Miss>, Unbound> {
        let path = self.subject.path.bind(lookup)?;
        let group;
        let found = match (&self.pattern, path.find(observed)) {
            (Some(pattern), Found::One(value)) => {
                group = match first_group(pattern, &pattern.source(lookup)?, value) {
                    Ok(group) => group,
                    Err(why) => return Ok(Err(self.miss(value, &why))),
                };
                Found::One(&group)
            }
            (Some(_), Found::List(matches)) => {
                let list = matches.into_iter().cloned().collect();
                return Ok(Err(self.miss(&list, NOT_TEXT)));
            }
            (_, found) => found,
        };
        Ok(self.subject.read(found).map(std::borrow::Cow::into_owned))
    }

    fn miss(&self, value: &Value, why: &str) -> Miss {
        self.subject.miss(format!("{}, {why}", describe(value)), Some(value))
    }
}

const NOT_TEXT: &str = "which is not a string";

/// The first group, or the whole match of an expression that has none.
fn first_group(pattern: &Pattern, source: &str, value: &Value) -> Result<Value, String> {
    let text = value.as_str().ok_or(NOT_TEXT)?;
    let regex = pattern.cache.compile(source).map_err(|error| format!("but {error}"))?;
    let group = usize::from(regex.captures_len() > 1);
    let found = regex.captures(text).and_then(|groups| groups.get(group));
    found.map(|found| found.as_str().into()).ok_or_else(|| format!("which does not match {source}"))
}
