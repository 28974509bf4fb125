//! Tells whether a cargo test reaches the app. A copy would mean building every dependency again.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use regex::Regex;
use uat_lang::source::{Source, parse, read_text};

use super::dead_end::DeadEnd;
use super::marks::Marks;
use super::{Reach, project_without_app};
use crate::repair::halt::Result;
use crate::repair::source;
use crate::repair::test_host::TestHost;

const NO_WAY: &str = "it fails without the app, but uses neither the project's crate or binary, nor \
                      UAT_URL";

/// What leads to the app's programs, or takes in its code.
static OWN_PROGRAM: LazyLock<Regex> = LazyLock::new(|| {
    source::regex(concat!(
        r#"CARGO_BIN_EXE|cargo_bin|"target/(?:debug|release)/|#\[path\b|\binclude!"#,
        r#"|"(?:cargo|CARGO)"[^;]*"run""#,
    ))
});
static MODULE: LazyLock<Regex> = LazyLock::new(|| source::regex(r"\bmod\s+(\w+)\s*;"));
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
    let marks = Arc::new(Marks::new()?);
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
    let helpers: String = modules.filter_map(|it| read_text(&it).ok()).collect();
    format!("{text}\n{helpers}")
}

/// The name under which a Cargo.toml's library is used.
fn crate_name(manifest: &Path) -> Option<String> {
    let manifest = parse(&Source::new(manifest, "", read_text(manifest).ok()?)).ok()?.to_json();
    let name = ["lib", "package"].iter().find_map(|it| manifest.get(*it)?.get("name"))?;
    Some(name.as_str()?.replace('-', "_"))
}

fn uses_own_code(text: &str, own_crates: &[String]) -> bool {
    let code = source::without_prose(text, false);
    let mut roots = ROOT.captures_iter(&code).filter_map(|it| it.get(1).or(it.get(2)));
    roots.any(|root| own_crates.iter().any(|it| it == root.as_str()))
        || OWN_PROGRAM.is_match(&source::without_comments(text, false))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_project_s_own_crate_or_binary_counts_without_a_run() {
        let counts = |text| super::uses_own_code(text, &["calc".to_owned()]);
        for other in [
            "use regex::Regex;",
            r#"Command::new("grep"); Command::new("cargo").arg("metadata");"#,
            "fn a() { String::from(\"calc::b\"); } // calc::c, CARGO_BIN_EXE",
        ] {
            assert!(!counts(other), "{other}");
        }
        for own in [
            "use calc as c;",
            "fn a() { calc::double(1); }",
            r#"env!("CARGO_BIN_EXE_calc")"#,
            r#""target/debug/calc""#,
            r#"Command::new("cargo").args(["run"]);"#,
        ] {
            assert!(counts(own), "{own}");
        }
    }
}
