//! Fills the placeholders of a file, so that each value stays a value in the file's format.

use std::collections::BTreeMap;
use std::path::Path;

use uat_plugin_api::{Error, Part};

use crate::media_type::{FORM, MediaType};
use crate::mode::Mode;
use crate::text::{Word, json_text, percent_encode};

/// The pieces of the files that have `template = true`, by path.
pub type Templates = BTreeMap<String, Vec<Part>>;

pub fn fill(
    file: &Path,
    media_type: &str,
    templates: &Templates,
    mode: Mode,
) -> Result<String, Error> {
    let parts = match (templates.get(&*file.to_string_lossy()), mode) {
        (Some(parts), _) => parts,
        (None, Mode::Lint) => return Ok(String::new()),
        (None, Mode::Run { .. }) => {
            return Err(Error::invalid("`template` needs a uat that fills files; upgrade uat"));
        }
    };
    let media_type = MediaType::new(media_type);
    if media_type.has_json_strings() {
        let json = json_text::fill(&Word::from_parts(parts), |it| it.as_json().into());
        return Ok(String::from_utf8_lossy(&json).into_owned());
    }
    let is_markup = media_type.is_xml() || media_type.essence() == "text/html";
    let (mut filled, mut in_cdata) = (String::new(), false);
    for part in parts {
        let text = part.as_text();
        match part {
            Part::Value(_) if is_markup && in_cdata => {
                // Escaped outside the section, since nothing can be escaped within one.
                filled.extend(["]]>", &escape_markup(&text), "<![CDATA["]);
            }
            Part::Value(_) if is_markup => filled.push_str(&escape_markup(&text)),
            Part::Value(_) if media_type.essence() == FORM => {
                filled.push_str(&percent_encode(text.as_bytes()));
            }
            _ => {
                let (opens, closes) = (text.rfind("<![CDATA["), text.rfind("]]>"));
                in_cdata = opens > closes || in_cdata && closes.is_none();
                filled.push_str(&text);
            }
        }
    }
    Ok(filled)
}

/// For text and for attributes, in which a parser would turn a bare line break into a space.
fn escape_markup(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '"' => escaped.push_str("&quot;"),
            '\'' => escaped.push_str("&#39;"),
            '\t' => escaped.push_str("&#9;"),
            '\n' => escaped.push_str("&#10;"),
            '\r' => escaped.push_str("&#13;"),
            other => escaped.push(other),
        }
    }
    escaped
}
