//! Tells a credential by the key that it stands under, in a value or in a line of a user's file.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

/// Whether the name of a header, a setting or a variable says that its value is a credential.
pub fn says_secret(key: &str) -> bool {
    const ENDINGS: [&str; 10] = [
        "password",
        "passwd",
        "passphrase",
        "secret",
        "token",
        "bearer",
        "authorization",
        "apikey",
        "accesskey",
        "secretkey",
    ];
    let key = key.to_ascii_lowercase();
    // As in `X-Auth` and `X-Token-Value`. A setting such as `token_url` is no header.
    let is_telling_header = key.contains('-')
        && key.split('-').any(|it| ["auth", "token", "secret", "session"].contains(&it));
    let squeezed = key.replace(['-', '_'], "");
    key == "cookie" || is_telling_header || ENDINGS.iter().any(|it| squeezed.ends_with(it))
}

/// Calls `learn` with each credential in the value of `key`.
pub(super) fn for_each_credential(key: &str, value: &Value, learn: &mut dyn FnMut(&str)) {
    match value {
        Value::Array(items) => items.iter().for_each(|it| for_each_credential(key, it, learn)),
        Value::Object(fields) => {
            fields.iter().for_each(|(key, it)| for_each_credential(key, it, learn));
        }
        // `a=1; b=2`
        Value::String(text) if key.eq_ignore_ascii_case("cookie") => {
            text.split(';')
                .filter_map(|it| it.split_once('='))
                .for_each(|(_, value)| learn(value.trim()));
        }
        // `Bearer TOKEN`
        Value::String(text) if key.to_ascii_lowercase().ends_with("authorization") => {
            learn(text.split_once(' ').map_or(text, |(_, credential)| credential.trim()));
        }
        Value::String(text) if says_secret(key) => learn(text),
        // `user:password`
        Value::String(text) if key == "basic" || key == "auth" => {
            learn(text.split_once(':').map_or("", |(_, password)| password));
        }
        _ => {}
    }
}

/// Where a line of TOML or JSON, which may be broken, spells out a secret: under a key that says
/// so, or that is one of `names`.
pub fn values_in_line(line: &str, names: &[String]) -> Vec<std::ops::Range<usize>> {
    static PAIR: LazyLock<Regex> = LazyLock::new(|| {
        let value = r#""+((?:\\.|[^"\\])*)|'+([^']*)|([^\s,\[\]{}]+)"#;
        Regex::new(&format!(r#"([\w-]+)\\?["']?\s*[=:]\s*(?:{value})"#))
            .expect("the pattern is valid")
    });
    let (mut spans, mut at) = (Vec::new(), 0);
    while let Some(pair) = PAIR.captures_at(line, at) {
        let Some((key, value)) = pair.get(1).zip(pair.iter().skip(2).flatten().next()) else {
            break;
        };
        let is_secret = says_secret(key.as_str())
            || ["auth", "basic"].contains(&key.as_str())
            || names.iter().any(|it| it == key.as_str());
        // A check's own `secret` is a table of paths, and a placeholder shows nothing.
        if is_secret && !value.is_empty() && !value.as_str().contains("{{") {
            spans.push(value.range());
            at = value.end();
        } else {
            at = value.start();
        }
    }
    spans
}

/// The names under `secrets` in the text of a uat.toml, which may be broken elsewhere.
pub fn declared_names(text: &str) -> Vec<String> {
    static LIST: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"\bsecrets["']?\s*=\s*(\[[^\]]*|.*)"#).expect("the pattern is valid")
    });
    let lists = LIST.captures_iter(text).filter_map(|it| it.get(1));
    lists
        .flat_map(|it| it.as_str().split(['"', '\'']).skip(1).step_by(2))
        .map(str::to_owned)
        .collect()
}

/// The strings that the text of a uat.toml, which may be broken, gives to these names: also those in
/// a list, and those of several lines.
pub fn declared_values<'a>(text: &'a str, names: &[String]) -> Vec<&'a str> {
    static PAIR: LazyLock<Regex> = LazyLock::new(|| {
        let value = r#"(?s:"""(.*?)(?:"""|\z)|\x27{3}(.*?)(?:\x27{3}|\z)|\[([^\]=]*))"#;
        Regex::new(&format!(r#"([\w-]+)["']?[ \t]*=[ \t]*{value}"#)).expect("the pattern is valid")
    });
    let mut values = Vec::new();
    for pair in PAIR.captures_iter(text).filter(|it| names.iter().any(|name| *name == it[1])) {
        values.extend(pair.get(2).or(pair.get(3)).map(|it| it.as_str()));
        values.extend(
            pair.get(4).into_iter().flat_map(|it| it.as_str().split(['"', '\'', ',', '\n'])),
        );
    }
    values.into_iter().map(str::trim).filter(|it| !it.contains("{{")).collect()
}
