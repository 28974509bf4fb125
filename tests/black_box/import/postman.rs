//! Postman collections keep their verdicts. `just import-check` holds the same files to newman.

use serde_json::{Value, json};

use super::{import, project};

fn item(method: &str, url: &str, script: &[&str]) -> Value {
    let event = json!({ "listen": "test", "script": { "exec": script } });
    json!({ "name": "Ask", "request": { "method": method, "url": url }, "event": [event] })
}

fn collection(name: &str, items: &[Value]) -> String {
    let variables = json!([
        { "key": "seven", "value": 7 }, { "key": "digit", "value": "7" }, { "key": "first", "value": "Ann" },
    ]);
    format!("{:#}", json!({ "info": { "name": name }, "variable": variables, "item": items }))
}

#[test]
fn each_script_gets_the_verdict_that_newman_gives_it() {
    let mut lines = include_str!("../../import/postman/scripts.txt").lines().skip(1);
    let body: String =
        url::form_urlencoded::byte_serialize(lines.next().unwrap().as_bytes()).collect();
    let scripts: Vec<_> = lines.filter_map(|it| it.split_once(' ')).collect();
    let sandbox = project();
    let files: Vec<_> = (0..scripts.len()).map(|at| format!("s{at}.json")).collect();
    for (at, (_, script)) in scripts.iter().enumerate() {
        let code = ["const d = pm.response.json();", script];
        let item = item("GET", &format!("{{{{host}}}}/?body={body}"), &code);
        sandbox.write(&files[at], collection(&format!("s{at}"), &[item]));
    }
    import(&sandbox, &files.iter().map(String::as_str).collect::<Vec<_>>()).exits(0);
    let record = sandbox.uat(&["run"]).exits(1).record();
    let wrong = scripts.iter().enumerate().filter(|(at, (verdict, _))| {
        let mut cases = record["cases"].as_array().unwrap().iter();
        let case = cases.find(|it| it["recipe"] == format!("s{at}")).unwrap();
        let reasons = [
            ("pass", json!(null)),
            ("fail", json!("EXPECTATION")),
            ("manual", json!("UNVERIFIABLE")),
        ];
        !reasons.contains(&(verdict, case["reason"].clone()))
    });
    assert_eq!(wrong.map(|(_, it)| it).collect::<Vec<_>>(), [&("", ""); 0]);
}

#[test]
fn names_cookies_and_captures_get_the_verdict_that_newman_gives_them() {
    let sandbox = project();
    let parts = include_str!("../../import/postman/sequences.txt").split("\n# --- ").skip(1);
    let mut stated = Vec::new();
    for (heading, text) in parts.filter_map(|it| it.split_once('\n')) {
        let (verdict, name) = heading.split_once(' ').unwrap();
        let requests = text.lines().filter_map(|it| it.split_once(' '));
        let items =
            requests.map(|(path, code)| item("GET", &format!("{{{{host}}}}{path}"), &[code]));
        sandbox.write(&format!("{name}.json"), collection(name, &items.collect::<Vec<_>>()));
        import(&sandbox, &[&format!("{name}.json")]).exits(0).says("; 0 left as manual");
        stated.push((name, verdict));
    }
    let outcomes = sandbox.uat(&["run"]).exits(1).outcomes();
    for (name, verdict) in stated {
        let mut own = outcomes.iter().filter(|it| it.starts_with(&format!("{name}/")));
        let holds = match verdict {
            "pass" => own.all(|it| it.ends_with(" pass")),
            _ => own.any(|it| it.ends_with("EXPECTATION")),
        };
        assert!(holds, "{name}: {outcomes:#?}");
    }
}

#[test]
fn requests_are_sent_as_newman_sends_them() {
    let sandbox = project()
        .file("suite/requests.json", include_str!("../../import/postman/requests.json"))
        .file("suite/environment.json", include_str!("../../import/postman/environment.json"))
        .file("suite/note.txt", include_str!("../../import/postman/note.txt"));
    import(&sandbox, &["suite/requests.json", "--env", "suite/environment.json"])
        .says("; 0 left as manual");
    assert_eq!(sandbox.uat(&["run"]).exits(0).outcomes().len(), 23);
}

#[test]
fn what_is_not_translated_is_quoted_with_its_line_and_counted() {
    let script =
        ["pm.response.to.have.status(200);", "pm.expect(_.size(pm.response.json())).to.eql(2);"];
    let sandbox = project().file("a.json", collection("a", &[item("GET", "{{host}}", &script)]));
    let line = sandbox.read("a.json").lines().position(|it| it.contains("_.size")).unwrap() + 1;
    import(&sandbox, &["a.json"])
        .exits(0)
        .says("1 of 2 assertions")
        .says(&format!("a.json:{line}"));
    assert!(sandbox.read("recipes/a.toml").contains(script[1]));
    sandbox.uat(&["run"]).exits(1).says("UNVERIFIABLE");
}

#[test]
fn a_request_that_writes_is_never_sent_twice_for_a_condition() {
    let script =
        ["if (pm.response.json().query.length) { tests['a'] = responseCode.code === 200; }"];
    let sandbox = project().file("a.json", collection("a", &[item("POST", "{{host}}", &script)]));
    import(&sandbox, &["a.json"]).exits(0).says("needs the request to be sent twice");
}

#[test]
fn a_request_is_held_back_while_a_script_that_changes_it_is_manual() {
    for script in ["pm.request.addHeader('A: b');", "pm.environment.set('n', _.random(9));"] {
        let mut item = item("POST", "{{host}}/{{n}}", &[script]);
        item["event"][0]["listen"] = "prerequest".into();
        let sandbox = project().file("a.json", collection("a", &[item]));
        import(&sandbox, &["a.json"]).exits(0);
        let ran = sandbox.uat(&["run", "--var", "n=1"]).exits(1).says("UNVERIFIABLE");
        assert!(!ran.read("transcript.md").contains("curl"), "{script}");
    }
}

#[test]
fn a_script_for_a_misspelt_event_is_not_dropped() {
    let mut item = item("GET", "{{host}}", &["pm.response.to.be.ok"]);
    item["event"][0]["listen"] = "tests".into();
    let sandbox = project().file("a.json", collection("a", &[item]));
    import(&sandbox, &["a.json"]).exits(0).says("Postman runs no script on `tests`");
}

#[test]
fn version_2_0_has_its_credentials_in_an_object_and_they_stay_out_of_the_recipe() {
    let mut item = item(
        "GET",
        "{{host}}",
        &["pm.expect(pm.response.json().headers.authorization.length).to.eql(21)"],
    );
    item["request"]["auth"] = json!({ "type": "bearer", "bearer": { "token": "tk-93hf72kd01x" } });
    let sandbox = project().file("a.json", collection("a", &[item])).env("TOKEN", "tk-93hf72kd01x");
    import(&sandbox, &["a.json"]).exits(0).says("TOKEN");
    assert!(!sandbox.read("recipes/a.toml").contains("93hf"));
    sandbox.uat(&["run"]).exits(0);
}

#[test]
fn a_script_that_grows_without_end_is_left_as_manual() {
    let doubling = format!("var a = 'x'; {}", "a = a + a; ".repeat(64));
    let deep = format!("{}1{}", "(".repeat(50_000), ")".repeat(50_000));
    let scripts = [&*doubling, &deep, "function f() { f(); f(); } f();"];
    let items = scripts.map(|it| item("GET", "{{host}}", &[it]));
    let sandbox = project().file("a.json", collection("a", &items));
    import(&sandbox, &["a.json"]).exits(0).says("too large").says("too long or too deep");
}

#[test]
fn a_broken_collection_is_named_with_its_place() {
    let sandbox = project()
        .file("a.json", "{ \"info\": {},\n \"item\": [{ \"name\": \"x\" }] }")
        .file("old.json", r#"{ "order": [], "requests": [] }"#);
    import(&sandbox, &["a.json"]).exits(2).says("a.json:2").says("has no `request`");
    import(&sandbox, &["old.json"]).exits(2).says("version 1");
    assert!(!sandbox.path("recipes").exists());
}
