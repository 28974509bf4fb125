//! Finds paths that the app is known to serve, without running it.

mod django;
mod mounts;
mod nest;
mod node;
pub mod openapi;
mod python;

use std::sync::LazyLock;

use regex::Regex;
use uat_engine::project::detect::Detected;
use uat_engine::project::detect::sources::SourceFile;
use uat_lang::source::read_text;

use super::world::Variables;

const HEALTH: [&str; 7] =
    ["healthz", "health", "healthcheck", "health-check", "health_check", "livez", "ping"];

/// What can be expected of a GET of a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Promise {
    Succeeds,
    /// It may want a login.
    TakesNoInput,
    /// It may want a login or parameters.
    Exists,
    None,
}

/// A path that takes a GET.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Route {
    pub path: String,
    /// Whether it shows signs of wanting a login.
    pub is_guarded: bool,
}

impl Route {
    fn open(path: impl Into<String>) -> Self {
        Self { path: path.into(), is_guarded: false }
    }

    fn words(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.path.split('/').filter(|it| !it.is_empty())
    }

    /// It has no parameter. Some apps act on a GET, a stream never ends, and a sign-in may lead away.
    fn can_be_asked(&self) -> bool {
        let words = [
            "delete", "reset", "clear", "shutdown", "logout", "seed", "init", "stream", "events",
            "ws", "trigger", "error", "errors", "oauth", "oauth2", "callback", "redirect",
            "export",
        ];
        self.path.chars().all(|it| it.is_ascii_alphanumeric() || "/._-".contains(it))
            && !self.path.split(['/', '-', '_']).any(|it| words.contains(&it))
    }

    /// Whether it looks like a list of records, such as `/api/books`.
    fn is_list(&self) -> bool {
        let others = ["docs", "status", "metrics", "settings"];
        self.words().next_back().is_some_and(|it| it.ends_with('s') && !others.contains(&it))
    }
}

/// The routes that can be asked for, those of the README and of the code first.
pub fn all(
    app: &Detected,
    code: &[SourceFile],
    variables: &Variables,
    document: Option<&openapi::Document>,
) -> Vec<Route> {
    let mut routes: Vec<_> = app.paths.iter().map(Route::open).collect();
    routes.extend(node::routes(code));
    routes.extend(python::routes(code));
    routes.extend(django::routes(code));
    routes.extend(nest::routes(code, variables));
    routes.extend(unmounted(code));
    routes.retain(Route::can_be_asked);
    // The document may be out of date, or be that of an API that the app calls.
    if let Some(document) = document.filter(|_| routes.is_empty()) {
        routes.extend(document.routes.iter().filter(|it| it.can_be_asked()).cloned());
    }
    routes
}

/// A health check, else the home page, else a list, else any path.
pub fn best(app: &Detected, routes: &[Route]) -> Option<(String, Promise)> {
    let is_health = |it: &&Route| it.words().next_back().is_some_and(|it| HEALTH.contains(&it));
    if let Some(health) = routes.iter().filter(|it| !it.is_guarded).find(is_health) {
        return Some((health.path.clone(), Promise::Succeeds));
    }
    let package = read_text(&app.home.join("package.json")).unwrap_or_default();
    let is_vite_site = package.contains(r#""dev": "vite""#) || package.contains(r#""dev":"vite""#);
    if app.start.contains("http.server")
        || is_vite_site && app.home.join("index.html").exists() && app.start.ends_with(" dev")
    {
        return Some(("/".to_owned(), Promise::Succeeds));
    }
    let best = routes.iter().min_by_key(|it| (it.path != "/", it.is_guarded, !it.is_list()));
    let promise = |it: &Route| {
        if it.path == "/" || it.is_list() { Promise::TakesNoInput } else { Promise::Exists }
    };
    best.map(|it| (it.path.clone(), promise(it)))
}

/// A list that wants no login. It is likely to be read from the database, as a home page is not.
pub fn list(routes: &[Route]) -> Option<&str> {
    let lists = routes.iter().filter(|it| it.is_list() && !it.is_guarded);
    lists.min_by_key(|it| it.words().count()).map(|it| it.path.as_str())
}

/// Where a request for `path` is sent on to, if that wants a login.
pub fn login_before<'a>(path: &str, routes: &'a [Route]) -> Option<&'a str> {
    let is_guarded = routes.iter().any(|it| it.path == path && it.is_guarded);
    let logins = routes.iter().filter(|it| is_guarded && !it.is_guarded && is_login(&it.path));
    logins.min_by_key(|it| it.words().count()).map(|it| it.path.as_str())
}

pub fn is_login(path: &str) -> bool {
    let last = path.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    ["login", "signin", "sign-in", "sign_in"].contains(&last)
}

/// Whether the code that goes with a route speaks of a login.
fn is_guard(code: &str) -> bool {
    let code = code.to_lowercase();
    ["auth", "login_required", "guard", "token", "current", "protect", "permission"]
        .iter()
        .any(|it| code.replace("author", "").contains(it) || code.contains("authoriz"))
}

/// The GET routes of Rust frameworks and of plain servers, unless some have a prefix.
fn unmounted(code: &[SourceFile]) -> Vec<Route> {
    static ROUTE: LazyLock<Regex> = LazyLock::new(|| {
        let path = r#"["'](/[\w./-]*)["']"#;
        let forms = [
            // Axum, Actix and Rocket
            format!(r"(?m)^[^/\n]*\.route\(\s*{path},\s*(?:\w+::)*get\("),
            format!(r"(?m)^#\[get\({path}"),
            // By hand, where the method is not known
            r#"\b(?:url|path|pathname) *===? *["'](/healthz?)["']"#.to_owned(),
        ];
        Regex::new(&forms.join("|")).expect("it is valid")
    });
    static PREFIX: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"\.nest\(|web::scope\(|\.mount\(\s*"/[^"]+",\s*routes"#).expect("it is valid")
    });
    if code.iter().any(|it| PREFIX.is_match(&it.text)) {
        return Vec::new();
    }
    let routes = code.iter().flat_map(|file| ROUTE.captures_iter(&file.text));
    routes
        .filter_map(|it| Some(Route::open(it.iter().skip(1).flatten().next()?.as_str())))
        .collect()
}
