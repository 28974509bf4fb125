//! Where a test's imports lead. A name alone does not tell: `path` is Node's, whatever the app has.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use uat_lang::source::{Source, parse, read_text};
use uat_process::Spawn;

use crate::repair::halt::Result;
use crate::repair::test_host::TestHost;
use crate::repair::{runner, source};

static SCRIPT_IMPORT: LazyLock<Regex> = LazyLock::new(|| {
    source::regex(r#"\b(?:from|import|require)\s*\(?\s*['"]((?:@[\w.-]+/)?\w[\w.-]*)['"/]"#)
});
static PYTHON_IMPORT: LazyLock<Regex> =
    LazyLock::new(|| source::regex(r"(?m)^\s*(?:from\s+(\w+)|import\s+(.+))"));
/// Prints where each module of its arguments is, and imports none.
const FIND_MODULES: &str = "import importlib.util, sys
for spec in filter(None, map(importlib.util.find_spec, sys.argv[1:])):
    print(spec.origin, *(spec.submodule_search_locations or ()), sep='\\n')";

static RUST_WAY_OUT: LazyLock<Regex> =
    LazyLock::new(|| source::regex(r"\b(?:Command|TcpStream)\b"));
/// A string that is the path of a source file or of their folder.
static RUST_SOURCE_PATH: LazyLock<Regex> =
    LazyLock::new(|| source::regex(r#""(?:[^"\s]*\.rs|(?:[^"\s]*/)?src/?)""#));
/// What leads to the app and nowhere else: its programs, its address, or a module of its own.
static RUST_WAY_TO_APP: LazyLock<Regex> = LazyLock::new(|| {
    source::regex(
        r#"CARGO_BIN_EXE|cargo_bin|"cargo"|"CARGO"|UAT_URL|TcpStream|"\w+://|\bmod\s+\w+\s*;|\binclude!"#,
    )
});
static RUST_STD_USE: LazyLock<Regex> =
    LazyLock::new(|| source::regex(r"\buse\s+(?:std|core|alloc)::[^;]*;"));
/// The first name of a path, unless it begins with a capital.
static RUST_PATH: LazyLock<Regex> = LazyLock::new(|| source::regex(r"[^:.\w]([a-z_]\w*)::\s*[^<]"));
static RUST_BUILT_IN: LazyLock<Regex> =
    LazyLock::new(|| source::regex(r"^(?:std|core|alloc|str|char|bool|[iuf]\d+|[iu]size)$"));

/// The installed packages that the script in `file` imports.
pub fn of_script(text: &str, file: &Path) -> Vec<PathBuf> {
    let installed = |name: &str| {
        file.ancestors().map(|it| it.join("node_modules").join(name)).find(|it| it.exists())
    };
    SCRIPT_IMPORT.captures_iter(text).filter_map(|it| installed(&it[1])).collect()
}

/// Where Python finds the modules that the test in `file` imports, from that file's folder.
pub fn of_python(text: &str, file: &Path, host: &TestHost) -> Result<Vec<PathBuf>> {
    let (folder, code) = (file.parent().unwrap_or(file), source::without_prose(text, true));
    let python = runner::python(folder);
    let words = [&*python, "-c", FIND_MODULES].into_iter().chain(python_modules(&code));
    let ran = host.capture(Spawn::program(words).dir(folder), None)?;
    Ok(ran.output.lines().map(PathBuf::from).filter(|it| it.is_absolute()).collect())
}

fn python_modules(code: &str) -> impl Iterator<Item = &str> {
    let lists = PYTHON_IMPORT.captures_iter(code).filter_map(|it| it.get(1).or(it.get(2)));
    let imports = lists.flat_map(|it| it.as_str().split(','));
    imports.filter_map(|it| names(it).next())
}

/// The name under which a Cargo.toml's library is used.
pub fn crate_name(manifest: &Path) -> Option<String> {
    let manifest = parse(&Source::new(manifest, "", read_text(manifest).ok()?)).ok()?.to_json();
    let name = ["lib", "package"].iter().find_map(|it| manifest.get(*it)?.get("name"))?;
    Some(name.as_str()?.replace('-', "_"))
}

/// Whether a Rust test uses another crate or module, a program or a connection. If it names a source
/// file, any crate or program may only be there to search that. Then just `own_crates` count.
pub fn rust_test_leads_out(text: &str, own_crates: &[String]) -> bool {
    let code = source::without_prose(text, false);
    let mut roots = RUST_PATH.captures_iter(&code);
    if RUST_SOURCE_PATH.is_match(text) {
        return RUST_WAY_TO_APP.is_match(text)
            || roots.any(|root| own_crates.iter().any(|it| *it == root[1]));
    }
    let of_std: Vec<_> = RUST_STD_USE.find_iter(&code).flat_map(|it| names(it.as_str())).collect();
    RUST_WAY_OUT.is_match(&code)
        || roots.any(|it| !RUST_BUILT_IN.is_match(&it[1]) && !of_std.contains(&&it[1]))
}

fn names(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|it| !it.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stays_within_std(text: &str) -> bool {
        !rust_test_leads_out(text, &["calc".to_owned()])
    }

    #[test]
    fn a_rust_test_that_names_a_source_file_has_to_use_the_app_itself() {
        let reads = r#"fn a() { let b = include_str!("../src/lib.rs"); }"#;
        for other in ["use regex::Regex;", r#"fn c() { Command::new("grep"); }"#] {
            assert!(stays_within_std(&format!("{other} {reads}")), "{other}");
        }
        for own in ["use calc::double;", r#"const C: &str = env!("CARGO_BIN_EXE_calc");"#] {
            assert!(!stays_within_std(&format!("{own} {reads}")), "{own}");
        }
    }

    #[test]
    fn a_rust_test_reaches_the_app_through_a_crate_a_program_or_a_connection() {
        assert!(stays_within_std("use std::fmt; fn a() { String::from(\"calc::b\"); } // calc::c"));
        assert!(stays_within_std("fn a() { b.parse::<u8>(); }"));
        assert!(stays_within_std("use std::{cmp, io::Read}; fn a() { cmp::max(u8::MAX, 1); }"));
        for text in ["use calc::double;", "use std::process::Command;", "fn a() { ureq::get(b); }"]
        {
            assert!(!stays_within_std(text), "{text}");
        }
    }

    #[test]
    fn each_module_of_a_python_import_is_found_by_its_first_name() {
        let code = "import os.path as p, shop\nfrom . import near\n  from money.cents import a, b";
        assert_eq!(python_modules(code).collect::<Vec<_>>(), ["os", "shop", "money"]);
    }
}
