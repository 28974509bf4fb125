//! Masks credentials where they stand in the evidence, however short they are.
//!
//! The harness masks a reported secret everywhere, and so must leave short and ordinary ones alone.

use std::borrow::Cow;

use crate::secrets::{is_credential, login_of};

const REDACTED: &str = "[REDACTED]";

/// Any other first word of an Authorization header may be part of the secret.
const SCHEMES: [&str; 5] = ["basic", "bearer", "digest", "negotiate", "token"];

/// The value of the header with this lower-case name.
pub fn header<'a>(name: &str, value: &'a str) -> Cow<'a, str> {
    match name {
        _ if value.is_empty() => value.into(),
        "authorization" | "proxy-authorization" => match value.split_once(' ') {
            Some((scheme, _)) if SCHEMES.iter().any(|it| it.eq_ignore_ascii_case(scheme)) => {
                format!("{scheme} {REDACTED}").into()
            }
            _ => REDACTED.into(),
        },
        "cookie" => value.split(';').map(cookie).collect::<Vec<_>>().join("; ").into(),
        "location" | "referer" => url(value),
        name if is_credential(name) => REDACTED.into(),
        _ => value.into(),
    }
}

fn cookie(pair: &str) -> String {
    match pair.trim().split_once('=') {
        Some((name, "")) => format!("{name}="),
        Some((name, _)) => format!("{name}={REDACTED}"),
        None => REDACTED.into(),
    }
}

/// A URL, which need not be a valid one. With no password, the user name is the key.
pub fn url(url: &str) -> Cow<'_, str> {
    let Some(login) = login_of(url) else { return url.into() };
    let shown = match login.split_once(':') {
        Some((user, password)) if !password.is_empty() => format!("{user}:{REDACTED}@"),
        _ => format!("{REDACTED}@"),
    };
    url.replacen(&format!("{login}@"), &shown, 1).into()
}

/// A check's text that made no request, without the `secrets` that were found in it.
pub fn text(text: &str, secrets: &[String]) -> String {
    // The shell's quoting may stand between the pieces of a secret.
    let pieces = secrets.iter().flat_map(|it| it.split(['\'', '"', '\\', '$', '`', ' ', ':']));
    let mut hidden = vec![false; text.len()];
    for (start, piece) in pieces.filter(|it| !it.is_empty()).flat_map(|it| text.match_indices(it)) {
        let end = start + piece.len();
        let before = text[..start].trim_end_matches(char::is_alphanumeric);
        // A short option's value may follow it at once, as in `-uKEY:`.
        let starts_word = before.len() == start || before.ends_with('-');
        if starts_word && !text[end..].starts_with(char::is_alphanumeric) {
            hidden[start..end].fill(true);
        }
    }
    let mut shown = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        if !hidden[at] {
            shown.push(c);
        } else if !shown.ends_with(REDACTED) {
            shown.push_str(REDACTED);
        }
    }
    shown
}
