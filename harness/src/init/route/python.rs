//! The GET routes of FastAPI and Flask, through their routers and blueprints.

use std::sync::LazyLock;

use regex::Regex;
use uat_engine::project::detect::sources::SourceFile;

use super::mounts::{Mounts, Router, arguments, python_module, string, written_in};
use super::{Route, is_guard};

/// Modules may import from each other in a circle.
const MOST_IMPORTS: usize = 4;

pub fn routes(code: &[SourceFile]) -> Vec<Route> {
    static CALL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^[ \t]*@?(\w+)\.(get|route|include_router|register_blueprint)\(")
            .expect("it is valid")
    });
    let mut all = Mounts::default();
    for file in written_in(code, &["py"]) {
        for call in CALL.captures_iter(&file.text) {
            let rest = &file.text[call.get(0).map_or(0, |it| it.end())..];
            let (own, given) = (router(code, file, &call[1], 0), arguments(rest));
            let Some(first) = given.first() else { continue };
            if definition(code, &own).map_or(own.1 == "app", |it| it.is_app) {
                all.apps.push(own.clone());
            }
            if matches!(&call[2], "get" | "route") {
                let takes_get = keyword(&given, "methods").is_none_or(|it| it.contains("GET"));
                // The decorators and the signature.
                let head = rest.split_once(":\n").map_or(rest, |it| it.0);
                let is_guarded = is_guard(head.strip_prefix(first).unwrap_or(head));
                if let Some(path) = string(first).filter(|_| takes_get && call[0].contains('@')) {
                    all.routes.push((own, Route { path: path.to_owned(), is_guarded }));
                }
                continue;
            }
            let inner = router(code, file, first, 0);
            let declared = definition(code, &inner).map(|it| it.arguments).unwrap_or_default();
            let prefix = |given: &[&str], name| keyword(given, name).map(|it| constant(code, it));
            // FastAPI puts one prefix after the other. In Flask, this one replaces the blueprint's.
            let own_prefix =
                prefix(&given, "url_prefix").or_else(|| prefix(&declared, "url_prefix"));
            let parts = [prefix(&given, "prefix"), prefix(&declared, "prefix"), own_prefix];
            let guards =
                [&given, &declared].map(|it| keyword(it, "dependencies").unwrap_or_default());
            if let Some(path) = parts.into_iter().flatten().collect() {
                all.inner.push((
                    own,
                    Route { path, is_guarded: guards.into_iter().any(is_guard) },
                    inner,
                ));
            }
        }
    }
    all.whole_paths()
}

/// Where a FastAPI app serves its OpenAPI document.
pub fn served_document(code: &[SourceFile]) -> Option<String> {
    let call = written_in(code, &["py"]).find_map(|it| it.text.split_once("= FastAPI("))?;
    let given = arguments(call.1);
    match keyword(&given, "openapi_url") {
        None if given.iter().any(|it| it.starts_with("**")) => constant(code, "openapi_url"),
        None => Some("/openapi.json".to_owned()),
        Some(url) => constant(code, url),
    }
}

fn keyword<'a>(arguments: &[&'a str], name: &str) -> Option<&'a str> {
    arguments
        .iter()
        .find_map(|it| Some(it.strip_prefix(name)?.trim_start().strip_prefix('=')?.trim()))
}

/// The text of a literal, of a setting that has one value in all the code, or of an f-string of them.
fn constant(code: &[SourceFile], expression: &str) -> Option<String> {
    if let Some(template) = expression.strip_prefix('f').and_then(string) {
        let mut parts = template.split(['{', '}']).enumerate();
        return parts.try_fold(String::new(), |text, (at, part)| {
            Some(text + &if at % 2 == 0 { part.to_owned() } else { constant(code, part)? })
        });
    }
    if let Some(text) = string(expression) {
        return Some(text.to_owned());
    }
    let name = expression.rsplit('.').next()?;
    let assigned = |line: &'_ str| {
        let (left, right) = line.split_once(" = ")?;
        (left.split(':').next()?.trim() == name).then(|| string(right.trim()).map(str::to_owned))
    };
    let mut values = written_in(code, &["py"]).flat_map(|it| it.text.lines()).filter_map(assigned);
    let first = values.next()??;
    values.all(|it| it.as_ref() == Some(&first)).then_some(first)
}

struct Definition<'a> {
    is_app: bool,
    arguments: Vec<&'a str>,
}

fn definition<'a>(code: &'a [SourceFile], (path, name): &Router) -> Option<Definition<'a>> {
    static MADE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^[ \t]*(\w+)(?:: *\w+)? *= *(?:\w+\.)?(FastAPI|Flask|Quart|APIRouter|Blueprint)\(")
            .expect("it is valid")
    });
    let text = &code.iter().find(|it| it.path == *path)?.text;
    let made = MADE.captures_iter(text).find(|it| it[1] == **name)?;
    let is_app = !matches!(&made[2], "APIRouter" | "Blueprint");
    Some(Definition { is_app, arguments: arguments(&text[made.get(0)?.end()..]) })
}

/// Follows `name` or `module.name` through the imports of `file` to where it is defined.
fn router(code: &[SourceFile], file: &SourceFile, expression: &str, depth: usize) -> Router {
    static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^[ \t]*from ([\w.]+) import (\([^)]*\)|.*)").expect("it is valid")
    });
    let (head, attribute) =
        expression.split_once('.').map_or((expression, None), |it| (it.0, Some(it.1)));
    let imported = IMPORT.captures_iter(&file.text).find_map(|import| {
        let name = import[2].split([',', '(', ')']).find_map(|part| {
            let words: Vec<_> = part.split_whitespace().collect();
            (words.last() == Some(&head)).then(|| words[0].to_owned())
        })?;
        let dot = if import[1].ends_with('.') { "" } else { "." };
        let (module, name) = match attribute {
            Some(attribute) => (format!("{}{dot}{name}", &import[1]), attribute.to_owned()),
            None => (import[1].to_owned(), name),
        };
        Some((python_module(code, &file.path, &module)?, name))
    });
    match imported.filter(|_| depth < MOST_IMPORTS) {
        Some((module, name)) => router(code, module, &name, depth + 1),
        None => (file.path.clone(), expression.to_owned()),
    }
}
