//! Shows a trace or a coverage, as a table for the terminal or as JSON.

use serde_json::{Value, json};
use uat_text::style::plain;
use uat_text::table::aligned_within;
use uat_text::text::{count, head, one_line};

use super::coverage::Criterion;
use super::{Coverage, Trace};

/// How much of a requirement's text a row shows.
const TEXT_BYTES: usize = 72;
/// A longer list of stories or steps does not widen the other rows.
const COLUMN_WIDTH: usize = 40;
const UNCOVERED: &str = "UNCOVERED";

pub fn of_trace(trace: &Trace) -> String {
    let list = |ids: &[String], otherwise: &str| {
        if ids.is_empty() { otherwise.to_owned() } else { ids.join(", ") }
    };
    let requirements = trace.rows().map(|(it, stories)| match it.exemption() {
        Some((word, reason)) if stories.is_empty() => [it.id.clone(), word.into(), reason.into()],
        _ => [it.id.clone(), list(stories, UNCOVERED), it.text.clone()],
    });
    let criteria = trace
        .release_rows()
        .map(|(number, text, ids)| [number.to_string(), list(ids, UNCOVERED), text.to_owned()]);
    let stories = trace.stories.iter().map(|story| {
        [story.id.clone(), list(&story.case().info.requirements, "NONE"), story.text().to_owned()]
    });
    let covered = trace.rows().filter(|(_, ids)| !ids.is_empty()).count();
    let deferred = trace.rows().filter(|(it, ids)| ids.is_empty() && it.deferred.is_some()).count();
    let (all, uncovered) = (trace.rows().count(), trace.uncovered().count());
    let excluded = all - covered - deferred - uncovered;
    let deferred = if deferred > 0 { format!("{deferred} deferred, ") } else { String::new() };
    format!(
        "{}{}{}{} in {}: {covered} covered, {excluded} excluded, {deferred}{uncovered} uncovered",
        table(["Requirement", "Stories", "Text"], requirements),
        table(["Release criterion", "Stories", "Text"], criteria),
        table(["Story", "Requirements", "Text"], stories),
        count(all, "requirement"),
        plain(&trace.requirements.files),
    )
}

pub fn of_coverage(coverage: &Coverage) -> String {
    let criteria = || coverage.items.iter().flat_map(|it| &it.criteria);
    let rows = criteria().map(|it| {
        let steps = match step_ids(it) {
            ids if !ids.is_empty() => ids.join(", "),
            _ if it.is_waived() => "waived".to_owned(),
            _ => UNCOVERED.to_owned(),
        };
        [it.id.clone(), steps, it.text.clone()]
    });
    let covered = criteria().filter(|it| !it.steps.is_empty()).count();
    let uncovered = criteria().filter(|it| it.is_uncovered()).count();
    format!(
        "{}The criteria of {} in {}: {covered} covered, {} waived, {uncovered} uncovered",
        table(["Criterion", "Steps", "Text"], rows),
        count(coverage.items.len(), "item"),
        coverage.sprint,
        criteria().count() - covered - uncovered,
    )
}

pub fn trace_json(trace: &Trace) -> Value {
    let requirements = trace.rows().map(|(it, stories)| {
        json!({
            "id": it.id,
            "text": it.text,
            "functional": it.functional,
            "stories": stories,
            "excluded": it.excluded,
            "deferred": it.deferred,
        })
    });
    let criteria = trace.release_rows().map(
        |(number, text, stories)| json!({ "number": number, "text": text, "stories": stories }),
    );
    let stories = trace.stories.iter().map(
        |it| json!({ "id": it.id, "text": it.text(), "requirements": it.case().info.requirements }),
    );
    json!({
        "requirements": requirements.collect::<Value>(),
        "release_criteria": criteria.collect::<Value>(),
        "stories": stories.collect::<Value>(),
    })
}

pub fn coverage_json(coverage: &Coverage) -> Value {
    let criterion = |it: &Criterion| json!({ "number": it.number, "text": it.text, "steps": step_ids(it), "waived": it.is_waived() });
    let items = coverage.items.iter().map(|it| {
        let criteria: Value = it.criteria.iter().map(criterion).collect();
        json!({ "id": it.item.id, "title": it.item.title, "criteria": criteria })
    });
    json!({ "sprint": coverage.sprint.to_string(), "items": items.collect::<Value>() })
}

fn step_ids(criterion: &Criterion) -> Vec<&str> {
    let mut ids: Vec<_> = criterion.steps.iter().map(|it| it.family.as_str()).collect();
    ids.dedup();
    ids
}

/// Three columns and a blank line; nothing if there are no rows.
pub(super) fn table(header: [&str; 3], rows: impl Iterator<Item = [String; 3]>) -> String {
    let mut rows = rows.peekable();
    if rows.peek().is_none() {
        return String::new();
    }
    let rows =
        rows.map(|[id, links, text]| [id, links, head(&one_line(&text), TEXT_BYTES).into_owned()]);
    aligned_within(std::iter::once(header.map(str::to_owned)).chain(rows), COLUMN_WIDTH) + "\n\n"
}
