//! Where a test's imports lead. A name alone does not tell: `path` is Node's, whatever the app has.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use uat_process::Spawn;

use crate::repair::halt::Result;
use crate::repair::test_host::TestHost;
use crate::repair::{runner, source};

static SCRIPT_IMPORT: LazyLock<Regex> = LazyLock::new(|| {
    source::regex(concat!(
        // A string is passed over, with any import that it quotes.
        r#""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`(?:\\.|[^`\\])*`|"#,
        r#"(?:^|[^.\w])(import\s+type\b[^'"]*)?(?:from|import|require)\s*\(?\s*['"]([^'"]+)['"]"#,
    ))
});
static PACKAGE: LazyLock<Regex> =
    LazyLock::new(|| source::regex(r"^((?:@[\w.-]+/)?\w[\w.-]*)(?:$|/[^?]*$)"));
static PYTHON_IMPORT: LazyLock<Regex> =
    LazyLock::new(|| source::regex(r"(?m)^\s*(?:from\s+(\w+)|import\s+(.+))"));
static PYTHON_MODULE_TEXT: LazyLock<Regex> = LazyLock::new(|| {
    source::regex(r"\bgetsource(?:lines)?\(|\bopen\(\s*[\w.]+\.__file__|\.__file__\)\.read_text")
});
/// Prints where each module of its arguments is, and imports none.
const FIND_MODULES: &str = "import importlib.util, sys
for spec in filter(None, map(importlib.util.find_spec, sys.argv[1:])):
    print(spec.origin, *(spec.submodule_search_locations or ()), sep='\\n')";

/// The installed packages that the script in `file` imports.
pub fn of_script(text: &str, file: &Path) -> Vec<PathBuf> {
    let code = source::without_comments(text, false);
    let packages = run_by_script(&code).filter_map(|it| PACKAGE.captures(it));
    packages.filter_map(|it| installed(&it[1], file)).collect()
}

/// What a script imports in order to run it, as against types and data.
pub fn run_by_script(code: &str) -> impl Iterator<Item = &str> {
    let imports = SCRIPT_IMPORT.captures_iter(code).filter(|it| it.get(1).is_none());
    imports.filter_map(|it| Some(it.get(2)?.as_str())).filter(|it| !it.ends_with("/package.json"))
}

/// The package, or the scope of packages, of this name, as seen from `file`.
pub fn installed(name: &str, file: &Path) -> Option<PathBuf> {
    file.ancestors().map(|it| it.join("node_modules").join(name)).find(|it| it.exists())
}

/// Where Python finds the modules that the test in `file` imports, from that file's folder.
pub fn of_python(text: &str, file: &Path, host: &TestHost) -> Result<Vec<PathBuf>> {
    let (folder, code) = (file.parent().unwrap_or(file), source::without_prose(text, true));
    let python = runner::python(folder);
    let words = [&*python, "-c", FIND_MODULES].into_iter().chain(python_modules(&code));
    let ran = host.capture(Spawn::program(words).dir(folder), None)?;
    Ok(ran.output.lines().map(PathBuf::from).filter(|it| it.is_absolute()).collect())
}

pub fn reads_a_python_module(text: &str) -> bool {
    PYTHON_MODULE_TEXT.is_match(&source::without_prose(text, true))
}

fn python_modules(code: &str) -> impl Iterator<Item = &str> {
    let lists = PYTHON_IMPORT.captures_iter(code).filter_map(|it| it.get(1).or(it.get(2)));
    let imports = lists.flat_map(|it| it.as_str().split(','));
    imports.filter_map(|it| names(it).next())
}

pub fn names(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|it| !it.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_s_import_in_a_string_or_of_types_is_not_run() {
        let code = r#"import a from 'a'; import type { B } from 'b'; const c = require("c");
            expect(text).toContain("import d from 'd'"); Buffer.from('e'); await import('f')"#;
        assert_eq!(run_by_script(code).collect::<Vec<_>>(), ["a", "c", "f"]);
    }

    #[test]
    fn each_module_of_a_python_import_is_found_by_its_first_name() {
        let code = "import os.path as p, shop\nfrom . import near\n  from money.cents import a, b";
        assert_eq!(python_modules(code).collect::<Vec<_>>(), ["os", "shop", "money"]);
    }
}
