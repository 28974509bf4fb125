//! Tells, before the app starts, which braces will be filled and which stay text.

use std::collections::HashSet;

use indexmap::IndexMap;
use uat_lang::check::{Template, nearest};
use uat_lang::recipe::Frame;
use uat_lang::source::{Diagnostic, Diagnostics, Origin};

use super::names::{Known, Names};
use crate::project::Var;
use crate::scope::Builtin;

const SILENCE: &str = "\\{{ keeps the braces as text";

/// The variables whose definitions have been followed, each under so many frames.
type Followed<'t> = HashSet<(Option<usize>, &'t str)>;

/// For the braces at each place, and the name that they open with: whether they were ever filled, and
/// whether they were ever text.
#[derive(Default)]
pub(super) struct Outcomes(IndexMap<(String, String), (Origin, bool, bool)>);

impl Outcomes {
    fn note(&mut self, origin: Origin, opening: &str, is_filled: bool) {
        let key = (origin.place().to_string(), opening.to_owned());
        let (_, filled, text) = self.0.entry(key).or_insert((origin, false, false));
        *if is_filled { filled } else { text } = true;
    }

    /// Braces that one row or one use of a flow fills are meant to be filled by all.
    pub fn refuse_mixed(&self, found: &mut Diagnostics) {
        for ((_, name), (origin, ..)) in self.0.iter().filter(|(_, it)| it.1 && it.2) {
            let help = "some rows or uses of a flow give it, and others do not";
            found.push(
                Diagnostic::error(format!("unknown variable `{name}`")).at(origin).help(help),
            );
        }
    }
}

impl<'a> Names<'a> {
    /// Checks the placeholders of texts that stand at `origin`, under `frames`.
    pub(super) fn texts<'t>(
        &mut self,
        frames: &'t [Frame],
        texts: impl IntoIterator<Item = &'t Template>,
        origin: &Origin,
        known: &Known<'a>,
    ) where
        'a: 't,
    {
        for text in texts {
            self.text(frames, text, &|_| origin.clone(), known, &mut Followed::new());
        }
    }

    /// The same for a whole file. `place` says where braces open with a name.
    pub(super) fn file(
        &mut self,
        frames: &[Frame],
        text: &Template,
        place: &dyn Fn(&str) -> Origin,
        known: &Known<'a>,
    ) {
        self.text(frames, text, place, known, &mut Followed::new());
    }

    /// Checks variables that must have a value, however they are written.
    pub(super) fn variables(
        &mut self,
        frames: &[Frame],
        names: Vec<&str>,
        origin: &Origin,
        known: &Known<'a>,
    ) {
        for name in names {
            self.variable(frames, name, &|_| origin.clone(), known, &mut Followed::new());
        }
    }

    fn text<'t>(
        &mut self,
        frames: &'t [Frame],
        text: &'t Template,
        place: &dyn Fn(&str) -> Origin,
        known: &Known<'a>,
        followed: &mut Followed<'t>,
    ) where
        'a: 't,
    {
        for stray in text.strays() {
            if stray.opening.as_ref().is_none_or(|it| self.is_in_scope(frames, it, known)) {
                let opening = stray.written.trim_start_matches(['{', ' ', '(']);
                self.stays_text(&stray.written, &stray.help, &place(opening));
            }
        }
        for placeholder in text.placeholders() {
            if let Some((opening, _)) = placeholder.text_unless() {
                self.outcomes.note(
                    place(opening),
                    opening,
                    self.is_in_scope(frames, opening, known),
                );
            }
            match placeholder.text_unless() {
                Some((opening, text)) if !self.is_in_scope(frames, opening, known) => {
                    let is_ours = placeholder.calls_a_function() || opening == "item";
                    let unknown = is_ours.then(|| format!("`{opening}` is no variable here"));
                    if let Some(help) = self.likely_meaning(frames, opening, known).or(unknown) {
                        self.stays_text(
                            &format!("{{{{{}}}}}", placeholder.inside()),
                            &help,
                            &place(opening),
                        );
                    }
                    self.text(frames, text, place, known, followed);
                }
                _ => {
                    for name in placeholder.names() {
                        self.variable(frames, name, place, known, followed);
                    }
                }
            }
        }
    }

    fn variable<'t>(
        &mut self,
        frames: &'t [Frame],
        name: &'t str,
        place: &dyn Fn(&str) -> Origin,
        known: &Known<'a>,
        followed: &mut Followed<'t>,
    ) where
        'a: 't,
    {
        let given = frames.iter().enumerate().rev().find_map(|(depth, frame)| {
            Some((Some(depth), &frame.iter().find(|(key, _)| key == name)?.1))
        });
        let (depth, value) = match (given, self.project.vars.get(name)) {
            (Some(given), _) => given,
            _ if known.captures.contains(name) => return,
            (None, Some(Var::Declared(value))) => (None, value),
            (None, Some(Var::Given(_))) => return,
            (None, None) => {
                if name.starts_with("random.") && self.is_in_scope(frames, "random", known) {
                    return self.variable(frames, "random", place, known, followed);
                }
                if followed.insert((None, name)) {
                    self.builtin(name, || place(name), known, given_in(frames));
                }
                return;
            }
        };
        if followed.insert((depth, name)) {
            for text in value.templates() {
                self.text(
                    &frames[..depth.unwrap_or(0)],
                    text,
                    &|_| value.origin.clone(),
                    known,
                    followed,
                );
            }
        }
    }

    /// A capture of a step that is not selected counts, so that its braces are not sent in its place.
    pub(super) fn is_in_scope(&self, frames: &[Frame], name: &str, known: &Known<'a>) -> bool {
        given_in(frames).any(|it| it == name)
            || known.captures.contains(name)
            || known.unselected.contains(name)
            || known.coming.contains(&name)
            || self.project.vars.contains_key(name)
            || Builtin::parse(name).is_some()
    }

    /// Why braces that open with `name`, which is no variable here, may be meant to be filled.
    fn likely_meaning(&self, frames: &[Frame], name: &str, known: &Known<'a>) -> Option<String> {
        if known.elsewhere.contains(name) {
            return Some(format!("`{name}` is set only later, or by another case"));
        }
        let near =
            nearest(name, self.candidates(known, given_in(frames))).filter(|_| name.len() > 2)?;
        Some(format!("`{name}` is no variable; did you mean `{near}`?"))
    }

    fn stays_text(&mut self, written: &str, help: &str, origin: &Origin) {
        let warning =
            Diagnostic::warning(format!("{written} is not filled, and is used as it is written"));
        self.found.push(warning.at(origin).help(format!("{help} ({SILENCE})")));
    }
}

fn given_in(frames: &[Frame]) -> impl Iterator<Item = &str> {
    frames.iter().flat_map(|frame| frame.iter().map(|(key, _)| key.as_str()))
}
