//! The grpc library in a run, against a server on Python's `grpcio`.

mod absence;
mod calls;
mod no_false_pass;
mod reaching;

use std::fmt::Write;
use std::sync::LazyLock;

use uat_tests::{Ran, Sandbox, workspace};

use crate::plugins::rig::{build_outside, copy_in};

const FROM_FILES: &str = "proto = 'proto/shop/books.proto'";
const STRICT: &str = "proto = 'proto/strict.proto'";

fn library() -> &'static str {
    static FILE: LazyLock<String> =
        LazyLock::new(|| build_outside("plugins/grpc", "uat_grpc_plugin"));
    &FILE
}

/// Python runs `server`. `settings` are those of `grpc`, and `cases` the keys of each story.
fn project(server: &str, settings: &str, cases: &[String]) -> Sandbox {
    let python = workspace().join("target/venv/bin/python");
    let config = format!(
        "[app]\nstart = '{} {server}'\nenv = {{ PORT = '{{{{port}}}}' }}\n\
         url = 'grpc://127.0.0.1:{{{{port}}}}'\nready_timeout = '1m'\n\
         [plugins]\npaths = ['{}']\n[verifiers.grpc]\n{settings}",
        python.display(),
        library()
    );
    let mut recipe = "id = 'r'\ntitle = 'R'\n".to_owned();
    for (number, case) in (1..).zip(cases) {
        writeln!(recipe, "[[stories]]\nid = 'US-{number}'\ntext = 'Story'\n{case}").unwrap();
    }
    let sandbox = Sandbox::new();
    copy_in(&sandbox, "tests/black_box/grpc");
    sandbox.file("uat.toml", config).file("recipes/r.toml", recipe)
}

/// A scenario's call of `shop.Books`, with further `keys`, a line each.
fn call(method: &str, keys: &str) -> String {
    format!("[[stories.scenario]]\nkind = 'grpc'\ntext = 'shop.Books/{method}'\n{keys}\n")
}

fn verify(method: &str, keys: &str) -> String {
    call(method, keys).replacen("scenario", "verify", 1)
}

/// Plays each case, which must come out so, as in `fail EXPECTATION`, with that text in its record.
#[track_caller]
fn play(server: &str, settings: &str, cases: &[(String, &str, &str)]) -> Ran {
    let stories: Vec<_> = cases.iter().map(|(case, ..)| case.clone()).collect();
    let ran = project(server, settings, &stories).uat(&["run"]);
    let numbered = || (1..).map(|number| format!("US-{number}")).zip(cases);
    let outcomes: Vec<_> =
        numbered().map(|(id, (_, outcome, _))| format!("{id} {outcome}")).collect();
    assert_eq!(ran.outcomes(), outcomes, "{ran}");
    for (id, (.., text)) in numbered() {
        assert!(ran.case(&id).to_string().contains(text), "no {text:?} in {}", ran.case(&id));
    }
    ran
}

const PASS: &str = "pass";
const FAIL: &str = "fail EXPECTATION";
const ERR: &str = "fail VERIFIER_ERROR";
const LATE: &str = "fail TIMEOUT";
