//! Tells what was translated, what was left to a person, and what a run will need.

use std::collections::HashSet;

use uat_lang::recipe::Recipe;
use uat_text::text::{count, head, one_line};

use crate::{Finished, Import};

/// What a run provides by itself.
const BUILT_IN: [&str; 6] = ["url", "port", "workdir", "now", "today", "uuid"];

/// The variables that a recipe uses before anything in it sets them.
pub(crate) fn needs(recipe: &Recipe) -> Vec<String> {
    let mut known: HashSet<&str> = BUILT_IN.into();
    let mut needs = Vec::new();
    let mut need = |name: &str, known: &HashSet<&str>| {
        if !known.contains(name) && !name.contains('.') && !needs.iter().any(|it| it == name) {
            needs.push(name.to_owned());
        }
    };
    for (name, value) in recipe.vars.iter() {
        value.names().into_iter().for_each(|it| need(it, &known));
        known.insert(name);
    }
    for case in recipe.cases() {
        for (name, value) in case.block.iter().flat_map(|it| it.vars.iter()) {
            value.names().into_iter().for_each(|it| need(it, &known));
            known.insert(name);
        }
        for name in case.condition().into_iter().flat_map(|it| it.names()) {
            need(name, &known);
        }
        for check in case.checks() {
            for (name, origin) in check.names() {
                check.free_names(name, origin).into_iter().for_each(|(it, _)| need(it, &known));
            }
            known.extend(check.captures.iter().map(|it| &*it.name));
        }
    }
    needs
}

#[derive(Default)]
struct Counts {
    requests: usize,
    all_requests: usize,
    assertions: usize,
    all_assertions: usize,
    captures: usize,
    manual: usize,
}

impl Counts {
    fn of(recipes: &[Finished]) -> Self {
        let mut counts = Self::default();
        for case in recipes.iter().flat_map(|it| &it.draft.cases) {
            let is_sent = usize::from(case.request.is_some());
            counts.requests += is_sent;
            counts.all_requests += 1;
            counts.assertions += case.assertions * is_sent;
            counts.all_assertions +=
                case.assertions + case.untranslated.iter().map(|it| it.assertions).sum::<usize>();
            counts.captures += case.captures.len() * is_sent;
            counts.manual += case.untranslated.len();
        }
        counts
    }

    fn show(&self) -> String {
        let part = |done: usize, all: usize, noun: &str| {
            if done == all { count(all, noun) } else { format!("{done} of {}", count(all, noun)) }
        };
        format!(
            "{}, {} and {} translated; {} left as manual",
            part(self.requests, self.all_requests, "request"),
            part(self.assertions, self.all_assertions, "assertion"),
            count(self.captures, "capture"),
            self.manual
        )
    }
}

/// The lines to print once the recipes are saved.
pub fn summary(import: &Import) -> Vec<String> {
    if import.recipes.is_empty() {
        return vec!["Nothing to write: there is no operation that no recipe covers.".into()];
    }
    let mut lines = Vec::new();
    let mut needs = Vec::new();
    for recipe in &import.recipes {
        let counts = Counts::of(std::slice::from_ref(recipe));
        lines.push(format!("Wrote {}: {}", recipe.path.display(), counts.show()));
        for left in recipe.draft.cases.iter().flat_map(|it| &it.untranslated) {
            let (place, original) = (left.origin.place(), one_line(&left.original));
            let (file, line) = (place.file, place.line);
            lines.push(format!("  manual: {file}:{line}: {} ({})", head(&original, 80), left.why));
        }
        let mut seen = HashSet::new();
        let notes = recipe.draft.notes.iter().filter(|it| seen.insert(*it));
        lines.extend(notes.map(|note| format!("  note: {note}")));
        needs.extend(recipe.needs.iter().map(|name| format!("--var {name}=…")));
    }
    let all = Counts::of(&import.recipes);
    if import.recipes.len() != 1 {
        lines.push(format!("{}: {}", count(import.recipes.len(), "recipe"), all.show()));
    }
    if all.manual > 0 {
        lines.push(
            "A step with a manual check fails until you replace or delete that check.".into(),
        );
    }
    if !import.secrets.0.is_empty() {
        lines.push("These secrets are not in the recipes. Set them in the environment:".into());
    }
    for secret in &import.secrets.0 {
        let place = secret.origin.as_ref().map(|it| format!(": the value at {}", it.place()));
        let form = if secret.is_encoded { ", percent-decoded" } else { "" };
        lines.push(format!("  {}{}{form}", secret.env, place.unwrap_or_default()));
    }
    needs.sort_unstable();
    needs.dedup();
    if let Some(folder) = import.recipes.first().and_then(|it| it.path.parent()) {
        lines.push(
            format!("Next: uat run {} {}", folder.display(), needs.join(" ")).trim_end().into(),
        );
    }
    lines
}
