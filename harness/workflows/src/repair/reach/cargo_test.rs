//! Tells whether a cargo test reaches the app. A copy would mean building every dependency again.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use regex::Regex;
use uat_lang::source::{Source, parse, read_text};

use super::dead_end::DeadEnd;
use super::imports::names;
use super::marks::Marks;
use super::{Reach, project_without_app};
use crate::repair::halt::Result;
use crate::repair::source;
use crate::repair::test_host::TestHost;

const NO_WAY: &str = "it fails without the app, but uses neither the project's crate or binary, nor \
                      UAT_URL";

/// What runs one of the app's programs, or takes in its code.
static OWN_PROGRAM: LazyLock<Regex> = LazyLock::new(|| {
    source::regex(
        r#"CARGO_BIN_EXE|cargo_bin|"target/(?:debug|release)/|"(?:cargo|CARGO)"[^;]*"run""#,
    )
});
static RUNS: LazyLock<Regex> = LazyLock::new(|| source::regex(r"\bCommand\b|\bcmd!|cargo_bin_cmd"));
static OWN_FILE: LazyLock<Regex> = LazyLock::new(|| source::regex(r"#\[path\b|\binclude!"));
/// The start of an item, as rustfmt lays it out.
static ITEM: LazyLock<Regex> = LazyLock::new(|| source::regex(r"(?m)^(?:#.*\]\s*\n)*[a-z#].*"));
static ALWAYS_USED: LazyLock<Regex> = LazyLock::new(|| source::regex(r"#\[[\w:]*test|::\*;"));
/// What an item is called. That of a `use` or an `impl` is any name in its head.
static NAME: LazyLock<Regex> = LazyLock::new(|| {
    source::regex(concat!(
        r"\b(?:use\s+(?:\w+::)?([^;]*)|impl\b([^{]*)",
        r"|(?:fn|struct|enum|const|static|type|trait|mod|macro_rules!)\s+(?:fn\s+)?(\w+))",
    ))
});
static MODULE: LazyLock<Regex> = LazyLock::new(|| source::regex(r"\bmod\s+(\w+)\s*[;{]"));
/// The first name of a path.
static ROOT: LazyLock<Regex> =
    LazyLock::new(|| source::regex(r"\b(?:use|crate)\s+(?:::)?(\w+)|[^:.\w](?:::)?(\w+)::"));

/// Of the test in `file`. `manifests` are the repository's Cargo.toml files.
pub fn reach(
    host: &TestHost,
    file: &Path,
    manifests: impl Iterator<Item = PathBuf>,
) -> Result<Reach> {
    let crates: Vec<_> = manifests.filter_map(|it| crate_name(&it)).collect();
    if uses_own_code(&with_helpers(file), &crates) {
        return Ok(Reach::Shown);
    }
    // So it runs none of the app's code, and can be tried where it is.
    let marks = Arc::new(Marks::new(Vec::new())?);
    let url = DeadEnd::on_any_port(&marks)?;
    let _fixed = DeadEnd::open_at(&project_without_app::fixed_addresses(&host.project), &marks);
    let passes = host.cargo_test_passes(file, &format!("http://{}", url.address))?;
    Ok(match (passes, marks.count() > 0) {
        (true, meets_app) => Reach::Never { meets_app },
        (false, true) => Reach::Shown,
        (false, false) => Reach::Unseen(NO_WAY.into()),
    })
}

fn with_helpers(file: &Path) -> String {
    let text = read_text(file).unwrap_or_default();
    let modules = MODULE.captures_iter(&text).flat_map(|name| {
        [".rs", "/mod.rs"].map(|ending| file.with_file_name(format!("{}{ending}", &name[1])))
    });
    let helpers: String = modules.filter_map(|it| Some(read_text(&it).ok()? + "\n")).collect();
    format!("{text}\n{helpers}")
}

/// The name under which a Cargo.toml's library is used.
fn crate_name(manifest: &Path) -> Option<String> {
    let manifest = parse(&Source::new(manifest, "", read_text(manifest).ok()?)).ok()?.to_json();
    let name = ["lib", "package"].iter().find_map(|it| manifest.get(*it)?.get("name"))?;
    Some(name.as_str()?.replace('-', "_"))
}

fn uses_own_code(text: &str, own_crates: &[String]) -> bool {
    let text = source::without_comments(text, false);
    let modules: Vec<_> = MODULE.captures_iter(&text).map(|it| it[1].to_owned()).collect();
    let used = used_by_tests(&text);
    let code = source::without_prose(&used, false);
    let mut roots = ROOT.captures_iter(&code).filter_map(|it| it.get(1).or(it.get(2)));
    roots.any(|root| own_crates.iter().any(|it| it == root.as_str() && !modules.contains(it)))
        || OWN_PROGRAM.is_match(&used) && RUNS.is_match(&code)
        || OWN_FILE.is_match(&code)
}

/// The tests, and the items that they name, directly or not. A helper has items for other tests too.
fn used_by_tests(text: &str) -> String {
    let starts: Vec<_> = ITEM.find_iter(text).map(|it| it.start()).chain([text.len()]).collect();
    let items = starts.windows(2).map(|it| &text[it[0]..it[1]]);
    let is_root = |it: &&str| ALWAYS_USED.is_match(it);
    let (mut used, mut others): (Vec<_>, Vec<_>) = items.partition(is_root);
    loop {
        let code = source::without_prose(&used.concat(), false).into_owned();
        let is_named = |item: &mut &str| {
            let head = NAME.captures(item).and_then(|it| it.iter().skip(1).flatten().next());
            head.is_none_or(|head| names(head.as_str()).any(|own| names(&code).any(|it| it == own)))
        };
        let named: Vec<_> = others.extract_if(.., is_named).collect();
        if named.is_empty() {
            return used.concat();
        }
        used.extend(named);
    }
}

#[cfg(test)]
mod tests {
    const HELPERS: &str = "use calc::{half, double};\nmod common;\n\
        pub fn run() {\n    Command::new(binary());\n}\n\
        fn binary() {\n    env!(\"CARGO_BIN_EXE_calc\")\n}\npub fn read() {}";

    #[test]
    fn only_the_project_s_own_crate_or_binary_counts_and_only_if_a_test_uses_it() {
        let counts = |body| {
            let text = format!("#[test]\nfn a() {{\n    {body}\n}}\n{HELPERS}");
            super::uses_own_code(&text, &["calc".to_owned(), "common".to_owned()])
        };
        for other in [
            "common::read(); regex::Regex::new(b); binary().exists();",
            r#"Command::new("grep"); Command::new("cargo").arg("metadata");"#,
            "String::from(\"calc::b run\"); // calc::c, CARGO_BIN_EXE",
        ] {
            assert!(!counts(other), "{other}");
        }
        for own in [
            "double(1);",
            "calc::square(1);",
            "common::run();",
            r#"Command::new("target/debug/calc");"#,
            r#"Command::new("cargo").args(["run"]);"#,
        ] {
            assert!(counts(own), "{own}");
        }
    }
}
