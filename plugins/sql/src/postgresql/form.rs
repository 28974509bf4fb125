//! Turns the text that PostgreSQL prints for a value into its JSON form.

use std::borrow::Cow;

use postgres_types::{Kind, Oid, Type};

use crate::rows::Cell;

/// How the values of a type appear. A type with no better form keeps the server's text.
#[derive(Debug, Clone)]
pub enum Form {
    Text,
    Bool,
    Number,
    Json,
    Timestamp,
    /// The form of the elements, and the character between them.
    Array(Box<Form>, char),
}

impl Form {
    /// The form of one of PostgreSQL's own types.
    pub fn built_in(oid: Oid) -> Option<Self> {
        let known = Type::from_oid(oid)?;
        if let Kind::Array(element) = known.kind() {
            let delimiter = if *element == Type::BOX { ';' } else { ',' };
            return Some(Self::array_of(element.oid(), delimiter));
        }
        Some(match known {
            Type::BOOL => Self::Bool,
            Type::INT2
            | Type::INT4
            | Type::INT8
            | Type::OID
            | Type::FLOAT4
            | Type::FLOAT8
            | Type::NUMERIC => Self::Number,
            Type::JSON | Type::JSONB => Self::Json,
            Type::TIMESTAMP | Type::TIMESTAMPTZ => Self::Timestamp,
            _ => Self::Text,
        })
    }

    pub fn array_of(element: Oid, delimiter: char) -> Self {
        Self::Array(Box::new(Self::built_in(element).unwrap_or(Self::Text)), delimiter)
    }

    pub fn cell<'a>(&self, bytes: &'a [u8]) -> Cell<'a> {
        let Ok(text) = str::from_utf8(bytes) else { return Cell::Bytes(bytes) };
        let better = match self {
            Self::Text => None,
            Self::Bool => Some(Cell::Json(if text == "t" { "true" } else { "false" }.into())),
            // NaN and the infinities are no JSON numbers.
            Self::Number if !text.ends_with(|c: char| c.is_ascii_digit()) => None,
            Self::Number | Self::Json => Some(Cell::Json(text.into())),
            Self::Timestamp => rfc_3339(text).map(|time| Cell::Text(time.into())),
            Self::Array(element, delimiter) => {
                array(text, element, *delimiter).map(|json| Cell::Json(json.into()))
            }
        };
        better.unwrap_or(Cell::Text(Cow::Borrowed(text)))
    }
}

/// `2024-01-02 03:04:05.6+01` as `2024-01-02T03:04:05.6+01:00`; `None` for infinity and years BC.
fn rfc_3339(text: &str) -> Option<String> {
    let (date, time) = text.split_once(' ').filter(|(_, time)| !time.contains(' '))?;
    let whole_hours = time.rfind(['+', '-']).is_some_and(|sign| time.len() - sign == 3);
    Some(format!("{date}T{time}{}", if whole_hours { ":00" } else { "" }))
}

/// `{1,NULL,{"a b"}}` as JSON; `None` for an array with bounds of its own, which JSON would lose.
fn array(text: &str, element: &Form, delimiter: char) -> Option<String> {
    if !text.starts_with('{') {
        return None;
    }
    let mut json = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        let mut item = String::new();
        match c {
            '{' => json.push('['),
            '}' => json.push(']'),
            _ if c == delimiter => json.push(','),
            '"' => {
                while let Some(c) = chars.next().filter(|c| *c != '"') {
                    item.push(if c == '\\' { chars.next()? } else { c });
                }
                element.cell(item.as_bytes()).write_json(&mut json);
            }
            _ => {
                item.push(c);
                item.extend(std::iter::from_fn(|| chars.next_if(|c| *c != delimiter && *c != '}')));
                let cell = if item == "NULL" { Cell::Null } else { element.cell(item.as_bytes()) };
                cell.write_json(&mut json);
            }
        }
    }
    Some(json)
}
