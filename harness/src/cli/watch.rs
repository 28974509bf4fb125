//! `uat run --watch`: plays the recipes, and then each one that is saved.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use uat_engine::plan::Plan;
use uat_engine::project::{CONFIG_NAME, Project, Suite};
use uat_engine::run::{Saves, WatchSession};
use uat_lang::source::{Diagnostic, Diagnostics};
use uat_process::interrupt;
use uat_record::Exit;
use uat_report::terminal;

use super::run::Run;
use super::{CommandResult, Refusal, output};

/// How often the files, and the app, are looked at.
const POLL_INTERVAL: Duration = Duration::from_millis(100);

struct Watch<'a> {
    args: &'a Run,
    project: Arc<Project>,
    app: WatchSession,
    saves: Saves,
    /// The files that recipes or uat.toml have been seen to include, or to take rows from.
    inputs: BTreeSet<PathBuf>,
    /// The files that were saved and have not been played since.
    saved: BTreeSet<PathBuf>,
    /// Every selected recipe is to be played, saved or not.
    everything: bool,
}

pub(super) fn watch(args: &Run) -> CommandResult {
    let project = args.suite.project()?;
    interrupt::install();
    let mut watch = Watch {
        args,
        project,
        app: WatchSession::default(),
        saves: Saves::new(Vec::new()),
        inputs: BTreeSet::new(),
        saved: BTreeSet::new(),
        everything: true,
    };
    watch.saves = Saves::new(watch.files());
    let mut due = true;
    loop {
        if due {
            watch.play().unwrap_or_else(|refusal| _ = refusal.show());
        }
        if interrupt::signal().is_some() {
            break;
        }
        for problem in watch.app.late_failures() {
            let message = format!("{}: {}", problem.reason, problem.message);
            let help = "this came after the run above, and would fail `uat run`";
            output::diagnostics(Diagnostic::error(message).help(help).into());
        }
        if watch.app.is_broken() {
            watch.stop();
            output::remark("The app is down, and will be started again at the next save");
        }
        if due {
            output::remark("Watching for saved recipes; Ctrl-C stops");
        }
        due = !interrupt::sleep(POLL_INTERVAL) && {
            let changed = watch.saves.look(watch.files());
            watch.saved.extend(changed.iter().cloned());
            !changed.is_empty()
        };
    }
    watch.stop();
    Ok(interrupt::signal().map_or(Exit::Harness, Exit::Signal))
}

impl Watch<'_> {
    /// The files that the app is started anew for.
    fn config(&self) -> Vec<PathBuf> {
        let project = &self.project;
        let own = project.config_path().map_or_else(|| project.root.join(CONFIG_NAME), Into::into);
        project.environment.paths.iter().cloned().chain([own]).collect()
    }

    fn files(&self) -> Vec<PathBuf> {
        let mut files = Suite::files(&self.project, &self.args.suite.paths);
        files.extend(self.config());
        files.extend(self.inputs.iter().cloned());
        files
    }

    /// Plays what is due. After an error it stays due, to be tried at the next save.
    fn play(&mut self) -> Result<(), Refusal> {
        let args = self.args;
        if self.project.inputs.iter().chain(&self.config()).any(|it| self.saved.contains(it)) {
            self.project = args.suite.project()?;
            self.stop();
            self.saved.clear();
            self.everything = true;
        }
        if self.app.is_broken() {
            self.stop();
        }
        let mut found = Diagnostics::default();
        let suite = Suite::load(&self.project, &args.suite.paths, &mut found);
        let inputs = self.project.inputs.iter().chain(suite.inputs());
        self.saves.adopt(inputs.filter(|it| self.inputs.insert((*it).clone())).cloned().collect());
        let mut plan = Plan::new(&suite, &args.selection.selection(&self.project), &mut found);
        if !self.everything {
            plan.narrow_to(|recipe| {
                recipe
                    .inputs
                    .iter()
                    .chain([&recipe.origin.source.path])
                    .any(|it| self.saved.contains(it))
            });
        }
        let options = args.options(&self.project, &plan, &mut found);
        let prepared = self.app.prepare(&self.project, &plan, &mut found)?;
        output::diagnostics(found);
        if plan.groups.is_empty() {
            output::remark("No selected recipe has changed");
        } else {
            args.tell(&self.app.run(&prepared, &plan, &options, args.output())?);
        }
        self.saved.clear();
        self.everything = false;
        Ok(())
    }

    /// Stops the app, and tells what went wrong with it that no run has told.
    fn stop(&mut self) {
        match self.app.stop() {
            Ok(record) => record.iter().for_each(terminal::print_trouble),
            Err(error) => _ = Refusal::from(error).show(),
        }
        for error in self.app.mask_earlier_runs() {
            Refusal::from(error).show();
        }
    }
}
