//! What a sign-off decides on, and the plan that plays it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use uat_engine::plan::{Plan, Selection};
use uat_engine::project::{Project, Suite};
use uat_lang::recipe::Case;
use uat_lang::source::{Diagnostic, Diagnostics, Origin};
use uat_record::{CaseId, CaseInfo, CaseKind, CaseResult, Reason};

use super::coverage::{CoveredItem, Criterion};
use super::evidence::inventory;
use super::ruling::unverifiable;
use super::scrum::Remark;
use super::{Coverage, Scrum, Trace, remarks};

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// The requirements, through the stories
    Uat,
    /// The acceptance criteria of the sprint's items, through the steps that name them
    Demo,
}

#[derive(Debug)]
pub(super) enum Subjects {
    Stories(Box<Trace>),
    Criteria(Coverage),
}

#[derive(Debug)]
pub struct SignOffPlan {
    pub(super) scrum: Scrum,
    pub(super) subjects: Subjects,
    /// What the transcripts must say about the preconditions, and about what is not covered.
    pub(super) remarks: Vec<Remark>,
}

impl SignOffPlan {
    /// Checks all that can refuse a sign-off, and writes nothing.
    ///
    /// Fails with all of `found` if that then has errors. Warnings alone stay in it.
    pub fn new(
        project: &Project,
        suite: &Suite,
        scrum: Scrum,
        mode: Mode,
        force: bool,
        found: &mut Diagnostics,
    ) -> Result<Self, Diagnostics> {
        let subjects = match mode {
            Mode::Uat => {
                let trace = Trace::new(project, suite, found);
                found.keep(scrum.check_backlog());
                found.keep(trace).map(|trace| {
                    trace.gaps.iter().for_each(|gap| found.push(gap.clone()));
                    if trace.stories.is_empty() {
                        found.push(Diagnostic::error("there is no story to accept"));
                    }
                    inventory::check_none_is_gone(project, &scrum, &trace, found);
                    Subjects::Stories(Box::new(trace))
                })
            }
            Mode::Demo => found.keep(scrum.items_to_accept()).map(|items| {
                let sprint = scrum.sprint.clone();
                Subjects::Criteria(Coverage::new(project, suite, sprint, items, found))
            }),
        };
        let mut remarks = scrum.preconditions(mode == Mode::Uat, force, found);
        if let Some(Subjects::Stories(trace)) = &subjects {
            remarks.extend(remarks::of_trace(trace));
        }
        for item in scrum.items_left_out() {
            if mode == Mode::Demo || !scrum.was_demonstrated(&item) {
                let remark = remarks::left_out(&item);
                found.push(Diagnostic::warning(&remark.1).at(&item.origin));
                remarks.push(remark);
            }
        }
        scrum.check_decisions(found);
        match subjects {
            Some(subjects) if !found.has_errors() => Ok(Self { scrum, subjects, remarks }),
            _ => Err(std::mem::take(found)),
        }
    }

    pub fn mode(&self) -> Mode {
        match self.subjects {
            Subjects::Stories(_) => Mode::Uat,
            Subjects::Criteria(_) => Mode::Demo,
        }
    }

    /// Plays the cases that the decisions rest on, and what those depend on.
    pub fn plan(&self, project: &Project, suite: &Suite) -> Plan {
        let selection = Selection {
            only: Some(self.cases().map(|it| it.info.id.clone()).collect()),
            usually_excluded: project.file.exclude.0.clone(),
            ..Selection::default()
        };
        // Having nothing to play is no error here: each subject then fails, or is waived.
        Plan::new(suite, &selection, &mut Diagnostics::default())
    }

    /// Results for what `plan` cannot play, so that the run's own reports show it too.
    pub fn unplayable(&self, plan: &Plan) -> Vec<CaseResult> {
        let mut excluded: HashMap<_, _> = plan.excluded.iter().map(|it| (&it.id, &it.by)).collect();
        let mut results = Vec::new();
        for case in self.cases() {
            if let Some(by) = excluded.remove(&case.info.id) {
                let why = format!("it did not run: `exclude` in uat.toml leaves out `{by}`");
                results.push(CaseResult::new(case.info.clone(), Some(Reason::Excluded), why));
            }
        }
        let taken: HashSet<_> = plan.cases().map(|it| &it.info.id).collect();
        let stand_ins = self.items().iter().flat_map(stand_ins);
        results.extend(stand_ins.filter(|it| !taken.contains(&it.info.id)));
        results
    }

    pub(super) fn items(&self) -> &[CoveredItem] {
        match &self.subjects {
            Subjects::Stories(_) => &[],
            Subjects::Criteria(coverage) => &coverage.items,
        }
    }

    fn cases(&self) -> impl Iterator<Item = &Arc<Case>> {
        let stories = match &self.subjects {
            Subjects::Stories(trace) => &trace.stories[..],
            Subjects::Criteria(_) => &[],
        };
        let steps = self.items().iter().flat_map(|it| &it.criteria).flat_map(|it| &it.steps);
        stories.iter().flat_map(|it| &it.cases).chain(steps)
    }
}

/// A case for each criterion of an item that has no step, or for its lack of criteria.
fn stand_ins(covered: &CoveredItem) -> Vec<CaseResult> {
    let item = &covered.item;
    if covered.criteria.is_empty() {
        let info = info(&format!("{}/ac", item.id), &item.title, &item.origin);
        return vec![unverifiable(info, "the item has no acceptance criteria", None)];
    }
    covered.criteria.iter().filter(|it| it.steps.is_empty()).map(stand_in).collect()
}

/// The result of a criterion that no step covers.
pub(super) fn stand_in(criterion: &Criterion) -> CaseResult {
    let info = info(&criterion.id, &criterion.text, &criterion.origin);
    unverifiable(info, "no step covers this criterion", criterion.waiver.as_ref())
}

fn info(id: &str, title: &str, origin: &Origin) -> Arc<CaseInfo> {
    Arc::new(CaseInfo {
        id: CaseId::new(id),
        kind: CaseKind::Step,
        recipe: id.split_once('/').map_or(id, |(item, _)| item).into(),
        title: title.to_owned(),
        place: Some(origin.place()),
        requirements: Vec::new(),
    })
}
