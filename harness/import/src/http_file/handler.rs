//! JetBrains' scripts: a response handler's tests and globals, and a request's own variables.

use std::sync::Arc;

use serde_json::{Map, Value};
use uat_lang::source::{Origin, Source};

use super::parse::Text;
use crate::draft::{Case, Untranslated, Why};
use crate::{names, script};

/// A script, and the file that has it.
pub struct Handler<'a> {
    pub source: &'a Arc<Source>,
    pub script: Text<'a>,
}

impl Handler<'_> {
    pub fn translate(&self, case: &mut Case, notes: &mut Vec<String>) {
        let Text { at, text } = self.script;
        let translation = script::translate_handler(text, std::mem::take(&mut case.captures));
        case.assertions += translation.assertions;
        case.also_expect(translation.expect);
        case.captures = translation.captures;
        for (left, assertions) in translation.left {
            let origin = super::at(self.source, at + left.span.start..at + left.span.end);
            let piece = Untranslated::new(&origin, &text[left.span], left.why);
            case.captures.retain(|it| !left.sets.contains(&it.name));
            case.untranslated.push(Untranslated { assertions, sets: left.sets, ..piece });
        }
        notes.extend(translation.notes);
    }
}

/// The variables of a script before a request, if it only sets some to fixed values.
pub fn variables(handler: &Handler) -> Result<Map<String, Value>, Why> {
    script::request_variables(handler.script.text)
        .ok_or_else(|| "a script runs before the request".into())
}

/// Text that stays untranslated, with the assertions and the globals that show in it.
pub fn left(origin: &Origin, original: &str, why: impl Into<Why>) -> Untranslated {
    Untranslated {
        assertions: original.matches("client.assert(").count(),
        sets: script::variables_set(original).map(|(_, it)| names::variable(it)).collect(),
        ..Untranslated::new(origin, original, why)
    }
}
