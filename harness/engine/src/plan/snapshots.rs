//! The snapshot files of one run: those on disk, and the new ones of `--update-snapshots`.

use std::collections::BTreeMap;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::Value;
use uat_lang::check::{Masker, Snapshot};
use uat_lang::source::{Source, parse_data, read_text};
use uat_process::lock;
use uat_text::write_atomically;

pub(crate) struct Snapshots {
    root: PathBuf,
    updating: AtomicBool,
    /// By their paths from the root.
    files: Mutex<BTreeMap<PathBuf, Entry>>,
}

struct Entry {
    snapshot: Result<Arc<Snapshot>, String>,
    state: State,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Read,
    /// A check has held against it, so another must not replace it.
    Confirmed,
    /// It waits for the end of the run, when every secret is known.
    New,
    Written,
}

impl Snapshots {
    pub fn new(root: &Path) -> Self {
        Self { root: root.to_owned(), updating: false.into(), files: Mutex::default() }
    }

    pub fn allow_updates(&self) {
        self.updating.store(true, Ordering::Relaxed);
    }

    pub fn is_updating(&self) -> bool {
        self.updating.load(Ordering::Relaxed)
    }

    /// The snapshot, or why there is none.
    pub fn get(&self, name: &str) -> Result<Arc<Snapshot>, String> {
        self.with(name, |entry| entry.snapshot.clone())
    }

    pub fn confirm(&self, name: &str) {
        self.with(name, |entry| {
            if entry.state == State::Read {
                entry.state = State::Confirmed;
            }
        });
    }

    /// Takes `value` for the snapshot from now on, or says why not.
    pub fn update(&self, name: &str, value: &Value, masker: &Masker) -> Result<(), String> {
        let snapshot = Snapshot::of(value, name)?;
        refuse_secrets(&snapshot, masker)?;
        self.with(name, |entry| {
            if entry.state != State::Read {
                return Err("an earlier check of this run saw another value for it".into());
            }
            *entry = Entry { snapshot: Ok(snapshot.into()), state: State::New };
            Ok(())
        })
    }

    /// Writes the new ones, and gives a sentence for each that it could not.
    pub fn write(&self, masker: &Masker) -> Vec<String> {
        let mut troubles = Vec::new();
        for (name, entry) in self.lock().iter_mut().filter(|(_, it)| it.state == State::New) {
            let Ok(snapshot) = &entry.snapshot else { continue };
            let path = self.root.join(name);
            let written = refuse_secrets(snapshot, masker).and_then(|()| {
                std::fs::create_dir_all(path.parent().unwrap_or(&self.root))
                    .and_then(|()| {
                        write_atomically(&path, |out| out.write_all(snapshot.text.as_bytes()))
                    })
                    .map_err(|error| error.to_string())
            });
            match written {
                Ok(()) => entry.state = State::Written,
                Err(why) => {
                    troubles
                        .push(format!("the snapshot {} was not written: {why}", name.display()));
                }
            }
        }
        troubles
    }

    pub fn written(&self) -> Vec<PathBuf> {
        let files = self.lock();
        files.iter().filter(|(_, it)| it.state == State::Written).map(|it| it.0.clone()).collect()
    }

    fn lock(&self) -> MutexGuard<'_, BTreeMap<PathBuf, Entry>> {
        lock(&self.files)
    }

    fn with<T>(&self, name: &str, act: impl FnOnce(&mut Entry) -> T) -> T {
        let key = Path::new(name).components().filter(|it| *it != Component::CurDir).collect();
        let read = || Entry { snapshot: read(&self.root.join(name), name), state: State::Read };
        act(self.lock().entry(key).or_insert_with(read))
    }
}

fn refuse_secrets(snapshot: &Snapshot, masker: &Masker) -> Result<(), String> {
    if masker.mask(&snapshot.text) == snapshot.text {
        return Ok(());
    }
    Err("it would hold a secret; leave that out with `without`, or name a narrower path".into())
}

fn read(path: &Path, name: &str) -> Result<Arc<Snapshot>, String> {
    let tidied = read_text(path).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => {
            format!("there is no {name}; `uat run --update-snapshots` writes it")
        }
        _ => format!("{name} cannot be read: {error}"),
    })?;
    // Line endings and a byte order mark are part of a text.
    let text = std::fs::read_to_string(path).unwrap_or_else(|_| tidied.clone());
    let json =
        parse_data(&Source::new(Path::new("snapshot.json"), name, tidied)).map_err(|found| {
            let first = found.into_sorted().into_iter().next();
            first.map(|it| it.to_string()).unwrap_or_default()
        });
    Ok(Arc::new(Snapshot { text, json: json.map(|tree| tree.to_json()) }))
}
