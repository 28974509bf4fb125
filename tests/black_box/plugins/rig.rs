//! Builds the plugins that lie outside the workspace, and projects that use them.

use std::env::consts::DLL_SUFFIX;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use uat_tests::{Ran, Sandbox, binary, cargo, target_dir, workspace};

use crate::lifecycle::rig::project;

#[derive(Debug, Clone, Copy)]
pub enum Form {
    Library,
    Program,
}

pub const FORMS: [Form; 2] = [Form::Library, Form::Program];

/// Runs a shell line in `sandbox`, with `uat` on the PATH. Every crate that it builds shares one
/// folder of compiled dependencies.
pub fn shell(sandbox: &Sandbox, line: &str) -> Ran {
    let programs = binary("uat").with_file_name("");
    let mut command = sandbox.command_for(Path::new("sh"), &["-c", line]);
    command
        .env("PATH", format!("{}:{}", programs.display(), std::env::var("PATH").unwrap()))
        .env("CARGO_BUILD_BUILD_DIR", target_dir().join("outside/build"))
        .env("CARGO_PROFILE_DEV_DEBUG", "false");
    sandbox.ran(&command.output().unwrap())
}

/// Runs cargo on a crate of the checkout that is outside the workspace.
pub fn cargo_outside(subcommand: &str, folder: &str) -> Ran {
    let manifest = workspace().join(folder).join("Cargo.toml");
    let (manifest, target) = (manifest.display(), target_dir().join("outside"));
    let line = format!(
        "cargo {subcommand} --locked --manifest-path '{manifest}' --target-dir '{}'",
        target.display()
    );
    shell(&Sandbox::new(), &line).exits(0)
}

pub fn build_outside(folder: &str, name: &str) -> String {
    cargo_outside("build", folder);
    target_dir().join(format!("outside/debug/lib{name}{DLL_SUFFIX}")).display().to_string()
}

pub fn faulty_library() -> &'static str {
    static FILE: LazyLock<String> =
        LazyLock::new(|| build_outside("tests/fixtures/faulty", "faulty"));
    &FILE
}

pub fn frozen_library() -> &'static str {
    static FILE: LazyLock<String> =
        LazyLock::new(|| build_outside("tests/fixtures/frozen", "frozen"));
    &FILE
}

pub fn faulty_program() -> String {
    workspace().join("tests/fixtures/faulty.py").display().to_string()
}

/// The first-party verifiers as libraries.
pub fn first_party_libraries() -> [PathBuf; 8] {
    static BUILT: LazyLock<String> =
        LazyLock::new(|| cargo(workspace(), &["build", "--quiet", "--workspace", "--examples"]));
    LazyLock::force(&BUILT);
    ["http", "sql", "command", "redis", "playwright_bridge", "mock", "mail", "websocket"]
        .map(|name| target_dir().join(format!("debug/examples/libuat_{name}_plugin{DLL_SUFFIX}")))
}

/// The lines of uat.toml that make the kind `faulty`.
pub fn faulty_table(form: Form) -> String {
    match form {
        Form::Library => format!("[plugins]\npaths = ['{}']\n", faulty_library()),
        Form::Program => {
            format!("[verifiers.faulty]\ncommand = ['python3', '{}']\n", faulty_program())
        }
    }
}

/// A project whose recipe has the stories `US-1`, `US-2`…, each one check of `faulty`. A check is
/// given as its text, and then any more keys on further lines.
pub fn faulty(form: Form, checks: &[&str]) -> Sandbox {
    project(&faulty_table(form)).file("recipes/r.toml", stories(checks))
}

pub fn stories(checks: &[&str]) -> String {
    let mut recipe = "id = 'r'\ntitle = 'Faults'\n".to_owned();
    for (number, check) in (1..).zip(checks) {
        let (text, more) = check.split_once('\n').unwrap_or((check, "timeout = '60m'"));
        writeln!(recipe, "[[stories]]\nid = 'US-{number}'\ntext = 'Story {number}'").unwrap();
        writeln!(recipe, "[[stories.scenario]]\nkind = 'faulty'\ntext = '{text}'").unwrap();
        writeln!(recipe, "expect = ['checks > 0']\n{more}").unwrap();
    }
    recipe
}

/// Copies a folder of the checkout into the sandbox's root, without what was built or run in it.
pub fn copy_in(sandbox: &Sandbox, folder: &str) {
    fn copy(from: &Path, to: &Path) {
        fs::create_dir_all(to).unwrap();
        for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
            let (name, source) = (entry.file_name(), entry.path());
            if source.is_file() {
                fs::copy(source, to.join(name)).unwrap();
            } else if name != "target" && name != ".uat" {
                copy(&source, &to.join(name));
            }
        }
    }
    copy(&workspace().join(folder), sandbox.root());
}

/// Asserts that `text` is in nothing that the run printed or wrote.
#[track_caller]
pub fn assert_nowhere(ran: &Ran, text: &str) {
    assert!(!ran.to_string().contains(text), "{ran}");
    for name in ["junit.xml", "transcript.md", "run.json", "events.jsonl", "report.html"] {
        assert!(!ran.read(name).contains(text), "{text} is in {name}");
    }
}
