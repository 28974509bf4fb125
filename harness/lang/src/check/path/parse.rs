//! Reads a path's segments and selectors.

use super::{Path, Segment, Selector};
use crate::check::cursor::{Cursor, Escapes};
use crate::check::{JsonTemplate, SyntaxError, Template};

pub(super) struct Parser<'c, 'a> {
    pub cursor: &'c mut Cursor<'a>,
    pub path: Path,
    /// Where the path starts in the cursor's text.
    start: usize,
}

impl Path {
    /// Reads the path that the cursor's text starts with.
    pub fn parse(cursor: &mut Cursor) -> Result<Self, SyntaxError> {
        let path =
            Self { source: String::new(), segments: vec![], operands: vec![], absolute: vec![] };
        let mut parser = Parser { start: cursor.offset(), cursor, path };
        let mut segments = Vec::new();
        if !parser.cursor.eat("$") && !parser.cursor.rest().starts_with(['[', '.']) {
            let name = parser.cursor.word();
            if name.is_empty() {
                return Err(parser.cursor.expected("a path such as `status` or `json.id`"));
            }
            let selectors = vec![Selector::Name(name.to_owned())];
            segments.push(Segment { start: 0, descends: false, selectors });
        }
        segments.extend(parser.segments()?);
        segments.shrink_to_fit();
        Ok(Self { source: parser.cursor.since(parser.start).to_owned(), segments, ..parser.path })
    }
}

impl Parser<'_, '_> {
    pub fn segments(&mut self) -> Result<Vec<Segment>, SyntaxError> {
        let mut segments = Vec::new();
        loop {
            let start = self.cursor.offset() - self.start;
            let descends = self.cursor.eat_spaced("..");
            let selectors = if self.cursor.eat_spaced("[") {
                self.bracketed()?
            } else if descends || self.cursor.eat_spaced(".") {
                vec![self.shorthand()?]
            } else {
                return Ok(segments);
            };
            segments.push(Segment { start, descends, selectors });
        }
    }

    fn shorthand(&mut self) -> Result<Selector, SyntaxError> {
        if self.cursor.eat("*") {
            return Ok(Selector::Wildcard);
        }
        let start = self.cursor.offset();
        if let Some(placeholder) = self.cursor.placeholder()? {
            return Ok(Selector::Operand(self.operand(start, JsonTemplate::text(placeholder))));
        }
        match self.cursor.word() {
            "" => Err(self.cursor.expected("a name")),
            // As a name it would miss every array, and `not exists` would pass.
            digits if digits.bytes().all(|byte| byte.is_ascii_digit()) => {
                Err(SyntaxError::new(format!("`.{digits}` is not a name"))
                    .help(format!("write `[{digits}]` for an index, or `['{digits}']` for a key")))
            }
            name => Ok(Selector::Name(name.to_owned())),
        }
    }

    fn bracketed(&mut self) -> Result<Vec<Selector>, SyntaxError> {
        let mut selectors = vec![self.selector()?];
        while self.cursor.eat_spaced(",") {
            selectors.push(self.selector()?);
        }
        self.cursor.require("]")?;
        Ok(selectors)
    }

    fn selector(&mut self) -> Result<Selector, SyntaxError> {
        self.cursor.skip_space();
        let start = self.cursor.offset();
        if self.cursor.eat("*") {
            Ok(Selector::Wildcard)
        } else if self.cursor.eat("?") {
            self.filter().map(Selector::Filter)
        } else if let Some(text) = self.text()? {
            Ok(match text.as_literal() {
                Some(name) => Selector::Name(name.to_owned()),
                None => Selector::Operand(self.operand(start, JsonTemplate::text(text))),
            })
        } else {
            self.index_or_slice()
        }
    }

    fn index_or_slice(&mut self) -> Result<Selector, SyntaxError> {
        let start = self.integer()?;
        if !self.cursor.eat_spaced(":") {
            let wanted = "an index, a name in quotes, `*`, a slice or a `?` filter";
            return start.map(Selector::Index).ok_or_else(|| self.cursor.expected(wanted));
        }
        let end = self.integer()?;
        let step = if self.cursor.eat_spaced(":") { self.integer()? } else { None };
        Ok(Selector::Slice { start, end, step: step.unwrap_or(1) })
    }

    fn integer(&mut self) -> Result<Option<i64>, SyntaxError> {
        self.cursor.skip_space();
        match self.cursor.take_while(|c| c.is_ascii_digit() || c == '-') {
            "" => Ok(None),
            digits => digits
                .parse()
                .map(Some)
                .map_err(|_| SyntaxError::new(format!("`{digits}` is not an index"))),
        }
    }

    /// A quoted string or a bare placeholder, if one comes next.
    pub fn text(&mut self) -> Result<Option<Template>, SyntaxError> {
        if self.cursor.at_quote() {
            return Ok(Some(Template::parse(&self.cursor.quoted(Escapes::Json)?)));
        }
        self.cursor.placeholder()
    }

    /// Records the value that was read since `start`, and gives its index.
    pub fn operand(&mut self, start: usize, value: JsonTemplate) -> usize {
        self.path.operands.push((start - self.start..self.cursor.offset() - self.start, value));
        self.path.operands.len() - 1
    }
}
