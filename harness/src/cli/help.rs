//! The examples and exit codes at the end of each command's help.

use clap::Command;

/// A section for each command, under `# uat NAME`.
const ENDINGS: &str = include_str!("help.txt");

/// Gives `command`, which is called as `path`, and all under it their sections.
pub fn with_endings(command: Command, path: &str) -> Command {
    let sections = ENDINGS.split("\n# ").map(|it| it.trim_start_matches("# "));
    let mut sections = sections.filter_map(|it| it.split_once('\n'));
    let ending = sections.find(|(name, _)| *name == path).map(|(_, text)| text.trim_end());
    command.after_help(ending.unwrap_or_default()).mut_subcommands(|inner| {
        let path = format!("{path} {}", inner.get_name());
        with_endings(inner, &path)
    })
}

#[cfg(test)]
mod tests {
    use clap::Command;

    fn check(command: &Command, path: &str) {
        let help = command.clone().render_long_help().to_string();
        let (_, ending) = help.split_once("\nExamples:\n").unwrap_or_else(|| {
            panic!("`{path} --help` has no examples: give it a section in help.txt")
        });
        let (examples, codes) = ending.split_once("\n\nExit codes:\n").expect(path);
        assert!(codes.lines().any(|it| it.starts_with("  2  ")), "{path} names no exit code 2");
        assert!(!examples.is_empty(), "{path}");
        for example in examples.lines().map(str::trim) {
            assert!(example.starts_with(path), "`{example}` is no example of `{path}`");
            let words = shlex::split(example).expect(example);
            let arguments = words.iter().take_while(|it| *it != ">");
            if let Err(error) = crate::cli::command().try_get_matches_from(arguments) {
                panic!("`{example}` is refused: {error}");
            }
        }
        for inner in command.get_subcommands() {
            check(inner, &format!("{path} {}", inner.get_name()));
        }
    }

    #[test]
    fn every_commands_help_has_examples_that_it_accepts_and_its_exit_codes() {
        check(&crate::cli::command(), "uat");
    }
}
