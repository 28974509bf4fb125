//! `uat plugin`.

mod check;
pub mod list;
mod new;

use clap::Subcommand;

use super::CommandResult;

/// List, write and check verifier plugins
#[derive(Subcommand)]
pub enum Plugin {
    List(list::List),
    New(new::New),
    Check(check::Check),
}

impl Plugin {
    pub fn call(self) -> CommandResult {
        match self {
            Self::List(command) => command.call(),
            Self::New(command) => command.call(),
            Self::Check(command) => command.call(),
        }
    }
}
