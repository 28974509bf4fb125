//! Named lists of checks, and their expansion where `use` stands.

use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::Value;

use super::check::{self, Entry};
use super::file::Checks;
use super::{Check, Format, Frame};
use crate::check::{Template, did_you_mean, keeping_braces, known};
use crate::source::{Diagnostic, Entries, Located, Reporter};

/// Flows that use flows multiply. Past this many entries, a list is taken for a mistake.
const EXPANSION_LIMIT: usize = 10_000;
const DEPTH_LIMIT: usize = 32;

/// The flows of one file, and those that it can see.
#[derive(Debug, Default)]
pub struct Flows {
    own: IndexMap<String, Vec<Entry>>,
    outer: Option<Arc<Flows>>,
}

impl Flows {
    /// Reads a file's flows. They hide those of the same name in `outer`.
    pub fn new(file: Entries<Checks>, outer: Option<Arc<Self>>, reporter: &mut Reporter) -> Self {
        let mut own = IndexMap::new();
        for (name, checks) in file.0 {
            if checks.0.is_empty() {
                reporter.error(name.span, format!("the flow `{}` has no checks", name.value));
            }
            own.insert(name.value, entries(checks, Format::Native, reporter));
        }
        Self { own, outer }
    }

    /// The checks that `entries` stand for, under the row of `each` if there is one.
    pub(super) fn expand(
        &self,
        entries: Vec<Entry>,
        row: Option<&Frame>,
        reporter: &mut Reporter,
    ) -> Vec<Check> {
        let mut expansion = Expansion {
            checks: Vec::with_capacity(entries.len()),
            frames: row.into_iter().cloned().collect(),
            path: Vec::new(),
            budget: EXPANSION_LIMIT,
        };
        for entry in entries {
            if let Err(error) = expansion.add(entry, self) {
                reporter.push(error);
                expansion.frames.truncate(row.iter().count());
                expansion.path.clear();
            }
        }
        expansion.checks
    }

    fn chain(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |flows| flows.outer.as_deref())
    }
}

pub(super) fn entries(checks: Checks, format: Format, reporter: &mut Reporter) -> Vec<Entry> {
    checks.0.into_iter().filter_map(|check| check::entry(check, format, reporter)).collect()
}

struct Expansion {
    checks: Vec<Check>,
    frames: Vec<Frame>,
    /// The uses that led here.
    path: Vec<Located<String>>,
    budget: usize,
}

impl Expansion {
    fn add(&mut self, entry: Entry, flows: &Flows) -> Result<(), Diagnostic> {
        match entry {
            Entry::Check(check) => self.add_check(check),
            Entry::Use { flow, with } => self.add_flow(&flow, with, flows),
        }
    }

    fn add_flow(
        &mut self,
        flow: &Located<String>,
        with: Frame,
        flows: &Flows,
    ) -> Result<(), Diagnostic> {
        let error = |message: String| Diagnostic::error(message).at(&flow.origin);
        let name = &flow.value;
        let Some((home, entries)) = flows.chain().find_map(|it| Some((it, it.own.get(name)?)))
        else {
            let known = flows.chain().flat_map(|it| it.own.keys());
            return Err(
                error(format!("unknown flow `{name}`")).maybe_help(did_you_mean(name, known))
            );
        };
        let same = |it: &Located<String>| {
            it.origin.span == flow.origin.span
                && Arc::ptr_eq(&it.origin.source, &flow.origin.source)
        };
        if self.path.iter().any(same) {
            let path: Vec<_> = self.path.iter().map(|it| it.as_str()).collect();
            return Err(error(format!("flows use each other in a cycle: {}", path.join(" → "))));
        }
        self.budget = self.budget.saturating_sub(entries.len());
        if self.budget == 0 || self.path.len() == DEPTH_LIMIT {
            return Err(error(format!(
                "flows expand past the limit of {EXPANSION_LIMIT} checks or {DEPTH_LIMIT} levels"
            )));
        }
        self.path.push(flow.clone());
        self.frames.push(with);
        entries.iter().try_for_each(|entry| self.add(entry.clone(), home))?;
        self.frames.pop();
        self.path.pop();
        Ok(())
    }

    fn add_check(&mut self, mut check: Check) -> Result<(), Diagnostic> {
        if check.kind.contains("{{") {
            let kind =
                Template::parse(&check.kind).text(&known(|name| fixed_value(&self.frames, name)));
            let kind = kind.map_err(|unbound| {
                Diagnostic::error(format!("`{}` has no value for this check's kind", unbound.name))
                    .at(&check.kind.origin)
                    .help("a kind can be filled only by `with` or `each`")
            })?;
            check.kind.value = kind.into();
        }
        if check.kind.chars().any(char::is_uppercase) {
            check.kind.value = check.kind.to_lowercase().into();
        }
        let given = |name: &str| self.frames.iter().any(|it| it.iter().any(|(key, _)| key == name));
        if let Some(hidden) = check.captures.iter().find(|it| given(&it.name)) {
            return Err(Diagnostic::error(format!(
                "`{}` is both captured and given by `with` or `each`",
                hidden.name
            ))
            .at(&hidden.capture.origin)
            .help("give the capture another name"));
        }
        check.frames.clone_from(&self.frames);
        self.checks.push(check);
        Ok(())
    }
}

/// A text with the values that frames give it before the run. Other placeholders stay as they are.
pub fn fill_from(frames: &[Frame], text: &Template) -> String {
    text.text(&keeping_braces(&known(|name| fixed_value(frames, name)))).unwrap_or_default()
}

/// The text, if frames give all of it before the run.
pub fn fixed_text(frames: &[Frame], text: &Template) -> Option<String> {
    let is_fixed = text.names().all(|name| fixed_value(frames, name).is_some());
    is_fixed.then(|| text.text(&known(|name| fixed_value(frames, name))).ok())?
}

/// The value that frames give a name, if it is known before the run.
fn fixed_value(frames: &[Frame], name: &str) -> Option<Value> {
    let (inner, outer) = frames.split_last()?;
    match inner.iter().find(|(key, _)| key == name) {
        Some((_, value)) => {
            // Braces that open with a variable of the run must not be taken for text.
            let is_fixed = value.names().iter().all(|name| fixed_value(outer, name).is_some());
            is_fixed.then(|| value.render(&known(|name| fixed_value(outer, name))).ok())?
        }
        None => fixed_value(outer, name),
    }
}
