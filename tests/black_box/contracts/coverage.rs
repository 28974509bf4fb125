//! What a run has met, in `uat coverage` and in each report.

use std::path::Path;

use serde_json::{Value, json};
use uat_tests::Sandbox;

use super::{CAT, check, project};
use crate::reports::read_with;

const HEADLINE: &str = "2 of 4 operations (50%) in api.yml";

/// Two operations are met, one of them through a second instance. The check of a third fails.
fn half_met() -> Sandbox {
    let project = project(&[
        check("GET /v1/pets/1", CAT, ""),
        format!(
            "kind = 'guest'\n{}",
            check("POST /v1/users", r#""status": 401"#, "expect = ['status == 401']")
        ),
        check("GET /v1/pets/count", r#""status": 302, "headers": {"X-Why": "a"}"#, ""),
    ]);
    let guest = "[verifiers.guest]\nplugin = 'http'\nopenapi = 'api.yml'\n";
    project.write("uat.toml", project.read("uat.toml") + guest);
    project
}

#[test]
fn only_checks_that_held_count_and_every_report_says_so() {
    let project = half_met().env("GITHUB_ACTIONS", "true").env("GITHUB_STEP_SUMMARY", "summary.md");
    project.uat(&["coverage"]).exits(2).says("there is no run yet");
    let ran = project
        .uat(&["run", "--jobs", "2"])
        .exits(1)
        .says(HEADLINE)
        .says("GET /pets/count, GET /odd");
    assert_eq!(
        ran.record()["coverage"][0]["items"][0],
        json!({ "name": "GET /pets/{id}", "met": true, "outcomes": [{ "name": "200", "met": true }, { "name": "4XX", "met": false }] })
    );
    assert!(project.read("summary.md").replace('\\', "").contains(HEADLINE));
    let page = read_with(Path::new("node"), "read_declared.mjs", &ran.out.join("report.html"));
    assert_eq!(page[0], format!("Coverage {HEADLINE}"));
    assert_eq!(
        (&page[1], &page[4]),
        (&json!("GET /pets/count 2XX 302 NOT MET"), &json!("POST /users 201 ✓ default MET"))
    );

    let listed = project.uat(&["coverage", "--min", "50"]).exits(0).says(HEADLINE);
    let row = listed.stdout.lines().nth(1).unwrap().split_whitespace().collect::<Vec<_>>();
    assert_eq!(row, ["GET", "/pets/{id}", "yes", "200", "4XX"]);
    let short = project.uat(&["coverage", "--min", "50.1", "--json"]).exits(1);
    let short: Value = serde_json::from_str(&short.stdout).unwrap();
    assert_eq!((&short["ok"], &short["coverage"][0]["percent"]), (&json!(false), &json!(50)));
    project.uat(&["coverage", "--min", "nan"]).exits(2);
}

#[test]
fn merged_shards_have_the_coverage_of_the_whole_run() {
    let project = half_met();
    let whole = project.uat(&["run"]).record()["coverage"].take();
    for shard in ["1", "2", "3"] {
        project.uat(&["run", "--shard", &format!("{shard}/3"), "--out", shard]);
        project.uat(&["coverage", shard, "--min", "50"]).exits(1).says("one shard");
    }
    project.uat(&["report", "merge", "1", "2", "3", "--out", "all"]).says(HEADLINE);
    assert_eq!(
        serde_json::from_str::<Value>(&project.read("all/run.json")).unwrap()["coverage"],
        whole
    );
    project.uat(&["coverage", "all", "--min", "50"]).exits(0);
}

#[test]
fn a_program_plugin_declares_items_and_names_those_that_it_met() {
    let plugin = r"
import json, sys
for line in sys.stdin:
    asked = json.loads(line)
    ok = {
        'describe': {'name': 'queue', 'version': '1', 'protocol': 1, 'capabilities': ['coverage']},
        'coverage': {'coverage': {'name': 'the broker', 'noun': 'queue', 'items': [{'name': it} for it in 'abc']}},
        'observe': {'observation': {'depth': 0}, 'covers': [{'item': asked.get('text')}]},
    }.get(asked['op'], {})
    print(json.dumps({'id': asked['id'], 'ok': ok}), flush=True)
";
    let verify = |queue| format!("{{ kind = 'queue', text = '{queue}', expect = ['depth == 0'] }}");
    let recipe = format!(
        "id = 'q'\ntitle = 'Q'\n[[steps]]\nid = 's'\ntitle = 'S'\nverify = [{}]",
        ["a", "b", "undeclared"].map(verify).join(", ")
    );
    let project = Sandbox::new()
        .file("plugin.py", plugin)
        .file("uat.toml", "[verifiers.queue]\ncommand = ['python3', '-S', 'plugin.py']")
        .file("recipes/q.toml", recipe);
    project.uat(&["run"]).exits(0).says("2 of 3 queues (66.6%) in the broker");

    project.write("plugin.py", plugin.replace("['coverage']", "[]"));
    project.uat(&["run"]).exits(0);
    project.uat(&["coverage", "--min", "1"]).exits(2).says("has no coverage");
}
