//! Reads one recipe file.

use std::collections::HashSet;
use std::mem::take;
use std::path::Path;
use std::sync::Arc;

use indexmap::IndexSet;

use super::case::{Maker, check_id};
use super::file::RecipeFile;
use super::{Fixture, Flows, Format, Recipe, fixture, spec2};
use crate::check::did_you_mean;
use crate::source::{self, Diagnostics, Node, Reporter, Source};

const NATIVE_SCHEMA: &str = "uat/recipe/1";

/// Reads a recipe, adding what is wrong with it to `found`.
///
/// A recipe with errors is still returned where that is possible, so that later checks can add
/// theirs. It must not be played.
pub fn load_file(
    path: &Path,
    root: &Path,
    flows: &Arc<Flows>,
    found: &mut Diagnostics,
) -> Option<Recipe> {
    let source = found.keep(Source::read(path, root))?;
    let tree = found.keep(source::parse(&source))?;
    let mut reporter = Reporter::new(&source);
    let recipe = read(tree, flows, &mut reporter);
    found.append(reporter.finish());
    recipe
}

fn read(tree: Node, outer: &Arc<Flows>, reporter: &mut Reporter) -> Option<Recipe> {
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
    let flows = Flows::new(take(&mut file.flows), Some(outer.clone()), reporter);
    let setup = fixture(Fixture::Setup, take(&mut file.setup), &id, &flows, reporter);
    let teardown = fixture(Fixture::Teardown, take(&mut file.teardown), &id, &flows, reporter);
    check_witnesses(&file, reporter);

    let mut maker = Maker { recipe: &id, format, flows: &flows, reporter };
    let (mut steps, mut stories) = (Vec::new(), Vec::new());
    for step in take(&mut file.steps) {
        maker.step(step.value, &mut steps);
    }
    for story in take(&mut file.stories) {
        maker.story(story.value, &mut stories);
    }
    let origin = reporter.origin(file.id.span);
    Some(Recipe { id, origin, setup, steps, stories, teardown, file })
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
    let mut ids = HashSet::new();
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
                reporter.error_with(step.span, message, did_you_mean(step, &cases));
            }
        }
    }
}
