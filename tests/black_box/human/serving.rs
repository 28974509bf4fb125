//! What `uat page serve` lets in, and what it writes.

use serde_json::json;

use super::server::{Server, Tab};
use super::{INCREASED, RESULTS, RUN, blank_run, line, project, read_json, recipe, run_path, uat};

#[test]
fn a_request_needs_the_token_the_host_and_the_origin() {
    let project = project(&recipe(INCREASED));
    let server = Server::start(&project, "notes");
    let Server { host, path, .. } = &server;
    assert!(host.starts_with("127.0.0.1:"));
    let get =
        |path: &str, host: &str| server.send(&format!("GET {path} HTTP/1.1\nHost: {host}"), "").0;
    assert_eq!(get(path, host), 200);
    assert_eq!(get("/", host), 403);
    assert_eq!(get(&format!("/{}/", "0".repeat(32)), host), 403);
    assert_eq!(get(path, &host.replace("127.0.0.1", "other.test")), 403);
    assert_eq!(get(&format!("{path}../uat.toml"), host), 404);

    let run = blank_run(&project).to_string();
    let post = |headers: String| {
        server.send(&format!("POST {path}save HTTP/1.1\nHost: {host}\n{headers}"), &run).0
    };
    let length = format!("Content-Length: {}", run.len());
    assert_eq!(post(length.clone()), 403);
    assert_eq!(post(format!("Origin: http://127.0.0.1:1\n{length}")), 403);
    assert_eq!(post(format!("Origin: http://{host}\nContent-Length: 999999999999999")), 413);
    assert_eq!(server.send("nonsense", "").0, 400);
    assert!(!project.path(RESULTS).exists());
    server.stop();
}

#[test]
fn the_page_can_send_only_answers_to_this_recipe_and_name_only_its_checks() {
    let project = project(&recipe(INCREASED));
    let server = Server::start(&project, "notes");
    let mut tab = Tab::open(&project, &server);
    for (key, value, status) in
        [("runId", "../x".to_owned(), 400), ("specSha256", "0".repeat(64), 409)]
    {
        let mut run = tab.run.clone();
        run[key] = value.into();
        assert_eq!(server.post("save", &run).0, status);
    }
    let own_check = json!({ "runId": RUN, "step": "save", "serial": 0, "text": "touch marker" });
    assert_eq!(server.post("check", &own_check).0, 400);
    assert_eq!(server.post("check", &json!({ "runId": RUN, "step": "other", "serial": 0 })).0, 404);
    assert_eq!(
        server.post("confirm", &json!({ "runId": RUN, "step": "save", "serial": 0 })).0,
        409
    );

    tab.pass(&["invented/a"]);
    tab.set("look/a", "text", "other words");
    let mut stored = read_json(&project, &run_path(RUN));
    assert!(stored["steps"].get("invented").is_none());
    assert_eq!(*line(&mut stored, "look/a"), json!({ "text": "Fact look a", "state": null }));
    server.stop();
}

#[test]
fn two_copies_of_a_run_merge_field_by_field_and_notes_are_masked() {
    let project = project(&recipe(INCREASED));
    let server = Server::start(&project, "notes");
    let (mut one, mut other) = (Tab::open(&project, &server), Tab::open(&project, &server));
    one.set("look/a", "state", "failed");
    other.set("look/b", "note", "I typed open-sesame-42");
    other.pass(&["look/a"]);
    one.settle();
    let mut stored = read_json(&project, &run_path(RUN));
    assert_eq!(one.view["run"], stored);
    assert_eq!(line(&mut stored, "look/a")["state"], "passed");
    assert_eq!(line(&mut stored, "look/b")["note"], "I typed [REDACTED]");
    assert_eq!((&stored["redactions"], &stored["summary"]["unanswered"]), (&json!(1), &json!(3)));

    project.write(&run_path(RUN), "torn");
    assert_eq!(server.post("save", &one.run).0, 500);
    assert_eq!(project.read(&run_path(RUN)), "torn");
    server.stop();
}

#[test]
fn setups_and_leading_steps_give_a_verify_its_variables_and_teardowns_follow() {
    let command = |text: &str, more: &str| format!("{{ kind = 'command', text = '{text}'{more} }}");
    let config = format!(
        "setup = {}\nteardown = {}",
        command("echo co", ", capture.one = 'stdout'"),
        command("echo project >> down", "")
    );
    let recipe = format!(
        "id = 'notes'\ntitle = 'T'\nsetup = {}\nteardown = {}\n\
         [[steps]]\nid = 'auto'\ntitle = 'A'\nscenario = {}\n\
         [[steps]]\nid = 'save'\ntitle = 'S'\nwrites = true\ndo = 'Save'\nexpect = 'It is saved'\nverify = {}",
        command("echo u", ", capture.two = 'stdout'"),
        command("echo recipe >> down", ""),
        command("echo nt", ", capture.three = 'stdout'"),
        command("cat {{one}}{{two}}{{three}}", ", expect = 'stdout changed'"),
    );
    let project = uat_tests::Sandbox::new()
        .file("uat.toml", config)
        .file("recipes/a.toml", recipe)
        .file("count", "0");
    let server = Server::start(&project, "notes");
    let mut tab = Tab::open(&project, &server);
    project.write("count", "1");
    tab.pass(&["save/a"]);
    assert_eq!(tab.outcome("save"), ["verified"]);
    server.stop();
    assert_eq!(project.read("down"), "recipe\nproject\n");
    uat(&project, "gate notes").exits(0);
}

#[test]
fn what_goes_wrong_at_the_stop_is_told_once_the_last_teardown_s_secret_is_known() {
    let config = "teardown = { kind = 'command', text = 'cat token', secret.token = 'stdout' }\n\
                  [app]\nstart = 'sleep 600'\nready = { kind = 'command', text = 'true' }\nstop = 'exit 7'\nstop_grace = '100ms'";
    let recipe = "id = 'notes'\ntitle = 'T'\n\
                  teardown = { kind = 'command', text = 'cat token', expect = 'stdout is empty' }\n\
                  [[steps]]\nid = 'look'\ntitle = 'L'\ndo = 'Look'\nexpect = 'It shows'";
    let project = uat_tests::Sandbox::new()
        .file("uat.toml", config)
        .file("recipes/a.toml", recipe)
        .file("token", "hush-hush-hush");
    let told = Server::start(&project, "notes").stop().to_string();
    assert!(told.contains("did not pass") && told.contains("app: "), "{told}");
    assert!(!told.contains("hush"), "{told}");
}

#[test]
fn no_link_is_printed_when_the_app_or_its_setup_fails() {
    let project = project(&recipe(INCREASED));
    project.write(
        "uat.toml",
        "[app]\nstart = 'echo no database; exit 7'\nurl = 'http://127.0.0.1:{{port}}'",
    );
    assert_eq!(uat(&project, "page serve notes").exits(3).says("no database").stdout, "");
    project.write("uat.toml", "setup = { kind = 'command', text = 'false' }");
    assert_eq!(
        uat(&project, "page serve notes").exits(1).says("`uat/setup` did not pass").stdout,
        ""
    );
}
