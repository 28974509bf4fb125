//! Writes the report files of a run.

use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::{fs, panic, thread};

use uat_record::{Listener, Output, ReportFiles, RunRecord};
use uat_text::write_atomically;

use crate::{html, junit, transcript};

/// The files that [`write_all`] writes.
pub const FILES: ReportFiles = ReportFiles { names: &NAMES, write: write_all };

const NAMES: [&str; 4] = ["junit.xml", "transcript.md", "run.json", "report.html"];

/// Nobody reads a larger `run.json` by eye, and indenting makes it half as large again.
const INDENTED_CASES: usize = 1000;

type Writer = fn(&RunRecord, &Path, &mut dyn Write) -> io::Result<()>;

/// The writer of each of [`NAMES`].
const WRITERS: [Writer; NAMES.len()] = [
    junit::write,
    |record, _, out| transcript::write(record, out),
    |record, _, out| write_json(record, out),
    html::write,
];

/// What shows a run: the report files, and these listeners.
pub fn output(listeners: Vec<Box<dyn Listener>>) -> Output {
    Output { listeners, files: FILES }
}

/// Writes each of [`FILES`] into `dir`, side by side. One's failure does not stop another.
pub fn write_all(record: &RunRecord, dir: &Path) -> Result<(), String> {
    let write_one = |index: usize| {
        let path = dir.join(NAMES[index]);
        let cause = write_atomically(&path, |out| WRITERS[index](record, dir, out)).err()?;
        // An older report must not stand in for this one.
        let _ = fs::remove_file(&path);
        Some(format!("cannot write {}: {cause}", path.display()))
    };
    let failures: Vec<_> = thread::scope(|scope| {
        let threads: [_; NAMES.len()] = std::array::from_fn(|index| {
            thread::Builder::new().spawn_scoped(scope, move || write_one(index))
        });
        let outcomes = threads.into_iter().enumerate().map(|(index, thread)| match thread {
            Ok(thread) => thread.join().unwrap_or_else(|panic| panic::resume_unwind(panic)),
            Err(_) => write_one(index),
        });
        outcomes.flatten().collect()
    });
    if failures.is_empty() { Ok(()) } else { Err(failures.join("\n")) }
}

fn write_json(record: &RunRecord, out: &mut dyn Write) -> io::Result<()> {
    // serde_json writes token by token, which is slow through `dyn`.
    let mut out = BufWriter::with_capacity(64 * 1024, out);
    if record.cases.len() <= INDENTED_CASES {
        serde_json::to_writer_pretty(&mut out, record)?;
    } else {
        serde_json::to_writer(&mut out, record)?;
    }
    out.write_all(b"\n")?;
    out.flush()
}
