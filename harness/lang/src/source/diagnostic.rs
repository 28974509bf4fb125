//! Errors and warnings about the user's input.

use std::collections::HashSet;
use std::fmt::Write;
use std::sync::Arc;

use anstyle::{AnsiColor, Style};
use serde::{Deserialize, Serialize};
use uat_record::{Place, Quote};
use uat_text::{snippet, style};

use super::{Located, Origin, Source, Span};
use crate::check::{Masker, SyntaxError, values_in_line};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

/// What is wrong, where, and what to do about it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    pub help: Option<String>,
    #[serde(flatten)]
    pub quote: Option<Box<Quote>>,
    /// The other place, where two of them conflict.
    #[serde(skip)]
    pub conflicts_with: Option<Place>,
}

impl Diagnostic {
    pub fn error(message: impl Into<String>) -> Self {
        let message = message.into();
        Self { severity: Severity::Error, message, help: None, quote: None, conflicts_with: None }
    }

    pub fn warning(message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(message) }
    }

    #[must_use]
    pub fn at(mut self, origin: &Origin) -> Self {
        self.quote = Some(Box::new(origin.quote()));
        self
    }

    #[must_use]
    pub fn help(self, help: impl Into<String>) -> Self {
        self.maybe_help(Some(help.into()))
    }

    #[must_use]
    pub fn maybe_help(mut self, help: Option<String>) -> Self {
        self.help = help;
        self
    }

    /// Whether it lies in the file of this [`display_name`](super::display_name), or conflicts with
    /// something there.
    pub fn concerns(&self, file: &str) -> bool {
        let own = self.quote.as_ref().map(|quote| &quote.place);
        own.into_iter().chain(&self.conflicts_with).any(|place| &*place.file == file)
    }

    /// Hides the secrets that `masker` knows, and those that the quoted line spells out: the
    /// password of a URL, and the value of a key that says secret or is one of `names`.
    fn mask(&mut self, masker: &Masker, names: &[String]) {
        let own = Masker::default();
        if let Some(quote) = &mut self.quote {
            let line = quote.line.clone();
            let spans = values_in_line(&line, names);
            own.add_written_in(&line, names);
            // The line up to a byte, as it is shown.
            let hide = |end: usize| {
                let mut shown = line[..end].to_owned();
                for span in spans.iter().rev().filter(|span| span.start < end) {
                    shown.replace_range(span.start..span.end.min(end), "[REDACTED]");
                }
                masker.mask(&own.mask(&shown)).into_owned()
            };
            quote.line = hide(line.len());
            if quote.line != line {
                let start = quote.offset.unwrap_or(quote.place.column.saturating_sub(1)) as usize;
                let before = line.char_indices().nth(start).map_or(line.len(), |(at, _)| at);
                quote.offset = hide(before).chars().count().try_into().ok();
            }
        }
        for text in std::iter::once(&mut self.message).chain(&mut self.help) {
            own.mask_in_place(text);
            masker.mask_in_place(text);
        }
    }

    pub fn render(&self, colour: bool) -> String {
        let (label, hue) = match self.severity {
            Severity::Error => ("error", AnsiColor::Red),
            Severity::Warning => ("warning", AnsiColor::Yellow),
        };
        let paint = if colour { hue.on_default().bold() } else { Style::new() };
        let mut text = format!("{paint}{label}{paint:#}: {}\n", style::plain(&self.message));
        if let Some(quote) = &self.quote {
            let _ = writeln!(text, "{}", snippet::render(quote, colour).trim_end());
        }
        if let Some(help) = &self.help {
            let _ = writeln!(text, "  help: {}", style::plain(help));
        }
        text
    }
}

/// In one line: the place and the message.
impl std::fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.quote {
            Some(quote) => write!(f, "{}: {}", quote.place, self.message),
            None => f.write_str(&self.message),
        }
    }
}

/// Everything found wrong so far, so that the user sees it all at once.
#[derive(Debug, Clone, Default)]
pub struct Diagnostics(Vec<Diagnostic>);

impl Diagnostics {
    pub fn push(&mut self, diagnostic: Diagnostic) {
        self.0.push(diagnostic);
    }

    pub fn append(&mut self, other: impl Into<Self>) {
        self.0.append(&mut other.into().0);
    }

    /// The value of `result`, or nothing, with its errors kept here.
    pub fn keep<T>(&mut self, result: Result<T, impl Into<Self>>) -> Option<T> {
        result.map_err(|errors| self.append(errors)).ok()
    }

    /// Gives `origin` to those that have no place.
    #[must_use]
    pub fn placed_at(self, origin: &Origin) -> Self {
        Self(
            self.0
                .into_iter()
                .map(|it| if it.quote.is_some() { it } else { it.at(origin) })
                .collect(),
        )
    }

    pub fn has_errors(&self) -> bool {
        self.0.iter().any(|it| it.severity == Severity::Error)
    }

    /// Fails with all that was found, if any of it is an error. Warnings alone stay here.
    pub fn bail(&mut self) -> Result<(), Self> {
        if self.has_errors() { Err(std::mem::take(self)) } else { Ok(()) }
    }

    pub fn mask(&mut self, masker: &Masker) {
        self.mask_with_names(masker, &[]);
    }

    /// Also hides what a quoted line gives to one of `names`.
    pub fn mask_with_names(&mut self, masker: &Masker, names: &[String]) {
        self.0.iter_mut().for_each(|it| it.mask(masker, names));
    }

    /// Each finding once, in the order of files and lines.
    pub fn into_sorted(self) -> Vec<Diagnostic> {
        let place = |it: &Diagnostic| {
            it.quote.as_ref().map(|it| (it.place.file.clone(), it.place.line, it.place.column))
        };
        let mut seen = HashSet::new();
        let mut found = self.0;
        found.retain(|it| seen.insert((place(it), it.message.clone())));
        found.sort_by_key(place);
        found
    }
}

impl From<Diagnostic> for Diagnostics {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

/// Collects the errors of one file.
#[derive(Debug)]
pub struct Reporter {
    pub source: Arc<Source>,
    found: Diagnostics,
    /// Places whose value was made up after an error. What follows from it is not worth telling.
    tainted: HashSet<Span>,
}

impl Reporter {
    pub fn new(source: &Arc<Source>) -> Self {
        Self { source: source.clone(), found: Diagnostics::default(), tainted: HashSet::new() }
    }

    pub fn origin(&self, span: Span) -> Origin {
        Origin { source: self.source.clone(), span }
    }

    pub fn locate<T>(&self, span: Span, value: T) -> Located<T> {
        Located { value, origin: self.origin(span) }
    }

    pub fn error(&mut self, span: Span, message: impl Into<String>) {
        self.error_with(span, message, None);
    }

    pub fn error_with(&mut self, span: Span, message: impl Into<String>, help: Option<String>) {
        if !self.tainted.contains(&span) {
            self.found.push(Diagnostic::error(message).at(&self.origin(span)).maybe_help(help));
        }
    }

    /// The parsed value, or nothing, with the error reported at `span`.
    pub fn parsed<T>(&mut self, span: Span, result: Result<T, SyntaxError>) -> Option<T> {
        result.map_err(|error| self.error_with(span, error.message, error.help)).ok()
    }

    /// Adds a finding that may lie in another file.
    pub fn push(&mut self, diagnostic: Diagnostic) {
        self.found.push(diagnostic);
    }

    /// Adds what was found in another file.
    pub fn append(&mut self, found: Diagnostics) {
        self.found.append(found);
    }

    pub fn has_errors(&self) -> bool {
        self.found.has_errors()
    }

    pub fn finish(self) -> Diagnostics {
        self.found
    }

    pub(super) fn taint(&mut self, span: Span) {
        self.tainted.insert(span);
    }

    pub(super) fn absorb(&mut self, other: Self) {
        self.found.append(other.found);
        self.tainted.extend(other.tainted);
    }
}
