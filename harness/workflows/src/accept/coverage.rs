//! Matches the acceptance criteria of backlog items with the steps that name them.

use std::sync::Arc;

use uat_engine::project::{Project, Suite, Waiver};
use uat_lang::recipe::file::BacklogLink;
use uat_lang::recipe::{Case, Recipe};
use uat_lang::source::{At, Diagnostic, Diagnostics, Origin};

use super::draft;
use super::scrum::{Item, SprintId};

#[derive(Debug)]
pub struct Coverage {
    pub(super) sprint: SprintId,
    pub(super) items: Vec<CoveredItem>,
}

#[derive(Debug)]
pub struct CoveredItem {
    pub item: Item,
    pub criteria: Vec<Criterion>,
}

#[derive(Debug)]
pub struct Criterion {
    /// From 1.
    pub number: usize,
    /// `pbi-001/ac-2`, by which a waiver names it.
    pub id: String,
    pub text: String,
    pub origin: Origin,
    pub steps: Vec<Arc<Case>>,
    /// In force or not.
    pub waiver: Option<Waiver>,
}

impl Criterion {
    pub fn is_waived(&self) -> bool {
        self.waiver.as_ref().is_some_and(Waiver::is_in_force)
    }

    pub fn is_uncovered(&self) -> bool {
        self.steps.is_empty() && !self.is_waived()
    }
}

impl Coverage {
    /// A link that names no criterion of its item is a warning in `found`.
    pub fn new(
        project: &Project,
        suite: &Suite,
        sprint: SprintId,
        items: Vec<Item>,
        found: &mut Diagnostics,
    ) -> Self {
        let cover = |item: Item| {
            let criteria = item.criteria.iter().zip(1..).map(|(text, number)| {
                let id = format!("{}/ac-{number}", item.id);
                Criterion {
                    number,
                    text: text.value.clone(),
                    origin: text.origin.clone(),
                    steps: Vec::new(),
                    waiver: project.waiver(&[&id]).cloned(),
                    id,
                }
            });
            CoveredItem { criteria: criteria.collect(), item }
        };
        let mut coverage = Self { sprint, items: items.into_iter().map(cover).collect() };
        for recipe in &suite.recipes {
            for step in &recipe.steps {
                for link in &step.backlog {
                    coverage.link(recipe, step, link, found);
                }
            }
        }
        coverage
    }

    /// What keeps the coverage from being complete.
    pub fn gaps(&self) -> Vec<Diagnostic> {
        let mut gaps = Vec::new();
        for CoveredItem { item, criteria } in &self.items {
            if criteria.is_empty() {
                let message = format!("{} has no acceptance criteria", item.id);
                gaps.push(Diagnostic::error(message).at(&item.origin));
            }
            for Criterion { id, number, origin, .. } in
                criteria.iter().filter(|it| it.is_uncovered())
            {
                let help = format!(
                    "on the step that shows it, write stories = [{{ ref = \"{}\", criteria = [\"{number}\"] }}]",
                    item.id
                );
                gaps.push(Diagnostic::error(format!("{id} has no step")).at(origin).help(help));
            }
        }
        gaps
    }

    fn link(
        &mut self,
        recipe: &Recipe,
        step: &Arc<Case>,
        link: &At<BacklogLink>,
        found: &mut Diagnostics,
    ) {
        let named = link.item.as_deref().unwrap_or_default().trim();
        let covered = self.items.iter_mut().find(|it| it.item.id.eq_ignore_ascii_case(named));
        let Some(CoveredItem { item, criteria }) = covered else { return };
        let help = format!("{} has {}, numbered from 1", item.id, criteria.len());
        let warning =
            |message: String, span| Diagnostic::warning(message).at(&recipe.at(span)).help(&help);
        if link.criteria.0.is_empty() {
            found.push(warning(
                format!("this names none of the criteria of {}", item.id),
                link.span,
            ));
        }
        for written in &link.criteria.0 {
            let at = criterion_number(written).and_then(|number| number.checked_sub(1));
            match at.and_then(|at| criteria.get_mut(at)) {
                Some(it) if it.steps.last().is_some_and(|last| Arc::ptr_eq(last, step)) => {}
                Some(it) if draft::is_unfinished(recipe, step, &it.id) => {
                    let message = format!(
                        "{} is a draft with no expectation, so it does not cover {}",
                        step.family, it.id
                    );
                    let help = "add an `expect` or a `verify` that shows the criterion";
                    found.push(Diagnostic::warning(message).at(&step.origin).help(help));
                }
                Some(it) => it.steps.push(step.clone()),
                None => {
                    let message = format!("{} has no criterion `{}`", item.id, written.value);
                    found.push(warning(message, written.span));
                }
            }
        }
    }
}

/// The number in `2`, `AC-2`, `AC #2` or `ac2`.
fn criterion_number(written: &str) -> Option<usize> {
    let lower = written.trim().to_ascii_lowercase();
    let rest = lower.strip_prefix("ac").map_or(&*lower, |it| it.trim_start_matches(['-', '_']));
    rest.trim_start_matches([' ', '#']).parse().ok()
}
