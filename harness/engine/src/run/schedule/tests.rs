//! The queue's decisions, on plans that are made from real recipes.

use std::fmt::Write;
use std::sync::Arc;

use uat_lang::recipe::{load_file, order};
use uat_lang::source::Diagnostics;

use super::queue::{Next, Queue};
use super::{Skip, Work};
use crate::plan::{Plan, Selection};
use crate::project::Suite;

const SETUP: &str = r#"setup = [{ kind = "command", text = "true" }]"#;
const READS: &str = r#"witnesses = [{ id = "w", proof = "p", reads = ["step"] }]"#;
const WRITES: &str = r#"witnesses = [{ id = "w", proof = "p", writes = ["step"] }]"#;

/// Stands in for the jobs. It names work as `recipe setup`, `recipe steps`, `recipe story 0` and
/// `recipe teardown`.
struct Jobs {
    plan: Plan,
    queue: Queue,
    running: Vec<(String, usize, Work, usize)>,
    /// The work that was handed out to be skipped, each with the reason.
    skipped: Vec<String>,
}

impl Jobs {
    /// Each recipe has an id, further keys, and a number of stories beside its one step.
    fn new(recipes: &[(&str, &str, usize)]) -> Self {
        let (folder, mut found) = (tempfile::tempdir().unwrap(), Diagnostics::default());
        let mut suite = Suite::default();
        for (id, keys, stories) in recipes {
            let check = r#"scenario = [{ kind = "command", text = "true" }]"#;
            let mut text = format!(
                "id = '{id}'\ntitle = 't'\n{keys}\n[[steps]]\nid = 'step'\ntitle = 't'\n{check}\n"
            );
            for number in 0..*stories {
                writeln!(text, "[[stories]]\nid = 'US-00{number}'\ntext = 't'\n{check}").unwrap();
            }
            let path = folder.path().join(format!("{id}.toml"));
            std::fs::write(&path, text).unwrap();
            let recipe = load_file(&path, folder.path(), &Arc::default(), &mut found);
            suite.recipes.extend(recipe.map(Arc::new));
        }
        order::sort(&mut suite.recipes, &mut found);
        let plan = Plan::new(&suite, &Selection::default(), &mut found);
        found.bail().unwrap();
        Self {
            queue: Queue::new(&plan, &|case| case.checks().any(|it| &**it.kind == "log")),
            plan,
            running: Vec::new(),
            skipped: Vec::new(),
        }
    }

    /// What a job is given: the work's name, `wait` or `done`.
    fn ask(&mut self, instance: usize, closing: bool) -> String {
        let (group, work, skip) = match self.queue.next(instance, closing) {
            Next::Do { group, work, skip } => (group, work, skip),
            Next::Wait => return "wait".into(),
            Next::Done => return "done".into(),
        };
        let recipe = &self.plan.groups[group].recipe.id;
        let name = match work {
            Work::Setup => format!("{recipe} setup"),
            Work::Steps => format!("{recipe} steps"),
            Work::Story(at) => format!("{recipe} story {at}"),
            Work::Teardown => format!("{recipe} teardown"),
        };
        if work == Work::Setup {
            self.queue.note(group, skip.is_none(), None);
        }
        self.skipped.extend(skip.map(|skip| format!("{name}: {}: {}", skip.reason, skip.why)));
        self.running.push((name.clone(), group, work, instance));
        name
    }

    /// All that jobs on one instance are given until they have to wait, or are done.
    fn take_all(&mut self, instance: usize) -> Vec<String> {
        let given = std::iter::repeat_with(|| self.ask(instance, false));
        given.take_while(|it| it != "wait" && it != "done").collect()
    }

    fn end(&mut self, name: &str, failed: bool) {
        let at = self.running.iter().position(|it| it.0 == name).unwrap();
        let (_, group, work, instance) = self.running.remove(at);
        self.queue.finish(group, work, instance, failed);
    }

    /// With as many jobs as there is work: what runs side by side, round by round. As with real
    /// jobs, work that is skipped counts as failed.
    fn rounds(&mut self, failing: &[&str]) -> Vec<String> {
        let mut rounds = Vec::new();
        loop {
            let round = self.take_all(0);
            if round.is_empty() {
                assert_eq!(self.ask(0, false), "done");
                return rounds;
            }
            for name in &round {
                let skipped = self.skipped.iter().any(|it| it.starts_with(&format!("{name}:")));
                self.end(name, skipped || failing.contains(&name.as_str()));
            }
            rounds.push(round.join(", "));
        }
    }

    /// Has one job take and end these, in this order.
    fn play(&mut self, instance: usize, names: &[&str]) {
        for name in names {
            assert_eq!(self.ask(instance, false), *name);
            self.end(name, false);
        }
    }
}

#[test]
fn one_job_plays_recipe_after_recipe_in_the_plans_order() {
    let mut jobs = Jobs::new(&[("a", "", 2), ("b", "", 0)]);
    jobs.play(0, &["a setup", "a steps", "a story 0", "a story 1", "a teardown"]);
    jobs.play(0, &["b setup", "b steps", "b teardown"]);
    assert_eq!(jobs.ask(0, false), "done");
}

#[test]
fn the_plan_of_an_empty_shard_is_done_at_once() {
    assert!(matches!(Queue::new(&Plan::default(), &|_| false).next(0, false), Next::Done));
}

#[test]
fn cases_run_side_by_side_between_their_setup_and_their_teardown() {
    let rounds = Jobs::new(&[("a", "", 2), ("b", "", 0)]).rounds(&[]);
    assert_eq!(
        rounds,
        ["a setup, b setup", "a steps, a story 0, a story 1, b steps", "a teardown, b teardown"]
    );
}

#[test]
fn a_teardown_waits_for_the_last_case_and_the_run_for_the_teardown() {
    let mut jobs = Jobs::new(&[("a", "", 1)]);
    jobs.play(0, &["a setup"]);
    assert_eq!(jobs.take_all(0), ["a steps", "a story 0"]);
    jobs.end("a story 0", false);
    assert_eq!(jobs.ask(0, false), "wait");
    jobs.end("a steps", true);
    assert_eq!([jobs.ask(0, false), jobs.ask(0, false)], ["a teardown", "wait"]);
    jobs.end("a teardown", false);
    assert_eq!(jobs.ask(0, false), "done");
}

#[test]
fn a_recipe_waits_for_the_teardown_of_the_one_it_comes_after_and_others_do_not() {
    let mut jobs = Jobs::new(&[("b", "after = ['a']", 0), ("a", "", 0), ("c", "", 0)]);
    let expected = [
        "a setup, c setup",
        "a steps, c steps",
        "a teardown, c teardown",
        "b setup",
        "b steps",
        "b teardown",
    ];
    assert_eq!(jobs.rounds(&[]), expected);
    assert_eq!(jobs.skipped, [""; 0]);
}

#[test]
fn any_failure_blocks_the_whole_chain_after_it_and_nothing_else() {
    for failing in ["a setup", "a steps", "a story 0", "a teardown"] {
        let mut jobs = Jobs::new(&[
            ("a", "", 1),
            ("b", "after = ['a']", 0),
            ("c", "after = ['b']", 0),
            ("d", "", 0),
        ]);
        jobs.rounds(&[failing]);
        let blocked = [("b", "a"), ("c", "b")].map(|(recipe, by)| {
            let why = format!("BLOCKED: the recipe `{by}`, which it comes after, did not pass");
            ["setup", "steps", "teardown"].map(|work| format!("{recipe} {work}: {why}"))
        });
        assert_eq!(jobs.skipped, blocked.concat(), "{failing}");
    }
}

#[test]
fn the_first_reason_that_a_setup_gives_skips_the_recipes_cases() {
    let mut jobs = Jobs::new(&[("a", SETUP, 0), ("b", "", 0)]);
    assert_eq!(jobs.ask(0, false), "a setup");
    jobs.queue.note(0, true, Some(Skip::blocked("first")));
    jobs.queue.note(0, true, Some(Skip::blocked("second")));
    jobs.end("a setup", true);
    jobs.rounds(&[]);
    assert_eq!(jobs.skipped, ["a steps: BLOCKED: first", "a teardown: BLOCKED: first"]);
}

#[test]
fn readers_of_a_witness_overlap_and_its_writer_follows_them_even_if_they_fail() {
    let mut jobs = Jobs::new(&[("w", WRITES, 0), ("a", READS, 0), ("b", READS, 0)]);
    let expected = [
        "a setup, b setup",
        "a steps, b steps",
        "a teardown, b teardown",
        "w setup",
        "w steps",
        "w teardown",
    ];
    assert_eq!(jobs.rounds(&["a steps"]), expected);
    assert_eq!(jobs.skipped, [""; 0]);
}

#[test]
fn writers_of_a_witness_play_one_case_at_a_time() {
    let rounds = Jobs::new(&[("a", WRITES, 2), ("b", WRITES, 0)]).rounds(&[]);
    let expected = [
        "a setup",
        "a steps",
        "a story 0",
        "a story 1",
        "a teardown",
        "b setup",
        "b steps",
        "b teardown",
    ];
    assert_eq!(rounds, expected);
}

#[test]
fn recipes_that_depend_on_each_other_stay_on_the_instance_where_the_first_began() {
    let mut jobs = Jobs::new(&[("a", "", 0), ("b", "after = ['a']", 0)]);
    jobs.play(1, &["a setup"]);
    for name in ["a steps", "a teardown", "b setup", "b steps", "b teardown"] {
        assert_eq!(jobs.ask(0, false), "wait", "{name}");
        jobs.play(1, &[name]);
    }
    assert_eq!(jobs.ask(0, false), "done");
}

#[test]
fn a_recipe_with_a_setup_stays_on_its_instance_and_one_without_state_goes_anywhere() {
    let mut jobs = Jobs::new(&[("bound", SETUP, 1), ("free", "", 1)]);
    assert_eq!(jobs.take_all(0), ["bound setup", "free setup"]);
    jobs.end("bound setup", false);
    jobs.end("free setup", false);
    assert_eq!(jobs.take_all(1), ["free steps", "free story 0"]);
    assert_eq!(jobs.take_all(0), ["bound steps", "bound story 0"]);
}

#[test]
fn abandoning_leaves_only_the_teardowns_of_what_has_begun_on_their_own_instances() {
    let mut jobs = Jobs::new(&[("a", SETUP, 1), ("b", SETUP, 0), ("never", SETUP, 0)]);
    jobs.play(0, &["a setup"]);
    assert_eq!([jobs.ask(0, false), jobs.ask(1, false)], ["a steps", "b setup"]);
    jobs.queue.abandon();
    assert_eq!(jobs.ask(0, false), "done");
    assert_eq!([jobs.ask(1, true), jobs.ask(1, true)], ["b teardown", "wait"]);
    assert_eq!(jobs.ask(0, true), "a teardown");
    jobs.end("b teardown", false);

    // Neither work that ends late nor abandoning again passes for the teardown's end.
    jobs.end("a steps", true);
    jobs.queue.abandon();
    assert_eq!(jobs.ask(0, true), "wait");
    jobs.end("a teardown", false);
    assert_eq!(jobs.ask(0, true), "done");
}

#[test]
fn abandoning_waits_for_a_teardown_under_way_and_does_not_repeat_it() {
    let mut jobs = Jobs::new(&[("a", SETUP, 0)]);
    jobs.play(0, &["a setup", "a steps"]);
    assert_eq!(jobs.ask(0, false), "a teardown");
    jobs.queue.abandon();
    assert_eq!(jobs.ask(0, true), "wait");
    jobs.end("a teardown", false);
    assert_eq!(jobs.ask(0, true), "done");
}

const LOOKS: &str = r#"[[stories]]
id = "US-100"
text = "t"
scenario = [{ kind = "log", text = "app" }]"#;

#[test]
fn a_story_that_needs_the_app_to_itself_runs_beside_nothing() {
    let rounds = Jobs::new(&[("a", LOOKS, 1), ("b", "", 0)]).rounds(&[]);
    assert!(rounds.contains(&"a story 0".to_owned()), "{rounds:?}");
    assert!(rounds.contains(&"a steps, b steps".to_owned()), "{rounds:?}");
}

#[test]
fn a_recipe_whose_setup_needs_the_app_to_itself_keeps_it_to_the_end() {
    let setup = r#"setup = [{ kind = "log", text = "app" }]"#;
    let mut jobs = Jobs::new(&[("a", setup, 2), ("b", "", 0)]);
    assert_eq!(jobs.take_all(0), ["a setup"]);
    assert_eq!(jobs.ask(1, false), "b setup");
    jobs.end("a setup", false);
    jobs.end("b setup", false);
    for work in ["a steps", "a story 0", "a story 1", "a teardown"] {
        assert_eq!(jobs.take_all(0), [work]);
        jobs.end(work, false);
    }
    assert_eq!(jobs.take_all(0), ["b steps"]);
}
