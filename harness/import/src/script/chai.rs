//! The chains of `pm.expect(…)` and `pm.response.to`.

use serde_json::Value as Json;

use super::claim::{Claim, Subject};
use super::translator::Translator;
use super::value::{Value, unknown};
use super::{compare, status};
use crate::draft::Why;
use crate::text;

/// Words that only make a chain read well.
const FILLERS: &[&str] = &[
    "to", "be", "been", "is", "that", "which", "and", "has", "have", "with", "at", "of", "same",
    "but", "does", "still", "also", "all", "own",
];

#[derive(Debug, Clone)]
pub struct Chain {
    pub target: Value,
    /// Such as `not` and `deep`. Each lasts to the end of the chain.
    flags: Vec<&'static str>,
    pub has_asserted: bool,
}

impl Chain {
    pub fn on(target: Value) -> Value {
        Value::Chain(Box::new(Self { target, flags: Vec::new(), has_asserted: false }))
    }

    fn has(&self, flag: &str) -> bool {
        self.flags.contains(&flag)
    }

    fn is_response(&self) -> bool {
        matches!(&self.target, Value::Api(name) if name == "pm.response")
    }

    /// The chain after a word that may also be called, but was not.
    pub fn past(mut self: Box<Self>, word: &str) -> Result<Box<Self>, Why> {
        match word {
            "a" | "an" => {}
            "include" | "includes" | "contain" | "contains" => self.flags.push("include"),
            "length" | "lengthOf" => self.flags.push("length"),
            _ => return Err(format!("uat has nothing like `{word}`")),
        }
        Ok(self)
    }
}

fn status() -> Subject {
    Subject::path("status")
}

impl Translator<'_> {
    pub(super) fn chain_word(&mut self, mut chain: Box<Chain>, word: &str) -> Result<Value, Why> {
        let not = chain.has("not");
        let is = |value: Value| {
            if not {
                compare::unequal(&chain.target, &value, false)
            } else {
                compare::equal(&chain.target, &value, false)
            }
        };
        let claim = match word {
            _ if FILLERS.contains(&word) => return Ok(Value::Chain(chain)),
            _ if let Some(flag) = ["not", "deep", "nested"].into_iter().find(|it| *it == word) => {
                chain.flags.push(flag);
                return Ok(Value::Chain(chain));
            }
            _ if chain.is_response() => match response_word(word, not) {
                Some(claim) => claim?,
                None => return Ok(Value::Method(Value::Chain(chain).into(), word.into())),
            },
            "true" | "false" => is(Value::Literal((word == "true").into()))?,
            "null" => is(Value::Literal(Json::Null))?,
            "undefined" => is(Value::Undefined)?,
            "ok" => chain.target.truth()?.negated_if(not)?,
            "exist" => chain.target.subject()?.has_a_value().negated_if(not)?,
            "empty" => chain.target.subject()?.that("is empty").negated_if(not)?,
            _ => return Ok(Value::Method(Value::Chain(chain).into(), word.into())),
        };
        self.asserted(chain, claim)
    }

    fn asserted(&mut self, mut chain: Box<Chain>, claim: Claim) -> Result<Value, Why> {
        self.assert(claim)?;
        chain.has_asserted = true;
        Ok(Value::Chain(chain))
    }

    /// What follows the arguments that a method needs is a message.
    pub(super) fn chain_call(
        &mut self,
        mut chain: Box<Chain>,
        name: &str,
        arguments: &[Value],
    ) -> Result<Value, Why> {
        let (not, deep) = (chain.has("not"), chain.has("deep"));
        if chain.is_response() {
            let claim = self.response_call(name, arguments)?.negated_if(not)?;
            return self.asserted(chain, claim);
        }
        let Some(first) = arguments.first() else { return unknown() };
        let target = chain.target.clone();
        let mut order = |operator, bound: &Value| {
            if !chain.has("length") {
                self.needs_numbers(&target, bound);
                return compare::order(&target, operator, bound);
            }
            compare::order(&Value::Subject(self.length(target.subject()?)), operator, bound)
        };
        let claim = match name {
            "equal" | "equals" | "eq" | "eql" | "eqls" => {
                let compare = if not { compare::unequal } else { compare::equal };
                let claim = compare(&target, first, deep || name.starts_with("eql"))?;
                return self.asserted(chain, claim);
            }
            "above" | "gt" | "greaterThan" => order(">", first)?,
            "least" | "gte" | "greaterThanOrEqual" => order(">=", first)?,
            "below" | "lt" | "lessThan" => order("<", first)?,
            "most" | "lte" | "lessThanOrEqual" => order("<=", first)?,
            "within" if arguments.len() > 1 => order(">=", first)?.and(order("<=", &arguments[1])?),
            "property" | "ownProperty" | "haveOwnProperty" => {
                let (member, claim) = self.property(&chain, first.as_str()?, arguments.get(1))?;
                chain.target = member;
                claim
            }
            "include" | "includes" | "contain" | "contains" if matches!(target, Value::List(_)) => {
                compare::search(first.subject()?, "in", &target)?
            }
            _ => self.subject_call(&chain, name, first, arguments)?,
        };
        self.asserted(chain, claim.negated_if(not)?)
    }

    fn subject_call(
        &mut self,
        chain: &Chain,
        name: &str,
        first: &Value,
        arguments: &[Value],
    ) -> Result<Claim, Why> {
        let subject = chain.target.subject()?;
        let is_flat = |items: &[Value]| !items.iter().any(Value::is_structure);
        Ok(match (name, first) {
            ("a" | "an", _) => compare::of_type(subject, &first.as_str()?.to_lowercase())?,
            ("instanceof" | "instanceOf", Value::Api(it)) if it == "Array" => {
                subject.that("is array")
            }
            ("length" | "lengthOf", _) => {
                compare::equal(&Value::Subject(self.length(subject)), first, false)?
            }
            ("match" | "matches", Value::Regex(it)) => it.is_found_in(subject),
            ("oneOf", Value::List(items)) if is_flat(items) && !chain.has("include") => {
                compare::search(subject, "in", first)?
            }
            ("closeTo" | "approximately", _) if arguments.len() > 1 => {
                subject.that(format!("near {} +- {}", first.constant()?, arguments[1].constant()?))
            }
            ("string", _) => subject.that("is string").and(compare::contains(subject, first)?),
            ("include" | "includes" | "contain" | "contains", Value::Object(fields))
                if !chain.has("nested") =>
            {
                let mut claim = subject.that("is object");
                for (name, value) in fields {
                    value.constant()?;
                    let member = Value::Subject(subject.member(name));
                    claim = claim.and(compare::equal(&member, value, chain.has("deep"))?);
                }
                claim.stricter()
            }
            ("include" | "includes" | "contain" | "contains", _) => {
                compare::contains(subject, first)?
            }
            ("members", Value::List(items)) if is_flat(items) => {
                let among = compare::search(subject, "includes", first)?.stricter();
                let count = subject.apply("length").that(format!("== {}", items.len()));
                if chain.has("include") { among } else { among.and(count) }
            }
            ("keys" | "key", _) => {
                let listed = if let Value::List(items) = first { &items[..] } else { arguments };
                let mut names = listed.iter().map(Value::as_str).collect::<Result<Vec<_>, _>>()?;
                names.sort_unstable();
                let each = names.iter().map(|it| subject.member(it).that("exists"));
                let count = subject.apply("length").that(format!("== {}", names.len()));
                let all = each.fold(Claim::default(), Claim::and);
                self.needs_a_value(subject);
                if chain.has("include") { all } else { all.and(count) }
            }
            _ => return Err(format!("uat has nothing like this `{name}`")),
        })
    }

    /// The member, which the rest of the chain is about, and the claim.
    fn property(
        &mut self,
        chain: &Chain,
        name: &str,
        value: Option<&Value>,
    ) -> Result<(Value, Claim), Why> {
        let Value::Subject(subject) = &chain.target else { return unknown() };
        self.needs_a_value(subject);
        let member =
            if chain.has("nested") { nested(subject, name)? } else { subject.member(name) };
        let claim = match value {
            Some(Value::Undefined) => return unknown(),
            Some(value) => {
                compare::equal(&Value::Subject(member.clone()), value, chain.has("deep"))?
            }
            None => member.that("exists"),
        };
        Ok((Value::Subject(member), claim))
    }

    fn response_call(&mut self, name: &str, arguments: &[Value]) -> Result<Claim, Why> {
        let (json, body) = (Subject::path("json"), Subject::path("body"));
        let equal = |subject, value| compare::equal(&Value::Subject(subject), value, true);
        let header = |name: &Value| name.as_str().map(|it| Subject::path(text::header(it)));
        match (name, arguments) {
            ("status", [name]) if name.is_string() => Ok(status::named(name.as_str()?)),
            ("status" | "statusCode", [code]) => equal(status(), code),
            ("header", [name]) => Ok(header(name)?.that("exists")),
            ("header", [name, value]) => equal(header(name)?, value),
            ("body", []) => Ok(Subject::path("size").that("> 0")),
            ("body", [Value::Regex(it)]) => Ok(it.is_found_in(&body)),
            ("body", [value]) if value.is_string() => equal(body, value),
            ("jsonBody", []) => Ok(json.that("exists").stricter()),
            ("body" | "jsonBody", [value @ Value::Object(_)]) => equal(json, value),
            ("jsonBody", [path]) => {
                self.needs_a_value(&json);
                Ok(nested(&json, path.as_str()?)?.that("exists"))
            }
            ("jsonBody", [path, value]) => equal(nested(&json, path.as_str()?)?, value),
            _ => Err(format!("uat has nothing like this `{name}`")),
        }
    }
}

fn response_word(word: &str, not: bool) -> Option<Result<Claim, Why>> {
    let from = |low: u16| {
        status().that(format!(">= {low}")).and(status().that(format!("< {}", low + 100)))
    };
    let claim = match word {
        "success" => from(200),
        "redirection" => from(300),
        "clientError" => from(400),
        "json" => Subject::path("json").that("exists").stricter(),
        "withBody" => Subject::path("size").that("> 0"),
        "error" => status().that(">= 400"),
        "serverError" => status().that(">= 500"),
        _ => return status::of_word(word, not),
    };
    Some(claim.negated_if(not))
}

/// Follows a path such as `a.b[0].c`.
fn nested(subject: &Subject, path: &str) -> Result<Subject, Why> {
    path.replace('[', ".[").split('.').try_fold(subject.clone(), |subject, step| {
        let index = step.strip_prefix('[').and_then(|it| it.strip_suffix(']')?.parse::<u32>().ok());
        match index {
            Some(index) => Ok(subject.and(&format!("[{index}]"))),
            None if uat_lang::check::is_variable_name(step) && step != "length" => {
                Ok(subject.member(step))
            }
            None => unknown(),
        }
    })
}
