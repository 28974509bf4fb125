//! Tells from the text of a test, and of its helpers, whether it has a way to the app.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use uat_lang::source::read_text;

use super::runner_settings::{existing, with_endings};
use super::trial::Trial;
use super::{disabled_code, imports};
use crate::repair::runner::Runner;
use crate::repair::source;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Way {
    /// It runs a program, or takes a value from a setup file. Neither need be the app's.
    Indirect,
    /// It imports the app's code, or uses its address or a client of it.
    Direct,
}

static INDIRECT: LazyLock<Regex> = LazyLock::new(|| {
    source::regex(concat!(
        r"\b(?:subprocess|child_process|execa|pexpect|os\.environ)\b",
        // What Django finds by name.
        r"|\b(?:call_command|render_to_string|get_template|get_model|get_user_model|django\.urls)\b",
    ))
});
/// What a setup file hands to the tests, as in `globalThis.api = …` and `provide('port', …)`.
static HANDED: LazyLock<Regex> = LazyLock::new(|| {
    source::regex(
        r#"\b(?:global\w*|window|env|c|ctx|context)\.(\w+)\s*=[^=>]|\b(?:stubGlobal|stubEnv|provide)\(\s*['"](\w+)"#,
    )
});
static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    source::regex(concat!(
        r"UAT_URL|PLAYWRIGHT_TEST_BASE_URL|://(?:localhost|127\.[\d.]+|\[::1\]):|\blive_server\b",
        r"|\b(?:API|Test|Async)?Client\(|\bfetch\(",
        r"|(?:client|\brequest)\s*\.\s*(?:get|post|put|patch|delete|head|fetch)\(",
        // Not `data:` or `about:`.
        r#"|\.goto\(\s*(?:[^'"`\s]|['"`][^'"`:]*['"`$/])"#,
    ))
});
/// What a script imports in order to run it, as against its types.
static SCRIPT_IMPORT: LazyLock<Regex> = LazyLock::new(|| {
    source::regex(r#"\b(import\s+type\b[^'"]*)?(?:from|import|require)\s*\(?\s*['"]([^'"]+)"#)
});
static PYTHON_IMPORT: LazyLock<Regex> = LazyLock::new(|| {
    source::regex(r"(?m)^\s*(?:from\s+[\w.]+\s+import\s+(?:\([^)]*|.*)|import\s.*)")
});
static FIXTURE: LazyLock<Regex> = LazyLock::new(|| {
    source::regex(r#"(?s)@[\w.]*fixture\b(?:\([^)]*\bname\s*=\s*['"](\w+)|.*?\bdef\s+(\w+))"#)
});
/// Node's own modules that are likely names for a file too.
const BUILT_IN: [&str; 9] =
    ["assert", "crypto", "events", "fs", "http", "path", "stream", "url", "util"];

/// `setups` are the files that the runner loads before a test.
pub fn of<'a>(
    trial: &Trial,
    runner: Runner,
    mut setups: impl Iterator<Item = &'a PathBuf>,
) -> Option<Way> {
    let top = &trial.session.repo.top;
    let code = |it: &&PathBuf| !disabled_code::is_data(it);
    let files: Vec<_> = trial.kept.iter().chain(&trial.app).filter(code).collect();
    let takes_value = runner != Runner::Pytest
        && setups.any(|it| {
            names_one(&source::without_comments(&trial.text, false), &HANDED, &top.join(it))
        });
    let (mut used, mut way) = (vec![&trial.own], takes_value.then_some(Way::Indirect));
    let mut unread = used.clone();
    while let Some(path) = unread.pop() {
        if trial.app.contains(path) {
            return Some(Way::Direct);
        }
        let text = read_text(&top.join(path)).unwrap_or_default();
        let text = source::without_comments(&text, runner == Runner::Pytest);
        way = way.max(way_in(&text));
        let imported = match runner {
            Runner::Pytest => used_by_python(trial, &text, &files),
            _ => used_by_script(top, path, &text, &files),
        };
        for file in imported {
            if !used.contains(&file) {
                used.push(file);
                unread.push(file);
            }
        }
    }
    way
}

/// Whether `code` has one of the names that `defined` finds in `file`.
fn names_one(code: &str, defined: &Regex, file: &Path) -> bool {
    let text = read_text(file).unwrap_or_default();
    let mut names = defined.captures_iter(&text).filter_map(|it| it.get(1).or(it.get(2)));
    names.any(|it| imports::names(code).any(|name| name == it.as_str()))
}

pub fn way_in(text: &str) -> Option<Way> {
    ADDRESS
        .is_match(text)
        .then_some(Way::Direct)
        .or(INDIRECT.is_match(text).then_some(Way::Indirect))
}

/// Those of `files` that the script at `path` imports.
fn used_by_script<'a>(
    top: &Path,
    path: &Path,
    text: &str,
    files: &[&'a PathBuf],
) -> Vec<&'a PathBuf> {
    let imports = SCRIPT_IMPORT.captures_iter(text).filter(|it| it.get(1).is_none());
    let (mut exact, mut tails) = (Vec::new(), Vec::new());
    for name in imports.filter_map(|it| it.get(2)).map(|it| it.as_str()) {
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

/// Those of `files` that a module imports, or takes a fixture from.
fn used_by_python<'a>(trial: &Trial, text: &str, files: &[&'a PathBuf]) -> Vec<&'a PathBuf> {
    let code = source::without_prose(text, true);
    let statements: Vec<_> = PYTHON_IMPORT.find_iter(&code).map(|it| it.as_str()).collect();
    let is_used = |file: &&PathBuf| {
        statements.iter().any(|it| is_imported_by(it, file))
            || trial.kept.contains(file)
                && names_one(&code, &FIXTURE, &trial.session.repo.top.join(file))
    };
    let modules = files.iter().copied().filter(|it| it.extension().is_some_and(|it| it == "py"));
    modules.filter(is_used).collect()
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
    fn an_address_or_a_client_is_a_way_and_a_page_of_the_test_s_own_is_none() {
        for text in ["page.goto('/')", "page.goto(home)", "page.goto('cart')", "self.client.get(a)"]
        {
            assert_eq!(way_in(text), Some(Way::Direct), "{text}");
        }
        assert_eq!(way_in("page.goto('data:text/html,a'); page.goto('about:blank')"), None);
        assert_eq!(way_in("import subprocess"), Some(Way::Indirect));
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
