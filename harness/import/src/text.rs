//! Makes the strings of a recipe: text with placeholders, and the literals of expectations.

use serde_json::Value;
use uat_lang::check::{Template, is_variable_name};
pub use uat_lang::recipe::write::literal;

use crate::draft::Why;
use crate::names;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Piece {
    /// Plain text, in which braces mean nothing.
    Text(String),
    /// What stands between the braces of one of our placeholders.
    Placeholder(String),
}

/// The pieces as one string of a recipe.
pub fn join(pieces: &[Piece]) -> Result<String, Why> {
    let (mut joined, mut text) = (String::new(), String::new());
    for piece in pieces {
        match piece {
            Piece::Text(more) => text.push_str(more),
            Piece::Placeholder(_) if text.ends_with('\\') => {
                return Err("a backslash cannot stand before a placeholder".into());
            }
            Piece::Placeholder(inside) => {
                joined.extend([&literal(&std::mem::take(&mut text)), "{{", inside, "}}"]);
            }
        }
    }
    Ok(joined + &literal(&text))
}

/// Splits text in which `{{…}}` is another tool's placeholder. `ours` is given what is inside each.
pub fn split(
    text: &str,
    mut ours: impl FnMut(&str) -> Result<String, Why>,
) -> Result<Vec<Piece>, Why> {
    let (mut pieces, mut rest) = (Vec::new(), text);
    while let Some(close) = rest.find("}}") {
        let open = rest[..close].rfind("{{").filter(|&open| {
            let inside = &rest[open + 2..close];
            !inside.trim().is_empty() && !inside.contains(['{', '}', '\n'])
        });
        match open {
            Some(open) => {
                pieces.push(Piece::Text(rest[..open].into()));
                pieces.push(Piece::Placeholder(ours(rest[open + 2..close].trim())?));
            }
            None => pieces.push(Piece::Text(rest[..close + 2].into())),
        }
        rest = &rest[close + 2..];
    }
    pieces.push(Piece::Text(rest.into()));
    pieces.retain(|it| !matches!(it, Piece::Text(text) if text.is_empty()));
    Ok(pieces)
}

/// Text with Postman's or an editor's placeholders, as a string of a recipe.
pub fn template(text: &str) -> Result<String, Why> {
    join(&split(text, placeholder)?)
}

/// What stands in our braces for a variable, or for a dynamic one such as `$guid`.
pub fn placeholder(inside: &str) -> Result<String, Why> {
    let Some(dynamic) = inside.strip_prefix('$') else { return Ok(names::variable(inside)) };
    let ours = match dynamic {
        "guid" | "uuid" | "randomUUID" | "random.uuid" => "random.uuid",
        "timestamp" => "now epoch",
        "isoTimestamp" => "now",
        "randomInt" | "random.integer" | "random.integer()" => "random.int",
        "randomEmail" | "randomExampleEmail" | "random.email" => "random.email",
        "randomUserName"
        | "randomFirstName"
        | "randomLastName"
        | "randomFullName"
        | "randomPassword"
        | "randomWord"
        | "randomWords"
        | "randomNoun"
        | "randomLoremWord"
        | "randomLoremWords"
        | "randomLoremSentence"
        | "randomLoremParagraph"
        | "randomLoremText"
        | "randomLoremSlug"
        | "randomCity"
        | "randomCountry"
        | "randomJobTitle"
        | "randomProduct"
        | "randomCompanyName"
        | "randomProductName" => "random.text",
        _ => return Err(format!("uat has nothing like `{inside}`")),
    };
    Ok(ours.into())
}

/// A string of a recipe, in quotes for an expectation. Its placeholders stay placeholders, and one
/// that stands alone keeps its value's type.
pub fn quote(template: &str) -> String {
    if template.contains(|c: char| c == '\'' || c.is_control()) || template.ends_with('\\') {
        Value::from(template).to_string()
    } else {
        format!("'{template}'")
    }
}

/// A value for an expectation, in which nothing is a placeholder.
pub fn value(value: &Value) -> String {
    match value {
        Value::String(text) => quote(&literal(text)),
        Value::Array(items) => {
            format!("[{}]", items.iter().map(self::value).collect::<Vec<_>>().join(", "))
        }
        Value::Object(fields) => {
            let field = |(name, it): (&String, _)| {
                format!("{}: {}", quote(&literal(name)), self::value(it))
            };
            format!("{{{}}}", fields.iter().map(field).collect::<Vec<_>>().join(", "))
        }
        other => other.to_string(),
    }
}

/// A regular expression that matches just these pieces. It is a string of a recipe, and has no anchors.
pub fn pattern(pieces: &[Piece]) -> Result<String, Why> {
    let escape = |piece: &Piece| match piece {
        Piece::Text(text) => Piece::Text(escape_regex(text)),
        other @ Piece::Placeholder(_) => other.clone(),
    };
    join(&pieces.iter().map(escape).collect::<Vec<_>>())
}

fn escape_regex(text: &str) -> String {
    let mut escaped = String::new();
    for letter in text.chars() {
        match letter {
            // `\{{` would read as an escaped placeholder.
            '{' => escaped.push_str("[{]"),
            '\\' => escaped.push_str(r"\x5C"),
            _ if ".+*?()|[]}^$".contains(letter) => escaped.extend(['\\', letter]),
            _ => escaped.push(letter),
        }
    }
    escaped
}

/// The pieces as a JSON string, with its quotes.
pub fn json_string(pieces: Vec<Piece>) -> Vec<Piece> {
    let escape = |piece| match piece {
        Piece::Text(text) => {
            let quoted = Value::from(text).to_string();
            Piece::Text(quoted[1..quoted.len() - 1].into())
        }
        placeholder @ Piece::Placeholder(_) => placeholder,
    };
    let quote = || [Piece::Text("\"".into())];
    quote().into_iter().chain(pieces.into_iter().map(escape)).chain(quote()).collect()
}

/// Whether the text could read as a date or a time, once its placeholders are filled.
pub fn may_be_a_time(pieces: &[Piece]) -> bool {
    let fits = |piece: &Piece| match piece {
        Piece::Text(text) => text.chars().all(|c| c.is_ascii_digit() || "TtZz:.,+- ".contains(c)),
        Piece::Placeholder(_) => true,
    };
    let digits = |it: &str| it.bytes().filter(u8::is_ascii_digit).count();
    let is_long_enough = |it: &Piece| !matches!(it, Piece::Text(it) if digits(it) < 8);
    pieces.iter().all(fits) && pieces.iter().any(is_long_enough)
}

/// How a path goes on to this plain name: `.name`, or `["a b"]`.
pub fn member(name: &str) -> String {
    if is_variable_name(name) {
        format!(".{name}")
    } else {
        format!("[{}]", Value::from(literal(name)))
    }
}

/// The path of the response's header of this plain name.
pub fn header(name: &str) -> String {
    format!("headers{}", member(&name.to_lowercase()))
}

/// Whether a placeholder's value is made by the run, as that of `random.uuid` is.
pub fn is_built_in(name: &str) -> bool {
    name == "now" || name.contains('.')
}

/// The variables that a string of a recipe takes.
pub fn variables_in(template: &str) -> Vec<String> {
    Template::parse(template).names().map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use uat_lang::check::{Expectation, NO_FILES, NO_VARIABLES, Observed};

    use super::*;

    #[test]
    fn another_tools_placeholders_become_ours_and_other_braces_stay_text() {
        let ours = template(r#"{"a":{"b":{{ user.id }}}} {{$guid}} {{ {{x"#).unwrap();
        assert_eq!(ours, r#"{"a":{"b":{{user_id}}}} {{random.uuid}} \{{ \{{x"#);
        assert!(template("{{$randomBankAccount}}").is_err());
        assert!(template(r"C:\{{folder}}").is_err());
    }

    #[test]
    fn any_text_can_be_expected() {
        for text in ["it's", r"a\", r"\'", "\"", "{{x}}", r"\{{x}}", "{{{", "a\nb", r"^\d.$", "\0"]
        {
            let observation = json!({ "json": { text: text } });
            let exactly = quote(&format!("^{}$", pattern(&[Piece::Text(text.into())]).unwrap()));
            for claim in [format!("== {}", value(&text.into())), format!("matches {exactly}")] {
                let line = format!("json{} {claim}", member(text));
                let expectation = Expectation::parse(&line).unwrap();
                let seen = Observed::whole(&observation);
                let judgement = expectation.judge(seen, None, NO_VARIABLES, NO_FILES).unwrap();
                assert!(judgement.miss.is_none(), "{line}");
            }
        }
    }
}
