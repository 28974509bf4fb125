//! The files that Jest, Vitest and Playwright are configured to run before any test.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::source;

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

pub fn may_be_named_in(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    SETTINGS.iter().any(|it| name.starts_with(it))
}

/// Every path that the settings may mean, from their own folder.
pub fn named_in(settings: &str) -> Vec<PathBuf> {
    let values = SETTING.captures_iter(settings).filter_map(|it| it.get(1));
    let names = values.flat_map(|it| PATH.captures_iter(it.as_str()));
    names.flat_map(|name| ENDINGS.map(|ending| format!("{}{ending}", &name[1]).into())).collect()
}

/// A file that does nothing in the place of this one. A global setup has to export a function.
pub fn stand_in(text: &str) -> &'static str {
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
