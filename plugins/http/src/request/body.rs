//! The bodies that a request can have.

use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};

use serde::de::IgnoredAny;
use serde_json::Value;
use uat_plugin_api::{Check, Error, Literal};
use ureq::http::HeaderValue;

use super::template::{self, Templates};
use crate::fields::{Fields, Scalar, TextOr};
use crate::media_type::{self, FORM, JSON, MediaType};
use crate::mode::Mode;
use crate::params::{FormPart, Params};
use crate::text::{Word, json_text, percent_encode};

pub struct Body {
    pub bytes: Vec<u8>,
    pub source: Source,
    media_type: &'static str,
}

/// Where a body came from, which is how a curl line would give it.
pub enum Source {
    /// Bytes of no known structure.
    Raw,
    /// The `json` or `form` parameter.
    Encoded,
    File(PathBuf),
    /// The parts have their files, names and types filled in.
    Multipart {
        boundary: String,
        parts: Vec<(String, FormPart)>,
    },
}

impl Body {
    /// The one body that the text or the parameters give, for a request with this `content_type`.
    pub fn choose(
        text: Option<Self>,
        check: &Check<Params>,
        content_type: Option<&HeaderValue>,
        mode: Mode,
    ) -> Result<Option<Self>, Error> {
        let params = &check.params;
        let as_json_text = |key: &str, filled: &str| match check.param_parts.get(key) {
            Some(parts) => {
                let word = Word::from_parts(parts);
                String::from_utf8_lossy(&json_text::fill(&word, Literal::as_text)).into_owned()
            }
            None => filled.to_owned(),
        };
        let given = content_type.and_then(|value| value.to_str().ok());
        let bodies = [
            text.map(Ok),
            params.json.as_ref().map(|json| match json {
                Value::String(text) => Self::json_text(as_json_text("json", text), mode),
                value => Ok(Self::encoded(value.to_string(), JSON)),
            }),
            params.form.as_ref().map(|form| Ok(Self::encoded(url_encode(form), FORM))),
            params
                .multipart
                .as_ref()
                .map(|parts| Self::multipart(&form_parts(parts, &check.file_parts, mode)?, mode)),
            params.body.as_ref().map(|body| match body {
                TextOr::Text(text) => {
                    let is_json = given.is_some_and(|it| MediaType::new(it).has_json_strings());
                    let text = if is_json { as_json_text("body", &text.0) } else { text.0.clone() };
                    Ok(Self::raw(text.into(), "text/plain; charset=utf-8"))
                }
                TextOr::Table(body) if body.template => {
                    let own = media_type::of_file(&body.file);
                    let text =
                        template::fill(&body.file, given.unwrap_or(own), &check.file_parts, mode)?;
                    Ok(Self::raw(text.into(), own))
                }
                TextOr::Table(body) => Self::file(&body.file, mode),
            }),
        ];
        let mut bodies = bodies.into_iter().flatten();
        match (bodies.next(), bodies.next()) {
            (body, None) => body.transpose(),
            _ => Err(Error::invalid(
                "a request has one body: give only one of `json`, `form`, `multipart`, `body` \
                 and a curl line's data",
            )),
        }
    }

    pub fn raw(bytes: Vec<u8>, media_type: &'static str) -> Self {
        Self { bytes, source: Source::Raw, media_type }
    }

    pub fn file(path: &Path, mode: Mode) -> Result<Self, Error> {
        let source = Source::File(mode.path(path));
        Ok(Self { bytes: mode.read(path)?, source, media_type: media_type::of_file(path) })
    }

    fn encoded(text: String, media_type: &'static str) -> Self {
        Self { bytes: text.into_bytes(), source: Source::Encoded, media_type }
    }

    fn json_text(text: String, mode: Mode) -> Result<Self, Error> {
        if mode.knows(&text) {
            serde_json::from_str::<IgnoredAny>(&text).map_err(|error| {
                Error::invalid(format!(
                    "`json` is a string, so it must be JSON text: {error}; \
                     a table quotes its values for you, and `body` sends anything"
                ))
            })?;
        }
        Ok(Self::encoded(text, JSON))
    }

    pub fn multipart(parts: &[(String, FormPart)], mode: Mode) -> Result<Self, Error> {
        let random = || RandomState::new().hash_one(0);
        let boundary = format!("uat-{:016x}{:016x}", random(), random());
        let mut parts = parts.to_vec();
        let mut bytes = Vec::new();
        for (name, part) in &mut parts {
            let content = complete(part, mode)
                .map_err(|error| Error::invalid(format!("the part `{name}`: {error}")))?;
            let mut head = format!("--{boundary}\r\nContent-Disposition: form-data; name=");
            head.push_str(&quoted(name));
            if let Some(filename) = &part.filename {
                head.extend(["; filename=", &quoted(filename)]);
            }
            if let Some(media_type) = &part.media_type {
                head.extend(["\r\nContent-Type: ", media_type]);
            }
            bytes.extend([head.as_bytes(), b"\r\n\r\n", &content, b"\r\n"].concat());
        }
        bytes.extend(format!("--{boundary}--\r\n").bytes());
        let source = Source::Multipart { boundary, parts };
        Ok(Self { bytes, source, media_type: "multipart/form-data" })
    }

    /// The Content-Type to set, unless the `given` one stands. The check's own always does; a
    /// default from the settings does unless it contradicts the body.
    pub fn content_type(&self, given: Option<&str>, by_check: bool) -> Option<String> {
        let stands = match (&self.source, given) {
            (Source::Multipart { boundary, .. }, _) => {
                let media_type = match given {
                    Some(given) if by_check => given,
                    _ => self.media_type,
                };
                let media_type = media_type.split("; boundary=").next().unwrap_or(media_type);
                return Some(format!("{media_type}; boundary={boundary}"));
            }
            (Source::Encoded, Some(given)) => {
                self.media_type == JSON && MediaType::new(given).is_json()
            }
            (_, given) => given.is_some(),
        };
        (!by_check && !stands).then(|| self.media_type.into())
    }
}

/// `name=value&…`, as in a query or a form.
pub fn url_encode(fields: &Fields) -> String {
    let pairs = fields.pairs().map(|(name, value)| {
        format!("{}={}", percent_encode(name.as_bytes()), percent_encode(value.0.as_bytes()))
    });
    pairs.collect::<Vec<_>>().join("&")
}

fn form_parts(
    fields: &Fields<TextOr<FormPart>>,
    templates: &Templates,
    mode: Mode,
) -> Result<Vec<(String, FormPart)>, Error> {
    let part = |value: &TextOr<FormPart>| match value {
        TextOr::Text(text) => Ok(FormPart { text: Some(text.clone()), ..FormPart::default() }),
        TextOr::Table(part) if part.template => filled(part, templates, mode),
        TextOr::Table(part) => Ok(part.clone()),
    };
    fields.pairs().map(|(name, value)| Ok((name.to_owned(), part(value)?))).collect()
}

/// A part with `template`, as the text that its file comes to.
fn filled(part: &FormPart, templates: &Templates, mode: Mode) -> Result<FormPart, Error> {
    let (Some(file), None) = (&part.file, &part.text) else {
        return Err(Error::invalid("`template` goes with `file`; a `text` is always filled"));
    };
    let own_name = || file.file_name().unwrap_or_default().to_string_lossy().into();
    let filename = part.filename.clone().unwrap_or_else(own_name);
    let media_type =
        part.media_type.as_deref().unwrap_or(media_type::of_file(Path::new(&filename)));
    let text = template::fill(file, media_type, templates, mode)?;
    Ok(FormPart {
        text: Some(Scalar(text)),
        media_type: Some(media_type.into()),
        filename: Some(filename),
        ..FormPart::default()
    })
}

/// Fills in what the part left to its defaults, and gives its content.
fn complete(part: &mut FormPart, mode: Mode) -> Result<Vec<u8>, Error> {
    let content = match (&mut part.file, &part.text) {
        (Some(file), None) => {
            let content = mode.read(&*file)?;
            *file = mode.path(&*file);
            let name = file.file_name().unwrap_or_default();
            part.filename.get_or_insert_with(|| name.to_string_lossy().into());
            content
        }
        (None, Some(text)) => text.0.clone().into_bytes(),
        _ => return Err(Error::invalid("give either `file` or `text`")),
    };
    if let Some(media_type) = &part.media_type {
        super::header("type", media_type)?;
    } else if let Some(filename) = &part.filename {
        part.media_type = Some(media_type::of_file(Path::new(filename)).into());
    }
    Ok(content)
}

/// A name as browsers write it in a part's header.
fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "%22").replace('\r', "%0D").replace('\n', "%0A"))
}
