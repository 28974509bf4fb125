//! Addresses that a check takes from a variable or a script, or finds for itself. Nothing here connects to one.

use std::net::TcpListener;

use serde_json::{Value, json};
use uat_tests::{Echo, Sandbox};

use super::neighbours::{VERIFIED, checkout, outcome};
use super::server::Server;
use super::two_servers::IN_DOUBT;
use super::{COUNT, project, recipe};
use crate::lifecycle::rig::Rig;

const STAGING: &str = "https://mentioned.invalid";

/// Its verify begins with `line`, and has these parameters.
fn verifying(line: &str, params: &Value) -> Sandbox {
    let mut recipe = recipe(&format!("{line}; cat {COUNT}"));
    recipe["steps"][1]["verify"]["expect"] = "stdout number increased".into();
    recipe.as_object_mut().unwrap().remove("schema");
    for (key, value) in params.as_object().into_iter().flatten() {
        recipe["steps"][1]["verify"][key] = value.clone();
    }
    recipe["steps"][1]["verify"].as_object_mut().unwrap().retain(|_, it| !it.is_null());
    project(&recipe)
}

fn plain(line: &str) -> Sandbox {
    verifying(line, &Value::Null)
}

fn alone(project: &Sandbox) -> Vec<String> {
    let server = Server::start(project, "notes");
    let found = outcome(project, &server, || ());
    server.stop();
    found
}

/// Tests that share the address are neighbours, so there may be another doubt too.
fn assert_each_reads_elsewhere(projects: &[Sandbox]) {
    for (number, found) in projects.iter().map(alone).enumerate() {
        assert!(found.contains(&"elsewhere".to_owned()), "project {number} is {found:?}");
    }
}

#[test]
fn a_variable_counts_as_its_value_does_wherever_it_comes_from() {
    let table = format!("[verifiers.command]\nenv.API = '{STAGING}'");
    let projects = [
        plain(": $API/count").env("API", STAGING),
        plain("printenv API >/dev/null").env("API", STAGING),
        plain(": ${API}").file("uat.toml", "env_file = 'e'").file("e", format!("API={STAGING}")),
        plain(". ./e; : $API").file("e", format!("API={STAGING}")),
        plain("true").file("uat.toml", table),
        verifying("true", &json!({ "env": { "API": STAGING } })).env("API", "unused"),
    ];
    assert_each_reads_elsewhere(&projects);
}

#[test]
fn a_script_that_the_verify_names_counts_as_its_text_does() {
    let projects = [
        plain("sh bin/a").file("bin/a", "#!/bin/sh\n: $API").env("API", STAGING),
        plain("sh a.sh")
            .file("a.sh", "H=${H:-localhost}; : https://$H/a")
            .env("H", "mentioned.invalid"),
        plain("(cd bin; sh a.sh)")
            .file("bin/a.sh", ". ./b.sh")
            .file("bin/b.sh", format!(": {STAGING}")),
    ];
    assert_each_reads_elsewhere(&projects);
}

#[test]
fn local_values_unused_variables_comments_and_data_leave_no_doubt() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port();
    let local = format!("http://localhost:{port}");
    let line = format!(": $API http://$HOST:${{NO_PORT:-{port}}} $DOCS_2 ./data.json; sh a.sh");
    let project = verifying(&line, &json!({ "env": { "API": local } }))
        .file("a.sh", format!("# See {STAGING}\n: 'http://{{host}}' {local} # $DOCS"))
        .file("uat.toml", "human.local = ['sh a.sh']")
        .file("data.json", format!("\"{STAGING}\""))
        .env("API", STAGING)
        .env("DOCS", STAGING)
        .env("HOST", "localhost");
    assert_eq!(alone(&project), VERIFIED);
}

#[test]
fn an_address_in_a_variable_makes_neighbours_of_two_checkouts() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    let project = plain(": $API").env("API", &format!("http://127.0.0.1:{port}"));
    let server = Server::start(&project, "notes");
    for (step, expected) in [("$ true", &VERIFIED[..]), ("$ : http://localhost:$P/a", &IN_DOUBT)] {
        let other = checkout("").steps(&[step]).env("P", &port);
        assert_eq!(outcome(&project, &server, || drop(other.run().exits(0))), expected);
    }
    server.stop();
}

#[test]
fn a_program_that_may_find_its_own_address_is_in_doubt_until_the_project_calls_it_local() {
    let project = plain("test -z \"$(sh a.sh)\"").file("a.sh", "");
    let server = Server::start(&project, "notes");
    assert_eq!(outcome(&project, &server, || ()), ["doubtful", "unknownSource"]);
    server.stop().says("If `sh` reads only this machine's data, list it in `local`");
    let project = plain("test -z \"`true`\"");
    let server = Server::start(&project, "notes");
    assert_eq!(outcome(&project, &server, || ()), ["doubtful", "unknownSource"]);
    server.stop().says("If it has backticks, write `$(…)`");
    for (local, expected) in
        [("sh b.sh", "doubtful"), ("sh a.sh", "verified"), ("command", "verified")]
    {
        let project = plain("sh a.sh")
            .file("a.sh", "")
            .file("uat.toml", format!("human.local = ['{local}']"));
        assert_eq!(alone(&project)[0], expected, "{local}");
    }
    let argv = |program| json!({ "text": null, "argv": [program, "", COUNT] });
    assert_eq!(alone(&verifying("", &argv("grep"))), VERIFIED);
    assert_eq!(alone(&verifying("", &argv("egrep")))[0], "doubtful");
}

#[test]
fn a_client_leaves_no_doubt_only_if_its_address_is_among_its_arguments() {
    let echo = Echo::start();
    for (arguments, expected) in [
        ("\"$API/count\"", "verified"),
        ("--url {{env.API}}", "verified"),
        ("-H \"Origin: $API\" -K address", "doubtful"),
    ] {
        let project = plain(&format!("curl -so /dev/null --noproxy '*' {arguments}"))
            .file("address", format!("url = {}", echo.url))
            .env("API", &echo.url);
        assert_eq!(alone(&project)[0], expected, "{arguments}");
    }
}
