//! Other tools' test scripts, which are JavaScript. No script is run: each is followed with the
//! response left open, and what it would assert becomes expectations.

mod api;
mod chai;
mod claim;
mod client;
mod compare;
mod conditions;
mod declarations;
mod evaluate;
mod findings;
mod left;
mod lexer;
mod parser;
mod pattern;
mod sent;
mod shown;
mod status;
mod strict;
mod syntax;
mod translator;
mod value;
mod variables;

use std::ops::Range;

use serde_json::{Map, Value};

pub use self::left::variables_set;
use self::translator::{Tool, Translator};
pub use self::value::rounded;
pub use self::variables::{Scope, Variables};
use crate::draft::{Capture, Why};

/// When a script runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Moment<'a> {
    BeforeRequest,
    /// With whether sending the request again does no harm, and its body if that is JSON text.
    AfterResponse {
        can_repeat: bool,
        sent: Option<&'a str>,
    },
}

/// A statement that is not translated.
#[derive(Debug)]
pub struct Left {
    pub span: Range<usize>,
    pub why: Why,
    /// The recipe's variables that it would have set.
    pub sets: Vec<String>,
}

/// Expectations that count only if `subject predicate` holds.
#[derive(Debug)]
pub struct Branch {
    pub subject: String,
    pub predicate: String,
    pub expect: Vec<String>,
}

#[derive(Debug)]
pub struct Translation {
    pub expect: Vec<String>,
    pub branches: Vec<Branch>,
    pub captures: Vec<Capture>,
    /// Each with the number of its assertions.
    pub left: Vec<(Left, usize)>,
    /// How many of the others there are.
    pub assertions: usize,
    pub notes: Vec<String>,
}

/// A script of Postman.
pub fn translate(source: &str, moment: Moment, variables: &mut Variables) -> Translation {
    let mut translator = Translator::new(source, Tool::Postman, variables);
    if let Moment::AfterResponse { can_repeat, sent } = moment {
        (translator.has_response, translator.can_repeat, translator.sent) =
            (true, can_repeat, sent);
    }
    follow(translator)
}

/// A response handler of JetBrains' client. `captures` are those of the request's earlier handlers.
pub fn translate_handler(source: &str, captures: Vec<Capture>) -> Translation {
    let mut variables = Variables::default();
    let mut translator = Translator::new(source, Tool::JetBrains, &mut variables);
    (translator.has_response, translator.captures) = (true, captures);
    let mut translation = follow(translator);
    client::adjust(&mut translation);
    translation
}

/// The variables that such a client's script gives its request, unless it does more.
pub fn request_variables(source: &str) -> Option<Map<String, Value>> {
    let mut variables = Variables::default();
    let translation = follow(Translator::new(source, Tool::JetBrains, &mut variables));
    (translation.left.is_empty() && translation.expect.is_empty()).then_some(variables.declared)
}

fn follow(mut translator: Translator) -> Translation {
    let source = translator.source;
    let statements = parser::parse(source);
    match declarations::check(&statements, translator.tool) {
        Ok(unread) => {
            translator.statements(&statements);
            // A syntax error fails the script even in code that never runs.
            for span in unread {
                let covers = |it: &Left| it.span.start <= span.start && span.end <= it.span.end;
                if !translator.left.iter().any(covers) {
                    translator.leave(span, "uat cannot tell that this is valid JavaScript".into());
                }
            }
        }
        Err(why) => translator.leave(0..source.len(), why),
    }
    let Translator { always, branches, captures, left, notes, .. } = translator;
    let branches = branches.iter().filter_map(|(test, findings)| {
        let (test, expect) = (test.0.first()?, findings.lines(&always.asserted, &[]));
        let subject = test.subject.text.clone();
        (!expect.is_empty()).then(|| Branch { subject, predicate: test.predicate(), expect })
    });
    let branches: Vec<_> = branches.collect();
    let captured =
        captures.iter().map(|it| &*it.subject).chain(branches.iter().map(|it| &*it.subject));
    let expect = always.lines(&[], &captured.collect::<Vec<_>>());
    let count = |it: Left| {
        let assertions = left::assertions(&source[it.span.clone()]);
        (it, assertions)
    };
    let left: Vec<_> = left.into_iter().map(count).collect();
    let assertions = left::assertions(source).saturating_sub(left.iter().map(|it| it.1).sum());
    Translation { expect, branches, captures, left, assertions, notes }
}
