//! Reads a fixed value: JSON, where any value may also be a single-quoted string or
//! a placeholder.

use serde_json::Value;

use super::cursor::{Cursor, Escapes};
use super::placeholder::is_name_char;
use super::{JsonTemplate, SyntaxError, Template, clip};

pub(super) fn value(cursor: &mut Cursor) -> Result<JsonTemplate, SyntaxError> {
    cursor.skip_space();
    if let Some(placeholder) = cursor.placeholder()? {
        Ok(JsonTemplate::text(placeholder))
    } else if cursor.at_quote() {
        string(cursor).map(JsonTemplate::text)
    } else if cursor.eat("[") {
        sequence(cursor, "]", value).map(JsonTemplate::array)
    } else if cursor.eat("{") {
        sequence(cursor, "}", field).map(JsonTemplate::object)
    } else {
        scalar(cursor)
    }
}

pub(super) fn string(cursor: &mut Cursor) -> Result<Template, SyntaxError> {
    let escapes = if cursor.peek() == Some('"') { Escapes::Json } else { Escapes::QuoteOnly };
    Ok(Template::parse(&cursor.quoted(escapes)?))
}

fn field(cursor: &mut Cursor) -> Result<(Template, JsonTemplate), SyntaxError> {
    cursor.skip_space();
    if !cursor.at_quote() {
        return Err(cursor.expected("a key in quotes"));
    }
    let key = string(cursor)?;
    cursor.require(":")?;
    Ok((key, value(cursor)?))
}

fn sequence<T>(
    cursor: &mut Cursor,
    close: &str,
    item: fn(&mut Cursor) -> Result<T, SyntaxError>,
) -> Result<Vec<T>, SyntaxError> {
    cursor.enter()?;
    let mut items = Vec::new();
    while !cursor.eat_spaced(close) {
        if !items.is_empty() && !cursor.eat_spaced(",") {
            return Err(cursor.expected(&format!("`,` or `{close}`")));
        }
        items.push(item(cursor)?);
    }
    cursor.leave();
    Ok(items)
}

/// A number, `true`, `false` or `null`.
fn scalar(cursor: &mut Cursor) -> Result<JsonTemplate, SyntaxError> {
    let word = cursor.take_while(|c| is_name_char(c) || c == '.' || c == '+');
    if word.is_empty() {
        return Err(cursor.expected("a value"));
    }
    if let Ok(value) = serde_json::from_str::<Value>(word) {
        return Ok(JsonTemplate::parse(&value));
    }
    let word = clip(word, 40);
    let help = match word.to_lowercase().as_str() {
        keyword @ ("true" | "false" | "null") => format!("did you mean `{keyword}`?"),
        _ if word.starts_with(|c: char| c.is_ascii_digit()) && word.contains(['+', '-']) => {
            format!("put a space on each side of a sign, or text in quotes: '{word}'")
        }
        _ if word.contains('.') && word.starts_with(char::is_alphabetic) => {
            format!("a path cannot stand inside a list or an object; put text in quotes: '{word}'")
        }
        _ => format!("put text in quotes: '{word}'"),
    };
    Err(SyntaxError::new(format!("`{word}` is not a value")).help(help))
}
