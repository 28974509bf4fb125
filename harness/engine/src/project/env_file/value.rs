//! A value of a dotenv file: its escapes, and its references to other variables.

/// Linux starts no program that has a longer variable, in bytes.
pub const LONGEST: usize = 127 * 1024;
const DEPTH_LIMIT: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quoting {
    None,
    Double,
    /// Single quotes or backticks.
    Literal,
}

#[derive(Debug, Default)]
pub struct Value(Vec<Piece>);

#[derive(Debug)]
enum Piece {
    Text(String),
    /// `$NAME`. It stays text if nothing has that name, since passwords hold a `$` too.
    Bare(String),
    /// `${NAME}`, `${NAME-other}` and `${NAME:-other}`. The colon makes empty count as unset.
    Default {
        name: String,
        colon: bool,
        other: Value,
    },
    /// `${NAME+other}` and `${NAME:+other}`.
    IfSet {
        name: String,
        colon: bool,
        other: Value,
    },
}

impl Value {
    /// The error goes on from "the value".
    pub fn parse(mut raw: &str, quoting: Quoting) -> Result<Self, &'static str> {
        match quoting {
            Quoting::Literal => Ok(Self(vec![Piece::Text(raw.to_owned())])),
            _ => Self::take(&mut raw, quoting, 0),
        }
    }

    /// Takes all of `rest`; within a reference, up to its closing brace.
    fn take(rest: &mut &str, quoting: Quoting, depth: usize) -> Result<Self, &'static str> {
        let mut value = Self::default();
        while let Some(next) = rest.chars().next() {
            *rest = &rest[next.len_utf8()..];
            match next {
                '}' if depth > 0 => return Ok(value),
                '\\' => value.push(take_escape(rest, quoting).unwrap_or('\\')),
                '$' if skip(rest, '{') => value.0.push(take_reference(rest, quoting, depth)?),
                '$' => match take_name(rest) {
                    "" => value.push('$'),
                    name => value.0.push(Piece::Bare(name.to_owned())),
                },
                other => value.push(other),
            }
        }
        if depth == 0 { Ok(value) } else { Err("has a ${ with no closing }") }
    }

    fn push(&mut self, character: char) {
        match self.0.last_mut() {
            Some(Piece::Text(text)) => text.push(character),
            _ => self.0.push(Piece::Text(character.into())),
        }
    }

    /// It stops growing once it is past [`LONGEST`].
    pub fn expand(&self, lookup: &dyn Fn(&str) -> Option<String>) -> String {
        let set = |name: &str, colon: bool| lookup(name).filter(|it| !(colon && it.is_empty()));
        let mut text = String::new();
        for piece in &self.0 {
            if text.len() > LONGEST {
                break;
            }
            text += &match piece {
                Piece::Text(text) => text.clone(),
                Piece::Bare(name) => lookup(name).unwrap_or_else(|| format!("${name}")),
                Piece::Default { name, colon, other } => {
                    set(name, *colon).unwrap_or_else(|| other.expand(lookup))
                }
                Piece::IfSet { name, colon, other } => {
                    set(name, *colon).map(|_| other.expand(lookup)).unwrap_or_default()
                }
            };
        }
        text
    }
}

/// Takes what follows `${`.
fn take_reference(rest: &mut &str, quoting: Quoting, depth: usize) -> Result<Piece, &'static str> {
    const UNKNOWN: &str = "has a ${ that is not ${NAME}, ${NAME:-default} or ${NAME:+other}";
    let name = take_name(rest).to_owned();
    if name.is_empty() {
        return Err(UNKNOWN);
    }
    if depth == DEPTH_LIMIT {
        return Err("nests ${ too deeply");
    }
    let colon = skip(rest, ':');
    if !colon && skip(rest, '}') {
        Ok(Piece::Default { name, colon, other: Value::default() })
    } else if skip(rest, '-') {
        Ok(Piece::Default { name, colon, other: Value::take(rest, quoting, depth + 1)? })
    } else if skip(rest, '+') {
        Ok(Piece::IfSet { name, colon, other: Value::take(rest, quoting, depth + 1)? })
    } else {
        Err(UNKNOWN)
    }
}

/// Takes what follows a backslash, if the two are an escape.
fn take_escape(rest: &mut &str, quoting: Quoting) -> Option<char> {
    let meant = match (rest.chars().next()?, quoting) {
        ('n', Quoting::Double) => '\n',
        ('r', Quoting::Double) => '\r',
        ('t', Quoting::Double) => '\t',
        (itself @ '$', _) | (itself @ ('"' | '\\'), Quoting::Double) => itself,
        _ => return None,
    };
    *rest = &rest[1..];
    Some(meant)
}

fn take_name<'a>(rest: &mut &'a str) -> &'a str {
    if rest.starts_with(|it: char| it.is_ascii_digit()) {
        return "";
    }
    let end = rest.find(|it: char| !it.is_ascii_alphanumeric() && it != '_');
    let (name, after) = rest.split_at(end.unwrap_or(rest.len()));
    *rest = after;
    name
}

fn skip(rest: &mut &str, character: char) -> bool {
    rest.strip_prefix(character).map(|after| *rest = after).is_some()
}
