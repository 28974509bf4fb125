//! What holds for every format.

use super::{import, project};

const GOOD: &str = "GET {{host}}/\nHTTP 200\n";

#[test]
fn a_file_in_the_way_is_kept_and_nothing_is_written() {
    let sandbox =
        project().file("a.hurl", GOOD).file("b.hurl", GOOD).file("recipes/b.toml", "mine");
    import(&sandbox, &["a.hurl", "b.hurl"]).exits(2).says("recipes/b.toml is there already");
    assert_eq!(sandbox.read("recipes/b.toml"), "mine");
    assert!(!sandbox.path("recipes/a.toml").exists());
}

#[test]
fn every_broken_file_is_named_with_its_place_and_nothing_is_written() {
    let sandbox = project()
        .file("a.hurl", GOOD)
        .file("b.hurl", format!("{GOOD}[Asserts]\njsonpath \"$.a\" isStrng\n"))
        .file("c.hurl", "GET {{host}}/\nAuthorization: Bearer s3cr3t-t0ken {{\n")
        .file("d.http", "POST {{host}}/\n{\"a\": 1}\n")
        .file("e.txt", GOOD);
    let ran = import(&sandbox, &["a.hurl", "b.hurl", "c.hurl", "d.http", "e.txt", "f.hurl"])
        .exits(2)
        .says("b.hurl:4:16")
        .says("such as `isString`")
        .says("c.hurl:2:")
        .says("d.http:2:1")
        .says("cannot tell the format of e.txt")
        .says("cannot read f.hurl");
    assert!(!ran.stderr.contains("s3cr3t"), "{}", ran.stderr);
    assert!(!sandbox.path("recipes").exists());
}

#[test]
fn files_of_one_name_get_a_recipe_each() {
    let sandbox = project().file("a/x.hurl", GOOD).file("b/x.hurl", GOOD).file("uat.hurl", GOOD);
    import(&sandbox, &["a/x.hurl", "b/x.hurl", "uat.hurl"]).exits(0).says("3 recipes: 3 requests");
    assert_eq!(sandbox.uat(&["run"]).exits(0).outcomes().len(), 3);
}

#[test]
fn what_is_not_translated_is_quoted_and_keeps_its_step_and_those_that_need_it_from_passing() {
    let hurl = r#"# Lost
GET {{host}}/?body=%22a,b%22
HTTP 200
[Captures]
part: jsonpath "$" split "," first
[Asserts]
md5 == hex,00;

# Needs it
GET {{host}}/{{part}}
HTTP 200

# Elsewhere
GET {{host}}/
[Options]
unix-socket: app.sock
HTTP 200

# Sound
GET {{host}}/
HTTP 200
"#;
    let sandbox = project().file("a.hurl", hurl);
    import(&sandbox, &["a.hurl"])
        .exits(0)
        .says("3 of 4 requests, 3 of 5 assertions and 0 captures translated; 3 left as manual")
        .says("manual: a.hurl:7: md5 == hex,00;");
    assert!(sandbox.read("recipes/a.toml").contains("unix-socket: app.sock"));
    sandbox.uat(&["run"]).exits(1).has_outcomes(&[
        "a/lost fail UNVERIFIABLE",
        "a/needs-it fail UNVERIFIABLE",
        "a/elsewhere fail UNVERIFIABLE",
        "a/sound pass",
    ]);
}

#[test]
fn a_literal_token_is_read_from_the_environment_and_shows_nowhere() {
    let hurl = r#"# Uses tok-9f8e7d6c5b
GET {{host}}/?api_key=k%2B1a2b3c4d
Authorization: Bearer tok-9f8e7d6c5b
HTTP 200
[Asserts]
jsonpath "$.headers.authorization" == "Bearer tok-9f8e7d6c5b"
jsonpath "$.query[0][1]" matches /^k\+1/

GET {{host}}/
X-Api-Key: other-0a1b2c3d
[Options]
digest: true
user: ann:pw-4d5e6f7a
"#;
    let sandbox = project().file("a.hurl", hurl);
    let sandbox = sandbox.env("TOKEN", "tok-9f8e7d6c5b").env("API_KEY", "k+1a2b3c4d");
    let imported = import(&sandbox, &["a.hurl"])
        .exits(0)
        .says("TOKEN: the value at a.hurl:")
        .says("API_KEY: the value at a.hurl:2:23, percent-decoded");
    let ran = sandbox.uat(&["run", "-v"]).exits(1);
    assert!(ran.outcomes()[0].ends_with(" pass"), "{}", ran.stdout);
    let shown = [imported.stdout, sandbox.read("recipes/a.toml"), ran.read("run.json"), ran.stdout]
        .concat();
    for secret in ["9f8e7d6c5b", "1a2b3c4d", "0a1b2c3d", "4d5e6f7a"] {
        assert!(!shown.contains(secret), "{secret} in {shown}");
    }
}
