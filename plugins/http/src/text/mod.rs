//! Reads a check's text: `[METHOD] path-or-URL`, or a curl line.

mod curl;
mod curl_body;
mod curl_url;
pub mod json_text;
mod shell;
mod word;

use std::time::Duration;

use uat_plugin_api::{Error, Evidence, Part};

use crate::client::Tls;
use crate::mode::Mode;
use crate::request::Body;
use crate::secrets;
pub use curl_body::form_part;
pub use curl_url::lacks_scheme;
pub use word::{Word, percent_encode};

/// What a check's text asks for, before the parameters and settings join it.
#[derive(Default)]
pub struct Draft {
    pub method: Option<String>,
    pub target: Word,
    /// Encoded pieces to add to the query.
    pub query: Vec<String>,
    /// A header without a value removes a default one.
    pub headers: Vec<(String, Option<String>)>,
    pub body: Option<Body>,
    pub follow: bool,
    pub tls: Tls,
    pub max_time: Option<Duration>,
    /// A curl line's options in order, by their long names. The URL is among them, as `url`.
    pub options: Vec<(String, Option<Word>)>,
}

/// Reads the text. The credentials in it go to `evidence`, even when it is refused.
pub fn parse(parts: &[Part], mode: Mode, evidence: &mut Evidence) -> Result<Draft, Error> {
    if is_curl_line(parts) {
        return curl::parse(parts, mode, evidence);
    }
    let mut words = split(parts);
    for word in &words {
        secrets::in_url(&word.text(), &mut evidence.secrets);
    }
    let (method, target) = match (words.pop(), words.pop(), words.is_empty()) {
        (Some(target), None, _) if !is_method(&target.text()) => (None, target),
        (Some(target), Some(method), true) if !method.text().contains('/') => {
            (Some(method.text().into_owned()), target)
        }
        (_, None, _) => {
            return Err(Error::invalid("the text needs a path or a URL, as in `GET /books`"));
        }
        _ => {
            return Err(Error::invalid(
                "the text must be `[METHOD] path-or-URL` or a curl line; \
                 write a space in a URL as %20, or use `query`",
            ));
        }
    };
    Ok(Draft { method, target, ..Draft::default() })
}

fn is_curl_line(parts: &[Part]) -> bool {
    matches!(parts.first(), Some(Part::Text(text)) if text.split_whitespace().next() == Some("curl"))
}

fn is_method(word: &str) -> bool {
    ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]
        .iter()
        .any(|method| method.eq_ignore_ascii_case(word))
}

/// Splits at the white space that the author wrote.
fn split(parts: &[Part]) -> Vec<Word> {
    let mut words = Vec::with_capacity(2);
    let mut word: Option<Word> = None;
    for part in parts {
        if let Part::Value(value) = part {
            word.get_or_insert_default().push_value(value);
            continue;
        }
        for (index, piece) in part.as_text().split(char::is_whitespace).enumerate() {
            if index > 0 {
                words.extend(word.take());
            }
            if !piece.is_empty() {
                word.get_or_insert_default().push(piece.as_bytes());
            }
        }
    }
    words.extend(word);
    words
}
