//! `uat triage`.

use clap::Args;
use uat_engine::scope::project_masker;
use uat_lang::check::{Masker, did_you_mean};
use uat_lang::source::{Diagnostic, Diagnostics};
use uat_record::Exit;
use uat_text::style;
use uat_workflows::human::listing::Listing;
use uat_workflows::human::triage::{Class, Decision, FailedLine, WriteCheckState};
use uat_workflows::human::{LiveApp, Sheet, Store, TesterRun, verify};

use super::sheet_args::SheetArgs;
use super::{CommandResult, output};

/// List what a tester did not see, record decisions about it, and check an imported run's writes
#[derive(Args)]
pub struct Triage {
    /// The run's id [default: the one that the gate judges]
    #[arg(long, value_name = "RUN")]
    run: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Make the verify of each passed step that has no verified write check
    #[arg(long, group = "action")]
    verify: bool,
    /// Record that you have seen this step's write yourself
    #[arg(long, value_name = "STEP", group = "action", group = "entry", requires_all = ["evidence", "by"])]
    confirm: Option<String>,
    /// Record a decision about this failed or blocked line
    #[arg(long, value_name = "STEP/LETTER", group = "action", group = "entry", requires_all = ["class", "decision"])]
    line: Option<String>,
    /// What is at fault
    #[arg(long, requires = "line")]
    class: Option<Class>,
    /// What is to be done
    #[arg(long, requires = "line")]
    decision: Option<Decision>,
    /// Who decided or confirmed
    #[arg(long, value_name = "NAME", requires = "entry", required_if_eq("decision", "accept-risk"), value_parser = filled)]
    by: Option<String>,
    /// What establishes the class, or shows the write
    #[arg(long, value_name = "TEXT", requires = "entry", value_parser = filled)]
    evidence: Option<String>,
    /// The story, task or commit that carries the fix
    #[arg(long, value_name = "REF", requires = "line")]
    fix_ref: Option<String>,
    /// The recipe in which the step is played again
    #[arg(long, value_name = "ID", requires = "line")]
    replay_in: Option<String>,
    #[command(flatten)]
    recipe: SheetArgs,
}

impl Triage {
    pub fn call(self) -> CommandResult {
        let (project, sheet, store) = self.recipe.load()?;
        let masker = project_masker(&project, [])?;
        let mut run = self.run(&store).map_err(|mut found| {
            found.mask(&masker);
            found
        })?;
        run.mask(&masker);
        if run.fingerprint().is_some_and(|answered| answered != sheet.fingerprint) {
            let stale = format!("the run {} answered another revision of the recipe", run.id());
            // What has failed outlives the revision, and so can be overruled.
            let is_refused = match &self.confirm {
                Some(step) => {
                    let triage = store.settled_triage()?.triage;
                    !matches!(triage.to_confirm(&run, step), WriteCheckState::Unverified(_))
                }
                None => self.verify,
            };
            if is_refused {
                return Err(Diagnostic::error(stale).help("it has to be played again").into());
            }
            output::diagnostics(Diagnostic::warning(stale).into());
        }
        self.record(&sheet, &run, &store, &masker)?;
        let triage = store.triage()?;
        if self.verify
            && verify::checkable(&sheet, &run).any(|it| verify::is_due(&triage, &run, it))
        {
            let mut found = Diagnostics::default();
            let prepared = LiveApp::prepare(&project, &sheet, &mut found)?;
            output::diagnostics(found);
            LiveApp::with(&prepared, &sheet, &output::progress, |live| {
                verify::check_writes(live, &sheet, &run, &store)
            })?;
        }
        let listing = Listing::new(&sheet, &run, &store.settled_triage()?.triage, &masker);
        if self.json {
            output::print_json(&listing);
        } else {
            output::print(&style::plain(&listing.to_string()));
        }
        Ok(if self.verify && !listing.writes_are_verified() { Exit::Failed } else { Exit::Passed })
    }

    fn run(&self, store: &Store) -> Result<TesterRun, Diagnostics> {
        let mut found = Diagnostics::default();
        let runs = store.runs(&mut found);
        found.bail()?;
        let (run, lack) = match &self.run {
            Some(id) => (runs.iter().find(|it| it.id() == id).cloned(), format!("run `{id}`")),
            None => (store.ordered_runs()?.last().cloned(), "finished run".to_owned()),
        };
        run.ok_or_else(|| {
            let ids = runs.iter().map(TesterRun::id).collect::<Vec<_>>().join(", ");
            let help = (!ids.is_empty()).then(|| format!("--run takes one of {ids}"));
            let folder = store.name(&store.results_dir());
            Diagnostic::error(format!("there is no {lack} in {folder}")).maybe_help(help).into()
        })
    }

    fn record(
        &self,
        sheet: &Sheet,
        run: &TesterRun,
        store: &Store,
        masker: &Masker,
    ) -> Result<(), Diagnostics> {
        let evidence = self.evidence.as_deref().map(|text| masker.mask(text).into_owned());
        if let (Some(line), Some(class), Some(decision)) = (&self.line, self.class, self.decision) {
            let lines = run.troubles().map(|it| format!("{}/{}", it.step, it.letter)).collect();
            one_of(line, &lines, "a failed or blocked line")?;
            let (step, letter) = line.rsplit_once('/').unwrap_or_default();
            let failure = FailedLine {
                step: step.into(),
                expect: letter.into(),
                class,
                decision,
                evidence,
                decided_by: self.by.clone(),
                fix_ref: self.fix_ref.clone(),
                replay_in: self.replay_in.clone(),
            };
            store.lock()?.amend(|triage| triage.set_failure(run, failure))?;
        } else if let (Some(step), Some(by), Some(seen)) = (&self.confirm, &self.by, evidence) {
            let settled = store.settled_triage()?.triage;
            let steps = verify::confirmable(sheet, run, &settled);
            one_of(step, &steps, "a passed step with a verify")?;
            store.lock()?.amend(|triage| triage.confirm(&settled, run, step, by, &seen))?;
        }
        Ok(())
    }
}

fn one_of(name: &String, names: &Vec<String>, what: &str) -> Result<(), Diagnostic> {
    if names.contains(name) {
        return Ok(());
    }
    let all = || (!names.is_empty()).then(|| format!("the run has {}", names.join(", ")));
    let help = did_you_mean(name, names).or_else(all);
    Err(Diagnostic::error(format!("`{name}` is not {what} in this run")).maybe_help(help))
}

fn filled(text: &str) -> Result<String, &'static str> {
    Some(text.trim().to_owned()).filter(|it| !it.is_empty()).ok_or("this must not be empty")
}
