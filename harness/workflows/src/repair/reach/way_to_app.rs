//! Tells from the text of a test, and of its helpers, whether it has a way to the app.
//!
//! That counts only where a trial cannot see the test meet the app.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use uat_lang::source::read_text;

use super::runner_settings::{FIXTURE, existing, with_endings};
use super::trial::Trial;
use super::{disabled_code, imports};
use crate::repair::runner::Runner;
use crate::repair::source;

#[derive(Debug, Default, Clone, Copy)]
pub struct Ways {
    /// An import of the test, or of a helper that it imports, is of the app's code.
    pub imports_app: bool,
    /// It makes a request, or calls on Django for a part of the app.
    pub calls_app: bool,
    /// It may read files or run programs, and so may look at the app's code.
    pub reads_files: bool,
}

/// In code whose strings are empty.
static CALL: LazyLock<Regex> = LazyLock::new(|| {
    source::regex(concat!(
        r"(?i:client|\b(?:requests?|httpx|axios))\s*\.\s*(?:get|post|put|patch|delete|head|fetch)\(",
        r"|\b(?:fetch|urlopen|(?:API|Test|Async)?Client)\(|\blive_server\b",
    ))
});
/// What has Django find a part of the app by its name.
static DJANGO_CALL: LazyLock<Regex> = LazyLock::new(|| {
    source::regex(concat!(
        r"\b(?:call_command|render_to_string|get_template|get_model|get_user_model)\(",
        r"|[^.\w](?:reverse|resolve)\(",
    ))
});
/// Not to `data:` or `about:`.
static VISIT: LazyLock<Regex> =
    LazyLock::new(|| source::regex(r#"\.goto\(\s*(?:[^'"`\s]|['"`](?:http|[^'"`:]*['"`$/]))"#));
static READING: LazyLock<Regex> = LazyLock::new(|| {
    source::regex(concat!(
        r"open\(|\bread_?(?i:text|bytes|file|dir)|\?raw\b|\bos\.(?:system|stat|walk|listdir|path)",
        r"|\b(?:fs|io|pathlib|shutil|glob|inspect|importlib|linecache|fileinput|Bun|Deno)\b",
        r"|\b(?:subprocess|child_process|execa|pexpect)\b",
    ))
});
static PYTHON_IMPORT: LazyLock<Regex> = LazyLock::new(|| {
    source::regex(r"(?m)^\s*(?:from\s+[\w.]+\s+import\s+(?:\([^)]*|.*)|import\s.*)")
});
/// Node's own modules that are likely names for a file too.
const BUILT_IN: [&str; 9] =
    ["assert", "crypto", "events", "fs", "http", "path", "stream", "url", "util"];

pub fn of(trial: &Trial, runner: Runner) -> Ways {
    let (top, is_python) = (&trial.session.repo.top, runner == Runner::Pytest);
    let code = |it: &&PathBuf| !disabled_code::is_data(it);
    let files: Vec<_> = trial.kept.iter().chain(&trial.app).filter(code).collect();
    // Each with whether it is imported. What a file of fixtures imports may be for other tests.
    let (mut used, mut ways) = (vec![(&trial.own, true)], Ways::default());
    let mut unread = used.clone();
    while let Some((path, is_imported)) = unread.pop() {
        if trial.app.contains(path) {
            ways.imports_app |= is_imported;
            continue;
        }
        let text = read_text(&top.join(path)).unwrap_or_default();
        let text = source::without_comments(&text, is_python);
        ways.calls_app |= is_imported && has_call(&text, is_python);
        ways.reads_files |= READING.is_match(&text);
        let (imported, fixtures) = if is_python {
            used_by_python(trial, &text, &files)
        } else {
            (used_by_script(top, path, &text, &files), Vec::new())
        };
        let imported = imported.into_iter().map(|it| (it, is_imported));
        for file in imported.chain(fixtures.into_iter().map(|it| (it, false))) {
            if !used.contains(&file) {
                used.push(file);
                unread.push(file);
            }
        }
    }
    ways
}

fn has_call(text: &str, is_python: bool) -> bool {
    let code = source::without_prose(text, is_python);
    CALL.is_match(&code) || is_python && DJANGO_CALL.is_match(&code) || VISIT.is_match(text)
}

/// Whether `code` names a fixture that `file` has.
fn takes_a_fixture(code: &str, file: &Path) -> bool {
    let text = read_text(file).unwrap_or_default();
    let mut names = FIXTURE.captures_iter(&text).filter_map(|it| it.get(1).or(it.get(2)));
    names.any(|it| imports::names(code).any(|name| name == it.as_str()))
}

/// Those of `files` that the script at `path` imports.
fn used_by_script<'a>(
    top: &Path,
    path: &Path,
    text: &str,
    files: &[&'a PathBuf],
) -> Vec<&'a PathBuf> {
    let (mut exact, mut tails) = (Vec::new(), Vec::new());
    for name in imports::run_by_script(text) {
        // An alias, as in `@/cart`, `~cart` and `$lib/cart`, stands for some folder.
        let bare = name.trim_start_matches(['@', '~', '#', '$']);
        let (first, tail) = name.split_once('/').unwrap_or((name, bare));
        if name.starts_with('.') {
            exact.extend(existing(top, path, with_endings(name).into()));
        } else if !BUILT_IN.contains(&first) && imports::installed(first, &top.join(path)).is_none()
        {
            tails.extend(with_endings(tail));
        }
    }
    let is_used =
        |file: &&PathBuf| exact.contains(file) || tails.iter().any(|it| file.ends_with(it));
    files.iter().copied().filter(is_used).collect()
}

/// Those of `files` that a module imports, and those that it only takes a fixture from.
fn used_by_python<'a>(
    trial: &Trial,
    text: &str,
    files: &[&'a PathBuf],
) -> (Vec<&'a PathBuf>, Vec<&'a PathBuf>) {
    let code = source::without_prose(text, true);
    let statements: Vec<_> = PYTHON_IMPORT.find_iter(&code).map(|it| it.as_str()).collect();
    let modules = files.iter().copied().filter(|it| it.extension().is_some_and(|it| it == "py"));
    let (imported, mut others): (Vec<_>, Vec<_>) =
        modules.partition(|file| statements.iter().any(|it| is_imported_by(it, file)));
    others.retain(|it| {
        trial.kept.contains(it) && takes_a_fixture(&code, &trial.session.repo.top.join(it))
    });
    (imported, others)
}

/// The statement names the module, and begins in the project, as `django.db.models` does not.
fn is_imported_by(statement: &str, module: &Path) -> bool {
    let module = module.with_extension("");
    let parts: Vec<_> = module.iter().filter(|it| *it != "__init__").collect();
    let names: Vec<_> = imports::names(statement).skip(1).collect();
    let is_relative = statement.split_whitespace().nth(1).is_some_and(|it| it.starts_with('.'));
    let begins_within =
        is_relative || parts.iter().any(|it| names.first().is_some_and(|name| it == name));
    begins_within && parts.last().is_some_and(|last| names.iter().any(|it| it == last))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_is_a_call_and_a_page_of_the_test_s_own_or_a_string_is_none() {
        for text in ["page.goto('/')", "page.goto(home)", "page.goto('cart')", "self.client.get(a)"]
        {
            assert!(has_call(text, false), "{text}");
        }
        for text in ["page.goto('data:text/html,a')", "page.goto('about:blank')", "a('fetch(')"] {
            assert!(!has_call(text, false), "{text}");
        }
    }

    #[test]
    fn a_python_module_is_imported_only_by_a_statement_that_begins_in_the_project() {
        let models = Path::new("src/shop/models.py");
        for statement in ["from shop import models", "import shop.models", "from ..models import A"]
        {
            assert!(is_imported_by(statement, models), "{statement}");
        }
        assert!(!is_imported_by("from django.db import models", models));
        assert!(is_imported_by("from shop import app", Path::new("shop/__init__.py")));
    }

    #[test]
    fn a_script_uses_a_file_through_an_alias_but_not_for_its_types() {
        let files = ["src/cart.ts", "src/order/index.ts", "src/types.ts"].map(PathBuf::from);
        let text =
            "import { a } from '@/cart'; import type { B } from '@/types'; require('~order')";
        let all: Vec<_> = files.iter().collect();
        assert_eq!(used_by_script(Path::new("/none"), Path::new("a.ts"), text, &all), all[..2]);
    }
}
