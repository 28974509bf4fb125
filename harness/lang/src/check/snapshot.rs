//! What a snapshot file stands for, and what one must hold to stand for a value.

use std::borrow::Cow;

use serde_json::Value;

/// A snapshot file as it was read.
#[derive(Debug, Clone)]
pub struct Snapshot {
    /// Its very text.
    pub text: String,
    /// That text as JSON, or why it is not.
    pub json: Result<Value, String>,
}

impl Snapshot {
    /// The value that `seen` must equal. An error ends a sentence about `seen`.
    pub(super) fn wanted(&self, file: &str, seen: &Value) -> Result<Cow<'_, Value>, String> {
        match &self.json {
            // `7` and "7" must not pass for each other, so only the file's name makes JSON of a scalar.
            Ok(json) if is_structure(json) && !seen.is_string() => Ok(Cow::Borrowed(json)),
            Ok(json) if !is_structure(json) && is_json(file) => Ok(Cow::Borrowed(json)),
            Err(why) if is_json(file) && !seen.is_string() => Err(format!("but {why}")),
            _ => Ok(Cow::Owned(self.text.as_str().into())),
        }
    }

    /// The snapshot that `value` equals. An error says why this file cannot be it.
    pub fn of(value: &Value, file: &str) -> Result<Self, String> {
        let parsed =
            |text: &str| serde_json::from_str(text).map_err(|_| format!("{file} is not JSON"));
        let text = match value.as_str() {
            Some(text) if !is_json(file) || !parsed(text).is_ok_and(|it| !is_structure(&it)) => {
                text.to_owned()
            }
            None if !is_structure(value) && !is_json(file) => {
                return Err(format!(
                    "{file} would be read as text; give it a name that ends in .json"
                ));
            }
            _ => format!("{value:#}\n"),
        };
        Ok(Self { json: parsed(&text), text })
    }
}

fn is_structure(value: &Value) -> bool {
    value.is_object() || value.is_array()
}

fn is_json(file: &str) -> bool {
    file.rsplit_once('.').is_some_and(|(_, extension)| extension.eq_ignore_ascii_case("json"))
}
