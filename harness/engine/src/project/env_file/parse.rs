//! Splits a dotenv file into assignments.

use super::value::{Quoting, Value};

#[derive(Debug)]
pub struct Assignment {
    pub name: String,
    pub value: Value,
}

/// What is wrong with a file, in words that quote none of its values.
#[derive(Debug)]
pub struct Mistake {
    pub line: usize,
    pub message: String,
    pub help: Option<&'static str>,
}

type Refused = (String, Option<&'static str>);

const BLANKS: [char; 2] = [' ', '\t'];

pub fn assignments(text: &str) -> Result<Vec<Assignment>, Mistake> {
    let (mut found, mut rest) = (Vec::new(), text);
    loop {
        // Files that were joined have a byte order mark in the middle.
        rest = rest.trim_start_matches(|it: char| it.is_whitespace() || it == '\u{feff}');
        if rest.is_empty() {
            return Ok(found);
        }
        let start = text.len() - rest.len();
        let assignment = statement(&mut rest).map_err(|(message, help)| Mistake {
            line: text[..start].matches('\n').count() + 1,
            message,
            help,
        })?;
        found.extend(assignment);
    }
}

/// Takes one comment or assignment off the front of `rest`.
fn statement(rest: &mut &str) -> Result<Option<Assignment>, Refused> {
    if rest.starts_with('#') {
        take_line(rest);
        return Ok(None);
    }
    let exported = rest.strip_prefix("export").filter(|it| it.starts_with(BLANKS));
    let text = exported.map_or(*rest, |it| it.trim_start_matches(BLANKS));
    let is_of_a_name = |it: char| it.is_ascii_alphanumeric() || "_.-".contains(it);
    let (name, after) = text.split_at(text.find(|it| !is_of_a_name(it)).unwrap_or(text.len()));
    let after = after.trim_start_matches(BLANKS);
    let is_named = name.starts_with(|it: char| it.is_ascii_alphanumeric() || it == '_');
    // Compose takes a bare name from the real environment, which a child has anyway.
    let is_bare = after.is_empty() || after.starts_with(['\n', '#']);
    if is_named && is_bare && !name.contains(char::is_lowercase) {
        *rest = after;
        return Ok(None);
    }
    let value = after.strip_prefix('=').or_else(|| after.strip_prefix(": "));
    let Some(value) = value.filter(|_| is_named) else {
        let help = "a comment starts with #, and a value of several lines needs quotes";
        return Err(("this line is not NAME=VALUE".to_owned(), Some(help)));
    };
    *rest = value;
    let of_the_name = |(message, help): Refused| (format!("the value of {name} {message}"), help);
    let value = take_value(rest).map_err(of_the_name)?;
    Ok(Some(Assignment { name: name.to_owned(), value }))
}

fn take_value(rest: &mut &str) -> Result<Value, Refused> {
    let text = rest.trim_start_matches(BLANKS);
    let (raw, quoting) = match text.chars().next() {
        Some(quote @ ('"' | '\'' | '`')) => {
            *rest = &text[1..];
            let quoting = if quote == '"' { Quoting::Double } else { Quoting::Literal };
            (take_quoted(rest, quote)?, quoting)
        }
        Some('“' | '‘' | '„') => {
            let help = "use straight quotes, or put them around it to keep it";
            return Err(("opens with a typographic quote".to_owned(), Some(help)));
        }
        _ => {
            let line = take_line(rest);
            let comment = line.match_indices('#').find(|(at, _)| line[..*at].ends_with(BLANKS));
            (comment.map_or(line, |(at, _)| &line[..at]).trim(), Quoting::None)
        }
    };
    if raw.contains('\0') {
        return Err(("holds a NUL character".to_owned(), None));
    }
    let help = "single quotes keep a $ as text";
    Value::parse(raw, quoting).map_err(|cause| (cause.to_owned(), Some(help)))
}

/// Takes the text up to the closing `quote`, and the rest of that line.
fn take_quoted<'a>(rest: &mut &'a str, quote: char) -> Result<&'a str, Refused> {
    let mut escaped = false;
    let closing = rest.find(|it| {
        let closes = it == quote && !escaped;
        escaped = quote == '"' && it == '\\' && !escaped;
        closes
    });
    let closing = closing.ok_or_else(|| (format!("has no closing {quote}"), None))?;
    let raw = &rest[..closing];
    *rest = &rest[closing + 1..];
    let after = take_line(rest).trim();
    if after.is_empty() || after.starts_with('#') {
        return Ok(raw);
    }
    let help = "close the quote, or put the other kind of quotes around the whole value";
    Err((format!("goes on after its closing {quote}"), Some(help)))
}

fn take_line<'a>(rest: &mut &'a str) -> &'a str {
    let (line, after) = rest.split_once('\n').unwrap_or((rest, ""));
    *rest = after;
    line
}
