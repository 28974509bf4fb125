//! Which cases a run plays, and in what order.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use uat_lang::check::did_you_mean;
use uat_lang::recipe::{Case, Recipe};
use uat_lang::source::{Diagnostic, Diagnostics};
use uat_record::{CaseId, Excluded};

use crate::project::Suite;

/// What the user asked for. Each term is a case's id, a recipe's id or a tag.
#[derive(Debug, Clone, Default)]
pub struct Selection {
    /// Play only what these match, and what that depends on.
    pub focus: Vec<String>,
    /// Leave out what these match.
    pub exclude: Vec<String>,
    /// The same, from uat.toml. Focusing on such a term, or on a case's own id, lifts it.
    pub usually_excluded: Vec<String>,
    /// Play only these cases, and what they depend on.
    pub only: Option<HashSet<CaseId>>,
}

#[derive(Debug, Clone, Default)]
pub struct Plan {
    pub groups: Vec<Group>,
    pub excluded: Vec<Excluded>,
    /// Recipes that others come after but that are wholly excluded, in play order. Whatever one of
    /// them comes after still goes first.
    pub bypassed: Vec<Arc<Recipe>>,
    /// Every recipe that the plan was chosen from.
    pub loaded: Vec<Arc<Recipe>>,
    /// The selected cases that `--shard` gave to others.
    pub in_other_shards: HashSet<CaseId>,
}

/// The selected cases of one recipe.
#[derive(Debug, Clone)]
pub struct Group {
    pub recipe: Arc<Recipe>,
    pub steps: Vec<Arc<Case>>,
    pub stories: Vec<Arc<Case>>,
}

impl Group {
    /// In play order, with the setup and the teardown.
    pub fn cases(&self) -> impl Iterator<Item = &Arc<Case>> {
        self.recipe
            .setup
            .iter()
            .chain(&self.steps)
            .chain(&self.stories)
            .chain(&self.recipe.teardown)
    }
}

/// An earlier group that must have ended before a later one begins.
#[derive(Debug, Clone, Copy)]
pub struct Wait {
    pub group: usize,
    /// It is named in `after`, so its failure blocks the later one.
    pub must_pass: bool,
}

impl Plan {
    pub fn new(suite: &Suite, selection: &Selection, found: &mut Diagnostics) -> Self {
        let sound = !found.has_errors();
        let mut plan = Self { loaded: suite.recipes.clone(), ..Self::default() };
        let mut needed: HashSet<&str> = HashSet::new();
        // Backwards, so that a recipe is reached after all those that depend on it.
        for recipe in suite.recipes.iter().rev() {
            let whole = needed.contains(&*recipe.id);
            let asked = !suite.drawn_in.contains(&recipe.id);
            let wanted = |case: &Case| whole || asked && selection.wants(recipe, case);
            let mut excluded = Vec::new();
            let mut keep = |case: &&Arc<Case>| {
                let by = selection.excludes(recipe, case);
                excluded.extend(by.map(|by| Excluded { id: case.info.id.clone(), by: by.clone() }));
                by.is_none()
            };
            // A step depends on the steps before it.
            let last = recipe
                .steps
                .iter()
                .rposition(|it| wanted(it) && selection.excludes(recipe, it).is_none());
            let steps =
                recipe.steps.iter().enumerate().filter(|(at, it)| Some(*at) <= last || wanted(it));
            let steps: Vec<_> = steps.map(|(_, it)| it).filter(&mut keep).cloned().collect();
            let stories: Vec<_> =
                recipe.stories.iter().filter(|it| wanted(it)).filter(&mut keep).cloned().collect();
            plan.excluded.extend(excluded.into_iter().rev());
            let plays = !steps.is_empty() || !stories.is_empty();
            if plays || whole {
                needed.extend(recipe.file.after.0.iter().map(|it| it.as_str()));
            }
            if plays {
                plan.groups.push(Group { recipe: recipe.clone(), steps, stories });
            } else if whole {
                plan.bypassed.push(recipe.clone());
            }
        }
        plan.groups.reverse();
        plan.excluded.reverse();
        plan.bypassed.reverse();
        // A term may well be meant for a file that could not be read.
        if sound {
            selection.check_terms(suite, found);
            if plan.groups.is_empty() && !found.has_errors() {
                let why = match selection.only {
                    Some(_) if plan.excluded.is_empty() => "no case is left to play",
                    _ => "every case is excluded",
                };
                found.push(Diagnostic::error(format!("nothing is selected: {why}")));
            }
        }
        plan
    }

    pub fn cases(&self) -> impl Iterator<Item = &Arc<Case>> {
        self.groups.iter().flat_map(Group::cases)
    }

    /// Keeps the `wanted` recipes, and those that they come after.
    pub fn narrow_to(&mut self, wanted: impl Fn(&Recipe) -> bool) {
        let mut kept: Vec<bool> = self.groups.iter().map(|it| wanted(&it.recipe)).collect();
        for (at, waits) in self.waits().into_iter().enumerate().rev() {
            for wait in waits.into_iter().filter(|it| it.must_pass) {
                kept[wait.group] |= kept[at];
            }
        }
        let mut kept = kept.into_iter();
        self.groups.retain(|_| kept.next() == Some(true));
    }

    /// Leaves the `unwanted` recipes out, even where others come after them.
    pub fn bypass(&mut self, unwanted: impl Fn(&Recipe) -> bool) {
        self.groups.retain(|it| !unwanted(&it.recipe));
        let played: HashSet<_> = self.groups.iter().map(|it| &it.recipe.id).collect();
        self.bypassed = self.loaded.iter().filter(|it| !played.contains(&it.id)).cloned().collect();
    }

    /// For each group, the earlier ones that it follows or shares a written witness with. Of
    /// those, it leaves out the ones that the last writer has waited for.
    pub fn waits(&self) -> Vec<Vec<Wait>> {
        let mut places = HashMap::<&str, usize>::new();
        let mut witnesses = HashMap::<&str, (Option<usize>, Vec<usize>)>::new();
        let mut all = Vec::with_capacity(self.groups.len());
        for (at, Group { recipe, .. }) in self.groups.iter().enumerate() {
            let after = self.after(recipe).into_iter().filter_map(|id| places.get(id));
            let mut waits: Vec<_> = after.map(|&group| Wait { group, must_pass: true }).collect();
            for witness in &recipe.file.witnesses {
                let (last_writer, readers_since) = witnesses.entry(&witness.id).or_default();
                let wait = |group| Wait { group, must_pass: false };
                waits.extend(last_writer.map(wait));
                if witness.writes.0.is_empty() {
                    readers_since.push(at);
                } else {
                    waits.extend(readers_since.drain(..).map(wait));
                    *last_writer = Some(at);
                }
            }
            places.insert(&recipe.id, at);
            all.push(waits);
        }
        all
    }

    /// The ids in a recipe's `after`, and in that of each bypassed recipe that it leads to.
    fn after<'a>(&'a self, recipe: &'a Recipe) -> Vec<&'a str> {
        let own = |it: &'a Recipe| it.file.after.0.iter().map(|id| id.as_str());
        let mut ids: indexmap::IndexSet<_> = own(recipe).collect();
        for bypassed in self.bypassed.iter().rev() {
            if ids.contains(&*bypassed.id) {
                ids.extend(own(bypassed));
            }
        }
        ids.into_iter().collect()
    }

    /// For each group whose cases must all meet the same app, a number that it shares with the
    /// groups that must meet that app too. The stories of any other group can go anywhere.
    pub fn clusters(&self) -> Vec<Option<usize>> {
        let holds_state = |it: &Recipe| {
            it.setup.is_some() || it.teardown.is_some() || !it.file.witnesses.is_empty()
        };
        let groups = self.groups.iter().zip(self.leaders(|_| true)).enumerate();
        groups.map(|(at, (it, leader))| leader.or(holds_state(&it.recipe).then_some(at))).collect()
    }

    /// For each group that such waits link with others, the first of them all.
    pub(crate) fn leaders(&self, links_them: impl Fn(Wait) -> bool) -> Vec<Option<usize>> {
        fn leader(links: &[usize], mut at: usize) -> usize {
            while links[at] != at {
                at = links[at];
            }
            at
        }
        let mut links: Vec<usize> = (0..self.groups.len()).collect();
        let mut linked = vec![false; self.groups.len()];
        for (later, waits) in self.waits().into_iter().enumerate() {
            for Wait { group, .. } in waits.into_iter().filter(|it| links_them(*it)) {
                let (one, other) = (leader(&links, group), leader(&links, later));
                links[one.max(other)] = one.min(other);
                (linked[group], linked[later]) = (true, true);
            }
        }
        linked.into_iter().enumerate().map(|(at, is)| is.then(|| leader(&links, at))).collect()
    }
}

fn own_ids(case: &Case) -> [&str; 4] {
    [case.info.id.as_str(), case.family.as_str(), case.info.id.short(), case.family.short()]
}

/// Every term that matches a case.
fn terms<'a>(recipe: &'a Recipe, case: &'a Case) -> impl Iterator<Item = &'a str> {
    let tags = recipe.file.tags.0.iter().chain(&case.tags).map(String::as_str);
    own_ids(case).into_iter().chain([&*recipe.id]).chain(tags)
}

impl Selection {
    fn wants(&self, recipe: &Recipe, case: &Case) -> bool {
        let focused = self.focus.is_empty()
            || self.focus.iter().any(|it| terms(recipe, case).any(|term| term == it));
        focused && self.only.as_ref().is_none_or(|ids| ids.contains(&case.info.id))
    }

    /// The term that leaves the case out.
    fn excludes(&self, recipe: &Recipe, case: &Case) -> Option<&String> {
        let named = || self.focus.iter().any(|it| own_ids(case).contains(&it.as_str()));
        let usual = self.usually_excluded.iter().filter(|it| !self.focus.contains(it) && !named());
        self.exclude.iter().chain(usual).find(|it| terms(recipe, case).any(|term| term == *it))
    }

    fn check_terms(&self, suite: &Suite, found: &mut Diagnostics) {
        let asked = || suite.recipes.iter().filter(|it| !suite.drawn_in.contains(&it.id));
        let known =
            || asked().flat_map(|recipe| recipe.cases().flat_map(|case| terms(recipe, case)));
        let unmatched = |term: &&String| !known().any(|it| it == *term);
        for term in self.focus.iter().filter(unmatched) {
            let error =
                Diagnostic::error(format!("--focus `{term}` matches no case, recipe or tag"));
            found.push(
                error.help(did_you_mean(term, known()).unwrap_or("`uat list` shows them".into())),
            );
        }
        for term in self.exclude.iter().filter(unmatched) {
            let warning =
                Diagnostic::warning(format!("--exclude `{term}` matches no case, recipe or tag"));
            found.push(warning.maybe_help(did_you_mean(term, known())));
        }
    }
}
