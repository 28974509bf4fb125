//! An editor pastes a value into a URL, and a recipe percent-encodes it. Where that would change the
//! URL, the whole of it goes into a variable, since one that opens the target is taken as it is.

use std::collections::HashSet;

use serde_json::Value;

use crate::draft::Recipe;
use crate::layout::request_title;
use crate::names::Unique;
use crate::text::variables_in;

/// The endings of names that stand for more than one segment or value.
const PARTS_OF_URLS: [&str; 11] = [
    "path",
    "url",
    "uri",
    "endpoint",
    "route",
    "prefix",
    "location",
    "link",
    "href",
    "querystring",
    "params",
];

pub fn keep(recipe: &mut Recipe) {
    let mut raw = HashSet::new();
    note_vars(&recipe.vars, &mut raw);
    for case in &mut recipe.cases {
        note_vars(&case.vars, &mut raw);
        let mut taken = case.uses();
        taken.extend(case.captures.iter().map(|it| it.name.clone()));
        if let Some(request) = case
            .request
            .as_mut()
            .filter(|it| it.method != "CURL" && needs_pasting(&it.target, &raw))
        {
            if case.title.trim().is_empty() {
                case.title = request_title(&request.method, &request.target);
            }
            let name = Unique::without(&taken, '_').take("request_url");
            let target = std::mem::replace(&mut request.target, format!("{{{{{name}}}}}"));
            case.vars.insert(name, target.into());
        }
        // What comes from a header, a URL or a page is encoded already, if it is meant for a URL.
        let from_text = |subject: &str| !subject.starts_with("json") || is_part_of_a_url(subject);
        let captures =
            case.captures.iter().filter(|it| it.regex.is_some() || from_text(&it.subject));
        raw.extend(captures.map(|it| it.name.clone()));
    }
}

fn note_vars(vars: &serde_json::Map<String, Value>, raw: &mut HashSet<String>) {
    for (name, text) in vars.iter().filter_map(|(name, it)| Some((name, it.as_str()?))) {
        let has_raw = variables_in(text).iter().any(|it| raw.contains(it));
        if has_raw || text.contains(['/', '?', '&', '=', '%', '+', '#']) {
            raw.insert(name.clone());
        }
    }
}

fn is_part_of_a_url(name: &str) -> bool {
    let name = name.to_lowercase();
    PARTS_OF_URLS.iter().any(|ending| name.ends_with(ending))
}

fn needs_pasting(target: &str, raw: &HashSet<String>) -> bool {
    target.match_indices("{{").filter(|(at, _)| *at > 0).any(|(at, _)| {
        let (before, rest) = target.split_at(at);
        let names = variables_in(rest.split_inclusive("}}").next().unwrap_or_default());
        let is_login = rest.split('/').next().is_some_and(|it| it.contains('@'));
        let in_host = !is_login && !before.replacen("://", "", 1).contains(['/', '?']);
        let is_a_pair = before.ends_with(['?', '&']);
        in_host || is_a_pair || names.iter().any(|it| raw.contains(it) || is_part_of_a_url(it))
    })
}
