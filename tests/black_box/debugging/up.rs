//! `uat up`, and `uat try` against it.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use rustix::process::Signal;
use uat_tests::{Sandbox, wait_until};

use super::printed;
use crate::lifecycle::rig::{Live, Rig, app};

const POINTER: &str = ".uat/up/socket-path";
const FIXTURES: &str = "
[[setup]]\nkind = 'command'\ntext = 'printf tok-%s 4711'\nsecret = { token = 'stdout' }
[[teardown]]\nkind = 'command'\ntext = 'touch torn-down'
[profiles.other]";

fn project() -> Sandbox {
    app("echo >> starts; unruly touch=pid listen hang", FIXTURES)
}

fn up<'a>(project: &'a Sandbox, args: &[&str]) -> Live<'a> {
    let live = Live::start(project, project.command(&[&["up"], args].concat()));
    wait_until("it is ready", || project.read("uat.err").contains("Ready for"));
    live
}

fn starts(project: &Sandbox) -> usize {
    project.read("starts").lines().count()
}

#[test]
fn tries_share_the_one_app_and_their_captures_until_ctrl_c_takes_it_down() {
    let project = project();
    let live = up(&project, &["--json"]);
    let capture = ["try", "http", "GET /page", "--set", "capture={ seen = 'status' }"];
    project.uat(&capture).exits(0).says("captured: seen = 200");
    let shown =
        printed(&project.uat(&["try", "command", "printf '%s ' {{seen}} {{url}} {{token}}"]));
    project.uat(&["try", "command", "echo {{nope}}"]).exits(2).says("`nope` has no value");
    project.uat(&["try", "htp", "GET /"]).exits(2).says("did you mean `http`?");
    assert!(!project.path("torn-down").exists());

    live.signal(Signal::INT);
    let url = printed(&live.finish().exits(130))["url"].as_str().unwrap().to_owned();
    assert_eq!(shown["stdout"].as_str().unwrap().trim(), format!("200 {url} [REDACTED]"));
    assert_eq!((starts(&project), project.read(POINTER).as_str()), (1, ""));
    assert!(project.path("torn-down").exists());
}

#[test]
fn nothing_that_it_leaves_for_try_holds_a_secret_or_is_open_to_others() {
    let project = project();
    let _live = up(&project, &[]);
    project.uat(&["try", "command", "echo {{token}}"]).exits(0);
    let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!(mode(&project.path(POINTER)), 0o600);
    assert_eq!(mode(Path::new(&project.read(POINTER)).parent().unwrap()), 0o700);
    for entry in fs::read_dir(project.path(".uat/up")).unwrap() {
        let text = fs::read_to_string(entry.unwrap().path()).unwrap_or_default();
        assert!(!text.contains("tok-4711"), "{text}");
    }
}

#[test]
fn a_pointer_that_a_kill_left_or_that_was_copied_is_never_followed() {
    let (first, copy) = (project(), project());
    let live = up(&first, &[]);
    copy.write(POINTER, first.read(POINTER));
    copy.uat(&["try", "http", "GET /page"]).exits(0);
    assert_eq!(starts(&copy), 1);

    live.kill();
    first.uat(&["try", "http", "GET /page"]).exits(0);
    let _again = up(&first, &[]);
    first.uat(&["try", "http", "GET /page"]).exits(0);
    assert_eq!(starts(&first), 3);
}

#[test]
fn a_second_up_and_a_try_for_other_settings_are_refused() {
    let project = project();
    let _live = up(&project, &["--var", "a=1"]);
    project.uat(&["up"]).exits(2).says("already running");
    let echo = |more: &[&str]| project.uat(&[&["try", "command", "echo {{a}}"], more].concat());
    echo(&["--var", "a=1"]).exits(0);
    echo(&["--var", "a=2"]).exits(2).says("not started with this --var");
    echo(&["--profile", "other"]).exits(2).says("not started with this --profile");
    project.write("uat.toml", project.read("uat.toml") + "\n# more");
    echo(&[]).exits(0).says("uat.toml has changed");
    assert_eq!(starts(&project), 1);
}

#[test]
fn a_try_that_comes_early_waits_for_the_app() {
    let project = app("echo >> starts; unruly await=go listen hang", "");
    let _live = Live::start(&project, project.command(&["up"]));
    project.await_line("starts");
    let early = project.command(&["try", "http", "GET /page"]).spawn().unwrap();
    project.write("go", "");
    project.ran(&early.wait_with_output().unwrap()).exits(0);
    assert_eq!(starts(&project), 1);
}

#[test]
fn it_ends_with_3_when_the_app_dies() {
    let project = project();
    let live = up(&project, &[]);
    rustix::process::kill_process(project.await_pid("pid"), Signal::KILL).unwrap();
    live.finish().exits(3).says("APP_EXITED").says("app      http://127.0.0.1:");
}

#[test]
fn tries_reach_its_services_and_a_request_that_the_mock_cannot_answer_fails_one() {
    let project = app("unruly say=hello listen hang", "\n[services.pay]\nuse = 'mock'");
    let _live = up(&project, &[]);
    assert!(project.read("uat.out").contains("pay      http://127.0.0.1:"));
    let call = ["try", "http", "GET {{services.pay.url}}/x", "--expect", "status > 0"];
    project.uat(&call).exits(1).says("no route of the mock `pay` answers GET /x");
    project.uat(&["try", "pay", "GET /x", "--set", "answer={ status = 202 }"]).exits(0);
    assert_eq!(printed(&project.uat(&call).exits(0))["status"], 202);
    project.uat(&["try", "pay", "--expect", "count == 2"]).exits(0);
    project.uat(&["try", "log", "app", "--expect", "lines contains 'hello'"]).exits(0);
    project.uat(&["try", "service", "stop app"]).exits(0);
    project.uat(&["try", "http", "GET /page"]).exits(1);
    project.uat(&["try", "service", "start app"]).exits(0);
    project.uat(&["try", "http", "GET /page"]).exits(0);
}

#[test]
fn a_check_is_repeated_no_more_once_its_caller_has_gone() {
    let project = project();
    let _live = up(&project, &[]);
    for (key, end) in [("within", "false"), ("holds", "true")] {
        project.write(key, "");
        let (text, set) = (format!("echo >> {key}; {end}"), format!("{key}=10m"));
        let mut gone = project.command(&["try", "command", &text, "--set", &set]).spawn().unwrap();
        wait_until("it repeats", || project.read(key).lines().count() > 2);
        gone.kill().unwrap();
        gone.wait().unwrap();
        let mut next = project.command(&["try", "http", "GET /page"]).spawn().unwrap();
        wait_until("the next is answered", || next.try_wait().unwrap().is_some());
        assert!(next.wait().unwrap().success());
    }
}

#[test]
fn a_services_password_is_only_in_a_private_file_that_goes_with_the_work_folder() {
    let service = "\n[services.cache]\nuse = 'redis'\npassword = \"it's $4711 x\"";
    let project = app("unruly listen hang", service);
    let live = up(&project, &["--json"]);
    let shown: serde_json::Value = serde_json::from_str(&project.read("uat.out")).unwrap();
    assert!(shown["services"]["cache"].as_str().unwrap().contains("[REDACTED]"));
    let file = Path::new(shown["env_file"].as_str().unwrap());
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    let ping =
        r#". "$0"; REDISCLI_AUTH=$CACHE_PASSWORD redis-cli -h $CACHE_HOST -p $CACHE_PORT ping"#;
    let pinged = std::process::Command::new("sh").args(["-c", ping]).arg(file).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&pinged.stdout), "PONG\n");

    live.signal(Signal::INT);
    assert!(!live.finish().exits(130).to_string().contains("$4711"));
    assert!(!file.exists());
}
