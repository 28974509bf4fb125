//! What the project's other `uat` processes, and their testers, may have written to the app, and
//! which runs they may have played on it.
//!
//! Each process keeps a notice in `.uat/serving`, and locks a file beside it for as long as it lives.
//! A notice outlasts its process, since a check that is still to come may have its "before" from
//! then. The first process to find no other alive clears them away.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use uat_engine::project::Project;
use uat_text::write_atomically;

use super::results_shape::is_run_id;
use super::store::locked;
use super::{Sheet, TesterRun};

/// The writer that stands for a process itself.
const PROCESS: &str = "";

/// What one writer, or several together, have done.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Activity {
    /// Grows whenever they may have written.
    pub changes: usize,
    /// Whether they may be writing now.
    pub pending: bool,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct RunName {
    pub recipe: String,
    pub run: String,
}

#[derive(Clone, Serialize, Deserialize, PartialEq)]
struct Notice {
    has_own_app: bool,
    /// By [`writer`].
    writers: BTreeMap<String, Activity>,
    /// By [`writer`], how often each run has been played on.
    #[serde(default)]
    played: BTreeMap<String, usize>,
}

pub struct Neighbours {
    folder: PathBuf,
    seat: Seat,
    notice: Notice,
    /// The notice as the others have it.
    posted: Option<Notice>,
    /// How often the folder was found removed, and with it what the others had done.
    losses: usize,
    /// What the guests had played before this process came.
    played_before: Plays,
}

/// How often each run has been played on, by notice and [`writer`].
type Plays = BTreeMap<(PathBuf, String), usize>;

/// This process's place in the folder.
struct Seat {
    notice: PathBuf,
    _lock: File,
}

/// The other processes at one moment.
#[derive(Clone, Copy, Default)]
pub struct Sighting {
    all: Activity,
    /// Those that started no app, and so may be using this one.
    guests: Activity,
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

impl Sighting {
    /// `own_data` says that the check reads only what this process made for its own app.
    pub fn may_have_written_since(self, earlier: Self, own_data: bool) -> bool {
        let [now, earlier] = [self, earlier].map(|it| if own_data { it.guests } else { it.all });
        now.may_have_written_since(earlier)
    }
}

impl Neighbours {
    pub fn join(project: &Project) -> io::Result<Self> {
        let folder = project.root.join(".uat/serving");
        let has_own_app = project.app.start.is_some() && project.overrides.url.is_none();
        let notice = Notice { has_own_app, writers: BTreeMap::new(), played: BTreeMap::new() };
        let seat = Seat::take(&folder)?;
        let played_before = plays_of_guests(&folder, &seat);
        Ok(Self { seat, folder, notice, posted: None, losses: 0, played_before })
    }

    pub fn note_play(&mut self, sheet: &Sheet, run: &TesterRun) {
        *self.notice.played.entry(writer(sheet, run)).or_default() += 1;
    }

    /// The runs played, since this process came, on others that started no app and so may use this one.
    pub fn runs_of_guests(&self) -> Vec<RunName> {
        let mut plays = plays_of_guests(&self.folder, &self.seat);
        plays.retain(|key, count| self.played_before.get(key) != Some(count));
        let name = |(_, writer): (PathBuf, String)| {
            let (recipe, run) = writer.split_once('/')?;
            is_run_id(run).then(|| RunName { recipe: recipe.into(), run: run.into() })
        };
        plays.into_keys().filter_map(name).collect()
    }

    pub fn note(&mut self, sheet: &Sheet, run: &TesterRun, activity: Activity) {
        self.notice.writers.insert(writer(sheet, run), activity);
    }

    /// Says whether this process is itself at something during which the app may be written to.
    pub fn set_writing(&mut self, is_writing: bool) {
        let own = self.notice.writers.entry(PROCESS.to_owned()).or_default();
        own.changes += usize::from(own.pending != is_writing);
        own.pending = is_writing;
    }

    /// Tells the others what has been noted.
    pub fn post(&mut self) -> io::Result<()> {
        if !lock_path(&self.seat.notice).exists() {
            (self.posted, self.losses) = (None, self.losses + 1);
            self.seat = Seat::take(&self.folder)?;
        }
        if self.posted.as_ref() != Some(&self.notice) {
            write_atomically(&self.seat.notice, |out| {
                Ok(serde_json::to_writer(out, &self.notice)?)
            })?;
            self.posted = Some(self.notice.clone());
        }
        Ok(())
    }

    /// All but `run` itself, which may be open elsewhere too. What cannot be read may be writing.
    pub fn look(&self, sheet: &Sheet, run: &TesterRun) -> Sighting {
        let notices = files(&self.folder, "json");
        let is_blind = notices.is_err() || !lock_path(&self.seat.notice).exists();
        let own = Activity { changes: self.losses, pending: is_blind };
        let mut seen = Sighting { all: own, guests: own };
        for path in notices.iter().flatten().filter(|it| **it != self.seat.notice) {
            // Asked first: the notice of a process that has ended is its last.
            let is_alive = is_locked(&lock_path(path));
            let Notice { has_own_app, mut writers, .. } = Notice::read(path);
            writers.remove(&writer(sheet, run));
            for mut activity in writers.into_values() {
                if !is_alive && std::mem::take(&mut activity.pending) {
                    activity.add(Activity { changes: 1, pending: false });
                }
                seen.all.add(activity);
                if !has_own_app {
                    seen.guests.add(activity);
                }
            }
        }
        seen
    }
}

impl Notice {
    fn read(path: &Path) -> Self {
        let notice = fs::read(path).ok().and_then(|it| serde_json::from_slice(&it).ok());
        notice.unwrap_or_else(Self::unknown)
    }

    fn unknown() -> Self {
        let writing = Activity { changes: 0, pending: true };
        let writers = [(PROCESS.to_owned(), writing)].into();
        Self { has_own_app: false, writers, played: BTreeMap::new() }
    }
}

impl Seat {
    fn take(folder: &Path) -> io::Result<Self> {
        fs::create_dir_all(folder)?;
        let _one_at_a_time = locked(File::open(folder)?)?;
        let locks = files(folder, "lock")?;
        if !locks.iter().any(|it| is_locked(it)) {
            for path in files(folder, "json")?.into_iter().chain(locks) {
                // One that stays counts as a process that has ended.
                let _ = fs::remove_file(path);
            }
        }
        let notice = folder.join(format!("{}.json", uuid::Uuid::new_v4().simple()));
        Ok(Self { _lock: locked(File::create_new(lock_path(&notice))?)?, notice })
    }
}

fn plays_of_guests(folder: &Path, own: &Seat) -> Plays {
    let mut plays = Plays::new();
    for path in files(folder, "json").iter().flatten().filter(|it| **it != own.notice) {
        let Notice { has_own_app, played, .. } = Notice::read(path);
        if !has_own_app {
            plays.extend(played.into_iter().map(|(writer, count)| ((path.clone(), writer), count)));
        }
    }
    plays
}

fn writer(sheet: &Sheet, run: &TesterRun) -> String {
    format!("{}/{}", sheet.id(), run.id())
}

fn lock_path(notice: &Path) -> PathBuf {
    notice.with_extension("lock")
}

fn files(folder: &Path, extension: &str) -> io::Result<Vec<PathBuf>> {
    let paths: io::Result<Vec<_>> = fs::read_dir(folder)?.map(|it| Ok(it?.path())).collect();
    Ok(paths?.into_iter().filter(|it| it.extension().is_some_and(|it| it == extension)).collect())
}

/// Where that cannot be told, it is taken to be.
fn is_locked(path: &Path) -> bool {
    match File::open(path) {
        Ok(file) => file.try_lock_shared().is_err(),
        Err(error) => error.kind() != io::ErrorKind::NotFound,
    }
}
