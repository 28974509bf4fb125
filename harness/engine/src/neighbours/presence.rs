//! Keeps the notice of one instance of an app posted. Trouble with that stops nothing.

use std::collections::HashSet;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard};

use uat_process::{Flag, NoticeFolder, NoticeWriter, lock};

use super::notice::{App, NotedRun, Notice};
use super::place::digest;
use super::{Activity, Place, RunName};
use crate::project::Project;

/// Dropping it tells the others that the instance has ended.
pub struct Presence {
    pub(super) project: Arc<Project>,
    state: Mutex<State>,
}

struct State {
    notice: Notice,
    to_user: NoticeWriter,
    to_project: NoticeWriter,
    to_machine: NoticeWriter,
    /// Up while this instance may write and has no notice in the project.
    flag: Flag,
    /// Those whose places are in the notice.
    urls: HashSet<String>,
}

impl Presence {
    /// Posts nothing until there is something to tell.
    pub(crate) fn new(project: &Arc<Project>, is_host: bool) -> Self {
        let is_own = project.app.start.is_some() && project.overrides.url.is_none();
        let notice = Notice {
            id: uuid::Uuid::new_v4().simple().to_string(),
            root: digest(project.root.as_os_str().as_encoded_bytes()),
            app: App { is_own, ..App::default() },
            is_host,
            ..Notice::default()
        };
        let state = Mutex::new(State {
            notice,
            to_user: NoticeFolder::of_user().writer(),
            to_project: folder_of(project).writer(),
            to_machine: NoticeFolder::of_machine().writer(),
            flag: Flag::on(project.root.clone()),
            urls: HashSet::new(),
        });
        Self { project: project.clone(), state }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    /// Unlike a pid, it is never used again.
    pub fn id(&self) -> String {
        self.state().notice.id.clone()
    }

    pub(super) fn notice(&self) -> Notice {
        self.state().notice.clone()
    }

    pub(super) fn change(&self, change: impl FnOnce(&mut Notice)) {
        let mut state = self.state();
        let before = state.notice.clone();
        change(&mut state.notice);
        if state.notice != before {
            let _ = state.post(before.whole_activity());
        }
    }

    /// Posts the notice again if the others lack it, and says why that cannot be done.
    pub(crate) fn keep_posted(&self) -> io::Result<()> {
        let mut state = self.state();
        if [&state.to_user, &state.to_project, &state.to_machine].iter().all(|it| it.is_posted()) {
            return Ok(());
        }
        let activity = state.notice.whole_activity();
        state.post(activity)
    }

    pub(super) fn with_flag<T>(&self, work: impl FnOnce(&mut Flag) -> T) -> T {
        work(&mut self.state().flag)
    }

    /// Says whether this process is itself at something during which the app may be written to.
    pub fn set_writing(&self, is_writing: bool) {
        self.change(|Notice { activity, .. }| {
            activity.changes += usize::from(activity.pending != is_writing);
            activity.pending = is_writing;
        });
    }

    /// Adds an address that this instance uses.
    pub fn reach(&self, url: &str) {
        if !self.state().urls.contains(url) {
            self.change(|it| it.places.extend(Place::of(url, &self.project)));
            self.state().urls.insert(url.to_owned());
        }
    }

    /// Says where the app is.
    pub fn locate_app(&self, url: &str) {
        self.change(|it| {
            it.app.places = Place::of(url, &self.project);
            it.places.extend(it.app.places.clone());
        });
    }

    /// Adds servers that this instance starts. `is_apps_chosen` says that uat chose the app's port.
    pub(crate) fn start_at(&self, places: Vec<Place>, is_apps_chosen: bool) {
        self.change(|it| {
            it.app.has_chosen_port = is_apps_chosen;
            let own = places.iter().filter(|it| matches!(it, Place::Here(_)));
            it.ports.extend(own.filter_map(Place::port));
            it.places.extend(places);
        });
    }

    /// Says that the app is kept up for people to use. They need to find it, whoever they are.
    pub(crate) fn offer(&self) {
        let _ = folder_of(&self.project).make();
        self.change(|it| it.app.is_offered = true);
    }

    /// Tells those who play on the app.
    pub fn note_death(&self) {
        self.change(|it| it.app.has_died = true);
    }

    /// Says that this host takes no more guests.
    pub(crate) fn leave(&self) {
        self.change(|it| it.has_left = true);
    }

    /// Tells what a person may have written.
    pub fn note(&self, name: RunName, activity: Activity) {
        self.change(|it| noted(it, name).activity = activity);
    }

    /// Tells the hosts that a run has been played on.
    pub fn note_play(&self, name: RunName) {
        self.change(|it| noted(it, name).plays += 1);
    }
}

impl State {
    /// `earlier` is what the last notice said.
    fn post(&mut self, earlier: Activity) -> io::Result<()> {
        let text = serde_json::to_vec(&self.notice)?;
        // In this order, so that no reader takes a notice of its own user for a stranger's.
        let (to_user, to_project) = (self.to_user.post(&text), self.to_project.post(&text));
        let to_machine = self.to_machine.post(&serde_json::to_vec(&self.notice.without_names())?);
        let activity = self.notice.whole_activity();
        if to_project.is_err() && activity.may_have_written_since(earlier) {
            self.flag.raise();
        }
        if to_project.is_ok() || !activity.pending {
            self.flag.lower();
        }
        to_user.and(to_project).and(to_machine)
    }
}

/// It is made only for people who play, so a project that has none is spared it.
pub(super) fn folder_of(project: &Project) -> NoticeFolder {
    NoticeFolder::of_project(project.root.join(".uat/notices"))
}

fn noted(notice: &mut Notice, name: RunName) -> &mut NotedRun {
    let at = notice.runs.iter().position(|it| it.name == name).unwrap_or_else(|| {
        notice.runs.push(NotedRun { name, activity: Activity::default(), plays: 0 });
        notice.runs.len() - 1
    });
    &mut notice.runs[at]
}
