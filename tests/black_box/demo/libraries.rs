//! The demo passes with a harness that has no verifier linked in, and loads them as libraries.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::PathBuf;
use std::sync::LazyLock;

use uat_tests::{Ran, Sandbox, cargo, target_dir, workspace};

use super::{RUN, RUN_FULL, assert_passed, full_demo};

const PLUGINS: [&str; 7] = ["command", "http", "mail", "mock", "playwright_bridge", "redis", "sql"];

/// Holds `uat` without its `builtin` feature, and the libraries under examples/. The build shares
/// the usual one's intermediate files, so it compiles little but the harness.
static BARE: LazyLock<PathBuf> = LazyLock::new(|| {
    let bare = target_dir().join("bare");
    let shared = format!("build.build-dir='{}'", target_dir().display());
    let build = ["build", "--quiet", "--workspace", "--no-default-features"];
    let targets = ["--bin", "uat", "--examples"];
    let folders = ["--target-dir", &bare.to_string_lossy(), "--config", &shared];
    cargo(workspace(), &[&build[..], &targets, &folders].concat());
    bare.join("debug")
});

fn bare_uat(sandbox: &Sandbox, args: &[&str], plugins: &[&str]) -> Ran {
    let mut command = sandbox.command_for(&BARE.join("uat"), args);
    for name in plugins {
        let library = format!("examples/{DLL_PREFIX}uat_{name}_plugin{DLL_SUFFIX}");
        command.arg("--plugin").arg(BARE.join(library));
    }
    sandbox.ran(&command.output().expect("uat starts"))
}

#[test]
fn bare_harness_has_no_verifier_of_its_own() {
    bare_uat(&Sandbox::demo(), &RUN, &[]).exits(2).says("http");
}

#[test]
fn demo_passes_with_the_verifiers_as_libraries() {
    assert_passed(&bare_uat(&Sandbox::demo(), &RUN, &PLUGINS), false);
}

#[test]
fn full_demo_passes_with_the_verifiers_as_libraries() {
    assert_passed(&bare_uat(&full_demo(), &RUN_FULL, &PLUGINS), true);
}
