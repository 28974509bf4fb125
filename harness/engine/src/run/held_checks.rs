//! Holds the checks of `-v` back while a value in them may yet turn out to be a secret.
//!
//! A file can be masked again, and what was printed cannot. So a check waits for the end of its case,
//! for the cases that could use a captured value as a credential, and for all that can bring a secret
//! to light. Meanwhile a terminal has a preview of it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use uat_lang::check::Masker;
use uat_lang::recipe::{Capturing, Case, Check};
use uat_process::interrupt;
use uat_record::{CaseId, CheckRecord, Event, Listener};

use super::preview::Preview;
use super::session::Fixtures;
use super::{likely_secrets, random_words};
use crate::host::fixture_for;
use crate::plan::{Plan, Prepared};
use crate::plugin::own_kinds::{LOG, SERVICE};
use crate::store::mask_check;

/// The verifiers that never flag a secret. Any other may, as `http` does with a session's cookie.
const FLAG_NOTHING: [&str; 3] = ["command", LOG, SERVICE];

pub(super) struct HeldChecks {
    listener: Box<dyn Listener>,
    masker: Arc<Masker>,
    /// The names and keys that secrets are captured as and from.
    secret_names: Vec<String>,
    /// The cases that every check waits for.
    revealing: HashSet<CaseId>,
    /// The recipe of each case, if that recipe hands captures from case to case.
    recipe_of: HashMap<CaseId, Arc<str>>,
    /// Those not yet begun.
    rounds_left: u32,
    /// How many cases a round has, and how many of this one's have not ended.
    cases: usize,
    cases_left: usize,
    /// Of this round: those of `revealing`, and by recipe those of `recipe_of`, that have not ended.
    revealing_left: HashSet<CaseId>,
    recipes_left: HashMap<Arc<str>, HashSet<CaseId>>,
    /// By case, while it is under way.
    under_way: HashMap<CaseId, Vec<CheckRecord>>,
    /// By recipe, while it is under way.
    of_recipes: HashMap<Arc<str>, Vec<Held>>,
    /// Those that wait only for `revealing`.
    ready: Vec<Held>,
    preview: Option<Preview>,
    has_said_why: bool,
}

type Held = (CaseId, Vec<CheckRecord>);

impl HeldChecks {
    /// For a run that plays `plan` against `apps` instances, in each of `rounds`.
    pub fn new(
        listener: Box<dyn Listener>,
        prepared: &Prepared,
        plan: &Plan,
        fixtures: Fixtures,
        apps: usize,
        rounds: u32,
    ) -> Self {
        let project = &prepared.project;
        let declared = project.secret_names();
        let is_secret = |it: &Capturing| it.secret || declared.contains(&it.name);
        let hands_on = |case: &Arc<Case>| captures(case).any(|it| !is_secret(it));

        let setup = if fixtures.setup { project.setup.as_ref() } else { None };
        let teardown = if fixtures.teardown { project.teardown.as_ref() } else { None };
        let own = (0..apps).flat_map(|at| [fixture_for(setup, at), fixture_for(teardown, at)]);
        let cases: Vec<_> = own.flatten().chain(plan.cases().cloned()).collect();
        // Any case may use what uat.toml's setup captured, and a service's plugin may flag at any time.
        let all_reveal = setup.is_some_and(hands_on) || !project.usages.is_empty();
        let may_flag = |check: &Check| {
            let plugin = prepared.description_of(&check.kind);
            plugin.is_none_or(|it| !FLAG_NOTHING.contains(&it.name.as_str()))
        };
        let revealing = cases
            .iter()
            .filter(|it| all_reveal || captures(it).any(is_secret) || it.checks().any(may_flag));
        let handing =
            plan.groups.iter().filter(|it| it.recipe.setup.iter().chain(&it.steps).any(hands_on));
        let recipe_of = handing.flat_map(|group| {
            group.cases().map(|it| (it.info.id.clone(), group.recipe.id.clone()))
        });
        Self {
            preview: listener.wants_preview().then(|| Preview::new(&cases)),
            listener,
            masker: prepared.masker.clone(),
            secret_names: likely_secrets::names(cases.iter().flat_map(|it| it.checks()), &declared),
            revealing: revealing.map(|it| it.info.id.clone()).collect(),
            recipe_of: recipe_of.collect(),
            rounds_left: rounds,
            cases: cases.len(),
            cases_left: cases.len(),
            revealing_left: HashSet::new(),
            recipes_left: HashMap::new(),
            under_way: HashMap::new(),
            of_recipes: HashMap::new(),
            ready: Vec::new(),
            has_said_why: false,
        }
    }

    fn begin_round(&mut self) {
        self.rounds_left = self.rounds_left.saturating_sub(1);
        self.cases_left = self.cases;
        self.revealing_left.clone_from(&self.revealing);
        for (case, recipe) in &self.recipe_of {
            self.recipes_left.entry(recipe.clone()).or_default().insert(case.clone());
        }
    }

    fn end_case(&mut self, id: &CaseId) {
        let held = self.under_way.remove(id).map(|checks| (id.clone(), checks));
        self.revealing_left.remove(id);
        self.cases_left = self.cases_left.saturating_sub(1);
        if let Some(recipe) = self.recipe_of.get(id) {
            self.of_recipes.entry(recipe.clone()).or_default().extend(held);
            let left = self.recipes_left.entry(recipe.clone()).or_default();
            left.remove(id);
            if left.is_empty() {
                self.ready.extend(self.of_recipes.remove(recipe).unwrap_or_default());
            }
        } else {
            self.ready.extend(held);
        }
        if self.revealing.is_empty() || self.revealing_left.is_empty() && self.rounds_left == 0 {
            self.show_ready();
        }
        let is_holding = !self.ready.is_empty() || !self.of_recipes.is_empty();
        if is_holding && !std::mem::replace(&mut self.has_said_why, true) {
            let message = "Holding checks back until later cases have made their secrets known";
            self.listener.event(&Event::ProgressMade { message: message.into() });
        }
    }

    /// What a signal or a crash left unfinished.
    fn end_run(&mut self) {
        self.ready.extend(self.of_recipes.drain().flat_map(|(_, held)| held));
        self.ready.extend(self.under_way.drain());
        self.show_ready();
    }

    fn show_ready(&mut self) {
        for (id, checks) in std::mem::take(&mut self.ready) {
            if let Some(preview) = &mut self.preview {
                preview.remove(&id);
            }
            for mut check in checks {
                mask_check(&mut check, &self.masker);
                likely_secrets::hide(&mut check, &self.secret_names);
                // The cases that were not played might have made a secret of one.
                if interrupt::signal().is_some() {
                    likely_secrets::rewrite(&mut check, random_words::cut);
                }
                self.listener.event(&Event::CheckMade { id: id.clone(), check: Box::new(check) });
            }
        }
        self.show_preview();
    }

    fn hold(&mut self, id: &CaseId, check: &CheckRecord) {
        self.under_way.entry(id.clone()).or_default().push(check.clone());
        if let Some(preview) = &mut self.preview {
            preview.add(id, check.clone(), &self.secret_names);
        }
        self.show_preview();
    }

    fn show_preview(&mut self) {
        if let Some(preview) = &mut self.preview {
            self.listener.event(&preview.event(&self.masker));
        }
    }
}

impl Listener for HeldChecks {
    fn wants_checks(&self) -> bool {
        true
    }

    fn event(&mut self, event: &Event) {
        match event {
            Event::CheckMade { id, check } => return self.hold(id, check),
            Event::AppReady { .. } => self.begin_round(),
            Event::CaseFinished { case } => self.end_case(&case.info.id),
            Event::RunFinished { .. } => self.end_run(),
            _ => {}
        }
        self.listener.event(event);
    }
}

fn captures(case: &Case) -> impl Iterator<Item = &Capturing> {
    case.checks().flat_map(|check| &check.captures)
}
