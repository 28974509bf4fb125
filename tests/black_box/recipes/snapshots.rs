//! `snapshot FILE`, and `--update-snapshots`.

use uat_tests::Sandbox;

use super::{recipe, shell, step};

const UPDATE: [&str; 2] = ["run", "--update-snapshots"];

fn reading(file: &str, expect: &str) -> String {
    format!("scenario = {}", shell(&format!("cat {file}"), &format!("expect = {expect:?}")))
}

fn order() -> Sandbox {
    recipe(&step("s", &reading("order", "json without ['id'] snapshot snapshots/order.json")))
        .file("order", r#"{"id": 1, "total": 9007199254740993, "lines": [{"id": 2, "n": 1}]}"#)
}

#[test]
fn a_missing_snapshot_fails_until_it_is_asked_for() {
    let sandbox = order();
    sandbox.uat(&["lint"]).exits(0).says("there is no snapshots/order.json");
    sandbox.uat(&["run"]).exits(1).says("--update-snapshots");
    assert!(!sandbox.path("snapshots").exists());

    sandbox.uat(&UPDATE).exits(0).says("Wrote the snapshot snapshots/order.json");
    assert!(sandbox.read("snapshots/order.json").contains("9007199254740993"));
    sandbox.write("order", r#"{"lines": [{"n": 1.0, "id": 7}], "total": 9007199254740993}"#);
    sandbox.uat(&["run"]).exits(0);
    assert!(!sandbox.uat(&UPDATE).exits(0).stderr.contains("Wrote"));
}

#[test]
fn every_report_lists_the_paths_that_differ() {
    let sandbox = order();
    sandbox.uat(&UPDATE).exits(0);
    sandbox.write("order", r#"{"total": 9007199254740992, "lines": [{"n": 1}]}"#);
    let line = "$.total: expected 9007199254740993, saw 9007199254740992";
    let ran = sandbox.uat(&["run"]).exits(1).says(line);
    for report in ["junit.xml", "transcript.md", "run.json", "report.html"] {
        assert!(ran.read(report).contains(line), "{report}");
    }
}

#[test]
fn text_is_kept_to_the_letter_and_never_passes_for_a_number() {
    let sandbox = recipe(&step("s", &reading("value", "json.v snapshot v.txt")));
    sandbox.write("value", r#"{"v": "a\r\nb"}"#);
    sandbox.uat(&UPDATE).exits(0);
    assert_eq!(sandbox.read("v.txt"), "a\r\nb");
    sandbox.write("value", r#"{"v": "a\nb"}"#);
    sandbox.uat(&["run"]).exits(1).says("line endings");

    sandbox.write("v.txt", "7");
    sandbox.write("value", r#"{"v": 7}"#);
    sandbox.uat(&UPDATE).exits(1).says("ends in .json");
}

#[test]
fn an_object_and_the_string_that_spells_it_never_pass_for_each_other() {
    let (object, string) = (r#"{"v": {"a":1}}"#, r#"{"v": "{\"a\":1}"}"#);
    let holding = |file: &str| {
        let keys = reading("value", &format!("json.v snapshot {file}"));
        recipe(&step("s", &keys)).file(file, r#"{"a":1}"#)
    };
    let sandbox = holding("v.json").file("value", string);
    sandbox.uat(&["run"]).exits(1).says("v.json holds an object");
    sandbox.uat(&UPDATE).exits(0);
    sandbox.uat(&["run"]).exits(0);
    sandbox.write("value", object);
    sandbox.uat(&["run"]).exits(1);

    let sandbox = holding("v.txt").file("value", string);
    sandbox.uat(&["run"]).exits(0);
    sandbox.write("value", object);
    sandbox.uat(&UPDATE).exits(1).says("v.txt is read as text");
}

#[test]
fn nothing_is_written_from_a_check_that_fails_otherwise() {
    let check = shell("echo broken; exit 3", r#"expect = "stdout snapshot out.txt""#);
    let sandbox = recipe(&step("s", &format!("scenario = {check}")));
    sandbox.uat(&UPDATE).exits(1);
    assert!(!sandbox.path("out.txt").exists());
}

#[test]
fn a_secret_is_not_written_even_if_it_is_learned_later() {
    let snapshot = step("s", &reading("login", "json snapshot login.json"));
    let learn =
        step("l", &format!("scenario = {}", shell("cat login", r#"secret = { t = "json.t" }"#)));
    for (steps, exit) in [([&*learn, &*snapshot], 1), ([&*snapshot, &*learn], 4)] {
        let sandbox = recipe(&steps.concat()).file("login", r#"{"t": "s3cret-value"}"#);
        sandbox.uat(&UPDATE).exits(exit).says("it would hold a secret");
        assert!(!sandbox.path("login.json").exists());
    }
}

#[test]
fn rows_have_a_file_each_and_cannot_overwrite_each_other() {
    let rows = |file: &str| {
        let keys = reading("{{name}}", &format!("stdout snapshot {file}"));
        let each = r#"each = [{ name = "a" }, { name = "b" }]"#;
        recipe(&step("s", &format!("{each}\n{keys}"))).file("a", "A").file("b", "B")
    };
    let sandbox = rows("{{name}}.txt");
    sandbox.uat(&UPDATE).exits(0);
    assert_eq!([sandbox.read("a.txt"), sandbox.read("b.txt")], ["A", "B"]);

    let ran = rows("one.txt").uat(&UPDATE).says("saw another value");
    ran.has_outcomes(&["r/s[1] pass", "r/s[2] fail EXPECTATION"]);
}

#[test]
fn a_snapshot_cannot_land_on_a_file_that_is_not_one() {
    for (file, why) in [
        ("../out.json", "outside the project"),
        ("recipes/out.json", "read as a recipe"),
        ("{{port}}.json", "known before the run"),
    ] {
        let sandbox = recipe(&step("s", &reading("x", &format!("stdout snapshot {file}"))));
        sandbox.uat(&UPDATE).exits(2).says(why).says("recipes/r.toml:6");
    }
}

#[test]
fn a_known_bug_does_not_become_the_snapshot() {
    let keys = format!("known_bug = 'wrong total'\n{}", reading("total", "stdout snapshot t.txt"));
    let sandbox = recipe(&step("s", &keys)).file("total", "wrong").file("t.txt", "right");
    sandbox.uat(&UPDATE).has_outcomes(&["r/s skip KNOWN_BUG"]);
    assert_eq!(sandbox.read("t.txt"), "right");
}
