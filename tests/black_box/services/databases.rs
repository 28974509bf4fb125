//! `use = "postgres"` and `use = "redis"` start the machine's own servers.

use std::fs;
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;

use uat_tests::{Sandbox, binary};

use super::{OneStep, POSTGRES, POSTGRES_URL, app_on, app_sees, check, mysql, project};

const BOTH: &str = "[services.db]\nuse = 'postgres'\n[services.cache]\nuse = 'redis'\n";

fn both_answer() -> [String; 2] {
    [
        check("sql", "select lower('É')", &["value == 'é'"]),
        check("redis", "DBSIZE", &["value == 0"]),
    ]
}

#[test]
fn the_app_and_the_checks_meet_in_the_one_database_and_its_password_is_masked() {
    let checks = [
        app_sees("create table t as select 7 as n", ""),
        check("sql", "select n from t", &["value == 7"]),
        check(
            "db",
            "select current_database() || current_user",
            &["value == '{{services.db.database}}{{services.db.user}}'"],
        ),
        check("command", "echo {{services.db.password}} | tee password", &["exit_code == 0"]),
    ];
    let project = app_on(POSTGRES_URL, POSTGRES).step(&checks);
    let ran = project.uat(&["run"]).exits(0);
    let password = project.read("password");
    assert_eq!(password.trim().len(), 32);
    for file in ["run.json", "db.log"] {
        assert!(!ran.read(file).contains(password.trim()), "{file}");
    }
    assert!(ran.record()["stops"].as_array().unwrap().iter().all(|it| it["killed"] != true));
}

#[test]
fn settings_name_the_database_the_user_and_the_password() {
    let config = "[services.db]\nuse = 'postgres'\ndatabase = 'my-shop'\nuser = 'Ann'\nconfig.max_connections = 17
[services.cache]\nuse = 'redis'\npassword = 'a \"b\" @#/c'";
    let sql = "select current_database() || current_user || current_setting('max_connections')";
    let checks = [
        check("sql", sql, &["value == 'my-shopAnn17'"]),
        check("cache", "PING", &["value == 'PONG'"]),
    ];
    project(config).step(&checks).uat(&["run"]).exits(0);
}

#[test]
fn with_two_databases_a_check_must_name_one() {
    let project = project(&format!("{POSTGRES}[services.other]\nuse = 'postgres'"));
    let project = project.step(&[check("sql", "select 1", &[])]);
    project.uat(&["run"]).exits(2).says("`sql` could mean the service db or other");
    let checks = [
        check("db", "create table t ()", &[]),
        check("other", "table t", &["error.code == '42P01'"]),
    ];
    project.step(&checks).uat(&["run"]).exits(0);
}

#[test]
fn a_missing_server_is_refused_with_the_command_that_installs_it_but_passes_lint() {
    for (offer, package) in
        [("postgres", "install postgresql"), ("mysql", "install m"), ("redis", "install redis")]
    {
        let project = project(&format!("[services.db]\nuse = '{offer}'\nbin = 'nowhere'"));
        let project = project.step(&[check("command", "true", &["exit_code == 0"])]);
        project.uat(&["run"]).exits(2).says(package);
        project.uat(&["lint"]).exits(0);
    }
}

#[test]
fn the_server_cannot_be_told_to_listen_elsewhere() {
    let project =
        project(&format!("{POSTGRES}config.Listen_Addresses = '*'")).step(&both_answer()[..1]);
    project.uat(&["lint"]).exits(2).says("`config` cannot set `Listen_Addresses`");
}

#[test]
fn runs_that_race_for_the_cached_data_folder_all_work_and_a_damaged_one_is_made_again() {
    let project = Sandbox::new().file("uat.toml", BOTH).step(&both_answer());
    let cache = project.path("cache");
    let project = project.env("XDG_CACHE_HOME", &cache.to_string_lossy());
    let runs = ["a", "b"].map(|out| project.command(&["run", "--out", out]).spawn().unwrap());
    for run in runs {
        project.ran(&run.wait_with_output().unwrap()).exits(0);
    }
    let copies: Vec<_> =
        cache.join("uat/postgres").read_dir().unwrap().map(|it| it.unwrap().path()).collect();
    let [copy] = &copies[..] else { panic!("{copies:?}") };
    let whole = copy.metadata().unwrap();
    assert_eq!(whole.permissions().mode() & 0o777, 0o600);

    project.uat(&["run"]).exits(0);
    assert_eq!(copy.metadata().unwrap().modified().unwrap(), whole.modified().unwrap());
    fs::File::options().write(true).open(copy).unwrap().set_len(whole.len() / 2).unwrap();
    project.uat(&["run"]).exits(0);
    assert!(copy.metadata().unwrap().len() > whole.len() / 2);
}

#[test]
fn the_servers_run_for_an_ordinary_user_and_from_a_private_temporary_folder() {
    let checks = [("db", "select 1"), ("my", "select 1"), ("cache", "DBSIZE")];
    let checks = checks.map(|(kind, text)| check(kind, text, &["value < 2"]));
    let project = project(&format!("{BOTH}{}", mysql::service("my"))).step(&checks);
    let private = project.path("private");
    fs::create_dir(&private).unwrap();
    fs::set_permissions(&private, fs::Permissions::from_mode(0o700)).unwrap();
    let project = project.env("TMPDIR", &private.to_string_lossy());
    project.uat(&["run", "--out", "first"]).exits(0);
    // For anyone but root, that was the ordinary user's run.
    if rustix::process::geteuid().is_root() {
        const USER: u32 = 65534;
        fs::copy(binary("uat"), project.path("uat")).unwrap();
        for folder in [project.root(), &private] {
            chown(folder, Some(USER), Some(USER)).unwrap();
        }
        let mut command = project.command_for(&project.path("uat"), &["run", "--out", "second"]);
        project.ran(&command.uid(USER).gid(USER).output().unwrap()).exits(0);
    }
    assert_eq!(private.read_dir().unwrap().count(), 0);
}

#[test]
fn a_server_written_by_hand_is_not_ready_while_it_says_that_it_is_starting_up() {
    let server = r#"
import socket, struct, sys
server = socket.create_server(("127.0.0.1", int(sys.argv[1])))
refusals = 0
while True:
    client, _ = server.accept()
    if client.recv(1000):
        refusals += 1
        code = b"57P03" if refusals < 4 else b"28P01"
        open("refusals", "w").write(str(refusals))
        body = b"SFATAL\0C" + code + b"\0Mnot now\0\0"
        client.send(b"E" + struct.pack("!I", len(body) + 4) + body)
    client.close()
"#;
    let config = "[services.db]\nstart = 'exec python3 server.py {{services.db.port}}'
url = 'postgres://ann@127.0.0.1:{{services.db.port}}/shop?sslmode=disable'";
    let project = project(config).file("server.py", server);
    project.step(&[check("command", "cat refusals", &["stdout == '4'"])]).uat(&["run"]).exits(0);
}

#[test]
fn the_shells_pg_variables_do_not_apply_to_the_server_that_uat_started() {
    let sql = "select current_setting('search_path') || current_setting('TimeZone')";
    let checks = ["db", "own"].map(|kind| check(kind, sql, &["value contains 'publicUTC'"]));
    let own = "[verifiers.own]\nplugin = 'sql'\nurl = '{{services.db.url}}'\n";
    let variables = [
        ("PGSSLMODE", "require"),
        ("PGOPTIONS", "-c search_path=other"),
        ("PGTZ", "Asia/Tokyo"),
        ("PGSERVICE", "no-such-service"),
    ];
    let project = project(&format!("[app]\nreset = true\n{POSTGRES}{own}")).step(&checks);
    let project = variables.into_iter().fold(project, |it, (name, value)| it.env(name, value));
    project.uat(&["run"]).exits(0);
}
