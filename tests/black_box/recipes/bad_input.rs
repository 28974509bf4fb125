//! Bad input is exit 2 before the app starts, with the file, the line and the cause.

use uat_tests::{Ran, Sandbox};

use super::{does, recipe, shell, step, story};

#[track_caller]
fn refused(sandbox: Sandbox, args: &[&str]) -> Ran {
    let config =
        if sandbox.path("uat.toml").exists() { sandbox.read("uat.toml") } else { String::new() };
    let sandbox = sandbox.file(
        "uat.toml",
        config + "\n[app]\nbuild = \"touch started\"\nstart = \"touch started\"\n",
    );
    let ran = sandbox.uat(&[&["run"], args].concat()).exits(2);
    assert!(!sandbox.path("started").exists() && !sandbox.path(".uat").exists(), "{ran}");
    ran
}

/// Refuses a recipe whose one step, on lines 3 to 5, has `keys` from line 6.
#[track_caller]
fn refuses_step(keys: &str) -> Ran {
    refused(recipe(&step("s", keys)), &[])
}

#[test]
fn broken_toml_and_json() {
    refused(recipe("steps = [\nx = = 1"), &[]).says("invalid TOML").says("recipes/r.toml:4:");
    refused(Sandbox::new().file("recipes/r.json", "{\n\"id\": \"r\",\n}"), &[])
        .says("invalid JSON: trailing comma")
        .says("recipes/r.json:3:1");
    refused(Sandbox::new().file("recipes/r.json", "[]"), &[])
        .says("expected a table, found a list");
    refused(Sandbox::new().file("recipes/r.toml", ""), &[]).says("`id` is missing");
}

#[test]
fn an_unknown_key_gets_a_suggestion() {
    refuses_step("verfy = []")
        .says("unknown key `verfy`")
        .says("r.toml:6:1")
        .says("did you mean `verify`?");
    refuses_step(&format!("verify = {}", shell("true", "expcet = []")))
        .says("did you mean `expect`?");
    refuses_step(r#"verify = { kind = "http", text = "/", haeders = {} }"#)
        .says("did you mean `headers`?");
    refused(recipe(&step("s", &does("true"))).file("uat.toml", "exlude = []"), &[])
        .says("uat.toml:1:1")
        .says("did you mean `exclude`?");
    refused(
        recipe(&step("s", &does("true"))).file("uat.toml", "profiles.ci.app.strat = false"),
        &[],
    )
    .says("did you mean `start`?");
}

#[test]
fn a_parameter_is_checked_against_its_schema_and_some_keys_are_reserved() {
    refuses_step(r#"verify = { kind = "http", text = "/", follow = "yes" }"#)
        .says("parameter `follow`");
    refuses_step(&format!("verify = {}", shell("true", "name = 3"))).says("`name` is reserved");
}

#[test]
fn retry_takes_a_count_and_an_interval_and_only_a_check_that_reads() {
    let refuses = |keys| refuses_step(&format!("verify = {}", shell("true", keys)));
    refuses("retry = 3").says("expected a table");
    refuses("retry = { times = 3 }").says("interval");
    refuses("retry = { times = 0, interval = '1s' }").says("at least 1");
    refuses("retry = { times = 1, interval = '1s' }, within = '1s'").says("not both");
    refuses_step(
        "scenario = { kind = 'http', text = 'POST /', retry = { times = 1, interval = '1s' } }",
    )
    .says("may only read");
}

#[test]
fn a_place_far_along_one_line_keeps_its_column() {
    let text = format!(r#"{{"id": "r", "title": "{}", "stpes": []}}"#, "x".repeat(1000));
    refused(Sandbox::new().file("recipes/r.json", text), &[])
        .says("r.json:1:1026")
        .says("…\"stpes\"");
}

#[test]
fn a_duplicate_key() {
    refuses_step("title = \"again\"").says("duplicate key `title`").says("r.toml:6:1");
    refused(Sandbox::new().file("recipes/r.json", "{\"id\": \"r\",\n\"id\": \"s\"}"), &[])
        .says("duplicate key `id`")
        .says("r.json:2:1");
}

#[test]
fn a_duplicate_id_names_both_places() {
    refused(recipe(&step("s", &does("true")).repeat(2)), &[])
        .says("duplicate id `r/s`")
        .says("r.toml:8:6")
        .says("first used at recipes/r.toml:4:6");
    let twin =
        |id: &str| format!("id = \"{id}\"\ntitle = \"T\"\n{}", story("US-001", &does("true")));
    refused(recipe(&story("US-001", &does("true"))).file("recipes/t.toml", twin("t")), &[])
        .says("duplicate id `US-001`");
    refused(recipe(&step("s", &does("true"))).file("recipes/t.toml", twin("r")), &[])
        .says("duplicate id `r`");
}

#[test]
fn an_unknown_kind_variable_operator_or_flow_gets_a_suggestion() {
    refuses_step(r#"verify = { kind = "htpp", text = "/" }"#)
        .says("unknown kind `htpp`")
        .says("did you mean `http`?")
        .says("r.toml:6:");
    refuses_step(&does("echo {{workdri}}"))
        .says("unknown variable `workdri`")
        .says("did you mean `workdir`?");
    refuses_step(&format!("verify = {}", shell("true", r#"expect = "stdout contians 'x'""#)))
        .says("did you mean `contains`?");
    let flows = format!("flows.sign-in = {}\n", shell("true", ""));
    refused(recipe(&(flows + &step("s", "scenario = { use = \"signin\" }"))), &[])
        .says("did you mean `sign-in`?");
}

#[test]
fn a_capture_is_unknown_before_its_check_and_in_another_story() {
    let capture = format!("scenario = {}", shell("echo 1", r#"capture.id = "json""#));
    refused(recipe(&(step("a", &does("echo {{id}}")) + &step("b", &capture))), &[])
        .says("unknown variable `id`");
    refused(recipe(&(story("A", &capture) + &story("B", &does("echo {{id}}")))), &[])
        .says("unknown variable `id`");
}

#[test]
fn writes_without_a_verify() {
    refuses_step(&format!("writes = true\n{}", does("true")))
        .says("`writes` needs a verify")
        .says("r.toml:6:10");
}

#[test]
fn an_expectation_that_nothing_would_judge() {
    refuses_step(&format!("expect = [\"stdout == 'x'\"]\n{}", does("true")))
        .says("stands on the step");
    refuses_step(&format!("verify = {}", shell("true", r#"expect = "stdout changed""#)))
        .says("no \"before\"");
    refuses_step(r#"verify = { kind = "manual", text = "Look", expect = "value == 1" }"#)
        .says("a manual check has only a `text`");
    refuses_step(&format!("each = []\n{}", does("true"))).says("`each` has no rows");
}

#[test]
fn cycles_are_shown() {
    let after = |id: &str, other: &str| {
        format!("id = \"{id}\"\ntitle = \"T\"\nafter = [\"{other}\"]\n{}", step("s", &does("true")))
    };
    let sandbox = Sandbox::new()
        .file("recipes/a.toml", after("a", "b"))
        .file("recipes/b.toml", after("b", "a"));
    refused(sandbox, &[]).says("cycle: a → b → a").says(".toml:3:10");
    refused(
        recipe(&format!(
            "flows.f = {{ use = \"f\" }}\n{}",
            step("s", "scenario = { use = \"f\" }")
        )),
        &[],
    )
    .says("cycle");
    refused(
        recipe(&step("s", &does("true")))
            .file("uat.toml", "vars = { a = \"{{b}}\", b = \"{{a}}\" }"),
        &[],
    )
    .says("cycle");
}

#[test]
fn no_recipes_and_a_focus_that_matches_nothing() {
    refused(Sandbox::new(), &[]).says("no recipes found");
    refused(Sandbox::new(), &["gone.toml"]).says("cannot read gone.toml");
    refused(recipe(&step("search", &does("true"))), &["--focus", "serach"])
        .says("matches no case")
        .says("did you mean `search`?");
}

#[test]
fn all_the_errors_of_a_file_are_shown_at_once_and_none_twice() {
    let body = r#"
[[steps]]
id = "a"
titel = "A"
writes = "yes"

[[steps]]
title = "B"
verify = { kind = "htpp", text = "/" }

[[steps]]
id = "c"
title = "C"
verify = { kind = "command", text = "echo {{nope}}", timeout = "soon", expect = "stdout eq 1" }
"#;
    let sandbox = recipe(body);
    let linted: serde_json::Value =
        serde_json::from_str(&sandbox.uat(&["lint", "--json"]).exits(2).stdout).unwrap();
    let lines: Vec<_> = linted["diagnostics"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["place"]["line"].as_u64().unwrap())
        .collect();
    assert_eq!(lines, [6, 7, 9, 11, 16, 16, 16], "{linted:#}");
    refused(sandbox, &[]).says("7 errors");
}
