//! Writes a finding as a recipe that needs nothing but the project's uat.toml.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value, json};
use uat_engine::host::TIME_TO_DIE;
use uat_lang::check::Masker;
use uat_lang::recipe::write::Writer;
use uat_lang::recipe::{Case, Recipe};
use uat_text::compact_duration;

use super::classifier::{FindingKind, NO_SERVER_ERROR};
use super::finding::Finding;
use super::marked;
use super::step::Step;

/// How every such file begins.
pub const OPENING: &str = "# Found by `uat chaos`";

const TAG: &str = "chaos";
const REDACTED: &str = "[REDACTED]";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
/// Anything less would be written as zero.
const SHORTEST: Duration = Duration::from_millis(1);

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
    let mut writer =
        StepWriter { masker, payload: String::new(), secrets: Vec::new(), flows: Vec::new() };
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
        let mut steps = [&*replay.route.before, &replay.requests].concat();
        if let Some(last) = steps.last_mut() {
            // A mended app may refuse the request, and then there is nothing to capture.
            last.check.captures.clear();
        }
        if !is_alone {
            // What one variation stores must not be in the way of the next.
            steps.extend(replay.route.teardown.iter().cloned());
        }
        for step in &steps {
            tables.item(&[table, "scenario"]).keys(&writer.step(step));
        }
        if *sort == FindingKind::Crash {
            let mut ping = finding.ping.clone();
            (ping.check.timeout, ping.check.holds) = (DEFAULT_TIMEOUT, Some(TIME_TO_DIE));
            tables
                .gap()
                .comment("The app still answers.")
                .item(&[table, "verify"])
                .keys(&writer.step(&ping));
        }
    }
    // A variation that fails does not get to its own teardown. These may find nothing left to remove.
    if is_alone || route.teardown.iter().all(|it| it.is_http && it.check.captures.is_empty()) {
        for step in &route.teardown {
            tables.item(&["teardown"]).keys(&writer.step(step));
        }
    }
    for (name, check) in &writer.flows {
        tables.item(&["flows", name]).keys(check);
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

struct StepWriter<'a> {
    masker: &'a Masker,
    /// The bad input, which is no secret even if the app puts it in a cookie.
    payload: String,
    /// Those that the original recipe spells out. The file names a variable for each.
    secrets: Vec<String>,
    /// Each has a name and one check.
    flows: Vec<(String, Value)>,
}

impl StepWriter<'_> {
    /// The keys of the check that makes the step.
    fn step(&mut self, step: &Step) -> Value {
        let check = &step.check;
        let mut keys = Map::new();
        keys.insert("kind".into(), json!(&**step.kind()));
        keys.insert("text".into(), self.source(&json!(step.text)));
        keys.extend(step.params.iter().map(|(key, value)| (key.clone(), self.source(value))));
        if !check.expect.is_empty() {
            let mut hidden = |line: &str| {
                self.hide(line).replace(marked::OPEN, "{{").replace(marked::CLOSE, "}}")
            };
            keys.insert(
                "expect".into(),
                check.expect.iter().map(|it| hidden(it.source())).collect(),
            );
        }
        for capturing in &check.captures {
            let path = capturing.capture.source();
            let regex = capturing.capture.regex().map(|it| marked::source(&marked::of(it)));
            let taken = regex.map_or(json!(path), |regex| json!({ "path": path, "regex": regex }));
            let key = if capturing.secret { "secret" } else { "capture" };
            keys.entry(key).or_insert(json!({}))[&capturing.name] = taken;
        }
        let timeout = Some(check.timeout).filter(|it| *it != DEFAULT_TIMEOUT);
        for (key, duration) in
            [("timeout", timeout), ("within", check.within), ("holds", check.holds)]
        {
            keys.extend(duration.map(|it| (key.into(), compact_duration(it.max(SHORTEST)).into())));
        }

        let with = step.used_with();
        if with.is_empty() {
            return keys.into();
        }
        // Only the verifier knows how to escape a value in its text, so it stays a variable.
        let flow = format!("check-{}", self.flows.len() + 1);
        self.flows.push((flow.clone(), keys.into()));
        json!({ "use": flow, "with": self.source(&with.into()) })
    }

    fn source(&mut self, value: &Value) -> Value {
        let mut hide = |text: &str| marked::map_literals(text, &mut |literal| self.hide(literal));
        marked::json_source(&marked::map_strings(value, &mut hide))
    }

    /// The text with a placeholder for each secret in it.
    fn hide(&mut self, text: &str) -> String {
        let masked = self.masker.mask(text);
        if masked == text {
            return text.to_owned();
        }
        let mut kept = masked.split(REDACTED).peekable();
        let mut hidden = kept.next().unwrap_or_default().to_owned();
        let mut rest = text.get(hidden.len()..).unwrap_or_default();
        while let Some(next) = kept.next() {
            let end = if kept.peek().is_some() { rest.find(next) } else { rest.rfind(next) };
            let (secret, after) = rest.split_at(end.unwrap_or(rest.len()));
            hidden.extend([&self.stand_in(secret), next]);
            rest = after.get(next.len()..).unwrap_or_default();
        }
        hidden
    }

    fn stand_in(&mut self, secret: &str) -> String {
        let decoded = percent_encoding::percent_decode_str(secret).decode_utf8_lossy();
        if self.payload.contains(json!(decoded).to_string().trim_matches('"')) {
            return secret.to_owned();
        }
        let number = self.secrets.iter().position(|it| it == secret).unwrap_or_else(|| {
            self.secrets.push(secret.to_owned());
            self.secrets.len() - 1
        });
        marked::placeholder(&format!("env.UAT_SECRET_{}", number + 1))
    }
}
