//! What was never observed does not pass, and lint says so where it can.

use uat_tests::{Echo, Postgres, Ran};

use super::{SQLITE, database, pointing_at, recipe, shell, step, story};

/// A story for each output of a command, with one expectation on it.
fn judging(rows: &[(&str, &str)]) -> String {
    let one = |(at, (output, expectation)): (usize, &(&str, &str))| {
        let check = shell(&format!("echo '{output}'"), &format!("expect = {expectation:?}"));
        story(&format!("s{at}"), &format!("scenario = {check}"))
    };
    rows.iter().enumerate().map(one).collect()
}

#[track_caller]
fn assert_all(ran: &Ran, count: usize, outcome: &str) {
    let expected: Vec<_> = (0..count).map(|at| format!("s{at} {outcome}")).collect();
    assert_eq!(ran.outcomes(), expected, "{ran}");
}

#[test]
fn a_name_in_output_that_was_not_looked_into_is_not_absent() {
    let rows = [
        (r#"{"password":"x","score":NaN}"#, "json.password not exists"),
        (r#"Warning: x {"password":"x"}"#, "json..password not exists"),
        (r#"[{"password":"x"}]"#, "json.password not exists"),
        (r#"{"items":[{"password":"x"}]}"#, "json[*].password not exists"),
        (r#"{"password":"x"}"#, "jsn.password not exists"),
        (r#"{"password":"x"}"#, "stdout.password not exists"),
    ];
    let project = recipe(&judging(&rows));
    assert_all(&project.uat(&["run"]).exits(1), rows.len(), "fail EXPECTATION");
    project.uat(&["lint"]).exits(2).says("never observes `jsn`").says("did you mean `json`?");
}

#[test]
fn a_name_that_an_object_lacks_is_absent() {
    let rows = [
        (r#"{"id":1}"#, "json.password not exists"),
        (r#"{"user":null}"#, "json.user.password not exists"),
        ("{}", "json.user.password not exists"),
        ("plain text", "json not exists"),
    ];
    assert_all(&recipe(&judging(&rows)).uat(&["run"]).exits(0), rows.len(), "pass");
}

#[test]
fn an_expectation_that_cannot_fail_fails_and_lint_warns() {
    let rows = [
        (r#"[{"id":1}]"#, "json[?@.id == 7] != null"),
        (r#"[{"email":null}]"#, "json[*].email not is null"),
        (r#"{"a":1}"#, "json includes {}"),
        ("text", "stdout contains ''"),
        (r#""oops""#, "json schema fixtures/sample.json"),
    ];
    let project = recipe(&judging(&rows)).file("fixtures/sample.json", r#"{"id":1}"#);
    assert_all(&project.uat(&["run"]).exits(1).says("not contains null"), 5, "fail EXPECTATION");
    let linted = project.uat(&["lint"]).exits(0).to_string();
    assert_eq!(linted.matches("this holds on any data").count(), rows.len(), "{linted}");
}

#[test]
fn lint_finds_a_command_that_hides_a_failure_and_one_that_is_only_a_comment() {
    let verify = |line: &str| recipe(&story("s", &format!("verify = {}", shell(line, ""))));
    verify("test 1 = 2\ntest 1 = 1").uat(&["lint"]).exits(0).says("set -e");
    verify("# later").uat(&["lint"]).exits(2).says("comment");
    verify("# later").uat(&["run"]).exits(1);
}

#[test]
fn skip_manual_does_not_pass_a_step_whose_comparison_it_left_out() {
    let keys = "do = 'Order a book'\nexpect = ['It is ordered']\nverify = { kind = 'sql', \
        text = 'select count(*) from orders', expect = ['value increased', 'value >= WANTED'] }";
    for (wanted, outcome) in [("0", "r/order skip MANUAL"), ("1", "r/order fail EXPECTATION")] {
        let project = recipe(&step("order", &keys.replace("WANTED", wanted)));
        let project = project.file("uat.toml", SQLITE);
        database(&project, "create table orders (id)");
        project.uat(&["run", "--skip-manual"]).exits(1).has_outcomes(&[outcome]);
    }
}

#[test]
fn a_write_that_is_to_be_repeated_is_refused_before_the_app_starts() {
    let check = "scenario = { kind = 'http', text = 'POST /orders', within = '1s' }";
    let config = "[app]\nstart = 'touch started'\nurl = 'http://127.0.0.1:{{port}}'\n";
    let project = recipe(&step("a", check)).file("uat.toml", config);
    for command in ["lint", "run"] {
        project.uat(&[command]).exits(2).says("recipes/r.toml:6").says("may only read");
    }
    assert!(!project.path("started").exists());
}

#[test]
fn lint_finds_a_url_that_can_never_work_and_not_what_this_machine_lacks() {
    let lint = |kind: &str, settings: &str| {
        let check = format!("verify = {{ kind = '{kind}', text = 'select 1' }}");
        let config = format!("[verifiers.{kind}]\n{settings}\n");
        recipe(&step("a", &check)).file("uat.toml", config).uat(&["lint"])
    };
    lint("sql", "url = 'postgress://127.0.0.1/shop'").exits(2).says("uat.toml:1");
    lint("redis", "url = 'http://127.0.0.1'").exits(2).says("uat.toml:1");
    lint("sql", "url = '{{env.NOT_SET_HERE}}'").exits(0);
    lint("sql", "url = 'postgres://127.0.0.1/shop?sslrootcert=not-here.pem'").exits(0);
}

#[test]
fn a_wrong_auth_is_told_its_forms() {
    let check = "scenario = { kind = 'http', text = '/', auth = { token = 'x' } }";
    let ran = recipe(&step("a", check)).uat(&["lint"]).exits(2).says("bearer").says("basic");
    assert!(!ran.to_string().contains("anyOf"), "{ran}");
}

#[test]
fn a_value_stays_a_value_in_json_text() {
    let echo = Echo::start();
    let check = r#"scenario = { kind = "http", text = "POST /", json = '{"a": "{{v}}", "b": null}', expect = ["json.body == {'a': {{v}}, 'b': null}"] }"#;
    let vars = r#"vars.v = 'x", "admin": "y'"#;
    let project =
        recipe(&step("a", check)).file("uat.toml", format!("{vars}\n{}", pointing_at(&echo)));
    project.uat(&["run"]).exits(0);
}

#[test]
fn a_setup_can_drop_the_database_that_an_earlier_recipe_read() {
    let server = Postgres::start();
    let url = server.create_database("shop");
    let config = format!(
        "[verifiers.sql]\nurl = '{url}'\n[verifiers.admin]\nplugin = 'sql'\nurl = '{}'\n",
        server.url()
    );
    let read = |id| story(id, "verify = { kind = 'sql', text = 'select 1' }");
    let setup = "setup = [{ kind = 'admin', text = 'drop database shop' }, \
        { kind = 'admin', text = 'create database shop' }]";
    let later = format!("id = 'z'\ntitle = 'Z'\nafter = ['r']\n{setup}\n{}", read("again"));
    let project = recipe(&read("first")).file("recipes/z.toml", later).file("uat.toml", config);
    for jobs in ["1", "2"] {
        project.uat(&["run", "--jobs", jobs]).exits(0);
    }
}

#[test]
fn browser_code_that_returns_false_fails_unless_that_is_expected() {
    let check = |id: &str, code: &str, keys: &str| {
        story(id, &format!("verify = {{ kind = 'browser', text = '{code}'{keys} }}"))
    };
    let body = check("false", "return 1 == 2", "")
        + &check("expected", "return 1 == 2", ", expect = 'value == false'")
        + &check("other", "return 0", "")
        + &check("nothing", "expect(1).toBe(1)", "");
    let modules = uat_tests::workspace().join("node_modules");
    let ran = recipe(&body).env("NODE_PATH", modules.to_str().unwrap()).uat(&["run"]).exits(1);
    ran.has_outcomes(&["false fail EXPECTATION", "expected pass", "other pass", "nothing pass"]);
}

#[test]
fn browser_code_that_looks_at_nothing_does_not_pass() {
    let rows = [
        ("expect(page.locator(`h2`).isVisible()).toBeTruthy()", ""),
        ("expect(page.locator(`h2`)).not.toBeNull()", ""),
        ("const main = async () => { expect(1).toBe(2) }", ""),
        ("async () => { expect(1).toBe(2) }; // later", ""),
        ("await page.title()", ", expect = 'value.error not exists'"),
        ("await page.title()", ", expect = 'tests[?@.error] not exists'"),
        ("await expect(page.title().then(() => 1)).resolves.toBeTruthy()", ""),
    ];
    let one = |(at, (code, keys)): (usize, &(&str, &str))| {
        story(&format!("s{at}"), &format!("verify = {{ kind = 'browser', text = '{code}'{keys} }}"))
    };
    let modules = uat_tests::workspace().join("node_modules");
    let project = recipe(&rows.iter().enumerate().map(one).collect::<String>());
    let ran = project.env("NODE_PATH", modules.to_str().unwrap()).uat(&["run"]).exits(1);
    let passed: Vec<_> = ran.outcomes().into_iter().filter(|it| !it.contains("fail")).collect();
    assert_eq!(passed, ["s6 pass"], "{ran}");
}

#[test]
fn a_list_in_a_path_that_a_variable_holds_and_a_selection_never_made_fail() {
    let echo = Echo::start();
    let config =
        format!("vars = {{ ids = [2], path = '/items/{{{{ids}}}}' }}\n{}", pointing_at(&echo));
    let body = story("a", "verify = { kind = 'http', text = 'GET {{path}}' }")
        + &story(
            "b",
            "verify = { kind = 'http', text = '/', expect = 'selected.error not exists' }",
        );
    let ran = recipe(&body).file("uat.toml", config).uat(&["run"]).exits(1);
    ran.has_outcomes(&["a fail VERIFIER_ERROR", "b fail EXPECTATION"]);
}

#[test]
fn a_body_that_was_not_sent_is_empty_and_nothing_else() {
    let echo = Echo::start();
    let run = |expectations: &[&str]| {
        let checks = ["HEAD /x", "GET /x?status=304"].into_iter().flat_map(|text| {
            expectations.iter().map(move |it| {
                format!("{{ kind = 'http', text = '{text}', expect = ['status < 400', {it:?}] }}")
            })
        });
        let one = |(at, check)| story(&format!("s{at}"), &format!("scenario = {check}"));
        let stories: String = checks.enumerate().map(one).collect();
        recipe(&stories).file("uat.toml", pointing_at(&echo)).uat(&["run"])
    };
    assert_all(&run(&["body == ''", "size == 0", "json not exists"]), 6, "pass");
    let ran = run(&["body not contains 'x'", "size < 1000", "json.a not exists"]);
    assert_all(&ran, 6, "fail EXPECTATION");
    ran.says("a HEAD leaves the body out").says("a 304 leaves the body out");
}

#[test]
fn a_misspelt_column_is_not_taken_for_an_absent_one() {
    let one = |(at, name)| {
        let check =
            format!("kind = 'sql', text = 'select * from users', expect = '{name} not exists'");
        story(&format!("s{at}"), &format!("verify = {{ {check} }}"))
    };
    let names = ["rows[0].pasword", "rows[*].Password", "rows[0].salt", "rows[0].doc fromjson.pin"];
    let sandbox = recipe(&names.into_iter().enumerate().map(one).collect::<String>());
    let sandbox = sandbox.file("uat.toml", SQLITE);
    database(&sandbox, "create table users as select 'x' as password, '{}' as doc");
    sandbox.uat(&["run"]).says("columns not contains").has_outcomes(&[
        "s0 fail EXPECTATION",
        "s1 fail EXPECTATION",
        "s2 pass",
        "s3 pass",
    ]);
}
