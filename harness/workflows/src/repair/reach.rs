//! Tells a test that reaches the app from one that would pass with no app at all.
//!
//! The test is run once more, in a folder that has the project's tests and their settings but none
//! of its code, with nothing started, and with an address that hangs up on every caller.

use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use regex::Regex;
use uat_engine::project::{Overrides, Project, Ready};
use uat_lang::source::read_text;

use super::halt::{About, Result};
use super::plan::Case;
use super::runner::Runner;
use super::session::LoopSession;
use super::test_host::TestHost;
use super::workspace::Tree;
use super::{files, source};

/// The folders that the runners are installed in.
const INSTALLED: [&str; 3] = ["node_modules", ".venv", "venv"];

/// The name of a package that Python or JavaScript imports.
static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
    source::regex(
        r#"(?m)^\s*(?:from|import)\s+(\w+)|(?:from\s*|require\(|import\()['"](?:@[\w.-]+/)?([\w-]+)"#,
    )
});
static RUST_WAY_OUT: LazyLock<Regex> =
    LazyLock::new(|| source::regex(r"\b(?:Command|TcpStream)\b"));
/// The first name of a path, unless it is a type's.
static RUST_PATH: LazyLock<Regex> = LazyLock::new(|| source::regex(r"[^:.\w]([a-z_]\w*)::\s*[^<]"));

impl LoopSession {
    /// Whether the case's test, which passes on `tree`, passes without the app too.
    pub fn needs_no_app(&self, tree: &Tree, case: &Case) -> Result<bool> {
        if !self.settings.check_reach {
            return Ok(false);
        }
        let file = self.test_host.root().join(&case.test_file);
        let (runner, text) = (Runner::of(&file), read_text(&file).unwrap_or_default());
        if runner == Some(Runner::Cargo) {
            // Another folder would mean building every dependency again.
            return Ok(stays_within_std(&text));
        }
        let own = self.path_of(case);
        let all = self.repo.changes(&self.repo.empty_tree()?, tree)?.into_iter().map(|it| it.path);
        let named = self.test_host.named_files(std::slice::from_ref(case));
        let (kept, app): (Vec<_>, Vec<_>) = all.partition(|path| {
            *path == own
                || self.protected.serves_tests(path)
                || named.contains(&self.repo.top.join(path))
        });
        // An editable install or a workspace's link would lead back to the real code.
        if runner != Some(Runner::Recipe) && imports_any(&text, &app) {
            return Ok(false);
        }

        let temp = std::env::temp_dir();
        let scratch = tempfile::tempdir().about(&temp)?;
        let top = scratch.path().canonicalize().about(&temp)?;
        for path in kept.iter().filter(|it| self.repo.top.join(it).is_file()) {
            files::copy(&self.repo.top.join(path), &top.join(path))?;
        }
        for path in own.ancestors().skip(1).flat_map(|it| INSTALLED.map(|name| it.join(name))) {
            let (real, link) = (self.repo.top.join(&path), top.join(&path));
            if real.is_dir() && !link.exists() {
                std::os::unix::fs::symlink(real, &link).about(&link)?;
            }
        }
        let address = DeadEnd::open().about(Path::new("a loopback port"))?;
        let project = self.project_without_app(&top, &address)?;
        let host = TestHost::new(Arc::new(project), self.settings.timeout)?;
        Ok(host.test_run(tree, &case.test_file)?.passed())
    }

    fn project_without_app(&self, top: &Path, address: &DeadEnd) -> Result<Project> {
        let real = &self.test_host.project;
        let url = Some(format!("http://{}", address.address));
        let mut project = Project::load(Overrides { url, ..real.overrides.clone() }, None)?;
        for path in &mut project.file.plugins.paths.0 {
            path.value = real.root.join(&path.value).to_string_lossy().into_owned();
        }
        let within = real.root.strip_prefix(&self.repo.top).unwrap_or(Path::new(""));
        project.root = top.join(within).components().collect();
        project.app.ready = Ready::Assumed;
        // They would fail first, whatever the test does.
        (project.setup, project.teardown) = (None, None);
        Ok(project)
    }
}

/// Whether a test imports a package that is named like a folder or a file of the app.
fn imports_any(text: &str, app: &[PathBuf]) -> bool {
    let mut names = IMPORT.captures_iter(text).filter_map(|it| it.get(1).or(it.get(2)));
    names.any(|name| {
        let mut parts = app.iter().flat_map(|it| it.iter());
        parts.any(|part| Path::new(part).file_stem().is_some_and(|it| it == name.as_str()))
    })
}

/// Whether a Rust test uses no other crate or module, no program and no connection.
fn stays_within_std(text: &str) -> bool {
    let code = source::without_prose(text, false);
    let mut roots = RUST_PATH.captures_iter(&code);
    !RUST_WAY_OUT.is_match(&code) && roots.all(|it| matches!(&it[1], "std" | "core" | "alloc"))
}

/// A port that closes every connection. It is held, so that no other server can take it.
struct DeadEnd {
    address: SocketAddr,
    is_over: Arc<AtomicBool>,
}

impl DeadEnd {
    fn open() -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let this = Self { address: listener.local_addr()?, is_over: Arc::default() };
        let is_over = this.is_over.clone();
        std::thread::Builder::new().spawn(move || {
            while listener.accept().is_ok() && !is_over.load(Ordering::Acquire) {}
        })?;
        Ok(this)
    }
}

impl Drop for DeadEnd {
    fn drop(&mut self) {
        self.is_over.store(true, Ordering::Release);
        // Wakes the thread.
        let _ = TcpStream::connect(self.address);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rust_test_reaches_the_app_through_a_crate_a_program_or_a_connection() {
        assert!(stays_within_std("use std::fmt; fn a() { String::from(\"calc::b\"); } // calc::c"));
        assert!(stays_within_std("fn a() { b.parse::<u8>(); }"));
        for text in ["use calc::double;", "use std::process::Command;", "fn a() { ureq::get(b); }"]
        {
            assert!(!stays_within_std(text), "{text}");
        }
    }

    #[test]
    fn an_import_of_the_apps_own_package_is_recognised() {
        let app = ["src/shop/basket.py", "packages/money/index.js"].map(PathBuf::from);
        for text in ["from shop.basket import total", "import { add } from '@acme/money'"] {
            assert!(imports_any(text, &app), "{text}");
        }
        assert!(!imports_any("import json\nconst { test } = require('vitest')", &app));
    }
}
