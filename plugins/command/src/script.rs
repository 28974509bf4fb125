//! Reads a check's text: which program it is for, and whether it does anything.

use uat_plugin_api::{Error, Part};
use uat_shell::{Launch, Shell};

const IDLE: &str = "the command is only comments, so it would pass without checking anything";

pub enum Script {
    /// For `/bin/sh`, with the line to show.
    Line { launch: Launch, shown: String },
    /// For the shell that its `#!` line names.
    Shell(Launch),
    /// For any other interpreter, which is given a file.
    File { interpreter: Vec<String>, text: String },
}

impl Script {
    pub fn new(parts: &[Part]) -> Result<Self, Error> {
        Ok(match Reader::of(parts)?.0 {
            Reader::Sh => {
                Self::Line { launch: Shell::sh().launch(parts)?, shown: uat_shell::line(parts)? }
            }
            Reader::Shell(shell) => Self::Shell(shell.launch(parts)?),
            Reader::Other(interpreter) => {
                Self::File { interpreter, text: written(parts).trim_start().to_owned() }
            }
        })
    }

    /// The warnings about a text whose placeholders have no values yet.
    pub fn lint(parts: &[Part]) -> Result<Vec<String>, Error> {
        let warning = |line| {
            format!(
                "a failure in line {line} of the command is lost, since the exit code is that of \
                 the last line; start with `set -e`, or join the lines with `&&`"
            )
        };
        Ok(Reader::of(parts)?.1.map(warning).into_iter().collect())
    }
}

/// The program that reads the text.
enum Reader {
    Sh,
    Shell(Shell),
    Other(Vec<String>),
}

impl Reader {
    /// The reader, and the first line whose failure it would lose. Refuses a text that is of no use
    /// whatever its values are.
    fn of(parts: &[Part]) -> Result<(Self, Option<usize>), Error> {
        let reader = match shebang(parts)? {
            None => Self::Sh,
            Some(words) => Shell::started_by(&words).map_or(Self::Other(words), Self::Shell),
        };
        let outline = match &reader {
            Self::Sh => Shell::sh().outline(parts)?,
            Self::Shell(shell) => shell.outline(parts)?,
            Self::Other(words) if parts.iter().any(is_value) => {
                return Err(Error::invalid(format!(
                    "a placeholder cannot be quoted safely for `{}`, only for sh, dash, ash and \
                     bash; pass its value in `env` or `stdin`",
                    words.join(" ")
                )));
            }
            Self::Other(_) if is_only_comments(&written(parts)) => {
                return Err(Error::invalid(IDLE));
            }
            Self::Other(_) => return Ok((reader, None)),
        };
        if outline.is_idle {
            return Err(Error::invalid(IDLE));
        }
        Ok((reader, outline.lost_failure))
    }
}

fn is_value(part: &Part) -> bool {
    !matches!(part, Part::Text(_))
}

/// The text up to the first placeholder.
fn written(parts: &[Part]) -> String {
    parts.iter().take_while(|part| !is_value(part)).map(Part::as_text).collect()
}

/// The words of the `#!` line, if the text opens with one.
fn shebang(parts: &[Part]) -> Result<Option<Vec<String>>, Error> {
    let text = written(parts);
    let Some(rest) = text.trim_start().strip_prefix("#!") else { return Ok(None) };
    if !rest.contains('\n') && parts.iter().any(is_value) {
        return Err(Error::invalid("a placeholder cannot stand in the `#!` line"));
    }
    let line = rest.lines().next().unwrap_or_default();
    let mut words: Vec<_> = line.split_whitespace().map(str::to_owned).collect();
    match &words[..] {
        [] => return Err(Error::invalid("the `#!` line names no program")),
        // The option asks `env` to split the line, which is done.
        [env, option, ..] if env.ends_with("/env") && option == "-S" => drop(words.remove(1)),
        _ => {}
    }
    Ok(Some(words))
}

/// Knows the comments of the usual scripting languages.
fn is_only_comments(mut text: &str) -> bool {
    loop {
        text = text.trim_start();
        let end = match text.as_bytes() {
            [b'#', ..] | [b'/', b'/', ..] => "\n",
            [b'/', b'*', ..] => "*/",
            rest => return rest.is_empty(),
        };
        text = text.split_once(end).map_or("", |(_, after)| after);
    }
}
