//! The request's own JSON body, which a script may compare the response with.

use serde_json::Value as Json;

use super::value::{Value, rounded, unknown};
use crate::draft::Why;
use crate::text::{self, Piece};

/// Stands for a placeholder while the JSON is parsed. It is a noncharacter.
const MARK: char = '\u{fdd0}';

/// `body` is a string of a recipe.
pub fn parse(body: &str) -> Result<Value, Why> {
    if body.contains(MARK) || body.contains(r"\{{") || body.to_lowercase().contains(r"\ufdd") {
        return unknown();
    }
    let (mut marked, mut in_string, mut escaped) = (String::new(), false, false);
    for piece in text::split(body, |inside| Ok(inside.into()))? {
        match piece {
            Piece::Text(text) => {
                for letter in text.chars() {
                    in_string ^= letter == '"' && !escaped;
                    escaped = letter == '\\' && !escaped;
                }
                marked += &text;
            }
            Piece::Placeholder(it) if in_string => marked.extend([MARK.into(), it, MARK.into()]),
            Piece::Placeholder(it) => marked += &serde_json::json!({ MARK: it }).to_string(),
        }
    }
    serde_json::from_str(&marked).map_or_else(|_| unknown(), |it| Ok(value(it)))
}

fn value(json: Json) -> Value {
    let drawn = || Value::Unknown("the request draws this value at random".into());
    match json {
        Json::String(text) if text.contains(&format!("{MARK}random.")) => drawn(),
        Json::String(text) => match text.split(MARK).collect::<Vec<_>>()[..] {
            ["", only, ""] => Value::Variable(format!("({only}) text")),
            ref parts => {
                let piece = |(at, it): (usize, &&str)| {
                    if at % 2 == 0 {
                        Piece::Text((*it).into())
                    } else {
                        Piece::Placeholder((*it).into())
                    }
                };
                Value::text(parts.iter().enumerate().map(piece).collect())
            }
        },
        Json::Array(items) => Value::List(items.into_iter().map(value).collect()),
        Json::Object(fields) => match fields.get(&MARK.to_string()).and_then(Json::as_str) {
            Some(it) if it.starts_with("random.") => drawn(),
            // Pasted into JSON text, a string is read as JSON.
            Some(it) => Value::Variable(format!("({it}) text fromjson")),
            None => Value::Object(fields.into_iter().map(|(name, it)| (name, value(it))).collect()),
        },
        scalar => Value::Literal(rounded(scalar)),
    }
}
