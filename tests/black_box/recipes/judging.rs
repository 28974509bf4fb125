//! Expectations never pass on what was not observed.

use serde_json::Value;
use uat_tests::Echo;

use super::{SQLITE, database, pointing_at, recipe, shell, step, story};

/// Judges each expectation, in a story of its own, against `json`.
#[track_caller]
fn judge(json: &str, table: &[(&str, bool)]) {
    let check = |expectation: &str| {
        shell("cat seen.json", &format!("expect = {}", Value::from(expectation)))
    };
    let stories = table
        .iter()
        .enumerate()
        .map(|(at, (text, _))| story(&format!("S{at}"), &format!("verify = {}", check(text))));
    let ran = recipe(&stories.collect::<String>()).file("seen.json", json).uat(&["run"]);
    for (at, (text, holds)) in table.iter().enumerate() {
        let expected =
            if *holds { format!("S{at} pass") } else { format!("S{at} fail EXPECTATION") };
        assert_eq!(ran.outcomes()[at], expected, "{text}\n{ran}");
    }
}

#[test]
fn zero_false_empty_and_null_each_fail_against_four() {
    let json = r#"{"zero": 0, "no": false, "empty": "", "nothing": null, "four": 4}"#;
    judge(
        json,
        &[
            ("json.zero == 4", false),
            ("json.no == 4", false),
            ("json.empty == 4", false),
            ("json.nothing == 4", false),
            ("json.four == 4", true),
        ],
    );
}

#[test]
fn a_filter_gives_a_list_at_zero_one_and_two_matches() {
    judge(
        r#"[{"n": 1, "id": "a"}, {"n": 2, "id": "b"}, {"n": 2, "id": "c"}]"#,
        &[
            ("json[?@.n == 0].id == []", true),
            (r#"json[?@.n == 1].id == ["a"]"#, true),
            ("json[?@.n == 1].id == 'a'", false),
            (r#"json[?@.n == 2].id == ["b", "c"]"#, true),
            ("json[?@.n == 0] length == 0", true),
            ("json[?@.n == 0] exists", false),
        ],
    );
}

#[test]
fn a_misspelt_path_fails_a_negative_expectation() {
    judge(
        r#"{"status": "paid", "orders": [{"status": "paid"}]}"#,
        &[
            ("json.status != 'lost'", true),
            ("json.stauts != 'lost'", false),
            ("json.stauts not contains 'lost'", false),
            ("json.orders[*].status not contains 'lost'", true),
            ("json.orders[*].stauts not contains 'lost'", false),
            ("json.orders[*].stauts != []", false),
            ("json.stauts not exists", true),
        ],
    );
}

#[test]
fn a_value_of_the_wrong_type_fails_a_negative_expectation() {
    judge(
        r#"{"count": "0", "ids": [1, 2], "total": 5}"#,
        &[
            ("json.count != 0", false),
            ("json.count != 1", false),
            ("json.count number != 1", true),
            ("json.ids not contains '1'", false),
            ("json.ids not contains 3", true),
            ("json.total not contains 'x'", false),
        ],
    );
}

#[test]
fn a_big_number_survives_capture_and_reuse_and_differs_from_its_neighbour() {
    let echo = Echo::start();
    let body = [
        step(
            "take",
            &format!(
                "scenario = {}",
                shell(r#"echo '{"id": 9007199254740993}'"#, r#"capture = { id = "json.id" }"#)
            ),
        ),
        step(
            "http",
            r#"scenario = { kind = "http", text = "POST /{{id}}", json = { id = "{{id}}" }, expect = ["json.path == '/9007199254740993'", "json.body.id == 9007199254740993"] }"#,
        ),
        step(
            "sql",
            r#"verify = { kind = "sql", text = "select name, id from t where id = {{id}}", expect = ["rows[*].name == [\"odd\"]", "rows[?@.id == {{id}}] length == 1"] }"#,
        ),
        step(
            "neighbour",
            &format!("verify = {}", shell("echo 9007199254740992", r#"expect = "json == {{id}}""#)),
        ),
    ];
    let sandbox = recipe(&body.concat()).file("uat.toml", pointing_at(&echo) + SQLITE);
    database(
        &sandbox,
        "create table t (id, name); insert into t values (9007199254740992, 'even'), (9007199254740993, 'odd')",
    );
    let outcomes = ["r/take pass", "r/http pass", "r/sql pass", "r/neighbour fail EXPECTATION"];
    sandbox.uat(&["run"]).exits(1).has_outcomes(&outcomes).says("json == 9007199254740993");
}

#[test]
fn an_implied_expectation_gives_way_only_to_a_positive_one() {
    let echo = Echo::start();
    let get = |id, keys| {
        story(id, &format!(r#"scenario = {{ kind = "http", text = "GET /?status=404"{keys} }}"#))
    };
    let body = [
        get("bare", ""),
        get("lifted", r#", expect = "status == 404""#),
        get("negative", r#", expect = "status != 201""#),
    ];
    let ran = recipe(&body.concat()).file("uat.toml", pointing_at(&echo)).uat(&["run"]);
    ran.has_outcomes(&["bare fail EXPECTATION", "lifted pass", "negative fail EXPECTATION"]);
}

#[test]
fn a_verify_with_no_expectation_needs_a_row() {
    let ask = |id, text| story(id, &format!(r#"verify = {{ kind = "sql", text = "{text}" }}"#));
    let body = [
        ask("row", "select 1"),
        ask("none", "select 1 where 0"),
        ask("zero", "select count(*) from t"),
        ask("typo", "select * from u"),
    ];
    let sandbox = recipe(&body.concat()).file("uat.toml", SQLITE);
    database(&sandbox, "create table t (id)");
    sandbox.uat(&["run"]).has_outcomes(&[
        "row pass",
        "none fail EXPECTATION",
        "zero fail EXPECTATION",
        "typo fail EXPECTATION",
    ]);
}

#[test]
fn every_failed_expectation_is_shown_at_its_line_with_what_was_seen() {
    let body = "[[steps]]\nid = \"s\"\ntitle = \"S\"\n[steps.verify]\nkind = \"command\"\ntext = \"echo 7\"\nexpect = [\n  \"json == 8\",\n  \"stdout == 7\",\n]\n";
    let ran = recipe(body).uat(&["run"]).exits(1);
    ran.says("recipes/r.toml:10:3")
        .says("7 (number)")
        .says("recipes/r.toml:11:3")
        .says("\"7\" (string)");
}

#[test]
fn a_schema_file_is_found_from_the_project_or_beside_the_recipe() {
    let check = |id, file: &str| {
        story(
            id,
            &format!(
                "verify = {}",
                shell("echo '{\"n\": 1}'", &format!("expect = \"json schema '{file}'\""))
            ),
        )
    };
    let ran = recipe(&(check("fits", "has-n.json") + &check("differs", "fixtures/has-m.json")))
        .file("has-n.json", r#"{"required": ["n"]}"#)
        .file("recipes/fixtures/has-m.json", r#"{"required": ["m"]}"#)
        .uat(&["run"]);
    ran.has_outcomes(&["fits pass", "differs fail EXPECTATION"]);
}

#[test]
fn comparisons_are_made_against_the_same_check_beforehand() {
    let case = |id, line, operator: &str| {
        let verify = shell("wc -l < lines", &format!("expect = \"json {operator}\""));
        step(id, &format!("scenario = {}\nverify = {verify}", shell(line, "")))
    };
    let body = [
        case("grows", "echo >> lines", "increased"),
        case("differs", "echo >> lines", "changed"),
        case("stays", "true", "unchanged"),
        case("idle", "true", "changed"),
        case("shrinks", ": > lines", "increased"),
    ];
    let ran = recipe(&body.concat()).file("lines", "").uat(&["run"]);
    ran.has_outcomes(&[
        "r/grows pass",
        "r/differs pass",
        "r/stays pass",
        "r/idle fail EXPECTATION",
        "r/shrinks fail EXPECTATION",
    ]);
}

#[test]
fn within_polls_until_it_holds_and_holds_needs_every_attempt() {
    let counting = |file: &str, keys| {
        format!("verify = {}", shell(&format!("echo >> {file}; wc -l < {file}"), keys))
    };
    let body = [
        story("late", &counting("a", r#"expect = "json == 3", within = "2m""#)),
        story("never", &counting("b", r#"expect = "json == 0", within = "100ms", timeout = "1m""#)),
        story("steady", &counting("c", r#"expect = "json > 0", holds = "100ms""#)),
        story("slips", &counting("d", r#"expect = "json < 3", holds = "2m""#)),
    ];
    let ran = recipe(&body.concat()).uat(&["run"]);
    assert_eq!(ran.case("late")["checks"][0]["attempts"], 3);
    assert!(ran.case("steady")["checks"][0]["attempts"].as_u64() > Some(1));
    assert_eq!(ran.case("never")["verdict"], "fail");
    assert_eq!(ran.outcomes()[2..], ["steady pass", "slips fail EXPECTATION"]);
}

#[test]
fn retry_makes_no_more_attempts_than_it_says() {
    let counting = |name: &str, wanted: u8| {
        let keys =
            format!("expect = 'json == {wanted}', retry = {{ times = 2, interval = '1ms' }}");
        story(
            name,
            &format!("verify = {}", shell(&format!("echo >> {name}; wc -l < {name}"), &keys)),
        )
    };
    let body = [counting("soon", 2), counting("last", 3), counting("late", 4)];
    let ran = recipe(&body.concat()).uat(&["run"]).says("it did not hold in 3 attempts");
    assert_eq!(ran.outcomes(), ["soon pass", "last pass", "late fail EXPECTATION"]);
    assert_eq!(ran.case("soon")["checks"][0]["attempts"], 2);
}

#[test]
fn a_verify_and_a_repeated_check_cannot_write() {
    let echo = Echo::start();
    let body = [
        story("post", r#"verify = { kind = "http", text = "POST /" }"#),
        story("delete", r#"verify = { kind = "sql", text = "delete from t returning id" }"#),
        story(
            "polled",
            r#"scenario = { kind = "sql", text = "delete from t returning id", within = "2m" }"#,
        ),
    ];
    let sandbox = recipe(&body.concat()).file("uat.toml", pointing_at(&echo) + SQLITE);
    let data = database(&sandbox, "create table t (id); insert into t values (1)");
    sandbox.uat(&["run"]).has_outcomes(&[
        "post fail VERIFIER_ERROR",
        "delete fail VERIFIER_ERROR",
        "polled fail VERIFIER_ERROR",
    ]);
    assert_eq!(
        data.query_row("select count(*) from t", [], |row| row.get::<_, i64>(0)).unwrap(),
        1
    );
}

#[test]
fn a_check_past_its_timeout_errs() {
    let ran =
        recipe(&step("slow", &format!("verify = {}", shell("sleep 600", r#"timeout = "200ms""#))))
            .uat(&["run"]);
    assert!(
        ran.exits(1).has_outcomes(&["r/slow fail TIMEOUT"]).read("junit.xml").contains("<error")
    );
}

#[test]
fn a_field_cut_at_the_size_limit_cannot_be_judged() {
    let flood = |id, expectation: &str| {
        story(
            id,
            &format!(
                "verify = {}",
                shell("yes | head -c 3000000", &format!("expect = \"{expectation}\""))
            ),
        )
    };
    let ran = recipe(&(flood("cut", "stdout not contains 'n'") + &flood("whole", "stderr == ''")))
        .file("uat.toml", "[limits]\nobservation_mib = 1")
        .uat(&["run"]);
    ran.has_outcomes(&["cut fail EXPECTATION", "whole pass"]);
}
