//! What a teardown sees of logs, mail and a mock.

use uat_tests::Sandbox;

use super::{SERVICES, call, send};
use crate::recipes::{shell, step, story};

const WORKER: &str = "[services.worker]\nstart = 'touch said; exec tail -f said'
ready = { kind = 'command', text = 'test -e said' }\n";

/// Logs a line, mails and pays, once each.
fn acts(word: &str) -> String {
    let logged = format!(
        "{{ kind = 'log', text = 'worker', expect = \"lines contains '{word}'\", within = '30s' }}"
    );
    let checks = [
        shell(&format!("echo {word} >> said"), ""),
        logged,
        send("'Subject: hi'"),
        call("POST /charges", "expect = 'status == 201'"),
    ];
    format!("scenario = [{}]", checks.join(", "))
}

fn teardown_sees(words: &[&str]) -> String {
    let count = words.len();
    format!(
        "teardown = [{{ kind = 'log', text = 'worker', expect = 'lines == {words:?}' }},
{{ kind = 'mail', expect = 'count == {count}' }}, {{ kind = 'pay', expect = 'count == {count}' }}]\n"
    )
}

#[test]
fn a_recipes_teardown_sees_its_whole_recipe_and_uat_tomls_the_whole_run() {
    let first = [
        "id = 'a'\ntitle = 'A'\n".to_owned(),
        acts("setup").replacen("scenario", "setup", 1) + "\n",
        teardown_sees(&["setup", "step", "one", "two"]),
        step("s", &acts("step")),
        story("A1", &acts("one")),
        story("A2", &acts("two")),
    ];
    let second = format!(
        "id = 'b'\ntitle = 'B'\n{}{}",
        teardown_sees(&["three"]),
        story("B", &acts("three"))
    );
    let all = teardown_sees(&["setup", "step", "one", "two", "three"]);
    for jobs in ["1", "3"] {
        let project = Sandbox::new()
            .file("uat.toml", format!("{all}{SERVICES}{WORKER}"))
            .file("recipes/a.toml", first.concat())
            .file("recipes/b.toml", &second);
        let ran = project.uat(&["run", "--jobs", jobs]).exits(0);
        for id in ["a/teardown", "b/teardown", "uat/teardown"] {
            assert_eq!(ran.case(id)["checks"].as_array().unwrap().len(), 3, "{id}");
        }
    }
}
