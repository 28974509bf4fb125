//! The command line of the `uat` binary. This library is not a public interface: plugin authors use
//! `uat-plugin-api`.

mod builtin;
mod cli;
mod init;
mod scaffold;

use uat_engine::plugin::{self, linked};

/// Runs the command line, or the keeper or worker that `uat` re-executed itself as.
pub fn main() -> std::process::ExitCode {
    linked::register(builtin::LINKED, builtin::APART);
    let code = uat_process::keeper_main().or_else(plugin::worker_main).unwrap_or_else(cli::main);
    uat_process::stop_all();
    uat_process::remove_work_folders();
    code
}
