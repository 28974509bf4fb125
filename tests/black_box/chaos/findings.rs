//! Each sort of finding has a recipe that fails now and passes once the app is fixed.

use super::{assert_found, findings, project, recipe, replay, summary};
use crate::stand_ins::late;

const SIGN_IN: &str = r#"
secrets = ["password"]
vars = { password = "opens-the-door" }
[[setup]]
kind = "http"
text = "POST /login"
form = { user = "ann", password = "{{password}}" }
expect = ["status == 303"]
"#;

const NOTE: [&str; 2] = [
    "text = 'GET /form'\nselect = { csrf = 'input@value' }\nsecret = { csrf = 'selected.csrf' }",
    "text = 'POST /notes'\nform = { csrf = '{{csrf}}', text = 'hi' }\nexpect = ['status == 303']",
];

#[test]
fn crash_and_server_error_are_reached_through_a_session_and_a_fresh_csrf_token() {
    let sandbox = project("crash error", SIGN_IN, &NOTE);
    let ran = assert_found(&sandbox, &["crash-post-notes-text", "server-error-post-notes-text"]);
    let recipe = ran.read("findings/server-error-post-notes-text.toml");
    assert!(recipe.contains("csrf = \"{{csrf}}\"") && recipe.contains("\\{{braces}}"), "{recipe}");
}

#[test]
fn double_submit_and_a_write_without_the_session_are_found() {
    let sandbox = project("twice open", SIGN_IN, &NOTE);
    assert_found(&sandbox, &["missing-auth-post-notes", "server-error-post-notes"]);
}

#[test]
fn dropped_connection_and_unescaped_markup_are_found() {
    let sandbox = project("drop echo", "", &["text = 'GET /search?q=a'"]);
    let ids = ["dropped-connection-get-search-q", "unescaped-markup-get-search-q"];
    let ran = assert_found(&sandbox, &ids);
    sandbox.write("FLAWS", "api");
    replay(&sandbox, &ran, ids[1]).exits(0);
}

#[test]
fn timeout_is_found() {
    let sandbox = project("hang", "", &["text = 'GET /search?q=a'\ntimeout = '4s'"]);
    assert_found(&sandbox, &["timeout-get-search-q"]);
}

#[test]
fn crash_after_the_answer_is_put_down_to_its_cause() {
    let sandbox = project("late", "", &["text = 'GET /search?q=a'"]);
    let ran = assert_found(&sandbox, &["crash-get-search-q"]);
    assert!(ran.read("findings/crash-get-search-q.toml").contains("q=null"));
}

#[test]
fn key_from_the_settings_is_left_off() {
    let config = "[verifiers.api]\nplugin = 'http'\nheaders = { X-Api-Key = 'key-of-the-notes' }";
    let sandbox = project("open", config, &["kind = 'api'\ntext = 'POST /keyed'"]);
    let ran = sandbox.uat(&["chaos"]).exits(1);
    assert_eq!(findings(&ran), ["missing-auth-post-keyed"]);
    assert!(ran.read("findings/missing-auth-post-keyed.toml").contains("X-Api-Key = []"));
    sandbox.write("FLAWS", "");
    sandbox.uat(&["chaos"]).exits(0);
}

#[test]
fn null_is_written_beside_placeholders_and_a_spelled_out_secret_is_not() {
    let check = "text = 'POST /keyed'\nheaders = { X-Api-Key = 'key-of-the-notes' }\n\
                 json = { by = '{{who}}', text = 'hi' }";
    let sandbox = project("error", "vars = { who = 'a \"quoted\" name' }", &[check])
        .env("UAT_SECRET_1", "key-of-the-notes");
    let ran = assert_found(&sandbox, &["server-error-post-keyed-text"]);
    for file in ["findings/server-error-post-keyed-text.toml", "run.json", "chaos.json"] {
        assert!(!ran.read(file).contains("key-of-the-notes"), "{}", ran.read(file));
    }
}

#[test]
fn write_that_works_only_once_is_varied_on_a_fresh_app() {
    let check = "text = '''curl {{url}}/users -d 'name=ann&x' --url-query a'''";
    let sandbox = project("error", "", &[check, "text = '/users'\njson = { age = 3 }"]);
    let ran = sandbox.uat(&["chaos"]).exits(1);
    assert_eq!(findings(&ran), ["server-error-post-users-age"], "{ran}");
    assert_eq!(summary(&ran)["incomplete"], serde_json::json!([]), "{ran}");
}

#[test]
fn recipe_of_a_finding_holds_what_an_earlier_recipe_did() {
    let sandbox = project("error", "", &["text = 'PUT /shelves'"])
        .file("recipes/a.toml", recipe("id = 'a'\nafter = ['notes']", &["text = '/shelves/1'"]));
    let ran = assert_found(&sandbox, &["server-error-get-shelves-id-id"]);
    assert!(ran.read("findings/server-error-get-shelves-id-id.toml").contains("PUT /shelves"));
}

#[test]
fn signing_in_a_redirect_to_it_and_markup_in_json_are_no_findings() {
    let again =
        "text = 'POST /login'\nform = { password = '{{password}}' }\nexpect = ['status == 303']";
    let sandbox = project("api", SIGN_IN, &[again, NOTE[0], NOTE[1], "text = 'GET /search?q=a'"]);
    sandbox.uat(&["chaos"]).exits(0).says("No findings");
}

#[test]
fn write_that_a_guest_makes_too_needs_no_credentials() {
    let config = format!("{SIGN_IN}\n[verifiers.guest]\nplugin = 'http'");
    let checks = ["text = 'POST /wave'", "kind = 'guest'\ntext = 'POST /wave'"];
    project("", &config, &checks).uat(&["chaos"]).exits(0);
    let ran = project("", &config, &checks[..1]).uat(&["chaos", "--json"]).exits(1);
    assert!(ran.stdout.contains("missing-auth-post-wave"), "{ran}");
}

#[test]
fn findings_of_an_earlier_run_do_not_stay_in_the_folder() {
    let sandbox =
        project("echo", "", &["text = 'GET /search?q=a'"]).file("out/findings/mine.toml", "");
    let found = sandbox.path("out/findings/unescaped-markup-get-search-q.toml");
    sandbox.uat(&["chaos", "--out", "out"]).exits(1);
    assert!(found.exists());
    sandbox.write("FLAWS", "");
    sandbox.uat(&["chaos", "--out", "out"]).exits(0);
    assert!(!found.exists() && sandbox.path("out/findings/mine.toml").exists());
}

#[test]
fn recipe_fails_until_every_variation_is_fixed_also_where_a_name_is_taken_once() {
    let teardown = "\n[[teardown]]\nkind = 'http'\ntext = 'DELETE /users?name=ann'";
    for (name, teardown, recipes) in [("{{uuid}}", "", 1), ("ann", teardown, 1), ("ann", "", 2)] {
        let check = format!("text = '/users?name={name}'\nform = {{ bio = 'hi' }}{teardown}");
        let sandbox = project("long nul", "", &[&check]);
        let ran = sandbox.uat(&["chaos"]).exits(1);
        let ids = findings(&ran);
        assert_eq!(ids.len(), recipes, "{ran}");
        for (flaws, failing) in [("long", 1), ("nul", 1), ("", 0)] {
            sandbox.write("FLAWS", flaws);
            let failed = ids.iter().filter(|id| replay(&sandbox, &ran, id).code != Some(0));
            assert_eq!(failed.count(), failing, "{name} with {flaws:?}: {ran}");
        }
    }
}

#[test]
fn a_request_that_a_mock_has_no_route_for_keeps_the_run_from_passing() {
    let search = "text = 'GET /search?q=a'";
    let sandbox = project("", &late::services(), &[search]);
    sandbox.uat(&["chaos", "--max", "2"]).exits(0);
    sandbox.write("parting", "");
    sandbox.uat(&["chaos", "--max", "2"]).exits(1).says(late::TOLD);

    let stray = format!("kind = 'command'\ntext = '{}'", late::STRAY);
    let sandbox = project("", &late::services(), &[&stray, search]);
    sandbox.uat(&["chaos", "--max", "2"]).exits(1).says("INCOMPLETE").says(late::TOLD);
}
