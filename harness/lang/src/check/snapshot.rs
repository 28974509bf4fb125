//! What a snapshot file stands for, and what one must hold to stand for a value.

use std::borrow::Cow;

use serde_json::Value;

use super::compare::a_type;

/// A snapshot file as it was read.
#[derive(Debug, Clone)]
pub struct Snapshot {
    /// Its very text.
    pub text: String,
    /// That text as JSON, or why it is not.
    pub json: Result<Value, String>,
}

/// Only the file's name says whether it is JSON or text, so that no file stands for two values, such as
/// `{"a":1}` and the string that spells it.
impl Snapshot {
    /// The value that `seen` must equal. An error ends a sentence about `seen`.
    pub(super) fn wanted(&self, file: &str, seen: &Value) -> Result<Cow<'_, Value>, String> {
        const AS_TEXT: &str = "to compare text, give the file a name that does not end in .json";
        match (is_json(file), &self.json, seen.is_string()) {
            (false, _, true) => Ok(Cow::Owned(self.text.as_str().into())),
            (false, _, false) => Err(format!("but {}", only_text(file))),
            (true, Ok(json), true) if !json.is_string() => {
                Err(format!("but {file} holds {}; {AS_TEXT}", a_type(json)))
            }
            (true, Ok(json), _) => Ok(Cow::Borrowed(json)),
            (true, Err(why), true) => Err(format!("but {why}; {AS_TEXT}")),
            (true, Err(why), false) => Err(format!("but {why}")),
        }
    }

    /// The snapshot that `value` equals. An error says why this file cannot be it.
    pub fn of(value: &Value, file: &str) -> Result<Self, String> {
        let text = match value.as_str() {
            _ if is_json(file) => format!("{value:#}\n"),
            Some(text) => text.to_owned(),
            None => return Err(only_text(file)),
        };
        let json = serde_json::from_str(&text).map_err(|_| format!("{file} is not JSON"));
        Ok(Self { text, json })
    }
}

fn only_text(file: &str) -> String {
    format!("{file} is read as text; give it a name that ends in .json")
}

fn is_json(file: &str) -> bool {
    file.rsplit_once('.').is_some_and(|(_, extension)| extension.eq_ignore_ascii_case("json"))
}
