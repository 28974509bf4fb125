//! What one instance of an app tells the others, and what two such notices have to do with each other.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Place;

/// What one writer, or several together, have done.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Activity {
    /// Grows whenever they may have written.
    pub changes: usize,
    /// Whether they may be writing now.
    pub pending: bool,
}

/// A person's run.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RunName {
    /// Where its project keeps such runs.
    pub folder: OsString,
    pub recipe: String,
    pub run: String,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Notice {
    pub id: String,
    /// The digest of the project's folder.
    pub root: u64,
    pub app: App,
    /// All that it reaches, the app included.
    pub places: BTreeSet<Place>,
    /// Those at which it starts a server.
    pub ports: BTreeSet<u16>,
    pub is_host: bool,
    /// Whether, as a host, it is ending and takes no more guests.
    pub has_left: bool,
    /// That of the process itself.
    pub activity: Activity,
    pub runs: Vec<NotedRun>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[expect(clippy::struct_excessive_bools, reason = "each is a field of the notice")]
pub(super) struct App {
    pub places: Vec<Place>,
    pub is_own: bool,
    pub has_chosen_port: bool,
    /// Whether it is kept up for people to use.
    pub is_offered: bool,
    /// Whether it, or a service, has died while it was.
    pub has_died: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct NotedRun {
    pub name: RunName,
    pub activity: Activity,
    /// How often it has been played on.
    pub plays: usize,
}

impl Activity {
    pub fn add(&mut self, other: Self) {
        self.changes = self.changes.wrapping_add(other.changes);
        self.pending |= other.pending;
    }

    pub fn may_have_written_since(self, earlier: Self) -> bool {
        self.pending || self.changes != earlier.changes
    }
}

impl Notice {
    pub fn run(&self, name: &RunName) -> Option<&NotedRun> {
        self.runs.iter().find(|it| it.name == *name)
    }

    /// That of the process and of its runs.
    pub fn whole_activity(&self) -> Activity {
        let mut whole = self.activity;
        self.runs.iter().for_each(|it| whole.add(it.activity));
        whole
    }

    /// What any user of the machine may read. The name of a run has a path, and a tester's name.
    pub fn without_names(&self) -> Self {
        Self { activity: self.whole_activity(), runs: Vec::new(), ..self.clone() }
    }

    /// Makes it one of the project with this `root`, whose runs are all in `folder`.
    pub fn move_into(&mut self, root: u64, folder: &Path) {
        self.root = root;
        for NotedRun { name, plays, .. } in &mut self.runs {
            name.folder = folder.into();
            // A host makes a path of it.
            if Path::new(&name.recipe).file_name() != Some(name.recipe.as_ref()) {
                *plays = 0;
            }
        }
    }

    fn starts(&self, place: &Place) -> bool {
        place.port().is_some_and(|it| self.ports.contains(&it))
    }

    /// Where each has started a server on one port, they have had it one after the other.
    pub fn is_neighbour_of(&self, other: &Self) -> bool {
        let is_shared = |place: &Place| {
            other.places.iter().any(|it| it.may_be(place))
                && !(self.starts(place) && other.starts(place))
        };
        self.root == other.root || self.places.iter().any(is_shared)
    }

    /// Whether the address of the other's app is that of this one's.
    pub fn has_the_app_of(&self, other: &Self) -> bool {
        let is_ours =
            |place: &Place| self.starts(place) || self.app.places.iter().any(|it| it.may_be(place));
        other.app.places.iter().any(|it| is_ours(it) && !(self.starts(it) && other.starts(it)))
    }

    /// Whether the other has the address of this one's app, or of a server that this one started.
    pub fn is_reached_by(&self, other: &Self) -> bool {
        self.has_the_app_of(other)
            || other.places.iter().any(|it| self.starts(it) && !other.starts(it))
    }

    /// Whether the other's address may lead to this app by way of a proxy. Nobody can have pointed
    /// one at a port that was chosen for a run, and offered to no one.
    pub fn may_be_reached_by(&self, other: &Self) -> bool {
        let is_known = self.app.is_offered || !self.app.has_chosen_port;
        is_known && self.root == other.root && !other.app.is_own
    }
}
