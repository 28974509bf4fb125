//! A case that does not get as far as its `secret` capture leaves that value unknown, though an
//! earlier check may show it. This finds it by its name.

use std::collections::HashMap;

use uat_record::{Phase, Verdict};

use super::likely_secrets;
use crate::plan::{Group, Plan, Prepared};
use crate::store::Recorder;

/// Most answers have these keys, and what stands under them shows why a case failed.
const COMMON_KEYS: [&str; 5] = ["data", "id", "name", "result", "value"];

pub(super) fn hide(prepared: &Prepared, plan: &Plan, recorder: &Recorder) {
    let declared = prepared.project.secret_names();
    let cases = || plan.groups.iter().flat_map(Group::cases);
    if likely_secrets::names(cases().flat_map(|it| it.checks()), &declared).is_empty() {
        return;
    }
    let record = recorder.snapshot();
    let results: HashMap<_, _> = record.cases.iter().map(|it| (&it.info.id, it)).collect();
    let unmade = cases().flat_map(|case| {
        let made = match results.get(&case.info.id) {
            Some(it) if it.verdict == Verdict::Pass => usize::MAX,
            Some(it) if it.checks.iter().any(|it| it.phase == Phase::Verify) => case.scenario.len(),
            _ => 0,
        };
        case.checks().skip(made)
    });
    let mut names = likely_secrets::names(unmade, &declared);
    names.retain(|it| !COMMON_KEYS.contains(&it.as_str()));
    if !names.is_empty() {
        for check in record.cases.iter().flat_map(|it| &it.checks) {
            likely_secrets::learn(check, &names, &prepared.masker);
        }
    }
}
