//! Fills the placeholders of JSON text, so that a value within a string stays within it.

use std::borrow::Cow;

use uat_plugin_api::Literal;

use super::word::{Piece, Word};

/// A value within a string is escaped. Elsewhere, `outside` spells it.
pub fn fill(word: &Word, outside: fn(&Literal) -> Cow<'_, str>) -> Vec<u8> {
    let mut json = Vec::with_capacity(word.bytes().len());
    let (mut in_string, mut after_backslash) = (false, false);
    for piece in word.pieces() {
        match piece {
            Piece::Written(bytes) => {
                for byte in bytes {
                    in_string ^= *byte == b'"' && !after_backslash;
                    after_backslash = *byte == b'\\' && !after_backslash;
                }
                json.extend(bytes);
            }
            Piece::Value(_, value) if in_string => {
                let quoted = serde_json::Value::from(value.as_text()).to_string();
                json.extend(&quoted.as_bytes()[1..quoted.len() - 1]);
            }
            Piece::Value(_, value) => json.extend(outside(value).bytes()),
        }
    }
    json
}
