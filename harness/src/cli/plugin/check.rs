//! `uat plugin check`.

use std::fmt::Write;
use std::time::Duration;

use clap::Args;
use serde_json::{Map, Value, json};
use tempfile::TempDir;
use uat_engine::plugin::conformance::{self, Conformance, RuleVerdict, Sample};
use uat_lang::check::parse_duration;
use uat_plugin_api::Context;
use uat_process::interrupt;
use uat_record::Exit;
use uat_text::{style, text};

use crate::cli::CommandResult;
use crate::cli::output::{self, Refusal};

/// Hold a plugin to the protocol
#[derive(Args)]
pub struct Check {
    /// A library, a folder of them, or a program and its arguments
    #[arg(value_name = "PATH", required = true)]
    plugin: Vec<String>,
    /// The settings to open it with
    #[arg(long, value_name = "JSON", default_value = "{}", value_parser = object)]
    settings: Value,
    /// The text of the read-only check to make
    #[arg(long, default_value = "")]
    text: String,
    /// The parameters of that check
    #[arg(long, value_name = "JSON", default_value = "{}", value_parser = object)]
    params: Value,
    /// The app's base URL, for a plugin that needs one
    #[arg(long)]
    url: Option<String>,
    /// How long each reply may take
    #[arg(long, value_name = "DURATION", default_value = "30s", value_parser = duration)]
    timeout: Duration,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Check {
    pub fn call(self) -> CommandResult {
        let Self { plugin, settings, text, params, url, timeout, json } = self;
        let homes = conformance::homes(&plugin)?;
        interrupt::install();
        let scratch = TempDir::with_prefix("uat-").map_err(|it| Refusal::harness(&it))?;
        let mut context = Context::default();
        context.url = url;
        context.root = std::env::current_dir().map_err(|it| Refusal::harness(&it))?;
        context.workdir = scratch.path().into();
        context.artifacts = scratch.path().join("artifacts");
        let sample = Sample { settings, text, params, context, patience: timeout };

        let checked: Result<Vec<_>, _> = homes.iter().map(|home| sample.run(home)).collect();
        if let Some(signal) = interrupt::signal() {
            return Ok(Exit::Signal(signal));
        }
        let checked = checked?;
        let conforms =
            checked.iter().all(|it| count(it, RuleVerdict::Fail) == 0 && it.has_observed());
        if json {
            output::print_json(&json!({ "ok": conforms, "plugins": checked }));
        } else {
            output::print(&style::plain(&checked.iter().map(show).collect::<Vec<_>>().join("\n")));
        }
        Ok(if conforms { Exit::Passed } else { Exit::Failed })
    }
}

fn show(checked: &Conformance) -> String {
    let Conformance { name, version, origin, rules } = checked;
    let mut shown = format!("{name} {} ({origin})\n", text::one_line(version));
    for finding in rules {
        let mark = match finding.verdict {
            RuleVerdict::Pass => "pass",
            RuleVerdict::Fail => "FAIL",
            RuleVerdict::Skip => "skip",
        };
        let _ = writeln!(shown, "  {mark}  {}", finding.rule);
        for line in finding.detail.iter().flat_map(|it| it.lines()) {
            let _ = writeln!(shown, "        {line}");
        }
    }
    let [passed, failed, skipped] = [RuleVerdict::Pass, RuleVerdict::Fail, RuleVerdict::Skip]
        .map(|verdict| count(checked, verdict));
    let _ = writeln!(shown, "{passed} passed, {failed} failed, {skipped} not tried");
    if failed == 0 && !checked.has_observed() {
        shown.push_str(
            "FAIL: it never gave an observation. Mend the error above, or give --settings, \
             --text and --params that it takes.\n",
        );
    }
    shown
}

fn count(checked: &Conformance, verdict: RuleVerdict) -> usize {
    checked.rules.iter().filter(|it| it.verdict == verdict).count()
}

fn object(text: &str) -> Result<Value, String> {
    let object = serde_json::from_str::<Map<_, _>>(text);
    object.map(Value::Object).map_err(|error| format!("give a JSON object: {error}"))
}

fn duration(text: &str) -> Result<Duration, String> {
    parse_duration(text).map_err(|error| error.message)
}
