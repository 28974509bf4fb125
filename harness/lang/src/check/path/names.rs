//! Reads what a verifier says, in `unread`, about the names within one field of its observation.

use std::collections::BTreeMap;

/// Why it shows nothing that `name` is not among those `present` somewhere in `field`.
pub(in crate::check) fn doubt_of_name(
    field: &str,
    name: &str,
    present: &[&str],
    unread: &BTreeMap<String, String>,
) -> Option<String> {
    let is_miscased = || present.iter().any(|it| it.eq_ignore_ascii_case(name));
    if field == "headers" && is_miscased() {
        return Some("the names of headers are in lower case".into());
    }
    let applies = |rule: &str| match listed(rule, "[^") {
        Some(known) => !known.contains(&name),
        None => rule == name || rule == "[A-Z]" && is_miscased(),
    };
    rules(field, unread).find(|(rule, _)| applies(rule)).map(|(_, why)| why.clone())
}

/// The same for a name that `field` cannot have, and that is one slip away from one that is there.
pub(super) fn doubt_of_spelling(
    field: &str,
    name: &str,
    present: &[&str],
    unread: &BTreeMap<String, String>,
) -> Option<String> {
    /// A shorter name is one slip away from too many others.
    const SHORTEST: usize = 4;
    let is_near = |it: &str| strsim::osa_distance(&it.to_lowercase(), &name.to_lowercase()) <= 1;
    rules(field, unread).find_map(|(rule, why)| {
        let known =
            listed(rule, "[~").filter(|it| name.len() >= SHORTEST && !it.contains(&name))?;
        present.iter().any(|it| known.contains(it) && is_near(it)).then(|| why.clone())
    })
}

/// What follows `FIELD..` in each key, with the reason.
fn rules<'a>(
    field: &'a str,
    unread: &'a BTreeMap<String, String>,
) -> impl Iterator<Item = (&'a str, &'a String)> {
    unread
        .iter()
        .filter_map(move |(key, why)| Some((key.strip_prefix(field)?.strip_prefix("..")?, why)))
}

fn listed<'a>(rule: &'a str, opening: &str) -> Option<Vec<&'a str>> {
    Some(rule.strip_prefix(opening)?.strip_suffix(']')?.split(',').collect())
}
