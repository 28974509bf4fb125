//! Tells whether a cargo test reaches the app. A copy would mean building every dependency again.
//!
//! Its executable has only what its tests can come to, so a helper's unused code does not count.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use regex::{Regex, bytes, escape};
use serde_json::Value;
use uat_lang::source::read_text;
use url::Url;

use super::marks::Marks;
use super::{project_without_app, watched_port};
use crate::repair::halt::{About, Result};
use crate::repair::session::LoopSession;
use crate::repair::source;

/// What runs the project's binary or takes in its code, and leaves no trace in the executable.
static UNTRACED: LazyLock<Regex> = LazyLock::new(|| {
    source::regex(concat!(
        r#"(?s)Command::new\((?:"cargo"|env!\("CARGO"\)).*"run"|current_exe\(.*Command::new"#,
        r#"|(?:#\[path\s*=|\binclude!\()\s*"[^"]*\bsrc/"#,
    ))
});
/// It, or a helper of it, may start a program.
static MAY_RUN: LazyLock<Regex> =
    LazyLock::new(|| source::regex(r"\b(?:Command|cargo_bin\w*|cmd)\b|\bmod\s+\w+\s*;"));

/// What cargo has built for a test, other than dependencies and the tests' own crates.
#[derive(Default)]
struct Built {
    libraries: Vec<String>,
    binaries: Vec<String>,
    /// The test's crate, and its executable.
    test: Option<(String, PathBuf)>,
}

pub fn meets_app(session: &LoopSession, file: &Path) -> Result<bool> {
    let text = read_text(file).unwrap_or_default();
    let built = build(session, file)?;
    if names_own_code(&text, &built.libraries) {
        return Ok(true);
    }
    let fixed = project_without_app::fixed_addresses(&session.test_host.project);
    if let Some((_, executable)) = &built.test {
        let content = std::fs::read(executable).about(executable)?;
        let is_in_it = |it: &String| bytes::Regex::new(it).is_ok_and(|it| it.is_match(&content));
        if traces(&built, MAY_RUN.is_match(&text), &fixed).iter().any(is_in_it) {
            return Ok(true);
        }
    }
    calls_the_address(session, file)
}

fn build(session: &LoopSession, file: &Path) -> Result<Built> {
    let ran = session.test_host.cargo_test(file, &["--no-run", "--message-format=json"], None)?;
    let top = session.repo.top.canonicalize().about(&session.repo.top)?;
    let mut built = Built::default();
    for message in ran.lines().filter_map(|it| serde_json::from_str::<Value>(it).ok()) {
        let text = |pointer| message.pointer(pointer).and_then(Value::as_str).unwrap_or_default();
        let source = Path::new(text("/target/src_path")).canonicalize().unwrap_or_default();
        let (Ok(source), name) = (source.strip_prefix(&top), text("/target/name")) else {
            continue;
        };
        match text("/target/kind/0") {
            "test" if !text("/executable").is_empty() => {
                built.test = Some((name.replace('-', "_"), text("/executable").into()));
            }
            _ if session.protected.serves_tests(source) => {}
            _ if !text("/package_id").contains("path+") => {}
            "bin" => built.binaries.push(name.to_owned()),
            kind if kind.ends_with("lib") => built.libraries.push(name.replace('-', "_")),
            _ => {}
        }
    }
    Ok(built)
}

/// In the test's own file. The use of a constant leaves no trace.
fn names_own_code(text: &str, libraries: &[String]) -> bool {
    let code = source::without_prose(text, false);
    let has = |pattern: String| Regex::new(&pattern).is_ok_and(|it| it.is_match(&code));
    let uses = |name| has(format!(r"(?:^|[^:\w]){name}::")) && !has(format!(r"\bmod\s+{name}\b"));
    libraries.iter().any(uses) || UNTRACED.is_match(&source::without_comments(text, false))
}

/// Patterns for a symbol of a library, the path of a binary, and a fixed address.
fn traces(built: &Built, may_run: bool, fixed: &[String]) -> Vec<String> {
    let is_not_the_test = |name: &&String| built.test.as_ref().is_none_or(|it| it.0 != **name);
    // In both of rustc's manglings.
    let symbols = built
        .libraries
        .iter()
        .filter(is_not_the_test)
        .map(|name| format!(r"(?:_ZN|Cs[0-9A-Za-z]+_){}{name}|\${name}\.\.", name.len()));
    let binaries = built.binaries.iter().filter(|_| may_run);
    let paths = binaries.map(|name| format!("(?:debug|release)/{}|9cargo_bin", escape(name)));
    let ports = fixed.iter().filter_map(|it| Url::parse(it).ok()?.port());
    let addresses = ports.map(|port| format!(r"(?:localhost|127\.0\.0\.1):{port}"));
    symbols.chain(paths).chain(addresses).collect()
}

/// It runs once more beside the real app. Without that it might stop before it has cleaned up.
fn calls_the_address(session: &LoopSession, file: &Path) -> Result<bool> {
    let (host, marks) = (&session.test_host, Arc::new(Marks::new(Vec::new())?));
    let _ran = host.beside_app(|url| {
        let Some((_port, url)) = url.and_then(|it| watched_port::before(it, &marks)) else {
            return Ok(());
        };
        host.cargo_test(file, &[], Some(&url)).map(drop)
    })?;
    Ok(marks.count() > 0)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_test_s_own_text_counts_only_if_it_names_the_project_s_code() {
        let counts = |text| super::names_own_code(text, &["calc".to_owned()]);
        for other in [
            "use regex::Regex; mod calc {} calc::double(1);",
            r#"Command::new("cargo").arg("metadata"); #[path = "support/a.rs"] mod a;"#,
            "String::from(\"calc::b\"); // calc::c",
        ] {
            assert!(!counts(other), "{other}");
        }
        for own in [
            "use calc::Doubling;",
            r#"#[path = "../src/a.rs"] mod a;"#,
            r#"let mut a = Command::new("cargo"); a.args(["run"]);"#,
        ] {
            assert!(counts(own), "{own}");
        }
    }
}
