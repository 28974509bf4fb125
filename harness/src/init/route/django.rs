//! The routes of a Django project, from its `ROOT_URLCONF` down.

use std::sync::LazyLock;

use regex::Regex;
use uat_engine::project::detect::sources::SourceFile;

use super::Route;
use super::mounts::{Mounts, arguments, python_module, string, written_in};

pub fn routes(code: &[SourceFile]) -> Vec<Route> {
    static ROOT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?m)^ROOT_URLCONF *= *["']([\w.]+)"#).expect("it is valid"));
    // Deeper ones are in a list that is included, or under a condition.
    static PATH: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^(?: {2,4}|\t|urlpatterns *\+?= *\[)path\(").expect("it is valid")
    });
    let router = |file: &SourceFile| (file.path.clone(), String::new());
    let mut all = Mounts::default();
    for file in written_in(code, &["py"]) {
        let root = ROOT.captures(&file.text).and_then(|it| python_module(code, &file.path, &it[1]));
        all.apps.extend(root.map(router));
        for call in
            PATH.find_iter(&file.text).filter(|it| is_in_urlpatterns(&file.text[..it.end()]))
        {
            let [path, view, ..] = arguments(&file.text[call.end()..])[..] else { continue };
            let Some(path) = string(path).map(|it| format!("/{it}")) else { continue };
            if view.starts_with("include(") {
                let name = view.split(['"', '\'']).nth(1).filter(|_| !view.contains('['));
                let inner = name.and_then(|it| python_module(code, &file.path, it));
                all.inner.extend(inner.map(|it| (router(file), Route::open(path), router(it))));
            } else if view == "admin.site.urls" {
                // It is the last choice, as it shows nothing of the project's own code.
                all.routes.push((router(file), Route { path: path + "login/", is_guarded: true }));
            } else if view.rsplit('.').next() != Some("urls") {
                all.routes.push((router(file), Route::open(path)));
            }
        }
    }
    all.whole_paths()
}

/// Whether the last statement at the top level of `code` adds to `urlpatterns`.
fn is_in_urlpatterns(code: &str) -> bool {
    let statement = code.lines().rfind(|it| it.starts_with(char::is_alphabetic));
    statement.is_some_and(|it| it.starts_with("urlpatterns") && !it.contains("i18n_patterns"))
}
