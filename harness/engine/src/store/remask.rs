//! Masks the files of a run that is over, for what has become a secret since.

use std::io;
use std::path::{Path, PathBuf};

use uat_lang::check::Masker;
use uat_record::{ReportFiles, tally};
use uat_text::write_atomically;

use super::masking::mask_event;
use super::{HarnessError, journal};

pub(crate) struct StoredRun {
    pub folder: PathBuf,
    pub files: ReportFiles,
    /// The names of its logs.
    pub logs: Vec<String>,
}

impl StoredRun {
    /// Not once it has been pruned.
    pub fn exists(&self) -> bool {
        self.folder.join(journal::JOURNAL).exists()
    }

    pub fn mask_again(&self, masker: &Masker) -> Result<(), HarnessError> {
        let logs = self.logs.iter().try_for_each(|it| mask_file(&self.folder.join(it), masker));
        let done = self.mask_record(masker).and(logs);
        done.map_err(|source| HarnessError { folder: self.folder.clone(), source })
    }

    fn mask_record(&self, masker: &Masker) -> io::Result<()> {
        let mut events = journal::read(&self.folder).map_err(io::Error::other)?;
        let stored = serde_json::to_vec(&events)?;
        for event in &mut events {
            mask_event(event, masker);
        }
        if serde_json::to_vec(&events)? == stored {
            return Ok(());
        }
        journal::write(&self.folder, &events)?;
        (self.files.write)(&tally::record(&events), &self.folder).map_err(io::Error::other)
    }
}

fn mask_file(path: &Path, masker: &Masker) -> io::Result<()> {
    let content = match std::fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        read => read?,
    };
    let hidden = masker.mask_bytes(&content);
    if *hidden == *content { Ok(()) } else { write_atomically(path, |it| it.write_all(&hidden)) }
}
