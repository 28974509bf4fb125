//! Follows the notices of the others: who may have written, who is a guest, and who is a host.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io;
use std::sync::Arc;

use uat_process::{Flag, NoticeFolder, NoticeReader, Posting};

use super::notice::Notice;
use super::presence::folder_of;
use super::{Activity, Presence, RunName};

/// The others as one instance sees them. It has to [look](Self::look) often, as their notices are
/// kept until it has.
pub struct Neighbours {
    own: Arc<Presence>,
    of_user: NoticeReader,
    of_project: NoticeReader,
    /// A host does without, since a notice there names no runs.
    of_machine: Option<NoticeReader>,
    /// Whether it looks for those who cannot post in the project. They wait for its next look.
    is_watching: bool,
    /// Why the last look may have missed something, if a folder is the cause.
    trouble: Option<io::Error>,
    /// By id: all that live, and the neighbours that have ended.
    others: HashMap<String, Other>,
    latest: Sighting,
    /// The last look that may have missed something.
    blind: Sighting,
}

/// The number of a look.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Sighting(u64);

#[derive(Default)]
#[expect(clippy::struct_excessive_bools, reason = "none follows from the others")]
struct Other {
    notice: Notice,
    is_alive: bool,
    /// Once so, always so.
    is_neighbour: bool,
    /// The best folder that it has been seen in. What the others say of it is ignored.
    folder: Folder,
    is_in_project: bool,
    /// Its app died before this one joined, or has been started again since.
    is_death_past: bool,
    /// The last look before which each of its runs, or the process itself, may have written.
    wrote: BTreeMap<Option<RunName>, Sighting>,
    /// The runs that it has played on since they were last taken.
    played: BTreeSet<RunName>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Folder {
    #[default]
    Machine,
    Project,
    /// No other user can post there, so the notice is trusted.
    User,
}

impl Neighbours {
    /// What the others have done until now is left out.
    pub fn join(own: &Arc<Presence>) -> Self {
        let _ = folder_of(&own.project).make();
        Self::reading(own, Some(NoticeFolder::of_machine().reader()))
    }

    /// The same, but leaves the project without a folder of notices until a guest makes one.
    pub(crate) fn join_as_host(own: &Arc<Presence>) -> Self {
        Self::reading(own, None)
    }

    fn reading(own: &Arc<Presence>, of_machine: Option<NoticeReader>) -> Self {
        let mut this = Self {
            own: own.clone(),
            of_user: NoticeFolder::of_user().reader(),
            of_project: folder_of(&own.project).reader(),
            of_machine,
            is_watching: false,
            trouble: None,
            others: HashMap::new(),
            latest: Sighting::default(),
            blind: Sighting::default(),
        };
        this.look();
        this.others.retain(|_, it| it.is_alive);
        for other in this.others.values_mut() {
            other.played.clear();
            other.is_death_past = other.notice.app.has_died;
        }
        this
    }

    /// Keeps the own notice posted, and looks. The error says why each write is in doubt.
    ///
    /// For one that asks who [may have written](Self::may_have_written_since). It must call this often.
    pub fn watch(&mut self) -> io::Result<()> {
        self.is_watching = true;
        // It may have been removed.
        let _ = folder_of(&self.own.project).make();
        self.look();
        self.trouble.take().map_or(Ok(()), Err)
    }

    /// Reads the notices.
    pub fn look(&mut self) -> Sighting {
        self.latest.0 += 1;
        let own = self.own.notice();
        self.trouble = if self.is_watching { self.own.keep_posted().err() } else { None };
        // Before the notices, since a flag comes down once there is one.
        let saw_flag = self.is_watching && self.own.with_flag(Flag::look);
        // Against the order of posting, so that each is found in the best folder that will have it.
        let of_machine = self.of_machine.as_mut().map_or(Ok(Vec::new()), NoticeReader::read);
        let [of_machine, of_project, of_user] =
            [of_machine, self.of_project.read(), self.of_user.read()].map(|it| self.notices_in(it));
        if saw_flag || self.trouble.is_some() {
            self.blind = self.latest;
        }
        for (notice, _) in of_project.iter().filter(|it| it.0.id != own.id) {
            self.others.entry(notice.id.clone()).or_default().is_in_project = true;
        }
        for (notices, folder) in
            [(of_user, Folder::User), (of_project, Folder::Project), (of_machine, Folder::Machine)]
        {
            for (mut notice, is_alive) in notices.into_iter().filter(|it| it.0.id != own.id) {
                let other = self.others.entry(notice.id.clone()).or_default();
                if other.folder > folder {
                    continue;
                }
                other.folder = folder;
                // The project may be mounted at another path there.
                if folder == Folder::Project || other.is_in_project && notice.root != own.root {
                    notice.move_into(own.root, &self.own.project.human_dir());
                }
                other.update(notice, is_alive, self.latest);
            }
        }

        // Whoever shares data with the app that this one uses shares it with this one.
        let owners = self.living().filter(|it| it.is_reached_by(&own));
        let circle: Vec<_> = owners.chain([&own]).cloned().collect();
        self.others.retain(|_, other| {
            other.is_neighbour |= circle.iter().any(|it| it.is_neighbour_of(&other.notice));
            other.is_alive || other.is_neighbour
        });
        self.latest
    }

    /// Each with whether its author lives.
    fn notices_in(&mut self, read: io::Result<Vec<Posting>>) -> Vec<(Notice, bool)> {
        let mut postings = read.unwrap_or_else(|error| {
            self.trouble = Some(error);
            Vec::new()
        });
        // One that had to post anew has left an older notice behind.
        postings.sort_by_key(|it| it.is_alive);
        let parse =
            |it: &Posting| Some((serde_json::from_slice(it.text.as_ref()?).ok()?, it.is_alive));
        let notices: Vec<_> = postings.iter().filter_map(parse).collect();
        if notices.len() < postings.len() {
            self.blind = self.latest;
        }
        notices
    }

    fn trusted(&self) -> impl Iterator<Item = &Notice> {
        self.others
            .values()
            .filter(|it| it.is_alive && it.folder == Folder::User)
            .map(|it| &it.notice)
    }

    fn living(&self) -> impl Iterator<Item = &Notice> {
        self.others.values().filter(|it| it.is_alive).map(|it| &it.notice)
    }

    /// Whether any neighbour may have, other than by playing `run`, which may be open there too.
    ///
    /// `own_data` says that only what this process made for its own app is of interest.
    pub fn may_have_written_since(
        &mut self,
        then: Sighting,
        run: &RunName,
        own_data: bool,
    ) -> bool {
        self.look();
        let own = self.own.notice();
        let counts = |it: &&Other| {
            it.is_neighbour && (!own_data || !it.notice.app.is_own || own.is_reached_by(&it.notice))
        };
        let mut writes = self.others.values().filter(counts).flat_map(|it| &it.wrote);
        self.blind > then || writes.any(|(by, at)| *at > then && by.as_ref() != Some(run))
    }

    /// Whether this process, or the one whose app it uses, is a host.
    pub fn is_app_watched(&self) -> bool {
        let own = self.own.notice();
        own.is_host || self.trusted().any(|it| it.is_host && it.has_the_app_of(&own))
    }

    /// Whether the process whose app this one uses has said that it died, as of the last look. Once
    /// another has started the app again, that is said one last time.
    pub fn has_lost_the_app(&mut self) -> bool {
        let own = self.own.notice();
        let is_owner = |it: &Notice| it.app.is_own && it.has_the_app_of(&own);
        let is_back = self.living().any(|it| is_owner(it) && !it.app.has_died);
        let mut is_lost = false;
        for other in
            self.others.values_mut().filter(|it| it.notice.app.has_died && is_owner(&it.notice))
        {
            is_lost |= !other.is_death_past;
            other.is_death_past |= is_back;
        }
        is_lost
    }

    /// The ids of those whose services may see what is played on this app, as of the last look. This
    /// instance may be one of them.
    pub fn hosts(&self) -> Vec<String> {
        let own = self.own.notice();
        let others = self.living().filter(|it| self.is_guest(&own, it));
        let hosts = others.chain([&own]).filter(|it| it.is_host && !it.has_left);
        hosts.map(|it| it.id.clone()).collect()
    }

    /// The runs that others may have played on this app since this was last asked, and all that this
    /// instance has played.
    pub(crate) fn take_runs_of_guests(&mut self) -> Vec<RunName> {
        let own = self.own.notice();
        let taken = |it: &mut Other| {
            (!it.played.is_empty()).then(|| (it.notice.clone(), std::mem::take(&mut it.played)))
        };
        let played: Vec<_> = self.others.values_mut().filter_map(taken).collect();
        let of_guests = played.into_iter().filter(|(other, _)| self.is_guest(other, &own));
        let of_own = own.runs.iter().filter(|it| it.plays > 0).map(|it| it.name.clone());
        of_guests.flat_map(|(_, runs)| runs).chain(of_own).collect()
    }

    fn is_guest(&self, guest: &Notice, host: &Notice) -> bool {
        // An app of the same project that has services of its own is no proxy for the host's.
        let is_its_host = |it: &Notice| {
            it.is_host && it.app.is_own && it.root == host.root && it.has_the_app_of(guest)
        };
        let has_another = || self.trusted().any(|it| it.id != host.id && is_its_host(it));
        host.is_reached_by(guest) || host.may_be_reached_by(guest) && !has_another()
    }
}

impl Drop for Neighbours {
    fn drop(&mut self) {
        if self.is_watching {
            self.own.with_flag(Flag::look_away);
        }
    }
}

impl Other {
    fn update(&mut self, notice: Notice, is_alive: bool, now: Sighting) {
        let mut compare = |name: Option<&RunName>, new: Activity, old: Activity| {
            if old.pending || new.may_have_written_since(old) {
                self.wrote.insert(name.cloned(), now);
            }
        };
        compare(None, notice.activity, self.notice.activity);
        for run in &notice.runs {
            let old = self.notice.run(&run.name);
            compare(Some(&run.name), run.activity, old.map(|it| it.activity).unwrap_or_default());
            if run.plays != old.map_or(0, |it| it.plays) {
                self.played.insert(run.name.clone());
            }
        }
        (self.notice, self.is_alive) = (notice, is_alive);
    }
}
