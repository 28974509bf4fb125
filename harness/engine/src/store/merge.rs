//! Makes the folder of one whole run from those of its shards.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use indexmap::IndexMap;
use uat_lang::source::{Diagnostic, Diagnostics};
use uat_record::{
    Absence, CaseId, CaseInfo, CaseKind, CaseResult, Coverage, EVENTS_SCHEMA, Event, ReportFiles,
    RunInfo, Verdict, tally,
};

use super::folder::{self, ARTIFACTS};
use super::shards::{Member, is_of_every_shard};
use super::{Finished, HarnessError, ShardSet, journal, write_reports};

/// Writes the journal, the logs, the attachments and the reports to `out`.
///
/// A log or an attachment that did not come along with its shard is a warning in `found`.
pub fn merge(
    set: &ShardSet,
    out: &Path,
    files: ReportFiles,
    found: &mut Diagnostics,
) -> Result<Finished, HarnessError> {
    let unwritable = |source| HarnessError { folder: out.to_owned(), source };
    let members = &set.0;
    let folder = folder::prepare(out, files, &[]).map_err(unwritable)?;
    let mut run = whole_run(members);
    let (mut placed, mut shared) = (Vec::new(), Vec::new());
    for member in members {
        let mut mover = Mover { member, out: &folder, first_job: run.jobs, found };
        mover.logs(&mut run).map_err(unwritable)?;
        for (place, case) in member.shard.places.iter().zip(member.recipe_cases()) {
            placed.push((*place, mover.case(case).map_err(unwritable)?));
        }
        for case in member.record.cases.iter().filter(|it| is_of_every_shard(it)) {
            shared.push((member.shard.index, mover.case(case).map_err(unwritable)?));
        }
    }
    placed.sort_by_key(|(place, _)| *place);
    let cases: Vec<_> = fixtures(&shared, CaseKind::Setup)
        .chain(placed.into_iter().map(|(_, case)| case))
        .chain(fixtures(&shared, CaseKind::Teardown))
        .collect();

    let recipes = members.iter().flat_map(|it| &it.record.run.recipes);
    let mut recipes: IndexMap<_, _> = recipes.map(|it| (&it.id, it)).collect();
    run.recipes =
        cases.iter().filter_map(|it| recipes.swap_remove(&it.info.recipe)).cloned().collect();

    let events = events(run, cases, members);
    journal::write(&folder, &events).map_err(unwritable)?;
    Ok(Finished { record: write_reports(tally::record(&events), &folder, files), folder })
}

/// What the shards have in common. The jobs and their logs are still to be added.
fn whole_run(members: &[Member]) -> RunInfo {
    let runs = || members.iter().map(|it| &it.record.run);
    let earliest = runs().min_by_key(|it| &it.started_at).expect("a set has a shard");
    // The shards may have run on machines that keep the project elsewhere.
    let root = runs().map(|it| PathBuf::from(&it.root)).find(|it| it.is_dir());
    let root = root.or_else(|| std::env::current_dir().ok()).unwrap_or_default();
    let absent = earliest.absent_stories.iter().filter(|it| it.why != Absence::OtherShard);
    let mut plugins: Vec<_> = runs().flat_map(|it| it.plugins.clone()).collect();
    plugins.sort();
    plugins.dedup();
    RunInfo {
        plugins,
        id: folder::new_id(jiff::Timestamp::now()),
        root: root.display().to_string(),
        shard: None,
        jobs: 0,
        logs: Vec::new(),
        job_logs: Vec::new(),
        absent_stories: absent.cloned().collect(),
        ..earliest.clone()
    }
}

/// Each shard played uat.toml's setup and teardown. A whole run has one of each: the first that
/// failed, else the first. Any further one that failed is kept beside it.
fn fixtures(
    shared: &[(u32, CaseResult)],
    kind: CaseKind,
) -> impl Iterator<Item = CaseResult> + use<> {
    let mut all: Vec<_> = shared.iter().filter(|(_, it)| it.info.kind == kind).collect();
    all.sort_by_key(|(_, it)| (it.verdict != Verdict::Fail, it.verdict == Verdict::Pass));
    let (mut seen, mut kept) = (HashSet::new(), Vec::new());
    for (shard, case) in all {
        let mut copy = case.clone();
        copy.notes.push(format!("each shard plays this; here is shard {shard}'s"));
        if !seen.insert(&case.info.id) {
            if case.verdict != Verdict::Fail {
                continue;
            }
            let id = CaseId::new(&format!("{}[shard {shard}]", case.info.id));
            copy.info = Arc::new(CaseInfo { id, ..CaseInfo::clone(&case.info) });
        }
        kept.push(copy);
    }
    kept.into_iter()
}

/// The journal of a run in which the shards were jobs, side by side.
fn events(run: RunInfo, cases: Vec<CaseResult>, members: &[Member]) -> Vec<Event> {
    let records = || members.iter().map(|it| &it.record);
    let mut events = vec![
        Event::RunStarted {
            schema: EVENTS_SCHEMA.to_owned(),
            run: Box::new(run),
            cases: cases.iter().map(|it| it.info.clone()).collect(),
        },
        Event::AppReady { url: records().find_map(|it| it.url.clone()) },
    ];
    events.extend(cases.into_iter().map(|case| Event::CaseFinished { case: Arc::new(case) }));
    let coverage = Coverage::union(records().flat_map(|it| &it.coverage));
    events.extend(coverage.into_iter().map(|coverage| Event::CoverageDeclared { coverage }));
    for Member { shard, record, .. } in members {
        for mut problem in record.problems.iter().cloned() {
            problem.message = format!("shard {}: {}", shard.index, problem.message);
            events.push(Event::ProblemFound { problem });
        }
        events.extend(record.stops.iter().cloned().map(|stop| Event::ProcessStopped { stop }));
    }
    let duration_ms = records().map(|it| it.duration_ms).max().unwrap_or(0);
    events.push(Event::RunFinished { duration_ms, signal: None });
    events
}

/// Brings one shard's evidence over, under names that no other shard has.
struct Mover<'a> {
    member: &'a Member,
    out: &'a Path,
    /// The number that the shard's first job gets.
    first_job: u32,
    found: &'a mut Diagnostics,
}

impl Mover<'_> {
    /// Adds the shard's jobs and their logs to `whole`.
    fn logs(&mut self, whole: &mut RunInfo) -> io::Result<()> {
        let (run, index) = (&self.member.record.run, self.member.shard.index);
        let renamed = |name: &String| format!("shard-{index}.{}", name.replace('/', "_"));
        for name in &run.logs {
            if self.copy(name, &renamed(name))? {
                whole.logs.push(renamed(name));
            }
        }
        for job in 0..run.jobs.min(u16::MAX.into()) {
            let own = run.logs_of(job).iter().map(renamed).filter(|it| whole.logs.contains(it));
            whole.job_logs.push(own.collect());
            whole.jobs += 1;
        }
        Ok(())
    }

    fn case(&mut self, case: &CaseResult) -> io::Result<CaseResult> {
        let mut case = CaseResult { job: case.job.saturating_add(self.first_job), ..case.clone() };
        for check in &mut case.checks {
            for path in std::mem::take(&mut check.attachments) {
                let inner = path.strip_prefix(ARTIFACTS).unwrap_or(&path).trim_start_matches('/');
                let moved = format!("{ARTIFACTS}/shard-{}/{inner}", self.member.shard.index);
                if self.copy(&path, &moved)? {
                    check.attachments.push(moved);
                }
            }
        }
        Ok(case)
    }

    /// Copies a file, and says whether it was there. Nothing outside the shard's folder is.
    fn copy(&mut self, from: &str, to: &str) -> io::Result<bool> {
        let home = self.member.folder.canonicalize()?;
        let real = home.join(from).canonicalize().ok();
        let is_plain = !from.split('/').any(|it| it == "..");
        let Some(real) = real.filter(|it| is_plain && it.starts_with(&home) && it.is_file()) else {
            let message = format!("{} has no {from}", self.member.folder.display());
            self.found.push(Diagnostic::warning(message).help("pass on each shard's whole folder"));
            return Ok(false);
        };
        let to = self.out.join(to);
        fs::create_dir_all(to.parent().unwrap_or(self.out))?;
        fs::copy(real, to).map(|_| true)
    }
}
