//! Checks, before the app starts, that every placeholder will have a value.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use uat_lang::check::{did_you_mean, nearest};
use uat_lang::recipe::{Block, Case, Check, Frame, Repeat, Section, free_in, sections};
use uat_lang::source::{Diagnostic, Diagnostics, Origin};

use super::templates::place_of;
use super::{Plan, Prepared};
use crate::project::{Project, Ready, Var, VerifierConfig};
use crate::scope::Builtin;

/// What is known at one point of a run.
#[derive(Clone, Default)]
struct Known<'a> {
    captures: HashSet<&'a str>,
    has_url: bool,
    /// An `if` may leave this out, so it may need an environment variable that is not set.
    conditional: bool,
}

pub(crate) struct Names<'a> {
    pub project: &'a Project,
    pub prepared: &'a Prepared,
    /// Whether the environment is the one that the run will have.
    pub check_env: bool,
    pub found: &'a mut Diagnostics,
}

impl<'a> Names<'a> {
    /// Follows the captures through the plan. `verifiers` are those that it needs.
    pub fn check(&mut self, plan: &'a Plan, verifiers: impl Iterator<Item = &'a VerifierConfig>) {
        let project = self.project;
        let mut base = Known { has_url: project.has_url(), ..Known::default() };
        for process in project.processes() {
            for text in process.texts() {
                text.names().for_each(|name| self.name(name, &text.origin, &base));
            }
            if let Ready::Check(check) = &process.ready {
                self.one_check(check, &mut base.clone());
            }
        }
        let used = project.usages.iter().filter(|(name, _)| project.starts_service(name));
        for (key, value) in used.flat_map(|(_, it)| &it.settings) {
            value.names().into_iter().for_each(|name| self.name(name, &key.origin, &base));
        }
        self.cases(&project.setup, &mut base);
        for verifier in verifiers {
            for (key, value) in &verifier.settings {
                value.names().into_iter().for_each(|name| self.name(name, &key.origin, &base));
            }
        }
        for group in &plan.groups {
            let mut known = base.clone();
            known.has_url |= group.recipe.fallback_url().is_some();
            self.vars(&group.recipe.vars, &[], &mut known);
            self.cases(&group.recipe.setup, &mut known);
            for story in &group.stories {
                self.cases([story], &mut known.clone());
            }
            self.cases(&group.steps, &mut known);
            // A teardown check whose step was not played is left out, so it may name any capture.
            let steps = group.recipe.steps.iter().flat_map(|it| it.checks());
            known
                .captures
                .extend(steps.flat_map(|it| it.captures_beyond(0)).map(|it| it.name.as_str()));
            self.cases(&group.recipe.teardown, &mut known);
        }
        self.cases(&project.teardown, &mut base);
        self.secrets(plan);
    }

    fn cases(&mut self, cases: impl IntoIterator<Item = &'a Arc<Case>>, known: &mut Known<'a>) {
        for case in cases {
            let play = |this: &mut Self, known: &mut Known<'a>| {
                for checks in [&case.scenario, &case.verify] {
                    this.list(checks, 0..checks.len(), 0, known);
                }
            };
            match &case.block {
                Some(block) => {
                    self.block(block, block.locals(&[&case.scenario, &case.verify]), known, play);
                }
                None => play(self, known),
            }
        }
    }

    fn list(
        &mut self,
        checks: &'a [Check],
        range: Range<usize>,
        depth: usize,
        known: &mut Known<'a>,
    ) {
        for section in sections(checks, range, depth) {
            match section {
                Section::Check(at) if checks[at].is_manual() => {}
                Section::Check(at) => self.one_check(&checks[at], known),
                Section::Block(block, body) => {
                    let locals = block.locals(&[&checks[body.clone()]]);
                    self.block(block, locals, known, |this, known| {
                        this.list(checks, body, depth + 1, known);
                    });
                }
            }
        }
    }

    fn block(
        &mut self,
        block: &'a Block,
        mut locals: Vec<&'a str>,
        known: &mut Known<'a>,
        body: impl FnOnce(&mut Self, &mut Known<'a>),
    ) {
        locals.retain(|name| !known.captures.contains(name));
        let (was_conditional, frames) = (known.conditional, &block.frames[..]);
        let is_conditional = was_conditional || block.condition.is_some();
        known.conditional = is_conditional;
        self.vars(&block.vars, frames, known);
        known.conditional = was_conditional;
        if let Some(condition) = &block.condition {
            self.names(frames, condition.names(), &condition.origin, known);
        }
        known.conditional = is_conditional;
        if let Some(Repeat::Each { list, variable }) = &block.repeat {
            self.names(frames, list.names(), &list.origin, known);
            known.captures.insert(variable);
        }
        body(self, known);
        if let Some(Repeat::Until { condition, frames, .. }) = &block.repeat {
            self.names(frames, condition.names(), &condition.origin, known);
        }
        known.conditional = was_conditional;
        for name in locals {
            known.captures.remove(name);
        }
    }

    fn vars(&mut self, vars: &'a Frame, frames: &[Frame], known: &mut Known<'a>) {
        for (name, value) in vars.iter() {
            if !matches!(self.project.vars.get(name), Some(Var::Given(_))) {
                self.names(frames, value.names(), &value.origin, known);
            }
            known.captures.insert(name);
        }
    }

    fn one_check(&mut self, check: &'a Check, known: &mut Known<'a>) {
        for (name, origin) in check.names() {
            self.names(&check.frames, vec![name], origin, known);
        }
        for template in self.prepared.templates_of(check) {
            let Some(template) = self.found.keep(template) else { continue };
            for name in template.names().collect::<HashSet<_>>() {
                self.names(&check.frames, vec![name], &place_of(name, &template), known);
            }
        }
        for (key, value) in check.verifier.iter().flat_map(|it| &it.settings) {
            self.names(&[], value.names(), &key.origin, known);
        }
        known.captures.extend(check.captures.iter().map(|it| it.name.as_str()));
    }

    fn names(&mut self, frames: &[Frame], names: Vec<&str>, origin: &Origin, known: &Known<'a>) {
        for (name, origin) in free_in(frames, names, origin) {
            let given = frames.iter().flat_map(|frame| frame.iter().map(|(key, _)| key.as_str()));
            self.name_among(name, origin, known, given);
        }
    }

    fn name(&mut self, name: &str, origin: &Origin, known: &Known<'a>) {
        self.name_among(name, origin, known, std::iter::empty());
    }

    /// `given` are further names to suggest.
    fn name_among<'b>(
        &mut self,
        name: &'b str,
        origin: &Origin,
        known: &'b Known<'a>,
        given: impl Iterator<Item = &'b str>,
    ) {
        let project = self.project;
        if known.captures.contains(name) {
            return;
        }
        let (message, help) = match (project.vars.get(name), Builtin::parse(name)) {
            (Some(Var::Declared(template)), _) => {
                let mut names = template.names();
                names.sort_unstable();
                names.dedup();
                return names
                    .into_iter()
                    .for_each(|inner| self.name(inner, &template.origin, known));
            }
            (None, Some(Builtin::Env(variable)))
                if self.check_env && !known.conditional && project.environment.get(variable).is_none() =>
            {
                (format!("the environment variable {variable} is not set"), None)
            }
            (None, Some(Builtin::Url)) if self.check_env && !known.has_url => (
                "`url` has no value".to_owned(),
                Some("set `[app] url` in uat.toml, or pass --url".to_owned()),
            ),
            (None, Some(Builtin::Service(service, key))) => {
                let Some(lack) = self.prepared.services.lacks_value(project, service, key) else { return };
                lack
            }
            (None, None) => {
                let vars = project.vars.keys().map(String::as_str);
                let mut candidates: Vec<_> = given
                    .chain(known.captures.iter().copied())
                    .chain(vars)
                    .chain(Builtin::PLAIN)
                    .collect();
                candidates.sort_unstable();
                let help = did_you_mean(name, candidates).unwrap_or_else(|| {
                    "set it under [vars] or with --var, or capture it in an earlier check that is selected; \\{{ keeps the braces as text".into()
                });
                (format!("unknown variable `{name}`"), Some(help))
            }
            _ => return,
        };
        self.found.push(Diagnostic::error(message).at(origin).maybe_help(help));
    }

    /// A misspelt name in `secrets` would leave the real one unmasked.
    fn secrets(&mut self, plan: &Plan) {
        let project = self.project;
        if project.file.secrets.0.is_empty() {
            return;
        }
        let cases = || {
            plan.groups
                .iter()
                .flat_map(|it| it.recipe.setup.iter().chain(it.recipe.cases()))
                .chain(&project.setup)
        };
        let frames = cases().flat_map(|case| case.checks()).flat_map(|check| &check.frames);
        let blocks =
            cases().flat_map(|it| it.block.iter().chain(it.checks().flat_map(|it| &it.blocks)));
        let frames =
            frames.chain(blocks.map(|it| &it.vars)).chain(cases().map(|it| &it.recipe_vars));
        let given = frames.flat_map(|frame| frame.iter().map(|(key, _)| key.as_str()));
        let known: HashSet<&str> =
            project.vars.keys().map(String::as_str).chain(captures(cases())).chain(given).collect();
        for name in &project.file.secrets.0 {
            if known.contains(name.as_str()) || Builtin::parse(name).is_some() {
                continue;
            }
            let message = format!("`secrets` names `{}`, which is not a variable", name.value);
            let help = if project.environment.get(name).is_some() {
                Some(format!("for the environment variable, write `env.{}`", name.value))
            } else {
                nearest(name, &known).map(|it| format!("did you mean `{it}`?"))
            };
            // With no likely meaning, it may be a capture of a recipe that is not selected.
            match help {
                Some(help) => self
                    .found
                    .push(Diagnostic::error(message).at(&project.at(name.span)).help(help)),
                None if !self.check_env => {
                    self.found.push(Diagnostic::warning(message).at(&project.at(name.span)));
                }
                None => {}
            }
        }
    }
}

fn captures<'a>(cases: impl IntoIterator<Item = &'a Arc<Case>>) -> impl Iterator<Item = &'a str> {
    cases
        .into_iter()
        .flat_map(|case| case.checks())
        .flat_map(|check| &check.captures)
        .map(|it| it.name.as_str())
}
