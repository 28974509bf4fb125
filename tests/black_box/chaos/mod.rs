//! `uat chaos`, on the shop and on a small app whose flaws a test switches on.

mod findings;
mod flows;
mod guard;
mod requests;
mod shop;
mod third_party;

use serde_json::Value;
use uat_tests::{Ran, Sandbox};

const APP: &str = r#"
[app]
start = "exec python3 -S app.py"
url = "http://127.0.0.1:{{port}}"
env = { PORT = "{{port}}" }
ready_timeout = "2m"
"#;

/// A project with one recipe, whose one step has these scenario checks.
fn project(flaws: &str, config: &str, checks: &[&str]) -> Sandbox {
    Sandbox::new()
        .file("app.py", include_str!("app.py"))
        .file("FLAWS", flaws)
        .file("uat.toml", format!("{config}\n{APP}"))
        .file("recipes/notes.toml", recipe("id = 'notes'", checks))
}

fn recipe(head: &str, checks: &[&str]) -> String {
    let scenario = checks.iter().map(|check| {
        let kind = if check.starts_with("kind") { "" } else { "kind = 'http'\n" };
        ["[[steps.scenario]]\n", kind, check, "\n"].concat()
    });
    let scenario: String = scenario.collect();
    format!("title = 'Notes'\n{head}\n[[steps]]\nid = 'one'\ntitle = 'One'\n{scenario}")
}

fn summary(ran: &Ran) -> Value {
    serde_json::from_str(&ran.read("chaos.json")).expect("chaos.json is JSON")
}

/// The ids of the findings, sorted.
fn findings(ran: &Ran) -> Vec<String> {
    let summary = summary(ran);
    let all = summary["findings"].as_array().expect("a list").iter();
    let mut ids: Vec<_> = all.map(|it| it["id"].as_str().expect("an id").to_owned()).collect();
    ids.sort();
    ids
}

/// Runs the recipe of a finding.
fn replay(sandbox: &Sandbox, ran: &Ran, id: &str) -> Ran {
    sandbox.uat(&["run", &ran.out.join(format!("findings/{id}.toml")).to_string_lossy()])
}

/// The finding's own case fails, and not because the recipe is broken.
#[track_caller]
fn assert_fails(replayed: &Ran, id: &str) {
    assert!(matches!(replayed.code, Some(1 | 3)), "{replayed}");
    assert_eq!(replayed.case(&format!("{id}/replay"))["verdict"], "fail", "{replayed}");
}

/// Chaos finds exactly these, and each one's recipe fails now and passes without the flaws.
#[track_caller]
fn assert_found(sandbox: &Sandbox, ids: &[&str]) -> Ran {
    let ran = sandbox.uat(&["chaos"]).exits(1);
    assert_eq!(findings(&ran), ids, "{ran}");
    assert_eq!(summary(&ran)["incomplete"], serde_json::json!([]), "{ran}");
    for id in ids {
        assert_fails(&replay(sandbox, &ran, id), id);
    }
    sandbox.write("FLAWS", "");
    for id in ids {
        replay(sandbox, &ran, id).exits(0);
    }
    ran
}
