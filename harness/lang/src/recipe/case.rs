//! Turns steps, stories, setups and teardowns, as written, into cases.

use std::collections::HashSet;
use std::sync::Arc;

use uat_record::{CaseId, CaseInfo, CaseKind};

use super::check::{condition, frame};
use super::expand::check_vars;
use super::file::{Checks, LineFile, Rows, StepFile, StoryFile, Values};
use super::{
    Block, Case, Format, Inputs, Line, Script, Surroundings, draws, fill_from, flow, rows,
};
use crate::check::{Expectation, ExpectationPool, Template};
use crate::source::{At, Diagnostic, Reporter, TextOr};

/// What the cases of one recipe have in common.
pub(super) struct Maker<'a> {
    pub around: Surroundings<'a>,
    format: Format,
    pub inputs: &'a mut Inputs,
    pub reporter: &'a mut Reporter,
    pool: ExpectationPool,
    kinds: HashSet<Arc<str>>,
    pub cases: Cases,
}

/// The steps and stories that were made.
#[derive(Default)]
pub(super) struct Cases {
    pub steps: Vec<Arc<Case>>,
    pub stories: Vec<Arc<Case>>,
    /// The id of each as it was written, however many rows it has.
    pub families: Vec<CaseId>,
}

impl Cases {
    pub fn append(&mut self, other: Self) {
        self.steps.extend(other.steps);
        self.stories.extend(other.stories);
        self.families.extend(other.families);
    }
}

/// The keys that steps and stories share, and that are laid out once for each row.
struct Body {
    writes: At<bool>,
    each: Option<At<Rows>>,
    vars: Values,
    condition: Option<At<String>>,
    known_bug: Option<At<String>>,
    scenario: Checks,
    verify: Checks,
}

impl<'a> Maker<'a> {
    pub fn new(
        around: Surroundings<'a>,
        format: Format,
        inputs: &'a mut Inputs,
        reporter: &'a mut Reporter,
    ) -> Self {
        let (pool, cases) = (ExpectationPool::default(), Cases::default());
        Self { around, format, inputs, reporter, pool, kinds: HashSet::new(), cases }
    }

    pub fn add(&mut self, steps: Vec<At<StepFile>>, stories: Vec<At<StoryFile>>) {
        for step in steps {
            self.step(step.value);
        }
        for story in stories {
            self.story(story.value);
        }
    }

    fn step(&mut self, step: StepFile) {
        let id = format!("{}/{}", self.around.recipe, step.id.value);
        let mut case = self.blank(&id, &step.id, CaseKind::Step, step.title, Vec::new());
        let script = Script {
            duration: step.duration,
            warning: step.warning,
            places: step.places.0,
            actions: step.actions.0,
            expect: self.lines(step.expect.0),
        };
        if !(script.places.is_empty() && script.actions.is_empty() && script.expect.is_empty()) {
            case.script = Some(Arc::new(script));
        }
        (case.tags, case.optional, case.control) = (step.tags.0, step.optional, step.control);
        case.backlog = step.stories;
        let StepFile { writes, each, vars, condition, known_bug, scenario, verify, .. } = step;
        self.lay_out(case, Body { writes, each, vars, condition, known_bug, scenario, verify });
    }

    fn story(&mut self, story: StoryFile) {
        let requirements = story.requirements.0.iter().map(|it| it.value.clone()).collect();
        let mut case = self.blank(&story.id, &story.id, CaseKind::Story, story.text, requirements);
        (case.tags, case.optional, case.control) = (story.tags.0, story.optional, story.control);
        case.requirements = story.requirements.0;
        case.release_criteria = story.release_criteria.0;
        let StoryFile { writes, each, vars, condition, known_bug, scenario, verify, .. } = story;
        self.lay_out(case, Body { writes, each, vars, condition, known_bug, scenario, verify });
    }

    fn blank(
        &mut self,
        id: &str,
        written: &At<String>,
        kind: CaseKind,
        title: At<String>,
        requirements: Vec<String>,
    ) -> Case {
        check_id(written, self.reporter);
        if title.trim().is_empty() {
            self.reporter.error(title.span, "this must not be empty");
        }
        let origin = self.reporter.origin(written.span);
        let info = CaseInfo {
            id: CaseId::new(id),
            kind,
            recipe: self.around.recipe.clone(),
            title: title.value,
            place: Some(origin.place()),
            requirements,
        };
        Case { recipe_vars: self.around.vars.clone(), ..Case::new(info, origin) }
    }

    fn lay_out(&mut self, mut case: Case, body: Body) {
        self.cases.families.push(case.family.clone());
        case.writes = body.writes.value;
        if case.writes && body.verify.0.is_empty() {
            let help = "add a `verify` that confirms the write, or take `writes` out";
            self.reporter.error_with(
                body.writes.span,
                "`writes` needs a verify",
                Some(help.into()),
            );
        }
        if let Some(why) = body.known_bug {
            if why.trim().is_empty() {
                self.reporter.error(why.span, "say what the bug is, or link to it");
            }
            case.known_bug = Some(why.value.into());
        }
        let scenario = flow::entries(body.scenario, self.format, self.reporter);
        let verify = flow::entries(body.verify, self.format, self.reporter);
        let vars = frame(body.vars, self.reporter);
        let condition = condition(body.condition, self.reporter);
        let block = Block { condition, ..Block::with_vars(vars) };
        let Some(each) = body.each else {
            case.block = block.if_needed();
            case.scenario = self.around.expand(scenario, None, self.reporter);
            case.verify = self.around.expand(verify, None, self.reporter);
            return self.keep(case);
        };
        for (index, row) in rows::read(each, self.inputs, self.reporter).iter().enumerate() {
            let title = fill_from(std::slice::from_ref(row), &Template::parse(&case.info.title));
            let (row, drawn) = &draws::split(row, 0);
            let vars = drawn.iter().chain(block.vars.iter()).cloned().collect();
            let frames = std::slice::from_ref(row);
            if let Err(error) = check_vars(&block.vars, frames) {
                self.reporter.push(error);
            }
            let info = CaseInfo {
                id: CaseId::new(&format!("{}[{}]", case.family, index + 1)),
                title,
                ..CaseInfo::clone(&case.info)
            };
            let case = Case {
                info: Arc::new(info),
                block: Block { frames: frames.to_vec(), vars, ..block.clone() }.if_needed(),
                scenario: self.around.expand(scenario.clone(), Some(row), self.reporter),
                verify: self.around.expand(verify.clone(), Some(row), self.reporter),
                ..case.clone()
            };
            self.keep(case);
        }
    }

    fn keep(&mut self, mut case: Case) {
        check_comparisons(&case, self.reporter);
        for check in case.scenario.iter_mut().chain(&mut case.verify) {
            let kind = &mut check.kind.value;
            *kind = self.kinds.get(kind).unwrap_or(kind).clone();
            self.kinds.insert(kind.clone());
            check.expect.iter_mut().for_each(|it| self.pool.share(&mut it.value));
        }
        let Cases { steps, stories, .. } = &mut self.cases;
        let list = if case.info.kind == CaseKind::Step { steps } else { stories };
        list.push(Arc::new(case));
    }

    fn lines(&mut self, written: Vec<At<TextOr<LineFile>>>) -> Vec<Line> {
        let mut letters = HashSet::new();
        let mut lines = Vec::new();
        for (line, by_position) in
            written.into_iter().zip(('a'..='z').chain(std::iter::repeat('?')))
        {
            let (id, text) = match line.value {
                TextOr::Other(LineFile { id, text }) => (id, text),
                TextOr::Text(text) => {
                    // Nothing would judge it here, and the step could pass without it.
                    if Expectation::is_unmistakable(&text) {
                        let help = "move it into a check of the scenario or the verify; if a person is to read it, write { text = \"…\" }";
                        let message =
                            "this expectation stands on the step, where only a person reads it";
                        self.reporter.error_with(line.span, message, Some(help.into()));
                    }
                    (None, At { span: line.span, value: text })
                }
            };
            let id = id.unwrap_or(At { span: line.span, value: by_position.to_string() });
            if !matches!(id.as_bytes(), [b'a'..=b'z']) {
                self.reporter.error(
                    id.span,
                    "a line's id is one letter from a to z, so a step has at most 26",
                );
            } else if !letters.insert(id.value.clone()) {
                self.reporter
                    .error(id.span, format!("duplicate id `{}` among this step's lines", id.value));
            }
            lines.push(Line { letter: id.value, text });
        }
        lines
    }
}

pub(super) fn check_id(id: &At<String>, reporter: &mut Reporter) {
    let allowed = |it: char| it.is_alphanumeric() || "-_.".contains(it);
    if !id.starts_with(char::is_alphanumeric) || !id.chars().all(allowed) {
        let help = "use letters, digits, `-`, `_` and `.`, and start with a letter or a digit";
        reporter.error_with(id.span, format!("`{}` cannot be an id", id.value), Some(help.into()));
    }
}

/// `changed`, `unchanged` and `increased` need a check that can be made before something happens.
fn check_comparisons(case: &Case, reporter: &mut Reporter) {
    let acts = !case.scenario.is_empty() || case.script.is_some();
    let misplaced = if acts {
        case.scenario.iter().chain(&[])
    } else {
        case.scenario.iter().chain(&case.verify)
    };
    for expectation in misplaced.flat_map(|check| &check.expect).filter(|it| it.needs_before()) {
        reporter.push(
            Diagnostic::error("there is no \"before\" to compare with here")
                .at(&expectation.origin)
                .help("`changed`, `unchanged` and `increased` work in a verify that follows a scenario or a person's step"),
        );
    }
    for check in case.verify.iter().filter(|check| check.needs_before()) {
        let captured = |name: &str| {
            case.scenario.iter().flat_map(|it| it.captures_beyond(0)).any(|it| it.name == name)
        };
        for (name, origin) in check.call_names().flat_map(|(name, at)| check.free_names(name, at)) {
            if captured(name) {
                reporter.push(
                    Diagnostic::error(format!("this check is also made before the scenario, which captures `{name}` only later"))
                        .at(origin)
                        .help("compare with a fixed value, or capture it in an earlier step"),
                );
            }
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub enum Fixture {
    Setup,
    Teardown,
}

/// The case for a `setup` or a `teardown`, if it has any checks.
pub fn fixture(
    which: Fixture,
    checks: Checks,
    around: Surroundings,
    reporter: &mut Reporter,
) -> Option<Arc<Case>> {
    let recipe = around.recipe;
    let origin = reporter.origin(checks.0.first()?.span);
    let (kind, name, title) = match which {
        Fixture::Setup => (CaseKind::Setup, "setup", "Setup"),
        Fixture::Teardown => (CaseKind::Teardown, "teardown", "Teardown"),
    };
    let info = CaseInfo {
        id: CaseId::new(&format!("{recipe}/{name}")),
        kind,
        recipe: recipe.clone(),
        title: title.to_owned(),
        place: Some(origin.place()),
        requirements: Vec::new(),
    };
    let mut case = Case { recipe_vars: around.vars.clone(), ..Case::new(info, origin) };
    let entries = flow::entries(checks, Format::Native, reporter);
    case.scenario = around.expand(entries, None, reporter);
    for manual in case.scenario.iter().filter(|check| check.is_manual()) {
        let message = format!("a {name} runs unattended, and cannot have a manual check");
        reporter.push(Diagnostic::error(message).at(&manual.kind.origin));
    }
    check_comparisons(&case, reporter);
    Some(Arc::new(case))
}
