//! The JavaScript condition of a `client.assert`, as expectations that hold only where it does.

use std::collections::HashMap;

use serde_json::Value;

use crate::draft::Why;
use crate::hurl::jsonpath::has_a_time;
use crate::script::syntax::Expr;
use crate::text::{self, Piece, quote};

/// The client parses a body only if its media type says JSON.
const IS_JSON: &str = "headers.content-type contains 'json'";

/// What an expression stands for.
#[derive(Debug, Clone, PartialEq)]
pub enum Term {
    /// `client`, `response`, or one of their parts, by its dotted name.
    Api(String),
    /// A path below `json`. With no steps it is `response.body`, which may be text too.
    Json(String),
    Length(String),
    TypeOf(String),
    Header(String),
    Global(String),
    Literal(Value),
    Undefined,
}

/// The names that a script has declared. `None` is one whose value is not known.
#[derive(Debug, Clone, Default)]
pub struct Names(pub HashMap<String, Option<Term>>);

impl Names {
    pub fn term(&self, expr: &Expr) -> Option<Term> {
        Some(match expr {
            Expr::Name(name) if let Some(known) = self.0.get(name) => known.clone()?,
            Expr::Name(name) => match &**name {
                "true" | "false" | "null" => Term::Literal(name.parse().ok()?),
                "undefined" => Term::Undefined,
                "client" | "response" | "request" | "console" | "Array" => Term::Api(name.clone()),
                _ => return None,
            },
            Expr::Number(number) => Term::Literal(number.clone().into()),
            Expr::Text(text) => Term::Literal((&**text).into()),
            Expr::Unary(sign, inner) => match (*sign, self.term(inner)?) {
                ("-", Term::Literal(Value::Number(it))) => {
                    Term::Literal(format!("-{it}").parse().ok()?)
                }
                ("typeof", Term::Json(path)) if path != "json" => Term::TypeOf(path),
                _ => return None,
            },
            Expr::Member { object, key, .. } => member(self.term(object)?, &self.term(key)?)?,
            Expr::Call(function, arguments) => match (self.term(function)?, &arguments[..]) {
                (Term::Api(name), [argument]) => match (&*name, self.term(argument)?) {
                    ("response.headers.valueOf", Term::Literal(Value::String(it))) => {
                        Term::Header(it.to_lowercase())
                    }
                    ("client.global.get", Term::Literal(Value::String(it))) => Term::Global(it),
                    _ => return None,
                },
                _ => return None,
            },
            _ => return None,
        })
    }

    pub fn lines(&self, condition: &Expr) -> Result<Vec<String>, Why> {
        let mut lines = self.holds(condition).ok_or("uat cannot judge this JavaScript")?;
        if lines.iter().any(|it| it.starts_with("json")) {
            lines.insert(0, IS_JSON.into());
        }
        Ok(lines)
    }

    fn holds(&self, condition: &Expr) -> Option<Vec<String>> {
        match condition {
            Expr::Binary(left, "&&", right) => {
                Some([self.holds(left)?, self.holds(right)?].concat())
            }
            Expr::Binary(_, "||", _) => {
                let statuses = self.statuses(condition)?;
                Some(vec![format!("status in [{}]", statuses.join(", "))])
            }
            Expr::Binary(left, sign, right) => match (self.term(left)?, self.term(right)?) {
                (value @ (Term::Literal(_) | Term::Undefined | Term::Global(_)), seen)
                    if sign.contains("==") || *sign == "!=" =>
                {
                    compare(&seen, sign, &value)
                }
                (seen, value) => compare(&seen, sign, &value),
            },
            Expr::Call(function, arguments) if self.term(condition).is_none() => {
                self.call(function, arguments)
            }
            _ => match self.term(condition)? {
                Term::Json(path) => {
                    Some(vec![format!("{path} not in [null, false, 0, '', [], {{}}]")])
                }
                Term::Header(name) => Some(vec![format!("{} not is empty", text::header(&name))]),
                length @ Term::Length(_) => compare(&length, ">", &Term::Literal(0.into())),
                _ => None,
            },
        }
    }

    /// The numbers of `response.status === 200 || response.status === 201`.
    fn statuses(&self, condition: &Expr) -> Option<Vec<String>> {
        match condition {
            Expr::Binary(left, "||", right) => {
                Some([self.statuses(left)?, self.statuses(right)?].concat())
            }
            _ => match &self.holds(condition)?[..] {
                [only] => Some(vec![only.strip_prefix("status == ")?.into()]),
                _ => None,
            },
        }
    }

    fn call(&self, function: &Expr, arguments: &[Expr]) -> Option<Vec<String>> {
        let (Expr::Member { object, key, .. }, [argument]) = (function, arguments) else {
            return None;
        };
        let Expr::Text(method) = &**key else { return None };
        let operator = match &**method {
            "includes" => "contains",
            "startsWith" => "startswith",
            "endsWith" => "endswith",
            _ => "",
        };
        match (self.term(object)?, &**method, self.term(argument)?) {
            (Term::Api(name), "isArray", Term::Json(path)) if name == "Array" => {
                Some(vec![format!("{path} is array")])
            }
            (Term::Json(path), "hasOwnProperty", Term::Literal(Value::String(name))) => {
                Some(vec![format!("{path}{} exists", text::member(&name))])
            }
            (_, _, Term::Literal(value))
                if operator.is_empty() || value.as_str().is_some_and(has_a_time) =>
            {
                None
            }
            (Term::Json(path), _, Term::Literal(value)) if path != "json" => {
                Some(vec![format!("{path} {operator} {}", text::value(&value))])
            }
            (Term::Header(name), _, Term::Literal(value)) => {
                let claim = format!("{} {operator} {}", text::header(&name), text::value(&value));
                Some(vec![only_once(&name), claim])
            }
            _ => None,
        }
    }
}

fn member(object: Term, key: &Term) -> Option<Term> {
    Some(match (object, key) {
        (Term::Api(name), Term::Literal(Value::String(key))) => match &*format!("{name}.{key}") {
            "response.body" => Term::Json("json".into()),
            name => Term::Api(name.into()),
        },
        (Term::Json(path), Term::Literal(Value::String(key))) if key == "length" => {
            Term::Length(path)
        }
        (Term::Json(path), Term::Literal(Value::String(key))) => {
            Term::Json(path + &text::member(key))
        }
        (Term::Json(path), Term::Literal(index)) => {
            Term::Json(format!("{path}[{}]", index.as_u64()?))
        }
        _ => return None,
    })
}

/// `valueOf` gives a header's first value, and we join them all.
pub fn only_once(header: &str) -> String {
    format!("repeated{} not exists", text::member(header))
}

fn compare(seen: &Term, sign: &str, value: &Term) -> Option<Vec<String>> {
    let (ours, is_strict) = match sign {
        "===" | "!==" => (&sign[..2], true),
        "==" | "!=" | "<" | "<=" | ">" | ">=" => (sign, false),
        _ => return None,
    };
    let (mut lines, path) = match seen {
        Term::Api(name) if name == "response.status" => (vec![], "status".to_owned()),
        Term::Api(name) if name == "response.contentType.mimeType" && ours == "==" => {
            let Term::Literal(Value::String(wanted)) = value else { return None };
            let pattern = text::pattern(&[Piece::Text(wanted.clone())]).ok()?;
            return Some(vec![format!(
                "headers.content-type matches {}",
                quote(&format!("^{pattern} *(;|$)"))
            )]);
        }
        Term::TypeOf(path) => {
            let Term::Literal(Value::String(wanted)) = value else { return None };
            return match (ours, &**wanted) {
                ("==", "string" | "number" | "boolean") => {
                    Some(vec![format!("{path} is {wanted}")])
                }
                ("!=", "undefined") => Some(vec![format!("{path} exists")]),
                _ => None,
            };
        }
        Term::Json(path)
            if path == "json" && !matches!(value, Term::Literal(Value::Null) | Term::Undefined) =>
        {
            return None;
        }
        Term::Json(path) => (vec![], path.clone()),
        Term::Length(path) => (vec![format!("{path} not is object")], format!("{path} length")),
        Term::Header(name) if *value == Term::Literal(Value::Null) => {
            let not = match ours {
                "==" => "not ",
                "!=" => "",
                _ => return None,
            };
            return Some(vec![format!("{} {not}exists", text::header(name))]);
        }
        Term::Header(name) => (vec![only_once(name)], text::header(name)),
        _ => return None,
    };
    let exactly = |piece| Some(quote(&format!("^{}$", text::pattern(&[piece]).ok()?)));
    let claim = match (ours, value) {
        ("!=", Term::Undefined) => if is_strict { "exists" } else { "!= null" }.into(),
        ("==", Term::Undefined) if is_strict && matches!(seen, Term::Json(_)) => {
            // JavaScript throws if what should hold the name is missing too.
            lines.push(format!(
                "{} is object",
                path.rsplit_once('.').filter(|it| !it.1.contains(']'))?.0
            ));
            "not exists".into()
        }
        ("==", Term::Literal(Value::Null)) if !is_strict => return None,
        ("==", Term::Literal(Value::String(time))) if has_a_time(time) => {
            format!("matches {}", exactly(Piece::Text(time.clone()))?)
        }
        ("==", Term::Global(name)) => {
            let pattern = exactly(Piece::Placeholder(crate::names::variable(name)))?;
            format!("{}matches {pattern}", if is_strict { "" } else { "text " })
        }
        ("==" | "!=", Term::Literal(value)) | (_, Term::Literal(value @ Value::Number(_))) => {
            format!("{ours} {}", text::value(value))
        }
        _ => return None,
    };
    lines.push(format!("{path} {claim}"));
    Some(lines)
}
