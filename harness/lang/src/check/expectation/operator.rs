//! The operators of an expectation, and how each reads its value.

use crate::check::compare::Relation;
use crate::check::cursor::Cursor;
use crate::check::expr::{Expr, Function, Over};
use crate::check::pattern::{Pattern, RegexCache};
use crate::check::placeholder::is_name_char;
use crate::check::property::Property;
use crate::check::{SyntaxError, Template, clip, did_you_mean, nearest, operand};

const WORDS: &str = "contains startswith endswith matches in includes is exists near schema snapshot \
    changed unchanged increased decreased";

#[derive(Debug, Clone)]
pub(super) enum Operator {
    Relation(Relation, Expr),
    Contains(Text),
    StartsWith(Text),
    EndsWith(Text),
    Matches(Pattern),
    /// `matches {{name}}`: the value is the regular expression.
    MatchesValue(Expr, RegexCache),
    In(Expr),
    Includes(Expr),
    Is(Property),
    Exists,
    /// The value, and how far from it the subject may be.
    Near(Box<(Expr, Expr)>),
    Schema(String),
    Snapshot(Template),
    /// `changed`, `unchanged`, `increased` and `decreased`: a relation to the value beforehand, and
    /// perhaps by how much.
    Since(Relation, Option<Expr>),
}

/// The value of an operator that works on text.
#[derive(Debug, Clone)]
pub(super) struct Text {
    pub value: Expr,
    /// The value again, if it is just a quoted string. Quotes make text of any placeholder in them.
    pub quoted: Option<Box<Template>>,
}

impl Operator {
    /// Reads an operator and its value. Also gives the operator as it was written.
    pub fn parse(cursor: &mut Cursor, over: Over) -> Result<(&'static str, Self), SyntaxError> {
        cursor.skip_space();
        let name = match cursor.take_while(|c| "=!<>~≠≤≥".contains(c)) {
            "" => cursor.word(),
            symbol => symbol,
        };
        let symbols = Relation::SYMBOLS.iter().map(|(symbol, _)| *symbol);
        let name =
            symbols.chain(WORDS.split(' ')).find(|it| *it == name).ok_or_else(|| unknown(name))?;
        cursor.skip_space();
        let operator = match name {
            "contains" => Self::Contains(text(cursor, over)?),
            "startswith" => Self::StartsWith(string(cursor, over)?),
            "endswith" => Self::EndsWith(string(cursor, over)?),
            "matches" => match string(cursor, over)? {
                Text { quoted: Some(template), .. } => Self::Matches(Pattern::new(*template)?),
                Text { value, .. } => Self::MatchesValue(value, RegexCache::default()),
            },
            "in" => {
                let wrong = cursor.expected("a list such as `[200, 204]`");
                let list = Expr::parse(cursor, over).map_err(|error| match error.help {
                    None if !cursor.rest().is_empty() => wrong.clone(),
                    _ => error,
                })?;
                if list.as_literal().is_some_and(|it| !it.is_array()) {
                    return Err(wrong);
                }
                Self::In(list)
            }
            "includes" => Self::Includes(Expr::parse(cursor, over)?),
            "is" => Self::Is(property(cursor)?),
            "exists" => Self::Exists,
            "near" => Self::Near(near(cursor, over)?.into()),
            "schema" => Self::Schema(schema_file(cursor)?),
            "snapshot" => Self::Snapshot(file(cursor, "the path of a snapshot file")?),
            "changed" => Self::Since(Relation::NotEqual, None),
            "unchanged" => Self::Since(Relation::Equal, None),
            "increased" | "decreased" => {
                let by = cursor.eat_word("by").then(|| Expr::parse(cursor, over)).transpose()?;
                Self::Since(
                    if name == "increased" { Relation::Greater } else { Relation::Less },
                    by,
                )
            }
            _ => {
                let known = Relation::SYMBOLS.iter().find(|(symbol, _)| *symbol == name);
                Self::Relation(known.ok_or_else(|| unknown(name))?.1, Expr::parse(cursor, over)?)
            }
        };
        Ok((name, operator))
    }

    /// Its value, and the tolerance of `near`.
    pub fn values(&self) -> [Option<&Expr>; 2] {
        match self {
            Self::Relation(_, value)
            | Self::Contains(Text { value, .. })
            | Self::StartsWith(Text { value, .. })
            | Self::EndsWith(Text { value, .. })
            | Self::MatchesValue(value, _)
            | Self::In(value)
            | Self::Includes(value) => [Some(value), None],
            Self::Since(_, by) => [by.as_ref(), None],
            Self::Near(both) => [Some(&both.0), Some(&both.1)],
            Self::Matches(_) | Self::Is(_) | Self::Exists | Self::Schema(_) | Self::Snapshot(_) => {
                [None, None]
            }
        }
    }

    /// Its text, if it has one that is no expression.
    pub fn template(&self) -> Option<&Template> {
        match self {
            Self::Matches(Pattern { template, .. }) | Self::Snapshot(template) => Some(template),
            _ => None,
        }
    }
}

fn unknown(name: &str) -> SyntaxError {
    let operator = match name {
        "=" | "===" | "eq" | "equals" => Some("==".to_owned()),
        "<>" | "!==" | "≠" | "ne" => Some("!=".to_owned()),
        "=<" | "≤" => Some("<=".to_owned()),
        "=>" | "≥" => Some(">=".to_owned()),
        "~" | "=~" | "~=" => Some("matches".to_owned()),
        _ if Property::named(name).is_some_and(|it| !it.is_type()) => Some(format!("is {name}")),
        _ => nearest(name, WORDS.split_whitespace().chain(["not"]).chain(Function::names())),
    };
    let meant = operator.or_else(|| Function::nearest(name));
    let help = match &meant {
        Some(meant) if meant == name => {
            "the order is `[every|some] PATH [FUNCTION…] [not] OPERATOR [VALUE]`".to_owned()
        }
        Some(meant) => format!("did you mean `{meant}`?"),
        None => format!("the operators are == != < <= > >= {WORDS}; {}", Function::listing()),
    };
    let what = match meant {
        Some(meant) if meant != name && Function::named(&meant).is_some() => "function",
        None if name.starts_with(char::is_alphabetic) => "operator or function",
        _ => "operator",
    };
    SyntaxError::new(format!("unknown {what} `{}`", clip(name, 40))).help(help)
}

fn text(cursor: &mut Cursor, over: Over) -> Result<Text, SyntaxError> {
    let quoted = cursor.at_quote().then(|| operand::string(&mut cursor.clone())).transpose()?;
    let value = Expr::parse(cursor, over)?;
    Ok(Text { quoted: quoted.filter(|_| value.is_bare()).map(Box::new), value })
}

fn string(cursor: &mut Cursor, over: Over) -> Result<Text, SyntaxError> {
    let wrong = cursor.expected("a string in quotes");
    if !cursor.rest().starts_with(|c: char| c.is_alphabetic() || "'\"{($_".contains(c)) {
        return Err(wrong);
    }
    let text = text(cursor, over)?;
    if text.value.as_literal().is_some_and(|it| !it.is_string()) { Err(wrong) } else { Ok(text) }
}

fn near(cursor: &mut Cursor, over: Over) -> Result<(Expr, Expr), SyntaxError> {
    let value = Expr::parse(cursor, over)?;
    if !["+-", "±", "+/-"].iter().any(|it| cursor.eat_spaced(it)) {
        let help = "write it as in `near 10 +- 0.5` or `near {{now}} +- 5s`";
        return Err(cursor.expected("`+-` and a tolerance").help(help));
    }
    Ok((value, Expr::parse(cursor, over)?))
}

fn property(cursor: &mut Cursor) -> Result<Property, SyntaxError> {
    let word = if cursor.at_quote() {
        let start = cursor.offset();
        operand::string(cursor)?;
        cursor.since(start).trim_matches(['\'', '"'])
    } else if cursor.rest().starts_with(is_name_char) {
        cursor.word()
    } else {
        return Err(cursor.expected("a type such as `string`"));
    };
    Property::named(word).ok_or_else(|| {
        let help = match word {
            "not" => Some("did you mean `not is`?".to_owned()),
            "sorted" => Some("did you mean `ascending`?".to_owned()),
            _ => did_you_mean(word, Property::names()),
        };
        let all = || format!("`is` takes {}", Property::names().collect::<Vec<_>>().join(" "));
        SyntaxError::new(format!("unknown type `{}`", clip(word, 40)))
            .help(help.unwrap_or_else(all))
    })
}

fn file(cursor: &mut Cursor, what: &str) -> Result<Template, SyntaxError> {
    if cursor.at_quote() {
        operand::string(cursor)
    } else if cursor.rest().starts_with(|c| is_name_char(c) || "./{".contains(c)) {
        Ok(Template::parse(cursor.take_while(|_| true)))
    } else {
        Err(cursor.expected(what))
    }
}

fn schema_file(cursor: &mut Cursor) -> Result<String, SyntaxError> {
    let template = file(cursor, "the path of a JSON Schema file")?;
    template.as_literal().map(str::to_owned).ok_or_else(|| {
        SyntaxError::new("the path of a schema cannot hold a placeholder")
            .help("schemas are read before the app starts")
    })
}
