//! Where plugins are looked for, and what is refused before the app starts.

use std::fs;

use serde_json::{Value, json};
use uat_tests::{Ran, Sandbox};

use super::rig::{
    FORMS, Form, copy_in, faulty_library, faulty_program, faulty_table, frozen_library, shell,
    stories,
};
use crate::lifecycle::rig::{Rig, app, project};

fn library() -> Vec<u8> {
    fs::read(faulty_library()).unwrap()
}

/// A project that needs `faulty`, and whose app leaves a trace if it is started.
fn needing_faulty(config: &str) -> Sandbox {
    app("touch started; exec unruly listen hang", config).file("recipes/r.toml", stories(&["fine"]))
}

#[track_caller]
fn refused(sandbox: &Sandbox) -> Ran {
    let ran = sandbox.run().exits(2);
    assert!(!sandbox.path("started").exists(), "{ran}");
    ran
}

/// Asserts that the library is refused in a few lines that name it.
#[track_caller]
fn refuses_library(bytes: &[u8]) -> Ran {
    let sandbox = project("[app]\nstart = 'touch started'\n[plugins]\npaths = ['odd.so']");
    let ran = refused(&sandbox.file("odd.so", bytes)).says("/odd.so: it");
    assert!(ran.stderr.lines().count() < 12, "{ran}");
    ran
}

#[test]
fn a_library_is_found_by_paths_by_the_flag_and_by_the_variable() {
    let with = |config| {
        project(config).file("recipes/r.toml", stories(&["fine"])).file("lib/a.so", library())
    };
    with("[plugins]\npaths = ['lib']")
        .file("lib/notes.txt", "")
        .file("lib/._a.so", "")
        .run()
        .exits(0);
    with("").uat(&["run", "--plugin", "lib/a.so"]).exits(0);
    with("").env("UAT_PLUGIN_PATH", "recipes::lib").run().exits(0);
}

#[test]
fn paths_start_from_the_project_and_the_flag_from_the_working_directory() {
    let sandbox = project("[plugins]\npaths = ['lib']").file("lib/a.so", library());
    let sandbox = sandbox.file("recipes/b.so", fs::read(frozen_library()).unwrap());
    shell(&sandbox, "cd recipes && uat plugin list --plugin b.so")
        .exits(0)
        .says("lib/a.so")
        .says("recipes/b.so");
}

#[test]
fn nothing_is_loaded_from_a_folder_that_nobody_named() {
    let sandbox = needing_faulty("[plugins]\npaths = ['named']").env("UAT_PLUGIN_PATH", ":");
    for folder in [".", "plugins", "target/debug", ".uat/plugins", "named/below"] {
        sandbox.write(&format!("{folder}/libfaulty.so"), library());
    }
    refused(&sandbox).says("unknown kind `faulty`");
}

#[test]
fn two_libraries_of_one_name_are_an_error_naming_both() {
    let sandbox = needing_faulty("[plugins]\npaths = ['lib']");
    let sandbox = sandbox.file("lib/a.so", library()).file("lib/b.so", library());
    refused(&sandbox).says("two plugins are named `faulty`").says("lib/a.so").says("lib/b.so");
}

#[test]
fn one_library_named_twice_is_loaded_once() {
    let sandbox = needing_faulty("[plugins]\npaths = ['lib']").file("lib/a.so", library());
    sandbox.uat(&["run", "--plugin", "./lib/a.so"]).exits(0);
}

#[test]
fn a_library_replaces_the_linked_verifier_of_its_name() {
    let recipe = stories(&["fine"]).replace("faulty", "http");
    let sandbox = project(&faulty_table(Form::Library)).file("recipes/r.toml", recipe);
    sandbox.env("FAULTY_NAME", "http").run().exits(0);
}

#[test]
fn the_list_shows_name_version_promise_and_origin() {
    let config = format!(
        "secrets = ['key']\n[vars]\nkey = 'very-private'\n[plugins]\npaths = ['{}', '{}']\n\
         [verifiers.queue]\ncommand = ['python3', '{}', '{{{{key}}}}']",
        faulty_library(),
        frozen_library(),
        faulty_program()
    );
    let sandbox = project(&config);
    let ran = sandbox.uat(&["plugin", "list"]).exits(0);
    let lines: Vec<_> =
        ran.stdout.lines().map(|it| it.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    let version = env!("CARGO_PKG_VERSION");
    for start in [
        format!("sql {version} enforced built in"),
        format!("command {version} trusted built in"),
        format!("faulty 0.3.0 trusted {}", faulty_library()),
        format!("frozen 1.0.0 enforced {}", frozen_library()),
        format!("queue (faulty) 0.3.0 trusted python3 {}", faulty_program()),
    ] {
        assert!(lines.iter().any(|line| line.starts_with(&start)), "no {start} in {ran}");
    }
    assert!(!ran.stdout.contains("very-private"), "{ran}");

    let listed: Value =
        serde_json::from_str(&sandbox.uat(&["plugin", "list", "--json"]).stdout).unwrap();
    let frozen = json!({
        "kind": "frozen", "name": "frozen", "version": "1.0.0", "protocol": 1,
        "read_only": "enforced", "transport": "library", "origin": frozen_library(),
    });
    let row = listed["plugins"].as_array().unwrap().iter().find(|it| it["kind"] == "frozen");
    for (key, value) in frozen.as_object().unwrap() {
        assert_eq!(&row.unwrap()[key], value, "{key}");
    }
}

#[test]
fn the_list_shows_what_loads_and_fails_for_the_rest() {
    let ran = Sandbox::new().file("odd.so", "").uat(&["plugin", "list", "--plugin", "odd.so"]);
    ran.exits(2).says("built in").says("odd.so");
}

#[test]
fn a_path_that_does_not_exist_is_refused_where_it_is_named() {
    refused(&needing_faulty("[plugins]\npaths = ['absent']")).says("absent").says("uat.toml:");
}

#[test]
fn a_file_that_is_no_library_is_refused() {
    for bytes in [&b""[..], b"\x7fELF", &[b'#'; 5000]] {
        refuses_library(bytes).says("not a library");
    }
}

#[test]
fn a_library_that_is_no_plugin_is_refused() {
    let sandbox = Sandbox::new().file("plain.c", "int answer = 42;");
    shell(&sandbox, "cc -shared -fPIC plain.c -o plain.so").exits(0);
    refuses_library(&fs::read(sandbox.path("plain.so")).unwrap()).says("not a uat plugin");
}

#[test]
fn a_truncated_library_is_refused_wherever_it_was_cut() {
    let whole = library();
    for size in [64, 4096, whole.len() / 2, whole.len() - 1] {
        refuses_library(&whole[..size]).says("truncated");
    }
}

#[test]
fn a_library_of_another_abi_is_refused_with_both_versions() {
    let copy = Sandbox::new();
    copy_in(&copy, "tests/fixtures/frozen");
    copy.write("abi/Cargo.toml", copy.read("abi/Cargo.toml").replace("1.0.0", "2.0.0"));
    copy.write("Cargo.toml", copy.read("Cargo.toml").replace("\"frozen\"", "\"future\""));
    // The fixture's own build has downloaded what the copy needs.
    frozen_library();
    shell(
        &copy,
        "cargo build --offline --target-dir target && cp target/debug/libfuture.[sd][oy]* built",
    )
    .exits(0);
    refuses_library(&fs::read(copy.path("built")).unwrap()).says("version 2.0.0").says("has 1.0.");
}

#[test]
fn a_newer_protocol_is_refused_with_both_versions() {
    for (form, file) in [(Form::Library, "libfaulty"), (Form::Program, "faulty.py")] {
        let sandbox = needing_faulty(&faulty_table(form)).env("FAULTY_PROTOCOL", "2");
        refused(&sandbox).says(file).says("speaks protocol 2, and this uat speaks protocol 1");
    }
}

#[test]
fn a_crash_in_the_handshake_or_in_validate_keeps_the_app_from_starting() {
    for form in FORMS {
        for (fault, cause) in [("describe:exit", "exit status 0"), ("validate:segfault", "SIGSEGV")]
        {
            refused(&needing_faulty(&faulty_table(form)).env("FAULTY_AT", fault)).says(cause);
        }
    }
}

#[test]
fn a_program_that_is_no_plugin_is_refused() {
    for (command, cause) in [
        ("'no-such-verifier'", "could not be started"),
        ("'true'", "exit status 0"),
        ("'cat'", "neither `ok` nor `error`"),
        ("'yes'", "not a reply"),
    ] {
        let sandbox = needing_faulty(&format!("[verifiers.faulty]\ncommand = [{command}]"));
        refused(&sandbox).says(cause).says("uat.toml:");
    }
}

#[test]
fn a_description_that_cannot_be_used_is_refused() {
    for (description, cause) in [
        (r#"{"name": "two words"}"#, "a name has letters"),
        (r#"{"version": null}"#, "missing field `version`"),
        (r#"{"protocol": 0}"#, "the first protocol is 1"),
        (r#"{"implied": ["status is fine"]}"#, "bad expectation"),
    ] {
        let sandbox = needing_faulty(&faulty_table(Form::Program));
        refused(&sandbox.env("FAULTY_DESCRIPTION", description)).says(cause);
    }
}
