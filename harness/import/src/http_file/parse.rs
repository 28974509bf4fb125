//! Reads a `.http` file into its variables and requests.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

pub type Span = Range<usize>;

/// A piece of the file, and where it starts.
#[derive(Debug, Clone, Copy, Default)]
pub struct Text<'a> {
    pub at: usize,
    pub text: &'a str,
}

impl Text<'_> {
    pub fn span(self) -> Span {
        self.at..self.at + self.text.len()
    }
}

#[derive(Debug, Clone, Copy)]
pub enum Script<'a> {
    Inline(Text<'a>),
    File(Text<'a>),
}

/// What stands between two lines of `###`.
#[derive(Debug, Default)]
pub struct Block<'a> {
    /// From the request line on. Empty if the block has no request.
    pub span: Span,
    /// The text after `###`, and the comments.
    pub comments: Vec<String>,
    /// Each `@name = value`.
    pub variables: Vec<(&'a str, &'a str)>,
    /// Each `# @name value`.
    pub tags: Vec<(&'a str, Text<'a>)>,
    pub before: Vec<Script<'a>>,
    pub method: &'a str,
    pub target: String,
    pub version: &'a str,
    pub headers: Vec<(&'a str, &'a str)>,
    pub body: &'a str,
    pub handlers: Vec<Script<'a>>,
    /// httpYac's lines of `??`.
    pub asserts: Vec<Text<'a>>,
    /// httpYac's scripts, which stand between lines of `{{` and `}}`.
    pub foreign_scripts: Vec<Text<'a>>,
    /// Lines that save the response, or name an earlier one.
    pub outputs: Vec<Text<'a>>,
}

impl<'a> Block<'a> {
    pub fn tag(&self, name: &str) -> Option<&'a str> {
        self.tags.iter().find(|(it, _)| *it == name).map(|(_, value)| value.text)
    }
}

pub struct Error {
    pub span: Span,
    pub message: &'static str,
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

pub fn blocks(text: &str) -> Result<Vec<Block<'_>>, Error> {
    let mut starts: Vec<_> = text.match_indices("\n###").map(|(at, _)| at + 1).collect();
    starts.push(text.len());
    let mut at = 0;
    let block = |end| Lines { text: &text[..end], at: std::mem::replace(&mut at, end) }.block();
    starts.into_iter().map(block).collect()
}

struct Lines<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Lines<'a> {
    fn raw(&self) -> &'a str {
        self.text[self.at..].split_inclusive('\n').next().unwrap_or_default()
    }

    /// The next line, without the space around it.
    fn peek(&self) -> Option<Text<'a>> {
        let raw = self.raw();
        let at = self.at + raw.len() - raw.trim_start().len();
        (!raw.is_empty()).then(|| Text { at, text: raw.trim() })
    }

    fn advance(&mut self) {
        self.at += self.raw().len();
    }

    fn block(mut self) -> Result<Block<'a>, Error> {
        static VARIABLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^@([^\s=]+)\s*=\s*(.*)$"));
        let mut block = Block::default();
        while let Some(line) = self.peek() {
            if let Some(found) = VARIABLE.captures(line.text) {
                let (_, [name, value]) = found.extract();
                block.variables.push((name, value));
            } else if line.text.starts_with("< ") || line.text.starts_with("<{%") {
                block.before.push(self.script(line)?);
                continue;
            } else if !line.text.is_empty() && !comment(line, &mut block) {
                self.request(line, &mut block)?;
                break;
            }
            self.advance();
        }
        Ok(block)
    }

    fn request(&mut self, line: Text<'a>, block: &mut Block<'a>) -> Result<(), Error> {
        static HEADER: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"^([\w!$%&'*+.^`|~{}-]+)\s*:\s*(.*)$"));
        block.span = line.at..self.text.trim_end().len();
        let (first, rest) = line.text.split_once(char::is_whitespace).unwrap_or((line.text, ""));
        if first == "curl" {
            (block.method, block.target) = (first, self.text[block.span.clone()].into());
            return Ok(());
        }
        let has_method = first.bytes().all(|it| it.is_ascii_alphabetic()) && !rest.is_empty();
        let (method, target) = if has_method { (first, rest.trim()) } else { ("GET", line.text) };
        (block.method, block.target) = (method, target.into());
        let word = target.split_whitespace().next().unwrap_or_default();
        if !(word.starts_with(['/', '*'])
            || word.contains("{{")
            || word.contains(['.', ':'])
            || word.starts_with("localhost"))
            || word.starts_with(['"', '['])
            || word.ends_with(':')
        {
            let message = "expected a request, such as `GET http://localhost/`";
            return Err(Error { span: line.span(), message });
        }
        self.advance();
        while let Some(line) = self
            .peek()
            .filter(|it| !it.text.is_empty() && !it.text.starts_with('>') && !is_httpyac(it.text))
        {
            if comment(line, block) {
                // It has been noted.
            } else if block.headers.is_empty() && line.text.starts_with(['?', '&', '/']) {
                block.target.push_str(line.text);
            } else if let Some(found) = HEADER.captures(line.text) {
                let (_, [name, value]) = found.extract();
                block.headers.push((name, value));
            } else {
                let message = "expected a header; a blank line goes before a body";
                return Err(Error { span: line.span(), message });
            }
            self.advance();
        }
        if let Some((target, version)) = block.target.rsplit_once(" HTTP/") {
            block.version = if version.starts_with('1') { "1" } else { "2" };
            block.target = target.trim_end().into();
        }
        self.body(block)
    }

    fn body(&mut self, block: &mut Block<'a>) -> Result<(), Error> {
        let ends_it = |line: &str| ["> ", ">{%", ">>", "<> "].iter().any(|it| line.starts_with(it));
        let (start, mut end) = (self.at, self.at);
        while let Some(line) = self.peek().filter(|it| !ends_it(self.raw()) && !is_httpyac(it.text))
        {
            // Comments after the body are not a part of it.
            if !line.text.is_empty() && !is_comment(line.text) {
                end = line.span().end;
            }
            self.advance();
        }
        block.body = self.text[start..end].trim();
        self.at = end;
        while let Some(line) = self.peek() {
            if line.text.starts_with(">>") || line.text.starts_with("<> ") {
                block.outputs.push(line);
            } else if line.text.starts_with("??") {
                block.asserts.push(line);
            } else if is_httpyac(line.text) {
                let rest = &self.text[line.at..];
                let end = rest.find("\n}}").map_or(rest.len(), |at| at + 3);
                block.foreign_scripts.push(Text { at: line.at, text: &rest[..end] });
                self.at = line.at + end;
                continue;
            } else if line.text.starts_with('>') {
                block.handlers.push(self.script(line)?);
                continue;
            } else if !line.text.is_empty() && !comment(line, block) {
                let message = "expected ### before the next request";
                return Err(Error { span: line.span(), message });
            }
            self.advance();
        }
        Ok(())
    }

    /// Reads `{% … %}`, or the name of a file, after the line's first sign.
    fn script(&mut self, line: Text<'a>) -> Result<Script<'a>, Error> {
        let text = line.text[1..].trim_start();
        let at = line.span().end - text.len();
        if !text.starts_with("{%") {
            self.advance();
            return Ok(Script::File(Text { at, text }));
        }
        let Some((text, _)) = self.text[at + 2..].split_once("%}") else {
            return Err(Error { span: line.span(), message: "this script has no closing %}" });
        };
        self.at = at + text.len() + 4;
        Ok(Script::Inline(Text { at: at + 2, text }))
    }
}

/// Whether the line is an assertion of httpYac, or opens one of its scripts.
fn is_httpyac(line: &str) -> bool {
    let opens_script =
        |rest: &str| !rest.contains("}}") && (rest.is_empty() || rest.starts_with(['@', '+', ' ']));
    line.starts_with("??") || line.strip_prefix("{{").is_some_and(opens_script)
}

pub fn is_comment(line: &str) -> bool {
    line.starts_with('#') || line.starts_with("//")
}

/// Notes the line if it is a comment or a tag.
fn comment<'a>(line: Text<'a>, block: &mut Block<'a>) -> bool {
    let text = line.text.trim_start_matches(['#', '/']).trim_start();
    match text.strip_prefix('@') {
        _ if !is_comment(line.text) => return false,
        Some(tag) => {
            let (name, value) = tag.split_once([' ', '\t', '=']).unwrap_or((tag, ""));
            let text = value.trim_start_matches([' ', '\t', '=']);
            block.tags.push((name, Text { at: line.at, text }));
        }
        None => block.comments.push(text.to_owned()),
    }
    true
}
