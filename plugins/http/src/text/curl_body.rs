//! Makes a body from the `--data` and `--form` options of a curl line.

use uat_plugin_api::Error;

use super::word::Piece;
use super::{Word, json_text, percent_encode};
use crate::fields::Scalar;
use crate::media_type::{FORM, MediaType};
use crate::mode::Mode;
use crate::params::FormPart;
use crate::request::Body;

/// The value of one `--data` option or its kin.
pub enum Data {
    /// Its values are still to be escaped, which depends on the body's type.
    Written(Word),
    Ready(Vec<u8>),
}

impl Data {
    pub fn read(option: &str, word: Word, mode: Mode) -> Result<Self, Error> {
        if option == "data-urlencode" {
            return Ok(Self::Ready(url_encoded(&word, mode)?.into_bytes()));
        }
        let file = if option == "data-raw" { None } else { word.strip_prefix("@") };
        let Some(file) = file else {
            return Ok(Self::Written(word));
        };
        let mut bytes = mode.read(&*file.text())?;
        if matches!(option, "data" | "data-ascii") {
            bytes.retain(|byte| !matches!(byte, b'\r' | b'\n' | 0));
        }
        Ok(Self::Ready(bytes))
    }
}

/// `content`, `name=content` or `name@file`, with the content encoded.
pub fn url_encoded(word: &Word, mode: Mode) -> Result<String, Error> {
    let (name, content) = if let Some((name, content)) = word.split_once("=") {
        (name, content.bytes().to_vec())
    } else if let Some((name, file)) = word.split_once("@") {
        (name, mode.read(&*file.text())?)
    } else {
        (Word::default(), word.bytes().to_vec())
    };
    let equals = if name.bytes().is_empty() { "" } else { "=" };
    Ok(format!("{}{equals}{}", name.for_url().0, percent_encode(&content)))
}

/// The one body that all the data makes.
pub fn join(data: &[Data], content_type: Option<&str>) -> Body {
    let media_type = MediaType::new(content_type.unwrap_or(FORM));
    let pieces: Vec<Vec<u8>> = data
        .iter()
        .map(|data| match data {
            Data::Ready(bytes) => bytes.clone(),
            Data::Written(word) => escaped(word, &media_type),
        })
        .collect();
    let separator: &[u8] = if media_type.is_json() { b"" } else { b"&" };
    Body::raw(pieces.join(separator), FORM)
}

/// Keeps each value a value in a form or in JSON. One that is the whole word is the body itself.
fn escaped(word: &Word, media_type: &MediaType) -> Vec<u8> {
    let pieces = word.pieces();
    let is_form = media_type.essence() == FORM;
    let looks_like_json = matches!(
        pieces.first(),
        Some(Piece::Written(start)) if matches!(start.trim_ascii().first(), Some(b'{' | b'['))
    );
    let is_json = media_type.has_json_strings() || (is_form && looks_like_json);
    if pieces.len() == 1 || !(is_json || is_form) {
        return word.bytes().to_vec();
    }
    if is_json {
        return json_text::fill(word, |value| value.as_json().into());
    }
    let mut body = Vec::new();
    for piece in pieces {
        match piece {
            Piece::Written(bytes) => body.extend(bytes),
            Piece::Value(bytes, _) => body.extend(percent_encode(bytes).bytes()),
        }
    }
    body
}

/// `name=text`, taken literally.
pub fn form_string(word: &Word) -> Result<(String, FormPart), Error> {
    let (name, content) = named(word)?;
    Ok((name, FormPart { text: Some(Scalar(content.text().into())), ..FormPart::default() }))
}

/// `name=text`, `name=@file` or `name=<file`, each with an optional `;type=` and `;filename=`.
pub fn form_part(word: &Word, mode: Mode) -> Result<(String, FormPart), Error> {
    let (name, content) = named(word)?;
    let mut part = FormPart::default();
    let (file, text_file) = (content.strip_prefix("@"), content.strip_prefix("<"));
    let (first, mut rest) = form_word(file.as_ref().or(text_file.as_ref()).unwrap_or(&content));
    if file.is_some() {
        part.file = Some(first.into());
    } else if text_file.is_some() {
        let text = String::from_utf8(mode.read(&first)?)
            .map_err(|_| Error::invalid(format!("{first} is not text: send it as `{name}=@…`")))?;
        part.text = Some(Scalar(text));
    } else {
        part.text = Some(Scalar(first));
    }
    while let Some(attribute) = rest {
        let (key, value) = attribute.split_once("=").unwrap_or_default();
        let (value, after) = form_word(&value);
        match (key.text().trim(), &mut part.media_type) {
            ("type", media_type) => *media_type = Some(value),
            ("charset", Some(media_type)) => media_type.extend(["; charset=", &value]),
            ("filename", _) => part.filename = Some(value),
            _ => {
                return Err(Error::invalid(format!(
                    "curl's --form `{name}` takes only ;type= and ;filename= here; \
                     for a text with a semicolon, use --form-string"
                )));
            }
        }
        rest = after;
    }
    Ok((name, part))
}

fn named(word: &Word) -> Result<(String, Word), Error> {
    let (name, content) =
        word.split_once("=").ok_or_else(|| Error::invalid("curl's --form takes `name=content`"))?;
    Ok((name.text().into(), content))
}

/// The text up to the next `;`, which may be in double quotes, and what follows it.
fn form_word(word: &Word) -> (String, Option<Word>) {
    let mut text = String::new();
    let mut inside = word.strip_prefix("\"");
    while let Some((piece, after)) = inside.and_then(|inside| inside.split_once("\"")) {
        let mut escaped = false;
        for piece in piece.pieces() {
            match piece {
                Piece::Written(bytes) => {
                    for c in String::from_utf8_lossy(bytes).chars() {
                        if escaped && c != '\\' {
                            text.push('\\');
                        }
                        escaped = c == '\\' && !escaped;
                        text.extend((!escaped).then_some(c));
                    }
                }
                Piece::Value(_, value) => text.push_str(&value.as_text()),
            }
        }
        if !escaped {
            return (text, after.split_once(";").map(|(_, rest)| rest));
        }
        text.push('"');
        inside = Some(after);
    }
    match word.split_once(";") {
        Some((first, rest)) => (first.text().into(), Some(rest)),
        None => (word.text().into(), None),
    }
}
