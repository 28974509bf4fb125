//! What a check sends, and the rule that a read-only one sends nothing.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::Value;
use tungstenite::Message;
use tungstenite::protocol::frame::coding::CloseCode;
use uat_plugin_api::{Check, Error, Literal, Part};

use super::keys::Params;
use crate::mode::Mode;
use crate::text::{Word, json_text};

pub struct Outgoing {
    pub messages: Vec<Message>,
    pub close: Option<CloseCode>,
}

impl Outgoing {
    pub fn of(check: &Check<Params>, mode: Mode) -> Result<Self, Error> {
        let Params { send, send_base64, close, .. } = &check.params;
        if check.read_only && !(send.is_empty() && send_base64.is_empty() && close.is_none()) {
            return Err(Error::read_only(
                "this check only receives, as does every verify and every check with `within` or \
                 `holds`: move `send` and `close` to a scenario check that is made once",
            ));
        }
        if !send.is_empty() && !send_base64.is_empty() {
            return Err(Error::invalid(
                "`send` and `send_base64` together have no order: give each a check of its own",
            ));
        }
        let close = close.map(CloseCode::from);
        if let Some(code) = close.filter(|code| !code.is_allowed()) {
            return Err(Error::invalid(format!(
                "no client may close with {code}: use 1000, 1001, or a code from 3000 to 4999"
            )));
        }
        let texts = send.iter().enumerate().map(|(at, value)| {
            Ok(Message::text(text_of(value, check.param_parts.get(&format!("/send/{at}")))))
        });
        let known = send_base64.iter().enumerate().filter(|(_, it)| mode.knows(it));
        let binaries = known.map(|(at, encoded)| {
            (BASE64_STANDARD.decode(encoded).map(Message::binary)).map_err(|error| {
                Error::invalid(format!("`send_base64[{at}]` is not base64: {error}"))
            })
        });
        Ok(Self { messages: texts.chain(binaries).collect::<Result<_, _>>()?, close })
    }
}

/// In JSON text, a placeholder within a string stays within it. Socket.IO puts digits first.
fn text_of(value: &Value, parts: Option<&Vec<Part>>) -> String {
    let opens_json = |text: &str| {
        text.trim_start().trim_start_matches(|c: char| c.is_ascii_digit()).starts_with(['{', '['])
    };
    match (value, parts.map(Vec::as_slice)) {
        (_, Some(parts @ [Part::Text(first), ..])) if opens_json(first) => {
            let filled = json_text::fill(&Word::from_parts(parts), Literal::as_text);
            String::from_utf8_lossy(&filled).into_owned()
        }
        (Value::String(text), _) => text.clone(),
        (other, _) => other.to_string(),
    }
}
