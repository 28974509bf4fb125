//! Routers that are mounted on each other, and the whole paths that come of it.

use std::path::{Path, PathBuf};

use uat_engine::project::detect::sources::SourceFile;

use super::Route;

/// Routers may be mounted in a circle.
const MOST_VISITS: usize = 2000;

/// A router, by the file that defines it and its name there.
pub type Router = (PathBuf, String);

#[derive(Debug, Default)]
pub struct Mounts {
    /// The routers that are whole apps.
    pub apps: Vec<Router>,
    /// Each with its path under its router.
    pub routes: Vec<(Router, Route)>,
    /// A router, a prefix, and the router that it has there. One whose prefix is unknown is left out.
    pub inner: Vec<(Router, Route, Router)>,
}

impl Mounts {
    /// The routes that an app leads to.
    pub fn whole_paths(mut self) -> Vec<Route> {
        self.apps.dedup();
        let mut queue: Vec<_> = self.apps.iter().map(|it| (it, Route::open(""))).collect();
        let (mut found, mut next) = (Vec::new(), 0);
        while let Some((router, prefix)) = queue.get(next).filter(|_| next < MOST_VISITS).cloned() {
            next += 1;
            let under = |it: &Route| Route {
                path: format!("{}{}", prefix.path.trim_end_matches('/'), it.path),
                is_guarded: prefix.is_guarded || it.is_guarded,
            };
            found.extend(self.routes.iter().filter(|it| it.0 == *router).map(|it| under(&it.1)));
            let inner = self.inner.iter().filter(|it| it.0 == *router);
            queue.extend(inner.map(|it| (&it.2, under(&it.1))).take(MOST_VISITS - next));
        }
        for route in found.iter_mut().filter(|it| !it.path.starts_with('/')) {
            route.path.insert(0, '/');
        }
        found
    }
}

/// The arguments of a call, from the text after its opening parenthesis.
pub fn arguments(text: &str) -> Vec<&str> {
    let (mut found, mut start, mut depth, mut quote) = (Vec::new(), 0, 0, None);
    for (at, character) in text.char_indices() {
        match (quote, character) {
            (Some(open), _) => {
                quote = Some(open).filter(|_| character != open && character != '\n');
            }
            (None, '"' | '\'' | '`') => quote = Some(character),
            (None, '(' | '[' | '{') => depth += 1,
            (None, ')' | ']' | '}') if depth > 0 => depth -= 1,
            (None, ',' | ')') if depth == 0 => {
                found.extend(Some(text[start..at].trim()).filter(|it| !it.is_empty()));
                start = at + 1;
                if character == ')' {
                    break;
                }
            }
            _ => {}
        }
    }
    found
}

/// The text of a plain string literal.
pub fn string(code: &str) -> Option<&str> {
    let quote = code.chars().next().filter(|it| "\"'`".contains(*it))?;
    code[1..].strip_suffix(quote).filter(|it| !it.contains(quote))
}

/// The file of a Python module. `name` may be relative to `from`, as `.books` is.
pub fn python_module<'a>(
    code: &'a [SourceFile],
    from: &Path,
    name: &str,
) -> Option<&'a SourceFile> {
    let bare = name.trim_start_matches('.');
    let folder = match name.len() - bare.len() {
        0 => Path::new(""),
        dots => from.ancestors().nth(dots)?,
    };
    let path = folder.join(bare.replace('.', "/"));
    let places = [path.with_extension("py"), path.join("__init__.py")];
    let files = code.iter().filter(|file| places.iter().any(|it| file.path.ends_with(it)));
    files.min_by_key(|it| it.path.components().count())
}

/// The files with one of these extensions.
pub fn written_in<'a>(
    code: &'a [SourceFile],
    extensions: &'a [&str],
) -> impl Iterator<Item = &'a SourceFile> {
    code.iter()
        .filter(|it| it.path.extension().is_some_and(|it| extensions.iter().any(|ext| it == *ext)))
}
