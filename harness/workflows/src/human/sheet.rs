//! What a recipe asks of a person: its steps, and in each the lines to answer.

use std::sync::Arc;

use uat_lang::check::{Template, VerifyText};
use uat_lang::recipe::file::Language;
use uat_lang::recipe::{Block, Case, Check, Recipe, fill_from};
use uat_lang::source::{Diagnostic, Diagnostics};

use super::{TesterRun, fingerprint};

pub struct Sheet {
    pub recipe: Arc<Recipe>,
    pub fingerprint: String,
    pub steps: Vec<Step>,
    /// The witnesses that have a proof.
    pub proofs: Vec<Proof>,
}

pub struct Step {
    /// Its key in a results file.
    pub id: String,
    pub case: Arc<Case>,
    /// Each letter with its text, in markup. Never empty.
    pub lines: Vec<(String, String)>,
    /// What is left of the verify once the lines are answered.
    pub verify: Vec<Check>,
}

pub struct Proof {
    pub witness: String,
    pub check: Check,
    /// The steps that write the witness.
    pub writers: Vec<String>,
}

impl Sheet {
    pub fn new(recipe: &Arc<Recipe>) -> Result<Self, Diagnostics> {
        let asked = recipe.steps.iter().filter(|case| is_for_a_person(case));
        let steps = asked.map(|case| Step::new(case, recipe.file.language));
        let steps: Vec<_> = steps.collect::<Result<_, _>>()?;
        if steps.is_empty() {
            return Err(Diagnostic::error(format!("`{}` has no step for a person", recipe.id))
                .at(&recipe.origin)
                .help("give a step `where`, `do` and `expect`")
                .into());
        }
        let fingerprint = fingerprint::of(recipe)?;
        Ok(Self { recipe: recipe.clone(), fingerprint, steps, proofs: proofs(recipe) })
    }

    pub fn id(&self) -> &str {
        &self.recipe.id
    }

    pub fn step(&self, id: &str) -> Option<&Step> {
        self.steps.iter().find(|step| step.id == id)
    }

    /// Whether `run` answered this very revision.
    pub fn is_answered_by(&self, run: &TesterRun) -> bool {
        run.fingerprint() == Some(&self.fingerprint) && self.reworded(run).is_none()
    }

    /// A line that `run` answered in other words. A manual check may come from a flow in uat.toml,
    /// which the fingerprint does not cover.
    pub fn reworded(&self, run: &TesterRun) -> Option<String> {
        let line = run.answers().find(|answer| {
            let Some(step) = self.step(answer.step) else { return false };
            let written = step.case.script.as_ref().map_or(0, |script| script.expect.len());
            let differs =
                |(letter, text): &(String, String)| letter == answer.letter && text != answer.text;
            !answer.text.is_empty() && step.lines.iter().skip(written).any(differs)
        })?;
        Some(format!("{}/{}", line.step, line.letter))
    }
}

/// Whether the step stands on the tester's page.
pub fn is_for_a_person(case: &Case) -> bool {
    case.script.is_some() || case.checks().any(Check::is_manual)
}

impl Step {
    /// A manual check becomes a line, unless it is the verify of a step that has lines already.
    fn new(case: &Arc<Case>, language: Language) -> Result<Self, Diagnostic> {
        let written = case.script.iter().flat_map(|script| &script.expect);
        let mut lines: Vec<_> =
            written.map(|line| (line.letter.clone(), line.text.value.clone())).collect();
        let mut manual: Vec<_> = case.scenario.iter().filter(|it| it.is_manual()).collect();
        let mut verify = case.verify.clone();
        if lines.is_empty() && manual.is_empty() && !case.writes {
            manual.extend(case.verify.iter().filter(|it| it.is_manual()));
            verify.retain(|it| !it.is_manual());
        }
        for check in manual {
            let mut letters = ('a'..='z').map(String::from);
            let letter = letters.find(|letter| lines.iter().all(|(used, _)| used != letter));
            let letter = letter.ok_or_else(|| {
                Diagnostic::error("a person can be asked at most 26 things in one step")
                    .at(&check.origin)
            })?;
            let conditions = check.blocks.iter().filter_map(|it| only_if(it, language));
            let text = conditions.chain([as_written(check)]).collect::<Vec<_>>().join(" ");
            lines.push((letter, html_escape::encode_text(&text).into_owned()));
        }
        if lines.is_empty() {
            let done = match language {
                Language::En => "The step can be done as described.",
                Language::Fr => "L’étape se déroule comme décrit.",
            };
            lines.push(("a".into(), done.into()));
        }
        Ok(Self { id: case.info.id.short().to_owned(), case: case.clone(), lines, verify })
    }

    pub fn letters(&self) -> impl Iterator<Item = &str> {
        self.lines.iter().map(|(letter, _)| letter.as_str())
    }

    /// Whether the ticks alone leave part of the step unobserved, even by `uat run`.
    pub fn needs_write_check(&self) -> bool {
        self.case.writes
            || self
                .verify
                .iter()
                .any(|it| it.is_manual() || it.claim.is_some() || it.needs_before())
    }
}

/// Tells the tester of a block's condition. A page is the same in every environment, so it cannot judge one.
pub fn only_if(block: &Block, language: Language) -> Option<String> {
    let condition = fill_from(&block.frames, &Template::parse(block.condition.as_ref()?.source()));
    Some(match language {
        Language::En => format!("Only if {condition}."),
        Language::Fr => format!("Seulement si {condition}."),
    })
}

/// A check's text with only the placeholders of `each` and `with` filled.
pub fn as_written(check: &Check) -> String {
    fill_from(&check.frames, &check.text)
}

fn proofs(recipe: &Recipe) -> Vec<Proof> {
    let proofs = recipe.file.witnesses.iter().filter_map(|witness| {
        let proof = witness.proof.as_ref()?;
        let text = VerifyText::split(proof).text;
        let kind = if is_request(&text) { "http" } else { "sql" };
        Some(Proof {
            witness: witness.id.value.clone(),
            check: Check::new(kind, Template::parse(&text), recipe.at(proof.span)),
            writers: witness.writes.0.iter().map(|step| step.value.clone()).collect(),
        })
    });
    proofs.collect()
}

fn is_request(text: &str) -> bool {
    let first = text.split_whitespace().next().unwrap_or_default().to_ascii_lowercase();
    matches!(&*first, "get" | "head" | "post" | "options" | "curl")
        || ["http://", "https://"].iter().any(|scheme| first.starts_with(scheme))
        || first.starts_with('/') && !first.starts_with("/*")
}
