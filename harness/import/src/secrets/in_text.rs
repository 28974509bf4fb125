//! Finds what looks like a credential in text, whatever its language.

use std::cmp::Reverse;
use std::sync::LazyLock;

use regex::Regex;
use uat_lang::check::{is_distinctive, says_secret};

/// A JWT, or a key that says by its prefix who gave it out.
pub static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}",
        r"|\b(?:[sr]k_(?:live|test)_|whsec_|gh[opsu]_|github_pat_|glpat-|xox[abp]-|AIza)[\w-]{16,}"
    ))
});

/// An element with its text.
pub static XML_PAIR: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"<(?:[\w-]+:)?([\w-]+)(?:\s[^<>]*)?>\s*(?:<!\[CDATA\[)?([^<>\s\]]+)\s*[<\]]")
});

pub fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

/// Whether a header or a query parameter holds a credential. Where the name only hints at one, the
/// value must look like one too.
pub fn is_credential(name: &str, value: &str) -> bool {
    const OTHER_KEYS: [&str; 7] =
        ["idempotency", "websocket", "partition", "cache", "routing", "sort", "public"];
    let lower = name.to_lowercase();
    let is_key = lower.ends_with("key") && !OTHER_KEYS.iter().any(|it| lower.contains(it));
    let hints = is_key || ["auth", "sig", "pw", "pwd", "pass"].contains(&&*lower);
    let is_key_header = is_key && lower.ends_with("-key");
    says_secret(name) || is_key_header || hints && looks_random(value)
}

fn looks_random(text: &str) -> bool {
    text.len() >= 16
        && text.contains(|c: char| c.is_ascii_digit())
        && text.contains(|c: char| c.is_ascii_alphabetic())
        && !text.contains(' ')
}

/// The values that their names, their places or their prefixes give away.
pub fn tokens_in(text: &str) -> Vec<&str> {
    static PAIR: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"([\w-]+)["'\]]*[ \t]*([:=,])[ \t]*(["'`]?)(?:[A-Za-z]+ )*([\w.~+/=%!@$*-]{6,})"#)
    });
    static ENTRY: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"\b(?:key|name)["']?\s*:\s*["'`](?<name>[\w-]+)["'`]\s*,\s*["']?value["']?\s*:\s*["'`](?:[A-Za-z]+ )?(?<value>[^"'`{]+)["'`]"#,
        )
    });
    static LOGIN: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"(?:\buser:\s*|\s-u\s+["']?|--user\s+["']?|://|\[BasicAuth\]\s*)[\w.@-]+: ?([^\s"'/@{]{6,})"#,
        )
    });
    static KEY_AS_USER: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"(?:\buser:|\s-u|--user)\s+["']?([\w-]{16,}):[xX]?(?:[\s"']|$)"#)
    });
    let (mut tokens, mut at) = (Vec::new(), 0);
    while let Some(pair) = PAIR.captures_at(text, at) {
        let (_, [name, sign, quote, value]) = pair.extract();
        let is_a_call = text[pair.get(0).map_or(0, |it| it.end())..].starts_with('(');
        let is_literal = value.contains(|c: char| c.is_ascii_digit()) && !is_a_call
            || sign != "," && !quote.is_empty() && is_distinctive(value);
        tokens.extend((is_literal && is_credential(name, value)).then_some(value));
        at = pair.get(1).map_or(text.len(), |it| it.end());
    }
    for pair in ENTRY.captures_iter(text).chain(XML_PAIR.captures_iter(text)) {
        let (_, [name, value]) = pair.extract();
        let is_literal = is_distinctive(value) && !value.contains("{{");
        tokens.extend((is_literal && is_credential(name, value)).then_some(value));
    }
    let logins = LOGIN.captures_iter(text).chain(KEY_AS_USER.captures_iter(text));
    tokens.extend(logins.filter_map(|it| Some(it.get(1)?.as_str())));
    tokens.extend(TOKEN.find_iter(text).map(|it| it.as_str()));
    tokens
}

/// Hides those, and any string that looks like a key: what a script does with one cannot be told.
pub fn hide_tokens(text: &str, hidden: fn(&str) -> String) -> String {
    static STRING: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"["'`](?:[A-Za-z]+ )?(\w[\w+/=-]{15,})["'`]"#));
    let strings = STRING.captures_iter(text).filter_map(|it| Some(it.get(1)?.as_str()));
    // A UUID, a path or a name has only short runs of letters and digits.
    let is_key = |it: &&str| it.split(['-', '_', '/']).any(looks_random);
    let mut tokens = tokens_in(text);
    tokens.extend(strings.filter(is_key));
    tokens.sort_by_key(|it| Reverse(it.len()));
    tokens.into_iter().fold(text.to_owned(), |all, token| all.replace(token, &hidden(token)))
}
