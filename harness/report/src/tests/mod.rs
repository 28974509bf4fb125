//! Tests of the reports on records that a real run gives only with effort.

mod snapshots;

use std::fs;
use std::path::Path;
use std::sync::Arc;

use serde_json::{Value, json};
use uat_record::{CaseResult, Problem, Reason, RunRecord, Stop};

use crate::terminal::render_summary;
use crate::{FILES, html, junit, transcript, write_all};

fn case(id: &str, reason: Option<Reason>, rationale: &str) -> CaseResult {
    let info = json!({
        "id": id, "kind": "step", "recipe": id.split('/').next(), "title": "A title",
        "place": { "file": "shop.toml", "line": 4, "column": 1 },
    });
    CaseResult::new(serde_json::from_value(info).unwrap(), reason, rationale)
}

/// A case with one check, whose fields `more` adds to or replaces.
fn checked(mut case: CaseResult, more: &Value) -> CaseResult {
    let mut check = json!({
        "phase": "verify", "kind": "http", "command": "curl /orders", "exit_code": 0,
        "output": "HTTP 404\nnot found", "attempts": 1, "duration_ms": 3,
    });
    check.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    case.checks.push(serde_json::from_value(check).unwrap());
    case
}

fn missed(id: &str) -> CaseResult {
    let place = json!({ "file": "shop.toml", "line": 12, "column": 11 });
    let quote = json!({ "place": place, "line": r#"expect = ["status == 201"]"#, "width": 15 });
    let failure = json!({ "expected": "status == 201", "seen": "404 (integer)", "quote": quote });
    let case = case(id, Some(Reason::Expectation), "status == 201; saw 404");
    checked(case, &json!({ "failures": [failure] }))
}

fn record(cases: impl IntoIterator<Item = CaseResult>) -> RunRecord {
    let mut record: RunRecord = serde_json::from_value(json!({
        "schema": "uat/run/1", "duration_ms": 1250, "finished": true, "exit_code": 0,
        "summary": { "passed": 0, "failed": 0, "waived": 0, "skipped": 0 },
        "logs": ["app.log"], "problems": [], "stops": [], "cases": [],
    }))
    .unwrap();
    record.cases = cases.into_iter().map(Arc::new).collect();
    record.settle();
    record
}

fn written(write: impl FnOnce(&mut Vec<u8>) -> std::io::Result<()>) -> String {
    let mut bytes = Vec::new();
    write(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

fn junit_of(record: &RunRecord) -> String {
    written(|out| junit::write(record, Path::new("out"), out))
}

fn summary_of(record: &RunRecord) -> String {
    render_summary(record, Path::new("no-such-folder"), false)
}

#[test]
fn the_summary_shows_a_failure_at_its_line_and_names_those_like_it() {
    let mut first = missed("shop/row[1]");
    first.app_log = "::1 \x1b[31mPOST\x1b[0m /orders\n".into();
    let mut record = record([first, missed("shop/row[2]"), case("shop/ok", None, "held")]);
    let stop = Stop { name: "app".into(), killed: true, duration_ms: 5000, warnings: Vec::new() };
    record.stops.push(stop);
    let expected = r#"
FAIL[EXPECTATION] shop/row[1]: A title
  --> shop.toml:12:11
   |
12 | expect = ["status == 201"]
   |           ^^^^^^^^^^^^^^^
 expected: status == 201
      saw: 404 (integer)
  command: curl /orders
   output: │ HTTP 404
           │ not found
  app log: │ ::1 POST /orders
 likewise: shop/row[2]

  warning: app did not stop when asked, and needed SIGKILL (5s)
Failed [  1.25s] 3 cases: 1 passed, 2 failed
"#;
    assert_eq!(summary_of(&record), expected);
}

#[test]
fn a_startup_failure_is_told_once_on_the_terminal_and_with_each_case_in_junit() {
    let reason = Reason::AppStartupFailed;
    let mut record = record((0..40).map(|n| case(&format!("a/{n}"), Some(reason), "no app")));
    record.problems.push(Problem { reason, message: "exited".into(), log_tail: "no disk".into() });
    record.settle();
    let summary = summary_of(&record);
    assert_eq!(summary.matches("APP_STARTUP_FAILED").count(), 1, "{summary}");
    assert!(summary.contains("│ no disk") && summary.contains("a/7 and 32 more"), "{summary}");
    assert!(summary.contains("0 passed, 40 failed; no case passed"), "{summary}");
    assert_eq!(junit_of(&record).matches("no disk").count(), 40);
}

#[test]
fn junit_counts_an_error_for_a_run_that_failed_though_no_case_did() {
    let skipped = || case("a/later", Some(Reason::Interrupted), "not run");
    let mut interrupted = record([case("a/first", None, "held"), skipped()]);
    assert!(!junit_of(&interrupted).contains(r#"errors="1""#));
    interrupted.signal = Some(2);
    interrupted.settle();
    for (record, why) in
        [(interrupted, "cut short by SIGINT"), (record([skipped()]), "no case passed")]
    {
        let xml = junit_of(&record);
        assert!(xml.contains(r#"name="uat run" tests="0" failures="0" errors="1""#), "{xml}");
        assert!(xml.contains(why), "{xml}");
        assert_eq!(xml.matches("<testcase ").count(), record.cases.len());
    }
}

#[test]
fn junit_keeps_to_what_its_consumers_take() {
    let mut slow = checked(missed("v1.2/slow"), &json!({ "attachments": ["artifacts/a.png"] }));
    slow.duration_ms = 1118;
    Arc::make_mut(&mut slow.info).title = "é\n".repeat(600);
    let mut record = record([slow]);
    let xml = junit_of(&record);
    assert!(xml.contains(r#"skipped="0" time="1.118""#), "{xml}");
    assert!(xml.contains(r#"classname="uat.v1·2">"#), "{xml}");
    assert!(xml.contains("at v1.2/slow (shop.toml:12:11)]]></failure>"), "{xml}");
    assert!(xml.contains("[[ATTACHMENT|out/artifacts/a.png]]\n"), "{xml}");
    let name = xml.split_once("<testcase name=\"").unwrap().1.split_once('"').unwrap().0;
    assert!(name.starts_with("slow: é é") && name.len() < 512, "{name}");
    record.run.junit_file = true;
    assert!(junit_of(&record).contains(r#" file="shop.toml""#));
}

#[test]
fn many_loud_failures_keep_junit_and_the_page_within_bounds() {
    let record = record((0..1500).map(|n| CaseResult {
        app_log: "a line of the log\n".repeat(1500),
        ..missed(&format!("a/{n}"))
    }));
    let xml = junit_of(&record);
    assert_eq!(xml.matches("<failure ").count(), 1500);
    assert!(xml.len() < 15_000_000, "{}", xml.len());
    let page = written(|out| html::write(&record, Path::new("."), out));
    assert_eq!(page.matches(r#""verdict":"fail""#).count(), 1500);
    assert!(page.len() < 20_000_000, "{}", page.len());
}

#[test]
fn cases_whose_ids_have_one_slug_get_different_anchors() {
    let record = record([case("a-b/c", None, "held"), case("a/b-c", None, "held")]);
    let markdown = written(|out| transcript::write(&record, out));
    assert!(markdown.contains("<a id=\"a-b-c\"></a>\n## a-b/c"), "{markdown}");
    assert!(markdown.contains("<a id=\"a-b-c--2\"></a>\n## a/b-c"), "{markdown}");
}

#[test]
fn a_section_fits_into_another_document() {
    let more = json!({ "attachments": ["artifacts/a b.png"], "output_truncated": true });
    let case = checked(case("shop/buy", None, "every check held"), &more);
    let logs = ["_app.log".to_owned()];
    let section = transcript::Section {
        anchor: "ac-1".into(),
        heading: "AC #1: An order is <b>stored".into(),
        extra: vec![("startup_failed", "false".into())],
        link_base: "../run",
        ..transcript::Section::new(&case, &logs)
    };
    let expected = r#"
<a id="ac-1"></a>
## AC #1: An order is \<b>stored

- startup_failed: false
- verdict: pass
- command: `curl /orders`
- exit_code: 0
- output (truncated):

  ```
  HTTP 404
  not found
  ```

- rationale: every check held
- evidence_extras: [app log](_app.log), [a b.png](../run/artifacts/a%20b.png)
"#;
    assert_eq!(written(|out| section.write(out)), expected);
}

#[test]
fn the_page_embeds_only_small_images_from_the_runs_own_folder() {
    let folder = tempfile::tempdir().unwrap();
    let dir = folder.path().join("run");
    fs::create_dir(&dir).unwrap();
    fs::write(dir.join("small.png"), "small").unwrap();
    fs::write(dir.join("large.png"), vec![0; 2_000_001]).unwrap();
    fs::write(folder.path().join("outside.png"), "outside").unwrap();
    let attachments =
        json!({ "attachments": ["large.png", "../outside.png", "gone.png", "small.png"] });
    let record = record([checked(case("a/b", None, "held"), &attachments)]);
    let page = written(|out| html::write(&record, &dir, out));
    assert!(page.contains(r#""screenshots":{"small.png":"data:image/png;base64,c21hbGw="}"#));
}

#[test]
fn a_report_that_cannot_be_written_does_not_stop_the_others() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("junit.xml")).unwrap();
    let record = record([missed("shop/buy")]);
    let error = write_all(&record, folder.path()).unwrap_err();
    assert!(error.starts_with("cannot write ") && error.contains("junit.xml: "), "{error}");
    assert_eq!(FILES.names.iter().filter(|name| folder.path().join(name).is_file()).count(), 3);
    let stored = fs::read(folder.path().join("run.json")).unwrap();
    assert_eq!(serde_json::from_slice::<RunRecord>(&stored).unwrap(), record);
}
