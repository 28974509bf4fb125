//! The functions of a string. An error ends a sentence about that string.

use std::fmt::Write;

use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use base64::prelude::BASE64_STANDARD;
use base64::{Engine as _, alphabet};
use hmac::{Hmac, KeyInit, Mac};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{Function, time};

/// Encoding makes text grow.
const LONGEST: usize = 256 << 20;

/// All but RFC 3986's unreserved characters.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub(super) fn apply(function: Function, text: &str, argument: &str) -> Result<Value, String> {
    if text.len() > LONGEST {
        return Err("which is too long to work on".into());
    }
    Ok(match function {
        Function::Lines => text.lines().collect(),
        Function::Trim => text.trim().into(),
        Function::Lower => text.to_lowercase().into(),
        Function::Upper => text.to_uppercase().into(),
        Function::FromJson => {
            serde_json::from_str(text).map_err(|error| format!("which is not JSON ({error})"))?
        }
        Function::Jwt => claims(text).ok_or("which is not a JSON Web Token")?,
        Function::UrlDecode => {
            percent_decode_str(text).decode_utf8().map_err(|_| NOT_TEXT)?.into_owned().into()
        }
        Function::UrlEncode => utf8_percent_encode(text, RESERVED).to_string().into(),
        Function::Base64Decode => {
            let bytes = from_base64(text).ok_or("which is not base64")?;
            String::from_utf8(bytes).map_err(|_| NOT_TEXT)?.into()
        }
        Function::Base64Encode => BASE64_STANDARD.encode(text).into(),
        Function::Sha256 => hex(&Sha256::digest(text)),
        Function::Hmac => {
            let keyed = Hmac::<Sha256>::new_from_slice(argument.as_bytes());
            hex(&keyed
                .map_err(|_| "but the key does not fit")?
                .chain_update(text)
                .finalize()
                .into_bytes())
        }
        Function::Epoch => time::epoch(text)?,
        Function::Format => time::format(text, argument)?,
        _ => return Err("which is not a list".into()),
    })
}

const NOT_TEXT: &str = "which does not decode to UTF-8 text";

fn hex(bytes: &[u8]) -> Value {
    let mut digits = String::new();
    for byte in bytes {
        // Writing to a string cannot fail.
        let _ = write!(digits, "{byte:02x}");
    }
    digits.into()
}

/// Standard or URL-safe, padded or not, on one line or several.
fn from_base64(text: &str) -> Option<Vec<u8>> {
    let config =
        GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent);
    let digits = text.replace(['\r', '\n'], "");
    let alphabet =
        if digits.contains(['-', '_']) { alphabet::URL_SAFE } else { alphabet::STANDARD };
    GeneralPurpose::new(&alphabet, config).decode(digits).ok()
}

/// The claims of a token, which may stand as in an `Authorization` header.
fn claims(text: &str) -> Option<Value> {
    let text = text.trim();
    let bearer = text.split_once(' ').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    let parts: Vec<_> = bearer.map_or(text, |(_, token)| token).splitn(4, '.').collect();
    let [header, claims, _signature] = parts[..] else { return None };
    let object = |part| serde_json::from_slice(&from_base64(part)?).ok().filter(Value::is_object);
    object(header).and(object(claims))
}
