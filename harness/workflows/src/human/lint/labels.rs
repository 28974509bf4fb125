//! Looks for each quoted on-screen label in the app's source.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use html_escape::decode_html_entities;
use regex::{Captures, Regex};
use uat_engine::project::{Project, Suite};
use uat_lang::source::{Diagnostic, Diagnostics, Origin, display_name, read_text};

use super::{marked_up, pattern};
use crate::human::markup::{Markup, collapse};
use crate::human::store::{PAGES, RESULTS, TRIAGE};

static TAG: LazyLock<Regex> = LazyLock::new(|| pattern(r"</?[a-zA-Z][^<>]*>"));
static ESCAPE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"\\(?:u([0-9a-fA-F]{4})|(['"]))"#));

/// How alike, from 0 to 1, a piece of source must be to be suggested.
const ALIKE: f64 = 0.6;
/// A larger file is data, not source.
const SIZE_LIMIT: u64 = 16 << 20;

pub fn check_labels(
    project: &Project,
    suite: &Suite,
    sources: &[PathBuf],
    found: &mut Diagnostics,
) {
    let mut missing = BTreeMap::<String, Vec<Origin>>::new();
    for recipe in &suite.recipes {
        for text in marked_up(recipe) {
            for label in Markup::parse(text).labels {
                missing.entry(label).or_default().push(recipe.at(text.span));
            }
        }
    }
    let files = files(project, suite, sources, found);
    for file in &files {
        if missing.is_empty() {
            return;
        }
        // A label may stand in an attribute, or be broken up by tags.
        let Some(text) = read(file) else { continue };
        let views = [&text, &*TAG.replace_all(&text, ""), &*TAG.replace_all(&text, " ")];
        let views = views.map(|view| collapse(&decode_html_entities(view)));
        missing.retain(|label, _| !views.iter().any(|view| view.contains(label)));
    }
    let labels: Vec<_> = missing.keys().map(|label| label.to_lowercase()).collect();
    for ((label, origins), nearest) in missing.iter().zip(nearest(&labels, &files)) {
        let help = nearest.map(|(_, text, file)| {
            format!("the nearest is `{text}`, in {}", display_name(file, &project.root))
        });
        for origin in origins {
            let error = Diagnostic::error(format!("the label `{label}` is in no source file"));
            found.push(error.at(origin).maybe_help(help.clone()));
        }
    }
}

/// What git does not ignore, less the files that quote labels and do not show them.
fn files(
    project: &Project,
    suite: &Suite,
    sources: &[PathBuf],
    found: &mut Diagnostics,
) -> Vec<PathBuf> {
    let real = |path: PathBuf| path.canonicalize().ok();
    let dir = project.human_dir();
    let outputs = [PAGES, RESULTS, TRIAGE].map(|name| dir.join(name));
    let recipes = suite.recipes.iter().map(|recipe| recipe.origin.source.path.clone());
    let skipped: HashSet<_> = outputs.into_iter().chain(recipes).filter_map(real).collect();
    let recipe_folders: Vec<_> = project.recipe_paths().into_iter().filter_map(real).collect();
    let is_recipe = |path: &Path| {
        path.extension().is_some_and(|it| it == "toml" || it == "json")
            && recipe_folders.iter().any(|folder| path.starts_with(folder))
    };
    let mut files = Vec::new();
    for source in sources {
        let unreadable = |error: &dyn std::fmt::Display| {
            Diagnostic::error(format!("cannot search {}: {error}", source.display()))
        };
        let Some(root) = found.keep(source.canonicalize().map_err(|it| unreadable(&it))) else {
            continue;
        };
        let skipped = skipped.clone();
        let mut walk = ignore::WalkBuilder::new(root);
        walk.hidden(false).ignore(false).require_git(false).max_filesize(Some(SIZE_LIMIT));
        walk.sort_by_file_name(Ord::cmp).filter_entry(move |entry| {
            !matches!(entry.file_name().to_str(), Some(".git" | ".uat"))
                && !skipped.contains(entry.path())
        });
        let entries = walk.build().filter_map(|it| found.keep(it.map_err(|it| unreadable(&it))));
        files.extend(
            entries.map(ignore::DirEntry::into_path).filter(|it| it.is_file() && !is_recipe(it)),
        );
    }
    files
}

/// A text file with its string escapes undone, unless it is a stray recipe, page or run.
fn read(path: &Path) -> Option<String> {
    let latin1 = || Some(std::fs::read(path).ok()?.into_iter().map(char::from).collect());
    let text = read_text(path).ok().or_else(latin1)?;
    let quotes_labels =
        [r#"class="ecran""#, r#"class=\"ecran\""#].iter().any(|it| text.contains(it))
            && text.contains("bmad-plus/uat-");
    if quotes_labels || text.contains('\0') {
        return None;
    }
    let unescaped = ESCAPE.replace_all(&text, |escape: &Captures| {
        let code = escape.get(1).and_then(|hex| u32::from_str_radix(hex.as_str(), 16).ok());
        code.and_then(char::from_u32).map_or_else(|| escape[0][1..].to_owned(), String::from)
    });
    Some(unescaped.into_owned())
}

/// For each label, in lower case, the piece of source most like it, with how alike and where.
fn nearest<'a>(labels: &[String], files: &'a [PathBuf]) -> Vec<Option<(f64, String, &'a Path)>> {
    let mut best = vec![None; labels.len()];
    if labels.is_empty() {
        return best;
    }
    for (file, text) in files.iter().filter_map(|file| Some((file, read(file)?))) {
        let pieces = ["<>{}\"`\n", "<>{}\"`\n'"].map(|ends| text.split(|it| ends.contains(it)));
        for piece in pieces.into_iter().flatten().filter(|it| (2..400).contains(&it.trim().len())) {
            let piece = collapse(&decode_html_entities(piece));
            let lower = piece.to_lowercase();
            for (label, best) in labels.iter().zip(&mut best) {
                if label.len().abs_diff(lower.len()) * 2 > label.len().max(lower.len()) {
                    continue;
                }
                let alike = strsim::normalized_levenshtein(label, &lower);
                if alike > best.as_ref().map_or(ALIKE, |(most, ..): &(f64, _, _)| *most) {
                    *best = Some((alike, piece.clone(), file.as_path()));
                }
            }
        }
    }
    best
}
