//! Writes a finding as a recipe that needs nothing but the project's uat.toml.

use std::sync::Arc;

use serde_json::json;
use uat_engine::host::TIME_TO_DIE;
use uat_lang::check::Masker;
use uat_lang::recipe::write::Writer;
use uat_lang::recipe::{Case, Recipe};

use super::classifier::{FindingKind, NO_SERVER_ERROR};
use super::finding::Finding;
use super::step_writer::{DEFAULT_TIMEOUT, StepWriter};

/// How every such file begins.
pub const OPENING: &str = "# Found by `uat chaos`";

const TAG: &str = "chaos";

/// Whether a recipe has the form that [`write`] gives.
pub fn is_finding(recipe: &Recipe) -> bool {
    let replays = |case: &Arc<Case>| {
        case.scenario.iter().flat_map(|it| &it.expect).any(|it| it.source() == NO_SERVER_ERROR)
    };
    recipe.file.tags.0.iter().any(|it| it == TAG) && recipe.cases().all(replays)
}

/// The first variation is a step. Each further one is a story, which has a session and a `{{uuid}}`
/// of its own, and is played whatever came of the others.
pub fn write(finding: &Finding, masker: &Masker) -> String {
    let Finding { replays, sort, shape, id, .. } = finding;
    let mut writer = StepWriter::new(masker);
    let title =
        |what: &str| masker.mask(&format!("{shape} {} ({what})", sort.words().1)).into_owned();
    let (route, is_alone) = (&replays[0].route, replays.len() == 1);

    let mut tables = Writer::default();
    if let Some(url) = route.recipe.fallback_url() {
        tables.table(&["environment"]).key("url", masker.mask(url));
    }
    for (replay, number) in replays.iter().zip(1..) {
        let (table, title_key, case) = match number {
            1 => ("steps", "title", "replay".to_owned()),
            _ => ("stories", "text", format!("{id}-replay-{number}")),
        };
        tables.item(&[table]).key("id", case).key(title_key, title(&replay.variation.describe()));
        writer.payload = replay.variation.value().unwrap_or_default().to_string();
        if number > 1 && !replay.route.recipe.vars.is_empty() {
            tables.key("vars", writer.vars(&replay.route.recipe.vars));
        }
        let mut steps = [&*replay.route.before, &replay.requests].concat();
        if let Some(last) = steps.last_mut() {
            // A mended app may refuse the request, and then there is nothing to capture.
            last.check.captures.clear();
        }
        let varied = steps.len().checked_sub(1);
        if !is_alone {
            // What one variation stores must not be in the way of the next.
            steps.extend(replay.route.teardown.iter().cloned());
        }
        for check in writer.list(&steps, varied) {
            tables.item(&[table, "scenario"]).keys(&check);
        }
        if *sort == FindingKind::Crash {
            let mut ping = finding.ping.clone();
            (ping.check.timeout, ping.check.holds) = (DEFAULT_TIMEOUT, Some(TIME_TO_DIE));
            tables
                .gap()
                .comment("The app still answers.")
                .item(&[table, "verify"])
                .keys(&writer.list(&[ping], None)[0]);
        }
    }
    // A variation that fails does not get to its own teardown. These may find nothing left to remove.
    if is_alone || route.teardown.iter().all(|it| it.is_http && it.check.captures.is_empty()) {
        for check in writer.list(&route.teardown, None) {
            tables.item(&["teardown"]).keys(&check);
        }
    }
    for (name, checks) in &writer.flows {
        for check in checks {
            tables.item(&["flows", name]).keys(check);
        }
    }
    for (kind, table) in &writer.verifiers {
        tables.table(&["verifiers", kind]).keys(table);
    }
    if !route.recipe.vars.is_empty() {
        tables.table(&["vars"]).keys(&writer.vars(&route.recipe.vars));
    }

    let source = finding.cases.first().map(ToString::to_string).unwrap_or_default();
    let opening = OPENING.trim_start_matches("# ");
    let mut recipe = Writer::default();
    recipe.comment(&format!("{opening} in {source}. It passes once the app is fixed."));
    recipe.comment(&format!(
        "{}: {}",
        masker.mask(&finding.headline()),
        masker.mask(&finding.seen)
    ));
    for number in 1..=writer.secrets.len() {
        recipe.comment(&format!(
            "Set UAT_SECRET_{number} to the secret that {source} has in its place."
        ));
    }
    recipe.keys(&json!({ "id": id, "title": title(&finding.describe()), "tags": [TAG] }));
    recipe.append(tables).text()
}
