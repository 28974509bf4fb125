//! The packages of a monorepo, and the server among them.

use std::path::{Path, PathBuf};

use uat_lang::source::display_name;

use super::{Backing, Dependencies, read_data, sources};

const MANIFESTS: [&str; 5] =
    ["package.json", "pyproject.toml", "requirements.txt", "Pipfile", "manage.py"];

const FRAMEWORKS: [&str; 15] = [
    "express",
    "fastify",
    "koa",
    "hono",
    "elysia",
    "@nestjs/core",
    "@hapi/hapi",
    "@adonisjs/core",
    "django",
    "flask",
    "fastapi",
    "starlette",
    "litestar",
    "quart",
    "sanic",
];

/// These serve too, but beside an API they are its front end.
const FULL_STACK: [&str; 4] = ["next", "nuxt", "@remix-run/node", "@sveltejs/kit"];

/// The folders with a manifest, up to two levels under `root`.
pub fn all(root: &Path) -> Vec<PathBuf> {
    let folders = sources::walk(root, 2).filter(|it| it.is_dir() && it != root);
    folders.filter(|folder| MANIFESTS.iter().any(|it| folder.join(it).is_file())).collect()
}

/// The package that an option such as `--workspace` means, by its folder or its name.
pub fn named(root: &Path, name: &str) -> Option<PathBuf> {
    let is_named = |folder: &PathBuf| {
        let package = read_data(&folder.join("package.json")).unwrap_or_default();
        package["name"].as_str().is_some_and(|it| it == name || it.ends_with(&format!("/{name}")))
    };
    let folder = root.join(name).canonicalize().ok().filter(|it| it.join("package.json").is_file());
    folder.or_else(|| all(root).into_iter().find(is_named))
}

pub fn has_framework(folder: &Path) -> bool {
    let dependencies = Dependencies::of(folder);
    FRAMEWORKS.iter().chain(&FULL_STACK).any(|it| dependencies.has(it))
}

/// The package that serves, or why none can be chosen.
pub fn server(root: &Path) -> Result<PathBuf, String> {
    let rank = |folder: &Path| {
        let dependencies = Dependencies::of(folder);
        let has_any = |names: &[&str]| names.iter().any(|it| dependencies.has(it));
        let has_framework = has_any(&FRAMEWORKS) || folder.join("manage.py").is_file();
        let has_data = dependencies.at_run_time().any(|it| Backing::of_driver(&it.name).is_some());
        let is_named = ["api", "server", "backend"].iter().any(|it| folder.ends_with(it));
        let serves = has_framework || has_any(&FULL_STACK) || sources::serve(folder);
        serves.then_some((is_named, has_framework, has_data))
    };
    let ranked: Vec<_> = all(root).into_iter().filter_map(|it| Some((rank(&it)?, it))).collect();
    let best = ranked.iter().map(|it| it.0).max();
    let best: Vec<_> = ranked.iter().filter(|it| Some(it.0) == best).map(|it| &it.1).collect();
    match best[..] {
        [] => Err("packages in folders: none is a server".to_owned()),
        [only] => Ok(only.clone()),
        _ => {
            let names: Vec<_> = best.iter().map(|it| display_name(it, root)).collect();
            Err(format!("packages in folders: any of {} may be the app", names.join(", ")))
        }
    }
}
