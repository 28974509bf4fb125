//! The command line. Each subcommand has a file: parse, call, choose the exit code.

mod accept;
mod args;
mod chaos;
mod completions;
mod gate;
mod init;
mod lint;
mod list;
mod r#loop;
mod order;
mod output;
mod page;
mod plugin;
mod report;
mod run;
mod schema;
mod sheet_args;
mod stop;
mod trace;
mod triage;
mod watch;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use uat_record::Exit;

use self::output::Refusal;

/// Acceptance tests: starts your app, plays recipes against it, stops it, and reports.
#[derive(Parser)]
#[command(name = "uat", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Init(init::Init),
    Run(run::Run),
    List(list::List),
    Lint(lint::Lint),
    Order(order::Order),
    Report(report::Report),
    Trace(trace::TraceCommand),
    Accept(accept::Accept),
    Schema(schema::Schema),
    Completions(completions::Completions),
    #[command(subcommand)]
    Plugin(plugin::Plugin),
    Page(page::Page),
    Triage(triage::Triage),
    Gate(gate::Gate),
    Loop(r#loop::Loop),
    Stop(stop::Stop),
    Chaos(chaos::Chaos),
}

/// How a subcommand ends: with an exit code, or with errors still to be shown.
type CommandResult = Result<Exit, Refusal>;

pub fn main() -> ExitCode {
    let cli = Cli::try_parse().unwrap_or_else(|error| {
        // The gate's 2 means that it awaits a run.
        if error.use_stderr() && std::env::args_os().nth(1).is_some_and(|it| it == "gate") {
            let _ = error.print();
            std::process::exit(uat_workflows::human::gate::GateStatus::Error.exit_code().into());
        }
        error.exit()
    });
    let outcome = match cli.command {
        Command::Init(command) => command.call(),
        Command::Run(command) => command.call(),
        Command::List(command) => command.call(),
        Command::Lint(command) => command.call(),
        Command::Order(command) => command.call(),
        Command::Report(command) => command.call(),
        Command::Trace(command) => command.call(),
        Command::Accept(command) => command.call(),
        Command::Schema(command) => Ok(command.call()),
        Command::Completions(command) => Ok(command.call()),
        Command::Plugin(command) => command.call(),
        Command::Page(command) => command.call(),
        Command::Triage(command) => command.call(),
        Command::Gate(command) => command.call(),
        Command::Loop(command) => command.call(),
        Command::Stop(command) => command.call(),
        Command::Chaos(command) => command.call(),
    };
    output::unless_lost(outcome.unwrap_or_else(Refusal::show)).into()
}
