//! The http verifier against servers that the tests start.

mod bodies;
mod connections;
mod cookies;
mod curl;
mod description;
mod early;
mod events;
mod evidence;
mod lint;
mod read_only;
mod redirects;
mod responses;
mod select;
mod server;
mod targets;
mod tls;
mod xpath;

use std::env;
use std::process::Command;

use serde_json::{Value, json};
use uat_http::Http;
use uat_plugin_api::testing::Tester;
use uat_plugin_api::{Context, Error, Observation, Part};

/// Text that is syntax in a URL, a form, JSON and a shell.
const AWKWARD: &str = "a'b\"c;d&e=$(f)\n/g?h#i%20+ \\é";

fn open(url: &str) -> Tester<Http> {
    open_with(url, &json!({}))
}

fn open_with(url: &str, settings: &Value) -> Tester<Http> {
    let mut context = Context::default();
    context.url = Some(url.into());
    Tester::open_in(settings, context).unwrap()
}

/// A scenario's check without parameters.
fn send(http: &mut Tester<Http>, text: &str) -> Result<Observation, Error> {
    http.scenario(text, &json!({}))
}

/// The same, with `value` for each `{{}}` in the text.
fn fill(
    http: &mut Tester<Http>,
    text: &str,
    value: impl Into<Value>,
) -> Result<Observation, Error> {
    http.observe(parts(text, value), &json!({}), false)
}

/// The text with `value` for each `{{}}`.
fn parts(text: &str, value: impl Into<Value>) -> Vec<Part> {
    let value = value.into();
    let pieces =
        text.split("{{}}").flat_map(|piece| [Part::value(value.clone()), Part::text(piece)]);
    pieces.skip(1).collect()
}

/// Runs the test `name` again in a process of its own, since the environment is shared.
/// There, [`rerun_with`] gives `value`.
fn rerun(name: &str, value: &str, variables: &[(&str, &str)]) {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", name]).env_clear().env("UAT_RERUN", value);
    let output = command.envs(variables.iter().copied()).output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && report.contains(" 1 passed"), "{report}");
}

fn rerun_with() -> Option<String> {
    env::var("UAT_RERUN").ok()
}
