//! `openapi` on the http verifier, and coverage.

mod corners;
mod coverage;
mod exchanges;
mod fastapi;
mod unheld;

use uat_tests::{Sandbox, workspace};

const CAT: &str = r#""json": {"kind": "cat"}"#;

/// The start of a uat.toml whose app is this line, run by the Python that tests/setup prepares.
fn config(arguments: &str, openapi: &str) -> String {
    let python = workspace().join("target/venv/bin/python");
    format!(
        "[app]\nstart = \"exec '{}' {arguments}\"\nurl = 'http://127.0.0.1:{{{{port}}}}'\n\
         env = {{ PORT = '{{{{port}}}}' }}\nready_timeout = '2m'\n\
         [verifiers.http]\nopenapi = '{openapi}'\n",
        python.display()
    )
}

/// api.yml, and an app that answers as each check tells it to.
fn project(checks: &[String]) -> Sandbox {
    Sandbox::new()
        .file("uat.toml", config("scripted.py", "api.yml"))
        .file("scripted.py", include_str!("scripted.py"))
        .file("api.yml", include_str!("api.yml"))
        .file("parts/schemas.yml", include_str!("schemas.yml"))
        .file("recipes/pets.toml", stories(checks))
}

/// A story for each check: `S0`, `S1` and so on.
fn stories(checks: &[String]) -> String {
    let story = |(at, check): (usize, &String)| {
        let kind = if check.starts_with("kind") { "" } else { "kind = 'http'\n" };
        format!(
            "[[stories]]\nid = 'S{at}'\ntext = 'Story'\n[[stories.scenario]]\n{kind}{check}\nheaders.X-Case = 'S{at}'\n"
        )
    };
    format!(
        "id = 'pets'\ntitle = 'Pets'\n{}",
        checks.iter().enumerate().map(story).collect::<String>()
    )
}

/// A check whose request gets this reply. `more` are further keys.
fn check(request: &str, reply: &str, more: &str) -> String {
    format!("text = '{request}'\nheaders.X-Reply = '{{{reply}}}'\n{more}")
}
