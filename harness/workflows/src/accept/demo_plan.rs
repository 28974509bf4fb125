//! Tells the commands in an item's `demo_plan` from its prose.

use std::sync::LazyLock;

use regex::Regex;
use uat_lang::recipe::write::literal;

/// Programs whose names no sentence begins with.
const PROGRAMS: &str = "bash bun bundle cargo deno docker dotnet gradle java mvn node npm npx php \
    pnpm poetry psql pytest python python3 redis-cli ruby sh sqlite3 uv wget yarn";
/// Unquoted, any of these makes a line a sentence.
const PROSE: &str = "a an and are expect in is returns see should shows that the then to with → ->";
const METHODS: [&str; 6] = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD"];

#[derive(Debug, PartialEq, Eq)]
pub enum Part<'a> {
    /// The text of an `http` check.
    Request(String),
    /// A shell line.
    Command(&'a str),
    Prose(&'a str),
}

/// The pieces between the semicolons, without the backticks around a whole piece.
pub fn pieces(plan: &str) -> Vec<&str> {
    let (mut quote, mut previous) = (None, ' ');
    let mut pieces = Vec::new();
    let mut start = 0;
    for (at, c) in plan.char_indices() {
        match c {
            _ if quote == Some(c) => quote = None,
            // An apostrophe inside a word, or one with no partner, opens nothing.
            '\'' | '"' | '`' if quote.is_none() && !previous.is_alphanumeric() => {
                quote = plan[at + 1..].contains(c).then_some(c);
            }
            ';' | '\n' if quote.is_none() => {
                pieces.push(&plan[start..at]);
                start = at + 1;
            }
            _ => {}
        }
        previous = c;
    }
    pieces.push(&plan[start..]);
    pieces.into_iter().map(|it| unticked(it.trim())).filter(|it| !it.is_empty()).collect()
}

fn unticked(piece: &str) -> &str {
    let inner = piece.strip_prefix('`').and_then(|it| it.strip_suffix('`'));
    inner.filter(|it| !it.contains('`')).map_or(piece, str::trim)
}

/// What a piece is. In doubt it is prose.
pub fn classify(piece: &str) -> Part<'_> {
    let words = shlex::split(piece).unwrap_or_default();
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    let is_target = |it: &str| it.starts_with('/') || it.contains("://");
    let is_in = |list: &str, word: &str| list.split_whitespace().any(|it| it == word);
    match words[..] {
        _ if words.iter().any(|word| is_in(PROSE, word)) => Part::Prose(piece),
        ["open" | "Open" | "visit" | "Visit", target] if is_target(target) => {
            Part::Request(format!("GET {}", on_the_app(target)))
        }
        [method, target] if METHODS.contains(&method) && is_target(target) => {
            Part::Request(format!("{method} {}", on_the_app(target)))
        }
        ["curl", ..] if words.iter().any(|it| ["|", "&&", ">"].contains(it)) => {
            Part::Command(piece)
        }
        ["curl", _, ..] => Part::Request(on_the_app(piece)),
        [program, ..] if program.starts_with("./") || is_in(PROGRAMS, program) => {
            Part::Command(piece)
        }
        _ => Part::Prose(piece),
    }
}

/// Aims a request for a fixed local port at wherever the app listens.
fn on_the_app(text: &str) -> String {
    static LOCAL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(^|[\s'"])(?:http://)?(?:localhost|127\.0\.0\.1)(?::[0-9]+)?(/|$|[\s'"])"#)
            .expect("the pattern is valid")
    });
    LOCAL.replace(&literal(text), "${1}{{url}}${2}").into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quoted_semicolon_does_not_split_and_an_apostrophe_does_not_quote() {
        let plan = "`npm start`; the user's cart; sh -c 'a; b';; it's done";
        assert_eq!(pieces(plan), ["npm start", "the user's cart", "sh -c 'a; b'", "it's done"]);
    }

    #[test]
    fn a_sentence_that_begins_like_a_command_is_prose() {
        for piece in
            ["make sure it loads", "curl the health page", "open the cart", "npm ci and go"]
        {
            assert_eq!(classify(piece), Part::Prose(piece));
        }
    }

    #[test]
    fn a_local_request_goes_to_the_app() {
        let request = |text: &str| Part::Request(text.to_owned());
        assert_eq!(classify("open http://localhost:3000/login"), request("GET {{url}}/login"));
        assert_eq!(classify("curl -s localhost:80/a"), request("curl -s {{url}}/a"));
        assert_eq!(classify("GET http://localhost.test/"), request("GET http://localhost.test/"));
    }
}
