//! Shows a place in a user's file: its address, its line, and an underline.

use uat_record::Quote;
use unicode_width::UnicodeWidthStr;

use crate::style::{BAD, GUTTER, paint};
use crate::{actions, text};

/// A longer line is shown as a window of this many characters.
const WINDOW: usize = 120;
/// How much of such a window comes before the underline.
const LEAD: usize = 30;

/// Four lines, with no newline after the last:
///
/// ```text
///   --> recipes/checkout.toml:12:11
///    |
/// 12 | expect = ["status == 201"]
///    |           ^^^^^^^^^^^^^^^
/// ```
pub fn render(quote: &Quote, colour: bool) -> String {
    let number = quote.place.line.to_string();
    let margin = " ".repeat(number.len());
    let [before, marked, after] = split(quote);
    let bar = paint(colour, GUTTER, "|");
    let snippet = format!(
        "{margin}{} {}\n{margin} {bar}\n{} {bar} {before}{marked}{after}\n{margin} {bar} {}{}",
        paint(colour, GUTTER, "-->"),
        text::one_line(&quote.place.to_string()),
        paint(colour, GUTTER, &number),
        " ".repeat(before.width()),
        paint(colour, BAD, "^".repeat(marked.width().max(1))),
    );
    actions::defuse(snippet.into()).into_owned()
}

/// The line as it is shown: before the underline, above it, and after it.
fn split(quote: &Quote) -> [String; 3] {
    let line = quote.line.lines().next().unwrap_or_default();
    let length = line.chars().count();
    let start = (quote.offset.unwrap_or(quote.place.column.saturating_sub(1)) as usize).min(length);
    let end = start.saturating_add(quote.width as usize).min(length);
    let from = if end <= WINDOW {
        0
    } else {
        start.saturating_sub(LEAD).min(length.saturating_sub(WINDOW))
    };
    let to = length.min(from + WINDOW);
    let end = end.min(to);

    let mut chars = line.chars().skip(from).map(text::visible);
    let mut take = |count| chars.by_ref().take(count).collect::<String>().replace('\t', "    ");
    let [mut before, marked, mut after] = [take(start - from), take(end - start), take(to - end)];
    if from > 0 {
        before.insert(0, '…');
    }
    if to < length {
        after.push('…');
    }
    [before, marked, after]
}

#[cfg(test)]
mod tests {
    use uat_record::Place;

    use super::*;

    fn shown(line: &str, column: u32, width: u32) -> String {
        let place = Place { file: "a.toml".into(), line: 12, column };
        render(&Quote { place, line: line.into(), offset: None, width }, false)
    }

    #[test]
    fn the_underline_stays_in_place_behind_tabs_and_wide_characters() {
        assert_eq!(
            shown("\t本 = wrong", 6, 5),
            "  --> a.toml:12:6\n   |\n12 |     本 = wrong\n   |          ^^^^^"
        );
    }

    #[test]
    fn a_long_line_is_shown_around_the_underline() {
        let text = shown(&format!("{0}wrong{0}", "x".repeat(5000)), 5001, 5);
        let lines: Vec<_> = text.lines().collect();
        assert_eq!(lines[2], format!("12 | …{}wrong{}…", "x".repeat(30), "x".repeat(85)));
        assert_eq!(lines[3], format!("   | {}^^^^^", " ".repeat(31)));
    }

    proptest::proptest! {
        #[test]
        fn any_place_gives_four_lines(line in "(?s).{0,300}", column in 0..400_u32, width in 0..400_u32) {
            assert_eq!(shown(&line, column, width).lines().count(), 4);
        }
    }
}
