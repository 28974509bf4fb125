//! Matches requirements and release criteria with stories, and finds the gaps.

use std::sync::{Arc, LazyLock};

use indexmap::IndexMap;
use regex::Regex;
use uat_engine::project::{Project, Suite};
use uat_lang::recipe::Case;
use uat_lang::source::{At, Diagnostic, Diagnostics, Located, Origin, Severity, Span};

use super::documents::{ReleaseCriteria, Requirement, Requirements, has_requirements};

/// A story, with one case for each row of its `each`.
#[derive(Debug)]
pub struct Story {
    pub id: String,
    pub cases: Vec<Arc<Case>>,
}

impl Story {
    /// The first row, which has all that the rows share.
    pub fn case(&self) -> &Case {
        &self.cases[0]
    }

    pub fn text(&self) -> &str {
        &self.case().info.title
    }

    fn at(&self, span: Span) -> Origin {
        Origin { source: self.case().origin.source.clone(), span }
    }
}

#[derive(Debug)]
pub struct Trace {
    pub(super) requirements: Requirements,
    pub(super) release_criteria: Vec<Located<String>>,
    /// In the order of their numbers.
    pub(super) stories: Vec<Story>,
    /// The ids of the stories for each requirement, and for each release criterion.
    by_requirement: Vec<Vec<String>>,
    by_criterion: Vec<Vec<String>>,
    /// What keeps the trace from being complete.
    pub gaps: Vec<Diagnostic>,
    /// What the trace may have missed. A sign-off's files repeat these.
    pub(super) warnings: Vec<Diagnostic>,
}

impl Trace {
    /// Fails with all of `found` if that then has errors. Warnings alone stay in it.
    pub fn new(
        project: &Project,
        suite: &Suite,
        found: &mut Diagnostics,
    ) -> Result<Self, Diagnostics> {
        let stories = stories(suite, found);
        let release = found.keep(ReleaseCriteria::read(project)).unwrap_or_default();
        let requirements = Requirements::read(project).map_err(|error| {
            found.push(error);
            std::mem::take(found)
        })?;
        let mut trace = Self {
            by_requirement: vec![Vec::new(); requirements.iter().count()],
            by_criterion: vec![Vec::new(); release.list.len()],
            warnings: requirements.warnings.iter().cloned().chain(release.warning).collect(),
            requirements,
            release_criteria: release.list,
            stories: Vec::new(),
            gaps: Vec::new(),
        };
        for story in &stories {
            trace.link(story);
        }
        trace.stories = stories;
        trace.find_uncovered();
        trace.warnings.iter().for_each(|it| found.push(it.clone()));
        found.bail()?;
        Ok(trace)
    }

    /// Each requirement, with the ids of its stories.
    pub(super) fn rows(&self) -> impl Iterator<Item = (&Requirement, &[String])> {
        self.requirements.iter().zip(self.by_requirement.iter().map(Vec::as_slice))
    }

    /// Each release criterion, with its number and the ids of its stories.
    pub(super) fn release_rows(&self) -> impl Iterator<Item = (usize, &str, &[String])> {
        let rows = self.release_criteria.iter().zip(&self.by_criterion).zip(1..);
        rows.map(|((text, stories), number)| (number, text.as_str(), stories.as_slice()))
    }

    /// The requirements that need a story and have none.
    pub(super) fn uncovered(&self) -> impl Iterator<Item = &Requirement> {
        let rows =
            self.rows().filter(|(it, stories)| stories.is_empty() && it.exemption().is_none());
        rows.map(|(it, _)| it)
    }

    fn link(&mut self, story: &Story) {
        let (id, case) = (&story.id, story.case());
        let add = |ids: &mut Vec<String>| {
            if ids.last() != Some(id) {
                ids.push(id.clone());
            }
        };
        if case.requirements.is_empty() {
            let gap = Diagnostic::error(format!("{id} has no requirement")).at(&case.origin);
            self.gaps.push(gap.help("say what it covers: requirements = [\"FR-001\"]"));
        }
        for named in &case.requirements {
            if let Some(at) = self.requirements.position(named) {
                add(&mut self.by_requirement[at]);
            } else {
                self.gaps.push(unknown_requirement(case, named, &self.requirements));
            }
        }
        for number in &case.release_criteria {
            let at = (number.value as usize).wrapping_sub(1);
            if let Some(ids) = self.by_criterion.get_mut(at) {
                add(ids);
            } else {
                let message = format!("{id} names an unknown release criterion {}", number.value);
                let help = match self.release_criteria.len() {
                    0 => "none were found; `vision` in [requirements] names their file".to_owned(),
                    count => format!("they are numbered from 1 to {count}"),
                };
                self.gaps.push(Diagnostic::error(message).at(&story.at(number.span)).help(help));
            }
        }
    }

    fn find_uncovered(&mut self) {
        let requirements = self.uncovered().map(|it| {
            let lack = if it.functional { "no story" } else { "neither a story nor an exclusion" };
            Diagnostic::error(format!("{} has {lack}", it.id)).at(&it.origin)
        });
        let criteria =
            self.release_rows().filter(|(.., ids)| ids.is_empty()).map(|(number, ..)| {
                Diagnostic::error(format!("release criterion {number} has no story"))
                    .at(&self.release_criteria[number - 1].origin)
                    .help(format!("put `release_criteria = [{number}]` on the story that shows it"))
            });
        let gaps: Vec<_> = requirements.chain(criteria).collect();
        self.gaps.extend(gaps);
    }
}

fn unknown_requirement(story: &Case, named: &At<String>, known: &Requirements) -> Diagnostic {
    let origin = Origin { source: story.origin.source.clone(), span: named.span };
    let message = format!("{} names an unknown requirement `{}`", story.family, named.value);
    Diagnostic::error(message).at(&origin).maybe_help(known.hint(named))
}

/// Warns of each requirement that a story names and the project's documents lack.
pub fn lint(project: &Project, suite: &Suite, found: &mut Diagnostics) {
    let stories = suite.recipes.iter().flat_map(|recipe| &recipe.stories);
    let links: Vec<_> =
        stories.flat_map(|story| story.requirements.iter().map(move |it| (story, it))).collect();
    if links.is_empty() || !has_requirements(project) {
        return;
    }
    let known = match Requirements::read(project) {
        Ok(known) => known,
        Err(error) => return found.push(as_warning(error)),
    };
    for (story, named) in links {
        if known.position(named).is_none() {
            found.push(as_warning(unknown_requirement(story, named, &known)));
        }
    }
}

fn as_warning(error: Diagnostic) -> Diagnostic {
    Diagnostic { severity: Severity::Warning, ..error }
}

/// The number in `US-001`.
pub fn story_number(id: &str) -> Option<u64> {
    let digits = id.strip_prefix("US-").filter(|it| it.bytes().all(|c| c.is_ascii_digit()))?;
    if digits.len() >= 3 { digits.parse().ok() } else { None }
}

/// Whether `text` reads "As a …, I want …, so that …".
pub fn is_story_form(text: &str) -> bool {
    static FORM: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?is)^\s*as\s+(an?|the)\s.*\S\s+I\s+want\s.*\S\s+so\s+that\s+\S")
            .expect("the pattern is valid")
    });
    FORM.is_match(text)
}

fn stories(suite: &Suite, found: &mut Diagnostics) -> Vec<Story> {
    let mut families = IndexMap::<&str, Vec<Arc<Case>>>::new();
    for case in suite.recipes.iter().flat_map(|recipe| &recipe.stories) {
        families.entry(case.family.as_str()).or_default().push(case.clone());
    }
    let mut stories: Vec<_> =
        families.into_iter().map(|(id, cases)| Story { id: id.to_owned(), cases }).collect();
    for story in &stories {
        let (id, origin) = (&story.id, &story.case().origin);
        if story_number(id).is_none() {
            let error = Diagnostic::error(format!("`{id}` cannot be a story's id"));
            found.push(error.at(origin).help("write US- and at least three digits, as in US-001"));
        }
        if !is_story_form(story.text()) {
            let message = format!("{id} is not in the form \"As a …, I want …, so that …\"");
            found.push(Diagnostic::warning(message).at(origin));
        }
    }
    stories.sort_by_key(|it| story_number(&it.id));
    stories
}
