//! Cuts short the values in a check that a terminal shows as it is made. Any may yet become a secret.
//!
//! The terminal erases it again, but a key that is pressed or a resized window can leave a line behind.

use std::collections::HashSet;

use uat_lang::check::is_distinctive;
use uat_record::CheckRecord;

use super::{likely_secrets, random_words};
use crate::plan::Plan;

/// What stands between the values of JSON, markup, an address or a command.
const SEPARATORS: &str = "\"'`,;\\<>(){}[]/:?&=…";
/// What `uat` itself writes into a check.
const OWN_WORDS: &str = "REDACTED true false null curl http https 127.0.0.1 localhost HTTP 1.0 1.1 \
                         200 OK 0 exit_code status error contains matches exists not";

pub(super) struct Preview {
    /// The plain words of the recipes, and `OWN_WORDS`.
    written: HashSet<String>,
}

impl Preview {
    pub fn new(plan: &Plan) -> Self {
        Self::of(plan.groups.iter().map(|it| it.recipe.origin.source.text.as_str()))
    }

    fn of<'a>(texts: impl Iterator<Item = &'a str>) -> Self {
        let words = texts.flat_map(|it| it.split(is_separator)).filter(|it| is_plain(it));
        let words = words.chain(OWN_WORDS.split(' '));
        Self { written: words.map(str::to_owned).collect() }
    }

    pub fn cut(&self, check: &mut CheckRecord) {
        likely_secrets::rewrite(check, |it| self.cut_values(it));
    }

    /// Cuts short each value, but for what is `written` and a JSON key that is a plain word.
    fn cut_values(&self, text: &str) -> String {
        let (mut shown, mut rest) = (String::with_capacity(text.len()), text);
        while let Some(start) = rest.find(|it| !is_separator(it)) {
            shown.push_str(&rest[..start]);
            let end = rest[start..].find(is_separator).map_or(rest.len(), |it| start + it);
            let value = &rest[start..end];
            let is_key = rest[..start].ends_with('"') && rest[end..].starts_with("\":");
            let is_word = || value.chars().all(char::is_alphabetic) && !is_distinctive(value);
            if is_key && is_word() || self.written.contains(value) {
                shown.push_str(value);
            } else {
                shown.extend(value.chars().take(random_words::in_sight(value.chars().count())));
                shown.push('…');
            }
            rest = &rest[end..];
        }
        shown + rest
    }
}

/// Not a token or a password such as `hunter2`, which a later check may send.
fn is_plain(word: &str) -> bool {
    let is_mixed = word.contains(char::is_alphabetic) && word.contains(char::is_numeric);
    !is_mixed && random_words::cut(word) == word
}

fn is_separator(letter: char) -> bool {
    letter.is_whitespace() || SEPARATORS.contains(letter)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(text: &str) -> String {
        Preview::of(["GET /order_items Bread hunter2 xKqZpWvbRt"].into_iter()).cut_values(text)
    }

    #[test]
    fn a_value_is_cut_whatever_it_looks_like() {
        for (text, expected) in [
            ("session-of-ann <b>zoé@example.test</b>", "sess… <…>zoé@e…</…>"),
            ("swordfish 482913 10.1.2.3 2026-01-31", "swo… 48… 10… 202…"),
            ("hunter2 xKqZpWvbRt", "hu… xKq…"),
            ("a/b/c:d=e Xk9;mQ2&pL7=z", "…/…/…:…=… X…;m…&p…=…"),
            (r#"{"session_of_ann": 1} swordfish…"#, r#"{"sess…": …} swo……"#),
        ] {
            assert_eq!(shown(text), expected);
        }
    }

    #[test]
    fn a_plain_key_and_what_the_recipe_or_uat_says_stay_whole() {
        let text = r#"GET http://127.0.0.1/order_items {"title": "Bread", "token": "[REDACTED]"}"#;
        assert_eq!(shown(text), text);
    }
}
