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
use crate::plan::Prepared;

/// What stands between the values of JSON, markup, an address or a command.
const SEPARATORS: &str = "\"'`,;\\<>(){}[]/:?&=…";
/// What `uat` itself writes into a check.
const OWN_WORDS: &str =
    "REDACTED true false null curl http https HTTP 1.0 1.1 200 OK 0 contains matches exists not";

pub(super) struct Preview {
    /// The values in the files that the cases are written in, and `OWN_WORDS`.
    written: HashSet<String>,
    /// The cases that are still to capture a secret.
    capturing: HashSet<CaseId>,
    /// Whether any value may become a secret until the run ends.
    stays_open: bool,
}

/// What a value may look like that is yet to become a secret.
#[derive(Clone, Copy)]
enum Awaited {
    /// A cookie or the password in a URL, which is masked only if it is no word or short number.
    Token,
    /// A word, a one-time code, or anything else.
    Anything,
}

impl Preview {
    pub fn new(prepared: &Prepared, cases: &[Arc<Case>], rounds: u32) -> Self {
        let declared = prepared.project.secret_names();
        // `vars` or `with` may give a captured value to a name under `secrets`.
        let mut checks = cases.iter().flat_map(|it| it.checks());
        let may_bind = !declared.is_empty() && checks.any(|it| !it.captures.is_empty());
        let may_flag = prepared.plugins().iter().any(|it| !it.built_in);
        let mut files = HashSet::new();
        let sources = cases.iter().map(|it| &it.origin.source).filter(|it| files.insert(&it.path));
        let texts = sources.map(|it| it.text.as_str()).chain([OWN_WORDS]);
        let capturing =
            cases.iter().filter(|it| !likely_secrets::names(it.checks(), &declared).is_empty());
        let capturing: HashSet<_> = capturing.map(|it| it.info.id.clone()).collect();
        let captures_again = rounds > 1 && !capturing.is_empty();
        Self {
            written: texts.flat_map(|it| it.split(is_separator)).map(str::to_owned).collect(),
            capturing,
            stays_open: may_bind || may_flag || captures_again,
        }
    }

    pub fn end_case(&mut self, case: &CaseResult) {
        if case.verdict == Verdict::Pass {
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
        let awaited = if self.stays_open || !self.capturing.is_empty() {
            Awaited::Anything
        } else {
            Awaited::Token
        };
        likely_secrets::rewrite(check, |it| {
            cut_values(&random_words::cut(it), is_written, awaited)
        });
    }
}

impl Awaited {
    fn may_be(self, value: &str) -> bool {
        let is_date = value.split('T').next().is_some_and(|it| it.parse::<Date>().is_ok());
        let is_mixed = value.len() > 3
            && value.contains(char::is_alphabetic)
            && value.contains(char::is_numeric);
        match self {
            _ if value.parse::<IpAddr>().is_ok() => false,
            Self::Token => (is_distinctive(value) || is_mixed) && !is_date,
            Self::Anything => true,
        }
    }
}

fn is_separator(letter: char) -> bool {
    letter.is_whitespace() || SEPARATORS.contains(letter)
}

/// Cuts short each value that may be the one `awaited`, but for JSON's plain keys and what `is_written`.
fn cut_values(text: &str, is_written: impl Fn(&str) -> bool, awaited: Awaited) -> String {
    let (mut shown, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(start) = rest.find(|it| !is_separator(it)) {
        shown.push_str(&rest[..start]);
        let end = rest[start..].find(is_separator).map_or(rest.len(), |it| start + it);
        let value = &rest[start..end];
        rest = &rest[end..];
        let is_name = value.chars().all(|it| it.is_alphabetic() || it == '_');
        if is_name && rest.starts_with("\":")
            || rest.starts_with('…')
            || is_written(value)
            || !awaited.may_be(value)
        {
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
        let text = r#"{"signed_in": "session-of-ann"} <b>zoé@example.test</b> uid=42&r=adm1 {"of-anna": 1}"#;
        let shown = r#"{"signed_in": "sess…"} <b>zoé@e…</b> uid=42&r=a… {"of…": 1}"#;
        assert_eq!(cut_values(text, |_| false, Awaited::Token), shown);
    }

    #[test]
    fn words_dates_an_address_and_what_the_recipe_says_are_no_cookie() {
        let text = "GET http://127.0.0.1:80/order_items swordfish 2026-01-31T14:04:53 12.50";
        assert_eq!(cut_values(text, |it| it == "order_items", Awaited::Token), text);
    }

    #[test]
    fn before_a_secret_capture_only_keys_and_the_recipe_s_words_are_whole() {
        let text = r#"{"count": 200, "title": "Bread"} swordfish 482913 Xk9;mQ2&pL7=z [REDACTED]"#;
        let shown = r#"{"count": 2…, "title": "Bread"} swo… 48… X…;m…&p…=… [REDACTED]"#;
        let is_written = |it: &str| ["Bread", "REDACTED"].contains(&it);
        assert_eq!(cut_values(text, is_written, Awaited::Anything), shown);
    }
}
