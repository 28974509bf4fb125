//! Named lists of checks: a file's own, those that it includes, and uat.toml's.

use std::sync::Arc;

use indexmap::IndexMap;

use super::Format;
use super::check::{self, Entry};
use super::file::{Checks, Texts};
use super::include::Includes;
use super::inputs::Inputs;
use crate::source::{At, Diagnostic, Entries, Located, Reporter};

/// The flows of one file, and those that it can see.
#[derive(Debug, Default)]
pub struct Flows {
    own: IndexMap<String, Located<Vec<Entry>>>,
    /// The included flows, each with the file that has it.
    included: IndexMap<String, Arc<Flows>>,
    outer: Option<Arc<Flows>>,
}

impl Flows {
    /// Reads a file's flows. They hide those that it includes, which hide those in `outer`.
    pub fn new(
        file: Entries<Checks>,
        include: &Texts,
        outer: Option<Arc<Self>>,
        inputs: &mut Inputs,
        reporter: &mut Reporter,
    ) -> Self {
        Includes::new(outer, inputs, reporter).flows(file, include, reporter)
    }

    pub(super) fn own(
        file: Entries<Checks>,
        outer: Option<Arc<Self>>,
        reporter: &mut Reporter,
    ) -> Self {
        let mut own = IndexMap::new();
        for (name, checks) in file.0 {
            if checks.0.is_empty() {
                reporter.error(name.span, format!("the flow `{}` has no checks", name.value));
            }
            let entries = entries(checks, Format::Native, reporter);
            own.insert(name.value, reporter.locate(name.span, entries));
        }
        Self { own, included: IndexMap::new(), outer }
    }

    /// Adds the flows of the file that `path` names, and those that it includes.
    pub(super) fn include(
        &mut self,
        other: &Arc<Self>,
        path: &At<String>,
        reporter: &mut Reporter,
    ) {
        let own = other.own.keys().map(|name| (name, other));
        for (name, home) in own.chain(&other.included) {
            if self.own.contains_key(name) {
                continue;
            }
            let first = self.included.entry(name.clone()).or_insert_with(|| home.clone());
            if !Arc::ptr_eq(first, home) {
                let [one, another] = [&*first, home].map(|it| it.own[name].origin.place());
                reporter.push(
                    Diagnostic::error(format!("two included files have a flow `{name}`"))
                        .at(&reporter.origin(path.span))
                        .help(format!("rename the one at {one}, or the one at {another}")),
                );
            }
        }
    }

    /// A flow's entries, and the flows that those can see.
    pub(super) fn find(&self, name: &str) -> Option<(&Self, &[Entry])> {
        self.chain().find_map(|flows| {
            let home = flows.included.get(name).map_or(flows, |it| &**it);
            Some((home, &home.own.get(name)?[..]))
        })
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &String> {
        self.chain().flat_map(|it| it.own.keys().chain(it.included.keys()))
    }

    fn chain(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |flows| flows.outer.as_deref())
    }
}

pub(super) fn entries(checks: Checks, format: Format, reporter: &mut Reporter) -> Vec<Entry> {
    checks.0.into_iter().filter_map(|check| check::entry(check, format, reporter)).collect()
}
