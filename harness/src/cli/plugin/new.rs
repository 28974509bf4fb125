//! `uat plugin new`.

use std::path::PathBuf;

use clap::Args;
use uat_record::Exit;

use crate::cli::{CommandResult, output};
use crate::scaffold::{self, Language};

/// Write a small plugin to start from, with a test, a sample recipe and a README
#[derive(Args)]
pub struct New {
    /// The `kind` that checks will use
    name: String,
    /// The plugin's language
    #[arg(long, default_value = "rust")]
    lang: Language,
    /// Where uat-plugin-api is [default: a copy in the plugin's folder]
    #[arg(long, value_name = "PATH|GIT-URL")]
    api: Option<String>,
    /// The folder to write [default: NAME]
    #[arg(long, value_name = "DIR")]
    dir: Option<PathBuf>,
}

impl New {
    pub fn call(self) -> CommandResult {
        let Self { name, lang, api, dir } = self;
        let folder = dir.unwrap_or_else(|| name.clone().into());
        scaffold::create(&name, lang, api.as_deref(), &folder)?;
        let folder = folder.to_string_lossy();
        output::print(&format!(
            "Wrote the plugin `{name}`. To try it:\n\n  cd {}\n  {}",
            uat_shell::quote(&folder),
            lang.commands().join("\n  ")
        ));
        Ok(Exit::Passed)
    }
}
