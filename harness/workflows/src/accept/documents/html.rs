//! Reads the HTML in a document as a browser would lay it out.

use std::sync::LazyLock;

use pulldown_cmark::{Event, Parser};
use regex::{Captures, Regex};

use super::outline::Shape;

/// The tags that end a line.
const BLOCKS: [&str; 7] = ["br", "caption", "div", "dt", "li", "p", "summary"];

/// Each heading, row and line of text, with its parts: a row's cells, or else the one text.
pub fn lines(html: &str) -> Vec<(Shape, Vec<String>)> {
    static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
        // Only an attribute with a value may begin a line, so that `qty<min` does not open a tag.
        let attribute = r#"\s+[\w:.-]+\s*=\s*(?:"[^"]*"|'[^']*'|[^\s<>]+)|[ \t]+[\w:.-]+"#;
        let tag = format!(r"<(/?[a-zA-Z][\w:-]*)(?:{attribute})*\s*/?>");
        Regex::new(&format!(r"(?s)<!--.*?(?:-->|$)|<pre\b.*?</pre>|{tag}|[*`]|\n|$"))
            .expect("the pattern is valid")
    });
    static HEADING_END: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i)</h[1-6]").expect("the pattern is valid"));
    let begin = |shape| (shape, vec![String::new()]);
    let (mut done, mut open, mut end) = (Vec::new(), begin(Shape::Paragraph), 0);
    for found in MARKUP.captures_iter(html) {
        let markup = found.get_match();
        let tag = found.get(1).map_or(markup.as_str(), |it| it.as_str()).to_ascii_lowercase();
        let ends_line = tag == "\n" || BLOCKS.contains(&tag.trim_start_matches('/'));
        let text = &html[end..markup.start()];
        // A `<tr>` that text follows, and no cell, was only mentioned.
        if open.1.is_empty() && !text.trim().is_empty() {
            open = begin(Shape::Paragraph);
        }
        if let Some(part) = open.1.last_mut() {
            part.push_str(&unescaped(text));
            part.extend((ends_line && open.0 != Shape::Paragraph).then_some(' '));
        }
        end = markup.end();
        let is_closed = || HEADING_END.is_match_at(html, end);
        let next = match (tag.as_bytes(), open.0) {
            (b"tr", _) => (Shape::Row, Vec::new()),
            (b"td" | b"th", Shape::Row) => {
                open.1.push(String::new());
                continue;
            }
            (b"/tr" | b"/table", _) | ([b'/', b'h', b'1'..=b'6'], Shape::Heading(_)) => {
                begin(Shape::Paragraph)
            }
            ([b'h', level @ b'1'..=b'6'], Shape::Paragraph) if is_closed() => {
                begin(Shape::Heading((level - b'0').into()))
            }
            (_, Shape::Paragraph) if ends_line => begin(Shape::Paragraph),
            _ => continue,
        };
        done.push(std::mem::replace(&mut open, next));
    }
    done.push(open);
    done
}

/// The same for text that is merely indented. It has no headings, and is HTML only if it begins so.
pub fn indented_lines(text: &str) -> Vec<(Shape, Vec<String>)> {
    let is_html = text.trim_start().starts_with('<');
    let mut all = if is_html { lines(text) } else { text.lines().flat_map(lines).collect() };
    for (shape, _) in all.iter_mut().filter(|it| it.0 != Shape::Row) {
        *shape = Shape::Paragraph;
    }
    all
}

/// Turns `&amp;` and its like into the characters that they stand for.
fn unescaped(text: &str) -> String {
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
