//! Lists the programs that a line runs.

use uat_plugin_api::Part;

use crate::commands::OPENERS;
use crate::outline::{Command, commands};
use crate::words::{Piece, assigned_to};
use crate::writer::{Placing, Source, Token, Variables, Writer};
use crate::{Dialect, Shell};

/// Reserved words that no program follows.
const WITHOUT_PROGRAM: [&str; 6] = ["}", "case", "done", "esac", "fi", "for"];

/// The words of each command of a line, with those in `$(…)`. They have lost their quotes, and each
/// command begins with its program. A text for another interpreter is one command: its `#!` line.
///
/// Nothing if the line has backticks, or cannot be read.
pub fn commands_of(parts: &[Part]) -> Option<Vec<Vec<String>>> {
    let text: String = parts.iter().map(Part::as_text).collect();
    if let Some(rest) = text.trim_start().strip_prefix("#!") {
        let words: Vec<_> = rest.lines().next()?.split_whitespace().map(str::to_owned).collect();
        if Shell::started_by(&words).is_none() {
            return Some(vec![words]);
        }
    }
    let source = Source::new(parts).ok()?;
    let tokens = source.tokens();
    if tokens.contains(&Token::Char('`')) {
        return None;
    }
    let mut variables = Variables::unused_in(&text, Placing::InPlace);
    let mut writer = Writer::new(&tokens, &mut variables, Dialect::Bash);
    writer.listed = Some(Vec::new());
    writer.commands(false).ok()?;
    writer.listed
}

impl Writer<'_> {
    /// Takes note of a list of commands, if they are wanted.
    pub fn list(&mut self, pieces: &[Piece<'_>]) {
        if let Some(listed) = &mut self.listed {
            listed.extend(commands(pieces).iter().filter_map(from_its_program_on));
        }
    }
}

fn from_its_program_on(command: &Command<'_>) -> Option<Vec<String>> {
    let leads_up = |word: &&Piece<'_>| {
        OPENERS.contains(&&*word.text()) || !assigned_to(word.tokens()).is_empty()
    };
    let words = command.words.iter().skip_while(leads_up);
    let words: Vec<_> = words.map(|word| word.text().replace(['"', '\''], "")).collect();
    (!WITHOUT_PROGRAM.contains(&words.first()?.as_str())).then_some(words)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listed(line: &str) -> Option<Vec<String>> {
        let commands = commands_of(&[Part::Text(line.into())])?;
        Some(commands.iter().map(|words| words.join(" ")).collect())
    }

    #[test]
    fn each_command_is_listed_from_its_program_on() {
        for (line, commands) in [
            ("A=1 make 'a;b' | wc -l # ssh", &["make a;b", "wc -l"][..]),
            ("if ! test \"$(ssh a)\"; then { ls; } fi", &["ssh a", "test $(ssh a)", "ls"]),
            ("for f in a b; do cat <(npm t); done <in", &["cat", "npm t"]),
            ("n=${N:-$(make)}", &["make"]),
            ("cat <<E\nssh $(make)\nE", &["make", "cat <<E"]),
            ("#!/usr/bin/env bash\nls", &["ls"]),
            ("#!/usr/bin/env python3\nls", &["/usr/bin/env python3"]),
        ] {
            assert_eq!(listed(line).unwrap(), commands, "{line}");
        }
        assert_eq!(listed("echo `make`"), None);
    }
}
