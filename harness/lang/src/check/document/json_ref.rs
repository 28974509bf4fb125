//! A part of an observation, be that parsed or packed.

use std::borrow::Cow;

use serde::{Serialize, Serializer};
use serde_json::Value;

use super::packed::{Entries, Packed};
use crate::check::compare::a_type;

#[derive(Debug, Clone, Copy)]
pub struct JsonRef<'a>(Form<'a>);

#[derive(Debug, Clone, Copy)]
enum Form<'a> {
    Parsed(&'a Value),
    Packed(&'a Packed, usize),
}

impl<'a> From<&'a Value> for JsonRef<'a> {
    fn from(value: &'a Value) -> Self {
        Self(Form::Parsed(value))
    }
}

impl<'a> JsonRef<'a> {
    pub(super) fn root_of(packed: &'a Packed) -> Self {
        Self(Form::Packed(packed, packed.root()))
    }

    pub fn get(self, name: &str) -> Option<Self> {
        match self.0 {
            Form::Parsed(value) => value.get(name).map(Self::from),
            Form::Packed(..) if !self.is_object() => None,
            Form::Packed(packed, at) => Some(Self(Form::Packed(packed, packed.field(at, name)?))),
        }
    }

    pub(in crate::check) fn item(self, index: usize) -> Option<Self> {
        match self.0 {
            Form::Parsed(value) => value.get(index).map(Self::from),
            Form::Packed(..) if !self.is_array() => None,
            Form::Packed(packed, at) => Some(Self(Form::Packed(packed, packed.item(at, index)?))),
        }
    }

    pub(in crate::check) fn value(self) -> Cow<'a, Value> {
        match self.0 {
            Form::Parsed(value) => Cow::Borrowed(value),
            Form::Packed(packed, at) => Cow::Owned(packed.value(at)),
        }
    }

    /// The same, for a part that is asked for again and again.
    pub(in crate::check) fn kept_value(self) -> Cow<'a, Value> {
        match self.0 {
            Form::Parsed(value) => Cow::Borrowed(value),
            Form::Packed(packed, at) => packed.kept_value(at),
        }
    }

    pub(in crate::check) fn is_packed(self) -> bool {
        matches!(self.0, Form::Packed(..))
    }

    /// Tells this very part from any other, even an equal one.
    pub(in crate::check) fn address(self) -> (usize, usize) {
        match self.0 {
            Form::Parsed(value) => (std::ptr::from_ref(value).addr(), usize::MAX),
            Form::Packed(packed, at) => (std::ptr::from_ref(packed).addr(), at),
        }
    }

    pub(in crate::check) fn a_type(self) -> &'static str {
        match self.0 {
            Form::Parsed(value) => a_type(value),
            Form::Packed(packed, at) => match packed.first_byte(at) {
                b'n' => "null",
                b't' | b'f' => "a boolean",
                b'"' => "a string",
                b'[' => "an array",
                b'{' => "an object",
                _ => "a number",
            },
        }
    }

    fn is_of(self, parsed: fn(&Value) -> bool, first_byte: u8) -> bool {
        match self.0 {
            Form::Parsed(value) => parsed(value),
            Form::Packed(packed, at) => packed.first_byte(at) == first_byte,
        }
    }

    pub(in crate::check) fn is_null(self) -> bool {
        self.is_of(Value::is_null, b'n')
    }

    pub(in crate::check) fn is_array(self) -> bool {
        self.is_of(Value::is_array, b'[')
    }

    pub(in crate::check) fn is_object(self) -> bool {
        self.is_of(Value::is_object, b'{')
    }

    pub(in crate::check) fn is_structure(self) -> bool {
        self.is_array() || self.is_object()
    }

    /// How many [`children`](Self::children) it has.
    pub(in crate::check) fn count(self) -> usize {
        match self.0 {
            Form::Parsed(Value::Array(items)) => items.len(),
            Form::Parsed(Value::Object(fields)) => fields.len(),
            Form::Packed(packed, at) if self.is_structure() => packed.count(at),
            _ => 0,
        }
    }

    /// The items of an array, or the values of an object.
    pub(in crate::check) fn children(self) -> Children<'a> {
        match self.0 {
            Form::Parsed(Value::Array(items)) => Children::Items(items.iter()),
            Form::Parsed(Value::Object(fields)) => Children::Fields(fields.values()),
            Form::Packed(packed, at) if self.is_structure() => Children::Packed(packed.entries(at)),
            _ => Children::Items([].iter()),
        }
    }

    /// An object's, in the order of its children.
    pub(in crate::check) fn names(self) -> impl Iterator<Item = Cow<'a, str>> {
        let (parsed, packed) = match self.0 {
            Form::Parsed(value) => (value.as_object().map(serde_json::Map::keys), None),
            Form::Packed(packed, at) => {
                let names = || packed.entries(at).map(move |it| packed.name(it));
                (None, self.is_object().then(names))
            }
        };
        parsed.into_iter().flatten().map(Cow::from).chain(packed.into_iter().flatten())
    }

    /// About as many bytes as it has as JSON.
    pub(in crate::check) fn size(self) -> usize {
        match self.0 {
            Form::Packed(packed, at) => packed.text_of(at).len(),
            Form::Parsed(Value::String(text)) => text.len() + 2,
            Form::Parsed(Value::Number(number)) => number.as_str().len(),
            Form::Parsed(Value::Null | Value::Bool(_)) => 4,
            Form::Parsed(_) => {
                let names = self.names().map(|it| it.len() + 3);
                2 + names.chain(self.children().map(|it| it.size() + 1)).sum::<usize>()
            }
        }
    }

    /// The value, or of a packed structure only as much of its start as uses up `room` bytes.
    pub(in crate::check) fn head(self, room: &mut usize) -> Cow<'a, Value> {
        let size = self.size();
        if size <= *room || !self.is_packed() || !self.is_structure() {
            *room = room.saturating_sub(size);
            return self.value();
        }
        let children =
            self.children().map_while(|it| (*room > 0).then(|| it.head(room).into_owned()));
        let head =
            if self.is_array() { children.collect() } else { self.names().zip(children).collect() };
        *room = 0;
        Cow::Owned(head)
    }
}

pub(in crate::check) enum Children<'a> {
    Items(std::slice::Iter<'a, Value>),
    Fields(serde_json::map::Values<'a>),
    Packed(Entries<'a>),
}

impl<'a> Iterator for Children<'a> {
    type Item = JsonRef<'a>;

    fn next(&mut self) -> Option<JsonRef<'a>> {
        match self {
            Self::Items(items) => items.next().map(JsonRef::from),
            Self::Fields(values) => values.next().map(JsonRef::from),
            Self::Packed(entries) => {
                let entry = entries.next()?;
                Some(JsonRef(Form::Packed(entries.packed, entries.value_of(entry))))
            }
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        match self {
            Self::Items(items) => items.size_hint(),
            Self::Fields(values) => values.size_hint(),
            Self::Packed(entries) => entries.size_hint(),
        }
    }
}

/// As its value is written, without building that.
impl Serialize for JsonRef<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        if self.is_array() {
            out.collect_seq(self.children())
        } else if self.is_object() {
            out.collect_map(self.names().zip(self.children()))
        } else {
            self.value().serialize(out)
        }
    }
}
