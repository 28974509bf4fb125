//! Finds, before the app starts, the checks that can never be made or can never fail.

use std::collections::HashMap;
use std::sync::Arc;

use uat_lang::check::{NO_VARIABLES, Variables, keeping_braces, unknown_field};
use uat_lang::recipe::{Case, Check};
use uat_lang::source::{Diagnostic, Diagnostics, Severity};
use uat_plugin_api::{ErrorKind, capability};
use uat_record::{CaseKind, Phase};

use super::{Depth, Prepared, snapshot_names};
use crate::plugin::{Call, Connection};
use crate::scope::Scope;

pub(super) struct Linter<'a> {
    prepared: &'a Prepared,
    scope: &'a Scope,
    depth: Depth,
    /// `None` for a verifier that cannot be asked.
    connections: HashMap<Arc<str>, Option<Connection>>,
}

impl<'a> Linter<'a> {
    pub fn new(prepared: &'a Prepared, scope: &'a Scope, depth: Depth) -> Self {
        Self { prepared, scope, depth, connections: HashMap::new() }
    }

    /// A run goes ahead with what is wrong with one check, and fails that check's case. The
    /// exception is a write that is to be repeated, which would not be made even once.
    pub fn check(&mut self, check: &Check, phase: Phase, found: &mut Diagnostics) {
        self.fields(check, found);
        for expectation in &check.expect {
            if let Some(why) =
                expectation.why_it_cannot_fail(&self.prepared.files.seen_from(&check.origin.source))
            {
                let warning = Diagnostic::warning("this holds on any data, so it counts as failed");
                found.push(warning.at(&expectation.origin).help(why));
            }
        }
        for expectation in &check.expect {
            if let Some(why) = expectation.why_it_cannot_hold() {
                let warning =
                    Diagnostic::warning(format!("this holds on no data: its value is {why}"));
                found.push(warning.at(&expectation.origin));
            }
        }
        // A run tells of a missing one with the case, and may be about to write it.
        for name in snapshot_names(check).filter(|_| self.depth != Depth::Machine) {
            if let Err(why) = self.prepared.files.snapshots.get(&name) {
                found.push(Diagnostic::warning(why).at(&check.origin));
            }
        }
        if self.depth == Depth::Lint || phase == Phase::Scenario && check.repeats() {
            self.ask_verifier(check, phase, found);
        }
    }

    /// A verifier that listens case by case has forgotten the earlier ones when a teardown comes.
    pub fn case(&self, case: &Case, found: &mut Diagnostics) {
        let judging = case.checks().filter(|it| !it.expect.is_empty());
        for check in judging.filter(|_| case.info.kind == CaseKind::Teardown) {
            let kind = self.prepared.kinds.get(&check.kind.value);
            if kind.is_some_and(|it| {
                it.resident.is_none() && it.plugin.description.can(capability::CASES)
            }) {
                let message = format!(
                    "in a teardown, `{}` sees only what happens during the teardown",
                    check.kind_name()
                );
                let help = "to judge what a step or a story did, put the check in its verify";
                found.push(Diagnostic::warning(message).at(&check.origin).help(help));
            }
        }
    }

    fn fields(&self, check: &Check, found: &mut Diagnostics) {
        let Some(description) = self.prepared.description_of(&check.kind) else { return };
        let severity = if self.depth == Depth::Lint { Severity::Error } else { Severity::Warning };
        let expected = check.expect.iter().map(|it| (it.field(), &it.origin));
        let captured = check.captures.iter().map(|it| (it.capture.field(), &it.capture.origin));
        for (field, origin) in expected.chain(captured) {
            if let Some(unknown) = field.and_then(|it| unknown_field(it, &description.fields)) {
                let error = Diagnostic::error(unknown.message).at(origin).maybe_help(unknown.help);
                found.push(Diagnostic { severity, ..error });
            }
        }
        for expectation in &check.expect {
            for (field, is_alone) in expectation.other_fields() {
                let Some(unknown) = unknown_field(field, &description.fields) else { continue };
                let error = Diagnostic::error(unknown.message).maybe_help(unknown.help);
                let error = if is_alone {
                    Diagnostic::error(format!(
                        "`{field}` is not a value, nor a field that this verifier observes"
                    ))
                    .help(if self.scope.under(&check.frames).has(field) {
 format!("a variable stands in braces: {{{{{field}}}}}")
 } else {
 format!("put text in quotes: '{field}', or a variable in braces: {{{{{field}}}}}")
 })
                } else {
                    error
                };
                found.push(error.at(&expectation.origin));
            }
        }
    }

    fn ask_verifier(&mut self, check: &Check, phase: Phase, found: &mut Diagnostics) {
        let connection = self.connections.entry(check.kind.value.clone()).or_insert_with(|| {
            let kind = self.prepared.kinds.get(&check.kind.value)?;
            kind.plugin.description.can(capability::LINT).then(|| kind.connect(self.scope).ok())?
        });
        let Some(open) = connection else { return };
        let stand_in = keeping_braces(NO_VARIABLES);
        let Ok(call) = Call::of(check, phase, self.prepared.description_of(&check.kind), &stand_in)
        else {
            return;
        };
        match open.lint(&call) {
            Ok(warnings) if self.depth == Depth::Lint => {
                for warning in warnings {
                    found.push(Diagnostic::warning(warning).at(&check.origin));
                }
            }
            Ok(_) => {}
            Err(error) => {
                let masker = &self.prepared.masker;
                error.evidence.secrets.iter().for_each(|secret| masker.add_flagged(secret));
                let help =
                    (error.kind == ErrorKind::ReadOnly && phase == Phase::Scenario).then(|| {
                        "a check with `within`, `retry` or `holds` is repeated, so it may only read"
                            .to_owned()
                    });
                found.push(Diagnostic::error(error.message).at(&check.origin).maybe_help(help));
                if error.fatal {
                    *connection = None;
                }
            }
        }
    }
}
