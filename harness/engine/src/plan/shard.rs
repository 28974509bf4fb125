//! Divides a plan among shards. Every machine comes to the same division by itself.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::fmt::Write;
use std::path::Path;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexSet;
use sha2::{Digest, Sha256};
use uat_lang::recipe::{Case, Check};
use uat_lang::source::read_text;
use uat_process::Spawn;
use uat_record::{CaseId, CaseKind, Shard};

use super::{Group, Plan, Timings};
use crate::project::Project;

/// `K/N`.
#[derive(Debug, Clone, Copy)]
pub struct ShardChoice {
    index: u16,
    count: u16,
}

impl FromStr for ShardChoice {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.split_once('/').map(|(index, count)| (index.parse(), count.parse())) {
            Some((Ok(index), Ok(count))) if (1..=count).contains(&index) => {
                Ok(Self { index, count })
            }
            _ => Err("write K/N, with K from 1 to N, and N at most 65535"),
        }
    }
}

/// Cases that go to one shard together.
#[derive(Default)]
struct Unit<'a> {
    cases: Vec<&'a CaseId>,
    time: u64,
    may_pass: bool,
}

/// The part of `plan` that falls to one shard, and what a merge needs to know of it.
pub fn split(
    project: &Project,
    plan: &Plan,
    part: ShardChoice,
    timings: &Timings,
    skip_manual: bool,
) -> (Plan, Shard) {
    let homes = assign(units(plan, timings, skip_manual), part.count);
    let is_mine = |case: &Case| homes[&case.info.id] == part.index;
    let mine = |cases: &[Arc<Case>]| cases.iter().filter(|it| is_mine(it)).cloned().collect();
    let groups = plan.groups.iter().map(|group| Group {
        recipe: group.recipe.clone(),
        steps: mine(&group.steps),
        stories: mine(&group.stories),
    });
    let groups = groups.filter(|it| !it.steps.is_empty() || !it.stories.is_empty()).collect();
    let shard = Shard {
        index: part.index.into(),
        count: part.count.into(),
        split: digest(project, plan, &homes),
        revision: revision(&project.root),
        total: homes.len(),
        places: plan.cases().enumerate().filter(|(_, it)| is_mine(it)).map(|(at, _)| at).collect(),
    };
    let others = plan.cases().filter(|it| !is_mine(it)).map(|it| it.info.id.clone());
    (Plan { groups, in_other_shards: others.collect(), ..plan.clone() }, shard)
}

/// A cluster of recipes is one unit. Of any other recipe, the steps are one, and each story is.
fn units<'a>(plan: &'a Plan, timings: &Timings, skip_manual: bool) -> Vec<Unit<'a>> {
    #[derive(PartialEq, Eq, Hash)]
    enum Key<'a> {
        Cluster(usize),
        Steps(&'a str),
        Story(&'a CaseId),
    }
    let mut units = indexmap::IndexMap::<Key<'_>, Unit<'_>>::new();
    for (group, cluster) in plan.groups.iter().zip(plan.clusters()) {
        for case in group.cases() {
            let id = &case.info.id;
            let key = match cluster {
                Some(cluster) => Key::Cluster(cluster),
                None if case.info.kind == CaseKind::Story => Key::Story(id),
                None => Key::Steps(&group.recipe.id),
            };
            let unit = units.entry(key).or_default();
            unit.cases.push(id);
            unit.time += timings.of(id);
            unit.may_pass |= may_pass(case, skip_manual);
        }
    }
    units.into_values().collect()
}

/// Whether checks alone can make the case pass, as far as its file shows.
fn may_pass(case: &Case, skip_manual: bool) -> bool {
    let judged = case.checks().any(|it| !is_for_a_person(it) || !it.expect.is_empty());
    case.info.kind.is_promise() && judged && (!needs_a_person(case) || skip_manual)
}

/// Whether the case has a part that only a person can play or confirm.
pub(crate) fn needs_a_person(case: &Case) -> bool {
    case.is_played_by_a_person() || case.checks().any(is_for_a_person)
}

fn is_for_a_person(check: &Check) -> bool {
    check.is_manual() || check.claim.is_some()
}

/// Gives each unit, longest first, to the shard that has least so far.
///
/// A run in which nothing passes fails, and so does such a shard. So a unit that can only be
/// skipped or waived never makes a shard by itself, unless the whole plan is of that sort.
fn assign(mut units: Vec<Unit<'_>>, count: u16) -> HashMap<&CaseId, u16> {
    units.sort_by_key(|it| Reverse((it.may_pass, it.time)));
    let used = match units.iter().filter(|it| it.may_pass).count() {
        0 => count,
        passing => count.min(passing.try_into().unwrap_or(u16::MAX)),
    };
    let mut loads: BinaryHeap<_> = (1..=used).map(|shard| Reverse((0, shard))).collect();
    let mut homes = HashMap::new();
    for unit in units {
        let mut lightest = loads.peek_mut().expect("there is at least one shard");
        let Reverse((load, shard)) = &mut *lightest;
        *load += unit.time;
        homes.extend(unit.cases.into_iter().map(|id| (id, *shard)));
    }
    homes
}

/// Stands for the text of uat.toml, the recipes and their schemas, the selected cases, and the shard of each.
fn digest(project: &Project, plan: &Plan, homes: &HashMap<&CaseId, u16>) -> String {
    let mut hasher = Sha256::new();
    // One checkout may have other line endings than the next.
    let add_text = |hasher: &mut Sha256, text: &str| {
        for line in text.lines() {
            hasher.update(line);
            hasher.update("\n");
        }
    };
    let schemas = super::files_judged_by(plan.cases().flat_map(|it| it.checks()), project);
    let files: IndexSet<_> =
        project.config_path().map(Into::into).into_iter().chain(schemas).collect();
    for file in files {
        add_text(&mut hasher, &read_text(&file).unwrap_or_default());
    }
    for group in &plan.groups {
        add_text(&mut hasher, &group.recipe.origin.source.text);
        for case in group.cases() {
            hasher.update(format!("\0{}\0{}\0", case.info.id, homes[&case.info.id]));
        }
    }
    hasher.finalize()[..8].iter().fold(String::new(), |mut hex, byte| {
        let _ = write!(hex, "{byte:02x}");
        hex
    })
}

/// The commit that git has checked out at `root`, or else the one that the CI system names.
fn revision(root: &Path) -> Option<String> {
    let mut printed = Vec::new();
    let git = Spawn::program(["git", "rev-parse", "--verify", "--quiet", "HEAD"]).dir(root);
    let _ = git.output(None, Some(Duration::from_secs(10)), &mut |bytes| printed.extend(bytes));
    let printed = String::from_utf8_lossy(&printed).trim().to_owned();
    let named = ["GITHUB_SHA", "CI_COMMIT_SHA", "GIT_COMMIT"]
        .map(|it| std::env::var(it).unwrap_or_default());
    let is_commit = |id: &String| id.len() >= 40 && id.bytes().all(|byte| byte.is_ascii_hexdigit());
    [printed].into_iter().chain(named).find(is_commit)
}
