//! Expressions in placeholders and expectations, from the file to the request and the reports.

use uat_tests::Echo;

use super::{does, pointing_at, recipe, shell, step};

#[test]
fn a_placeholder_is_worked_out_and_stays_a_value() {
    let echo = Echo::start();
    let keys = r#"scenario = [
  { kind = "http", text = "POST /", json = { ids = [7, 8], name = "a/b" }, capture = { sent = "json.body", ids = "json.body.ids" } },
  { kind = "http", text = "POST /{{ids[0] + 1}}/{{sent.name upper}}", json = { due = "{{now + 2h}}", n = "{{ids sum}}" }, expect = [
    "json.path == '/8/A%2FB'", "json.body.n == 15", "json.body.due - {{now}} == 2h", "json.body.due format '%F' >= {{today}}" ] },
]"#;
    let ran = recipe(&step("s", keys)).file("uat.toml", pointing_at(&echo)).uat(&["run"]).exits(0);
    assert!(!ran.stderr.contains("warning"), "{ran}");
}

#[test]
fn a_random_variable_is_new_at_each_use_and_yields_to_the_projects_own() {
    let echo = Echo::start();
    let keys = r#"scenario = { kind = "http", text = "POST /", expect = [
  "json.body.ids is unique", "every json.body.ids is uuid", "json.body.mail is email", "json.body.n > 0",
], json = { ids = ["{{random.uuid}}", "{{random.uuid}}"], mail = "{{random.email}}", n = "{{random.int}}" } }"#;
    recipe(&step("s", keys)).file("uat.toml", pointing_at(&echo)).uat(&["run"]).exits(0);

    let own = "vars = { today = 'mine', random = { text = 'too' } }";
    let sandbox =
        recipe(&step("s", &does("echo {{today}} {{random.text}} > out"))).file("uat.toml", own);
    sandbox.uat(&["run"]).exits(0);
    assert_eq!(sandbox.read("out"), "mine too\n");
}

#[test]
fn a_random_value_given_to_a_flow_is_one_value_there() {
    let flow = shell("echo {{name}} {{name}} >> out", "");
    let uses = r#"{ use = "twice", with = { name = "{{random.text}}" } }"#;
    let body = format!(
        "flows.twice = [{flow}, {flow}]\n{}",
        step("s", &format!("scenario = [{uses}, {uses}]"))
    );
    let sandbox = recipe(&body);
    sandbox.uat(&["run"]).exits(0);
    let out = sandbox.read("out");
    let names: Vec<_> = out.split_whitespace().collect();
    assert!(
        names[..4] == [names[0]; 4] && names[4..] == [names[4]; 4] && names[0] != names[4],
        "{out}"
    );
}

#[test]
fn a_placeholder_that_cannot_be_worked_out_is_an_error_and_nothing_is_sent() {
    for (line, keys, why) in [
        ("touch sent {{none[0]}}", "", "there is no [0] in none"),
        ("touch sent {{n / 0}}", "", "divided by zero"),
        ("touch sent {{broken}}", "", "divided by zero"),
        ("touch sent", r#"expect = "stdout != {{none only}}""#, "no item for `only`"),
    ] {
        let sandbox = recipe(&step("s", &format!("scenario = {}", shell(line, keys))))
            .file("uat.toml", "vars = { none = [], n = 1, broken = '{{n / 0}}' }");
        let ran = sandbox.uat(&["run"]).says(why).says("recipes/r.toml:6");
        ran.has_outcomes(&["r/s fail VERIFIER_ERROR"]);
        assert!(!sandbox.path("sent").exists());
    }
}

#[test]
fn braces_on_a_capture_that_did_not_happen_are_not_sent_as_text() {
    let capturing = format!("scenario = {}", shell("echo [1]", r#"capture = { ids = "json" }"#));
    let body = format!(
        "teardown = {}\n{}{}{}",
        shell("touch sent {{ids[0]}}", ""),
        step("fails", &does("false")),
        step("captures", &capturing),
        step("uses", &does("touch sent {{ids[0]}}")),
    );
    let sandbox = recipe(&body);
    sandbox.uat(&["run"]).exits(1);
    assert!(!sandbox.path("sent").exists());
}

#[test]
fn other_braces_stay_text_with_a_warning_where_they_look_like_a_mistake() {
    let line = r"echo '{{now+2h}} {{$guid}} {{idz[0]}} {{ user.name | upper }} {{x + 1}} \{{now+1h}}' {{tpl}} > out";
    let sandbox = recipe(&step("s", &does(line)))
        .file("uat.toml", "vars = { ids = [1], tpl = '{{page + 1}}' }");
    for command in ["lint", "run"] {
        let ran = sandbox.uat(&[command]).exits(0).says("`now + 2h`").says("{{random.uuid}}");
        let ran = ran.says("did you mean `ids`?").says("recipes/r.toml:6");
        assert_eq!(ran.stderr.matches("warning:").count(), 3, "{ran}");
    }
    assert_eq!(
        sandbox.read("out"),
        "{{now+2h}} {{$guid}} {{idz[0]}} {{ user.name | upper }} {{x + 1}} {{now+1h}} {{page + 1}}\n"
    );
}

#[test]
fn a_mistake_in_an_expression_is_found_before_the_run() {
    for (expect, help) in [
        ("json.items summ == 1", "did you mean `sum`?"),
        ("json without 'id' == {}", "a list of names"),
        ("json.state == paid", "put text in quotes: 'paid'"),
        ("json.a == jsn.b", "did you mean `json`?"),
        ("json.a == {{prot + 1}}", "did you mean `port`?"),
        ("json.a == '{{port + n}}'", "unknown variable `n`"),
        ("json.a == {{now-2h}}", "{{now - 2h}}"),
    ] {
        let check = shell("true", &format!("expect = {expect:?}"));
        let sandbox = recipe(&step("s", &format!("scenario = {check}")));
        sandbox.uat(&["run"]).exits(2).says(help).says("recipes/r.toml:6");
    }
}

#[test]
fn a_line_for_a_person_may_read_like_an_expectation() {
    let lines = |line: &str| recipe(&step("s", &format!("expect = [{line:?}]"))).uat(&["lint"]);
    for prose in ["Cart is empty", "Stock decreased by 1", "Title contains Dune"] {
        assert!(!lines(prose).stderr.contains("only a person reads it"));
    }
    lines("every json[*].price > 0").exits(2).says("only a person reads it");
}

#[test]
fn what_is_made_from_a_secret_is_in_no_report() {
    let keys = r#"scenario = { kind = "command", text = "echo {{key upper}} {{key sha256}}", expect = "stdout lower == {{key}} urlencode" }"#;
    let sandbox = recipe(&step("s", keys)).file("uat.toml", "secrets = ['key']");
    let ran = sandbox.uat(&["run", "--var", "key=Open-Sesame"]).exits(1);
    let all = ["junit.xml", "transcript.md", "run.json", "events.jsonl"].map(|it| ran.read(it));
    let all = format!("{ran}{}", all.concat());
    assert!(!all.to_lowercase().contains("open-sesame"), "{all}");
    assert!(all.contains("echo [REDACTED] [REDACTED]"), "{all}");
}

#[test]
fn a_claim_is_masked_when_its_token_becomes_a_secret_in_the_same_check() {
    let token = "eyJhbGciOiJub25lIn0.eyJzdWIiOiJhbm5hYmVsIiwiaWQiOjd9.c2ln";
    let secret = r#"secret = { token = "stdout trim" }"#;
    let first = shell("cat token", &format!(r#"capture = {{ sub = "stdout jwt.sub" }}, {secret}"#));
    let failing = shell("cat token", &format!(r#"expect = "stdout jwt.sub == 'x'", {secret}"#));
    for scenario in [format!("[{first}, {}]", shell("echo {{sub}}; false", "")), failing] {
        let sandbox = recipe(&step("s", &format!("scenario = {scenario}"))).file("token", token);
        let ran = sandbox.uat(&["run"]).exits(1);
        assert!(!format!("{ran}{}", ran.read("run.json")).contains("annabel"), "{ran}");
    }
}

#[test]
fn braces_that_are_filled_for_one_row_or_by_a_later_variable_are_never_text() {
    for keys in ["each = [{ n = 1 }, { m = 2 }]", "vars = { m = '{{n + 1}}', n = 1 }"] {
        let sandbox = recipe(&step("s", &format!("{keys}\n{}", does("echo {{n + 1}}"))));
        sandbox.uat(&["run"]).exits(2).says("unknown variable `n`");
    }
    let forgotten = recipe(&step("s", &does("echo '{{user upper}} {{item[0]}}'"))).uat(&["lint"]);
    forgotten.says("`user` is no variable").says("`item` is no variable");
}

#[test]
fn a_comparison_with_before_cannot_look_at_something_random() {
    let changed = |line| shell(line, r#"expect = "stdout changed""#);
    let run = |keys: String| {
        let flow = changed("echo {{k}}");
        recipe(&format!("flows.f = {flow}\n{}", step("s", &format!("{}\n{keys}", does("true")))))
            .file("uat.toml", "vars.fresh = '{{random.int}}'")
            .uat(&["run"])
    };
    for verify in [
        changed("echo {{random.text}}"),
        changed("echo {{fresh}}"),
        "{ use = 'f', with = { k = '{{random.text}}' } }".to_owned(),
    ] {
        run(format!("verify = {verify}")).exits(2).says("is new each time");
    }
    run("vars.k = '{{random.text}}'\nverify = { use = 'f' }".into()).exits(1);
}

#[test]
fn a_secret_that_is_captured_in_another_spelling_is_masked_in_both() {
    let check = shell("cat key", r#"secret = { key = "stdout upper" }"#);
    let sandbox = recipe(&step("s", &format!("scenario = {check}"))).file("key", "open-sesame");
    assert!(!sandbox.uat(&["run"]).exits(0).read("run.json").contains("sesame"));
}
