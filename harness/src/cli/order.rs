//! `uat order`.

use std::collections::HashMap;
use std::fmt::Write;

use clap::Args;
use serde_json::json;
use uat_engine::scope::project_masker;
use uat_lang::recipe::order::Cause;
use uat_lang::source::Diagnostics;
use uat_record::Exit;
use uat_text::{style, text};

use super::args::SuiteArgs;
use super::{CommandResult, output};

/// Show the order in which the recipes are played, and why
#[derive(Args)]
pub struct Order {
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    suite: SuiteArgs,
}

impl Order {
    pub fn call(self) -> CommandResult {
        let mut found = Diagnostics::default();
        let (project, suite) = self.suite.load(&mut found)?;
        found.bail()?;
        output::diagnostics(found);
        let all = suite.constraints.list();
        if self.json {
            let constraints = all.iter().map(|it| {
                let witness = if let Cause::Witness(id) = &it.cause { Some(id) } else { None };
                json!({ "first": it.first, "then": it.then, "witness": witness, "reason": it.reason() })
            });
            output::print_json(&json!({
                "order": suite.recipes.iter().map(|recipe| &recipe.id).collect::<Vec<_>>(),
                "constraints": constraints.collect::<Vec<_>>(),
            }));
            return Ok(Exit::Passed);
        }
        let masker = project_masker(&project, [])?;
        let mut by_recipe = HashMap::<_, Vec<_>>::new();
        for it in &all {
            by_recipe.entry(&it.then).or_default().push(it);
        }
        let mut listing = String::new();
        for (at, recipe) in suite.recipes.iter().enumerate() {
            let title = text::one_line(&masker.mask(&recipe.file.title)).into_owned();
            let _ = writeln!(listing, "{:>3}. {}: {title}", at + 1, recipe.id);
            for it in by_recipe.get(&recipe.id).into_iter().flatten() {
                let _ = writeln!(listing, "       after {}: {}", it.first, it.reason());
            }
        }
        output::print(&style::plain(&listing));
        Ok(Exit::Passed)
    }
}
