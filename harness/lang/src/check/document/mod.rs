//! An observation in memory. A `Value` takes up to 70 times the size of its text, so a large
//! observation stays text, and only the parts that are judged become values.

mod json_ref;
mod packed;

use std::borrow::Cow;
use std::sync::Arc;

use serde_json::Value;

pub(super) use self::json_ref::Children;
pub use self::json_ref::JsonRef;
use self::packed::Packed;

#[derive(Debug, Clone)]
pub struct Document(Form);

#[derive(Debug, Clone)]
enum Form {
    Parsed(Value),
    Packed(Arc<Packed>),
}

impl From<Value> for Document {
    fn from(value: Value) -> Self {
        Self(Form::Parsed(value))
    }
}

impl Document {
    /// JSON of this many bytes is worth keeping as text.
    pub const LARGE: usize = 1 << 20;

    /// Accepts and refuses just what reading a `Value` does.
    pub fn read(text: String) -> serde_json::Result<Self> {
        if text.len() < Self::LARGE {
            return serde_json::from_str::<Value>(&text).map(Self::from);
        }
        Self::pack(text, packed::LISTED_FROM)
    }

    pub(super) fn pack(text: String, listed_from: usize) -> serde_json::Result<Self> {
        match Packed::new(text, listed_from) {
            Ok(packed) => Ok(Self(Form::Packed(Arc::new(packed)))),
            Err(text) => serde_json::from_str::<Value>(&text).map(Self::from),
        }
    }

    pub fn root(&self) -> JsonRef<'_> {
        match &self.0 {
            Form::Parsed(value) => value.into(),
            Form::Packed(packed) => JsonRef::root_of(packed),
        }
    }

    pub fn field(&self, name: &str) -> Option<Cow<'_, Value>> {
        self.root().get(name).map(JsonRef::value)
    }

    /// All of it as a value, whatever that takes.
    pub fn value(&self) -> Cow<'_, Value> {
        self.root().value()
    }

    /// As JSON for a person to read. A large one stays on one line, since indents could multiply it.
    pub fn show(&self) -> String {
        match &self.0 {
            Form::Parsed(value) => format!("{value:#}"),
            Form::Packed(_) => serde_json::to_string(&self.root()).unwrap_or_default(),
        }
    }
}
