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
    assert!(sandbox.read("my-ledger/README.md").contains("libmy_ledger_verifier.so"));
    let sources = sandbox.read("my-ledger/target/debug/libmy_ledger_verifier.d");
    assert!(!sources.contains(workspace().join("plugin-api").to_str().unwrap()), "{sources}");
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

#[test]
fn a_node_scaffold_passes_its_test_its_check_and_its_recipe() {
    let sandbox = Sandbox::new();
    let commands = scaffold(&sandbox, &["queue", "--lang", "node", "--dir", "a queue"]);
    shell(&sandbox, &commands).exits(0).says("pass 1").says("10 passed, 0 failed");
    assert!(sandbox.read("a queue/.uat/latest/transcript.md").contains("plugin: queue 0.1.0"));
    fails_when_it_should(&sandbox, "a queue");
}

#[test]
fn a_node_scaffold_keeps_every_digit_of_a_whole_number() {
    let sandbox = Sandbox::new();
    scaffold(&sandbox, &["echo", "--lang", "node", "--dir", "."]);
    let verifier = r#"import { run } from "./uat-plugin.mjs";
const description = { name: "echo", version: "0.1.0", settings_schema: { properties: { file: {} } }, params_schema: { properties: { n: {} } } };
await run(description, ({ text, params }) => ({ observation: { text, n: params.n, digits: String(params.n) } }));"#;
    let recipe = r#"id = 'r'
title = 't'
[[steps]]
id = 's'
title = 't'
[[steps.verify]]
kind = 'echo'
text = '" 9007199254740993'
n = [9007199254740993, -9007199254740993, 1.5]
expect = ['n[0] == 9007199254740993', "digits == '9007199254740993,-9007199254740993,1.5'", 'text length == 18']
"#;
    sandbox
        .file("verifier.mjs", verifier)
        .file("recipes/sample.toml", recipe)
        .uat(&["run"])
        .exits(0);
}

/// The code blocks of `markdown` in this language.
fn blocks<'a>(markdown: &'a str, language: &str) -> Vec<&'a str> {
    let blocks = markdown.split("```").skip(1).step_by(2);
    blocks.filter_map(|it| it.strip_prefix(language)?.strip_prefix('\n')).collect()
}

#[test]
fn a_program_works_in_another_project_as_its_readme_says() {
    for language in ["python", "node"] {
        let sandbox = Sandbox::new().file("sample.txt", "paid\nPAID\n");
        scaffold(&sandbox, &["queue", "--lang", language, "--dir", "tools/queue"]);
        let readme = sandbox.read("tools/queue/README.md");
        let [config, check] = blocks(&readme, "toml")[..] else { panic!("{readme}") };
        let recipe = format!("id = 'r'\ntitle = 't'\n[[steps]]\nid = 's'\ntitle = 't'\n{check}");
        sandbox.file("uat.toml", config).file("recipes/r.toml", recipe).uat(&["run"]).exits(0);
    }
}

#[test]
fn the_guides_service_starts_hears_from_the_app_and_forgets_between_stories() {
    let guide = fs::read_to_string(workspace().join("docs/plugin-guide.md")).unwrap();
    let section = guide.split("\n## ").find(|it| it.starts_with("Offering a service")).unwrap();
    let [config, story] = blocks(section, "toml")[..] else { panic!("{section}") };
    let sandbox = Sandbox::new();
    scaffold(&sandbox, &["statsd", "--lang", "python", "--dir", "."]);
    fs::remove_file(sandbox.path("recipes/sample.toml")).unwrap();
    let recipe = format!("id = 'r'\ntitle = 't'\n{story}{}", story.replace("US-1", "US-2"));
    let sandbox = sandbox.file("uat.toml", config).file("recipes/r.toml", recipe);
    let sandbox = sandbox.file("verifier.py", blocks(section, "python")[0]);
    sandbox.uat(&["run"]).exits(0).has_outcomes(&["US-1 pass", "US-2 pass"]);
    sandbox.uat(&["plugin", "check", "verifier.py", "--text", "orders"]).exits(0).says("10 passed");
}

#[test]
fn the_guides_coverage_comes_out_as_the_guide_shows() {
    let guide = fs::read_to_string(workspace().join("docs/plugin-guide.md")).unwrap();
    let section = guide.split("\n## ").find(|it| it.starts_with("Declaring items")).unwrap();
    let [config, story] = blocks(section, "toml")[..] else { panic!("{section}") };
    let sandbox = Sandbox::new();
    scaffold(&sandbox, &["exports", "--lang", "python", "--dir", "."]);
    let sandbox = sandbox
        .file("uat.toml", config)
        .file("recipes/sample.toml", format!("id = 'r'\ntitle = 't'\n{story}"))
        .file("verifier.py", blocks(section, "python")[0])
        .file("exports/orders.csv", "id\n1\n")
        .file("exports/refunds.csv", "");
    sandbox.uat(&["run"]).exits(0).has_outcomes(&["US-1 pass"]);
    let shown = blocks(section, "console")[0].strip_prefix("$ uat coverage\n").unwrap();
    assert_eq!(sandbox.uat(&["coverage"]).exits(0).stdout, shown);
}

fn fails_when_it_should(sandbox: &Sandbox, folder: &str) {
    let no_text =
        "id = 'r'\ntitle = 't'\n[[steps]]\nid = 's'\ntitle = 't'\n[[steps.verify]]\nkind = ";
    let sample = sandbox.read(&format!("{folder}/recipes/sample.toml"));
    let kind = sample.lines().find_map(|it| it.strip_prefix("kind = ")).unwrap();
    sandbox.write(&format!("{folder}/bare.toml"), format!("{no_text}{kind}"));
    sandbox.uat(&["run", &format!("{folder}/bare.toml")]).exits(1).says("give the `text`");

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
