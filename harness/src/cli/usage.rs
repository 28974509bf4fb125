//! Reads the command line. A mistake in it is a refusal like any other.

use clap::{ArgMatches, Command, FromArgMatches};
use uat_lang::source::Diagnostic;
use uat_record::Exit;
use uat_workflows::human::gate::GateStatus;

use super::{Cli, Refusal, command, output};

const JSON: &str = "json";

pub fn parse() -> Result<Cli, Refusal> {
    let parsed = command().try_get_matches().and_then(|matches| {
        if has_json(&matches) {
            output::refuse_in_json();
        }
        Cli::from_arg_matches(&matches)
    });
    parsed.map_err(|error| refusal(&error))
}

fn has_json(matches: &ArgMatches) -> bool {
    matches!(matches.try_get_one(JSON), Ok(Some(true)))
        || matches.subcommand().is_some_and(|(_, inner)| has_json(inner))
}

fn refusal(error: &clap::Error) -> Refusal {
    if !error.use_stderr() {
        error.exit();
    }
    let _ = error.print();
    let words = std::env::args_os().skip(1).map(|it| it.to_string_lossy().into_owned());
    let words: Vec<_> = words.take_while(|it| it != "--").collect();
    if words.iter().any(|it| it == "--json") && takes_json(&command(), &words) {
        output::refuse_in_json();
    }
    // The gate's 2 means that it awaits a run.
    let is_gate = words.first().is_some_and(|it| it == "gate");
    let exit = if is_gate { Exit::Gate(GateStatus::Error.exit_code()) } else { Exit::Usage };
    let text = error.render().to_string();
    let message = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
    let tip = text.lines().find_map(|it| it.trim().strip_prefix("tip: ")).map(str::to_owned);
    Refusal::told(exit, Diagnostic::error(message).maybe_help(tip).into())
}

/// Whether the subcommand that `words` open with has the flag.
fn takes_json(command: &Command, words: &[String]) -> bool {
    let inner = words.first().and_then(|name| command.find_subcommand(name));
    command.get_arguments().any(|it| it.get_id() == JSON)
        || inner.is_some_and(|inner| takes_json(inner, &words[1..]))
}
