//! `uat schema`.

use clap::Args;
use uat_lang::source::{Diagnostic, Diagnostics, Severity};
use uat_record::Exit;

use super::args::ProjectArgs;
use super::output;
use super::plugin::list;
use crate::init::schema::{self, Subject};

/// Print the JSON Schema of recipes or of uat.toml, for editors
#[derive(Args)]
pub struct Schema {
    /// The kind of file [default: one schema that takes either]
    #[arg(ignore_case = true)]
    file: Option<Subject>,
    #[command(flatten)]
    project: ProjectArgs,
}

impl Schema {
    /// A schema helps to mend a project, so one that is broken gets it too.
    pub fn call(self) -> Exit {
        let (mut found, mut warnings) = (Diagnostics::default(), Diagnostics::default());
        let plugins = list::usable(&self.project, &mut found).map(|it| it.0).unwrap_or_else(|_| {
            let warning = Diagnostic::warning("the project's own plugins are left out");
            found.push(warning.help("`uat plugin list` says why it cannot be loaded"));
            schema::built_in()
        });
        for it in found.into_sorted() {
            warnings.push(Diagnostic { severity: Severity::Warning, ..it });
        }
        output::diagnostics(warnings);
        output::print_json(&schema::of(self.file, &plugins));
        Exit::Passed
    }
}
