//! One check from the command line, and what came of it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use uat_lang::check::{Masker, Unbound};
use uat_lang::recipe::{Check, lone_check};
use uat_lang::source::{self, Diagnostic, Diagnostics, Reporter, Source};
use uat_record::{CheckRecord, Phase};

use super::ReadyApp;
use crate::plan::{Depth, Plan, Prepared};
use crate::play::{CheckOutcome, CheckStatus};
use crate::project::Project;
use crate::store::mask_check;

/// From each end of what the app logged meanwhile.
const LOG_LINES: usize = 15;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TrialRequest {
    /// The check's keys, as a recipe would have them.
    pub keys: Map<String, Value>,
    /// Whether it is made as a verify is: read-only.
    pub as_verify: bool,
}

/// A check that was made. All of it is masked.
#[derive(Debug, Serialize, Deserialize)]
pub struct Trial {
    pub ok: bool,
    /// Null if the verifier could not observe, or a secret in it was not captured.
    pub observation: Value,
    pub captures: Map<String, Value>,
    /// The paths of its attachments are absolute.
    pub check: CheckRecord,
    pub app_log: String,
    pub warnings: Vec<Diagnostic>,
}

impl Trial {
    /// Also hides what has become a secret since the check was made.
    pub(super) fn masked(mut self, masker: &Masker) -> Self {
        mask_check(&mut self.check, masker);
        masker.mask_in_place(&mut self.app_log);
        for value in self.captures.values_mut().chain([&mut self.observation]) {
            *value = masked(value.take(), masker);
        }
        self
    }
}

impl TrialRequest {
    fn check(&self, project: &Project) -> Result<Check, Diagnostics> {
        // A key to a line, so that an error quotes only that one.
        let line = |(key, value): (&String, &Value)| format!("{}: {value}", Value::from(&**key));
        let text = format!("{{{}}}", self.keys.iter().map(line).collect::<Vec<_>>().join(",\n"));
        let source = Source::new(&project.root.join("try.json"), "the check", text);
        let mut reporter = Reporter::new(&source);
        let file = source::deserialize(&source::parse(&source)?, &mut reporter);
        match file.and_then(|file| lone_check(file, &mut reporter)) {
            Some(check) if !reporter.has_errors() => Ok(check),
            _ => {
                let mut found = reporter.finish();
                project.mask(&mut found);
                Err(found)
            }
        }
    }

    /// Finds what is wrong with the check or the project, before the app starts.
    pub fn prepare(&self, project: &Arc<Project>) -> Result<Arc<Prepared>, Diagnostics> {
        let checks = [self.check(project)?];
        let found = &mut Diagnostics::default();
        Prepared::new(project, &Plan::default(), &checks, Depth::Machine, found)
    }
}

impl ReadyApp<'_> {
    pub(super) fn try_check(&mut self, request: &TrialRequest) -> Result<Trial, Diagnostics> {
        let (project, masker) = (&self.prepared.project, &self.prepared.masker);
        let (check, mut found) = (request.check(project)?, Diagnostics::default());
        let (plan, extra) = (Plan::default(), std::slice::from_ref(&check));
        let prepared = Prepared::with_masker(
            project,
            &plan,
            extra,
            Depth::Machine,
            masker.clone(),
            &mut found,
        )?;
        self.player.checker.adopt(&prepared);

        let phase = if request.as_verify { Phase::Verify } else { Phase::Scenario };
        let log = self.app.logs().app();
        let mark = log.mark();
        let made = self.player.checker.make_alone(&check, phase, &mut self.scope);
        let CheckOutcome { status, mut record, answer, .. } =
            made.map_err(|Unbound { name, cause }| {
                if let Some(cause) = cause {
                    return Diagnostic::error(cause);
                }
                let help = "set it under [vars] or with --var; \\{{ keeps the braces as text";
                Diagnostic::error(format!("`{name}` has no value")).help(help)
            })?;
        let ok = status == CheckStatus::Held;
        for path in &mut record.attachments {
            *path = self.recorder.folder.join(&path).display().to_string();
        }
        let may_hold_a_secret =
            !ok && check.captures.iter().any(|it| it.secret || self.scope.is_secret(&it.name));
        let observation =
            answer.filter(|_| !may_hold_a_secret).map(|it| it.observation.value().into_owned());
        let captures = check
            .captures
            .iter()
            .filter_map(|it| Some((it.name.clone(), self.scope.get(&it.name)?)));
        let trial = Trial {
            ok,
            observation: observation.unwrap_or_default(),
            captures: captures.collect(),
            check: record,
            app_log: log.between(mark, log.mark(), LOG_LINES, masker),
            warnings: found.into_sorted(),
        };
        Ok(trial.masked(masker))
    }
}

/// A secret may also be a number or a key, or be known for one only beside its key.
fn masked(value: Value, masker: &Masker) -> Value {
    let value = masked_piecewise(value, masker);
    serde_json::from_str(&masker.mask(&value.to_string())).unwrap_or(value)
}

fn masked_piecewise(value: Value, masker: &Masker) -> Value {
    match value {
        Value::String(text) => masker.mask(&text).into(),
        Value::Number(number) if masker.mask(number.as_str()) != number.as_str() => {
            masker.mask(number.as_str()).into()
        }
        Value::Array(items) => items.into_iter().map(|it| masked_piecewise(it, masker)).collect(),
        Value::Object(fields) => fields
            .into_iter()
            .map(|(key, it)| (masker.mask(&key).into_owned(), masked_piecewise(it, masker)))
            .collect(),
        other => other,
    }
}
