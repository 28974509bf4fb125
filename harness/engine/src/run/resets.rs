//! For `reset = true`: which saved data each task starts from, and which it leaves.

use std::collections::HashSet;

use super::schedule::Work;
use crate::host::Slot;
use crate::plan::{Plan, Wait};

/// What to do with the data around one task.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct DataSteps {
    pub restore: Option<Slot>,
    pub save: Option<Slot>,
}

/// The decisions for one app, which one job has to itself.
///
/// A recipe with a setup, a teardown or a link has the app to itself from start to end.
/// So one slot serves for every recipe's setup, and one for its steps.
pub(super) struct Resets {
    groups: Vec<GroupData>,
    /// The leaders of the linked groups that have left data.
    left: HashSet<u32>,
    /// The group whose steps are in their slot. Those of a later one may have been blocked.
    steps_of: Option<usize>,
    /// The saved data that the app has now, if nothing has been played since.
    clean: Option<Slot>,
}

#[expect(clippy::struct_excessive_bools, reason = "the parts that a recipe has")]
struct GroupData {
    has_setup: bool,
    has_steps: bool,
    has_stories: bool,
    has_teardown: bool,
    /// The first of the groups that `after` links it with, if it does with any.
    leader: Option<u32>,
}

impl Resets {
    pub fn new(plan: &Plan) -> Self {
        let leaders = plan.leaders(|Wait { must_pass, .. }| must_pass);
        let groups = plan.groups.iter().zip(leaders).map(|(group, leader)| GroupData {
            has_setup: group.recipe.setup.is_some(),
            has_steps: !group.steps.is_empty(),
            has_stories: !group.stories.is_empty(),
            has_teardown: group.recipe.teardown.is_some(),
            leader: leader.and_then(|it| it.try_into().ok()),
        });
        Self { groups: groups.collect(), left: HashSet::new(), steps_of: None, clean: None }
    }

    /// Notes that the app has just this saved data.
    pub fn has(&mut self, slot: Slot) {
        self.clean = Some(slot);
    }

    /// Decides for a task that is about to be played.
    pub fn around(&mut self, number: usize, work: Work) -> DataSteps {
        let group = &self.groups[number];
        let inherited = group.leader.filter(|it| self.left.contains(it));
        let inherited = inherited.map_or(Slot::Project, Slot::Linked);
        // A teardown has the steps' captures, so it needs their data, whatever the stories did.
        let keeps_steps =
            group.has_steps && group.has_stories && (group.has_teardown || group.leader.is_some());
        let set_up = if group.has_setup { Slot::Setup } else { inherited };
        let (restore, save) = match work {
            Work::Setup if !group.has_setup => return DataSteps::default(),
            Work::Setup => (Some(inherited), Some(Slot::Setup)),
            Work::Steps => (Some(set_up), keeps_steps.then_some(Slot::Steps)),
            Work::Story(_) => (Some(set_up), None),
            Work::Teardown if !group.has_teardown && group.leader.is_none() => {
                return DataSteps::default();
            }
            Work::Teardown => (
                (self.steps_of == Some(number)).then_some(Slot::Steps),
                group.leader.map(Slot::Linked),
            ),
        };
        match save {
            Some(Slot::Linked(leader)) => _ = self.left.insert(leader),
            Some(Slot::Steps) => self.steps_of = Some(number),
            _ => {}
        }
        let clean = std::mem::replace(&mut self.clean, save);
        DataSteps { restore: restore.filter(|it| Some(*it) != clean), save }
    }
}
