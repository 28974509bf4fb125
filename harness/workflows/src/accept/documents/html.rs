//! Lays the HTML in a document out in lines, as a browser would.

use std::sync::LazyLock;

use pulldown_cmark::{Event, Parser};
use regex::{Captures, Regex};

/// Stands before each cell of a row.
pub const CELL: &str = "\u{1f}";

/// Puts each row of a table, each item and each paragraph on a line of its own. Other tags stay.
pub fn with_rows_and_lines(html: &str) -> String {
    static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        [
            r"(?is)<tr\b[^>]*>(.*?)(?:</tr>|$)",
            r"(?i)<t[dh]\b[^>]*>",
            r"(?i)</?(?:p|div|li|dt|h[1-6]|br|summary|caption)\b[^>]*>",
        ]
        .map(|it| Regex::new(it).expect("the pattern is valid"))
    });
    let [row, cell, block] = &*PATTERNS;
    let with_rows = row.replace_all(html, |row: &Captures| {
        let line = block.replace_all(&row[1], " ").replace(['\r', '\n'], " ");
        format!("\n{}\n", cell.replace_all(&line, CELL))
    });
    block.replace_all(&with_rows, "\n").into_owned()
}

/// Turns `&amp;` and its like into the characters that they stand for.
pub fn unescaped(text: &str) -> String {
    static ENTITY: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"&#?[0-9A-Za-z]+;").expect("the pattern is valid"));
    let character = |entity: &Captures| -> String {
        let texts = Parser::new(&entity[0]).filter_map(|event| match event {
            Event::Text(text) => Some(text.into_string()),
            _ => None,
        });
        texts.collect()
    };
    ENTITY.replace_all(text, character).into_owned()
}
