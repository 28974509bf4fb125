//! `uat schema`.

use clap::Args;
use uat_record::Exit;

use super::output;
use crate::init::schema::{self, Subject};

/// Print the JSON Schema of recipes or of uat.toml, for editors
#[derive(Args)]
pub struct Schema {
    /// The kind of file [default: one schema that takes either]
    #[arg(ignore_case = true)]
    file: Option<Subject>,
}

impl Schema {
    pub fn call(self) -> Exit {
        output::print_json(&schema::of(self.file));
        Exit::Passed
    }
}
