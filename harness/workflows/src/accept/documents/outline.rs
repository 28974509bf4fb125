//! Markdown as a flat list of blocks of plain text, without code fences and comments.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use regex::Regex;
use uat_lang::source::{Origin, Source};

use super::html;

/// The most words of a paragraph or an item that serves as a heading.
const LABEL_WORDS: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// With its level.
    Heading(usize),
    /// With the number of lists that it is in.
    Item(usize),
    Paragraph,
    Row,
    /// A code fence or a comment, by that word, that is never closed and so hides what follows.
    Unclosed(&'static str),
}

#[derive(Debug)]
pub struct Block {
    pub shape: Shape,
    /// A row's cells, or any other block's lines. Never empty.
    pub parts: Vec<String>,
    /// Where it stands in the document.
    pub range: Range<usize>,
}

impl Block {
    pub fn text(&self) -> String {
        words(&self.parts.join(" "))
    }

    /// The words of a heading, or of a short line that may serve as one, in small letters and
    /// without numbers or marks.
    pub fn title(&self) -> Option<String> {
        let title = words(&self.text().to_lowercase().replace(|c: char| !c.is_alphabetic(), " "));
        match self.shape {
            Shape::Heading(_) => Some(title),
            Shape::Paragraph | Shape::Item(_) if title.split(' ').count() <= LABEL_WORDS => {
                Some(title)
            }
            _ => None,
        }
    }

    pub fn is_heading(&self) -> bool {
        matches!(self.shape, Shape::Heading(_))
    }

    /// The complaint about an unclosed block.
    pub fn hides(&self, hidden: &str) -> Option<String> {
        let Shape::Unclosed(what) = self.shape else { return None };
        Some(format!("this {what} is never closed, so it hides {hidden}"))
    }

    pub fn origin(&self, source: &Arc<Source>) -> Origin {
        Origin { source: source.clone(), span: self.range.clone().into() }
    }
}

/// The positions of the blocks under the one at `at`: a heading's section, an item's own items, or
/// the list or table after a paragraph.
pub fn under(blocks: &[Block], at: usize) -> Range<usize> {
    let inside = |it: &&Block| match (blocks[at].shape, it.shape) {
        (Shape::Heading(level), Shape::Heading(next)) | (Shape::Item(level), Shape::Item(next)) => {
            next > level
        }
        (Shape::Heading(_), _) | (Shape::Paragraph, Shape::Item(_) | Shape::Row) => true,
        _ => false,
    };
    at + 1..at + 1 + blocks[at + 1..].iter().take_while(inside).count()
}

/// `text` with single spaces between its words.
pub fn words(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Colour codes, and characters of no width. Before `1.` or `###`, they would undo the mark.
static INVISIBLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\x1b\[[0-?]*[@-~]|[\u{200b}\u{200e}\u{200f}\u{2060}\u{feff}]")
        .expect("the pattern is valid")
});

pub fn visible(text: &str) -> Cow<'_, str> {
    INVISIBLE.replace_all(text, "")
}

pub fn blocks(markdown: &str) -> Vec<Block> {
    // Where something was taken out of the visible text, and how many bytes up to there.
    let (mut gaps, mut taken) = (vec![(0, 0)], 0);
    for found in INVISIBLE.find_iter(markdown) {
        taken += found.len();
        gaps.push((found.end() - taken, taken));
    }
    let as_written = |at: usize| at + gaps[gaps.partition_point(|gap| gap.0 <= at) - 1].1;
    let mut blocks = read(&visible(markdown));
    for Block { range, .. } in &mut blocks {
        *range = as_written(range.start)..as_written(range.end);
    }
    blocks
}

fn read(markdown: &str) -> Vec<Block> {
    // After `1.` or `###`, a no-break space would undo the mark. Two plain ones keep the offsets.
    let markdown = &markdown.replace('\u{a0}', "  ");
    let mut reader = Reader::default();
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS | Options::ENABLE_STRIKETHROUGH;
    let mut events = Parser::new_ext(markdown, options).into_offset_iter();
    while let Some((event, range)) = events.next() {
        match event {
            Event::Start(Tag::CodeBlock(_) | Tag::HtmlBlock) => {
                events.find(|(it, _)| matches!(it, Event::End(_)));
                reader.verbatim(&event, markdown, range);
            }
            event => reader.follow(event, range),
        }
    }
    reader.close();
    reader.blocks
}

#[derive(Default)]
struct Reader {
    blocks: Vec<Block>,
    open: Option<Block>,
    lists: usize,
}

impl Reader {
    fn follow(&mut self, event: Event<'_>, range: Range<usize>) {
        match event {
            Event::Start(Tag::Heading { level, .. }) => {
                self.begin(Shape::Heading(level as usize), range);
            }
            Event::Start(Tag::List(_)) => self.lists += 1,
            Event::End(TagEnd::List(_)) => self.lists -= 1,
            Event::Start(Tag::Item) => self.begin(Shape::Item(self.lists), range),
            Event::Start(Tag::TableHead | Tag::TableRow) => self.begin(Shape::Row, range),
            Event::End(TagEnd::TableCell) | Event::SoftBreak | Event::HardBreak => {
                self.open.iter_mut().for_each(|block| block.parts.push(String::new()));
            }
            Event::End(
                TagEnd::Heading(_)
                | TagEnd::Paragraph
                | TagEnd::Item
                | TagEnd::TableHead
                | TagEnd::TableRow,
            ) => self.close(),
            Event::Text(text) | Event::Code(text) => self.add(&text, range),
            Event::InlineHtml(tag) if tag.starts_with("<br") => self.add(" ", range),
            _ => {}
        }
    }

    /// Text that is merely indented, or wrapped in HTML, still says what it says.
    fn verbatim(&mut self, start: &Event<'_>, markdown: &str, range: Range<usize>) {
        let text = &markdown[range.clone()];
        if let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) = start {
            let last = text.trim_end().rsplit_once('\n').map_or("", |(_, last)| last);
            if !last.ends_with("```") && !last.ends_with("~~~") {
                self.unclosed("code fence", markdown, range);
            }
        } else {
            let is_html = matches!(start, Event::Start(Tag::HtmlBlock));
            for (shape, parts) in
                if is_html { html::lines(text) } else { html::indented_lines(text) }
            {
                self.close();
                self.open = Some(Block { shape, parts, range: range.clone() });
            }
            let closed = text.rfind("-->").unwrap_or(0);
            if let Some(at) = text[closed..].find("<!--")
                && !markdown[range.end..].contains("-->")
            {
                self.unclosed("comment", markdown, range.start + closed + at..range.end);
            }
        }
        self.close();
    }

    fn unclosed(&mut self, what: &'static str, markdown: &str, range: Range<usize>) {
        self.close();
        let hidden = markdown[range.clone()].replace("<!--", "");
        let parts = html::indented_lines(&hidden).into_iter().map(|it| it.1.join(" ")).collect();
        self.open = Some(Block { shape: Shape::Unclosed(what), parts, range });
    }

    fn begin(&mut self, shape: Shape, range: Range<usize>) {
        self.close();
        self.open = Some(Block { shape, parts: vec![String::new()], range });
    }

    fn add(&mut self, text: &str, range: Range<usize>) {
        if self.open.is_none() {
            self.begin(Shape::Paragraph, range);
        }
        if let Some(part) = self.open.as_mut().and_then(|block| block.parts.last_mut()) {
            part.push_str(text);
        }
    }

    fn close(&mut self) {
        let has_text = |block: &Block| block.parts.iter().any(|part| !part.trim().is_empty());
        self.blocks.extend(self.open.take().filter(has_text));
    }
}
