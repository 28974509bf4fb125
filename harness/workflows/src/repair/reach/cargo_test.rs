//! Tells from its text whether a cargo test can reach the app.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use uat_lang::source::{Source, parse, read_text};

use super::imports::names;
use crate::repair::source;

static WAY_OUT: LazyLock<Regex> = LazyLock::new(|| source::regex(r"\b(?:Command|TcpStream)\b"));
/// A string that is the path of a source file or of their folder.
static SOURCE_PATH: LazyLock<Regex> =
    LazyLock::new(|| source::regex(r#""(?:[^"\s]*\.rs|(?:[^"\s]*/)?src/?)""#));
/// What leads to the app and nowhere else: its programs, its address, or its code.
static WAY_TO_APP: LazyLock<Regex> = LazyLock::new(|| {
    source::regex(concat!(
        r#"CARGO_BIN_EXE|cargo_bin|"cargo"|"CARGO"|target/(?:debug|release)"#,
        r"|UAT_URL|TcpStream|://(?:localhost|127\.|\[::1\]|\{)|#\[path\b|\binclude!",
    ))
});
static MODULE: LazyLock<Regex> = LazyLock::new(|| source::regex(r"\bmod\s+(\w+)\s*;"));
static STD_USE: LazyLock<Regex> =
    LazyLock::new(|| source::regex(r"\buse\s+(?:std|core|alloc)::[^;]*;"));
/// The first name of a path, unless it begins with a capital.
static PATH: LazyLock<Regex> = LazyLock::new(|| source::regex(r"[^:.\w]([a-z_]\w*)::\s*[^<]"));
static BUILT_IN: LazyLock<Regex> =
    LazyLock::new(|| source::regex(r"^(?:std|core|alloc|str|char|bool|[iuf]\d+|[iu]size)$"));

/// Of the test in `file`. `manifests` are the repository's Cargo.toml files.
pub fn leads_out(file: &Path, manifests: impl Iterator<Item = PathBuf>) -> bool {
    let text = read_text(file).unwrap_or_default();
    let modules = MODULE.captures_iter(&text).flat_map(|name| {
        [".rs", "/mod.rs"].map(|ending| file.with_file_name(format!("{}{ending}", &name[1])))
    });
    let helpers: String = modules.filter_map(|it| read_text(&it).ok()).collect();
    let crates: Vec<_> = manifests.filter_map(|it| crate_name(&it)).collect();
    text_leads_out(&text, &helpers, &crates)
}

/// The name under which a Cargo.toml's library is used.
fn crate_name(manifest: &Path) -> Option<String> {
    let manifest = parse(&Source::new(manifest, "", read_text(manifest).ok()?)).ok()?.to_json();
    let name = ["lib", "package"].iter().find_map(|it| manifest.get(*it)?.get("name"))?;
    Some(name.as_str()?.replace('-', "_"))
}

/// Whether a test uses another crate or module, a program or a connection. If it names a source
/// file, any of those may only be there to search that. Then just the app's own count.
fn text_leads_out(text: &str, helpers: &str, own_crates: &[String]) -> bool {
    if SOURCE_PATH.is_match(text) {
        let all = format!("{text}\n{helpers}");
        let is_own = |root: regex::Captures| own_crates.iter().any(|it| *it == root[1]);
        return WAY_TO_APP.is_match(&all)
            || PATH.captures_iter(&source::without_prose(&all, false)).any(is_own);
    }
    let code = source::without_prose(text, false);
    let of_std: Vec<_> = STD_USE.find_iter(&code).flat_map(|it| names(it.as_str())).collect();
    let is_foreign =
        |root: regex::Captures| !BUILT_IN.is_match(&root[1]) && !of_std.contains(&&root[1]);
    WAY_OUT.is_match(&code) || PATH.captures_iter(&code).any(is_foreign)
}

#[cfg(test)]
mod tests {
    use super::text_leads_out;

    fn stays_within_std(text: &str) -> bool {
        !text_leads_out(text, "", &[])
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
    fn one_that_names_a_source_file_has_to_use_the_app_itself() {
        let reads = r#"mod common; fn a() { let b = include_str!("../src/lib.rs"); }"#;
        let leads_out = |helpers| text_leads_out(reads, helpers, &["calc".to_owned()]);
        for other in ["use regex::Regex;", r#"Command::new("grep")"#, r#""https://example.test""#] {
            assert!(!leads_out(other), "{other}");
        }
        for own in ["use calc::double;", r#"env!("CARGO_BIN_EXE_calc")"#, r#""target/debug/calc""#]
        {
            assert!(leads_out(own), "{own}");
        }
    }
}
