//! What pytest, Jest, Vitest and Playwright load and run before any test.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use uat_lang::source::read_text;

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

/// Playwright's settings that start the app, or that log in to it before any test.
static NEEDS_SERVER: LazyLock<Regex> =
    LazyLock::new(|| source::regex(r"\b(?:webServer|dependencies|storageState)\b"));
/// A file of the project that a script imports, or that a runner's settings have it load.
static LOADED: LazyLock<Regex> = LazyLock::new(|| {
    source::regex(concat!(
        r#"\b(?:(?:from|import|require)\s*\(?|(?:preset|resolver|testEnvironment)['"]?\s*:)"#,
        r#"\s*['"](?:<rootDir>/([^'"]+)|(\.[^'"]+))"#,
    ))
});
static TRANSFORMS: LazyLock<Regex> =
    LazyLock::new(|| source::regex(r#"\btransform['"]?\s*:\s*\{[^}]*"#));
/// The settings of compilers and of what they call, and helpers for tests that lie among the app's code.
static SUPPORT: LazyLock<Regex> = LazyLock::new(|| {
    source::regex(concat!(
        r"(?:^|/)(?:[tj]sconfig\.|\.(?:babel|swc|postcss)rc|(?i:test[-_]?(?:util|helper))",
        r"|(?:babel|postcss|tailwind|uno|svelte|next|nuxt|astro)\.config\.",
        r"|(?:rollup|webpack|rspack|esbuild|tsup|tsdown|eslint|prettier|stylelint)\.(?:\w+\.)?config\.",
        r"|\.(?:eslint|prettier|stylelint)rc)",
    ))
});

/// Whether a file is there for the runner or the tests, though it is neither a test nor their settings.
pub fn is_named_as_support(path: &Path) -> bool {
    SUPPORT.is_match(&path.to_string_lossy())
}

/// The files that the settings among `paths` load, directly or not, but for those that `test` names.
/// All are from `top`.
pub fn loaded_files(top: &Path, paths: &[PathBuf], test: &str) -> Vec<PathBuf> {
    let loaded_by = |path: &Path| {
        let script = read_text(&top.join(path)).unwrap_or_default();
        let names = LOADED.captures_iter(&script).filter_map(|it| it.get(1).or(it.get(2)));
        let transforms =
            TRANSFORMS.find_iter(&script).flat_map(|it| PATH.captures_iter(it.as_str()));
        let names = names.chain(transforms.filter_map(|it| it.get(1)));
        existing(top, path, names.flat_map(|it| with_endings(it.as_str())).collect())
    };
    // By its last name, since an import may begin with an alias.
    let is_tested = |file: &Path| {
        let mut names = file.ancestors().filter_map(|it| it.file_stem()?.to_str());
        let name = names.find(|it| *it != "index").unwrap_or_default();
        ['\'', '"', '.', '/'].iter().any(|end| test.contains(&format!("/{name}{end}")))
    };
    let mut found = Vec::new();
    let mut unread: Vec<_> = paths.iter().filter(|it| may_be_named_in(it)).cloned().collect();
    while let Some(path) = unread.pop() {
        for file in loaded_by(&path) {
            if !found.contains(&file) && !is_tested(&file) {
                unread.push(file.clone());
                found.push(file);
            }
        }
    }
    found
}

/// Playwright's settings among `paths`, changed so that it starts nothing. It ignores unknown keys.
pub fn without_server(top: &Path, paths: &[PathBuf]) -> Vec<(PathBuf, String)> {
    let changed = |path: &PathBuf| {
        let text = read_text(&top.join(path)).ok()?;
        Some((path.clone(), NEEDS_SERVER.replace_all(&text, "${0}Off").into_owned()))
    };
    let is_playwright = |it: &&PathBuf| it.file_stem().is_some_and(|it| it == "playwright.config");
    paths.iter().filter(is_playwright).filter_map(changed).collect()
}

/// Texts for the scripts that a runner runs before a test, with which that cannot fail.
pub fn stand_ins(top: &Path, paths: &[PathBuf]) -> Vec<(PathBuf, String)> {
    let text_of = |path: &Path| read_text(&top.join(path)).unwrap_or_default();
    let settings = paths.iter().filter(|it| may_be_named_in(it));
    let scripts = settings.flat_map(|it| existing(top, it, named_in(&text_of(it))));
    scripts.map(|it| (it.clone(), stand_in(&text_of(&it)).to_owned())).collect()
}

/// A test that passes wherever the runner can run at all.
pub fn empty_test(runner: Runner) -> &'static str {
    match runner {
        Runner::Pytest => "def test_nothing():\n    pass\n",
        Runner::Playwright => "import { test } from '@playwright/test';\ntest('a', () => {});\n",
        Runner::Vitest => "import { test } from 'vitest';\ntest('a', () => {});\n",
        _ => "// @ts-nocheck\ntest('a', () => {});\n",
    }
}

/// Those of `names` that are files of the project beside `path`, as paths from `top`.
pub fn existing(top: &Path, path: &Path, names: Vec<PathBuf>) -> Vec<PathBuf> {
    let Ok(top) = top.canonicalize() else { return Vec::new() };
    let within = |name: PathBuf| {
        let file = top.join(path).with_file_name(name).canonicalize().ok()?;
        Some(file.strip_prefix(&top).ok().filter(|_| file.is_file())?.to_owned())
    };
    names.into_iter().filter_map(within).collect()
}

/// TypeScript has `./a.js` stand for `./a.ts`.
pub fn with_endings(name: &str) -> [PathBuf; ENDINGS.len()] {
    let name = name.strip_suffix(".js").unwrap_or(name);
    ENDINGS.map(|ending| format!("{name}{ending}").into())
}

fn may_be_named_in(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    SETTINGS.iter().any(|it| name.starts_with(it))
}

/// Every path that the settings may mean, from their own folder.
fn named_in(settings: &str) -> Vec<PathBuf> {
    let values = SETTING.captures_iter(settings).filter_map(|it| it.get(1));
    let names = values.flat_map(|it| PATH.captures_iter(it.as_str()));
    names.flat_map(|name| with_endings(&name[1])).collect()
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
