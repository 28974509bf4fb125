//! The arguments of the subcommands that are about one recipe for a person.

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use uat_engine::project::{Project, Suite};
use uat_lang::check::did_you_mean;
use uat_lang::source::{Diagnostic, Diagnostics};
use uat_workflows::human::{Sheet, Store};

use super::args::ProjectArgs;

#[derive(Args)]
pub struct SheetArgs {
    /// The recipe's id, or its file
    pub id: String,
    #[command(flatten)]
    project: ProjectArgs,
}

impl SheetArgs {
    pub fn load(&self) -> Result<(Arc<Project>, Sheet, Store), Diagnostics> {
        let path = PathBuf::from(&self.id);
        let is_recipe_file = path
            .extension()
            .is_some_and(|it| it.eq_ignore_ascii_case("json") || it.eq_ignore_ascii_case("toml"));
        let file = path.canonicalize().ok().filter(|it| is_recipe_file && it.is_file());
        let project = self.project.load(file.as_deref())?;
        let mut found = Diagnostics::default();
        let suite = Suite::load(&project, file.as_slice(), &mut found);
        found.bail()?;
        let recipe = match &file {
            Some(file) => suite.recipes.iter().find(|it| it.origin.source.path == *file),
            None => suite.recipe(&self.id),
        };
        let recipe = recipe.ok_or_else(|| {
            let help = did_you_mean(&self.id, suite.recipes.iter().map(|it| &*it.id));
            Diagnostic::error(format!("there is no recipe `{}`", self.id))
                .help(help.unwrap_or("`uat order` lists them".into()))
        })?;
        let store = Store::new(&project, &recipe.id);
        Ok((project, Sheet::new(recipe)?, store))
    }
}
