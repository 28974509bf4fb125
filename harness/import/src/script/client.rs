//! The names that a script of JetBrains' HTTP Client finds ready: `client`, `request` and `response`.

use serde_json::Value as Json;

use super::claim::{Atom, Claim, Subject};
use super::syntax::Expr;
use super::translator::Translator;
use super::value::{Value, unknown};
use super::variables::Scope;
use super::{Translation, compare, left};
use crate::draft::Why;
use crate::names;
use crate::text::{self, Piece};

pub const GLOBALS: &[&str] = &["client", "request", "response"];

impl Translator<'_> {
    pub(super) fn client_call(&mut self, name: &str, arguments: &[Expr]) -> Result<Value, Why> {
        let [first, rest @ ..] = arguments else { return unknown() };
        let first = self.evaluate(first);
        match (name, rest) {
            ("client.assert", _) => {
                self.assert(first?.truth()?)?;
                self.only_shown(rest)?;
            }
            ("client.test", [test]) => {
                self.only_shown(&arguments[..1])?;
                let Value::Function(test, scopes) = self.evaluate(test)? else { return unknown() };
                self.call_function(&test, scopes, &[])?;
            }
            ("client.global.get", []) => return self.global(first?.as_str()?),
            ("client.global.set", [value]) => {
                let subject = match self.evaluate(value)?.subject()? {
                    it if it.text == "json" => Subject::path("body"),
                    it => it.clone(),
                };
                self.set(Scope::Global, first?.as_str()?, &Value::Subject(subject), false)?;
            }
            ("request.variables.set", [value]) if !self.has_response => {
                let Value::Literal(value) = self.evaluate(value)? else { return unknown() };
                let value = value.as_str().map_or_else(|| value.to_string(), text::literal);
                self.variables.declared.insert(names::variable(first?.as_str()?), value.into());
            }
            ("response.headers.valueOf", []) => {
                return self.header(first?.as_str()?).map(Value::Subject);
            }
            _ => return Err(format!("uat has nothing like this `{name}`")),
        }
        Ok(Value::Undefined)
    }

    /// Tests run after the rest of the script, so they see what any line of it sets.
    fn global(&self, name: &str) -> Result<Value, Why> {
        let ours = names::variable(name);
        if self.captures.iter().any(|it| it.name == ours)
            || left::variables_set(self.source).any(|(_, it)| it == name)
        {
            return Err("it uses a capture of the same request".into());
        }
        Ok(Value::Variable(format!("{ours} text")))
    }
}

/// The comparisons that are not as in Postman.
pub fn comparison(left: &Value, operator: &str, right: &Value) -> Option<Result<Claim, Why>> {
    let is_header = |it: &Subject| it.text.starts_with("headers") && !it.is_derived;
    let is_global = |it: &Value| matches!(it, Value::Variable(it) if it.ends_with(" text"));
    let one_way = |seen: &Value, value: &Value| {
        Some(match (seen, operator, value) {
            (Value::Api(name), "==" | "===", _) if name == "response.contentType.mimeType" => {
                value.as_str().and_then(has_media_type)
            }
            // A header that is missing is null, and never undefined.
            (Value::Subject(it), "==" | "===" | "!=" | "!==", Value::Literal(Json::Null))
                if is_header(it) =>
            {
                it.that("exists").negated_if(operator.starts_with('='))
            }
            (Value::Subject(it), "===" | "!==", Value::Undefined) | (Value::TypeOf(it), ..)
                if is_header(it) =>
            {
                unknown()
            }
            // A global is text, which `==` finds equal to the number that it spells.
            (Value::Subject(it), "==", _) if is_global(value) && !it.is_each => {
                compare::equal(&Value::Subject(it.apply("text")), value, false)
                    .map(|same| same.and(it.that("not is boolean")).stricter())
            }
            (_, "<" | "<=" | ">" | ">=", _) if is_global(value) => unknown(),
            _ => return None,
        })
    };
    one_way(left, right).or_else(|| one_way(right, left))
}

fn has_media_type(name: &str) -> Result<Claim, Why> {
    let pattern = format!("^{} *(;|$)", text::pattern(&[Piece::Text(name.into())])?);
    Ok(Subject::path("headers.content-type")
        .that(format!("matches {}", text::quote(&pattern)))
        .stricter())
}

/// Refuses what would hold here and not in the client.
pub fn check(atom: &Atom) -> Result<(), Why> {
    let subject = &*atom.subject.text;
    let (operator, operand) = atom.test.split_once(' ').unwrap_or((&atom.test, ""));
    let is_whole = ["json", "json lower", "json upper", "json trim"].contains(&subject);
    if is_whole && !["is", "exists", "not"].contains(&operator) && operand != "null" {
        return Err("the body may be text or JSON".into());
    }
    Ok(())
}

/// Adds that the response is JSON where it is read so, since the client goes by the media type.
/// Lets a header come twice where only its presence counts.
pub fn adjust(Translation { expect, captures, .. }: &mut Translation) {
    let subjects = captures.iter().map(|it| &it.subject);
    let uses: Vec<_> = expect.iter().chain(subjects).cloned().collect();
    expect.retain(|line| {
        let name = line.strip_prefix("repeated").and_then(|it| it.strip_suffix(" not exists"));
        name.is_none_or(|name| {
            uses.iter().any(|it| it.contains(&format!("headers{name}")) && !it.ends_with(" exists"))
        })
    });
    if uses
        .iter()
        .any(|it| it.starts_with("json") || it.contains(" json.") || it.contains(" json["))
    {
        expect.insert(0, "headers.content-type contains 'json'".into());
    }
}
