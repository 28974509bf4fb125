//! `uat completions`.

use clap::{Args, CommandFactory, ValueEnum};
use uat_record::Exit;

use super::{Cli, output};

/// Print the script that completes uat's commands and options in a shell
#[derive(Args)]
pub struct Completions {
    #[arg(ignore_case = true)]
    shell: Shell,
}

#[derive(Clone, Copy, ValueEnum)]
enum Shell {
    Bash,
    Zsh,
    Fish,
}

impl Completions {
    pub fn call(self) -> Exit {
        let shell = match self.shell {
            Shell::Bash => clap_complete::Shell::Bash,
            Shell::Zsh => clap_complete::Shell::Zsh,
            Shell::Fish => clap_complete::Shell::Fish,
        };
        // The generator panics on a closed stream, so it gets a buffer.
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut Cli::command(), "uat", &mut script);
        output::print(&String::from_utf8_lossy(&script));
        Exit::Passed
    }
}
