//! Starts a shell on a line, with the line's values kept out of the arguments that `ps` shows.

use std::fmt::Write;

use uat_plugin_api::{Error, Part};

use crate::writer::{Placing, Source};
use crate::{Dialect, Outline};

/// Linux refuses a single argument or variable of 128 KiB.
const LONGEST_STRING: usize = 100_000;

/// A POSIX shell, and the options to start it with.
#[derive(Debug, Clone)]
pub struct Shell {
    words: Vec<String>,
    dialect: Dialect,
}

/// The process that runs a line.
#[derive(Debug, Clone)]
pub struct Launch {
    /// The program and its arguments. They hold what the line's author wrote, and no value.
    pub argv: Vec<String>,
    /// To be added to the environment. The shell takes them out again before it runs the line.
    pub env: Vec<(String, String)>,
}

impl Shell {
    /// `/bin/sh`.
    pub fn sh() -> Self {
        Self { words: vec!["/bin/sh".into()], dialect: Dialect::Posix }
    }

    /// The shell that the words of a `#!` line start, if they start one that we can write for.
    pub fn started_by(words: &[String]) -> Option<Self> {
        // An option of `env` may clear the variables that carry the values, so none is skipped.
        let mut programs = words.iter().filter(|word| !word.contains('='));
        let name = programs.find_map(|path| path.rsplit('/').next().filter(|it| *it != "env"))?;
        let dialect = match name {
            "sh" | "dash" | "ash" => Dialect::Posix,
            "bash" => Dialect::Bash,
            // Even zsh reads some quoted values as syntax, such as the name in `~"name"`.
            _ => return None,
        };
        // These end the options, and `-c` is still to come.
        let words = words.iter().filter(|word| !["-", "--"].contains(&word.as_str()));
        Some(Self { words: words.cloned().collect(), dialect })
    }

    /// How to run `parts`, with each value one word as in [`line`](crate::line).
    ///
    /// The shell still gets its line with `-c`, so `$0`, standard input, signals and its messages
    /// are those of any `sh -c`. Each value is a variable in that line.
    pub fn launch(&self, parts: &[Part]) -> Result<Launch, Error> {
        let source = Source::new(parts)?;
        let (mut body, mut variables) = source.write(Placing::Hidden, self.dialect)?;
        if variables.needed_in_place || body.len() > LONGEST_STRING {
            // Then the whole line travels as a value.
            (body, variables) = source.write(Placing::PlainInPlace, self.dialect)?;
            body = format!("eval \"{}\"", variables.refer(&body));
        }
        let mut line = String::new();
        let mut env = Vec::new();
        for (name, value) in variables.named() {
            let _ = write!(line, "{name}=");
            for (index, piece) in pieces(value).enumerate() {
                let _ = write!(line, "${name}_{index}");
                env.push((format!("{name}_{index}"), piece.to_owned()));
            }
            line.push_str("; ");
        }
        if !env.is_empty() {
            let names: Vec<_> = env.iter().map(|(name, _)| name.as_str()).collect();
            let _ = write!(line, "unset {}; ", names.join(" "));
        }
        let argv = self.words.iter().cloned().chain(["-c".into(), "--".into(), line + &body]);
        Ok(Launch { argv: argv.collect(), env })
    }

    /// What can be told of a line whatever its values are. An error says that none would do.
    pub fn outline(&self, parts: &[Part]) -> Result<Outline, Error> {
        Outline::of(parts, self.dialect, &self.words)
    }
}

fn pieces(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let piece;
        (piece, rest) = rest.split_at(rest.floor_char_boundary(LONGEST_STRING));
        (!piece.is_empty()).then_some(piece)
    })
}
