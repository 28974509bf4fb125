//! `template = true` on a file that a request sends.

use serde_json::{Value, json};
use uat_tests::{Echo, Ran, Sandbox};

use super::{pointing_at, recipe, step};

const VARS: &str = "vars = { name = 'A \"b\" <c> & ]]>', count = 2, tags = ['x'] }\n";

fn sending(echo: &Echo, params: &str) -> Sandbox {
    let check = format!("scenario = {{ kind = 'http', text = 'POST /', {params} }}");
    recipe(&format!("{VARS}{}", step("s", &check))).file("uat.toml", pointing_at(echo))
}

fn received(ran: &Ran) -> Value {
    let output = ran.case("r/s")["checks"][0]["output"].as_str().unwrap().to_owned();
    serde_json::from_str::<Value>(&output[output.find('{').unwrap()..]).unwrap()["body"].take()
}

fn body_of(file: &str, content: &str, more: &str) -> Value {
    let echo = Echo::start();
    let sandbox = sending(&echo, &format!("body = {{ file = '{file}', template = true }}{more}"));
    received(&sandbox.file(file, content).uat(&["run"]).exits(0))
}

#[test]
fn a_value_stays_a_value_in_json() {
    let content = r#"{"a": "to {{name}}", "b": {{name}}, "c": {{count + 1}}, "d": {{tags}}, "e": "\{{name}}"}"#;
    let name = "A \"b\" <c> & ]]>";
    let expected =
        json!({ "a": format!("to {name}"), "b": name, "c": 3, "d": ["x"], "e": "{{name}}" });
    assert_eq!(body_of("a.json", content, ""), expected);
    assert_eq!(
        body_of("a.tmpl", content, ", headers = { content-type = 'application/ld+json' }"),
        expected
    );
}

#[test]
fn a_value_stays_text_in_xml_and_other_files_keep_their_bytes() {
    let escaped = "A &quot;b&quot; &lt;c&gt; &amp; ]]&gt;";
    assert_eq!(
        body_of("a.xml", "<a b='{{name}}'><![CDATA[<{{name}}]]>{{count}}</a>", ""),
        format!("<a b='{escaped}'><![CDATA[<]]>{escaped}<![CDATA[]]>2</a>")
    );
    assert_eq!(body_of("a.txt", "{{name}}\r\n", ""), "A \"b\" <c> & ]]>\r\n");
}

#[test]
fn only_a_part_that_asks_for_it_is_filled() {
    let echo = Echo::start();
    let parts = "multipart = { a = { file = 'a.xml', template = true }, b = { file = 'a.xml' } }";
    let body =
        received(&sending(&echo, parts).file("a.xml", "<a>{{name}}</a>").uat(&["run"]).exits(0));
    let body = body.as_str().unwrap();
    let filled = "filename=\"a.xml\"\r\nContent-Type: application/xml\r\n\r\n<a>A &quot;b";
    assert!(body.contains(filled) && body.contains("<a>{{name}}</a>"), "{body}");
}

#[test]
fn a_missing_file_or_an_unknown_variable_is_refused_before_the_start() {
    let echo = Echo::start();
    let sandbox = sending(&echo, "body = { file = 'a.json', template = true }");
    sandbox.uat(&["run"]).exits(2).says("cannot read a.json");
    sandbox.write("a.json", "{\n\"a\": {{ cuont }}}");
    sandbox.uat(&["lint"]).exits(2).says("a.json:2:9").says("did you mean `count`?");
}

#[test]
fn a_file_that_a_variable_names_is_filled_too_and_its_mistakes_fail_the_case() {
    let echo = Echo::start();
    let sandbox = sending(&echo, "body = { file = '{{count}}.txt', template = true }");
    sandbox.uat(&["run"]).has_outcomes(&["r/s fail VERIFIER_ERROR"]).says("cannot read 2.txt");
    sandbox.write("2.txt", "{{cuont}}");
    sandbox.uat(&["run"]).has_outcomes(&["r/s fail VERIFIER_ERROR"]).says("`cuont`");
    sandbox.write("2.txt", "n={{count}}");
    assert_eq!(received(&sandbox.uat(&["run"]).exits(0)), "n=2");
}

#[test]
fn a_secret_stays_masked_however_it_was_escaped() {
    let echo = Echo::start();
    for (file, content) in [("a.json", r#"["{{pin}}"]"#), ("a.xml", "<a>{{pin}}</a>")] {
        let config =
            format!("secrets = 'pin'\nvars.pin = \"left\\\"<'&\\t>right\"\n{}", pointing_at(&echo));
        let sandbox = sending(&echo, &format!("body = {{ file = '{file}', template = true }}"));
        let ran = sandbox.file(file, content).file("uat.toml", config).uat(&["run"]).exits(0);
        let check = ran.case("r/s")["checks"][0].to_string();
        assert!(check.contains("[REDACTED]") && !check.contains("right"), "{check}");
    }
}
