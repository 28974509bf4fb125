//! `uat accept`.

use std::num::NonZeroU16;
use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use serde_json::json;
use uat_engine::plan::{Depth, Prepared};
use uat_engine::play::Rules;
use uat_engine::project::Suite;
use uat_engine::run::{self, Options};
use uat_lang::source::{Diagnostic, Diagnostics};
use uat_process::interrupt;
use uat_record::Listener;
use uat_report::{Terminal, github, terminal};
use uat_workflows::accept::{self, Mode, Scrum, SignOffPlan, SprintId};
use uat_workflows::human;

use super::CommandResult;
use super::args::ProjectArgs;
use super::output::{self, Refusal};

/// Sign a sprint off: play it, and record a decision for each story or acceptance criterion
#[derive(Args)]
pub struct Accept {
    /// What to decide on
    #[arg(long)]
    mode: Mode,
    /// The sprint [default: the one in .scrum/sprint.json]
    #[arg(long, value_name = "ID")]
    sprint: Option<SprintId>,
    /// Go on although the tests have not passed or po_mode is not "agent"; the transcript says so
    #[arg(long)]
    force: bool,
    /// Write the run's reports here [default: a new folder under .uat/runs]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Play this many recipes and stories side by side
    #[arg(long, short, value_name = "N", default_value = "1")]
    jobs: NonZeroU16,
    /// Print the decisions as JSON, with the report line under "report"
    #[arg(long)]
    json: bool,
    /// What `uat run` takes to play less, known here only to say why it is refused.
    #[arg(long = "focus", aliases = ["exclude", "skip-manual", "failed", "fail-fast", "shard"])]
    #[arg(hide = true, num_args = 0..=1, default_missing_value = "")]
    filters: Vec<String>,
    #[arg(hide = true)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    project: ProjectArgs,
}

impl Accept {
    pub fn call(self) -> CommandResult {
        if !self.filters.is_empty() || !self.paths.is_empty() {
            let message =
                "a sign-off covers everything, so it takes no filters, paths or --skip-manual";
            let help =
                "`uat run` plays a part; a waiver in uat.toml accepts what cannot be verified";
            return Err(Diagnostic::error(message).help(help).into());
        }
        let mut found = Diagnostics::default();
        let mut project = self.project.load(None)?;
        let suite = Suite::load_or_empty(&project, &[], &mut found);
        found.bail()?;
        let scrum = Scrum::open(&project.root, self.sprint)?;
        let sign_off_plan =
            SignOffPlan::new(&project, &suite, scrum, self.mode, self.force, &mut found)?;
        let unshared = Arc::get_mut(&mut project).expect("nothing else holds the project yet");
        sign_off_plan.choose_start(unshared, &mut found);
        let plan = sign_off_plan.plan(&project, &suite);
        let prepared = Prepared::new(&project, &plan, &[], Depth::Machine, &mut found)?;
        let testimony = human::passes(&project, &plan, &mut found);
        found.bail()?;
        output::diagnostics(found);

        let options = Options {
            out: self.out,
            jobs: self.jobs.get().into(),
            rules: Rules { testimony, ..Rules::default() },
            requirements: accept::requirements_for_report(&project),
            unplayable: sign_off_plan.unplayable(&plan),
            ..Options::default()
        };
        interrupt::install();
        let live = (!self.json).then(|| Box::new(Terminal::new(false)) as Box<dyn Listener>);
        let run = run::execute(
            &prepared,
            &plan,
            &options,
            uat_report::output(live.into_iter().collect()),
        )?;
        let concluded = accept::conclude(&sign_off_plan, &prepared, &run);
        if !self.json {
            terminal::print_summary(&run.record, &run.folder);
            github::publish(&run.record);
        }
        let sign_off = concluded
            .map_err(|error| Refusal::harness(&prepared.masker.mask(&error.to_string())))?;
        if self.json {
            let mut json = json!(sign_off);
            json["run"] = run.folder.to_string_lossy().into();
            json["report"] = sign_off.report_line().into();
            output::print_json(&json);
        } else {
            output::print(&format!("\n{}{}", sign_off.summary(), sign_off.report_line()));
        }
        Ok(sign_off.exit(&run.record))
    }
}
