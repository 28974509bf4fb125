//! `uat trace` and `uat accept`.

mod criteria;
mod decisions;
mod documents;
mod drafts;
mod lint;
mod no_false_pass;
mod omissions;
mod refusals;
mod several_documents;
mod shop;
mod starting;
mod stories;
mod trace;

use std::fmt::Write;

use regex::Regex;
use serde_json::{Value, json};
use uat_tests::{Ran, Sandbox};

use crate::lifecycle::rig;

const UAT: [&str; 3] = ["accept", "--mode", "uat"];
const DEMO: [&str; 3] = ["accept", "--mode", "demo"];
const DECISIONS: &str = ".scrum/po/decisions.json";
const TRANSCRIPT: &str = ".scrum/po/uat-sprint-001.md";
const INVENTORY: &str = ".scrum/po/uat-stories-sprint-001.md";

/// A scenario or a fixture that holds, and one that does not.
const HOLDS: &str = "{ kind = 'http', text = 'GET /page', expect = 'status == 200' }";
const FAILS: &str = "{ kind = 'http', text = 'GET /page', expect = 'status == 418' }";

/// A project that is ready for both modes, with `config` at the end of its uat.toml. Its app
/// touches `started`. US-001 covers FR-001, and `r/s1` the one criterion of pbi-001.
fn project(config: &str) -> Sandbox {
    with_sprint(rig::app("unruly touch=started say=hello listen hang", config))
}

fn with_sprint(sandbox: Sandbox) -> Sandbox {
    sandbox
        .file("docs/requirements.md", "- **FR-001**: It shows a page.\n")
        .file(".scrum/config.json", r#"{ "po_mode": "agent" }"#)
        .file(".scrum/sprint.json", r#"{ "id": "sprint-001" }"#)
        .file(".scrum/test-results.json", r#"{ "categories": [], "overall_status": "passed" }"#)
        .file(".scrum/backlog.json", backlog(&[item(1, "done", &["It shows"])]))
        .file("recipes/r.toml", recipe("r", &[step("s1", 1, "'1'", HOLDS)]))
        .file("recipes/stories.toml", recipe("stories", &[story(1, HOLDS)]))
}

fn recipe(id: &str, parts: &[String]) -> String {
    format!("id = '{id}'\ntitle = 'A recipe'\n{}", parts.concat())
}

/// A story for FR-001.
fn story(number: u32, scenario: &str) -> String {
    format!(
        "[[stories]]\nid = 'US-{number:03}'\ntext = 'As a user, I want a page, so that I can read'\n\
         requirements = ['FR-001']\nscenario = [{scenario}]\n"
    )
}

/// A step that names these criteria of an item, or nothing.
fn step(id: &str, item: u32, criteria: &str, scenario: &str) -> String {
    let mut step = format!("[[steps]]\nid = '{id}'\ntitle = 'A step'\nscenario = [{scenario}]\n");
    if !criteria.is_empty() {
        writeln!(step, "stories = [{{ ref = 'pbi-{item:03}', criteria = [{criteria}] }}]").unwrap();
    }
    step
}

fn waiver(case: &str) -> String {
    format!("[[waivers]]\ncase = '{case}'\ngap = 'No mailbox'\nlifted_by = 'A mailbox'\n")
}

fn item(number: u32, status: &str, criteria: &[&str]) -> Value {
    json!({
        "id": format!("pbi-{number:03}"),
        "title": "An item",
        "status": status,
        "sprint_id": "sprint-001",
        "acceptance_criteria": criteria,
    })
}

fn backlog(items: &[Value]) -> String {
    format!("{:#}", json!({ "items": items }))
}

/// Asserts that the last line of standard output is the report, with these results.
#[track_caller]
fn assert_report(ran: &Ran, mode: &str, results: &str) {
    let expected = format!("[sprint-001] PO_ACCEPTANCE_REPORT mode={mode} results=[{results}]");
    assert_eq!(ran.stdout.lines().last(), Some(&*expected), "{ran}");
}

#[track_caller]
fn assert_holds(text: &str, pieces: &[&str]) {
    for piece in pieces {
        assert!(text.contains(piece), "no {piece:?} in:\n{text}");
    }
}

/// The log's records. Each must have the shape that maul-team demands, and evidence that exists.
#[track_caller]
fn decisions(sandbox: &Sandbox) -> Vec<Value> {
    let log: Value = serde_json::from_str(&sandbox.read(DECISIONS)).unwrap();
    assert_eq!(log.as_object().unwrap().len(), 1);
    let patterns = [
        ("id", r"dec-\d{4,}"),
        ("timestamp", r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ"),
        ("kind", "uat_item|demo_acceptance"),
        ("decision", "pass|fail|waive"),
        ("rationale", r"\S.*"),
        ("sprint_id", r"sprint-\d+"),
    ];
    let patterns = patterns.map(|(key, it)| (key, Regex::new(&format!("^({it})$")).unwrap()));
    let records = log["decisions"].as_array().unwrap();
    for record in records {
        for (key, pattern) in &patterns {
            assert!(pattern.is_match(record[key].as_str().unwrap()), "{key} of {record}");
        }
        assert_eq!(record.get("pbi_id").unwrap().is_null(), record["kind"] == "uat_item");
        assert_eq!(record["assumption"], false);
        assert_eq!(record.as_object().unwrap().len(), patterns.len() + 3, "{record}");
        let (file, anchor) = record["evidence"][0].as_str().unwrap().split_once('#').unwrap();
        assert_holds(&sandbox.read(file), &[&format!("<a id=\"{anchor}\">")]);
    }
    records.clone()
}

/// Each decision as `fail: its rationale`.
#[track_caller]
fn rulings(sandbox: &Sandbox) -> Vec<String> {
    let line =
        |it: &Value| ["decision", "rationale"].map(|key| it[key].as_str().unwrap()).join(": ");
    decisions(sandbox).iter().map(line).collect()
}

/// Every file and folder of the project, relative to it and sorted.
fn tree(sandbox: &Sandbox) -> Vec<String> {
    let (mut paths, mut folders) = (Vec::new(), vec![sandbox.root().to_owned()]);
    while let Some(folder) = folders.pop() {
        for entry in folder.read_dir().unwrap().map(Result::unwrap) {
            let path = entry.path();
            paths.push(path.strip_prefix(sandbox.root()).unwrap().display().to_string());
            folders.extend(entry.file_type().unwrap().is_dir().then_some(path));
        }
    }
    paths.sort();
    paths
}

/// Asserts exit 2 with this message, and that nothing was started or written.
#[track_caller]
fn assert_refused(sandbox: &Sandbox, args: &[&str], message: &str) {
    let before = tree(sandbox);
    let ran = sandbox.uat(args).exits(2).says(message);
    assert_eq!(ran.stdout, "");
    assert_eq!(tree(sandbox), before);
}

/// `uat trace --json` with more arguments.
#[track_caller]
fn traced(sandbox: &Sandbox, args: &[&str]) -> Value {
    let ran = sandbox.uat(&[&["trace", "--json"], args].concat());
    serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{ran}"))
}

/// The text under `key` in each of a list's objects.
fn each<'a>(list: &'a Value, key: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|it| it[key].as_str().unwrap()).collect()
}
