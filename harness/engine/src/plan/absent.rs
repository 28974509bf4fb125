//! The stories that cover a requirement and are not in a run. Without them, a report would call a
//! requirement verified on a part of its stories.

use std::collections::HashSet;
use std::sync::Arc;

use uat_lang::recipe::{Case, Recipe, load_file};
use uat_lang::source::Diagnostics;
use uat_record::{Absence, AbsentStory, CaseId};

use super::Plan;
use crate::project::{Project, Suite};

#[derive(Default)]
pub(crate) struct Absent {
    pub stories: Vec<AbsentStory>,
    /// Every recipe of the project was read, so there are no others.
    pub all_known: bool,
}

impl Plan {
    pub(crate) fn names_a_requirement(&self) -> bool {
        self.loaded.iter().any(|recipe| covering(recipe).next().is_some())
    }

    /// Reads the project's recipes that the run's paths left out. What is wrong with those does
    /// not stop the run.
    pub(crate) fn absent(&self, project: &Project) -> Absent {
        let planned: HashSet<&CaseId> = self.cases().map(|it| &it.info.id).collect();
        let excluded: HashSet<&CaseId> = self.excluded.iter().map(|it| &it.id).collect();
        let mut stories = Vec::new();
        for case in self.loaded.iter().flat_map(|recipe| covering(recipe)) {
            let id = &case.info.id;
            if excluded.contains(id) {
                stories.push(absent_story(case, Absence::Excluded));
            } else if self.in_other_shards.contains(id) {
                stories.push(absent_story(case, Absence::OtherShard));
            } else if !planned.contains(id) {
                stories.push(absent_story(case, Absence::NotSelected));
            }
        }

        let loaded: HashSet<_> = self.loaded.iter().map(|it| &it.origin.source.path).collect();
        let mut found = Diagnostics::default();
        for file in Suite::files(project, &[]).iter().filter(|it| !loaded.contains(it)) {
            if let Some(recipe) = load_file(file, &project.root, &project.flows, &mut found) {
                stories.extend(covering(&recipe).map(|it| absent_story(it, Absence::NotSelected)));
            }
        }
        Absent { stories, all_known: !found.has_errors() }
    }
}

fn covering(recipe: &Recipe) -> impl Iterator<Item = &Arc<Case>> {
    recipe.cases().filter(|case| !case.info.requirements.is_empty())
}

fn absent_story(case: &Case, why: Absence) -> AbsentStory {
    AbsentStory { id: case.info.id.clone(), requirements: case.info.requirements.clone(), why }
}
