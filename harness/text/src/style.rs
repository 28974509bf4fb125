//! Colour, and text that a terminal or a CI runner will not act on.

use std::borrow::Cow;
use std::io::{self, IsTerminal};
use std::{env, fmt};

use anstyle::{AnsiColor, Style};
use uat_record::Verdict;

use crate::{actions, text};

pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const WARNING: Style = AnsiColor::Yellow.on_default().bold();
pub const HINT: Style = AnsiColor::Cyan.on_default().bold();
pub const GUTTER: Style = AnsiColor::BrightBlue.on_default().bold();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();

pub fn stdout_colour() -> bool {
    is_capable(&io::stdout()) && colour_wanted()
}

pub fn stderr_colour() -> bool {
    is_capable(&io::stderr()) && colour_wanted()
}

/// Whether `stream` is a terminal that understands escape sequences.
pub fn is_capable(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && env::var_os("TERM").is_none_or(|term| term != "dumb")
}

fn colour_wanted() -> bool {
    env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

/// `text` with its control codes, and on GitHub Actions its workflow commands, made harmless.
pub fn plain(text: &str) -> Cow<'_, str> {
    actions::defuse(text::clean(text))
}

/// Shows `text` in `style` if `colour` is on. A width in the format pads the text itself.
pub fn paint(colour: bool, style: Style, text: impl fmt::Display) -> impl fmt::Display {
    let style = if colour { style } else { Style::new() };
    fmt::from_fn(move |f| {
        write!(f, "{style}")?;
        text.fmt(f)?;
        write!(f, "{style:#}")
    })
}

/// A verdict's word and style.
pub fn label(verdict: Verdict) -> (&'static str, Style) {
    match verdict {
        Verdict::Pass => ("PASS", GOOD),
        Verdict::Fail => ("FAIL", BAD),
        Verdict::Waive => ("WAIVE", HINT),
        Verdict::Skip => ("SKIP", WARNING),
    }
}
