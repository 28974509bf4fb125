//! Writes recipes and uat.toml: TOML with comments, in the order in which it is given.

#[cfg(test)]
mod tests;

use serde_json::Value;
use uat_text::text::one_line;

/// A TOML file, written from top to bottom. Keys go into the table that was opened last.
///
/// Strings are written as a recipe's author would type them, so `{{name}}` in one is a placeholder.
/// Pass text from anywhere else through [`literal`].
#[derive(Debug, Default)]
pub struct Writer {
    lines: Vec<String>,
}

impl Writer {
    /// The opening line that tells an editor where the file's JSON Schema is.
    pub fn schema(&mut self, path: &str) -> &mut Self {
        self.line(format!("#:schema {}", one_line(path)))
    }

    /// A comment of one line, whatever `text` holds.
    pub fn comment(&mut self, text: &str) -> &mut Self {
        self.line(format!("# {}", one_line(text)))
    }

    /// A comment at the end of the line that was written last.
    pub fn remark(&mut self, text: &str) -> &mut Self {
        if let Some(line) = self.lines.last_mut() {
            line.extend(["  # ", &one_line(text)]);
        }
        self
    }

    /// A blank line, unless there is one already or nothing has been written.
    pub fn gap(&mut self) -> &mut Self {
        if self.lines.last().is_some_and(|line| !line.is_empty()) {
            self.lines.push(String::new());
        }
        self
    }

    /// Opens `[a.b]`.
    pub fn table(&mut self, path: &[&str]) -> &mut Self {
        self.header(format!("[{}]", dotted(path)))
    }

    /// Opens `[[a.b]]`, the next table of an array.
    pub fn item(&mut self, path: &[&str]) -> &mut Self {
        self.header(format!("[[{}]]", dotted(path)))
    }

    /// `name = value`, with the value as [`inline`] writes it.
    pub fn key(&mut self, name: &str, value: impl Into<Value>) -> &mut Self {
        self.line(pair(name, &value.into()))
    }

    /// Like [`Self::key`], but a long list has an item a line, and text keeps its own lines.
    pub fn wrapped(&mut self, name: &str, value: &Value) -> &mut Self {
        let is_plain = |c: char| !c.is_control() || c == '\n' || c == '\t';
        match value {
            Value::Array(items) if !fits(name, value) => {
                self.line(format!("{} = [", key(name)));
                self.lines.extend(items.iter().map(|item| format!("  {},", inline(item))));
                self.line("]".into())
            }
            Value::String(text)
                if text.contains('\n') && text.chars().all(is_plain) && !text.contains("'''") =>
            {
                self.line(format!("{} = '''\n{text}'''", key(name)))
            }
            _ => self.line(pair(name, value)),
        }
    }

    /// A key for each field of an object.
    pub fn keys(&mut self, object: &Value) -> &mut Self {
        let fields = object.as_object().into_iter().flatten();
        self.lines.extend(fields.map(|(name, value)| pair(name, value)));
        self
    }

    /// Adds the tables of another writer, which were gathered on the side.
    pub fn append(&mut self, tables: Self) -> &mut Self {
        if !tables.lines.is_empty() {
            self.gap().lines.extend(tables.lines);
        }
        self
    }

    pub fn text(&self) -> String {
        self.lines.iter().flat_map(|line| [line, "\n"]).collect()
    }

    /// A blank line goes before a header, unless a comment introduces it.
    fn header(&mut self, header: String) -> &mut Self {
        if !self.lines.last().is_some_and(|line| line.starts_with('#')) {
            self.gap();
        }
        self.line(header)
    }

    fn line(&mut self, line: String) -> &mut Self {
        self.lines.push(line);
        self
    }
}

/// `text`, escaped so that a recipe finds no placeholder in it.
///
/// If it ends in a backslash, no placeholder can follow it directly.
pub fn literal(text: &str) -> String {
    text.replace("{{", "\\{{")
}

/// Whether `name = value` is short enough to read in one line.
pub fn fits(name: &str, value: &Value) -> bool {
    pair(name, value).chars().count() <= 100
}

/// A value in one line.
///
/// TOML has no null, so that becomes the string `"null"`. Where the difference matters, as in a
/// request's body, write the whole value as JSON text.
pub fn inline(value: &Value) -> String {
    match value {
        Value::String(text) => string(text),
        Value::Array(items) => {
            format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", "))
        }
        Value::Object(fields) if fields.is_empty() => "{}".into(),
        Value::Object(fields) => {
            let pairs: Vec<_> = fields.iter().map(|(name, value)| pair(name, value)).collect();
            format!("{{ {} }}", pairs.join(", "))
        }
        Value::Null => string("null"),
        Value::Bool(_) | Value::Number(_) => value.to_string(),
    }
}

fn pair(name: &str, value: &Value) -> String {
    format!("{} = {}", key(name), inline(value))
}

fn dotted(path: &[&str]) -> String {
    path.iter().map(|name| key(name)).collect::<Vec<_>>().join(".")
}

fn key(name: &str) -> String {
    let is_bare =
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    if is_bare { name.to_owned() } else { string(name) }
}

/// In single quotes where that saves escapes. Otherwise as in JSON, which TOML reads but for DEL.
fn string(text: &str) -> String {
    if text.contains(['"', '\\']) && !text.contains(|c: char| c == '\'' || c.is_control()) {
        format!("'{text}'")
    } else {
        Value::from(text).to_string().replace('\u{7f}', "\\u007f")
    }
}
