//! `--watch`.

use std::fs;

use rustix::process::{Signal, kill_process};
use uat_tests::{Sandbox, wait_until};

use super::{Recipes, asks, project, recipe_text, runs, served};
use crate::lifecycle::rig::{Live, Rig};

struct Watching<'a> {
    sandbox: &'a Sandbox,
    live: Live<'a>,
}

impl<'a> Watching<'a> {
    fn begin(sandbox: &'a Sandbox, flags: &str) -> Self {
        let watching = Self { sandbox, live: sandbox.spawn(&format!("run --watch{flags}")) };
        watching.await_remark("Watching for", 1);
        watching
    }

    fn remarks(&self, text: &str) -> usize {
        self.sandbox.read("uat.err").matches(text).count()
    }

    fn await_remark(&self, text: &str, times: usize) {
        wait_until(&format!("uat says {text}"), || self.remarks(text) >= times);
    }

    /// Makes a change, waits until it has been dealt with, and gives the latest run's outcomes.
    fn after(&self, change: impl FnOnce()) -> Vec<String> {
        let before = self.remarks("Watching for");
        change();
        self.await_remark("Watching for", before + 1);
        self.outcomes()
    }

    /// Saves a file as vim does: a new one takes the old one's name.
    fn save(&self, path: &str, text: &str) -> Vec<String> {
        self.sandbox.write("draft", text);
        self.after(|| fs::rename(self.sandbox.path("draft"), self.sandbox.path(path)).unwrap())
    }

    fn save_recipe(&self, id: &str, parts: &[&str]) -> Vec<String> {
        self.save(&format!("recipes/{id}.toml"), &recipe_text(id, parts))
    }

    fn outcomes(&self) -> Vec<String> {
        self.sandbox.uat(&["--version"]).outcomes()
    }

    /// Asserts that Ctrl-C leaves no process.
    fn end(self) {
        self.live.signal(Signal::INT);
        self.live.finish().exits(130);
    }
}

#[test]
fn a_saved_recipe_is_played_with_what_it_depends_on_against_the_same_app() {
    let sandbox = served("")
        .recipe("a", &[&asks("A", "/")])
        .recipe("b", &["after = ['a']", &asks("B", "/")])
        .recipe("c", &["after = ['b']", &asks("C", "/")])
        .recipe("d", &[&asks("D", "/")]);
    let watching = Watching::begin(&sandbox, "");
    assert_eq!(watching.outcomes(), ["A pass", "B pass", "C pass", "D pass"]);
    let saved = watching.save_recipe("b", &["after = ['a']", &runs("B", "false")]);
    assert_eq!(saved, ["A pass", "B fail EXPECTATION"]);
    assert_eq!(watching.save_recipe("new", &[&asks("N", "/")]), ["N pass"]);
    let append = || {
        let mut file =
            fs::File::options().append(true).open(sandbox.path("recipes/d.toml")).unwrap();
        std::io::Write::write_all(&mut file, asks("D2", "/").as_bytes()).unwrap();
    };
    assert_eq!(watching.after(append), ["D pass", "D2 pass"]);
    watching.after(|| fs::remove_file(sandbox.path("recipes/d.toml")).unwrap());
    assert_eq!(watching.remarks("No selected recipe has changed"), 1);
    watching.end();
    assert_eq!(sandbox.lines("starts").len(), 1);
}

#[test]
fn a_broken_save_is_told_and_what_it_held_up_is_played_once_it_is_mended() {
    let sandbox = served("").recipe("a", &[&asks("A", "/")]).recipe("b", &[&asks("B", "/")]);
    let watching = Watching::begin(&sandbox, "");
    watching.save("recipes/a.toml", "id = ");
    assert_eq!(watching.remarks("recipes/a.toml:1"), 1);
    watching.save_recipe("b", &[&asks("B2", "/")]);
    assert_eq!(watching.save_recipe("a", &[&asks("A2", "/")]), ["A2 pass", "B2 pass"]);
    watching.end();
    assert_eq!(sandbox.lines("starts").len(), 1);
}

#[test]
fn a_save_during_a_run_is_not_missed() {
    let sandbox = project("").recipe("a", &[&runs("A", "unruly touch=waiting await=go")]);
    let watching = Watching { sandbox: &sandbox, live: sandbox.spawn("run --watch") };
    sandbox.await_line("waiting");
    sandbox.write("recipes/a.toml", recipe_text("a", &[&runs("A2", "true")]));
    sandbox.write("go", "");
    watching.await_remark("Watching for", 2);
    assert_eq!(watching.outcomes(), ["A2 pass"]);
    watching.end();
}

#[test]
fn a_dead_app_is_told_and_started_again_at_the_next_save() {
    let sandbox = served("").recipe("a", &[&asks("A", "/")]);
    let watching = Watching::begin(&sandbox, "");
    kill_process(sandbox.await_pid("starts"), Signal::KILL).unwrap();
    watching.await_remark("started again at the next save", 1);
    assert_eq!(watching.remarks("ERROR[APP_EXITED]"), 1);
    assert_eq!(watching.save_recipe("a", &[&asks("A", "/do/exit=7")]), ["A fail APP_EXITED"]);
    assert_eq!(watching.save_recipe("a", &[&asks("A", "/")]), ["A pass"]);
    watching.end();
    assert_eq!(sandbox.lines("starts").len(), 3);
}

#[test]
fn an_app_that_did_not_start_is_tried_again() {
    let sandbox = served("prepare = 'test -e fixed'").recipe("a", &[&asks("A", "/")]);
    let watching = Watching::begin(&sandbox, "");
    assert_eq!(watching.outcomes(), ["A fail APP_STARTUP_FAILED"]);
    sandbox.write("fixed", "");
    assert_eq!(watching.save_recipe("a", &[&asks("A", "/")]), ["A pass"]);
    watching.end();
}

#[test]
fn setup_and_teardown_are_played_once_for_the_app_and_its_secrets_stay_masked() {
    let fixtures = "[[setup]]\nkind = 'command'\ntext = 'echo up >> log; cat token'\n\
        secret.token = 'stdout'\n[[teardown]]\nkind = 'command'\ntext = 'echo down >> log'";
    let sandbox = served(fixtures)
        .file("token", "hush-hush-hush")
        .recipe("a", &[&asks("A", "/do/say={{token}}")]);
    let watching = Watching::begin(&sandbox, "");
    assert_eq!(watching.outcomes(), ["uat/setup pass", "A pass"]);
    assert_eq!(watching.save_recipe("a", &[&runs("B", "echo {{token}}")]), ["B pass"]);
    for file in ["app.log", "run.json", "events.jsonl"] {
        assert!(!sandbox.read(&format!(".uat/latest/{file}")).contains("hush"), "{file}");
    }
    watching.end();
    assert_eq!(sandbox.lines("log"), ["up", "down"]);
}

#[test]
fn a_secret_outlasts_its_app_and_is_then_masked_in_the_runs_before_it() {
    let teardown = "[[teardown]]\nkind = 'command'\ntext = 'cat token'\nsecret.token = 'stdout'";
    let shows = [&*runs("A", "cat token"), &asks("B", "/do/say=hush-hush-hush")];
    let sandbox = served(teardown).file("token", "hush-hush-hush").recipe("a", &shows);
    let watching = Watching::begin(&sandbox, "");
    let first = sandbox.path(".uat/latest").canonicalize().unwrap();
    assert!(sandbox.read(".uat/latest/app.log").contains("hush"));
    watching.save("uat.toml", &format!("{}\n", sandbox.read("uat.toml")));
    let second = sandbox.path(".uat/latest").canonicalize().unwrap();
    assert_ne!(first, second);
    for folder in [first, second] {
        for file in ["app.log", "run.json", "events.jsonl", "transcript.md", "report.html"] {
            let text = fs::read_to_string(folder.join(file)).unwrap();
            assert!(text.contains("[REDACTED]") && !text.contains("hush"), "{file}");
        }
    }
    watching.end();
}

#[test]
fn saving_uat_toml_starts_over_with_a_new_app_once_it_is_sound() {
    let sandbox = served("").recipe("a", &[&asks("A", "/")]).recipe("b", &[&asks("B", "/")]);
    let config = sandbox.read("uat.toml");
    let watching = Watching::begin(&sandbox, "");
    watching.save("uat.toml", "[app");
    assert_eq!(watching.remarks("uat.toml:1"), 1);
    assert_eq!(watching.save("uat.toml", &format!("exclude = ['a']\n{config}")), ["B pass"]);
    watching.end();
    assert_eq!(sandbox.lines("starts").len(), 2);
}

#[test]
fn the_selection_and_each_jobs_app_last_from_run_to_run() {
    let sandbox =
        served("per_job = true").recipe("a", &[&asks("A", "/")]).recipe("b", &[&asks("B", "/")]);
    let watching = Watching::begin(&sandbox, " --jobs 2 --focus a");
    assert_eq!(watching.save_recipe("b", &[&asks("B2", "/")]), ["A pass"]);
    let both = [&*asks("A", "/do/touch=a/await=b"), &asks("A2", "/do/touch=b/await=a")];
    assert_eq!(watching.save_recipe("a", &both), ["A pass", "A2 pass"]);
    watching.end();
    assert_eq!(sandbox.lines("starts").len(), 2);
}

#[test]
fn ctrl_c_during_a_run_writes_its_reports_and_stops_the_app() {
    let sandbox = served("").recipe("a", &[&asks("A", "/do/touch=waiting/hang")]);
    let live = sandbox.spawn("run --watch");
    sandbox.await_line("waiting");
    live.signal(Signal::INT);
    live.finish().exits(130).has_outcomes(&["A skip INTERRUPTED"]);
}

#[test]
fn a_recipe_is_played_when_its_rows_or_its_included_flows_are_saved() {
    let flow = |line: &str| format!("flows.f = {{ kind = 'command', text = '{line}' }}");
    let case = crate::recipes::story("A", "each = 'rows.csv'\nscenario = { use = 'f' }");
    let sandbox = project("include = 'all.toml'")
        .file("all.toml", flow("true"))
        .file("own.toml", flow("true"))
        .file("rows.csv", "n\n1")
        .recipe("a", &["include = 'own.toml'", &case])
        .recipe("b", &[&runs("B", "true")]);
    let watching = Watching::begin(&sandbox, "");
    assert_eq!(watching.save("rows.csv", "n\n1\n2"), ["A[1] pass", "A[2] pass"]);
    let failing = ["A[1] fail EXPECTATION", "A[2] fail EXPECTATION"];
    assert_eq!(watching.save("own.toml", &flow("false")), failing);
    assert_eq!(watching.save("all.toml", &flow("false")), [failing[0], failing[1], "B pass"]);
    assert_eq!(watching.remarks("Watching for"), 4);
    watching.end();
}
