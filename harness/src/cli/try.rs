//! `uat try`.

use std::path::Path;

use clap::Args;
use serde_json::{Map, Value, json};
use uat_engine::run::up::{self, Trial, TrialRequest};
use uat_lang::source::{self, Diagnostic, Diagnostics, Source};
use uat_process::interrupt;
use uat_record::Exit;
use uat_report::terminal;

use super::args::ProjectArgs;
use super::up::{never_ready, progress, tell_trouble};
use super::{CommandResult, Refusal, output};

/// Make one check, against a running `uat up` or else a fresh app, and print the observation
#[derive(Args)]
pub struct Try {
    /// The verifier, such as http or sql
    kind: String,
    /// The request, statement or shell line
    text: Option<String>,
    /// Hold the observation to this
    #[arg(long, value_name = "LINE")]
    expect: Vec<String>,
    /// Give the check another key; the value is JSON, TOML or plain text
    #[arg(long, value_name = "KEY=VALUE", value_parser = key_and_value)]
    set: Vec<(String, Value)>,
    /// Make it as a verify: read-only, and with the verifier's default expectation
    #[arg(long)]
    verify: bool,
    /// Print the observation, the captures and the judgement as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    project: ProjectArgs,
}

impl Try {
    pub fn call(self) -> CommandResult {
        let project = self.project.load(None)?;
        let request = self.request()?;
        if project.overrides.url.is_none() {
            let asked = up::ask_running(&project, &request).map_err(|error| {
                Refusal::new(Exit::App, format!("cannot use the running `uat up`: {error}"))
            })?;
            if let Some(trial) = asked {
                return Ok(self.tell(trial?, Exit::Passed, Diagnostics::default()));
            }
        }
        let prepared = request.prepare(&project)?;
        interrupt::install();
        let (trial, finished) = up::try_afresh(&prepared, request, progress())?;
        let exit = tell_trouble(&finished.record);
        match trial {
            Some(trial) => Ok(self.tell(trial?, exit, up::trouble_of(&finished.record))),
            None => never_ready(&finished.record, exit),
        }
    }

    fn request(&self) -> Result<TrialRequest, Diagnostic> {
        let text = self.text.as_deref().filter(|it| !it.is_empty());
        let own = [
            ("kind", Some(json!(self.kind))),
            ("text", text.map(Value::from)),
            ("expect", (!self.expect.is_empty()).then(|| json!(self.expect))),
        ];
        let own = own.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?)));
        let mut keys = Map::new();
        for (key, value) in own.chain(self.set.iter().cloned()) {
            if keys.insert(key.clone(), value).is_some() {
                return Err(Diagnostic::error(format!("`{key}` is given twice")));
            }
        }
        Ok(TrialRequest { keys, as_verify: self.verify })
    }

    /// `trouble` is that of the app, the setup or the teardown, and `of_the_app` its exit code.
    fn tell(&self, trial: Trial, of_the_app: Exit, mut trouble: Diagnostics) -> Exit {
        let Trial { ok, observation, captures, check, app_log, warnings } = trial;
        let exit = of_the_app.max(if ok { Exit::Passed } else { Exit::Failed });
        for warning in warnings {
            output::diagnostics(warning.clone().into());
            trouble.push(warning);
        }
        if self.json {
            output::print_json(&json!({
                "ok": exit == Exit::Passed,
                "exit_code": exit.code(),
                "observation": observation,
                "captures": captures,
                "check": check,
                "app_log": app_log,
                "diagnostics": output::presentable(trouble),
            }));
        } else {
            if !observation.is_null() {
                output::print_json(&observation);
            }
            let captures: Vec<_> =
                captures.iter().map(|(name, value)| format!("{name} = {value}")).collect();
            terminal::print_trial(&check, &captures, &app_log);
        }
        exit
    }
}

fn key_and_value(text: &str) -> Result<(String, Value), String> {
    let (key, value) = text.split_once('=').ok_or("write KEY=VALUE")?;
    let as_toml = || {
        let source = Source::new(Path::new("value.toml"), "value", format!("value = {value}"));
        Some(source::parse(&source).ok()?.get("value")?.to_json())
    };
    let start = value.trim_start();
    let value = match serde_json::from_str(value).ok().or_else(as_toml) {
        Some(value) => value,
        None if start.starts_with(['{', '[']) && !start.starts_with("{{") => {
            return Err("the value is neither JSON nor TOML; a placeholder needs quotes".into());
        }
        None => value.into(),
    };
    Ok((key.trim().to_owned(), value))
}
