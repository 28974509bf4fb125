//! JetBrains' scripts: a response handler's tests and globals, and a request's own variables.

use std::sync::{Arc, LazyLock};

use regex::Regex;
use serde_json::Value;
use uat_lang::source::{Origin, Source};

use super::condition::{Names, Term, only_once};
use super::parse::Text;
use crate::draft::{Capture, Case, Untranslated, Why};
use crate::script::syntax::{Expr, Statement, StatementKind};
use crate::{names, script, text};

/// A script, and the file that has it.
pub struct Handler<'a> {
    pub source: &'a Arc<Source>,
    pub script: Text<'a>,
}

impl Handler<'_> {
    pub fn translate(&self, case: &mut Case, notes: &mut Vec<String>) {
        self.statements(&script::parse(self.script.text), &mut Names::default(), case, notes);
    }

    fn statements(
        &self,
        all: &[Statement],
        names: &mut Names,
        case: &mut Case,
        notes: &mut Vec<String>,
    ) {
        for statement in all {
            let (start, end) = (statement.span.start, statement.span.end);
            let span = self.script.at + start..self.script.at + end;
            let origin = Origin { source: self.source.clone(), span: span.into() };
            let original = &self.script.text[start..end];
            if let StatementKind::Declare { names: declared, .. } = &statement.kind {
                let terms = declared
                    .iter()
                    .map(|(name, it)| (name.clone(), it.as_ref().and_then(|it| names.term(it))));
                let terms: Vec<_> = terms.collect();
                if terms.iter().any(|(_, term)| term.is_none()) {
                    case.untranslated.push(left(
                        &origin,
                        original,
                        "uat cannot work this JavaScript out",
                    ));
                }
                names.0.extend(terms);
                continue;
            }
            match api_call(statement, names).as_ref().map(|(name, it)| (&**name, *it)) {
                Some(("client.test", [_, Expr::Function(test)])) => {
                    self.statements(&test.body, &mut names.clone(), case, notes);
                }
                Some(("client.assert", [condition, ..])) => {
                    let is_new = |name: &String| case.captures.iter().any(|it| it.name == *name);
                    let lines = names.lines(condition).and_then(|lines| {
                        let is_stale =
                            lines.iter().any(|it| text::variables_in(it).iter().any(is_new));
                        if is_stale {
                            Err("it uses a capture of the same request".into())
                        } else {
                            Ok(lines)
                        }
                    });
                    case.assert(&origin, original, lines);
                }
                Some(("client.global.set", [Expr::Text(name), value])) => {
                    let subject = match names.term(value) {
                        Some(Term::Json(path)) => {
                            Ok(if path == "json" { "body".into() } else { path })
                        }
                        Some(Term::Header(name)) => {
                            case.also_expect([only_once(&name)]);
                            Ok(text::header(&name))
                        }
                        Some(Term::Api(name)) if name == "response.status" => Ok("status".into()),
                        _ => Err("the value is no part of the response".into()),
                    };
                    let capture = subject.map(|subject| Capture { subject, ..Capture::default() });
                    case.capture(&origin, original, &names::variable(name), capture);
                }
                Some(("client.log" | "console.log", _)) => {
                    notes.push(format!("{}: a line that only logs is left out", origin.place()));
                }
                _ => {
                    // It may give any name a new value.
                    let mentioned =
                        names.0.iter_mut().filter(|(name, _)| original.contains(&***name));
                    mentioned.for_each(|(_, term)| *term = None);
                    case.untranslated.push(left(
                        &origin,
                        original,
                        "uat cannot run this JavaScript",
                    ));
                }
            }
        }
    }
}

/// The variables of a script before a request, if it only sets some to fixed values.
pub fn variables(handler: &Handler) -> Result<Vec<(String, Value)>, Why> {
    let variable = |statement: &Statement| {
        let (function, arguments) = api_call(statement, &Names::default())?;
        let terms: Vec<_> = arguments.iter().map(|it| Names::default().term(it)).collect();
        let [Some(Term::Literal(Value::String(name))), Some(Term::Literal(value))] = &terms[..]
        else {
            return None;
        };
        let value = value.as_str().map_or_else(|| value.to_string(), text::literal);
        (function == "request.variables.set").then(|| (names::variable(name), value.into()))
    };
    let variables: Option<_> = script::parse(handler.script.text).iter().map(variable).collect();
    variables.ok_or_else(|| "a script runs before the request".into())
}

/// The name and the arguments, if the statement calls one of the client's functions.
fn api_call<'a>(statement: &'a Statement, names: &Names) -> Option<(String, &'a [Expr])> {
    let StatementKind::Expr(Expr::Call(function, arguments)) = &statement.kind else { return None };
    let Term::Api(name) = names.term(function)? else { return None };
    Some((name, arguments))
}

/// Text that stays untranslated, with the assertions and the globals that show in it.
pub fn left(origin: &Origin, original: &str, why: impl Into<Why>) -> Untranslated {
    static SET: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"global\.set\(\s*["'`]([^"'`]+)"#).expect("the pattern is valid")
    });
    Untranslated {
        assertions: original.matches("client.assert(").count(),
        sets: SET.captures_iter(original).map(|it| names::variable(&it[1])).collect(),
        ..Untranslated::new(origin, original, why)
    }
}
