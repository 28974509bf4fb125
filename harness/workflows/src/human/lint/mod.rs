//! Lint for what a person reads: markup, wording, witnesses and the time that a recipe takes.

mod labels;

use std::sync::LazyLock;

pub use labels::check_labels;
use regex::Regex;
use uat_engine::project::file::Human;
use uat_lang::recipe::{Recipe, Script};
use uat_lang::source::{At, Diagnostic, Diagnostics};

use super::markup::Markup;
use super::sheet::is_for_a_person;

const ALLOWED: &str = "the tags are b, i, em, strong, code, br, span class=\"ecran\", and a with an https href; write `&lt;` for a `<`";

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

static JOINED_LABELS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)</span>(?:</\w+>|[\s,])*(?:and|et)(?:\s|<\w+>)+<span "));
static CODE_THEN_MARK: LazyLock<Regex> = LazyLock::new(|| pattern(r"</code>([.,;:!?…])"));
/// A number, maybe the end of a range, and the word behind it.
static AMOUNT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)(?:\d+(?:[.,]\d+)?\s*(?:[-–—]|to|à)\s*)?(\d+(?:[.,]\d+)?)\s*(\p{L}*)")
});

pub fn check(recipe: &Recipe, budget: &Human, found: &mut Diagnostics) {
    for text in marked_up(recipe) {
        let Markup { errors, unpaired, .. } = Markup::parse(text);
        let origin = recipe.at(text.span);
        for error in errors {
            found.push(Diagnostic::error(error).at(&origin).help(ALLOWED));
        }
        for tag in unpaired {
            found.push(Diagnostic::warning(format!("`{tag}` lacks its other half")).at(&origin));
        }
    }
    for script in scripts(recipe) {
        check_wording(recipe, script, found);
    }
    check_witnesses(recipe, found);
    check_budget(recipe, budget, found);
}

fn scripts(recipe: &Recipe) -> impl Iterator<Item = &Script> {
    recipe.steps.iter().filter_map(|case| case.script.as_deref())
}

/// Every text of the recipe in which markup may stand.
fn marked_up(recipe: &Recipe) -> impl Iterator<Item = &At<String>> {
    let file = &recipe.file;
    let around = [&file.intro, &file.warnings, &file.notes, &file.closing.text];
    around.into_iter().flat_map(|texts| &texts.0).chain(scripts(recipe).flat_map(|script| {
        let lines = script.expect.iter().map(|line| &line.text);
        script.warning.iter().chain(&script.places).chain(&script.actions).chain(lines)
    }))
}

fn check_wording(recipe: &Recipe, script: &Script, found: &mut Diagnostics) {
    for line in script.expect.iter().map(|line| &line.text) {
        if JOINED_LABELS.is_match(&Markup::parse(line).html) {
            found.push(
                Diagnostic::warning("this line joins two labels, and a tester may see only one")
                    .at(&recipe.at(line.span))
                    .help("give each label a line of its own"),
            );
        }
    }
    for action in &script.actions {
        if let Some(mark) = CODE_THEN_MARK.captures(&Markup::parse(action).html) {
            found.push(
                Diagnostic::warning(format!(
                    "a tester may type the `{}` after `</code>`",
                    &mark[1]
                ))
                .at(&recipe.at(action.span))
                .help("take it out, or put a word between them"),
            );
        }
    }
}

/// The gate asks for a write check only where the step itself says that it writes.
fn check_witnesses(recipe: &Recipe, found: &mut Diagnostics) {
    for id in recipe.file.witnesses.iter().flat_map(|witness| &witness.writes.0) {
        let step = recipe.steps.iter().find(|case| case.family.short() == id.value);
        if step.is_some_and(|case| is_for_a_person(case) && !case.writes) {
            found.push(
                Diagnostic::warning(format!("`{}` writes a witness, but lacks `writes`", id.value))
                    .at(&recipe.at(id.span))
                    .help("give the step `writes` and a `verify`, or a tick alone will pass it"),
            );
        }
    }
}

fn check_budget(recipe: &Recipe, budget: &Human, found: &mut Diagnostics) {
    let steps = recipe.steps.iter().filter(|case| is_for_a_person(case)).count();
    let mut warn = |origin, what: String, key: &str| {
        let help = format!("split the recipe, or raise `{key}` under [human] in uat.toml");
        found.push(Diagnostic::warning(what).at(&origin).help(help));
    };
    if steps > usize::from(budget.max_steps) {
        let what = format!("{steps} steps for a person is over the budget of {}", budget.max_steps);
        warn(recipe.origin.clone(), what, "max_steps");
    }
    let estimate = recipe.file.estimate.as_ref();
    let durations = scripts(recipe).filter_map(|script| script.duration.as_ref());
    let summed: f64 = durations.map(|text| minutes(text)).sum();
    let (minutes, origin) = match estimate.map(|text| (minutes(text), text.span)) {
        Some((stated, span)) if stated >= summed => (stated, recipe.at(span)),
        _ => (summed, recipe.origin.clone()),
    };
    if steps > 0 && minutes > f64::from(budget.max_minutes) {
        let (minutes, most) = (minutes.ceil(), budget.max_minutes);
        let what = format!("{minutes} minutes for a person is over the budget of {most}");
        warn(origin, what, "max_minutes");
    }
}

/// The most that a text such as `1 h 30` or `10-15 min` allows.
fn minutes(text: &str) -> f64 {
    let (mut most, mut sum, mut last_unit) = (0.0_f64, 0.0, f64::INFINITY);
    for amount in AMOUNT.captures_iter(text) {
        let unit = match &*amount[2].to_lowercase() {
            "h" | "hr" | "hrs" | "hour" | "hours" | "heure" | "heures" => 60.0,
            "" | "m" | "mn" | "min" | "mins" | "minute" | "minutes" => 1.0,
            "s" | "sec" | "secs" | "second" | "seconds" | "seconde" | "secondes" => 1.0 / 60.0,
            _ => continue,
        };
        // A smaller unit goes on with the same time; any other begins a new one.
        let carried = if unit < last_unit { sum } else { 0.0 };
        sum = carried + unit * amount[1].replace(',', ".").parse().unwrap_or(0.0);
        (most, last_unit) = (most.max(sum), unit);
    }
    most
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_time_is_read_as_its_most_minutes() {
        let texts =
            ["1 h", "10-15 min", "1h30", "1,5 heure", "45 min to 1 h", "90 s", "2 testers", "?"];
        let read = texts.map(|text| super::minutes(text).to_string());
        assert_eq!(read, ["60", "15", "90", "90", "60", "1.5", "0", "0"]);
    }
}
