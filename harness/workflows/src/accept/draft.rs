//! Writes a recipe that stands in for what is uncovered. Nothing in it passes until someone edits it.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use serde_json::{Value, json};
use uat_engine::project::detect::is_start_command;
use uat_engine::project::{Project, Suite};
use uat_lang::recipe::write::{Writer, literal};
use uat_lang::recipe::{Case, Check, DRAFT_TAG, MANUAL, Recipe};
use uat_lang::source::Diagnostic;
use uat_record::OWN_RECIPE;
use uat_text::markdown::slug;
use uat_text::text::{clean, one_line};

use super::demo_plan::{self, Part};
use super::trace::{is_story_form, story_number};
use super::{Coverage, Trace};

/// The title of a recipe of drafted steps.
const STEPS_TITLE: &str = "Drafted steps";

pub struct Draft {
    title: &'static str,
    /// What to do with the file.
    advice: &'static str,
    /// `stories` or `steps`.
    key: &'static str,
    cases: Vec<Value>,
}

impl Draft {
    /// A story for each uncovered requirement.
    pub fn stories(trace: &Trace, project: &Project) -> Self {
        let retired = project.file.requirements.retired.0.iter().map(|(id, _)| &id.value);
        let used = trace.stories.iter().map(|it| &it.id).chain(retired);
        let last = used.filter_map(|id| story_number(id)).max().unwrap_or(0);
        let cases = trace.uncovered().zip(1..).map(|(requirement, offset)| {
            let (id, wish) = (&requirement.id, one_line(&requirement.text));
            let written = wish.split(" — ").find(|piece| is_story_form(piece)).map(str::to_owned);
            let wish = if wish.is_empty() { id.as_str() } else { wish.trim_end_matches('.') };
            json!({
                "id": format!("US-{:03}", last.saturating_add(offset)),
                "text": written.unwrap_or(format!("As a user, I want \"{wish}\", so that {id} is met")),
                "requirements": [id],
            })
        });
        Self {
            title: "Drafted stories",
            advice: "Each story is unverifiable, and fails, until you give it a scenario.",
            key: "stories",
            cases: cases.collect(),
        }
    }

    /// A step for each uncovered acceptance criterion.
    pub fn steps(coverage: &Coverage) -> Self {
        let mut cases = Vec::new();
        for covered in &coverage.items {
            let item = &covered.item;
            let (mut checks, mut prose) = (Vec::new(), Vec::new());
            for (at, piece) in demo_plan::pieces(&item.demo_plan).into_iter().enumerate() {
                match demo_plan::classify(piece) {
                    // A start command is no check, since it might never end. The first starts the app.
                    _ if is_start_command(piece) && at == 0 => {}
                    _ if is_start_command(piece) => prose.push(piece),
                    Part::Request(text) => checks.push(check("http", &text)),
                    Part::Command(line) => checks.push(check("command", &literal(line))),
                    Part::Prose(text) => prose.push(text),
                }
            }
            let how =
                if prose.is_empty() { String::new() } else { format!(" ({})", prose.join("; ")) };
            for criterion in covered.criteria.iter().filter(|it| it.is_uncovered()) {
                let title = one_line(&criterion.text);
                let confirm = check(MANUAL, &literal(&format!("{title}{how}")));
                cases.push(json!({
                    "id": slug(&criterion.id),
                    "title": title,
                    "tags": [DRAFT_TAG],
                    "stories": [{ "ref": item.id, "criteria": [criterion.number.to_string()] }],
                    "scenario": checks.iter().cloned().chain([confirm]).collect::<Value>(),
                }));
            }
        }
        Self {
            title: STEPS_TITLE,
            advice: "Read each step, add expectations that show its criterion, then delete its manual check.",
            key: "steps",
            cases,
        }
    }

    /// How many stories or steps it has.
    pub fn count(&self) -> usize {
        self.cases.len()
    }

    /// Writes a new file, as JSON if its name says so. An existing one is never replaced.
    pub fn write(&self, path: &Path, suite: &Suite) -> Result<(), Diagnostic> {
        let id = recipe_id(path, suite);
        let text = if path.extension().is_some_and(|it| it.eq_ignore_ascii_case("json")) {
            format!("{:#}\n", json!({ "id": id, "title": self.title, self.key: self.cases }))
        } else {
            self.toml(&id)
        };
        let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
        let written = folder.and_then(|()| File::create_new(path)?.write_all(text.as_bytes()));
        written.map_err(|error| match error.kind() {
            io::ErrorKind::AlreadyExists => {
                Diagnostic::error(format!("{} exists already", path.display()))
                    .help("a draft never replaces a file; name a new one")
            }
            _ => Diagnostic::error(format!("cannot write {}: {error}", path.display())),
        })
    }

    fn toml(&self, id: &str) -> String {
        let mut recipe = Writer::default();
        recipe.comment(self.advice).key("id", id).key("title", self.title);
        for case in &self.cases {
            let mut keys = case.clone();
            let scenario = keys.as_object_mut().and_then(|it| it.shift_remove("scenario"));
            recipe.item(&[self.key]).keys(&keys);
            for check in scenario.iter().filter_map(Value::as_array).flatten() {
                recipe.item(&[self.key, "scenario"]).keys(check);
            }
        }
        recipe.text()
    }
}

/// Whether `step` was drafted for the criterion with this id, and has only lost its manual check.
/// Its requests and commands would hold on any app that answers.
pub(super) fn is_unfinished(recipe: &Recipe, step: &Case, criterion: &str) -> bool {
    // The drafts of earlier releases have no tag.
    let is_drafted = step.is_drafted()
        || recipe.file.title.value == STEPS_TITLE
            && step.family.as_str().ends_with(&slug(criterion));
    is_drafted && step.expects_nothing() && !step.scenario.iter().any(Check::is_manual)
}

fn check(kind: &str, text: &str) -> Value {
    json!({ "kind": kind, "text": clean(text) })
}

/// The file's name, unless a recipe has that id.
fn recipe_id(path: &Path, suite: &Suite) -> String {
    let stem = slug(&path.file_stem().unwrap_or_default().to_string_lossy());
    let mut id = if stem.starts_with(char::is_alphanumeric) { stem } else { "draft".to_owned() };
    while id == OWN_RECIPE || suite.recipe(&id).is_some() {
        id.push_str("-draft");
    }
    id
}
