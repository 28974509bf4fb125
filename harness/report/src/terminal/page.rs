//! The shapes that the summary is made of. All text is cleaned on its way in.

use std::fmt::{Display, Write};
use std::ops::Range;

use anstyle::Style;
use uat_record::Quote;
use uat_text::style::{FAINT, GUTTER, STRONG, paint};
use uat_text::{snippet, text};

/// The width of the column that holds the labels of fields.
const LABEL: usize = 10;
/// A longer line of output or of a log is cut.
const LINE_BYTES: usize = 300;

pub struct Page {
    pub colour: bool,
    pub text: String,
}

impl Page {
    /// Adds a line that is known to be clean.
    pub fn line(&mut self, line: impl Display) {
        let _ = writeln!(self.text, "{line}");
    }

    /// `FAIL[TIMEOUT]: title`, after a blank line.
    pub fn heading(&mut self, style: Style, tag: &str, title: &str) {
        let title = paint(self.colour, STRONG, text::one_line(title));
        self.line(format_args!("\n{} {title}", paint(self.colour, style, tag)));
    }

    pub fn snippet(&mut self, quote: &Quote) {
        self.line(snippet::render(quote, self.colour));
    }

    /// A label and its text, further lines under the first.
    pub fn field(&mut self, style: Style, label: &str, text: &str) {
        let mut label = format!("{label}:");
        for line in text::clean(text).trim_end().split('\n') {
            self.line(format_args!("{:>LABEL$} {line}", paint(self.colour, style, &label)));
            label.clear();
        }
    }

    /// Lines that a program wrote, behind a bar. `pick` chooses those to show.
    pub fn quoted(&mut self, label: &str, text: &str, pick: impl Fn(&[&str]) -> Range<usize>) {
        let (colour, text) = (self.colour, text::clean(text));
        let lines: Vec<_> = text.trim_end().lines().collect();
        let shown = pick(&lines);
        let left_out = |number: usize| {
            let remark = format!("… {}", text::count(number, "more line"));
            (number > 0).then(|| paint(colour, FAINT, remark).to_string())
        };
        let (before, after) = (left_out(shown.start), left_out(lines.len() - shown.end));
        self.behind_a_bar(label, before.into_iter().chain(cut(&lines[shown])).chain(after));
    }

    /// The first and the last `each_end` lines of a log, and the name of the file that has the `whole`.
    pub fn ends(&mut self, label: &str, log: &str, each_end: usize, whole: &str) {
        let log = text::clean(log);
        let lines: Vec<_> = log.trim_end().lines().collect();
        if lines.len() <= 2 * each_end + 1 {
            return self.behind_a_bar(label, cut(&lines));
        }
        let remark = format!("… more in {}", text::one_line(whole));
        let remark = paint(self.colour, FAINT, remark).to_string();
        let (first, last) = (&lines[..each_end], &lines[lines.len() - each_end..]);
        self.behind_a_bar(label, cut(first).chain([remark]).chain(cut(last)));
    }

    fn behind_a_bar(&mut self, label: &str, lines: impl Iterator<Item = String>) {
        let (colour, mut label) = (self.colour, format!("{label}:"));
        for line in lines {
            let bar = paint(colour, FAINT, "│");
            self.line(format_args!("{:>LABEL$} {bar} {line}", paint(colour, GUTTER, &label)));
            label.clear();
        }
    }

    /// The last `limit` lines of a log.
    pub fn log(&mut self, label: &str, log: &str, limit: usize) {
        self.quoted(label, log, |lines| lines.len().saturating_sub(limit)..lines.len());
    }
}

fn cut(lines: &[&str]) -> impl Iterator<Item = String> {
    lines.iter().map(|line| text::head(line, LINE_BYTES).into_owned())
}
