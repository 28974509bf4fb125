//! Compose projects, with a `docker` that records its arguments. The test stands in for the
//! engine: it serves from outside the app's process tree between `up` and `down`.

use std::net::TcpStream;

use uat_tests::{Ran, Sandbox, free_port, wait_until};

use super::{NODE_SERVER, PACKAGE, automatic, commands, project, with_program};

const DOCKER: &str = r#"#!/bin/sh
echo "$*" >> calls
case "$2" in
up) echo "$WEB_PORT" > up.tmp && mv up.tmp up ;;
down) touch down; until [ -e gone ]; do sleep 0.01; done ;;
esac
"#;

/// Runs `uat run`, and plays the engine, which publishes `fixed` or else WEB_PORT.
fn run_with_engine(sandbox: &Sandbox, fixed: Option<u16>) -> Ran {
    let mut uat = sandbox.command(&["run"]).spawn().unwrap();
    let mut has_come = |name| sandbox.path(name).exists() || uat.try_wait().unwrap().is_some();
    wait_until("compose is up", || has_come("up"));
    let port = fixed.unwrap_or_else(|| sandbox.read("up").trim().parse().unwrap());
    let server = tiny_http::Server::http(("127.0.0.1", port)).unwrap();
    wait_until("compose is down", || {
        if let Some(request) = server.try_recv().unwrap() {
            drop(request.respond(tiny_http::Response::empty(200)));
        }
        has_come("down")
    });
    drop(server);
    wait_until("the port is closed", || TcpStream::connect(("127.0.0.1", port)).is_err());
    sandbox.write("gone", "");
    sandbox.ran(&uat.wait_with_output().unwrap())
}

#[test]
fn a_compose_project_is_brought_up_reached_at_its_published_port_and_brought_down() {
    let port = free_port();
    let file = format!(
        "services:\n  db:\n    image: postgres:17\n    ports: [\"5432:5432\"]\n  \
         web:\n    image: shop\n    ports:\n      - {port}:80\n"
    );
    let sandbox = with_program(automatic("", &[("docker-compose.yml", &file)]), "docker", DOCKER);
    run_with_engine(&sandbox, Some(port)).exits(0).says("from docker-compose.yml");
    assert_eq!(sandbox.read("calls"), "compose up -d\ncompose down\n");
}

#[test]
fn after_init_its_image_is_built_and_a_port_variable_gets_a_free_port() {
    let file = "services:\n  web:\n    build: .\n    ports: [\"127.0.0.1:${WEB_PORT:-8080}:80\"]\n";
    let sandbox = with_program(project(&[("compose.yaml", file)]), "docker", DOCKER);
    sandbox.uat(&["init"]).exits(0);
    assert!(!sandbox.path("calls").exists());
    run_with_engine(&sandbox, None).exits(0).has_outcomes(&["smoke/answers pass"]);
    assert_eq!(sandbox.read("calls"), "compose build\ncompose up -d\ncompose down\n");
}

#[test]
fn a_failed_up_is_still_followed_by_down() {
    let docker = "#!/bin/sh\necho \"$*\" >> calls\necho 'no engine' >&2\n[ \"$2\" = down ]\n";
    let sandbox = automatic("", &[("compose.yaml", "services: { web: { image: shop } }")]);
    let sandbox = with_program(sandbox, "docker", docker);
    sandbox.uat(&["run"]).exits(3).says("no engine");
    assert_eq!(sandbox.read("calls"), "compose up -d\ncompose down\n");
}

#[test]
fn a_readmes_compose_line_gets_its_own_down_and_port() {
    let readme = "## Run\n```\ndocker compose -f dev.yml up --build\n```";
    let file =
        "services: { web: { image: shop, ports: ['9229:9229', { target: 80, published: 8081 }] } }";
    assert_eq!(
        commands(&[("README.md", readme), ("dev.yml", file)]),
        [
            "start = docker compose -f dev.yml up --build",
            "stop = docker compose -f dev.yml down",
            "url = http://localhost:8081",
        ]
    );
}

#[test]
fn a_database_in_compose_is_started_before_the_app_and_is_not_taken_for_it() {
    let files = [
        ("README.md", "## Run\n```\ndocker compose up -d\nnpm start\n```"),
        ("compose.yaml", "services: { db: { image: 'redis:8', ports: ['6379:6379'] } }"),
        ("package.json", PACKAGE),
        ("server.js", NODE_SERVER),
    ];
    assert_eq!(
        commands(&files),
        ["start = docker compose up -d && npm start", "stop = docker compose down"]
    );
}

#[test]
fn an_up_of_named_databases_is_not_taken_for_the_app() {
    let file =
        "services:\n  db: { image: 'mysql:8' }\n  app: { build: . }\n  maildev: { build: mail }";
    let other = "services: { mailpit: { image: axllent/mailpit } }";
    for (line, start) in [
        ("docker compose up -d db mailpit", "docker compose up -d db mailpit"),
        (
            "docker compose up --wait-timeout 9 db maildev",
            "docker compose up --wait-timeout 9 db maildev -d",
        ),
    ] {
        let readme = format!("## Run\n```\n{line}\nnpm start\n```");
        let files = [
            ("README.md", readme.as_str()),
            ("compose.yml", file),
            ("compose.override.yml", other),
            ("package.json", PACKAGE),
        ];
        assert_eq!(commands(&files)[0], format!("start = {start} && npm start"));
    }
}

/// The port that the app is expected at, if compose is taken to start an app.
fn port(files: &[(&str, &str)]) -> Option<String> {
    commands(files)
        .iter()
        .find_map(|it| Some(it.strip_prefix("url = http://localhost:")?.to_owned()))
}

fn web(port: u16) -> String {
    format!("services: {{ web: {{ image: shop, ports: ['{port}:80'] }} }}")
}

#[test]
fn merge_keys_are_applied_in_lists_and_through_each_other() {
    let file = "x-a: &a { ports: ['8001:80'] }\nx-b: &b { <<: *a }\nx-c: &c { ports: ['8002:80'], image: shop }\n\
                x-db: &db { image: postgres, ports: ['5432:5432'] }\n\
                services:\n  store: { <<: [*db] }\n  web: { <<: [*b, *c] }";
    assert_eq!(port(&[("compose.yaml", file)]).unwrap(), "8001");
}

#[test]
fn files_are_taken_in_the_order_of_compose_and_later_ones_win() {
    let (first, second) = (web(8001), web(8002));
    assert_eq!(
        port(&[("docker-compose.yml", &first), ("docker-compose.yaml", &second)]).unwrap(),
        "8001"
    );
    assert_eq!(
        port(&[("compose.yml", &first), ("compose.override.yml", &second)]).unwrap(),
        "8002"
    );

    let readme = "## Run\n```\ndocker compose -f base.yml -f dev.yml up\n```";
    let files = [
        ("README.md", readme),
        ("base.yml", "services: { store: { image: redis }, web: { image: shop } }"),
        ("dev.yml", "services: { store: { ports: ['6379:6379'] }, web: { ports: ['8003:80'] } }"),
        ("compose.override.yml", &second),
    ];
    assert_eq!(port(&files).unwrap(), "8003");
}

#[test]
fn postgrest_is_an_app_and_sql_server_is_not() {
    let file = "services:\n  store: { image: 'mcr.microsoft.com/mssql/server:2022', ports: ['1433:1433'] }\n  \
                api: { image: 'postgrest/postgrest:v12', ports: ['3000:3000'] }";
    assert_eq!(port(&[("compose.yaml", file)]).unwrap(), "3000");
}
