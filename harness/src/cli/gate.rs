//! `uat gate`.

use std::fmt::Write;
use std::path::PathBuf;

use clap::Args;
use serde_json::json;
use uat_engine::scope::project_masker;
use uat_lang::source::{Diagnostic, Diagnostics};
use uat_record::Exit;
use uat_text::{style, text};
use uat_workflows::human::gate::{self, GateResult, GateStatus};
use uat_workflows::human::{Sheet, TesterRun, gate_junit};

use super::sheet_args::SheetArgs;
use super::{CommandResult, output};

/// Judge the run that a person finished last
#[derive(Args)]
pub struct Gate {
    /// Pass what BMAD+'s gate passes, such as a run with steps missing
    #[arg(long)]
    lenient: bool,
    /// Also write the ruling as JUnit
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    recipe: SheetArgs,
}

impl Gate {
    #[expect(clippy::unnecessary_wraps, reason = "every subcommand ends in this way")]
    pub fn call(self) -> CommandResult {
        let (sheet, run, mut ruling) = match self.judge() {
            Ok((sheet, run, ruling)) => (Some(sheet), run, ruling),
            Err(found) => (None, None, could_not_run(found)),
        };
        let id = sheet.as_ref().map_or(&*self.recipe.id, Sheet::id);
        if let Some(path) = &self.junit
            && let Err(error) = gate_junit::write(path, id, sheet.as_ref(), run.as_ref(), &ruling)
        {
            let message = format!("cannot write {}: {error}", path.display());
            ruling = could_not_run(Diagnostic::error(message).into());
        }
        if self.json {
            output::print_json(&json!({
                "recipe": id,
                "status": ruling.status,
                "exit_code": ruling.status.exit_code(),
                "fingerprint": sheet.as_ref().map(|it| &it.fingerprint),
                "run": run.as_ref().map(|run| json!({
                    "id": run.id(),
                    "tester": run.tester(),
                    "finished_at": run.finished_at().map(|time| format!("{time:.3}")),
                    "summary": run.summary(),
                })),
                "reasons": ruling.reasons,
                "tolerated": ruling.tolerated,
            }));
        } else {
            output::print(&style::plain(&in_words(id, run.as_ref(), &ruling)));
        }
        Ok(Exit::Gate(ruling.status.exit_code()))
    }

    fn judge(&self) -> Result<(Sheet, Option<TesterRun>, GateResult), Diagnostics> {
        let (project, sheet, store) = self.recipe.load()?;
        let masker = project_masker(&project, [])?;
        let read = store.ordered_runs().and_then(|runs| Ok((runs, store.settled_triage()?)));
        let (runs, settled) = read.map_err(|mut found| {
            found.mask(&masker);
            found
        })?;
        let mut run = gate::judged_run(&runs, self.lenient).cloned();
        if let Some(run) = &mut run {
            run.mask(&masker);
        }
        let mut ruling = gate::judge(&sheet, &runs, &settled.triage, self.lenient);
        if settled.rests_on_a_host && ruling.status == GateStatus::Passed {
            let warning = Diagnostic::warning(
                "the app is still up, so a stray request may yet come",
            )
            .help("stop it before you commit the triage file: a copy made now fails the gate");
            output::diagnostics(warning.into());
        }
        for finding in ruling.reasons.iter_mut().chain(&mut ruling.tolerated) {
            masker.mask_in_place(&mut finding.message);
        }
        Ok((sheet, run, ruling))
    }
}

fn could_not_run(found: Diagnostics) -> GateResult {
    output::diagnostics(found.clone());
    GateResult::whole(GateStatus::Error, output::presentable(found).iter().map(ToString::to_string))
}

fn in_words(id: &str, run: Option<&TesterRun>, ruling: &GateResult) -> String {
    let mut words = format!("{id}: {}\n", ruling.status);
    if let Some(run) = run {
        let counts = run.summary().into_iter().filter(|(_, count)| *count != 0);
        let counts: Vec<_> = counts.map(|(name, count)| format!("{count} {name}")).collect();
        let tester = text::one_line(run.tester());
        let _ = writeln!(words, "run {} by {tester}: {}", run.id(), counts.join(", "));
    }
    for (mark, findings) in [("-", &ruling.reasons), ("let through:", &ruling.tolerated)] {
        for finding in findings {
            let _ = writeln!(words, "  {mark} {}", text::one_line(&finding.to_string()));
        }
    }
    let _ = match ruling.status {
        GateStatus::Awaiting | GateStatus::Stale => {
            write!(words, "To play it: uat page serve {id}")
        }
        GateStatus::Failed => write!(words, "For the details: uat triage {id}"),
        GateStatus::Passed | GateStatus::Error => Ok(()),
    };
    words
}
