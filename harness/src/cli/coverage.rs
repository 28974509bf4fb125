//! `uat coverage`.

use std::path::PathBuf;

use clap::Args;
use serde_json::{Number, json};
use uat_engine::store::{folder, journal};
use uat_lang::source::Diagnostic;
use uat_record::{Exit, tally};
use uat_report::coverage;

use super::{CommandResult, output};

/// List the operations of the OpenAPI document, or a plugin's items, and which a run has met
#[derive(Args)]
pub struct Coverage {
    /// The run's folder [default: the latest run]
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
    /// Exit 1 if a smaller share was met
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    min: Option<f64>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Coverage {
    pub fn call(self) -> CommandResult {
        let folder = self.folder.map_or_else(latest_run, Ok)?;
        let events = journal::read(&folder).map_err(|it| Diagnostic::error(it.to_string()))?;
        let record = tally::record(&events);
        if record.coverage.is_empty() {
            let message = format!("the run in {} has no coverage", folder.display());
            let help = "set `openapi` under [verifiers.http], and run a recipe that uses it";
            return Err(Diagnostic::error(message).help(help).into());
        }
        let min = self.min.unwrap_or(0.0);
        let short: Vec<_> = record.coverage.iter().filter(|it| share(it) < min).collect();
        if self.json {
            let all = record.coverage.iter().map(|it| {
                let percent = coverage::percent(it).parse::<Number>().ok();
                json!({
                    "name": it.name, "noun": it.noun, "met": it.met(), "total": it.items.len(),
                    "percent": percent, "items": it.items,
                })
            });
            let all: Vec<_> = all.collect();
            output::print_json(&json!({ "ok": short.is_empty(), "coverage": all }));
        } else {
            let tables: Vec<_> = record.coverage.iter().map(coverage::table).collect();
            output::print(&tables.join("\n\n"));
            if record.run.shard.is_some() {
                output::remark("This is one shard; `uat report merge` makes the whole run.");
            }
            for it in &short {
                output::remark(&format!("Below the minimum of {min}%: {}", coverage::headline(it)));
            }
        }
        Ok(if short.is_empty() { Exit::Passed } else { Exit::Failed })
    }
}

#[expect(clippy::cast_precision_loss, reason = "there are far fewer than 2^52 items")]
fn share(coverage: &uat_record::Coverage) -> f64 {
    (coverage.met() * 100) as f64 / coverage.items.len().max(1) as f64
}

fn percentage(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_end_matches('%').parse().ok();
    number.filter(|it| (0.0..=100.0).contains(it)).ok_or("give a number from 0 to 100")
}

/// The project is the nearest folder, from here upwards, with a uat.toml or a run.
fn latest_run() -> Result<PathBuf, Diagnostic> {
    let here = std::env::current_dir().unwrap_or_default();
    let root =
        here.ancestors().find(|it| it.join("uat.toml").exists() || folder::latest(it).exists());
    root.map(folder::latest).filter(|it| it.exists()).ok_or_else(|| {
        Diagnostic::error("there is no run yet").help("do `uat run` first, or name a run's folder")
    })
}
