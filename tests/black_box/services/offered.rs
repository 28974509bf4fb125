//! A third party's plugin offers a service, and hears of each case.

use uat_tests::Sandbox;

use super::{OneStep, check, fixture, project, recipe};

const PLUGIN: &str = "[verifiers.notes]\ncommand = ['python3', 'notes.py']\n";

fn with_board(more: &str) -> Sandbox {
    project(&format!("{PLUGIN}[services.board]\nuse = 'notes'\n{more}"))
        .file("notes.py", include_str!("notes.py"))
}

/// Sends a line, and waits until the service has taken it.
fn send(line: &str, status: u8) -> String {
    let code = format!(
        "import socket, sys; s = socket.create_connection(sys.argv[1:]); s.send(b'{line}\\\\n'); s.recv(1)"
    );
    let text =
        format!("python3 -c \"{code}\" {{{{services.board.host}}}} {{{{services.board.port}}}}");
    check("command", &text, &[&format!("exit_code == {status}")])
}

fn has(lines: &str) -> String {
    check("board", "all", &[&format!("lines == {lines}")])
}

#[test]
fn a_service_gets_its_settings_and_ports_and_offers_values() {
    let echo = "test {{services.board.greeting}} = \"hi ann {{services.board.ports.admin}}\" && echo {{services.board.url}}";
    let project = with_board("greeting = 'hi {{who}}'\n[vars]\nwho = 'ann'");
    let checks =
        [check("command", echo, &["stdout contains 'notes://127.0.0.1:{{services.board.port}}'"])];
    project.step(&checks).uat(&["run"]).exits(0);
}

#[test]
fn steps_see_what_their_setup_caused_and_each_story_only_its_own() {
    let setup = fixture("setup", &[send("set-up", 0), check("board", "pin kept", &[])]);
    let pinned = check("notes", "all", &["pinned == 'kept'"]);
    let steps: [&[_]; 2] =
        [&[send("one", 0), has("['set-up', 'one']")], &[has("['set-up', 'one']")]];
    let story = [pinned, send("two", 0), has("['two']"), check("board", "pin changed", &[])];
    let other = [check("board", "all", &["pinned == null", "lines == []"])];
    let project = with_board("")
        .file("recipes/a.toml", recipe("a", &setup, &steps, &[&story, &story]))
        .file("recipes/b.toml", recipe("b", "", &[&other], &[]));
    project.uat(&["run"]).exits(0);
    project.uat(&["run", "--jobs", "4"]).exits(0);
}

#[test]
fn a_story_that_looks_at_the_service_has_it_to_itself_under_jobs() {
    let looking =
        [send("mine", 0), check("board", "slowly", &["lines == ['mine']"]), has("['mine']")];
    let noisy = [send("noise", 0)];
    let stories: Vec<&[_]> = vec![&noisy, &looking, &noisy, &noisy, &looking, &looking, &noisy];
    with_board("")
        .file("recipes/r.toml", recipe("r", "", &[], &stories))
        .uat(&["run", "--jobs", "7"])
        .exits(0);
}

#[test]
fn a_service_fails_the_case_under_way_even_one_with_no_check_of_its_kind() {
    let recipe = recipe("r", "", &[&[send("!nobody expected this", 0)], &[send("fine", 0)]], &[]);
    let ran = with_board("").file("recipes/r.toml", recipe).uat(&["run"]).exits(1);
    ran.has_outcomes(&["r/s0 fail EXPECTATION", "r/s1 pass"]).says("board: !nobody expected this");
}

#[test]
fn a_server_inside_a_plugin_stops_and_starts_on_the_same_port() {
    let checks = [
        send("before", 0),
        check("service", "stop board", &[]),
        send("lost", 1),
        check("service", "start board", &[]),
        send("after", 0),
        has("['before', 'after']"),
    ];
    with_board("").step(&checks).uat(&["run"]).exits(0);
}

#[test]
fn a_plugin_that_dies_with_its_server_ends_the_run() {
    let recipe = recipe("r", "", &[], &[&[check("board", "die", &["lines == []"])], &[has("[]")]]);
    let ran = with_board("").file("recipes/r.toml", recipe).uat(&["run"]).exits(3);
    ran.says("the service board is gone")
        .has_outcomes(&["r-0 fail APP_EXITED", "r-1 skip BLOCKED"]);
}

#[test]
fn a_verifier_hears_of_a_case_and_its_checks_before_the_scenario() {
    let checks = [
        check("command", "echo scenario >> ops", &[]),
        check("notes", "orders.{{topic}}", &["lines == []"]),
    ];
    let project = project(&format!("{PLUGIN}[vars]\ntopic = 'new'"))
        .file("notes.py", include_str!("notes.py"))
        .step(&checks);
    project.uat(&["run"]).exits(0);
    assert!(
        project
            .read("ops")
            .ends_with("open\nbegin_case orders.new\nscenario\nobserve\nend_case\nclose\n"),
        "{}",
        project.read("ops")
    );
}

#[test]
fn mistakes_about_a_service_are_refused_before_anything_starts() {
    let refuses = |more: &str, checks: &[String], words: &str| {
        with_board(more).step(checks).uat(&["run"]).exits(2).says(words);
    };
    let fine = [has("[]")];
    refuses("greting = 'x'", &fine, "did you mean `greeting`?");
    refuses("greeting = 3", &fine, "the setting `greeting` of `notes`");
    refuses("greeting = '{{nobody}}'", &fine, "unknown variable `nobody`");
    refuses("start = 'serve'", &fine, "a service with `use` has no `start`");
    refuses("[services.db]\nuse = 'oracle'", &fine, "no plugin offers the service `oracle`");
    refuses("[services.db]\nuse = 'postgresql'", &fine, "did you mean `postgres`?");
    refuses("[services.http]\nuse = 'notes'", &fine, "`http` is a kind of check already");
    refuses("[services.db]\nstart = 'x'\nroutes = []", &fine, "unknown key `routes`");
    refuses("[app]\nuse = 'notes'", &fine, "`use` belongs in a service");
    refuses("reset = true", &fine, "`reset` belongs in [app]");
    refuses("[app]\nstart = false", &fine, "which this run does not start");
    refuses("", &[check("command", "echo {{services.board.urll}}", &[])], "did you mean `url`?");
    refuses(
        "[services.two]\nuse = 'notes'",
        &[check("notes", "all", &[])],
        "could mean the service board or two",
    );
}

#[test]
fn a_service_written_by_hand_can_ask_for_more_ports() {
    let config =
        "[services.s]\nstart = 'exec sleep 600'\nprepare = 'echo {{services.s.ports.ui}} > ui'";
    let text = "test $(cat ui) = {{services.s.ports.ui}} -a {{services.s.ports.ui}} != {{services.s.port}}";
    project(config).step(&[check("command", text, &["exit_code == 0"])]).uat(&["run"]).exits(0);
}

#[test]
fn under_jobs_a_failure_reaches_the_case_that_caused_it_though_another_ends_first() {
    let shell = |text: &str| check("command", text, &["exit_code == 0"]);
    let cause =
        [send("!stray", 0), shell("touch sent; until grep -q end_case ops; do sleep 0.01; done")];
    let bystander = [shell("until test -e sent; do sleep 0.01; done")];
    let project =
        with_board("").file("recipes/r.toml", recipe("r", "", &[], &[&cause, &bystander]));
    assert_eq!(project.uat(&["run", "--jobs", "2"]).exits(1).case("r-0")["verdict"], "fail");
}

#[test]
fn a_recipes_own_instance_hears_of_no_other_recipes_cases() {
    let own = "[verifiers.mine]\nplugin = 'notes'";
    let other = [check("command", "true", &["exit_code == 0"])];
    let project = project(PLUGIN)
        .file("notes.py", include_str!("notes.py"))
        .file("recipes/a.toml", recipe("a", own, &[&[check("mine", "x", &["lines == []"])]], &[]))
        .file("recipes/b.toml", recipe("b", "", &[&other], &[]));
    project.uat(&["run"]).exits(0);
    let ops = project.read("ops");
    assert_eq!(
        ops.lines().filter(|it| it.contains("_case")).collect::<Vec<_>>(),
        ["begin_case x", "end_case"]
    );
}

#[test]
fn a_teardown_cannot_check_a_service_that_has_forgotten_its_recipe() {
    let (sends, teardown) = ([send("one", 0)], fixture("teardown", &[has("[]")]));
    let project = with_board("").file("recipes/r.toml", recipe("r", &teardown, &[], &[&sends]));
    let ran = project.uat(&["run"]).exits(1).says("board has forgotten what came in earlier cases");
    assert_eq!(ran.case("r/teardown")["reason"], "VERIFIER_ERROR");

    let seen = fixture("teardown", &[has("['one']")]);
    project.write("recipes/r.toml", recipe("r", &seen, &[&sends], &[]));
    project.uat(&["run"]).exits(0);

    project.write("uat.toml", teardown + &project.read("uat.toml"));
    assert_eq!(project.uat(&["run"]).exits(1).case("uat/teardown")["reason"], "VERIFIER_ERROR");
}

#[test]
fn lint_warns_that_a_listening_verifier_has_forgotten_the_steps_in_a_teardown() {
    let teardown = fixture("teardown", &[check("notes", "all", &["lines == []"])]);
    let recipe = recipe("r", &teardown, &[&[check("command", "true", &[])]], &[]);
    let project =
        project(PLUGIN).file("notes.py", include_str!("notes.py")).file("recipes/r.toml", recipe);
    project.uat(&["lint"]).exits(0).says("`notes` sees only what happens during the teardown");
}
