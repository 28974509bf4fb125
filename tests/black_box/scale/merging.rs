//! `uat report merge`.

use std::fs;

use regex::Regex;
use rustix::process::Signal;
use uat_tests::Sandbox;

use super::{Recipes, asks, manual, patient, project, recipe_text, runs, served, story};
use crate::lifecycle::rig::Rig;

/// Runs both shards of two, into `s1` and `s2`.
fn sharded(sandbox: Sandbox) -> Sandbox {
    for index in 1..=2 {
        sandbox.call(&format!("run --shard {index}/2 --out s{index}"));
    }
    sandbox
}

fn two_stories() -> Sandbox {
    project("[profiles.other]").recipe("a", &[&runs("A", "true"), &runs("B", "true")])
}

#[track_caller]
fn refuses(sandbox: &Sandbox, shards: &str, why: &str) {
    sandbox.call(&format!("report merge {shards} --out all")).exits(2).says(why);
    assert!(!sandbox.path("all").exists());
}

#[test]
fn the_merged_shards_read_as_the_whole_run_does() {
    let sandbox =
        project(&format!("exclude = ['X']\nsetup = {0}\nteardown = {0}", patient("true")))
            .recipe(
                "a",
                &[&runs("A1", "true"), &runs("A2", "false"), &manual("M"), &runs("X", "true")],
            )
            .recipe("b", &[&format!("setup = {}", patient("true")), &runs("B", "false")])
            .recipe("c", &[&runs("C", "true")])
            .recipe("d", &["after = ['b']", &runs("D", "true")]);
    let whole = sandbox.call("run --skip-manual --out whole").exits(1);
    for index in 1..=6 {
        sandbox.call(&format!("run --skip-manual --jobs 2 --shard {index}/6 --out s{index}"));
    }
    let merged = sandbox.call("report merge s4 s2 s6 s1 s3 s5 --out all").exits(1);
    assert_eq!(merged.outcomes(), whole.outcomes());
    for key in ["summary", "recipes", "excluded", "shard", "skip_manual"] {
        assert_eq!(merged.record()[key], whole.record()[key], "{key}");
    }
    let names = Regex::new(r#"<test(suite|case) [^>]*?\bname="[^"]*""#).unwrap();
    let names =
        |xml: String| names.find_iter(&xml).map(|it| it.as_str().to_owned()).collect::<Vec<_>>();
    assert!(names(whole.read("junit.xml")).len() > 10);
    assert_eq!(names(merged.read("junit.xml")), names(whole.read("junit.xml")));
}

#[test]
fn the_merged_folder_has_a_journal_that_rebuilds_it() {
    let sandbox = sharded(two_stories());
    let merged = sandbox.call("report merge s1 s2 --out all --json").exits(0);
    assert_eq!(serde_json::from_str::<serde_json::Value>(&merged.stdout).unwrap(), merged.record());
    let files = ["run.json", "junit.xml", "transcript.md", "report.html"];
    let before = files.map(|name| merged.read(name));
    for name in files {
        fs::remove_file(merged.out.join(name)).unwrap();
    }
    sandbox.call("report all").exits(0);
    assert_eq!(files.map(|name| merged.read(name)), before);
}

/// A verifier that attaches `shot.txt`, holding the check's text.
const CAMERA: &str = r#"
import json, sys
for line in sys.stdin:
    request, ok = json.loads(line), {}
    if request["op"] == "describe":
        ok = {"name": "camera", "version": "1.0.0", "protocol": 1}
    elif request["op"] == "open":
        path = request["context"]["artifacts"] + "/shot.txt"
    elif request["op"] == "observe":
        with open(path, "w") as file:
            file.write(request["text"])
        ok = {"observation": {"ok": True}, "attachments": [path]}
    print(json.dumps({"id": request["id"], "ok": ok}), flush=True)
"#;

fn photographed() -> Sandbox {
    let shoots = |id: &str| {
        let say = format!("{{ kind = 'http', text = '/do/say=log-of-{id}' }}");
        let shoot = format!("{{ kind = 'camera', text = 'shot-of-{id}', expect = 'ok == true' }}");
        story(id, &format!("scenario = [{say}, {shoot}]"))
    };
    let sandbox = served("[verifiers.camera]\ncommand = ['python3', 'camera.py']");
    sharded(sandbox.file("camera.py", CAMERA).recipe("a", &[&shoots("A"), &shoots("B")]))
}

#[test]
fn each_case_links_to_its_own_log_and_attachment_once_the_shards_are_gone() {
    let sandbox = photographed();
    let merged = sandbox.call("report merge s1 s2 --out all").exits(0);
    for shard in ["s1", "s2"] {
        fs::remove_dir_all(sandbox.path(shard)).unwrap();
    }
    let (transcript, link) = (merged.read("transcript.md"), Regex::new(r"\]\(([^)]+)\)").unwrap());
    let lines: Vec<_> =
        transcript.lines().filter(|it| it.starts_with("- evidence_extras")).collect();
    assert_eq!(lines.len(), 2);
    for (id, line) in ["A", "B"].into_iter().zip(lines) {
        let linked: Vec<_> = link.captures_iter(line).map(|it| merged.read(&it[1])).collect();
        let [log, shot] = &linked[..] else { panic!("{line}") };
        assert!(log.contains(&format!("log-of-{id}")), "{log}");
        assert_eq!(*shot, format!("shot-of-{id}"));
    }
    assert!(merged.read("junit.xml").contains("[[ATTACHMENT|all/artifacts/shard-2/shot.txt]]"));
}

#[test]
fn evidence_that_did_not_come_along_is_a_warning_and_no_link() {
    let sandbox = photographed();
    sandbox.call("report merge s1 s2 --out all").exits(0);
    fs::remove_file(sandbox.path("s2/app.log")).unwrap();
    fs::remove_dir_all(sandbox.path("s2/artifacts")).unwrap();
    let merged = sandbox.call("report merge s1 s2 --out all").exits(0).says("s2 has no app.log");
    assert!(!merged.read("transcript.md").contains("shard-2"));
    assert!(!sandbox.path("all/shard-2.app.log").exists());
    assert!(!sandbox.path("all/artifacts/shard-2").exists());
}

#[test]
fn a_setup_that_failed_in_any_shard_fails_the_whole() {
    let sandbox = project(&format!("setup = {}", patient("mkdir once")))
        .recipe("a", &[&runs("A", "true"), &runs("B", "true"), &runs("C", "true")]);
    (1..=3).for_each(|index| drop(sandbox.call(&format!("run --shard {index}/3 --out s{index}"))));
    sandbox.call("report merge s1 s2 s3 --out all").exits(1).has_outcomes(&[
        "uat/setup fail EXPECTATION",
        "uat/setup[shard 3] fail EXPECTATION",
        "A pass",
        "B skip BLOCKED",
        "C skip BLOCKED",
    ]);
}

#[test]
fn an_app_that_did_not_start_in_one_shard_gives_the_whole_its_exit_code() {
    sharded(served("prepare = 'mkdir once'").recipe("a", &[&asks("A", "/"), &asks("B", "/")]))
        .call("report merge s1 s2 --out all")
        .exits(3)
        .says("shard 2: the app could not be prepared")
        .has_outcomes(&["A pass", "B fail APP_STARTUP_FAILED"]);
}

#[test]
fn a_missing_or_repeated_shard_is_refused() {
    let sandbox = sharded(two_stories());
    refuses(&sandbox, "s1", "shard 2/2 is missing");
    refuses(&sandbox, "s1 s1", "shard 2/2 is missing");
    refuses(&sandbox, "s1 s2 s2", "shard 2/2 (s2) is repeated");
    refuses(&sandbox, "s1 s3", "s3/events.jsonl");
    sandbox.call("run --out whole");
    refuses(&sandbox, "whole", "is not a shard");
}

#[test]
fn a_killed_or_interrupted_shard_is_refused() {
    let sandbox =
        project("").recipe("a", &[&runs("A", "true"), &runs("B", "unruly touch=waiting hang")]);
    sandbox.call("run --shard 1/2 --out s1").exits(0);
    let live = sandbox.spawn("run --shard 2/2 --out s2");
    sandbox.await_line("waiting");
    live.kill();
    refuses(&sandbox, "s1 s2", "shard 2/2 (s2) is unfinished");

    fs::remove_file(sandbox.path("waiting")).unwrap();
    let live = sandbox.spawn("run --shard 2/2 --out s2");
    sandbox.await_line("waiting");
    live.signal(Signal::TERM);
    live.finish().exits(143);
    refuses(&sandbox, "s1 s2", "interrupted");
}

#[test]
fn shards_of_different_runs_are_refused() {
    let times = r#"{"schema": "uat/run/1", "cases": [{"id": "A", "duration_ms": 1}, {"id": "B", "duration_ms": 9}]}"#;
    let sandbox = sharded(two_stories()).file("times.json", times);
    for (flags, why) in [
        ("2/3", "the number of shards"),
        ("2/2 --timings times.json", "--timings"),
        ("2/2 --focus A", "the selection"),
        ("2/2 --prove", "--prove"),
        ("2/2 --profile other", "--profile"),
    ] {
        sandbox.call(&format!("run --out s2 --shard {flags}")).exits(0);
        refuses(&sandbox, "s1 s2", why);
    }
    sandbox.write("recipes/a.toml", recipe_text("a", &[&runs("A", "false"), &runs("B", "true")]));
    sandbox.call("run --out s2 --shard 2/2").exits(0);
    refuses(&sandbox, "s1 s2", "the recipes");
}

#[test]
fn a_shard_is_never_merged_over() {
    let sandbox = sharded(two_stories());
    sandbox
        .call("report merge s1 s2 --out ./s1")
        .exits(2)
        .says("overwrite")
        .has_outcomes(&["A pass"]);
}

#[test]
fn shards_with_other_rows_or_other_included_flows_are_refused() {
    let flow = |name: &str| format!("flows.{name} = {{ kind = 'command', text = 'true' }}");
    let case = crate::recipes::story("A", "each = 'rows.csv'\nscenario = { use = 'own' }");
    for (file, text) in [
        ("rows.csv", "n\n1\n3".into()),
        ("own.toml", flow("own") + " # b"),
        ("all.toml", flow("b")),
    ] {
        let sandbox = project("include = 'all.toml'")
            .file("all.toml", flow("all"))
            .file("own.toml", flow("own"))
            .file("rows.csv", "n\n1\n2")
            .recipe("a", &["include = 'own.toml'", &case]);
        let sandbox = sharded(sandbox).file(file, text);
        sandbox.call("run --out s2 --shard 2/2").exits(0);
        refuses(&sandbox, "s1 s2", "the recipes");
    }
}

#[test]
fn a_case_that_may_be_skipped_makes_no_shard_by_itself() {
    let bug = runs("B", "false") + "known_bug = 'It fails'";
    let elsewhere = runs("C", "true") + "if = \"{{workdir}} == 'elsewhere'\"";
    let sandbox = project("").recipe("a", &[&runs("A", "true"), &bug, &elsewhere]);
    for shard in 1..=3 {
        sandbox.call(&format!("run --out s{shard} --shard {shard}/3")).exits(0);
    }
    let merged = sandbox.call("report merge s1 s2 s3 --out all").exits(0);
    merged.has_outcomes(&["A pass", "B skip KNOWN_BUG", "C skip CONDITION"]);
}
