//! Reads one recipe file.

use std::collections::HashSet;
use std::mem::take;
use std::path::Path;
use std::sync::Arc;

use indexmap::IndexSet;

use super::case::{Maker, check_id};
use super::check::frame;
use super::file::RecipeFile;
use super::include::is_only_flows;
use super::{Fixture, Flows, Format, Inputs, Recipe, Surroundings, VerifierConfig, fixture, spec2};
use crate::check::{Suggester, did_you_mean};
use crate::source::{self, Diagnostics, Kind, Node, Reporter, Source};

const NATIVE_SCHEMA: &str = "uat/recipe/1";

/// Reads a recipe, adding what is wrong with it to `found`.
///
/// A recipe with errors is still returned where that is possible, so that later checks can add
/// theirs. It must not be played. A file that has only flows is no recipe, and no error.
pub fn load_file(
    path: &Path,
    root: &Path,
    flows: &Arc<Flows>,
    found: &mut Diagnostics,
) -> Option<Recipe> {
    let source = found.keep(Source::read(path, root))?;
    load_source(&source, root, flows, found)
}

/// [`load_file`], for text that need not be on disk.
pub fn load_source(
    source: &Arc<Source>,
    root: &Path,
    flows: &Arc<Flows>,
    found: &mut Diagnostics,
) -> Option<Recipe> {
    let tree = found.keep(source::parse(source))?;
    if is_only_flows(&tree) {
        return None;
    }
    let mut reporter = Reporter::new(source);
    let recipe = read(tree, root, flows, &mut reporter);
    found.append(reporter.finish());
    recipe
}

fn read(tree: Node, root: &Path, outer: &Arc<Flows>, reporter: &mut Reporter) -> Option<Recipe> {
    if matches!(tree.kind, Kind::List(_)) {
        let help = "if these are rows for `each`, move the file into a folder named fixtures";
        reporter.error_with(
            tree.span,
            "the file: expected a table, found a list",
            Some(help.into()),
        );
        return None;
    }
    let format = format(&tree, reporter)?;
    if format == Format::Spec2 {
        spec2::check(&tree, reporter);
        if reporter.has_errors() {
            return None;
        }
    }
    let mut file: RecipeFile = source::deserialize(&tree, reporter)?;
    drop(tree);

    check_id(&file.id, reporter);
    if file.steps.is_empty() && file.stories.is_empty() && !reporter.has_errors() {
        reporter.error(file.id.span, "this recipe has no steps and no stories");
    }
    let id: Arc<str> = file.id.as_str().into();
    let mut inputs = Inputs::new(root);
    let flows = Flows::new(
        take(&mut file.flows),
        &file.include,
        Some(outer.clone()),
        &mut inputs,
        reporter,
    );
    let vars = frame(take(&mut file.vars), reporter);
    let verifiers = file.verifiers.0.iter();
    let verifiers: Vec<_> =
        verifiers.map(|(name, it)| Arc::new(VerifierConfig::new(name, it, reporter))).collect();
    let around = Surroundings { recipe: &id, flows: &flows, verifiers: &verifiers, vars: &vars };
    let setup = fixture(Fixture::Setup, take(&mut file.setup), around, reporter);
    let teardown = fixture(Fixture::Teardown, take(&mut file.teardown), around, reporter);
    check_witnesses(&file, reporter);

    let mut maker = Maker { around, format, inputs: &mut inputs, reporter };
    let (mut steps, mut stories) = (Vec::new(), Vec::new());
    for step in take(&mut file.steps) {
        maker.step(step.value, &mut steps);
    }
    for story in take(&mut file.stories) {
        maker.story(story.value, &mut stories);
    }
    let origin = reporter.origin(file.id.span);
    let inputs = inputs.into_paths();
    Some(Recipe { id, origin, setup, steps, stories, teardown, vars, verifiers, inputs, file })
}

fn format(tree: &Node, reporter: &mut Reporter) -> Option<Format> {
    let Some(node) = tree.get("schema") else { return Some(Format::Native) };
    match node.as_str() {
        Some(spec2::SCHEMA) => Some(Format::Spec2),
        Some(NATIVE_SCHEMA) | None => Some(Format::Native),
        Some(other) => {
            let known = [NATIVE_SCHEMA, spec2::SCHEMA];
            let message =
                format!("unknown schema `{other}`; this uat reads {}", known.join(" and "));
            reporter.error_with(node.span, message, did_you_mean(other, known));
            None
        }
    }
}

fn check_witnesses(file: &RecipeFile, reporter: &mut Reporter) {
    if file.witnesses.is_empty() {
        return;
    }
    let steps = file.steps.iter().map(|step| step.id.as_str());
    let cases: IndexSet<_> =
        steps.chain(file.stories.iter().map(|story| story.id.as_str())).collect();
    let (mut ids, suggester) = (HashSet::new(), Suggester::default());
    for witness in &file.witnesses {
        if !ids.insert(witness.id.as_str()) {
            reporter.error(
                witness.id.span,
                format!("duplicate id `{}` among the witnesses", witness.id.value),
            );
        }
        for step in witness.reads.0.iter().chain(&witness.writes.0) {
            if !cases.contains(step.as_str()) {
                let message = format!("the witness names an unknown step `{}`", step.value);
                let help = did_you_mean(step, suggester.among(|| &cases));
                reporter.error_with(step.span, message, help);
            }
        }
    }
}
