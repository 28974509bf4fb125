//! What pytest, Jest, Vitest and Playwright are configured to run before any test.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use uat_lang::source::read_text;

use super::trial_folder::INSTALLED;
use crate::repair::runner::Runner;
use crate::repair::source;

/// How the names of the files begin that may hold such a setting.
const SETTINGS: [&str; 6] = [
    "package.json",
    "jest.config.",
    "vitest.config.",
    "vitest.workspace.",
    "vite.config.",
    "playwright.config.",
];
/// What a setting may leave off a file's name.
const ENDINGS: [&str; 9] =
    ["", ".js", ".ts", ".mjs", ".cjs", ".jsx", ".tsx", "/index.js", "/index.ts"];

/// Its value is a list, a call or a string.
static SETTING: LazyLock<Regex> = LazyLock::new(|| {
    source::regex(
        r#"\b(?:setupFiles|setupFilesAfterEnv|globalSetup|globalTeardown)['"]?\s*:\s*(\[[^\]]*|[\w.]+\([^)]*|['"`][^,\n]*)"#,
    )
});
static PATH: LazyLock<Regex> =
    LazyLock::new(|| source::regex(r#"['"`](?:<rootDir>/|\$\{\w+\}/)?([^'"`\n]+)['"`]"#));
static EXPORT: LazyLock<Regex> = LazyLock::new(|| source::regex(r"(?m)^\s*export\s"));

/// Playwright's settings that start the app, and that run other tests first, such as a login.
static RUNS_FIRST: LazyLock<Regex> =
    LazyLock::new(|| source::regex(r"\b(?:webServer|dependencies)\b"));

/// Texts for the files that have the runner do something before a test, with which it does nothing.
/// `paths` are those of the tests and their settings, from `top`.
pub fn stand_ins(runner: Runner, top: &Path, paths: &[PathBuf]) -> Vec<(PathBuf, String)> {
    if runner == Runner::Pytest {
        let conftests = paths.iter().filter(|it| it.ends_with("conftest.py"));
        return conftests.map(|it| (it.clone(), String::new())).collect();
    }
    let Ok(top) = top.canonicalize() else { return Vec::new() };
    let of_setup = |file: PathBuf| {
        let file = file.canonicalize().ok()?;
        let path = file.strip_prefix(&top).ok()?;
        // The copy only links to what is installed, so a write there would reach the real file.
        let is_installed = path.iter().any(|name| INSTALLED.iter().any(|it| name == *it));
        let text = read_text(&file).ok()?;
        (!is_installed).then(|| (path.to_owned(), stand_in(&text).to_owned()))
    };
    let mut texts = Vec::new();
    for path in paths.iter().filter(|it| may_be_named_in(it)) {
        let file = top.join(path);
        let settings = read_text(&file).unwrap_or_default();
        let named = named_in(&settings).into_iter().map(|name| file.with_file_name(name));
        texts.extend(named.filter_map(of_setup));
        if path.file_stem().is_some_and(|it| it == "playwright.config")
            && RUNS_FIRST.is_match(&settings)
        {
            // Playwright ignores a key that it does not know.
            texts.push((path.clone(), RUNS_FIRST.replace_all(&settings, "${0}Off").into_owned()));
        }
    }
    texts
}

fn may_be_named_in(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    SETTINGS.iter().any(|it| name.starts_with(it))
}

/// Every path that the settings may mean, from their own folder.
fn named_in(settings: &str) -> Vec<PathBuf> {
    let values = SETTING.captures_iter(settings).filter_map(|it| it.get(1));
    let names = values.flat_map(|it| PATH.captures_iter(it.as_str()));
    names.flat_map(|name| ENDINGS.map(|ending| format!("{}{ending}", &name[1]).into())).collect()
}

/// A file that does nothing in the place of this one. A global setup has to export a function.
fn stand_in(text: &str) -> &'static str {
    if EXPORT.is_match(text) {
        "export default () => {};\n"
    } else if text.contains("module.exports") {
        "module.exports = () => {};\n"
    } else {
        ""
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_setup_file_is_found_however_jest_or_vitest_is_told_of_it() {
        for settings in [
            r#"{"jest": {"setupFilesAfterEnv": ["jest-extended", "<rootDir>/src/boot.js"], "a": "b"}}"#,
            "module.exports = { setupFiles: [\n  'src/boot',\n], a: 'b' }",
            "export default { test: { setupFiles: 'src/boot.js', a: 'b' } }",
            "export default { test: { globalSetup: path.resolve(__dirname, 'src/boot.js'), a: 'b' } }",
        ] {
            let named = named_in(settings);
            assert!(named.contains(&"src/boot.js".into()), "{settings}");
            assert!(!named.contains(&"b".into()), "{settings}");
        }
    }

    #[test]
    fn a_stand_in_is_the_same_kind_of_module() {
        assert_eq!(stand_in("import '../app';"), "");
        assert!(stand_in("import '../app';\nexport function setup() {}").starts_with("export"));
        assert!(stand_in("module.exports = require('../app');").starts_with("module.exports"));
    }
}
