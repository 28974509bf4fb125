//! `--jobs` against one app.
//!
//! To show that B waits for A, A holds one of two jobs until Z, the last in the plan, has been
//! played. The other job would have taken B before Z, had it been allowed to.

use rustix::process::Signal;

use super::{Recipes, asks, awaits, does, patient, project, rendezvous, runs, served, shell, step};
use crate::lifecycle::rig::Rig;

fn holds_until_z() -> String {
    runs("A", &format!("{} && touch a-done", awaits(&["z"])))
}

fn witness(usage: &str, case: &str) -> String {
    format!("witnesses = [{{ id = 'order-7', {usage} = ['{case}'] }}]")
}

#[test]
fn stories_of_one_recipe_and_of_several_overlap() {
    let all = awaits(&["A", "B", "C"]);
    let meets = |id: &str| runs(id, &format!("touch {id} && {all}"));
    let sandbox = project("").recipe("a", &[&meets("A"), &meets("B")]).recipe("b", &[&meets("C")]);
    let ran = sandbox.call("run --jobs 3").exits(0);
    let mut jobs = ["A", "B", "C"].map(|id| ran.case(id)["job"].as_u64().unwrap());
    jobs.sort_unstable();
    assert_eq!(jobs, [0, 1, 2]);
}

#[test]
fn every_report_keeps_the_plans_order_when_cases_end_in_another() {
    let sandbox = project("")
        .recipe("a", &[&holds_until_z()])
        .recipe("b", &[&runs("B", "true"), &runs("Z", "touch z")]);
    let ran = sandbox.call("run --jobs 2").exits(0).has_outcomes(&["A pass", "B pass", "Z pass"]);
    let place = |text: &str, id: &str| text.find(&format!("{id}: Story {id}")).unwrap();
    assert!(place(&ran.stdout, "B") < place(&ran.stdout, "A"));
    for report in ["junit.xml", "transcript.md"].map(|name| ran.read(name)) {
        assert!(["A", "B", "Z"].map(|id| place(&report, id)).is_sorted(), "{report}");
    }
}

#[test]
fn a_recipe_waits_for_the_one_it_comes_after() {
    project("")
        .recipe("a", &[&holds_until_z()])
        .recipe("b", &["after = ['a']", &runs("B", "test -e a-done")])
        .recipe("z", &[&runs("Z", "touch z")])
        .call("run --jobs 2")
        .exits(0);
}

#[test]
fn the_order_holds_through_a_recipe_that_is_excluded() {
    project("")
        .recipe("a", &[&holds_until_z()])
        .recipe("b", &["after = ['a']", &runs("B", "false")])
        .recipe("c", &["after = ['b']", &runs("C", "test -e a-done")])
        .recipe("z", &[&runs("Z", "touch z")])
        .call("run --jobs 2 --exclude b")
        .has_outcomes(&["A pass", "C pass", "Z pass"]);
}

#[test]
fn a_failure_blocks_what_comes_after_it_and_nothing_else() {
    project("")
        .recipe("a", &[&runs("A1", "true"), &runs("A2", "false")])
        .recipe("b", &["after = ['a']", &runs("B", "true")])
        .recipe("c", &["after = ['b']", &runs("C", "true")])
        .recipe("d", &[&runs("D", "true")])
        .call("run --jobs 4")
        .exits(1)
        .has_outcomes(&[
            "A1 pass",
            "A2 fail EXPECTATION",
            "B skip BLOCKED",
            "C skip BLOCKED",
            "D pass",
        ]);
}

#[test]
fn recipes_never_overlap_on_a_witness_that_one_of_them_writes() {
    for first in ["reads", "writes"] {
        project("")
            .recipe("a", &[&witness(first, "A"), &holds_until_z()])
            .recipe("b", &[&witness("writes", "B"), &runs("B", "test -e a-done")])
            .recipe("z", &[&runs("Z", "touch z")])
            .call("run --jobs 2")
            .exits(0);
    }
}

#[test]
fn the_stories_of_a_recipe_that_writes_a_witness_take_turns() {
    project("")
        .recipe("a", &[&witness("writes", "A"), &holds_until_z(), &runs("B", "test -e a-done")])
        .recipe("z", &[&runs("Z", "touch z")])
        .call("run --jobs 2")
        .exits(0);
}

#[test]
fn recipes_that_only_read_a_witness_overlap() {
    let meets = |id: &str| runs(id, &format!("touch {id} && {}", awaits(&["A", "B"])));
    project("")
        .recipe("a", &[&witness("reads", "A"), &meets("A")])
        .recipe("b", &[&witness("reads", "B"), &meets("B")])
        .call("run --jobs 2")
        .exits(0);
}

#[test]
fn steps_stay_in_order_and_keep_their_captures() {
    let first =
        shell(&format!("{}; echo 7", awaits(&["z"])), "capture.n = 'stdout', timeout = '100s'");
    project("")
        .recipe(
            "a",
            &[&step("one", &format!("scenario = {first}")), &step("two", &does("test {{n}} = 7"))],
        )
        .recipe("z", &[&runs("Z", "touch z")])
        .call("run --jobs 2")
        .has_outcomes(&["a/one pass", "a/two pass", "Z pass"]);
}

#[test]
fn setups_and_teardowns_are_played_once_around_the_stories_of_all_jobs() {
    let notes = |word: &str| patient(&format!("echo {word} >> log"));
    let fixtures = |of: &str| {
        format!(
            "setup = {}\nteardown = {}",
            notes(&format!("{of}-up")),
            notes(&format!("{of}-down"))
        )
    };
    let sandbox = project(&fixtures("all"))
        .recipe("a", &[&fixtures("a"), &rendezvous(&["A", "B", "C"], "echo story >> log")]);
    sandbox.call("run --jobs 3").exits(0);
    let log = ["all-up", "a-up", "story", "story", "story", "a-down", "all-down"];
    assert_eq!(sandbox.lines("log"), log);
}

#[test]
fn without_per_job_the_jobs_share_one_app() {
    let sandbox = served("").recipe("a", &[&rendezvous(&["A", "B"], "true")]);
    sandbox.call("run --jobs 2").exits(0);
    assert_eq!(sandbox.lines("starts").len(), 1);
}

#[test]
fn fail_fast_lets_a_case_under_way_finish_and_begins_no_other() {
    let fails = runs("B", &format!("{}; false", awaits(&["a"])));
    let until_skipped =
        "touch a; until grep -q FAIL_FAST .uat/latest/events.jsonl; do sleep 0.01; done";
    // One recipe, since a job that is idle at the start may take another's story first.
    project("")
        .recipe("a", &[&runs("A", until_skipped), &fails, &runs("C", "true"), &runs("D", "true")])
        .call("run --jobs 2 --fail-fast")
        .exits(1)
        .has_outcomes(&["A pass", "B fail EXPECTATION", "C skip FAIL_FAST", "D skip FAIL_FAST"]);
}

#[test]
fn an_app_that_dies_under_several_jobs_is_one_error() {
    let stories = [
        &*asks("A", "/do/touch=a/hang"),
        &asks("B", "/do/touch=b/hang"),
        &asks("C", "/do/await=a/await=b/exit=7"),
        &asks("D", "/"),
    ];
    let ran = served("").recipe("a", &stories).call("run --jobs 3").exits(3);
    let outcomes = ran.outcomes();
    let count = |end| outcomes.iter().filter(|it| it.ends_with(end)).count();
    assert_eq!((count("fail APP_EXITED"), count("skip BLOCKED")), (1, 3), "{ran}");
    assert_eq!(ran.record()["problems"].as_array().unwrap().len(), 1);
}

#[test]
fn a_signal_ends_every_job_and_still_plays_the_teardowns_that_are_owed() {
    let teardown = |id: &str| format!("teardown = {}", patient(&format!("echo {id} >> down")));
    let sandbox = served("")
        .recipe("a", &[&teardown("a"), &runs("A", "unruly touch=a hang")])
        .recipe("b", &[&teardown("b"), &asks("B", "/do/touch=b/hang")])
        .recipe("c", &[&teardown("c"), &runs("C", "true")]);
    let live = sandbox.spawn("run --jobs 2");
    sandbox.await_line("a");
    sandbox.await_line("b");
    live.signal(Signal::TERM);
    live.finish().exits(143).has_outcomes(&[
        "A skip INTERRUPTED",
        "a/teardown pass",
        "B skip INTERRUPTED",
        "b/teardown pass",
        "C skip INTERRUPTED",
        "c/teardown skip INTERRUPTED",
    ]);
    assert_eq!(sandbox.lines("down"), ["a", "b"]);
}

#[test]
fn a_tangle_of_recipes_plays_each_case_once_and_in_order() {
    for more in ["", "per_job = true"] {
        let mut sandbox = served(more);
        for number in 1..=30 {
            let earlier: Vec<_> =
                [number / 2, number / 3].into_iter().filter(|it| *it > 3).collect();
            let after: Vec<_> = earlier.iter().map(|it| format!("r{it}")).collect();
            let mut parts = vec![format!("after = {after:?}")];
            parts.extend((0..3).map(|at| asks(&format!("S{number}-{at}"), &format!("/r{number}"))));
            let parts: Vec<_> = parts.iter().map(String::as_str).collect();
            sandbox = sandbox.recipe(&format!("r{number}"), &parts);
        }
        sandbox.call("run --jobs 6").exits(0).says("90 passed");
        let requests = sandbox.lines("requests");
        let places = |number: u32| -> Vec<_> {
            (0..requests.len()).filter(|at| requests[*at] == format!("/r{number}")).collect()
        };
        for number in 1..=30 {
            assert_eq!(places(number).len(), 3);
            for earlier in [number / 2, number / 3].into_iter().filter(|it| *it > 3) {
                assert!(places(earlier)[2] < places(number)[0], "r{number} in {requests:?}");
            }
        }
    }
}
