//! The names that a script finds ready: Postman's, and some of JavaScript's own.

use super::chai::Chain;
use super::claim::Subject;
use super::client;
use super::translator::{Tool, Translator};
use super::value::{Value, unknown};
use super::variables::Scope;
use crate::draft::Why;
use crate::text;

const GLOBALS: &[&str] = &[
    "pm",
    "postman",
    "tests",
    "environment",
    "globals",
    "request",
    "responseBody",
    "responseCode",
    "responseTime",
];
const JAVASCRIPT: &[&str] = &["console", "JSON", "Array", "Number", "Object", "Date", "parseFloat"];
/// The members of those that are always objects. A member of any other may be one of nothing.
const OBJECTS: &str = "pm.info pm.request pm.request.url pm.request.headers pm.response \
    pm.response.headers pm.cookies pm.variables pm.environment pm.globals pm.collectionVariables \
    pm.iterationData pm.execution request.headers client.global response.headers \
    response.contentType";
/// All that the `console` of newman's sandbox has.
const CONSOLE: [&str; 6] = ["log", "info", "warn", "error", "debug", "clear"];

pub fn only_logs(function: &str) -> bool {
    function == "client.log"
        || function.strip_prefix("console.").is_some_and(|it| CONSOLE.contains(&it))
}

pub fn global(name: &str, tool: Tool) -> Result<Value, Why> {
    let own = if tool == Tool::Postman { GLOBALS } else { client::GLOBALS };
    Ok(match name {
        "undefined" => Value::Undefined,
        "null" => Value::Literal(serde_json::Value::Null),
        "true" | "false" => Value::Literal((name == "true").into()),
        _ if own.contains(&name) || JAVASCRIPT.contains(&name) => Value::Api(name.into()),
        _ => return Err(format!("uat has nothing like `{name}`")),
    })
}

/// The part of the response that a name stands for.
fn part_of_response(name: &str) -> Option<&'static str> {
    Some(match name {
        "pm.response.code" | "responseCode.code" | "response.status" => "status",
        "pm.response.responseTime" | "responseTime" => "duration_ms",
        "responseBody" => "body",
        "response.body" => "json",
        _ => return None,
    })
}

pub fn is_of_the_response(path: &str) -> bool {
    path.trim_start_matches("pm.").starts_with("response")
}

/// The scope that an object such as `pm.globals` holds.
pub fn scope(object: &str) -> Option<Scope> {
    Some(match object {
        "pm.globals" | "Global" | "globals" | "client.global" => Scope::Global,
        "pm.collectionVariables" => Scope::Collection,
        "pm.environment" | "Environment" | "environment" => Scope::Environment,
        "pm.variables" => Scope::Local,
        _ => return None,
    })
}

impl Translator<'_> {
    fn response(&self, path: impl Into<String>) -> Result<Subject, Why> {
        if self.has_response {
            Ok(Subject::path(path))
        } else {
            Err("there is no response yet".into())
        }
    }

    pub(super) fn api(&mut self, name: String) -> Result<Value, Why> {
        match part_of_response(&name) {
            Some(path) => self.response(path).map(Value::Subject),
            None if name == "pm.response.to" => {
                self.response("").map(|_| Chain::on(Value::Api("pm.response".into())))
            }
            None => Ok(Value::Api(name)),
        }
    }

    /// Whether a global name, or a path from one, has members to read.
    pub(super) fn is_present(&self, path: &str) -> bool {
        match path {
            "undefined" | "null" => false,
            "request.variables" => self.tool == Tool::JetBrains,
            "pm.request.body" => self.sent.is_some(),
            _ if !self.has_response && is_of_the_response(path) => false,
            _ => !path.contains('.') || OBJECTS.split_whitespace().any(|it| it == path),
        }
    }

    pub(super) fn api_member(&mut self, object: &str, name: &str) -> Result<Value, Why> {
        match (object, scope(object)) {
            ("tests", _) => {
                self.tests.get(name).cloned().map_or_else(unknown, |it| Ok(Value::Claim(it)))
            }
            ("globals" | "environment", Some(scope)) => self.variables.get(scope, name),
            _ if !self.is_present(object) => Err(format!("uat cannot follow `{object}.{name}`")),
            _ => self.api(format!("{object}.{name}")),
        }
    }

    pub(super) fn api_call(&mut self, name: &str, arguments: &[Value]) -> Result<Value, Why> {
        let (object, method) = name.rsplit_once('.').unwrap_or_default();
        if let Some(scope) = scope(object).filter(|_| object.starts_with("pm.")) {
            return self.variables_call(scope, method, arguments);
        }
        let header = |name: &Value| self.response(text::header(name.as_str()?));
        let cookie =
            |name: &Value| self.response(format!("cookies{}", text::member(name.as_str()?)));
        Ok(match (name, arguments) {
            ("pm.test", [_, Value::Function(test, scopes)]) if test.parameters.is_empty() => {
                self.call_function(test, *scopes, &[])?;
                Value::Undefined
            }
            ("pm.test", [Value::Literal(name)]) => {
                self.notes.push(format!("the test {name} has no code, and is left out"));
                Value::Undefined
            }
            ("JSON.parse", [Value::Api(it)])
                if it == "pm.request.body.raw" || it == "request.data" =>
            {
                self.sent.map_or_else(unknown, super::sent::parse)?
            }
            ("pm.response.headers.get" | "postman.getResponseHeader", [name]) => {
                Value::Subject(self.header(name.as_str()?)?)
            }
            ("pm.expect", [target, ..]) => Chain::on(target.clone()),
            ("pm.response.json", []) => self.json()?,
            ("JSON.parse", [Value::Subject(it)]) if it.text == "body" => self.json()?,
            ("pm.response.text", []) => Value::Subject(self.response("body")?),

            ("pm.response.headers.has", [name]) => Value::Claim(header(name)?.that("exists")),
            ("pm.cookies.get", [name]) => Value::Subject(cookie(name)?),
            ("pm.cookies.has", [name]) => Value::Claim(cookie(name)?.that("exists")),
            ("Array.isArray", [it]) => Value::Claim(it.subject()?.that("is array")),
            ("Number.isInteger", [it]) => Value::Claim(it.subject()?.that("is integer")),
            ("Object.keys", [Value::Subject(it)]) if !it.is_each => {
                self.needs_a_value(it);
                Value::Subject(it.apply("keys"))
            }
            ("Number", [Value::Subject(it)]) if !it.is_each => Value::Subject(it.apply("number")),
            ("Number" | "parseFloat", [Value::Variable(it) | Value::Unset(it)]) => {
                Value::Variable(format!("{it} number"))
            }
            ("Date.now", []) => Value::Variable("(now epoch) * 1000".into()),
            _ if object == "postman" => return self.older_call(method, arguments),
            _ => return Err(format!("uat has nothing like this `{name}`")),
        })
    }

    /// Of a header that comes twice Postman takes the last and JetBrains the first, where ours joins them.
    pub(super) fn header(&mut self, name: &str) -> Result<Subject, Why> {
        let header = self.response(text::header(name))?;
        if !self.is_shown && !name.eq_ignore_ascii_case("content-type") {
            self.needs(
                Subject::path("repeated").member(&name.to_lowercase()).that("exists").negated()?,
            );
        }
        Ok(header)
    }

    /// The script ends with an error if the body is no JSON.
    fn json(&mut self) -> Result<Value, Why> {
        let json = self.response("json")?;
        self.needs(json.that("exists"));
        Ok(Value::Subject(json))
    }

    fn variables_call(
        &mut self,
        scope: Scope,
        method: &str,
        arguments: &[Value],
    ) -> Result<Value, Why> {
        match (method, arguments) {
            ("get", [name]) => return self.variables.get(scope, name.as_str()?),
            ("replaceIn", [text]) if scope == Scope::Local => {
                let mut pieces = self.variables.pieces(text.as_str()?)?;
                if let [text::Piece::Placeholder(it)] = &mut pieces[..]
                    && matches!(&**it, "random.int" | "now epoch")
                {
                    *it += " text";
                }
                return Ok(Value::text(pieces));
            }
            ("set", [name, value]) => self.set(scope, name.as_str()?, value, false)?,
            ("unset", [name]) if self.is_unconditional() => {
                self.variables.unset(scope, name.as_str()?);
            }
            _ => return Err(format!("uat has nothing like this `{method}`")),
        }
        Ok(Value::Undefined)
    }

    /// `postman.setEnvironmentVariable` and its like, which store any value as a string.
    fn older_call(&mut self, method: &str, arguments: &[Value]) -> Result<Value, Why> {
        let verb = ["get", "set", "clear"].into_iter().find_map(|verb| {
            Some((verb, scope(method.strip_prefix(verb)?.strip_suffix("Variable")?)?))
        });
        match (verb, arguments) {
            (Some(("set", scope)), [name, value]) => {
                self.set(scope, name.as_str()?, value, true).map(|()| Value::Undefined)
            }
            (Some(("clear", scope)), _) => self.variables_call(scope, "unset", arguments),
            (Some((verb, scope)), _) => self.variables_call(scope, verb, arguments),
            (None, _) => Err(format!("uat has nothing like `postman.{method}`")),
        }
    }
}
