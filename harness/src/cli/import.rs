//! `uat import`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use uat_engine::project::{Overrides, Project};
use uat_import::{Context, SaveError};
use uat_lang::source::{Diagnostics, Source};
use uat_record::Exit;
use uat_text::style::plain;

use super::CommandResult;
use super::output::{self, Refusal};

/// Write recipes from Hurl, Postman, .http and OpenAPI files; nothing is overwritten
#[derive(Args)]
pub struct Import {
    /// The files to translate
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// The folder for the recipes
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Values for the variables: a Postman environment, a Hurl variables file or http-client.env.json
    #[arg(long, value_name = "FILE")]
    env: Option<PathBuf>,
    /// The environment to take, where that file has several
    #[arg(long, value_name = "NAME", requires = "env")]
    env_name: Option<String>,
}

impl Import {
    pub fn call(self) -> CommandResult {
        let here = std::env::current_dir().map_err(|error| Refusal::harness(&error))?;
        let root = here.ancestors().find(|it| it.join("uat.toml").is_file()).unwrap_or(&here);
        let env = self.env.map(|path| Source::read(&path, root)).transpose()?;
        let context = Context {
            root: root.to_owned(),
            env,
            env_name: self.env_name,
            requests: root.join("uat.toml").is_file().then_some(requests),
        };
        let import = uat_import::translate(&self.files, &self.out, &context)?;
        uat_import::save(&import, &self.out).map_err(|error| match error {
            SaveError::Refused(found) => found.into(),
            SaveError::Unwritable(message) => Refusal::harness(&message),
        })?;
        for line in uat_import::summary(&import) {
            output::print(&plain(&line));
        }
        Ok(Exit::Passed)
    }
}

fn requests(root: &Path) -> Result<Vec<(String, String)>, Diagnostics> {
    uat_workflows::chaos::requests(&Arc::new(Project::load(Overrides::default(), Some(root))?))
}
