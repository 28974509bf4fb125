//! What a terminal shows of the checks that `-v` holds back, until it erases them again.

use std::collections::{HashMap, VecDeque};
use std::net::IpAddr;
use std::sync::Arc;

use uat_lang::check::{Masker, is_distinctive};
use uat_lang::recipe::Case;
use uat_lang::source::Source;
use uat_record::{CaseId, CheckRecord, Event};

use super::{likely_secrets, random_words};
use crate::store::mask_check;

/// A check takes four lines or more, so these fill a terminal.
const MOST_CHECKS: usize = 6;
/// What stands between the values of JSON, markup, an address or a command.
const SEPARATORS: &str = "\"'`,;\\<>(){}[]/:?&=…";

pub(super) struct Preview {
    /// The file that each case is written in.
    sources: HashMap<CaseId, Arc<Source>>,
    latest: VecDeque<(CaseId, CheckRecord)>,
}

impl Preview {
    pub fn new(cases: &[Arc<Case>]) -> Self {
        let sources = cases.iter().map(|it| (it.info.id.clone(), it.origin.source.clone()));
        Self { sources: sources.collect(), latest: VecDeque::new() }
    }

    /// `secret_names` are those that secrets are captured as and from.
    pub fn add(&mut self, id: &CaseId, mut check: CheckRecord, secret_names: &[String]) {
        let written = self.sources.get(id).map_or("", |it| &it.text);
        likely_secrets::hide(&mut check, secret_names);
        likely_secrets::rewrite(&mut check, |it| cut_values(&random_words::cut(it), written));
        if self.latest.len() == MOST_CHECKS {
            self.latest.pop_front();
        }
        self.latest.push_back((id.clone(), check));
    }

    pub fn remove(&mut self, id: &CaseId) {
        self.latest.retain(|it| it.0 != *id);
    }

    pub fn event(&mut self, masker: &Masker) -> Event {
        self.latest.iter_mut().for_each(|it| mask_check(&mut it.1, masker));
        Event::ChecksHeld { latest: self.latest.iter().cloned().collect() }
    }
}

/// Cuts short each value that could be masked later, but for keys and what the recipe has `written`.
fn cut_values(text: &str, written: &str) -> String {
    let is_separator = |it: char| it.is_whitespace() || SEPARATORS.contains(it);
    let (mut shown, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(start) = rest.find(|it| !is_separator(it)) {
        shown.push_str(&rest[..start]);
        let end = rest[start..].find(is_separator).map_or(rest.len(), |it| start + it);
        let value = &rest[start..end];
        rest = &rest[end..];
        let is_known = ["\":", ": ", "…"].iter().any(|it| rest.starts_with(it))
            || value.parse::<IpAddr>().is_ok();
        if is_known || !is_distinctive(value) || written.contains(value) {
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
    use super::cut_values;

    #[test]
    fn a_value_is_cut_though_it_reads_as_words() {
        let text = r#"{"signed_in": "session-of-ann", "to": "zoé@example.test"} <b>hunter2</b>"#;
        assert_eq!(cut_values(text, ""), r#"{"signed_in": "sess…", "to": "zoé@e…"} <b>hu…</b>"#);
    }

    #[test]
    fn words_keys_an_address_and_what_the_recipe_says_are_left_whole() {
        let text = "GET http://127.0.0.1:80/order_items\ncontent-type: application/json [REDACTED]";
        assert_eq!(cut_values(text, "text = 'GET /order_items'"), text);
    }
}
