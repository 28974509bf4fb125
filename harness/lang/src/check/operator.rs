//! The operators of an expectation, and how each reads its value.

use serde_json::Value;

use super::compare::{Relation, type_name};
use super::cursor::Cursor;
use super::pattern::{Pattern, RegexCache};
use super::template::is_name_char;
use super::{JsonTemplate, SyntaxError, Template, clip, did_you_mean, nearest, number, operand};

const WORDS: &str =
    "contains startswith endswith matches in includes is exists schema changed unchanged increased";
const TYPES: [&str; 7] = ["string", "number", "integer", "boolean", "array", "object", "null"];

#[derive(Debug, Clone)]
pub(super) enum Operator {
    Relation(Relation, JsonTemplate),
    /// `quoted` is the value again if it stood in quotes: the text to look for in a string.
    Contains {
        value: JsonTemplate,
        quoted: Option<Template>,
    },
    StartsWith(Text),
    EndsWith(Text),
    Matches(Pattern),
    /// `matches {{name}}`: the variable holds the regular expression.
    MatchesVariable(Template, RegexCache),
    In(JsonTemplate),
    Includes(JsonTemplate),
    Is(&'static str),
    Exists,
    Schema(String),
    /// `changed`, `unchanged` and `increased`: a relation to the value beforehand.
    Since(Relation),
}

/// The value of an operator that works on text.
#[derive(Debug, Clone)]
pub(super) struct Text {
    pub template: Template,
    /// A bare placeholder has to hold a string, while quotes make text of any value.
    pub quoted: bool,
}

impl Operator {
    /// Reads an operator and its value. Also gives the operator as it was written.
    pub fn parse<'a>(cursor: &mut Cursor<'a>) -> Result<(&'a str, Self), SyntaxError> {
        cursor.skip_space();
        let name = match cursor.take_while(|c| "=!<>~≠≤≥".contains(c)) {
            "" => cursor.word(),
            symbol => symbol,
        };
        cursor.skip_space();
        let operator = match name {
            "" => return Err(cursor.expected("an operator such as `==` or `exists`")),
            "contains" => {
                let quoted = cursor.at_quote().then(|| operand::string(&mut cursor.clone()));
                Self::Contains { quoted: quoted.transpose()?, value: operand::value(cursor)? }
            }
            "startswith" => Self::StartsWith(text(cursor)?),
            "endswith" => Self::EndsWith(text(cursor)?),
            "matches" => match text(cursor)? {
                Text { template, quoted: true } => Self::Matches(Pattern::new(template)?),
                Text { template, .. } => Self::MatchesVariable(template, RegexCache::default()),
            },
            "in" if !cursor.rest().starts_with('[') && !cursor.rest().contains("{{") => {
                return Err(cursor.expected("a list such as `[200, 204]`"));
            }
            "in" => Self::In(operand::value(cursor)?),
            "includes" => Self::Includes(operand::value(cursor)?),
            "is" => Self::Is(type_word(cursor)?),
            "exists" => Self::Exists,
            "schema" => Self::Schema(file(cursor)?),
            "changed" => Self::Since(Relation::NotEqual),
            "unchanged" => Self::Since(Relation::Equal),
            "increased" => Self::Since(Relation::Greater),
            _ => {
                let known = Relation::SYMBOLS.iter().find(|(symbol, _)| *symbol == name);
                Self::Relation(known.ok_or_else(|| unknown(name))?.1, operand::value(cursor)?)
            }
        };
        Ok((name, operator))
    }

    pub fn names(&self) -> Vec<&str> {
        match self {
            Self::Relation(_, value)
            | Self::Contains { value, .. }
            | Self::In(value)
            | Self::Includes(value) => value.names(),
            Self::StartsWith(Text { template, .. })
            | Self::EndsWith(Text { template, .. })
            | Self::Matches(Pattern { template, .. })
            | Self::MatchesVariable(template, _) => template.names().collect(),
            Self::Is(_) | Self::Exists | Self::Schema(_) | Self::Since(_) => Vec::new(),
        }
    }
}

pub(super) fn has_type(value: &Value, name: &str) -> bool {
    type_name(value) == name
        || name == "integer" && value.as_number().is_some_and(number::is_integer)
}

fn unknown(name: &str) -> SyntaxError {
    let meant = match name {
        "=" | "===" | "eq" | "equals" => Some("==".to_owned()),
        "<>" | "!==" | "≠" | "ne" => Some("!=".to_owned()),
        "=<" | "≤" => Some("<=".to_owned()),
        "=>" | "≥" => Some(">=".to_owned()),
        "~" | "=~" | "~=" => Some("matches".to_owned()),
        "count" | "size" => Some("length".to_owned()),
        _ => nearest(name, WORDS.split(' ').chain(["length", "number", "not"])),
    };
    let help = match meant {
        Some(meant) if meant == name => {
            "the order is `PATH [length|number] [not] OPERATOR [VALUE]`".to_owned()
        }
        Some(meant) => format!("did you mean `{meant}`?"),
        None => format!("the operators are == != < <= > >= {WORDS}"),
    };
    SyntaxError::new(format!("unknown operator `{}`", clip(name, 40))).help(help)
}

fn text(cursor: &mut Cursor) -> Result<Text, SyntaxError> {
    if cursor.at_quote() {
        return Ok(Text { template: operand::string(cursor)?, quoted: true });
    }
    let template = cursor.placeholder().ok_or_else(|| cursor.expected("a string in quotes"))?;
    Ok(Text { template, quoted: false })
}

fn type_word(cursor: &mut Cursor) -> Result<&'static str, SyntaxError> {
    let word = if cursor.at_quote() {
        let start = cursor.offset();
        operand::string(cursor)?;
        cursor.since(start).trim_matches(['\'', '"'])
    } else if cursor.rest().starts_with(is_name_char) {
        cursor.word()
    } else {
        return Err(cursor.expected("a type such as `string`"));
    };
    TYPES.into_iter().find(|name| *name == word).ok_or_else(|| {
        let help = match word {
            "not" => Some("did you mean `not is`?".to_owned()),
            _ => did_you_mean(word, TYPES),
        };
        SyntaxError::new(format!("unknown type `{}`", clip(word, 40)))
            .help(help.unwrap_or_else(|| format!("the types are {}", TYPES.join(" "))))
    })
}

fn file(cursor: &mut Cursor) -> Result<String, SyntaxError> {
    let template = if cursor.at_quote() {
        operand::string(cursor)?
    } else if cursor.rest().starts_with(|c| is_name_char(c) || c == '.' || c == '/') {
        Template::parse(cursor.take_while(|_| true))
    } else {
        return Err(cursor.expected("the path of a JSON Schema file"));
    };
    template.as_literal().map(str::to_owned).ok_or_else(|| {
        SyntaxError::new("the path of a schema cannot hold a placeholder")
            .help("schemas are read before the app starts")
    })
}
