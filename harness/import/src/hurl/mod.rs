//! Hurl files. A file becomes a recipe, and each of its entries a step.
//!
//! Nothing may hold here that fails in Hurl 8. `just import-check` compares the two.

mod cookie;
pub mod jsonpath;
mod options;
pub mod outside;
mod parse;
mod predicate;
mod request;
mod response;
mod subject;
mod syntax;
mod variables;
mod xpath;

use std::ops::Range;
use std::sync::Arc;

use uat_lang::source::{Diagnostic, Diagnostics, Origin, Source};

use self::syntax::{Entry, plain};
use self::variables::Variables;
use crate::draft::{Case, Recipe, Untranslated, Why};
use crate::text::{self, Piece};
use crate::{Context, layout, names};

struct File<'a> {
    source: &'a Arc<Source>,
    context: &'a Context,
}

impl File<'_> {
    /// A place, and the text there.
    fn at(&self, span: &Range<usize>) -> (Origin, &str) {
        let origin = Origin { source: self.source.clone(), span: span.clone().into() };
        (origin, &self.source.text[span.clone()])
    }

    fn path(&self, written: &[Piece]) -> Result<String, Why> {
        Ok(self.context.file(self.source, &text::join(written)?))
    }
}

pub fn read(source: &Arc<Source>, context: &Context) -> Result<Recipe, Diagnostics> {
    let file = File { source, context };
    let mut entries = parse::entries(&source.text).map_err(|error| {
        let origin = Origin { source: source.clone(), span: (error.at..error.at).into() };
        Diagnostic::error(format!("invalid Hurl: {}", error.message)).at(&origin)
    })?;
    let Some(first) = entries.first_mut() else {
        return Err(Diagnostic::error(format!("{} has no request", source.name)).into());
    };
    // What a blank line sets apart from the first request is about the whole file.
    let apart = first.heading.iter().rposition(String::is_empty).unwrap_or(0);
    let (title, comments) = names::heading(first.heading.drain(..apart).collect());
    let id = names::spaced(&names::stem(source));
    let title = if title.is_empty() { names::title(&id) } else { title };
    let mut recipe = Recipe { id, title, comments, like: Some("hurl"), ..Recipe::default() };

    let given = context.env.as_ref().map(variables::of_file).transpose()?;
    let mut variables = Variables::new(&entries, given.unwrap_or_default());
    for entry in &entries {
        let mut case = translate(entry, &file, &mut variables, &mut recipe.notes)
            .unwrap_or_else(|why| untranslated(entry, &file, why));
        variables.settle(&mut case);
        let near = entry.heading.iter().rposition(String::is_empty).unwrap_or(0);
        let (title, rest) = names::heading(entry.heading[near..].to_vec());
        case.comments = [&entry.heading[..near], &rest, &entry.remarks].concat();
        case.title = match text::join(&entry.url) {
            Ok(url) if title.is_empty() => layout::request_title(&entry.method, &url),
            _ => title,
        };
        recipe.cases.push(case);
    }
    let given = variables.given.keys().filter(|it| !variables.fixed.contains_key(*it));
    recipe.given_vars = given.cloned().collect();
    recipe.vars = variables.fixed;
    recipe.add_used(&variables.given);
    Ok(recipe)
}

fn translate(
    entry: &Entry,
    file: &File,
    variables: &mut Variables,
    notes: &mut Vec<String>,
) -> Result<Case, Why> {
    let mut case = Case::default();
    for option in
        entry.options.iter().filter(|it| plain(&it.value.0).as_deref() == Some("variable"))
    {
        variables.define(&option.value.1, &file.at(&option.span).0, &mut case)?;
    }
    let mut request = request::translate(entry, file)?;
    if let Some(response) = &entry.response {
        let reads_xml = xpath::reads_xml(entry);
        let selected = response::translate(response, reads_xml, file, &mut case);
        if !selected.is_empty() {
            request.keys.insert("xpath".into(), selected.into());
        }
    }
    options::apply(entry, file, &mut request, &mut case, notes)?;
    case.request = Some(request);
    case.accept_any_status();
    Ok(case)
}

/// The case for an entry whose request cannot be sent.
fn untranslated(entry: &Entry, file: &File, why: Why) -> Case {
    let (origin, original) = file.at(&entry.span);
    let mut left = Untranslated::new(&origin, original, why);
    left.sets.extend(variables::defined_by(entry));
    if let Some(response) = &entry.response {
        let implied =
            [response.status.is_some(), response.version.is_some(), response.body.is_some()];
        left.assertions = implied.into_iter().filter(|it| *it).count()
            + response.headers.len()
            + response.asserts.len();
    }
    Case { untranslated: vec![left], ..Case::default() }
}
