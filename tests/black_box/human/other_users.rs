//! The `uat` of another user, or one in another container.

use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::process::Command;

use serde_json::{Value, json};
use uat_tests::{Echo, Sandbox, binary, wait_until};

use super::neighbours::{VERIFIED, checkout, outcome};
use super::server::{Server, Tab, Up};
use super::strays::{play, with_mock};
use super::two_servers::IN_DOUBT;
use super::{INCREASED, RESULTS, RUN, TRIAGE, good_run, project, put, recipe, run_path, uat};
use crate::lifecycle::rig::{Live, Rig};
use crate::stand_ins::late::TOLD;

const NOTICES: &str = ".uat/notices";

fn set_mode(sandbox: &Sandbox, path: &str, mode: u32) {
    fs::set_permissions(sandbox.path(path), Permissions::from_mode(mode)).unwrap();
}

/// `uat run` with its reports in `home`, and a umask that shares nothing. Root has `nobody` run it.
fn run_by_another(project: &Sandbox, home: &Sandbox) -> Command {
    set_mode(project, ".", 0o755);
    set_mode(home, ".", 0o777);
    // The build may lie where `nobody` cannot go.
    let (built, program) = (binary("uat"), home.path("uat"));
    if !program.exists() && fs::hard_link(&built, &program).is_err() {
        fs::copy(&built, &program).unwrap();
    }
    let line = "umask 077; exec \"$0/uat\" run recipes/r.toml --out \"$0/out\"";
    let mut command =
        project.command_for("sh".as_ref(), &["-c", line, home.root().to_str().unwrap()]);
    command.env("TMPDIR", home.root());
    if rustix::process::geteuid().is_root() {
        command.uid(65534).gid(65534);
    }
    command
}

/// Posts in the project what a `uat` elsewhere would. Its author lives until the file is dropped.
fn post(project: &Sandbox, notice: &Value) -> File {
    let (text, id) = (notice.to_string(), notice["id"].as_str().unwrap());
    let step = |sum: u32, byte: u8| (sum ^ u32::from(byte)).wrapping_mul(0x0100_0193);
    let mut file = File::create(project.path(&format!("{NOTICES}/{id}.notice"))).unwrap();
    file.lock().unwrap();
    let line = format!("{:08x} {text}\n", text.bytes().fold(0x811c_9dc5, step));
    file.write_all(line.as_bytes()).unwrap();
    file
}

#[test]
fn a_run_of_another_user_puts_a_change_in_doubt_even_if_it_cannot_post() {
    let (project, home) = (project(&recipe(INCREASED)).steps(&["$ true"]), Sandbox::new());
    let server = Server::start(&project, "notes");
    let run = || drop(project.ran(&run_by_another(&project, &home).output().unwrap()).exits(0));
    assert_eq!(outcome(&project, &server, run), IN_DOUBT);
    assert_eq!(outcome(&project, &server, || ()), VERIFIED);
    set_mode(&project, NOTICES, 0o555);
    assert_eq!(outcome(&project, &server, run), IN_DOUBT);
    set_mode(&project, NOTICES, 0o1777);
    assert_eq!(outcome(&project, &server, || ()), VERIFIED);

    let files = project.path(NOTICES).read_dir().unwrap().flatten();
    assert!(files.filter_map(|it| it.metadata().ok()).all(|it| it.mode() & 0o777 == 0o644));
    server.stop();
}

#[test]
fn another_user_s_run_in_another_checkout_counts_if_it_has_the_same_address() {
    let [ours, theirs] = [Echo::start(), Echo::start()];
    let (project, home) = (project(&recipe(INCREASED)), Sandbox::new());
    let server = Server::start_in(&project, &project, &["notes", "--url", &ours.url]);
    for (app, expected) in [(&theirs, &VERIFIED[..]), (&ours, &IN_DOUBT), (&theirs, &VERIFIED)] {
        let other = checkout(&format!("app.url = '{}'", app.url));
        let run = || drop(other.ran(&run_by_another(&other, &home).output().unwrap()).exits(0));
        assert_eq!(outcome(&project, &server, run), expected);
    }
    for file in fs::read_dir("/tmp/uat-notices-all").unwrap().flatten() {
        assert!(!fs::read_to_string(file.path()).unwrap_or_default().contains("-ada-"));
    }
    server.stop();
}

#[test]
fn one_that_began_first_leaves_nothing_in_the_project_and_is_seen_all_the_same() {
    let (home, terminal) = (Sandbox::new(), Sandbox::new());
    let waits = "$ touch $TMPDIR/begun; until test -e go; do sleep 0.02; done";
    let project = project(&recipe(INCREASED)).steps(&[waits]);
    let run = Live::start(&terminal, run_by_another(&project, &home));
    wait_until("it has begun", || home.path("begun").exists());
    assert!(!project.path(".uat").exists());
    let server = Server::start(&project, "notes");
    let finish = || {
        project.write("go", "");
        run.finish().exits(0);
    };
    assert_eq!(outcome(&project, &server, finish), IN_DOUBT);
    assert_eq!(outcome(&project, &server, || ()), VERIFIED);
    server.stop();
}

#[test]
fn a_notice_in_the_project_is_of_that_project_wherever_it_is_mounted() {
    let project = project(&recipe(INCREASED));
    let server = Server::start(&project, "notes");
    let notice = |id, changes| json!({ "id": id, "root": 1, "activity": { "changes": changes, "pending": false } });
    assert_eq!(outcome(&project, &server, || drop(post(&project, &notice("idle", 0)))), VERIFIED);
    assert_eq!(outcome(&project, &server, || drop(post(&project, &notice("busy", 2)))), IN_DOUBT);
    assert_eq!(outcome(&project, &server, || ()), VERIFIED);
    server.stop();
}

#[test]
fn a_serve_that_cannot_use_the_folder_says_so_and_trusts_no_write_until_it_can() {
    let project = project(&recipe(INCREASED)).file(NOTICES, "");
    let server = Server::start(&project, "notes");
    assert_eq!(outcome(&project, &server, || ()), IN_DOUBT);
    fs::remove_file(project.path(NOTICES)).unwrap();
    wait_until("it has made the folder", || project.path(NOTICES).is_dir());
    assert_eq!(outcome(&project, &server, || ()), VERIFIED);
    server.stop().says("each write is in doubt").says(".uat/notices: it is not a folder");
}

#[test]
fn a_host_fails_a_stranger_s_run_in_its_own_project_and_nowhere_else() {
    let (project, outside, terminal) = (with_mock(Up::APP), Sandbox::new(), Sandbox::new());
    let run = good_run(&project);
    put(&project, &run);
    outside.write(&run_path(RUN), run.to_string());
    let up = Up::start(&terminal, &project);
    wait_until("it has made the folder", || project.path(NOTICES).is_dir());

    // The second recipe is a path, and has a run there.
    let (folder, as_path) = (outside.path("_bmad-output/uat"), outside.path("recipe"));
    let mut stray_run = run.clone();
    stray_run["specId"] = json!(as_path);
    outside.write(&format!("recipe/{RUN}.json"), stray_run.to_string());
    let runs = [json!("notes"), json!(as_path)].map(|recipe| {
        let name = json!({ "folder": folder.as_os_str(), "recipe": recipe, "run": RUN });
        json!({ "name": name, "activity": { "changes": 0, "pending": false }, "plays": 1 })
    });
    wait_until("the host reads there", || {
        let mut files = project.path(NOTICES).read_dir().unwrap().flatten();
        files.any(|it| it.path().extension().is_some_and(|it| it == "mark"))
    });
    let _guest = post(&project, &json!({ "id": "guest", "root": 1, "runs": runs }));
    project.write("stray", "");
    wait_until("the run is failed", || project.path(TRIAGE).exists());
    up.stop();
    uat(&project, "gate notes").exits(1).says(TOLD);
    assert!(outside.path(RESULTS).exists() && !outside.path(TRIAGE).exists());
    assert!(!outside.path("recipe.json").exists());
}

#[test]
fn a_stranger_s_word_that_its_mock_watches_the_app_is_not_taken() {
    let (project, owner) = (project(&recipe(INCREASED)), Sandbox::new().file("uat.toml", Up::APP));
    let up = Up::start(&owner, &owner);
    let server = Server::start_in(&project, &project, &["notes", "--url", &up.url]);
    let port: u16 = up.url.trim_end_matches('/').rsplit(':').next().unwrap().parse().unwrap();
    let app = json!({ "places": [{ "Here": port }] });
    let host = post(&project, &json!({ "id": "host", "is_host": true, "app": app }));
    play(&project, &mut Tab::open(&project, &server), "1");
    drop(host);
    server.stop();
    up.stop();
    assert!(!project.read(&run_path(RUN)).contains("watchedAt"));
}
