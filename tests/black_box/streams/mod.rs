//! XPath, event streams and WebSocket in a run, against a server on Python's `websockets`.

mod connections;
mod http;
mod messages;

use uat_tests::{Sandbox, workspace};

/// `arguments` go to the app, and `more` into uat.toml.
fn project_with(arguments: &str, more: &str, cases: &[String]) -> Sandbox {
    let python = workspace().join("target/venv/bin/python");
    let start = format!("{} app.py {arguments}", python.display());
    Sandbox::new()
        .file("app.py", include_str!("app.py"))
        .file(
            "uat.toml",
            format!("[app]\nstart = '{start}'\nenv = {{ PORT = '{{{{port}}}}' }}\n{more}"),
        )
        .file("recipes/r.toml", format!("id = 'r'\ntitle = 'R'\n{}", cases.concat()))
}

fn project(cases: &[String]) -> Sandbox {
    project_with("", "", cases)
}

/// A check of the chat, with further `keys`.
fn chat(keys: &str) -> String {
    format!("{{ kind = 'websocket', text = '/chat', {keys} }}")
}

fn get(path: &str, keys: &str) -> String {
    format!("{{ kind = 'http', text = '{path}', {keys} }}")
}

/// Has the app send these texts to everyone.
fn say(texts: &[&str]) -> String {
    get("/say", &format!("query = {{ text = {texts:?} }}"))
}

/// The keys of a case.
fn checks(scenario: &[String], verify: &[String]) -> String {
    let lists = [("scenario", scenario), ("verify", verify)].into_iter();
    let given = lists.filter(|(_, list)| !list.is_empty());
    given.map(|(key, list)| format!("{key} = [{}]", list.join(", "))).collect::<Vec<_>>().join("\n")
}
