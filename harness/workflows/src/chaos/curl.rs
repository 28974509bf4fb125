//! Takes a curl line apart into its options, and puts it together again.

use std::sync::LazyLock;

use regex::{Captures, Regex};

/// The options that take a value, with their letters. The verifier refuses those it does not know.
const VALUED: [(&str, Option<char>); 21] = [
    ("--cacert", None),
    ("--cert", Some('E')),
    ("--cookie", Some('b')),
    ("--data", Some('d')),
    ("--data-ascii", None),
    ("--data-binary", None),
    ("--data-raw", None),
    ("--data-urlencode", None),
    ("--form", Some('F')),
    ("--form-string", None),
    ("--header", Some('H')),
    ("--json", None),
    ("--key", None),
    ("--max-time", Some('m')),
    ("--oauth2-bearer", None),
    ("--referer", Some('e')),
    ("--request", Some('X')),
    ("--upload-file", Some('T')),
    ("--url-query", None),
    ("--user", Some('u')),
    ("--user-agent", Some('A')),
];

/// The option that the URL is kept under.
pub const URL: &str = "--url";

/// An option, by its long name if it has a value.
#[derive(Debug, Clone)]
pub struct Argument {
    pub option: String,
    pub value: Option<String>,
}

impl Argument {
    pub fn new(option: &str, value: &str) -> Self {
        Self { option: option.to_owned(), value: Some(value.to_owned()) }
    }

    pub fn text(&self) -> &str {
        self.value.as_deref().unwrap_or_default()
    }
}

/// The arguments behind `curl`. Nothing if the line cannot be read.
pub fn split(line: &str) -> Option<Vec<Argument>> {
    let mut words = shlex::split(&without_dollar_quotes(line))?.into_iter().skip(1);
    let mut arguments = Vec::new();
    let flag = |option| Argument { option, value: None };
    while let Some(word) = words.next() {
        if word.starts_with("--") {
            arguments.push(match word.split_once('=') {
                Some((option, value)) => Argument::new(option, value),
                None if word == URL || VALUED.iter().any(|(long, _)| *long == word) => {
                    Argument::new(&word, &words.next()?)
                }
                None => flag(word),
            });
        } else if let Some(letters) = word.strip_prefix('-') {
            let mut letters = letters.chars();
            while let Some(letter) = letters.next() {
                let Some((long, _)) = VALUED.iter().find(|(_, it)| *it == Some(letter)) else {
                    arguments.push(flag(format!("-{letter}")));
                    continue;
                };
                let attached = Some(letters.as_str().to_owned()).filter(|it| !it.is_empty());
                arguments.push(Argument::new(long, &attached.or_else(|| words.next())?));
                break;
            }
        } else {
            arguments.push(Argument::new(URL, &word));
        }
    }
    Some(arguments)
}

pub fn join(arguments: &[Argument]) -> String {
    let mut words = vec!["curl".to_owned()];
    for Argument { option, value } in arguments {
        words.extend((option != URL).then(|| option.clone()));
        words.extend(value.as_deref().map(quote));
    }
    words.join(" ")
}

/// Unlike a shell's, the verifier's words may hold a NUL.
fn quote(word: &str) -> String {
    format!("'{}'", word.replace('\'', "'\\''"))
}

/// Rewrites each `$'…'`, which browsers use and shlex does not know, in plain quotes.
fn without_dollar_quotes(line: &str) -> String {
    static QUOTED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?s)\\.|'[^']*'|"(?:\\.|[^"\\])*"|\$'((?:\\.|[^'\\])*)'"#).expect("a regex")
    });
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?s)\\(?:x([[:xdigit:]]{1,2})|u([[:xdigit:]]{1,4})|([0-7]{1,3})|(.))")
            .expect("a regex")
    });
    let unescape = |escape: &Captures| {
        let code = |group, radix| u32::from_str_radix(escape.get(group)?.as_str(), radix).ok();
        let coded = code(1, 16).or(code(2, 16)).or(code(3, 8)).and_then(char::from_u32);
        match (coded, escape.get(4).map(|it| it.as_str())) {
            (Some(c), _) => c.to_string(),
            (_, Some("n")) => "\n".into(),
            (_, Some("r")) => "\r".into(),
            (_, Some("t")) => "\t".into(),
            (_, Some(itself @ ("\\" | "'" | "\""))) => itself.into(),
            _ => escape[0].to_owned(),
        }
    };
    let requote = |quoted: &Captures| match quoted.get(1) {
        Some(inside) => quote(&ESCAPE.replace_all(inside.as_str(), unescape)),
        // shlex would make an empty word of a line continuation.
        None if &quoted[0] == "\\\n" => String::new(),
        None => quoted[0].to_owned(),
    };
    QUOTED.replace_all(line, requote).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pasted_line_comes_back_with_long_options() {
        let line = "curl -sLXPUT '/a$' \\\n --data-raw $'it\\'s\\u0021' -H \"A: b\" --json={}";
        assert_eq!(
            join(&split(line).unwrap()),
            r"curl -s -L --request 'PUT' '/a$' --data-raw 'it'\''s!' --header 'A: b' --json '{}'"
        );
    }
}
