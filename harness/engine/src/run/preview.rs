//! Cuts short what may yet be a secret in a check that a terminal shows as it is made.
//!
//! The terminal erases it again, but a key that is pressed or a resized window can leave a line behind.

use std::collections::{HashMap, HashSet};
use std::net::IpAddr;
use std::sync::Arc;

use jiff::civil::Date;
use uat_lang::check::is_distinctive;
use uat_lang::recipe::Case;
use uat_lang::source::Source;
use uat_record::{CaseId, CaseResult, CheckRecord, Verdict};

use super::{likely_secrets, random_words};

/// What stands between the values of JSON, markup, an address or a command.
const SEPARATORS: &str = "\"'`,;\\<>(){}[]/:?&=…";
/// What `uat` itself writes into a check.
const OWN_WORDS: &str = "REDACTED true false null http https contains matches exists not";

pub(super) struct Preview {
    /// The file that each case is written in.
    sources: HashMap<CaseId, Arc<Source>>,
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
        let sources = cases.iter().map(|it| (it.info.id.clone(), it.origin.source.clone()));
        let capturing =
            cases.iter().filter(|it| !likely_secrets::names(it.checks(), declared).is_empty());
        Self {
            sources: sources.collect(),
            capturing: capturing.map(|it| it.info.id.clone()).collect(),
            is_repeated: rounds > 1,
        }
    }

    pub fn end_case(&mut self, case: &CaseResult) {
        if case.verdict == Verdict::Pass && !self.is_repeated {
            self.capturing.remove(&case.info.id);
        }
    }

    pub fn cut(&self, id: &CaseId, check: &mut CheckRecord) {
        let expectations = check.held.iter().chain(check.failures.iter().map(|it| &it.expected));
        let paths = expectations.filter_map(|it| it.split([' ', '[']).next());
        let paths = paths.collect::<Vec<_>>().join(" ");
        let written = [self.sources.get(id).map_or("", |it| &it.text), &paths, OWN_WORDS];
        let awaited = if self.capturing.is_empty() { Awaited::Cookie } else { Awaited::Capture };
        likely_secrets::rewrite(check, |it| cut_values(&random_words::cut(it), &written, awaited));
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

/// Cuts short each value that may be the one `awaited`, but for JSON's keys and what is `written`.
fn cut_values(text: &str, written: &[&str], awaited: Awaited) -> String {
    let is_separator = |it: char| it.is_whitespace() || SEPARATORS.contains(it);
    let (mut shown, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(start) = rest.find(|it| !is_separator(it)) {
        shown.push_str(&rest[..start]);
        let end = rest[start..].find(is_separator).map_or(rest.len(), |it| start + it);
        let value = &rest[start..end];
        rest = &rest[end..];
        let is_key_or_cut = rest.starts_with("\":") || rest.starts_with('…');
        if is_key_or_cut || !awaited.may_be(value) || written.iter().any(|it| it.contains(value)) {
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
        assert_eq!(cut_values(text, &[], Awaited::Cookie), shown);
    }

    #[test]
    fn words_dates_an_address_and_what_the_recipe_says_are_no_cookie() {
        let text = "GET http://127.0.0.1:80/order_items swordfish 2026-01-31T14:04:53.120Z 12.50";
        assert_eq!(cut_values(text, &["text = 'GET /order_items'"], Awaited::Cookie), text);
    }

    #[test]
    fn before_a_secret_capture_only_keys_short_numbers_and_the_recipe_s_words_are_whole() {
        let text = r#"{"count": 200, "title": "Bread"} swordfish 482913 Xk9;mQ2&pL7=z [REDACTED]"#;
        let shown = r#"{"count": 200, "title": "Bread"} swo… 48… X…;m…&p…=… [REDACTED]"#;
        assert_eq!(cut_values(text, &["Bread", OWN_WORDS], Awaited::Capture), shown);
    }
}
