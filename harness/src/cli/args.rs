//! The options that several subcommands share.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use uat_engine::plan::Selection;
use uat_engine::project::{Overrides, Project, Suite};
use uat_lang::check::is_variable_name;
use uat_lang::source::Diagnostics;

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Project")]
pub struct ProjectArgs {
    /// The uat.toml to use [default: the nearest above the first PATH, or above here]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Lay [profiles.NAME] over uat.toml
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    /// Use the app that runs at this URL, and start nothing
    #[arg(long, value_parser = base_url)]
    url: Option<String>,
    /// Set a variable
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = variable)]
    vars: Vec<(String, String)>,
    /// Load a verifier library, or a folder of them
    #[arg(long = "plugin", value_name = "PATH")]
    plugins: Vec<PathBuf>,
}

impl ProjectArgs {
    /// Loads the project that `near`, or else the working directory, lies in.
    pub fn load(&self, near: Option<&Path>) -> Result<Arc<Project>, Diagnostics> {
        self.load_owned(near).map(Arc::new)
    }

    pub fn load_owned(&self, near: Option<&Path>) -> Result<Project, Diagnostics> {
        let Self { config, profile, url, vars, plugins } = self.clone();
        Project::load(Overrides { config, profile, url, vars, plugins }, near)
    }
}

#[derive(Args, Clone)]
pub struct SuiteArgs {
    /// Recipe files, or folders of them [default: the project's recipes]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub project: ProjectArgs,
}

impl SuiteArgs {
    pub fn project(&self) -> Result<Arc<Project>, Diagnostics> {
        self.project.load(self.paths.first().map(PathBuf::as_path))
    }

    /// Loads the project and its recipes. What is wrong with the recipes goes to `found`.
    pub fn load(&self, found: &mut Diagnostics) -> Result<(Arc<Project>, Suite), Diagnostics> {
        let project = self.project()?;
        let suite = Suite::load(&project, &self.paths, found);
        Ok((project, suite))
    }
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Selection")]
pub struct SelectionArgs {
    /// Take only this case, recipe or tag, and what it depends on
    #[arg(long, value_name = "ID|TAG")]
    focus: Vec<String>,
    /// Leave out this case, recipe or tag
    #[arg(long, value_name = "ID|TAG")]
    exclude: Vec<String>,
}

impl SelectionArgs {
    pub fn selection(&self, project: &Project) -> Selection {
        let Self { focus, exclude } = self.clone();
        Selection { focus, exclude, usually_excluded: project.file.exclude.0.clone(), only: None }
    }
}

fn base_url(text: &str) -> Result<String, String> {
    match url::Url::parse(text) {
        Ok(url) if url.has_host() => Ok(text.to_owned()),
        _ => Err("give a whole URL, such as http://127.0.0.1:3000".into()),
    }
}

fn variable(text: &str) -> Result<(String, String), String> {
    match text.split_once('=') {
        Some((name, value)) if is_variable_name(name) => Ok((name.to_owned(), value.to_owned())),
        _ => Err("write NAME=VALUE, with letters, digits, `_` and `-` in the name".into()),
    }
}
