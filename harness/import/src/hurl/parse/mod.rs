//! Reads a Hurl file, by the grammar of Hurl 8.

mod body;
mod call;
mod reader;

use std::mem::take;

use self::reader::{Error, Parsed, Reader};
use super::syntax::{Capture, Entry, Fields, Line, Part, Response, Template};

pub fn entries(text: &str) -> Parsed<Vec<Entry>> {
    let mut parser = Parser { reader: Reader::new(text), remarks: Vec::new(), end: 0 };
    let mut entries = Vec::<Entry>::new();
    parser.reader.skip_blank();
    while !parser.reader.rest().is_empty() {
        entries.push(parser.entry()?);
    }
    if let Some(last) = entries.last_mut() {
        last.remarks.append(&mut parser.reader.comments);
    }
    Ok(entries)
}

/// Between two items, the reader stands at the second.
struct Parser<'a> {
    reader: Reader<'a>,
    remarks: Vec<String>,
    /// Where the last item ended.
    end: usize,
}

impl<'a> Parser<'a> {
    /// Reads one item, if `read` finds one, and goes on to the next.
    fn line<T>(
        &mut self,
        read: impl FnOnce(&mut Reader<'a>) -> Parsed<Option<T>>,
    ) -> Parsed<Option<Line<T>>> {
        let start = self.reader.at;
        let Some(value) = read(&mut self.reader)? else {
            self.reader.at = start;
            return Ok(None);
        };
        self.end = start + self.reader.text[start..self.reader.at].trim_end().len();
        self.reader.end_line()?;
        self.remarks.append(&mut self.reader.comments);
        self.reader.skip_blank();
        Ok(Some(Line { span: start..self.end, value }))
    }

    fn lines<T>(
        &mut self,
        read: impl Fn(&mut Reader<'a>) -> Parsed<Option<T>>,
    ) -> Parsed<Vec<Line<T>>> {
        std::iter::from_fn(|| self.line(&read).transpose()).collect()
    }

    /// Lines of `name: value`.
    fn fields<T>(&mut self, value: fn(&mut Reader<'a>) -> Parsed<T>) -> Parsed<Fields<T>> {
        self.lines(|reader| key(reader).map(|key| Ok((key, value(reader)?))).transpose())
    }

    /// The name of the section that opens next, unless it is among those `seen`.
    fn section(&mut self, seen: &mut Vec<&'a str>) -> Parsed<Option<Line<&'a str>>> {
        self.line(|reader| {
            let at = reader.at;
            let name = if reader.eat("[") { reader.take_while(char::is_alphabetic) } else { "" };
            if !name.starts_with(char::is_uppercase) || !reader.eat("]") {
                return Ok(None);
            }
            let name = match name {
                "QueryStringParams" => "Query",
                "FormParams" => "Form",
                "MultipartFormData" => "Multipart",
                name => name,
            };
            if seen.contains(&name) {
                return Err(Error { at, message: format!("this entry has [{name}] twice") });
            }
            seen.push(name);
            Ok(Some(name))
        })
    }

    fn entry(&mut self) -> Parsed<Entry> {
        let (start, heading) = (self.reader.at, take(&mut self.reader.comments));
        let Some(Line { value: (method, url), .. }) = self.line(request_line)? else {
            return self.reader.fail("expected a request, such as `GET http://localhost/`");
        };
        let mut entry = Entry { heading, method, url, ..Entry::default() };
        entry.headers = self.fields(Reader::unquoted)?;
        let mut seen = Vec::new();
        while let Some(section) = self.section(&mut seen)? {
            match section.value {
                "Query" => entry.query = self.fields(Reader::unquoted)?,
                "Form" => entry.form = self.fields(Reader::unquoted)?,
                "Multipart" => entry.multipart = self.fields(part)?,
                "Cookies" => entry.cookies = self.fields(Reader::unquoted)?,
                "BasicAuth" => entry.basic_auth = self.fields(Reader::unquoted)?,
                "Options" => entry.options = self.fields(Reader::unquoted)?,
                "Captures" | "Asserts" => {
                    return misplaced(&section, "follows a line such as `HTTP 200`");
                }
                _ => return misplaced(&section, "is no section of a request"),
            }
        }
        entry.body = self.line(Reader::body)?.map(|it| it.value);
        entry.response = self.response()?;
        Ok(Entry { span: start..self.end, remarks: take(&mut self.remarks), ..entry })
    }

    fn response(&mut self) -> Parsed<Option<Response>> {
        let Some(Line { span, value }) = self.line(status_line)? else { return Ok(None) };
        let mut response = Response { span, headers: self.fields(Reader::unquoted)?, ..value };
        let mut seen = Vec::new();
        while let Some(section) = self.section(&mut seen)? {
            match section.value {
                "Captures" => response.captures = self.lines(capture)?,
                "Asserts" => response.asserts = self.lines(Reader::assert)?,
                _ => return misplaced(&section, "is no section of a response"),
            }
        }
        response.body = self.line(Reader::body)?;
        if seen.last() == Some(&"Asserts") && self.reader.rest().starts_with(char::is_lowercase) {
            return Err(self.reader.unknown_query());
        }
        Ok(Some(response))
    }
}

fn misplaced<T>(section: &Line<&str>, rule: &str) -> Parsed<T> {
    Err(Error { at: section.span.start, message: format!("[{}] {rule}", section.value) })
}

fn request_line(reader: &mut Reader) -> Parsed<Option<(String, Template)>> {
    let method = reader.take_while(|c| c.is_ascii_uppercase());
    if method.is_empty() || method == "HTTP" || !reader.rest().starts_with([' ', '\t']) {
        return Ok(None);
    }
    reader.spaces();
    let url = reader.unquoted()?;
    if url.is_empty() { reader.fail("expected a URL") } else { Ok(Some((method.into(), url))) }
}

fn status_line(reader: &mut Reader) -> Parsed<Option<Response>> {
    if !reader.eat("HTTP") {
        return Ok(None);
    }
    let mut response = Response::default();
    if reader.eat("/") && !reader.eat("*") {
        response.version = ["1.0", "1.1", "2", "3"].into_iter().find(|it| reader.eat(it));
        if response.version.is_none() {
            return reader.fail("expected the version 1.0, 1.1, 2 or 3");
        }
    }
    reader.spaces();
    if !reader.eat("*") {
        let at = reader.at;
        let status = reader.take_while(|c| c.is_ascii_digit()).parse();
        response.status =
            Some(status.or(Err(Error { at, message: "expected a status, or *".into() }))?);
    }
    Ok(Some(response))
}

/// A name and its colon.
fn key(reader: &mut Reader) -> Option<Template> {
    if reader.rest().starts_with('[') {
        return None;
    }
    let key = reader.template(|c| !c.is_alphanumeric() && !"_-.[]@$".contains(c)).ok()?;
    reader.spaces();
    let has_colon = !key.is_empty() && reader.eat(":");
    reader.spaces();
    has_colon.then_some(key)
}

fn part(reader: &mut Reader) -> Parsed<Part> {
    if !reader.rest().starts_with("file,") {
        return reader.unquoted().map(Part::Text);
    }
    let path = reader.file()?;
    reader.spaces();
    Ok(Part::File { path, media_type: reader.unquoted()? })
}

fn capture(reader: &mut Reader) -> Parsed<Option<Capture>> {
    let Some(name) = key(reader) else { return Ok(None) };
    let Some(source) = reader.source()? else { return Err(reader.unknown_query()) };
    reader.spaces();
    Ok(Some(Capture { name, source, redact: reader.eat("redact") }))
}
