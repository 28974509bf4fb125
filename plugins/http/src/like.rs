//! The `like` setting: where another tool sends or reads differently, and a verdict can turn on it.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};
use serde::Deserialize;
use uat_plugin_api::Error;
use uat_plugin_api::schemars::{self, JsonSchema};
use ureq::http::HeaderMap;
use ureq::http::header::{CONTENT_ENCODING, CONTENT_TYPE};

use crate::response::text_of;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum Like {
    Hurl,
    Postman,
}

impl Like {
    /// A JSON number as the tool would write it again, unless it is too large for a float.
    pub fn number(self, written: &str) -> Option<Cow<'_, str>> {
        if self == Self::Hurl && !written.contains(['.', 'e', 'E']) {
            return Some(written.into());
        }
        let number = written.parse::<f64>().ok().filter(|it| it.is_finite())?;
        Some(Cow::Owned(match self {
            Self::Hurl if number.fract() == 0.0 => format!("{number}.0"),
            Self::Postman if number != 0.0 && !(1e-6..1e21).contains(&number.abs()) => {
                format!("{number:e}").replace('e', "e+").replace("+-", "-")
            }
            _ => number.to_string(),
        }))
    }

    fn respells(self, text: &str) -> bool {
        match text.parse::<i64>() {
            Ok(integer) => integer.to_string() != text,
            Err(_) => self.number(text).is_some_and(|it| it != text),
        }
    }

    /// Refuses a URL that our parser would mend, where the tool does not.
    pub fn check_url(self, url: &str) -> Result<(), Error> {
        let path = url.split(['?', '#']).next().unwrap_or_default();
        if self == Self::Hurl && self.respells(host_of(path)) {
            return Err(Error::invalid(
                "the URL's host is a number, which Hurl would write otherwise if a variable gave it; \
                 write the address in full, such as 127.0.0.1",
            ));
        }
        let flaw = match self {
            _ if url.contains(|it: char| it.is_ascii_control()) => "a control character",
            Self::Hurl if url.contains(' ') => "a space",
            Self::Hurl if path.contains('\\') => "a backslash",
            _ => return Ok(()),
        };
        Err(Error::invalid(format!(
            "the URL has {flaw}. With the setting `like`, a value is pasted in as it is; \
             write `{{{{name urlencode}}}}` to encode one"
        )))
    }
}

/// The host as it is written, before a parser makes an address of `010` or `127.10`.
fn host_of(url: &str) -> &str {
    let rest = url.split_once("://").unwrap_or_default().1;
    let authority = rest.split('/').next().unwrap_or_default();
    authority.rsplit('@').next().and_then(|it| it.split(':').next()).unwrap_or_default()
}

/// Refuses a compression that Hurl does not undo.
pub fn hurl_decompresses(headers: &HeaderMap, packed: &[u8]) -> Result<(), String> {
    let lines: Vec<_> = headers.get_all(CONTENT_ENCODING).iter().map(text_of).collect();
    let codings: Vec<_> = lines.iter().flat_map(|it| it.split(',')).map(str::trim).collect();
    match codings[..] {
        [] | ["identity"] => Ok(()),
        ["gzip" | "br"] if !packed.is_empty() => Ok(()),
        ["deflate"] if packed.first().is_some_and(|it| it & 0x0f == 8) => Ok(()),
        _ => Err(format!("Hurl cannot decompress this body from `{}`", codings.join(", "))),
    }
}

/// The charset that Hurl takes: the header's, with no quotes around it, or else UTF-8.
fn hurl_charset(headers: &HeaderMap) -> Result<&'static Encoding, String> {
    let header = headers.get(CONTENT_TYPE).map(text_of).unwrap_or_default();
    let mut pairs = header.split(';').filter_map(|it| it.split_once('='));
    let Some((_, label)) = pairs.find(|(name, _)| name.trim().eq_ignore_ascii_case("charset"))
    else {
        return Ok(UTF_8);
    };
    Encoding::for_label(label.as_bytes()).ok_or_else(|| format!("Hurl knows no charset `{label}`"))
}

/// The body's text as Hurl decodes it: a byte-order mark is a character, and no byte is replaced.
pub fn hurl_text<'a>(headers: &HeaderMap, bytes: &'a [u8]) -> Result<Cow<'a, str>, String> {
    let charset = hurl_charset(headers)?;
    let text = charset.decode_without_bom_handling_and_without_replacement(bytes);
    text.ok_or_else(|| format!("the body is not valid {}", charset.name()))
}
