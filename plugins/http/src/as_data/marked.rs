//! Text in which placeholders still stand, each between its two marks.

use uat_plugin_api::Part;
use uat_plugin_api::request::{CLOSE, OPEN};

use crate::text::{Word, percent_encode};

/// Each placeholder becomes a value that spells itself, so a [`Word`]'s text is marked again.
pub fn parts(text: &str) -> Vec<Part> {
    let mut parts = Vec::new();
    for piece in text.split_inclusive(CLOSE) {
        let (written, placeholder) = piece.split_at(piece.rfind(OPEN).unwrap_or(piece.len()));
        if !written.is_empty() {
            parts.push(Part::text(written));
        }
        if !placeholder.is_empty() {
            parts.push(Part::value(placeholder));
        }
    }
    parts
}

pub fn word(text: &str) -> Word {
    Word::from_parts(&parts(text))
}

pub fn is_one_placeholder(text: &str) -> bool {
    matches!(parts(text)[..], [Part::Value(_)])
}

/// Percent-encodes all but the placeholders.
pub fn encode(text: &str) -> String {
    let encoded = |part: &Part| match part {
        Part::Text(text) => percent_encode(text.as_bytes()).into_owned(),
        placeholder => placeholder.as_text().into_owned(),
    };
    parts(text).iter().map(encoded).collect()
}

/// Reads a name or a value of a query or a form.
pub fn decode(text: &str) -> String {
    percent_encoding::percent_decode_str(&text.replace('+', " ")).decode_utf8_lossy().into_owned()
}
