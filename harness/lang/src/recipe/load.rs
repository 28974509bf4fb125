//! Reads one recipe file.

use std::collections::HashSet;
use std::mem::take;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use indexmap::IndexSet;
use uat_record::CaseId;

use super::case::{Cases, Maker, check_id};
use super::check::frame;
use super::file::RecipeFile;
use super::include::is_only_flows;
use super::pieces::{self, PIECE_BYTES};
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
    load_in_pieces(source, root, flows, PIECE_BYTES, found)
        .or_else(|| load_whole(source, root, flows, found))
}

/// Nothing, and no finding, unless the file is a long and sound recipe in TOML.
pub(super) fn load_in_pieces(
    source: &Arc<Source>,
    root: &Path,
    flows: &Arc<Flows>,
    piece_bytes: usize,
    found: &mut Diagnostics,
) -> Option<Recipe> {
    let ranges = pieces::cut(&source.text, piece_bytes);
    let is_toml = !source::has_extension(source, "json");
    let (first, rest) = ranges.split_first().filter(|(_, rest)| is_toml && !rest.is_empty())?;
    let mut reporter = Reporter::new(source);
    let tree = pieces::parse(first.clone(), &mut reporter)?;
    // The other format has rules about the file as a whole.
    format(&tree, &mut reporter).filter(|it| *it == Format::Native)?;
    let recipe = read(tree, rest, root, flows, &mut reporter).filter(|_| !reporter.has_errors())?;
    found.append(reporter.finish());
    Some(recipe)
}

pub(super) fn load_whole(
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
    let recipe = read(tree, &[], root, flows, &mut reporter);
    found.append(reporter.finish());
    recipe
}

/// `rest` is the pieces of the file that `tree` does not hold.
fn read(
    tree: Node,
    rest: &[Range<usize>],
    root: &Path,
    outer: &Arc<Flows>,
    reporter: &mut Reporter,
) -> Option<Recipe> {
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
    if file.steps.is_empty() && file.stories.is_empty() && rest.is_empty() && !reporter.has_errors()
    {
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

    let mut maker = Maker::new(around, format, &mut inputs, reporter);
    maker.add(take(&mut file.steps), take(&mut file.stories));
    pieces::add_cases(rest, &mut maker)?;
    let Cases { steps, stories, families } = maker.cases;
    check_witnesses(&file, &families, reporter);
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

fn check_witnesses(file: &RecipeFile, families: &[CaseId], reporter: &mut Reporter) {
    if file.witnesses.is_empty() {
        return;
    }
    let cases: IndexSet<_> = families.iter().map(CaseId::short).collect();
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
