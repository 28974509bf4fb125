//! No stale, partial or lost result reads as green.

use std::fs::{self, File};
use std::process::Command;

use uat_tests::Sandbox;

use super::{Recipes, project, runs};

fn two_stories(second: &str) -> Sandbox {
    project("").recipe("a", &[&runs("A", "true"), &runs("B", second)])
}

fn tool(sandbox: &Sandbox, line: &str) {
    let status = Command::new("sh").args(["-c", line]).current_dir(sandbox.root()).status();
    assert!(status.unwrap().success(), "{line}");
}

#[test]
fn a_journal_that_lacks_a_planned_case_does_not_rebuild_as_green() {
    let sandbox = two_stories("false");
    sandbox.call("run --out o").exits(1);
    let journal = sandbox.read("o/events.jsonl");
    let kept = journal.split_inclusive('\n').filter(|line| !line.contains(r#""verdict":"fail""#));
    sandbox.write("o/events.jsonl", kept.collect::<String>());
    sandbox.call("report o").exits(4).says("no result for `B`");
    assert!(sandbox.read("o/junit.xml").contains("<error"));
}

#[test]
fn a_refused_merge_leaves_no_earlier_report_and_spares_the_shards() {
    let sandbox = two_stories("true");
    sandbox.call("run --shard 1/2 --out s1").exits(0);
    sandbox.call("run --shard 2/2 --out s2").exits(0);
    sandbox.call("report merge s1 s2 --out all").exits(0);
    sandbox.call("report merge s1 --out all").exits(2).says("shard 2/2 is missing");
    assert!(!sandbox.path("all/junit.xml").exists() && !sandbox.path("all/run.json").exists());

    sandbox.call("report merge s1 --out s2").exits(2);
    sandbox.call("report merge s1 s2 --out all").exits(0);
}

#[test]
fn shards_of_another_revision_or_another_uat_toml_are_not_merged() {
    let commit = "git -c user.name=t -c user.email=t@example.test commit -q --allow-empty -m c";
    for (change, why) in [(commit, "the revision"), ("echo 'vars.a = 1' > uat.toml", "the recipes")]
    {
        let sandbox = two_stories("true");
        tool(&sandbox, &format!("git init -q && {commit}"));
        sandbox.call("run --shard 1/2 --out s1").exits(0);
        tool(&sandbox, change);
        sandbox.call("run --shard 2/2 --out s2").exits(0);
        sandbox.call("report merge s1 s2 --out all").exits(2).says(why);
    }
}

#[test]
fn a_result_that_cannot_be_written_is_no_success() {
    let sandbox = two_stories("true");
    for args in [&["run", "--json"][..], &["list"]] {
        let full = File::options().write(true).open("/dev/full").unwrap();
        let output = sandbox.command(args).stdout(full).output().unwrap();
        sandbox.ran(&output).exits(4).says("cannot write to standard output");
    }
}

#[test]
fn json_on_github_actions_holds_no_workflow_command() {
    let sandbox = two_stories("cat said").file("said", "##[error]from the app");
    let ran = sandbox.env("GITHUB_ACTIONS", "true").call("run --json").exits(0);
    assert!(!ran.stdout.contains("##["), "{ran}");
    let record: serde_json::Value = serde_json::from_str(&ran.stdout).unwrap();
    assert!(record.to_string().contains("##[error]from the app"));
}

#[test]
fn a_link_to_a_missing_folder_and_a_named_pipe_are_errors() {
    let sandbox = two_stories("true");
    std::os::unix::fs::symlink("../not-checked-out", sandbox.path("recipes/shared")).unwrap();
    sandbox.call("run").exits(2).says("cannot read recipes/shared");
    fs::remove_file(sandbox.path("recipes/shared")).unwrap();

    tool(&sandbox, "mkfifo recipes/pipe.toml");
    sandbox.call("lint").exits(2).says("named pipe");
}
