//! The command line. Each subcommand has a file: parse, call, choose the exit code.

mod accept;
mod args;
mod chaos;
mod completions;
mod coverage;
mod gate;
mod guide;
mod help;
mod import;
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
mod r#try;
mod up;
mod usage;
mod watch;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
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
    Import(import::Import),
    Run(run::Run),
    Up(up::Up),
    Try(r#try::Try),
    Guide(guide::Guide),
    List(list::List),
    Lint(lint::Lint),
    Order(order::Order),
    Report(report::Report),
    Coverage(coverage::Coverage),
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

fn command() -> clap::Command {
    help::with_endings(Cli::command(), "uat")
}

pub fn main() -> ExitCode {
    uat_engine::host::register_guest_runs(|host| {
        uat_workflows::human::guest_runs(host, output::progress)
    });
    let outcome = usage::parse().and_then(call);
    output::unless_lost(outcome.unwrap_or_else(Refusal::show)).into()
}

fn call(cli: Cli) -> CommandResult {
    match cli.command {
        Command::Init(command) => command.call(),
        Command::Import(command) => command.call(),
        Command::Run(command) => command.call(),
        Command::Up(command) => command.call(),
        Command::Try(command) => command.call(),
        Command::Guide(command) => command.call(),
        Command::List(command) => command.call(),
        Command::Lint(command) => command.call(),
        Command::Order(command) => command.call(),
        Command::Report(command) => command.call(),
        Command::Coverage(command) => command.call(),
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
    }
}
