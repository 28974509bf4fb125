//! Cuts short what may yet be a secret in a check that a terminal shows as it is made.
//!
//! The terminal erases it again, but a key that is pressed or a resized window can leave a line behind.

use std::collections::HashSet;
use std::net::IpAddr;
use std::sync::Arc;

use jiff::civil::Date;
use uat_lang::check::is_distinctive;
use uat_lang::recipe::Case;
use uat_record::{CaseId, CaseResult, CheckRecord, Verdict};

use super::{likely_secrets, random_words};

/// What stands between the values of JSON, markup, an address or a command.
const SEPARATORS: &str = "\"'`,;\\<>(){}[]/:?&=…";
/// What `uat` itself writes into a check.
const OWN_WORDS: &str =
    "REDACTED true false null curl http https HTTP OK contains matches exists not";

pub(super) struct Preview {
    /// The values in the files that the cases are written in, and `OWN_WORDS`.
    written: HashSet<String>,
    /// The cases that are still to capture a secret.
    capturing: HashSet<CaseId>,
    is_repeated: bool,
}

/// What a value may look like that is yet to become a secret.
#[derive(Clone, Copy)]
enum Awaited {
    /// It is masked only if it is long, and no word.
    Cookie,
    /// It may be a word, a one-time code, or anything else.
    Capture,
}

impl Preview {
    /// `declared` are the names under `secrets`.
    pub fn new(cases: &[Arc<Case>], declared: &[String], rounds: u32) -> Self {
        let mut files = HashSet::new();
        let sources = cases.iter().map(|it| &it.origin.source).filter(|it| files.insert(&it.path));
        let texts = sources.map(|it| it.text.as_str()).chain([OWN_WORDS]);
        let capturing =
            cases.iter().filter(|it| !likely_secrets::names(it.checks(), declared).is_empty());
        Self {
            written: texts.flat_map(|it| it.split(is_separator)).map(str::to_owned).collect(),
            capturing: capturing.map(|it| it.info.id.clone()).collect(),
            is_repeated: rounds > 1,
        }
    }

    pub fn end_case(&mut self, case: &CaseResult) {
        if case.verdict == Verdict::Pass && !self.is_repeated {
            self.capturing.remove(&case.info.id);
        }
    }

    pub fn cut(&self, check: &mut CheckRecord) {
        // An implied expectation is in no recipe.
        let expectations = check.held.iter().chain(check.failures.iter().map(|it| &it.expected));
        let paths: Vec<_> =
            expectations.filter_map(|it| Some(it.split(is_separator).next()?.to_owned())).collect();
        let is_written =
            |it: &str| self.written.contains(it) || paths.iter().any(|path| path == it);
        let awaited = if self.capturing.is_empty() { Awaited::Cookie } else { Awaited::Capture };
        likely_secrets::rewrite(check, |it| {
            cut_values(&random_words::cut(it), is_written, awaited)
        });
    }
}

impl Awaited {
    fn may_be(self, value: &str) -> bool {
        let is_date = value.split('T').next().is_some_and(|it| it.parse::<Date>().is_ok());
        match self {
            _ if value.parse::<IpAddr>().is_ok() => false,
            Self::Cookie => {
                value.len() >= random_words::SHORTEST && is_distinctive(value) && !is_date
            }
            Self::Capture => value.len() > 3 || value.chars().any(char::is_alphabetic),
        }
    }
}

fn is_separator(letter: char) -> bool {
    letter.is_whitespace() || SEPARATORS.contains(letter)
}

/// Cuts short each value that may be the one `awaited`, but for JSON's keys and what `is_written`.
fn cut_values(text: &str, is_written: impl Fn(&str) -> bool, awaited: Awaited) -> String {
    let (mut shown, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(start) = rest.find(|it| !is_separator(it)) {
        shown.push_str(&rest[..start]);
        let end = rest[start..].find(is_separator).map_or(rest.len(), |it| start + it);
        let value = &rest[start..end];
        rest = &rest[end..];
        let is_key_or_cut = rest.starts_with("\":") || rest.starts_with('…');
        if is_key_or_cut || is_written(value) || !awaited.may_be(value) {
            shown.push_str(value);
        } else {
            shown.extend(value.chars().take(random_words::in_sight(value.chars().count())));
            shown.push('…');
        }
    }
    shown + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_that_may_be_a_cookie_is_cut_though_it_reads_as_words() {
        let text = r#"{"signed_in": "session-of-ann"} <b>zoé@example.test</b> session-of-bo: in"#;
        let shown = r#"{"signed_in": "sess…"} <b>zoé@e…</b> sess…: in"#;
        assert_eq!(cut_values(text, |_| false, Awaited::Cookie), shown);
    }

    #[test]
    fn words_dates_an_address_and_what_the_recipe_says_are_no_cookie() {
        let text = "GET http://127.0.0.1:80/order_items swordfish 2026-01-31T14:04:53.120Z 12.50";
        assert_eq!(cut_values(text, |it| it == "order_items", Awaited::Cookie), text);
    }

    #[test]
    fn before_a_secret_capture_only_keys_short_numbers_and_the_recipe_s_words_are_whole() {
        let text = r#"{"count": 200, "title": "Bread"} swordfish 482913 Xk9;mQ2&pL7=z [REDACTED]"#;
        let shown = r#"{"count": 200, "title": "Bread"} swo… 48… X…;m…&p…=… [REDACTED]"#;
        let is_written = |it: &str| ["Bread", "REDACTED"].contains(&it);
        assert_eq!(cut_values(text, is_written, Awaited::Capture), shown);
    }
}
