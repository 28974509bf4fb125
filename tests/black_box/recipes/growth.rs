//! Large observations and large suites get their verdicts, in bounded memory and with whole reports.

use std::fmt::Write;
use std::path::Path;

use serde_json::json;
use uat_tests::{Ran, Sandbox, binary};

use super::{does, recipe, shell, step, story};

/// Runs with at most this many MiB of heap in each process.
fn run_within(sandbox: &Sandbox, mib: usize) -> Ran {
    let uat = binary("uat");
    let line = format!("ulimit -c 0; ulimit -d {}; exec \"$0\" run", mib << 10);
    let mut command = sandbox.command_for(Path::new("sh"), &["-c", &line, &uat.to_string_lossy()]);
    sandbox.ran(&command.output().unwrap())
}

fn reading(id: &str, keys: &str) -> String {
    story(id, &format!("scenario = {}", shell("cat data", keys)))
}

#[test]
fn megabytes_of_json_are_judged_in_less_memory_than_their_values_would_take() {
    let data = format!(r#"[{}{{"a":1,"key":"s3cr3t-\u0076alue"}}]"#, r#"{"a":0},"#.repeat(400_000));
    let holds = r#"expect = ["json length == 400001", "json[-1].a == 1", "json is array"]"#;
    let fails = r#"secret = { key = "json last.key" }, expect = "json[-1] == {'a': 1}""#;
    let sandbox = recipe(&(reading("holds", holds) + &reading("fails", fails))).file("data", data);
    let ran = run_within(&sandbox, 120).exits(1);
    assert_eq!([&ran.case("holds")["verdict"], &ran.case("fails")["verdict"]], ["pass", "fail"]);
    let ran = ran.says(r#"json[-1].key: expected nothing, saw "[REDACTED]""#);
    assert!(!ran.read("run.json").contains("s3cr3t"));
}

#[test]
fn a_path_that_matches_too_much_fails_its_case_and_leaves_the_reports() {
    let data = (0..100).fold(json!(["x".repeat(100_000)]), |inner, _| json!({ "a": inner }));
    let stories = reading("copied", r#"expect = "json..a..a not is unique""#)
        + &reading("counted", r#"expect = "json..a..a length == 4950""#);
    let sandbox = recipe(&stories).file("data", data.to_string());
    let ran = run_within(&sandbox, 120).exits(1).says("more than 16 times the observation");
    assert_eq!([&ran.case("copied")["verdict"], &ran.case("counted")["verdict"]], ["fail", "pass"]);
    assert!(ran.read("report.html").contains("</html>"));
}

#[test]
fn includes_counts_thousands_of_equal_items() {
    let data = json!({ "fewer": vec![1; 9999], "more": vec![1; 10_000] });
    let stories = reading("enough", r#"expect = "json.more includes json.fewer""#)
        + &reading("short", r#"expect = "json.fewer includes json.more""#);
    let sandbox = recipe(&stories).file("data", data.to_string());
    let ran = run_within(&sandbox, 120).exits(1).says("too few items");
    assert_eq!([&ran.case("enough")["verdict"], &ran.case("short")["verdict"]], ["pass", "fail"]);
}

#[test]
fn the_readers_of_a_witness_go_first_unless_they_come_after_a_writer() {
    let sandbox = Sandbox::new();
    for (id, role, after) in [
        ("a", "writes", ""),
        ("b", "writes", ""),
        ("c", "reads", "'d'"),
        ("d", "reads", "'b'"),
        ("e", "reads", ""),
    ] {
        let witness = format!("witnesses = [{{ id = 'w', proof = 'p', {role} = ['s'] }}]");
        let keys = format!("writes = true\n{}\nverify = {}", does("true"), shell("true", ""));
        let text =
            format!("id = '{id}'\ntitle = 'R'\nafter = [{after}]\n{witness}\n{}", step("s", &keys));
        sandbox.write(&format!("recipes/{id}.toml"), text);
    }
    let ran = sandbox.uat(&["order", "--json"]).exits(0);
    let listed: serde_json::Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!(listed["order"], json!(["e", "b", "d", "c", "a"]));
    assert_eq!(listed["constraints"].as_array().unwrap().len(), 6);
}

#[test]
fn lint_counts_every_unknown_variable_and_suggests_for_the_first() {
    let mut body = String::from("[vars]\n");
    for number in 0..700 {
        writeln!(body, "known{number} = 1").unwrap();
    }
    for number in 0..400 {
        let name = if number == 0 { "knwon0".into() } else { format!("x{number}") };
        body += &step(&format!("s{number}"), &does(&format!("echo {{{{{name}}}}}")));
    }
    let ran = recipe(&body).uat(&["lint"]).exits(2);
    ran.says("did you mean `known0`?").says("400 errors");
}
