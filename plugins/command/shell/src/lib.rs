//! Puts values into `sh` lines so that they stay values, whatever they hold.

mod commands;
mod credential;
mod expansion;
mod heredoc;
mod installed;
mod launch;
mod listing;
mod outline;
mod status;
mod words;
mod writer;

use std::borrow::Cow;

use uat_plugin_api::{Error, Part};

pub use crate::credential::is_credential;
pub use crate::launch::{Launch, Shell};
pub use crate::listing::commands_of;
pub use crate::outline::Outline;
use crate::writer::{Placing, Source};
pub use installed::Package;

/// `text` as one POSIX shell word: bare if it is plain, else in single quotes.
pub fn quote(text: &str) -> Cow<'_, str> {
    if is_plain(text) { Cow::Borrowed(text) } else { Cow::Owned(single_quoted(text)) }
}

/// A self-contained `sh` line in which each value is one word, or joins the literal around it.
///
/// A value is written in place where that is certain to be safe. Elsewhere it is assigned to a
/// variable ahead of the line, since the shell never reads a variable's content as syntax.
///
/// This is the line to show. To run one, use [`Shell::launch`], which keeps the values from `ps`.
pub fn line(parts: &[Part]) -> Result<String, Error> {
    let (body, variables) = Source::new(parts)?.write(Placing::InPlace, Dialect::Posix)?;
    Ok(variables.assignments() + &body)
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Dialect {
    Posix,
    /// With the `((…))` and the arrays of bash.
    Bash,
}

fn is_plain(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-./:=@%+,".contains(c))
}

fn is_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn single_quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}
