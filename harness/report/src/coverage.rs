//! Coverage in words, for the summaries and for `uat coverage`.

use uat_record::{Coverage, CoverageItem};
use uat_text::table::aligned;
use uat_text::text;

/// More outcomes than this, when every item has the same, are not repeated for each.
const MOST_REPEATED: usize = 8;

/// `66.6`, rounded down so that 100 means all.
pub fn percent(coverage: &Coverage) -> String {
    match (coverage.per_mille() / 10, coverage.per_mille() % 10) {
        (whole, 0) => whole.to_string(),
        (whole, tenths) => format!("{whole}.{tenths}"),
    }
}

/// `2 of 3 operations (66.6%) in api/openapi.yml`.
pub fn headline(coverage: &Coverage) -> String {
    let all = text::count(coverage.items.len(), &coverage.noun);
    let line = format!("{} of {all} ({}%) in {}", coverage.met(), percent(coverage), coverage.name);
    text::one_line(&line).into_owned()
}

/// The names of the items that nothing met.
pub(crate) fn unmet(coverage: &Coverage) -> Vec<&str> {
    coverage.items.iter().filter(|it| !it.met).map(|it| it.name.as_str()).collect()
}

/// Whether all items have one long list of outcomes. That is a protocol's set of codes, and no list
/// of what each item is meant to do, so only those that were seen are worth showing.
pub(crate) fn has_stock_outcomes(coverage: &Coverage) -> bool {
    fn names(item: &CoverageItem) -> impl Iterator<Item = &String> {
        item.outcomes.iter().map(|it| &it.name)
    }
    coverage.items.split_first().is_some_and(|(first, rest)| {
        first.outcomes.len() > MOST_REPEATED && rest.iter().all(|it| names(it).eq(names(first)))
    })
}

/// A row for each item, then the headline.
pub fn table(coverage: &Coverage) -> String {
    let shows_unseen = !has_stock_outcomes(coverage);
    let row = |item: &CoverageItem| {
        let outcomes = |met: bool| {
            let names = item.outcomes.iter().filter(|it| it.met == met).map(|it| &*it.name);
            names.collect::<Vec<_>>().join(" ")
        };
        let mark = if item.met { "yes" } else { "NO" };
        [item.name.clone(), mark.into(), outcomes(true), outcomes(false)]
    };
    let head = [coverage.noun.to_uppercase(), "MET".into(), "SEEN".into(), "NOT SEEN".into()];
    let rows = std::iter::once(head).chain(coverage.items.iter().map(row));
    let rows = rows.map(|[name, met, seen, unseen]| {
        [name, met, seen, if shows_unseen { unseen } else { String::new() }]
    });
    let rows = aligned(rows.map(|cells| cells.map(|it| text::one_line(&it).into_owned())));
    format!("{}\n\n{}", rows.trim_end(), headline(coverage))
}
