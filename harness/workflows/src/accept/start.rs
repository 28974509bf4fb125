//! Finds the app's start command for a sign-off in a project that has no `[app]`.

use uat_engine::project::detect::is_start_command;
use uat_engine::project::{Project, Ready};
use uat_lang::source::{Diagnostic, Diagnostics};

use super::{SignOffPlan, demo_plan};

impl SignOffPlan {
    /// Takes the command at the head of an item's `demo_plan`, or else the detected one.
    pub fn choose_start(&self, project: &mut Project, found: &mut Diagnostics) {
        let (file, app) = (&project.file.app, &project.app);
        let described = file.start.is_some() || file.url.is_some() || file.build.is_some();
        if described || matches!(app.ready, Ready::Check(_)) {
            return;
        }
        let mut heads = self.items().iter().filter_map(|covered| {
            let head = *demo_plan::pieces(&covered.item.demo_plan).first()?;
            is_start_command(head).then_some((&covered.item, head))
        });
        let Some((item, line)) = heads.next() else {
            // Recipes of commands alone need no app, and any other will say what it lacks.
            let errors = project.start_with(None).err().unwrap_or_default();
            for error in errors.into_sorted() {
                let warning = Diagnostic::warning(format!("no app is started: {}", error.message));
                found.push(warning.maybe_help(error.help));
            }
            return;
        };
        found.keep(project.start_with(Some((line, &format!("the demo_plan of {}", item.id)))));
        for (other, head) in heads.filter(|it| it.1 != line && project.app.start.is_some()) {
            let message = format!(
                "one app serves the whole demo, started with `{line}` from {}; `{head}` is not run",
                item.id
            );
            found.push(Diagnostic::warning(message).at(&other.origin));
        }
    }
}
