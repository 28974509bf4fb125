//! Fills serde types from the tree, and goes on after an error so that all are told at once.
//!
//! A value of the wrong type is reported and read as an empty one. Every struct refuses unknown keys,
//! unless it has a field named `*` to take them.

use std::cell::RefCell;
use std::fmt;

use serde::de::value::{MapDeserializer, SeqDeserializer, StrDeserializer};
use serde::de::{self, DeserializeOwned, Deserializer, IntoDeserializer, Visitor};

use super::wrappers::{AT, ONE_OR_MANY, REST, TEXT_OR};
use super::{At, Kind, Node, Reporter, Span};
use crate::check::{did_you_mean, nearest};

/// Reads `root` as a `T`. The value is good only if `reporter` has no errors afterwards.
pub fn deserialize<T: DeserializeOwned>(root: &Node, reporter: &mut Reporter) -> Option<T> {
    // serde tells which fields are required only by giving up at the first that is missing. So each
    // such failure is noted, and the next attempt reports and fills that field wherever it lacks.
    let mut required = Vec::new();
    loop {
        let shared = Shared { reporter: RefCell::new(Reporter::new(&reporter.source)), required };
        let result = T::deserialize(De {
            item: Item::Node(root),
            span: root.span,
            key: "",
            shared: &shared,
        });
        required = shared.required;
        match result {
            Err(Error::Missing { field, of: Some(name) }) if !required.contains(&(name, field)) => {
                required.push((name, field));
            }
            result => {
                reporter.absorb(shared.reporter.into_inner());
                return result.map_err(|error| error.report(root.span, reporter)).ok();
            }
        }
    }
}

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error("`{field}` is missing")]
    Missing { field: &'static str, of: Option<&'static str> },
    #[error("{message}")]
    Other { message: String, span: Option<Span> },
}

impl Error {
    fn report(&self, fallback: Span, reporter: &mut Reporter) {
        let span = if let Self::Other { span: Some(span), .. } = self { *span } else { fallback };
        reporter.error(span, self.to_string());
    }

    /// Notes the innermost struct that the error came from.
    fn within(self, name: &'static str, at: Span) -> Self {
        match self {
            Self::Missing { field, of } => Self::Missing { field, of: of.or(Some(name)) },
            Self::Other { message, span } => Self::Other { message, span: span.or(Some(at)) },
        }
    }
}

impl de::Error for Error {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::Other { message: message.to_string(), span: None }
    }

    fn missing_field(field: &'static str) -> Self {
        Self::Missing { field, of: None }
    }
}

struct Shared {
    reporter: RefCell<Reporter>,
    /// Pairs of a struct's name and a field that it cannot do without.
    required: Vec<(&'static str, &'static str)>,
}

#[derive(Clone, Copy)]
enum Item<'a> {
    Node(&'a Node),
    Key(&'a str),
    Offset(u32),
    /// The entries of a table that are not among these fields.
    Rest(&'a Node, &'static [&'static str]),
    /// Stands for a value that is missing, and was reported.
    Blank,
}

#[derive(Clone, Copy)]
struct De<'a> {
    item: Item<'a>,
    span: Span,
    /// The key that the value stands under.
    key: &'a str,
    shared: &'a Shared,
}

impl<'a> De<'a> {
    fn node(self, node: &'a Node, key: &'a str) -> Self {
        Self { item: Item::Node(node), span: node.span, key, ..self }
    }

    fn with(self, item: Item<'a>) -> Self {
        Self { item, ..self }
    }

    fn entry(self, (key, node): &'a (At<String>, Node)) -> (Self, Self) {
        (Self { span: key.span, ..self.with(Item::Key(key)) }, self.node(node, key))
    }

    fn kind(self) -> Option<&'a Kind> {
        if let Item::Node(node) = self.item { Some(&node.kind) } else { None }
    }

    fn complain(self, message: String, help: Option<String>) {
        let mut reporter = self.shared.reporter.borrow_mut();
        reporter.error_with(self.span, message, help);
        reporter.taint(self.span);
    }

    /// Reports a value of the wrong type, and gives the one to go on with.
    fn instead<T: Default>(self, expected: &str) -> T {
        if let Item::Node(node) = self.item {
            let subject =
                if self.key.is_empty() { "the file".into() } else { format!("`{}`", self.key) };
            let scalar = matches!(node.kind, Kind::Number(_) | Kind::Bool(_));
            let help = (expected == "text" && scalar).then(|| "put it in quotes".to_owned());
            self.complain(
                format!("{subject}: expected {expected}, found {}", node.type_name()),
                help,
            );
        }
        T::default()
    }

    fn text(self) -> &'a str {
        match (self.item, self.kind()) {
            (Item::Key(key), _) => key,
            (_, Some(Kind::String(text))) => text,
            _ => self.instead("text"),
        }
    }

    fn items<'de, V: Visitor<'de>>(self, items: &'a [Node], visitor: V) -> Result<V::Value, Error> {
        visitor.visit_seq(SeqDeserializer::new(items.iter().map(|item| self.node(item, self.key))))
    }

    fn whole<T: TryFrom<i64> + Default>(self) -> T {
        let number = match (self.item, self.kind()) {
            (Item::Offset(offset), _) => Some(offset.into()),
            (_, Some(Kind::Number(number))) => number.as_i64(),
            _ => return self.instead("a whole number"),
        };
        number.and_then(|it| it.try_into().ok()).unwrap_or_else(|| {
            self.complain(
                format!("`{}`: this number is out of range, or not whole", self.key),
                None,
            );
            T::default()
        })
    }

    /// Reports a table's unknown and missing keys, and gives stand-ins for the missing.
    fn audit(self, table: &'a Node, name: &str, fields: &[&'static str]) -> Vec<(Self, Self)> {
        let mut reporter = self.shared.reporter.borrow_mut();
        let known = |key: &str| key != REST && fields.contains(&key);
        let unknown_keys = || table.entries().iter().map(|(key, _)| key).filter(|key| !known(key));
        if !fields.contains(&REST) {
            for key in unknown_keys() {
                let all = || format!("the keys here are {}", fields.join(", "));
                let help = did_you_mean(key, fields).unwrap_or_else(all);
                reporter.error_with(key.span, format!("unknown key `{}`", key.value), Some(help));
            }
        }
        let mut blanks = Vec::new();
        for (_, field) in self.shared.required.iter().filter(|(of, _)| *of == name) {
            if table.get(field).is_none() {
                if !unknown_keys().any(|key| nearest(key, fields).as_deref() == Some(field)) {
                    reporter.error(self.span, format!("`{field}` is missing here"));
                }
                blanks.push((self.with(Item::Key(field)), self.with(Item::Blank)));
            }
        }
        if !blanks.is_empty() {
            reporter.taint(self.span);
        }
        blanks
    }
}

impl IntoDeserializer<'_, Error> for De<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! whole_numbers {
    ($($deserialize:ident $visit:ident)*) => {$(
        fn $deserialize<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            visitor.$visit(self.whole())
        }
    )*};
}

impl<'de> Deserializer<'de> for De<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.item {
            Item::Node(node) => node.to_json().deserialize_any(visitor).map_err(de::Error::custom),
            Item::Key(key) => visitor.visit_str(key),
            _ => visitor.visit_unit(),
        }
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.kind() {
            Some(Kind::Bool(flag)) => visitor.visit_bool(*flag),
            _ => visitor.visit_bool(self.instead("true or false")),
        }
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_str(self.text())
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_str(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.kind() {
            Some(Kind::Null) => visitor.visit_none(),
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.kind() {
            Some(Kind::List(items)) => self.items(items, visitor),
            _ => self.items(self.instead("a list"), visitor),
        }
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let (entries, taken): (&[_], &[&str]) = match (self.item, self.kind()) {
            (Item::Rest(table, fields), _) => (table.entries(), fields),
            (_, Some(Kind::Table(entries))) => (entries, &[]),
            _ => (self.instead("a table"), &[]),
        };
        let free =
            entries.iter().filter(|(key, _)| key.value == REST || !taken.contains(&key.as_str()));
        visitor.visit_map(MapDeserializer::new(free.map(|entry| self.entry(entry))))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let empty = Node { span: self.span, kind: Kind::Null };
        let table = match self.item {
            Item::Node(node) if matches!(node.kind, Kind::Table(_)) => node,
            _ => self.instead::<Option<&Node>>("a table").unwrap_or(&empty),
        };
        let known = table
            .entries()
            .iter()
            .filter(|(key, _)| key.value != REST && fields.contains(&key.as_str()));
        let rest = fields
            .contains(&REST)
            .then(|| (self.with(Item::Key(REST)), self.with(Item::Rest(table, fields))));
        let entries =
            known.map(|entry| self.entry(entry)).chain(rest).chain(self.audit(table, name, fields));
        visitor
            .visit_map(MapDeserializer::new(entries))
            .map_err(|error| error.within(name, self.span))
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        match (name, self.item, self.kind()) {
            (AT, ..) => {
                let offset = |at| self.with(Item::Offset(at));
                let parts = [offset(self.span.start), offset(self.span.end), self];
                visitor.visit_seq(SeqDeserializer::new(parts.into_iter()))
            }
            (ONE_OR_MANY, Item::Node(node), kind) if !matches!(kind, Some(Kind::List(_))) => {
                self.items(std::slice::from_ref(node), visitor)
            }
            (ONE_OR_MANY, ..) => self.deserialize_seq(visitor),
            (TEXT_OR, _, Some(Kind::String(text))) => visitor.visit_str(text),
            _ => visitor.visit_newtype_struct(self),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let mut variant = self.text();
        if !variants.contains(&variant) {
            let message = format!(
                "`{}`: expected one of {}, found `{variant}`",
                self.key,
                variants.join(", ")
            );
            self.complain(message, did_you_mean(variant, variants));
            variant = variants.first().copied().unwrap_or_default();
        }
        visitor.visit_enum(StrDeserializer::new(variant))
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_unit()
    }

    whole_numbers! {
        deserialize_u8 visit_u8 deserialize_u16 visit_u16 deserialize_u32 visit_u32
        deserialize_u64 visit_u64 deserialize_i32 visit_i32 deserialize_i64 visit_i64
    }

    serde::forward_to_deserialize_any! {
        i8 i16 f32 f64 char bytes byte_buf unit unit_struct tuple tuple_struct identifier
    }
}
