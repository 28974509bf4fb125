//! What `is` can say of a value.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::sync::LazyLock;

use jsonschema::Validator;
use serde_json::{Value, json};

use super::compare::type_name;
use super::expr::{first_repeat, length, sort_order};
use super::number;

const TYPES: [&str; 7] = ["string", "number", "integer", "boolean", "array", "object", "null"];
const FORMATS: [&str; 3] = ["uuid", "email", "date-time"];
const OF_LISTS: [&str; 3] = ["ascending", "descending", "unique"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Property(&'static str);

impl Property {
    pub fn names() -> impl Iterator<Item = &'static str> {
        TYPES.into_iter().chain(["empty"]).chain(OF_LISTS).chain(FORMATS)
    }

    pub fn named(word: &str) -> Option<Self> {
        Self::names().find(|name| *name == word).map(Self)
    }

    pub fn name(self) -> &'static str {
        self.0
    }

    pub fn is_type(self) -> bool {
        TYPES.contains(&self.0)
    }

    /// Whether a list as a whole can have it.
    pub fn is_of_lists(self) -> bool {
        OF_LISTS.contains(&self.0) || ["array", "empty"].contains(&self.0)
    }

    /// Whether the value has it, and what shows that it does not. That, or an error, ends a sentence
    /// about the value.
    pub fn test(self, value: &Value) -> Result<(bool, Option<String>), &'static str> {
        let Self(name) = self;
        if OF_LISTS.contains(&name) {
            let items = value.as_array().ok_or("which is not a list")?;
            let breach = self.breach(&items.iter().map(Cow::Borrowed).collect::<Vec<_>>())?;
            return Ok((breach.is_none(), breach));
        }
        let holds = match FORMATS.iter().position(|format| *format == name) {
            Some(_) if !value.is_string() => return Err("which is not a string"),
            Some(format) => validator(format).is_some_and(|it| it.is_valid(value)),
            None if name == "empty" => length(value).ok_or("which has no length")? == 0,
            None if name == "integer" => value.as_number().is_some_and(number::is_integer),
            None => type_name(value) == name,
        };
        Ok((holds, None))
    }

    fn breach(self, items: &[Cow<Value>]) -> Result<Option<String>, &'static str> {
        if items.is_empty() {
            return Err("and an empty list shows nothing");
        }
        if self.0 == "unique" {
            let repeat = first_repeat(items);
            return Ok(
                repeat.map(|(a, b)| format!("in which [{a}] and [{b}] are both {}", items[a]))
            );
        }
        let wrong = if self.0 == "ascending" { Ordering::Greater } else { Ordering::Less };
        let order = sort_order(items)?;
        let at = (1..items.len()).find(|&at| order(&items[at - 1], &items[at]) == wrong);
        Ok(at.map(|at| format!("in which [{at}] is {}, after {}", items[at], items[at - 1])))
    }
}

/// The formats are JSON Schema's, so `is` and `schema` agree.
fn validator(format: usize) -> Option<&'static Validator> {
    static ALL: LazyLock<[Option<Validator>; 3]> = LazyLock::new(|| {
        let options = jsonschema::options().should_validate_formats(true);
        FORMATS.map(|name| options.build(&json!({ "format": name })).ok())
    });
    ALL[format].as_ref()
}
