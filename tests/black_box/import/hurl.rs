//! Hurl files keep their verdicts. `just import-check` holds the same files to Hurl itself.

use uat_tests::Ran;

use super::{import, project};

/// Imports each part of the text as a file, and plays them all.
fn play(text: &str) -> (Ran, Vec<&str>) {
    let sandbox = project();
    let parts: Vec<_> =
        text.split("\n# --- ").skip(1).filter_map(|it| it.split_once('\n')).collect();
    let paths: Vec<_> = parts.iter().map(|(name, _)| format!("suite/{name}.hurl")).collect();
    for (path, (_, text)) in paths.iter().zip(&parts) {
        sandbox.write(path, text);
    }
    let imported = import(&sandbox, &paths.iter().map(String::as_str).collect::<Vec<_>>()).exits(0);
    assert!(!imported.stdout.contains("manual:"), "{}", imported.stdout);
    let ran = sandbox.uat(&["run"]);
    let outcomes = ran.outcomes();
    let has_failed = |name: &&str| {
        outcomes.iter().any(|it| it.starts_with(&format!("{name}/")) && it.contains("EXPECTATION"))
    };
    (ran, parts.iter().map(|it| it.0).filter(|it| !has_failed(it)).collect())
}

#[test]
fn what_hurl_passes_passes() {
    play(include_str!("../../import/passing.hurl")).0.exits(0);
}

#[test]
fn what_hurl_fails_misses_an_expectation() {
    let (ran, unfailed) = play(include_str!("../../import/failing.hurl"));
    ran.exits(1).says("the URL has a space");
    assert_eq!(unfailed, ["space-is-no-url"]);
}

#[test]
fn a_recipe_reads_as_a_person_would_write_it() {
    let hurl = r#"# Orders

# Sign in
# Any account will do.
POST {{host}}/login
{ "account": "ann" }
HTTP 200
[Captures]
token: jsonpath "$.token"

GET {{host}}/orders?page=1
Authorization: Bearer {{token}}
HTTP 200
[Asserts]
jsonpath "$.items[?(@.sku == 'b')].title" == "The Left Hand of Darkness"
jsonpath "$.items" count == 2

DELETE {{host}}/session
HTTP 204
"#;
    let recipe = r#"id = "my-orders"
title = "Orders"

[verifiers.http]
like = "hurl"

# Any account will do.
[[steps]]
id = "sign-in"
title = "Sign in"

[[steps.scenario]]
kind = "http"
text = "POST {{host}}/login"
json = { account = "ann" }
expect = "status == 200"
secret = { token = "json.token" }

[[steps]]
id = "get-orders"
title = "GET /orders"

[[steps.scenario]]
kind = "http"
text = "GET {{host}}/orders?page=1"
headers = { Authorization = "Bearer {{token}}" }
expect = [
  "status == 200",
  "json.items[?(@.sku == 'b')].title only == 'The Left Hand of Darkness'",
  "json.items is array",
  "json.items length == 2",
]

[[steps]]
id = "delete-session"
title = "DELETE /session"
scenario = { kind = "http", text = "DELETE {{host}}/session", expect = "status == 204" }
"#;
    let sandbox = project().file("my_orders.hurl", hurl);
    import(&sandbox, &["my_orders.hurl"])
        .exits(0)
        .says("3 requests, 5 assertions and 1 capture translated; 0 left as manual")
        .says("Next: uat run recipes --var host=…");
    assert_eq!(sandbox.read("recipes/my-orders.toml"), recipe);
}

#[test]
fn a_variables_file_gives_typed_values_to_the_variables_in_use() {
    let hurl = "GET {{host}}/?body=[7]\nHTTP 200\n[Asserts]\njsonpath \"$[0]\" == {{id}}\n";
    let sandbox = project().file("a.hurl", hurl).file("vars.env", "# ids\nid=007\nunused=x\n");
    import(&sandbox, &["a.hurl", "--env", "vars.env"]).exits(0);
    assert!(sandbox.read("recipes/a.toml").contains("vars = { id = 7 }"));
    sandbox.uat(&["run"]).exits(0);
}

#[test]
fn a_variables_file_gives_numbers_that_are_sent_as_hurl_sends_them() {
    let hurl = r#"GET {{host}}/{{a}}/{{b}}/{{c}}/{{d}}/{{e}}
HTTP 200
[Asserts]
jsonpath "$.target" == "/7/0/0.0000001/1000000000000000000000.0/007"
"#;
    let sandbox = project()
        .file("a.hurl", hurl)
        .file("vars.env", "a=007\nb=-0\nc=1e-7\nd=1e21\ne=\"007\"\n")
        .file("long.env", "a=0099999999999999999999\n");
    import(&sandbox, &["a.hurl", "--env", "long.env"]).exits(2).says("long.env:1");
    import(&sandbox, &["a.hurl", "--env", "vars.env"]).exits(0);
    sandbox.uat(&["run"]).exits(0);
}

#[test]
fn a_variable_of_the_command_line_is_sent_as_hurl_sends_it_or_not_at_all() {
    let hurl = "POST {{host}}/{{b}}\n`{{a}}`\nHTTP 200\n[Asserts]\n\
        jsonpath \"$.target\" == \"/1.5\"\njsonpath \"$.text\" == \"7\"\n";
    let sandbox = project().file("a.hurl", hurl).file("vars.env", "b=2\n");
    import(&sandbox, &["a.hurl", "--env", "vars.env"]).exits(0).says("--var a=…");
    assert!(sandbox.read("recipes/a.toml").contains("POST {{host}}/{{b typed}}"));
    let run = |a: &str| sandbox.uat(&["run", "--var", a, "--var", "b=01.50"]);
    run("a=007").exits(0);
    run("a=inf").exits(1).says("put a string in double quotes");
    run("a=null").exits(1).says("cannot work out");
    sandbox.uat(&["run"]).exits(2).says("unknown variable `a`");
}

#[test]
fn a_host_that_hurl_would_write_otherwise_is_refused() {
    let sandbox = project().file("a.hurl", "GET http://{{name}}:{{port}}/\n");
    import(&sandbox, &["a.hurl"]).exits(0);
    sandbox.uat(&["run", "--var", "name=127.0.0.1"]).exits(0);
    // In octal, this is 127.0.0.1 too.
    sandbox.uat(&["run", "--var", "name=017700000001"]).exits(1).says("host is a number");
}

#[test]
fn a_variable_that_hurl_refuses_is_manual() {
    for value in ["007", "1e3", "7up", "nullable"] {
        let hurl = format!("GET {{{{host}}}}/\n[Options]\nvariable: a={value}\n");
        import(&project().file("a.hurl", hurl), &["a.hurl"])
            .exits(0)
            .says("Hurl refuses this value");
    }
}

#[test]
fn an_empty_body_is_not_searched_so_it_may_be_that_of_a_head() {
    let hurl =
        "HEAD {{host}}/echo\nHTTP *\n[Asserts]\nbody isEmpty\nbody == \"\"\nbytes count == 0\n";
    let sandbox = project().file("a.hurl", hurl);
    import(&sandbox, &["a.hurl"]).exits(0);
    assert!(sandbox.read("recipes/a.toml").contains("body is empty"));
    sandbox.uat(&["run"]).exits(0);
}

#[test]
fn an_xpath_is_manual_unless_the_entry_is_about_xml() {
    let hurl = "GET {{host}}/\nHTTP 200\n[Asserts]\nxpath \"//table/tr\" not exists\n";
    import(&project().file("a.hurl", hurl), &["a.hurl"])
        .exits(0)
        .says("Hurl parses HTML otherwise");
}
