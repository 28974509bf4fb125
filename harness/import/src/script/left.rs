//! What can be told about code without following it.

use std::sync::LazyLock;

use regex::Regex;

use super::api;
use super::lexer::{Kind, tokens};
use super::variables::Scope;

/// How many assertions it has.
pub fn assertions(code: &str) -> usize {
    let tokens = tokens(code).unwrap_or_default();
    let is_word = |kind: &Kind, word: &str| matches!(kind, Kind::Word(it) if it == word);
    let counts = |at: &usize| match &tokens[*at..] {
        [name, open, ..] if is_word(&name.kind, "expect") => open.kind == Kind::Mark("("),
        [name, _, method, ..] if is_word(&name.kind, "client") => is_word(&method.kind, "assert"),
        [name, _, to, ..] if is_word(&name.kind, "response") => is_word(&to.kind, "to"),
        [name, rest @ ..] if is_word(&name.kind, "tests") => {
            let mut after =
                rest.iter().take(50).skip_while(|it| it.kind != Kind::Mark("]")).skip(1);
            after.next().is_some_and(|it| it.kind == Kind::Mark("="))
        }
        _ => false,
    };
    (0..tokens.len()).filter(counts).count()
}

/// The tool's variables that it sets.
pub fn variables_set(code: &str) -> impl Iterator<Item = (Scope, &str)> {
    static SET: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"(?:(pm\.\w+|client\.global)\.set|postman\.set(\w+)Variable)\s*\(\s*["'`]([^"'`]+)["'`]\s*,"#;
        Regex::new(pattern).expect("the pattern is valid")
    });
    SET.captures_iter(code).filter_map(|it| {
        Some((api::scope(it.get(1).or(it.get(2))?.as_str())?, it.get(3)?.as_str()))
    })
}

/// The script's own variables that it gives a value.
pub fn names_assigned(code: &str) -> Vec<String> {
    let tokens = tokens(code).unwrap_or_default();
    let assigned = tokens.windows(2).filter_map(|pair| match (&pair[0].kind, &pair[1].kind) {
        (Kind::Word(name), Kind::Mark("=" | "+=" | "-=" | "*=" | "/=" | "++" | "--")) => {
            Some(name.clone())
        }
        _ => None,
    });
    assigned.collect()
}

/// Whether it is a `console.log` whose arguments assert or set something.
pub fn logs_an_effect(code: &str) -> bool {
    (code.starts_with("console") || code.starts_with("client.log"))
        && (assertions(code) > 0 || variables_set(code).next().is_some())
}
