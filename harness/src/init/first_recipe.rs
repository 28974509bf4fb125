//! The recipe that `uat init` writes: the strictest check that the project's files justify.

use uat_engine::project::detect::Detected;
use uat_engine::project::{Process, Ready};

use super::route::{self, Promise};
use super::schema::Subject;
use super::toml_string;

/// `name` is the recipe's path from the project's folder.
pub fn text(process: &Process, app: Option<&Detected>, name: &str) -> String {
    let schema = format!("{}{}", "../".repeat(name.matches('/').count()), Subject::Recipe.file());
    let step = match &process.ready {
        Ready::Check(check)
            if process.start.is_none()
                && process.url.is_none()
                && &*check.kind.value == "command" =>
        {
            check.text.as_literal().map(command)
        }
        _ => None,
    };
    let step = step.unwrap_or_else(|| request(app));
    format!(
        "#:schema {schema}\n\
         # A first recipe. Add steps to it, or more files beside it.\n\n\
         id = \"smoke\"\n\
         title = \"The app runs\"\n\n\
         [[steps]]\n\
         id = \"answers\"\n\
         {step}"
    )
}

fn command(line: &str) -> String {
    let line = format!("{} 2>&1", line.replace("{{", "\\{{"));
    step(
        "The program runs and prints something",
        "command",
        &line,
        r#"["exit_code == 0", "stdout length > 0"]"#,
    )
}

fn request(app: Option<&Detected>) -> String {
    let (path, promise) = app.and_then(route::best).unwrap_or(("/".to_owned(), Promise::None));
    let (outcome, expect) = match promise {
        Promise::Succeeds => ("succeeds", r#"["status < 400"]"#),
        Promise::Exists => (
            "is served",
            r#"["status < 500", "status != 404"]  # tighten this: "status == 200", "body contains '…'""#,
        ),
        Promise::None => (
            "gets an answer that is no server error",
            r#"["status < 500"]  # a 404 passes: name a real path, and expect "status == 200""#,
        ),
    };
    step(&format!("GET {path} {outcome}"), "http", &format!("GET {path}"), expect)
}

fn step(title: &str, kind: &str, text: &str, expect: &str) -> String {
    let (title, text) = (toml_string(title), toml_string(text));
    format!(
        "title = {title}\n\n[[steps.verify]]\nkind = \"{kind}\"\ntext = {text}\nexpect = {expect}\n"
    )
}
