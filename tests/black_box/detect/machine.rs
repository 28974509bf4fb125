//! `uat init` prefers a start that can work on this machine, and `start = "auto"` does not.

use uat_tests::Sandbox;

use super::{PACKAGE, automatic, commands, commands_in, equipped, project, with_program};

const COMPOSE: (&str, &str) = ("compose.yaml", "services: { web: { image: shop } }");
const PROCFILE: (&str, &str) = ("Procfile", "web: ./shop");

fn without_engine(sandbox: Sandbox) -> Sandbox {
    let missing = format!("unix://{}", sandbox.path("no-engine").display());
    sandbox.env("DOCKER_HOST", &missing)
}

fn with_only_npm(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = with_program(project(files), "npm", "");
    let path = sandbox.path(".bin").display().to_string();
    sandbox.env("PATH", &path)
}

#[test]
fn compose_is_passed_over_where_there_is_no_engine_and_another_start() {
    assert_eq!(commands(&[COMPOSE, PROCFILE])[0], "start = docker compose up -d");

    let sandbox = without_engine(equipped(&[COMPOSE, PROCFILE]));
    let note = "Passed over `docker compose up -d`, from compose.yaml: there is no sign of a container engine.";
    sandbox.uat(&["init"]).exits(0).says("Found `./shop`").says(note);
    assert!(sandbox.read("uat.toml").contains(&format!("# Note: {note}")));
}

#[test]
fn with_no_other_start_compose_is_kept_with_a_note() {
    let sandbox = without_engine(equipped(&[COMPOSE]));
    sandbox.uat(&["init"]).exits(0).says("Found `docker compose up -d`").says("may not work");
}

#[test]
fn auto_keeps_its_order_whatever_the_machine_has() {
    let docker = "#!/bin/sh\necho 'no engine here' >&2\n[ \"$2\" = down ]\n";
    let sandbox = with_program(automatic("", &[COMPOSE, PROCFILE]), "docker", docker);
    without_engine(sandbox).uat(&["run"]).exits(3).says("no engine here");
}

#[test]
fn npm_takes_the_place_of_a_bun_that_is_not_there() {
    let package = r#"{ "scripts": { "dev": "node dist/a.js", "build": "tsc" }, "dependencies": { "a": "1" } }"#;
    assert_eq!(
        commands_in(&with_only_npm(&[("package.json", package), ("bun.lock", "")])),
        [
            "build = (test -e node_modules || npm install --no-package-lock) && npm run build",
            "start = npm run dev"
        ]
    );
}

#[test]
fn a_script_that_needs_bun_itself_is_passed_over() {
    let package = r#"{ "scripts": { "start": "bun index.ts" } }"#;
    let sandbox = with_only_npm(&[("package.json", package), PROCFILE]);
    sandbox.uat(&["init"]).exits(0).says("Found `./shop`").says("`bun` is not on PATH");
}

#[test]
fn a_readmes_databases_are_left_out_where_compose_cannot_start_them() {
    let readme = "## Run\n```\ndocker compose up -d mongo\nnpm start\n```";
    let sandbox = without_engine(equipped(&[("README.md", readme), ("package.json", PACKAGE)]));
    assert_eq!(commands_in(&sandbox), ["start = npm start"]);
    assert!(sandbox.read("uat.toml").contains("`docker compose up -d mongo` is left out"));
}
