//! Finds a path that the app is known to serve, without running it.

use std::sync::LazyLock;

use regex::Regex;
use uat_engine::project::detect::{Detected, sources};
use uat_lang::source::read_text;

const HEALTH: [&str; 5] = ["healthz", "health", "healthcheck", "livez", "ping"];

/// What can be expected of a GET of a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Promise {
    Succeeds,
    /// It may want a login or parameters.
    Exists,
    None,
}

/// A health check, else the home page, else any path without parameters.
pub fn best(app: &Detected) -> Option<(String, Promise)> {
    let mut paths = app.paths.clone();
    paths.extend(declared(&sources::texts(&app.home).collect::<Vec<_>>()));
    let is_health = |path: &&String| path.rsplit('/').next().is_some_and(|it| HEALTH.contains(&it));
    if let Some(health) = paths.iter().find(is_health) {
        return Some((health.clone(), Promise::Succeeds));
    }
    let package = read_text(&app.home.join("package.json")).unwrap_or_default();
    let is_vite_site = package.contains(r#""dev": "vite""#) || package.contains(r#""dev":"vite""#);
    if app.start.contains("http.server")
        || is_vite_site && app.home.join("index.html").exists() && app.start.ends_with(" dev")
    {
        return Some(("/".to_owned(), Promise::Succeeds));
    }
    let path = paths.iter().find(|it| *it == "/").or(paths.iter().find(|it| is_harmless(it)));
    path.map(|it| (it.clone(), Promise::Exists))
}

/// Some apps act on a GET, and a stream never ends.
fn is_harmless(path: &str) -> bool {
    let words = [
        "delete", "reset", "clear", "shutdown", "logout", "seed", "init", "stream", "events", "ws",
    ];
    !path.split(['/', '-', '_']).any(|it| words.contains(&it))
}

/// The GET routes in the code that cannot have been mounted under a prefix.
fn declared(texts: &[String]) -> Vec<String> {
    static ROUTE: LazyLock<Regex> = LazyLock::new(|| {
        let path = r#"["'](/[\w./-]*)["']"#;
        let forms = [
            // Express, Flask and FastAPI
            format!(r"(?m)^[ \t]*@?app\.get\(\s*{path}"),
            format!(r#"(?m)^@app\.route\(\s*{path}\s*(?:\)|,[^)\n]*["']GET["'])"#),
            // Axum, Actix and Rocket
            format!(r"(?m)^[^/\n]*\.route\(\s*{path},\s*(?:\w+::)*get\("),
            format!(r"(?m)^#\[get\({path}"),
            // By hand, where the method is not known
            r#"\b(?:url|path|pathname) *===? *["'](/healthz?)["']"#.to_owned(),
        ];
        Regex::new(&forms.join("|")).expect("it is valid")
    });
    static PREFIX: LazyLock<Regex> = LazyLock::new(|| {
        let forms = r#"\.nest\(|web::scope\(|\.mount\(\s*"/[^"]+",\s*routes|\.basePath\(|\.register\(|app\.route\(\s*["'][^"']*["'],\s*\w+\s*\)"#;
        Regex::new(forms).expect("it is valid")
    });
    if texts.iter().any(|it| PREFIX.is_match(it)) {
        return Vec::new();
    }
    let routes = texts.iter().flat_map(|text| ROUTE.captures_iter(text));
    routes.filter_map(|it| Some(it.iter().skip(1).flatten().next()?.as_str().to_owned())).collect()
}
