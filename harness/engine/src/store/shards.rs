//! Reads the folders of shards, and refuses any set of them that is not one whole run.

use std::path::{Path, PathBuf};

use uat_lang::source::{Diagnostic, Diagnostics};
use uat_record::{CaseResult, OWN_RECIPE, RunRecord, Shard, tally};

use super::journal;

/// Every shard of one run, in order, each played to its end.
pub struct ShardSet(pub(crate) Vec<Member>);

pub(crate) struct Member {
    pub folder: PathBuf,
    pub shard: Shard,
    pub record: RunRecord,
}

impl ShardSet {
    /// `out` is where they are to be merged.
    pub fn read(folders: &[PathBuf], out: &Path) -> Result<Self, Diagnostics> {
        let mut found = Diagnostics::default();
        let mut members: Vec<_> =
            folders.iter().filter_map(|it| found.keep(Member::read(it, out))).collect();
        found.bail()?;
        members.sort_by_key(|it| it.shard.index);
        let Some(first) = members.first() else {
            return Err(Diagnostic::error("there are no shards to merge").into());
        };
        // A shard that does not know its revision cannot stand for the others.
        let model = members.iter().find(|it| it.shard.revision.is_some()).unwrap_or(first);
        for other in &members {
            found.keep(model.check_same_run(other));
        }
        found.bail()?;
        for pair in members.windows(2).filter(|it| it[0].shard.index == it[1].shard.index) {
            let message = format!("{} is repeated in {}", pair[0].name(), pair[1].folder.display());
            found.push(Diagnostic::error(message));
        }
        let count = first.shard.count;
        for index in (1..=count).filter(|it| !members.iter().any(|m| m.shard.index == *it)) {
            found.push(Diagnostic::error(format!("shard {index}/{count} is missing")));
        }
        found.bail()?;

        let mut places: Vec<_> = members.iter().flat_map(|it| &it.shard.places).copied().collect();
        places.sort_unstable();
        if !places.into_iter().eq(0..first.shard.total) {
            let message = "the shards' journals do not hold each case of the suite once";
            return Err(Diagnostic::error(message).into());
        }
        Ok(Self(members))
    }
}

impl Member {
    fn read(folder: &Path, out: &Path) -> Result<Self, Diagnostic> {
        let refuse = |message: String| Err(Diagnostic::error(message));
        let events = journal::read(folder).map_err(|error| Diagnostic::error(error.to_string()))?;
        let record = tally::record(&events);
        let is_sound = |it: &Shard| (1..=it.count).contains(&it.index) && it.count <= 0xffff;
        let Some(shard) = record.run.shard.clone().filter(is_sound) else {
            return refuse(format!("{} is not a shard: its run had no --shard", folder.display()));
        };
        let member = Self { folder: folder.to_owned(), shard, record };
        let name = member.name();
        if !member.record.finished {
            return refuse(format!("{name} is unfinished: uat was killed, or is still running"));
        }
        if let Some(signal) = member.record.signal {
            return refuse(format!("{name} is unfinished: it was interrupted by signal {signal}"));
        }
        if member.recipe_cases().count() != member.shard.places.len() {
            return refuse(format!("{name} does not have the cases that it was given"));
        }
        if out.canonicalize().ok() == folder.canonicalize().ok() {
            return refuse(format!("--out would overwrite {name}"));
        }
        Ok(member)
    }

    fn name(&self) -> String {
        format!("shard {}/{} ({})", self.shard.index, self.shard.count, self.folder.display())
    }

    /// The cases that `shard.places` is about.
    pub fn recipe_cases(&self) -> impl Iterator<Item = &CaseResult> {
        self.record.cases.iter().map(|it| &**it).filter(|it| !is_of_every_shard(it))
    }

    fn check_same_run(&self, other: &Self) -> Result<(), Diagnostic> {
        let (one, two) = (&self.record.run, &other.record.run);
        let revisions = self.shard.revision.as_ref().zip(other.shard.revision.as_ref());
        let differences = [
            (self.shard.count != other.shard.count, "the number of shards"),
            (one.profile != two.profile, "--profile"),
            (one.skip_manual != two.skip_manual, "--skip-manual"),
            (one.prove != two.prove, "--prove"),
            (one.repeat != two.repeat, "--repeat"),
            (revisions.is_some_and(|(one, two)| one != two), "the revision of the project"),
            (self.shard.split != other.shard.split, "the recipes, the selection or --timings"),
        ];
        let Some((_, what)) = differences.iter().find(|(differs, _)| *differs) else {
            return Ok(());
        };
        let (one, two) = (self.name(), other.name());
        Err(Diagnostic::error(format!("{one} and {two} are not of one run: they differ in {what}")))
    }
}

/// uat.toml's setup and teardown, and the harness's own cases.
pub(crate) fn is_of_every_shard(case: &CaseResult) -> bool {
    &*case.info.recipe == OWN_RECIPE && !case.info.kind.is_promise()
}
