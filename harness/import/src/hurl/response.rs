//! What an entry asks of its response: its asserts, those that it implies, and its captures.

use std::collections::HashMap;

use regex::Regex;
use serde_json::Map;

use super::File;
use super::cookie::Cookie;
use super::predicate::{self, Operands};
use super::subject::{Shape, Subject, lacks};
use super::syntax::{self, Assert, Body, Call, Fields, Response, Template, Value, plain};
use super::xpath::XPaths;
use crate::draft::{Capture, Case, Why};
use crate::names;
use crate::text::{self, literal, quote};

/// Gives the check's `xpath` parameter.
pub fn translate(
    response: &Response,
    reads_xml: bool,
    file: &File,
    case: &mut Case,
) -> Map<String, serde_json::Value> {
    let redirects = response.asserts.iter().find_map(|it| redirect_count(&it.value));
    let mut judge = Judge {
        fresh: HashMap::new(),
        vars: Vec::new(),
        redirects,
        xpaths: XPaths::new(reads_xml),
    };
    let (origin, line) = file.at(&response.span);
    if let Some(status) = response.status {
        case.assert(&origin, line, Ok(vec![format!("status == {status}")]));
    }
    if let Some(version) = response.version {
        let lines = version.starts_with('1').then(|| vec![format!("version == '{version}'")]);
        case.assert(&origin, line, lines.ok_or_else(|| "uat speaks only HTTP/1.1".into()));
    }
    // Hurl captures first, and then its asserts see the new values. Ours see the old.
    let mut guards = Vec::new();
    for written in &response.captures {
        let (origin, line) = file.at(&written.span);
        let Some(name) = plain(&written.value.name).map(|it| names::variable(&it)) else {
            case.leave(&origin, line, "the capture's name is a variable");
            continue;
        };
        let made = judge.capture(&written.value);
        let subject = made.as_ref().ok().filter(|it| it.0.regex.is_none()).map(|it| it.1.clone());
        guards.extend(made.iter().flat_map(|it| it.1.guards.clone()));
        judge.fresh.insert(name.clone(), subject);
        case.capture(&origin, line, &name, made.map(|it| it.0));
    }
    for header in &response.headers {
        let (origin, line) = file.at(&header.span);
        let lines = judge.header(&header.value, &response.headers);
        case.assert(&origin, line, lines.and_then(|it| judge.not_stale(it)));
    }
    if let Some(body) = &response.body {
        let (origin, line) = file.at(&body.span);
        let lines = judge.body(&body.value);
        case.assert(&origin, line, lines.and_then(|it| judge.not_stale(it)));
    }
    for assert in &response.asserts {
        let (origin, line) = file.at(&assert.span);
        let lines = judge.assert(&assert.value, response);
        case.assert(&origin, line, lines.and_then(|it| judge.not_stale(it)));
    }
    case.also_expect(guards);
    case.vars.extend(judge.vars.into_iter().map(|(name, text)| (name, text.into())));
    judge.xpaths.used_by(case)
}

struct Judge {
    /// What this entry captures, with its subject if that gives the same again.
    fresh: HashMap<String, Option<Subject>>,
    vars: Vec<(String, String)>,
    /// How many redirects the entry expects, if it says.
    redirects: Option<i64>,
    xpaths: XPaths,
}

impl Operands for Judge {
    fn typed(&mut self, name: &str) -> Result<String, Why> {
        match self.fresh.get(name) {
            Some(Some(subject)) => Ok(subject.path.clone()),
            _ if name == "now" => Err("uat has no dates apart from text".into()),
            _ => Ok(format!("{{{{{name}}}}}")),
        }
    }

    fn define(&mut self, text: String) -> String {
        let name = format!("regex_{}", self.vars.len() + 1);
        if text::variables_in(&text).iter().any(|it| self.fresh.contains_key(it)) {
            self.fresh.insert(name.clone(), None);
            return name;
        }
        self.vars.push((name.clone(), text));
        name
    }
}

impl Judge {
    fn not_stale(&self, lines: Vec<String>) -> Result<Vec<String>, Why> {
        let mut names = lines.iter().flat_map(|it| text::variables_in(it));
        if names.any(|name| self.fresh.contains_key(&name)) {
            return Err("it uses a capture of the same request".into());
        }
        Ok(lines)
    }

    fn subject(&self, source: &[Call]) -> Result<Subject, Why> {
        let [query, filters @ ..] = source else { return Err("there is no query".into()) };
        let fresh = match (query.name, &query.arguments[..]) {
            ("redirects", _) => Some(Subject::new("redirects", Shape::Redirects(self.redirects))),
            ("variable", [Value::Text(name)]) => {
                plain(name).and_then(|it| self.fresh.get(&it)).cloned().flatten()
            }
            _ => None,
        };
        let fresh = fresh.map(|it| Subject { may_be_absent: false, ..it });
        fresh.map_or_else(|| Subject::of_query(query), Ok)?.filtered(filters)
    }

    /// One of the response's headers of that name must have the value.
    fn header(
        &mut self,
        (name, value): &(Template, Template),
        all: &Fields,
    ) -> Result<Vec<String>, Why> {
        let subject = Subject::header(name)?;
        let is_same = |it: &Template| Subject::header(it).is_ok_and(|it| it.path == subject.path);
        let text = match &value[..] {
            [text::Piece::Placeholder(name)] => format!("{{{{{name} text}}}}"),
            pieces => quote(&text::join(pieces)?),
        };
        let exactly = predicate::exactly(&Value::Text(value.clone()));
        if subject.path == "headers.set-cookie" {
            Ok(vec![format!("{} lines contains {text}{exactly}", subject.path)])
        } else if all.iter().filter(|it| is_same(&it.value.0)).count() > 1 {
            Ok(vec![format!("{} contains {text}{exactly}", subject.list()?.path)])
        } else {
            predicate::equality(subject, false, &Value::Text(value.clone()), self)
        }
    }

    fn body(&mut self, body: &Body) -> Result<Vec<String>, Why> {
        match body {
            Body::Json(text) | Body::Xml(text) | Body::Text(text) => {
                let subject = Subject::new("body", Shape::Text);
                predicate::equality(subject, false, &Value::Text(text.clone()), self)
            }
            Body::Bytes(bytes) => Ok(predicate::body_is(bytes)),
            Body::File(_) => Err("`snapshot` comes closest to comparing with a file".into()),
        }
    }

    fn assert(&mut self, assert: &Assert, response: &Response) -> Result<Vec<String>, Why> {
        let Assert { source, negated, predicate } = assert;
        match (&source[..], predicate.name) {
            ([query], _) if query.name == "cookie" => Cookie::of(query)?.lines(*negated, predicate),
            ([query, filters @ ..], _) if query.name == "xpath" => {
                match self.xpaths.subject(query, filters, Some(predicate.name))? {
                    subject if predicate.name == "exists" => {
                        let any = if *negated { "== 0" } else { "> 0" };
                        Ok([subject.guards, vec![format!("{} {any}", subject.path)]].concat())
                    }
                    subject => predicate::lines(subject, *negated, predicate, self),
                }
            }
            ([.., last], "exists") if last.name == "regex" => {
                let (subject, regex) = self.regex_source(source)?;
                // Hurl gives the first group, which must take part in the match.
                let compiled = Regex::new(&regex).map_err(|_| "the pattern is invalid")?;
                if compiled.static_captures_len() != Some(compiled.captures_len()) {
                    return Err("the pattern's group may match nothing".into());
                }
                let predicate = Call { name: "matches", arguments: vec![Value::Regex(regex)] };
                predicate::lines(subject, *negated, &predicate, self)
            }
            // Hurl has a list for one match too, if that match is one.
            ([rest @ .., last], _) if last.name == "count" && wants_fewer_than_two(assert) => {
                let subject = self.subject(rest)?;
                let is_matches = matches!(subject.shape, Shape::Matches { .. });
                let subject = if is_matches { subject.one() } else { subject };
                predicate::lines(
                    subject.filtered(std::slice::from_ref(last))?,
                    *negated,
                    predicate,
                    self,
                )
            }
            _ => {
                let subject = self.subject(source)?;
                let is_counted = |other: &Assert| {
                    other.source.get(1).is_some_and(|it| ["count", "nth"].contains(&it.name))
                        && self.subject(&other.source[..1]).is_ok_and(|it| it.path == subject.path)
                };
                let is_a_list = matches!(subject.shape, Shape::Header(_))
                    && predicate.name == "contains"
                    && response.asserts.iter().any(|it| is_counted(&it.value));
                let subject = if is_a_list { subject.list()? } else { subject };
                predicate::lines(subject, *negated, predicate, self)
            }
        }
    }

    /// The text that a last `regex` searches, and its pattern.
    fn regex_source(&self, source: &[Call]) -> Result<(Subject, String), Why> {
        let [rest @ .., last] = source else { return Err(lacks("regex")) };
        let regex = match &last.arguments[..] {
            [Value::Regex(regex)] => Some(regex.clone()),
            [Value::Text(regex)] => plain(regex),
            _ => None,
        };
        let regex = regex.ok_or("the pattern has a variable")?;
        if !Regex::new(&regex).is_ok_and(|it| it.captures_len() > 1) {
            return Err("the pattern is invalid, or has no group".into());
        }
        let body = || Ok(Subject::new("body", Shape::Text));
        Ok((if rest.is_empty() { body() } else { self.subject(rest) }?.text()?, regex))
    }

    fn capture(&mut self, written: &syntax::Capture) -> Result<(Capture, Subject), Why> {
        let source = &written.source[..];
        let (subject, regex) = match source {
            [query] if query.name == "cookie" => {
                let Capture { subject, regex, .. } = Cookie::of(query)?.capture()?;
                (Subject::new(subject, Shape::Text), regex)
            }
            [query, filters @ ..] if query.name == "xpath" => {
                (self.xpaths.subject(query, filters, None)?, None)
            }
            [.., last] if last.name == "regex" => self
                .regex_source(source)
                .map(|(subject, regex)| (subject, Some(literal(&regex))))?,
            [rest @ .., last]
                if last.name == "toInt" && rest.last().is_some_and(|it| it.name == "regex") =>
            {
                let (mut subject, regex) = self.regex_source(rest)?;
                let group = regex.find('(').map_or("", |at| &regex[at..]);
                if ![r"(\d+)", "([0-9]+)"].iter().any(|it| group.starts_with(it)) {
                    return Err("the pattern's group may be no whole number".into());
                }
                subject.path.push_str(" number");
                (subject, Some(literal(&regex)))
            }
            _ => match self.subject(source)? {
                list @ Subject { shape: Shape::Matches { has_filter: false, .. }, .. } => {
                    (list.list()?, None)
                }
                Subject { shape: Shape::Bytes | Shape::Encoded, .. } => {
                    return Err("a variable cannot hold bytes".into());
                }
                Subject { shape: Shape::Redirects(_) | Shape::Redirect, .. } => {
                    return Err(lacks("redirects"));
                }
                other => (other.one(), None),
            },
        };
        self.not_stale(vec![subject.path.clone()])?;
        let (name, secret) = (String::new(), written.redact);
        Ok((Capture { name, subject: subject.path.clone(), regex, secret }, subject))
    }
}

fn redirect_count(assert: &Assert) -> Option<i64> {
    let names: Vec<_> = assert.source.iter().chain([&assert.predicate]).map(|it| it.name).collect();
    match &assert.predicate.arguments[..] {
        [Value::Number(count)] if names == ["redirects", "count", "=="] && !assert.negated => {
            count.parse().ok()
        }
        _ => None,
    }
}

fn wants_fewer_than_two(assert: &Assert) -> bool {
    let [Value::Number(number)] = &assert.predicate.arguments[..] else { return false };
    !assert.negated
        && matches!((assert.predicate.name, &**number), ("==" | "<=", "0" | "1") | ("<", "1" | "2"))
}
