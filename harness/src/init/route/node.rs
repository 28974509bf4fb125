//! The GET routes of Express, and of the frameworks that are written like it.

use std::sync::LazyLock;

use regex::Regex;
use uat_engine::project::detect::sources::SourceFile;

use super::mounts::{Mounts, Router, arguments, string, written_in};
use super::{Route, is_guard};

pub const EXTENSIONS: [&str; 5] = ["js", "mjs", "cjs", "ts", "mts"];

pub fn routes(code: &[SourceFile]) -> Vec<Route> {
    static CALL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^[ \t]*(\w+)\s*\.(get|use|route)\(").expect("it is valid")
    });
    // These give a prefix to routes that are written as if they had none.
    let hides_prefix = |it: &SourceFile| {
        it.text.contains(".basePath(")
            || it.text.contains(".register(") && it.text.contains("prefix")
            || it.text.contains("fastify/autoload")
    };
    if written_in(code, &EXTENSIONS).any(hides_prefix) {
        return Vec::new();
    }
    let mut all = Mounts::default();
    for file in written_in(code, &EXTENSIONS) {
        for call in CALL.captures_iter(&file.text) {
            let (name, rest) = (&call[1], &file.text[call.get(0).map_or(0, |it| it.end())..]);
            let (own, arguments) = ((file.path.clone(), name.to_owned()), arguments(rest));
            let path = arguments.first().and_then(|it| string(it)).filter(|it| it.starts_with('/'));
            let between = arguments.get(1..arguments.len().saturating_sub(1)).unwrap_or_default();
            let is_guarded = between.iter().any(|it| is_guard(it) && !it.contains("optional"));
            let route =
                |path: &str| Route { path: path.trim_end_matches('/').to_owned(), is_guarded };
            if matches!(name, "app" | "server" | "fastify") {
                all.apps.push(own.clone());
            }
            let next = rest.split_once(')').map_or("", |it| it.1.trim_start());
            match (&call[2], path, &arguments[..]) {
                ("get", Some(path), [_, _, ..]) => all.routes.push((own, route(path))),
                ("route", Some(path), [_]) if next.starts_with(".get(") => {
                    all.routes.push((own, route(path)));
                }
                ("use" | "route", Some(_), [_, .., inner]) | ("use", None, [inner]) => {
                    let inner = router(code, file, inner);
                    all.inner.extend(inner.map(|it| (own, route(path.unwrap_or_default()), it)));
                }
                _ => {}
            }
        }
    }
    // An app that is mounted on another, as with Hono, is only a router.
    all.apps.retain(|app| !all.inner.iter().any(|it| it.2 == *app));
    all.whole_paths()
}

/// The router that an expression in `file` stands for.
fn router(code: &[SourceFile], file: &SourceFile, expression: &str) -> Option<Router> {
    static EXPORT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^(?:module\.exports *=|export default) *(\w+);?\s*$").expect("it is valid")
    });
    let quoted = |text: &str| text.split(['"', '\'']).nth(1).map(str::to_owned);
    let has_word = |text: &str| {
        text.split(|it: char| !it.is_alphanumeric() && it != '_').any(|it| it == expression)
    };
    let import = file.text.lines().find_map(|line| {
        let (names, module) = line.split_once("require(").or_else(|| line.split_once(" from "))?;
        has_word(names).then(|| (names.contains('{'), quoted(module)))
    });
    let (is_named, module) = match import {
        _ if expression.starts_with("require(") => (false, quoted(expression)?),
        Some((is_named, module)) => (is_named, module?),
        None => return Some((file.path.clone(), expression.to_owned())),
    };
    let mut path = file.path.parent().filter(|_| module.starts_with('.'))?.to_owned();
    for part in module.trim_end_matches(".js").trim_end_matches(".ts").split('/') {
        match part {
            "." => {}
            ".." => drop(path.pop()),
            _ => path.push(part),
        }
    }
    let is_at =
        |place| written_in(code, &EXTENSIONS).find(|it| it.path.with_extension("") == place);
    let target = is_at(path.clone()).or_else(|| is_at(path.join("index")))?;
    let name = if is_named { expression } else { EXPORT.captures(&target.text)?.get(1)?.as_str() };
    Some((target.path.clone(), name.to_owned()))
}
