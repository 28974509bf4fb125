//! Finds the credentials in requests and responses, for the harness to mask.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use percent_encoding::percent_decode_str;
pub use uat_shell::is_credential;

use crate::fields::Fields;
use crate::params::Auth;

/// The harness masks nothing shorter.
const SHORTEST_MASKED: usize = 8;

/// Those in the `headers` and `auth` of the settings or of a check.
pub fn in_options(headers: &Fields, auth: Option<&Auth>, found: &mut Vec<String>) {
    for (name, value) in headers.pairs() {
        in_header(name, &value.0, found);
    }
    if let Some(auth) = auth {
        in_header("authorization", &auth.header(), found);
    }
}

/// Those in one header.
pub fn in_header(name: &str, value: &str, found: &mut Vec<String>) {
    let value = value.trim();
    match &*name.to_ascii_lowercase() {
        "authorization" | "proxy-authorization" => in_authorization(value, found),
        "cookie" => value.split(';').for_each(|pair| in_pair(pair, found)),
        // The attributes stay readable, since checks judge them.
        "set-cookie" => in_pair(value.split(';').next().unwrap_or_default(), found),
        "location" | "referer" => in_url(value, found),
        name if is_credential(name) => add(value, found),
        _ => {}
    }
}

/// Those among offered subprotocols, which is where a browser can put a token.
pub fn in_subprotocols(offered: &str, found: &mut Vec<String>) {
    /// No word of a protocol's name is as long.
    const TOKEN_LENGTH: usize = 16;
    let is_label = |word: &str| names_credential(word) || word.eq_ignore_ascii_case("bearer");
    let mut follows_label = false;
    for name in offered.split(',').map(str::trim) {
        // As in `bearer.TOKEN`.
        let labelled = (name.match_indices(['.', '-', '_']))
            .find(|(at, _)| is_label(name[..*at].rsplit('.').next().unwrap_or_default()))
            .map(|(at, _)| &name[at + 1..]);
        let is_random = name.split(['.', '-', '_']).any(|word| word.len() >= TOKEN_LENGTH)
            || name.bytes().filter(u8::is_ascii_hexdigit).count() >= 2 * TOKEN_LENGTH;
        if follows_label || is_random || labelled.is_some() {
            add_decoded(name, found);
            add_decoded(labelled.unwrap_or_default(), found);
        }
        follows_label = is_label(name.rsplit(['.', '-', '_']).next().unwrap_or_default());
    }
}

/// Whether a query's parameter holds a credential, as `access_token` and `accessToken` do.
fn names_credential(name: &str) -> bool {
    const NAMES: [&str; 2] = ["key", "sig"];
    const ENDINGS: [&str; 6] = ["token", "secret", "password", "signature", "apikey", "accesskey"];
    let joined = name.to_ascii_lowercase().replace(['_', '-', ']'], "");
    is_credential(name)
        || NAMES.contains(&&*joined)
        || ENDINGS.iter().any(|it| joined.ends_with(it))
}

/// The password in a URL, which need not be a valid one, and the tokens in its query or fragment.
pub fn in_url(url: &str, found: &mut Vec<String>) {
    for pair in url.split_once(['?', '#']).iter().flat_map(|(_, rest)| rest.split(['&', '#'])) {
        if let Some((name, value)) = pair.split_once('=')
            && names_credential(&percent_decode_str(name).decode_utf8_lossy())
        {
            in_pair(pair, found);
            if value.contains('+') {
                add_decoded(&value.replace('+', " "), found);
            }
        }
    }
    let Some(login) = login_of(url) else { return };
    add_decoded(login, found);
    if let Some((_, password)) = login.split_once(':') {
        add_decoded(password, found);
    }
}

/// What stands before the `@` of a URL's host.
pub fn login_of(url: &str) -> Option<&str> {
    if !url.contains('@') {
        return None;
    }
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    let rest = rest.strip_prefix("//").unwrap_or(rest);
    Some(rest.split('/').next()?.rsplit_once('@')?.0)
}

fn in_authorization(value: &str, found: &mut Vec<String>) {
    add(value, found);
    let Some((scheme, token)) = value.split_once(' ') else { return };
    add(token.trim(), found);
    if scheme.eq_ignore_ascii_case("basic")
        && let Ok(pair) = BASE64_STANDARD.decode(token.trim())
    {
        let pair = String::from_utf8_lossy(&pair);
        add(&pair, found);
        // With no password, the user name is the key.
        if let Some((key, "") | (_, key)) = pair.split_once(':') {
            add(key, found);
        }
    }
}

/// A cookie, or a parameter of a query.
fn in_pair(pair: &str, found: &mut Vec<String>) {
    let value = pair.split_once('=').map_or(pair, |(_, value)| value).trim().trim_matches('"');
    add_decoded(value, found);
    // The harness leaves such a value alone, but masks it behind its name.
    if !value.is_empty()
        && (value.len() < SHORTEST_MASKED || value.chars().all(char::is_alphabetic))
    {
        add(pair.trim(), found);
    }
}

fn add_decoded(secret: &str, found: &mut Vec<String>) {
    add(secret, found);
    if secret.contains('%') {
        add(&percent_decode_str(secret).decode_utf8_lossy(), found);
    }
}

fn add(secret: &str, found: &mut Vec<String>) {
    if !secret.is_empty() {
        found.push(secret.to_owned());
    }
}
