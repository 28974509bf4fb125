//! The `.http` files of REST Client and JetBrains. A file becomes a recipe, and each request a step.

mod environment;
mod handler;
mod parse;
mod request;
mod variables;

use std::sync::Arc;

use uat_lang::source::{Diagnostic, Diagnostics, Origin, Source};

use self::handler::Handler;
use self::parse::{Block, Script, Span, Text};
use self::request::Maker;
use self::variables::Variables;
use crate::draft::{Case, Recipe, Why};
use crate::{Context, layout, names};

/// The tags that the request takes up, and those that only concern the editor.
const KNOWN_TAGS: [&str; 6] =
    ["name", "no-redirect", "no-cookie-jar", "timeout", "no-log", "prompt"];

pub fn read(source: &Arc<Source>, context: &Context) -> Result<Recipe, Diagnostics> {
    let blocks = parse::blocks(&source.text).map_err(|error| {
        Diagnostic::error(format!("invalid .http file: {}", error.message))
            .at(&at(source, error.span))
    })?;
    let id = names::spaced(&names::stem(source));
    let mut recipe = Recipe { title: names::title(&id), id, ..Recipe::default() };
    let mut variables = Variables::new(&blocks, environment::read(context)?);
    let (mut cases, mut comments) = (Vec::new(), Vec::new());
    for (index, block) in blocks.iter().enumerate() {
        if block.span.is_empty() {
            let above = if cases.is_empty() { &mut recipe.comments } else { &mut comments };
            above.extend(block.comments.iter().cloned());
            continue;
        }
        variables.current = index;
        let mut case = translate(block, source, context, &mut variables).unwrap_or_else(|why| {
            let original = &source.text[block.span.clone()];
            let left = handler::left(&at(source, block.span.clone()), original, why);
            Case { untranslated: vec![left], ..Case::default() }
        });
        let (title, rest) = names::heading(block.comments.clone());
        case.id = names::spaced(block.tag("name").unwrap_or_default());
        case.title = match (title.is_empty(), case.id.is_empty()) {
            (true, true) if block.method == "curl" => "A curl line".into(),
            (true, true) => layout::request_title(block.method, &block.target),
            (true, false) => names::title(&case.id),
            (false, _) => title,
        };
        case.comments = [std::mem::take(&mut comments), rest].concat();
        cases.push((index, case));
    }
    for (index, mut case) in cases {
        for capture in variables.captures.remove(&index).unwrap_or_default() {
            if let Some(left) = case.untranslated.first_mut().filter(|_| case.request.is_none()) {
                left.sets.push(capture.name);
            } else {
                let origin = at(source, blocks[index].span.clone());
                case.capture(&origin, &capture.subject.clone(), &capture.name.clone(), Ok(capture));
            }
        }
        recipe.cases.push(case);
    }
    if recipe.cases.is_empty() {
        return Err(Diagnostic::error(format!("{} has no request", source.name)).into());
    }
    recipe.comments.append(&mut comments);
    (recipe.vars, recipe.notes) = (variables.vars, variables.notes);
    if recipe.cases.iter().any(may_read_json) {
        recipe.like = Some("postman");
        recipe
            .comments
            .push("`like` rounds JSON's numbers as the editor's JavaScript does.".into());
    }
    Ok(recipe)
}

fn may_read_json(case: &Case) -> bool {
    let subjects = case.captures.iter().map(|it| &it.subject);
    case.expect.iter().chain(subjects).any(|it| it.contains("json"))
}

fn at(source: &Arc<Source>, span: Span) -> Origin {
    Origin { source: source.clone(), span: span.into() }
}

fn translate(
    block: &Block,
    source: &Arc<Source>,
    context: &Context,
    variables: &mut Variables,
) -> Result<Case, Why> {
    let mut case = Case::default();
    for script in &block.before {
        case.vars.extend(with_script(*script, source, context, handler::variables)??);
    }
    variables.local = case.vars.keys().cloned().collect();
    case.request = Some(Maker { source, context, variables }.request(block)?);
    for (name, value) in block.tags.iter().filter(|(name, _)| !KNOWN_TAGS.contains(name)) {
        if *name == "note" {
            return Err("the editor asks before it sends this".into());
        }
        case.leave(
            &at(source, value.span()),
            &format!("@{name} {}", value.text),
            "uat has no such tag",
        );
    }
    for output in &block.outputs {
        let place = at(source, output.span()).place();
        variables.notes.push(format!("{place}: `{}` is left out", output.text));
    }
    for script in &block.handlers {
        with_script(*script, source, context, |it| it.translate(&mut case, &mut variables.notes))?;
    }
    for line in &block.asserts {
        case.assert(&at(source, line.span()), line.text, httpyac_assert(line.text));
    }
    for script in &block.foreign_scripts {
        case.leave(&at(source, script.span()), script.text, "uat cannot run this JavaScript");
    }
    // With tests, the client asks nothing else of a response. Without, the implied 2xx is all there is.
    if case.assertions > 0 {
        case.accept_any_status();
    }
    Ok(case)
}

/// `?? status == 404`.
fn httpyac_assert(line: &str) -> Result<Vec<String>, Why> {
    let words: Vec<_> = line.trim_start_matches('?').split_whitespace().collect();
    match words[..] {
        [
            name @ ("status" | "duration"),
            sign @ ("==" | "!=" | "<" | "<=" | ">" | ">="),
            number,
        ] if number.parse::<u32>().is_ok() => {
            let subject = if name == "duration" { "duration_ms" } else { name };
            Ok(vec![format!("{subject} {sign} {number}")])
        }
        _ => Err("of httpYac's assertions, uat reads those on the status and the duration".into()),
    }
}

fn with_script<T>(
    script: Script,
    source: &Arc<Source>,
    context: &Context,
    take: impl FnOnce(&Handler) -> T,
) -> Result<T, Why> {
    match script {
        Script::Inline(script) => Ok(take(&Handler { source, script })),
        Script::File(name) => {
            let path = context.root.join(context.file(source, name.text));
            let source = &Source::read(&path, &context.root).map_err(|error| error.message)?;
            Ok(take(&Handler { source, script: Text { at: 0, text: &source.text } }))
        }
    }
}
