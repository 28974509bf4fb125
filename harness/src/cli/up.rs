//! `uat up`.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use clap::Args;
use serde_json::json;
use uat_engine::plan::{Depth, Plan, Prepared};
use uat_engine::run::up::{self, Addresses};
use uat_lang::source::{Diagnostic, Diagnostics};
use uat_process::interrupt;
use uat_record::{Event, Exit, Listener, RunRecord};
use uat_report::terminal;
use uat_text::{style, table};

use super::args::ProjectArgs;
use super::{CommandResult, Refusal, output};

/// Start the services and the app, play the setup, print the addresses, and wait for Ctrl-C
#[derive(Args)]
pub struct Up {
    /// Print the addresses as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    project: ProjectArgs,
}

impl Up {
    pub fn call(self) -> CommandResult {
        let project = self.project.load(None)?;
        if !project.has_url() && project.services.is_empty() && project.config_path().is_none() {
            let help = "`uat init` writes one";
            return Err(Diagnostic::error("there is no uat.toml").help(help).into());
        }
        let mut found = Diagnostics::default();
        let prepared = Prepared::new(&project, &Plan::default(), &[], Depth::Machine, &mut found)?;
        output::diagnostics(found);
        interrupt::install();
        let rendezvous = up::claim(&project)?
            .ok_or_else(|| Diagnostic::error("`uat up` is already running for this project"))?;

        let was_up = Arc::new(AtomicBool::new(false));
        let (json, is_up) = (self.json, was_up.clone());
        let finished = up::serve(&prepared, rendezvous, progress(), move |addresses| {
            is_up.store(true, Ordering::Relaxed);
            announce(addresses, json);
        })?;
        let exit = tell_trouble(&finished.record);
        if was_up.load(Ordering::Relaxed) { Ok(exit) } else { never_ready(&finished.record, exit) }
    }
}

fn announce(addresses: &Addresses, json: bool) {
    let (workdir, logs) = (addresses.workdir.to_string_lossy(), addresses.logs.to_string_lossy());
    let env_file = addresses.env_file.as_ref().map(|it| it.to_string_lossy());
    if json {
        let Addresses { url, services, .. } = addresses;
        output::print_json(&json!({
            "ok": true, "url": url, "services": services, "env_file": env_file,
            "workdir": workdir, "logs": logs,
        }));
    } else {
        let app = addresses.url.iter().map(|url| ("app", url.as_str()));
        let services = addresses.services.iter();
        let services = services.map(|(name, it)| (&**name, it.as_deref().unwrap_or("(running)")));
        let env = env_file.as_deref().map(|path| ("env", path));
        let rows = app.chain(services).chain(env).chain([("workdir", &*workdir), ("logs", &*logs)]);
        let rows = rows.map(|(name, address)| [name.to_owned(), address.to_owned()]);
        output::print(&style::plain(&table::aligned(rows)));
    }
    output::remark("Ready for `uat try`; Ctrl-C stops");
}

/// Tells of each step of the start, on standard error.
pub(super) fn progress() -> Vec<Box<dyn Listener>> {
    struct Progress;
    impl Listener for Progress {
        fn event(&mut self, event: &Event) {
            if let Event::ProgressMade { message } = event {
                output::progress(message);
            }
        }
    }
    vec![Box::new(Progress)]
}

/// Shows what went wrong with the app, the setup or the teardown, and gives its exit code.
pub(super) fn tell_trouble(record: &RunRecord) -> Exit {
    terminal::print_trouble(record);
    up::exit_of(record)
}

/// The ending of a command that had nothing to print, once its trouble has been told.
pub(super) fn never_ready(record: &RunRecord, exit: Exit) -> CommandResult {
    Err(Refusal::told(exit.max(Exit::Failed), up::trouble_of(record)))
}
