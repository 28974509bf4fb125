//! Discovery: the agent explores the running app, and writes the plan and a guide to the project.

use std::path::Path;

use serde_json::Value;
use uat_lang::source::{Diagnostics, display_name, read_text};
use uat_record::Exit;
use uat_text::text;

use super::agent::Turn;
use super::halt::{About, Halt, Result};
use super::plan::Plan;
use super::session::{LoopSession, no_app};
use super::state::{self, PlanKind};
use super::workspace::Attempt;
use super::{AttemptFailure, files, listing};

const STAGE: &str = "discover";

impl LoopSession {
    pub fn discover(&self) -> Result<Plan> {
        self.attempt(STAGE, |attempt| {
            let (plan, guide) = (&self.state.plan, &self.state.guide);
            if plan.exists() {
                files::relocate(plan, &attempt.saved_as(plan))?;
            }
            std::fs::create_dir_all(&self.state.screenshots).about(&self.state.screenshots)?;
            let written = self.test_host.beside_app(|url| self.explore(attempt, url))?;
            let mut written = written.map_err(|test_run| no_app(&test_run))??;

            let mut undone = self.reclaim(attempt, &[plan, guide])?;
            undone.extend(
                attempt.restore(&attempt.base())?.iter().map(|it| it.display().to_string()),
            );
            if !undone.is_empty() {
                self.say(STAGE, &format!("undid the changes to {}", listing(undone)))?;
            }
            match read_text(guide) {
                Ok(text) => files::write(guide, &*self.test_host.masker().mask(&text))?,
                Err(_) => self.say(STAGE, "the agent wrote no guide to the project")?,
            }
            written.start_afresh();
            written.mask(self.test_host.masker());
            written.save()?;
            self.state.forget_failure()?;
            self.say(STAGE, &format!("planned {}", text::count(written.cases().len(), "case")))?;
            Ok(written)
        })
    }

    /// Has the agent try until its plan is valid. The inner error is that it never was.
    fn explore(&self, attempt: &Attempt, url: Option<&str>) -> Result<Result<Plan>> {
        let root = self.test_host.root();
        let name = |path: &Path| display_name(path, root);
        let url = url.unwrap_or_default();
        let template =
            if self.options.plan_kind == PlanKind::Chaos { "chaos.md" } else { "discover.md" };
        let mut failure = String::new();
        for _ in 0..self.settings.case_attempts {
            self.say(STAGE, &format!("the agent explores the project {url}"))?;
            let values = [
                ("mission", self.options.plan_kind.name().to_owned()),
                ("url", url.to_owned()),
                ("plan", name(&self.state.plan)),
                ("guide_file", name(&self.state.guide)),
                ("screenshots", name(&self.state.screenshots)),
                ("stories", built_stories(root)),
                ("signs", self.signs.clone()),
                ("failure", failure),
            ];
            let prompt = &self.prompts.render(template, values)?;
            let (env, timeout) =
                (vec![("UAT_URL", url.to_owned())], self.settings.discovery_timeout);
            let file = Some(&*self.state.plan);
            let turn = Turn { subject: STAGE, phase: STAGE, prompt, file, env, timeout };
            let agent_failure = self.run_agent(attempt, &turn)?;
            // A valid plan is worth having even if the agent then ran out of time.
            let AttemptFailure { reason, output } =
                match Plan::read(&self.state.plan, root, &mut Diagnostics::default()) {
                    Ok(plan) => return Ok(Ok(plan)),
                    Err(errors) if self.state.plan.exists() => {
                        AttemptFailure::new("the plan is invalid", self.test_host.render(errors))
                    }
                    Err(_) => agent_failure
                        .unwrap_or_else(|| AttemptFailure::new("the agent wrote no plan", "")),
                };
            self.say(STAGE, &reason)?;
            failure = format!("{reason}\n{output}");
            if self.lock.is_asked_to_stop() {
                break;
            }
        }
        Ok(Err(Halt::new(Exit::Failed, format!("discovery failed: {}", failure.trim_end()))))
    }
}

/// The stories that `.ralph/prd.json` says are built, as a list.
fn built_stories(root: &Path) -> String {
    let text = read_text(&root.join(state::FOLDER).join("prd.json")).unwrap_or_default();
    let document: Value = serde_json::from_str(&text).unwrap_or_default();
    let stories = document["stories"].as_array().into_iter().flatten();
    let line = |story: &Value| {
        let words: Vec<_> = ["id", "title"].iter().filter_map(|key| story[key].as_str()).collect();
        format!("- {}\n", words.join(": "))
    };
    stories.filter(|it| it["passes"] == true).map(line).collect()
}
