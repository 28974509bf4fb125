//! Keeps other work off an app while a recipe or story needs it to itself.

use std::collections::HashMap;

use uat_lang::recipe::Case;

use super::Work;
use crate::plan::Plan;

/// What decides whether work can share an app.
#[derive(Clone, Copy)]
pub(in crate::run) struct Sharing<'a> {
    /// Whether a case needs its app to itself.
    pub is_exclusive: &'a dyn Fn(&Case) -> bool,
    /// The data is reset, so other work must not come between the parts of a recipe that keeps state.
    pub resets: bool,
}

/// Which of a group's work needs its app to itself.
struct Needs {
    /// All of it, from the setup to the teardown, since one part sees what another caused.
    whole: bool,
    steps: bool,
    stories: Vec<bool>,
}

#[derive(Default)]
struct AppUse {
    running: usize,
    /// The group that has the app to itself.
    holder: Option<usize>,
}

#[derive(Default)]
pub(super) struct Exclusion {
    /// Empty if no work has such a need.
    needs: Vec<Needs>,
    apps: HashMap<usize, AppUse>,
}

impl Exclusion {
    pub fn new(plan: &Plan, Sharing { is_exclusive, resets }: Sharing<'_>) -> Self {
        if !resets && !plan.cases().any(|it| is_exclusive(it)) {
            return Self::default();
        }
        let needs = plan.groups.iter().zip(plan.clusters()).map(|(group, cluster)| {
            let mut fixtures = group.recipe.setup.iter().chain(&group.recipe.teardown).peekable();
            let steps = group.steps.iter().any(|it| is_exclusive(it));
            Needs {
                whole: resets && cluster.is_some()
                    || steps && fixtures.peek().is_some()
                    || fixtures.any(|it| is_exclusive(it)),
                steps,
                stories: group.stories.iter().map(|it| is_exclusive(it)).collect(),
            }
        });
        Self { needs: needs.collect(), apps: HashMap::new() }
    }

    fn needs_app(&self, group: usize, work: Work) -> bool {
        self.needs.get(group).is_some_and(|needs| match work {
            _ if needs.whole => true,
            Work::Steps => needs.steps,
            Work::Story(at) => needs.stories[at],
            Work::Setup | Work::Teardown => false,
        })
    }

    /// The group that has the app to itself, and whose work alone may begin there.
    pub fn holder(&self, instance: usize) -> Option<usize> {
        self.apps.get(&instance)?.holder
    }

    /// Whether the work must wait for what is running on the app.
    pub fn must_wait(&self, group: usize, work: Work, instance: usize) -> bool {
        self.apps.get(&instance).is_some_and(|app| {
            app.running > 0 && (app.holder.is_some() || self.needs_app(group, work))
        })
    }

    pub fn begin(&mut self, group: usize, work: Work, instance: usize) {
        let holder = self.needs_app(group, work).then_some(group);
        let app = self.apps.entry(instance).or_default();
        app.running += 1;
        app.holder = app.holder.or(holder);
    }

    pub fn finish(&mut self, group: usize, work: Work, instance: usize) {
        let goes_on = self.needs.get(group).is_some_and(|it| it.whole) && work != Work::Teardown;
        let app = self.apps.entry(instance).or_default();
        app.running = app.running.saturating_sub(1);
        app.holder = app.holder.filter(|_| goes_on);
    }
}
