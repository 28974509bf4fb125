//! A test that fails in its trial counts only if it was seen to meet the app.

use uat_tests::free_port;

use super::reach::{BREAD, DOUBLES, IDLE, NEVER, NOT_MET, check, sends_back, with_checks};
use super::reach_writes::prints_bread;
use super::rig::{Rig, WEB_APP};

fn running(line: &str) -> String {
    with_checks("", &[&prints_bread(line)])
}

fn with_bread() -> Rig {
    Rig::new("").file("bread.sh", "echo Bread").file(".gitignore", "out/")
}

#[test]
fn a_test_that_trips_over_what_it_left_outside_the_project_does_not_count() {
    let rig = with_bread();
    let once = format!("mkdir {} && echo Bread", rig.scripts.path("once").display());
    // This one passes only once too, but is seen to meet a stop.
    let sound = running("test ! -e out/a && mkdir -p out && touch out/a && sh bread.sh");
    sends_back(rig, &[running(&once)], NOT_MET, &sound);
}

#[test]
fn a_test_of_the_checkout_or_of_where_something_stands_in_the_code_does_not_count() {
    let by_tree = r#"python3 -c "import ast, io; print(ast.parse(io.FileIO('a.py').read()).body[0].value.value)""#;
    let by_line =
        "find . -name 'bread*' | xargs grep -n Bread | cut -d: -f1 | grep -qx 1 && echo Bread";
    let rig =
        Rig::new("case_attempts = 6").file("bread.sh", "echo Bread").file("a.py", "food = 'Bread'");
    let name = rig.repo.root().file_name().unwrap().display();
    let by_name = format!("realpath . | xargs basename | grep -qxF -e {name} && echo Bread");
    let by_way_of_a_file = "sh -c 'sed -n 1p ./bread*' >{{workdir}}/a; cut -c6- {{workdir}}/a";
    let not_run = "test -f a.py || sh bread.sh; head -1 bread.sh | cut -c6-";
    let idle = [by_tree, by_line, &by_name, by_way_of_a_file, not_run].map(running);
    let sound = running("echo bread.sh | xargs sh | head -1");
    sends_back(rig, &idle, NOT_MET, &sound);
}

#[test]
fn what_the_agent_wrote_into_an_ignored_folder_is_not_the_app() {
    let rig = with_bread().cases(&["sound"]).prepared("sound", &running("sh bread.sh"));
    let turns = [
        ("runs", "sh out/a.sh", "echo echo Bread >out/a.sh"),
        ("reads", "cat out/b", "echo Bread >out/b"),
    ];
    let rig = turns.iter().zip(1..).fold(rig, |rig, ((name, line, writes), number)| {
        let script = format!("mkdir -p out; {writes}; write_test {name}");
        rig.prepared(name, &running(line)).on(&format!("red-UAT-001.{number}"), &script)
    });
    let rig = rig.committed();
    rig.run(&[]).exits(0).says("already working");
    for turn in ["red-UAT-001.2", "red-UAT-001.3"] {
        rig.was_told(turn, NEVER);
    }
}

#[test]
fn a_failing_test_with_the_checkout_s_absolute_path_is_sent_back() {
    let rig = Rig::new("").cases(&["double"]);
    let reads = format!("grep -qF '$2 * 2' {} && echo Bread", rig.repo.path("calc.sh").display());
    let rig = rig.prepared("idle", &running(&reads)).on("red-UAT-001.1", "write_test idle");
    let rig = rig.committed();
    rig.run(&[]).exits(0).says("1 fixed");
    rig.was_told("red-UAT-001.2", "absolute path");
}

#[test]
fn a_test_of_what_an_earlier_recipe_or_the_app_s_start_has_left_does_not_count() {
    let (rig, selects) = with_foods();
    let writes = running("echo Bread | tee {{workdir}}/food").replace("'web'", "'first'");
    let reads = format!("after = ['first']\n{}", running("cat {{workdir}}/food"));
    let idle = [reads, with_checks("", &[&selects])];
    // Its first check fails in the trial too, and does not hide the second.
    let sound = with_checks("", &[&selects, DOUBLES]);
    sends_back(rig.file("recipes/first.toml", &writes), &idle, NOT_MET, &sound);
}

/// A project whose `prepare` stores what food.sh prints, and a check that this is bread.
fn with_foods() -> (Rig, String) {
    let stores = "import sqlite3, sys\n\
        sqlite3.connect(sys.argv[1]).execute(f\"create table foods as select '{input()}'\")";
    let settings = "prepare = 'sh food.sh | python3 store.py {{workdir}}/a.db'\n\
        [verifiers.sql]\nurl = 'sqlite:{{workdir}}/a.db'";
    let rig = Rig::new(&format!("{WEB_APP}\n{settings}"));
    let rig = rig.file("store.py", stores).file("food.sh", "echo Bread");
    (rig, check("sql", "select * from foods", BREAD))
}

#[test]
fn a_fix_is_kept_for_a_test_of_data_only_if_that_cannot_read_the_code() {
    let first_line = prints_bread("sed -n 1p food.sh | cut -c6-");
    for (more, code, said) in
        [(None, 0, "read recipes/UAT-001.toml"), (Some(&*first_line), 1, "given up")]
    {
        let (rig, selects) = with_foods();
        let checks: Vec<_> = [&*selects].into_iter().chain(more).collect();
        let rig = rig.web_app("2").cases(&["data"]).prepared("data", &with_checks("", &checks));
        let rig = rig.file("food.sh", "echo Milk").on("green-UAT-001", "echo echo Bread >food.sh");
        rig.committed().run(&[]).exits(code).says(NOT_MET).says(said);
    }
}

#[test]
fn a_fix_is_undone_if_its_test_looks_at_a_line_that_the_stop_moves() {
    for line in [
        "grep -n Bread ./food* >{{workdir}}/a; grep -q ^1: {{workdir}}/a && echo Bread",
        "head -1 food.sh | grep -q Milk || echo Bread",
    ] {
        let rig = Rig::new("").cases(&["idle"]).prepared("idle", &running(line));
        let fix = "echo echo Bread >food.sh; echo Mended >README.md";
        let rig = rig.file("food.sh", "echo Milk").on("green-UAT-001", fix).committed();
        rig.run(&[]).exits(1).says("given up: the test");
        assert_eq!(rig.repo.read("food.sh"), "echo Milk");
    }
}

#[test]
fn a_request_that_expects_nothing_does_not_speak_for_a_command_that_passes_or_fails() {
    let after_idle = |line| with_checks("", &[IDLE, &prints_bread(line)]);
    let idle = ["sed -n 1p bread.sh | cut -c6-", "sed -n 1p bread.sh"].map(after_idle);
    let rig = Rig::new(WEB_APP).file("bread.sh", "echo Bread");
    sends_back(rig, &idle, "a request that expects nothing", &after_idle("sh bread.sh"));
}

#[test]
fn a_program_that_the_line_does_not_show_is_seen_to_run_in_whatever_language_it_is() {
    for (file, text, runs) in [
        (
            "a.py",
            "\'\'\'A.\'\'\'\nfrom __future__ import annotations\nprint('Bread')",
            "python3 $0",
        ),
        ("a.mjs", "console.log('Bread')", "node $0"),
        ("a.cjs", "'use strict';\nconsole.log('Bread')", "node $0"),
        ("a.pl", "use strict; print 'Bread'", "perl $0"),
        ("a.awk", "BEGIN { print \"Bread\" }", "awk -f $0"),
        ("a.sed", "#!/bin/sed -f\ns/.*/Bread/", "chmod +x $0; echo | ./$0"),
    ] {
        let line = format!("echo {file} | xargs sh -c '{runs}' 2>/dev/null");
        let rig = Rig::new("").file(file, text);
        rig.sh("chmod +x a.*");
        sends_back(rig, &[], NEVER, &running(&line));
    }
}

#[test]
fn a_call_to_the_app_s_fixed_address_is_seen_and_the_app_can_have_its_port_again() {
    let port = free_port();
    let app = WEB_APP.replace("{{port}}", &port.to_string());
    let rig = Rig::new(&format!("{app}\nurl = 'http://127.0.0.1:{port}'")).web_app("2");
    let line = format!("echo localhost:{port}/21 | xargs curl -s | grep -q 42 && echo Bread");
    let rig = rig.cases(&["sound", "double"]).prepared("sound", &running(&line)).committed();
    rig.run(&[]).exits(0).says("already working").says("1 fixed");
}

#[test]
fn a_build_tool_counts_for_running_the_app_and_not_for_compiling_it() {
    let rig = Rig::new("")
        .file("Cargo.toml", "[package]\nname = 'bread'\nedition = '2021'\n[workspace]")
        .file(".gitignore", "Cargo.lock\ntarget")
        .file("src/main.rs", "fn main() { println!(\"Bread\") }");
    let with = |line| running(&format!("export CARGO_TARGET_DIR=target; {line}"));
    let idle = [
        "cargo check -q && grep -o Bread src/main.rs",
        "cargo test -q run >/dev/null && echo Bread",
    ];
    sends_back(rig, &idle.map(with), NOT_MET, &with("echo run -q | xargs cargo"));
}
