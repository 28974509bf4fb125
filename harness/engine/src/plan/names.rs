//! Checks, before the app starts, that every placeholder will have a value.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use uat_lang::check::{Suggester, did_you_mean, nearest};
use uat_lang::recipe::{Block, Case, Check, Frame, Repeat, Section, sections};
use uat_lang::source::{Diagnostic, Diagnostics, Origin};

use super::braces::Outcomes;
use super::templates::place_of;
use super::{Plan, Prepared};
use crate::project::{Project, Ready, Var, VerifierConfig};
use crate::scope::{Builtin, Layers};

/// What is known at one point of a run.
#[derive(Clone, Default)]
pub(super) struct Known<'a> {
    pub captures: Layers<&'a str, ()>,
    /// What the recipe's steps that are not selected would capture.
    pub unselected: Arc<HashSet<&'a str>>,
    /// The names of the `vars` that are being filled.
    pub coming: Vec<&'a str>,
    /// Every capture and variable of the recipe.
    pub elsewhere: Arc<HashSet<&'a str>>,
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
    pub outcomes: Outcomes,
    pub suggester: Suggester,
}

impl<'a> Names<'a> {
    /// Follows the captures through the plan. `verifiers` are those that it needs.
    pub fn check(&mut self, plan: &'a Plan, verifiers: impl Iterator<Item = &'a VerifierConfig>) {
        let project = self.project;
        let mut base = Known { has_url: project.has_url(), ..Known::default() };
        for process in project.processes() {
            for text in process.texts() {
                self.texts(&[], [&text.value], &text.origin, &base);
            }
            if let Ready::Check(check) = &process.ready {
                self.one_check(check, &mut base.clone());
            }
        }
        let used = project.usages.iter().filter(|(name, _)| project.starts_service(name));
        for (key, value) in used.flat_map(|(_, it)| &it.settings) {
            self.texts(&[], value.templates(), &key.origin, &base);
        }
        self.cases(&project.setup, &mut base);
        for verifier in verifiers {
            for (key, value) in &verifier.settings {
                self.texts(&[], value.templates(), &key.origin, &base);
            }
        }
        for group in &plan.groups {
            let mut known = base.clone();
            known.has_url |= group.recipe.fallback_url().is_some();
            let recipe = &group.recipe;
            let selected: HashSet<_> = group.steps.iter().map(|it| &it.info.id).collect();
            let unselected = recipe.steps.iter().filter(|it| !selected.contains(&it.info.id));
            known.unselected = Arc::new(captures(unselected).collect());
            let vars = recipe.vars.iter().map(|(name, _)| name.as_str());
            let all = captures(recipe.setup.iter().chain(recipe.cases()));
            known.elsewhere = Arc::new(all.chain(vars).collect());
            self.vars(&group.recipe.vars, &[], &mut known);
            self.cases(&group.recipe.setup, &mut known);
            for story in &group.stories {
                self.cases([story], &mut known.clone());
            }
            self.cases(&group.steps, &mut known);
            // A teardown check whose step was not played is left out, so it may name any capture.
            let steps = group.recipe.steps.iter().flat_map(|it| it.checks());
            for capturing in steps.flat_map(|it| it.captures_beyond(0)) {
                known.captures.insert(&capturing.name, ());
            }
            self.cases(&group.recipe.teardown, &mut known);
        }
        self.cases(&project.teardown, &mut base);
        self.outcomes.refuse_mixed(self.found);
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
            self.variables(frames, condition.names(), &condition.origin, known);
        }
        known.conditional = is_conditional;
        if let Some(Repeat::Each { list, variable }) = &block.repeat {
            self.variables(frames, list.names(), &list.origin, known);
            known.captures.insert(variable, ());
        }
        body(self, known);
        if let Some(Repeat::Until { condition, frames, .. }) = &block.repeat {
            self.variables(frames, condition.names(), &condition.origin, known);
        }
        known.conditional = was_conditional;
        for name in locals {
            known.captures.set(name, None);
        }
    }

    fn vars(&mut self, vars: &'a Frame, frames: &[Frame], known: &mut Known<'a>) {
        let outer = known.coming.len();
        known.coming.extend(vars.iter().map(|(name, _)| name.as_str()));
        for (name, value) in vars.iter() {
            if !matches!(self.project.vars.get(name), Some(Var::Given(_))) {
                self.texts(frames, value.templates(), &value.origin, known);
            }
            known.captures.insert(name, ());
        }
        known.coming.truncate(outer);
    }

    fn one_check(&mut self, check: &'a Check, known: &mut Known<'a>) {
        for (text, origin) in check.call_templates().chain(check.judging_templates()) {
            self.texts(&check.frames, [text], origin, known);
        }
        self.refuse_draws(check, known);
        for template in self.prepared.templates_of(check) {
            let Some(template) = self.found.keep(template) else { continue };
            self.file(&check.frames, &template, &|name| place_of(name, &template), known);
        }
        for (key, value) in check.verifier.iter().flat_map(|it| &it.settings) {
            self.texts(&[], value.templates(), &key.origin, known);
        }
        for capturing in &check.captures {
            known.captures.insert(&capturing.name, ());
        }
    }

    /// The names to suggest, with those of `given`.
    pub(super) fn candidates<'b>(
        &'b self,
        known: &'b Known<'a>,
        given: impl Iterator<Item = &'b str>,
    ) -> Vec<&'b str> {
        let vars = self.project.vars.keys().map(String::as_str);
        let captures = known.captures.keys().copied();
        let mut all =
            self.suggester.among(|| given.chain(captures).chain(vars).chain(Builtin::PLAIN));
        all.sort_unstable();
        all
    }

    /// Checks a name that only the harness itself can provide.
    pub(super) fn builtin<'b>(
        &mut self,
        name: &str,
        origin: impl FnOnce() -> Origin,
        known: &Known<'a>,
        given: impl Iterator<Item = &'b str>,
    ) {
        let project = self.project;
        let (message, help) = match Builtin::parse(name) {
            Some(Builtin::Env(variable))
                if self.check_env
                    && !known.conditional
                    && project.environment.get(variable).is_none() =>
            {
                (format!("the environment variable {variable} is not set"), None)
            }
            Some(Builtin::Url) if self.check_env && !known.has_url => (
                "`url` has no value".to_owned(),
                Some("set `[app] url` in uat.toml, or pass --url".to_owned()),
            ),
            Some(Builtin::Service(service, key)) => {
                let Some(lack) = self.prepared.services.lacks_value(project, service, key) else {
                    return;
                };
                lack
            }
            None => {
                let given: Vec<_> = given.collect();
                let candidates = self.candidates(known, given.iter().copied());
                let difference = name.rsplit_once('-').filter(|(left, right)| {
                    candidates.contains(left) && right.starts_with(|c: char| c.is_ascii_digit())
                });
                let spaced = difference
                    .map(|(left, right)| format!("to subtract, write {{{{{left} - {right}}}}}"));
                let help = spaced.or_else(|| did_you_mean(name, candidates)).unwrap_or_else(|| {
                    "set it under [vars] or with --var, or capture it in an earlier check that is selected; \\{{ keeps the braces as text".into()
                });
                (format!("unknown variable `{name}`"), Some(help))
            }
            _ => return,
        };
        self.found.push(Diagnostic::error(message).at(&origin()).maybe_help(help));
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
        let frames = frames.chain(blocks.map(|it| &it.vars));
        let frames = frames.chain(plan.groups.iter().map(|it| &it.recipe.vars));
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
                nearest(name, self.suggester.among(|| &known))
                    .map(|it| format!("did you mean `{it}`?"))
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
