//! Takes a run that was exported from a page into the results folder.

use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use uat_lang::check::Masker;
use uat_lang::source::{Diagnostic, Diagnostics, Source, read_text};

use super::{Sheet, Store, TesterRun};

/// How far ahead the tester's clock may be. A run from the future would stay the last for good.
const CLOCK_SLACK: SignedDuration = SignedDuration::from_hours(24);

pub enum Imported {
    Stored,
    /// The folder holds the same already.
    Unchanged,
    /// The folder holds this later state of the run, and keeps it.
    Outdated(TesterRun),
}

/// Reads and checks an exported run, and masks its notes.
pub fn read(file: &Path, sheet: &Sheet, masker: &Masker) -> Result<TesterRun, Diagnostics> {
    let name = file.display().to_string();
    let refuse = |why: String| Diagnostic::error(format!("cannot import {name}: {why}"));
    let text = read_text(file).map_err(|error| refuse(error.to_string()))?;
    // It is JSON under whatever name it arrived.
    let source = Source::new(&file.with_extension("json"), &name, text);
    let mut run = TesterRun::parse(&source, sheet.id()).map_err(|mut errors| {
        errors.mask(masker);
        errors
    })?;
    if run.touched_at().duration_since(Timestamp::now()) > CLOCK_SLACK {
        let why = format!("it is dated {:.3}, which is in the future", run.touched_at());
        return Err(refuse(why).help("check the clock of the tester's computer").into());
    }
    let asked =
        |step, letter| sheet.step(step).is_some_and(|it| it.letters().any(|it| it == letter));
    if run.fingerprint() == Some(&sheet.fingerprint)
        && let Some(extra) = run.answers().find(|it| !asked(it.step, it.letter))
    {
        let why = format!("it answers {}/{}, which the recipe lacks", extra.step, extra.letter);
        return Err(refuse(why).into());
    }
    run.mask(masker);
    run.settle();
    Ok(run)
}

pub fn store(run: &TesterRun, store: &Store) -> Result<Imported, Diagnostics> {
    let locked = store.lock()?;
    let stored = store.run(run.id())?;
    let run = &run.as_watched_in(stored.as_ref());
    let Some(stored) = stored else {
        return locked.save(None, run).map(|()| Imported::Stored);
    };
    let unfinishes = stored.finished_at().is_some() && run.finished_at().is_none();
    if stored == *run {
        Ok(Imported::Unchanged)
    } else if stored.touched_at() > run.touched_at() || unfinishes {
        Ok(Imported::Outdated(stored))
    } else if stored.fingerprint().is_some_and(|it| run.fingerprint() != Some(it)) {
        // Its failures and its triage would be lost.
        let why = format!(
            "cannot import the run {}: it is stored for another revision of the recipe",
            run.id()
        );
        Err(Diagnostic::error(why).help("a run of a new revision needs a new `runId`").into())
    } else {
        store.triage()?;
        locked.save(Some(&stored), run).map(|()| Imported::Stored)
    }
}
