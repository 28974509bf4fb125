//! An app that is up for single checks: `uat up` and `uat try`.

mod addresses;
mod remote;
mod trial;

use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use uat_lang::source::{Diagnostic, Diagnostics};
use uat_process::{Rendezvous, interrupt};
use uat_record::{CaseResult, Exit, Listener, Output, ReportFiles, RunRecord, Verdict};

pub use self::addresses::Addresses;
pub use self::remote::ask_running;
pub use self::trial::{Trial, TrialRequest};
use super::{Options, drive};
use crate::host::AppSession;
use crate::plan::{Plan, Prepared};
use crate::play::Player;
use crate::project::Project;
use crate::scope::Scope;
use crate::store::prune::{self, Claim};
use crate::store::{Finished, HarnessError, Recorder, folder};

const POLL_INTERVAL: Duration = Duration::from_millis(20);
/// How many folders of `uat try` stay, for their logs and attachments.
const TRIALS_KEPT: usize = 5;

/// The app, once it is ready and uat.toml's setup has passed. Its checks are like the steps of one
/// recipe: they share captures and sessions.
struct ReadyApp<'a> {
    app: &'a AppSession,
    prepared: Arc<Prepared>,
    player: &'a mut Player,
    scope: Scope,
    recorder: &'a Recorder,
}

fn up_folder(project: &Project) -> PathBuf {
    project.root.join(".uat/up")
}

fn pointer(project: &Project) -> PathBuf {
    up_folder(project).join("socket-path")
}

fn make_folder(path: &Path, project: &Project) -> std::io::Result<()> {
    std::fs::create_dir_all(path)?;
    folder::keep_out_of_git(&project.root)
}

/// Becomes the project's one `uat up`. Callers wait from now until the app is ready.
pub fn claim(project: &Project) -> Result<Option<Rendezvous>, HarnessError> {
    let folder = up_folder(project);
    let offered = make_folder(&folder, project).and_then(|()| Rendezvous::offer(&pointer(project)));
    offered.map_err(|source| HarnessError { folder, source })
}

/// Starts the app, and makes the checks of callers until a signal comes or the app dies.
pub fn serve(
    prepared: &Arc<Prepared>,
    rendezvous: Rendezvous,
    listeners: Vec<Box<dyn Listener>>,
    announce: impl FnOnce(&Addresses) + Send + 'static,
) -> Result<Finished, HarnessError> {
    // The claim lasts until the app has stopped, since the next `uat up` takes the same folder.
    let claim = Arc::new(rendezvous);
    let rendezvous = claim.clone();
    with_ready_app(prepared, up_folder(&prepared.project), listeners, move |ready| {
        let env_file = ready.write_env_file().unwrap_or_else(|error| {
            ready
                .recorder
                .progress(format!("The services' variables could not be written: {error}"));
            None
        });
        ready.app.await_signal(true);
        ready.app.presence().set_writing(false);
        announce(&ready.addresses(env_file));
        while interrupt::signal().is_none() && ready.app.known_death().is_none() {
            match rendezvous.caller() {
                Some(caller) => remote::answer(&caller, ready),
                None => _ = interrupt::sleep(POLL_INTERVAL),
            }
        }
        if interrupt::signal().is_none() && ready.app.known_death().is_some() {
            ready.app.presence().note_death();
        }
        ready.app.presence().set_writing(true);
    })
}

/// Starts the app for one check. There is no trial if the start or the setup failed.
pub fn try_afresh(
    prepared: &Arc<Prepared>,
    request: TrialRequest,
    listeners: Vec<Box<dyn Listener>>,
) -> Result<(Option<Result<Trial, Diagnostics>>, Finished), HarnessError> {
    let trials = prepared.project.root.join(".uat/try");
    let out = trials.join(folder::new_id(jiff::Timestamp::now()));
    make_folder(&out, &prepared.project)
        .map_err(|source| HarnessError { folder: out.clone(), source })?;
    let (sender, trial) = mpsc::channel();
    let finished = with_ready_app(prepared, out.clone(), listeners, move |ready| {
        let _ = sender.send(ready.try_check(&request));
    });
    let _claim = Claim::take(&out);
    prune::prune(&trials, TRIALS_KEPT);
    // The teardown may have made a secret of what the check saw.
    let masked = |it: Trial| it.masked(&prepared.masker);
    Ok((trial.try_recv().ok().map(|it| it.map(masked)), finished?))
}

/// The exit code for all but the checks that were tried: the app, the setup and the teardown.
pub fn exit_of(record: &RunRecord) -> Exit {
    match record.exit() {
        Exit::Failed if record.cases.iter().all(|it| it.verdict == Verdict::Pass) => Exit::Passed,
        exit => exit,
    }
}

/// The same trouble in words. A problem stands for the cases that it failed.
pub fn trouble_of(record: &RunRecord) -> Diagnostics {
    let mut found = Diagnostics::default();
    for problem in &record.problems {
        let message = format!("{}\n{}", problem.message, problem.log_tail);
        found.push(Diagnostic::error(message.trim_end()));
    }
    if record.problems.is_empty() {
        for case in record.cases.iter().filter(|it| it.verdict != Verdict::Pass) {
            found.push(Diagnostic::error(did_not_pass(case)));
        }
    }
    found
}

fn did_not_pass(case: &CaseResult) -> String {
    format!("`{}` did not pass: {}", case.info.id, case.summary())
}

fn with_ready_app(
    prepared: &Arc<Prepared>,
    out: PathBuf,
    listeners: Vec<Box<dyn Listener>>,
    work: impl FnOnce(&mut ReadyApp<'_>) + Send + 'static,
) -> Result<Finished, HarnessError> {
    let project = &prepared.project;
    let driven = project.setup.iter().chain(&project.teardown).map(|it| it.info.clone()).collect();
    let options = Options { out: Some(out), driven, ..Options::default() };
    let output = Output { listeners, files: ReportFiles { names: &[], write: |_, _| Ok(()) } };
    let own = prepared.clone();
    drive(prepared, &Plan::default(), &options, output, move |app, recorder: &Recorder| {
        let mut player = app.player(Arc::default());
        let base = app.set_up(|case, state| {
            let result = player.set_up(case, state).result;
            own.recipe_secrets.teach(&state.scope);
            let failure = (result.verdict != Verdict::Pass).then(|| did_not_pass(&result));
            recorder.case(result);
            failure.map_or(Ok(()), Err)
        });
        // A problem here is why the checks that follow cannot work.
        let resume = || app.start_the_stopped().map_err(|it| recorder.problem(it)).is_ok();
        if base.failure.is_none() && resume() && interrupt::signal().is_none() {
            player.checker.begin(&base.state.sessions);
            let scope = base.state.scope.for_recipe(None);
            work(&mut ReadyApp { app, prepared: own, player: &mut player, scope, recorder });
        }
        if interrupt::signal().is_none()
            && let Some(problem) = app.death_after_last_check()
        {
            recorder.problem(problem);
        }
        app.tear_down(|case, state| {
            resume();
            recorder.case(player.play_from(case, state).result);
        });
        // The services are to be asked after the stop, even if no check was made.
        app.watch_services();
    })
}
