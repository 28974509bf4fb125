//! Recipes that people play: lint, the page, the served checks, triage and the gate.

mod browser;
mod failed_checks;
mod files;
mod flows;
mod gate;
mod guests;
mod lint;
mod mentions;
mod neighbours;
mod other_users;
mod screens;
mod server;
mod serving;
mod standing;
mod strays;
mod testers;
mod testimony;
mod two_servers;
mod unvouched;
mod write_checks;

use serde_json::{Value, json};
use uat_tests::{Ran, Sandbox};

const RECIPE: &str = "recipes/notes.json";
const RUN: &str = "20260916-ada-0001";
const RESULTS: &str = "_bmad-output/uat/results/notes";
const TRIAGE: &str = "_bmad-output/uat/triage/notes.json";
/// What the fixture's "app" stores: a number in a file.
const COUNT: &str = "count";
const INCREASED: &str = "cat count\nexpect stdout number increased";

fn step(id: &str, letters: &str) -> Value {
    let lines = letters.chars().map(|it| json!({ "id": it, "text": format!("Fact {id} {it}") }));
    let expect: Vec<_> = lines.collect();
    json!({ "id": id, "title": format!("Title of {id}"), "where": ["Here"], "do": ["This"], "expect": expect })
}

fn writing_step(id: &str, verify: &str) -> Value {
    let mut step = step(id, "a");
    (step["writes"], step["verify"]) = (true.into(), json!({ "kind": "command", "text": verify }));
    step
}

/// The steps `look` (lines a and b), `save` (it writes) and `extra` (optional).
fn recipe(verify: &str) -> Value {
    let mut extra = step("extra", "a");
    extra["optional"] = true.into();
    json!({
        "schema": "bmad-plus/uat-spec/2",
        "id": "notes",
        "product": "Notes",
        "versions": ["1.0"],
        "title": "A note is kept",
        "environment": { "name": "TEST" },
        "steps": [step("look", "ab"), writing_step("save", verify), extra],
    })
}

fn project(recipe: &Value) -> Sandbox {
    Sandbox::new()
        .file("uat.toml", "secrets = ['password']\nvars.password = 'open-sesame-42'\n")
        .file(RECIPE, format!("{recipe:#}"))
        .file(COUNT, "0")
}

fn json_of(ran: &Ran) -> Value {
    serde_json::from_str(&ran.stdout).unwrap_or_else(|error| panic!("{error} in {ran}"))
}

fn read_json(project: &Sandbox, path: &str) -> Value {
    serde_json::from_str(&project.read(path)).unwrap()
}

fn run_path(id: &str) -> String {
    format!("{RESULTS}/{id}.json")
}

/// A finished run of the project's recipe as it is now, with no answer.
fn blank_run(project: &Sandbox) -> Value {
    json!({
        "schema": "bmad-plus/uat-results/2",
        "specId": "notes",
        "specSha256": json_of(&project.uat(&["gate", "notes", "--json"]))["fingerprint"],
        "runId": RUN,
        "tester": "Ada",
        "startedAt": "2026-09-16T08:00:00.000Z",
        "finishedAt": "2026-09-16T08:20:00.000Z",
        "summary": { "passed": 0, "failed": 0, "blocked": 0, "skipped": 0, "unanswered": 0 },
        "steps": {},
    })
}

/// The same, with the required lines of [`recipe`] passed and the optional one skipped.
fn good_run(project: &Sandbox) -> Value {
    let mut run = blank_run(project);
    let lines =
        [("look/a", "passed"), ("look/b", "passed"), ("save/a", "passed"), ("extra/a", "skipped")];
    for (name, state) in lines {
        line(&mut run, name)["state"] = state.into();
    }
    run
}

fn line<'a>(run: &'a mut Value, name: &str) -> &'a mut Value {
    let (step, letter) = name.split_once('/').unwrap();
    &mut run["steps"][step]["expect"][letter]
}

fn put(project: &Sandbox, run: &Value) {
    project.write(&run_path(run["runId"].as_str().unwrap()), run.to_string());
}

/// Runs `uat` with arguments that hold no space.
fn uat(project: &Sandbox, line: &str) -> Ran {
    project.uat(&line.split(' ').collect::<Vec<_>>())
}

fn confirm_save(project: &Sandbox) {
    uat(project, "triage notes --confirm save --by Bo --evidence row-7").exits(0);
}
