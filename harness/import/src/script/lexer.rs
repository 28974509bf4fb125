//! Cuts a script into JavaScript's tokens.

use std::ops::Range;

/// Longer ones first.
const PUNCTUATION: &[&str] = &[
    "===", "!==", "...", "=>", "==", "!=", "<=", ">=", "&&", "||", "??", "?.", "++", "--", "+=",
    "-=", "*=", "/=", "**", "<<", ">>", "(", ")", "[", "]", "{", "}", ",", ";", ":", ".", "?", "!",
    "=", "<", ">", "+", "-", "*", "/", "%", "&", "|", "^", "~",
];

#[derive(Debug, Clone, PartialEq)]
pub enum Kind {
    Word(String),
    Number(String),
    Text(String),
    /// Its texts, and between each two the code of a `${…}`.
    Template(Vec<String>),
    Regex {
        pattern: String,
        flags: String,
    },
    Mark(&'static str),
}

#[derive(Debug)]
pub struct Token {
    pub kind: Kind,
    pub span: Range<usize>,
    pub opens_line: bool,
}

/// Nothing if the script has a character or an escape that is not known here.
pub fn tokens(script: &str) -> Option<Vec<Token>> {
    let mut tokens: Vec<Token> = Vec::new();
    let mut rest = script;
    loop {
        let before = rest;
        rest = skip_blanks(rest)?;
        let opens_line = before[..before.len() - rest.len()].contains(['\n', '\r']);
        let start = script.len() - rest.len();
        let Some(first) = rest.chars().next() else { return Some(tokens) };
        let kind = match first {
            '\'' | '"' | '`' => quoted(&mut rest, first)?,
            '0'..='9' => Kind::Number(take(&mut rest, |c| is_word(c) || c == '.').into()),
            '/' if !tokens.last().is_some_and(|it| ends_a_value(&it.kind)) => regex(&mut rest)?,
            _ if is_word(first) => Kind::Word(take(&mut rest, is_word).into()),
            _ => {
                let mark = PUNCTUATION.iter().find(|it| rest.starts_with(**it))?;
                rest = &rest[mark.len()..];
                Kind::Mark(mark)
            }
        };
        tokens.push(Token { kind, span: start..script.len() - rest.len(), opens_line });
    }
}

pub fn ends_a_value(kind: &Kind) -> bool {
    match kind {
        Kind::Mark(mark) => matches!(*mark, ")" | "]" | "}" | "++" | "--"),
        Kind::Word(word) => !matches!(&**word, "return" | "typeof" | "else" | "in" | "of" | "case"),
        _ => true,
    }
}

fn is_word(c: char) -> bool {
    c.is_alphabetic() || c.is_ascii_digit() || c == '_' || c == '$'
}

fn take<'a>(rest: &mut &'a str, belongs: impl Fn(char) -> bool) -> &'a str {
    let taken;
    (taken, *rest) = rest.split_at(rest.find(|c| !belongs(c)).unwrap_or(rest.len()));
    taken
}

fn skip_blanks(mut rest: &str) -> Option<&str> {
    loop {
        take(&mut rest, |c| c.is_whitespace() && c != '\u{85}' || c == '\u{feff}');
        if rest.starts_with("//") {
            take(&mut rest, |c| !matches!(c, '\n' | '\r' | '\u{2028}' | '\u{2029}'));
        } else if let Some(comment) = rest.strip_prefix("/*") {
            rest = comment.split_once("*/")?.1;
        } else {
            return Some(rest);
        }
    }
}

fn next(rest: &mut &str) -> Option<char> {
    let first = rest.chars().next()?;
    *rest = &rest[first.len_utf8()..];
    Some(first)
}

fn quoted(rest: &mut &str, quote: char) -> Option<Kind> {
    next(rest);
    let (mut pieces, mut text) = (Vec::new(), String::new());
    loop {
        match next(rest)? {
            c if c == quote => break,
            '\\' => escape(rest, &mut text)?,
            '$' if quote == '`' && rest.starts_with('{') => {
                let code;
                (code, *rest) = rest[1..].split_once('}')?;
                if code.contains(['{', '`']) {
                    return None;
                }
                pieces.extend([std::mem::take(&mut text), code.to_owned()]);
            }
            '\n' | '\r' if quote != '`' => return None,
            c => text.push(c),
        }
    }
    if pieces.is_empty() {
        return Some(Kind::Text(text));
    }
    pieces.push(text);
    Some(Kind::Template(pieces))
}

fn escape(rest: &mut &str, text: &mut String) -> Option<()> {
    let escaped = next(rest)?;
    let mut code = |digits: usize| {
        let code =
            u32::from_str_radix(rest.get(..digits).filter(|it| !it.starts_with('+'))?, 16).ok()?;
        *rest = &rest[digits..];
        char::from_u32(code)
    };
    text.push(match escaped {
        '\n' => return Some(()),
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'b' => '\u{8}',
        'f' => '\u{c}',
        'v' => '\u{b}',
        'x' => code(2)?,
        'u' => code(4)?,
        '0'..='9' | '\r' => return None,
        other => other,
    });
    Some(())
}

fn regex(rest: &mut &str) -> Option<Kind> {
    next(rest);
    let (mut pattern, mut in_class) = (String::new(), false);
    loop {
        match next(rest)? {
            '/' if !in_class => break,
            '\\' => pattern.extend(['\\', next(rest)?]),
            c => {
                in_class = c == '[' || (in_class && c != ']');
                pattern.push(c);
            }
        }
    }
    let is_one_line = !pattern.contains(['\n', '\r', '\u{2028}', '\u{2029}']);
    is_one_line.then(|| Kind::Regex { pattern, flags: take(rest, is_word).into() })
}
