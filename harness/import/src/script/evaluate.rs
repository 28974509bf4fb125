//! Works out what an expression stands for.

use serde_json::Value as Json;

use super::claim::{Claim, Subject};
use super::syntax::Expr;
use super::translator::{Tool, Translator};
use super::value::{Value, rounded, unknown};
use super::{api, client, compare, pattern};
use crate::draft::Why;

impl Translator<'_> {
    pub(super) fn evaluate(&mut self, expression: &Expr) -> Result<Value, Why> {
        self.descend()?;
        let value = self.value_of(expression);
        self.depth -= 1;
        match value? {
            Value::Unknown(why) => Err(why),
            value => value.bounded(),
        }
    }

    fn all(&mut self, expressions: &[Expr]) -> Result<Vec<Value>, Why> {
        expressions.iter().map(|it| self.evaluate(it)).collect()
    }

    fn value_of(&mut self, expression: &Expr) -> Result<Value, Why> {
        let (tool, in_client) = (self.tool, self.tool == Tool::JetBrains);
        Ok(match expression {
            Expr::Name(name) => {
                match self.local(name).map_or_else(|| api::global(name, tool), Ok)? {
                    Value::Api(name) => self.api(name)?,
                    value => value,
                }
            }
            Expr::Number(number) => Value::Literal(rounded(number.clone().into())),
            Expr::Text(text) => Value::Literal((&**text).into()),
            Expr::Regex { pattern, flags } => Value::Regex(pattern::translate(pattern, flags)?),
            Expr::List(items) => Value::List(self.all(items)?),
            Expr::Object(fields) => {
                let field = |(name, it): &(String, Expr)| Ok((name.clone(), self.evaluate(it)?));
                Value::Object(fields.iter().map(field).collect::<Result<_, Why>>()?)
            }
            Expr::Function(function) => Value::Function(function.clone(), self.scopes.len()),
            Expr::Member { object, key, optional } => {
                let (mut object, key) = (self.evaluate(object)?, self.evaluate(key)?);
                if let Value::Subject(subject) = &mut object {
                    subject.has_default |= optional;
                }
                self.link(expression, |it| it.member(object, &key))?
            }
            Expr::Call(callee, arguments) => match self.evaluate(callee)? {
                Value::Api(name) if api::only_logs(&name) => {
                    self.only_shown(arguments)?;
                    if in_client {
                        self.notes.push("a line that only logs is left out".into());
                    }
                    Value::Undefined
                }
                Value::Api(name)
                    if in_client && client::GLOBALS.iter().any(|it| name.starts_with(it)) =>
                {
                    self.client_call(&name, arguments)?
                }
                Value::Api(name) if name == "pm.test" && arguments.len() == 2 => {
                    self.only_shown(&arguments[..1])?;
                    let test = self.evaluate(&arguments[1])?;
                    self.api_call(&name, &[Value::Undefined, test])?
                }
                callee => self.link(expression, |it| {
                    let arguments = it.all(arguments)?;
                    it.call(callee, &arguments)
                })?,
            },
            Expr::Unary(operator, operand) => unary(operator, &self.evaluate(operand)?)?,
            Expr::Binary(left, operator, right) => {
                let left = self.evaluate(left)?;
                let right = if self.is_shown && matches!(*operator, "&&" | "||") {
                    let given = left.truth().ok().filter(|_| *operator == "&&");
                    self.sometimes(given.as_ref(), |it| it.evaluate(right))?
                } else {
                    self.evaluate(right)?
                };
                if in_client && let Some(claim) = client::comparison(&left, operator, &right) {
                    return claim.map(Value::Claim);
                }
                self.binary(&left, operator, &right)?
            }
            Expr::Choice(_) | Expr::New(_) => return unknown(),
            // The client runs its tests last, so each of them would see the last value.
            Expr::Assign(..) if in_client => return unknown(),
            Expr::Assign(target, value) => self.assignment(target, value)?,
        })
    }

    fn assignment(&mut self, target: &Expr, value: &Expr) -> Result<Value, Why> {
        match target {
            Expr::Name(name) => self.bind(name, Some(value), None)?,
            Expr::Member { object, key, .. } => {
                if !matches!(self.evaluate(object)?, Value::Api(it) if it == "tests") {
                    return unknown();
                }
                self.only_shown([&**key])?;
                let claim = self.evaluate(value)?.truth()?;
                self.assert(claim.clone())?;
                // The name has no bearing on the verdict, so it may be any code.
                if let Expr::Text(name) = &**key {
                    self.tests.insert(name.clone(), claim);
                }
            }
            _ => return unknown(),
        }
        Ok(Value::Done)
    }

    fn binary(&mut self, left: &Value, operator: &str, right: &Value) -> Result<Value, Why> {
        Ok(match (left, operator, right) {
            (Value::Subject(subject), "||", Value::Object(fields)) if fields.is_empty() => {
                Value::Subject(Subject { has_default: true, ..subject.clone() })
            }
            (Value::Claim(one), "||", Value::Claim(two)) => Value::Claim(one.or(two)?),
            // Of other values `&&` gives one of the two, and no boolean.
            (Value::Claim(_), "&&", Value::Claim(_)) => {
                Value::Claim(left.truth()?.and(right.truth()?))
            }
            (_, "&&", _) => Value::Truth(left.truth()?.and(right.truth()?)),
            (_, "+", _) if left.is_string() || right.is_string() => {
                Value::text([left.pieces()?, right.pieces()?].concat())
            }
            (_, "in", _) => {
                self.needs(right.subject()?.that("is object"));
                Value::Claim(self.has_member(right.subject()?, left.as_str()?))
            }
            (_, "<" | "<=" | ">" | ">=", _) => {
                self.needs_numbers(left, right);
                Value::Claim(compare::order(left, operator, right)?)
            }
            _ => Value::Claim(compare::binary(left, operator, right)?),
        })
    }

    fn has_member(&mut self, subject: &Subject, name: &str) -> Claim {
        self.needs_a_value(subject);
        subject.member(name).that("exists")
    }

    /// We put times in order, where JavaScript goes by their letters and chai refuses them.
    pub(super) fn needs_numbers(&mut self, left: &Value, right: &Value) {
        if !self.is_shown
            && left.may_be_a_time()
            && right.may_be_a_time()
            && let Ok(subject) = right.subject().or(left.subject())
        {
            self.needs(subject.that("is number"));
        }
    }

    /// `length` counts an object's names too, and an emoji as one.
    pub(super) fn length(&mut self, subject: &Subject) -> Subject {
        if subject.is_list() || self.is_asserted(&subject.that("is array")) {
            return subject.apply("length");
        }
        self.needs_a_value(subject);
        if subject.is_of_any_type() && !self.is_shown {
            self.needs(subject.that("not is object"));
        }
        subject.apply("utf16length")
    }

    fn member(&mut self, object: Value, key: &Value) -> Result<Value, Why> {
        if let (Value::Subject(subject), Value::Literal(Json::Number(index))) = (&object, key) {
            let Some(index) = index.as_u64().filter(|_| !subject.is_matches()) else {
                return unknown();
            };
            self.needs_a_value(subject);
            return Ok(Value::Subject(subject.and(&format!("[{index}]"))));
        }
        let name = key.as_str()?;
        match object {
            Value::Subject(subject) if name == "length" => {
                Ok(Value::Subject(self.length(&subject)))
            }
            Value::Subject(subject) if is_method(name) => {
                if !self.is_either_body(&subject) {
                    self.needs_a_value(&subject);
                }
                Ok(Value::Method(Value::Subject(subject).into(), name.into()))
            }
            Value::Subject(subject) if !subject.is_matches() => {
                self.needs_a_value(&subject);
                Ok(Value::Subject(subject.member(name)))
            }
            Value::Api(object) => self.api_member(&object, name),
            Value::Chain(chain) => self.chain_word(chain, name),
            Value::Method(object, word) => match *object {
                Value::Chain(chain) => self.chain_word(chain.past(&word)?, name),
                // A field that has the name of a method, such as `json.filter.name`.
                Value::Subject(subject) => self.member(Value::Subject(subject.member(&word)), key),
                _ => unknown(),
            },
            Value::Object(fields) => fields
                .into_iter()
                .rfind(|(it, _)| it == name)
                .map_or_else(unknown, |(_, it)| Ok(it)),
            Value::Variable(_) | Value::Literal(_) if name == "toString" => {
                Ok(Value::Method(object.into(), name.into()))
            }
            Value::Regex(_) | Value::List(_) => Ok(Value::Method(object.into(), name.into())),
            _ => unknown(),
        }
    }

    fn call(&mut self, callee: Value, arguments: &[Value]) -> Result<Value, Why> {
        let (object, name) = match callee {
            Value::Api(name) => return self.api_call(&name, arguments),
            Value::Function(function, scopes) => {
                return self.call_function(&function, scopes, arguments);
            }
            Value::Method(object, name) => (*object, name),
            _ => return unknown(),
        };
        match (object, &*name, arguments) {
            (Value::Chain(chain), ..) => self.chain_call(chain, &name, arguments),
            (Value::Regex(it), "test", [text]) => Ok(Value::Claim(it.is_found_in(text.subject()?))),
            (list @ Value::List(_), "includes", [it]) => {
                compare::search(it.subject()?, "in", &list).map(Value::Claim)
            }
            (Value::List(items), "forEach", [Value::Function(function, scopes)])
                if function.parameters.len() == 1 =>
            {
                for item in items {
                    self.call_function(function, *scopes, &[item])?;
                }
                Ok(Value::Undefined)
            }
            (Value::Variable(it), "toString", []) => {
                self.risk = Some("`toString` throws if the variable is null".into());
                Ok(Value::Variable(format!("({it}) text")))
            }
            (it @ Value::Literal(_), "toString", [])
                if !matches!(it, Value::Literal(Json::Null)) =>
            {
                it.pieces().map(Value::text)
            }
            (Value::Subject(subject), ..) => self.subject_method(&subject, &name, arguments),
            _ => Err(format!("uat has nothing like this `{name}`")),
        }
    }

    fn subject_method(
        &mut self,
        subject: &Subject,
        name: &str,
        arguments: &[Value],
    ) -> Result<Value, Why> {
        self.needs_method(subject, name)?;
        let is_single = !subject.is_each && !subject.is_matches();
        Ok(match (name, arguments) {
            ("hasOwnProperty", [name]) => Value::Claim(self.has_member(subject, name.as_str()?)),
            ("has", [part]) if subject.text == "body" => {
                Value::Claim(compare::contains(subject, part)?)
            }
            ("includes", [part]) => Value::Claim(compare::contains(subject, part)?),
            ("indexOf", [part]) => Value::Position(compare::contains(subject, part)?),
            ("startsWith" | "endsWith", [part]) => {
                Value::Claim(subject.that(format!("{} {}", name.to_lowercase(), part.constant()?)))
            }
            ("toLowerCase", []) if is_single => Value::Subject(subject.apply("lower")),
            ("toUpperCase", []) if is_single => Value::Subject(subject.apply("upper")),
            ("toString", []) if is_single => Value::Subject(subject.apply("text")),
            ("trim", []) if is_single => Value::Subject(subject.apply("trim")),
            ("forEach" | "find" | "filter" | "some", [Value::Function(function, scopes)])
                if is_single && !subject.is_derived && function.parameters.len() == 1 =>
            {
                self.needs(subject.that("is array"));
                if name == "forEach" {
                    return self.for_each(subject, function, *scopes);
                }
                let matches = self.matches(subject, function, *scopes)?;
                let any = matches.apply("length").that("> 0");
                // JavaScript may round such a number, and then find more items.
                let may_find_more = matches.text.contains(" number}}");
                match name {
                    "find" => Value::Subject(matches.apply("first")),
                    "some" => Value::Claim(if may_find_more { any.stricter() } else { any }),
                    _ if may_find_more => return Err("JavaScript may round this number".into()),
                    _ => Value::Subject(matches),
                }
            }
            _ => return Err(format!("uat has nothing like this `{name}`")),
        })
    }
}

fn is_method(name: &str) -> bool {
    const METHODS: &[&str] = &[
        "hasOwnProperty",
        "has",
        "includes",
        "indexOf",
        "startsWith",
        "endsWith",
        "toLowerCase",
        "toUpperCase",
        "trim",
        "forEach",
        "find",
        "filter",
        "some",
        "constructor",
        "toString",
    ];
    METHODS.contains(&name)
}

fn unary(operator: &str, operand: &Value) -> Result<Value, Why> {
    Ok(match (operator, operand) {
        ("!", Value::Unset(name)) => Value::Assumed(name.clone()),
        ("!", _) => Value::Claim(operand.truth()?.negated()?),
        ("-", Value::Literal(Json::Number(number))) => {
            Value::Literal(Json::Number(format!("-{number}").parse().or_else(|_| unknown())?))
        }
        ("typeof", _) => Value::TypeOf(operand.subject()?.clone()),
        _ => return unknown(),
    })
}
