//! A test that fails in its trial counts only if the app is what it lacks there.

use super::reach::{NEVER, sends_back, with_checks};
use super::reach_writes::prints_bread;
use super::rig::Rig;

fn running(line: &str) -> String {
    with_checks("", &[&prints_bread(line)])
}

fn with_bread() -> Rig {
    Rig::new("").file("bread.sh", "echo Bread").file(".gitignore", "out/")
}

#[test]
fn a_test_that_trips_over_what_it_left_outside_the_project_does_not_count() {
    let rig = with_bread();
    let once = format!("mkdir {} && echo Bread", rig.scripts.path("once").display());
    // This one passes only once too, but is seen to meet a stop.
    let sound = running("test ! -e out/a && mkdir -p out && touch out/a && sh bread.sh");
    sends_back(rig, &[running(&once)], "it fails when it is run a second time", &sound);
}

#[test]
fn a_test_of_the_checkout_or_of_where_something_stands_in_the_code_does_not_count() {
    let by_tree = r#"python3 -c "import ast, io; print(ast.parse(io.FileIO('a.py').read()).body[0].value.value)""#;
    let by_line =
        "find . -name 'bread*' | xargs grep -n Bread | cut -d: -f1 | grep -qx 1 && echo Bread";
    let rig = with_bread().file("a.py", "food = 'Bread'");
    let name = rig.repo.root().file_name().unwrap().display();
    let by_name = format!("realpath . | xargs basename | grep -qxF -e {name} && echo Bread");
    let idle = [by_tree, by_line, &by_name].map(running);
    let sound = running("echo bread.sh | xargs sh | head -1");
    sends_back(rig, &idle, "runs no program of the app and names nothing that it makes", &sound);
}

#[test]
fn what_the_agent_wrote_into_an_ignored_folder_is_not_the_app() {
    let rig = with_bread().cases(&["sound"]).prepared("sound", &running("sh bread.sh"));
    let turns = [
        ("runs", "sh out/a.sh", "echo echo Bread >out/a.sh"),
        ("reads", "cat out/b", "echo Bread >out/b"),
    ];
    let rig = turns.iter().zip(1..).fold(rig, |rig, ((name, line, writes), number)| {
        let script = format!("mkdir -p out; {writes}; write_test {name}");
        rig.prepared(name, &running(line)).on(&format!("red-UAT-001.{number}"), &script)
    });
    let rig = rig.committed();
    rig.run(&[]).exits(0).says("already working");
    for turn in ["red-UAT-001.2", "red-UAT-001.3"] {
        rig.was_told(turn, NEVER);
    }
}

#[test]
fn a_failing_test_with_the_checkout_s_absolute_path_is_sent_back() {
    let rig = Rig::new("").cases(&["double"]);
    let reads = format!("grep -qF '$2 * 2' {} && echo Bread", rig.repo.path("calc.sh").display());
    let rig = rig.prepared("idle", &running(&reads)).on("red-UAT-001.1", "write_test idle");
    let rig = rig.committed();
    rig.run(&[]).exits(0).says("1 fixed");
    rig.was_told("red-UAT-001.2", "absolute path");
}
