//! Says where two values differ: by path for structures, and by line for long text.

use std::time::Duration;

use serde_json::Value;
use similar::{ChangeTag, TextDiff};

use super::compare::{equal, subset};
use super::path::step;
use super::subset::lacking;
use super::{Masker, clip};

const MAX_LINES: usize = 40;
const MAX_CHARS: usize = 160;
/// Shorter text on one line is read well enough as it is.
const LONG: usize = 80;

/// Whether `seen` must be all of `wanted`, or only have it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Fit {
    Whole,
    Part,
}

/// One line for each difference, masked. None for values that are plain enough without.
pub(super) fn lines(
    place: &str,
    seen: &Value,
    wanted: &Value,
    fit: Fit,
    masker: Option<&Masker>,
) -> Vec<String> {
    let none = Masker::default();
    let mut diff = Diff { fit, masker: masker.unwrap_or(&none), lines: Vec::new(), left_out: 0 };
    match (seen, wanted) {
        (Value::String(seen), Value::String(wanted)) if is_long(seen) || is_long(wanted) => {
            diff.text(seen, wanted);
        }
        (Value::Object(_), Value::Object(_)) | (Value::Array(_), Value::Array(_)) => {
            diff.value(place, seen, wanted);
        }
        _ => {}
    }
    if diff.left_out > 0 {
        diff.lines.push(format!("… and {} more", diff.left_out));
    }
    diff.lines
}

fn is_long(text: &str) -> bool {
    text.len() > LONG || text.trim_end().contains('\n')
}

struct Diff<'a> {
    fit: Fit,
    masker: &'a Masker,
    lines: Vec<String>,
    left_out: usize,
}

impl Diff<'_> {
    fn push(&mut self, line: impl FnOnce(&Self) -> String) {
        if self.lines.len() < MAX_LINES {
            self.lines.push(line(self));
        } else {
            self.left_out += 1;
        }
    }

    fn show(&self, value: Option<&Value>) -> String {
        let text = value.map_or_else(|| "nothing".to_owned(), Value::to_string);
        clip(&self.masker.mask(&text), MAX_CHARS / 2).into_owned()
    }

    fn pair(&mut self, place: &str, seen: Option<&Value>, wanted: Option<&Value>) {
        match (seen, wanted) {
            (Some(seen), Some(wanted)) => self.value(place, seen, wanted),
            _ => self.mismatch(place, seen, wanted),
        }
    }

    fn mismatch(&mut self, place: &str, seen: Option<&Value>, wanted: Option<&Value>) {
        self.push(|it| format!("{place}: expected {}, saw {}", it.show(wanted), it.show(seen)));
    }

    fn value(&mut self, place: &str, seen: &Value, wanted: &Value) {
        match (seen, wanted) {
            (Value::Object(seen), Value::Object(wanted)) => {
                let extra = seen.keys().filter(|name| !wanted.contains_key(*name));
                let extra = extra.take(if self.fit == Fit::Whole { usize::MAX } else { 0 });
                for name in wanted.keys().chain(extra) {
                    self.pair(&format!("{place}{}", step(name)), seen.get(name), wanted.get(name));
                }
            }
            (Value::Array(seen), Value::Array(wanted)) if self.fit == Fit::Whole => {
                for at in 0..seen.len().max(wanted.len()) {
                    self.pair(&format!("{place}[{at}]"), seen.get(at), wanted.get(at));
                }
            }
            (Value::Array(items), Value::Array(all)) => self.items(place, items, all, seen, wanted),
            _ if matches!(equal(seen, wanted), Ok(true)) => {}
            (Value::String(seen), Value::String(wanted)) if is_long(seen) || is_long(wanted) => {
                self.push(|_| format!("{place}:"));
                self.text(seen, wanted);
            }
            _ => self.mismatch(place, Some(seen), Some(wanted)),
        }
    }

    /// Under `includes`, each wanted item needs one of its own, anywhere in the list.
    fn items(&mut self, place: &str, items: &[Value], all: &[Value], seen: &Value, wanted: &Value) {
        let lacking = lacking(items, all);
        for wanted in &lacking {
            match items {
                [only] => self.value(&format!("{place}[0]"), only, wanted),
                _ => self.push(|it| format!("{place}: no item has {}", it.show(Some(wanted)))),
            }
        }
        if lacking.is_empty() && !matches!(subset(seen, wanted), Ok(true)) {
            self.push(|it| format!("{place}: too few items for {}", it.show(Some(wanted))));
        }
    }

    /// Masked before it is cut into lines, since a cut can split a secret.
    fn text(&mut self, seen: &str, wanted: &str) {
        let (seen, wanted) = (self.masker.mask(seen), self.masker.mask(wanted));
        if seen == wanted {
            return self.push(|_| "they differ only within a secret".into());
        }
        if seen.replace("\r\n", "\n") == wanted.replace("\r\n", "\n") {
            return self.push(|_| "they differ only in their line endings (CRLF and LF)".into());
        }
        if seen.trim_end_matches('\n') == wanted.trim_end_matches('\n') {
            return self.push(|_| "they differ only in the line breaks at the end".into());
        }
        let diff =
            TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(&*wanted, &*seen);
        self.push(|_| "- expected, + saw".into());
        for hunk in diff.grouped_ops(2) {
            let changes: Vec<_> = hunk.iter().flat_map(|op| diff.iter_changes(op)).collect();
            let first = |tag| changes.iter().find(|it| it.tag() == tag).map(similar::Change::value);
            // Long lines are shown from shortly before the place where they part.
            let shared = first(ChangeTag::Delete)
                .zip(first(ChangeTag::Insert))
                .map_or(0, |(a, b)| a.chars().zip(b.chars()).take_while(|(a, b)| a == b).count());
            let skip = if shared > LONG { shared - LONG / 2 } else { 0 };
            self.push(|_| {
                format!("@ line {}", hunk.first().map_or(0, |op| op.new_range().start) + 1)
            });
            for change in changes {
                let skip = if change.tag() == ChangeTag::Equal { 0 } else { skip };
                let line = change.value().trim_end_matches(['\r', '\n']);
                let rest: String = line.chars().skip(skip).take(MAX_CHARS + 1).collect();
                let cut = if skip > 0 { "…" } else { "" };
                self.push(|_| format!("{} {cut}{}", change.tag(), clip(&rest, MAX_CHARS)));
            }
        }
    }
}
