//! What stands between one pair of double braces.

use serde_json::Value;

use super::cursor::Cursor;
use super::expr::{Expr, Over};
use super::variables::leading_variable;
use super::{Lookup, SyntaxError, Template, Unbound, clip};

/// Braces that do not close within this many bytes are text.
const LONGEST: usize = 2000;

/// Whether `name` is one undotted name: letters, digits, `_` and `-`, not starting with a digit.
pub fn is_variable_name(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_numeric()) && name.chars().all(is_name_char)
}

pub(super) fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '-'
}

#[derive(Debug, Clone)]
pub struct Placeholder {
    inside: Box<str>,
    form: Form,
}

#[derive(Debug, Clone)]
enum Form {
    Variable,
    Expression(Box<Expr>),
    /// An expression in running text, where the braces may be another language's. It is filled only
    /// if it opens with a variable in scope, and is otherwise the text given here.
    IfInScope(Box<(Expr, Template)>),
}

impl Placeholder {
    /// The `{{name}}` or `{{name.name}}` that opens `text`, and the text after it.
    pub(super) fn leading_name(text: &str) -> Option<(Self, &str)> {
        let inside = text.strip_prefix("{{")?.trim_start_matches([' ', '\t']);
        let (name, rest) = inside.split_at(inside.find(|c| !is_name_char(c) && c != '.')?);
        let rest = rest.trim_start_matches([' ', '\t']).strip_prefix("}}")?;
        if !name.split('.').all(is_variable_name) {
            return None;
        }
        let path = (leading_variable(name) != name)
            .then(|| Expr::parse(&mut Cursor::new(name), Over::Variables).ok())
            .flatten()
            .filter(|path| path.source() == name);
        let form = path.map_or(Form::Variable, |path| Form::Expression(path.into()));
        Some((Self { inside: name.into(), form }, rest))
    }

    /// Reads the placeholder that comes next, where braces can mean nothing else.
    pub(super) fn parse(cursor: &mut Cursor) -> Result<Self, SyntaxError> {
        if let Some((name, rest)) = Self::leading_name(cursor.rest()) {
            cursor.skip(cursor.rest().len() - rest.len());
            return Ok(name);
        }
        let (inside, expr) = Self::expression(cursor)?;
        Ok(Self { inside: inside.into(), form: Form::Expression(expr.into()) })
    }

    fn expression<'a>(cursor: &mut Cursor<'a>) -> Result<(&'a str, Expr), SyntaxError> {
        cursor.require("{{")?;
        cursor.enter()?;
        let start = cursor.offset();
        let expr = Expr::parse(cursor, Over::Variables)?;
        cursor.skip_space();
        let inside = cursor.since(start);
        if !cursor.eat("}}") {
            return Err(expr.stray_text(cursor, "`}}`"));
        }
        cursor.leave();
        Ok((inside, expr))
    }

    /// Reads braces in running text that hold more than a name, and gives the text after them.
    /// `None` if they are plainly not ours.
    pub(super) fn leading_expression(text: &str) -> Option<Result<(Self, &str), Stray>> {
        let window = &text[..text.floor_char_boundary(LONGEST)];
        let opening = window.strip_prefix("{{")?.trim_start_matches([' ', '\t', '(']);
        let length = opening.find(|c| !is_name_char(c) && c != '.' && c != '$')?;
        let name = leading_variable(&opening[..length]);
        if !name.trim_start_matches('$').starts_with(|c: char| c.is_alphabetic() || c == '_') {
            return None;
        }
        let line = window.lines().next()?;
        let written = &line[..line.find("}}")? + 2];
        let mut cursor = Cursor::new(line);
        Some(match Self::expression(&mut cursor) {
            Ok((inside, expr)) if expr.opening_variable() == Some(name) => {
                let (braces, rest) = text.split_at(cursor.offset());
                // `typed` is for a variable from the command line, which is easily forgotten there.
                let form = if inside.split_whitespace().nth(1) == Some("typed") {
                    Form::Expression(expr.into())
                } else {
                    Form::IfInScope((expr, Template::of_names(braces)).into())
                };
                Ok((Self { inside: inside.into(), form }, rest))
            }
            Ok(_) => return None,
            Err(error) => Err(Stray::new(written, name, &error)),
        })
    }

    /// The text between the braces.
    pub fn inside(&self) -> &str {
        &self.inside
    }

    /// The variables that it takes.
    pub fn names(&self) -> Vec<&str> {
        match &self.form {
            Form::Variable => vec![&self.inside],
            Form::Expression(expr) => expr.names(),
            Form::IfInScope(both) => both.0.names(),
        }
    }

    /// If the braces may be text: the variable whose absence makes them so, and that text.
    pub fn text_unless(&self) -> Option<(&str, &Template)> {
        match &self.form {
            Form::IfInScope(both) => Some((both.0.opening_variable()?, &both.1)),
            _ => None,
        }
    }

    /// Whether it has a function, as other languages' braces hardly would.
    pub fn calls_a_function(&self) -> bool {
        matches!(&self.form, Form::IfInScope(both) if both.0.function_count() > 0)
    }

    /// The text that the braces are, if they are not to be filled from `lookup`.
    pub(super) fn as_text(&self, lookup: Lookup) -> Option<&Template> {
        let (opening, text) = self.text_unless()?;
        (!lookup.has(opening) && lookup.stand_in(&self.inside).is_none()).then_some(text)
    }

    pub(super) fn value(&self, lookup: Lookup) -> Result<Value, Unbound> {
        let value = match &self.form {
            Form::Variable => lookup.get(&self.inside),
            Form::Expression(expr) => self.work_out(expr, lookup),
            Form::IfInScope(both) => self.work_out(&both.0, lookup),
        };
        value.or_else(|error| lookup.stand_in(&self.inside).ok_or(error))
    }

    fn work_out(&self, expr: &Expr, lookup: Lookup) -> Result<Value, Unbound> {
        expr.fill(lookup)?.take(None).map_err(|miss| {
            let cause = format!("cannot work out {{{{{}}}}}: saw {}", self.inside, miss.seen);
            Unbound::because(self.inside.trim(), cause)
        })
    }
}

/// Braces that stay text, although they open as a placeholder does.
#[derive(Debug, Clone)]
pub struct Stray {
    pub written: String,
    /// They are a likely mistake where this is a variable. `None` if they are one anywhere.
    pub opening: Option<String>,
    pub help: String,
}

impl Stray {
    fn new(written: &str, opening: &str, error: &SyntaxError) -> Self {
        let written = clip(written, 80).into_owned();
        let Some(dynamic) = opening.strip_prefix('$') else {
            let help = error.help.as_ref().map(|help| format!("; {help}")).unwrap_or_default();
            return Self { written, opening: Some(opening.into()), help: format!("{error}{help}") };
        };
        // The dynamic variables of Postman, Bruno and the editors' HTTP clients.
        let ours = match dynamic {
            "guid" | "uuid" | "randomUUID" | "random.uuid" => "random.uuid",
            "timestamp" => "now epoch",
            "isoTimestamp" | "datetime" => "now",
            "randomInt" | "random.integer" => "random.int",
            "randomEmail" | "randomExampleEmail" | "random.email" => "random.email",
            _ if dynamic.starts_with("random") => "random.text",
            _ => {
                let help = format!("a variable has no `$`: write {{{{{dynamic}}}}}");
                return Self { written, opening: Some(dynamic.into()), help };
            }
        };
        Self { written, opening: None, help: format!("write {{{{{ours}}}}}") }
    }
}
