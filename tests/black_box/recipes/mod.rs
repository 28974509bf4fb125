//! The recipe language, from the files to the verdicts.

mod bad_input;
mod conditions;
mod dependencies;
mod env_files;
mod expressions;
mod growth;
mod includes;
mod judging;
mod known_bugs;
mod other_suites;
mod proving;
mod reuse;
mod rounds;
mod saved_files;
mod schemas;
mod secrets;
mod snapshots;
mod spec2;
mod templates;
mod unobserved;
mod values;
mod variables;
mod verdicts;

use serde_json::Value;
use uat_tests::{Echo, Sandbox};

/// A project whose one recipe, `r`, has `body` under its id and title.
fn recipe(body: &str) -> Sandbox {
    Sandbox::new().file("recipes/r.toml", format!("id = \"r\"\ntitle = \"R\"\n{body}"))
}

/// A step with the given keys, whose checks are inline tables.
pub fn step(id: &str, keys: &str) -> String {
    format!("[[steps]]\nid = \"{id}\"\ntitle = \"Step {id}\"\n{keys}\n")
}

pub fn story(id: &str, keys: &str) -> String {
    format!("[[stories]]\nid = \"{id}\"\ntext = \"Story {id}\"\n{keys}\n")
}

/// A command check, as an inline table, with further `keys`.
pub fn shell(line: &str, keys: &str) -> String {
    let separator = if keys.is_empty() { "" } else { ", " };
    format!("{{ kind = \"command\", text = {}{separator}{keys} }}", Value::from(line))
}

/// The `scenario` key, with one command.
pub fn does(line: &str) -> String {
    format!("scenario = {}", shell(line, ""))
}

fn pointing_at(echo: &Echo) -> String {
    format!("[app]\nurl = \"{}\"\n", echo.url)
}

/// Makes shop.db in the sandbox.
fn database(sandbox: &Sandbox, script: &str) -> rusqlite::Connection {
    let connection = rusqlite::Connection::open(sandbox.path("shop.db")).unwrap();
    connection.execute_batch(script).unwrap();
    connection
}

const SQLITE: &str = "[verifiers.sql]\nurl = \"sqlite://shop.db\"\n";
