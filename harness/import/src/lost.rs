//! Keeps a case from passing when it needs a variable that only an untranslated piece would set.

use std::collections::{HashMap, HashSet};

use uat_lang::source::Origin;

use crate::draft::Recipe;

/// The value of such a variable, so that the rest of the recipe can be played.
pub const UNSET: &str = "TODO";

pub fn guard(recipe: &mut Recipe) {
    let mut set: HashSet<String> = recipe.vars.keys().cloned().collect();
    let mut lost = HashMap::<String, Origin>::new();
    for case in &mut recipe.cases {
        let mut uses = case.uses();
        uses.sort_unstable();
        uses.dedup();
        uses.retain(|name| !case.vars.contains_key(name));
        for (name, origin) in uses.iter().filter_map(|name| lost.get_key_value(name)) {
            let is_alone = case.pause_ms == 0 && case.vars.is_empty();
            let Some(request) = &mut case.request else { continue };
            if !set.contains(name) {
                recipe.vars.insert(name.clone(), UNSET.into());
                if !request.keys.contains_key("if") {
                    let condition = format!("{{{{{name}}}}} text != '{UNSET}'");
                    request.keys.insert("if".into(), condition.into());
                    if is_alone && uses.iter().filter(|it| lost.contains_key(*it)).count() == 1 {
                        continue;
                    }
                }
            }
            case.leave(
                origin,
                &format!("{{{{{name}}}}}"),
                "this step needs the value that is set there",
            );
        }
        for capture in &case.captures {
            lost.remove(&capture.name);
            set.insert(capture.name.clone());
        }
        for left in &case.untranslated {
            lost.extend(left.sets.iter().map(|name| (name.clone(), left.origin.clone())));
        }
    }
}
