//! Reads the files that `include` names.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::file::{Checks, FlowsFile, Texts};
use super::{Flows, Inputs};
use crate::source::{self, At, Entries, Kind, Node, Reporter, Source};

const DEPTH_LIMIT: usize = 32;
const KEYS: [&str; 3] = ["$schema", "include", "flows"];

/// Whether a file holds flows and nothing else, and so is there to be included.
pub(super) fn is_only_flows(tree: &Node) -> bool {
    (tree.get("flows").is_some() || tree.get("include").is_some())
        && tree.entries().iter().all(|(key, _)| KEYS.contains(&key.as_str()))
}

/// The includes of one recipe or of uat.toml.
pub(super) struct Includes<'a> {
    outer: Option<Arc<Flows>>,
    inputs: &'a mut Inputs,
    /// The files that are being read, outermost first.
    open: Vec<PathBuf>,
    /// `None` for a file that could not be read.
    done: HashMap<PathBuf, Option<Arc<Flows>>>,
}

impl<'a> Includes<'a> {
    pub fn new(outer: Option<Arc<Flows>>, inputs: &'a mut Inputs, reporter: &Reporter) -> Self {
        Self { outer, inputs, open: vec![reporter.source.path.clone()], done: HashMap::new() }
    }

    /// The flows of the reporter's file.
    pub fn flows(
        &mut self,
        own: Entries<Checks>,
        include: &Texts,
        reporter: &mut Reporter,
    ) -> Flows {
        let mut flows = Flows::own(own, self.outer.clone(), reporter);
        for written in &include.0 {
            if let Some(other) = self.file(written, reporter) {
                flows.include(&other, written, reporter);
            }
        }
        flows
    }

    fn file(&mut self, written: &At<String>, reporter: &mut Reporter) -> Option<Arc<Flows>> {
        let path = self.inputs.resolve(written);
        if let Some(start) = self.open.iter().position(|it| *it == path) {
            let cycle = self.open[start..].iter().chain([&path]).map(|it| self.inputs.name(it));
            let cycle = cycle.collect::<Vec<_>>().join(" → ");
            reporter.error(written.span, format!("files include each other in a cycle: {cycle}"));
            return None;
        }
        if let Some(flows) = self.done.get(&path) {
            return flows.clone();
        }
        if self.open.len() > DEPTH_LIMIT {
            reporter
                .error(written.span, format!("includes go past the limit of {DEPTH_LIMIT} levels"));
            return None;
        }
        let source = self.inputs.read(written, reporter)?;
        self.open.push(path.clone());
        let flows = self.read(&source, written, reporter).map(Arc::new);
        self.open.pop();
        self.done.insert(path, flows.clone());
        flows
    }

    fn read(
        &mut self,
        source: &Arc<Source>,
        written: &At<String>,
        includer: &mut Reporter,
    ) -> Option<Flows> {
        let mut tree = source::parse(source).map_err(|errors| includer.append(errors)).ok()?;
        // Of a whole recipe, only the flows are taken.
        if tree.get("id").is_some()
            && let Kind::Table(entries) = &mut tree.kind
        {
            entries.retain(|(key, _)| KEYS.contains(&key.as_str()));
        }
        let mut reporter = Reporter::new(source);
        let flows = source::deserialize(&tree, &mut reporter).map(|file: FlowsFile| {
            if file.flows.0.is_empty() && file.include.0.is_empty() && !reporter.has_errors() {
                includer.error(written.span, format!("{} has no flows", source.name));
            }
            self.flows(file.flows, &file.include, &mut reporter)
        });
        includer.append(reporter.finish());
        flows
    }
}
