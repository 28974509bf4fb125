//! Follows the notices of the others: who may have written, who is a guest, and who is a host.

mod hosts;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use uat_process::{NoticeFolder, NoticeReader, Posting, interrupt};

use super::notice::Notice;
use super::{Activity, Presence, RunName};

/// How long a host may take to answer.
const PATIENCE: Duration = Duration::from_secs(10);
const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// The others as one instance sees them. It has to [look](Self::look) often, as their notices are
/// kept until it has.
pub struct Neighbours {
    own: Arc<Presence>,
    reader: NoticeReader,
    /// By id: all that live, and the neighbours that have ended.
    others: HashMap<String, Other>,
    latest: Sighting,
    /// The last look that may have missed something.
    blind: Sighting,
    /// None is left once a host has failed to answer.
    patience: Duration,
}

/// The number of a look.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Sighting(u64);

#[derive(Default)]
struct Other {
    notice: Notice,
    is_alive: bool,
    /// Once so, always so.
    is_neighbour: bool,
    /// The last look before which each of its runs, or the process itself, may have written.
    wrote: BTreeMap<Option<RunName>, Sighting>,
    /// The runs that it has played on since they were last taken.
    played: BTreeSet<RunName>,
}

impl Neighbours {
    /// What the others have done until now is left out.
    pub fn join(own: &Arc<Presence>) -> Self {
        let mut this = Self {
            own: own.clone(),
            reader: NoticeFolder::of_user().reader(),
            others: HashMap::new(),
            latest: Sighting::default(),
            blind: Sighting::default(),
            patience: PATIENCE,
        };
        this.look();
        this.others.retain(|_, it| it.is_alive);
        this.others.values_mut().for_each(|it| it.played.clear());
        this
    }

    /// Reads the notices.
    pub fn look(&mut self) -> Sighting {
        self.latest.0 += 1;
        let own = self.own.notice();
        let mut postings = self.reader.read().unwrap_or_else(|_| {
            self.blind = self.latest;
            Vec::new()
        });
        // One that had to post anew has left an older notice behind.
        postings.sort_by_key(|it| it.is_alive);
        for Posting { text, is_alive } in postings {
            match text.and_then(|it| serde_json::from_slice::<Notice>(&it).ok()) {
                Some(notice) if notice.id == own.id => {}
                Some(notice) => {
                    let other = self.others.entry(notice.id.clone()).or_default();
                    other.update(notice, is_alive, self.latest);
                }
                None => self.blind = self.latest,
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
        own.is_host || self.living().any(|it| it.is_host && it.has_the_app_of(&own))
    }

    /// The runs that others may have played on this app since this was last asked.
    pub(crate) fn take_runs_of_guests(&mut self) -> Vec<RunName> {
        let own = self.own.notice();
        let taken = |it: &mut Other| {
            (!it.played.is_empty()).then(|| (it.notice.clone(), std::mem::take(&mut it.played)))
        };
        let played: Vec<_> = self.others.values_mut().filter_map(taken).collect();
        let of_guests = played.into_iter().filter(|(other, _)| self.is_guest(other, &own));
        of_guests.flat_map(|(_, runs)| runs).collect()
    }

    fn is_guest(&self, guest: &Notice, host: &Notice) -> bool {
        // An app of the same project that has services of its own is no proxy for the host's.
        let is_its_host = |it: &Notice| {
            it.is_host && it.app.is_own && it.root == host.root && it.has_the_app_of(guest)
        };
        let has_another = || self.living().any(|it| it.id != host.id && is_its_host(it));
        host.is_reached_by(guest) || host.may_be_reached_by(guest) && !has_another()
    }

    /// Tells those who had asked by the last look that all is recorded.
    pub(crate) fn answer_guests(&self) {
        let asking = self.living().filter(|it| it.asked > 0);
        let answered = asking.map(|it| (it.id.clone(), it.asked)).collect();
        self.own.change(|it| it.answered = answered);
    }

    /// Has each host record what its services have seen by now. False if one does not answer.
    #[must_use]
    pub fn await_hosts(&mut self) -> bool {
        self.own.change(|it| it.asked += usize::from(!it.runs.is_empty()));
        let (own, began) = (self.own.notice(), Instant::now());
        let is_behind = |it: &Notice| it.answered.get(&own.id).copied().unwrap_or(0) < own.asked;
        loop {
            self.look();
            if !self.living().any(|it| it.is_host && is_behind(it) && self.is_guest(&own, it)) {
                return true;
            }
            if began.elapsed() > self.patience || interrupt::hurried() {
                self.patience = Duration::ZERO;
                return false;
            }
            std::thread::sleep(POLL_INTERVAL);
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
