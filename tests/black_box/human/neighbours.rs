//! Whatever else may write to the app while a tester plays.

use std::net::TcpListener;

use serde_json::{Value, json};
use uat_tests::{Sandbox, wait_until};

use super::server::{Server, Tab, Up};
use super::strays::begin;
use super::two_servers::IN_DOUBT;
use super::{COUNT, INCREASED, project, recipe, uat};
use crate::lifecycle::rig::{Live, Rig};

pub const VERIFIED: [&str; 1] = ["verified"];

/// What a new tester's write check comes to, if the count goes up while `meanwhile` is done.
pub fn outcome(project: &Sandbox, server: &Server, meanwhile: impl FnOnce()) -> Vec<String> {
    let count: u32 = project.read(COUNT).parse().unwrap();
    let mut tab = begin(project, server, &format!("20260916-ada-{count:04}"));
    meanwhile();
    project.write(COUNT, (count + 1).to_string());
    tab.pass(&["save/a"]);
    tab.outcome("save").into_iter().map(str::to_owned).collect()
}

/// Another checkout, whose recipe `r` passes.
pub fn checkout(config: &str) -> Sandbox {
    Sandbox::new().file("uat.toml", config).steps(&["$ true"])
}

#[test]
fn a_run_or_a_try_of_the_project_puts_a_change_in_doubt_whatever_its_home() {
    let project = project(&recipe(INCREASED)).steps(&["$ true"]);
    let (server, elsewhere) = (Server::start(&project, "notes"), Sandbox::new());
    for call in [&["run", "recipes/r.toml"][..], &["try", "command", "true"]] {
        let mut command = project.command(call);
        command.env_remove("HOME").env("TMPDIR", elsewhere.root());
        let play = || drop(project.ran(&command.output().unwrap()).exits(0));
        assert_eq!(outcome(&project, &server, play), IN_DOUBT);
        assert_eq!(outcome(&project, &server, || ()), VERIFIED);
    }
    server.stop();
}

#[test]
fn a_run_counts_for_as_long_as_it_lives_and_blocks_nobody_once_killed() {
    let project = project(&recipe(INCREASED)).steps(&["$ touch begun; sleep 600"]);
    let terminal = Sandbox::new();
    let run = Live::start(&terminal, project.command(&["run", "recipes/r.toml"]));
    wait_until("it has begun", || project.path("begun").exists());
    let server = Server::start(&project, "notes");
    assert_eq!(outcome(&project, &server, || ()), IN_DOUBT);
    assert_eq!(outcome(&project, &server, || run.kill()), IN_DOUBT);
    assert_eq!(outcome(&project, &server, || ()), VERIFIED);
    server.stop();
}

#[test]
fn an_app_that_is_only_kept_up_leaves_no_doubt_but_whoever_plays_at_its_address_does() {
    let (owner, terminal, project) =
        (checkout(Up::APP), Sandbox::new(), project(&recipe(INCREASED)));
    let up = Up::start(&terminal, &owner);
    let server = Server::start_in(&project, &project, &["notes", "--url", &up.url]);
    assert_eq!(outcome(&project, &server, || ()), VERIFIED);

    let try_there = || drop(uat(&owner, "try command true").exits(0));
    assert_eq!(outcome(&project, &server, try_there), IN_DOUBT);

    let by_name = up.url.replace("127.0.0.1", "localhost");
    let run = || drop(checkout("").uat(&["run", "--url", &by_name]).exits(0));
    assert_eq!(outcome(&project, &server, run), IN_DOUBT);

    let check = format!("kind = 'http', text = 'GET {by_name}/', expect = 'status > 0'");
    let step = crate::recipes::step("s", &format!("scenario = {{ {check} }}"));
    let stranger = Sandbox::new().file("recipes/r.toml", format!("id = 'r'\ntitle = 'R'\n{step}"));
    assert_eq!(outcome(&project, &server, || drop(stranger.run().exits(0))), IN_DOUBT);

    let unrelated = || drop(checkout(Up::APP).run().exits(0));
    assert_eq!(outcome(&project, &server, unrelated), VERIFIED);

    let second = super::project(&recipe(INCREASED));
    let other = Server::start_in(&second, &second, &["notes", "--url", &by_name]);
    assert_eq!(outcome(&project, &server, || drop(Tab::open(&second, &other))), IN_DOUBT);
    other.stop();
    server.stop();
    up.stop();
}

#[test]
fn a_watch_counts_only_while_it_plays() {
    let (project, terminal) = (project(&recipe(INCREASED)).steps(&["$ true"]), Sandbox::new());
    let watch = Live::start(&terminal, project.command(&["run", "recipes/r.toml", "--watch"]));
    let await_round = |round| {
        wait_until("it waits", || {
            terminal.read("uat.err").matches("Watching for").count() == round
        });
    };
    await_round(1);
    let server = Server::start(&project, "notes");
    assert_eq!(outcome(&project, &server, || ()), VERIFIED);
    let save = || {
        project.write("recipes/r.toml", project.read("recipes/r.toml") + "# saved\n");
        await_round(2);
    };
    assert_eq!(outcome(&project, &server, save), IN_DOUBT);
    server.stop();
    watch.kill();
}

#[test]
fn checkouts_that_share_a_database_are_neighbours_and_no_notice_has_its_password() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port();
    let shared = Sandbox::new();
    let file = |name| format!("sqlite://{}", shared.path(name).display());
    let server_at = |host| format!("postgres://ann:sesame-{port}@{host}:{port}/shop");
    let table = |kind, url| format!("[verifiers.{kind}]\nplugin = 'sql'\nurl = '{url}'\n");
    let config = table("one", file("a.db")) + &table("two", server_at("127.0.0.1"));
    let project = project(&recipe(INCREASED)).file("uat.toml", config);
    let server = Server::start(&project, "notes");
    for (url, expected) in [
        (file("./a.db"), &IN_DOUBT[..]),
        (file("b.db"), &VERIFIED),
        (server_at("[::1]"), &IN_DOUBT),
    ] {
        let run = || drop(checkout(&table("db", url)).run().exits(0));
        assert_eq!(outcome(&project, &server, run), expected);
    }
    let folder = format!("/tmp/uat-notices-{}", rustix::process::geteuid().as_raw());
    let notices = std::fs::read_dir(folder).unwrap().flatten();
    let notices: String =
        notices.filter_map(|it| std::fs::read_to_string(it.path()).ok()).collect();
    assert!(notices.contains(&format!(":{port}}}")) && !notices.contains("sesame"));
    server.stop();
}

#[test]
fn an_unrelated_project_that_starts_a_server_on_a_port_that_has_come_free_is_no_neighbour() {
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let config = format!(
        "[services.idle]\nstart = 'exec sleep 600'\nurl = 'tcp://127.0.0.1:{port}'\n\
         ready = {{ kind = 'command', text = 'true' }}"
    );
    let project = project(&recipe(INCREASED)).file("uat.toml", &config);
    let server = Server::start(&project, "notes");
    assert_eq!(outcome(&project, &server, || drop(checkout(&config).run().exits(0))), VERIFIED);
    server.stop();
}

/// Nothing here connects: the addresses are only written down.
#[test]
fn data_on_another_machine_is_for_the_tester_to_confirm_even_after_a_failed_check() {
    let with_app_at = |url: &str| {
        let mut recipe = recipe(INCREASED);
        recipe["environment"]["url"] = json!(url);
        recipe
    };
    let recipes: [Value; 2] = [
        with_app_at("https://staging.invalid"),
        recipe(&format!(": 'https://staging.invalid/count'; {INCREASED}")),
    ];
    for recipe in recipes {
        let project = project(&recipe);
        let server = Server::start(&project, "notes");
        let mut tab = Tab::open(&project, &server);
        tab.pass(&["look/a", "look/b", "save/a"]);
        assert_eq!(tab.outcome("save")[0], "refuted");
        project.write(COUNT, "1");
        tab.press("check", "save", false);
        assert_eq!(tab.outcome("save"), ["doubtful", "elsewhere"]);
        uat(&project, "gate notes").exits(1).says("stdout number increased");
        assert_eq!(tab.press("confirm", "save", true), 200);
        uat(&project, "gate notes").exits(0);
        server.stop();
    }
}
