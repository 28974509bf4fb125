//! `events.jsonl`: one event a line, written as it happens.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use uat_record::{EVENTS_SCHEMA, Event, RunInfo};
use uat_text::write_atomically;

pub const JOURNAL: &str = "events.jsonl";

pub(crate) struct Journal {
    file: File,
}

impl Journal {
    pub fn create(folder: &Path) -> io::Result<Self> {
        Ok(Self { file: File::create(folder.join(JOURNAL))? })
    }

    /// Replaces the journal with `events`, to go on from there.
    pub fn rewrite(folder: &Path, events: &[Event]) -> io::Result<Self> {
        write(folder, events)?;
        Ok(Self { file: File::options().append(true).open(folder.join(JOURNAL))? })
    }

    /// One write for all of them. Nothing waits in a buffer, where a kill would lose it.
    pub fn append<'a>(&mut self, events: impl IntoIterator<Item = &'a Event>) -> io::Result<()> {
        let mut lines = Vec::with_capacity(1024);
        events.into_iter().try_for_each(|event| write_line(&mut lines, event))?;
        self.file.write_all(&lines)
    }
}

fn write_line(out: &mut (impl Write + ?Sized), event: &Event) -> io::Result<()> {
    serde_json::to_writer(&mut *out, event)?;
    out.write_all(b"\n")
}

/// Replaces the journal in `folder`.
pub fn write(folder: &Path, events: &[Event]) -> io::Result<()> {
    write_atomically(&folder.join(JOURNAL), |out| {
        events.iter().try_for_each(|event| write_line(out, event))
    })
}

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("cannot read {path}: {source}")]
    Io { path: PathBuf, source: io::Error },
    #[error("{path}:{line}: this is not an event of a uat run: {source}")]
    Broken { path: PathBuf, line: usize, source: serde_json::Error },
    #[error("{0} does not open with the start of a run")]
    NoStart(PathBuf),
    #[error("{0} has the format {1}, and this uat reads {EVENTS_SCHEMA}; upgrade uat")]
    Format(PathBuf, String),
}

/// What the first line has in any format.
#[derive(serde::Deserialize)]
struct Head {
    schema: String,
}

/// Reads the journal in `folder`. A last line that a kill tore is dropped.
pub fn read(folder: &Path) -> Result<Vec<Event>, ReadError> {
    read_lines(folder, usize::MAX)
}

/// What the run in `folder` began with, if there is one.
pub(crate) fn read_start(folder: &Path) -> Option<RunInfo> {
    let Event::RunStarted { run, .. } = read_lines(folder, 1).ok()?.pop()? else { return None };
    Some(*run)
}

fn read_lines(folder: &Path, most: usize) -> Result<Vec<Event>, ReadError> {
    let path = folder.join(JOURNAL);
    let io = |source| ReadError::Io { path: path.clone(), source };
    let mut lines = BufReader::new(File::open(&path).map_err(io)?)
        .split(b'\n')
        .take(most)
        .enumerate()
        .peekable();
    let mut events = Vec::new();
    while let Some((index, line)) = lines.next() {
        let line = line.map_err(io)?;
        if index == 0 {
            let head = serde_json::from_slice::<Head>(&line).ok();
            if let Some(other) = head.map(|it| it.schema).filter(|it| it != EVENTS_SCHEMA) {
                return Err(ReadError::Format(path, other));
            }
        }
        match serde_json::from_slice(&line) {
            Ok(event) => events.push(migrated(event)),
            Err(_) if lines.peek().is_none() || line.trim_ascii().is_empty() => {}
            Err(source) => return Err(ReadError::Broken { path, line: index + 1, source }),
        }
    }
    match events.first() {
        Some(Event::RunStarted { .. }) => Ok(events),
        _ => Err(ReadError::NoStart(path)),
    }
}

/// The first release said only in a note why `--prove` could not try a case.
fn migrated(mut event: Event) -> Event {
    if let Event::CaseFinished { case } = &mut event
        && let Some(why) = case.notes.iter().find_map(|it| it.strip_prefix("not provable: "))
    {
        let why = why.to_owned();
        Arc::make_mut(case).unprovable.get_or_insert(why);
    }
    event
}
