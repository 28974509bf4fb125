//! What an author starts from: the scaffolds and the examples, used as their instructions say.

use std::fs;
use std::os::unix::fs::symlink;

use uat_tests::{Sandbox, workspace};

use super::rig::{
    assert_nowhere, build_outside, cargo_outside, copy_in, faulty_library, first_party_libraries,
    shell,
};

/// The commands that `uat plugin new` printed, as one line.
fn scaffold(sandbox: &Sandbox, args: &[&str]) -> String {
    let ran = sandbox.uat(&[&["plugin", "new"], args].concat()).exits(0);
    ran.stdout.lines().filter_map(|it| it.strip_prefix("  ")).collect::<Vec<_>>().join(" && ")
}

#[test]
fn a_rust_scaffold_passes_its_test_its_check_and_its_recipe() {
    // Inside somebody's workspace, and for a cargo that is set to build elsewhere.
    let sandbox =
        Sandbox::new().file("Cargo.toml", "[workspace]").env("CARGO_TARGET_DIR", "elsewhere");
    let commands = scaffold(&sandbox, &["my-ledger"]);
    // The versions that the fixture's build has downloaded and compiled.
    faulty_library();
    fs::copy(
        workspace().join("tests/fixtures/faulty/Cargo.lock"),
        sandbox.path("my-ledger/Cargo.lock"),
    )
    .unwrap();
    let sandbox = sandbox.env("CARGO_NET_OFFLINE", "true");
    let ran = shell(&sandbox, &format!("{commands} && cargo fmt --check")).exits(0);
    let ran = ran.says("test result: ok. 1 passed").says("10 passed, 0 failed");
    assert!(!ran.stderr.contains("warning"), "{ran}");
    assert!(sandbox.read("my-ledger/.uat/latest/transcript.md").contains("verdict: pass"));
    assert!(sandbox.read("my-ledger/src/lib.rs").contains("#![forbid(unsafe_code)]"));
    fails_when_it_should(&sandbox, "my-ledger");
}

#[test]
fn a_python_scaffold_passes_its_test_its_check_and_its_recipe() {
    let sandbox = Sandbox::new();
    let commands = scaffold(&sandbox, &["queue", "--lang", "python", "--dir", "tools/a queue"]);
    shell(&sandbox, &commands).exits(0).says("Ran 1 test").says("10 passed, 0 failed");
    assert!(sandbox.read("tools/a queue/.uat/latest/transcript.md").contains("verdict: pass"));
    fails_when_it_should(&sandbox, "tools/a queue");
}

fn fails_when_it_should(sandbox: &Sandbox, folder: &str) {
    sandbox.write(&format!("{folder}/sample.txt"), "order 1 paid");
    sandbox.uat(&["run", &format!("{folder}/recipes")]).exits(1).says("count == 2");
    let recipe = format!("{folder}/recipes/sample.toml");
    sandbox.write(&recipe, sandbox.read(&recipe).replace("= true", "= 'yes'"));
    sandbox.uat(&["run", &recipe]).exits(2).says("parameter `ignore_case`");
}

#[test]
fn the_api_is_taken_from_a_path_or_a_git_url() {
    let checkout = workspace().to_str().unwrap();
    for (api, dependency) in [
        (checkout, format!(r#"{{ path = "{checkout}/plugin-api" }}"#)),
        (&format!("{checkout}/plugin-api/"), format!(r#"{{ path = "{checkout}/plugin-api" }}"#)),
        ("https://git.example.test/uat", r#"{ git = "https://git.example.test/uat" }"#.into()),
        ("git@example.test:a/uat.git", r#"{ git = "ssh://git@example.test/a/uat.git" }"#.into()),
    ] {
        let sandbox = Sandbox::new();
        scaffold(&sandbox, &["ledger", "--api", api]);
        let manifest = sandbox.read("ledger/Cargo.toml");
        assert!(manifest.contains(&format!("uat-plugin-api = {dependency}\n")), "{manifest}");
    }
}

#[test]
fn a_scaffold_that_is_refused_writes_nothing() {
    let sandbox = Sandbox::new().file("taken/uat.toml", "mine");
    for (args, cause) in [
        (&["taken"][..], "exists already"),
        (&["../up"], "cannot name a plugin"),
        (&["Ledger"], "lower-case"),
        (&["manual"], "for a person"),
        (&["sql"], "built-in"),
        (&["ledger", "--api", "taken"], "uat-plugin-api is not in taken"),
    ] {
        sandbox.uat(&[&["plugin", "new"], args].concat()).exits(2).says(cause);
    }
    assert_eq!(fs::read_dir(sandbox.root()).unwrap().count(), 1);
    assert_eq!(sandbox.read("taken/uat.toml"), "mine");
}

#[test]
fn the_files_example_passes_its_tests_its_check_and_its_recipe() {
    const FOLDER: &str = "plugins/examples/files";
    cargo_outside("test", FOLDER).says("8 passed");
    let sandbox = Sandbox::new();
    copy_in(&sandbox, FOLDER);
    sandbox.write("target/debug/files.so", fs::read(build_outside(FOLDER, "uat_files")).unwrap());
    sandbox
        .uat(&["plugin", "check", "target/debug", "--text", "samples"])
        .exits(0)
        .says("10 passed");
    sandbox.uat(&["run"]).exits(0).has_outcomes(&["exports/orders pass", "exports/invoice pass"]);
}

#[test]
fn the_mail_example_passes_its_tests_its_check_and_its_recipe() {
    let sandbox = Sandbox::new();
    copy_in(&sandbox, "plugins/examples/mail");
    let check = r#"uat plugin check mail_verifier.py --settings '{"folder": "outbox"}'"#;
    shell(&sandbox, &format!("python3 -m unittest && {check}"))
        .exits(0)
        .says("Ran 5 tests")
        .says("10 passed");
    let ran =
        sandbox.uat(&["run"]).exits(0).has_outcomes(&["mail/reset pass", "mail/receipt pass"]);
    assert_nowhere(&ran, "3f9a1c77e2");
}

#[test]
fn the_first_party_verifiers_work_as_libraries_side_by_side() {
    let paths = std::env::join_paths(first_party_libraries()).unwrap();
    let sandbox = Sandbox::new().env("UAT_PLUGIN_PATH", paths.to_str().unwrap());
    copy_in(&sandbox, "tests/install/project");
    symlink(workspace().join("node_modules"), sandbox.path("node_modules")).unwrap();
    let listed = sandbox.uat(&["plugin", "list"]).exits(0);
    assert_eq!(listed.stdout.matches("/examples/libuat_").count(), 8, "{listed}");
    assert!(!listed.stdout.contains("built in"), "{listed}");
    assert_eq!(sandbox.uat(&["run"]).exits(0).outcomes().len(), 5);
}
