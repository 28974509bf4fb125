//! Puts any text into markdown so that it stays text.

use std::borrow::Cow;
use std::fmt;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::text;

/// Text for the rest of a line that something else has begun, such as a heading or a list item.
///
/// Transcripts are read raw as well, so only what could be taken as markup is escaped:
/// `json[*].unit_price` stays as it is. That holds for one call a line; marks from two calls could
/// pair up.
pub fn inline(text: &str) -> Cow<'_, str> {
    let is_plain = |byte: u8| {
        byte.is_ascii_alphanumeric()
            || (b','..=b'/').contains(&byte)
            || byte == b' '
            || byte == b':'
    };
    if text::all_bytes(text, is_plain) {
        return text.into();
    }
    let line = text::one_line(text);
    let bytes = line.as_bytes();
    let mut marks = (0..bytes.len()).filter(|&at| is_markup(bytes, at)).peekable();
    if marks.peek().is_none() {
        return line;
    }
    let mut escaped = String::with_capacity(line.len() + 8);
    let mut done = 0;
    for at in marks {
        escaped.push_str(&line[done..at]);
        escaped.push('\\');
        done = at;
    }
    escaped.push_str(&line[done..]);
    escaped.into()
}

fn is_markup(line: &[u8], at: usize) -> bool {
    let (before, after) = (&line[..at], &line[at + 1..]);
    match line[at] {
        b'\\' | b'`' => true,
        // These act only in pairs.
        mark @ (b'*' | b'~' | b'$') => after.contains(&mark) || before.contains(&mark),
        b'_' => {
            let loose = |at: &usize| is_loose_underscore(line, *at);
            loose(&at) && (0..at).rev().chain(at + 1..line.len()).any(|other| loose(&other))
        }
        // Brackets make a link only with a target, as no report defines a reference.
        b'(' => before.ends_with(b"]"),
        b'<' => !after.starts_with(b" ") && !after.starts_with(b"= "),
        b'&' => after.iter().find(|c| !c.is_ascii_alphanumeric() && **c != b'#') == Some(&b';'),
        // A heading would lose it.
        b'#' => after.trim_ascii_start().is_empty(),
        _ => false,
    }
}

/// Whether there is an underscore at `at` that is not inside a word.
fn is_loose_underscore(line: &[u8], at: usize) -> bool {
    let neighbours = [line[..at].last(), line.get(at + 1)];
    line[at] == b'_' && !neighbours.iter().all(|it| it.is_some_and(u8::is_ascii_alphanumeric))
}

/// Text for any place, a table cell or a link's label included: every mark is escaped.
pub fn strict(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text::one_line(text).chars() {
        if "\\`*_~$[]<>&#|!".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

/// A code span, on one line.
pub fn code(text: &str) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        if !text.is_empty()
            && !text.starts_with(' ')
            && text::all_bytes(text, |byte| (b' '..=b'~').contains(&byte) && byte != b'`')
        {
            return write!(f, "`{text}`");
        }
        let line = text::clean(text).replace('\n', " ");
        let ticks = "`".repeat(longest_backtick_run(&line) + 1);
        let padded = line.is_empty() || line.starts_with(['`', ' ']) || line.ends_with('`');
        let pad = if padded { " " } else { "" };
        write!(f, "{ticks}{pad}{line}{pad}{ticks}")
    })
}

/// A fenced block that nothing in `text` can close, each line behind `indent` and ended.
pub fn block(text: &str, indent: &str) -> String {
    let text = text::clean(text);
    let fence = "`".repeat(longest_backtick_run(&text).max(2) + 1);
    let mut block = String::with_capacity(text.len() + 64);
    for line in [&*fence].into_iter().chain(text.lines()).chain([&*fence]) {
        block.push_str(indent);
        block.push_str(line);
        block.push('\n');
    }
    block
}

/// A link to a file, by its relative path.
pub fn link(label: &str, path: &str) -> String {
    const PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    format!("[{}]({})", strict(label), utf8_percent_encode(path, PATH))
}

/// An anchor for an id: `us-001`, `checkout-place-order-2`.
pub fn slug(id: &str) -> String {
    let mut slug = String::with_capacity(id.len());
    for word in id.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|w| !w.is_empty()) {
        if !slug.is_empty() {
            slug.push('-');
        }
        slug.push_str(word);
    }
    slug.to_lowercase()
}

fn longest_backtick_run(text: &str) -> usize {
    if !text.contains('`') {
        return 0;
    }
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use pulldown_cmark::{Event, Options, Parser, Tag};

    use super::*;

    /// The text that a reader sees. Any markup but the given frame is a failure.
    fn read(markdown: &str) -> String {
        let options = Options::ENABLE_STRIKETHROUGH | Options::ENABLE_MATH | Options::ENABLE_TABLES;
        let pieces = Parser::new_ext(markdown, options).map(|event| match event {
            Event::Text(text) | Event::Code(text) => text.to_string(),
            Event::Start(Tag::Heading { .. } | Tag::CodeBlock(_)) | Event::End(_) => String::new(),
            markup => panic!("{markup:?} in {markdown:?}"),
        });
        pieces.collect()
    }

    #[test]
    fn an_ordinary_expectation_needs_no_escape() {
        let text = r#"json[*].unit_price <= 5; saw [] for "/a?b=1&c=2""#;
        assert_eq!(inline(text), text);
    }

    proptest::proptest! {
        #[test]
        fn a_line_stays_text(text in r"([ -/:-@\[-`{-~ab]|amp;|\]\(|<a>){0,16}[!-~]") {
            assert_eq!(read(&format!("## x {}", inline(&text))), format!("x {text}"));
            assert_eq!(read(&format!("## x {}", strict(&text))), format!("x {text}"));
            assert_eq!(read(&format!("## x {}", code(&text))), format!("x {text}"));
        }

        #[test]
        fn nothing_closes_a_block(text in "(```|[`~ #a\n]){0,20}\n") {
            assert_eq!(read(&block(&text, "")), text);
        }
    }
}
